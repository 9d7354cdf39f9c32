"""Memories as JSON records that name each other by uid, so that export, import and export again give the same bytes."""

import hashlib
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, Field
from sqlalchemy import ColumnElement, Connection, select, update

from diary.access import activity
from diary.access.caller import Audience, Caller, visible
from diary.errors import BadInput
from diary.home import Home
from diary.memory import drafts, record
from diary.memory.masking import mask
from diary.memory.record import ACTIVE, CANDIDATE, RELATIONS, STATUSES, Event, Memory
from diary.store.batches import BATCH, in_batches
from diary.store.database import one_of
from diary.store.tables import memories, memory_events, memory_links


def _among(known: Sequence[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in known:
            raise ValueError(f"must be one of {', '.join(known)}")
        return value

    return AfterValidator(check)


def _storable(moment: datetime) -> datetime:
    if not 1900 < moment.year < 9000:
        raise ValueError("the year must be from 1901 to 8999")
    return moment


_Name = Annotated[str, Field(min_length=1, max_length=drafts.NAME_CHARS)]
_Moment = Annotated[AwareDatetime, AfterValidator(_storable)]


class _Event(drafts.Payload):
    at: _Moment
    kind: _Name
    text: str = Field("", max_length=3 * drafts.TEXT_CHARS)
    session: _Name | None = None
    before: dict[str, str | int | float | bool | list[str] | None] = Field({})
    scope: _Name | None = None
    restricted: bool = False


class _Link(drafts.Payload):
    relation: Annotated[str, _among(RELATIONS)]
    to: _Name


class _Record(drafts.Payload):
    uid: _Name | None = None
    content: str
    type: str = "note"
    status: Annotated[str, _among(STATUSES)] = ACTIVE
    workspace: _Name | None = None
    scope: _Name | None = None
    restricted: bool = False
    tags: list[str] = Field([])
    importance: int = Field(5, ge=1, le=10)
    confidence: float = Field(0.8, ge=0, le=1)
    destructive: bool | None = None
    source: _Name = "import"
    key: str | None = Field(None, max_length=2 * drafts.NAME_CHARS)
    created_at: _Moment | None = None
    saved_at: _Moment | None = None
    used_at: _Moment | None = None
    trashed_at: _Moment | None = None
    reopen: bool | None = None
    """It is restricted only while it is forgotten. None in an export that did not restrict what was taken back."""
    history: list[_Event] = Field([])
    links: list[_Link] = Field([])


@dataclass(frozen=True)
class Incoming:
    """A record that has been checked."""

    memory: Memory
    history: list[tuple[Audience, Event]]
    links: list[_Link]
    reopen: bool


def records(
    home: Home, caller: Caller, scope: str | None = None, workspace: str | None = drafts.EVERY
) -> Generator[dict[str, Any]]:
    """Yield every memory that the caller sees, forgotten too, oldest first. `scope` is as `visible` takes it."""
    seen = visible(caller, memories, scope)
    if workspace != drafts.EVERY:
        seen &= memories.c.workspace == workspace
    with home.db.read() as conn:
        ids = conn.scalars(select(memories.c.id).where(seen).order_by(memories.c.created_at, memories.c.id)).all()
        for start in range(0, len(ids), BATCH):
            yield from _records(conn, caller, ids[start : start + BATCH], seen)


def check(home: Home, caller: Caller, value: object, what: str = "The memory") -> Incoming:
    """Validate a record, or raise `BadInput`. A lesser caller's lands in their own space, whatever it says."""
    given = drafts.checked(_Record, value, what)
    own = None if caller.privileged else Audience(caller.scope, False)
    if given.reopen is None and not own:
        given = _withdrawn(given)
    try:
        if own and given.restricted:
            raise BadInput("It is restricted, so only the owner can import it.")
        memory = _memory(given, own or Audience(given.scope, given.restricted), home.clock())
        history = [
            (own or Audience(event.scope, event.restricted), _event(event))
            for event in given.history
            if not (own and event.restricted)
        ]
    except BadInput as error:
        raise BadInput(f"{what}: {error}") from None
    return Incoming(memory, history, given.links, bool(given.reopen and given.restricted and given.trashed_at))


def adopt(home: Home, caller: Caller, incoming: Sequence[Incoming]) -> list[int]:
    """Add those whose uid is new, without merging or superseding, and return their ids. Pass linked ones together."""
    seen = visible(caller, memories, caller.reach())
    added: dict[str, Memory] = {}
    for batch in in_batches(incoming):
        with home.db.write() as conn:
            known = _by_uid(conn, seen, (item.memory.uid for item in batch))
            for item in batch:
                if item.memory.uid not in known:
                    memory = known[item.memory.uid] = added[item.memory.uid] = record.add(conn, item.memory)
                    if item.reopen:
                        conn.execute(update(memories).where(memories.c.id == memory.id).values(reopen=True))
                    for audience, event in item.history:
                        record.note(conn, replace(memory, audience=audience), event)
    if linking := [item for item in incoming if item.links]:
        with home.db.write() as conn:
            ends = (uid for item in linking for uid in (item.memory.uid, *(link.to for link in item.links)))
            known = _by_uid(conn, seen, ends)
            for item in linking:
                for link in item.links:
                    if link.to in known and link.to != item.memory.uid and item.memory.uid in known:
                        record.link(conn, known[item.memory.uid], link.relation, known[link.to])
    home.search.after_write()
    return [memory.id for memory in added.values()]


def import_text(home: Home, caller: Caller, text: str, what: str) -> tuple[list[int], int]:
    """Import JSON Lines or a JSON array, or nothing if a record is bad. Returns the new ids, and how many were here."""
    values = enumerate(drafts.items(text, what), 1)
    incoming = [check(home, caller, value, f"Nothing was imported. Record {number}") for number, value in values]
    if not incoming:
        raise BadInput(f"{what} has no memories, so nothing was imported.")
    added = adopt(home, caller, incoming)
    return added, len(incoming) - len(added)


def _records(
    conn: Connection, caller: Caller, ids: Sequence[int], seen: ColumnElement[bool]
) -> Iterator[dict[str, Any]]:
    history, links = defaultdict(list), defaultdict(list)
    events = select(memory_events).where(
        one_of(memory_events.c.memory_id, ids), visible(caller, memory_events, caller.reach())
    )
    for row in conn.execute(events.order_by(memory_events.c.id)):
        told = {name: getattr(row, name) for name in ("kind", "text", "session", "before", "scope", "restricted")}
        history[row.memory_id].append({"at": row.at.isoformat()} | told)
    targets = select(memory_links.c.from_id, memory_links.c.relation, memories.c.uid).where(
        memories.c.id == memory_links.c.to_id, one_of(memory_links.c.from_id, ids), seen
    )
    for source, relation, uid in conn.execute(targets.order_by(memory_links.c.relation, memories.c.uid)):
        links[source].append({"relation": relation, "to": uid})
    reopening = set(conn.scalars(select(memories.c.id).where(one_of(memories.c.id, ids), memories.c.reopen)))
    for memory in record.in_order(conn, ids):
        activity.read("memory", memory.id)
        values = memory.as_json() | {"content": memory.text, "history": history[memory.id], "links": links[memory.id]}
        values["reopen"] = memory.id in reopening
        yield {name: values[name] for name in _Record.model_fields}


def _withdrawn(given: _Record) -> _Record:
    """Restrict what was forgotten or reworded. The record does not say by whom, so it counts as the owner's doing."""
    reopen = bool(given.trashed_at) and not given.restricted
    edits = (at for at, event in enumerate(given.history, 1) if {"text", "tags"} & event.before.keys())
    last = len(given.history) if reopen else max(edits, default=0)
    history = [event.model_copy(update={"restricted": True}) for event in given.history[:last]] + given.history[last:]
    return given.model_copy(update={"restricted": given.restricted or reopen, "reopen": reopen, "history": history})


def _memory(given: _Record, audience: Audience, now: datetime) -> Memory:
    text, kind = drafts.checked_text(given.content), record.type_named(given.type)
    drafts.checked_workspace(given.workspace)
    # A record written by hand has not been through the check that an export's has.
    unchecked = given.destructive is None and drafts.is_destructive(text, kind)
    identity = "\0".join([text, given.workspace or "", audience.label])
    created_at = given.created_at or now
    return Memory(
        id=0,
        uid=given.uid or hashlib.sha256(identity.encode()).hexdigest()[:32],
        text=text,
        type=kind,
        status=CANDIDATE if unchecked and given.status == ACTIVE else given.status,
        workspace=None if given.workspace in (None, drafts.GLOBAL) else drafts.without_login(str(given.workspace)),
        audience=audience,
        tags=drafts.checked_tags(", ".join(given.tags)),
        importance=given.importance,
        confidence=given.confidence,
        destructive=unchecked or bool(given.destructive),
        source=mask(given.source),
        key=given.key,
        created_at=created_at,
        saved_at=given.saved_at or created_at,
        used_at=given.used_at or created_at,
        trashed_at=given.trashed_at,
    )


def _event(given: _Event) -> Event:
    before = {name: _masked(value) for name, value in given.before.items()}
    if "text" in before:
        before["text"] = drafts.checked_text(str(before["text"]), "earlier text")
    if before.get("status", ACTIVE) not in STATUSES:
        raise BadInput("Its history has an unknown status.")
    return Event(given.at, mask(given.kind), mask(given.text), given.session, before)


def _masked(value: object) -> object:
    return [*map(mask, value)] if isinstance(value, list) else mask(value) if isinstance(value, str) else value


def _by_uid(conn: Connection, seen: ColumnElement[bool], uids: Iterable[str]) -> dict[str, Memory]:
    return {memory.uid: memory for memory in record.where(conn, one_of(memories.c.uid, uids), seen)}
