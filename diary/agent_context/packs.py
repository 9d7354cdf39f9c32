"""Context packs: the memories that an agent should know, as Markdown within a hard budget.

A pack ends up in transcripts and repos, so it is compiled at the coding or a scoped level, whoever asks.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from itertools import chain, zip_longest
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, and_, func, select, update

from diary import limits
from diary.access import activity, scopes
from diary.access.caller import Caller, visible
from diary.errors import BadInput, StoreError
from diary.files import replace_text
from diary.home import Home
from diary.memory import cues, drafts, record, relevance, repos
from diary.memory.capture import agreement
from diary.memory.language import vocabulary
from diary.memory.notices import HEADING
from diary.memory.places import Place
from diary.memory.reconciling import MOST_RIVALS, SCAN
from diary.memory.record import ACTIVE, CHOICE_TYPES, Memory
from diary.search.request import Among, Request
from diary.store.database import one_of
from diary.store.tables import memories, memory_cues, memory_links
from diary.transcripts import history
from diary.words import counted, fold, one_line, tokens


# Scanned commands that run a tool which the person has ruled out: `npm test`, after "use pnpm, not npm". They are left
# out as a pack is made, and not superseded, so that they are back as soon as the rule is gone.
def narrowed(conn: Connection, among: ColumnElement[bool]) -> ColumnElement[bool]:
    scanned = record.where(conn, among, memories.c.type == "command", memories.c.source == SCAN)
    gone = {memory.id for memory in scanned} - {memory.id for memory in upheld(conn, among, scanned)}
    return and_(among, memories.c.id.not_in(gone)) if gone else among


def upheld(conn: Connection, among: ColumnElement[bool], these: Sequence[Memory]) -> list[Memory]:
    """Those that no rule in `among` overrules."""
    tools = {memory.id: _tools(memory) for memory in these}
    ruled_out = {tool for tool in set().union(*tools.values()) if _is_ruled_out(conn, among, tool)}
    return [memory for memory in these if ruled_out.isdisjoint(tools[memory.id])]


def _tools(memory: Memory) -> set[str]:
    if (memory.source, memory.type) != (SCAN, "command"):
        return set()
    return set(" ".join(re.findall("`(.*?)`", memory.text)).split()) & vocabulary.rival_groups().keys()


def _is_ruled_out(conn: Connection, among: ColumnElement[bool], tool: str) -> bool:
    choice = f"use {tool}"
    near = select(memory_cues.c.memory_id).where(one_of(memory_cues.c.cue, cues.of_stance(choice)))
    # As an EXISTS, so that SQLite starts from the cues and not from the whole workspace.
    taught = memories.c.id == memory_cues.c.memory_id, memories.c.source != SCAN, memories.c.type.in_(CHOICE_TYPES)
    ids = conn.scalars(near.where(select(1).where(*taught, among).exists()).limit(MOST_RIVALS)).all()
    return any(agreement.relation(rule.text, choice) == "reversed" for rule in record.in_order(conn, ids))


BUDGET, MOST_BUDGET = 800, 6_000
MOST_FOR_A_PROMPT = 5
# A pack is full once this many lines in a row have not fitted.
MOST_MISSES = 8
LINE_CHARS, SHORTEST_LINE = 400, 60
# Markdown reads these as a heading, a code block or HTML even at the start of a list item.
_OPENS_A_BLOCK = re.compile(r"#+ |```|~~~|<")
RECENT_WORK = 0
"""Stands for that section among the ids of what a session has been shown."""


@dataclass(frozen=True)
class Section:
    title: str
    types: tuple[str, ...]
    most: int


SECTIONS = (
    Section("Rules", ("rule", "preference", "requirement"), 200),
    Section("Commands", ("command",), 12),
    Section("Gotchas", ("gotcha",), 20),
    Section("Decisions", ("decision",), 20),
    Section("Notes", ("pattern", "todo", "note"), 20),
    Section("History", ("summary",), 2),
)


@dataclass(frozen=True)
class Pack:
    text: str
    """Empty when nothing is relevant, or nothing fits."""
    memories: list[Memory]
    """Most important first."""
    left_out: int
    has_recent_work: bool = False

    def as_json(self) -> dict[str, object]:
        ids = [memory.id for memory in self.memories]
        return {"context": self.text, "tokens": tokens(self.text), "ids": ids, "left_out": self.left_out}


def compile_pack(
    home: Home,
    caller: Caller,
    workspace: str | None,
    prompt: str = "",
    budget: int = BUDGET,
    *,
    scope: str | None = None,
    counts_as_use: bool = True,
) -> Pack:
    """For a workspace, or with `prompt` for that task. Unlike a hook, it asks the model too."""
    reader, now = caller.lowered(scope), home.clock()
    limits.check_query(prompt)
    drafts.checked_workspace(workspace)
    if not 1 <= budget <= MOST_BUDGET:
        raise BadInput(f"budget must be from 1 to {MOST_BUDGET:,} tokens.")
    by_meaning = _by_meaning(home, reader, workspace, prompt) if prompt.strip() else []
    with home.db.read() as conn:
        scopes.require_known(conn, scope)
        if not prompt.strip():
            return for_workspace(conn, reader, workspace, now, budget)
        pack = for_prompt(conn, reader, workspace, prompt, now, budget, also=by_meaning)
    if pack.memories and counts_as_use:
        with suppress(StoreError), home.db.write(wait=0) as conn:
            mark_used(conn, pack, now)
    return pack


def for_workspace(
    conn: Connection, reader: Caller, workspace: str | None, now: datetime, budget: int, shown: Collection[int] = ()
) -> Pack:
    """The sections take turns, and rules take three, so that a hundred rules cannot crowd out the test command."""
    among = narrowed(conn, _applying(reader, workspace))
    weight = relevance.weight(now) * func.iif(memories.c.workspace.is_(None), 0.9, 1.0)
    columns: list[Sequence[int]] = []
    for section in SECTIONS:
        # The history is the latest, whatever its importance.
        order = memories.c.saved_at if section is SECTIONS[-1] else weight
        best = select(memories.c.id).where(among, memories.c.type.in_(section.types))
        columns.append(conn.scalars(best.order_by(order.desc(), memories.c.id.desc()).limit(section.most)).all())
    rules, *others = columns
    turns = chain.from_iterable(zip_longest(rules[::3], rules[1::3], rules[2::3], *others))
    ids = [number for number in turns if number][: budget // 8 + 1]
    total = conn.scalar(select(func.count()).where(among)) or 0
    line = history.for_pack(conn, reader, workspace)
    # It never takes more than a quarter of the budget from the memories.
    recent = f"\n## Recent work\n{line}" if line and 4 * tokens(line) <= budget else ""
    budget -= tokens(recent)
    pack = _unseen(_fit(record.in_order(conn, ids), total, budget), shown, budget)
    if not recent or RECENT_WORK in shown:
        return pack
    return replace(pack, text=(pack.text or HEADING) + recent, has_recent_work=True)


def for_prompt(
    conn: Connection,
    reader: Caller,
    workspace: str | None,
    prompt: str,
    now: datetime,
    budget: int,
    shown: Collection[int] = (),
    also: Sequence[int] = (),
) -> Pack:
    among = _applying(reader, workspace)
    ranked = dict.fromkeys([*also[:1], *relevance.about(conn, among, prompt, now), *also])
    best = upheld(conn, among, record.in_order(conn, ranked, among))[:MOST_FOR_A_PROMPT]
    return _unseen(_fit(best, len(best), budget), shown, budget)


def mark_used(conn: Connection, pack: Pack, now: datetime) -> None:
    """Only for a prompt's pack. If being shown at the start counted, the same few would be shown for ever."""
    ids = (memory.id for memory in pack.memories)
    conn.execute(update(memories).where(one_of(memories.c.id, ids)).values(used_at=now))


