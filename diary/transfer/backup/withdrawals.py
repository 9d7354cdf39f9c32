"""Hides, deletes and rejects again in a restored diary what was hidden, deleted or rejected after its backup.

It only ever takes readers away, and erases nothing: the owner may be restoring to get back what they erased.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, select

from diary import records
from diary.kinds.kind import Ids
from diary.store.database import one_of
from diary.store.tombstone_tables import DELETED, ERASED, REJECTED
from diary.transfer.backup import standings
from diary.transfer.backup.standings import Standings
from diary.words import counted

HIDDEN, SET_ASIDE = "hidden", "set_aside"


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
        erased = self.counts.get(ERASED, {})
        return lines + [kind.erased_note for kind in records.KINDS if kind.erased_note and kind.noun in erased]


def repeat(conn: Connection, present: Standings, last_ids: dict[str, int], now: datetime, *, undelete: bool) -> Since:
    """Apply them to the restored database. With `undelete`, what was deleted stays out of the trash."""
    restored = standings.read(conn)
    changed = _compare(restored, present, last_ids)
    added = {kind.table: kind.keep_verdicts(conn, present.verdicts[kind], now) for kind in records.KINDS}
    for table, ids in added.items():
        changed[REJECTED][table] |= ids
    since = Since(_count(conn, changed))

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
    standings.remember(conn, restored.known | present.known, here)
    if newer := _newer(present, restored, here):
        since.counts[SET_ASIDE] = newer
    return since


def _compare(restored: Standings, present: Standings, last_ids: dict[str, int]) -> dict[str, Ids]:
    """The restored rows that were hidden, deleted, erased or rejected since. One row can be all four."""
    changed: dict[str, Ids] = {what: defaultdict(set) for what in (ERASED, DELETED, REJECTED, HIDDEN)}
    accounted = {(kind, standing.number) for (kind, _), standing in present.known.items()}
    kinds = standings.tracked()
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


def _count(conn: Connection, changed: dict[str, Ids]) -> dict[str, dict[str, int]]:
    """Each record counts once, under the first thing that happened to it, and with its earlier versions."""
    counts: dict[str, dict[str, int]] = {what: {} for what in changed}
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


def _newer(present: Standings, restored: Standings, here: set[standings.Key]) -> dict[str, int]:
    kinds = standings.tracked()
    counts = Counter(kinds[row.key[0]].noun for row in present.rows if row.key not in here and row.key[0] in kinds)
    counts["edit"] = sum(restored.wordings.get(key, wording) != wording for key, wording in present.wordings.items())
    for kind, held in present.untracked.items():
        counts[kind.noun] += len({each[0] for each in held - restored.untracked[kind]})
    return dict(+counts)
