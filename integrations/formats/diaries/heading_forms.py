"""The lines by which people start a day in a diary: `## 2025-03-10`, `Monday, March 10th`, `10. března 2025: ...`."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from integrations.formats.date_forms import ALL_MONTHS, ANY_WEEKDAY, folded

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
_PERIOD = re.compile(rf"(?:{_MONTH},? )?(?P<year>{_YEAR})(?:[-/ ](?:\d\d|{_MONTH}))?|{_MONTH}")
_DIGIT = re.compile(r"\d")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_BY_OTHER_MARKS = 7


@dataclass(frozen=True)
class Heading:
    line: int
    """Its index."""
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
            starts = apart or not (marked or above.endswith(":"))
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
    """That of a Markdown or Org heading, and 0 for any other line."""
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
        elif (
            not in_code and _DIGIT.search(line, 0, _LOOKED_AT) and (heading := _heading(number, *_unmarked(line, org)))
        ):
            yield heading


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
    words = re.sub(r"^[\s,.:]*(?:[-–—|·•]+(?!\d)\s*)?", "", after)
    if level == _BY_OTHER_MARKS and not re.search(r"[*_=~]", words.rstrip("*_=~- ")):
        return words.rstrip("*_=~- ")
    return re.sub(r" #+$", "", words) if level else words
