"""Plans and summaries. A day has one of each for every audience; replacing one keeps the old text as history.

A month and a year have summaries too, which are stored under their first day.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Any, Literal, Self, get_args

from sqlalchemy import ColumnElement, Connection, Row, Select, and_, delete, insert, select, update

from diary import limits
from diary.access import activity, scopes
from diary.access.caller import Audience, Caller, audience_of_new, not_alone, takes_back, visible
from diary.dates.rules import period
from diary.errors import BadInput, NotFound
from diary.home import Home
from diary.search import index
from diary.store.batches import in_batches
from diary.store.database import one_of
from diary.store.splices import NOTE_TEXT, Texts
from diary.store.tables import cleared_notes, day_notes, entries

KIND = "note"

NoteKind = Literal["plan", "summary", "month summary", "year summary"]
LONG_SUMMARIES: dict[str, NoteKind] = {"month": "month summary", "year": "year summary"}

CURRENT = day_notes.c.replaced_at.is_(None)
WRITTEN = day_notes.c.kind.in_(get_args(NoteKind))
SEARCHABLE = CURRENT & WRITTEN
_OF_A_DAY = day_notes.c.kind.not_in(LONG_SUMMARIES.values())

# A version is saved this soon after the one that it replaces is retired.
_AT_ONCE = timedelta(seconds=1)

_LIST_MARK = re.compile(r"^ {0,3}(?:(?P<bullet>[-*+])|(?P<number>\d{1,9})(?P<dot>[.)])) +(?P<box>\[[ xX]\] )?", re.M)
# Markdown takes the line after a list, a quotation or a table for a part of it.
_OPEN_BLOCK = re.compile(rf"{_LIST_MARK.pattern}|^ {{0,3}}[>|]", re.M)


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
    by_guest: bool = False

    @classmethod
    def from_row(cls, row: Row[Any], text: str) -> Self:
        audience = Audience(row.scope, row.restricted)
        return cls(row.id, row.day, row.kind, audience, text, row.saved_at, row.replaced_at, row.by_guest)

    @property
    def period(self) -> str:
        return period_name(self.kind, self.day)

    @property
    def last_day(self) -> date:
        return period(unit_of(self.kind), 0, self.day).last

    @property
    def title(self) -> str:
        return f"{self.kind.split()[-1].capitalize()} for {self.period}"

    def heading(self) -> str:
        return f"--- {self.title} ({self.audience.label}) ---"

    def document(self) -> index.Document:
        return index.Document(KIND, self.id, self.content, self.day, self.audience)


@dataclass(frozen=True)
class Change:
    note: Note
    previous: Note | None
    still_open: bool
    """It is restricted, and the day also has one of its kind that others can read."""


def summary_kind(first: date, last: date) -> NoteKind | None:
    """Return the kind of summary that these days can have: they must be one day, a calendar month or a year."""
    for unit in ("day", *LONG_SUMMARIES):
        whole = period(unit, 0, first)
        if (whole.first, whole.last) == (first, last):
            return LONG_SUMMARIES.get(unit, "summary")
    return None


def unit_of(kind: str) -> str:
    """Say whether a note of this kind is for a day, a month or a year."""
    return kind.split()[0] if kind in LONG_SUMMARIES.values() else "day"


def period_name(kind: str, day: date) -> str:
    """Name what a note of this kind is for: 2026-03-05, 2026-03 or 2026."""
    return day.isoformat()[: {"day": 10, "month": 7, "year": 4}[unit_of(kind)]]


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
    """Set a note's text, or add a line to it. Without `restricted`, an edit keeps the note's readers.

    Setting it with `restricted` also hides the day's open one, unless that is another text than the one being edited.
    An edit of the restricted one cannot also open it.
    """
    asked = audience_of_new(caller, scope, restricted, private=True)
    limits.check_text(text)
    now = home.clock()
    with home.db.write() as conn:
        scopes.require_known(conn, asked.scope)
        private, public = (current(conn, kind, day, Audience(asked.scope, flag)) for flag in (True, False))
        if caller.privileged and restricted is None:
            # A summary condenses private entries, and the owner never chose the readers of another's plan.
            stays_open = bool(public and kind == "plan" and not public.by_guest) or not asked.restricted
            asked = replace(asked, restricted=bool(private) or not stays_open)
        # An empty scope says nothing here, so it comes from a client that fills fields, as its `restricted` may.
        opens = private and (scope == "" or (not append and _edits_only(text, private, public)))
        if caller.privileged and not asked.restricted and opens:
            refusal = not_alone(f"opening the day's restricted {kind}", "restricted")
            raise BadInput(f"{refusal} For an open {kind} beside it, pass append and no empty scope.")
        previous = private if asked.restricted else public
        if asked.restricted and public and not append and _replaces_open(text, public, private, bool(restricted)):
            _retire(conn, public, now, withdraw=True)
            if private and not (_has_lines(text, private.content) or _is_edit(text, private, public)):
                text = _joined(private.content, text)
            previous, public = private or public, None
        still_open = asked.restricted and public is not None
        if previous and previous.audience == asked and _is_retry(conn, previous, text, append, now):
            return Change(previous, None, still_open)
        if append and previous:
            text = _joined(previous.content, _as_item(previous.content, text) if kind == "plan" else text)
        if previous:
            _to_history(conn, previous, now, withdraw=takes_back(caller, previous.content, text))
        note = _add(conn, Note(0, day, kind, asked, text, now, by_guest=not caller.privileged), previous)
    home.search.after_write()
    return Change(note, previous, still_open)


def set_restricted(
    home: Home, caller: Caller, kind: NoteKind, day: date, scope: str | None, restricted: bool, text: str = ""
) -> Change:
    """Hide or open a note, as it is or with a new `text`. It joins any that the day already has for those readers."""
    audience = audience_of_new(caller, scope, restricted, private=True)
    caller.require_privilege(f"change who reads a {kind}")
    with home.db.write() as conn:
        if other := current(conn, kind, day, replace(audience, restricted=not restricted)):
            move(conn, replace(other, content=text or other.content), home.clock())
        note = current(conn, kind, day, audience)
    if note is None:
        raise NotFound(f"{period_name(kind, day)} has no {kind}. Give content to write one.")
    home.search.after_write()
    return Change(note, None, still_open=False)


def plans_to_restrict(
    home: Home, caller: Caller, first: date | None, last: date | None, scope: str | None, restricted: bool
) -> list[int]:
    """The ids of the plans that `restrict_plans` would change."""
    caller.require_privilege("restrict plans")
    differing = day_notes.c.kind == "plan", CURRENT, day_notes.c.restricted != restricted
    in_span = day_notes.c.day.between(first or date.min, last or date.max)
    with home.db.read() as conn:
        return list(conn.scalars(select(day_notes.c.id).where(*differing, in_span, visible(caller, day_notes, scope))))


def restrict_plans(home: Home, caller: Caller, ids: Sequence[int]) -> Iterator[int]:
    """Hide those of these plans that are open, and open those that are hidden, in short transactions."""
    caller.require_privilege("restrict plans")
    for batch in in_batches(ids):
        with home.db.write() as conn:
            for note in list(load(conn, select(day_notes).where(one_of(day_notes.c.id, batch), CURRENT))):
                move(conn, note, home.clock())
        yield len(batch)


def clear(home: Home, caller: Caller, kind: NoteKind, day: date, scope: str | None, restricted: bool | None) -> Change:
    """Remove a note: without `restricted`, the most private one. What the owner clears is theirs alone."""
    asked = audience_of_new(caller, scope, restricted, private=True)
    either = caller.privileged and restricted is None
    with home.db.write() as conn:
        flags = (True, False) if either else (asked.restricted,)
        found = [note for flag in flags if (note := current(conn, kind, day, replace(asked, restricted=flag)))]
        if not found:
            which = "" if either else f" that is {asked.label}"
            raise NotFound(f"{period_name(kind, day)} has no {kind}{which}. View it to see which it has.")
        _retire(conn, found[0], home.clock(), withdraw=caller.privileged)
        conn.execute(insert(cleared_notes), {"note_id": found[0].id})
    return Change(found[0], found[0], still_open=len(found) > 1)


def bring_back(home: Home, caller: Caller, note_id: int, restricted: bool | None = None) -> Note:
    """Make an earlier version current again. It joins any text that the day has since got for the same readers.

    What the owner cleared is theirs alone, and comes back open only with `restricted=False`.
    """
    found = matching(home, caller, None, (day_notes.c.id == note_id) & WRITTEN)
    if not found:
        raise NotFound("That plan or summary was not found.")
    old, now = found[0], home.clock()
    audience = audience_of_new(
        caller, old.audience.scope, old.audience.restricted if restricted is None else restricted, private=True
    )
    with home.db.write() as conn:
        there = current(conn, old.kind, old.day, audience)
        if there and _has_lines(there.content, old.content):
            return there
        if there:
            _retire(conn, there, now, withdraw=False)
        text = _joined(old.content, there.content) if there else old.content
        note = _add(conn, Note(0, old.day, old.kind, audience, text, now, by_guest=old.by_guest))
        if caller.privileged:
            conn.execute(delete(cleared_notes).where(cleared_notes.c.note_id == old.id))
    home.search.after_write()
    return note


def between(home: Home, caller: Caller, first: date, last: date, scope: str | None) -> list[Note]:
    return matching(home, caller, scope, day_notes.c.day.between(first, last) & CURRENT & _OF_A_DAY)


def long_summaries(home: Home, caller: Caller, first: date, last: date, scope: str | None) -> list[Note]:
    """List the summaries of the months and years that lie wholly within these days, a year's before its months'."""
    found = matching(home, caller, scope, day_notes.c.day.between(first, last) & CURRENT & ~_OF_A_DAY)
    return sorted((note for note in found if note.last_day <= last), key=lambda note: (note.day, last - note.last_day))


def summaries(home: Home, caller: Caller, days: Iterable[date], scope: str | None) -> list[Note]:
    return matching(home, caller, scope, day_notes.c.day.in_(days) & (day_notes.c.kind == "summary") & CURRENT)


def history(home: Home, caller: Caller, day: date, scope: str | None, kind: NoteKind = "summary") -> list[Note]:
    """List every version of the day's notes, or with that `kind` of a month's or a year's summary, newest first."""
    return sorted(matching(home, caller, scope, _in_history(day, kind)), key=lambda note: -note.id)


