"""The commands that add memories."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from diary import limits
from diary.access.caller import OWNER
from diary.cli.memory import options
from diary.cli.memory.options import Evidence, Global, Importance, Restricted, Scope, Session, Tags, Workspace
from diary.cli.terminal import AsJson, opened, report
from diary.words import counted

if TYPE_CHECKING:
    from diary.memory.drafts import Origin
    from diary.memory.reconciling import Settled

app = typer.Typer()

Text = Annotated[list[str], typer.Argument(help="The text, or - to read it from stdin.")]
File = Annotated[str, typer.Argument(help="A file, or - for stdin.")]


@app.command()
def save(
    text: Text,
    type: Annotated[str, typer.Option(help="rule, command, gotcha and so on. Default: told from the text.")] = "",
    importance: Importance = None,
    tags: Tags = "",
    evidence: Evidence = "",
    workspace: Workspace = "",
    everywhere: Global = False,
    session: Session = None,
    restricted: Restricted = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Store one memory."""
    from diary.memory import keeping
    from diary.memory.drafts import Draft

    draft = Draft(options.text_of(text), type, tags, importance, evidence)
    origin = _origin("command", workspace, everywhere, session)
    with opened() as home:
        _one(keeping.store(home, OWNER, [draft], origin, scope=scope, restricted=restricted)[0], as_json)


@app.command()
def batch(
    file: File,
    workspace: Workspace = "",
    everywhere: Global = False,
    session: Session = None,
    restricted: Restricted = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Store several, all or none: a JSON array or JSON Lines of texts, or of {content, type, tags, importance}."""
    from diary.memory import drafts, keeping, payloads

    many = drafts.from_items(payloads.items(options.read(file, limits.INPUT_BYTES), options.name_of(file)))
    origin = _origin("command", workspace, everywhere, session)
    with opened() as home:
        _several(keeping.store(home, OWNER, many, origin, scope=scope, restricted=restricted), as_json)


@app.command("review", help="Note a reviewer's feedback, as a candidate.")
@app.command("correct", help="Teach a rule in your own words. It applies at once, and supersedes its opposite.")
def learn(
    ctx: typer.Context,
    text: Text,
    tags: Tags = "",
    evidence: Evidence = "",
    workspace: Workspace = "",
    everywhere: Global = False,
    session: Session = None,
    restricted: Restricted = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    from diary.memory import learning

    source = learning.REVIEW if ctx.info_name == "review" else learning.CORRECTION
    said, origin = options.text_of(text), _origin(source, workspace, everywhere, session)
    with opened() as home:
        settled = learning.correct(
            home, OWNER, said, origin, tags=tags, evidence=evidence, scope=scope, restricted=restricted
        )
    _one(settled, as_json)


@app.command()
def decide(
    text: Text,
    reasons: Annotated[str, typer.Option(help="Why.")] = "",
    alternatives: Annotated[str, typer.Option(help="What was turned down.")] = "",
    importance: Importance = None,
    tags: Tags = "",
    evidence: Evidence = "",
    workspace: Workspace = "",
    everywhere: Global = False,
    session: Session = None,
    restricted: Restricted = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Record a decision with its reasons and alternatives."""
    from diary.memory import keeping

    whole = keeping.decision(options.text_of(text), reasons, alternatives)
    save([whole], "decision", importance, tags, evidence, workspace, everywhere, session, restricted, scope, as_json)


@app.command()
def extract(
    file: File = "-",
    workspace: Workspace = "",
    everywhere: Global = False,
    session: Session = None,
    restricted: Restricted = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Take candidates from a pasted conversation."""
    from diary.memory import learning

    conversation = options.read(file, limits.INPUT_BYTES, "1 MB")
    origin = _origin("conversation", workspace, everywhere, session)
    with opened() as home:
        _several(learning.extract(home, OWNER, conversation, origin, scope=scope, restricted=restricted), as_json)


@app.command()
def summarize(
    text: Text,
    workspace: Workspace = "",
    session: Session = None,
    restricted: Restricted = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Save the summary of an agent session. A later one for the same --session replaces it."""
    from diary.memory import keeping
    from diary.memory.wording import notices

    summary, origin = options.text_of(text), _origin("command", workspace, False, session)
    with opened() as home:
        memory = keeping.summarize(home, OWNER, summary, origin, scope=scope, restricted=restricted)
    report(as_json, memory.as_json(), f"Memory #{memory.id} is the session's summary {notices.place(memory)}.")


@app.command()
def scan(
    folder: Annotated[str, typer.Argument(help="The repo. Default: this one.")] = "", as_json: AsJson = False
) -> None:
    """Learn a repo's package manager, commands and written rules."""
    from diary.memory import repos
    from diary.memory.wording import reports

    where = options.place(folder)
    with opened() as home:
        found = repos.scan(home, OWNER, where)
    data = {
        "workspace": where.name,
        "findings": [memory.as_json() for memory in found.current],
        "added": len(found.added),
        "outdated": len(found.outdated),
        "skipped": found.skipped,
    }
    report(as_json, data, *reports.scanned(found, where.name))


@app.command("import")
def import_(file: File, as_json: AsJson = False) -> None:
    """Add the memories of an export. Those already here are left alone."""
    from diary.memory import portable

    text = options.read(file)
    with opened() as home:
        adopted = portable.import_text(home, OWNER, text, options.name_of(file))
    line = f"Imported {counted(len(adopted.added), 'memory')}; {adopted.present:,} already present."
    report(as_json, {"added": len(adopted.added), "present": adopted.present}, line)


def _origin(source: str, workspace: str, everywhere: bool, session: str | None) -> Origin:
    from diary.memory.drafts import Origin

    return Origin(source, options.place(workspace, everywhere).name, session or None)


def _one(settled: Settled, as_json: bool) -> None:
    from diary.memory.wording import notices

    report(as_json, notices.as_json(settled), notices.of(settled, by_tool=False))


def _several(settled: list[Settled], as_json: bool) -> None:
    from diary.memory.wording import notices

    lines = [notices.briefly(one) for one in settled] or ["No rule, decision or gotcha was recognised."]
    report(as_json, [notices.as_json(one) for one in settled], *lines)
