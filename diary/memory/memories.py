"""Storing memories, changing them without losing what they said, and restricting those of a private session."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, select, update

from diary import limits
from diary.access import scopes
from diary.access.caller import (
    Caller,
    audience_in_trash,
    audience_of_edit,
    audience_of_new,
    audience_of_revert,
    audience_out_of_trash,
    cancel_reopen,
    takes_back,
    visible,
)
from diary.errors import BadInput, NotFound, Refused, require_one_of
from diary.home import Home
from diary.journal import entry
from diary.memory import drafts, reconciling, record, supersession
from diary.memory.drafts import Draft, Origin
from diary.memory.reconciling import Settled
from diary.memory.record import ACTIVE, CANDIDATE, EDITED, REJECTED, RELATIONS, STATED, Event, Memory
from diary.search import index
from diary.store.database import one_of
from diary.store.tables import memories, memory_events, memory_links, transcript_sessions
from diary.store.tombstones import bury

# The text of a rejection that is not the owner's. Any other counts as theirs, so those stored without a text do too.
BY_GUEST = "By an agent or a collaborator."
WITHDRAWN = "restricted with its agent session"
# What Recall took from a session by itself. What an agent chose to save has the readers that it chose.
_DERIVED = memories.c.source.in_((record.FROM_REVIEW, record.PROMPT, "conversation")) | (memories.c.type == "summary")


def store(
    home: Home, caller: Caller, batch: Sequence[Draft], origin: Origin, wait: float | None = None
) -> list[Settled]:
    """Save a batch of drafts, all or none, and return what became of each."""
    audience = audience_of_new(caller, origin.scope, origin.restricted, private=False)
    if len(batch) > drafts.BATCH:
        raise BadInput(f"A batch is over the limit of {drafts.BATCH} memories. Send fewer at a time.")
    now = home.clock()
    checked = []
    for number, draft in enumerate(batch, 1):
        try:
            said = Event(now, STATED, drafts.checked_remark(draft.evidence, "evidence"), origin.session)
            checked.append((draft.memory(audience, origin, now), said, draft.everywhere))
        except BadInput as error:
            raise (drafts.in_batch(number, error) if batch[1:] else error) from None
    if not checked:
        return []
    with home.db.write(wait) as conn:
        scopes.require_known(conn, audience.scope)
        settled = [reconciling.settle(conn, new, said, everywhere=everywhere) for new, said, everywhere in checked]
        if origin.session and _withdraw_new(conn, origin.session, now):
            settled = [replace(one, memory=record.where(conn, memories.c.id == one.memory.id)[0]) for one in settled]
    home.search.after_write()
    return settled


def decision(what: str, reasons: str = "", alternatives: str = "") -> str:
    """Compose the text of a decision, which keeps its reasons and alternatives where search finds them."""
    drafts.checked_text(what, "decision")
    parts = [("", what), ("Reasons: ", reasons), ("Alternatives: ", alternatives)]
    return "\n".join(label + text.strip() for label, text in parts if text.strip())


def summarize(home: Home, caller: Caller, text: str, origin: Origin) -> Memory:
    """Save an agent session's summary. A later one replaces it, and the earlier stays in its history."""
    audience = audience_of_new(caller, origin.scope, origin.restricted, private=False)
    new = Draft(text, "summary", key=record.summary_key(origin.session)).memory(audience, origin, home.clock())
    with home.db.write() as conn:
        scopes.require_known(conn, audience.scope)
        same = (memories.c[name] == getattr(new, name) for name in ("type", "text", "workspace"))
        lately = memories.c.created_at >= new.created_at - limits.RETRY_WINDOW
        retried = (
            []
            if origin.session
            else record.where(conn, *same, lately, record.of_audience(audience), record.NOT_TRASHED)
        )
        if earlier := retried or record.summaries(conn, origin.session, record.of_audience(audience)):
            new = _edit(conn, home, caller, earlier[0], {"text": new.text}).memory
        else:
            new = record.add(conn, new, Event(new.created_at, STATED, session=origin.session))
        if origin.session and _withdraw_new(conn, origin.session, new.created_at):
            [new] = record.where(conn, memories.c.id == new.id)
    home.search.after_write()
    return new


