"""What an app's period or migraine adds to a diary that may already have it, from the owner or from another app."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta

from sqlalchemy import Connection

from diary.health import logs
from diary.health.cycles import SHORTEST_CYCLE
from diary.health.logs import Log
from diary.health.migraine import attacks
from diary.health.migraine.attacks import Attack
from diary.store.health_tables import health_logs


@dataclass(frozen=True)
class Event(Log):
    """A log that an app's record was made into, unlike one of Recall's own export, which comes in as it is."""


@dataclass(frozen=True)
class News:
    log: Log | None = None
    """None if the diary has all that the event says."""
    known: bool = True
    replaces: Log | None = None


class Known:
    """The diary's periods and attacks by day, within one transaction."""

    def __init__(self, conn: Connection) -> None:
        self._periods: dict[date, list[Log]] = defaultdict(list)
        self._rows: dict[str, list[Log]] = {}
        self._attacks: dict[date, list[str]] = defaultdict(list)
        gone = logs.where(conn, ~logs.LIVE, health_logs.c.kind.in_(("period", "migraine")))
        self._removed = {_identity(log) for log in gone}
        for log in (*logs.live(conn, "period"), *(row for attack in attacks.load(conn) for row in attack.rows)):
            self.learn(log)

    def learn(self, log: Log, replaces: Log | None = None) -> None:
        if replaces:
            self._periods[replaces.day].remove(replaces)
        if log.kind == "period":
            self._periods[log.day].append(log)
        elif log.kind in ("migraine", "addition"):
            uid = log.attack or log.uid
            self._rows.setdefault(uid, []).append(log)
            for day in Attack(self._rows[uid]).days:
                self._attacks[day].append(uid)

    def news(self, event: Event) -> News:
        found = self._period(event) if event.kind == "period" else self._migraine(event)
        # What the owner has removed stays so, even if a later export says more about it.
        return News() if not found.known and _identity(event) in self._removed else found

    def _period(self, event: Log) -> News:
        steps = sorted(range(1 - SHORTEST_CYCLE, SHORTEST_CYCLE), key=abs)
        near = [log for n in steps for log in self._periods.get(event.day + timedelta(n), ())]
        same = [log for log in near if log.source != event.source or not set(log.days).isdisjoint(event.days)]
        if not same:
            return News(event, known=False)
        ours = next((log for log in same if log.source == event.source), None)
        if ours and set(event.days) > set(ours.days):
            return News(replace(event, notes=event.notes or ours.notes), replaces=ours)
        if event.notes and event.notes not in (log.notes for log in same):
            return News(replace(event, day=same[0].day, until=None))
        return News()

    def _migraine(self, event: Log) -> News:
        uids = dict.fromkeys(uid for day in event.days for uid in self._attacks.get(day, ()))
        overlapping = [a for uid in uids if (a := Attack(self._rows[uid])).last >= event.day]
        same = [attack for attack in overlapping if _identity(attack.rows[0]) == _identity(event)]
        # An app that logs the hour knows two attacks of one day apart.
        same += [attack for attack in overlapping if attack.rows[0].source != event.source or not event.time]
        return News(_addition(same[0], event)) if same else News(event, known=False)


def _identity(log: Log) -> tuple[object, ...]:
    return log.kind, log.source, log.day, log.time


def _addition(attack: Attack, event: Log) -> Log | None:
    """Only what is new. A severity that another gave stands, and this one goes into the notes."""
    lines = (event.notes or "").split("\n")
    if event.day < attack.first:
        lines.append(f"Began on {event.day}, says {event.source}")
    rated, value = attack.peak, event.value
    if rated and value is not None and (value == rated.value or rated.source != event.source):
        lines += [f"Severity {value:g}/{event.scale}, says {event.source}"] * (value != rated.value)
        value = None
    said = {line for note in attack.notes for line in note.split("\n") if line.strip()}
    taken = {name.strip().casefold() for dose in attack.doses for name in (dose.medication or "").split(",")}
    medicines = [name for name in (event.medication or "").split(", ") if name.casefold() not in taken]
    addition = replace(
        event,
        kind="addition",
        attack=attack.rows[0].uid,
        day=max(event.day, attack.first),
        until=event.until if event.until and event.until > attack.last else None,
        time=None,
        value=value,
        scale=None if value is None else event.scale,
        medication=", ".join(medicines) or None,
        notes="\n".join(line for line in lines if line not in said).strip() or None,
    )
    return addition if addition.until or addition.medication or addition.notes or value is not None else None
