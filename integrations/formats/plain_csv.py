"""Any CSV file with a date column: as entries if it has text, and as daily metrics if it has numbers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import fmean

from integrations.formats.dates import Dates, clock
from integrations.formats.errors import FormatError, Question
from integrations.formats.numbers import MISSING, Numbers, is_number
from integrations.formats.records import Format, Measured, Options, Record, Remark, Skipped, Writing
from integrations.formats.source import Member, Source
from integrations.formats.table import Row, Table, find_table

_DATE = "date datum day den datetime date_time date/time timestamp entry_date created created_at fecha data".split()
_TIME = "time čas cas zeit uhrzeit".split()
_TITLE = "title název nazev titel subject".split()
_TEXT = "content text entry body diary journal zápis zapis eintrag note notes poznámka poznamka poznámky".split()
_TEXT += "notiz comment comments description".split()
_TAGS = "tags tag labels štítky stitky".split()


@dataclass(frozen=True)
class Layout:
    date: str
    time: str | None
    tags: str | None
    prose: list[str]
    """The title and the text, which stand without a label."""
    labelled: list[str]
    metrics: list[str]


def _find(members: Sequence[Member]) -> list[Member]:
    return [m for m in members if (len(members) == 1 or m.suffix in (".csv", ".tsv", ".txt")) and _table(m)]


def _table(member: Member) -> Table | None:
    """A line such as `Date: 5 March` above the header has no second name, or none that is a word."""
    return find_table(
        member,
        lambda names: len(names) > 1 and bool(_date_column(names)) and not any(n[0].isdigit() for n in names[:2]),
    )


def _date_column(names: Sequence[str]) -> str | None:
    exact = (name for name in _DATE if name in names)
    loose = (name for name in names if len(name) < 30 and {"date", "datum"} & set(name.split("_")))
    return next(exact, None) or next(loose, None)


def _read(found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    for table in filter(None, map(_table, found)):
        layout = _layout(table, options)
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
                tags = row[layout.tags or ""].replace(";", ",").replace("|", ",").split(",")
                yield Writing(row.place, at, text, tags, private=bool(layout.metrics))
            elif not layout.metrics:
                yield Skipped(row.place, "It has no text.")
            day = at.date() if isinstance(at, datetime) else at
            for column in layout.metrics:
                try:
                    if (value := numbers.value(row[column])) is not None:
                        days.setdefault(day, (row.place, defaultdict(list)))[1][column].append(value)
                except FormatError as error:
                    yield Skipped(f"{row.place}, column {column}", str(error))
        yield from _measured(days)
        words = layout.prose + layout.labelled
        if words and options.read_as == "metrics":
            yield Remark(f"These columns hold no numbers, and were left out: {', '.join(words)}.")
        elif words and layout.metrics:
            yield Remark(f"{', '.join(layout.metrics)} became daily metrics, and the other columns entries.")


def _layout(table: Table, options: Options) -> Layout:
    def among(names: Sequence[str]) -> list[str]:
        return [column for column in table.columns if column in names]

    day = _date_column(table.columns) or ""
    time, tags = (next(iter(among(names)), None) for names in (_TIME, _TAGS))
    prose = among(_TITLE) + among(_TEXT)
    rest = [column for column in table.columns if column not in (day, time, tags, *prose)]
    # By majority, so that one mistyped cell does not turn a metric into text.
    votes, filled = dict.fromkeys(rest, 0), set()
    for row in table.rows():
        for column in rest:
            if row[column].lower() not in MISSING:
                filled.add(column)
                votes[column] += 1 if is_number(row[column]) else -1
    rest = [column for column in rest if column in filled]
    numeric = [column for column in rest if votes[column] >= 0 and column not in ("id", "#", "column_1")]
    if options.read_as == "entries":
        numeric = []
    elif options.read_as == "metrics" and not numeric:
        raise Question(f"{table.member.path} has no column of numbers, so it holds no metrics. Leave --as out.")
    words = [column for column in rest if column not in numeric and not (numeric and votes[column] >= 0)]
    if not prose and not numeric and len(words) == 1:
        prose, words = words, []
    return Layout(day, time, tags, prose, words, numeric)


def _moment(row: Row, layout: Layout, dates: Dates, options: Options) -> datetime | date:
    at = dates.moment(row[layout.date])
    if layout.time and row[layout.time]:
        at = datetime.combine(at.date() if isinstance(at, datetime) else at, clock(row[layout.time]))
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
