"""How entries and notes read in a reply, and how a reply keeps to its budget."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

from diary import limits
from diary.errors import BadInput
from diary.journal import embeds
from diary.journal.calendar import Note
from diary.journal.entry import Entry, evening_before, split
from diary.journal.listing import Selection
from diary.journal.search import Found, Match
from diary.words import counted, minute

BUDGET = limits.REPLY_CHARS - 1_000
PAGE_CHARS = 16_000
SHORTEST_EXCERPT = 400
EXCERPT = 700

# What a reply puts after a text that it has cut.
_CUT = re.compile(
    r"^(?:\[Characters \d+ to \d+ of \d+\. For more|\(.{0,300}(?:excerpt|the start) of [\d,]+ characters; )", re.M
)
_LIKE_A_HEADING = re.compile(r"(?:^|(?<=[\r\v\f\x1c-\x1e\x85\u2028\u2029]))(?=--- \w|=== \w)", re.MULTILINE)


def weekday(day: date) -> str:
    return f"{day:%A} {day}"


def clock_line(now: datetime) -> str:
    offset = f"{now:%z}"
    return f"{now:%A} {minute(now)} ({now.tzinfo}, UTC{offset[:3]}:{offset[3:5]})"


def marks(entry: Entry) -> list[str]:
    """The entry's scope, pin and trash state, as labels. Being restricted is the default, and only `get` shows it."""
    found = [f"scope {entry.audience.scope}"] if entry.audience.scope else []
    found += ["foundational" if entry.foundational else "pinned"] if entry.pinned else []
    return found + (["in the trash"] if entry.trashed_at else [])


def dated(typed: str | None, entry: Entry) -> str:
    """Say which day a date in words was taken for."""
    return f" Its day is {weekday(entry.at.date())}." if _in_words(typed) else ""


def dated_anew(typed: str | None, entry: Entry, how: str) -> str:
    """Say which day a new entry took, if that is in doubt. `how` moves it, and has the fields `id` and `when`."""
    evening = evening_before(entry.saved_at)
    if not evening or entry.at.date() != entry.saved_at.date() or (typed and not _in_words(typed)):
        return dated(typed, entry)
    return (
        f" It is past midnight, so its day is {weekday(entry.at.date())}. If it belongs to yesterday evening, "
        f"{weekday(evening.date())}, move it: {how.format(id=entry.id, when=minute(evening))}"
    )


def understood(since: str | None, until: str | None, selection: Selection) -> list[str]:
    """Say which days were taken for a range in words."""
    edges = (("from", selection.since), ("until", selection.until))
    said = " ".join(f"{edge} {weekday(day)}" for edge, day in edges if day)
    return [f"Days understood: {said}."] if _in_words(since) or _in_words(until) else []


def _in_words(typed: str | None) -> bool:
    return bool(typed and not re.match(r"\s*\d{4}-\d\d-\d\d", typed))


def entry_json(entry: Entry) -> dict[str, Any]:
    return {
        "kind": "entry",
        "id": entry.id,
        "date": entry.at.isoformat(),
        "content": entry.content,
        "tags": split(entry.tags),
        "restricted": entry.audience.restricted,
        "scope": entry.audience.scope,
        "pinned": entry.pinned,
        "foundational": entry.foundational,
    }


def remarks(found: Found) -> list[str]:
    """Sentences on what was unusual about a search, such as a time span or loose matches."""
    said = []
    if found.span:
        also = ", or the same in an earlier year" if found.span.yearly else ""
        said.append(f"Time understood: {found.span}{also}.")
    if found.only_timely:
        said.append("Nothing matches closely; this is what was written then.")
    if found.loose and found.matches:
        said.append("These match only loosely, so the diary may have no answer.")
    if found.reduced:
        said.append(f"Search is reduced: {found.reduced}.")
    return said


def readable(text: str) -> str:
    """The text, or if it has nothing but files, a line of words for each."""
    return embeds.in_words(text, named=True).replace("\n\n", "\n") if embeds.are_all(text) else text


def inert(text: str) -> str:
    """Escape the lines that look like a reply's headings, so that no text can pass for another entry."""
    return _LIKE_A_HEADING.sub("\\\\", text) if "--- " in text or "=== " in text else text


