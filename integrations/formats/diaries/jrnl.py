"""jrnl: a text file in either layout, a folder of `YYYY/MM/DD.txt`, or the JSON export."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from integrations.formats.dates import Dates, clock, is_date
from integrations.formats.diaries import reading
from integrations.formats.diaries.reading import (
    EMPTY,
    STARRED,
    Item,
    app_folders,
    check_text,
    is_set,
    labels,
    paragraphs,
    whole_path,
    words,
)
from integrations.formats.records import Format, Options, Record, Remark, Skipped, Writing, each_file
from integrations.formats.source import FormatError, Member, Source, shown

# Of one entry. It is well over what an entry may have, so that no blank lines around one that fits can cost it.
HELD_CHARS = 2_000_000

_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:\s?[ap]\.?m\b\.?)?"
_BRACKETED = re.compile(r"\ufeff?\[([^\[\]]{4,80})\](?:\s|$)")
_BARE = re.compile(rf"(\d{{1,4}}[-./]\d\d?[-./]\d{{2,4}} {_CLOCK})(?: |$)", re.IGNORECASE)
_TIME = re.compile(
    rf"(?:(?<=\d)T|\bat |(?<![\d:.]))({_CLOCK}|\d\d?h\d\d|\d\d?\s?[ap]m\b)(?:\.\d+)?"
    r"(?:\s?(?:[+-]\d\d:?\d\d$|(?-i:Z|UTC|[A-Z]{1,3}T)\b))?",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b\.?,?", re.IGNORECASE)
_DAY_FILE = re.compile(r"(\d{4})/(\d\d)/(\d\d)\.txt")
_DOTTED = re.compile(r"(\d\d?)\. ?(\d\d?)\.")
_TAG = re.compile(r"(?<!\S)[@#]([-+*#/\w]+)")
# What jrnl prints, and so what a redirect saves, may be coloured.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FERNET = re.compile(r"gAAAAA[\w=-]{60,}\s*")
_LINES_ABOVE = 10
_OWN_SUFFIXES = (".journal", ".jrnl")
_OTHER_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xml", ".html", ".ics")


@dataclass(frozen=True)
class _Header:
    day: str
    time: str
    rest: str
    bare: bool
    """Without brackets, as version 1 wrote it."""


def find(members: Sequence[Member]) -> list[Member]:
    in_journal, apps = in_folder_journal(members), app_folders(members[0].source) if members else set()

    def is_ignored(member: Member) -> bool:
        """Whether it is a stray file in a folder journal, which jrnl ignores, or a text file of a vault."""
        return in_journal(member) or (member.suffix not in _OWN_SUFFIXES and not apps.isdisjoint(member.path.parents))

    return [
        member
        for member in members
        if _path_day(member) or _is_json(member) or (is_text(member) and not is_ignored(member))
    ]


def in_folder_journal(members: Sequence[Member]) -> Callable[[Member], bool]:
    """Tells whether a file is inside a folder journal that these have a day of."""
    roots = {whole_path(member)[:-3] for member in members if _path_day(member)}

    def inside(member: Member) -> bool:
        path = whole_path(member) if roots else ()
        return any(path[:depth] in roots for depth in range(len(path)))

    return inside


def is_header(line: str) -> bool:
    return _header(line) is not None


def opens_with_brackets(lines: Iterable[str]) -> bool:
    """Whether the first timestamp in these is one as jrnl has written them since version 2."""
    headers = (header for line in lines if (header := _header(_COLOUR.sub("", line))) and header.day)
    return next((not header.bare for header in headers), False)


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    exports = {member for member in members if _is_json(member)}
    orders = {member: Dates.settled(_written_dates(member, member in exports), options) for member in members}

    def file(member: Member) -> Iterator[Record]:
        if member in exports:
            return reading.each_entry(member, lambda place, item: [_exported(place, item, orders[member])])
        return _journal(member, orders[member], options)

    return each_file(members, file)


def _is_json(member: Member) -> bool:
    top, inner = reading.outline(member)
    return {"title", "body", "date"} <= inner or (top == {"tags", "entries"} and (not inner or "date" in inner))


def is_text(member: Member) -> bool:
    """Whether it is a jrnl text file. Among other files its name counts too, since a log looks just the same."""
    alone = len(member.source.members) == 1
    if member.suffix in _OTHER_SUFFIXES or not (alone or member.suffix in (*_OWN_SUFFIXES, ".txt", "")):
        return False
    if member.suffix in _OWN_SUFFIXES or _is_encrypted(member):
        return True
    lines = [line for line in _COLOUR.sub("", member.head).splitlines() if line.strip()]
    return any(header and header.day for header in map(_header, lines if alone else lines[:_LINES_ABOVE]))


def _is_encrypted(member: Member) -> bool:
    """Whether it is an encrypted journal: blocks of 16 raw bytes in version 1, and a Fernet token later."""
    named = member.suffix in _OWN_SUFFIXES or member.path.name == "journal.txt"
    noise = member.size % 16 == 0 and member.head.count("\ufffd") > len(member.head) / 4 and "\n[" not in member.head
    return bool(_FERNET.fullmatch(member.head)) or (named and noise and not _header(member.head))


def _path_day(member: Member) -> str | None:
    match = member.suffix == ".txt" and _DAY_FILE.fullmatch("/".join(whole_path(member)[-3:]))
    return "-".join(match.groups()) if match else None


def _header(line: str) -> _Header | None:
    """Parse an entry's first line. The timestamp's format is a setting, so its parts may come in any order."""
    match = _BRACKETED.match(line) or _BARE.match(line)
    if not match:
        return None
    time = _TIME.search(match[1])
    day = _WEEKDAY.sub("", _TIME.sub(" ", match[1], 1)).strip(" ,-@_")
    # With no time, `[1.2.13]` is more likely a version.
    if (is_date(day) and (time or re.search(r"\d{4}", day))) or (time and not day):
        return _Header(day, time[1] if time else "", line[match.end() :], match.re is _BARE)
    return None


def _sections(member: Member) -> Iterator[tuple[int, _Header | None, list[str] | None]]:
    """Each entry's line number, header and lines. What stands above the first comes with no header.

    The lines of one that is too long are None.
    """
    in_folder = _path_day(member)
    start, current, lines, size = 1, None, list[str](), 0
    for number, line in enumerate((_COLOUR.sub("", line) for line in member.lines()), 1):
        header = _header(line)
        if header and (header.day or in_folder) and (current is None or current.bare == header.bare):
            yield start, current, lines if size <= HELD_CHARS else None
            start, current, lines, size = number, header, [header.rest or "\n"], len(header.rest)
        elif (size := size + len(line)) <= HELD_CHARS:
            lines.append(line)
    yield start, current, lines if size <= HELD_CHARS else None


def _written_dates(member: Member, is_export: bool) -> Iterator[tuple[str, str]]:
    """The dates that settle the order of day and month. A fault is reported when the file is read."""
    if is_export:
        for record in reading.each_entry(member, lambda place, item: [Writing(place, date.min, words(item, "date"))]):
            if isinstance(record, Writing):
                yield record.place, record.text
    elif not _path_day(member) and not _is_encrypted(member):
        with suppress(FormatError):
            yield from ((member.place(f"line {line}"), header.day) for line, header, _ in _sections(member) if header)


def _journal(member: Member, dates: Dates, options: Options) -> Iterator[Record]:
    if _is_encrypted(member):
        raise FormatError(
            "This jrnl journal is encrypted. Run `jrnl --format json --file journal.json`, and import that."
        )
    path_day, above, dotted = _path_day(member), "", list[int]()
    for number, header, lines in _sections(member):
        place = member.place(f"line {number}")
        if lines is None:
            yield Skipped(place, "The text is over the limit of 1 MB. Split it into parts.")
        elif header is None and not path_day:
            above = "".join(lines)
        elif header or "".join(lines).strip():
            header = header or _Header("", "", "", bare=False)
            try:
                writing = _entry(place, _moment(dates, path_day or header.day, header.time), lines, above)
            except FormatError as error:
                yield Skipped(place, str(error))
                continue
            yield writing
            yield from _possible_headers(member, number, lines)
            if above.strip():
                yield Remark(f"{member.path}: the text above the first date is kept at the top of the first entry.")
            above = ""
            if not path_day and (match := _DOTTED.match(header.day)) and int(match[1]) != int(match[2]):
                dotted.append(max(map(int, match.groups())))
    if above.strip():
        check_text(above)
        raise FormatError("Its text is under no date. An entry starts with a line like `[2026-03-05 14:07] Title`.")
    if dotted and max(dotted) <= 12 and options.day_first is None:
        yield Remark(f"{member.path}: dates with dots are read with the day first. If not, undo and add --month-first.")


def _possible_headers(member: Member, start: int, lines: Sequence[str]) -> Iterator[Remark]:
    """Names the first line of an entry's body that may have been meant to start another."""
    for number, line in enumerate(lines[1:], start + 1):
        if (match := _BRACKETED.match(line)) and _TIME.search(match[1]) and re.search(r"\d{4}", match[1]):
            yield Remark(f"{member.place(f'line {number}')}: {shown(match[1])} is kept as text of the entry above it.")
            return


