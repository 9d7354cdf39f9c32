"""A diary in Markdown, Org or plain text: one file with dates as headings, or a text file for each day."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from itertools import pairwise

from integrations.formats import sheets
from integrations.formats.dates import ALL_MONTHS, ANY_WEEKDAY, Dates, clock, folded
from integrations.formats.diaries import jrnl, notes
from integrations.formats.diaries.notes import Name, name_of
from integrations.formats.diaries.reading import app_folders, paragraphs, whole_path
from integrations.formats.records import Format, Options, Record, Remark, Skipped, each_file
from integrations.formats.source import HEAD_BYTES, FormatError, Member, Question, Source, shown

RULE = re.compile(r"\s*(?:[-=*_~] ?){3,}\s*")

_LOOKED_AT = 200
_MONTH = f"(?:{'|'.join(sorted(ALL_MONTHS, key=len, reverse=True))})"
_YEAR, _DAY = r"(?:1[89]|20)\d\d", r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b\.?)?|\d\d?(?:\.\d\d)? ?[ap]\.?m\b\.?|(?:[01]?\d|2[0-3])[.h][0-5]\d$"
_BEFORE = rf"(?:(?:date|datum|dne):? +)?(?:(?:ve? )?{ANY_WEEKDAY}\.?[-–—,: ]+)?(?:the )?"
_AFTER = (
    rf"(?!\d|[a-su-z]|t\D|[./]\d)(?:\.|\]\]|\*\*)?(?:[-–—, ]+\(?{ANY_WEEKDAY}\.?\)?(?=$|[,:>\]]| +[-–—|\d]))?"
    rf"(?:(?:t|[-–—,@|( ]+(?:at |ve? )?)(?P<time>{_CLOCK})\)?)?"
)
_FORMS = [
    re.compile(rf"(?<![\w./]){_BEFORE}{form}{_AFTER}", re.ASCII)
    for form in (
        rf"(?P<year>{_YEAR})(?:[-/_ ]|\. ?)(?P<month>\d\d?|{_MONTH})(?:[-/_ ]|\. ?){_DAY}",
        rf"(?P<year>{_YEAR})(?P<month>[01]\d)(?P<day>[0-3]\d)",
        rf"(?P<either>\d\d?(?:\. ?\d\d?\. ?|/\d\d?/|-\d\d?-))(?P<year>{_YEAR}|(?<! )\d\d(?!:))",
        rf"{_DAY}(?:\. ?| of |[- ])?(?P<month>{_MONTH})(?:\.?,?[- ]?(?P<year>{_YEAR}))?",
        rf"(?P<month>{_MONTH})\.? (?:the )?{_DAY}(?:,? ?(?P<year>{_YEAR}))?",
        r"(?P<either>[0-3]?\d\. ?[01]?\d\.|[0-3]?\d/[0-3]?\d)",
    )
]
_HASHES = re.compile(r"(#{1,6})[ \t]*")
_STARS = re.compile(r"(\*+) ")
_WRAPPING = re.compile(r"(?:[*_=~]+|-{2,}|[\[<(]+)[ \[]*")
_WRAPPED, _SEPARATORS = "*_=~#]>)", "-–—:|,.·• \t"
_PERIOD = re.compile(rf"(?:{_MONTH},? )?(?P<year>{_YEAR})(?:[-/ ]\d\d)?(?:[-/ ]{_MONTH})?|{_MONTH}")
_DIGIT = re.compile(r"\d")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_CREATED = re.compile(r"^\s*:(?:created|date):", re.IGNORECASE)
_PROPERTY = re.compile(r"\s*:\w+:(?: .*)?")
_ORG_NOISE = re.compile(r"(?im)^[ \t]*(?::PROPERTIES:\n[ \t]*:END:|#\+(?:startup|options):.*|# -\*-.*)$\n?")
_BY_OTHER_MARKS = 7

_LINES_ABOVE = 10
_LEAP_YEAR = "2000"
_HALF_A_YEAR = 183
_DAY_WITHOUT_MONTH = re.compile(rf"\W*{ANY_WEEKDAY}(?:,? (?:the )?\d\d?(?:st|nd|rd|th)?)?\W*")


@dataclass(frozen=True)
class Heading:
    """A line that starts a day, such as `## 2025-03-10`, `Monday, March 10th` or `10. března 2025: ...`."""

    line: int
    """The line's index."""
    level: int
    """That of a Markdown or Org heading, more for one set off in another way, and 0 for a plain line."""
    day: str
    """Either `3-10` with the month first, or the two numbers as written with the mark before the year: `10.3.`."""
    year: str
    time: str
    rest: str
    """Its other words, which begin the entry."""
    leads: bool
    """Whether the date comes first."""
    set_off: bool
    """Whether a time or a mark such as a colon stands between the date and the other words."""

    def written(self, year: str) -> str:
        """The date in this year, for `Dates`."""
        return f"{year}-{self.day}" if self.day[-1].isdigit() else f"{self.day}{year}"


