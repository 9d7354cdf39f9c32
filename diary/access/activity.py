"""Notes who did what. A door opens a `recording`, and whatever runs inside it adds the caller and the ids.

A note holds only names from our own code, ids and days. Hooks import this, so it needs only the standard library.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import groupby
from pathlib import Path
from typing import Literal

from diary.access.caller import Caller
from diary.errors import BadInput, NotFound, Refused
from diary.store import activity_writer

Door = Literal["stdio", "http", "api", "web", "hook", "command"]
Outcome = Literal["ok", "refused", "invalid", "failed"]

ITEMS = 250
"""The most items in a list. A command may reach the whole diary, so its longer lists are kept whole, as ranges."""
RANGE = ".."

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LOCAL_CLIENTS = {"stdio": "stdio", "hook": "hook", "command": "command line"}


@dataclass
class Recording:
    door: Door
    name: str
    """The tool, command, hook or route. A visit that ends without one is not recorded."""
    action: str | None = None
    client: str | None = None
    session: str | None = None
    caller: Caller | None = None
    outcome: Outcome = "ok"
    read: dict[str, None] = field(default_factory=dict)
    changed: dict[str, None] = field(default_factory=dict)
    more: bool = False


_current: ContextVar[Recording | None] = ContextVar("visit", default=None)


@contextmanager
def recording(
    database: Path,
    now: datetime,
    door: Door,
    name: str,
    action: str | None = None,
    *,
    client: str | None = None,
    session: object = None,
) -> Iterator[Recording]:
    """`name`, `action` and `client` are stored as they are, so never pass what a caller sent."""
    visit = Recording(door, name, action, client or _LOCAL_CLIENTS.get(door), session_key(session))
    outer = _current.set(visit)
    try:
        yield visit
    except BaseException as error:
        if visit.outcome == "ok":
            visit.outcome = _outcome(error)
        raise
    finally:
        _current.reset(outer)
        if visit.name:
            activity_writer.add(database, _row(visit, now))


def current() -> Recording | None:
    return _current.get()


def by(caller: Caller | None = None, client: str | None = None) -> None:
    """Notes who is calling. The first caller named stays, so the owner remains so while viewing as another.

    `client` is `key 3`, `grant 5`, or a fixed word. The log looks up the name of a key or a grant.
    """
    if visit := _current.get():
        visit.caller, visit.client = visit.caller or caller, client or visit.client


def in_session(session: object) -> None:
    if visit := _current.get():
        visit.session = session_key(session) or visit.session


def read(kind: str, *refs: int | date) -> None:
    if visit := _current.get():
        _note(visit, visit.read, kind, refs)


def changed(kind: str, *refs: int | date) -> None:
    if visit := _current.get():
        _note(visit, visit.changed, kind, refs)


def flush() -> None:
    """Call it before a short-lived process ends. It gives up at once if the database is busy."""
    activity_writer.flush(wait=0.05)


def session_key(session: object) -> str | None:
    """Agents name their sessions by UUID. Anything else could be anything, so only its fingerprint is kept."""
    if not isinstance(session, str) or not session:
        return None
    if _UUID.fullmatch(session.lower()):
        return session.lower()
    return hashlib.sha256(session.encode(errors="replace")).hexdigest()[:16]


def in_range(item: str, listed: str) -> bool:
    """Whether `listed` is a range, such as `entry:1..900`, that holds `item`."""
    (kind, _, ref), (its_kind, _, ends) = item.partition(":"), listed.partition(":")
    first, _, last = ends.partition(RANGE)
    # Ids have no leading zeros, and days have one length, so this orders both.
    return kind == its_kind and (len(first), first) <= (len(ref), ref) <= (len(last), last)


def _joined(items: Collection[str]) -> str:
    """A row's list. In a long one, consecutive ids or days become a range."""
    if len(items) <= ITEMS:
        return " ".join(items)
    refs = (item.split(":") for item in items)
    placed = sorted(
        (kind, int(ref) if ref.isdigit() else date.fromisoformat(ref).toordinal(), ref) for kind, ref in refs
    )
    ranges = []
    for (kind, _), run in groupby(enumerate(placed), lambda each: (each[1][0], each[1][1] - each[0])):
        first, *rest = (ref for _, (_, _, ref) in run)
        ranges.append(f"{kind}:{first}{RANGE}{rest[-1]}" if rest else f"{kind}:{first}")
    return " ".join(ranges)


def _note(visit: Recording, items: dict[str, None], kind: str, refs: tuple[int | date, ...]) -> None:
    for ref in refs:
        if len(items) >= ITEMS and visit.door != "command":
            visit.more = True
            return
        if isinstance(ref, int | date):
            items[f"{kind}:{ref}"] = None


def _outcome(error: BaseException) -> Outcome:
    if isinstance(error, Refused):
        return "refused"
    if isinstance(error, BadInput | NotFound):
        return "invalid"
    return "ok" if isinstance(error, SystemExit) and not error.code else "failed"


def _row(visit: Recording, now: datetime) -> activity_writer.Row:
    # Whatever was turned down has shown and changed nothing, whatever it had loaded by then.
    done = visit.outcome in ("ok", "failed")
    return activity_writer.Row(
        at=now.astimezone(UTC),
        door=visit.door,
        client=visit.client or "unknown",
        level=visit.caller.level.value if visit.caller else None,
        scope=visit.caller.scope if visit.caller else None,
        session=visit.session,
        name=visit.name,
        action=visit.action,
        outcome=visit.outcome,
        read=_joined([item for item in visit.read if done and item not in visit.changed]),
        changed=_joined(visit.changed) if done else "",
        more=done and visit.more,
    )
