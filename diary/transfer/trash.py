"""Counts what is in the trash, and erases it for good."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection

from diary import records
from diary.access.caller import Caller
from diary.home import Home
from diary.journal import attachments
from diary.kinds.kind import Kind
from diary.search import erasing
from diary.store.turns import BATCH, TURN_SECONDS
from diary.transfer.backup import taking
from diary.words import counted


def contents(home: Home, caller: Caller) -> dict[str, int]:
    caller.require_privilege("empty the trash")
    with home.db.read() as conn:
        return dict(each for kind in _kinds() for each in _counts(conn, kind, kind.in_trash(conn, None)))


def empty(home: Home, caller: Caller) -> dict[str, int]:
    """The file is scrubbed even if the trash has nothing, which finishes a run that was interrupted."""
    caller.require_privilege("empty the trash")
    erased: dict[str, int] = {}
    # A snapshot that is under way must still find the attachments that it names.
    with home.db.lock(taking.LOCK):
        for kind in _kinds():
            while True:
                with home.db.write() as conn:
                    ids = kind.in_trash(conn, BATCH)
                    erased |= {name: erased.get(name, 0) + count for name, count in _counts(conn, kind, ids)}
                    kind.empty_trash(conn, ids, home.clock())
                attachments.drop_released(home)
                if not ids:
                    break
                time.sleep(TURN_SECONDS)
        erasing.scrub(home.db)
    return erased


def worded(counts: dict[str, int]) -> str:
    nouns = (each for kind in _kinds() for each in kind.trash_nouns.items())
    return ", ".join(counted(counts[name], noun) for name, noun in nouns if counts[name])


def _kinds() -> list[Kind]:
    return [kind for kind in records.KINDS if kind.trash_nouns]


def _counts(conn: Connection, kind: Kind, ids: Sequence[int]) -> list[tuple[str, int]]:
    return list(zip(kind.trash_nouns, kind.count_trash(conn, ids), strict=True))
