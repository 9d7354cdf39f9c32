"""Learning rules from what a person says, and from what becomes of them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, select

from diary import limits
from diary.access.caller import Caller, visible
from diary.errors import require_one_of
from diary.home import Home
from diary.memory import drafts, keeping, reconciling, record
from diary.memory.capture import statements
from diary.memory.capture.statements import Statement
from diary.memory.drafts import Draft, Origin
from diary.memory.reconciling import Settled
from diary.memory.record import ACTIVE, CANDIDATE, REJECTED, RULE_TYPES, SUPERSEDED, Event, Memory
from diary.store.memory_tables import memories, memory_links

CORRECTION, REVIEW = "correction", "review"
EXPLICIT_CONFIDENCE, INFERRED_CONFIDENCE = 0.9, 0.45
# Above what an agent saves by default, so that the person's own word leads a pack.
EXPLICIT_IMPORTANCE = 8
OUTCOMES = {"followed": 0.05, "ignored": -0.02, "overridden": -0.15, "contradicted": -0.25}
# Below this, a memory is a candidate again.
LEAST_CONFIDENCE = 0.4


def correct(
    home: Home,
    caller: Caller,
    text: str,
    origin: Origin,
    *,
    tags: str = "",
    evidence: str = "",
    scope: str | None = None,
    restricted: bool | None = None,
) -> Settled:
    """Kept whole, and explicit however it is worded. But a reviewer speaks of one change, so that rule is inferred."""
    explicit = origin.source != REVIEW
    said = replace(statements.of(drafts.checked_text(text, CORRECTION if explicit else "feedback")), explicit=explicit)
    draft = replace(_draft(said), tags=tags, evidence=evidence)
    return keeping.store(home, caller, [draft], origin, scope=scope, restricted=restricted)[0]


def overhear(home: Home, caller: Caller, prompt: str, origin: Origin, wait: float | None = None) -> list[Settled]:
    return keeping.store(home, caller, _drafts(statements.in_prompt(prompt)), origin, wait=wait)


def extract(
    home: Home,
    caller: Caller,
    conversation: str,
    origin: Origin,
    *,
    scope: str | None = None,
    restricted: bool | None = None,
) -> list[Settled]:
    """Nobody knows who said what in pasted text, so all of it is inferred."""
    limits.check_text(conversation, "conversation")
    found = statements.in_conversation(conversation, enough=drafts.BATCH)
    return keeping.store(home, caller, _drafts(found), origin, scope=scope, restricted=restricted)


def confirm(home: Home, caller: Caller, memory_id: int) -> Settled:
    """Put it in force, even if it was rejected or superseded."""
    with home.db.write() as conn:
        memory, now = keeping.kept(conn, caller, memory_id), home.clock()
        confidence = max(memory.confidence, EXPLICIT_CONFIDENCE)
        confirmed = record.change(
            conn, memory, Event(now, "confirmed"), status=ACTIVE, confidence=confidence, used_at=now
        )
        return keeping.assert_again(conn, home, confirmed)


def reject(home: Home, caller: Caller, memory_id: int) -> tuple[Memory, list[Memory]]:
    """Undo it for good. Also returns what it had superseded, which is as it was before."""
    with home.db.write() as conn:
        return mark_rejected(conn, caller, keeping.kept(conn, caller, memory_id), home.clock())


def mark_rejected(conn: Connection, caller: Caller, memory: Memory, now: datetime) -> tuple[Memory, list[Memory]]:
    if memory.status == REJECTED:
        return memory, []
    rejected = record.change(conn, memory, Event(now, REJECTED), status=REJECTED)
    back = [
        record.change(conn, old, Event(now, "reinstated"), status=_status_before(conn, caller, old))
        for old in (superseded_by(conn, caller, memory) if memory.status != SUPERSEDED else ())
    ]
    return rejected, back


def outcome(
    home: Home, caller: Caller, memory_id: int, result: str, session: str | None = None, *, may_be_retry: bool = False
) -> Memory:
    """Move the confidence. An agent session reports each result once, and a client's retry adds nothing."""
    require_one_of(result, OUTCOMES, "outcome")
    drafts.check_name(session, "session id")
    with home.db.write() as conn:
        memory, now = keeping.kept(conn, caller, memory_id), home.clock()
        history = record.history(conn, caller, memory_id)
        if session and any((event.kind, event.session) == (result, session) for event in history):
            return memory
        # Without a session, only this tells one caller's report from another's.
        sender = f"Reported by a {caller.level.value} client." if may_be_retry and not session else ""
        lately = (event for event in history if abs(now - event.at) < limits.RETRY_WINDOW)
        if sender and any((event.kind, event.text) == (result, sender) for event in lately):
            return memory
        confidence = round(min(max(memory.confidence + OUTCOMES[result], 0.05), 1.0), 2)
        used_at = now if result == "followed" else memory.used_at
        memory = record.change(
            conn, memory, Event(now, result, sender, session), confidence=confidence, used_at=used_at
        )
        if memory.status == ACTIVE and confidence < LEAST_CONFIDENCE:
            memory = record.change(conn, memory, Event(now, reconciling.DEMOTED), status=CANDIDATE)
        return memory


def _drafts(said: Sequence[Statement]) -> list[Draft]:
    return [_draft(one) for one in said if len(one.text) <= drafts.TEXT_CHARS][: drafts.BATCH]


def _draft(said: Statement) -> Draft:
    if said.explicit:
        kind = said.kind if said.kind in RULE_TYPES else "rule"
        return Draft(
            said.text, kind, "", EXPLICIT_IMPORTANCE, confidence=EXPLICIT_CONFIDENCE, everywhere=said.everywhere
        )
    return Draft(said.text, said.kind, confidence=INFERRED_CONFIDENCE, inferred=True, everywhere=said.everywhere)


def superseded_by(conn: Connection, caller: Caller, memory: Memory) -> list[Memory]:
    """Also through one that was rejected in between. Without those that another memory in force supersedes as well."""
    targets = select(memory_links.c.to_id).where(memory_links.c.relation == "supersedes")
    seen = visible(caller, memories, caller.reach())
    standing = select(memories.c.id).where(record.IN_FORCE, seen).correlate(None)
    own = memories.c.id.in_(targets.where(memory_links.c.from_id == memory.id))
    between = [old.id for old in record.where(conn, own, memories.c.status == REJECTED, seen)]
    return record.where(
        conn,
        memories.c.id.in_(targets.where(memory_links.c.from_id.in_([memory.id, *between]))),
        memories.c.id.not_in(targets.where(memory_links.c.from_id.in_(standing))),
        memories.c.status == SUPERSEDED,
        seen,
    )


def _status_before(conn: Connection, caller: Caller, memory: Memory) -> str:
    for event in reversed(record.history(conn, caller, memory.id)):
        if event.kind == SUPERSEDED and event.before and "status" in event.before:
            return str(event.before["status"])
    return CANDIDATE if memory.destructive else ACTIVE
