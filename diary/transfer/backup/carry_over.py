"""What a restore does not take back: who may get in, what has been hidden, and which ids have been given out."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, delete, false, func, insert, select, update

from diary.access.gate import AUTH_CONFIGURED, GUARDED
from diary.journal import bulk, calendar
from diary.memory import keeping, record
from diary.memory.transcripts import consent, families
from diary.search import index
from diary.store import settings
from diary.store.activity_tables import activity
from diary.store.database import driver, one_of
from diary.store.grocery_tables import grocery_checkouts, grocery_codes
from diary.store.memory_tables import memories
from diary.store.oauth_tables import oauth_clients, oauth_grants, oauth_tokens
from diary.store.tables import api_keys, day_notes, entries, entry_revisions, scopes
from diary.store.transcript_tables import transcript_sessions
from diary.store.web_tables import web_sessions
from diary.words import counted

_LOGINS = (oauth_clients, oauth_grants, oauth_tokens)
# Taking these back would make a spent checkout code good again, and forget an order that was sent.
_CHECKOUT = (grocery_codes, grocery_checkouts)
_MEMORIES = select(*memories.c["id", "created_at", "scope", "restricted"])
_RESTRICTED_SESSIONS = select(*transcript_sessions.c["name", "reason", "restricted_at"]).where(
    transcript_sessions.c.reason.is_not(None)
)
_CLOSED = (GUARDED, AUTH_CONFIGURED)
_TOTP = ("web_totp_seed", "web_totp_step")


@dataclass(frozen=True)
class Standing:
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
        return bool(self.rows[api_keys] or any(self.settings[key] for key in (*_CLOSED, *_TOTP)))

    @property
    def blank(self) -> bool:
        return not (
            self.has_access_rules
            or self.versions
            or self.memories
            or self.restricted_sessions
            or self.withdrawn_notes
            or any(map(self.rows.get, _CHECKOUT))
        )


def read(conn: Connection, *, current: bool) -> Standing:
    tables = (api_keys, scopes, activity, *_LOGINS, *_CHECKOUT)
    versions = select(entries.c.id, entries.c.saved_at, entries.c.scope, entries.c.restricted).union_all(
        select(*entry_revisions.c["entry_id", "saved_at", "scope", "restricted"])
    )
    withdrawn = select(*day_notes.c["id", "saved_at", "replaced_at"]).where(day_notes.c.restricted, ~calendar.CURRENT)
    return Standing(
        current,
        {table: [dict(row) for row in conn.execute(select(table)).mappings()] for table in tables},
        {key: settings.get(conn, key) for key in (*_CLOSED, *_TOTP, "web_seed", consent.FOLDERS, consent.LEFT_OUT)},
        dict(driver(conn).execute("SELECT name, seq FROM sqlite_sequence WHERE name NOT LIKE 'search%'")),
        [(number, saved, scope, restricted) for number, saved, scope, restricted in conn.execute(versions)],
        {(number, saved): replaced for number, saved, replaced in conn.execute(withdrawn)},
        {(number, made): (scope, restricted) for number, made, scope, restricted in conn.execute(_MEMORIES)},
        [(name, reason, at) for name, reason, at in conn.execute(_RESTRICTED_SESSIONS)],
    )


def apply(conn: Connection, standing: Standing | None, *, trusting: bool) -> list[str]:
    """Apply it to the restored database, and return what the owner should hear of.

    With `trusting`, the backup's keys and logins work unless they are known to be revoked.
    """
    notes = [*_keys(conn, standing, trusting), *_logins(conn, standing, trusting)]
    conn.execute(delete(web_sessions))
    if standing is None:
        return notes
    for row in standing.rows[scopes]:
        replacing = standing.current or row["removed_at"]
        conn.execute(insert(scopes).prefix_with("OR REPLACE" if replacing else "OR IGNORE"), row)
    kept = [key for key, value in standing.settings.items() if value]
    for key in {*kept, *(_TOTP if _TOTP[0] in kept or (standing.current and not trusting) else ())}:
        settings.put(conn, key, standing.settings[key])
    if standing.current and not trusting:
        settings.put(conn, consent.FOLDERS, standing.settings[consent.FOLDERS])
    for name, reason, at in standing.restricted_sessions:
        families.restrict(conn, name, reason, at)
    for table in _CHECKOUT:
        if standing.rows[table]:
            _replace(conn, table, standing.rows[table])
    _continue_log(conn, standing.rows[activity])
    _reserve_ids(conn, standing.last_ids)
    return notes + _hide_again(conn, standing)


def _keys(conn: Connection, standing: Standing | None, trusting: bool) -> list[str]:
    known = {row["key_hash"]: row for row in standing.rows[api_keys]} if standing else {}
    for key_hash, row in known.items():
        same = api_keys.c.key_hash == key_hash
        if conn.scalar(select(api_keys.c.id).where(same)):
            conn.execute(update(api_keys).where(same).values(revoked=api_keys.c.revoked | row["revoked"]))
        else:
            taken = conn.scalar(select(api_keys.c.id).where(api_keys.c.id == row["id"]))
            conn.execute(insert(api_keys), row | {"id": None} if taken else row)
    vouched = one_of(api_keys.c.key_hash, known if standing and standing.current else [])
    doubtful = ~vouched & (api_keys.c.revoked == false())
    if not (names := ", ".join(conn.scalars(select(api_keys.c.name).where(doubtful)))):
        return []
    if trusting:
        return [f"These API keys work as they did in the backup: {names}. `recall key revoke` ends one."]
    conn.execute(update(api_keys).where(doubtful).values(revoked=True))
    return [
        f"These API keys may have been revoked since, so they are now: {names}. `recall key create` makes new ones."
    ]


def _logins(conn: Connection, standing: Standing | None, trusting: bool) -> list[str]:
    """A revoked grant leaves no row, so a database that has ever had one is believed whole."""
    had_any = standing and oauth_grants.name in standing.last_ids
    if standing and had_any:
        for table in _LOGINS:
            _replace(conn, table, standing.rows[table])
        if standing.current:
            return []
    if not (logins := conn.scalar(select(func.count()).select_from(oauth_grants))):
        return []
    if trusting:
        return [f"The backup's OAuth logins work as they did ({logins}). `recall oauth list` shows them."]
    conn.execute(delete(oauth_grants))
    return [f"The backup's OAuth logins have ended ({logins}), since nothing here shows that they were still good."]


def _hide_again(conn: Connection, standing: Standing) -> list[str]:
    """Each thing is known by its id and the moment it was saved, which another diary would not share."""
    counts = {
        "entry": _hide_entries(conn, standing),
        "calendar note": _hide_notes(conn, standing),
        "memory": _hide_memories(conn, standing),
    }
    hidden = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    return [f"What you hid after the backup stays hidden: {hidden}."] if hidden else []


def _hide_entries(conn: Connection, standing: Standing) -> int:
    now: dict[tuple[int, datetime], set[tuple[str | None, bool]]] = {}
    for number, saved, scope, restricted in standing.versions:
        now.setdefault((number, saved), set()).add((scope, restricted))

    def hidden_since(table: Table, entry_id: str) -> list[int]:
        rows = conn.execute(select(table.c.id, *table.c[entry_id, "saved_at", "scope"]).where(~table.c.restricted))
        return [row_id for row_id, number, saved, scope in rows if now.get((number, saved), set()) - {(scope, False)}]

    earlier = one_of(entry_revisions.c.id, hidden_since(entry_revisions, "entry_id"))
    conn.execute(update(entry_revisions).where(earlier).values(restricted=True))
    return bulk.set_restricted(conn, hidden_since(entries, "id"), True)


def _hide_notes(conn: Connection, standing: Standing) -> int:
    shown = conn.execute(select(day_notes.c.id, day_notes.c.saved_at).where(~day_notes.c.restricted))
    cleared = {number: at for number, saved in shown if (at := standing.withdrawn_notes.get((number, saved)))}
    for number, at in cleared.items():
        conn.execute(update(day_notes).where(day_notes.c.id == number).values(restricted=True, replaced_at=at))
        index.remove(conn, calendar.KIND, number)
    return len(cleared)


def _hide_memories(conn: Connection, standing: Standing) -> int:
    shown = conn.execute(_MEMORIES.where(~memories.c.restricted))
    ids = [row.id for row in shown if standing.memories.get((row.id, row.created_at)) not in (None, (row.scope, False))]
    for memory in record.where(conn, one_of(memories.c.id, ids)):
        hidden = replace(memory.audience, restricted=True)
        record.change(conn, memory, record.Event(memory.saved_at, keeping.EDITED), audience=hidden)
    return len(ids)


def _continue_log(conn: Connection, rows: list[dict[str, Any]]) -> None:
    """The present log, after whatever the backup has from before it."""
    if rows:
        conn.execute(delete(activity).where(activity.c.at >= min(row["at"] for row in rows)))
        conn.execute(insert(activity).prefix_with("OR REPLACE"), [row | {"id": None} for row in rows])


def _reserve_ids(conn: Connection, last_ids: dict[str, int]) -> None:
    """A client that remembers entry 42 must never reach another entry by it."""
    db = driver(conn)
    for name, last in last_ids.items():
        if not db.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (last, name)).rowcount:
            db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, last))


def _replace(conn: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    conn.execute(delete(table))
    if rows:
        conn.execute(insert(table), rows)
