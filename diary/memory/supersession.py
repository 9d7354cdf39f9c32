"""Keeps a superseded memory off only while a memory in force, which all its readers can see, supersedes it."""

from collections import deque
from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, delete, select

from diary.access.caller import OWNER
from diary.memory import cues, reconciling, record
from diary.memory.capture import agreement, prompts
from diary.memory.reconciling import SCAN
from diary.memory.record import ACTIVE, CANDIDATE, CONFIRMED, EDITED, NOT_TRASHED, PROMPT, SUPERSEDED, Event, Memory
from diary.store.database import one_of
from diary.store.tables import memories, memory_links

OUTDATED = "outdated"
"""The kind of event with which a scan retires a finding that the repo has dropped."""

_LINK = memory_links.c
_SUPERSEDES = _LINK.relation == "supersedes"


def covers(winner: Memory, loser: Memory) -> bool:
    """Whether every reader of `loser` is told `winner` in its place."""
    seen = loser.audience.restricted or winner.audience == loser.audience
    return seen and winner.workspace in (None, loser.workspace)


def losers(conn: Connection, winner: Memory) -> list[Memory]:
    """Load the memories that `winner` is linked to supersede, newest first."""
    ids = select(_LINK.to_id).where(_SUPERSEDES, _LINK.from_id == winner.id)
    return record.where(conn, memories.c.id.in_(ids))[::-1]


def enforce(conn: Connection, winner: Memory, now: datetime) -> tuple[Memory, ...]:
    """Switch off what a memory in force is linked to supersede. Returns those that were not off yet."""
    standing = (old for old in losers(conn, winner) if old.status in (ACTIVE, CANDIDATE) and not old.trashed_at)
    return tuple(reconciling.supersede(conn, winner, old, now) for old in standing if covers(winner, old))


def detach(conn: Connection, memory: Memory) -> None:
    """Drop the links by which others supersede a memory, since it is the newer word."""
    conn.execute(delete(memory_links).where(_SUPERSEDES, _LINK.to_id == memory.id))


def bypass(conn: Connection, erased: int) -> None:
    """Link the successors of a memory that is about to be erased to its predecessors."""
    for winner in _winners(conn, erased):
        ids = select(_LINK.to_id).where(_SUPERSEDES, _LINK.from_id == erased, _LINK.to_id != winner.id)
        for loser in record.where(conn, memories.c.id.in_(ids)):
            record.link(conn, winner, "supersedes", loser)


def unlink_reworded(conn: Connection, old: Memory, new: Memory, *, reverted: bool) -> list[Memory]:
    """Drop the links to rules that only the old text contradicted. Returns those rules.

    The patterns miss many a rewording, so an edit that keeps to the subject keeps the link.
    """
    freed = []
    for loser in losers(conn, old):
        was, still = (agreement.relation(loser.text, each.text) == "reversed" for each in (old, new))
        subject = set(cues.of_words(loser.text)) & set(cues.of_words(old.text))
        if was and not still and (reverted or subject.isdisjoint(cues.of_words(new.text))):
            freed.append(loser)
    ids = [loser.id for loser in freed]
    conn.execute(delete(memory_links).where(_SUPERSEDES, _LINK.from_id == old.id, one_of(_LINK.to_id, ids)))
    return freed


def release(conn: Connection, changed: Memory, now: datetime) -> list[Memory]:
    """Reinstate what a memory superseded, once it has left force, its readers or its workspace. Returns those."""
    itself = [changed] if _winners(conn, changed.id) else []
    return reinstate(conn, [*itself, *losers(conn, changed)], now)


def release_all(conn: Connection, now: datetime) -> list[Memory]:
    """Check every superseded memory, as after a restore or an import."""
    linked = memories.c.id.in_(select(_LINK.to_id).where(_SUPERSEDES))
    return reinstate(conn, record.where(conn, linked, memories.c.status == SUPERSEDED)[::-1], now)


def reinstate(conn: Connection, doubtful: Iterable[Memory], now: datetime) -> list[Memory]:
    """Bring back those of these memories, and of their predecessors, that nothing supersedes now. Returns them."""
    waiting, seen, back = deque(memory.id for memory in doubtful), set(), []
    while waiting:
        if (number := waiting.popleft()) in seen:
            continue
        seen.add(number)
        for memory in record.in_order(conn, [number]):
            held = _is_held_off(conn, memory)
            if not held and memory.status == SUPERSEDED and not is_outdated(conn, memory):
                memory = _bring_back(conn, memory, now)
                back.append(memory.id)
            answered_for = held or memory.in_force
            waiting += (old.id for old in losers(conn, memory) if not (answered_for and covers(memory, old)))
    return record.in_order(conn, sorted(back), memories.c.status != SUPERSEDED, NOT_TRASHED)


def is_outdated(conn: Connection, memory: Memory) -> bool:
    """Whether it is off because the repo no longer says it."""
    last = _switching_off(conn, memory) if memory.status == SUPERSEDED else None
    return last is not None and last.kind == OUTDATED


def is_doubtful(conn: Connection, memory: Memory) -> bool:
    """Whether it came from a prompt, would not be applied if it were said today, and nobody has stood by it."""
    if memory.source != PROMPT or prompts.read(memory.text)[0]:
        return False
    return not any(is_confirmation(event) for event in record.history(conn, OWNER, memory.id))


def is_confirmation(event: Event) -> bool:
    """Whether someone stood by the memory. To reword it is to do so, but to tag or move it is not."""
    return event.kind == CONFIRMED or (event.kind == EDITED and "text" in (event.before or {}))


def _winners(conn: Connection, loser_id: int) -> list[Memory]:
    ids = select(_LINK.from_id).where(_SUPERSEDES, _LINK.to_id == loser_id)
    return record.where(conn, memories.c.id.in_(ids))


def _is_held_off(conn: Connection, memory: Memory) -> bool:
    """Whether a successor in force covers it. The successor of its successor counts."""
    waiting, seen = [memory], {memory.id}
    while waiting:
        for winner in _winners(conn, waiting.pop().id):
            if winner.id not in seen:
                if winner.in_force and covers(winner, memory):
                    return True
                seen.add(winner.id)
                waiting.append(winner)
    return False


def _bring_back(conn: Connection, memory: Memory, now: datetime) -> Memory:
    """Reinstate a memory, unless its opposite has been taught since. It outranks what a scan has found since."""
    opposed = [rival for rival in reconciling.rivals(conn, memory)[1] if rival.status == ACTIVE]
    for rival in opposed:
        if rival.source != SCAN and rival.workspace == memory.workspace:
            record.link(conn, rival, "supersedes", memory)
            return memory
    last = _switching_off(conn, memory)
    status = (last.before or {}).get("status", ACTIVE) if last else ACTIVE
    # A text that turned destructive while it was off has never been confirmed.
    unconfirmed = memory.destructive and (last is None or memory.saved_at > last.at)
    if unconfirmed or is_doubtful(conn, memory):
        status = CANDIDATE
    memory = record.change(conn, memory, Event(now, "reinstated"), status=status)
    if memory.in_force:
        reconciling.prevail(conn, memory, opposed, now)
        enforce(conn, memory, now)
    return memory


def _switching_off(conn: Connection, memory: Memory) -> Event | None:
    events = reversed(record.history(conn, OWNER, memory.id))
    return next((event for event in events if event.kind in (SUPERSEDED, OUTDATED)), None)