def blocks(items: Sequence[Entry | Note | Match], budget: int, whole_up_to: int = BUDGET) -> list[str]:
    """Format as many of the items as fit, in order. Short ones are whole, and long ones share the room left."""
    matches = [item if isinstance(item, Match) else Match(item, (0, 0)) for item in items]
    lengths = [len(match.item.content) for match in matches]
    room = budget - sum(len(match.item.heading()) + 20 for match in matches)
    share = whole_up_to
    for done, length in enumerate(sorted(lengths)):
        if length * (len(lengths) - done) > room:
            share = min(share, max(room // (len(lengths) - done) - 120, SHORTEST_EXCERPT))
            break
        room -= length
    shown: list[str] = []
    for match, length in zip(matches, lengths, strict=True):
        width = length if length <= share else min(share, EXCERPT) if match.passage[1] else share
        block = _block(match, width)
        budget -= len(block) + 2
        if budget < 0 and shown:
            break
        shown.append(block)
    return shown


def fitting(blocks: Iterable[str], between: str = "\n\n", room: int = BUDGET) -> list[str]:
    """Return the first blocks that fit whole in `room`, with `between` after each."""
    return [block for block in blocks if (room := room - len(block) - len(between)) >= 0]


def more(offset: int, shown: int, total: int) -> str:
    if offset + shown < total:
        return f"Showing {offset + 1} to {offset + shown} of {total}. For more, pass offset={offset + shown}."
    return f"Nothing is left at offset={offset}: the total is {total}." if offset and not shown else ""


def text_page(text: str, offset: int, size: int = PAGE_CHARS) -> str:
    if not 0 <= offset < max(len(text), 1):
        raise BadInput(f"offset must be from 0 to {max(len(text) - 1, 0)}: it counts characters of the text.")
    end = offset + size
    if end >= len(text):
        return text[offset:]
    return f"{text[offset:end]}\n\n[Characters {offset} to {end} of {len(text)}. For more, pass offset={end}.]"


def refuse_excerpt(content: str, remedy: str) -> None:
    """Refuse a replacement that was made from a reply which showed only a part of the text."""
    if _CUT.search(content):
        raise BadInput(f"Nothing was changed: content is a cut reply, and would replace the whole text. {remedy}")


def removed(old: str, new: str) -> str:
    """A sentence with a leading space on how much an edit took out, or nothing."""
    if old in new:
        return ""
    words = (Counter(old.split()) - Counter(new.split())).total()
    shorter = f", which is {len(old) - len(new):,} fewer" if len(new) < len(old) else ""
    return f" It removed {counted(words, 'word')}, and went from {len(old):,} to {len(new):,} characters{shorter}."


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(part for part in parts if part)


def _block(match: Match, width: int) -> str:
    item, text = match.item, match.item.content
    notes = marks(item) if isinstance(item, Entry) else []
    if isinstance(item, Entry) and width >= len(text) and embeds.are_all(text):
        text = readable(text)
        notes.append(f"no text; diary action=get id={item.id} photos=true shows any photos")
    elif width < len(text):
        start, stop = _window(text, match.passage, width)
        how = "diary_day action=history" if isinstance(item, Note) else "diary_search action=query"
        how = f"diary action=get id={item.id}" if isinstance(item, Entry) else how
        notes.append(f"excerpt of {len(text):,} characters; {how} has all")
        text = f"{'…' if start > 0 else ''}{text[start:stop].strip()}{'…' if stop < len(text) else ''}"
    return "\n".join(filter(None, [item.heading(), inert(text), f"({'; '.join(notes)})" if notes else ""]))


def _window(text: str, passage: tuple[int, int], width: int) -> tuple[int, int]:
    """The start and end of an excerpt: the passage with as much around it as fits, cut between words."""
    first, last = passage
    start = max(min(first - max(width - (last - first), 0) // 3, len(text) - width), 0)
    stop = max(start + width, last)
    if start:
        start = text.find(" ", start, first) + 1 or start
    if stop < len(text) and (space := text.rfind(" ", max(last, stop - 40), stop)) > 0:
        stop = space
    return start, stop
