"""Work that a real process does once, and that the tests would otherwise do again for each home, server or command."""

import asyncio
import os
import tempfile
from functools import cache, lru_cache
from pathlib import Path
from types import SimpleNamespace

import httpcore2
import uvicorn.server
from sqlalchemy import create_engine
from sqlalchemy.util import LRUCache

from diary.cli.app import COMMANDS

# `searcher` is imported before `Embedder` is wrapped, since its annotations need the class itself.
from diary.search import embedder, searcher  # noqa: F401
from diary.store import database, opening
from tests import forking

# Not huggingface_hub, which reads its environment as it is imported.
LIBRARIES = (
    *("argon2", "dateutil.rrule", "httpcore2", "icalendar", "ijson", "jinja2", "markdown_it", "mcp.server.stdio"),
    *("numpy", "PIL.Image", "pyrage", "requests", "tokenizers", "tomlkit", "tqdm.auto", "uvicorn", "yaml"),
)
FEATURES = (
    *(f"diary.cli.{target.partition(':')[0]}" for target, _ in COMMANDS.values()),
    *("diary.mcp_tools.stdio", "diary.records", "diary.search.searcher", "diary.server.app", "diary.web.routes"),
    "tests.warm",
)


class _Statements(LRUCache):
    """Compiled SQL for all engines. SQLAlchemy's key starts with the dialect, of which each has an equal copy."""

    def get(self, key, default=None):
        return super().get(key[1:], default)

    def __setitem__(self, key, value):
        super().__setitem__(key[1:], value)


_migrate = opening._migrate


@cache
def _new_database(zone):
    with tempfile.TemporaryDirectory() as scratch:
        with opening.opened(path := Path(scratch, "recall.db")) as db:
            _migrate(db, zone)
        return path.read_bytes()


def migrate_or_copy(db, zone, revision="head"):
    """A new database is a copy of one that the migrations made. Any other goes through them."""
    if revision != "head" or db.path.exists():
        _migrate(db, zone, revision)
        return
    path = db.path.resolve()
    (new := path.with_name(f"{path.name}.new")).touch(mode=0o600)
    new.write_bytes(_new_database(zone))
    new.replace(path)


def take():
    # The real model, loaded once. Its spec has the times of its files, so a test that changes them gets a new one.
    embedder.Embedder = lru_cache(maxsize=3)(embedder.Embedder)
    shared = {"compiled_cache": _Statements(3000)}
    database.create_engine = lambda *url, **options: create_engine(*url, **options, execution_options=shared)
    # Each HTTP server loads the system's certificates for its gateway. Those that the environment names are not kept.
    load = httpcore2.default_ssl_context
    of_the_system = cache(lambda: load(_trust_env=False))
    httpcore2.default_ssl_context = lambda _trust_env=True: load() if _trust_env else of_the_system()
    # To stop, uvicorn sleeps a tenth of a second two or three times.
    uvicorn.server.asyncio = SimpleNamespace(**vars(asyncio) | {"sleep": lambda seconds: asyncio.sleep(seconds / 5)})
    # In CI, each command makes Recall's lazy imports as it really does.
    forking.preload(*LIBRARIES, *(() if os.environ.get("CI") else FEATURES))