def edit(
    home: Home,
    caller: Caller,
    memory_id: int,
    *,
    text: str | None = None,
    type: str | None = None,
    tags: str | None = None,
    importance: int | None = None,
    workspace: str | None = None,
    scope: str | None = None,
    restricted: bool | None = None,
    may_clear: bool = True,
) -> Settled:
    """Change the fields that are not None. The workspace `global` makes it global; an empty `scope` moves it out.

    Without `may_clear`, empty `tags` must be the only change.
    """
    caller.require_own(scope)
    checks: dict[str, tuple[Any, Any]] = {
        "text": (text, drafts.checked_text),
        "type": (type, record.type_named),
        "tags": (tags, drafts.checked_tags),
        "importance": (importance, drafts.checked_importance),
        "workspace": (workspace, lambda name: drafts.checked_workspace(None if name == drafts.GLOBAL else name)),
    }
    changes = {name: check(value) for name, (value, check) in checks.items() if value is not None}
    if not changes and (scope, restricted) == (None, None):
        raise BadInput("Nothing to change. Give content, type, tags, importance, workspace, restricted or scope.")
    with home.db.write() as conn:
        old = editable(conn, caller, memory_id, in_trash=bool(restricted) and not changes)
        clears_tags = changes.get("tags") == "" and bool(old.tags) and not may_clear
        audience = audience_of_edit(caller, old.audience, scope, restricted, len(changes), clears_tags=clears_tags)
        scopes.require_known(conn, scope)
        if old.trashed_at:
            cancel_reopen(conn, memories, old.id)
        settled = _edit(conn, home, caller, old, changes | {"audience": audience})
    home.search.after_write()
    return settled


def revert(home: Home, caller: Caller, memory_id: int, revision: int) -> Settled:
    """Bring back an earlier text."""
    with home.db.write() as conn:
        old = editable(conn, caller, memory_id)
        history = record.history(conn, caller, memory_id)
        text = revision_of(history, old, revision)
        moves = [at for at, event in enumerate(history, 1) if {"scope", "restricted"} & set(event.before or ())]
        known = text in _revisions(history[max(moves, default=0) :], old)
        audience = audience_of_revert(old.audience, same_readers=known)
        settled = _edit(conn, home, caller, old, {"text": text, "audience": audience}, reverted=True)
    home.search.after_write()
    return settled


def revision_of(history: Sequence[Event], memory: Memory, revision: int) -> str:
    texts = _revisions(history, memory)
    if not 1 <= revision <= len(texts):
        raise NotFound(f"Memory #{memory.id} has no revision {revision}. Its history lists those it has.")
    return texts[revision - 1]


def forget(home: Home, caller: Caller, memory_id: int) -> Settled:
    with home.db.write() as conn:
        memory = editable(conn, caller, memory_id, in_trash=True)
        return trash(conn, caller, memory, Event(home.clock(), "forgotten"))


def trash(conn: Connection, caller: Caller, memory: Memory, event: Event) -> Settled:
    """Put a memory in the trash, and bring back what it had superseded."""
    audience = audience_in_trash(conn, caller, memories, memory.id, memory.audience)
    if audience != memory.audience or not memory.trashed_at:
        memory = record.change(conn, memory, event, trashed_at=memory.trashed_at or event.at, audience=audience)
    return Settled(memory, "known", reinstated=readable(conn, caller, supersession.release(conn, memory, event.at)))


