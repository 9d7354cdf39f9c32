"""Learning rules from what a person says, and from what becomes of them.

An outcome moves a memory's confidence: `followed` by +0.05, `ignored` by -0.02, `overridden` by -0.15 and
`contradicted` by -0.25. A correction starts at 0.9, and below 0.4 it becomes a candidate again.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, select

from diary import limits
from diary.access.caller import Audience, Caller, visible
from diary.errors import StoreError, require_one_of
from diary.home import Home
from diary.memory import cues, drafts, reconciling, record, supersession
from diary.memory.capture import agreement, statements
from diary.memory.capture.statements import Statement
from diary.memory.drafts import Draft, Origin
from diary.memory.memories import BY_GUEST, editable, load_untrashed, readable, reapply, store, vetoed
from diary.memory.reconciling import Settled
from diary.memory.record import ACTIVE, CANDIDATE, CHOICE_TYPES, CONFIRMED, REJECTED, RULE_TYPES, STATED, Event, Memory
from diary.store import database
from diary.store.database import one_of
from diary.store.tables import memories, memory_cues, memory_events

CORRECTION, REVIEW = "correction", "review"
EXPLICIT_CONFIDENCE, INFERRED_CONFIDENCE = 0.9, 0.45
# Above what an agent saves by default, so that the person's own word leads a pack.
EXPLICIT_IMPORTANCE = 8
OUTCOMES = {"followed": 0.05, "ignored": -0.02, "overridden": -0.15, "contradicted": -0.25}
# Below this, a memory is a candidate again.
LEAST_CONFIDENCE = 0.4


def correct(
    home: Home, caller: Caller, text: str, origin: Origin, tags: str = "", evidence: str = "", wait: float | None = None
) -> Settled:
    """Save a correction whole, as an explicit rule. A reviewer speaks of one change, so theirs is only a candidate."""
    explicit = origin.source != REVIEW
    said = statements.of(drafts.checked_text(text, CORRECTION if explicit else "feedback"))
    return store(home, caller, [draft_of(said, explicit, tags, evidence)], origin, wait)[0]


def capture_late(
    home: Home, caller: Caller, text: str, origin: Origin, at: datetime, wait: float, tags: str = "", evidence: str = ""
) -> list[Settled]:
    """Save a rule that had to wait, as of when it was said. It undoes nothing that was said or decided since."""
    said, at = statements.of(drafts.checked_text(text, "prompt")), min(at, home.clock())
    keys = [cues.of_wording(said.text), *cues.of_stance(said.text)]
    near = (
        memories.c.id.in_(select(memory_cues.c.memory_id).where(one_of(memory_cues.c.cue, keys))),
        record.of_audience(Audience(caller.scope, False)),
        record.applying_in(origin.workspace),
        memories.c.source != reconciling.SCAN,
    )
    since = select(memory_events.c.memory_id).where(memory_events.c.at > at, visible(caller, memory_events))
    with home.db.read() as conn:
        retired = record.where(conn, *near, memories.c.id.in_(since), ~record.IN_FORCE, memories.c.status != CANDIDATE)
        restated = memories.c.id.in_(since.where(memory_events.c.kind.in_((STATED, CONFIRMED, record.EDITED))))
        newer = record.where(conn, *near, restated, record.IN_FORCE)
    if any(agreement.relation(old.text, said.text) == "same" for old in retired):
        return []
    overtaken = any(agreement.relation(old.text, said.text) == "reversed" for old in newer)
    draft = draft_of(said, not overtaken, tags, evidence)
    return store(replace(home, clock=lambda: at), caller, [draft], origin, wait=wait)


def extract(home: Home, caller: Caller, conversation: str, origin: Origin) -> list[Settled]:
    """Save the statements of a pasted conversation as candidates, since nobody knows who said what in it."""
    limits.check_text(conversation, "conversation")
    found = statements.in_conversation(conversation, enough=drafts.BATCH)
    return store(home, caller, [draft_of(said, False) for said in found], origin)


def confirm(home: Home, caller: Caller, memory_id: int) -> Settled:
    """Put a memory in force, even a rejected or superseded one. Only the owner undoes the owner's rejection."""
    with home.db.write() as conn:
        memory, now = editable(conn, caller, memory_id), home.clock()
        confidence = max(memory.confidence, EXPLICIT_CONFIDENCE)
        memory = record.change(conn, memory, Event(now, CONFIRMED), status=ACTIVE, confidence=confidence, used_at=now)
        return reapply(conn, home, memory)


