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
from integrations.formats.dates import ALL_MONTHS, ANY_WEEKDAY, Dates, clock, folded, month_in, year_in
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
_ROMAN = {name: n for n, name in enumerate("i ii iii iv v vi vii viii ix x xi xii".split(), 1)}
# Notepad stamps the time before the date.
_BEFORE = (
    r"(?:(?:date|datum|dne):? +)?(?:(?P<early>\d\d?:\d\d(?: ?[ap]m)?),? )?"
    rf"(?:(?:ve? )?{ANY_WEEKDAY}\.?[-–—,: ]+)?(?:the |de[nr] )?"
)
_AFTER = (
    rf"(?!\d|[a-su-z]|t\D|[./]\d)(?:\.|\]\]|\*\*)?(?:[-–—, ]+\(?{ANY_WEEKDAY}\.?\)?(?=$|[,:>\]]| +[-–—|\d]))?"
    rf"(?:(?:t|[-–—,@|( ]+(?:at |ve? |um )?)(?P<time>{_CLOCK})(?: uhr\b| hod\b\.?)?\)?)?"
)
_FORMS = [
    re.compile(rf"(?<![\w./]){_BEFORE}{form}{_AFTER}", re.ASCII)
    for form in (
        rf"(?P<year>{_YEAR})(?:[-/_ ]|\. ?)(?P<month>\d\d?|{_MONTH})(?:[-/_ ]|\. ?){_DAY}",
        rf"(?P<year>{_YEAR})(?P<month>[01]\d)(?P<day>[0-3]\d)",
        rf"(?P<either>\d\d?(?:\. ?\d\d?\. ?|/\d\d?/|-\d\d?-))(?P<year>{_YEAR}|(?<! )\d\d(?!:))",
        rf"{_DAY}\. ?(?P<month>{'|'.join(_ROMAN)})\. ?(?P<year>{_YEAR})",
        rf"(?P<month>{_MONTH}) +{_DAY} (?P<stamp>\d\d:\d\d):\d\d (?:[a-z]{{3,4}} )?(?P<year>{_YEAR})",
        rf"{_DAY}(?:\. ?| of |[- ])?(?P<month>{_MONTH})(?:\.?,?[- ]?['’]?(?P<year>{_YEAR}|(?<=['’])\d\d))?",
        rf"(?P<month>{_MONTH})\.? {_DAY}(?P<last> ?[-–] ?\d\d?), ?(?P<year>{_YEAR})",
        rf"(?P<month>{_MONTH})\.? (?:the )?{_DAY}(?:,? ?['’]?(?P<year>{_YEAR}|(?<=['’])\d\d))?",
        r"(?P<either>[0-3]?\d\. ?[01]?\d\.|[0-3]?\d/[0-3]?\d)",
    )
]
_NUMBERED = re.compile(rf"{_BEFORE}{_DAY}{_AFTER}", re.ASCII)
# What may stand before the date on a plain line: the first day of a span, a day's number, or a place.
_SPAN = re.compile(r"\d\d?(?:\. ?[-–]| ?–) ?|(?:day|den|tag|entry|zapis|eintrag) #?\d{1,4} ?[-–—:,] ")
_PLACE = re.compile(r"(?:[a-z]+ ){0,2}[a-z]+(?:,| [-–—]| dne) ")
_PART_OF_DAY = re.compile(
    rf"(?:\(?{ANY_WEEKDAY}\)?,? )?(?:morning|afternoon|evening|night|rano|odpoledne|vecer|morgens|abends)\W*|\(.*\)"
)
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
# A day's number that falls by more than this is in the next month.
_TURN_OF_MONTH = 21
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
        if not self.day[-1].isdigit():
            return f"{self.day}{year}"
        return f"{'' if len(year) > 2 else '19' if year >= '69' else '20'}{year}-{self.day}"


