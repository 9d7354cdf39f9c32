"""Agent sessions and their forks. A family is restricted as one, with all that came of it, and stays so."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from diary.access.caller import Audience
from diary.memory import record
from diary.memory.transcripts import messages
from diary.search import index
from diary.store.database import one_of
from diary.store.memory_tables import memories, memory_events
from diary.store.transcript_tables import transcript_messages
from diary.store.transcript_tables import transcript_sessions as sessions

PROMOTED = "transcript"
"""The source of a memory that came through the review queue."""
WITHDRAWN = "restricted with its agent session"
# What Recall took from a session by itself. What an agent chose to save has the readers that it chose.
_DERIVED = memories.c.source.in_((PROMOTED, "prompt", "conversation")) | (memories.c.type == "summary")


def named(conn: Connection, name: str) -> Row[Any]:
    """Made if it is new."""
    found = conn.execute(select(sessions).where(sessions.c.name == name)).first()
    return found or conn.execute(insert(sessions).values(name=name, family=name, harvested=0).returning(sessions)).one()


def join(conn: Connection, name: str, others: Collection[str], now: datetime) -> None:
    """Make one family of theirs."""
    kin = [named(conn, each) for each in (name, *others)]
    if len(names := {session.family for session in kin}) > 1:
        conn.execute(update(sessions).where(one_of(sessions.c.family, names)).values(family=min(names)))
        if reason := next((session.reason for session in kin if session.reason), None):
            restrict(conn, name, reason, now)


def restrict(conn: Connection, name: str, reason: str, now: datetime) -> None:
    """Again for a session that already is, it catches the memories that were captured since."""
    family = sessions.c.family == named(conn, name).family
    conn.execute(update(sessions).where(family, sessions.c.reason.is_(None)).values(reason=reason, restricted_at=now))
    theirs = transcript_messages.c.session_id.in_(select(sessions.c.id).where(family))
    hidden = update(transcript_messages).where(theirs, ~transcript_messages.c.restricted).values(restricted=True)
    rows = conn.execute(hidden.returning(transcript_messages)).all()
    index.put(conn, (messages.Message.from_row(row).document() for row in rows))
    _withdraw_memories(conn, conn.scalars(select(sessions.c.name).where(family)).all(), now)


def withdraw_new(conn: Connection, name: str, now: datetime) -> bool:
    """For what was just saved, since its transcript may not be read again. Says whether the session is restricted."""
    if reason := conn.scalar(select(sessions.c.reason).where(sessions.c.name == name)):
        _withdraw_memories(conn, [name], now)
    return bool(reason)


def note_end(conn: Connection, name: str, now: datetime) -> None:
    conn.execute(update(sessions).where(sessions.c.id == named(conn, name).id).values(ended_at=now))


def _withdraw_memories(conn: Connection, names: Collection[str], now: datetime) -> None:
    """Those first said here. One that was known before stays, without the words that it was repeated in."""
    from diary.memory import supersession
    from diary.memory.upkeep import tasks

    events = memory_events.c
    said_here = (events.kind == record.STATED) & one_of(events.session, names) & events.scope.is_(None)
    ids = conn.scalars(select(events.memory_id).where(said_here, ~events.restricted)).all()
    hidden: list[record.Memory] = []
    for memory in record.where(conn, one_of(memories.c.id, ids), memories.c.scope.is_(None), _DERIVED):
        history = conn.execute(select(memory_events).where(events.memory_id == memory.id).order_by(events.id)).all()
        # Once the owner has opened it again, it stays open.
        reopened = any(event.kind == WITHDRAWN for event in history)
        if history[0].session in names and not (memory.audience.restricted or reopened):
            hidden += [
                record.change(conn, each, record.Event(now, WITHDRAWN), audience=Audience(each.audience.scope, True))
                for each in (memory, *tasks.made_from(conn, memory))
                if not each.audience.restricted
            ]
    for memory in hidden:
        supersession.release(conn, memory, now)
    if ids:
        conn.execute(update(memory_events).where(said_here).values(restricted=True))
