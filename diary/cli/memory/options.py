"""The options and the input that these commands share."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from diary import limits
from diary.access.caller import OWNER
from diary.errors import BadInput
from diary.home import Home
from diary.memory import drafts, places
from diary.memory.drafts import TEXT_CHARS
from diary.memory.places import Place

FILE_BYTES = 200_000_000

Id = Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="The memory's number.")]
Workspace = Annotated[
    str, typer.Option("--workspace", "-w", help="A git remote, a folder or `global`. Default: this folder's repo.")
]
Global = Annotated[bool, typer.Option("--global", help="The same as --workspace global.")]
Session = Annotated[str | None, typer.Option(help="The agent session that this comes from.")]
Tags = Annotated[str, typer.Option(help="Comma-separated.")]
Evidence = Annotated[str, typer.Option(help="Where it comes from: a file, a reviewer, a quote.")]
Importance = Annotated[int | None, typer.Option(help="From 1 to 10.")]
Restricted = Annotated[bool | None, typer.Option("--restricted/--unrestricted", help="Hide it from agents, or not.")]
Scope = Annotated[str | None, typer.Option(help="A collaborator's space.")]
Repo = Annotated[str, typer.Argument(help="The repo. Default: this one.")]
Budget = Annotated[int, typer.Option(help="The most tokens that the pack may take.")]


def place(home: Home, workspace: str, everywhere: bool = False) -> Place:
    if everywhere and workspace:
        raise BadInput("Give --global or --workspace, not both.")
    return places.find(home, OWNER, drafts.GLOBAL if everywhere else workspace, Path())


def read(file: str, most: int = FILE_BYTES, limit: str = "") -> str:
    """Read a UTF-8 file, or standard input for `-`."""
    with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).expanduser().open("rb") as stream:
        data = limits.read(stream, name_of(file), most, limit)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise BadInput(f"{name_of(file)} is not UTF-8 at byte {error.start + 1}. Save it as UTF-8.") from None


def name_of(file: str) -> str:
    return "The input" if file == "-" else file


def text_of(words: list[str]) -> str:
    return read("-", limits.TEXT_BYTES, f"{TEXT_CHARS:,} characters") if words == ["-"] else " ".join(words)