def has_history(home: Home, caller: Caller, day: date, kind: NoteKind = "summary") -> bool:
    """Whether `history` has a plan or summary that was replaced or cleared."""
    earlier = _in_history(day, kind), WRITTEN, ~CURRENT, visible(caller, day_notes, caller.reach())
    with home.db.read() as conn:
        return conn.execute(select(day_notes.c.id).where(*earlier).limit(1)).first() is not None


def matching(home: Home, caller: Caller, scope: str | None, where: ColumnElement[bool]) -> list[Note]:
    order = day_notes.c.day, day_notes.c.kind, day_notes.c.scope, day_notes.c.restricted
    query = select(day_notes).where(where, visible(caller, day_notes, caller.reach(scope))).order_by(*order)
    with home.db.read() as conn:
        notes = list(load(conn, query))
    activity.read("day", *(note.day for note in notes))
    return notes


def days_with_open_summary(home: Home, caller: Caller, entry_ids: Iterable[int]) -> list[str]:
    """Name the days, months and years of which the readers of these entries can also read a summary."""
    caller.require_privilege("restrict entries")
    written = select(entries.c.day, entries.c.scope).where(one_of(entries.c.id, entry_ids)).distinct()
    is_open = day_notes.c.kind != "plan", ~day_notes.c.restricted, SEARCHABLE
    with home.db.read() as conn:
        days = conn.execute(written).all()
        summarised = conn.execute(select(*day_notes.c["kind", "day", "scope"]).where(*is_open)).all()
    told = {(period_name(kind, day), scope) for kind in get_args(NoteKind) for day, scope in days}
    return sorted({name for name, _ in told & {(period_name(kind, day), scope) for kind, day, scope in summarised}})


