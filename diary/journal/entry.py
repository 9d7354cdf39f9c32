"""An entry: its fields, its tags, its tier, and its way to and from a row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from enum import IntEnum
from itertools import islice
from typing import Any, Final, Self

from sqlalchemy import ColumnElement, Connection, Row, case, delete, func, insert, select, union_all, update

from diary import limits
from diary.access import activity
from diary.access.caller import Audience, Caller, visible
from diary.errors import BadInput, NotFound
from diary.home import Home
from diary.search import index
from diary.store.database import one_of
from diary.store.tables import entries, entry_tags
from diary.words import fold, minute, one_line

# Tags are kept as typed, comma-separated, and compared without regard to case, accents or a leading #.
_LIST = re.compile(r"[\s,]*\[([^\[\]]*)\][\s,]*")
# A # starts a tag, except in "C#" and "issue #12".
_SEPARATOR = re.compile(r",|(?<![^\s,])#+(?=[^\s#\d,\[])")
_HASHTAGS = re.compile(r"\s*#\w[^\s,#]*(?:\s+#\w[^\s,#]*)+\s*")

KIND: Final = "entry"
NIGHT_ENDS = 4
"""Until this hour, a writer may still be thinking of the day before."""

_ORIGINAL_DATE_LINE = re.compile(r"\s*\*\*Date: [^\n]*\*\*")
_PLAIN_COLUMNS = "at content tags saved_at pinned_tier foundational trashed_at conversation_id by_owner".split()


def split(text: str) -> list[str]:
    """The tags of `a, b`, of `#a #b`, or of a list such as `["a", "b"]`."""
    return list(_each(text))


def keys(text: str) -> set[str]:
    return {fold(tag).lstrip("#") for tag in split(text)}


def checked(text: str) -> str:
    """The text to store: as typed, on one line."""
    tags = list(islice(_each(text), limits.TAGS + 1))
    if len(tags) > limits.TAGS:
        raise BadInput(f"An entry can have at most {limits.TAGS} tags. Use fewer.")
    for tag in tags:
        limits.check_label(tag, "tag")
    return ("," if "," in text and ", " not in text else ", ").join(tags)


class Tier(IntEnum):
    """An entry's age class. It is worked out when asked for, unless a pin holds it."""

    HOT = 0
    WARM = 1
    COLD = 2


@dataclass(frozen=True)
class Ages:
    hot_after: datetime
    cold_before: datetime

    @classmethod
    def at_present(cls, home: Home) -> Self:
        now, config = home.clock(), home.config
        return cls(now - timedelta(config.tier_hot_days), now - timedelta(config.tier_warm_days))

    def tier(self, at: datetime, pinned_tier: Tier | None) -> Tier:
        if pinned_tier is not None:
            return pinned_tier
        return Tier.HOT if at > self.hot_after else Tier.COLD if at < self.cold_before else Tier.WARM

    def tier_column(self) -> ColumnElement[int]:
        by_age = case((entries.c.at > self.hot_after, 0), (entries.c.at < self.cold_before, 2), else_=1)
        return func.coalesce(entries.c.pinned_tier, by_age)

    def no_older_than(self, tier: Tier) -> ColumnElement[bool]:
        """The SQL condition for HOT, or WARM and newer. Its cost follows the number of recent entries alone."""
        young = entries.c.at > self.hot_after if tier is Tier.HOT else entries.c.at >= self.cold_before
        aging = select(entries.c.id).where(young, entries.c.pinned_tier.is_(None))
        held = select(entries.c.id).where(entries.c.pinned_tier <= int(tier))
        return entries.c.id.in_(union_all(aging.correlate(None), held.correlate(None)))


