"""`diary`: one entry at a time."""

from diary import limits
from diary.errors import BadInput
from diary.journal import attachments, entries, revisions
from diary.journal.aging import Ages
from diary.journal.entry import Entry
from diary.mcp_tools import wording
from diary.mcp_tools.toolkit import Call, Param, Tool
from diary.words import counted, minute, one_line

HISTORY_PAGE = 40


def write(
    call: Call,
    content: str,
    tags: str = "",
    conversation_id: str | None = None,
    restricted: bool | None = None,
    date: str | None = None,
    scope: str | None = None,
) -> str:
    entry = entries.write(
        call.home,
        call.caller,
        content,
        source="mcp",
        tags=tags,
        date=date,
        scope=scope,
        restricted=restricted,
        conversation_id=conversation_id,
    )
    ahead = (
        " Its date is in the future; diary_day action=plan is for plans."
        if entry.at.date() > entry.saved_at.date()
        else ""
    )
    return _saved(entry, "saved", restricted) + ahead


def update(
    call: Call,
    id: int,
    content: str | None = None,
    tags: str | None = None,
    restricted: bool | None = None,
    date: str | None = None,
    scope: str | None = None,
) -> str:
    if (content, tags, restricted, date or None, scope) == (None,) * 5:
        raise BadInput("Nothing to update. Give content, tags, date, restricted or scope.")
    edit = entries.update(
        call.home, call.caller, id, content=content, tags=tags, date=date, scope=scope, restricted=restricted
    )
    return _edited(edit, "updated", restricted)


def get(call: Call, id: int, offset: int = 0, revision: int = 0) -> str:
    if revision:
        versions = entries.history(call.home, call.caller, id)
        entry, state = revisions.pick(versions, revision), f"revision {revision} of {len(versions)}"
    else:
        entry = entries.get(call.home, call.caller, id)
        state = Ages.at_present(call.home).tier(entry.at, entry.pinned_tier).name.lower()
    notes = [state, "restricted" if entry.audience.restricted else "unrestricted", *wording.marks(entry)]
    notes += [f"conversation {one_line(entry.conversation_id, 100)}"] if entry.conversation_id else []
    if files := attachments.of_entries(call.home, call.caller, [id]).get(id):
        notes.append(f"{counted(len(files), 'attachment')}: {one_line(', '.join(file.name for file in files), 200)}")
    heading = entry.heading(tag_chars=limits.TAGS * (limits.LABEL_CHARS + 2))
    page = wording.text_page(entry.content, offset, min(wording.PAGE_CHARS, wording.BUDGET - len(heading)))
    return f"{heading}\n{page}\n({'; '.join(notes)})"


def pin(call: Call, id: int, pin: bool = True, foundational: bool | None = None) -> str:
    entry = entries.pin(call.home, call.caller, id, pin, foundational)
    if entry.pinned_tier is None:
        return f"Entry #{id} is unpinned, and ages as usual."
    listed = " It is foundational, so the owner's context always lists it." if entry.foundational else ""
    return f"Entry #{id} is pinned, and stays {entry.pinned_tier.name.lower()}.{listed}"


def delete(call: Call, id: int) -> str:
    entries.trash(call.home, call.caller, id)
    return f"Entry #{id} is in the trash. action=restore brings it back."


def restore(call: Call, id: int, revision: int = 0) -> str:
    if revision:
        return _edited(entries.revert(call.home, call.caller, id, revision), f"restored to revision {revision}", None)
    return _saved(entries.restore(call.home, call.caller, id), "restored", None)


def history(call: Call, id: int, offset: int = 0, revision: int = 0) -> str:
    if revision:
        return get(call, id, offset, revision)
    limits.check_page(HISTORY_PAGE, offset)
    versions = entries.history(call.home, call.caller, id)
    zone = call.home.now().tzinfo
    lines = [
        f"Revision {number}{' (current)' * (number == len(versions))}, "
        f"saved {minute(version.saved_at.astimezone(zone))}, dated {minute(version.at)}, "
        f"{version.audience.label}{f' [{one_line(version.tags, 60)}]' if version.tags else ''}: "
        f"{one_line(version.content, 200)}"
        for number, version in list(enumerate(versions, 1))[::-1][offset : offset + HISTORY_PAGE]
    ]
    return wording.paragraphs(
        f"Entry #{id} has {counted(len(versions), 'revision')}. Pass revision to get one whole, or to restore it.",
        "\n".join(lines),
        wording.more(offset, len(lines), len(versions)),
    )


def _saved(entry: Entry, verb: str, asked_restricted: bool | None) -> str:
    refused = f" {wording.NOT_RESTRICTED}" if asked_restricted and not entry.audience.restricted else ""
    return f"Entry #{entry.id} {verb} ({minute(entry.at)}). Visible to {entry.audience.readers}.{refused}"


def _edited(edit: entries.Edit, verb: str, asked_restricted: bool | None) -> str:
    if not edit.changed:
        return _saved(edit.entry, "is unchanged", asked_restricted)
    reply = f"{_saved(edit.entry, verb, asked_restricted)} The earlier version is in its history."
    if edit.open_summary:
        reply += (
            " Warning: that day has an open (unrestricted) summary, which may still tell what this entry says. "
            "To take it back: diary_day action=summarize clear=true restricted=false."
        )
    return reply


TOOL = Tool(
    name="diary",
    title="Diary entry",
    family="diary",
    description=(
        "Write and manage entries in the user's diary, your memory across conversations. "
        "Write when they tell you of an event, feeling, decision or lesson worth keeping, or ask you to remember: "
        "one topic an entry, with names and specifics, so that it stands alone later. "
        "To find entries use diary_search; for a day's plans use diary_day.\n"
        "write (default): a new entry from content.\n"
        "get: read entry id in full.\n"
        "update: change entry id. Fields left out stay; content replaces the whole text, so get it first.\n"
        "pin (owner): stop it aging and lock it against other callers.\n"
        "delete: move it to the trash.\n"
        "restore: take it out of the trash, or with revision bring an earlier text back.\n"
        "history: list its revisions."
    ),
    params={
        "id": Param(int, "Entry number"),
        "content": Param(str, "The text, stored as given; Markdown is fine"),
        "tags": Param(str, "Comma-separated. On update, empty clears them"),
        "conversationId": Param(str, "From diary_search context"),
        "restricted": Param(bool, "Owner only: hide from other callers. Default on write: true, but false in a scope"),
        "pin": Param(bool, "false unpins", default=True),
        "foundational": Param(bool, "With pin: a core fact about the user, listed in every context"),
        "date": Param(str, "When it happened, if not now: 2026-03-05, 2026-03-05 14:07, yesterday"),
        "scope": Param(
            str, "Owner only: a collaborator's space to write or move it to; empty moves it out, restricted"
        ),
        "offset": Param(int, "Continues a cut reply"),
        "revision": Param(int, "From history, for get or restore"),
    },
    actions={action.__name__: action for action in (write, get, update, pin, delete, restore, history)},
)
