"""Stores what only Recall's own export has: the calendar, and past forecasts and deliveries."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, get_args

from sqlalchemy import Connection, Table, delete, insert, select

from diary.home import Home
from diary.journal import calendar, cleared
from diary.search import index
from diary.store.grocery_tables import grocery_deliveries
from diary.store.health_tables import health_forecasts
from diary.store.tables import day_notes
from diary.store.tombstone_tables import bury
from diary.transfer import export_lines
from diary.transfer.imports.run import Run, Undoer


def store_notes(run: Run, batch: Sequence[export_lines.Note]) -> None:
    """Where the day has another text for the same readers, that stands, and the imported one joins its history."""
    with run.write() as conn:
        for note in batch:
            row, written = dict(note), note.kind in get_args(calendar.NoteKind)
            in_trash = row.pop("cleared")
            if in_trash is None and note.replaced_at:
                row["restricted"] = True
            if not written:
                row |= {"scope": None, "restricted": True}
            had = day_notes.c.id + 0 <= run.last_note
            if _has(conn, day_notes, row, ("day", "kind", "scope", "text"), had):
                run.report.count("calendar notes", "present")
                continue
            if not note.replaced_at and _has(
                conn, day_notes, row, ("day", "kind", "scope", "restricted"), calendar.CURRENT
            ):
                row |= {"replaced_at": run.now, "restricted": True}
                if written:
                    run.report.warn(f"{note.day} has a {note.kind} already. The imported one is in the day's history.")
            added = calendar.Note.from_row(conn.execute(insert(day_notes).returning(day_notes), row).one())
            if written and not added.replaced_at:
                index.put(conn, [added.document()])
            if in_trash and note.replaced_at:
                cleared.mark(conn, [added.id])
            if note.scope:
                run.report.scopes.add(note.scope)
            run.changed("note", [added.id])
            run.report.count("calendar notes", "added")


def store_forecasts(run: Run, batch: Sequence[export_lines.Forecast]) -> None:
    rows = [dict(line) | {"reasons": json.dumps(line.reasons)} for line in batch]
    _store(run, "forecasts", health_forecasts, rows, ("day", "issued_at", "probability", "reasons"))


def store_deliveries(run: Run, batch: Sequence[export_lines.Delivery]) -> None:
    for line in batch:
        _store(run, "deliveries", grocery_deliveries, [dict(line)], ("order_id",) if line.order_id else ("starts",))


def _store(run: Run, kind: str, table: Table, rows: Sequence[dict[str, Any]], identity: Sequence[str]) -> None:
    with run.write() as conn:
        for row in rows:
            if _has(conn, table, row, identity):
                run.report.count(kind, "present")
            else:
                run.changed(kind, [[conn.execute(insert(table), row).lastrowid, str(row["day"])]])
                run.report.count(kind, "added")


def _has(conn: Connection, table: Table, row: dict[str, Any], columns: Sequence[str], *more: Any) -> bool:
    same = (table.c[name] == row[name] for name in columns)
    return conn.scalar(select(table.c.id).where(*same, *more).limit(1)) is not None


def _undo_notes(conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
    bury(conn, day_notes, changes)
    removed = conn.execute(delete(day_notes).where(day_notes.c.id.in_(changes))).rowcount
    for number in changes:
        index.remove(conn, calendar.KIND, number)
    return Counter(removed=removed)


def _undo_rows(table: Table, conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
    """These tables use an id again once it is free, so the day must match too."""
    query = select(table.c.id, table.c.day).where(table.c.id.in_([number for number, _ in changes]))
    ours = [number for number, day in conn.execute(query) if [number, str(day)] in changes]
    return Counter(removed=conn.execute(delete(table).where(table.c.id.in_(ours))).rowcount)


UNDOERS: dict[str, Undoer] = {
    "note": _undo_notes,
    "forecasts": partial(_undo_rows, health_forecasts),
    "deliveries": partial(_undo_rows, grocery_deliveries),
}
