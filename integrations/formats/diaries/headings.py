"""A diary in Markdown, Org or plain text: one file with dates as headings, or a text file for each day."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from itertools import pairwise

from integrations.formats import sheets
from integrations.formats.date_forms import ANY_WEEKDAY, folded
from integrations.formats.dates import Dates, clock
from integrations.formats.diaries import jrnl, notes
from integrations.formats.diaries.heading_forms import RULE, Heading, headings, level_of, period, year_in
from integrations.formats.diaries.note_names import Name, name_of
from integrations.formats.diaries.reading import app_folders, paragraphs, whole_path
from integrations.formats.errors import FormatError, Question, shown
from integrations.formats.omissions import each_file
from integrations.formats.records import Format, Options, Record, Remark, Skipped
from integrations.formats.source import HEAD_BYTES, Member, Source

_LINES_ABOVE = 10
_LEAP_YEAR = "2000"
_HALF_A_YEAR = 183
_DAY_WITHOUT_MONTH = re.compile(rf"\W*{ANY_WEEKDAY}(?:,? (?:the )?\d\d?(?:st|nd|rd|th)?)?\W*")


def _find(suffixes: Sequence[str], members: Sequence[Member]) -> list[Member]:
    texts = [member for member in members if member.suffix in suffixes and not notes.is_aside(member)]
    apps = app_folders(texts[0].source) if texts else set()
    in_journal = jrnl.in_folder_journal(texts)
    return [
        member
        for member in texts
        if (member.suffix or len(member.source.members) == 1)
        and not in_journal(member)
        and (_is_diary(member) if apps.isdisjoint(member.path.parents) else _is_diary_in_vault(member))
    ]


def _is_diary(member: Member) -> bool:
    return _has_days(member) or _is_one_day(member)


def _is_diary_in_vault(member: Member) -> bool:
    """There dates head all sorts of pages. Only one that would pass for a single day's note is taken."""
    name = name_of(member) if member.suffix in notes.MARKDOWN else None
    return bool(name and name.title) and _has_days(member)


def _is_one_day(member: Member) -> bool:
    """Markdown files that are named after their days are Obsidian's."""
    return (
        member.suffix == ".txt" and bool(name_of(member)) and not jrnl.is_text(member) and not sheets.is_sheet(member)
    )


def _has_days(member: Member) -> bool:
    lines, org = _lines(member.head), member.suffix == ".org"
    if not (found := headings(lines, org=org)) or sheets.is_sheet(member):
        return False
    if jrnl.opens_with_brackets(lines[: found[0].line + 1]) and not org:
        return False
    if HEAD_BYTES < member.size <= notes.LARGEST_BYTES:
        with suppress(FormatError):
            found = headings(lines := _lines(member.text()), org=org) or found
    if all(jrnl.is_header(lines[each.line]) for each in found) and jrnl.is_text(member):
        return False
    above = [line for line in lines[: found[0].line] if line.strip()]
    if name := name_of(member):
        return _outgrows(name, found, opens=all(level_of(line, org=org) for line in above))
    if len(member.source.members) == 1:
        return True
    return len(above) < _LINES_ABOVE and bool(any(each.year for each in found) or _year_above(member, lines, found[0]))


def _outgrows(name: Name, found: Sequence[Heading], *, opens: bool) -> bool:
    """Whether a file that is named after a day holds other days. `opens` if no text stands above the first."""
    named = _readings(name.day)
    top = [each for each in found if each.level == found[0].level or (name.title and each.leads)]
    own = [bool(named & _readings(each.written(each.year or str(min(named, default=date.min).year)))) for each in top]
    if own[0]:
        return not all(own)
    return bool(name.title) and opens and bool(top[0].level or not top[0].rest)


def _readings(written: str) -> set[date]:
    """The days that it could be, in either order of day and month."""
    days = set()
    for day_first in (True, False):
        with suppress(FormatError):
            days.add(Dates(day_first).day(written))
    return days


def _lines(text: str) -> list[str]:
    """Those of the front matter are empty, so that the others keep their numbers."""
    front = notes.front_matter(text := re.sub(r"\r\n?", "\n", text))
    return [""] * front.count("\n") + text[len(front) :].split("\n")


def _read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    days = {member: name for member in members if (name := name_of(member)) and not _has_days(member)}
    if days:
        yield from notes.read(days, source, options)
    reader = notes.Notes(source)
    yield from each_file((member for member in members if member not in days), partial(_diary, reader, options))
    yield from reader.remarks()


