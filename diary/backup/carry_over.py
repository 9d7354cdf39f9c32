"""Carries over to a restored diary the access rules, activity log and ids of the one that it replaces.

It also hides, deletes and rejects again what was hidden, deleted or rejected after the backup. That only ever takes
readers away, and erases nothing: the owner may be restoring to get back what they erased.
"""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, delete, false, func, insert, select, update

from diary import records
from diary.access.gate import AUTH_CONFIGURED, GUARDED
from diary.access.web_sessions import SEED, SETTINGS
from diary.backup import safeguards
from diary.backup.safeguards import Safeguards, Standings
from diary.config import Config
from diary.kinds.kind import Ids
from diary.store import database
from diary.store.database import driver, one_of
from diary.store.tables import CHECKOUT, LOGINS, activity, api_keys, oauth_grants, scopes, upload_links, web_sessions
from diary.store.tombstones import DELETED, ERASED, REJECTED
from diary.transcripts import consent
from diary.words import counted

HIDDEN, SET_ASIDE = "hidden", "set_aside"

Counts = dict[str, dict[str, int]]
"""What has happened since the backup, by what became of the records and then by their noun."""


def apply(conn: Connection, guards: Safeguards | None, *, trusting: bool) -> list[str]:
    """Apply the safeguards to the restored database, and return notes for the owner.

    With `trusting`, the backup's keys and logins work unless they are known to be revoked.
    """
    notes = [*_keys(conn, guards, trusting), *_logins(conn, guards, trusting)]
    conn.execute(delete(web_sessions))
    conn.execute(delete(upload_links))
    if guards is None:
        return notes
    for row in guards.rows[scopes]:
        replacing = guards.current or row["removed_at"]
        conn.execute(insert(scopes).prefix_with("OR REPLACE" if replacing else "OR IGNORE"), row)
    kept = [key for key, value in guards.settings.items() if value]
    keeps_totp = SEED in kept or (guards.current and not trusting)
    for key in {*kept, *(SETTINGS if keeps_totp else ())}:
        database.put(conn, key, guards.settings[key])
    if guards.current and not trusting:
        database.put(conn, consent.FOLDERS, guards.settings[consent.FOLDERS])
    for table in CHECKOUT:
        if guards.rows[table]:
            _replace(conn, table, guards.rows[table])
    _continue_activity(conn, guards.rows[activity])
    _reserve_ids(conn, guards.last_ids)
    return notes


def keep_closed(conn: Connection, configs: list[Config]) -> list[str]:
    """Record that the configs have secrets or a passphrase. Running servers did so once, and would not again."""
    if any(config.o_auth_passphrase_hash for config in configs):
        database.put(conn, AUTH_CONFIGURED, "yes")
    if any(config.secret_hashes for config in configs):
        database.put(conn, GUARDED, "yes")
    elif database.get(conn, GUARDED):
        return ["This diary had secrets and the config has none, so every client is refused. Run `recall secret set`."]
    return []


def worded(counts: Counts, *, undeleted: bool) -> list[str]:
    """Tell the owner what `repeat` found, a sentence for each outcome."""
    sentences = {
        HIDDEN: "What you hid or replaced after the backup stays hidden",
        DELETED: "What was deleted after the backup " + ("is back" if undeleted else "stays deleted"),
        ERASED: "What you erased after the backup is back, for you alone" + ("" if undeleted else ", in the trash"),
        REJECTED: "What you rejected after the backup stays rejected",
        SET_ASIDE: "Newer than the backup, and set aside",
    }
    lines = [
        f"{sentence}: {', '.join(counted(count, noun) for noun, count in counts[what].items())}."
        for what, sentence in sentences.items()
        if what in counts
    ]
    if not undeleted and counts.keys() & {DELETED, ERASED}:
        lines.append("`recall trash` shows the trash. Restoring with --undelete takes these out of it.")
    erased = counts.get(ERASED, {})
    return lines + [kind.erased_note for kind in records.KINDS if kind.erased_note and kind.noun in erased]


