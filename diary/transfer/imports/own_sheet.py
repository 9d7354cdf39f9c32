"""Reads Recall's own health CSV. It adds only what the diary lacks, since the sheet does not name its sources."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from diary.health import values
from diary.kinds.kind import View
from diary.kinds.run import Run
from diary.transfer.exports import spreadsheet
from integrations.formats.health.cells import Cells
from integrations.formats.records import Format, Measured, Migraine, Options, Period, Record, Writing
from integrations.formats.source import Member, Source
from integrations.formats.table import Row, Table, column_name, find_table

_TEXTS = ("medication", "notes")


def format_for(run: Run) -> Format:
    return Format("sheet", "a Recall export as CSV", lambda members: list(filter(_table, members)), partial(_read, run))


def _table(member: Member) -> Table | None:
    return find_table(member, lambda names: {"date", *spreadsheet.LOGGED} <= set(names))


def _read(run: Run, found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    with run.home.db.read() as conn:
        series = values.between(conn, date.min, date.max)
        logged = spreadsheet.logged_days(View(run.home, run.caller, conn))
    records: list[Record] = []
    attacks: list[Migraine] = []

    def take(cells: Cells, row: Row) -> None:
        day = cells.day(row["date"])
        has = series.get(day, {}) | logged.get(day, {})
        new = {name: n for name in cells.number_columns if (n := cells.number(row[name])) is not None}
        new = {_text(name): number for name, number in new.items() if _text(name) not in map(column_name, has)}
        said = {name: text for name in _TEXTS if (text := _text(row[name])) and not _says(has, name, text)}
        if not new and not said:
            run.report.count("health days", "present")
        if figures := {name: number for name, number in new.items() if name not in spreadsheet.LOGGED}:
            records.append(Measured(row.place, day, figures))
        if new.get("period_start"):
            records.append(Period(row.place, day))
        severity, scale = new.get("migraine_severity"), int(new.get("migraine_scale") or 10)
        goes_on = attacks and (attacks[-1].last or attacks[-1].first) + timedelta(1) == day and severity is None
        if new.get("migraine") and goes_on:
            attacks[-1] = replace(attacks[-1], last=day)
        elif new.get("migraine"):
            attack = Migraine(row.place, day, medication=said.get("medication"), notes=said.get("notes"))
            attacks.append(attack if severity is None else replace(attack, severity=severity, scale=scale))
            return
        if said:
            text = "\n\n".join(f"{name.capitalize()}: {words}" for name, words in said.items())
            records.append(Writing(row.place, day, text, private=True))

    for table in filter(None, map(_table, found)):
        cells = Cells(table, options, ["date"], [name for name in table.columns if name not in ("date", *_TEXTS)])
        yield from cells.each_row(partial(take, cells))
    yield from records
    yield from attacks


def _says(has: Mapping[str, object], name: str, text: str) -> bool:
    return " ".join(text.split()) in " ".join(str(has.get(name, "")).split())


def _text(cell: str) -> str:
    """Without the apostrophe that kept it from being a formula."""
    return cell[1:].strip() if cell.startswith("'") and spreadsheet.looks_like_formula(cell[1:]) else cell