def headings(lines: Sequence[str], *, org: bool = False) -> list[Heading]:
    """The lines that start a day. The plainer a line's form, the more it must look like the rest of the file."""
    found = list(_candidates(lines, org))
    if any(each.year for each in found):
        # Beside whole dates, 7/10 is a rating.
        found = [each for each in found if each.year or "/" not in each.day]
    marked = {each.level for each in found if each.level and each.leads}
    chosen: list[Heading] = []
    for each in found:
        above = lines[each.line - 1].strip() if each.line else ""
        apart = not above or bool(RULE.fullmatch(above))
        if not each.leads:
            # Under a day's heading, "Plans for 1 April" is part of that day.
            starts = (not marked or each.level in marked) and (not chosen or each.level <= chosen[-1].level)
        elif each.level:
            starts = True
        elif not each.rest:
            starts = apart or not (marked or (above.endswith(":") and not org))
        elif marked or not (each.year or _is_titled(each)):
            starts = False
        elif chosen and not chosen[0].rest:
            starts = apart and (each.set_off or each.rest[0].isupper())
        else:
            starts = _is_titled(each) or not (chosen and _is_titled(chosen[0]))
        if starts:
            chosen.append(each)
    return chosen


def period(line: str, *, org: bool = False) -> re.Match[str] | None:
    """Matches a line that only names a year or a month, with the group `year`."""
    return _PERIOD.fullmatch(folded(_unmarked(line, org)[1].strip(_WRAPPED + _SEPARATORS))) if len(line) < 40 else None


def level_of(line: str, *, org: bool = False) -> int:
    """The level of a Markdown or Org heading, and 0 for any other line."""
    marks = (_STARS if org else _HASHES).match(line)
    # With no space, it is a tag.
    return len(marks[1]) if marks and (marks[0] != marks[1] or line[marks.end() :][:1].isdigit()) else 0


def year_in(text: str) -> str:
    """The one year that a title or a file's name has, if any."""
    years = set(re.findall(rf"(?<!\d){_YEAR}(?!\d)", text))
    return years.pop() if len(years) == 1 else ""


def _is_titled(heading: Heading) -> bool:
    return heading.set_off or not heading.rest[0].islower()


def _candidates(lines: Sequence[str], org: bool) -> Iterator[Heading]:
    in_code = False
    for number, line in enumerate(lines):
        underlines = number > 0 and bool(lines[number - 1].strip()) and line.startswith("~")
        if _FENCE.match(line) and not (underlines and not in_code) and line.count("```") != 2:
            in_code = not in_code
        elif not in_code and _DIGIT.search(line, 0, _LOOKED_AT):
            heading = _heading(number, *_unmarked(_CREATED.sub("", line) if org else line, org))
            yield from [heading] if heading else []


def _unmarked(line: str, org: bool) -> tuple[int, str]:
    level = level_of(line, org=org)
    text = unicodedata.normalize("NFC", line[level:].strip().lstrip("\ufeff"))
    # A star and a space begin an item of a list.
    if (marks := _WRAPPING.match(text)) and not text.startswith("* "):
        text = text[marks.end() :]
        return level or (0 if marks[0][0] in "[<(" else _BY_OTHER_MARKS), text
    return level, text