def _diary(reader: notes.Notes, options: Options, member: Member) -> Iterator[Record]:
    text, org = member.text(), member.suffix == ".org"
    lines = _lines(text)
    if not (found := headings(lines, org=org)):
        raise FormatError("Its text is under no date.")
    places = [member.place(f"line {each.line + 1}") for each in found]
    dates = Dates.settled(zip(places, (each.written(each.year or _LEAP_YEAR) for each in found), strict=True), options)
    years = _years(member, lines, found, dates)
    titles = [line.strip() for line in lines[: found[0].line] if line.strip() and not period(line, org=org)]
    above = "\n".join(_trimmed(lines[: found[0].line], org))
    if len(titles) == 1 and (level_of(titles[0], org=org) or titles[0].lower().startswith("#+title:")):
        above = ""
        yield Remark(f"{member.path}: its title, {shown(titles[0])}, is in no entry.")
    elif above:
        yield Remark(f"{member.path}: the text above the first date is kept at the top of the first entry.")
    front, ends = notes.front_matter(text), [*(each.line for each in found[1:]), len(lines)]
    for heading, end, place, year in zip(found, ends, places, years, strict=True):
        below = lines[heading.line + 1 : end]
        body = "\n".join(_trimmed([heading.rest, *below[bool(below and RULE.fullmatch(below[0])) :]], org))
        try:
            day = dates.day(heading.written(year))
            at = datetime.combine(day, clock(heading.time)) if heading.time else day
            # Empty front matter keeps a rule at the top of a day from being read as some.
            entry = reader.entry(member, place, at, (front or "---\n---\n") + paragraphs(above, body))
        except FormatError as error:
            yield Skipped(place, str(error))
            continue
        yield entry
        above, front = "", notes.only_tags(front)
        for number, line in enumerate(below, heading.line + 2):
            is_peer = heading.level == level_of(line, org=org) > 0 and not period(line, org=org)
            if is_peer or _DAY_WITHOUT_MONTH.fullmatch(folded(line[:40])):
                yield Remark(f"{member.place(f'line {number}')}: {shown(line)} is kept in the entry above it.")


def _trimmed(lines: Sequence[str], org: bool) -> list[str]:
    """Without the blank lines, rules and headings of months and years that lead to the next day."""
    kept = list(lines)
    while kept and (not kept[-1].strip() or RULE.fullmatch(kept[-1]) or _heads_period(kept, len(kept) - 1, org)):
        kept.pop()
    return kept


def _heads_period(lines: Sequence[str], number: int, org: bool) -> bool:
    """Whether the line is a heading for a month or year. A plain line must stand apart, as a word of a day does not."""
    line = lines[number]
    return bool(period(line, org=org)) and (level_of(line, org=org) > 0 or not number or not lines[number - 1].strip())


def _year_above(member: Member, lines: Sequence[str], first: Heading) -> str:
    """The year in a title above the first date, or in the name of the file or its folder."""
    titles = [line for line in reversed(lines[: first.line]) if len(line) < 60]
    folder = whole_path(member)[-2]
    return next(filter(None, map(year_in, [*titles, member.path.stem, folder if period(folder) else ""])), "")


def _years(member: Member, lines: Sequence[str], found: Sequence[Heading], dates: Dates) -> list[str]:
    """Each heading's. One that has none takes the last that was named, which turns between December and January."""
    if all(each.year for each in found):
        return [each.year for each in found]
    days = [_day_of_year(each, dates) for each in found]
    steps = [later - earlier for earlier, later in pairwise(filter(None, days))]
    direction = (
        -1 if sum(-_HALF_A_YEAR < step < 0 for step in steps) > sum(0 < step < _HALF_A_YEAR for step in steps) else 1
    )
    year, years, before, org = _year_above(member, lines, found[0]), list[str](), 0, member.suffix == ".org"
    for index, (heading, day) in enumerate(zip(found, days, strict=True)):
        between = range(found[index - 1].line + 1, heading.line) if index else ()
        named = [
            year_in(lines[n])
            for n in between
            if _heads_period(lines, n, org) or 0 < level_of(lines[n], org=org) < heading.level
        ]
        if stated := heading.year or next(filter(None, reversed(named)), ""):
            year = stated
        elif not year:
            raise Question(
                f"{member.place(f'line {heading.line + 1}')}: {shown(lines[heading.line].strip())} has no year. "
                "Put one on a line above it, such as `# 2025`, or in the file's name."
            )
        elif day and before and (day - before) * direction < -_HALF_A_YEAR:
            year = f"{int(year) + direction:0{len(year)}}"
        years.append(year)
        before = day or before
    return years


def _day_of_year(heading: Heading, dates: Dates) -> int:
    """0 for a date that does not exist."""
    with suppress(FormatError):
        return dates.day(heading.written(_LEAP_YEAR)).timetuple().tm_yday
    return 0


MARKDOWN = Format("text", "a diary with dates", partial(_find, (*notes.MARKDOWN, ".org")), _read)
TEXT = replace(MARKDOWN, find=partial(_find, (".txt", ".text", "")))
