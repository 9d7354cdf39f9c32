"""Stores imported entries once, with their revisions and attachments, and takes them out again."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from diary import limits
from diary.access.caller import Audience, audience_of_new
from diary.errors import BadInput, quoted
from diary.home import Home
from diary.journal import attachments, revisions
from diary.journal.entry import KIND, Entry, derive, local_time
from diary.kinds.import_run import Run
from diary.search import erasing, terms
from diary.store.batches import in_batches
from diary.store.database import one_of
from diary.store.splices import ENTRY_TEXT, Texts
from diary.store.tables import attachments as attachment_rows
from diary.store.tables import entries, entry_revisions
from integrations.formats.records import Media, Writing
from integrations.formats.source import FormatError

NOON = time(12)
# An export's ids are kept where they are free, unless that would use up the numbers.
_LARGEST_KEPT_ID = 10**9
_FILES_AT_ONCE = 100


@dataclass(frozen=True)
class ImportedEntry:
    """An entry that is about to be imported, with its attachments and history."""

    place: str
    entry: Entry
    source: str | None
    key: bytes | None
    """What a later import finds it by. None for Recall's own export, which may hold two equal entries."""
    media: Sequence[Media] = ()
    earlier: Sequence[tuple[Entry, bool]] = ()
    """Each revision, and whether it is restricted only because it was replaced."""
    reopen: bool = False
    withdrawn_revisions: int = 0
    removed: Mapping[str, tuple[datetime, bool]] = field(default_factory=dict)
    """By name, when each of the media was removed, and whether by the owner."""


def from_writing(
    run: Run, writing: Writing, source: str, scope: str | None = None, restricted: bool | None = None
) -> ImportedEntry:
    """Make an entry of another app's writing. Its key is its time and text, since tags differ between exports."""
    text = writing.text.replace("\r\n", "\n")
    limits.check_text(text, "text")
    at = writing.at if isinstance(writing.at, datetime) else datetime.combine(writing.at, NOON)
    if not 1 < at.year < 9999:
        raise BadInput(f"The date {at.date()} is out of range.")
    audience = Audience(None, True) if writing.private else audience_of(run, scope, restricted)
    entry = Entry(0, at if at.tzinfo else at.replace(tzinfo=run.now.tzinfo), text, "", audience, run.now)
    key = fingerprint(replace(entry, content=(writing.known_as or text).replace("\r\n", "\n")))
    return ImportedEntry(writing.place, replace(entry, tags=_tags(run, writing)), source, key, writing.media)


def audience_of(run: Run, scope: str | None, restricted: bool | None) -> Audience:
    restricted = run.restricted if restricted is None else restricted
    return audience_of_new(run.caller, run.scope if scope is None else scope, restricted, private=True)


def fingerprint(entry: Entry) -> bytes:
    """The key that a later import of the same writing finds it by. Stored keys depend on just this folding of tags."""
    folded = {unicodedata.normalize("NFC", tag.strip().casefold()) for tag in entry.tags.split(",")} - {""}
    identity = _identity(entry.at, entry.audience.scope, entry.content)
    return hashlib.sha256("\0".join([*identity, *sorted(folded)]).encode()).digest()[:16]


def store(run: Run, batch: Sequence[ImportedEntry]) -> None:
    if "entries" not in run.report.kinds:  # the first batch
        terms.load_dictionaries(item.entry.content for item in batch)
    with run.write() as conn:
        by_key, by_identity = _known(conn, run, batch)
        added, with_media = [], []
        for item in batch:
            entry, key = item.entry, item.key
            number, keyed = by_identity.get(_identity(entry.at, entry.audience.scope, entry.content), (None, False))
            # Imported lines that differ only in their tags are two entries.
            if keyed and key and entry.tags and key == fingerprint(entry):
                number = None
            number = by_key.get(key or b"", number)
            if number is None and key not in run.seen:
                number = _insert(conn, item)
                added.append(replace(entry, id=number))
                if key:
                    by_key[key] = number
                    run.seen.add(key)
            if entry.audience.scope:
                run.report.scopes.add(entry.audience.scope)
            if number and item.media:
                with_media.append((number, item))
        derive(conn, added)
        run.changed("entry", ([entry.id, _state(entry)] for entry in added))
        run.report.sample((entry.at, entry.content) for entry in added)
        run.report.count("entries", "added", len(added))
        run.report.count("entries", "present", len(batch) - len(added))
        have = attachments.by_entry(conn, run.caller, (number for number, _ in with_media), removed_too=True)
    # Apart from the entries, since copying is slow. If it is cut short, importing again adds what is missing.
    _attach(run, with_media, {(number, one.name) for number, some in have.items() for one in some})


