"""Reading memories: by id, by filter, and by question."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, and_, func, or_, select

from diary import limits
from diary.access import activity, scopes
from diary.access.caller import ALL_SCOPES, Caller, visible
from diary.dates.arguments import parse_window
from diary.errors import BadInput, require_one_of
from diary.home import Home
from diary.journal import entry
from diary.memory import drafts, record, relevance
from diary.memory.record import ACTIVE, CANDIDATE, NOT_TRASHED, STATUSES, Event, Memory
from diary.search.request import Among, Request
from diary.store.database import one_of
from diary.store.tables import memories, memory_links

FORGOTTEN, ANY = "forgotten", "all"
READ = 500
"""How many memories a graph, a topic map or a list of tasks is made from: the newest."""
# Reciprocal rank fusion's constant. It is small because these lists are short.
_RANK_DAMPING = 5


@dataclass(frozen=True)
class Selection:
    workspace: str | None = drafts.EVERY
    """A name covers the global memories too. None is those alone, and `*` is every workspace."""
    type: str = ""
    tags: str = ""
    status: str = ""
    """Empty for active ones and candidates; else a status, `forgotten` or `all`."""
    importance: int = 0
    since: str = ""
    until: str = ""
    scope: str | None = None


@dataclass(frozen=True)
class Found:
    memories: list[Memory]
    total: int
    reduced: str | None = None
    """Why search was less than whole."""
    capped: bool = False
    """The ranking stopped at the limit on results, so `total` is no count."""

    def caution(self) -> str:
        return f"These are the best {self.total}, and no count. Add a filter to reach the rest." if self.capped else ""


@dataclass(frozen=True)
class Link:
    relation: str
    outward: bool
    other: Memory

    def as_json(self) -> dict[str, object]:
        return {"relation": self.relation, "to" if self.outward else "from": self.other.id}


@dataclass(frozen=True)
class Detail:
    memory: Memory
    history: list[Event]
    links: list[Link]


def get_detail(home: Home, caller: Caller, memory_id: int) -> Detail:
    with home.db.read() as conn:
        memory = record.load(conn, caller, memory_id)
        linked = links(conn, caller, memory_id)
        activity.read("memory", memory_id, *(link.other.id for link in linked))
        return Detail(memory, record.history(conn, caller, memory_id), linked)


def links(conn: Connection, caller: Caller, memory_id: int) -> list[Link]:
    ends = memory_links.c.from_id, memory_links.c.to_id
    return [
        Link(row.relation, outward, Memory.from_row(row))
        for outward, (near, far) in ((True, ends), (False, ends[::-1]))
        for row in conn.execute(
            select(memories, memory_links.c.relation)
            .join(memory_links, far == memories.c.id)
            .where(near == memory_id, visible(caller, memories, caller.reach()))
            .order_by(memories.c.id, memory_links.c.relation)
        )
    ]


def workspace_counts(home: Home, caller: Caller, scope: str | None = None) -> dict[str | None, int]:
    """Count each workspace's active memories and candidates."""
    with home.db.read() as conn:
        among = condition(conn, caller, Selection(scope=scope), home.now())
        counts = select(memories.c.workspace, func.count()).where(among).group_by(memories.c.workspace)
        return {name: count for name, count in conn.execute(counts)}


def listed(home: Home, caller: Caller, selection: Selection, limit: int, offset: int = 0) -> Found:
    """List the selected memories, newest first."""
    limits.check_page(limit, offset)
    now = home.now()
    with home.db.read() as conn:
        among = condition(conn, caller, selection, now)
        newest = select(memories).where(among).order_by(memories.c.created_at.desc(), memories.c.id.desc())
        page = [*map(Memory.from_row, conn.execute(newest.limit(limit).offset(offset)))]
        activity.read("memory", *(memory.id for memory in page))
        return Found(page, conn.scalar(select(func.count()).where(among)) or 0)


def newest(conn: Connection, *conditions: ColumnElement[bool], most: int = 0) -> list[Memory]:
    ids = conn.scalars(select(memories.c.id).where(*conditions).order_by(memories.c.id.desc()).limit(most or READ))
    return record.in_order(conn, ids)


def search_memories(
    home: Home, caller: Caller, question: str | None, selection: Selection, limit: int, offset: int = 0
) -> Found:
    """Find memories by question, best first: by the search index and by topic together, and a little by weight.

    Without a question, it lists them.
    """
    if question is None:
        return listed(home, caller, selection, limit, offset)
    limits.check_query(question)
    limits.check_page(limit, offset)
    if not question.strip():
        raise BadInput("The query is blank. Say what to look for, or list memories instead.")
    now = home.now()
    with home.db.read() as conn:
        among = condition(conn, caller, selection, now)
        refs = conn.scalars(select(memories.c.id).where(among)).all()
        by_cue = relevance.about(conn, among, question, now)
    kinds = {record.KIND: Among(selection.scope, refs)}
    ranking = home.search.find(caller, Request(question, kinds, trashed=selection.status == FORGOTTEN))
    by_index = [hit.ref for hit in ranking.answers]
    with home.db.read() as conn:
        ids = _fused(conn, among, by_index, by_cue, now)
        activity.read("memory", *ids[offset : offset + limit])
        page = record.in_order(conn, ids[offset : offset + limit])
        return Found(page, len(ids), ranking.reduced, capped=len(by_index) >= limits.RESULTS)


def _fused(
    conn: Connection, among: ColumnElement[bool], by_index: Sequence[int], by_cue: Sequence[int], now: datetime
) -> list[int]:
    scores: dict[int, float] = {}
    for share, ids in ((1.0, by_index), (0.4, by_cue)):
        for rank, number in enumerate(ids):
            scores[number] = scores.get(number, 0) + share / (_RANK_DAMPING + rank)
    weights = conn.execute(select(memories.c.id, relevance.weight(now)).where(one_of(memories.c.id, scores), among))
    ranked = sorted(((scores[number] * (0.6 + weight), number) for number, weight in weights), reverse=True)
    return [number for _, number in ranked]


def condition(conn: Connection, caller: Caller, selection: Selection, now: datetime) -> ColumnElement[bool]:
    conditions = [visible(caller, memories, selection.scope), _of_status(selection.status)]
    if selection.scope != ALL_SCOPES:
        scopes.require_known(conn, selection.scope)
    if selection.workspace != drafts.EVERY:
        drafts.check_name(selection.workspace, "workspace")
        conditions.append(record.applying_in(selection.workspace))
    if selection.type:
        conditions.append(memories.c.type == record.type_named(selection.type))
    if selection.importance:
        conditions.append(memories.c.importance >= drafts.checked_importance(selection.importance))
    first, last = parse_window(selection.since, selection.until, now)
    conditions += [memories.c.created_at >= first] if first else []
    conditions += [memories.c.created_at <= last] if last else []
    if wanted := entry.keys(entry.checked(selection.tags)):
        tagged = conn.execute(select(memories.c.id, memories.c.tags).where(*conditions, memories.c.tags != ""))
        conditions.append(one_of(memories.c.id, (number for number, tags in tagged if wanted <= entry.keys(tags))))
    return and_(*conditions)


def _of_status(status: str) -> ColumnElement[bool]:
    require_one_of(status or ANY, (*STATUSES, FORGOTTEN, ANY), "status")
    if status in (FORGOTTEN, ANY):
        return ~NOT_TRASHED if status == FORGOTTEN else NOT_TRASHED
    return and_(
        NOT_TRASHED, or_(*(memories.c.status == name for name in ([status] if status else [ACTIVE, CANDIDATE])))
    )
