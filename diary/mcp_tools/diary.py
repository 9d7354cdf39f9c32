"""`diary`: one entry at a time."""

import re
from urllib.parse import urlsplit

from diary import addresses, limits
from diary.errors import BadInput, NotFound
from diary.journal import attachments, embeds, entries, retagging, revisions, upload_links, wording
from diary.journal.attachments import Attachment
from diary.journal.entry import Ages, Entry
from diary.journal.photos import jpeg
from diary.mcp_tools.toolkit import Call, Param, Tool
from diary.words import counted, minute, one_line

HISTORY_PAGE = 40
# For one reply. Some clients refuse a result of over 1 MB, and base64 adds a third.
IMAGES, IMAGE_BYTES = 8, 650_000
_PROBE_CHARS = 50
_FOR_A_PART = "To change a part, use action=replace with find and content, or action=append."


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
        once=True,
    )
    reply = _saved(entry, "saved") + wording.dated_anew(date, entry, 'diary action=update id={id} date="{when}"')
    if entry.at.date() > entry.saved_at.date():
        reply += " Its date is in the future; diary_day action=plan is for plans."
    return reply


def update(
    call: Call,
    id: int,
    content: str | None = None,
    tags: str | None = None,
    restricted: bool | None = None,
    date: str | None = None,
    scope: str | None = None,
    revision: int = 0,
) -> str:
    if (content, tags, restricted, date or None, scope) == (None,) * 5:
        raise BadInput("Nothing to update. Give content, tags, date, restricted or scope.")
    kept = ""
    if content:
        entry = entries.get(call.home, call.caller, id)
        content, kept = _with_captions(_whole_text(entry, content), _files(call, id))
    fields = {"content": content, "tags": tags, "date": date, "scope": scope}
    edit = entries.update(
        call.home, call.caller, id, **fields, restricted=restricted, revision=revision, may_clear=False
    )
    return _edited(edit, "updated") + kept + _still_attached(call, edit) + wording.dated(date, edit.entry)


def append(call: Call, content: str, id: int = 0, date: str = "") -> str:
    return _edited(entries.append(call.home, call.caller, _which(call, id, date), content), "updated")


def replace(call: Call, find: str, content: str | None = None, id: int = 0, date: str = "") -> str:
    if content is None:
        raise BadInput(
            "Nothing was changed: replace needs content, the new text. To remove words, put the text around them in "
            "find, and the same without them in content."
        )
    edit = entries.substitute(call.home, call.caller, _which(call, id, date, find), find, content)
    return _edited(edit, "updated") + _still_attached(call, edit)


def retag(call: Call, find: str, content: str) -> str:
    return retagging.retag(call.home, call.caller, find, content).text()


def get(call: Call, id: int, offset: int = 0, revision: int = 0, photos: bool = False) -> str:
    if revision:
        versions = entries.history(call.home, call.caller, id)
        entry = revisions.pick(versions, revision)
        notes = [f"revision {revision} of {versions[-1].revision}"]
    else:
        entry = entries.get(call.home, call.caller, id)
        tier = Ages.at_present(call.home).tier(entry.at, entry.pinned_tier)
        notes = [f"revision {entry.revision}", tier.name.lower()]
    notes += ["restricted" if entry.audience.restricted else "unrestricted", *wording.marks(entry)]
    notes += [f"conversation {one_line(entry.conversation_id, 100)}"] if entry.conversation_id else []
    if files := _files(call, id):
        notes.append(f"{counted(len(files), 'attachment')}: {one_line(', '.join(file.name for file in files), 200)}")
    pictures = [file for file in files if file.kind == "image"]
    if photos and 0 < offset < len(pictures):
        return f"{_heading(entry)}\n{_show(call, pictures, offset)}"
    notes += ["photos=true shows the photos"] if pictures and not photos else []
    page = wording.text_page(entry.content, offset, _page_chars(entry))
    end = "End" if offset + _page_chars(entry) >= len(entry.content) else "Not the end"
    text = f"{_heading(entry)}\n{page}\n--- {end} of entry #{id} ({'; '.join(notes)}) ---"
    return wording.paragraphs(text, _show(call, pictures, 0) if photos and not offset else "")


def attach(call: Call, id: int) -> str:
    path = upload_links.make(call.home, call.caller, id)
    base = call.home.config.o_auth_base_url or call.origin or f"http://{addresses.HOST}:{addresses.PORT}"
    reply = (
        f"Give the user this link, to add photos or voice notes to Entry #{id}:\n{base}{path}\n"
        f"It works once, within {upload_links.MINUTES} minutes, needs no sign-in, and shows nothing of the diary."
    )
    if addresses.is_loopback(urlsplit(base).hostname):
        reply += " It opens only on the computer that has the diary, since Recall has no public address."
    if not call.origin:
        reply += " If it does not open, Recall's web server is not running, and `recall web` starts it."
        reply += f" Or the user can run: recall attach {id} FILE" if call.caller.privileged else ""
    return reply