@lru_cache(maxsize=64)  # building it takes longer than running it
def _applying(reader: Caller, workspace: str | None) -> ColumnElement[bool]:
    own = memories.alias("own")
    overridden = select(memory_links.c.to_id).where(
        memory_links.c.relation == "overrides",
        select(1)
        .where(
            own.c.id == memory_links.c.from_id,
            own.c.workspace == workspace,
            own.c.status == ACTIVE,
            own.c.trashed_at.is_(None),
            visible(reader, own),
        )
        .exists(),
    )
    return and_(
        visible(reader, memories), record.IN_FORCE, record.applying_in(workspace), memories.c.id.not_in(overridden)
    )


def _by_meaning(home: Home, reader: Caller, workspace: str | None, prompt: str) -> list[int]:
    with home.db.read() as conn:
        refs = conn.scalars(select(memories.c.id).where(_applying(reader, workspace))).all()
    ranking = home.search.find(reader, Request(prompt, {record.KIND: Among(None, refs)}, choosy=True))
    # By keywords alone, any shared word would pass.
    return [hit.ref for hit in ranking.answers[:2]] if not ranking.reduced else []


def _unseen(pack: Pack, shown: Collection[int], budget: int) -> Pack:
    """The best are chosen before those already shown are dropped, or asking again would dredge up weaker ones."""
    new = [memory for memory in pack.memories if memory.id not in shown]
    activity.read("memory", *(memory.id for memory in new))
    return pack if new == pack.memories else _fit(new, len(new), budget)


def _fit(ranked: Sequence[Memory], total: int, budget: int) -> Pack:
    lines: list[tuple[Memory, str]] = []
    misses = 0
    for memory in ranked:
        if misses > MOST_MISSES:
            break
        misses += 1
        # Only the first is cut further to fit: a few words of a rule may say the opposite of the whole.
        for width in (LINE_CHARS,) if lines else range(LINE_CHARS, SHORTEST_LINE - 1, -20):
            tried = [*lines, (memory, _line(memory, width))]
            if tokens(_render(tried, total - len(tried))) <= budget:
                lines, misses = tried, 0
                break
    text = _render(lines, total - len(lines)) if lines else ""
    return Pack(text, [memory for memory, _ in lines], total - len(lines))


