"""What a reader is told, and what it finds. `place` is where to look, such as `diary.csv, line 7`."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from itertools import islice
from typing import Any, Literal, Self, TypeVarTuple
from zoneinfo import ZoneInfo

from integrations.formats.source import FormatError, Member, Source

NAMED = 5

_Args = TypeVarTuple("_Args")


@dataclass(frozen=True)
class Options:
    zone: ZoneInfo
    """For instants that the file gives in UTC with no zone of its own."""
    day_first: bool | None = None
    decimal_comma: bool | None = None
    read_as: Literal["entries", "metrics"] | None = None
    moods: Mapping[str, int] = field(default_factory=dict)
    """The levels of custom moods by their case-folded names, from 1 (worst) to 5 (best)."""
    intimate: bool = False
    """Whether to take what cycle trackers hold about sex, desire, mucus and the cervix."""
    several: bool = False
    """Whether there are several files. `day_first` and `decimal_comma` are then for those that leave it open."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """How to read a sheet's columns, by their names: as one of `plain_csv.ROLES`, or as a metric of another name."""


@dataclass(frozen=True)
class Media:
    name: str
    """The file name that the text refers to it by."""
    member: Member


def name_with_folders(link: str) -> str:
    """The name of an attachment whose file name another of its entry has: `b/IMG_1.jpg` gives `b-IMG_1.jpg`."""
    return "-".join(part for part in link.split("/") if part.strip("."))


@dataclass(frozen=True)
class Writing:
    place: str
    at: datetime | date
    """On the writer's clock. With no offset it is taken to be in the home zone, and a bare day stands at noon."""
    text: str
    tags: Sequence[str] = ()
    media: Sequence[Media] = ()
    private: bool = False
    """From a health app, and so for the owner alone whatever the flags say."""
    known_as: str | None = None
    """The text without Markdown's escapes, if it has any. They do not make it another entry."""


@dataclass(frozen=True)
class Plan:
    """All that a source has planned for one day."""

    place: str
    day: date
    text: str


@dataclass(frozen=True)
class Appointment:
    """An event of a calendar, or a series of them."""

    place: str
    start: datetime | date
    """In the zone whose clock a series follows."""
    text: str
    rule: str = ""
    """An RRULE."""
    excepted: Collection[date] = ()
    """The days of the series that were cancelled or moved, in the zone of `start`."""
    private: bool = False
    uid: str = ""
    """The item's own, if Recall exported it."""
    key: str = ""
    """What its calendar knows it by, however it is changed."""
    done: bool | None = None
    """A to-do says. An event is done when it is over."""


@dataclass(frozen=True)
class Measured:
    """One day's figures. A reader gives each metric of a day once, with its devices already settled."""

    place: str
    day: date
    values: Mapping[str, float]
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Period:
    place: str
    first: date
    last: date | None = None
    notes: str | None = None


@dataclass(frozen=True)
class Migraine:
    place: str
    first: date
    last: date | None = None
    began: time | None = None
    severity: float | None = None
    scale: int | None = None
    medication: str | None = None
    notes: str | None = None


@dataclass(frozen=True)
class Skipped:
    place: str
    reason: str


@dataclass(frozen=True)
class Remark:
    """What was left out or assumed, as a sentence. Equal remarks are shown once."""

    text: str


@dataclass(frozen=True)
class Column:
    """How a column of a sheet is read."""

    table: str
    name: str
    read_as: str
    metric: str = ""
    example: str = ""

    @property
    def in_words(self) -> str:
        return f"the metric {self.metric}, as {self.read_as} ({self.example})" if self.metric else self.read_as


Record = Writing | Plan | Appointment | Measured | Period | Migraine | Skipped | Remark | Column
Reader = Callable[[Sequence[Member], Source, Options], Iterable[Record]]


@dataclass(frozen=True)
class Format:
    name: str
    """Stored as the source of what is imported, so it never changes."""
    title: str
    find: Callable[[Sequence[Member]], Sequence[Member]]
    """The files that are in this format. It sees every kind of file, so it looks only at names and beginnings."""
    read: Reader
    """Takes the files that were found, and the whole source for media and settings."""

    @classmethod
    def by_file(cls, name: str, title: str, is_ours: Callable[[Member], object], read: Reader) -> Self:
        """A format whose files are each recognised by themselves."""
        return cls(name, title, lambda members: [member for member in members if is_ours(member)], read)


def attempt(place: str, read: Callable[[*_Args], Iterable[Record]], *args: *_Args) -> Iterator[Record]:
    """Yield what `read` finds, and then a `Skipped` if it raises."""
    try:
        yield from read(*args)
    except FormatError as error:
        yield Skipped(place, str(error))


def each_file(members: Iterable[Member], read: Callable[[Member], Iterable[Record]]) -> Iterator[Record]:
    """Read each file. One that breaks off costs only the rest of that file."""
    for member in members:
        yield from attempt(member.place(), read, member)


def left_out(what: str, names: Collection[str], advice: str = "") -> Iterator[Remark]:
    if names:
        more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
        listed = ", ".join(name[:100] for name in islice(names, NAMED))
        yield Remark(f"{what} ({len(names):,}): {listed}{more}. {advice}".rstrip())


def kinds_left_out(why: str, counts: Counter[str]) -> Iterator[Remark]:
    if counts := +counts:
        named = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
        rest = f" and {len(named) - 100:,} more kinds" if len(named) > 100 else ""
        listed = ", ".join(f"{_printable(name)} ({count:,})" for name, count in named[:100])
        yield Remark(f"Left out, {why}: {listed}{rest}.")


def _printable(name: str) -> str:
    return "".join(filter(str.isprintable, name[:80])) or "unnamed"