@dataclass(frozen=True)
class Entry:
    id: int
    at: datetime
    """In the writer's local time."""
    content: str
    tags: str
    audience: Audience
    saved_at: datetime
    pinned_tier: Tier | None = None
    foundational: bool = False
    trashed_at: datetime | None = None
    conversation_id: str | None = None
    by_owner: bool | None = None
    """Whether the owner alone wrote and edited it. None if that is not known."""
    revision: int = field(default=0, compare=False)
    """Its number in the reader's history, where that was looked up."""

    @classmethod
    def from_row(cls, row: Row[Any]) -> Self:
        activity.read(KIND, row.id)
        plain = {name: getattr(row, name) for name in _PLAIN_COLUMNS}
        plain |= {"at": local_time(row), "pinned_tier": None if row.pinned_tier is None else Tier(row.pinned_tier)}
        return cls(id=row.id, audience=Audience(row.scope, row.restricted), **plain)

    @property
    def pinned(self) -> bool:
        return self.pinned_tier is not None

    def locked_for(self, caller: Caller) -> bool:
        return self.pinned and not caller.privileged

    @property
    def first_line(self) -> str:
        dated = _ORIGINAL_DATE_LINE.match(self.content)
        return self.content[dated.end() if dated else 0 :].lstrip().partition("\n")[0]

    def heading(self, tag_chars: int = 300) -> str:
        """The line that starts an entry wherever one is shown as text. Programs rely on its form."""
        tagged = f" [{one_line(self.tags, tag_chars)}]" if self.tags.strip() else ""
        return f"--- Entry #{self.id} ({minute(self.at)}){tagged} ---"

    def columns(self) -> dict[str, Any]:
        offset = (self.at.utcoffset() or timedelta()) // timedelta(seconds=1)
        plain = {name: getattr(self, name) for name in _PLAIN_COLUMNS}
        return plain | vars(self.audience) | {"utc_offset": offset, "day": self.at.date()}

    def document(self) -> index.Document:
        day, tags, trashed = self.at.date(), split(self.tags), self.trashed_at is not None
        return index.Document(KIND, self.id, self.content, day, self.audience, tags, trashed, countable=True)


def evening_before(moment: datetime) -> datetime | None:
    """The last minute of the day before, for a moment between midnight and `NIGHT_ENDS`."""
    if moment.hour >= NIGHT_ENDS:
        return None
    return moment.replace(hour=23, minute=59, second=0, microsecond=0) - timedelta(1)


def local_time(row: Row[*tuple[Any, ...]]) -> datetime:
    instant: datetime = row.at
    return instant.astimezone(timezone(timedelta(seconds=row.utc_offset)) if row.utc_offset else UTC)


def load(conn: Connection, caller: Caller, entry_id: int) -> Entry:
    row = conn.execute(
        select(entries).where(entries.c.id == entry_id, visible(caller, entries, caller.reach()))
    ).first()
    if row is None:
        raise NotFound(f"Entry #{entry_id} was not found. Search or list entries to get an id.")
    return Entry.from_row(row)


def save(conn: Connection, entry: Entry) -> None:
    conn.execute(update(entries).where(entries.c.id == entry.id), entry.columns())
    derive(conn, [entry])


def derive(conn: Connection, saved: list[Entry]) -> None:
    """Bring the tag table and the search index in step with these entries."""
    activity.changed(KIND, *(entry.id for entry in saved))
    conn.execute(delete(entry_tags).where(one_of(entry_tags.c.entry_id, (entry.id for entry in saved))))
    if rows := [{"entry_id": entry.id, "tag": key} for entry in saved for key in keys(entry.tags)]:
        conn.execute(insert(entry_tags), rows)
    index.put(conn, (entry.document() for entry in saved))


def _each(text: str) -> Iterator[str]:
    listed = _LIST.fullmatch(text)
    if listed:
        text = ",".join(part.strip().strip("\"'") for part in listed[1].split(","))
    elif _HASHTAGS.fullmatch(text):
        text = ",".join(text.split())
    for part in _SEPARATOR.split(text):
        if tag := " ".join(part.split()):
            yield tag
