"""Restricts the memories that came of a restricted agent session."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, select, update

from diary.access.caller import Audience
from diary.memory import record, supersession
from diary.memory.record import Memory
from diary.store.database import one_of
from diary.store.memory_tables import memories, memory_events, memory_links
from diary.store.transcript_tables import transcript_sessions as sessions

PROMOTED = "transcript"
"""The source of a memory that came through the review queue."""
WITHDRAWN = "restricted with its agent session"
# What Recall took from a session by itself. What an agent chose to save has the readers that it chose.
_DERIVED = memories.c.source.in_((PROMOTED, "prompt", "conversation")) | (memories.c.type == "summary")


def withdraw_new(conn: Connection, name: str, now: datetime) -> bool:
    """For what was just saved, since its transcript may not be read again. Says whether the session is restricted."""
    if reason := conn.scalar(select(sessions.c.reason).where(sessions.c.name == name)):
        withdraw(conn, [name], now)
    return bool(reason)


def withdraw(conn: Connection, names: Collection[str], now: datetime) -> None:
    """Restrict the memories first said in these sessions. An older one stays, without the words that repeated it."""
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
                for each in (memory, *_made_from(conn, memory))
                if not each.audience.restricted
            ]
    for memory in hidden:
        supersession.release(conn, memory, now)
    if ids:
        conn.execute(update(memory_events).where(said_here).values(restricted=True))


def _made_from(conn: Connection, memory: Memory) -> list[Memory]:
    """The answers to upkeep tasks that hold what it says, and the answers made of those."""
    link, found, latest = memory_links.c, dict[int, Memory](), [memory.id]
    while latest:
        made = select(link.from_id).where(one_of(link.to_id, latest), link.relation.in_(("supersedes", "references")))
        answers = record.where(conn, memories.c.id.in_(made), memories.c.source == record.FROM_TASK)
        latest = [answer.id for answer in answers if answer.id not in found]
        found |= {answer.id: answer for answer in answers}
    return list(found.values())