def headings(lines: Sequence[str], *, org: bool = False) -> list[Heading]:
    """The lines that start a day. The plainer a line's form, the more it must look like the rest of the file."""
    found = list(_candidates(lines, org))
    if any(each.year for each in found):
        # Beside whole dates, 7/10 is a rating.
        found = [each for each in found if each.year or "/" not in each.day]
    marked = {each.level for each in found if each.level and each.leads}
    # "Dentist, 14 March 2025" is a note, unless most days are headed as a letter is.
    if 2 * sum(not (each.leads or each.level) for each in found) <= len(found):
        found = [each for each in found if each.leads or each.level]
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
    elif not match and (before := _SPAN.match(plain) or _PLACE.match(plain)):
        match = next(filter(None, (form.fullmatch(plain, before.end()) for form in _FORMS[:-1])), None)
        leads = before.re is _SPAN
        if match and not (match["year"] and (leads or (text[0].isupper() and not level))):
            return None
    if not match:
        return None
    parts, after = match.groupdict(""), text[match.end() :].lstrip(_WRAPPED)
    rest = _words(after, level) if after.strip(_SEPARATORS + _WRAPPED) else ""
    # A row of figures is no entry.
    if rest and not level and not (re.match(r"[\s:]|[,.] ", after) and re.search(r"[^\W\d]", rest)):
        return None
    # In German it is Thursday, and in Czech "until".
    if plain.startswith("do ") and rest[:1].islower():
        return None
    if (
        not leads
        or parts.get("last")
        or re.search(r"\w", plain[: match.start()])
        or (level and re.match(r"[-–—]\d", after))
    ):
        rest = text
    month, time = parts.get("month", ""), parts["time"] or parts["early"] or parts.get("stamp", "")
    day = parts.get("either") or f"{ALL_MONTHS.get(month) or _ROMAN.get(month, month)}-{parts['day']}"
    if day.count("/") == 1:
        if rest and not level:
            return None
        day += "/"
    set_off = bool(time or (rest == text and leads) or re.match(r"\s*[-–—:|\t]", after))
    set_off = set_off or bool(_PART_OF_DAY.fullmatch(folded(rest[:_LOOKED_AT])))
    return Heading(number, level, day, parts.get("year", ""), time, rest, leads, set_off)


def _numbered(lines: Sequence[str], dated: Sequence[Heading], title: str, org: bool, *, listed: bool) -> list[Heading]:
    """Find the days that are only a number, such as `10.` or `Monday 10th`, under a month's heading or a whole date.

    `title` is the file's name. With `listed`, any words may follow the number, as in a numbered list."""
    by_line, found, days = {each.line: each for each in dated}, list[Heading](), list[int]()
    month, year, opens, item, level_above = month_in(title), year_in(title), True, 0, 0
    spaced = any(not above.strip() and _is_number(line, org) for above, line in pairwise(lines))
    for number, line in ((number, line) for number, line in enumerate(lines) if line.strip()):
        if whole := by_line.get(number):
            named, _, day = whole.day.partition("-")
            month, days = (int(named), [int(day)]) if day.isdigit() else (0, [])
            year, opens, level_above = whole.year, False, whole.level
        elif period(line, org=org):
            if _heads_period(lines, number, org) or year_in(line):
                month, year, opens, days = month_in(line), year_in(line), True, []
        elif month and (match := _NUMBERED.match(folded((marked := _unmarked(line, org))[1][:_LOOKED_AT]))):
            level, after, n = marked[0], marked[1][match.end() :].lstrip(_WRAPPED), int(match["day"])
            rest = _words(after, level) if after.strip(_SEPARATORS + _WRAPPED) else ""
            set_off, apart = bool(re.match(r"\s*[-–—:|\t]", after)), level > 0 or not lines[number - 1].strip()
            # A weekday, or the ending of 10th, tells a day from any other number.
            sure = bool(re.search("[a-z]", match[0])) and (set_off or level > 0 or not rest)
            may_lead = sure or not rest or (listed and (set_off or level > 0 or "." in match[0]))
            falls = len(days) > 1 and days[1] < days[0]
            turns = not falls and bool(days) and days[-1] - n > _TURN_OF_MONTH and (sure or not rest)
            if opens:
                starts = may_lead
            elif not found:
                starts = sure and apart and level == level_above and bool(days) and (turns or 0 < n - days[-1] <= 7)
            else:
                alike = level == found[-1].level and (level > 0 or bool(rest) == bool(found[-1].rest))
                in_order = (
                    turns or (len(days) < 2 and not rest) or not days or (n < days[-1] if falls else n > days[-1])
                )
                # An item that follows the one before it belongs to a list within the day.
                starts = sure or (alike and may_lead and in_order and n != item and (apart or not spaced))
            if starts and n:
                if turns:
                    month, year, days = month % 12 + 1, "", []
                time = match["time"] or match["early"] or ""
                found.append(Heading(number, level, f"{month}-{n}", year, time, rest, True, set_off))
                days = days if n in days else [*days, n]
            opens, item = False, n + 1 if rest and not starts else 0
        elif not RULE.fullmatch(line):
            opens, item = False, 0
    return found