def load(conn: Connection, query: Select[Any]) -> Iterator[Note]:
    """Yield the notes that a query of `day_notes` finds, each with its whole text."""
    texts = Texts(conn, NOTE_TEXT)
    return (Note.from_row(row, texts.of(row)) for row in conn.execute(query))


def current(conn: Connection, kind: str, day: date, audience: Audience) -> Note | None:
    row = conn.execute(select(day_notes).where(_all_versions(kind, day, audience), CURRENT)).first()
    return Note.from_row(row, row.text) if row else None


def move(conn: Connection, note: Note, now: datetime) -> None:
    """Make an open note restricted, or a restricted one open."""
    audience, text = replace(note.audience, restricted=not note.audience.restricted), note.content
    if there := current(conn, note.kind, note.day, audience):
        text = there.content if _has_lines(there.content, text) else _joined(there.content, text)
        _retire(conn, there, now, withdraw=False)
    _retire(conn, note, now, withdraw=True)
    _add(conn, Note(0, note.day, note.kind, audience, text, now))


def shrink(conn: Connection, note_id: int) -> None:
    """Have a version that has just joined the history share its text with the one that it replaced."""
    own, this = day_notes.c, day_notes.c.id == note_id
    row = conn.execute(select(day_notes).where(this)).one()
    earlier = own.day == row.day, own.kind == row.kind, own.scope == row.scope, own.id < row.id, ~CURRENT
    # Readers alone do not tell which that was, since a replaced version is often restricted.
    likeliest = (own.replaced_at == row.saved_at).desc(), (own.restricted == row.restricted).desc(), own.id.desc()
    base = select(own.id).where(*earlier).order_by(*likeliest).limit(1)
    conn.execute(update(day_notes).where(this), Texts(conn, NOTE_TEXT).stored(row.text, lambda: conn.scalar(base)))


