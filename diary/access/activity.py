"""Notes who did what. A door opens a `recording`, and whatever runs inside it adds the caller and the ids.

A note holds only names from our own code, ids and days. Hooks import this, so it needs only the standard library.

Logging never delays a call, so a process that is killed, or exits while the database is locked, can lose its last rows.
Repeated refusals share one row an hour. Figures over many days, such as forecasts, name no days. After `/clear`, Claude
Code's tool calls keep the earlier session's id.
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
    """The tool, command, hook or route. A call that ends without one is not recorded."""
    action: str | None = None
    client: str | None = None
    session: str | None = None
    caller: Caller | None = None
    outcome: Outcome = "ok"
    read: dict[str, None] = field(default_factory=dict)
    changed: dict[str, None] = field(default_factory=dict)
    more: bool = False


_current: ContextVar[Recording | None] = ContextVar("call", default=None)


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
    """Record one call in the activity log. `name`, `action` and `client` are stored, so pass nothing a caller sent."""
    call = Recording(door, name, action, client or _LOCAL_CLIENTS.get(door), session_key(session))
    outer = _current.set(call)
    try:
        yield call
    except BaseException as error:
        if call.outcome == "ok":
            call.outcome = _outcome(error)
        raise
    finally:
        _current.reset(outer)
        if call.name:
            activity_writer.add(database, _row(call, now))


def current() -> Recording | None:
    return _current.get()


def by(caller: Caller | None = None, client: str | None = None) -> None:
    """Note who is calling. The first caller named stays, so the owner remains so while viewing as another.

    `client` is `key 3`, `grant 5`, or a fixed word. The log looks up the name of a key or a grant.
    """
    if call := _current.get():
        call.caller, call.client = call.caller or caller, client or call.client


def in_session(session: object) -> None:
    if call := _current.get():
        call.session = session_key(session) or call.session


def read(kind: str, *refs: int | date) -> None:
    if call := _current.get():
        _note(call, call.read, kind, refs)


def changed(kind: str, *refs: int | date) -> None:
    if call := _current.get():
        _note(call, call.changed, kind, refs)


def flush() -> None:
    """Write the queued rows before a short-lived process ends. It gives up at once if the database is busy."""
    activity_writer.flush(wait=0.05)


def session_key(session: object) -> str | None:
    """Return what to store for an agent's session: a UUID as it is, and only a hash of any other text."""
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
    """Join a row's items into text. In a long list, consecutive ids or days become a range."""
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


def _note(call: Recording, items: dict[str, None], kind: str, refs: tuple[int | date, ...]) -> None:
    for ref in refs:
        if len(items) >= ITEMS and call.door != "command":
            call.more = True
            return
        if isinstance(ref, int | date):
            items[f"{kind}:{ref}"] = None


def _outcome(error: BaseException) -> Outcome:
    if isinstance(error, Refused):
        return "refused"
    if isinstance(error, BadInput | NotFound):
        return "invalid"
    return "ok" if isinstance(error, SystemExit) and not error.code else "failed"


def _row(call: Recording, now: datetime) -> activity_writer.Row:
    # Whatever was turned down has shown and changed nothing, whatever it had loaded by then.
    done = call.outcome in ("ok", "failed")
    return activity_writer.Row(
        at=now.astimezone(UTC),
        door=call.door,
        client=call.client or "unknown",
        level=call.caller.level.value if call.caller else None,
        scope=call.caller.scope if call.caller else None,
        session=call.session,
        name=call.name,
        action=call.action,
        outcome=call.outcome,
        read=_joined([item for item in call.read if done and item not in call.changed]),
        changed=_joined(call.changed) if done else "",
        more=done and call.more,
    )
