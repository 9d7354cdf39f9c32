"""`memory_search`: reading the coding memory."""

import json
from contextlib import closing
from datetime import datetime
from itertools import islice

from diary import limits
from diary.agent_context import packs
from diary.dates.arguments import parse_window
from diary.errors import BadInput
from diary.journal import wording
from diary.mcp_tools.memory import place_of
from diary.mcp_tools.toolkit import Call, Param, Tool
from diary.memory import drafts, memories, portable, repos
from diary.memory import graph as memory_graph
from diary.memory import search as memory_search
from diary.memory import tasks as upkeep_tasks
from diary.memory import topics as topic_map
from diary.memory import wording as memory_wording
from diary.memory.quality import assess
from diary.memory.record import Memory
from diary.transcripts import history as work_history
from diary.transcripts import review
from diary.transcripts import search as past_search
from diary.transcripts import wording as past_wording
from diary.words import counted, one_line

# Of a budget, this much is kept for the lines that say what was left out.
NOTES_TOKENS = 25


def search(
    call: Call,
    query: str = "",
    workspace: str = "",
    type: str = "",
    tags: str = "",
    status: str = "",
    importance: int = 0,
    since: str = "",
    until: str = "",
    limit: int = 0,
    offset: int = 0,
    budget: int = 0,
    scope: str | None = None,
) -> str:
    if not 0 <= budget <= packs.MOST_BUDGET:
        raise BadInput(f"budget must be from 1 to {packs.MOST_BUDGET:,} tokens.")
    home, where = call.home, place_of(call, workspace)
    repos.scan_if_due(home, call.caller, where)
    name = where.to_read(workspace)
    selection = memory_search.Selection(name, type, tags, status, importance, since, until, scope)
    limit = limit or home.config.search_result_limit
    found = memory_search.search_memories(home, call.caller, query if query.strip() else None, selection, limit, offset)
    wider = (
        f" in {one_line(name, 120)} or among the global ones; workspace=* covers all" if name and name != "*" else ""
    )
    past: list[str] = []
    more_past, reduced, now = 0, found.reduced, home.now()
    # Past work has no type, tags, status or importance, is in no scope, and belongs to a project.
    if query.strip() and name and not (type or tags or status or importance or offset or scope not in (None, "", "*")):
        only = name if workspace and name != drafts.EVERY else None
        share = max(budget - NOTES_TOKENS, 0) // (2 if found.memories else 1) if budget else past_wording.BUDGET
        first, last = parse_window(since, until, now)
        work = past_search.search_turns(
            home, call.caller, query, limit, only=only, near=where.name, since=first, until=last
        )
        past = past_wording.within(work.turns, share, now.tzinfo, "action=past id={}")
        more_past, reduced = len(work.turns) - len(past), reduced or work.reduced
    blocks = []
    room = (3 * (budget - NOTES_TOKENS) if budget else wording.BUDGET) - sum(len(block.encode()) + 2 for block in past)
    for memory in found.memories:
        block = _block(memory, now)
        if (room := room - len(block.encode() if budget else block) - 2) < 0:
            break
        blocks.append(block)
    notes = [
        wording.more(offset, len(blocks), found.total) if blocks or not found.memories else "",
        found.caution(),
        f"{counted(len(found.memories), 'memory')} did not fit the budget." if found.memories and not blocks else "",
        f"{more_past} more from past work did not fit the budget." if more_past else "",
        "" if found.memories or past or more_past or offset else f"No memory matches{wider}.",
        f"(Search was by {reduced}.)" if reduced else "",
    ]
    reply = wording.paragraphs(*blocks, *past, *notes) or f"No memory matches{wider}."
    return reply.encode()[: 3 * budget].decode(errors="ignore") if budget else reply


def get(call: Call, id: int, revision: int = 0) -> str:
    found, now = memory_search.get_detail(call.home, call.caller, id), call.home.now()
    text = memories.revision_of(found.history, found.memory, revision) if revision else found.memory.text
    lines = [found.memory.heading(now), wording.inert(text), f"--- End of memory #{id} ---"]
    return "\n".join(lines + memory_wording.detail(found, now))[: wording.BUDGET]


def compile(call: Call, query: str = "", workspace: str = "", budget: int = 0, scope: str | None = None) -> str:
    where = place_of(call, workspace)
    repos.scan_if_due(call.home, call.caller, where)
    return packs.compile_pack(call.home, call.caller, where.name, query, budget or packs.BUDGET, scope=scope).text


def quality(call: Call, workspace: str = "", scope: str | None = None) -> str:
    found = assess(call.home, call.caller, place_of(call, workspace).name, scope)
    return "\n".join(memory_wording.quality_report(found))


def workspaces(call: Call, scope: str | None = None) -> str:
    counts = sorted(memory_search.workspace_counts(call.home, call.caller, scope).items(), key=lambda item: -item[1])
    lines = [f"{one_line(name or drafts.GLOBAL, 150)}: {counted(count, 'memory')}" for name, count in counts[:100]]
    return "\n".join(lines) or "There are no memories yet."


def export(call: Call, workspace: str = "", offset: int = 0, scope: str | None = None) -> str:
    limits.check_page(1, offset)
    name = place_of(call, workspace).name if workspace else drafts.EVERY
    lines: list[str] = []
    room = wording.BUDGET
    with closing(portable.records(call.home, call.caller, scope, name)) as records:
        for record in islice(records, offset, None):
            line = json.dumps(record, ensure_ascii=False)
            if (room := room - len(line) - 1) < 0:
                if not lines:
                    raise BadInput(
                        f"The memory at offset={offset} is too long for a reply. Use `recall memory export`."
                    )
                return "\n".join([*lines, "", f"For more, pass offset={offset + len(lines)}."])
            lines.append(line)
    return "\n".join(lines) or "There are no memories to export."


