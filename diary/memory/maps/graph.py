"""The graph of what memories name. Nothing of it is stored: each is drawn from what its caller may see."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from sqlalchemy import ColumnElement, Connection, Select, and_, or_, select, true

from diary import limits
from diary.access import activity
from diary.access.caller import Caller, visible
from diary.home import Home
from diary.memory import cues, drafts, finding, record
from diary.memory.finding import Link, Selection
from diary.memory.maps import mentions
from diary.memory.maps.mentions import FORBIDS, USES, Name, Said
from diary.memory.record import ACTIVE, CHOICE_TYPES, Memory
from diary.store.database import one_of
from diary.store.memory_tables import memories, memory_cues, memory_links
from diary.words import fold

REPLACES, WITH = "replaces", "mentioned with"
MOST_NODES, MOST_EDGES, MOST_LINKS, MOST_NEIGHBOURS = 40, 60, 30, 20


@dataclass(frozen=True)
class Node:
    name: Name
    role: str
    """`uses` or `forbids`, by the newest memory that says either; else `mentions`."""
    memories: tuple[int, ...]


@dataclass(frozen=True)
class Edge:
    source: Name
    relation: str
    target: Name
    memories: tuple[int, ...]


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    """The most mentioned first."""
    edges: list[Edge]
    links: list[tuple[Memory, str, Memory]]
    memories: list[Memory]
    """Those that it was drawn from, newest first."""
    partial: bool
    capped: bool
    """Older memories were left unread."""

    def as_json(self) -> dict[str, object]:
        return {
            "nodes": [vars(node) | {"name": node.name.label, "kind": node.name.kind} for node in self.nodes],
            "edges": [vars(edge) | {"source": edge.source.label, "target": edge.target.label} for edge in self.edges],
            "links": [{"from": one.id, "relation": relation, "to": other.id} for one, relation, other in self.links],
            "partial": self.partial,
        }


@dataclass(frozen=True)
class Neighbourhood:
    memory: Memory
    said: Said
    links: list[Link]
    sharing: list[tuple[Memory, list[Name]]]
    """Active memories that name the same things, those that share the most first."""

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.memory.id,
            "names": [{"name": name.label, "kind": name.kind, "role": role} for name, role in self.said.names],
            "links": [link.as_json() for link in self.links],
            "neighbours": [
                {"id": other.id, "text": other.text, "shares": [name.label for name in shared]}
                for other, shared in self.sharing
            ],
        }


def draw(
    home: Home, caller: Caller, workspace: str | None, about: str = "", scope: str | None = None, offset: int = 0
) -> Graph:
    """Of the active memories that apply in the workspace; with `about`, of those that name that thing.

    A caller that pages through a name's memories gives its `offset`, so that the reading reaches that far.
    """
    limits.check_page(1, offset)
    limits.check_label(about, "name")
    with home.db.read() as conn:
        among = finding.condition(conn, caller, Selection(workspace, status=ACTIVE, scope=scope), home.now())
        if workspace not in (None, drafts.EVERY):
            among &= memories.c.id.not_in(_overridden(among))
        if about := about.strip():
            # So that "PostgreSQL" finds what is drawn as "postgres".
            wanted = {fold(about), *(fold(name.label) for name in mentions.names(f"use {about}")[:1])}
            pool = finding.newest(conn, among, or_(*map(_naming, wanted)), most=finding.READ + offset)
            read = [one for one in pool if any(_is_called(name, wanted) for name, _ in said_by(one).names)]
        else:
            read = pool = finding.newest(conn, among)
        links = _links(conn, read)
    nodes, edges = _nodes(read), _edges(read)
    shown = {node.name for node in nodes[:MOST_NODES]}
    between = [edge for edge in edges if edge.source in shown and edge.target in shown]
    capped = len(pool) >= finding.READ + (offset if about else 0)
    partial = capped or len(nodes) > MOST_NODES or len(between) > MOST_EDGES or len(links) > MOST_LINKS
    activity.read("memory", *(memory.id for memory in read))
    return Graph(nodes[:MOST_NODES], between[:MOST_EDGES], links[:MOST_LINKS], read, partial, capped)


def around(home: Home, caller: Caller, memory_id: int) -> Neighbourhood:
    with home.db.read() as conn:
        memory = record.load(conn, caller, memory_id)
        own = [name for name, _ in said_by(memory).names]
        among = and_(visible(caller, memories, memory.audience.scope), record.IN_FORCE, memories.c.id != memory.id)
        if memory.workspace:
            among &= record.applying_in(memory.workspace)
        older = (finding.newest(conn, among, _naming(name.label), most=2 * MOST_NEIGHBOURS) for name in own)
        pool = _joined(*older)
        links = finding.links(conn, caller, memory_id)[-MOST_LINKS:]
    shares = [(other, [name for name, _ in said_by(other).names if name in own]) for other in pool]
    sharing = sorted((pair for pair in shares if pair[1]), key=lambda pair: -len(pair[1]))[:MOST_NEIGHBOURS]
    activity.read("memory", memory.id, *(link.other.id for link in links), *(other.id for other, _ in sharing))
    return Neighbourhood(memory, said_by(memory), links, sharing)


def said_by(memory: Memory) -> Said:
    return mentions.said(memory.text, is_rule=memory.type in CHOICE_TYPES)


def _naming(label: str) -> ColumnElement[bool]:
    """By the words of a name, which reaches memories of any age. Some of these only have the words."""
    having = select(memory_cues.c.memory_id)
    spelled = (
        and_(true(), *(memories.c.id.in_(having.where(memory_cues.c.cue == word)) for word in cues.of_words(form)[:4]))
        for form in mentions.spellings(label)
    )
    return or_(*spelled)


def _overridden(among: ColumnElement[bool]) -> Select[int]:
    """The global rules to which the workspace has an exception."""
    exceptions = select(memories.c.id).where(among).correlate(None)
    link = memory_links.c
    return select(link.to_id).where(link.relation == "overrides", link.from_id.in_(exceptions))


def _is_called(name: Name, wanted: set[str]) -> bool:
    return not wanted.isdisjoint((fold(name.label), fold(name.label).rpartition("/")[2]))


def _joined(*pools: Iterable[Memory]) -> list[Memory]:
    return sorted({memory.id: memory for pool in pools for memory in pool}.values(), key=lambda memory: -memory.id)


def _nodes(read: Sequence[Memory]) -> list[Node]:
    naming: dict[Name, list[int]] = defaultdict(list)
    roles: dict[Name, str] = {}
    for memory in read:
        for name, role in said_by(memory).names:
            naming[name].append(memory.id)
            if role in (USES, FORBIDS):
                roles.setdefault(name, role)
    nodes = [Node(name, roles.get(name, mentions.MENTIONS), tuple(ids)) for name, ids in naming.items()]
    return sorted(nodes, key=lambda node: (-len(node.memories), node.name not in roles, node.name))


def _edges(read: Sequence[Memory]) -> list[Edge]:
    found: dict[tuple[Name, str, Name], list[int]] = defaultdict(list)
    for memory in read:
        said = said_by(memory)
        for new, old in said.replacing:
            found[new, REPLACES, old].append(memory.id)
        for one, other in combinations(sorted(name for name, _ in said.names), 2):
            found[one, WITH, other].append(memory.id)
    relations = Counter(frozenset((one, other)) for one, _, other in found)
    edges = [
        Edge(one, relation, other, tuple(ids))
        for (one, relation, other), ids in found.items()
        if relation == REPLACES or relations[frozenset((one, other))] == 1
    ]
    return sorted(edges, key=lambda edge: (edge.relation != REPLACES, -len(edge.memories), edge.source, edge.target))


def _links(conn: Connection, read: Sequence[Memory]) -> list[tuple[Memory, str, Memory]]:
    by_id, link = {memory.id: memory for memory in read}, memory_links.c
    # `+ 0` has SQLite look up one end and test the other, and not try every pair.
    both = select(memory_links).where(one_of(link.from_id, by_id), one_of(link.to_id + 0, by_id))
    rows = conn.execute(both.order_by(link.from_id.desc(), link.to_id, link.relation).limit(MOST_LINKS + 1))
    return [(by_id[row.from_id], row.relation, by_id[row.to_id]) for row in rows]
