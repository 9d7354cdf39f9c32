"""The declaration of a kind of record, with defaults that follow from its table. docs/extending.md has the recipe."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, Text, false, insert, select, true, update

from diary.access import activity
from diary.access.caller import Audience, Caller, visible
from diary.home import Home
from diary.kinds.import_run import Reading, Run, Undoer
from diary.kinds.lines import Line, Wire, model_of
from diary.search import erasing, index
from diary.store.database import one_of
from diary.store.tombstones import REJECTED, key_of
from diary.words import plural

Ids = defaultdict[Table, set[int]]
Version = tuple[Table, str, Select[*tuple[Any, ...]]]
"""A table, the kind of its tombstones, and a query that `tombstones.versions` made."""


@dataclass(frozen=True)
class View:
    """What an export reads from, and the attachments that it has met: each one's hash, source and name."""

    home: Home
    caller: Caller
    conn: Connection
    files: dict[str, tuple[Callable[[], Path | bytes | None], str]] = field(default_factory=dict)


class Kind:
    """One kind of record. A subclass sets `name`, `noun` and `table`, and overrides what its table does not tell."""

    name: str
    """In the search index, the export and the activity log."""
    noun: str
    table: Table
    history: Table | None = None
    """Earlier versions, with readers of their own. It needs `versions`."""
    history_noun: str | None = None
    parts: Sequence[Table] = ()
    """Its other tables, which name no readers. The `derived` ones can be made again."""
    derived: Sequence[Table] = ()
    pages: Mapping[str, str] = {}
    """For each of its names in the activity log, the path of a record's page."""
    searchable: ColumnElement[bool] = true()
    identity: Sequence[str] = ("uid",)
    """The columns by which an import knows a record that the diary has."""
    stamp = "saved_at"
    """The column that tells whether a record is still as an import left it."""
    shows_use = True
    """Whether one record proves that a diary is no blank that was made in a lost one's place."""
    expires = False
    """Whether Recall drops these by itself, so that one that is gone was not deleted by the owner."""
    erased_note: str | None = None
    """What a restore adds when it has brought back erased ones."""

    def __init__(self) -> None:
        self.key, self.has_readers = key_of(self.table), "restricted" in self.table.c
        if self.has_readers and (self.key is None or not self.table.kwargs.get("sqlite_autoincrement")):
            raise TypeError(f"A restore could not hide {self.table.name} again: it needs a uid, and AUTOINCREMENT.")
        followed = {table for table, _, _ in self.versions()}
        # Nothing then tells whether a backup's text was taken back or only added to.
        self.forgets_edits = self.has_readers and bool(self.wording) and self.table not in followed
        for table in (self.history, *self.parts, *self.derived):
            if table is not None and "restricted" in table.c and (table is not self.history or table not in followed):
                raise TypeError(f"A restore could not hide {table.name} again: it must be a history with versions.")

    def rows(self, conn: Connection, caller: Caller, *where: ColumnElement[bool]) -> Sequence[Row[Any]]:
        """Load the records that the caller may read. A table that names no readers is the owner's."""
        if not (self.has_readers or caller.privileged):
            return []
        seen = visible(caller, self.table, caller.reach()) if self.has_readers else true()
        rows = conn.execute(select(self.table).where(seen, *where).order_by(self.table.c.id)).all()
        activity.read(self.name, *(row.id for row in rows if self.has_readers))
        return rows

    def change(self, conn: Connection, ids: Collection[int], **values: object) -> None:
        """Set these columns, and keep the index in step."""
        changed = update(self.table).where(one_of(self.table.c.id, ids)).values(**values)
        self.saved(conn, conn.execute(changed.returning(self.table)).all())

    def saved(self, conn: Connection, rows: Sequence[Row[Any]]) -> None:
        """Index and log rows that were just written."""
        ids = {row.id for row in rows}
        if self.has_readers:
            activity.changed(self.name, *sorted(ids))
        if self.searchable is not false():
            found = conn.execute(select(self.table).where(one_of(self.table.c.id, ids), self.searchable)).all()
            self.put(conn, found)
            for number in ids - {row.id for row in found}:
                index.remove(conn, self.name, number)

    # Search

    def document(self, row: Row[Any]) -> index.Document:
        get = row._mapping.get
        text, day = "\n".join(filter(None, map(get, self.wording))), get("day") or row.saved_at.date()
        audience = Audience(get("scope"), get("restricted", True))
        return index.Document(self.name, row.id, text, day, audience, trashed=get("trashed_at") is not None)

    def put(self, conn: Connection, rows: Sequence[Row[Any]]) -> None:
        index.put(conn, map(self.document, rows))

    @cached_property
    def wording(self) -> Sequence[str]:
        """The columns that hold its words. A change in one is an edit."""
        return [each.name for each in self.table.c if isinstance(each.type, Text) and each.name not in ("uid", "scope")]

    # Export and import

    @cached_property
    def lines(self) -> Mapping[str, type[Wire]]:
        """The model for each type of line that it exports."""
        if self.table.foreign_keys or self.parts or self.history is not None:
            raise TypeError(f"A row is not the whole record, so {self.name} needs its own lines, export and read.")
        return {self.name: model_of(self.table)}

    def export(self, view: View) -> Iterator[Line]:
        for row in self.rows(view.conn, view.caller):
            yield {"type": self.name} | {name: value for name, value in row._asdict().items() if name != "id"}

    def read(self, reading: Reading, line: Any) -> None:
        """Take in a line that its model has checked."""
        reading.run.queue(self.store, dict(line))

    def finish(self, reading: Reading) -> None:
        """Deal with the lines that `read` held back."""

    def store(self, run: Run, batch: Sequence[Any]) -> None:
        """Add the rows that the diary does not have."""
        with run.write() as conn:
            for values in batch:
                if self.find(conn, values):
                    run.report.count(plural(self.noun), "present")
                    continue
                row = conn.execute(insert(self.table).returning(self.table), values).one()
                self.saved(conn, [row])
                run.changed(plural(self.noun), [[row.id, str(getattr(row, self.stamp))]])
                run.report.count(plural(self.noun), "added")
                run.report.scopes.update(filter(None, [values.get("scope")]))

    def find(self, conn: Connection, values: Line) -> Row[Any] | None:
        """Return the diary's row for an imported one."""
        same = (self.table.c[name] == values[name] for name in self.identity)
        return conn.execute(select(self.table).where(*same).limit(1)).first()

    def undoers(self) -> Mapping[str, Undoer]:
        """Map each kind of change that its import notes to what takes it back, in the order to run them."""
        return {plural(self.noun): self.undo}

    def undo(self, conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
        """Erase what is still as it was imported. Where ids are used again, a row that differs is another record."""
        stamps = dict(changes)
        found = conn.execute(select(*self.table.c["id", self.stamp]).where(one_of(self.table.c.id, stamps))).all()
        removed = self.erase(conn, [number for number, stamp in found if str(stamp) == stamps[number]], home.clock())
        return Counter(removed=removed, kept=0 if self.key is None else len(found) - removed)

    def unscope(self, line: Line) -> None:
        """Make an unchecked line of a scope the owner's alone."""
        if line.get("scope"):
            line |= {"scope": None, "restricted": True} | ({"reopen": False} if "reopen" in line else {})

    def merged(self, conn: Connection, line: Line) -> Line | None:
        """Restrict a line of a database that was put in this one's place. None leaves it out."""
        here = self.find(conn, line) if "uid" in line and self.wording else None
        words = [line.get(name) for name in self.wording]
        if here and words != [getattr(here, name) for name in self.wording]:
            line = line | {"uid": reworded(line["uid"], repr(words))}
        return line | {"restricted": True} if "restricted" in line else line

    def open_here(self, conn: Connection, line: Line) -> int | None:
        """Return the id of such a line's record, if others can read it here."""
        here = self.find(conn, line) if "uid" in line else None
        return here.id if here and not here.restricted else None

    # The trash

    @cached_property
    def trash_nouns(self) -> Mapping[str, str]:
        """The name in JSON, and the noun, of each figure that `count_trash` gives."""
        return {plural(self.noun).replace(" ", "_"): self.noun} if "trashed_at" in self.table.c else {}

    def deleted(self, conn: Connection) -> ColumnElement[bool]:
        return self.table.c.trashed_at.is_not(None) if "trashed_at" in self.table.c else false()

    def in_trash(self, conn: Connection, limit: int | None) -> Sequence[int]:
        return conn.scalars(select(self.table.c.id).where(self.deleted(conn)).limit(limit)).all()

    def count_trash(self, conn: Connection, ids: Sequence[int]) -> Sequence[int]:
        return [len(ids)]

    def empty_trash(self, conn: Connection, ids: Sequence[int], now: datetime) -> None:
        self.erase(conn, ids, now)
        activity.changed(self.name, *ids)

    def erase(self, conn: Connection, ids: Sequence[int], now: datetime) -> int:
        return erasing.erase(conn, self.table, self.name, ids)

    # Restore and repair

    def tracked(self) -> ColumnElement[bool]:
        """Select the rows whose readers a restore compares."""
        return true()

    def versions(self) -> Iterator[Version]:
        """Yield queries for each text's readers. Without them, a restore hides a record that was reworded since."""
        return iter(())

    def count(self, conn: Connection, ids: Collection[int]) -> int:
        return len(ids)

    def untracked(self, conn: Connection) -> set[tuple[object, ...]]:
        """Read the rows of a table without keys, so that a restore can count by first value what it sets aside."""
        return set()

    def verdicts(self, conn: Connection) -> Sequence[Any]:
        """Read what must hold after a restore even if the backup never had its record."""
        return ()

    def keep_verdicts(self, conn: Connection, verdicts: Sequence[Any], now: datetime) -> set[int]:
        """Apply them to the restored database. Returns the ids of rejected records that this added."""
        return set()

    def hide(self, conn: Connection, ids: Ids, now: datetime) -> None:
        """Restrict these records and versions for good."""
        if self.history is not None:
            conn.execute(
                update(self.history).where(one_of(self.history.c.id, ids[self.history])).values(restricted=True)
            )
        if self.has_readers:
            self.change(
                conn, ids[self.table], restricted=True, **({"reopen": False} if "reopen" in self.table.c else {})
            )

    def trash(self, conn: Connection, ids: Collection[int], now: datetime) -> None:
        """Delete them as the owner would, so that they are the owner's alone until they leave the trash."""
        own = self.table.c
        values: dict[str, object] = {"trashed_at": now, "restricted": True}
        if "reopen" in own:
            values["reopen"] = own.reopen | ~own.restricted
        if "trashed_at" in own:
            self.change(conn, ids, **{name: value for name, value in values.items() if name in own})

    def reject(self, conn: Connection, ids: Collection[int], now: datetime) -> None:
        self.change(conn, ids, status=REJECTED)

    def detach(self, conn: Connection, ids: Collection[int]) -> None:
        """Make its other records do without these, which are about to be erased."""

    def repair(self, conn: Connection, stale: ColumnElement[bool]) -> None:
        """Bring its tables into agreement, when the `stale` rows are a backup's and the rest are newer."""

    def left_index(self, conn: Connection, ids: Collection[int], now: datetime) -> None:
        """Deal with stale rows whose documents were removed. Only if all are searchable does that mean erased."""
        gone = one_of(self.table.c.id, ids)
        whole = self.searchable is true()
        conn.execute(
            self.table.delete().where(gone) if whole else update(self.table).where(gone).values(restricted=True)
        )


def reworded(uid: str, text: str) -> str:
    """Make a uid for a record that was reworded elsewhere, since an import passes over one that it knows."""
    return hashlib.sha256(f"{uid}\0{text}".encode()).hexdigest()[:32]