def _heading(number: int, level: int, text: str) -> Heading | None:
    plain = folded(text[:_LOOKED_AT])
    # An emoji may stand before the date.
    start = re.search(r"\w|$", plain) if level else None
    match = next(filter(None, (form.match(plain, start.start() if start else 0) for form in _FORMS)), None)
    leads = match is not None
    if not match and 0 < level < _BY_OTHER_MARKS:
        match = next(filter(None, (form.search(plain) for form in _FORMS[:-1])), None)
    if not match:
        return None
    parts, after = match.groupdict(""), text[match.end() :].lstrip(_WRAPPED)
    rest = _words(after, level) if after.strip(_SEPARATORS + _WRAPPED) else ""
    # A row of figures is no entry.
    if rest and not level and not (re.match(r"[\s:]|[,.] ", after) and re.search(r"[^\W\d]", rest)):
        return None
    if not leads or (level and re.match(r"[-–—]\d", after)):
        rest = text
    day = parts.get("either") or f"{ALL_MONTHS.get(parts['month'], parts['month'])}-{parts['day']}"
    if day.count("/") == 1:
        if rest and not level:
            return None
        day += "/"
    set_off = bool(parts["time"] or re.match(r"\s*[-–—:|\t]", after))
    return Heading(number, level, day, parts.get("year", ""), parts["time"], rest, leads, set_off)


def _words(after: str, level: int) -> str:
    """What follows the date, without the marks that set it off or close the heading."""
    words = re.sub(r"^[\s,.:]*(?:(?:\*\*|__)(?!\w)\s*)?(?:[-–—|·•]+(?!\d)\s*)?", "", after)
    if level == _BY_OTHER_MARKS and not re.search(r"[*_=~]", words.rstrip("*_=~- ")):
        return words.rstrip("*_=~- ")
    return re.sub(r" #+$", "", words) if level else words


def _find(suffixes: Sequence[str], members: Sequence[Member]) -> list[Member]:
    texts = [member for member in members if member.suffix in suffixes and not notes.is_aside(member)]
    apps = app_folders(texts[0].source) if texts else set()
    in_journal = jrnl.in_folder_journal(texts)
    return [
        member
        for member in texts
        if (member.suffix or len(member.source.members) == 1 or name_of(member))
        and not in_journal(member)
        and (
            has_days(member) or _is_one_day(member)
            if apps.isdisjoint(member.path.parents)
            else _is_diary_in_vault(member)
        )
    ]


def _is_diary_in_vault(member: Member) -> bool:
    """Whether a vault's page is a diary of several days. Dates head all sorts of pages, so its name must have one."""
    name = name_of(member) if member.suffix in notes.MARKDOWN else None
    return bool(name and name.title) and has_days(member)


def _is_one_day(member: Member) -> bool:
    """Whether it is a text file named after a day. Such Markdown files are left to the Obsidian reader."""
    return (
        member.suffix in (".txt", ".text", "")
        and bool(name_of(member))
        and not ("\0" in member.head and not member.suffix)
        and not jrnl.is_text(member)
        and not sheets.is_sheet(member)
    )


def has_days(member: Member) -> bool:
    """Whether the file is a diary with dates as headings."""
    lines, org = _lines(member.head), member.suffix == ".org"
    if not (found := _days_of(member, lines)) or sheets.is_sheet(member):
        return False
    if jrnl.opens_with_brackets(lines[: found[0].line + 1]) and not (org or member.converted):
        return False
    if HEAD_BYTES < member.size <= notes.LARGEST_BYTES:
        with suppress(FormatError):
            found = _days_of(member, lines := _lines(member.text())) or found
    if all(jrnl.is_header(lines[each.line]) for each in found) and not member.converted and jrnl.is_text(member):
        return False
    above = [line for line in lines[: found[0].line] if line.strip()]
    if name := name_of(member):
        return _holds_other_days(name, found, opens=all(level_of(line, org=org) for line in above))
    if len(member.source.members) == 1:
        return True
    return len(above) < _LINES_ABOVE and bool(any(each.year for each in found) or _year_above(member, lines, found[0]))


def _holds_other_days(name: Name, found: Sequence[Heading], *, opens: bool) -> bool:
    """Whether a file that is named after a day holds other days. `opens` if no text stands above the first."""
    named = _possible_days(name.day)
    top = [each for each in found if each.level == found[0].level or (name.title and each.leads)]
    own = [
        bool(named & _possible_days(each.written(each.year or str(min(named, default=date.min).year)))) for each in top
    ]
    if own[0]:
        return not all(own)
    return bool(name.title) and opens and bool(top[0].level or not top[0].rest)


