"""Awkward values, and small damage to valid samples. Random bytes would stop at a parser's first check."""

import copy
import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from hypothesis import strategies as st

WHOLE_NUMBERS = [
    0,
    -1,
    1,
    2,
    13,
    61,
    366,
    9999,
    10**6,
    10**9,
    2**31,
    10**14,
    2**62 - 1,
    1 - 2**62,
    2**63,
    10**30,
    10**400,
]
FRACTIONS = [0.5, -0.0, 1e-320, 1e15, 1e308, -1e308, float("nan"), float("inf")]
NUMERALS = [*map(str, WHOLE_NUMBERS + FRACTIONS), "", "00", "²", "٣", "1_0", "1,5", "1e999", "1e9999999", "9" * 5000]
DAYS = """0001-01-01 0001-01-02 0000-00-00 0999-12-31 1582-10-10 1899-12-31 1900-01-01 1969-12-31 2024-02-29 2026-02-30
    2026-03-29 2026-10-25 2999-12-31 9999-12-30 9999-12-31""".split()
TIMES = [
    "T00:00:00Z",
    "T23:59:59Z",
    "T00:00:00+23:59",
    "T23:59:59-23:59",
    " 00:00",
    " 02:30",
    " 23:59",
    "T24:00",
    "T1:60",
]
MOMENTS = [*DAYS, *(day + time for day in ("0001-01-01", "9999-12-31", "2026-03-29") for time in TIMES)]
MARKS = [
    *"\0\t\n\r \x1b\x1c\x7f\x85\xa0\u200b\u2028\u202e\ufeff\uffff\u0301\ud800\udc80",
    *"\"'`\\/%_*^$#@&;:,.|=+-?!~<>()[]{}İßſﬁ²٣ǅ中🙂",
    *["", "\r\n", "```", "---", "<!--", "<![", "&#x110000;", "%00", "%ff", "{0}", "%s", "\\1", "\\u0000", "://", "[::"],
    *["AND", "OR NOT", "NEAR(a b, 2)", 'a"b', '"a" *', "text:a", "-a", "' OR 1=1 --", "null", "x" * 101, "é" * 300],
]
STRINGS = st.one_of(
    st.sampled_from(MARKS), st.sampled_from(MOMENTS), st.sampled_from(NUMERALS), st.text(st.characters(), max_size=12)
)
NUMBERS = st.sampled_from(WHOLE_NUMBERS + FRACTIONS)
SHAPES = st.sampled_from([None, True, False, [], {}, [[]], [None], ["a"], [1], [{}], {"a": 1}, {"": None}, "a", 7])
VALUES = st.one_of(SHAPES, NUMBERS, STRINGS)

_TOKEN = re.compile(r"(?P<day>\d{4}[-_]\d\d[-_]\d\d)|(?P<number>\d+)|\w+|.", re.DOTALL)
_NESTED = ["[" * 3000, '{"a":' * 3000]


def pick(draw, among):
    return among[draw(st.integers(0, len(among) - 1))]


def sentences(vocabulary, most=12):
    """Words that a parser knows, in any order, with a few that it does not."""
    known = st.sampled_from(sorted(set(vocabulary)))
    words = st.lists(st.one_of(known, known.map(str.title), known.map("{},".format), STRINGS), max_size=most)
    return st.one_of(st.lists(known, min_size=1, max_size=most), words).map(" ".join)


@st.composite
def damaged_text(draw, *samples):
    """One to three changes: a date or number swapped for an extreme one, or a piece cut, repeated, moved or added."""
    text = pick(draw, samples)
    for _ in range(pick(draw, (1, 1, 2, 3))):
        tokens = list(_TOKEN.finditer(text or " "))
        change = pick(draw, ("day", "day", "number", "number", "swap", "add", "add", "drop", "repeat", "splice", "cut"))
        token = pick(draw, [token for token in tokens if token.lastgroup == change] or tokens)
        start, end = token.span()
        if change in ("day", "number"):
            new = pick(draw, DAYS if token.lastgroup == "day" else NUMERALS)
        elif change in ("swap", "add"):
            new = token[0] * (change == "add") + draw(STRINGS)
        elif change == "splice":
            other = pick(draw, samples)
            new = other[draw(st.integers(0, len(other))) :][: pick(draw, (5, 20, 200))]
        else:
            end = len(text) if change == "cut" else start + pick(draw, (len(token[0]), 10, 80))
            new = text[start:end] * pick(draw, (2, 3, 40)) if change == "repeat" else ""
        text = text[:start] + new + text[end:]
    return text


def _slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _slots(value[key])


@st.composite
def damaged_value(draw, *samples):
    """JSON data with a member or two dropped, repeated, moved, made extreme or given another type."""
    root = [copy.deepcopy(pick(draw, samples))]
    for _ in range(pick(draw, (1, 1, 2))):
        slots = list(_slots(root))
        holder, key = pick(draw, slots[::-1])
        old, change = holder[key], pick(draw, ("extreme", "extreme", "extreme", "type", "type", "drop", "copy", "key"))
        if change == "extreme" and isinstance(old, str):
            holder[key] = draw(st.sampled_from(MOMENTS) if old[4:5] == "-" else damaged_text(old))
        elif change == "extreme" and isinstance(old, int | float):
            holder[key] = draw(NUMBERS)
        elif change == "extreme" and isinstance(old, list):
            holder[key] = old + copy.deepcopy(old)
        elif change == "drop" and holder is not root:
            del holder[key]
        elif change == "key" and isinstance(holder, dict):
            holder[draw(damaged_text(key))] = holder.pop(key)
        elif change == "copy":
            other, its_key = pick(draw, slots)
            holder[key] = copy.deepcopy(other[its_key])
        else:
            holder[key] = copy.deepcopy(draw(VALUES))
    return root[0]


def as_lines(value):
    return "".join(json.dumps(line) + "\n" for line in (value if isinstance(value, list) else [value]))


@dataclass(frozen=True)
class Json:
    """A sample file that is damaged mostly as data, and sometimes as text."""

    value: object
    write: Callable[[object], str] = json.dumps

    def __str__(self):
        return self.write(self.value)


@st.composite
def damaged(draw, sample):
    """The text of a file, from its text or its `Json`."""
    way = draw(st.integers(0, 39))
    if way == 39:
        return pick(draw, _NESTED)
    if isinstance(sample, Json) and way < 30:
        return sample.write(draw(damaged_value(sample.value)))
    return draw(damaged_text(str(sample)))


@st.composite
def damaged_files(draw, files):
    """The same files, one of them damaged."""
    name = pick(draw, list(files))
    return {name: str(content) for name, content in files.items()} | {name: draw(damaged(files[name]))}


@st.composite
def damaged_bytes(draw, sample):
    """For a zip, which keeps its names, sizes and flags at its end."""
    data = bytearray(sample)
    for _ in range(draw(st.integers(1, 3))):
        at = len(data) - 1 - draw(st.integers(0, min(len(data) - 1, pick(draw, (250, 250, len(data))))))
        data[at] = pick(draw, (0, 1, 8, 0x80, 0xFF, data[at] ^ 1))
    return bytes(data[: pick(draw, (None,) * 7 + (len(data) // 2,))])


def saved(content):
    """As a file's bytes, in which a lone surrogate is not UTF-8."""
    return content if isinstance(content, bytes) else str(content).encode(errors="surrogatepass")
