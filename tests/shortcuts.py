"""Work that a real process does once, and that the tests would otherwise do again for each home, server or command."""

import asyncio
import os
from functools import lru_cache
from types import SimpleNamespace

import uvicorn.server
from sqlalchemy import create_engine
from sqlalchemy.util import LRUCache

from diary.cli.app import COMMANDS

# `searcher` is imported before `Embedder` is wrapped, since its annotations need the class itself.
from diary.search import embedder, searcher  # noqa: F401
from diary.store import database
from tests import forking

# Not huggingface_hub, which reads its environment as it is imported.
LIBRARIES = (
    *("argon2", "dateutil.rrule", "httpcore2", "icalendar", "ijson", "jinja2", "markdown_it", "mcp.server.stdio"),
    *("numpy", "PIL.Image", "pyrage", "requests", "tokenizers", "tomlkit", "tqdm.auto", "uvicorn", "yaml"),
)
FEATURES = (
    *(f"diary.cli.{target.partition(':')[0]}" for target, _ in COMMANDS.values()),
    *("diary.mcp_tools.stdio", "diary.records", "diary.search.searcher", "diary.server.app", "diary.web.routes"),
)


class _Statements(LRUCache):
    """Compiled SQL for all engines. SQLAlchemy's key starts with the dialect, of which each has an equal copy."""

    def get(self, key, default=None):
        return super().get(key[1:], default)

    def __setitem__(self, key, value):
        super().__setitem__(key[1:], value)


def take():
    # The real model, loaded once. Its spec has the times of its files, so a test that changes them gets a new one.
    embedder.Embedder = lru_cache(maxsize=3)(embedder.Embedder)
    shared = {"compiled_cache": _Statements(3000)}
    database.create_engine = lambda *url, **options: create_engine(*url, **options, execution_options=shared)
    # To stop, uvicorn sleeps a tenth of a second two or three times.
    uvicorn.server.asyncio = SimpleNamespace(**vars(asyncio) | {"sleep": lambda seconds: asyncio.sleep(seconds / 5)})
    # In CI, each command makes Recall's lazy imports as it really does.
    forking.preload(*LIBRARIES, *(() if os.environ.get("CI") else FEATURES))