def restore(home: Home, caller: Caller, memory_id: int) -> Settled:
    with home.db.write() as conn:
        memory = record.load(conn, caller, memory_id)
        if memory.trashed_at is None:
            raise BadInput(f"Memory #{memory_id} is not forgotten. To bring back an earlier text, give its revision.")
        audience = audience_out_of_trash(conn, memories, memory_id, memory.audience)
        restored = record.change(conn, memory, Event(home.clock(), "restored"), trashed_at=None, audience=audience)
        return reapply(conn, home, restored)


def link(home: Home, caller: Caller, memory_id: int, to: int, relation: str = RELATIONS[0]) -> Memory:
    """Link two memories, and return the second. `supersedes` puts it out of force, if its readers get the first."""
    require_one_of(relation, RELATIONS, "relation")
    if memory_id == to:
        raise BadInput("A memory cannot be linked to itself. Give two ids.")
    with home.db.write() as conn:
        source, target = load_untrashed(conn, caller, memory_id), load_untrashed(conn, caller, to)
        if relation == "supersedes":
            if source.status != ACTIVE:
                raise BadInput(
                    f"Memory #{source.id} is not in force ({source.status}), so it cannot replace #{to}. "
                    "Nothing was changed. To apply it, confirm it."
                )
            if target.status in (ACTIVE, CANDIDATE) and supersession.covers(source, target):
                return reconciling.supersede(conn, source, target, home.clock())
            if source.workspace and not target.workspace:
                record.link(conn, source, "overrides", target)
        record.link(conn, source, relation, target)
        return target


def erase_memories(conn: Connection, ids: Sequence[int], now: datetime) -> int:
    """Erase memories for good, with their history, links and passages. Returns how many there were."""
    bury(conn, memories, ids)
    freed = [old for memory in record.in_order(conn, ids) for old in supersession.losers(conn, memory)]
    erased = 0
    for number in ids:
        supersession.bypass(conn, number)
        index.remove(conn, record.KIND, number)
        erased += conn.execute(delete(memories).where(memories.c.id == number)).rowcount
    supersession.reinstate(conn, freed, now)
    return erased


def load_untrashed(conn: Connection, caller: Caller, memory_id: int) -> Memory:
    memory = record.load(conn, caller, memory_id)
    if memory.trashed_at:
        raise BadInput(f"Memory #{memory_id} is forgotten. Restore it first.")
    return memory


def vetoed(conn: Connection, caller: Caller, memory: Memory) -> bool:
    """Whether the owner has rejected the memory, and it still is rejected."""
    if memory.status != REJECTED:
        return False
    verdicts = [event.text for event in record.history(conn, caller, memory.id) if event.kind == REJECTED]
    return verdicts[-1:] != [BY_GUEST]


def editable(conn: Connection, caller: Caller, memory_id: int, *, in_trash: bool = False) -> Memory:
    """Load a memory to change. A lesser caller is refused what the owner rejected, or it could be learned again."""
    memory = (record.load if in_trash else load_untrashed)(conn, caller, memory_id)
    if not caller.privileged and vetoed(conn, caller, memory):
        raise Refused(f"The owner rejected memory #{memory.id}, so only they can confirm, change or forget it.")
    return memory


def reapply(conn: Connection, home: Home, memory: Memory) -> Settled:
    """Let a memory that is back in force, or has changed while in force, supersede its opposites."""
    if not memory.in_force:
        return Settled(memory, "known")
    supersession.detach(conn, memory)
    superseded = reconciling.prevail(conn, memory, reconciling.rivals(conn, memory)[1], home.clock())
    linked = supersession.enforce(conn, memory, home.clock())
    return Settled(memory, "known", superseded + tuple(old for old in linked if old.audience == memory.audience))


def readable(conn: Connection, caller: Caller, these: Sequence[Memory]) -> tuple[Memory, ...]:
    return tuple(record.in_order(conn, (one.id for one in these), visible(caller, memories, caller.reach())))


