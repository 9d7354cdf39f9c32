"""Entries and calendar notes as kinds of record."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from typing import Annotated, Any, Literal, get_args

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from diary.access import activity
from diary.access.caller import Audience, visible
from diary.journal import attachments, calendar, entry, imports, listing, revisions, sharing
from diary.journal.attachments import Attachment
from diary.journal.calendar import Note
from diary.journal.entry import Entry, Tier
from diary.kinds.import_run import Reading, Run, Undoer
from diary.kinds.kind import Ids, Kind, Version, View
from diary.kinds.lines import Line, Local, Name, Scope, Stamp, Text, Wire
from diary.search import index
from diary.store import tables
from diary.store.batches import BATCH
from diary.store.database import one_of
from diary.store.splices import ENTRY_TEXT, NOTE_TEXT, Texts
from diary.store.tables import cleared_notes, day_notes, entries, entry_revisions, entry_tags
from diary.store.tombstones import versions
from integrations.formats.records import Media

_AS_STORED = "foundational", "trashed_at", "conversation_id", "source", "by_owner"
_REMOVED = tables.attachments.c.removed_at.is_not(None)


class VersionLine(Wire):
    date: Local
    content: Text
    tags: list[Text]
    scope: Scope | None
    restricted: bool
    saved_at: Stamp
    reopen: bool | None = None
    """It is restricted only because it was deleted or replaced. None in an export that did not restrict those."""


class File(Wire):
    name: Text
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    removed_at: Stamp | None = None
    withdrawn: bool = False


class EntryLine(VersionLine):
    id: int
    pinned: Literal["hot", "warm", "cold"] | None = None
    foundational: bool = False
    trashed_at: Stamp | None = None
    conversation_id: Text | None = None
    source: Text | None = None
    by_owner: bool | None = None
    withdrawn_revisions: Annotated[int, Field(ge=0, le=10**9)] = 0
    attachments: tuple[File, ...] = ()


class RevisionLine(VersionLine):
    entry: int


class NoteLine(Wire):
    day: date
    kind: Name
    text: Text
    scope: Scope | None
    restricted: bool
    saved_at: Stamp
    replaced_at: Stamp | None = None
    by_guest: bool = False
    cleared: bool | None = None
    """None in an export that did not restrict what was replaced."""


class Entries(Kind):
    name, noun, table = entry.KIND, "entry", entries
    history, history_noun = entry_revisions, "earlier version"
    parts, derived = [tables.attachments], [entry_tags]
    pages = {name: "/entry/{}"}
    wording = "content", "tags"
    lines = {"entry": EntryLine, "revision": RevisionLine}
    trash_nouns = {"entries": "entry", "attachments": "attachment"}

    def document(self, row: Row[Any]) -> index.Document:
        return Entry.from_row(row).document()

    def saved(self, conn: Connection, rows: Sequence[Row[Any]]) -> None:
        entry.derive(conn, [*map(Entry.from_row, rows)])

    def with_files(
        self, view: View, order: ColumnElement[Any], *where: ColumnElement[bool], removed_too: bool = False
    ) -> Iterator[tuple[Row[Any], list[Attachment]]]:
        seen = visible(view.caller, entries, view.caller.reach())
        by = order, entries.c.at, entries.c.id
        # Ids first, so that no sort has to hold the text.
        ids = view.conn.scalars(select(entries.c.id).where(seen, *where).order_by(*by)).all()
        for start in range(0, len(ids), BATCH):
            some = ids[start : start + BATCH]
            activity.read(self.name, *some)
            files = attachments.by_entry(view.conn, view.caller, some, removed_too=removed_too)
            for row in view.conn.execute(select(entries).where(entries.c.id.in_(some)).order_by(*by)):
                yield row, files.get(row.id, [])

    def export(self, view: View) -> Iterator[Line]:
        earlier = select(entry_revisions).where(visible(view.caller, entry_revisions, view.caller.reach()))
        revised, texts = set(view.conn.scalars(select(entry_revisions.c.entry_id))), Texts(view.conn, ENTRY_TEXT)
        for row, files in self.with_files(view, entries.c.id, removed_too=view.caller.privileged):
            if row.id in revised:
                for old in view.conn.execute(earlier.where(entry_revisions.c.entry_id == row.id).order_by("id")):
                    yield {"type": "revision", "entry": row.id, **_version_line(old, texts.of(old))}
            more = {
                "pinned": None if row.pinned_tier is None else Tier(row.pinned_tier).name.lower(),
                **{name: getattr(row, name) for name in _AS_STORED},
                "withdrawn_revisions": row.withdrawn_revisions if view.caller.privileged else 0,
                "attachments": [_file_line(view, file) for file in files],
            }
            yield {"type": "entry", "id": row.id, **_version_line(row, row.content), **more}

    def read(self, reading: Reading, line: EntryLine | RevisionLine) -> None:
        if isinstance(line, RevisionLine):
            reading.held["revision"].append(line)
        else:
            earlier = [old for old in reading.held.pop("revision", ()) if old.entry == line.id]
            chars = sum(len(version.content) for version in (line, *earlier))
            reading.run.queue(imports.store, _imported_entry(reading, line, earlier), chars)

    def finish(self, reading: Reading) -> None:
        if reading.held["revision"]:
            reading.run.report.skip(reading.place, "It ends with revisions whose entry is missing. Was it cut short?")

    def undoers(self) -> Mapping[str, Undoer]:
        # Attachments come after their entries, so that their files are free by then.
        return {"entry": imports.undo, "attachment": imports.undo_attachments}

    def open_here(self, conn: Connection, line: Line) -> int | None:
        if line["type"] != "entry":
            return None
        same = entries.c.id == line["id"], entries.c.at == datetime.fromisoformat(line["date"])
        return int(line["id"]) if conn.scalar(select(entries.c.id).where(*same, ~entries.c.restricted)) else None

    def count_trash(self, conn: Connection, ids: Sequence[int]) -> Sequence[int]:
        return len(ids), len(_hashes(conn, one_of(tables.attachments.c.entry_id, ids) | _REMOVED))

    def empty_trash(self, conn: Connection, ids: Sequence[int], now: datetime) -> None:
        attachments.release(conn, _hashes(conn, _REMOVED))
        conn.execute(delete(tables.attachments).where(_REMOVED))
        super().empty_trash(conn, ids, now)

    def erase(self, conn: Connection, ids: Sequence[int], now: datetime) -> int:
        attachments.release(conn, _hashes(conn, one_of(tables.attachments.c.entry_id, ids)))
        return super().erase(conn, ids, now)

    def versions(self) -> Iterator[Version]:
        """Identify each text by when it was saved, and by how many were saved before it in that instant."""
        past = entry_revisions.c
        twins = select(func.count()).where(past.entry_id == entries.c.id, past.saved_at == entries.c.saved_at)
        yield entries, "entry text", versions(entries, *entries.c["id", "saved_at"], twins.scalar_subquery() + 1)
        place = func.row_number().over(partition_by=(past.entry_id, past.saved_at), order_by=past.id)
        yield entry_revisions, "entry text", versions(entry_revisions, past.entry_id, past.saved_at, place)

    def hide(self, conn: Connection, ids: Ids, now: datetime) -> None:
        revised = select(entry_revisions.c.entry_id).where(one_of(entry_revisions.c.id, ids[entry_revisions]))
        revisions.withdraw(conn, set(conn.scalars(revised)))
        listing.set_restricted(conn, list(ids[entries]), True)

    def repair(self, conn: Connection, stale: ColumnElement[bool]) -> None:
        conn.execute(delete(entry_tags))
        tagged = conn.execute(select(entries.c.id, entries.c.tags))
        if rows := [{"entry_id": number, "tag": key} for number, typed in tagged for key in entry.keys(typed)]:
            conn.execute(insert(entry_tags), rows)


class Notes(Kind):
    name, noun, table, parts = calendar.KIND, "calendar note", day_notes, [cleared_notes]
    pages = {"day": "/day/{}"}
    searchable, shows_use = calendar.SEARCHABLE, False
    wording = ()  # each version is a row of its own
    lines = {"note": NoteLine}
    trash_nouns = {"plans": "cleared plan", "summaries": "cleared summary"}

    def document(self, row: Row[Any]) -> index.Document:
        return Note.from_row(row, row.text).document()

    def by_day(self, view: View, *where: ColumnElement[bool]) -> Iterator[Note]:
        query = select(day_notes).where(visible(view.caller, day_notes, view.caller.reach()), *where)
        for note in calendar.load(view.conn, query.order_by(day_notes.c.day, day_notes.c.id)):
            activity.read("day", note.day)
            yield note

    def export(self, view: View) -> Iterator[Line]:
        in_trash = set(calendar.cleared_versions(view.conn)) if view.caller.privileged else set()
        for note in self.by_day(view):
            line = {"type": "note", "day": note.day, "kind": note.kind, "text": note.content, **vars(note.audience)}
            times = {"saved_at": note.saved_at, "replaced_at": note.replaced_at}
            yield line | times | {"by_guest": note.by_guest, "cleared": note.id in in_trash}

    def read(self, reading: Reading, line: NoteLine) -> None:
        reading.run.queue(self.store, line, len(line.text))

    def store(self, run: Run, batch: Sequence[NoteLine]) -> None:
        """Store imported notes. Where the day has another text for the same readers, the note joins its history."""
        with run.write() as conn:
            for note in batch:
                row, written = dict(note), note.kind in get_args(calendar.NoteKind)
                in_trash = row.pop("cleared")
                if in_trash is None and note.replaced_at:
                    row["restricted"] = True
                if not written:
                    row |= {"scope": None, "restricted": True}
                had = day_notes.c.id + 0 <= run.last_ids[day_notes]
                if _has_text(conn, row, had):
                    run.report.count("calendar notes", "present")
                    continue
                if not note.replaced_at and _has(conn, row, ("day", "kind", "scope", "restricted"), calendar.CURRENT):
                    row |= {"replaced_at": run.now, "restricted": True}
                    if written:
                        run.report.warn(
                            f"{calendar.period_name(note.kind, note.day)} has a {note.kind} already. "
                            f"The imported one is in the {calendar.unit_of(note.kind)}'s history."
                        )
                added = Note.from_row(conn.execute(insert(day_notes).returning(day_notes), row).one(), note.text)
                if written and added.replaced_at:
                    calendar.shrink(conn, added.id)
                elif written:
                    index.put(conn, [added.document()])
                if in_trash and note.replaced_at:
                    calendar.put_in_trash(conn, [added.id])
                if note.scope:
                    run.report.scopes.add(note.scope)
                run.changed("note", [added.id])
                run.report.count("calendar notes", "added")

    def undoers(self) -> Mapping[str, Undoer]:
        return {"note": lambda conn, home, ids: Counter(removed=self.erase(conn, ids, home.clock()))}

    def deleted(self, conn: Connection) -> ColumnElement[bool]:
        return one_of(day_notes.c.id, calendar.cleared_versions(conn))

    def in_trash(self, conn: Connection, limit: int | None) -> Sequence[int]:
        """The ids in the trash, ignoring `limit`: only the last of a note's versions says that it was cleared."""
        return calendar.cleared_versions(conn)

    def count_trash(self, conn: Connection, ids: Sequence[int]) -> Sequence[int]:
        counts = calendar.count_notes(conn, ids)
        return counts["plan"], counts.total() - counts["plan"]

    def empty_trash(self, conn: Connection, ids: Sequence[int], now: datetime) -> None:
        activity.changed("day", *conn.scalars(select(day_notes.c.day).where(one_of(day_notes.c.id, ids))))
        self.erase(conn, ids, now)

    def erase(self, conn: Connection, ids: Sequence[int], now: datetime) -> int:
        self.detach(conn, ids)
        return super().erase(conn, ids, now)

    def detach(self, conn: Connection, ids: Collection[int]) -> None:
        Texts(conn, NOTE_TEXT).detach(ids)

    def tracked(self) -> ColumnElement[bool]:
        return calendar.WRITTEN

    def count(self, conn: Connection, ids: Collection[int]) -> int:
        return calendar.count_notes(conn, ids).total()

    def hide(self, conn: Connection, ids: Ids, now: datetime) -> None:
        notes = one_of(day_notes.c.id, ids[day_notes]) & ~day_notes.c.restricted
        for note in list(calendar.load(conn, select(day_notes).where(notes, calendar.CURRENT))):
            hidden = replace(note, audience=replace(note.audience, restricted=True))
            # A day has one restricted text of a kind, so a second joins it.
            if calendar.current(conn, note.kind, note.day, hidden.audience):
                calendar.move(conn, note, now)
            else:
                index.put(conn, [hidden.document()])
        conn.execute(update(day_notes).where(notes).values(restricted=True))

    def trash(self, conn: Connection, ids: Collection[int], now: datetime) -> None:
        _retire(conn, ids, now)
        calendar.put_in_trash(conn, ids)

    def left_index(self, conn: Connection, ids: Collection[int], now: datetime) -> None:
        """Retire notes that have left the index, since they were replaced or withdrawn. They stay as history."""
        super().left_index(conn, ids, now)
        _retire(conn, ids, now)


