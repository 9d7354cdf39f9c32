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

from sqlalchemy import ColumnElement, Connection, and_, func, select, update

from diary import limits
from diary.access import activity, scopes
from diary.access.caller import Caller, visible
from diary.errors import BadInput, StoreError
from diary.home import Home
from diary.memory import drafts, record
from diary.memory.context import overruled_commands, relevance
from diary.memory.record import ACTIVE, Memory
from diary.memory.transcripts import history
from diary.memory.wording import HEADING
from diary.search.request import Among, Request
from diary.store.database import one_of
from diary.store.memory_tables import memories, memory_links
from diary.words import counted, one_line, tokens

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
    among = overruled_commands.narrowed(conn, _applying(reader, workspace))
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
    best = overruled_commands.upheld(conn, among, record.in_order(conn, ranked, among))[:MOST_FOR_A_PROMPT]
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
