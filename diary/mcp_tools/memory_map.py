"""The actions of the two memory tools that map the memories and keep them up."""

from diary import limits
from diary.backup import upkeep as daily_upkeep
from diary.errors import BadInput
from diary.journal import wording
from diary.mcp_tools.toolkit import Call
from diary.memory import graph as graph_map
from diary.memory import places
from diary.memory import tasks as upkeep_tasks
from diary.memory import topics as topic_map
from diary.memory import wording as memory_wording


def topics(call: Call, query: str = "", workspace: str = "", offset: int = 0, scope: str | None = None) -> str:
    limits.check_page(1, offset)
    name = _workspace(call, workspace)
    if query.strip():
        return "\n".join(
            memory_wording.topic(topic_map.sources_of(call.home, call.caller, name, query, scope), query, offset)
        )
    found = topic_map.of(call.home, call.caller, name, scope)
    return "\n".join(memory_wording.topics(found, call.home.now()))


def graph(
    call: Call, id: int = 0, query: str = "", workspace: str = "", offset: int = 0, scope: str | None = None
) -> str:
    if id and query.strip():
        raise BadInput("Give id for a memory's neighbours, or query for a tool, library or file, not both.")
    if id:
        lines = memory_wording.neighbours(graph_map.around(call.home, call.caller, id))
    else:
        drawn = graph_map.draw(call.home, call.caller, _workspace(call, workspace), query, scope, offset)
        lines = memory_wording.graph(drawn, query, offset)
    return "\n".join(lines)[: wording.BUDGET]


def tasks(call: Call, workspace: str = "", scope: str | None = None) -> str:
    pending, worded = upkeep_tasks.pending(call.home, call.caller, _workspace(call, workspace), scope), []
    for task in pending:
        originals = (f"--- Memory #{memory.id} ---\n{wording.inert(memory.text)}" for memory in task.originals)
        worded.append("\n".join([f"Task {task.id}: {upkeep_tasks.ASKS[task.kind]}", *originals]))
    if not (blocks := wording.fitting(worded)):
        return "No task is waiting."
    how = "Answer each with the memory tool: action=answer, task and content. If they are better left, action=skip."
    return wording.paragraphs(*blocks, how + " More follow once these are done." * (len(blocks) < len(pending)))


def answer(call: Call, task: str, content: str) -> str:
    memory, done = upkeep_tasks.answer(call.home, call.caller, task, content)
    return f"{memory_wording.answered(memory, done)} To undo: action=undo id={memory.id}."


def skip(call: Call, task: str) -> str:
    upkeep_tasks.skip(call.home, call.caller, task)
    return "Skipped. It is not offered again unless its memories change."


def undo(call: Call, id: int) -> str:
    return memory_wording.undone(id, upkeep_tasks.undo(call.home, call.caller, id))


def upkeep(call: Call) -> str:
    return "\n".join(daily_upkeep.run(call.home, call.caller).lines())


def _workspace(call: Call, asked: str) -> str | None:
    return places.find(call.home, call.caller, asked, call.folder).to_read(asked)


READING = topics, graph, tasks
WRITING = answer, skip, undo, upkeep