def put_in_trash(conn: Connection, ids: Collection[int]) -> None:
    """Put these retired versions in the trash."""
    rows = select(day_notes.c.id).where(one_of(day_notes.c.id, ids))
    conn.execute(insert(cleared_notes).prefix_with("OR IGNORE").from_select(["note_id"], rows))


def cleared_versions(conn: Connection) -> list[int]:
    """The ids of the cleared plans and summaries, and of their earlier versions. Together they are the trash."""
    marked, slot = set(conn.scalars(select(cleared_notes.c.note_id))), day_notes.c["day", "kind", "scope"]
    query = select(*slot, *day_notes.c["id", "saved_at", "replaced_at"]).where(WRITTEN)
    rows = conn.execute(query.order_by(*slot, day_notes.c.id.desc()))
    return [row.id for _, group in groupby(rows, lambda row: row[:3]) for row in _cleared(list(group), marked)]


def count_notes(conn: Connection, ids: Collection[int]) -> Counter[str]:
    """How many plans and summaries these are versions of, by kind."""
    slots = select(*day_notes.c["kind", "day", "scope"]).where(one_of(day_notes.c.id, ids)).distinct()
    return Counter(conn.scalars(slots))


def _all_versions(kind: str, day: date, audience: Audience) -> ColumnElement[bool]:
    same_audience = day_notes.c.scope == audience.scope, day_notes.c.restricted == audience.restricted
    return and_(day_notes.c.day == day, day_notes.c.kind == kind, *same_audience)


def _in_history(day: date, kind: NoteKind) -> ColumnElement[bool]:
    return (day_notes.c.day == day) & (day_notes.c.kind == kind if kind in LONG_SUMMARIES.values() else _OF_A_DAY)


def _joined(text: str, more: str) -> str:
    """Put `more` on a line of its own, after an empty one where it would otherwise run on from the last."""
    runs_on = _OPEN_BLOCK.search(text.rpartition("\n\n")[2]) and not _LIST_MARK.match(more)
    return f"{text}\n\n{more}" if runs_on and not text.endswith("\n") else f"{text}\n{more}"


def _as_item(text: str, line: str) -> str:
    """Mark one plain line as the next item, if `text` ends in a list."""
    marks = list(_LIST_MARK.finditer(text.rpartition("\n\n")[2]))
    if not marks or "\n" in line.strip() or _OPEN_BLOCK.match(line) or line.startswith("#"):
        return line
    last = min(reversed(marks), key=lambda mark: len(mark[0]) - len(mark[0].lstrip()))
    bullet = last["bullet"] or f"{int(last['number']) + 1}{last['dot']}"
    return f"{bullet} {'[ ] ' if last['box'] else ''}{line}"


