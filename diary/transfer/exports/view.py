"""What the exports read, from one view of the database."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from diary.access import activity
from diary.access.caller import Caller, visible
from diary.home import Home
from diary.journal import attachments
from diary.journal.attachments import Attachment
from diary.journal.calendar import Note
from diary.store.tables import day_notes, entries
from diary.store.turns import BATCH


@dataclass(frozen=True)
class View:
    home: Home
    caller: Caller
    conn: Connection

    def entries(
        self, order: ColumnElement[Any] = entries.c.id, *where: ColumnElement[bool]
    ) -> Iterator[tuple[Row[Any], list[Attachment]]]:
        seen = visible(self.caller, entries, self.caller.reach())
        by = order, entries.c.at, entries.c.id
        # Ids first, so that no sort has to hold the text.
        ids = self.conn.scalars(select(entries.c.id).where(seen, *where).order_by(*by)).all()
        for start in range(0, len(ids), BATCH):
            some = ids[start : start + BATCH]
            activity.read("entry", *some)
            files = attachments.by_entry(self.conn, self.caller, some)
            for row in self.conn.execute(select(entries).where(entries.c.id.in_(some)).order_by(*by)):
                yield row, files.get(row.id, [])

    def notes(self, *where: ColumnElement[bool]) -> Iterator[Note]:
        query = select(day_notes).where(visible(self.caller, day_notes, self.caller.reach()), *where)
        for row in self.conn.execute(query.order_by(day_notes.c.day, day_notes.c.id)):
            activity.read("day", row.day)
            yield Note.from_row(row)
