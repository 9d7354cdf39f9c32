"""`recall transcripts`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from filelock import Timeout

from diary.access.caller import OWNER
from diary.cli.memory.options import place
from diary.cli.terminal import AsJson, opened, progress, report, say
from diary.errors import BadInput, ModelError
from diary.home import Home
from diary.memory import notices
from diary.transcripts import consent, review, watcher, wording
from diary.transcripts import history as work_history
from diary.transcripts import search as transcripts_search
from diary.words import counted

# In passages: a backlog that takes seconds, and is worth waiting for.
SMALL_BACKLOG = 1_000

app = typer.Typer(help="Past coding work, read from Claude Code's and Codex's transcripts.", no_args_is_help=True)

Project = Annotated[str, typer.Argument(help="Its folder, or its git remote.")]
Item = Annotated[int, typer.Argument(metavar="ITEM", min=0, max=2**62, help="Its number in the review queue.")]
Workspace = Annotated[str, typer.Option("--workspace", "-w", help="A git remote or a folder. Default: every project.")]
Limit = Annotated[int, typer.Option("--limit", "-n", help="Most results.")]
Offset = Annotated[int, typer.Option(help="Results to skip.")]


@app.command()
def index(
    vectors: Annotated[bool, typer.Option("--vectors", help="Also wait until all can be found by meaning.")] = False,
    as_json: AsJson = False,
) -> None:
    """Opt in, and read the transcripts. From then on, a running server keeps up with them."""
    folders = consent.default_folders()
    with opened() as home:
        if not home.config.offers("memory"):
            raise BadInput("The coding memory is off: `tools` in the config does not name it. Add `memory` there.")
        for folder in folders:
            consent.opt_in(home, OWNER, folder)
        counts = watcher.scan(home, progress)
        waiting = _build_vectors(home, everything=vectors) if vectors or counts["messages"] else 0
    lines = [
        f"Read {counted(counts['files'], 'transcript')} in {', '.join(map(str, folders))}: "
        f"{counted(counts['messages'], 'new message')}, {counted(counts['items'], 'item')} to review."
    ]
    if not any(folder.is_dir() for folder in folders):
        lines.append("That does not exist yet. If an agent's files are elsewhere, set CLAUDE_CONFIG_DIR or CODEX_HOME.")
    if counts["broken"]:
        lines.append(f"Skipped {counted(counts['broken'], 'broken line')}.")
    if waiting:
        lines.append("Keywords find them now. Search by meaning follows while a server runs, or with --vectors.")
    numbers = {name: counts[name] for name in ("files", "messages", "items", "broken", "unreadable")}
    report(as_json, {"folder": folders[0], "folders": folders, **numbers}, *lines)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show what is read, what is left out, and the projects that are known."""
    with opened() as home:
        folders, left_out = consent.folders(home.db), [one.workspace for one in consent.left_out(home.db)]
        known, waiting = work_history.projects(home, OWNER), review.queue(home, OWNER).total
    lines = [f"Reading {folder}" for folder in folders] or ["Off. `recall transcripts index` opts in."]
    lines += [f"{counted(waiting, 'item')} to review.", *(f"Left out: {name}" for name in left_out)]
    data = {"folders": folders, "left_out": left_out, "unreviewed": waiting, "projects": [p.as_json() for p in known]}
    report(as_json, data, *lines, *(project.brief() for project in known))


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="A question, or keywords.")],
    workspace: Workspace = "",
    limit: Limit = 5,
    budget: Annotated[int, typer.Option(min=1, help="The most tokens to print.")] = 2_000,
    as_json: AsJson = False,
) -> None:
    """Find past work."""
    with opened() as home:
        _catch_up(home)
        only, near = _only(home, workspace), place(home, "").name
        found = transcripts_search.search_turns(home, OWNER, " ".join(query), limit, only=only, near=near)
        zone = home.now().tzinfo
    if found.reduced:
        say(f"Search is reduced: {found.reduced}.", err=True)
    data = [{"id": turn.match.id, "messages": [one.as_json() for one in turn.shown()]} for turn in found.turns]
    blocks = wording.within(found.turns, budget, zone, "`recall transcripts show {}`")
    nothing = "Nothing fits in that budget." if found.turns else "Nothing relevant was found."
    report(as_json, data, "\n\n".join(blocks) or nothing)


@app.command()
def show(
    id: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="The number of the past work.")],
    as_json: AsJson = False,
) -> None:
    """Show one turn whole."""
    with opened() as home:
        turn = transcripts_search.get(home, OWNER, id)
        report(as_json, [message.as_json() for message in turn.said], *wording.whole(turn, home.now().tzinfo))


