"""An entry, and its way to and from a row."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, Final, Self

from sqlalchemy import Connection, Row, delete, insert, select, update

from diary.access import activity
from diary.access.caller import Audience, Caller, visible
from diary.errors import NotFound
from diary.journal import tags
from diary.journal.aging import Tier
from diary.search import index
from diary.store.database import one_of
from diary.store.tables import entries, entry_tags
from diary.words import minute, one_line

KIND: Final = "entry"

_ORIGINAL_DATE_LINE = re.compile(r"\s*\*\*Date: [^\n]*\*\*")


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
        return cls(
            row.id,
            local_time(row),
            row.content,
            row.tags,
            Audience(row.scope, row.restricted),
            row.saved_at,
            None if row.pinned_tier is None else Tier(row.pinned_tier),
            row.foundational,
            row.trashed_at,
            row.conversation_id,
            row.by_owner,
        )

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
        return {
            "at": self.at,
            "utc_offset": (self.at.utcoffset() or timedelta()) // timedelta(seconds=1),
            "day": self.at.date(),
            "content": self.content,
            "tags": self.tags,
            "scope": self.audience.scope,
            "restricted": self.audience.restricted,
            "saved_at": self.saved_at,
            "pinned_tier": self.pinned_tier,
            "foundational": self.foundational,
            "trashed_at": self.trashed_at,
            "conversation_id": self.conversation_id,
            "by_owner": self.by_owner,
        }

    def document(self) -> index.Document:
        trashed = self.trashed_at is not None
        return index.Document(
            KIND, self.id, self.content, self.at.date(), self.audience, tags.split(self.tags), trashed
        )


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
    if rows := [{"entry_id": entry.id, "tag": key} for entry in saved for key in tags.keys(entry.tags)]:
        conn.execute(insert(entry_tags), rows)
    index.put(conn, (entry.document() for entry in saved))
