"""The review queue: conclusions and corrections of ended sessions. Only a promoted item, as a memory, is injected."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, insert, select, update

from diary import limits
from diary.access import activity
from diary.access.caller import Audience, Caller, visible
from diary.errors import BadInput, NotFound, require_one_of
from diary.home import Home
from diary.memory import drafts, reconciling, record
from diary.memory.capture import statements
from diary.memory.drafts import Draft, Origin
from diary.memory.reconciling import Settled
from diary.store.tables import memories
from diary.store.tables import transcript_items as items
from diary.store.tables import transcript_messages as table
from diary.store.tables import transcript_sessions as sessions
from diary.transcripts import lessons, messages
from diary.transcripts.messages import FAILED

CONCLUSION, CORRECTION = "conclusion", "correction"
UNREVIEWED, PROMOTED, REJECTED = STATUSES = "unreviewed", "promoted", "rejected"
# A session that never said that it had ended has done so after this much silence.
IDLE = timedelta(minutes=30)
# Of a longer session, only the end is harvested.
MOST_MESSAGES = 1000
# A repeat is sought among this many of the newest items, and as many memories.
MOST_KNOWN = 500

_JOINED = items.join(table).join(sessions)


@dataclass(frozen=True)
class Item:
    id: int
    kind: str
    status: str
    text: str
    message_id: int
    at: datetime
    workspace: str
    branch: str
    tests: str | None
    restricted: bool
    session: str

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"at": self.at.isoformat()}


@dataclass(frozen=True)
class Queue:
    items: list[Item]
    total: int


def due(home: Home) -> list[Row[Any]]:
    with home.db.read() as conn:
        waiting = conn.execute(select(sessions).where(sessions.c.unharvested_at.is_not(None))).all()
    quiet_since = home.clock() - IDLE
    return [row for row in waiting if row.unharvested_at <= max(quiet_since, row.ended_at or quiet_since)]


def harvest(home: Home, session: Row[Any]) -> int:
    """Queue a session's new lessons, and return how many. The caller holds `consent.LOCK`."""
    with home.db.read() as conn:
        newest = select(table.c.id).where(table.c.session_id == session.id, table.c.id > session.harvested)
        new = messages.where(conn, table.c.id.in_(newest.order_by(table.c.id.desc()).limit(MOST_MESSAGES)))
        known = _known(conn, session.id, {message.workspace for message in new})
    rows = []
    for kind, found in ((CONCLUSION, lessons.conclusions(new)), (CORRECTION, lessons.corrections(new))):
        for text, message in found.items():
            if not any(lessons.repeats(text, other) for other in known):
                known.append(text)
                rows.append({"message_id": message.id, "kind": kind, "status": UNREVIEWED, "text": text})
    with home.db.write() as conn:
        if rows:
            conn.execute(insert(items), rows)
        done = new[-1].id if new else session.harvested
        conn.execute(update(sessions).where(sessions.c.id == session.id).values(harvested=done, unharvested_at=None))
    return len(rows)


def queue(
    home: Home, caller: Caller, workspace: str | None = None, status: str = "", limit: int = 20, offset: int = 0
) -> Queue:
    """List review items, newest first. Without a workspace, or with `*`, it covers them all."""
    limits.check_page(limit, offset)
    require_one_of(status := status or UNREVIEWED, STATUSES, "item status")
    among = [visible(caller, table), items.c.status == status]
    among += [table.c.workspace == workspace] if workspace and workspace != drafts.EVERY else []
    with home.db.read() as conn:
        page = where(conn, *among, limit=limit, offset=offset)
        activity.read("transcript", *(item.message_id for item in page))
        return Queue(page, conn.scalar(select(func.count()).select_from(_JOINED).where(*among)) or 0)


def where(conn: Connection, *conditions: ColumnElement[bool], limit: int | None = None, offset: int = 0) -> list[Item]:
    own = items.c["id", "kind", "status", "text", "message_id"]
    query = select(*own, *table.c["at", "workspace", "branch", "tests", "restricted"], sessions.c.name)
    query = query.select_from(_JOINED).where(*conditions).order_by(table.c.at.desc(), items.c.id.desc())
    return [Item(*row) for row in conn.execute(query.limit(limit).offset(offset))]


def promote(home: Home, caller: Caller, item_id: int, text: str = "", type: str = "") -> Settled:
    """Make a memory of an item, with the item's readers. `text` and `type` replace what was harvested."""
    now = home.clock()
    with home.db.write() as conn:
        item = _load(conn, caller, item_id)
        if item.status == PROMOTED:
            raise BadInput(f"Item #{item_id} has been promoted already. Search the memories for it.")
        text = text.strip() or item.text
        guess = statements.of(text).kind
        guess = guess if item.kind == CORRECTION or guess == "decision" else "gotcha"
        confidence = 0.6 if item.tests == FAILED and item.kind != CORRECTION else 0.8
        origin = Origin(record.FROM_REVIEW, item.workspace, item.session)
        new = Draft(text, type or guess, confidence=confidence).memory(Audience(None, item.restricted), origin, now)
        evidence = f"Past work #{item.message_id}" + (f"; tests {item.tests}" if item.tests else "")
        settled = reconciling.settle(conn, new, record.Event(now, record.STATED, evidence, item.session))
        _decide(conn, item, PROMOTED, now, settled.memory.uid)
    home.search.after_write()
    return settled


def reject(home: Home, caller: Caller, item_id: int) -> Item:
    with home.db.write() as conn:
        item = _load(conn, caller, item_id)
        if item.status == PROMOTED:
            raise BadInput(f"Item #{item_id} has been promoted. Reject or forget the memory that it became.")
        _decide(conn, item, REJECTED, home.clock())
        return _load(conn, caller, item_id)


def _known(conn: Connection, session_id: int, workspaces: set[str]) -> list[str]:
    """List the texts that are queued or remembered there. Nothing hidden counts, or a missing item would betray it."""
    near = (table.c.session_id == session_id) | (table.c.workspace.in_(workspaces) & ~table.c.restricted)
    queued = select(items.c.text).join(table).where(near).order_by(items.c.id.desc())
    here = memories.c.workspace.in_(workspaces) | memories.c.workspace.is_(None)
    open_to_all = memories.c.scope.is_(None), ~memories.c.restricted, memories.c.status.in_(("active", REJECTED))
    remembered = select(memories.c.text).where(here, *open_to_all).order_by(memories.c.id.desc())
    return [text for query in (queued, remembered) for text in conn.scalars(query.limit(MOST_KNOWN))]


def _load(conn: Connection, caller: Caller, item_id: int) -> Item:
    for item in where(conn, items.c.id == item_id, visible(caller, table)):
        return item
    raise NotFound(f"Item #{item_id} was not found. List the review queue to get a number.")


def _decide(conn: Connection, item: Item, status: str, now: datetime, memory_uid: str | None = None) -> None:
    activity.changed("transcript", item.message_id)
    this = update(items).where(items.c.id == item.id)
    conn.execute(this.values(status=status, reviewed_at=now, memory_uid=memory_uid))