def _line(memory: Memory, width: int) -> str:
    whole = " ".join(memory.text.split())
    text = one_line(whole, width)
    name = f"#{memory.id}" if text == whole else f"cut: read #{memory.id} with memory_search"
    escape = "\\" if _OPENS_A_BLOCK.match(text) else ""
    return f"- {escape}{text} ({name})"


def _render(lines: Sequence[tuple[Memory, str]], left_out: int) -> str:
    parts = [HEADING]
    for section in SECTIONS:
        if own := [line for memory, line in lines if memory.type in section.types]:
            parts += [f"## {section.title}", *own]
    return "\n".join(parts + [f"({counted(left_out, 'memory')} left out: memory_search has all.)"] * bool(left_out))


# A context pack as a file in its repo, for agents that have no hooks.
PUBLISHED = Path(".recall/context.md")
GENERATED = "<!-- Generated by `recall memory publish`, which overwrites any change made here. -->"


def publish(home: Home, caller: Caller, where: Place, budget: int = BUDGET) -> tuple[Path, Pack]:
    name, root = where.local("publish")
    file = root / PUBLISHED
    # A cloned repo decides where its links lead.
    if file.parent.is_symlink() or file.is_symlink():
        raise BadInput(f"{file} or its folder is a link, so nothing was written. Remove the link.")
    if file.parent.resolve() == home.config_file.folder.resolve():
        raise BadInput(f"{file.parent} is Recall's own folder, so nothing was written. Run this in a repo.")
    repos.scan_if_due(home, caller, where)
    pack = compile_pack(home, caller, name, budget=budget)
    try:
        if file.exists() and not file.read_bytes().startswith(GENERATED.encode()):
            raise BadInput(f"{file} was not written by Recall, so it was left alone. Move it away first.")
        file.parent.mkdir(exist_ok=True)
        replace_text(file, f"{GENERATED}\n{pack.text}\n")
        ignore = file.with_name(".gitignore")
        if not ignore.exists() and not ignore.is_symlink():
            ignore.write_text(f"{file.name}\n{ignore.name}\n")
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}.") from None
    return file, pack


def notice(file: Path, pack: Pack) -> str:
    return f"Wrote {counted(len(pack.memories), 'memory')} to {file}."


# Runs retrieval cases: for each prompt, what its pack must and must not say.
class Case(drafts.Payload):
    name: str = ""
    workspace: str | None = None
    query: str = ""
    budget: int = BUDGET
    all_of: tuple[str, ...] = ()
    any_of: tuple[str, ...] = ()
    none_of: tuple[str, ...] = ()
    empty: bool = False


@dataclass(frozen=True)
class Result:
    name: str
    faults: list[str]
    rank: int | None
    """Of the first memory with a wanted text: 0 if there is none, and None if the case wants none."""


def cases(text: str, what: str) -> list[Case]:
    values = list(drafts.items(text, what))
    if len(values) == 1 and isinstance(values[0], dict) and isinstance(values[0].get("cases"), list):
        values = values[0]["cases"]
    found = [drafts.checked(Case, value, f"Case {number}") for number, value in enumerate(values, 1)]
    if not found:
        raise BadInput(f"{what} has no cases.")
    for number, case in enumerate(found, 1):
        if not (case.all_of or case.any_of or case.none_of or case.empty):
            raise BadInput(f"Case {number} cannot fail. Give it all_of, any_of, none_of or empty.")
    return found


def run(home: Home, caller: Caller, case: Case, workspace: str | None) -> Result:
    pack = compile_pack(home, caller, workspace, case.query, case.budget, counts_as_use=False)
    texts = [fold(memory.text) for memory in pack.memories]

    def rank(wanted: str) -> int:
        return next((at for at, text in enumerate(texts, 1) if fold(wanted) in text), 0)

    faults = [f"lacks {text!r}" for text in case.all_of if not rank(text)]
    faults += [f"has {text!r}" for text in case.none_of if rank(text)]
    if case.any_of and not any(map(rank, case.any_of)):
        faults.append(f"lacks each of {', '.join(map(repr, case.any_of))}")
    if case.empty and texts:
        faults.append("is not empty")
    wanted = [*case.all_of, *case.any_of]
    first = min(filter(None, map(rank, wanted)), default=0) if wanted else None
    return Result(case.name or case.query or "(the workspace's pack)", faults, first)


def mean_reciprocal_rank(results: list[Result]) -> float | None:
    ranks = [result.rank for result in results if result.rank is not None]
    return round(sum(1 / rank for rank in ranks if rank) / len(ranks), 3) if ranks else None
