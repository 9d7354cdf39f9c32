"""API keys. Only hashes are stored, and each key is returned once. A revoked key keeps its row."""

import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Connection, Row, Table, false, insert, select, update

from diary import limits
from diary.access import scopes
from diary.access.caller import Caller, Level
from diary.access.gate import Gate, sha256
from diary.errors import BadInput, NotFound, RecallError
from diary.store.database import Database
from diary.store.tables import api_keys

PRECISION = timedelta(minutes=1)

_writing: set[tuple[Database, Table, int]] = set()

KeyLevel = Literal["privileged", "coding", "sync", "push"]
SYNC = "sync"
PUSH = "push"
"""The level of a phone app's key, and the one endpoint that it reaches."""
FEED = "feed"
"""The level of the key in the calendar feed's address, which opens nothing else."""
FIRST = "first start"
"""The name of the key that the HTTP server makes by itself."""


@dataclass(frozen=True)
class Key:
    id: int
    name: str
    level: str | None
    """A `KeyLevel`, `scoped`, `feed`, or None for a key that only opens the transport."""
    scope: str | None
    created_at: datetime
    last_used: datetime | None
    revoked: bool


def note_use(db: Database, table: Table, row: Row[*tuple[Any, ...]], now: datetime) -> None:
    """Store when a key, grant or session was last used. A request never waits for that, or fails with it."""
    job = (db, table, row.id)
    if job in _writing or (row.last_used and now - row.last_used < PRECISION):
        return

    def write() -> None:
        try:
            with suppress(RecallError), db.write() as conn:
                conn.execute(update(table).where(table.c.id == row.id).values(last_used=now))
        finally:
            _writing.discard(job)

    _writing.add(job)
    threading.Thread(target=write, name="last-use", daemon=True).start()


def create(gate: Gate, name: str, level: KeyLevel | None = None, scope: str | None = None) -> tuple[Key, str]:
    limits.check_label(name, "key's name")
    if not name.strip() or not name.isprintable():
        raise BadInput("A key needs a name on one line. Name it after who will hold it, such as laptop.")
    if name == FIRST:
        raise BadInput(f"The name {FIRST!r} is kept for the key that the server makes. Choose another.")
    if scope is not None:
        if level:
            raise BadInput("A key is bound to a level or to a scope, not both.")
        scopes.require_active(gate.config_file, gate.db, scope)
    with gate.db.write() as conn:
        return add(conn, gate.clock(), name, level, scope)


def add(
    conn: Connection, now: datetime, name: str, level: str | None = None, scope: str | None = None
) -> tuple[Key, str]:
    """Store a new key in the caller's transaction, and return it with its token."""
    # The original's form, which people's secret scanners may know.
    token = f"recall_{secrets.token_hex(32)}"
    new = insert(api_keys).values(
        name=name,
        key_hash=sha256(token),
        level=Level.SCOPED.value if scope else level,
        scope=scope,
        created_at=now,
        revoked=False,
    )
    return _key(conn.execute(new.returning(api_keys)).one()), token


def listed(gate: Gate, caller: Caller) -> list[Key]:
    caller.require_privilege("see or revoke keys")
    with gate.db.read() as conn:
        return [_key(row) for row in conn.execute(select(api_keys).order_by(api_keys.c.id))]


def revoke(gate: Gate, caller: Caller, key_id: int) -> Key:
    if key_id not in {key.id for key in listed(gate, caller)}:
        raise NotFound(f"There is no key {key_id}. See `recall key list`.")
    with gate.db.write() as conn:
        change = update(api_keys).where(api_keys.c.id == key_id).values(revoked=True)
        return _key(conn.execute(change.returning(api_keys)).one())


def use(gate: Gate, token: str, *, push_too: bool = False, feed: bool = False) -> Key | None:
    """Find the live key for `token`, and note its use. A scope's key dies with the scope, even one removed by hand.

    A push key is held by another maker's app, so it is no key at all to a door that does not ask for it. The
    `feed` takes its own key alone, and no other door takes that.
    """
    with gate.db.read() as conn:
        live = (api_keys.c.key_hash == sha256(token)) & (api_keys.c.revoked == false())
        row = conn.execute(select(api_keys).where(live)).first()
    if not row or (row.level == PUSH and not push_too) or (row.level == FEED) != feed:
        return None
    if row.scope and not scopes.listed(gate.config_file, gate.db).get(row.scope):
        return None
    note_use(gate.db, api_keys, row, gate.clock())
    return _key(row)


def _key(row: Row[*tuple[Any, ...]]) -> Key:
    return Key(row.id, row.name, row.level, row.scope, row.created_at, row.last_used, row.revoked)