def _has_lines(text: str, lines: str) -> bool:
    return f"\n{lines}\n" in f"\n{text}\n"


def _is_edit(text: str, note: Note, other: Note | None) -> bool:
    """Whether the text has a line, or nearly all the words, that tell the note from the day's other one."""
    others = other.content if other else ""
    words, lines = _words(note.content) - _words(others), _lines(note.content) - _lines(others)
    return bool(lines & _lines(text)) or len(words & _words(text)) > 0.75 * len(words)


def _edits_only(text: str, note: Note, other: Note | None) -> bool:
    return _is_edit(text, note, other) and not (other and _is_edit(text, other, note))


def _words(text: str) -> set[str]:
    """The text's words without numbers, since a plan's time is what an edit most often changes."""
    return {word for word in re.findall(r"\w+", text.casefold()) if not word.isdigit()}


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines() if _words(line)}


def _replaces_open(text: str, public: Note, private: Note | None, hiding: bool) -> bool:
    """Whether a restricted text takes the place of the day's open note. Another caller's goes only when asked."""
    if not private:
        return hiding or not public.by_guest
    return hiding and (_has_lines(text, public.content) or (not public.by_guest and _is_edit(text, public, private)))


def _is_retry(conn: Connection, note: Note, text: str, append: bool, now: datetime) -> bool:
    """Whether the note already is this text, or had this line added minutes ago and still has it."""
    # The line may have been added as an item of a list.
    line = _LIST_MARK.sub("", text)
    if not append or not _has_lines(_LIST_MARK.sub("", note.content), line):
        return note.content == text
    lately = day_notes.c.saved_at.between(now - limits.RETRY_WINDOW, now)
    versions = list(load(conn, select(day_notes).where(_all_versions(note.kind, note.day, note.audience), lately)))
    return any(f"\n{_LIST_MARK.sub('', version.content)}".endswith(f"\n{line}") for version in versions)


def _add(conn: Connection, note: Note, replaced: Note | None = None) -> Note:
    """Store a note. In the search index it takes over from the one that it has `replaced`."""
    limits.check_text(note.content, f"{note.kind} with this added")
    values = {name: getattr(note, name) for name in ("day", "kind", "saved_at", "by_guest")}
    added = insert(day_notes).values(**values, **vars(note.audience), text=note.content)
    note = replace(note, id=conn.execute(added).lastrowid)
    if replaced:
        index.hand_over(conn, KIND, replaced.id, note.id)
    index.put(conn, [note.document()])
    activity.changed("day", note.day)
    return note


def _retire(conn: Connection, note: Note, now: datetime, *, withdraw: bool) -> None:
    _to_history(conn, note, now, withdraw=withdraw)
    index.remove(conn, KIND, note.id)


def _to_history(conn: Connection, note: Note, now: datetime, *, withdraw: bool) -> None:
    """Put a note in the history. With `withdraw`, it and all its earlier versions become the owner's alone."""
    if conn.execute(update(day_notes).where(day_notes.c.id == note.id, CURRENT).values(replaced_at=now)).rowcount:
        shrink(conn, note.id)
    if withdraw:
        conn.execute(update(day_notes).where(_all_versions(note.kind, note.day, note.audience)).values(restricted=True))
    activity.changed("day", note.day)


def _cleared(newest_first: Sequence[Row[Any]], marked: set[int]) -> Sequence[Row[Any]]:
    """The cleared ones among the versions of one day, kind and scope. A current text keeps its history."""
    if all(row.replaced_at for row in newest_first):
        return newest_first
    gone: set[int] = set()
    for place, row in enumerate(newest_first):
        if row.replaced_at is None:
            continue
        gaps = ((later.saved_at - row.replaced_at, later.id) for later in newest_first[:place])
        _, successor = min((each for each in gaps if timedelta(0) <= each[0] < _AT_ONCE), default=(None, 0))
        if row.id in marked or successor in gone:
            gone.add(row.id)
    return [row for row in newest_first if row.id in gone]