ENTRIES, NOTES = Entries(), Notes()


def _version_line(row: Row[Any], content: str) -> Line:
    words = {"date": entry.local_time(row), "content": content, "tags": entry.split(row.tags)}
    return words | {"scope": row.scope, "restricted": row.restricted, "reopen": row.reopen, "saved_at": row.saved_at}


def _file_line(view: View, file: Attachment) -> Line:
    """Note a file for the export to copy. A lesser reader's copy goes by a hash of its own."""
    source = partial(sharing.for_export, view.home, file)
    copy = None if file.as_original else source()
    sha256 = hashlib.sha256(copy).hexdigest() if isinstance(copy, bytes) else file.sha256
    view.files.setdefault(sha256, (source, sharing.name(file)))
    removal = {"removed_at": file.removed_at, "withdrawn": file.withdrawn} if file.removed_at else {}
    return {"name": file.name, "sha256": sha256, **removal}


def _imported_entry(reading: Reading, line: EntryLine, earlier: list[RevisionLine]) -> imports.ImportedEntry:
    latest, reopen = _version(line, taken_back=line.trashed_at is not None)
    latest = replace(
        latest,
        id=line.id,
        pinned_tier=Tier[line.pinned.upper()] if line.pinned else None,
        foundational=line.foundational,
        trashed_at=line.trashed_at,
        conversation_id=line.conversation_id,
        # Where an export does not say, a restricted entry is taken for the owner's, since nobody else can write one.
        by_owner=line.by_owner if "by_owner" in line.model_fields_set else line.restricted or None,
    )
    media = [Media(file.name, reading.files[file.sha256]) for file in line.attachments if file.sha256 in reading.files]
    if len(media) < len(line.attachments):
        reading.run.report.warn("Some attachments are not there. Import the export's whole folder or zip to add them.")
    past = [_version(old, taken_back=True) for old in earlier]
    withdrawn = line.withdrawn_revisions
    withdrawn += sum(old.reopen is None and not old.restricted and old.scope == line.scope for old in earlier)
    removed = {file.name: (file.removed_at, file.withdrawn) for file in line.attachments if file.removed_at}
    return imports.ImportedEntry(reading.place, latest, line.source, None, media, past, reopen, withdrawn, removed)