def undo(conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
    """Erase an import's entries. One that has since been edited or pinned stays, with its attachments."""
    states = dict(changes)
    found = [Entry.from_row(row) for row in conn.execute(select(entries).where(one_of(entries.c.id, states)))]
    untouched = [entry.id for entry in found if _state(entry) == states[entry.id]]
    erasing.erase(conn, entries, KIND, untouched)
    return Counter(removed=len(untouched), kept=len(found) - len(untouched))


def undo_attachments(conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
    """Remove the attachments that an import added to existing entries, and release the files of all that it added."""
    ids = (number for number, entry_was_there, _ in changes if entry_was_there)
    conn.execute(delete(attachment_rows).where(one_of(attachment_rows.c.id, ids)))
    attachments.release(conn, (sha256 for *_, sha256 in changes))
    return Counter()


def _tags(run: Run, writing: Writing) -> str:
    """The writing's tags as stored. Those over a limit are left out with a warning, so that the entry is kept."""
    typed = [" ".join(tag.encode(errors="replace").decode().replace(",", " ").split()) for tag in writing.tags]
    unique = list({tag.casefold(): tag for tag in typed if tag}.values())
    kept = [tag for tag in unique if len(tag) <= limits.LABEL_CHARS][: limits.TAGS]
    if len(kept) < len(unique):
        run.report.warn(
            f"{writing.place}: tags were left out. The limit is {limits.TAGS} of {limits.LABEL_CHARS} characters each."
        )
    return ", ".join(kept)


def _identity(at: datetime, scope: str | None, content: str) -> tuple[str, ...]:
    """Identify an entry by its local time, scope and text, which are the same whatever zone it is imported in."""
    return at.replace(tzinfo=None).isoformat(), scope or "", content


def _state(entry: Entry) -> list[float | bool]:
    return [entry.saved_at.timestamp(), entry.pinned]


def _known(
    conn: Connection, run: Run, batch: Sequence[ImportedEntry]
) -> tuple[dict[bytes, int], dict[tuple[str, ...], tuple[int, bool]]]:
    """Entries by their import key, and those from before this run by what they say or once said."""
    keys = entries.c.import_key.in_({item.key for item in batch if item.key})
    by_key = {key: number for key, number in conn.execute(select(entries.c.import_key, entries.c.id).where(keys))}
    times, last, by_identity = {item.entry.at for item in batch}, run.last_ids[entries], {}
    had, texts = entries.c.id + 0 <= last, Texts(conn, ENTRY_TEXT)
    earlier = select(entry_revisions, entries.c.import_key).join(entries).where(entry_revisions.c.at.in_(times), had)
    for row in conn.execute(earlier):
        by_identity[_identity(local_time(row), row.scope, texts.of(row))] = row.entry_id, row.import_key is not None
    present = select(*entries.c["id", "at", "utc_offset", "scope", "content", "import_key"])
    for row in conn.execute(present.where(entries.c.at.in_(times), had)):
        by_identity[_identity(local_time(row), row.scope, row.content)] = row.id, row.import_key is not None
    return by_key, by_identity


def _insert(conn: Connection, item: ImportedEntry) -> int:
    row = {**item.entry.columns(), "source": item.source, "import_key": item.key}
    row |= {"reopen": item.reopen, "withdrawn_revisions": item.withdrawn_revisions}
    # Other apps' files are the owner's writing. Recall's own Markdown holds everyone's, and does not say whose.
    if item.key and item.source != "markdown":
        row["by_owner"] = True
    if 0 < item.entry.id < _LARGEST_KEPT_ID:
        used = conn.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = 'entries'").scalar() or 0
        row["id"] = item.entry.id if item.entry.id > used else None
    number = int(conn.execute(insert(entries), row).lastrowid)
    for version, reopen in item.earlier:
        revisions.keep(conn, replace(version, id=number), reopen=reopen)
    return number


def _attach(run: Run, with_media: Sequence[tuple[int, ImportedEntry]], have: set[tuple[int, str]]) -> None:
    wanted = [(number, item, media) for number, item in with_media for media in item.media]
    # A few at a time, so that an import that is cut short keeps what it has copied, and an upload need not wait long.
    for some in in_batches(wanted, _FILES_AT_ONCE, pause=0):
        with attachments.in_use(run.home):
            copied = [(number, item, media, _copy(run, number, item, media, have)) for number, item, media in some]
            with run.write() as conn:
                for number, item, media, file in copied:
                    if file:
                        added = attachments.add(conn, number, media.name, *file)
                        if removal := item.removed.get(media.name):
                            attachments.mark_removed(conn, added, *removal)
                        run.changed("attachment", [[added, number <= run.last_ids[entries], file[0]]])


def _copy(
    run: Run, number: int, item: ImportedEntry, media: Media, have: set[tuple[int, str]]
) -> tuple[str, int, str | None] | None:
    """Put a file on disk unless its entry has it. Returns its hash, size and type."""
    media.member.used, kept = True, None
    if (number, media.name) in have:
        run.report.count("attachments", "present")
        return None
    try:
        attachments.check(media.name, media.member.size)
        if not run.dry:
            with media.member.open() as file:
                kept = attachments.keep(run.home, file)
    except (BadInput, FormatError) as error:
        run.report.skip(f"{item.place}, attachment {quoted(media.name)}", error)
        return None
    have.add((number, media.name))
    run.report.count("attachments", "added")
    return kept and (*kept, attachments.sniff(run.home, kept[0]))
