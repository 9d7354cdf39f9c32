"""Agenda items as a kind of record. A cancelled one is in the trash."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from typing import Annotated, Any, Self

from pydantic import Field, model_validator
from sqlalchemy import Connection, select

from diary.agenda import repeats
from diary.agenda.item import KIND, Mark
from diary.errors import BadInput
from diary.home import Home
from diary.kinds.import_run import Reading, Undoer
from diary.kinds.kind import Kind, View
from diary.kinds.lines import Day, Line, Moment, Name, Scope, Text, Wire
from diary.store.tables import agenda_items

REVISED = "revised reminders"


class ReminderLine(Wire):
    uid: Name
    text: Text
    day: Annotated[Day, Field(ge=repeats.FIRST_DAY, le=repeats.LAST_DAY)]
    time: Annotated[str, Field(pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")] | None
    repeat: Text | None
    marks: dict[Day, Mark]
    scope: Scope | None
    restricted: bool
    reopen: bool
    by_guest: bool
    saved_at: Moment
    trashed_at: Moment | None

    @model_validator(mode="after")
    def _has_a_stored_rule(self) -> Self:
        try:
            if self.repeat is not None and repeats.read(self.repeat, self.day, None, UTC)[0] != self.repeat:
                raise ValueError("its repeat is not as Recall writes one")
        except BadInput as error:
            raise ValueError(str(error).rstrip(".")) from None
        return self


class Reminders(Kind):
    name, noun, table = KIND, "reminder", agenda_items
    pages = {name: "/agenda/{}"}
    wording = ("text",)
    lines = {name: ReminderLine}

    def export(self, view: View) -> Iterator[Line]:
        for line in super().export(view):
            del line["imported_at"]
            yield line

    def read(self, reading: Reading, line: ReminderLine) -> None:
        marks = {day.isoformat(): mark for day, mark in line.marks.items()}
        reading.run.queue(self.store, dict(line) | {"marks": marks, "imported_at": reading.run.now})

    def undoers(self) -> Mapping[str, Undoer]:
        return {**super().undoers(), REVISED: self._undo_revisions}

    def _undo_revisions(self, conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
        """Put back what a later export of a calendar changed or trashed, unless the owner has saved it since."""
        for number, stamp, before in changes:
            item = conn.execute(select(self.table).where(self.table.c.id == number)).first()
            if item and str(item.saved_at) == stamp:
                reopened = {"restricted": False, "reopen": False} if "trashed_at" in before and item.reopen else {}
                self.change(conn, [number], **before, **reopened)
        return Counter()


REMINDERS = Reminders()
