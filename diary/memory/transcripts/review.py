"""The review queue. An item is never injected: promoting it makes a memory, which can be."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select, update

from diary import limits
from diary.access import activity
from diary.access.caller import Audience, Caller, visible
from diary.errors import BadInput, NotFound, require_one_of
from diary.home import Home
from diary.memory import drafts, reconciling, record, withdrawal
from diary.memory.capture import statements
from diary.memory.drafts import Draft, Origin
from diary.memory.reconciling import Settled
from diary.memory.transcripts.harvest import CORRECTION, PROMOTED, REJECTED, STATUSES, UNREVIEWED
from diary.memory.transcripts.messages import FAILED
from diary.store.transcript_tables import transcript_items as items
from diary.store.transcript_tables import transcript_messages as said
from diary.store.transcript_tables import transcript_sessions as sessions

_JOINED = items.join(said).join(sessions)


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


def queue(
    home: Home, caller: Caller, workspace: str | None = None, status: str = "", limit: int = 20, offset: int = 0
) -> Queue:
    """Newest first. Without a workspace, or with `*`, it covers them all."""
    limits.check_page(limit, offset)
    require_one_of(status := status or UNREVIEWED, STATUSES, "item status")
    among = [visible(caller, said), items.c.status == status]
    among += [said.c.workspace == workspace] if workspace and workspace != drafts.EVERY else []
    with home.db.read() as conn:
        page = where(conn, *among, limit=limit, offset=offset)
        activity.read("transcript", *(item.message_id for item in page))
        return Queue(page, conn.scalar(select(func.count()).select_from(_JOINED).where(*among)) or 0)


def where(conn: Connection, *conditions: ColumnElement[bool], limit: int | None = None, offset: int = 0) -> list[Item]:
    own = items.c["id", "kind", "status", "text", "message_id"]
    query = select(*own, *said.c["at", "workspace", "branch", "tests", "restricted"], sessions.c.name)
    query = query.select_from(_JOINED).where(*conditions).order_by(said.c.at.desc(), items.c.id.desc())
    return [Item(*row) for row in conn.execute(query.limit(limit).offset(offset))]


def promote(home: Home, caller: Caller, item_id: int, text: str = "", type: str = "") -> Settled:
    """The memory has the item's readers. `text` and `type` replace what was harvested."""
    now = home.clock()
    with home.db.write() as conn:
        item = _load(conn, caller, item_id)
        if item.status == PROMOTED:
            raise BadInput(f"Item #{item_id} has been promoted already. Search the memories for it.")
        text = text.strip() or item.text
        guess = statements.of(text).kind
        guess = guess if item.kind == CORRECTION or guess == "decision" else "gotcha"
        confidence = 0.6 if item.tests == FAILED and item.kind != CORRECTION else 0.8
        origin = Origin(withdrawal.PROMOTED, item.workspace, item.session)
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


def _load(conn: Connection, caller: Caller, item_id: int) -> Item:
    for item in where(conn, items.c.id == item_id, visible(caller, said)):
        return item
    raise NotFound(f"Item #{item_id} was not found. List the review queue to get a number.")


def _decide(conn: Connection, item: Item, status: str, now: datetime, memory_uid: str | None = None) -> None:
    activity.changed("transcript", item.message_id)
    conn.execute(
        update(items).where(items.c.id == item.id).values(status=status, reviewed_at=now, memory_uid=memory_uid)
    )
