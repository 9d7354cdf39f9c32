"""The graph of what memories name. Nothing of it is stored: each is drawn from what its caller may see."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, pairwise

from sqlalchemy import ColumnElement, Connection, Select, and_, or_, select, true

from diary import limits
from diary.access import activity
from diary.access.caller import Caller, visible
from diary.home import Home
from diary.memory import cues, drafts, record, search
from diary.memory.capture import agreement
from diary.memory.language import software, vocabulary
from diary.memory.language.vocabulary import are_rivals
from diary.memory.record import ACTIVE, CHOICE_TYPES, Memory
from diary.memory.search import Link, Selection
from diary.store.database import one_of
from diary.store.tables import memories, memory_cues, memory_links
from diary.words import fold

TOOL, LIBRARY, FILE = "tool", "library", "file"
USES, FORBIDS, MENTIONS = "uses", "forbids", "mentions"
READ_CHARS, MOST_NAMES, NAME_CHARS = 2_000, 12, 80

# Rivals that are ways of writing, and no software.
_STYLES = frozenset(
    """tabs spaces singlequotes doublequotes 2spaces 4spaces crlf lf camelcase snakecase kebabcase pascalcase
    defaultexports namedexports relativeimports absoluteimports esm commonjs rebase mergecommits rest english czech
    german chinese""".split()
)
_LIBRARY_TOPICS = frozenset({"http", "api", "dates", "frontend", "styling", "validation", "files"})
_TOOLS = frozenset(
    """git npx deno cmake bazel kubectl kubernetes terraform ansible nginx redis systemd curl jq tsc tox alembic clippy
    rustfmt gofmt shellcheck ffmpeg webpack turborepo storybook""".split()
)
_LIBRARIES = frozenset(
    """lodash numpy pandas polars scipy matplotlib pytorch tensorflow pydantic starlette celery jinja2 boto3 serde tokio
    jquery nextjs prisma drizzle typeorm sequelize knex sqlalchemy peewee""".split()
)
_SPELLED = {"datefns": "date-fns", "ospath": "os.path", "styledcomponents": "styled-components"}
_SPELLED |= {"cssmodules": "css-modules"}
_CHOOSING = frozenset("use using uses prefer pouzivej pouzivame nepouzivej".split())
_SHELL = frozenset("cd export echo sudo env set source if for from import def class const let return select".split())

_ADDRESS = re.compile(r"https?://\S+|(?<!\S)\S[^\s@]*+@\S+\.\w+")
_FILE = re.compile(
    r"(?<![\w./~-])(?:[\w.~-]{1,60}/){0,8}(?:[\w.-]{0,60}\w\.(?:py|pyi|[cm]?[jt]sx?|json|toml|ya?ml|md|rst|txt|lock|cfg"
    r"|ini|conf|sh|sql|rs|go|mod|java|kt|rb|php|cs|cpp|hpp|swift|html|s?css|vue|svelte|xml|csv|proto|tf)"
    r"|Makefile|Dockerfile|Justfile|Gemfile|\.(?:env|gitignore|editorconfig|\w{2,20}rc)(?:\.\w{1,20})?)(?![\w/-]|\.\w)"
)
_NOT_A_FILE = re.compile(r"(?:node|next|nuxt|vue|react|moment|day|express|three|chart|d3)\.js", re.IGNORECASE)
_COMMAND = re.compile(r"`(?:\$ )?([a-z][a-z0-9-]{1,30}) +[-.\w][^`\n]*`")
_PACKAGE = r"(@?[a-z][\w.-]{0,40}\w(?:/[a-z][\w-]{0,40})?)"
_INSTALLED = re.compile(
    rf"`(?:npm|pnpm|yarn|bun|pip|uv|uv pip|poetry|cargo|gem) (?:add|install|i) (?:-D |--dev )?{_PACKAGE}"
    rf"|`{_PACKAGE}` (?:library|package|crate|gem)\b|(?<![\w/])(@[a-z][\w-]{{0,40}}/[a-z][\w-]{{0,40}})"
)
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n")
_REPLACED = re.compile(
    r"\breplaced (\S+) (?:with|by) (\S+)|\b(?:switched|migrated|moved)\b[^.\n]{0,40}? from (\S+) to (\S+)",
    re.IGNORECASE,
)

REPLACES, WITH = "replaces", "mentioned with"
MOST_NODES, MOST_EDGES, MOST_LINKS, MOST_NEIGHBOURS = 40, 60, 30, 20


@dataclass(frozen=True, order=True)
class Name:
    label: str
    kind: str


@dataclass(frozen=True)
class Said:
    names: tuple[tuple[Name, str], ...]
    """Each with `uses`, `forbids` or `mentions`."""
    replacing: tuple[tuple[Name, Name], ...]
    """The new one, and the old."""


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


def names(text: str) -> list[Name]:
    text = _ADDRESS.sub(" ", text[:READ_CHARS])
    files = [path for path in _FILE.findall(text) if not _NOT_A_FILE.fullmatch(path)]
    rest = _FILE.sub(lambda path: path[0] if _NOT_A_FILE.fullmatch(path[0]) else " file ", text)
    kinds = {_SPELLED.get(word, word): _known()[word] for word in _known_in(rest)}
    for program in _COMMAND.findall(text):
        if program not in _SHELL:
            kinds.setdefault(program, _known().get(program, TOOL))
    for groups in _INSTALLED.findall(text):
        kinds.setdefault("".join(groups), _known().get("".join(groups), LIBRARY))
    kinds |= {path.removeprefix("./"): FILE for path in files}
    return [Name(label, kind) for label, kind in kinds.items() if len(label) <= NAME_CHARS][:MOST_NAMES]


@lru_cache(maxsize=2048)
def said(text: str, is_rule: bool) -> Said:
    """Find the tools, libraries and files that a text names, and what it says of each. When unsure, a mention."""
    roles = dict.fromkeys(names(text), MENTIONS)
    replacing = []
    # A decision's reasons and alternatives follow its first line, and choose nothing.
    stated = re.split(r"\n(?:Reasons|Alternatives): ", text[:READ_CHARS])[0]
    for sentence in _SENTENCE.split(stated) if roles else ():
        here = [name for name in names(sentence) if name in roles and name.kind != FILE]
        if not here:
            continue
        used, banned = _sides(sentence, here) if is_rule else ([], [])
        roles |= dict.fromkeys(used, USES) | dict.fromkeys(banned, FORBIDS)
        for new in used:
            replacing += [(new, old) for old in banned if len(used) == 1 or are_rivals(_word(new), _word(old))]
        for groups in _REPLACED.findall(sentence):
            olds, news = ([name for name in names(f"use {word}") if name in here] for word in filter(None, groups))
            replacing += [(new, old) for new in news for old in olds if new != old]
    return Said(tuple(roles.items()), tuple(dict.fromkeys(replacing)))


def draw(
    home: Home, caller: Caller, workspace: str | None, about: str = "", scope: str | None = None, offset: int = 0
) -> Graph:
    """Draw the graph of the active memories that apply in the workspace; with `about`, of those that name it.

    A caller that pages through a name's memories gives its `offset`, so that the reading reaches that far.
    """
    limits.check_page(1, offset)
    limits.check_label(about, "name")
    with home.db.read() as conn:
        among = search.condition(conn, caller, Selection(workspace, status=ACTIVE, scope=scope), home.now())
        if workspace not in (None, drafts.EVERY):
            among &= memories.c.id.not_in(_overridden(among))
        if about := about.strip():
            # So that "PostgreSQL" finds what is drawn as "postgres".
            wanted = {fold(about), *(fold(name.label) for name in names(f"use {about}")[:1])}
            pool = search.newest(conn, among, or_(*map(_naming, wanted)), most=search.READ + offset)
            read = [one for one in pool if any(_is_called(name, wanted) for name, _ in _said_by(one).names)]
        else:
            read = pool = search.newest(conn, among)
        links = _links(conn, read)
    nodes, edges = _nodes(read), _edges(read)
    shown = {node.name for node in nodes[:MOST_NODES]}
    between = [edge for edge in edges if edge.source in shown and edge.target in shown]
    capped = len(pool) >= search.READ + (offset if about else 0)
    partial = capped or len(nodes) > MOST_NODES or len(between) > MOST_EDGES or len(links) > MOST_LINKS
    activity.read("memory", *(memory.id for memory in read))
    return Graph(nodes[:MOST_NODES], between[:MOST_EDGES], links[:MOST_LINKS], read, partial, capped)


def around(home: Home, caller: Caller, memory_id: int) -> Neighbourhood:
    with home.db.read() as conn:
        memory = record.load(conn, caller, memory_id)
        own = [name for name, _ in _said_by(memory).names]
        among = and_(visible(caller, memories, memory.audience.scope), record.IN_FORCE, memories.c.id != memory.id)
        if memory.workspace:
            among &= record.applying_in(memory.workspace)
        older = (search.newest(conn, among, _naming(name.label), most=2 * MOST_NEIGHBOURS) for name in own)
        pool = sorted({other for found in older for other in found}, key=lambda other: -other.id)
        links = search.links(conn, caller, memory_id)[-MOST_LINKS:]
    shares = [(other, [name for name, _ in _said_by(other).names if name in own]) for other in pool]
    sharing = sorted((pair for pair in shares if pair[1]), key=lambda pair: -len(pair[1]))[:MOST_NEIGHBOURS]
    activity.read("memory", memory.id, *(link.other.id for link in links), *(other.id for other, _ in sharing))
    return Neighbourhood(memory, _said_by(memory), links, sharing)


def _sides(sentence: str, here: list[Name]) -> tuple[list[Name], list[Name]]:
    """Split a sentence's names into the used and the banned. "Never run pytest in parallel" does not ban pytest."""
    rule = agreement.stance(sentence)
    banned = [name for name in here if any(_is_term(name, term) for term in rule.forbids)]
    used = [name for name in here if name not in banned and any(_is_term(name, term) for term in rule.favours)]
    outright = all(any(_is_term(name, term) for name in banned) for term in rule.forbids)
    qualified = re.search(r"\b(?:without|unless|before|after|bez)\b", sentence) or (rule.context and not used)
    return used, banned if outright and not qualified else []


