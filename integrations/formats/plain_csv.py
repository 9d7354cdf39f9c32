"""Any CSV file with dates: as entries if it has text, and as daily metrics if it has numbers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from datetime import time as time_of_day
from itertools import islice

from integrations.formats import quantities, sheet_figures, sheets
from integrations.formats.dates import ANY_WEEKDAY, Dates, clock, date_parts, day_of, folded, instant, is_date
from integrations.formats.health.figures import FLOWS, Tracked
from integrations.formats.records import Column, Format, Options, Period, Record, Remark, Skipped, Writing
from integrations.formats.sheet_figures import Days, Reading, is_figure, is_total, without_unit
from integrations.formats.sheet_shapes import reshaped
from integrations.formats.sheets import Sheet
from integrations.formats.source import FormatError, Member, Question, Source, shown
from integrations.formats.table import MISSING, Numbers, Row, Table, column_name, flag, is_number

ROLES = ("date", "time", "text", "tags", "label", "metric", "skip")

_TIME = "time start_time čas cas zeit uhrzeit".split()
_TITLE = "title název nazev titel subject".split()
_TEXT = "content text entry body diary journal zápis zapis eintrag note notes poznámka poznamka poznámky".split()
_TEXT += "notiz comment comments description záznam deník popis komentář zápisek".split()
_TEXT += "notizen bemerkung bemerkungen kommentar remark remarks".split()
_TAGS = "tags tag labels štítky stitky".split()
_METRIC = "metric measure measurement type name variable attribute habit tracker".split()
_DEVICE = "device source data_source source_name sourcename zařízení".split()
_BLEEDING = (
    "period period_start period_started menstruation menstruace perioda bleeding krvácení flow periode blutung".split()
)
_FLOWS = FLOWS | {"slabá": 1, "slabé": 1, "střední": 2, "silná": 3, "silné": 3, "leicht": 1, "mittel": 2, "stark": 3}
_SPOTTING = ("spotting", "špinění")
_MIGRAINE = ("migraine", "migréna", "migrena")
_UNIT_CHARS = 12
_NO = {"no", "n", "ne", "nein", "false", "0", *_SPOTTING}
_CYCLES = re.compile(r"period|cycle|menstru|cykl|zykl")
_CYCLE_LENGTH = re.compile(r"cycle_length|délka_cyklu|zykluslänge")
_PERIOD_LENGTH = re.compile(r"(?:period_(?:length|duration|days)|délka_(?:menstruace|periody|krvácení))(?:_\(.*)?")
_PERIOD_EVENT = re.compile(
    r"(?:\w+: )?(?:(?:period|menstruation) (?:(?P<starts>start(?:s|ed)?|began)|end(?:s|ed)?)"
    r"|(?:(?P<first>start of|zacatek)|end of|konec) (?:period|menstruace))\.?"
)
_LONGEST_PERIOD = 14
# These only repeat the date.
_WEEKDAY = "day weekday day_of_week den wochentag".split()
# These number the rows, or repeat a part of the date.
_COUNTERS = "id # no. č. column_1 year month week rok měsíc týden jahr monat nr nr. day den".split()
# What an app writes for nothing. `none` and `?` may be someone's answer.
_BLANK = MISSING - {"none", "?", "na"}


@dataclass(frozen=True)
class Layout:
    date: str
    time: str | None
    tags: str | None
    prose: list[str]
    """The title and the text, which stand without a label."""
    labelled: list[str]
    metrics: Mapping[str, str]
    """The columns of numbers, each with its metric's name."""
    naming: str | None
    """In a sheet with a row for each day and metric, the column that says what the value is."""
    unit: str | None
    device: str | None
    cycle: list[str]
    """The column that marks the days of a period, if any, and then the symptoms that are marked likewise."""
    left_out: list[str]
    end: str | None
    """In a sheet that lists periods, the column of their last days, or an empty name if it has none."""

    @property
    def bleeding(self) -> str | None:
        return next((column for column in self.cycle if column in _BLEEDING), None)

    @property
    def of_health(self) -> bool:
        return bool(self.metrics or self.cycle)


def column_choice(typed: str) -> tuple[str, str]:
    """Split `NAME=HOW` into a column's name and how to read it."""
    name, _, how = map(column_name, typed.rpartition("="))
    if not name or not how:
        raise Question(f'Cannot read --column {shown(typed)}. Write it as mood=text or "weight=weight lb".')
    return name, "skip" if how == "ignore" else how