@app.command()
def history(workspace: Workspace = "", limit: Limit = 20, offset: Offset = 0, as_json: AsJson = False) -> None:
    """List agent sessions, newest first, with what came of each."""
    with opened() as home:
        _catch_up(home)
        found = work_history.sessions(home, OWNER, _only(home, workspace), limit, offset)
    report(
        as_json, [one.as_json() for one in found], "\n".join(map(wording.session, found)) or "There is no past work."
    )


@app.command()
def queue(
    workspace: Workspace = "",
    status: Annotated[str, typer.Option(help="unreviewed, promoted or rejected.")] = "unreviewed",
    limit: Limit = 20,
    offset: Offset = 0,
    as_json: AsJson = False,
) -> None:
    """List the conclusions and corrections that wait for review."""
    with opened() as home:
        _catch_up(home)
        found, zone = review.queue(home, OWNER, _only(home, workspace), status, limit, offset), home.now().tzinfo
    blocks = [wording.item(item, zone) for item in found.items] or [f"No item is {status}."]
    if (seen := offset + len(found.items)) < found.total:
        blocks.append(f"{seen} of {found.total}. For more, add --offset {seen}.")
    report(as_json, {"total": found.total, "items": [item.as_json() for item in found.items]}, "\n\n".join(blocks))


@app.command()
def promote(
    item: Item,
    text: Annotated[str, typer.Option(help="Better words for it.")] = "",
    type: Annotated[str, typer.Option(help="The memory's type.")] = "",
    as_json: AsJson = False,
) -> None:
    """Make a memory of an item, so that agents are told of it."""
    with opened() as home:
        settled = review.promote(home, OWNER, item, text, type)
    report(as_json, notices.as_json(settled), notices.promoted(settled))


@app.command()
def reject(item: Item, as_json: AsJson = False) -> None:
    """Take an item out of the review queue."""
    with opened() as home:
        report(as_json, review.reject(home, OWNER, item).as_json(), f"Item #{item} is rejected.")


@app.command()
def exclude(project: Project) -> None:
    """Leave a project out from now on. It works before you opt in too."""
    with opened() as home:
        named = consent.named(home, project, Path())
        consent.leave_out(home, OWNER, named)
        kept = len(consent.stored(home, OWNER, named).messages)
    say(f"{named.workspace} is left out.")
    if kept:
        say(f"What was read before stays ({counted(kept, 'message')}). `recall transcripts erase` removes it.")


@app.command()
def include(project: Project) -> None:
    """Read a project that was left out, from the transcripts that still exist."""
    with opened() as home:
        named = consent.named(home, project, Path())
        consent.include(home, OWNER, named)
        counts = watcher.scan(home, progress)
    say(f"{named.workspace} is no longer left out: {counted(counts['messages'], 'new message')}.")


@app.command()
def erase(
    project: Annotated[str, typer.Argument(help="Its folder, or its git remote.")] = "",
    everything: Annotated[bool, typer.Option("--all", help="Every project. It also opts out.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Erase a project's past work for good, with the memories promoted from it, and leave it out."""
    if bool(project) == everything:
        raise BadInput("Name one project, or give --all.")
    with opened() as home:
        named = None if everything else consent.named(home, project, Path())
        stored = consent.stored(home, OWNER, named)
        what = f"{counted(len(stored.messages), 'message')} and {counted(len(stored.memories), 'promoted memory')}"
        what += f" of {named.workspace if named else 'all projects'}"
        if not yes and not sys.stdin.isatty():
            raise BadInput(f"This would erase {what} for good. Add --yes to do it.")
        if not yes:
            typer.confirm(f"Erase {what} for good?", abort=True)
        consent.erase(home, OWNER, named)
    say(f"Erased {what}. Backups made before now still hold them, as do the agents' own files.")


@app.command()
def off() -> None:
    """Stop reading transcripts. What was read stays."""
    with opened() as home:
        consent.opt_out(home, OWNER)
    say("Transcripts are no longer read. What was read stays, until `recall transcripts erase --all`.")


def _only(home: Home, workspace: str) -> str | None:
    return place(home, workspace).name if workspace not in ("", "*") else None


def _catch_up(home: Home) -> None:
    """Read what is new in the transcripts, since there may be no server to have done it."""
    with suppress(Timeout):
        if watcher.scan(home, progress, wait=2)["messages"]:
            _build_vectors(home, everything=False)


def _build_vectors(home: Home, *, everything: bool) -> int:
    """Embed a small backlog, or with `everything` any. Returns how many passages still wait."""
    waiting = home.search.later_backlog()
    if everything or waiting <= SMALL_BACKLOG:
        try:
            if everything or home.search.has_model_files():
                progress("Indexing meaning", waiting, home.search.build(wait=-1 if everything else 10, later=True))
        except (ModelError, Timeout):
            if everything:
                raise
    return home.search.later_backlog()
