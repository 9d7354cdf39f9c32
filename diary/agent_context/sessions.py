"""An agent session's start, prompts and end, and the list of recent ones. No memory in its context is shown twice."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from diary import limits
from diary.access import activity
from diary.access.caller import Caller, visible
from diary.agent_context import packs
from diary.agent_context.packs import Pack
from diary.errors import NotFound, StoreError
from diary.home import Home
from diary.memory import drafts, learning, notices, record
from diary.memory.capture import prompts
from diary.memory.drafts import Origin
from diary.memory.memories import store, summarize
from diary.memory.reconciling import Settled
from diary.memory.record import ACTIVE, NOT_TRASHED, STATED, Memory
from diary.store import expiry
from diary.store.database import driver
from diary.store.tables import agent_sessions, memories, memory_events
from diary.transcripts import consent, messages

START_BUDGET, PROMPT_BUDGET = 800, 400
MOST_NOTICES = 8
# What was shown is bookkeeping, and waits less for the database than what the person has said.
WAIT_SECONDS, LEARNING_SECONDS = 1.0, 2.0
KEPT_FOR = timedelta(days=30)
# One event can run a hook twice: Cursor and Copilot also read Claude Code's settings.
SAME_EVENT = timedelta(seconds=10)
# After these, the agent no longer has what it was shown.
_FRESH_CONTEXT = ("clear", "compact")

MOST_MEMORIES = 50


@dataclass(frozen=True)
class Reply:
    context: str
    """For the agent."""
    notice: str = ""
    """For the person."""
    unsaved: str = ""
    """Why the database did not take a rule, which the hook then queues."""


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


def start(home: Home, caller: Caller, origin: Origin, cause: str = "") -> Reply:
    reader, now = caller.lowered(), home.clock()

    def choose(conn: Connection, shown: Collection[int]) -> Pack:
        return packs.for_workspace(conn, reader, origin.workspace, now, START_BUDGET, shown)

    return Reply(_show_once(home, reader, origin, choose, afresh=cause in _FRESH_CONTEXT).text)


def prompt(home: Home, caller: Caller, origin: Origin, text: str) -> Reply:
    reader, now = caller.lowered(), home.clock()
    rules, may_hold_rule = prompts.read(text)
    stated = [learning.draft_of(rule, explicit=True) for rule in rules]
    try:
        learned, problem = store(home, reader, stated, origin, LEARNING_SECONDS), ""
    except StoreError as error:
        learned, problem = [], str(error)
    just_said = {settled.memory.id for settled in learned if settled.memory.status == ACTIVE}

    def choose(conn: Connection, shown: Collection[int]) -> Pack:
        return packs.for_prompt(conn, reader, origin.workspace, text, now, PROMPT_BUDGET, {*shown, *just_said})

    pack = _show_once(home, reader, origin, choose, also=just_said, is_use=True)
    news = [settled for settled in learned if _is_news(settled)][:MOST_NOTICES]
    # A candidate is never put before the agent.
    applied = [f"Recall: {notices.of(settled)}" for settled in news if settled.memory.status == ACTIVE]
    told = "\n".join(f"Recall: {notices.of(settled)}" for settled in news)
    if problem:
        told = f"Recall: The rule in this prompt was not saved, so say it again later. {problem}"
    request = prompts.REQUEST if may_hold_rule else ""
    return Reply("\n".join(filter(None, [*applied, pack.text, request])), told, unsaved=problem)


def queued_rule(
    home: Home, caller: Caller, origin: Origin, text: str, said_at: datetime, tags: str = "", evidence: str = ""
) -> Reply:
    """Save a rule that a hook or a tool could not save when it was said."""
    try:
        learned = learning.capture_late(home, caller.lowered(), text, origin, said_at, WAIT_SECONDS, tags, evidence)
    except StoreError as error:
        return Reply("", unsaved=str(error))
    return Reply("", "\n".join(f"Recall: {notices.of(settled)}" for settled in learned))


def end(home: Home, caller: Caller, origin: Origin, summary: str = "") -> Memory | None:
    reader = caller.lowered()
    saved = summarize(home, reader, summary, origin) if summary.strip() else None
    # An agent allows this hook a second or two, and the note is only bookkeeping.
    with suppress(StoreError), home.db.write(wait=WAIT_SECONDS) as conn:
        own = agent_sessions.c.name == origin.session, visible(reader, agent_sessions)
        conn.execute(update(agent_sessions).where(*own).values(ended_at=home.clock()))
        if origin.session and reader.scope is None and consent.folders(conn):
            messages.note_end(conn, origin.session, home.clock())
    return saved


def recent(
    home: Home, caller: Caller, workspace: str | None, limit: int, offset: int = 0, scope: str | None = None
) -> list[Session]:
    """List the agent sessions that the hooks have seen, newest first."""
    limits.check_page(limit, offset)
    chosen = select(agent_sessions).where(visible(caller, agent_sessions, scope))
    if workspace != drafts.EVERY:
        drafts.check_name(workspace, "workspace")
        chosen = chosen.where(agent_sessions.c.workspace == workspace)
    newest = chosen.order_by(agent_sessions.c.seen_at.desc(), agent_sessions.c.id.desc()).limit(limit).offset(offset)
    with home.db.read() as conn:
        return [_session(conn, caller, row) for row in conn.execute(newest).all()]


def account(home: Home, caller: Caller, session_id: int) -> Account:
    """Return a session with what it was told and what it learned."""
    own = agent_sessions.c.id == session_id, visible(caller, agent_sessions, caller.reach())
    with home.db.read() as conn:
        if (row := conn.execute(select(agent_sessions).where(*own)).first()) is None:
            raise NotFound(f"Session #{session_id} was not found.")
        seen = visible(caller, memories, row.scope), NOT_TRASHED, memories.c.type != "summary"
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


def _is_news(settled: Settled) -> bool:
    if settled.outcome in ("promoted", "rejected") or settled.superseded:
        return True
    return settled.outcome == "added" and (settled.memory.status == ACTIVE or settled.memory.destructive)


def _show_once(
    home: Home,
    reader: Caller,
    origin: Origin,
    choose: Callable[[Connection, Collection[int]], Pack],
    *,
    afresh: bool = False,
    also: Collection[int] = (),
    is_use: bool = False,
) -> Pack:
    """Choose a pack and record it as shown, in one transaction, so that two hooks at once do not both show it."""
    now = home.clock()
    try:
        with home.db.write(wait=WAIT_SECONDS) as conn:
            started_at, shown = _load_shown(conn, reader, origin, now, afresh)
            pack = choose(conn, shown)
            if is_use and pack.memories:
                packs.mark_used(conn, pack, now)
            holds = {*shown, *also, *(memory.id for memory in pack.memories)}
            if pack.has_recent_work:
                holds.add(packs.RECENT_WORK)
            # Most prompts show nothing, and then cost no write to the disk.
            if origin.session and (holds != shown or not is_use):
                _save_shown(conn, reader, origin, now, started_at, holds)
            return pack
    except StoreError:
        # A busy or full database costs the note of what was shown, and not the rules.
        with home.db.read() as conn:
            return choose(conn, _load_shown(conn, reader, origin, now, afresh)[1])


def _load_shown(
    conn: Connection, reader: Caller, origin: Origin, now: datetime, afresh: bool
) -> tuple[datetime, set[int]]:
    """Return when the session's context began, and the memories that it holds."""
    own = agent_sessions.c.name == origin.session, visible(reader, agent_sessions)
    row = conn.execute(select(agent_sessions).where(*own)).first()
    if row is None:
        # Dated back, so that a first start and a compaction right after it do not pass for one event.
        return now if afresh else now - SAME_EVENT, set()
    if afresh and now - row.started_at >= SAME_EVENT:
        return now, set()
    return row.started_at, set(row.shown)


def _save_shown(
    conn: Connection, reader: Caller, origin: Origin, now: datetime, started: datetime, shown: set[int]
) -> None:
    values = {"workspace": origin.workspace, "started_at": started, "seen_at": now, "shown": sorted(shown)}
    own = agent_sessions.c.name == origin.session, visible(reader, agent_sessions)
    if not conn.execute(update(agent_sessions).where(*own).values(**values, ended_at=None)).rowcount:
        if expiry.allowed(driver(conn), now):
            conn.execute(delete(agent_sessions).where(agent_sessions.c.seen_at < now - KEPT_FOR))
        conn.execute(insert(agent_sessions).values(**values, name=origin.session, scope=reader.scope, restricted=False))


def _session(conn: Connection, caller: Caller, row: Row[Any]) -> Session:
    summaries = record.summaries(conn, row.name, visible(caller, memories, row.scope))
    activity.read("memory", *(memory.id for memory in summaries[-1:]))
    summary = summaries[-1] if summaries else None
    return Session(row.id, row.name, row.workspace, row.scope, row.seen_at, row.ended_at, summary)
