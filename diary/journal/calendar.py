"""Plans and summaries. A day has one of each for every audience; replacing one keeps the old text as history."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, Literal, Self, get_args

from sqlalchemy import ColumnElement, Connection, Row, and_, insert, select, update

from diary import limits
from diary.access import activity, scopes
from diary.access.caller import Audience, Caller, audience_of_new, visible
from diary.errors import NotFound
from diary.home import Home
from diary.search import index
from diary.store.database import one_of
from diary.store.tables import day_notes, entries

KIND = "note"

NoteKind = Literal["plan", "summary"]

CURRENT = day_notes.c.replaced_at.is_(None)
SEARCHABLE = CURRENT & day_notes.c.kind.in_(get_args(NoteKind))


@dataclass(frozen=True)
class Note:
    id: int
    day: date
    kind: str
    """A `NoteKind`, or what a machine wrote for the owner alone, such as a forecast."""
    audience: Audience
    content: str
    saved_at: datetime
    replaced_at: datetime | None = None

    @classmethod
    def from_row(cls, row: Row[Any]) -> Self:
        audience = Audience(row.scope, row.restricted)
        return cls(row.id, row.day, row.kind, audience, row.text, row.saved_at, row.replaced_at)

    def heading(self) -> str:
        return f"--- {self.kind.capitalize()} for {self.day} ({self.audience.label}) ---"

    def document(self) -> index.Document:
        return index.Document(KIND, self.id, self.content, self.day, self.audience)


@dataclass(frozen=True)
class Change:
    note: Note
    previous: Note | None
    still_open: bool
    """It is restricted, and the day also has one of its kind that others can read."""


def put(
    home: Home,
    caller: Caller,
    kind: NoteKind,
    day: date,
    text: str,
    *,
    append: bool = False,
    scope: str | None = None,
    restricted: bool | None = None,
) -> Change:
    audience = _audience(caller, kind, scope, restricted)
    limits.check_text(text)
    with home.db.write() as conn:
        scopes.require_known(conn, audience.scope)
        private = replace(audience, restricted=True)
        # An addition is as private as the only text there is to add to.
        if append and caller.privileged and restricted is None and not has(conn, kind, day, audience):
            audience = private if has(conn, kind, day, private) else audience
        still_open = audience.restricted and has(conn, kind, day, replace(audience, restricted=False))
        previous = _retire(conn, kind, day, audience, home.clock())
        if append and previous:
            text = f"{previous.content}\n{text}"
            limits.check_text(text, f"{kind} with this added")
        values = {"day": day, "kind": kind, "scope": audience.scope, "restricted": audience.restricted, "text": text}
        row = conn.execute(insert(day_notes).values(**values, saved_at=home.clock()).returning(day_notes)).one()
        note = Note.from_row(row)
        index.put(conn, [note.document()])
    activity.changed("day", day)
    home.search.after_write()
    return Change(note, previous, still_open)


def clear(home: Home, caller: Caller, kind: NoteKind, day: date, scope: str | None, restricted: bool | None) -> Note:
    """What the owner clears is taken back: its history becomes theirs alone."""
    audience = _audience(caller, kind, scope, restricted)
    with home.db.write() as conn:
        previous = _retire(conn, kind, day, audience, home.clock())
        if previous and caller.privileged:
            conn.execute(update(day_notes).where(_versions(kind, day, audience)).values(restricted=True))
    if previous is None:
        raise NotFound(f"{day} has no {kind} that is {audience.label}. View the day to see which it has.")
    activity.changed("day", day)
    return previous


def between(home: Home, caller: Caller, first: date, last: date, scope: str | None) -> list[Note]:
    return matching(home, caller, scope, day_notes.c.day.between(first, last) & CURRENT)


def summaries(home: Home, caller: Caller, days: Iterable[date], scope: str | None) -> list[Note]:
    return matching(home, caller, scope, day_notes.c.day.in_(days) & (day_notes.c.kind == "summary") & CURRENT)


def history(home: Home, caller: Caller, day: date, scope: str | None) -> list[Note]:
    """Every version of the day's notes, newest first."""
    return sorted(matching(home, caller, scope, day_notes.c.day == day), key=lambda note: -note.id)


def matching(home: Home, caller: Caller, scope: str | None, where: ColumnElement[bool]) -> list[Note]:
    order = day_notes.c.day, day_notes.c.kind, day_notes.c.scope, day_notes.c.restricted
    query = select(day_notes).where(where, visible(caller, day_notes, caller.reach(scope))).order_by(*order)
    with home.db.read() as conn:
        notes = [Note.from_row(row) for row in conn.execute(query)]
    activity.read("day", *(note.day for note in notes))
    return notes


def has(conn: Connection, kind: NoteKind, day: date, audience: Audience) -> bool:
    return conn.scalar(select(day_notes.c.id).where(_versions(kind, day, audience), CURRENT)) is not None


def days_with_open_summary(home: Home, caller: Caller, entry_ids: Iterable[int]) -> list[date]:
    """Days on which the readers of these entries can also read a summary."""
    caller.require_privilege("restrict entries")
    same_readers = (day_notes.c.day == entries.c.day) & day_notes.c.scope.is_not_distinct_from(entries.c.scope)
    is_open = and_(day_notes.c.kind == "summary", ~day_notes.c.restricted, CURRENT)
    query = select(day_notes.c.day).join(entries, same_readers).where(is_open, one_of(entries.c.id, entry_ids))
    with home.db.read() as conn:
        return sorted(set(conn.scalars(query)))


def _audience(caller: Caller, kind: NoteKind, scope: str | None, restricted: bool | None) -> Audience:
    # A summary condenses private entries; a plan is for whoever helps with the day.
    return audience_of_new(caller, scope, restricted, private=kind != "plan")


def _versions(kind: NoteKind, day: date, audience: Audience) -> ColumnElement[bool]:
    same_audience = day_notes.c.scope == audience.scope, day_notes.c.restricted == audience.restricted
    return and_(day_notes.c.day == day, day_notes.c.kind == kind, *same_audience)


def _retire(conn: Connection, kind: NoteKind, day: date, audience: Audience, now: datetime) -> Note | None:
    retire = update(day_notes).where(_versions(kind, day, audience), CURRENT).values(replaced_at=now)
    row = conn.execute(retire.returning(day_notes)).one_or_none()
    if row is None:
        return None
    index.remove(conn, KIND, row.id)
    return Note.from_row(row)
