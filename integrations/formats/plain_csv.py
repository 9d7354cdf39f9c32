"""Any CSV file with a date column: as entries if it has text, and as daily metrics if it has numbers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from datetime import time as time_of_day
from itertools import islice
from statistics import fmean

from integrations.formats.date_forms import WEEKDAYS
from integrations.formats.dates import Dates, clock, day_of, is_date
from integrations.formats.errors import FormatError, Question
from integrations.formats.numbers import MISSING, Numbers, is_number
from integrations.formats.records import Format, Measured, Options, Record, Remark, Skipped, Writing
from integrations.formats.source import Member, Source
from integrations.formats.table import Row, Table, column_name, find_table, tables

_DATE = "date datum day den datetime date_time date/time timestamp entry_date created created_at fecha data".split()
_TIME = "time čas cas zeit uhrzeit".split()
_TITLE = "title název nazev titel subject".split()
_TEXT = "content text entry body diary journal zápis zapis eintrag note notes poznámka poznamka poznámky".split()
_TEXT += "notiz comment comments description".split()
_TAGS = "tags tag labels štítky stitky".split()
_METRIC = "metric measure measurement type name variable attribute habit tracker".split()
_VALUE = "value amount quantity".split()
# These only repeat the date.
_WEEKDAY = "day weekday day_of_week".split()
_WEEKDAYS = {name for day in WEEKDAYS for name in (day, day[:3])}
_ROWS_TRIED, _COLUMNS_TRIED = 20, 10


@dataclass(frozen=True)
class Layout:
    date: str
    time: str | None
    tags: str | None
    prose: list[str]
    """The title and the text, which stand without a label."""
    labelled: list[str]
    metrics: list[str]
    naming: list[str]
    """In a sheet with a row for each day and metric, the columns that say what the value is."""


def _find(members: Sequence[Member]) -> list[Member]:
    alone = len(members) == 1 and len(members[0].source.members) == 1
    return [m for m in members if (alone or m.suffix in (".csv", ".tsv", ".txt")) and find_table(m, _is_header)]


def _is_header(names: Sequence[str]) -> bool:
    """A line such as `Date: 5 March` above the header has no second name, or none that is a word."""
    return len(names) > 1 and bool(_date_columns(names)) and not any(name[0].isdigit() for name in names[:2])


def _date_columns(names: Sequence[str]) -> list[str]:
    loose = [name for name in names if len(name) < 30 and {"date", "datum"} & set(name.split("_"))]
    return ([name for name in _DATE if name in names] + loose)[:_COLUMNS_TRIED]


def _dated(member: Member) -> tuple[Table, str]:
    """The header and its date column, by what stands below: a title may say `date`, and `day` may hold weekdays."""

    def fitness(choice: tuple[Table, str]) -> tuple[bool, bool, bool]:
        table, column = choice
        dated = [is_date(row[column]) for row in islice(table.rows(), _ROWS_TRIED)]
        return any(dated), column in _DATE, any(dated[:1])

    choices = ((table, column) for table in tables(member, _is_header) for column in _date_columns(table.columns))
    return max(choices, key=fitness)


def _read(found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    for table, date_column in map(_dated, found):
        layout = _layout(table, date_column, options)
        dates = Dates.settled(table.written(layout.date), options)
        numbers = Numbers.settled(table.written(*layout.metrics), options, table.delimiter)
        days: dict[date, tuple[str, dict[str, list[float]]]] = {}
        for row in table.rows():
            try:
                at = _moment(row, layout, dates, options)
                if row.extra and not _ends_in_text(table, layout):
                    raise FormatError("It has more cells than the header. Put quotes round a cell with a comma in it.")
            except FormatError as error:
                yield Skipped(row.place, str(error))
                continue
            if options.read_as != "metrics" and (text := _text(row, layout, table)):
                if layout.time and row[layout.time] and not _clock(row[layout.time]):
                    text += f"\n\nTime: {row[layout.time]}"
                    yield Remark("An entry whose time cannot be read stands at noon, with the time in its text.")
                tags = row[layout.tags or ""].replace(";", ",").replace("|", ",").split(",")
                yield Writing(row.place, at, text, tags, private=bool(layout.metrics))
            elif not layout.metrics:
                yield Skipped(row.place, "It has no text.")
            day = day_of(at)
            for column in layout.metrics:
                try:
                    if (value := numbers.value(row[column])) is not None:
                        name = " ".join(filter(None, (row[each] for each in layout.naming))) or column
                        days.setdefault(day, (row.place, defaultdict(list)))[1][column_name(name)].append(value)
                except FormatError as error:
                    yield Skipped(f"{row.place}, column {column}", str(error))
        yield from _measured(days)
        words = layout.prose + layout.labelled
        if words and options.read_as == "metrics":
            yield Remark(f"These columns hold no numbers, and were left out: {', '.join(words)}.")
        elif words and layout.metrics:
            yield Remark(f"Read as daily metrics: {', '.join(layout.metrics)}. As entries: {', '.join(words)}.")


def _layout(table: Table, day: str, options: Options) -> Layout:
    def among(names: Sequence[str]) -> list[str]:
        return [column for column in table.columns if column in names]

    time, tags = (next(iter(among(names)), None) for names in (_TIME, _TAGS))
    # It may be how long something took.
    if time and not any(_clock(text) for _, text in table.written(time)):
        time = None
    prose = among(_TITLE) + among(_TEXT)
    rest = [column for column in table.columns if column not in (day, time, tags, *prose)]
    # By majority, so that one mistyped cell does not turn a metric into text.
    votes, filled = dict.fromkeys(rest, 0), set()
    for row in table.rows():
        for column in rest:
            if row[column].lower() not in MISSING and not (column in _WEEKDAY and row[column].lower() in _WEEKDAYS):
                filled.add(column)
                votes[column] += 1 if is_number(row[column]) else -1
    rest = [column for column in rest if column in filled]
    numeric = [column for column in rest if votes[column] >= 0 and column not in ("id", "#", "column_1")]
    if options.read_as == "entries":
        numeric = []
    elif options.read_as == "metrics" and not numeric:
        raise Question(f"{table.member.path} has no column of numbers, so it holds no metrics. Leave --as out.")
    words = [column for column in rest if column not in numeric and not (numeric and votes[column] >= 0)]
    naming = [column for column in words if column in _METRIC][:1] if len(numeric) == 1 and numeric[0] in _VALUE else []
    naming += [column for column in words if naming and column in ("unit", "units")]
    words = [column for column in words if column not in naming]
    if not prose and not numeric and len(words) == 1:
        prose, words = words, []
    return Layout(day, time, tags, prose, words, numeric, naming)


def _clock(text: str) -> time_of_day | None:
    with suppress(FormatError):
        return clock(text)
    return None


def _moment(row: Row, layout: Layout, dates: Dates, options: Options) -> datetime | date:
    at = dates.moment(row[layout.date])
    if time := _clock(row[layout.time or ""]):
        at = datetime.combine(day_of(at), time)
    # UTC is what machines write, and says nothing of where the writer was.
    if isinstance(at, datetime) and at.utcoffset() == timedelta(0) and 1 < at.year < 9999:
        return at.astimezone(options.zone)
    return at


def _ends_in_text(table: Table, layout: Layout) -> bool:
    """If so, a row's extra cells are the rest of that text. After a number they could be its decimals."""
    return table.columns[-1] in layout.prose + layout.labelled and not layout.metrics


def _text(row: Row, layout: Layout, table: Table) -> str:
    cells = {column: row[column] for column in layout.prose + layout.labelled}
    if row.extra:
        cells[table.columns[-1]] = f"{table.delimiter} ".join([cells[table.columns[-1]], *row.extra]).strip()
    labelled = (f"{name.replace('_', ' ').capitalize()}: {cells[name]}" for name in layout.labelled if cells[name])
    return "\n\n".join(filter(None, [*(cells[name] for name in layout.prose), "\n".join(labelled)]))


def _measured(days: dict[date, tuple[str, dict[str, list[float]]]]) -> Iterator[Record]:
    for day, (place, columns) in sorted(days.items()):
        # Never their sum: the rows may come from two devices.
        for name in (name for name, found in columns.items() if len(set(found)) > 1):
            yield Remark(f"Some days have several values of {name}. Each such day has their mean.")
        yield Measured(place, day, {name: fmean(found) for name, found in columns.items()})


FORMAT = Format("csv", "CSV", _find, _read)
