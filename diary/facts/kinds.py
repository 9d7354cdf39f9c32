"""Facts as a kind of record."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, Field
from sqlalchemy import Connection, Row, select

from diary import limits
from diary.access.caller import Audience, visible
from diary.facts import cards
from diary.facts.card import VALUE_CHARS, first_day
from diary.facts.vocabulary import ALIAS, ME, SAME_AS
from diary.kinds.import_run import Reading
from diary.kinds.kind import Kind, View
from diary.kinds.lines import Line, Moment, Scope, Stamp, Text, Wire
from diary.search import index
from diary.store.tables import entries, facts


def _exists(when: str) -> str:
    first_day(when)
    return when


When = Annotated[str, Field(pattern=r"^[0-9]{4}(-[0-9]{2}){0,2}$"), AfterValidator(_exists)]
Label = Annotated[str, Field(max_length=limits.LABEL_CHARS, pattern=r"^\S([^\n\r]*\S)?$")]


class EntryLink(Wire):
    """An entry by its time and a hash of its text, since its id does not outlive an export."""

    at: Stamp
    sha256: Text


class FactLine(Wire):
    uid: Text
    scope: Scope | None
    restricted: bool
    reopen: bool
    trashed_at: Moment | None
    saved_at: Moment
    by_owner: bool
    subject: Label
    fact: Label
    value: Annotated[str, Field(max_length=VALUE_CHARS, pattern=r"^\S([^\n\r]*\S)?$")]
    since: When
    until: When | None
    adds: bool
    entry: EntryLink | None = None


class Facts(Kind):
    name, noun, table = cards.KIND, "fact", facts
    pages = {name: "/people/{}"}
    wording = "subject", "fact", "value"
    lines = {name: FactLine}

    def document(self, row: Row[Any]) -> index.Document:
        subject = "My" if row.subject == ME else row.subject
        text = f"{subject}, {row.value}" if row.fact in (ALIAS, SAME_AS) else f"{subject} {row.fact}: {row.value}"
        audience, trashed = Audience(row.scope, row.restricted), row.trashed_at is not None
        return index.Document(self.name, row.id, text, first_day(row.since), audience, trashed=trashed)

    def export(self, view: View) -> Iterator[Line]:
        readable = select(entries.c.at, entries.c.content).where(visible(view.caller, entries, view.caller.reach()))
        for line in super().export(view):
            entry = view.conn.execute(readable.where(entries.c.id == line.pop("entry_id"))).first()
            yield line | {"entry": entry and {"at": entry.at, "sha256": _hash(entry.content)}}

    def read(self, reading: Reading, line: FactLine) -> None:
        reading.held[self.name].append(line)

    def finish(self, reading: Reading) -> None:
        """Store the facts once their entries are in."""
        if not (lines := reading.held.pop(self.name, ())):
            return
        reading.run.flush()
        with reading.run.home.db.read() as conn:
            linked = [line.entry and _entry_id(conn, line.entry.at, line.entry.sha256) for line in lines]
        for line, entry_id in zip(lines, linked, strict=True):
            values = {name: value for name, value in line if name != "entry"}
            reading.run.queue(self.store, values | {"entry_id": entry_id})


FACTS = Facts()


def _hash(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()


def _entry_id(conn: Connection, at: datetime, sha256: str) -> int | None:
    then = conn.execute(select(entries.c.id, entries.c.content).where(entries.c.at == at))
    return next((number for number, content in then.all() if _hash(content) == sha256), None)
