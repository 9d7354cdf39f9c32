"""`recall reindex`, and the time that other commands give to the index."""

import sys
from contextlib import closing, suppress
from typing import Annotated

import typer
from filelock import Timeout

from diary.cli.terminal import AsJson, opened, progress, say, say_json
from diary.errors import ModelError
from diary.home import Home
from diary.overview import indexing
from diary.words import counted


def reindex(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Throw the index away first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Complete the search index, and return when every vector is built. It resumes where it was stopped."""
    with opened() as home:
        documents = progress("Indexing words", indexing.total(home), indexing.fill(home, from_scratch=rebuild))
        try:
            passages = progress("Indexing meaning", _backlog(home), home.search.build())
            passages += progress("Indexing past work", home.search.later_backlog(), home.search.build(later=True))
        except ModelError as error:
            raise ModelError(f"{error}. Keyword search is complete, and works without it.") from None
    if as_json:
        say_json({"documents": documents, "passages_embedded": passages})
    else:
        say(f"The index is complete: {counted(documents, 'item')}, with {counted(passages, 'passage')} newly embedded.")


def build_vectors(home: Home, seconds: float) -> bool:
    """Spend a little time on the backlog, unless a server already is. Returns whether none is left."""
    if indexing.outdated(home):
        progress("Indexing words", indexing.total(home), indexing.fill(home))
    try:
        waiting = _backlog(home, wait=0)
    except ModelError as error:
        say(f"{error}.", err=True)
        waiting = None
    if waiting != 0:
        with suppress(Timeout), closing(home.search.build_meanwhile()) as steps:
            progress("Indexing meaning", waiting or 0, steps, seconds)
    return waiting is not None and not home.search.backlog()


def _backlog(home: Home, wait: float = -1) -> int:
    """Downloads the model first, if need be. `wait` is for another process that is doing so."""
    if not home.search.has_model_files():
        say("Downloading the search model, once…", err=True)
        with typer.progressbar(length=100, label="Downloading", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            home.search.require_model(lambda done, total: bar.update(100 * done // total - bar.pos), wait)
    return home.search.backlog()