def reject(home: Home, caller: Caller, memory_id: int) -> tuple[Memory, list[Memory]]:
    """Reject a memory for good. Returns it, and those that it had superseded, which are as they were before."""
    with home.db.write() as conn:
        return mark_rejected(conn, caller, load_untrashed(conn, caller, memory_id), home.clock())


def mark_rejected(conn: Connection, caller: Caller, memory: Memory, now: datetime) -> tuple[Memory, list[Memory]]:
    verdict = Event(now, REJECTED, "" if caller.privileged else BY_GUEST)
    if memory.status == REJECTED:
        if caller.privileged and not vetoed(conn, caller, memory):
            record.note(conn, memory, verdict)
        return memory, []
    rejected = record.change(conn, memory, verdict, status=REJECTED)
    return rejected, list(readable(conn, caller, supersession.release(conn, rejected, now)))


def outcome(
    home: Home, caller: Caller, memory_id: int, result: str, session: str | None = None, *, may_be_retry: bool = False
) -> Memory:
    """Move a memory's confidence. An agent session reports each result once, and a client's retry adds nothing."""
    require_one_of(result, OUTCOMES, "outcome")
    drafts.check_name(session, "session id")
    with home.db.write() as conn:
        memory, now = load_untrashed(conn, caller, memory_id), home.clock()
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
        reported = Event(now, result, sender, session)
        memory = record.change(conn, memory, reported, confidence=confidence, used_at=used_at)
        if memory.status == ACTIVE and confidence < LEAST_CONFIDENCE:
            memory = record.change(conn, memory, Event(now, reconciling.DEMOTED), status=CANDIDATE)
            supersession.release(conn, memory, now)
        return memory


def recheck(home: Home) -> None:
    """Make candidates of the rules that the last release took from prompts by a looser test. An upgrade step."""
    now, why = home.clock(), "It was taken from a prompt, and does not say that it is lasting."
    # If the database takes no writing, the step stays due.
    with suppress(StoreError), home.db.write() as conn:
        if not database.get(conn, record.RECHECK_DUE):
            return
        # The newest first, since what one had superseded comes back.
        for memory in reversed(record.where(conn, memories.c.source == record.PROMPT, memories.c.status == ACTIVE)):
            if supersession.is_doubtful(conn, memory):
                event = Event(now, reconciling.DEMOTED, why)
                demoted = record.change(conn, memory, event, status=CANDIDATE, confidence=INFERRED_CONFIDENCE)
                supersession.release(conn, demoted, now)
        # The keys by which rules meet their rivals come from the same word lists.
        record.refresh_cues(conn, record.where(conn, memories.c.type.in_(CHOICE_TYPES)))
        database.put(conn, record.RECHECK_DUE, None)


def draft_of(said: Statement, explicit: bool, tags: str = "", evidence: str = "") -> Draft:
    """Make the draft of a statement: an explicit rule that applies at once, or an inferred candidate."""
    draft = Draft(said.text, said.kind, tags, evidence=evidence, everywhere=said.everywhere)
    if not explicit:
        return replace(draft, confidence=INFERRED_CONFIDENCE, inferred=True)
    kind = said.kind if said.kind in RULE_TYPES else "rule"
    return replace(draft, type=kind, importance=EXPLICIT_IMPORTANCE, confidence=EXPLICIT_CONFIDENCE)
