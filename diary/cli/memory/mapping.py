"""The commands that map the memories and keep them up."""

from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.cli.memory import options
from diary.cli.memory.options import Id, Scope, Workspace
from diary.cli.terminal import AsJson, opened, report
from diary.home import Home
from diary.memory.maps import graph as graph_map
from diary.memory.maps import topics as topic_map
from diary.memory.upkeep import tasks as upkeep_tasks
from diary.memory.wording import map_reports
from diary.transfer import upkeep as daily_upkeep

app = typer.Typer()

Every = Annotated[bool, typer.Option("--all", help="Every workspace.")]
Offset = Annotated[int, typer.Option(min=0, max=2**61, help="How many of its memories to skip.")]
TaskId = Annotated[str, typer.Argument(metavar="TASK", help="As `recall memory tasks` prints it.")]


@app.command()
def topics(
    topic: Annotated[str, typer.Argument(help="List the memories and past sessions that this one counts.")] = "",
    workspace: Workspace = "",
    every: Every = False,
    scope: Scope = None,
    offset: Offset = 0,
    as_json: AsJson = False,
) -> None:
    """Show what a project has been about, from its memories and past work."""
    with opened() as home:
        if topic.strip():
            having = topic_map.sources_of(home, OWNER, _name(home, workspace, every), topic, scope)
            report(as_json, having.as_json(), *map_reports.topic(having, topic, offset))
            return
        found, now = topic_map.of(home, OWNER, _name(home, workspace, every), scope), home.now()
    report(as_json, found.as_json(), *map_reports.topics(found, now))


@app.command()
def graph(
    name: Annotated[str, typer.Argument(help="Only around this tool, library or file.")] = "",
    workspace: Workspace = "",
    every: Every = False,
    scope: Scope = None,
    offset: Offset = 0,
    as_json: AsJson = False,
) -> None:
    """Show the tools, libraries and files that memories name, and their relations."""
    with opened() as home:
        found = graph_map.draw(home, OWNER, _name(home, workspace, every), name, scope, offset)
    report(as_json, found.as_json(), *map_reports.graph(found, name, offset))


@app.command()
def neighbours(id: Id, as_json: AsJson = False) -> None:
    """Show what a memory names, its links, and the memories that name the same things."""
    with opened() as home:
        found = graph_map.around(home, OWNER, id)
    report(as_json, found.as_json(), *map_reports.neighbours(found))


@app.command()
def tasks(workspace: Workspace = "", every: Every = False, scope: Scope = None, as_json: AsJson = False) -> None:
    """List the merges and summaries that wait for an agent, or for you."""
    with opened() as home:
        pending = upkeep_tasks.pending(home, OWNER, _name(home, workspace, every), scope)
    lines = []
    for task in pending:
        lines += [f"Task {task.id}: {upkeep_tasks.ASKS[task.kind]}", *(f"#{m.id} {m.text}" for m in task.originals), ""]
    lines.append("`recall memory answer TASK TEXT` or `recall memory skip TASK`." if pending else "No task is waiting.")
    report(as_json, [task.as_json() for task in pending], *lines)


@app.command()
def answer(
    task: TaskId,
    text: Annotated[list[str], typer.Argument(help="The merged memory or the summary. `-` reads standard input.")],
    as_json: AsJson = False,
) -> None:
    """Answer a task. Its originals are kept."""
    content = options.text_of(text)
    with opened() as home:
        memory, done = upkeep_tasks.answer(home, OWNER, task, content)
    line = f"{map_reports.answered(memory, done)} To undo: `recall memory undo {memory.id}`."
    report(as_json, memory.as_json() | {"originals": [old.id for old in done.originals]}, line)


@app.command()
def skip(task: TaskId, as_json: AsJson = False) -> None:
    """Leave a task's memories as they are, and do not offer it again."""
    with opened() as home:
        skipped = upkeep_tasks.skip(home, OWNER, task)
    report(as_json, {"task": skipped.id}, "Skipped. It is not offered again unless its memories change.")


@app.command()
def undo(id: Id, as_json: AsJson = False) -> None:
    """Undo the answer to a task: it is forgotten, and its originals apply again."""
    with opened() as home:
        back = upkeep_tasks.undo(home, OWNER, id)
    report(as_json, {"id": id, "reinstated": [old.id for old in back]}, map_reports.undone(id, back))


@app.command()
def upkeep(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be done.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Rewrite the whole file. Writers wait meanwhile.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove old logs and rejected items, and shrink the database. This also runs by itself each day."""
    with opened() as home:
        done = daily_upkeep.run(home, OWNER, dry_run=dry_run, full=full)
    report(as_json, done.as_json(), *done.lines())


def _name(home: Home, workspace: str, every: bool) -> str | None:
    return options.place(home, "*" if every else workspace).name
