"""drip's CSV: a row a day, with dotted paths as headers."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from integrations.formats.health.figures import Tracked
from integrations.formats.health.reading import Cells
from integrations.formats.records import Format, Options, Record, Skipped
from integrations.formats.source import FormatError, Member, Source, shown
from integrations.formats.table import Row, Table, find_table, flag

_OWN_COLUMNS = {"bleeding.value", "temperature.value", "mucus.value", "pain.cramps", "pain.migraine", "note.value"}
_INTIMATE = {"mucus", "cervix", "desire", "sex"}
_SCALES = {
    *("mucus.feeling", "mucus.texture", "mucus.value", "desire.value"),
    *("cervix.opening", "cervix.firmness", "cervix.position"),
}
_PAINS = {"ovulationpain": "ovulation_pain", "tenderbreasts": "tender_breasts", "other": "other_pain"}
_NO = {"false", "no", "n", "0", "nepravda", "falsch", "faux", "falso"}


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    tracked = Tracked()
    for table in filter(None, map(_table, members)):
        yield from _rows(Cells(table, options, ["date"], ["temperature.value"]), tracked)
    yield from tracked.records(members[0].place())


def _table(member: Member) -> Table | None:
    return find_table(member, lambda names: "date" in names and not _OWN_COLUMNS.isdisjoint(names))


def _rows(cells: Cells, tracked: Tracked) -> Iterator[Skipped]:
    faults = []

    def take(row: Row) -> None:
        day = cells.day(row["date"])
        # A cell that cannot be read must not cost the day's notes.
        for column in (column for column in row.cells if row[column] and column != "date"):
            try:
                _cell(cells, tracked, day, row, column)
            except FormatError as error:
                faults.append(Skipped(f"{row.place}, {column}", str(error)))

    yield from cells.each_row(take)
    yield from faults


def _cell(cells: Cells, tracked: Tracked, day: date, row: Row, column: str) -> None:
    group, _, name = column.partition(".")
    if group in _INTIMATE and not cells.options.intimate:
        tracked.intimate[group] += 0 if name == "exclude" else 1
    elif column == "note.value" or name == "note":
        label = "" if group == "note" else f"{group.capitalize()}: "
        tracked.note(day, label + _unquoted(row[column]))
    elif name == "exclude" or column == "temperature.time":
        tracked.unknown["times of temperatures"] += 1 if name == "time" else 0
    elif column == "bleeding.value":
        _bleeding(cells, tracked, day, row)
    elif column in _SCALES or column == "temperature.value":
        if _is_set(row[f"{group}.exclude"]):
            tracked.unknown[f"excluded {group} values"] += 1
        elif (value := cells.number(row[column])) is not None:
            metric = "basal_temperature" if group == "temperature" else column.removesuffix(".value").replace(".", "_")
            tracked.figures.state(day, metric, value)
    elif group not in ("pain", "mood", "sex") or not re.fullmatch(r"\w{1,30}", name):
        tracked.unknown[column] += 1
    elif _is_set(row[column]):
        if column == "pain.migraine":
            tracked.migraine(day)
        else:
            tracked.had(day, _PAINS.get(name, name) if group == "pain" else f"{group}_{name}")


def _bleeding(cells: Cells, tracked: Tracked, day: date, row: Row) -> None:
    level = cells.number(row["bleeding.value"])
    if level is None:
        return
    if level not in (0, 1, 2, 3):
        raise FormatError(f"Bleeding is from 0 (spotting) to 3 (heavy), not {shown(row['bleeding.value'])}.")
    if level == 0:
        tracked.had(day, "spotting")
    elif _is_set(row["bleeding.exclude"]):
        tracked.had(day, "other_bleeding")
    else:
        tracked.bled(day, int(level))


def _is_set(text: str) -> bool:
    if flag(text) or not text or text.casefold() in _NO:
        return flag(text)
    raise FormatError(f"Cannot read {shown(text)} as true or false.")


def _unquoted(text: str) -> str:
    """Undo doubled quotes, which drip writes even in a cell that it leaves bare."""
    return text if '"' in text.replace('""', "") else text.replace('""', '"')


FORMAT = Format.by_file("drip", "drip", _table, read)
