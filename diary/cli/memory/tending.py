"""The commands that change one memory."""

from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.cli.memory import options
from diary.cli.memory.options import Global, Id, Importance, Restricted, Session
from diary.cli.terminal import AsJson, opened, report, say
from diary.config import ConfigFile, home_folder
from diary.errors import BadInput
from diary.memory import drafts, keeping, learning
from diary.memory.wording import notices

app = typer.Typer()


@app.command()
def edit(
    id: Id,
    text: Annotated[list[str] | None, typer.Argument(help="The new text, or - to read it from stdin.")] = None,
    type: Annotated[str | None, typer.Option(help="rule, command, gotcha and so on.")] = None,
    importance: Importance = None,
    tags: Annotated[str | None, typer.Option(help="Comma-separated. Empty clears them.")] = None,
    restricted: Restricted = None,
    scope: Annotated[str | None, typer.Option(help="Move it to a collaborator's space; empty moves it out.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change a memory. What it was stays in its history."""
    new = options.text_of(text) if text else None
    with opened() as home:
        settled = keeping.edit(
            home, OWNER, id, text=new, type=type, tags=tags, importance=importance, scope=scope, restricted=restricted
        )
    report(as_json, settled.memory.as_json(), notices.changed(settled, "updated"))


@app.command()
def move(
    id: Id,
    workspace: Annotated[str, typer.Argument(help="A git remote, a folder (. is this repo) or `global`.")] = "",
    everywhere: Global = False,
    as_json: AsJson = False,
) -> None:
    """Move a memory to a workspace, or make it global."""
    if not workspace and not everywhere:
        raise BadInput("Say where to: `global`, `.` for this repo, or another workspace.")
    with opened() as home:
        settled = keeping.edit(
            home, OWNER, id, workspace=options.place(home, workspace, everywhere).name or drafts.GLOBAL
        )
    report(as_json, settled.memory.as_json(), notices.changed(settled, "moved"))


@app.command()
def forget(id: Id) -> None:
    """Put a memory in the trash. What it superseded comes back."""
    with opened() as home:
        settled = keeping.forget(home, OWNER, id)
    say(f"Memory #{id} is forgotten.{notices.superseding(settled)} `recall memory restore {id}` brings it back.")


@app.command()
def restore(id: Id, revision: Annotated[int | None, typer.Option(help="From `recall memory show`.")] = None) -> None:
    """Take a memory out of the trash, or bring an earlier text back."""
    with opened() as home:
        settled = keeping.restore(home, OWNER, id) if revision is None else keeping.revert(home, OWNER, id, revision)
    say(notices.changed(settled, "restored"))


@app.command()
def confirm(id: Id, as_json: AsJson = False) -> None:
    """Put a candidate in force, or one that was rejected or superseded."""
    if _done_on_server("confirm", id, as_json):
        return
    with opened() as home:
        settled = learning.confirm(home, OWNER, id)
    report(as_json, settled.memory.as_json(), notices.changed(settled, "is confirmed, and applies"))


@app.command()
def reject(id: Id, as_json: AsJson = False) -> None:
    """Undo a memory for good. What it superseded comes back, and it is not learned again."""
    if _done_on_server("reject", id, as_json):
        return
    with opened() as home:
        memory, back = learning.reject(home, OWNER, id)
    report(as_json, memory.as_json() | {"reinstated": [old.id for old in back]}, notices.rejected(memory, back))


@app.command()
def outcome(
    id: Id,
    result: Annotated[str, typer.Argument(help="followed, ignored, overridden or contradicted.")],
    session: Session = None,
    as_json: AsJson = False,
) -> None:
    """Say what became of a memory, which moves its confidence."""
    with opened() as home:
        memory = learning.outcome(home, OWNER, id, result, session)
    report(as_json, memory.as_json(), notices.confidence(memory))


@app.command()
def link(
    id: Id,
    to: Annotated[int, typer.Argument(min=0, max=2**62, help="The other memory's number.")],
    relation: Annotated[str, typer.Option(help="supersedes, implements, parent_of and so on.")] = "relates_to",
) -> None:
    """Link two memories. `supersedes` also puts the other one out of force."""
    with opened() as home:
        target = keeping.link(home, OWNER, id, to, relation)
    say(notices.linked(id, relation, target))


def _done_on_server(action: str, id: int, as_json: bool) -> bool:
    """The hooks' notices name these commands, with the numbers of the diary that the hooks use."""
    if not (remote := ConfigFile(home_folder()).current().remote):
        return False
    from diary.agents.setup import level, probe

    reply = probe.call(remote, level.secret_for(remote), "memory", action=action, id=id)
    report(as_json, {"id": id, "server": remote.url, "notice": reply}, reply)
    return True
