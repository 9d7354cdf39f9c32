"""Mini Diary's JSON and text exports, with an entry a day. Its Markdown is a diary with dates as headings."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from integrations.formats import documents
from integrations.formats.dates import Dates
from integrations.formats.diaries.reading import EMPTY, Item, check_text, paragraphs, read_object, words
from integrations.formats.records import Format, Options, Record, Writing, each_file
from integrations.formats.source import FormatError, Member, Source, shown

# The time is a constant of the format, and moves no day.
_DATE_LINE = re.compile(r"^[ \t]*Date:[ \t]+(.{1,40}) at 00:00:00 GMT[ \t]*(?=\r|$)", re.MULTILINE)
_BY_DAY = re.compile(r'"\d{4}-\d\d-\d\d"\s*:\s*[\[{]')
_AES_BLOCK = 16
_ENCRYPTED = (
    "is Mini Diary's encrypted file. Open it in Mini Diary, choose File > Export > Export to JSON, "
    "and import that file."
)


def find(members: Sequence[Member]) -> list[Member]:
    for member in filter(_is_encrypted, members):
        documents.refuse(member, _ENCRYPTED)
    return [member for member in members if _is_json(member) or _DATE_LINE.match(member.head.lstrip())]


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    return each_file(members, _file)


def _file(member: Member) -> Iterator[Record]:
    if _is_json(member):
        export = documents.load(member)
        if not isinstance(entries := export.get("entries", export), dict):
            raise FormatError('Its "entries" are not listed by day.')
        days = [(day, item) for day, some in entries.items() for item in (some if isinstance(some, list) else [some])]
    else:
        _, *pieces = _DATE_LINE.split(member.text())
        days = [(day, {"text": text}) for day, text in zip(pieces[::2], pieces[1::2], strict=True)]
    for day, item in days:
        yield from read_object(member.place(shown(day)), item, partial(_entry, day))


def _entry(day: str, place: str, item: Item) -> Iterator[Record]:
    if not (text := paragraphs(words(item, "title"), words(item, "text"))):
        raise FormatError(EMPTY)
    check_text(text)
    if not re.match(r"\d{4}|\d+ \D", day):
        raise FormatError(f"Cannot read {shown(day)} as a date. Write it as 2026-03-05.")
    yield Writing(place, Dates().day(day), text.encode(errors="replace").decode())


def _is_json(member: Member) -> bool:
    by_day = member.head.lstrip().startswith("{") and _BY_DAY.search(member.head)
    return bool(by_day) and documents.has_key(member, "dateUpdated")


def _is_encrypted(member: Member) -> bool:
    is_named = member.suffix == ".txt" and re.search(r"(?i)mini.?diary", member.path.stem)
    return bool(is_named and member.size % _AES_BLOCK == 0) and len(set(re.findall("[\1-\10\16-\37]", member.head))) > 4


FORMAT = Format("minidiary", "Mini Diary", find, read)
