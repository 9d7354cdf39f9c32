"""What a restore does not take back: who may get in, what has been hidden, and which ids have been given out."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, bindparam, delete, false, func, insert, select, true, update

from diary.access.gate import AUTH_CONFIGURED, GUARDED
from diary.journal import calendar, revisions
from diary.journal.entry import Entry, derive
from diary.search import index
from diary.store import settings
from diary.store.activity_tables import activity
from diary.store.database import driver, one_of
from diary.store.grocery_tables import grocery_checkouts, grocery_codes
from diary.store.oauth_tables import oauth_clients, oauth_grants, oauth_tokens
from diary.store.tables import api_keys, day_notes, entries, entry_revisions, scopes
from diary.store.web_tables import web_sessions
from diary.words import counted

_LOGINS = (oauth_clients, oauth_grants, oauth_tokens)
# Taking these back would make a spent checkout code good again, and forget an order that was sent.
_CHECKOUT = (grocery_codes, grocery_checkouts)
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

    @property
    def has_access_rules(self) -> bool:
        return bool(self.rows[api_keys] or any(self.settings[key] for key in (*_CLOSED, *_TOTP)))

    @property
    def blank(self) -> bool:
        return not (
            self.has_access_rules or self.versions or self.withdrawn_notes or any(map(self.rows.get, _CHECKOUT))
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
        {key: settings.get(conn, key) for key in (*_CLOSED, *_TOTP, "web_seed")},
        dict(driver(conn).execute("SELECT name, seq FROM sqlite_sequence WHERE name NOT LIKE 'search%'")),
        [(number, saved, scope, restricted) for number, saved, scope, restricted in conn.execute(versions)],
        {(number, saved): replaced for number, saved, replaced in conn.execute(withdrawn)},
    )


def carry(conn: Connection, standing: Standing | None, *, trusting: bool) -> list[str]:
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
    return [f"These API keys are now revoked, since nothing here shows that they were still good: {names}."]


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
    """A version is known by its entry and the moment it was saved, which another diary would not share."""
    now: dict[tuple[int, datetime], set[tuple[str | None, bool]]] = {}
    for number, saved, scope, restricted in standing.versions:
        now.setdefault((number, saved), set()).add((scope, restricted))

    def hidden_since(table: Table, entry_id: str) -> list[int]:
        rows = conn.execute(select(table.c.id, *table.c[entry_id, "saved_at", "scope"]).where(~table.c.restricted))
        return [row_id for row_id, number, saved, scope in rows if now.get((number, saved), set()) - {(scope, False)}]

    earlier = one_of(entry_revisions.c.id, hidden_since(entry_revisions, "entry_id"))
    conn.execute(update(entry_revisions).where(earlier).values(restricted=True))
    ids = hidden_since(entries, "id")
    rows = conn.execute(update(entries).where(one_of(entries.c.id, ids)).values(restricted=True).returning(entries))
    derive(conn, [Entry.from_row(row) for row in rows])
    revisions.withdraw(conn, ids)
    withdraw = update(day_notes).where(day_notes.c.id == bindparam("note")).values(restricted=true())
    notes = 0
    for number, saved in conn.execute(
        select(day_notes.c.id, day_notes.c.saved_at).where(~day_notes.c.restricted)
    ).all():
        if replaced := standing.withdrawn_notes.get((number, saved)):
            conn.execute(withdraw.values(replaced_at=replaced), {"note": number})
            index.remove(conn, calendar.KIND, number)
            notes += 1
    hidden = [counted(count, noun) for count, noun in ((len(ids), "entry"), (notes, "calendar note")) if count]
    return [f"What you hid after the backup stays hidden: {' and '.join(hidden)}."] if hidden else []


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