def _is_number(line: str, org: bool) -> bool:
    """Whether the line is a day's number alone."""
    return len(line) < 40 and bool(_NUMBERED.fullmatch(folded(_unmarked(line, org)[1].rstrip(_WRAPPED))))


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
    # Beside daily notes, a page with a date in its front matter is no day.
    posts = not apps and not any(map(name_of, texts))
    return [
        member
        for member in texts
        if (member.suffix or len(member.source.members) == 1 or name_of(member))
        and not in_journal(member)
        and (
            has_days(member) or _is_one_day(member) or (posts and _dated_in_front(member))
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


def _dated_in_front(member: Member) -> Name | None:
    """The day that a Markdown file's front matter gives, as a blog's posts have it."""
    front = notes.front_matter(member.head.replace("\r\n", "\n")) if member.suffix in notes.MARKDOWN else ""
    found = re.search(r"(?im)^(?:date|datum|created): *[\"']?(\d{4}-\d\d-\d\d)", front)
    return Name(found[1]) if found else None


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
    named = ((member, name_of(member) or _dated_in_front(member)) for member in members)
    days = {member: name for member, name in named if name and not has_days(member)}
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
    above = "\n".join(_trimmed(opening, org, None))
    if len(titles) == 1 and (level_of(titles[0], org=org) or titles[0].lower().startswith("#+title:")):
        above = ""
        yield Remark(f"{member.path}: its title, {shown(titles[0])}, is in no entry.")
    elif above:
        yield Remark(f"{member.path}: the text above the first date is kept at the top of the first entry.")
    front, ends = notes.front_matter(text), [*(each.line for each in found[1:]), len(lines)]
    following = [*(_month_and_year(each, year, dates) for each, year in zip(found, years, strict=True)), (0, "")]
    for heading, end, place, year, then in zip(found, ends, places, years, following[1:], strict=True):
        below = lines[heading.line + 1 : end]
        body = "\n".join(_trimmed([heading.rest, *below[1 if below and RULE.fullmatch(below[0]) else 0 :]], org, then))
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
            is_peer = is_peer or (_is_number(line, org) and _is_number(lines[heading.line], org))
            if is_peer or _DAY_WITHOUT_MONTH.fullmatch(folded(line[:40])):
                yield Remark(f"{member.place(f'line {number}')}: {shown(line)} is kept in the entry above it.")


def _days_of(member: Member, lines: Sequence[str]) -> list[Heading]:
    """Find a file's headings. A file that comes alone and has none may be a list with an item for each day."""
    org, alone = member.suffix == ".org", len(member.source.members) == 1
    found = headings(lines, org=org)
    if name_of(member):
        return found
    if not found and alone:
        found = headings([re.sub(r"^[-*+•] ", "", line) for line in lines])
    numbered = _numbered(lines, found, member.path.stem, org, listed=alone and not found)
    return sorted([*found, *numbered], key=lambda each: each.line)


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


def _trimmed(lines: Sequence[str], org: bool, then: tuple[int, str] | None) -> list[str]:
    """Drop the trailing blank lines, rules and headings of months and years, which lead to the next day.

    A plain line must name the month or year of that day, `then`. Any other `June` or `1984` ends the entry."""
    kept = list(lines)
    while kept and (not kept[-1].strip() or RULE.fullmatch(kept[-1]) or _heads_period(kept, len(kept) - 1, org)):
        line = kept[-1]
        is_plain = then and period(line, org=org) and not level_of(line, org=org)
        if then and is_plain and (month_in(line) not in (0, then[0]) or year_in(line) not in ("", then[1])):
            break
        kept.pop()
    return kept


def _month_and_year(heading: Heading, year: str, dates: Dates) -> tuple[int, str]:
    with suppress(FormatError):
        return (day := dates.day(heading.written(year))).month, str(day.year)
    return 0, year


def _heads_period(lines: Sequence[str], number: int, org: bool) -> bool:
    """Whether the line is a heading for a month or year. A plain line must stand apart, as a word of a day does not."""
    line, above = lines[number], lines[number - 1] if number else ""
    apart = not line.rstrip().endswith(".") and (not above.strip() or bool(period(above, org=org)))
    return bool(period(line, org=org)) and (level_of(line, org=org) > 0 or apart)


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