def _find(members: Sequence[Member]) -> list[Member]:
    alone = len(members) == 1 and len(members[0].source.members) == 1
    return [m for m in members if (alone or m.suffix in (".csv", ".tsv", ".txt")) and recognises(m)]


def recognises(member: Member) -> bool:
    if sheets.recognises(member):
        return True
    with suppress(FormatError):
        return member.suffix in (".csv", ".tsv") and sheets.recognises(reshaped(member))
    return False


def _read(found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    for member in found:
        yield from read_together([member], options)


def read_together(members: Sequence[Member], options: Options) -> Iterator[Record]:
    """Read the tables of one file, or of a workbook's sheets. They share their form of dates and numbers."""
    tables = []
    for member in map(reshaped, members):
        for number, table in enumerate(sheets.sheets(member)):
            layout = _layout(table, options)
            if number and not any(is_date(text) for _, text in table.written(layout.date)):
                yield Skipped(member.place(), f"The table of {', '.join(table.columns)} has no column of dates.")
            else:
                tables.append((table, layout))
    if not tables:
        return
    path, columns = members[0].path, dict.fromkeys(column for table, _ in tables for column in table.columns)
    if not options.several and (unknown := [name for name in options.columns if name not in columns]):
        raise Question(f"{path} has no column {shown(unknown[0])}. Its columns are {', '.join(columns)}.")
    if options.read_as == "metrics" and not any(layout.metrics for _, layout in tables):
        raise Question(f"{path} has no column of numbers, so it holds no metrics. Leave --as out.")
    dates = Dates.settled((cell for table, layout in tables for cell in table.written(layout.date)), options)
    # The figures come first, since they may stop the import with a question.
    figures = [Days() for _ in tables]
    written = (cell for table, layout in tables for cell in _numbers(table, layout))
    numbers = Numbers.settled(((place, without_unit(text)) for place, text in written), options, tables[0][0].delimiter)
    faults = [
        fault
        for (table, layout), days in zip(tables, figures, strict=True)
        for fault in _gather(table, layout, dates, numbers, options, days)
    ]
    measured = list(sheet_figures.merged(figures))
    for (table, layout), days in zip(tables, figures, strict=True):
        yield from _described(table, layout, days, options)
        yield from _rows(table, layout, dates, options)
    yield from faults
    yield from measured


def _numbers(table: Sheet, layout: Layout) -> Iterator[tuple[str, str]]:
    """The cells that show the decimal mark. Steps are whole, so their 9,412 says as much as 9,412,412 would."""
    steps = {column for column, name in layout.metrics.items() if (quantities.named(name) or ("",))[0] == "steps"}
    for row in table.rows() if layout.metrics else ():
        for column in layout.metrics:
            is_grouped = column in steps and re.fullmatch(r"[1-9]\d?[.,]\d{3}", row[column])
            yield row.place, row[column] + (row[column][-4:] if is_grouped else "")


def _described(table: Sheet, layout: Layout, days: Days, options: Options) -> Iterator[Column]:
    """Say how each column is read."""
    roles: dict[str | None, str] = {
        layout.time: "the time",
        layout.tags: "tags",
        layout.naming: "the metric's name",
        layout.unit: "the unit",
        layout.device: "the device",
        layout.end: "a period's last day",
        layout.date: "the date" if layout.end is None else "a period's first day",
    }
    roles |= {column: "the days of migraines" if column in _MIGRAINE else "a symptom" for column in layout.cycle}
    roles[layout.bleeding] = "the days of periods"
    if options.read_as != "metrics":
        roles |= dict.fromkeys(layout.prose, "the entry's text")
        roles |= dict.fromkeys(layout.labelled, "a labelled line of the entry")
    for column in table.columns:
        examples = {days.conversions[name].metric: name for own, name in reversed(days.examples) if own == column}
        for metric, name in reversed(examples.items()):
            cell, value = days.examples[column, name]
            example = f"{shown(cell)} is {days.conversions[name].of(value):.10g}"
            daily = "a daily sum" if is_total(metric) else "a daily mean"
            yield Column(table.member.place(), column, daily, metric, example)
        if not examples:
            yield Column(table.member.place(), column, roles.get(column, "left out"))


def _gather(
    table: Sheet, layout: Layout, dates: Dates, numbers: Numbers, options: Options, days: Days
) -> Iterator[Skipped]:
    """Adds the table's figures to `days`, and yields the cells that cannot be read."""
    title, above = "", set[date]()
    stopwatch = [column for column in layout.metrics if sheet_figures.is_stopwatch(table, column)]
    for row in _dated_rows(table, layout) if layout.metrics else ():
        try:
            at = _moment(row, table, layout, dates, options)
        except FormatError:
            if not re.search(r"\d", "".join(row.cells.values())):
                title, above = row.place, set(days.places)
            continue
        if day_of(at) in above:
            raise Question(f"{title} seems to start another table, since the days repeat below it. Give that a header.")
        named, words = row[layout.naming or ""], _text(row, layout, table)
        for column, name in layout.metrics.items():
            text = f"0:{row[column]}" if column in stopwatch and row[column].count(":") == 1 else row[column]
            try:
                found = sheet_figures.figures(f"{named or name} {row[layout.unit or '']}".strip(), text, numbers)
            except FormatError as error:
                yield Skipped(f"{row.place}, column {column}", str(error))
                continue
            for metric, value in found.items():
                days.add(row.place, column_name(metric), Reading(at, value, row[layout.device or ""], words))
                days.examples.setdefault((column, column_name(metric)), (row[column], value))


def _rows(table: Sheet, layout: Layout, dates: Dates, options: Options) -> Iterator[Record]:
    """Yield the table's entries, periods and symptoms: all but its figures."""
    tracked, end, starts, ends = Tracked(), layout.end, dict[date, str](), dict[date, str]()
    for row in _dated_rows(table, layout):
        try:
            at = _moment(row, table, layout, dates, options)
            if end is not None:
                last = dates.day(row[end]) if row[end] not in _BLANK else _by_length(row, day_of(at))
                yield Period(row.place, day_of(at), last)
        except FormatError as error:
            yield Skipped(row.place, str(error))
            continue
        for column in layout.cycle:
            marked = column_name(row[column])
            if column == layout.bleeding and (_is_yes(marked) or marked in _FLOWS):
                tracked.bled(day_of(at), _FLOWS.get(marked))
            elif marked in _SPOTTING:
                tracked.had(day_of(at), "spotting")
            elif _is_yes(marked) and column in _MIGRAINE:
                tracked.migraine(day_of(at))
            elif _is_yes(marked):
                tracked.had(day_of(at), column)
        private = layout.of_health or end is not None
        text = _text(row, layout, table)
        if not options.read_as and (event := _PERIOD_EVENT.fullmatch(folded(text[:60]))):
            (starts if event["starts"] or event["first"] else ends)[day_of(at)] = row.place
        elif options.read_as != "metrics" and text:
            if layout.time and row[layout.time] and not _clock(row[layout.time]):
                text += f"\n\nTime: {row[layout.time]}"
                yield Remark("An entry whose time cannot be read stands at noon, with the time in its text.")
            tags = row[layout.tags or ""].replace(";", ",").replace("|", ",").split(",")
            yield Writing(row.place, at, text, tags, private=private)
        elif not private:
            yield Skipped(row.place, "It has no text.")
    yield from _paired(starts, ends)
    yield from tracked.records(table.member.place())
    words = layout.prose + layout.labelled
    if words and options.read_as == "metrics":
        yield Remark(f"These columns hold no numbers, and were left out: {', '.join(words)}.")
    elif words and layout.metrics:
        yield Remark(f"Read as daily metrics: {', '.join(layout.metrics)}. As entries: {', '.join(words)}.")
    if layout.left_out:
        yield Remark(f"These columns were left out: {', '.join(layout.left_out)}. `--as entries` keeps them as text.")


def _paired(starts: Mapping[date, str], ends: Mapping[date, str]) -> Iterator[Record]:
    """Make periods of the rows that say one started or ended. Each day comes with its place."""
    unused = dict(ends)
    for first, place in sorted(starts.items()):
        days = (date.fromordinal(n) for n in range(first.toordinal(), date.max.toordinal())[:_LONGEST_PERIOD])
        yield Period(place, first, next((day for day in days if unused.pop(day, None)), None))
    yield from (Skipped(place, "It ends a period whose start is in no row.") for place in unused.values())


def _by_length(row: Row, first: date) -> date | None:
    """The last day of a period whose row gives its length."""
    days = next((row[column] for column in row.cells if _PERIOD_LENGTH.fullmatch(column)), "")
    return first + timedelta(int(days) - 1) if re.fullmatch("[1-9]|1[0-4]", days) and first.year < 9999 else None


def _dated_rows(table: Table, layout: Layout) -> Iterator[Row]:
    """Yield the rows. People write a day's date once, so one without takes that above, unless it could be a total."""
    above = ""
    for row in table.rows():
        if row[layout.date]:
            above = row[layout.date]
        elif is_date(above) and (_clock(row[layout.time or ""]) or not (layout.of_health or layout.end is not None)):
            row = replace(row, cells=row.cells | {layout.date: above})
        yield row


def _period_end(table: Sheet, start: str, options: Options) -> str | None:
    """The column of periods' last days, or None unless the file's or first column's name says that it lists periods."""
    if (
        options.read_as
        or "time" in start  # a tracker's cycle is a day and its night
        or not re.search("start|begin|first|from|začátek|^od$", start)
        or not (
            _CYCLES.search(folded(f"{table.member.path.name} {start}")) or any(map(_CYCLE_LENGTH.match, table.columns))
        )
    ):
        return None
    ends = [column for column in table.columns if re.search("(?:^|_)(?:end|last)|^to$|until|konec|^do$", column)]
    # Where a cycle ends, its period has long been over.
    return next((column for column in ends if "cycle" not in column), "")


def _units_below(table: Table) -> Mapping[str, str]:
    """The units of a header's second row, if it has one."""
    row = next(table.rows(), None)
    cells = {column: row[column] for column in table.columns if row and row[column].lower() not in MISSING}
    is_units = all(len(text) <= _UNIT_CHARS and not re.search(r"\d", text) for text in cells.values())
    return cells if is_units and any(quantities.named(f"{name} {text}") for name, text in cells.items()) else {}


def _tells_the_time(table: Table, column: str, day: str) -> bool:
    """Whether the column has times of day. It may be how long something took, as it is if the date has another time."""
    for row in table.rows():
        if time := _clock(row[column]):
            own = _clock((date_parts(row[day]) or {}).get("time", ""))
            return not own or (own.hour, own.minute) in ((0, 0), (time.hour, time.minute))
    return False


def _is_yes(text: str) -> bool:
    return flag(text) or text in ("ano", "ja") or bool(re.fullmatch(r"[1-9]\.[ _]?(?:den|tag)|day[ _][1-9]", text))


def _layout(table: Sheet, options: Options) -> Layout:
    def among(names: Sequence[str]) -> list[str]:
        return [column for column in table.columns if column in names and column != day and column not in given]

    def told(*roles: str) -> list[str]:
        return [column for column, role in given.items() if role in roles]

    given = {column: role for column in table.columns if (role := options.columns.get(column))}
    day = next(iter(told("date")), None) or sheets.date_column(table, given)
    sleep = {} if options.read_as == "entries" else sheet_figures.sleep_names(table)
    # Sleep belongs to the day of waking.
    if (
        sleep
        and not told("date")
        and (waking := {"start_time": "end_time", "from": "to"}.get(day, "")) in table.columns
    ):
        day = waking
    time, tags = (next(iter(among(names)), None) for names in (_TIME, _TAGS))
    if time and not _tells_the_time(table, time, day):
        time = None
    time, tags = next(iter(told("time")), time), next(iter(told("tags")), tags)
    prose, end = among(_TITLE) + among(_TEXT) + told("text"), _period_end(table, day, options)
    open_columns = [column for column in table.columns if column not in (day, time, tags, end, *prose, *given)]
    units = _units_below(table)
    kinds = _kinds(table, open_columns, sleep, after=bool(units))
    marks = [column for column, kind in kinds.items() if kind.marks]
    cycle = [] if options.read_as else [column for column in marks if column in _BLEEDING][:1]
    cycle += [column for column in marks if cycle and column not in cycle and not kinds[column].flows]
    cycle += [column for column in marks if column in _MIGRAINE and column not in cycle and not options.read_as]
    rest = [column for column in kinds if column not in cycle]
    numeric = [column for column in rest if kinds[column].votes >= 0 and column not in _COUNTERS]
    # In a sheet of figures or of habits alone, yes and no count as 1 and 0.
    habits = [column for column in rest if kinds[column].answers]
    if numeric or (not prose and habits == rest):
        numeric += habits
    if options.read_as == "entries":
        numeric = []
    renamed = {column: role for column, role in given.items() if role not in ROLES} | {c: c for c in told("metric")}
    numeric += renamed
    words = [column for column in rest if column not in numeric and not (numeric and kinds[column].votes >= 0)]
    generic = len(numeric) == 1 and numeric[0] in sheets.VALUE
    naming = next((column for column in words if generic and column in _METRIC), None)
    unit = next((column for column in words if len(numeric) == 1 and column in ("unit", "units")), None)
    device = next((column for column in words if numeric and column in _DEVICE), None)
    # A tracker's clock times and its word for the night are nobody's diary.
    # A number heads no column, but belongs to a note beside the table.
    stray = [column for column in numeric if is_number(column) and column not in given]
    numeric = [column for column in numeric if column not in stray]
    left_out = stray + [
        column
        for column in words
        if numeric and not prose and (kinds[column].moments or (sleep and column == "quality"))
    ]
    words = [column for column in words if column not in (naming, unit, device, *left_out)]
    if not prose and not numeric and not cycle and end is None and len(words) == 1:
        if kinds[words[0]].moments and not options.read_as:
            raise Question(
                f"{table.member.path} has only dates and times, and does not say of what. If they are periods, "
                "name the columns period start and period end."
            )
        prose, words = words, []
    # Withings names its daily totals so.
    stem = table.member.path.stem.removeprefix("aggregates_")
    title = table.title or table.member.title or (stem if quantities.named(stem) else "")
    metrics = {column: title if generic and title else sleep.get(column, column) for column in numeric}
    # Garmin's reports have the figure beside its goal.
    if "actual" in metrics and quantities.named(title):
        metrics["actual"] = title
    metrics = {column: f"{name} {units.get(column, '')}".strip() for column, name in metrics.items()} | renamed
    return Layout(day, time, tags, prose, words + told("label"), metrics, naming, unit, device, cycle, left_out, end)


@dataclass
class _Kind:
    """What the filled cells of a column are."""

    votes: int = 0
    """For numbers. By majority, so that one mistyped cell does not turn a metric into text."""
    moments: bool = True
    marks: bool = True
    """Whether each says yes or no, or names a flow."""
    flows: bool = False
    answers: bool = True


def _kinds(table: Table, columns: Sequence[str], names: Mapping[str, str], *, after: bool) -> dict[str, _Kind]:
    """Classify each of these columns that holds something. With `after`, the first row does not count."""
    kinds: dict[str, _Kind] = {}
    for row in islice(table.rows(), after, None):
        for column in columns:
            text = row[column].lower()
            if text in MISSING or (column in _WEEKDAY and re.fullmatch(ANY_WEEKDAY, folded(text))):
                continue
            kind = kinds.setdefault(column, _Kind())
            kind.votes += 1 if is_figure(names.get(column, column), text) else -1
            kind.moments = kind.moments and (is_date(text) or _clock(text) is not None)
            kind.answers = kind.answers and text in sheet_figures.ANSWERS
            kind.flows = kind.flows or (kind.marks and column_name(text) in _FLOWS)
            kind.marks = kind.marks and (_is_yes(text) or text in _NO or column_name(text) in _FLOWS)
    return {column: kinds[column] for column in columns if column in kinds}


def _clock(text: str) -> time_of_day | None:
    with suppress(FormatError):
        return clock(text)
    return None


def _moment(row: Row, table: Table, layout: Layout, dates: Dates, options: Options) -> datetime | date:
    """The row's date and time. Raises for a row that cannot be read at all."""
    at = instant(row[layout.date], options.zone) or dates.moment(row[layout.date])
    if row.extra and not _ends_in_text(table, layout):
        raise FormatError("It has more cells than the header. Put quotes round a cell with a comma in it.")
    if time := _clock(row[layout.time or ""]):
        at = datetime.combine(day_of(at), time)
    # UTC is what machines write, and says nothing of where the writer was.
    if isinstance(at, datetime) and at.utcoffset() == timedelta(0) and 1 < at.year < 9999:
        return at.astimezone(options.zone)
    return at


def _ends_in_text(table: Table, layout: Layout) -> bool:
    """Whether the last column is text, of which extra cells are then the rest. After a number they may be decimals."""
    return table.columns[-1] in layout.prose + layout.labelled and not layout.metrics


def _text(row: Row, layout: Layout, table: Table) -> str:
    cells = {column: row[column] for column in layout.prose + layout.labelled}
    if layout.of_health:
        cells = {column: "" if text.lower() in _BLANK else text for column, text in cells.items()}
    if row.extra:
        cells[table.columns[-1]] = f"{table.delimiter} ".join([cells[table.columns[-1]], *row.extra]).strip()
    labelled = (f"{name.replace('_', ' ').capitalize()}: {cells[name]}" for name in layout.labelled if cells[name])
    return "\n\n".join(filter(None, [*(cells[name] for name in layout.prose), "\n".join(labelled)]))


FORMAT = Format("csv", "CSV", _find, _read)
