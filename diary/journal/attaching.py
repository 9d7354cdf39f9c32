"""Adds files to an entry, captions them, removes them and puts them back. Each is an edit, with a revision."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from diary import limits
from diary.access.caller import Caller
from diary.errors import BadInput
from diary.home import Home
from diary.journal import attachments, embeds, entries, revisions, uploads
from diary.journal.attachments import Attachment
from diary.journal.entry import Entry
from diary.journal.uploads import Upload
from diary.store.tables import attachments as rows

NOTHING_LEFT = "(Its attachment was removed.)"


def add(
    home: Home,
    caller: Caller,
    entry_id: int,
    files: Sequence[Upload],
    also: Callable[[Connection], None] | None = None,
) -> list[Attachment]:
    """Attach files, and return them. One that the entry has already is not added again, so a retry does no harm.

    `also` runs in the same transaction.
    """
    if not files:
        raise BadInput("No file was chosen, so nothing was added.")
    with home.db.read() as conn:
        entries.editable(conn, caller, entry_id)
    with uploads.kept(home, files) as kept, home.db.write() as conn:
        if also:
            also(conn)
        old, had = entries.editable(conn, caller, entry_id), _files(conn, caller, entry_id)
        known = {file.sha256: file for file in had}
        new = uploads.named_apart([file for file in kept if file.sha256 not in known], _names(conn, entry_id))
        uploads.add(conn, entry_id, new)
        text = uploads.described("" if new and old.content == NOTHING_LEFT else old.content, new)
        for file in kept:
            if (same := known.get(file.sha256)) and file.caption.strip() and not same.caption:
                text = embeds.with_caption(text, same.name, file.caption, _names(conn, entry_id))
        _revise(conn, home, caller, old, text, "added" if new else None)
        added = [file for file in _files(conn, caller, entry_id) if file.sha256 in {each.sha256 for each in kept}]
    home.search.after_write()
    return added


def set_caption(home: Home, caller: Caller, attachment_id: int, caption: str) -> Attachment:
    limits.check_caption(caption)
    with home.db.write() as conn:
        file = attachments.load(conn, caller, attachment_id)
        old = entries.editable(conn, caller, file.entry_id)
        if " ".join(caption.split()) != file.caption:
            text = embeds.with_caption(old.content, file.name, caption, _names(conn, old.id))
            _revise(conn, home, caller, old, text)
    home.search.after_write()
    return file


def remove(home: Home, caller: Caller, attachment_id: int) -> Attachment:
    """Take a file and its caption off its entry. It can be put back until the trash is emptied."""
    with home.db.write() as conn:
        file = attachments.load(conn, caller, attachment_id)
        old = entries.editable(conn, caller, file.entry_id)
        attachments.mark_removed(conn, file.id, home.clock(), caller.privileged)
        _revise(conn, home, caller, old, _text_without(conn, caller, old, file), "removed")
    home.search.after_write()
    return file


def put_back(home: Home, caller: Caller, attachment_id: int) -> Attachment:
    """Undo a removal. The file has its caption again, and its place too if the text has not changed since."""
    with home.db.write() as conn:
        file = attachments.load(conn, caller, attachment_id, removed=True)
        old, names = entries.editable(conn, caller, file.entry_id), _names(conn, file.entry_id)
        past = reversed(revisions.versions(conn, caller, old))
        then = next((each for each in past if file.name in dict(embeds.of(each.content, names))), old)
        if old.content == _text_without(conn, caller, then, file):
            text = then.content
        else:
            caption = embeds.captions(then.content, names).get(file.name, "")
            text = embeds.with_caption(old.content, file.name, caption, names)
        attachments.mark_removed(conn, file.id, None)
        _revise(conn, home, caller, old, embeds.markdown(file.name) if text == NOTHING_LEFT else text, "added")
    home.search.after_write()
    return file


def _text_without(conn: Connection, caller: Caller, entry: Entry, removed: Attachment) -> str:
    """The entry's text without a removed file. No text is left blank."""
    text = embeds.without(entry.content, removed.name, _names(conn, entry.id))
    if not limits.is_blank(text):
        return text
    return "\n\n".join(embeds.markdown(file.name) for file in _files(conn, caller, entry.id)) or NOTHING_LEFT


def _revise(
    conn: Connection, home: Home, caller: Caller, old: Entry, text: str, files: entries.FileChange | None = None
) -> None:
    limits.check_text(text, "entry with this change")
    entries.revise(conn, home, caller, old, replace(old, content=text), files)


def _files(conn: Connection, caller: Caller, entry_id: int) -> list[Attachment]:
    return attachments.by_entry(conn, caller, [entry_id]).get(entry_id, [])


def _names(conn: Connection, entry_id: int) -> Sequence[str]:
    """The names of the entry's files, with those that were removed."""
    return conn.scalars(select(rows.c.name).where(rows.c.entry_id == entry_id)).all()