def withdraw(conn: Connection, names: Collection[str], now: datetime) -> None:
    """Restrict the memories first said in these sessions. An older one stays, without the words that repeated it."""
    events = memory_events.c
    said_here = (events.kind == STATED) & one_of(events.session, names) & events.scope.is_(None)
    ids = conn.scalars(select(events.memory_id).where(said_here, ~events.restricted)).all()
    hidden: list[Memory] = []
    for memory in record.where(conn, one_of(memories.c.id, ids), memories.c.scope.is_(None), _DERIVED):
        history = [event for _, event in record.events(conn, events.memory_id == memory.id)]
        # Once the owner has opened it again, it stays open.
        reopened = any(event.kind == WITHDRAWN for event in history)
        if history[0].session in names and not (memory.audience.restricted or reopened):
            hidden += [
                record.change(conn, each, Event(now, WITHDRAWN), audience=replace(each.audience, restricted=True))
                for each in (memory, *_made_from(conn, memory))
                if not each.audience.restricted
            ]
    for memory in hidden:
        supersession.release(conn, memory, now)
    if ids:
        conn.execute(update(memory_events).where(said_here).values(restricted=True))


def _revisions(history: Sequence[Event], memory: Memory) -> list[str]:
    """List every text that a memory has had, oldest first. Revision 1 is the first."""
    return [*(event.before["text"] for event in history if event.before and "text" in event.before), memory.text]


def _edit(
    conn: Connection, home: Home, caller: Caller, old: Memory, changes: dict[str, Any], *, reverted: bool = False
) -> Settled:
    new = replace(old, **changes)
    if new == old:
        return Settled(old, "known")
    now = home.clock()
    if (new.text, new.type, new.workspace) != (old.text, old.type, old.workspace):
        own = (memory_links.c.from_id == old.id) | (memory_links.c.to_id == old.id)
        conn.execute(delete(memory_links).where(own, memory_links.c.relation == "overrides"))
        changes["destructive"] = drafts.is_destructive(new.text, new.type, inferred=old.destructive)
        if changes["destructive"] and old.status == ACTIVE and (new.text != old.text or not old.destructive):
            changes["status"] = CANDIDATE
        if old.source == reconciling.SCAN:
            # It is the person's now, and the next scan leaves it alone.
            changes["source"] = EDITED
    edited = record.change(conn, old, Event(now, EDITED), **changes, saved_at=now, used_at=now)
    if takes_back(caller, old.text, new.text, entry.keys(old.tags) - entry.keys(new.tags)):
        # Its evidence goes too, since that often quotes the words.
        record.withdraw_history(conn, old.id)
    freed = supersession.unlink_reworded(conn, old, edited, reverted=reverted)
    settled = reapply(conn, home, edited)
    back = supersession.reinstate(conn, freed, now) + supersession.release(conn, edited, now)
    itself = next((one for one in back if one.id == old.id), edited)
    return replace(settled, memory=itself, reinstated=readable(conn, caller, [one for one in back if one != itself]))


def _withdraw_new(conn: Connection, name: str, now: datetime) -> bool:
    """Restrict what a session just saved if it is restricted, and say whether. Its transcript may not be read again."""
    if reason := conn.scalar(select(transcript_sessions.c.reason).where(transcript_sessions.c.name == name)):
        withdraw(conn, [name], now)
    return bool(reason)


def _made_from(conn: Connection, memory: Memory) -> list[Memory]:
    """Find the answers to upkeep tasks that hold what a memory says, and the answers made of those."""
    found, latest = dict[int, Memory](), [memory.id]
    while latest:
        made = select(memory_links.c.from_id).where(
            one_of(memory_links.c.to_id, latest), memory_links.c.relation.in_(("supersedes", "references"))
        )
        answers = record.where(conn, memories.c.id.in_(made), memories.c.source == record.FROM_TASK)
        latest = [answer.id for answer in answers if answer.id not in found]
        found |= {answer.id: answer for answer in answers}
    return list(found.values())
