"""What a book holds, in order: months, days, plans, entries with their photos, and summaries."""

import heapq
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from unicodedata import bidirectional

from PIL import Image
from sqlalchemy import ColumnElement, func, select

from diary.access.caller import visible
from diary.errors import BadInput, NotFound
from diary.exports.book import language, prose
from diary.exports.book.language import Language
from diary.exports.destination import Destination
from diary.journal import calendar, embeds, photos
from diary.journal.attachments import Attachment
from diary.journal.calendar import Note
from diary.journal.entry import Entry, split
from diary.journal.kinds import ENTRIES, NOTES
from diary.kinds.kind import View
from diary.store.tables import day_notes, entries

Item = dict[str, Any]
"""One thing for `book.typ` to set. Its `kind` is month, day, label, text or photos."""

# 300 dots an inch across the page.
PHOTO_PIXELS = 1_300
# A row of photos is full once it is this many times as wide as it is high.
FULL_ROW = 2.2
SAMPLED_ENTRIES = 200

_Piece = tuple[date, int, Entry | Note, Sequence[Attachment]]
_LETTER = re.compile(r"[^\W\d_]")
_LIVE = entries.c.trashed_at.is_(None)
_BEFORE_ENTRIES = {"year summary": -3, "month summary": -2, "plan": -1}


@dataclass
class Book:
    view: View
    to: Destination
    first: date
    last: date
    language: Language = field(init=False)
    days: list[date] = field(init=False)
    """Those that have a heading."""
    months: list[date] = field(init=False)

    def __post_init__(self) -> None:
        written = self.view.conn.scalars(select(entries.c.day).where(self._seen(), self._in_span()).distinct())
        notes = [(note.day, calendar.unit_of(note.kind)) for note in self._notes()]
        self.days = sorted({*written, *(day for day, unit in notes if unit == "day")})
        self.months = sorted({day.replace(day=1) for day in (*self.days, *(day for day, _ in notes))})
        if not self.months:
            raise NotFound("Nothing was written in that span, so there is no book. Choose other dates.")
        self.language = (
            language.of_most(self._sample(self._in_span()))
            or language.of_most([*self._sample(), *(note.content for note in self._notes())])
            or Language("en")
        )

    def items(self) -> Iterator[Item]:
        notes: list[_Piece] = [(note.day, _BEFORE_ENTRIES.get(note.kind, 1), note, ()) for note in self._notes()]
        rows = ENTRIES.with_files(self.view, entries.c.day, _LIVE, self._in_span())
        written: Iterator[_Piece] = ((row.day, 0, Entry.from_row(row), files) for row, files in rows)
        month = headed = None
        for day, _, piece, files in heapq.merge(sorted(notes, key=_place), written, key=_place):
            if month != day.replace(day=1):
                month = day.replace(day=1)
                yield {"kind": "month", "title": self.language.month(day)}
            if headed != day and (isinstance(piece, Entry) or calendar.unit_of(piece.kind) == "day"):
                headed = day
                yield {"kind": "day", "title": self.language.day(day)}
            yield from self._note(piece) if isinstance(piece, Note) else self._entry(piece, files)

    def _note(self, note: Note) -> Iterator[Item]:
        title = self.language.word(note.kind.split()[-1])
        yield _label(f"{title} {note.period}" if note.kind == "year summary" else title, [note.audience.scope])
        yield from self._text(note.content, ())

    def _entry(self, entry: Entry, files: Sequence[Attachment]) -> Iterator[Item]:
        self.to.counts["entry"] += 1
        scope = entry.audience.scope if self.view.caller.privileged else None
        yield _label(f"{entry.at:%H:%M}", [scope and f"({scope})", *split(entry.tags)])
        yield from self._text(entry.content, files)

    def _text(self, text: str, files: Sequence[Attachment]) -> Iterator[Item]:
        """Set a text with its files where it names them. The others follow it."""
        spoken, waiting, shown = self.language.of(text), list[prose.Embed](), set[int]()
        letter = _LETTER.search(text)
        rtl = bool(letter and bidirectional(letter[0]) in ("R", "AL"))
        # A caption puts its photo at the end of the text, which must not change the order of the photos.
        text = embeds.without_last(text, [file.name for file in files])
        for node, named in prose.blocks(text, spoken, files):
            if node:
                yield from self._files(waiting)
                waiting = []
                yield {"kind": "text", "language": spoken, "rtl": rtl, "node": node}
            waiting += named
            shown |= {file.id for file, _ in named}
        yield from self._files([*waiting, *((file, "") for file in files if file.id not in shown)])

    def _files(self, described: Sequence[prose.Embed]) -> Iterator[Item]:
        """Set photos in rows, and name every other file below them."""
        row, others = list[Item](), []
        for file, description in described:
            caption = prose.plain(file.caption or description)
            if not (jpeg := self._jpeg(file)):
                others.append(" ".join(filter(None, [f"[{file.name}]", caption])))
                continue
            width, height = Image.open(io.BytesIO(jpeg)).size
            row.append({"jpeg": jpeg, "ratio": width / height, "caption": caption})
            self.to.counts["photo"] += 1
            if sum(max(photo["ratio"], 0.5) for photo in row) >= FULL_ROW:
                yield {"kind": "photos", "row": row}
                row = []
        if row:
            yield {"kind": "photos", "row": row}
        if others:
            node = {"tag": "paragraph", "children": [{"tag": "absent", "children": ["\n".join(others)]}]}
            yield {"kind": "text", "language": self.language.code, "rtl": False, "node": node}

    def _jpeg(self, file: Attachment) -> bytes | None:
        if file.kind != "image":
            return None
        try:
            return photos.jpeg(self.view.home, file, PHOTO_PIXELS)
        except (BadInput, NotFound):
            self.to.left_out.append(file.name)
            return None

    def _notes(self) -> Iterator[Note]:
        found = NOTES.by_day(self.view, calendar.SEARCHABLE, day_notes.c.day.between(self.first, self.last))
        return (note for note in found if note.last_day <= self.last)

    def _sample(self, *where: ColumnElement[bool]) -> Sequence[str]:
        ids = self.view.conn.scalars(select(entries.c.id).where(self._seen(), *where).order_by(entries.c.id)).all()
        some = entries.c.id.in_(ids[:: len(ids) // SAMPLED_ENTRIES + 1])
        openings = select(func.substr(entries.c.content, 1, language.SAMPLE_CHARS)).where(some)
        return self.view.conn.scalars(openings).all()

    def _seen(self) -> ColumnElement[bool]:
        return visible(self.view.caller, entries, self.view.caller.reach()) & _LIVE

    def _in_span(self) -> ColumnElement[bool]:
        return entries.c.day.between(self.first, self.last)


def _place(piece: _Piece) -> tuple[date, int]:
    return piece[:2]


def _label(title: str, tags: Sequence[str | None]) -> Item:
    return {"kind": "label", "title": title, "tags": prose.plain(" · ".join(filter(None, tags)))}
