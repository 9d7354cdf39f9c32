"""Storing memories, and changing them without losing what they said."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, delete, func, select

from diary.access import scopes
from diary.access.caller import CODING, OWNER, Audience, Caller, Level, audience_of_new
from diary.errors import BadInput, NotFound, require_one_of
from diary.home import Home
from diary.memory import drafts, reconciling, record
from diary.memory.drafts import Draft, Origin
from diary.memory.reconciling import Settled
from diary.memory.record import ACTIVE, CANDIDATE, RELATIONS, STATED, Event, Memory
from diary.memory.transcripts import families
from diary.search import index
from diary.store.memory_tables import memories, memory_links

EDITED = "edited"


def store(
    home: Home,
    caller: Caller,
    batch: Sequence[Draft],
    origin: Origin,
    *,
    scope: str | None = None,
    restricted: bool | None = None,
    wait: float | None = None,
) -> list[Settled]:
    """All of them or none."""
    audience = audience_of_new(caller, scope, restricted, private=False)
    if len(batch) > drafts.BATCH:
        raise BadInput(f"A batch is over the limit of {drafts.BATCH} memories. Send fewer at a time.")
    now = home.clock()
    checked = []
    for number, draft in enumerate(batch, 1):
        try:
            said = Event(now, STATED, drafts.checked_remark(draft.evidence, "evidence"), origin.session)
            checked.append((draft.memory(audience, origin, now), said, draft.everywhere))
        except BadInput as error:
            raise BadInput(
                f"Item {number}: {error} None of the batch was saved." if batch[1:] else str(error)
            ) from None
    if not checked:
        return []
    with home.db.write(wait) as conn:
        scopes.require_known(conn, audience.scope)
        settled = [reconciling.settle(conn, new, said, everywhere=everywhere) for new, said, everywhere in checked]
        if origin.session and families.withdraw_new(conn, origin.session, now):
            settled = [replace(one, memory=record.where(conn, memories.c.id == one.memory.id)[0]) for one in settled]
    home.search.after_write()
    return settled


def decision(what: str, reasons: str = "", alternatives: str = "") -> str:
    """The text of a decision, which keeps its reasons and alternatives where search finds them."""
    drafts.checked_text(what, "decision")
    parts = [("", what), ("Reasons: ", reasons), ("Alternatives: ", alternatives)]
    return "\n".join(label + text.strip() for label, text in parts if text.strip())


def summarize(
    home: Home, caller: Caller, text: str, origin: Origin, *, scope: str | None = None, restricted: bool | None = None
) -> Memory:
    """An agent session has one summary: a later one replaces it, and the earlier stays in its history."""
    audience = audience_of_new(caller, scope, restricted, private=False)
    new = Draft(text, "summary", key=record.summary_key(origin.session)).memory(audience, origin, home.clock())
    with home.db.write() as conn:
        scopes.require_known(conn, audience.scope)
        if earlier := record.summaries(conn, origin.session, record.of_audience(audience)):
            new = _edit(conn, home, earlier[0], {"text": new.text}).memory
        else:
            new = record.add(conn, new)
            record.note(conn, new, Event(new.created_at, STATED, session=origin.session))
        if origin.session and families.withdraw_new(conn, origin.session, new.created_at):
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
) -> Settled:
    """A field that is None stays as it is. The workspace `global` makes it global; an empty `scope` moves it out."""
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
        old = record.load(conn, caller, memory_id) if restricted and not changes else kept(conn, caller, memory_id)
        if caller.privileged:
            scopes.require_known(conn, scope)
            # What leaves a scope was never meant for coding agents.
            by_default = old.audience.restricted or (scope == "" and old.audience.scope is not None)
            changes["audience"] = Audience(
                old.audience.scope if scope is None else scope or None, by_default if restricted is None else restricted
            )
        settled = _edit(conn, home, old, changes)
    home.search.after_write()
    return settled


def revert(home: Home, caller: Caller, memory_id: int, revision: int) -> Settled:
    """Bring back an earlier text. Words once meant for other readers come back restricted."""
    with home.db.write() as conn:
        old = kept(conn, caller, memory_id)
        text = revision_of(record.history(conn, caller, memory_id), old, revision)
        known = text in revisions(record.history(conn, reader_of(old.audience), memory_id), old)
        audience = replace(old.audience, restricted=old.audience.restricted or not known)
        settled = _edit(conn, home, old, {"text": text, "audience": audience})
    home.search.after_write()
    return settled


def revisions(history: Sequence[Event], memory: Memory) -> list[str]:
    """Every text it has had, oldest first. Revision 1 is the first."""
    return [*(event.before["text"] for event in history if event.before and "text" in event.before), memory.text]


def revision_of(history: Sequence[Event], memory: Memory, revision: int) -> str:
    texts = revisions(history, memory)
    if not 1 <= revision <= len(texts):
        raise NotFound(f"Memory #{memory.id} has no revision {revision}. Its history lists those it has.")
    return texts[revision - 1]


def forget(home: Home, caller: Caller, memory_id: int) -> Memory:
    with home.db.write() as conn:
        now = home.clock()
        return record.change(conn, kept(conn, caller, memory_id), Event(now, "forgotten"), trashed_at=now)


def restore(home: Home, caller: Caller, memory_id: int) -> Settled:
    with home.db.write() as conn:
        memory = record.load(conn, caller, memory_id)
        if memory.trashed_at is None:
            raise BadInput(f"Memory #{memory_id} is not forgotten. To bring back an earlier text, give its revision.")
        return assert_again(conn, home, record.change(conn, memory, Event(home.clock(), "restored"), trashed_at=None))


def link(home: Home, caller: Caller, memory_id: int, to: int, relation: str = RELATIONS[0]) -> None:
    """`supersedes` also puts the other one out of force."""
    require_one_of(relation, RELATIONS, "relation")
    if memory_id == to:
        raise BadInput("A memory cannot be linked to itself. Give two ids.")
    with home.db.write() as conn:
        source, target = kept(conn, caller, memory_id), kept(conn, caller, to)
        if relation == "supersedes" and target.status in (ACTIVE, CANDIDATE):
            reconciling.supersede(conn, source, target, home.clock())
        else:
            record.link(conn, source, relation, target)


def count_forgotten(conn: Connection) -> int:
    return conn.scalar(select(func.count()).where(~record.KEPT)) or 0


def erase_forgotten(conn: Connection) -> int:
    return erase(conn, list(conn.scalars(select(memories.c.id).where(~record.KEPT))))


def erase(conn: Connection, ids: Sequence[int]) -> int:
    """For good, with their history, links and passages. Returns how many there were."""
    erased = 0
    for number in ids:
        index.remove(conn, record.KIND, number)
        erased += conn.execute(delete(memories).where(memories.c.id == number)).rowcount
    return erased


def kept(conn: Connection, caller: Caller, memory_id: int) -> Memory:
    memory = record.load(conn, caller, memory_id)
    if memory.trashed_at:
        raise BadInput(f"Memory #{memory_id} is forgotten. Restore it first.")
    return memory


def reader_of(audience: Audience) -> Caller:
    """The least caller who can read what has this audience."""
    return OWNER if audience.restricted else Caller(Level.SCOPED, audience.scope) if audience.scope else CODING


def assert_again(conn: Connection, home: Home, memory: Memory) -> Settled:
    """What comes back into force, or changes while in force, is the newest word on its subject."""
    if memory.status != ACTIVE or memory.trashed_at:
        return Settled(memory, "known")
    return Settled(
        memory, "known", reconciling.prevail(conn, memory, reconciling.rivals(conn, memory)[1], home.clock())
    )


def _edit(conn: Connection, home: Home, old: Memory, changes: dict[str, Any]) -> Settled:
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
    return assert_again(conn, home, record.change(conn, old, Event(now, EDITED), **changes, saved_at=now, used_at=now))
