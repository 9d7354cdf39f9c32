"""The tags in use, with exact counts."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import func, select

from diary import limits
from diary.access.caller import Caller
from diary.home import Home
from diary.journal import entry, listing
from diary.store.database import one_of
from diary.store.tables import entries, entry_tags
from diary.words import fold


@dataclass(frozen=True)
class Tag:
    name: str
    """As the newest entry that has it spells it."""
    entries: int
    first: date
    last: date


@dataclass(frozen=True)
class Page:
    tags: list[Tag]
    total: int


def page(
    home: Home, caller: Caller, selection: listing.Selection, limit: int, offset: int = 0, containing: str = ""
) -> Page:
    """List the tags of the selected entries, commonest first."""
    limits.check_page(limit, offset)
    limits.check_query(containing)
    listing.check_scope(home, caller, selection.scope)
    key, day = entry_tags.c.tag, entries.c.day
    query = (
        select(key, func.count(), func.min(day), func.max(day), func.max(entries.c.id).label("newest"))
        .join_from(entries, entry_tags)
        .where(listing.condition(home, caller, selection), func.instr(key, fold(containing).strip(" #")) > 0)
        .group_by(key)
        .order_by(func.count().desc(), key)
    )
    with home.db.read() as conn:
        rows = conn.execute(query).all()
        shown = rows[offset : offset + limit]
        newest = select(entries.c.tags).where(one_of(entries.c.id, [row.newest for row in shown]))
        typed = (tag.lstrip("#") for text in conn.scalars(newest.order_by(entries.c.id)) for tag in entry.split(text))
        spelled = {fold(tag): tag for tag in typed}
    return Page([Tag(spelled.get(tag, tag), number, first, last) for tag, number, first, last, _ in shown], len(rows))