def _version(line: VersionLine, *, taken_back: bool) -> tuple[Entry, bool]:
    """The entry, and whether undoing its deletion or replacement opens it again.

    A line without `reopen` does not say who took it back, so that counts as the owner's doing.
    """
    reopen = taken_back and (not line.restricted if line.reopen is None else line.reopen and line.restricted)
    audience = Audience(line.scope, line.restricted or reopen)
    return Entry(0, line.date, line.content, ", ".join(line.tags), audience, line.saved_at), reopen


def _hashes(conn: Connection, which: ColumnElement[bool]) -> Sequence[str]:
    return conn.scalars(select(tables.attachments.c.sha256).where(which)).all()


def _has(conn: Connection, note: Line, columns: Sequence[str], among: ColumnElement[bool]) -> bool:
    same = (day_notes.c[name] == note[name] for name in columns)
    return conn.scalar(select(day_notes.c.id).where(*same, among).limit(1)) is not None


def _has_text(conn: Connection, note: Line, among: ColumnElement[bool]) -> bool:
    same = (day_notes.c[name] == note[name] for name in ("day", "kind", "scope"))
    likely = select(day_notes).where(*same, among, Texts(conn, NOTE_TEXT).may_be(note["text"]))
    return note["text"] in [each.content for each in calendar.load(conn, likely)]


def _retire(conn: Connection, ids: Collection[int], now: datetime) -> None:
    retired = update(day_notes).where(one_of(day_notes.c.id, ids), calendar.CURRENT).values(replaced_at=now)
    for number in conn.scalars(retired.returning(day_notes.c.id)).all():
        index.remove(conn, calendar.KIND, number)
