"""The commands that add memories, and those that change one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from typing import Annotated, Any

import typer

from diary import limits
from diary.access.caller import OWNER
from diary.cli.memory import options
from diary.cli.memory.options import Evidence, Global, Id, Importance, Repo, Restricted, Scope, Session, Tags, Workspace
from diary.cli.terminal import AsJson, opened, report, say
from diary.config import ConfigFile, home_folder
from diary.errors import BadInput
from diary.home import Home
from diary.memory import drafts, learning, memories, notices, portable, repos, wording
from diary.memory.drafts import Draft, Origin
from diary.memory.reconciling import Settled
from diary.words import counted

app = typer.Typer()

Text = Annotated[list[str], typer.Argument(help="The text, or - to read it from stdin.")]
File = Annotated[str, typer.Argument(help="A file, or - for stdin.")]


@dataclass(frozen=True)
class Filing:
    """The options of every command that adds memories: where they belong, and who may read them."""

    workspace: Workspace = ""
    everywhere: Global = False
    session: Session = None
    restricted: Restricted = None
    scope: Scope = None
    as_json: AsJson = False

    def origin(self, home: Home, source: str) -> Origin:
        workspace = options.place(home, self.workspace, self.everywhere).name
        return Origin(source, workspace, self.session or None, self.scope, self.restricted)


def with_filing_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Filing` in place of the command's first parameter."""
    own, shared = (list(signature(each).parameters.values()) for each in (command, Filing))

    @wraps(command)
    def run(**given: Any) -> None:
        command(Filing(*(given.pop(option.name) for option in shared)), **given)

    run.__signature__ = Signature(own[1:] + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in own[1:] + shared}
    return run


@app.command()
@with_filing_options
def save(
    filing: Filing,
    text: Text,
    type: Annotated[str, typer.Option(help="rule, command, gotcha and so on. Default: told from the text.")] = "",
    importance: Importance = None,
    tags: Tags = "",
    evidence: Evidence = "",
) -> None:
    """Store one memory."""
    _save(filing, Draft(options.text_of(text), type, tags, importance, evidence))


@app.command()
@with_filing_options
def batch(filing: Filing, file: File) -> None:
    """Store several, all or none: a JSON array or JSON Lines of texts, or of {content, type, tags, importance}."""
    many = drafts.from_items(drafts.items(options.read(file, limits.INPUT_BYTES), options.name_of(file)))
    with opened() as home:
        _several(memories.store(home, OWNER, many, filing.origin(home, "command")), filing.as_json)


@app.command("review", help="Note a reviewer's feedback, as a candidate.")
@app.command("correct", help="Teach a rule in your own words. It applies at once, and supersedes its opposite.")
@with_filing_options
def learn(filing: Filing, ctx: typer.Context, text: Text, tags: Tags = "", evidence: Evidence = "") -> None:
    source = learning.REVIEW if ctx.info_name == "review" else learning.CORRECTION
    said = options.text_of(text)
    with opened() as home:
        _one(
            learning.correct(home, OWNER, said, filing.origin(home, source), tags, evidence),
            filing.as_json,
        )


@app.command()
@with_filing_options
def decide(
    filing: Filing,
    text: Text,
    reasons: Annotated[str, typer.Option(help="Why.")] = "",
    alternatives: Annotated[str, typer.Option(help="What was turned down.")] = "",
    importance: Importance = None,
    tags: Tags = "",
    evidence: Evidence = "",
) -> None:
    """Record a decision with its reasons and alternatives."""
    decision = memories.decision(options.text_of(text), reasons, alternatives)
    _save(filing, Draft(decision, "decision", tags, importance, evidence))


@app.command()
@with_filing_options
def extract(filing: Filing, file: File = "-") -> None:
    """Take candidates from a pasted conversation."""
    conversation = options.read(file, limits.INPUT_BYTES, "1 MB")
    with opened() as home:
        _several(learning.extract(home, OWNER, conversation, filing.origin(home, "conversation")), filing.as_json)


@app.command()
@with_filing_options
def summarize(filing: Filing, text: Text) -> None:
    """Save the summary of an agent session. A later one for the same --session replaces it."""
    summary = options.text_of(text)
    with opened() as home:
        memory = memories.summarize(home, OWNER, summary, filing.origin(home, "command"))
    report(filing.as_json, memory.as_json(), notices.summarized(memory))


@app.command()
def scan(folder: Repo = "", as_json: AsJson = False) -> None:
    """Learn a repo's package manager, commands and written rules."""
    with opened() as home:
        where = options.place(home, folder)
        found = repos.scan(home, OWNER, where)
    data = {
        "workspace": where.name,
        "findings": [memory.as_json() for memory in found.current],
        "added": len(found.added),
        "outdated": len(found.outdated),
        "skipped": found.skipped,
    }
    report(as_json, data, *wording.scanned(found, where.name))


@app.command("import")
def import_(file: File, as_json: AsJson = False) -> None:
    """Add the memories of an export. Those already here are left alone."""
    text = options.read(file)
    with opened() as home:
        added, present = portable.import_text(home, OWNER, text, options.name_of(file))
    line = f"Imported {counted(len(added), 'memory')}; {present:,} already present."
    report(as_json, {"added": len(added), "present": present}, line)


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
        settled = memories.edit(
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
        name = options.place(home, workspace, everywhere).name or drafts.GLOBAL
        settled = memories.edit(home, OWNER, id, workspace=name)
    report(as_json, settled.memory.as_json(), notices.changed(settled, "moved"))


@app.command()
def forget(id: Id) -> None:
    """Put a memory in the trash. What it superseded comes back."""
    with opened() as home:
        settled = memories.forget(home, OWNER, id)
    say(f"Memory #{id} is forgotten.{notices.superseding(settled)} `recall memory restore {id}` brings it back.")


@app.command()
def restore(id: Id, revision: Annotated[int | None, typer.Option(help="From `recall memory show`.")] = None) -> None:
    """Take a memory out of the trash, or bring an earlier text back."""
    with opened() as home:
        settled = memories.restore(home, OWNER, id) if revision is None else memories.revert(home, OWNER, id, revision)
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
        target = memories.link(home, OWNER, id, to, relation)
    say(notices.linked(id, relation, target))


def _save(filing: Filing, draft: Draft) -> None:
    with opened() as home:
        _one(memories.store(home, OWNER, [draft], filing.origin(home, "command"))[0], filing.as_json)


def _one(settled: Settled, as_json: bool) -> None:
    report(as_json, notices.as_json(settled), notices.of(settled, by_tool=False))


def _several(settled: list[Settled], as_json: bool) -> None:
    lines = [notices.briefly(one) for one in settled] or ["No rule, decision or gotcha was recognised."]
    report(as_json, [notices.as_json(one) for one in settled], *lines)


def _done_on_server(action: str, id: int, as_json: bool) -> bool:
    """Run the action on the remote server, if there is one: the hooks' notices give that diary's numbers."""
    if not (remote := ConfigFile(home_folder()).current().remote):
        return False
    from diary.agents.setup import level, probe

    reply = probe.call(remote, level.secret_for(remote), "memory", action=action, id=id)
    report(as_json, {"id": id, "server": remote.url, "notice": reply}, reply)
    return True