def pin(call: Call, id: int, pin: bool = True, foundational: bool | None = None) -> str:
    entry = entries.pin(call.home, call.caller, id, pin, foundational)
    if entry.pinned_tier is None:
        return f"Entry #{id} is unpinned, and ages as usual."
    listed = " It is foundational, so the owner's context always lists it." if entry.foundational else ""
    return f"Entry #{id} is pinned, and stays {entry.pinned_tier.name.lower()}.{listed}"


def unpin(call: Call, id: int) -> str:
    """Unpin an entry. It is for clients that fill every field, whose `pin=false` reads as left out."""
    return pin(call, id, pin=False)


def delete(call: Call, id: int) -> str:
    entries.trash(call.home, call.caller, id)
    return f"Entry #{id} is in the trash. action=restore brings it back."


def restore(call: Call, id: int, revision: int = 0) -> str:
    if revision:
        return _edited(entries.revert(call.home, call.caller, id, revision), f"restored to revision {revision}")
    return _saved(entries.restore(call.home, call.caller, id), "restored")


def history(call: Call, id: int, offset: int = 0, revision: int = 0) -> str:
    if revision:
        return get(call, id, offset, revision)
    limits.check_page(HISTORY_PAGE, offset)
    versions = entries.history(call.home, call.caller, id)
    zone = call.home.now().tzinfo
    lines = [
        f"Revision {version.revision}{' (current)' if version is versions[-1] else ''}, "
        f"saved {minute(version.saved_at.astimezone(zone))}, dated {minute(version.at)}, "
        f"{version.audience.label}{f' [{one_line(version.tags, 60)}]' if version.tags else ''}: "
        f"{one_line(version.content, 200)}"
        for version in versions[::-1][offset : offset + HISTORY_PAGE]
    ]
    return wording.paragraphs(
        f"Entry #{id} has {counted(len(versions), 'revision')}. Pass revision to get one whole, or to restore it.",
        "\n".join(lines),
        wording.more(offset, len(lines), len(versions)),
    )


def _show(call: Call, pictures: list[Attachment], first: int) -> str:
    """Add as many photos to the reply as fit, and say which they are."""
    lines, room = [], IMAGE_BYTES
    for number, file in enumerate(pictures[first : first + IMAGES], first + 1):
        label = f"Photo {number} of {len(pictures)}: {one_line(file.caption or file.name, 100)}"
        try:
            image = jpeg(call.home, file, attachments.MEDIUM)
        except (BadInput, NotFound) as error:
            lines.append(f"{label}. Not shown. {error}")
            continue
        if (room := room - len(image)) < 0 and call.images:
            break
        call.images.append(image)
        lines.append(label)
    if (end := first + len(lines)) < len(pictures):
        lines.append(f"For more, pass photos=true and offset={end}.")
    return "\n".join(lines) or "It has no photos."


def _files(call: Call, id: int) -> list[Attachment]:
    return attachments.of_entries(call.home, call.caller, [id]).get(id, [])


def _with_captions(content: str, files: list[Attachment]) -> tuple[str, str]:
    """Give a rewritten text the captions that it left out, and return it with a sentence that says so.

    A model that rewrites an entry takes `![caption](name)` for markup, and the user's words would go with it.
    """
    names = [file.name for file in files]
    named = dict(embeds.of(content, names))
    lost = [file for file in files if file.caption and file.name not in named]
    if not lost or limits.is_blank(content):
        return content, ""
    text = "\n\n".join([content, *(embeds.markdown(file.name, file.caption) for file in lost)])
    return text, f" It keeps {counted(len(lost), 'caption')} that content left out; action=replace changes those."


def _still_attached(call: Call, edit: entries.Edit) -> str:
    """A sentence on the files that an edit took out of the text, since its readers still see them."""
    files = _files(call, edit.entry.id)
    before, after = (dict(embeds.of(each.content, [file.name for file in files])) for each in (edit.before, edit.entry))
    if not (unnamed := [file for file in files if file.name in before and file.name not in after]):
        return ""
    return f" Still attached: {attachments.counted(unnamed)}. The user removes a file on the entry's page."


def _which(call: Call, id: int, date: str, having: str = "") -> int:
    if id and date:
        raise BadInput("Nothing was changed. Give id or date, and not both. To move an entry, use action=update.")
    if not (id or date):
        raise BadInput("Nothing was changed: this action needs id, or the entry's date.")
    return id or entries.written_at(call.home, call.caller, date, having)


def _heading(entry: Entry) -> str:
    return entry.heading(tag_chars=limits.TAGS * (limits.LABEL_CHARS + 2))


