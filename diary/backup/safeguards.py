"""Reads what a restore must not take back: who may get in, what has been hidden, and which ids have been given out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, case, delete, insert, select, update
from sqlalchemy.exc import DBAPIError

from diary import records
from diary.access import web_sessions
from diary.access.caller import Audience
from diary.access.gate import AUTH_CONFIGURED, GUARDED
from diary.agenda.notifications import SENT
from diary.errors import StoreError
from diary.kinds.kind import Ids, Kind, Version
from diary.search import index
from diary.store import copying, database, integrity, opening, snapshots, splices, sqlite3
from diary.store.database import driver, one_of
from diary.store.salvage import UNREADABLE, Overlay, opened, overlay, readable_copy
from diary.store.tables import CHECKOUT, LOGINS, activity, api_keys, scopes, tombstones
from diary.store.tombstones import DELETED, ERASED, readers, rejected
from diary.transcripts import consent
from diary.words import counted

Key = tuple[str, str]
"""The kind and the key of a tombstone."""

_CLOSED = (GUARDED, AUTH_CONFIGURED)


class Standing(NamedTuple):
    """Who may read a record, and whether it was deleted or rejected."""

    number: int
    scope: str | None
    restricted: bool
    """It is restricted for good."""
    reopen: bool
    """It is restricted only for as long as it stays deleted or replaced."""
    state: str | None
    rejected: bool


class Held(NamedTuple):
    """A row of the database, and how it stands."""

    table: Table
    key: Key
    standing: Standing


@dataclass(frozen=True)
class Standings:
    rows: list[Held]
    known: dict[Key, Standing]
    """Of the rows, and of the records that have left a tombstone."""
    wordings: dict[Key, int]
    """A hash of each record that can be edited, which tells an edit. It is never stored."""
    untracked: dict[Kind, set[tuple[object, ...]]]
    verdicts: dict[Kind, Sequence[Any]]


@dataclass(frozen=True)
class Safeguards:
    """What a restore keeps of the database that it replaces, or failing that of its newest backup."""

    current: bool
    """It comes from the database itself, so it knows of everything that was revoked."""
    rows: dict[Table, list[dict[str, Any]]]
    settings: dict[str, str | None]
    last_ids: dict[str, int]
    standings: Standings

    @property
    def has_access_rules(self) -> bool:
        return bool(self.rows[api_keys] or any(self.settings[key] for key in (*_CLOSED, *web_sessions.SETTINGS)))

    @property
    def blank(self) -> bool:
        showing_use = {name for name, kind in tracked().items() if kind.shows_use}
        return not (
            self.has_access_rules
            or any(self.standings.verdicts.values())
            or any(
                kind in showing_use or standing.restricted or standing.state
                for (kind, _), standing in self.standings.known.items()
            )
            or any(map(self.rows.get, CHECKOUT))
        )


def tracked() -> dict[str, Kind]:
    """Map the kind of a record's tombstone to its declaration. Any other tombstone is of a version."""
    return {kind.table.name: kind for kind in records.KINDS if kind.key is not None}


def read_standings(conn: Connection) -> Standings:
    rows = [
        Held(table, (kind, key), Standing(*standing))
        for table, kind, query in _queries(conn)
        for key, *standing in conn.execute(query)
    ]
    buried = {(kind, key): Standing(*rest) for kind, key, *rest in conn.execute(select(tombstones))}
    wordings = {
        (name, key): hash(tuple(words))
        for name, kind in tracked().items()
        if kind.key is not None and kind.wording
        for key, *words in conn.execute(select(kind.key, *kind.table.c[tuple(kind.wording)]))
    }
    return Standings(
        rows,
        buried | {row.key: row.standing for row in rows},
        wordings,
        {kind: kind.untracked(conn) for kind in records.KINDS},
        {kind: kind.verdicts(conn) for kind in records.KINDS},
    )


def remember(conn: Connection, known: dict[Key, Standing], here: set[Key]) -> None:
    """Keep a tombstone for each known record that is not here, for the restores to come."""
    conn.execute(delete(tombstones))
    kinds = tracked()
    absent = [
        {"kind": kind, "key": key, **standing._asdict()}
        for (kind, key), standing in known.items()
        if (kind, key) not in here and (standing.restricted or standing.reopen or kind in kinds)
    ]
    if absent:
        conn.execute(insert(tombstones), absent)


def salvage(
    damaged: Path, base: Path, wal_sound: bool, zone: str, now: datetime, backup: Path | None = None
) -> tuple[Overlay, list[str]]:
    """Lay the damaged file's rows over `base`, a copy of `backup`, and upgrade that. Also returns notes for the owner.

    What was hidden or erased since the backup stays so. The search index of `base` is void afterwards.
    """
    # Rows fit only the tables of their own release.
    opening.upgrade_copy(base, zone, _revision(damaged))
    laid = overlay(damaged, base, wal_sound)
    opening.upgrade_copy(base, zone)
    stale = laid.gaps if laid.readable else {}
    with opening.opened(base) as db, db.write() as conn:
        notes = integrity.mend(driver(conn), now, backup)
        indexed = index.is_current_format(conn)
        database.put(conn, "index_format", None)
        _follow_records(conn, stale)
        with closing(opened(damaged)) as old:
            doubted = _follow_index(conn, old if indexed else None, stale, now)
        if lost := splices.count_lost(conn):
            notes.append(f"Incomplete, and marked so in the history: {counted(lost, 'earlier version')}.")
    if doubted:
        notes.append(f"Restricted, as nothing tells if you hid them after the backup: {counted(doubted, 'record')}.")
    return laid, notes


