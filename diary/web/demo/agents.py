"""The invented person's clients: coding sessions that go through the real memory, and keys that have been used."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from diary.access import activity, keys
from diary.access.caller import CODING, OWNER, Caller, Level
from diary.agent_context import sessions
from diary.home import Home
from diary.journal import listing
from diary.memory import memories
from diary.memory.drafts import Draft, Origin
from diary.transcripts import consent, watcher
from diary.web.demo.life import SCOPE, at


def index(home: Home, sessions: dict[str, tuple[datetime, dict[str, Any]]]) -> None:
    """Write the sessions as transcripts, and put them through the real indexer."""
    with tempfile.TemporaryDirectory(dir=home.config_file.folder) as folder:
        (project := Path(folder, "invented")).mkdir()
        for name, (began, session) in sessions.items():
            (project / f"{name}.jsonl").write_text("".join(_lines(name, began, session)), "utf-8")
        consent.opt_in(home, OWNER, project.parent)
        watcher.scan(home)
        consent.opt_out(home, OWNER)


def work(home: Home, now: datetime, text: dict[str, Any]) -> None:
    held = {}
    for session in text["sessions"]:
        name = str(uuid5(NAMESPACE_URL, session["summary"]))
        began = (now - timedelta(session["ago"])).replace(hour=9, minute=20)
        _session(home, began, Origin("hook", session["workspace"], name), session)
        held[name] = began, session
    index(home, held)
    _read_with_keys(home, now)
    activity.flush()


def _lines(name: str, began: datetime, session: dict[str, Any]) -> Iterator[str]:
    for number, (role, text) in enumerate(zip(("user", "assistant"), session["turn"], strict=True)):
        record = {
            "type": role,
            "uuid": str(uuid5(NAMESPACE_URL, text)),
            "sessionId": name,
            "timestamp": (began + timedelta(minutes=40 + 15 * number)).isoformat(),
            "cwd": session["workspace"],
            "gitBranch": session["branch"],
            "message": {"role": role, "content": [{"type": "text", "text": text}]},
        }
        yield json.dumps(record) + "\n"


def _session(home: Home, began: datetime, origin: Origin, session: dict[str, Any]) -> None:
    @contextmanager
    def call(minutes: int, door: activity.Door, name: str) -> Iterator[Home]:
        then = began + timedelta(minutes=minutes)
        with activity.recording(home.db.path, then, door, name, session=origin.session):
            activity.by(CODING)
            yield at(home, then)
        # At once, since the writer in the background would find the database busy and lose their order.
        activity.flush()

    with call(0, "hook", "start") as then:
        sessions.start(then, CODING, origin)
    for number, prompt in enumerate(session["prompts"], 1):
        with call(10 * number, "hook", "prompt") as then:
            sessions.prompt(then, CODING, origin, prompt)
    with call(80, "stdio", "memory") as then:
        drafts = [Draft(words, kind, tags) for kind, tags, words in session["saved"]]
        first, *others = memories.store(then, CODING, drafts, replace(origin, source="tool"))
        for other in others:
            memories.link(then, CODING, first.memory.id, other.memory.id)
    with call(90, "hook", "end") as then:
        sessions.end(then, CODING, origin, session["summary"])


def _read_with_keys(home: Home, now: datetime) -> None:
    """Make some API keys, and read with each. Nobody is told them, so they open nothing."""
    holders: list[tuple[str, keys.KeyLevel | None, Caller, int]] = [
        ("Allotment assistant", None, Caller(Level.SCOPED, SCOPE), 22),
        ("Work laptop", "coding", CODING, 6),
        ("Phone", "privileged", OWNER, 1),
    ]
    for name, level, caller, hours_ago in holders:
        key, token = keys.create(at(home, now - timedelta(60)).gate, name, level, caller.scope)
        then = now - timedelta(hours=hours_ago)
        keys.use(at(home, then).gate, token)
        with activity.recording(home.db.path, then, "http", "diary_search", "list", client=f"key {key.id}"):
            activity.by(caller)
            listing.page(home, caller, listing.Selection(until=then.date() - timedelta(1)), 3)