def repeat(conn: Connection, present: Standings, last_ids: dict[str, int], now: datetime, *, undelete: bool) -> Counts:
    """Hide, delete and reject again in the restored database. With `undelete`, nothing goes to the trash."""
    restored = safeguards.read_standings(conn)
    changed = _compare(restored, present, last_ids)
    added = {kind.table: kind.keep_verdicts(conn, present.verdicts[kind], now) for kind in records.KINDS}
    for table, ids in added.items():
        changed[REJECTED][table] |= ids
    since = _count(conn, changed)

    for kind in records.KINDS:
        if ids := changed[REJECTED][kind.table]:
            kind.reject(conn, ids, now)
    for kind in records.KINDS:
        if (ids := changed[DELETED][kind.table]) and not undelete:
            kind.trash(conn, ids, now)
    for kind in records.KINDS:
        kind.hide(conn, changed[HIDDEN], now)

    here = {row.key for row in restored.rows}
    here |= {row.key for row in present.rows if row.standing.number in added.get(row.table, ())}
    safeguards.remember(conn, restored.known | present.known, here)
    if newer := _newer(present, restored, here):
        since[SET_ASIDE] = newer
    return since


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
    """Carry the OAuth logins over. A revoked one leaves no row, so a database that ever had one is believed whole."""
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


def _continue_activity(conn: Connection, rows: list[dict[str, Any]]) -> None:
    """Append the present activity log to what the backup has from before it."""
    if rows:
        conn.execute(delete(activity).where(activity.c.at >= min(row["at"] for row in rows)))
        conn.execute(insert(activity).prefix_with("OR REPLACE"), [row | {"id": None} for row in rows])


def _reserve_ids(conn: Connection, last_ids: dict[str, int]) -> None:
    """Raise the id counters, so that a client that remembers entry 42 never reaches another entry by it."""
    db = driver(conn)
    for name, last in last_ids.items():
        if not db.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (last, name)).rowcount:
            db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, last))


def _replace(conn: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    conn.execute(delete(table))
    if rows:
        conn.execute(insert(table), rows)


def _compare(restored: Standings, present: Standings, last_ids: dict[str, int]) -> dict[str, Ids]:
    """Find the restored rows that were hidden, deleted, erased or rejected since. One row can be all four."""
    changed: dict[str, Ids] = {what: defaultdict(set) for what in (ERASED, DELETED, REJECTED, HIDDEN)}
    accounted = {(kind, standing.number) for (kind, _), standing in present.known.items()}
    kinds = safeguards.tracked()
    for table, key, then in restored.rows:
        kind = kinds.get(key[0])
        if now := present.known.get(key):
            if kind is None:
                replaced = now.reopen and not then.reopen
            else:
                # A tombstone has no wording, so a record that was set aside counts as reworded too.
                replaced = kind.forgets_edits and present.wordings.get(key) != restored.wordings[key]
            hidden = now.restricted or now.scope != then.scope or replaced
            # The owner can delete what another had put in the trash, which takes it from them.
            taken = now.reopen and not (then.reopen or then.restricted)
            found = {
                ERASED: now.state == ERASED,
                DELETED: bool(now.state) and (taken or not then.state),
                REJECTED: now.rejected and not then.rejected,
            }
        else:
            # Its id was given out and nothing tells what became of it: an earlier release erased without a tombstone.
            hidden = kind is not None and then.number <= last_ids.get(key[0], 0)
            hidden, found = hidden and (key[0], then.number) not in accounted, {}
        found[HIDDEN] = hidden and "restricted" in table.c and not then.restricted
        for what in filter(found.get, changed):
            changed[what][table].add(then.number)
    for kind in kinds.values():
        if kind.expires:
            changed[ERASED][kind.table] = changed[DELETED][kind.table] = set()
    return changed


def _count(conn: Connection, changed: dict[str, Ids]) -> Counts:
    """Count each record once, under the first thing that happened to it, and with its earlier versions."""
    counts: Counts = {what: {} for what in changed}
    for kind in records.KINDS:
        told = set[int]()
        for what, ids in changed.items():
            if new := ids[kind.table] - told:
                told |= new
                counts[what][kind.noun] = kind.count(conn, new)
        if kind.history is not None and kind.history_noun:
            of_told = select(kind.history.c.id).join(kind.table).where(one_of(kind.table.c.id, told))
            if new := changed[HIDDEN][kind.history] - set(conn.scalars(of_told)):
                counts[HIDDEN][kind.history_noun] = len(new)
    return {what: nouns for what, nouns in counts.items() if nouns}


def _newer(present: Standings, restored: Standings, here: set[safeguards.Key]) -> dict[str, int]:
    kinds = safeguards.tracked()
    counts = Counter(kinds[row.key[0]].noun for row in present.rows if row.key not in here and row.key[0] in kinds)
    counts["edit"] = sum(restored.wordings.get(key, wording) != wording for key, wording in present.wordings.items())
    for kind, held in present.untracked.items():
        counts[kind.noun] += len({each[0] for each in held - restored.untracked[kind]})
    return dict(+counts)