def _is_term(name: Name, term: str) -> bool:
    """Whether a stance's term, which is a stem, is this name."""
    word = _word(name)
    return word.startswith(term) and len(word) - len(term) <= (2 if len(term) > 2 else 0)


def _word(name: Name) -> str:
    return re.sub(r"[-.]", "", name.label)


def _known_in(text: str) -> Iterator[str]:
    """Yield the known names. An everyday word counts only in code, after a word that chooses, or beside a rival."""
    words = vocabulary.split_words(text)
    present = [word for word in dict.fromkeys(words) if word in _known()]
    marked = {fold(word) for word in re.findall(r"(?:`|(?<=[a-z,] )(?=[A-Z]))(\w+)", text)} if present else set()
    chosen = {word for before, word in pairwise(words) if before in _CHOOSING}
    for word in present:
        rivalled = any(are_rivals(word, other) for other in present)
        if word not in software.EVERYDAY or rivalled or word in marked or word in chosen:
            yield word


@cache
def _known() -> dict[str, str]:
    kinds = {
        name: LIBRARY if topic in _LIBRARY_TOPICS else TOOL
        for topic, rivals in vocabulary.table(software.RIVALS)
        for name in rivals.split()
        if name not in _STYLES
    }
    return kinds | dict.fromkeys(_TOOLS, TOOL) | dict.fromkeys(_LIBRARIES, LIBRARY)


