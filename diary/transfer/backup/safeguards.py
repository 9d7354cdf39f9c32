"""What a restore must not take back: who may get in, what has been hidden, and which ids have been given out."""

from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, select
from sqlalchemy.exc import DBAPIError

from diary.access.gate import AUTH_CONFIGURED, GUARDED
from diary.errors import StoreError
from diary.journal import calendar
from diary.memory.transcripts import consent
from diary.store import copying, opening, salvaging, settings, snapshots, sqlite3
from diary.store.activity_tables import activity
from diary.store.database import Database, driver
from diary.store.grocery_tables import grocery_checkouts, grocery_codes
from diary.store.memory_tables import memories
from diary.store.oauth_tables import oauth_clients, oauth_grants, oauth_tokens
from diary.store.tables import api_keys, day_notes, entries, entry_revisions, scopes
from diary.store.transcript_tables import transcript_sessions

LOGINS = (oauth_clients, oauth_grants, oauth_tokens)
# Taking these back would make a spent checkout code good again, and forget an order that was sent.
CHECKOUT = (grocery_codes, grocery_checkouts)
MEMORIES = select(*memories.c["id", "created_at", "scope", "restricted"])
_RESTRICTED_SESSIONS = select(*transcript_sessions.c["name", "reason", "restricted_at"]).where(
    transcript_sessions.c.reason.is_not(None)
)
_CLOSED = (GUARDED, AUTH_CONFIGURED)
TOTP = ("web_totp_seed", "web_totp_step")


@dataclass(frozen=True)
class Safeguards:
    """Read from the database that is being replaced, or failing that from its newest backup."""

    current: bool
    """It is the former, so it knows of everything that was revoked."""
    rows: dict[Table, list[dict[str, Any]]]
    settings: dict[str, str | None]
    last_ids: dict[str, int]
    versions: list[tuple[int, datetime, str | None, bool]]
    """Each version of each entry: its id, when it was saved, its scope, and whether it is restricted now."""
    withdrawn_notes: dict[tuple[int, datetime], datetime]
    memories: dict[tuple[int, datetime], tuple[str | None, bool]]
    """By id and creation: its scope, and whether it is restricted."""
    restricted_sessions: list[tuple[str, str, datetime]]
    """The agent sessions of past work: each name, reason and time."""

    @property
    def has_access_rules(self) -> bool:
        return bool(self.rows[api_keys] or any(self.settings[key] for key in (*_CLOSED, *TOTP)))

    @property
    def blank(self) -> bool:
        return not (
            self.has_access_rules
            or self.versions
            or self.memories
            or self.restricted_sessions
            or self.withdrawn_notes
            or any(map(self.rows.get, CHECKOUT))
        )


def read(conn: Connection, *, current: bool) -> Safeguards:
    tables = (api_keys, scopes, activity, *LOGINS, *CHECKOUT)
    versions = select(entries.c.id, entries.c.saved_at, entries.c.scope, entries.c.restricted).union_all(
        select(*entry_revisions.c["entry_id", "saved_at", "scope", "restricted"])
    )
    withdrawn = select(*day_notes.c["id", "saved_at", "replaced_at"]).where(day_notes.c.restricted, ~calendar.CURRENT)
    return Safeguards(
        current,
        {table: [dict(row) for row in conn.execute(select(table)).mappings()] for table in tables},
        {key: settings.get(conn, key) for key in (*_CLOSED, *TOTP, "web_seed", consent.FOLDERS, consent.LEFT_OUT)},
        dict(driver(conn).execute("SELECT name, seq FROM sqlite_sequence WHERE name NOT LIKE 'search%'")),
        [(number, saved, scope, restricted) for number, saved, scope, restricted in conn.execute(versions)],
        {(number, saved): replaced for number, saved, replaced in conn.execute(withdrawn)},
        {(number, made): (scope, restricted) for number, made, scope, restricted in conn.execute(MEMORIES)},
        [(name, reason, at) for name, reason, at in conn.execute(_RESTRICTED_SESSIONS)],
    )


def find(database: Path, pool: Path, scratch: Path, zone: str, *, sound: bool) -> Safeguards | None:
    """From the present database if that much of it can be read, unless it is a blank made in a lost one's place."""
    present = _present(database, scratch, sound)
    if present and not present.blank:
        return present
    copy = scratch / "witness.db"
    for each in snapshots.listed(pool):
        if each.kind != "set-aside":
            with suppress(StoreError, DBAPIError, sqlite3.Error):
                copying.snapshot(each.path, copy, quick=True)
                opening.upgrade_copy(copy, zone)
                if (earlier := _of_file(copy, current=False)) and not earlier.blank:
                    return earlier
    return present


def _present(database: Path, scratch: Path, sound: bool) -> Safeguards | None:
    """A damaged file is read from a copy, and stays as it is. A damaged log may have lost a revocation."""
    if sound or not database.exists():
        return _of_file(database, current=True)
    copy = scratch / "damaged.db"
    return _of_file(copy, current=salvaging.readable_copy(database, copy))


def _of_file(database: Path, *, current: bool) -> Safeguards | None:
    try:
        with closing(Database(database, opening.REVISIONS[-1])) as db, db.read() as conn:
            return read(conn, current=current)
    except (StoreError, DBAPIError, sqlite3.Error, ValueError):
        return None
