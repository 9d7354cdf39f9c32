"""What a restore must not take back: who may get in, what has been hidden, and which ids have been given out."""

from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, select
from sqlalchemy.exc import DBAPIError

from diary.access import second_factor
from diary.access.gate import AUTH_CONFIGURED, GUARDED
from diary.errors import StoreError
from diary.memory.transcripts import consent
from diary.store import copying, opening, salvaging, settings, snapshots, sqlite3
from diary.store.activity_tables import activity
from diary.store.database import Database, driver
from diary.store.grocery_tables import grocery_checkouts, grocery_codes
from diary.store.oauth_tables import oauth_clients, oauth_grants, oauth_tokens
from diary.store.tables import api_keys, scopes
from diary.transfer.backup import stale_rows, standings
from diary.transfer.backup.standings import Standings

LOGINS = (oauth_clients, oauth_grants, oauth_tokens)
# Taking these back would make a spent checkout code good again, and forget an order that was sent.
CHECKOUT = (grocery_codes, grocery_checkouts)
_CLOSED = (GUARDED, AUTH_CONFIGURED)
WEB_SEED = "web_seed"


@dataclass(frozen=True)
class Safeguards:
    """Read from the database that is being replaced, or failing that from its newest backup."""

    current: bool
    """It is the former, so it knows of everything that was revoked."""
    rows: dict[Table, list[dict[str, Any]]]
    settings: dict[str, str | None]
    last_ids: dict[str, int]
    standings: Standings

    @property
    def has_access_rules(self) -> bool:
        return bool(self.rows[api_keys] or any(self.settings[key] for key in (*_CLOSED, *second_factor.SETTINGS)))

    @property
    def blank(self) -> bool:
        showing_use = {name for name, kind in standings.tracked().items() if kind.shows_use}
        return not (
            self.has_access_rules
            or any(self.standings.verdicts.values())
            or any(
                kind in showing_use or standing.restricted or standing.state
                for (kind, _), standing in self.standings.known.items()
            )
            or any(map(self.rows.get, CHECKOUT))
        )


def read(conn: Connection, *, current: bool) -> Safeguards:
    tables = (api_keys, scopes, activity, *LOGINS, *CHECKOUT)
    return Safeguards(
        current,
        {table: [dict(row) for row in conn.execute(select(table)).mappings()] for table in tables},
        {
            key: settings.get(conn, key)
            for key in (*_CLOSED, *second_factor.SETTINGS, WEB_SEED, consent.FOLDERS, consent.LEFT_OUT)
        },
        dict(driver(conn).execute("SELECT name, seq FROM sqlite_sequence WHERE name NOT LIKE 'search%'")),
        standings.read(conn),
    )


def find(database: Path, pool: Path, scratch: Path, zone: str, now: datetime, *, sound: bool) -> Safeguards | None:
    """From the present database if that much of it can be read, unless it is a blank made in a lost one's place.

    Failing that from the newest snapshot, with all that can be read of a damaged database laid over it.
    """
    # A damaged file is read from a copy, and stays as it is. A damaged log may have lost a revocation.
    damaged = None if sound or not database.exists() else scratch / "damaged.db"
    log_sound = salvaging.readable_copy(database, damaged) if damaged else True
    present = of_file(damaged or database, current=log_sound)
    if present and not present.blank:
        return present
    copy = scratch / "witness.db"
    for each in snapshots.fallbacks(pool, now):
        with suppress(StoreError, DBAPIError, sqlite3.Error):
            copying.snapshot(each.path, copy, quick=True)
            if damaged and not present:
                with suppress(DBAPIError, ValueError, *salvaging.UNREADABLE):
                    stale_rows.salvage(damaged, copy, log_sound, zone, now)
            opening.upgrade_copy(copy, zone)
            if (earlier := of_file(copy, current=False)) and not earlier.blank:
                return earlier
    return present


def of_file(database: Path, *, current: bool) -> Safeguards | None:
    """None if they cannot be read from it."""
    try:
        with closing(Database(database, opening.REVISIONS[-1])) as db, db.read() as conn:
            return read(conn, current=current)
    except (StoreError, DBAPIError, sqlite3.Error, ValueError):
        return None
