"""The ways in which a date and a time are spelt, in a file or by someone who types one."""

import re
import unicodedata
from datetime import time

_MONTHS = "january february march april may june july august september october november december".split()
MONTH_NUMBERS = {name: n for n, month in enumerate(_MONTHS, 1) for name in (month, month[:3])} | {"sept": 9}
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

# Czech in both the cases that dates use, and German, without their accents.
_OTHER_MONTHS = (
    "leden unor brezen duben kveten cerven cervenec srpen zari rijen listopad prosinec",
    "ledna unora brezna dubna kvetna cervna cervence srpna zari rijna listopadu prosince",
    "januar februar marz april mai juni juli august september oktober november dezember",
)
ALL_MONTHS = MONTH_NUMBERS | {name: n for names in _OTHER_MONTHS for n, name in enumerate(names.split(), 1)}
ANY_WEEKDAY = (
    r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|pondeli|utery|stred[au]|ctvrtek|patek|sobot[au]|nedel[ei]|po|ut|st|ct|pa|so|ne"
    r"|montag|dienstag|mittwoch|donnerstag|freitag|samstag|sonntag)"
)

_WEEKDAY = rf"(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|{ANY_WEEKDAY})\.?,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(rf"{_WEEKDAY}{form}(?:(?:t|,? (?:at |- )?)(?P<time>\d.*))?", re.ASCII)
    for form in (
        rf"(?P<a>\d\d?)(?:(?P<dot>\. ?)|[-/])(?P<b>\d\d?)(?(dot)\. ?|[-/]){_YEAR}\.?",
        r"(?P<year>\d{4})(?:[-/]|\. ?)(?P<month>\d\d?|[a-z]+)(?:[-/]|\. ?)(?P<day>\d\d?)\.?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<month>[a-z]+)\.?[ -](?P<day>\d\d?)(?:st|nd|rd|th)?,?[ -]{_YEAR}",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ /-]?(?P<month>[a-z]+)[.,]?[ /-]?{_YEAR}",
    )
]
_TIME = re.compile(
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?)? ?(?P<utc>z|utc|gmt)?(?P<offset>[+-]\d\d(?::?\d\d)?)?",
    re.ASCII,
)


def parts(text: str) -> dict[str, str] | None:
    """`year`, `time` and either `month` and `day`, or the numbers `a` and `b` whose order is open, with their `dot`."""
    plain = _plain(text)
    for form in _FORMS:
        if match := form.fullmatch(plain):
            found = match.groupdict("")
            if "month" in found:
                found["month"] = str(ALL_MONTHS.get(found["month"], found["month"]))
            return found if found.get("month", "1").isdigit() else None
    return None


def time_of_day(text: str) -> time | None:
    """None if it does not have the shape of one. Raises `ValueError` for one that does not exist."""
    match = _TIME.fullmatch(_plain(text))
    if not match or not (match["minute"] or match["half"]):
        return None
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    offset = match["offset"] or ("Z" if match["utc"] else "")
    return time.fromisoformat(f"{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}{offset}")


def folded(text: str) -> str:
    """In lower case and without accents, character for character, so that a place in it is the same in the text."""
    if text.isascii():
        return text.lower()
    return "".join(unicodedata.normalize("NFKD", character)[0].lower()[0] for character in text)


def _plain(text: str) -> str:
    return " ".join(folded(unicodedata.normalize("NFKC", text[:200])).split()).lstrip("'")
