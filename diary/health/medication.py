"""Days with acute medication in each month, by drug and by class, beside the limits of ICHD-3."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import groupby

from diary.access import activity
from diary.access.caller import Caller
from diary.errors import BadInput
from diary.health import dose_parser, doses, logs, regimens
from diary.health.dose_parser import Reading
from diary.health.doses import LIMITS, Dose
from diary.health.drugs import Drug
from diary.health.logs import Log
from diary.home import Home

# A dose's reply says where the month stands from this many days below a limit.
NEAR_DAYS = 2
# ICHD-3 takes paracetamol and NSAIDs as one class (8.2.3), and has a limit for several classes together (8.2.6).
NON_OPIOID, MULTIPLE = "non_opioid", "multiple"
_NON_OPIOIDS = frozenset({"nsaid", "paracetamol"})


@dataclass(frozen=True)
class Use:
    name: str
    """A class, `NON_OPIOID` or `MULTIPLE`."""
    classes: frozenset[str]
    days: int
    limit: int

    @property
    def reached(self) -> bool:
        return self.days >= self.limit


@dataclass(frozen=True)
class Month:
    first: date
    last: date
    """These are within the month where the span starts or ends there."""
    doses: Sequence[Dose]
    """The acute ones."""
    unread: Sequence[str] = ()
    """What was logged as medication, and counts for nothing."""

    @property
    def whole(self) -> bool:
        return self.first.day == 1 and self.last.month != (self.last + timedelta(1)).month

    @property
    def days(self) -> int:
        return len(doses.acute_days(self.doses))

    @property
    def by_drug(self) -> dict[str, int]:
        return days_by(self.doses, lambda dose: dose.drug.name)

    @property
    def by_class(self) -> dict[str, int]:
        return days_by(self.doses, lambda dose: dose.drug_class)

    @property
    def uses(self) -> list[Use]:
        """Return each limit that applies, with its days. Classes are summed while none reaches its own."""
        taken = {str(of): limit for of, limit in LIMITS.items() if of in self.by_class}
        found = [self._use(of, {of}, limit) for of, limit in taken.items()]
        if taken.keys() >= _NON_OPIOIDS and not any(use.reached for use in found if use.name in _NON_OPIOIDS):
            found.append(self._use(NON_OPIOID, _NON_OPIOIDS, 15))
        if len(taken) > 1 and taken.keys() - _NON_OPIOIDS and not any(use.reached for use in found):
            found.append(self._use(MULTIPLE, taken, 10))
        # A sum says nothing new where one of its classes has all of its days, and the same limit.
        alone = {(use.days, use.limit) for use in found if use.name in taken}
        return [use for use in found if use.name in taken or (use.days, use.limit) not in alone]

    @property
    def near(self) -> list[Use]:
        """Return the limits that are reached, or at most `NEAR_DAYS` away."""
        return [use for use in self.uses if use.days >= use.limit - NEAR_DAYS]

    @property
    def overuse(self) -> list[str]:
        return [use.name for use in self.uses if use.reached]

    def _use(self, name: str, classes: Iterable[str], limit: int) -> Use:
        among = frozenset(classes)
        return Use(name, among, len({dose.day for dose in self.doses if dose.drug_class in among}), limit)


@dataclass(frozen=True)
class Standing:
    """What a new log's doses were read as, and the limits that their month is near."""

    doses: list[Dose]
    month: date
    near: list[Use]
    reading: Reading = field(default_factory=Reading)


def between(home: Home, caller: Caller, since: date | None, until: date | None) -> list[Month]:
    """Return each month of the span, oldest first. It runs from the month of the first dose to today by default."""
    caller.require_privilege("see medication")
    today = home.now().date()
    if since and since > today:
        raise BadInput(f"{since} is in the future, so there is nothing to count. Check the year.")
    with home.db.read() as conn:
        taken = [dose for dose in doses.between(conn, since or logs.EARLIEST, until or date.max) if dose.acute]
        unread = doses.unread(conn, since or logs.EARLIEST, until or date.max)
    logged = sorted({*doses.acute_days(taken), *(day for day, _ in unread)})
    if not logged and not since:
        return []
    activity.read("health", *logged)
    # A log from a zone further east may be of tomorrow.
    last = min(until or date.max, max([today, *logged[-1:]]))
    return months_of(taken, max(since or logged[0].replace(day=1), logs.EARLIEST), last, unread)


def month_of(home: Home, caller: Caller, day: date) -> Month:
    """Return the whole calendar month that the day is in."""
    caller.require_privilege("see medication")
    first, last = _month_around(day)
    with home.db.read() as conn:
        return months_of(doses.between(conn, first, last), first, last)[0]


def taken_on(home: Home, caller: Caller, day: date) -> list[Dose]:
    """Return a day's doses in order, with or without an attack, and those of preventives too."""
    caller.require_privilege("see medication")
    with home.db.read() as conn:
        return doses.between(conn, day, day)


def named(home: Home, caller: Caller, text: str) -> list[Drug]:
    """Return the drugs that a text names, with the owner's classes."""
    caller.require_privilege("see medication")
    with home.db.read() as conn:
        return dose_parser.named_in(text, regimens.own_drugs(conn))


def unread_on(home: Home, caller: Caller, day: date) -> list[str]:
    """Return what was logged as a day's medication, and counts as no dose."""
    caller.require_privilege("see medication")
    with home.db.read() as conn:
        return [text for _, text in doses.unread(conn, day, day)]


def months_of(taken: Iterable[Dose], first: date, last: date, unread: Iterable[tuple[date, str]] = ()) -> list[Month]:
    by_month, texts = defaultdict(list), defaultdict(list)
    for day, text in unread:
        texts[day.replace(day=1)].append(text)
    for dose in taken:
        if dose.acute and first <= dose.day <= last:
            by_month[dose.day.replace(day=1)].append(dose)
    months = ((start, list(days)) for start, days in groupby(logs.days_from(first, last), lambda d: d.replace(day=1)))
    return [Month(days[0], days[-1], by_month[start], texts[start]) for start, days in months]


def days_by(taken: Iterable[Dose], key: Callable[[Dose], str]) -> dict[str, int]:
    """Count the days of each key, the most first."""
    days = defaultdict(set)
    for dose in taken:
        days[key(dose)].add(dose.day)
    return {name: len(days[name]) for name in sorted(days, key=lambda name: (-len(days[name]), name))}


def unclassed(taken: Iterable[Dose]) -> list[str]:
    return sorted({dose.drug.name for dose in taken if dose.acute and not dose.drug.drug_class})


def after(home: Home, caller: Caller, log: Log) -> Standing:
    """Return where the month of a log stands, for the classes of its doses."""
    caller.require_privilege("see medication")
    first, last = _month_around(log.day)
    with home.db.read() as conn:
        taken = doses.between(conn, first, last)
        reading = dose_parser.reading(log.medication or "", regimens.own_drugs(conn))
    if log.metric:
        its = [d for d in taken if not d.log and d.day == log.day and d.text in log.metric.replace("_", " ")]
    else:
        its = [dose for dose in taken if dose.log and dose.log.id == log.id]
    (month,), classes = months_of(taken, first, last), {dose.drug_class for dose in its if dose.acute}
    return Standing(its, first, [use for use in month.near if use.classes & classes], reading)


def _month_around(day: date) -> tuple[date, date]:
    first = day.replace(day=1)
    return first, (first + timedelta(31)).replace(day=1) - timedelta(1)
