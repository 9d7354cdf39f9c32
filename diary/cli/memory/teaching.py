"""The commands that add memories."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from typing import Annotated, Any

import typer

from diary import limits
from diary.access.caller import OWNER
from diary.cli.memory import options
from diary.cli.memory.options import Evidence, Global, Importance, Restricted, Scope, Session, Tags, Workspace
from diary.cli.terminal import AsJson, opened, report
from diary.home import Home
from diary.memory import drafts, keeping, learning, payloads, portable, repos
from diary.memory.drafts import Draft, Origin
from diary.memory.reconciling import Settled
from diary.memory.wording import notices, reports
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

    def by(self, home: Home, source: str) -> dict[str, Any]:
        origin = Origin(source, options.place(home, self.workspace, self.everywhere).name, self.session or None)
        return {"origin": origin, "scope": self.scope, "restricted": self.restricted}


def filed(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of `Filing` in place of the command's first parameter."""
    own, shared = (list(signature(each).parameters.values()) for each in (command, Filing))

    @wraps(command)
    def run(**given: Any) -> None:
        command(Filing(*(given.pop(option.name) for option in shared)), **given)

    run.__signature__ = Signature(own[1:] + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in own[1:] + shared}
    return run


@app.command()
@filed
def save(
    filing: Filing,
    text: Text,
    type: Annotated[str, typer.Option(help="rule, command, gotcha and so on. Default: told from the text.")] = "",
    importance: Importance = None,
    tags: Tags = "",
    evidence: Evidence = "",
) -> None:
    """Store one memory."""
    _save(filing, options.text_of(text), type, tags, importance, evidence)


@app.command()
@filed
def batch(filing: Filing, file: File) -> None:
    """Store several, all or none: a JSON array or JSON Lines of texts, or of {content, type, tags, importance}."""
    many = drafts.from_items(payloads.items(options.read(file, limits.INPUT_BYTES), options.name_of(file)))
    with opened() as home:
        where = filing.by(home, "command")
        _several(keeping.store(home, OWNER, many, **where), filing.as_json)


@app.command("review", help="Note a reviewer's feedback, as a candidate.")
@app.command("correct", help="Teach a rule in your own words. It applies at once, and supersedes its opposite.")
@filed
def learn(filing: Filing, ctx: typer.Context, text: Text, tags: Tags = "", evidence: Evidence = "") -> None:
    source = learning.REVIEW if ctx.info_name == "review" else learning.CORRECTION
    said = options.text_of(text)
    with opened() as home:
        where = filing.by(home, source)
        _one(learning.correct(home, OWNER, said, tags=tags, evidence=evidence, **where), filing.as_json)


@app.command()
@filed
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
    _save(
        filing, keeping.decision(options.text_of(text), reasons, alternatives), "decision", tags, importance, evidence
    )


@app.command()
@filed
def extract(filing: Filing, file: File = "-") -> None:
    """Take candidates from a pasted conversation."""
    conversation = options.read(file, limits.INPUT_BYTES, "1 MB")
    with opened() as home:
        where = filing.by(home, "conversation")
        _several(learning.extract(home, OWNER, conversation, **where), filing.as_json)


@app.command()
@filed
def summarize(filing: Filing, text: Text) -> None:
    """Save the summary of an agent session. A later one for the same --session replaces it."""
    summary = options.text_of(text)
    with opened() as home:
        where = filing.by(home, "command")
        memory = keeping.summarize(home, OWNER, summary, **where)
    report(filing.as_json, memory.as_json(), notices.summarized(memory))


@app.command()
def scan(
    folder: Annotated[str, typer.Argument(help="The repo. Default: this one.")] = "", as_json: AsJson = False
) -> None:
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
    report(as_json, data, *reports.scanned(found, where.name))


@app.command("import")
def import_(file: File, as_json: AsJson = False) -> None:
    """Add the memories of an export. Those already here are left alone."""
    text = options.read(file)
    with opened() as home:
        adopted = portable.import_text(home, OWNER, text, options.name_of(file))
    line = f"Imported {counted(len(adopted.added), 'memory')}; {adopted.present:,} already present."
    report(as_json, {"added": len(adopted.added), "present": adopted.present}, line)


def _save(filing: Filing, text: str, type: str, tags: str, importance: int | None, evidence: str) -> None:
    draft = Draft(text, type, tags, importance, evidence)
    with opened() as home:
        where = filing.by(home, "command")
        _one(keeping.store(home, OWNER, [draft], **where)[0], filing.as_json)


def _one(settled: "Settled", as_json: bool) -> None:
    report(as_json, notices.as_json(settled), notices.of(settled, by_tool=False))


def _several(settled: list["Settled"], as_json: bool) -> None:
    lines = [notices.briefly(one) for one in settled] or ["No rule, decision or gotcha was recognised."]
    report(as_json, [notices.as_json(one) for one in settled], *lines)