def _entry(place: str, at: datetime | date, lines: Sequence[str], above: str) -> Writing:
    title = lines[0].strip()
    # The star that closes *emphasis* is not the mark.
    starred = title.endswith(" *") or (title.endswith("*") and title.count("*") == 1)
    text = "".join([title[:-1].rstrip() if starred else title, "\n", *lines[1:]])
    return _writing(place, at, paragraphs(above, text), starred=starred)


def _exported(place: str, item: Item, dates: Dates) -> Writing:
    text = paragraphs(f"{words(item, 'title').strip()}\n{words(item, 'body')}")
    at = _moment(dates, words(item, "date"), words(item, "time"))
    return _writing(place, at, text, labels(item.get("tags")), starred=is_set(item.get("starred")))


def _moment(dates: Dates, day: str, time: str) -> datetime | date:
    return datetime.combine(dates.day(day), clock(time)) if time.strip() else dates.moment(day)


def _writing(place: str, at: datetime | date, text: str, listed: Iterable[str] = (), *, starred: bool) -> Writing:
    check_text(text)
    if not text:
        raise FormatError(EMPTY)
    tags = [tag.lstrip("@#").rstrip("*").lower() for tag in (*listed, *_TAG.findall(text)) if re.search(r"\w", tag)]
    return Writing(place, at, text, ([STARRED] if starred else []) + list(dict.fromkeys(tags)))


FORMAT = Format("jrnl", "jrnl", find, read)