def _page_chars(entry: Entry) -> int:
    return min(wording.PAGE_CHARS, wording.BUDGET - len(_heading(entry)))


def _whole_text(entry: Entry, content: str) -> str:
    """The new text without the lines that `get` puts around an entry. One made from its first pages is refused."""
    limits.check_text(content)
    if content == entry.content:
        return content
    for frame in (rf"\A--- Entry #{entry.id} \(.* ---\n", rf"\n--- (?:Not the e|E)nd of entry #{entry.id} \(.*\s*\Z"):
        if not re.search(frame, entry.content):
            content = re.sub(frame, "", content)
    wording.refuse_excerpt(content, _FOR_A_PART)
    if _stops_at_a_page(entry.content, content, _page_chars(entry)):
        raise BadInput(
            f"Nothing was changed: entry #{entry.id} has {len(entry.content):,} characters, which get shows in pages, "
            f"and content has its beginning but not its end. {_FOR_A_PART}"
        )
    return content


def _stops_at_a_page(old: str, new: str, size: int) -> bool:
    """Whether `new` looks like the first pages of `old`, edited or not, without the last."""

    def keeps(page: str) -> bool:
        probes = [page[start : start + _PROBE_CHARS] for start in range(0, len(page), 4 * _PROBE_CHARS)]
        return 2 * sum(probe in new for probe in probes) > len(probes)

    if len(old) <= size:
        return False
    last_page = (len(old) - 1) // size * size
    # The length alone tells when the text repeats itself, or when the page was rewritten throughout.
    pages = round(len(new) / size)
    ends_with_a_page = pages > 0 and abs(len(new) - pages * size) < size / 20 < len(old) - len(new)
    return ends_with_a_page or (keeps(old[:size]) and not keeps(old[last_page:]))


def _saved(entry: Entry, verb: str) -> str:
    return f"Entry #{entry.id} {verb} ({minute(entry.at)}). Visible to {entry.audience.readers}."


def _edited(edit: entries.Edit, verb: str) -> str:
    if not edit.changed:
        return _saved(edit.entry, "is unchanged")
    reply = _saved(edit.entry, verb) + wording.removed(edit.before.content, edit.entry.content)
    reply += f" This is revision {edit.entry.revision}, and the earlier one is in its history."
    if edit.open_summary:
        reply += (
            " Warning: that day has an open (unrestricted) summary, which may still tell what this entry says. "
            "To take it back: diary_day action=summarize restricted=true, with no content."
        )
    return reply


TOOL = Tool(
    name="diary",
    title="Diary entry",
    family="diary",
    description=(
        "The user's diary, your memory across conversations. "
        "Write when they tell you of an event, feeling, decision or lesson worth keeping, or ask you to remember: "
        "one topic an entry, with names and specifics, so that it stands alone.\n"
        "write (default): a new entry from content.\n"
        "get: read entry id in full; with photos, see those too.\n"
        "attach: a one-time link for the user to add photos or voice notes to id.\n"
        "update: change entry id. Fields left out stay; content replaces the whole text, so get it first and pass "
        "its revision. Opening it or clearing a field takes a call that does nothing else.\n"
        "append: add content at its end. replace: put content in the place of find. "
        "Both take id or the entry's date.\n"
        "retag: rename or merge the tag find to content, on all entries.\n"
        "pin, unpin (owner): a pin stops it aging and locks it against other callers.\n"
        "delete: to the trash. restore: out of it, or back to revision. "
        "history: its revisions."
    ),
    params={
        "id": Param(int),
        "content": Param(str, "Stored as given; Markdown is fine"),
        "find": Param(str, "Exact text that the entry has once"),
        "tags": Param(str, "Comma-separated. On update, empty clears them"),
        "conversationId": Param(str, "From diary_search context"),
        "restricted": Param(bool, "Owner only: hide from other callers. Default on write: true, but false in a scope"),
        "pin": Param(bool, "false unpins", default=True),
        "foundational": Param(bool, "With pin: a core entry about the user, listed in every context"),
        "date": Param(str, "When it happened, if not now: 2026-03-05 14:07, last night, Friday (the last)"),
        "scope": Param(
            str, "Owner only: a collaborator's space to write or move it to; empty moves it out, restricted"
        ),
        "offset": Param(int, "Continues a cut reply"),
        "revision": Param(int, "For get or restore, one from history"),
        "photos": Param(bool),
    },
    actions={
        action.__name__: action
        for action in (write, get, update, append, replace, attach, retag, pin, unpin, delete, restore, history)
    },
    destructive=True,
    owner_only=("retag", "pin", "unpin", "foundational", "restricted", "scope"),
    agent_intro="Diary entries that are open to coding agents. For lessons about code use memory.",
)
