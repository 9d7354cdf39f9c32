"""Carries the safeguards of the diary that is being replaced over to the restored one."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, delete, false, func, insert, select, update

from diary.access.gate import AUTH_CONFIGURED, GUARDED
from diary.config.keys import Config
from diary.journal import bulk, calendar
from diary.memory import keeping, record
from diary.memory.transcripts import consent, families
from diary.search import index
from diary.store import settings
from diary.store.activity_tables import activity
from diary.store.database import driver, one_of
from diary.store.memory_tables import memories
from diary.store.oauth_tables import oauth_grants
from diary.store.tables import api_keys, day_notes, entries, entry_revisions, scopes
from diary.store.web_tables import web_sessions
from diary.transfer.backup.safeguards import CHECKOUT, LOGINS, MEMORIES, TOTP, Safeguards
from diary.words import counted


def apply(conn: Connection, guards: Safeguards | None, *, trusting: bool) -> list[str]:
    """Apply them to the restored database, and return what the owner should hear of.

    With `trusting`, the backup's keys and logins work unless they are known to be revoked.
    """
    notes = [*_keys(conn, guards, trusting), *_logins(conn, guards, trusting)]
    conn.execute(delete(web_sessions))
    if guards is None:
        return notes
    for row in guards.rows[scopes]:
        replacing = guards.current or row["removed_at"]
        conn.execute(insert(scopes).prefix_with("OR REPLACE" if replacing else "OR IGNORE"), row)
    kept = [key for key, value in guards.settings.items() if value]
    for key in {*kept, *(TOTP if TOTP[0] in kept or (guards.current and not trusting) else ())}:
        settings.put(conn, key, guards.settings[key])
    if guards.current and not trusting:
        settings.put(conn, consent.FOLDERS, guards.settings[consent.FOLDERS])
    for name, reason, at in guards.restricted_sessions:
        families.restrict(conn, name, reason, at)
    for table in CHECKOUT:
        if guards.rows[table]:
            _replace(conn, table, guards.rows[table])
    _continue_log(conn, guards.rows[activity])
    _reserve_ids(conn, guards.last_ids)
    return notes + _hide_again(conn, guards)


def keep_closed(conn: Connection, configs: list[Config]) -> list[str]:
    """Running servers have recorded the config's secrets once, and would not do it again."""
    if any(config.o_auth_passphrase_hash for config in configs):
        settings.put(conn, AUTH_CONFIGURED, "yes")
    if any(config.secret_hashes for config in configs):
        settings.put(conn, GUARDED, "yes")
    elif settings.get(conn, GUARDED):
        return ["This diary had secrets and the config has none, so every client is refused. Run `recall secret set`."]
    return []


def _keys(conn: Connection, guards: Safeguards | None, trusting: bool) -> list[str]:
    known = {row["key_hash"]: row for row in guards.rows[api_keys]} if guards else {}
    for key_hash, row in known.items():
        same = api_keys.c.key_hash == key_hash
        if conn.scalar(select(api_keys.c.id).where(same)):
            conn.execute(update(api_keys).where(same).values(revoked=api_keys.c.revoked | row["revoked"]))
        else:
            taken = conn.scalar(select(api_keys.c.id).where(api_keys.c.id == row["id"]))
            conn.execute(insert(api_keys), row | {"id": None} if taken else row)
    vouched = one_of(api_keys.c.key_hash, known if guards and guards.current else [])
    doubtful = ~vouched & (api_keys.c.revoked == false())
    if not (names := ", ".join(conn.scalars(select(api_keys.c.name).where(doubtful)))):
        return []
    if trusting:
        return [f"These API keys work as they did in the backup: {names}. `recall key revoke` ends one."]
    conn.execute(update(api_keys).where(doubtful).values(revoked=True))
    return [
        f"These API keys may have been revoked since, so they are now: {names}. `recall key create` makes new ones."
    ]


def _logins(conn: Connection, guards: Safeguards | None, trusting: bool) -> list[str]:
    """A revoked grant leaves no row, so a database that has ever had one is believed whole."""
    had_any = guards and oauth_grants.name in guards.last_ids
    if guards and had_any:
        for table in LOGINS:
            _replace(conn, table, guards.rows[table])
        if guards.current:
            return []
    if not (logins := conn.scalar(select(func.count()).select_from(oauth_grants))):
        return []
    if trusting:
        return [f"The backup's OAuth logins work as they did ({logins}). `recall oauth list` shows them."]
    conn.execute(delete(oauth_grants))
    return [f"The backup's OAuth logins have ended ({logins}), since nothing here shows that they were still good."]


def _hide_again(conn: Connection, guards: Safeguards) -> list[str]:
    """Each thing is known by its id and the moment it was saved, which another diary would not share."""
    counts = {
        "entry": _hide_entries(conn, guards),
        "calendar note": _hide_notes(conn, guards),
        "memory": _hide_memories(conn, guards),
    }
    hidden = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    return [f"What you hid after the backup stays hidden: {hidden}."] if hidden else []


def _hide_entries(conn: Connection, guards: Safeguards) -> int:
    now: dict[tuple[int, datetime], set[tuple[str | None, bool]]] = {}
    for number, saved, scope, restricted in guards.versions:
        now.setdefault((number, saved), set()).add((scope, restricted))

    def hidden_since(table: Table, entry_id: str) -> list[int]:
        rows = conn.execute(select(table.c.id, *table.c[entry_id, "saved_at", "scope"]).where(~table.c.restricted))
        return [row_id for row_id, number, saved, scope in rows if now.get((number, saved), set()) - {(scope, False)}]

    earlier = one_of(entry_revisions.c.id, hidden_since(entry_revisions, "entry_id"))
    conn.execute(update(entry_revisions).where(earlier).values(restricted=True))
    return bulk.set_restricted(conn, hidden_since(entries, "id"), True)


def _hide_notes(conn: Connection, guards: Safeguards) -> int:
    shown = conn.execute(select(day_notes.c.id, day_notes.c.saved_at).where(~day_notes.c.restricted))
    cleared = {number: at for number, saved in shown if (at := guards.withdrawn_notes.get((number, saved)))}
    for number, at in cleared.items():
        conn.execute(update(day_notes).where(day_notes.c.id == number).values(restricted=True, replaced_at=at))
        index.remove(conn, calendar.KIND, number)
    return len(cleared)


def _hide_memories(conn: Connection, guards: Safeguards) -> int:
    shown = conn.execute(MEMORIES.where(~memories.c.restricted))
    ids = [row.id for row in shown if guards.memories.get((row.id, row.created_at)) not in (None, (row.scope, False))]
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
