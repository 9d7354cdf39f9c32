"""The agent sessions that the hooks have seen lately: what each was told, and what it learned."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, select

from diary import limits
from diary.access import activity
from diary.access.caller import Caller, visible
from diary.errors import NotFound
from diary.home import Home
from diary.memory import drafts, record
from diary.memory.record import KEPT, STATED, Memory
from diary.store.memory_tables import agent_sessions, memories, memory_events
from diary.store.transcript_tables import transcript_messages

MOST_MEMORIES = 50


@dataclass(frozen=True)
class Session:
    id: int
    name: str
    workspace: str | None
    scope: str | None
    seen_at: datetime
    ended_at: datetime | None
    summary: Memory | None


@dataclass(frozen=True)
class Account:
    session: Session
    told: list[Memory]
    learned: list[Memory]


def recent(
    home: Home, caller: Caller, workspace: str | None, limit: int, offset: int = 0, scope: str | None = None
) -> list[Session]:
    """Newest first."""
    limits.check_page(limit, offset)
    chosen = select(agent_sessions).where(visible(caller, agent_sessions, scope))
    if workspace != drafts.EVERY:
        drafts.check_name(workspace, "workspace")
        chosen = chosen.where(agent_sessions.c.workspace == workspace)
    newest = chosen.order_by(agent_sessions.c.seen_at.desc(), agent_sessions.c.id.desc()).limit(limit).offset(offset)
    with home.db.read() as conn:
        return [_session(conn, caller, row) for row in conn.execute(newest).all()]


def account(home: Home, caller: Caller, session_id: int) -> Account:
    own = agent_sessions.c.id == session_id, visible(caller, agent_sessions, caller.reach())
    with home.db.read() as conn:
        if (row := conn.execute(select(agent_sessions).where(*own)).first()) is None:
            raise NotFound(f"Session #{session_id} was not found.")
        seen = visible(caller, memories, row.scope), KEPT, memories.c.type != "summary"
        stated = select(memory_events.c.memory_id).where(
            memory_events.c.session == row.name,
            memory_events.c.kind == STATED,
            visible(caller, memory_events, row.scope),
        )
        learned = record.where(conn, memories.c.id.in_(stated), *seen)
        told = [memory for memory in record.in_order(conn, row.shown, *seen) if memory not in learned]
        found = Account(_session(conn, caller, row), told[:MOST_MEMORIES], learned[:MOST_MEMORIES])
    activity.read("memory", *(memory.id for memory in (*found.told, *found.learned)))
    return found


def worked_in(home: Home, caller: Caller, scope: str | None = None) -> list[str]:
    """The workspaces that have past work."""
    names = select(transcript_messages.c.workspace).distinct().where(visible(caller, transcript_messages, scope))
    with home.db.read() as conn:
        return list(conn.scalars(names.order_by(transcript_messages.c.workspace).limit(limits.RESULTS)))


def _session(conn: Connection, caller: Caller, row: Row[Any]) -> Session:
    summaries = record.summaries(conn, row.name, visible(caller, memories, row.scope))
    activity.read("memory", *(memory.id for memory in summaries[-1:]))
    summary = summaries[-1] if summaries else None
    return Session(row.id, row.name, row.workspace, row.scope, row.seen_at, row.ended_at, summary)
