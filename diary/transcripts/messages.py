"""Stored messages of past work, and their sessions. A session and its forks are a family, restricted as one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, Row, insert, select, update

from diary.access.caller import Audience
from diary.memory import memories
from diary.search import index
from diary.store.database import one_of
from diary.store.tables import transcript_messages as table
from diary.store.tables import transcript_sessions as sessions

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
        return cls(**{name: getattr(row, name) for name in _FIELDS})

    def document(self) -> index.Document:
        return index.Document(KIND, self.id, self.text, self.day, Audience(None, self.restricted), can_wait=True)

    def as_json(self) -> dict[str, Any]:
        shown = "id", "workspace", "branch", "speaker", "tests", "restricted", "text"
        return {"at": self.at.isoformat(), **{name: getattr(self, name) for name in shown}}


_FIELDS = [field.name for field in fields(Message)]


def where(conn: Connection, *conditions: ColumnElement[bool]) -> list[Message]:
    """Load the messages that match, in the order that they were read."""
    return [*map(Message.from_row, conn.execute(select(table).where(*conditions).order_by(table.c.id)))]


def add(conn: Connection, new: Sequence[Message], session_id: int, restricted: bool) -> list[Message]:
    """Store messages, and index their keywords."""
    if not new:
        return []
    rows = [vars(message) | {"id": None, "session_id": session_id, "restricted": restricted} for message in new]
    conn.execute(insert(table), rows)
    added = where(conn, one_of(table.c.uid, (message.uid for message in new)))
    index.put(conn, (message.document() for message in added))
    return added


def named(conn: Connection, name: str) -> Row[Any]:
    """Return the session of that name, and create it if it is new."""
    found = conn.execute(select(sessions).where(sessions.c.name == name)).first()
    return found or conn.execute(insert(sessions).values(name=name, family=name, harvested=0).returning(sessions)).one()


def join(conn: Connection, name: str, others: Collection[str], now: datetime) -> None:
    """Merge the families of these sessions. If one is restricted, all are."""
    related = [named(conn, each) for each in (name, *others)]
    if len(names := {session.family for session in related}) > 1:
        conn.execute(update(sessions).where(one_of(sessions.c.family, names)).values(family=min(names)))
        if reason := next((session.reason for session in related if session.reason), None):
            restrict(conn, name, reason, now)


def restrict(conn: Connection, name: str, reason: str, now: datetime) -> None:
    """Restrict a session's family for good, with its messages and memories. A second call catches newer memories."""
    family = sessions.c.family == named(conn, name).family
    conn.execute(update(sessions).where(family, sessions.c.reason.is_(None)).values(reason=reason, restricted_at=now))
    theirs = table.c.session_id.in_(select(sessions.c.id).where(family))
    hidden = update(table).where(theirs, ~table.c.restricted).values(restricted=True)
    rows = conn.execute(hidden.returning(table)).all()
    index.put(conn, (Message.from_row(row).document() for row in rows))
    memories.withdraw(conn, conn.scalars(select(sessions.c.name).where(family)).all(), now)


def note_end(conn: Connection, name: str, now: datetime) -> None:
    conn.execute(update(sessions).where(sessions.c.id == named(conn, name).id).values(ended_at=now))
