"""Small helpers for comparing and wording text."""

import re
import unicodedata
from datetime import date, datetime

_ACCENTS = re.compile("[\u0300-\u036f\ufe0e\ufe0f\u00ad]")
_STROKES = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "’": "'"})


def fold(text: str) -> str:
    """Put text in lower case without accents, the same from any Unicode normal form."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_STROKES)


def counted(number: int, noun: str) -> str:
    """Word a number with its noun: '1 entry', '2 entries', '1,000 days'."""
    return f"1 {noun}" if number == 1 else f"{number:,} {plural(noun)}"


def plural(noun: str) -> str:
    return re.sub("(?<![aeiou])y$", "ie", noun) + "s"


def long_date(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def short_date(day: date) -> str:
    return f"{day.day} {day:%b}"


def minute(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat(" ", "minutes")


def one_line(text: str, width: int) -> str:
    line = " ".join(text[: width * 20].split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def tokens(text: str) -> int:
    """Estimate a text's tokens, at three bytes each: too many for English, about right for code and Chinese."""
    return -(-len(text.encode()) // 3)
