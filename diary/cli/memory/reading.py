"""The commands that find memories, compile them, map them and report on them."""

import json
from pathlib import Path
from typing import Annotated

import typer

from diary.access.caller import ALL_SCOPES, OWNER
from diary.agent_context import evaluation, packs
from diary.backup import upkeep as daily_upkeep
from diary.cli.memory import options
from diary.cli.memory.options import Budget, Global, Id, Repo, Scope, Workspace
from diary.cli.terminal import AsJson, opened, report, say
from diary.errors import BadInput
from diary.home import Home
from diary.memory import drafts, memories, portable, repos, wording
from diary.memory import graph as memory_graph
from diary.memory import search as memory_search
from diary.memory import tasks as upkeep_tasks
from diary.memory import topics as topic_map
from diary.memory.quality import assess
from diary.words import counted

app = typer.Typer()

Every = Annotated[bool, typer.Option("--all", help="Every workspace.")]
Offset = Annotated[int, typer.Option(min=0, max=2**61, help="How many of its memories to skip.")]
TaskId = Annotated[str, typer.Argument(metavar="TASK", help="As `recall memory tasks` prints it.")]


@app.command("list", help="List memories, newest first: this repo's and the global ones.")
@app.command("search", help="Find memories by question: this repo's and the global ones.")
def search(
    query: Annotated[list[str] | None, typer.Argument(help="A question or keywords.")] = None,
    workspace: Workspace = "",
    everywhere: Global = False,
    every: Every = False,
    type: Annotated[str, typer.Option(help="Only this type.")] = "",
    tags: Annotated[str, typer.Option(help="Only those with all of these, comma-separated.")] = "",
    status: Annotated[str, typer.Option(help="active, candidate, rejected, superseded, forgotten or all.")] = "",
    importance: Annotated[int, typer.Option(help="At least this.")] = 0,
    since: Annotated[str, typer.Option(help="A date, a date and time, or a time ago such as 3h.")] = "",
    until: Annotated[str, typer.Option(help="The same.")] = "",
    limit: Annotated[int, typer.Option(help="How many to show.")] = 20,
    offset: Annotated[int, typer.Option(max=2**62, help="How many to skip.")] = 0,
    scope: Annotated[str | None, typer.Option(help="A collaborator's space, or * for all.")] = None,
    as_json: AsJson = False,
) -> None:
    with opened() as home:
        name = drafts.EVERY if every else options.place(home, workspace, everywhere).name
        selection = memory_search.Selection(name, type, tags, status, importance, since, until, scope)
        _warn_if_remote(home)
        now = home.now()
        found = memory_search.search_memories(home, OWNER, " ".join(query) if query else None, selection, limit, offset)
    if found.reduced:
        say(f"Search was by {found.reduced}.", err=True)
    if as_json:
        return report(True, [memory.as_json() for memory in found.memories])
    for memory in found.memories:
        say(memory.heading(now), bold=True)
        say(memory.text)
        say(f"({'; '.join(memory.marks())})\n", dim=True)
    if not found.total:
        say("No memory matches." if name == drafts.EVERY else "No memory matches. --all covers every workspace.")
    elif len(found.memories) < found.total:
        say(f"Showing {len(found.memories)} of {found.total:,}. --limit and --offset give more.", dim=True)
    if found.capped:
        say(found.caution(), dim=True)
    return None


@app.command()
def show(
    id: Id, revision: Annotated[int | None, typer.Option(help="Show an earlier text.")] = None, as_json: AsJson = False
) -> None:
    """Show a memory with its evidence, links and history."""
    with opened() as home:
        _warn_if_remote(home)
        found, now = memory_search.get_detail(home, OWNER, id), home.now()
    text = found.memory.text if revision is None else memories.revision_of(found.history, found.memory, revision)
    data = found.memory.as_json() | {
        "text": text,
        "history": [vars(event) | {"at": event.at.isoformat()} for event in found.history],
        "links": [link.as_json() for link in found.links],
    }
    report(as_json, data, found.memory.heading(now), text, *wording.detail(found, now))


@app.command()
def workspaces(scope: Scope = None, as_json: AsJson = False) -> None:
    """List the workspaces that have memories."""
    with opened() as home:
        counts = memory_search.workspace_counts(home, OWNER, scope)
    lines = [f"{name or 'global'}: {counted(count, 'memory')}" for name, count in counts.items()]
    data = [{"workspace": name, "memories": count} for name, count in counts.items()]
    report(as_json, data, *lines or ["There are no memories yet."])


