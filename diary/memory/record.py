"""A memory, its history, and their way to and from rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, Row, and_, insert, or_, select, update

from diary.access import activity
from diary.access.caller import Audience, Caller, visible
from diary.errors import NotFound, require_one_of
from diary.journal import entry
from diary.search import index
from diary.store.database import one_of
from diary.store.tables import memories, memory_events, memory_links
from diary.words import minute, one_line

KIND = "memory"

ACTIVE, CANDIDATE, REJECTED, SUPERSEDED = STATUSES = "active", "candidate", "rejected", "superseded"
TYPES = ("rule", "preference", "command", "gotcha", "decision", "pattern", "requirement", "todo", "note", "summary")
RULE_TYPES = TYPES[:3]
"""Those that tell an agent what to do."""
CHOICE_TYPES = (*RULE_TYPES, "decision")
"""Those of which one can repeat or reverse another in other words."""
RELATIONS = (
    "relates_to", "parent_of", "child_of", "references", "supersedes", "overrides", "implements", "example_of",
)  # fmt: skip
STATED = "stated"
"""The kind of event that is evidence: someone said it, or a file has it."""
CONFIRMED, EDITED = "confirmed", "edited"
PROMPT, FROM_TASK = "prompt", "task"
"""The sources of a rule that a hook captured, and of the answer to an upkeep task."""
FROM_REVIEW = "transcript"
"""The source of a memory that came through the review queue."""
RECHECK_DUE = "recheck_captured"
"""The setting by which a migration asks for `learning.recheck`."""

# What agents that know other memory tools call these.
_OTHER_NAMES = {
    "directive": "rule", "feedback": "rule", "review_pattern": "rule", "correction": "rule", "error": "gotcha",
    "code_pattern": "pattern", "information": "note", "insight": "note", "discovery": "note", "fact": "note",
}  # fmt: skip

NOT_TRASHED = memories.c.trashed_at.is_(None)
IN_FORCE = and_(memories.c.status == ACTIVE, NOT_TRASHED)


@dataclass(frozen=True)
class Memory:
    id: int
    uid: str
    text: str
    type: str
    status: str
    workspace: str | None
    """None when it is global."""
    audience: Audience
    tags: str
    importance: int
    confidence: float
    destructive: bool
    source: str
    key: str | None
    created_at: datetime
    saved_at: datetime
    used_at: datetime
    trashed_at: datetime | None = None

    @classmethod
    def from_row(cls, row: Row[Any]) -> Self:
        return cls(audience=Audience(row.scope, row.restricted), **{name: getattr(row, name) for name in _PLAIN})

    def columns(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in _PLAIN if name != "id"}
        return plain | {"scope": self.audience.scope, "restricted": self.audience.restricted}

    def as_json(self) -> dict[str, Any]:
        values = {"id": self.id} | self.columns() | {"tags": entry.split(self.tags)}
        return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in values.items()}

    @property
    def state(self) -> str:
        return "forgotten" if self.trashed_at else self.status

    @property
    def in_force(self) -> bool:
        return self.state == ACTIVE

    def heading(self, now: datetime) -> str:
        tagged = f" [{one_line(self.tags, 300)}]" if self.tags else ""
        return f"--- Memory #{self.id} ({minute(self.created_at.astimezone(now.tzinfo))}){tagged} ---"

    def marks(self) -> list[str]:
        found = [self.type, one_line(self.workspace or "global", 120), f"importance {self.importance}"]
        found += {ACTIVE: [], CANDIDATE: ["unreviewed candidate"]}.get(self.status, [self.status])
        found += [mark for mark, holds in (("destructive", self.destructive), ("forgotten", self.trashed_at)) if holds]
        return found + ([self.audience.label] if self.audience != Audience(None, False) else [])

    def document(self) -> index.Document:
        day, trashed = self.created_at.date(), self.trashed_at is not None
        return index.Document(KIND, self.id, self.text, day, self.audience, entry.split(self.tags), trashed)


_PLAIN = [field.name for field in fields(Memory) if field.name != "audience"]


@dataclass(frozen=True)
class Event:
    at: datetime
    kind: str
    text: str = ""
    session: str | None = None
    before: Mapping[str, Any] | None = None


def type_named(name: str) -> str:
    word = name.strip().lower()
    require_one_of(known := _OTHER_NAMES.get(word, word), TYPES, "type")
    return known


def of_audience(audience: Audience) -> ColumnElement[bool]:
    """Select the memories with exactly these readers. A repeat or reversal among them tells nobody anything new."""
    return and_(memories.c.scope == audience.scope, memories.c.restricted == audience.restricted)


def applying_in(workspace: str | None) -> ColumnElement[bool]:
    return or_(memories.c.workspace == workspace, memories.c.workspace.is_(None))


def load(conn: Connection, caller: Caller, memory_id: int) -> Memory:
    for memory in where(conn, memories.c.id == memory_id, visible(caller, memories, caller.reach())):
        return memory
    raise NotFound(f"Memory #{memory_id} was not found. Search or list memories to get an id.")


def where(conn: Connection, *conditions: ColumnElement[bool]) -> list[Memory]:
    """Load the memories that match, oldest first."""
    return [Memory.from_row(row) for row in conn.execute(select(memories).where(*conditions).order_by(memories.c.id))]


def summary_key(session: str | None) -> str | None:
    return f"session {session}" if session else None


def summaries(conn: Connection, session: str | None, among: ColumnElement[bool]) -> list[Memory]:
    """Load an agent session's summaries that are not forgotten."""
    return where(conn, memories.c.key == summary_key(session), among, NOT_TRASHED) if session else []