def read(conn: Connection, *, current: bool) -> Safeguards:
    tables = (api_keys, scopes, activity, *LOGINS, *CHECKOUT)
    kept = (*_CLOSED, *web_sessions.SETTINGS, web_sessions.WEB_SEED, consent.FOLDERS, consent.LEFT_OUT)
    return Safeguards(
        current,
        {table: [dict(row) for row in conn.execute(select(table)).mappings()] for table in tables},
        {key: database.get(conn, key) for key in (*kept, SENT)},
        dict(driver(conn).execute("SELECT name, seq FROM sqlite_sequence WHERE name NOT LIKE 'search%'")),
        read_standings(conn),
    )


def find(database: Path, pool: Path, scratch: Path, zone: str, now: datetime, *, sound: bool) -> Safeguards | None:
    """Read the safeguards from the present database, unless it is unreadable or a blank in a lost one's place.

    Failing that they come from the newest snapshot, with all that can be read of a damaged database laid over it.
    """
    # A damaged file is read from a copy, and stays as it is. A damaged WAL may have lost a revocation.
    damaged = None if sound or not database.exists() else scratch / "damaged.db"
    wal_sound = readable_copy(database, damaged) if damaged else True
    present = of_file(damaged or database, current=wal_sound)
    if present and not present.blank:
        return present
    copy = scratch / "witness.db"
    for each in snapshots.fallbacks(pool, now):
        with suppress(StoreError, DBAPIError, sqlite3.Error):
            copying.snapshot(each.path, copy, quick=True)
            if damaged and not present:
                with suppress(DBAPIError, ValueError, *UNREADABLE):
                    salvage(damaged, copy, wal_sound, zone, now)
            opening.upgrade_copy(copy, zone)
            if (earlier := of_file(copy, current=False)) and not earlier.blank:
                return earlier
    return present


def of_file(database: Path, *, current: bool) -> Safeguards | None:
    """Read the safeguards from a database file, or return None if that fails."""
    try:
        with opening.opened(database) as db, db.read() as conn:
            return read(conn, current=current)
    except (StoreError, DBAPIError, sqlite3.Error, ValueError):
        return None


def _queries(conn: Connection) -> Iterator[Version]:
    """Yield the queries for all records and versions. Each gives a key and the fields of a `Standing`."""
    for kind in records.KINDS:
        if kind.key is not None:
            table, state = kind.table, case((kind.deleted(conn), DELETED))
            query = select(kind.key, table.c.id, *readers(table), state, rejected(table))
            yield table, table.name, query.where(kind.tracked())
            yield from kind.versions()


def _revision(damaged: Path) -> str:
    with suppress(*UNREADABLE), closing(opened(damaged)) as db:
        for (revision,) in db.execute("SELECT version_num FROM alembic_version"):
            if revision in opening.REVISIONS:
                return str(revision)
    return opening.REVISIONS[-1]


def _follow_records(conn: Connection, stale: dict[str, set[int]]) -> None:
    """Update the backup's stale rows from the tombstones, and from each kind's own tables."""
    for kind in records.KINDS:
        if kind.key is not None:
            erased = select(tombstones.c.key).where(tombstones.c.kind == kind.table.name, tombstones.c.state == ERASED)
            ids = conn.scalars(select(kind.table.c.id).where(_stale(kind.table, stale), kind.key.in_(erased))).all()
            kind.detach(conn, ids)
            conn.execute(delete(kind.table).where(one_of(kind.table.c.id, ids)))
        kind.repair(conn, _stale(kind.table, stale))
        # Nothing tells which earlier versions were withdrawn.
        if kind.history is not None and "restricted" in kind.history.c:
            conn.execute(update(kind.history).where(_stale(kind.history, stale)).values(restricted=True))


def _follow_index(
    conn: Connection, damaged: sqlite3.Connection | None, stale: dict[str, set[int]], now: datetime
) -> int:
    """Update the stale rows from the damaged file's search index. Returns how many were hidden for want of it."""
    hidden: Ids = defaultdict(set)
    doubted = 0
    for kind in (kind for kind in records.KINDS if kind.has_readers):
        table = kind.table
        query = select(table.c.id, table.c.scope, table.c.restricted, kind.searchable)
        rows = conn.execute(query.where(_stale(table, stale))).all()
        trashed, removed, unknown = [], [], {row.id for row in rows if not row.restricted}
        for number, scope, restricted, searchable in rows if damaged else ():
            with suppress(*UNREADABLE):
                match damaged and index.standing(damaged, kind.name, number):
                    case None, _:
                        removed.append(number)
                    case Audience() as audience, in_trash:
                        if not restricted and (audience.restricted or audience.scope != scope):
                            hidden[table].add(number)
                        if in_trash:
                            trashed.append(number)
                    case None if not searchable:
                        continue  # the index would not have it, whatever became of it
                unknown.discard(number)
        hidden[table] |= unknown
        doubted += len(unknown)
        if trashed:
            live = table.c.trashed_at.is_(None)
            conn.execute(update(table).where(one_of(table.c.id, trashed), live).values(trashed_at=now))
        kind.left_index(conn, removed, now)
    for kind in records.KINDS:
        kind.hide(conn, hidden, now)
    return doubted


def _stale(table: Table, stale: dict[str, set[int]]) -> ColumnElement[bool]:
    return one_of(table.c.id, stale.get(table.name, ()))