@app.command()
def compile(
    prompt: Annotated[list[str] | None, typer.Argument(help="A task. Without one, the repo's whole pack.")] = None,
    workspace: Workspace = "",
    budget: Budget = packs.BUDGET,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Print the context pack that a coding agent would get. It prints nothing when nothing is relevant."""
    with opened() as home:
        where = options.place(home, workspace)
        repos.scan_if_due(home, OWNER, where)
        pack = packs.compile_pack(home, OWNER, where.name, " ".join(prompt or ()), budget, scope=scope)
    report(as_json, pack.as_json(), *filter(None, [pack.text]))


@app.command()
def publish(folder: Repo = "", budget: Budget = packs.BUDGET, as_json: AsJson = False) -> None:
    """Write the repo's context pack to .recall/context.md, at the coding level."""
    with opened() as home:
        file, pack = packs.publish(home, OWNER, options.place(home, folder), budget)
    report(as_json, {"path": str(file)} | pack.as_json(), packs.notice(file, pack))


@app.command()
def quality(workspace: Workspace = "", scope: Scope = None, as_json: AsJson = False) -> None:
    """Report a repo's stage, score and contradictions."""
    with opened() as home:
        found = assess(home, OWNER, options.place(home, workspace).name, scope)
    report(as_json, found.as_json(), *wording.quality_report(found))


@app.command("eval")
def evaluate(
    file: Annotated[str, typer.Argument(help="JSON cases: {name, workspace, query, all_of, any_of, none_of, empty}.")],
    workspace: Workspace = "",
    as_json: AsJson = False,
) -> None:
    """Run retrieval cases against the packs. It fails if any case does."""
    cases = evaluation.cases(options.read(file), options.name_of(file))
    with opened() as home:
        results = [
            evaluation.run(home, OWNER, case, options.place(home, case.workspace or workspace).name) for case in cases
        ]
    passed, rank = sum(not result.faults for result in results), evaluation.mean_reciprocal_rank(results)
    lines = [f"FAIL {one.name}: {'; '.join(one.faults)}" if one.faults else f"ok   {one.name}" for one in results]
    lines.append(f"{passed} of {len(results)} passed." + ("" if rank is None else f" Mean reciprocal rank: {rank}."))
    data = {"passed": passed, "total": len(results), "mrr": rank, "cases": [vars(result) for result in results]}
    report(as_json, data, *lines)
    raise typer.Exit(passed < len(results))


@app.command()
def export(
    file: Annotated[str, typer.Argument(help="A new file to write. Default: stdout.")] = "-",
    workspace: Annotated[str, typer.Option("--workspace", "-w", help="Only this one, or `global`.")] = "*",
    scope: Annotated[str, typer.Option(help="Only this collaborator's space; empty for your own.")] = ALL_SCOPES,
) -> None:
    """Write memories as JSON Lines, with their history and links. Restricted and forgotten ones are included."""
    with opened() as home:
        records = portable.records(home, OWNER, scope, options.place(home, workspace).name)
        lines = [json.dumps(record) + "\n" for record in records]
    if file == "-":
        return typer.echo("".join(lines), nl=False)
    try:
        with Path(file).expanduser().open("x", encoding="utf-8") as stream:
            stream.writelines(lines)
    except FileExistsError:
        raise BadInput(f"{file} exists, and was left alone. Name a new file.") from None
    return say(f"Exported {counted(len(lines), 'memory')} to {file}.")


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
            report(as_json, having.as_json(), *wording.topic(having, topic, offset))
            return
        found, now = topic_map.of(home, OWNER, _name(home, workspace, every), scope), home.now()
    report(as_json, found.as_json(), *wording.topics(found, now))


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
        found = memory_graph.draw(home, OWNER, _name(home, workspace, every), name, scope, offset)
    report(as_json, found.as_json(), *wording.graph(found, name, offset))


@app.command()
def neighbours(id: Id, as_json: AsJson = False) -> None:
    """Show what a memory names, its links, and the memories that name the same things."""
    with opened() as home:
        found = memory_graph.around(home, OWNER, id)
    report(as_json, found.as_json(), *wording.neighbours(found))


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
    line = f"{wording.answered(memory, done)} To undo: `recall memory undo {memory.id}`."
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
    report(as_json, {"id": id, "reinstated": [old.id for old in back]}, wording.undone(id, back))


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


def _warn_if_remote(home: Home) -> None:
    if remote := home.config.remote:
        say(f"This is the local diary. Agents, `confirm` and `reject` use {remote.url} and its numbers.", err=True)


def _name(home: Home, workspace: str, every: bool) -> str | None:
    return options.place(home, "*" if every else workspace).name
