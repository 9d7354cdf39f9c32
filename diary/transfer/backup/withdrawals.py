"""Hides, deletes and rejects again in a restored diary what was hidden, deleted or rejected after its backup.

It only ever takes readers away, and erases nothing: the owner may be restoring to get back what they erased.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection, Table, insert, select, update

from diary.access.caller import OWNER
from diary.health import days, documents, logs, values
from diary.journal import bulk, calendar, cleared, revisions
from diary.journal.entry import Entry, derive
from diary.memory import keeping, learning, record
from diary.memory.record import REJECTED, Event, Memory
from diary.memory.transcripts import families
from diary.search import index
from diary.store.database import one_of
from diary.store.health_tables import health_logs
from diary.store.memory_tables import memories, memory_events
from diary.store.tables import day_notes, entries, entry_revisions
from diary.store.tombstone_tables import DELETED, ERASED
from diary.store.transcript_tables import transcript_items, transcript_messages, transcript_sessions
from diary.transfer.backup import standings
from diary.transfer.backup.standings import Standings
from diary.words import counted

HIDDEN, SET_ASIDE = "hidden", "set_aside"
_NOUNS = {
    entries: "entry",
    entry_revisions: "earlier version",
    day_notes: "calendar note",
    memories: "memory",
    health_logs: "health log",
    transcript_messages: "past-work message",
    transcript_items: "review item",
}

Ids = defaultdict[Table, set[int]]


@dataclass
class Since:
    """What has happened since the backup, by what became of the records and then by their noun."""

    counts: dict[str, dict[str, int]] = field(default_factory=dict)

    def lines(self, *, undeleted: bool) -> list[str]:
        sentences = {
            HIDDEN: "What you hid or replaced after the backup stays hidden",
            DELETED: "What was deleted after the backup " + ("is back" if undeleted else "stays deleted"),
            ERASED: "What you erased after the backup is back, for you alone" + ("" if undeleted else ", in the trash"),
            REJECTED: "What you rejected after the backup stays rejected",
            SET_ASIDE: "Newer than the backup, and set aside",
        }
        lines = [
            f"{sentence}: {', '.join(counted(count, noun) for noun, count in self.counts[what].items())}."
            for what, sentence in sentences.items()
            if what in self.counts
        ]
        if not undeleted and self.counts.keys() & {DELETED, ERASED}:
            lines.append("`recall trash` shows the trash. Restoring with --undelete takes these out of it.")
        if _NOUNS[transcript_messages] in self.counts.get(ERASED, ()):
            lines.append("Past work has no trash, and is restricted. `recall transcripts erase` removes it again.")
        return lines


def repeat(conn: Connection, present: Standings, last_ids: dict[str, int], now: datetime, *, undelete: bool) -> Since:
    """Apply them to the restored database. With `undelete`, what was deleted stays out of the trash."""
    restored = standings.read(conn)
    changed = _compare(restored, present, last_ids)
    rules = _keep_rejected(conn, present.rejected_rules, now)
    changed[REJECTED][memories] |= rules
    since = Since(_count(conn, changed))

    for name, reason, at in present.restricted_sessions:
        families.restrict(conn, name, reason, at)
    _reject(conn, changed[REJECTED], now)
    if not undelete:
        _delete(conn, changed[DELETED], now)
    hide(conn, changed[HIDDEN], now)

    here = {row.key for row in restored.rows}
    here |= {row.key for row in present.rows if row.table is memories and row.standing.number in rules}
    standings.remember(conn, restored.known | present.known, here)
    if newer := _newer(present, restored, here):
        since.counts[SET_ASIDE] = newer
    return since


def hide(conn: Connection, ids: Ids, now: datetime) -> None:
    """Restrict these rows, each with all that follows from that."""
    revised = select(entry_revisions.c.entry_id).where(one_of(entry_revisions.c.id, ids[entry_revisions]))
    revisions.withdraw(conn, set(conn.scalars(revised)))
    bulk.set_restricted(conn, list(ids[entries]), True)
    conn.execute(update(memory_events).where(one_of(memory_events.c.id, ids[memory_events])).values(restricted=True))
    conn.execute(update(memories).where(one_of(memories.c.id, ids[memories])).values(reopen=False))
    for memory in record.where(conn, one_of(memories.c.id, ids[memories]), ~memories.c.restricted):
        record.change(conn, memory, Event(now, keeping.EDITED), audience=replace(memory.audience, restricted=True))
    notes = one_of(day_notes.c.id, ids[day_notes]) & ~day_notes.c.restricted
    for row in conn.execute(select(day_notes).where(notes, calendar.CURRENT)).all():
        note = calendar.Note.from_row(row)
        hidden = replace(note, audience=replace(note.audience, restricted=True))
        # A day has one restricted text of a kind, so a second joins it.
        if calendar.has(conn, row.kind, note.day, hidden.audience):
            calendar.move(conn, note, now)
        else:
            index.put(conn, [hidden.document()])
    conn.execute(update(day_notes).where(notes).values(restricted=True))
    said = transcript_messages.c
    sessions = select(transcript_sessions.c.name).join(transcript_messages).distinct()
    for name in conn.scalars(sessions.where(one_of(said.id, ids[transcript_messages]), ~said.restricted)).all():
        families.restrict(conn, name, "it was withdrawn after a backup", now)


def _compare(restored: Standings, present: Standings, last_ids: dict[str, int]) -> dict[str, Ids]:
    """The restored rows that were hidden, deleted, erased or rejected since. One row can be all four."""
    changed: dict[str, Ids] = {what: defaultdict(set) for what in (ERASED, DELETED, REJECTED, HIDDEN)}
    accounted = {(kind, standing.number) for (kind, _), standing in present.known.items()}
    for table, key, then in restored.rows:
        if now := present.known.get(key):
            replaced = now.reopen and not then.reopen and key[0] in standings.PARTS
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
            hidden = key[0] not in standings.PARTS and then.number <= last_ids.get(key[0], 0)
            hidden, found = hidden and (key[0], then.number) not in accounted, {}
        found[HIDDEN] = hidden and "restricted" in table.c and not then.restricted
        for what in filter(found.get, changed):
            changed[what][table].add(then.number)
    # The upkeep drops rejected items, which is no erasure of the owner's.
    for what in (ERASED, DELETED):
        changed[what].pop(transcript_items, None)
    return changed


def _count(conn: Connection, changed: dict[str, Ids]) -> dict[str, dict[str, int]]:
    """Each record counts once, under the first thing that happened to it, and with its earlier versions."""
    told: Ids = defaultdict(set)
    whole = one_of(entry_revisions.c.entry_id, (number for ids in changed.values() for number in ids[entries]))
    told[entry_revisions].update(conn.scalars(select(entry_revisions.c.id).where(whole)))
    counts: dict[str, dict[str, int]] = {}
    for what, ids in changed.items():
        for table, noun in _NOUNS.items():
            if new := ids[table] - told[table]:
                told[table] |= new
                count = cleared.count(conn, new).total() if table is day_notes else len(new)
                counts.setdefault(what, {})[noun] = count
    return counts


def _newer(present: Standings, restored: Standings, here: set[standings.Key]) -> dict[str, int]:
    counts = Counter(
        _NOUNS[row.table] for row in present.rows if row.key not in here and row.key[0] not in standings.PARTS
    )
    counts["edit"] = sum(restored.wordings.get(key, wording) != wording for key, wording in present.wordings.items())
    counts["measured day"] = len({day for day, _ in present.measured - restored.measured})
    return dict(+counts)


def _keep_rejected(conn: Connection, rules: list[Memory], now: datetime) -> set[int]:
    """Add those that the backup never had, or they would be learned again. Returns their ids."""
    taken = set(conn.scalars(select(memories.c.id)))
    uids = set(conn.scalars(select(memories.c.uid)))
    new = [rule for rule in rules if rule.id not in taken and rule.uid not in uids]
    for rule in new:
        conn.execute(insert(memories), rule.columns() | {"id": rule.id})
        record.note(conn, rule, Event(now, REJECTED))
    index.put(conn, (rule.document() for rule in new))
    record.refresh_cues(conn, new)
    return {rule.id for rule in new}


def _reject(conn: Connection, ids: Ids, now: datetime) -> None:
    for number in sorted(ids[memories], reverse=True):
        learning.mark_rejected(conn, OWNER, record.load(conn, OWNER, number), now)
    items = update(transcript_items).where(one_of(transcript_items.c.id, ids[transcript_items]))
    conn.execute(items.values(status=REJECTED, reviewed_at=now))


def _delete(conn: Connection, ids: Ids, now: datetime) -> None:
    """As the owner would, so that they are the owner's alone until they leave the trash."""
    reopen = entries.c.reopen | ~entries.c.restricted
    trashed = (
        update(entries).where(one_of(entries.c.id, ids[entries])).values(trashed_at=now, restricted=True, reopen=reopen)
    )
    derive(conn, [Entry.from_row(row) for row in conn.execute(trashed.returning(entries)).all()])
    for memory in record.where(conn, one_of(memories.c.id, ids[memories])):
        keeping.trash(conn, OWNER, memory, Event(now, "forgotten"))
    retired = update(day_notes).where(one_of(day_notes.c.id, ids[day_notes]), calendar.CURRENT).values(replaced_at=now)
    for number in conn.scalars(retired.returning(day_notes.c.id)).all():
        index.remove(conn, calendar.KIND, number)
    cleared.mark(conn, ids[day_notes])
    if found := logs.where(conn, removed := one_of(health_logs.c.id, ids[health_logs])):
        touched = days.reached_by(conn, found)
        conn.execute(update(health_logs).where(removed).values(removed_at=now))
        for log in found:
            if log.metric:
                values.follow_log(conn, log, now)
        documents.refresh(conn, touched | days.reached_by(conn, found), now.date())
