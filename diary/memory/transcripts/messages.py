"""One thing that the person or an agent said, and its way to and from rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, Row, insert, select

from diary.access.caller import Audience
from diary.search import index
from diary.store.database import one_of
from diary.store.transcript_tables import transcript_messages as table

KIND = "transcript"
PASSED, FAILED = "passed", "failed"


@dataclass(frozen=True)
class Message:
    uid: str
    at: datetime
    day: date
    workspace: str
    folder: str
    branch: str
    speaker: str
    turn: str
    tests: str | None
    text: str
    id: int = 0
    session_id: int = 0
    restricted: bool = False

    @classmethod
    def from_row(cls, row: Row[Any]) -> Self:
        values = row._mapping
        return cls(**{name: values[name] for name in _FIELDS})

    def document(self) -> index.Document:
        return index.Document(KIND, self.id, self.text, self.day, Audience(None, self.restricted), can_wait=True)

    def as_json(self) -> dict[str, Any]:
        shown = "id", "workspace", "branch", "speaker", "tests", "restricted", "text"
        return {"at": self.at.isoformat(), **{name: getattr(self, name) for name in shown}}


_FIELDS = [field.name for field in fields(Message)]


def where(conn: Connection, *conditions: ColumnElement[bool]) -> list[Message]:
    """In the order that they were read."""
    return [*map(Message.from_row, conn.execute(select(table).where(*conditions).order_by(table.c.id)))]


def add(conn: Connection, new: Sequence[Message], session_id: int, restricted: bool) -> list[Message]:
    """With their keywords."""
    if not new:
        return []
    rows = [vars(message) | {"id": None, "session_id": session_id, "restricted": restricted} for message in new]
    conn.execute(insert(table), rows)
    added = where(conn, one_of(table.c.uid, (message.uid for message in new)))
    index.put(conn, (message.document() for message in added))
    return added