def _possible_days(written: str) -> set[date]:
    """The days that it could be, in either order of day and month."""
    days = set()
    for day_first in (True, False):
        with suppress(FormatError):
            days.add(Dates(day_first).day(written))
    return days


def _lines(text: str) -> list[str]:
    """Split into lines. Those of the front matter are empty, so that the others keep their numbers."""
    front = notes.front_matter(text := re.sub(r"\r\n?", "\n", text))
    return [""] * front.count("\n") + text[len(front) :].split("\n")


def _read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    days = {member: name for member in members if (name := name_of(member)) and not has_days(member)}
    if days:
        yield from notes.read(days, source, options)
    reader = notes.Notes(source)
    yield from each_file((member for member in members if member not in days), partial(diary, reader, options))
    yield from reader.remarks()


def diary(reader: notes.Notes, options: Options, member: Member) -> Iterator[Record]:
    """Yield an entry for each dated heading of a file."""
    text, org = member.text(), member.suffix == ".org"
    lines = _lines(text)
    if not (found := _days_of(member, lines)):
        raise FormatError("Its text is under no date.")
    lines, found = _above_titles(lines, found, org)
    places = [member.place(f"line {each.line + 1}") for each in found]
    dates = Dates.settled(zip(places, (each.written(each.year or _LEAP_YEAR) for each in found), strict=True), options)
    years = _years(member, lines, found, dates)
    opening = _ORG_NOISE.sub("", "\n".join(lines[: found[0].line])).split("\n")
    titles = [line.strip() for line in opening if line.strip() and not period(line, org=org)]
    above = "\n".join(_trimmed(opening, org))
    if len(titles) == 1 and (level_of(titles[0], org=org) or titles[0].lower().startswith("#+title:")):
        above = ""
        yield Remark(f"{member.path}: its title, {shown(titles[0])}, is in no entry.")
    elif above:
        yield Remark(f"{member.path}: the text above the first date is kept at the top of the first entry.")
    front, ends = notes.front_matter(text), [*(each.line for each in found[1:]), len(lines)]
    for heading, end, place, year in zip(found, ends, places, years, strict=True):
        below = lines[heading.line + 1 : end]
        body = "\n".join(_trimmed([heading.rest, *below[1 if below and RULE.fullmatch(below[0]) else 0 :]], org))
        body = _ORG_NOISE.sub("", body) if org else body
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


def _days_of(member: Member, lines: Sequence[str]) -> list[Heading]:
    """Find a file's headings. A file that comes alone and has none may be a list with an item for each day."""
    found = headings(lines, org=member.suffix == ".org")
    if found or len(member.source.members) > 1 or name_of(member):
        return found
    return headings([re.sub(r"^[-*+•] ", "", line) for line in lines])


def _above_titles(lines: Sequence[str], found: list[Heading], org: bool) -> tuple[list[str], list[Heading]]:
    """Where most dates stand below a title, move each above its title, which then begins its own entry."""
    moved, tops = list(lines), {}
    for each in found:
        top = each.line - 1
        while top > 0 and (not lines[top].strip() or _PROPERTY.fullmatch(lines[top])):
            top -= 1
        if top >= 0 and level_of(lines[top], org=org) and not period(lines[top], org=org):
            tops[each.line] = top
    if 2 * len(tops) <= len(found) or any(0 < each.level < _BY_OTHER_MARKS for each in found):
        return moved, found
    for line, top in tops.items():
        # Blank lines go first, where they are trimmed, so that none is left doubled.
        moved[top : line + 1] = [lines[line], *sorted(lines[top:line], key=lambda text: bool(text.strip()))]
    return moved, [replace(each, line=tops.get(each.line, each.line)) for each in found]


def _trimmed(lines: Sequence[str], org: bool) -> list[str]:
    """Drop the trailing blank lines, rules and headings of months and years, which lead to the next day."""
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
    """The year of each heading. One without takes the last that was named, which turns after December."""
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
    """The heading's day of the year, or 0 for a date that does not exist."""
    with suppress(FormatError):
        return dates.day(heading.written(_LEAP_YEAR)).timetuple().tm_yday
    return 0


MARKDOWN = Format("text", "a diary with dates", partial(_find, (*notes.MARKDOWN, ".org")), _read)
TEXT = replace(MARKDOWN, find=partial(_find, (".txt", ".text", "")))
