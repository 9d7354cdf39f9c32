"""The invented person's clients: coding sessions that go through the real memory, and keys that have been used."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from diary.access import activity, keys
from diary.access.caller import CODING, OWNER, Caller, Level
from diary.home import Home
from diary.journal import listing
from diary.memory import keeping
from diary.memory.context import sessions
from diary.memory.drafts import Draft, Origin
from diary.web.demo import past_work
from diary.web.demo.writing import SCOPE, at


def work(home: Home, now: datetime, text: dict[str, Any]) -> None:
    held = {}
    for session in text["sessions"]:
        name = str(uuid5(NAMESPACE_URL, session["summary"]))
        began = (now - timedelta(session["ago"])).replace(hour=9, minute=20)
        _session(home, began, Origin("hook", session["workspace"], name), session)
        held[name] = began, session
    past_work.index(home, held)
    _read_with_keys(home, now)
    activity.flush()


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
        first, *others = keeping.store(then, CODING, drafts, replace(origin, source="tool"))
        for other in others:
            keeping.link(then, CODING, first.memory.id, other.memory.id)
    with call(90, "hook", "end") as then:
        sessions.end(then, CODING, origin, session["summary"])


def _read_with_keys(home: Home, now: datetime) -> None:
    """Nobody is told the keys, so they open nothing."""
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