def in_order(conn: Connection, ids: Iterable[int], *conditions: ColumnElement[bool]) -> list[Memory]:
    wanted = list(ids)
    found = {memory.id: memory for memory in where(conn, one_of(memories.c.id, wanted), *conditions)}
    return [found[number] for number in wanted if number in found]


def add(conn: Connection, memory: Memory, *history: Event) -> Memory:
    memory = replace(memory, id=conn.execute(insert(memories), memory.columns()).lastrowid)
    _index(conn, memory)
    for event in history:
        note(conn, memory, event)
    return memory


def change(conn: Connection, old: Memory, event: Event, **changes: Any) -> Memory:
    """Save the changes, and keep what they replace in the memory's history."""
    new = replace(old, **changes)
    was, now = old.as_json(), new.as_json()
    before = {name: was[name] for name in was if was[name] != now[name] and name not in ("saved_at", "used_at")}
    conn.execute(update(memories).where(memories.c.id == old.id), new.columns())
    if new.audience != old.audience:
        # As with entries: what had other readers is the owner's alone for good.
        withdraw_history(conn, old.id)
    readers = old.audience if new.audience == old.audience else replace(old.audience, restricted=True)
    note(conn, replace(old, audience=readers), replace(event, before=before))
    if (new.document(), new.type) != (old.document(), old.type):
        _index(conn, new)
    return new


def withdraw_history(conn: Connection, memory_id: int) -> None:
    """Make all that has happened to a memory so far the owner's alone."""
    conn.execute(update(memory_events).where(memory_events.c.memory_id == memory_id).values(restricted=True))


def note(conn: Connection, memory: Memory, event: Event) -> None:
    activity.changed("memory", memory.id)
    readers = {"scope": memory.audience.scope, "restricted": memory.audience.restricted}
    conn.execute(insert(memory_events), vars(event) | readers | {"memory_id": memory.id, "before": event.before or {}})


def events(conn: Connection, *conditions: ColumnElement[bool]) -> list[tuple[int, Event]]:
    """Load the events that match, oldest first, each with its memory's id."""
    rows = conn.execute(select(memory_events).where(*conditions).order_by(memory_events.c.id))
    return [(row.memory_id, Event(row.at, row.kind, row.text, row.session, row.before)) for row in rows]


def history(conn: Connection, caller: Caller, memory_id: int) -> list[Event]:
    seen = visible(caller, memory_events, caller.reach())
    return [event for _, event in events(conn, memory_events.c.memory_id == memory_id, seen)]


def link(conn: Connection, source: Memory, relation: str, target: Memory) -> None:
    activity.changed("memory", source.id, target.id)
    row = {"from_id": source.id, "relation": relation, "to_id": target.id}
    conn.execute(insert(memory_links).prefix_with("OR IGNORE"), row)


def refresh_cues(conn: Connection, these: Iterable[Memory | Row[Any]]) -> None:
    # Every command loads this module, to be able to fill the index. Only a write needs the word lists.
    from diary.memory import cues

    for memory in these:
        cues.put(conn, memory.id, memory.text, memory.tags, is_rule=memory.type in CHOICE_TYPES)


def _index(conn: Connection, memory: Memory) -> None:
    index.put(conn, [memory.document()])
    refresh_cues(conn, [memory])