def _said_by(memory: Memory) -> Said:
    return said(memory.text[:READ_CHARS], memory.type in CHOICE_TYPES)


def _naming(label: str) -> ColumnElement[bool]:
    """Select the memories, of any age, that have the words of a name. Some have the words and not the name."""
    having = select(memory_cues.c.memory_id)
    others = dict(vocabulary.table(software.SPELLINGS)).get(re.sub(r"[-.]", "", label))
    spelled = (
        and_(true(), *(memories.c.id.in_(having.where(memory_cues.c.cue == word)) for word in cues.of_words(form)[:4]))
        for form in (label, *(others.split(", ") if others else ()))
    )
    return or_(*spelled)


def _overridden(among: ColumnElement[bool]) -> Select[int]:
    """Select the global rules to which the workspace has an exception."""
    exceptions = select(memories.c.id).where(among).correlate(None)
    link = memory_links.c
    return select(link.to_id).where(link.relation == "overrides", link.from_id.in_(exceptions))


def _is_called(name: Name, wanted: set[str]) -> bool:
    return not wanted.isdisjoint((fold(name.label), fold(name.label).rpartition("/")[2]))


def _nodes(read: Sequence[Memory]) -> list[Node]:
    naming: dict[Name, list[int]] = defaultdict(list)
    roles: dict[Name, str] = {}
    for memory in read:
        for name, role in _said_by(memory).names:
            naming[name].append(memory.id)
            if role in (USES, FORBIDS):
                roles.setdefault(name, role)
    nodes = [Node(name, roles.get(name, MENTIONS), tuple(ids)) for name, ids in naming.items()]
    return sorted(nodes, key=lambda node: (-len(node.memories), node.name not in roles, node.name))


def _edges(read: Sequence[Memory]) -> list[Edge]:
    found: dict[tuple[Name, str, Name], list[int]] = defaultdict(list)
    for memory in read:
        said = _said_by(memory)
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
