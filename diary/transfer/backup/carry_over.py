"""Carries the access rules, the log and the ids of the diary that is being replaced over to the restored one."""

from typing import Any

from sqlalchemy import Connection, Table, delete, false, func, insert, select, update

from diary.access import second_factor
from diary.access.gate import AUTH_CONFIGURED, GUARDED
from diary.config.keys import Config
from diary.memory.transcripts import consent
from diary.store import settings
from diary.store.activity_tables import activity
from diary.store.database import driver, one_of
from diary.store.oauth_tables import oauth_grants
from diary.store.tables import api_keys, scopes
from diary.store.web_tables import web_sessions
from diary.transfer.backup.safeguards import CHECKOUT, LOGINS, Safeguards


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
    keeps_totp = second_factor.SEED in kept or (guards.current and not trusting)
    for key in {*kept, *(second_factor.SETTINGS if keeps_totp else ())}:
        settings.put(conn, key, guards.settings[key])
    if guards.current and not trusting:
        settings.put(conn, consent.FOLDERS, guards.settings[consent.FOLDERS])
    for table in CHECKOUT:
        if guards.rows[table]:
            _replace(conn, table, guards.rows[table])
    _continue_log(conn, guards.rows[activity])
    _reserve_ids(conn, guards.last_ids)
    return notes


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