def past(call: Call, id: int, offset: int = 0) -> str:
    heading, text = past_wording.whole(past_search.get(call.home, call.caller, id), call.home.now().tzinfo)
    return wording.text_page(f"{heading}\n{wording.inert(text)}", offset)


def history(call: Call, workspace: str = "", limit: int = 0, offset: int = 0) -> str:
    sessions = work_history.sessions(call.home, call.caller, place_of(call, workspace).name, limit or 10, offset)
    shown = wording.fitting([past_wording.session(session) for session in sessions])
    has_more = len(sessions) == (limit or 10) or len(shown) < len(sessions)
    more = f"For more, pass offset={offset + len(shown)}." if has_more else ""
    return wording.paragraphs("\n".join(shown), more) or "There is no past work here. workspace=* covers all projects."


def queue(call: Call, workspace: str = "", status: str = "", limit: int = 0, offset: int = 0) -> str:
    page = review.queue(call.home, call.caller, place_of(call, workspace).name, status, limit or 10, offset)
    zone = call.home.now().tzinfo
    shown = wording.fitting([past_wording.item(item, zone) for item in page.items])
    nothing = f"No item is {status or 'unreviewed'} here. workspace=* covers all projects."
    return wording.paragraphs(*shown, wording.more(offset, len(shown), page.total)) or nothing


def topics(call: Call, query: str = "", workspace: str = "", offset: int = 0, scope: str | None = None) -> str:
    limits.check_page(1, offset)
    name = place_of(call, workspace).to_read(workspace)
    if query.strip():
        sources = topic_map.sources_of(call.home, call.caller, name, query, scope)
        return "\n".join(memory_wording.topic(sources, query, offset))
    found = topic_map.of(call.home, call.caller, name, scope)
    return "\n".join(memory_wording.topics(found, call.home.now()))


def graph(
    call: Call, id: int = 0, query: str = "", workspace: str = "", offset: int = 0, scope: str | None = None
) -> str:
    if id and query.strip():
        raise BadInput("Give id for a memory's neighbours, or query for a tool, library or file, not both.")
    if id:
        lines = memory_wording.neighbours(memory_graph.around(call.home, call.caller, id))
    else:
        drawn = memory_graph.draw(
            call.home, call.caller, place_of(call, workspace).to_read(workspace), query, scope, offset
        )
        lines = memory_wording.graph(drawn, query, offset)
    return "\n".join(lines)[: wording.BUDGET]


def tasks(call: Call, workspace: str = "", scope: str | None = None) -> str:
    pending = upkeep_tasks.pending(call.home, call.caller, place_of(call, workspace).to_read(workspace), scope)
    worded = []
    for task in pending:
        originals = (f"--- Memory #{memory.id} ---\n{wording.inert(memory.text)}" for memory in task.originals)
        worded.append("\n".join([f"Task {task.id}: {upkeep_tasks.ASKS[task.kind]}", *originals]))
    if not (blocks := wording.fitting(worded)):
        return "No task is waiting."
    how = "Answer each with the memory tool: action=answer, task and content. If they are better left, action=skip."
    return wording.paragraphs(*blocks, f"{how} More follow once these are done." if len(blocks) < len(pending) else how)


def _block(memory: Memory, now: datetime) -> str:
    text, marks = memory.text, memory.marks()
    if len(text) > limits.WHOLE_CHARS:
        marks.append(f"the start of {len(text):,} characters; action=get id={memory.id} has all")
        text = f"{text[: wording.EXCERPT].rstrip()}…"
    return f"{memory.heading(now)}\n{wording.inert(text)}\n({'; '.join(marks)})"


TOOL = Tool(
    name="memory_search",
    title="Search coding memory",
    family="memory",
    description=(
        "Find what earlier coding sessions learned: rules, commands, decisions, gotchas. Ask before you start a task "
        "or choose a tool.\n"
        "search (default): by question, in memories and past sessions (was this fixed before?); "
        "without query, the newest. get: id, with evidence, links and history. "
        "compile: a context pack for the repo, or for query; empty if nothing is relevant. "
        "quality: stage, score, contradictions.\n"
        "past: id, a turn of past work whole. history: sessions in this repo. queue: their items to review.\n"
        "topics: its themes; query opens one. "
        "graph: tools, libraries and files; with id or a name as query, its neighbours. "
        "tasks: merges and summaries for you to write."
    ),
    params={
        "query": Param(str),
        "id": Param(int),
        "workspace": Param(str, "Default: this repo and global. * for all"),
        "type": Param(str),
        "tags": Param(str),
        "status": Param(str, "candidate, rejected, superseded, forgotten, all"),
        "importance": Param(int, "At least"),
        "since": Param(str, "A date, or 3h"),
        "until": Param(str),
        "limit": Param(int),
        "offset": Param(int),
        "budget": Param(int, "Tokens"),
        "revision": Param(int),
        "scope": Param(str, "Owner only"),
    },
    actions={
        action.__name__: action
        for action in (search, get, compile, quality, workspaces, export, past, history, queue, topics, graph, tasks)
    },
    read_only=True,
    owner_only=("scope",),
)
