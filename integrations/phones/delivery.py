"""What an app's reader is, what it is given, and what it finds in one request."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone

from integrations.formats.health.figures import possible
from integrations.formats.health.reading import Item, number
from integrations.formats.records import Skipped
from integrations.formats.source import FormatError
from integrations.phones import sleep
from integrations.phones.samples import Sample, Series

OLDEST = timedelta(days=7_305)
NAMED = 20
LARGEST_SKIN_CHANGE = 30


@dataclass
class Delivery:
    """One request, as it is read."""

    now: datetime
    """In the owner's zone, which is that of any time that comes without one."""
    headers: Mapping[str, str]
    """With names in lower case."""

    samples: dict[str, dict[date, Series]] = field(default_factory=lambda: defaultdict(dict))
    sleeps: list[sleep.Record] = field(default_factory=list)
    period_starts: set[date] = field(default_factory=set)
    moods: dict[date, int] = field(default_factory=dict)
    """From 1 to 5."""

    test: bool = False
    never_lower: bool = False
    """A total may come again with only a part of what it had."""
    cut_at_midnight: bool = False
    """An earlier day's sleep may come again without its evening."""
    warning: str | None = None

    records: int = 0
    skipped: int = 0
    reasons: list[Skipped] = field(default_factory=list)
    """Of the first that were skipped."""
    ignored: Counter[str] = field(default_factory=Counter)
    """The kinds of record that Recall has no place for."""
    _sleeps_by_day: Counter[date] = field(default_factory=Counter)

    def each(self, place: str, items: object, take: Callable[[Item], object]) -> None:
        """Gives `take` each object of a list, and notes those that it cannot read."""
        if not isinstance(items, list):
            self.skip(place, "It is not a list.")
            return
        for index, item in enumerate(items):
            try:
                if not isinstance(item, dict):
                    raise FormatError("It is not a JSON object.")
                take(item)
            except FormatError as error:
                self.skip(f"{place}[{index}]", str(error))
            except OverflowError:
                self.skip(f"{place}[{index}]", "A time or a length is out of range.")

    def skip(self, place: str, reason: str) -> None:
        self.skipped += 1
        if len(self.reasons) < NAMED:
            self.reasons.append(Skipped(place, reason))

    def ignore(self, kind: str, count: int = 1) -> None:
        name = "".join(filter(str.isprintable, kind[:60]))
        if count and (name in self.ignored or len(self.ignored) < 200):
            self.ignored[name] += count

    def add(self, day: date, metric: str, device: str, sample: Sample) -> None:
        self.check(day)
        for value in (sample.value, sample.low, sample.high):
            if metric == "skin_temp_change" and abs(value or 0) > LARGEST_SKIN_CHANGE:
                raise FormatError(f"{value:g} °C is not a possible change of skin temperature.")
            if metric != "skin_temp_change" and value is not None:
                possible(metric, value)
        self.samples[metric].setdefault(day, {}).setdefault(device, []).append(sample)
        self.records += 1

    def add_level(self, day: date, metric: str, value: float, start: datetime, end: datetime) -> None:
        """Adds a flow or a symptom to one of the days that it lasted."""
        on_day = int((start + (day - start.date())).timestamp())
        self.add(day, metric, "", Sample(on_day, int((end - start).total_seconds()), value))

    def add_sleep(self, record: sleep.Record) -> None:
        self.check(day := record.end.date())
        if not timedelta() <= record.end - record.start <= sleep.LONGEST:
            raise FormatError("It ends before it starts, or lasts over a day.")
        self._sleeps_by_day[day] += 1
        if self._sleeps_by_day[day] > sleep.MOST_RECORDS:
            raise FormatError(f"{day} is over the limit of {sleep.MOST_RECORDS:,} records of sleep.")
        self.sleeps.append(record)
        self.records += 1

    def add_period(self, day: date) -> None:
        self.period_starts.add(self._past(day))
        self.records += 1

    def add_mood(self, day: date, mood: int) -> None:
        self.moods[self._past(day)] = mood
        self.records += 1

    def check(self, day: date) -> None:
        """Refuses a day that cannot be right. Tomorrow can: it has begun elsewhere."""
        if day > self.now.date() + timedelta(1):
            raise FormatError(f"{day} is in the future.")
        if day < self.now.date() - OLDEST:
            raise FormatError(f"{day} is over 20 years ago.")

    def local(self, moment: datetime) -> datetime:
        """Returns an instant on the owner's clock. Its offset is fixed, so that differences are true lengths."""
        local = moment.astimezone(self.now.tzinfo)
        return local.replace(tzinfo=timezone(local.utcoffset() or timedelta()), fold=0)

    def _past(self, day: date) -> date:
        self.check(day)
        if day > self.now.date():
            raise FormatError(f"{day} is in the future.")
        return day


@dataclass(frozen=True)
class App:
    """A phone app that posts JSON."""

    key: str
    """Stored as the source of its figures, so it never changes."""
    name: str
    phone: str
    steps: tuple[str, ...]
    """How the owner sets it up, beside the address and the key."""
    recognises: Callable[[Item], bool]
    read: Callable[[Item, Delivery], None]


def required(item: Item, *keys: str) -> float:
    """Returns the number under the first of these keys that has one."""
    for key in keys:
        if (value := number(item.get(key))) is not None:
            return value
    raise FormatError(f"It has no {keys[0]}.")


def over(start: datetime, end: datetime, value: float, *, merged: bool) -> Sample:
    """Makes a sample of an interval. An instant counts as a second."""
    if not timedelta() <= end - start <= timedelta(hours=26):
        raise FormatError("It ends before it starts, or lasts over a day.")
    first = int(start.timestamp())
    return Sample(first, max(int(end.timestamp()) - first, 1), round(value, 6), merged)
