"""What the readers of diaries share: paths, text, and JSON exports of the form `{"entries": [...]}`."""

import re
import unicodedata
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, TextIO

import ijson

from integrations.formats.records import Record, Skipped, attempt
from integrations.formats.source import FormatError, Member, Source

EMPTY = "It is empty."
STARRED = "starred"

Item = dict[str, Any]

_OPENING = re.compile(r'\s*\{(?:\s*"tags"\s*:\s*\{|.*?"entries"\s*:\s*\[)', re.DOTALL | re.IGNORECASE)
_STEP = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# The parser gives up at the escape of half a surrogate pair, or joins it to the next character.
_ESCAPE = re.compile(
    r"\\(?:(?P<cut>.{0,10}\Z)|\\|ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(?P<half>ud[89a-f][\da-f]{2}))",
    re.IGNORECASE | re.DOTALL,
)
# Far more than an entry may have, so that a long one costs only itself.
TEXT_CHARS = 20_000_000
_CHUNK_CHARS = 1_000_000
_PEEKED_EVENTS = 100_000


def whole_path(member: Member) -> tuple[str, ...]:
    """The file's path with the folders above what was imported, which may be the year and the month."""
    given = member.source.path.resolve()
    return (*(given if given.is_dir() else given.parent).parts, *member.path.parts)


def app_folders(source: Source) -> set[PurePosixPath]:
    """The Obsidian vaults and Logseq graphs, known by their settings. A text file in one belongs to its pages."""
    settings = (member.path for member in source.members if member.path.parts[-2:] == ("logseq", "config.edn"))
    return obsidian_vaults(source) | {path.parent.parent for path in settings}


def obsidian_vaults(source: Source) -> set[PurePosixPath]:
    paths = (member.path.parts for member in source.members)
    return {PurePosixPath(*parts[: parts.index(".obsidian")]) for parts in paths if ".obsidian" in parts}


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip("\n").rstrip() for text in texts if text.strip())


def check_text(text: str) -> None:
    if "\0" in text:
        raise FormatError("It has NUL bytes, as UTF-16 text or a damaged file does. Try --encoding utf-16-le.")


@dataclass
class _JsonStream:
    file: TextIO
    unparsed: int = 0
    """Read since the parser last found something."""
    held: str = ""
    """An escape that the end of the last chunk may have cut."""

    def read(self, size: int) -> bytes:
        # The parser scans an unfinished string anew with each chunk, so the chunks grow with it.
        if self.unparsed > TEXT_CHARS:
            raise FormatError("It holds a text far over an entry's limit of 1 MB.")
        wanted = size and max(size, min(self.unparsed, TEXT_CHARS - self.unparsed))
        new = self.file.read(wanted)
        self.unparsed += len(new)
        text, self.held = self.held + new, ""
        # At the end of the file, the spaces show that no escape is cut.
        if text and len(new) < wanted:
            text += " " * 11
        return _ESCAPE.sub(self._whole, text).encode()

    def _whole(self, escape: re.Match[str]) -> str:
        if escape["cut"] is not None:
            self.held = escape[0]
            return ""
        return "?" if escape["half"] else escape[0]


def outline(member: Member) -> tuple[set[str], set[str]]:
    """The keys at the top, and those of the first entries. Both are empty for a file of another shape."""
    top, inner = set[str](), set[str]()
    if _OPENING.match(member.head):
        try:
            with closing(_events(member)) as events:
                for section, depth, event, value in islice(events, _PEEKED_EVENTS):
                    top.add(section)
                    if (section, depth, event) == ("entries", 3, "map_key"):
                        inner.add(value)
        except FormatError:
            # Damage near the start must not hide whose file it is, or its reader could not name the damage.
            inner.update(re.findall(r'"(\w+)"\s*:', member.head.lower().partition('"entries"')[2]))
    return top - {""}, inner


def each_entry(member: Member, read: Callable[[str, Item], Iterable[Record]]) -> Iterator[Record]:
    """Stream the export's entries, with keys in lower case, to `read`. It takes a place too, and may raise."""
    number, builder = 1, ijson.ObjectBuilder()
    try:
        for section, depth, event, value in _events(member):
            if section != "entries" or depth < 2:
                continue
            builder.event(event, value)
            if depth == 2 and _STEP.get(event) != 1:
                yield from read_object(member.place(f"entry {number}"), builder.value, read)
                number, builder = number + 1, ijson.ObjectBuilder()
    except FormatError as error:
        yield Skipped(member.place(f"from entry {number} on"), str(error))


def read_object(place: str, item: object, read: Callable[[str, Item], Iterable[Record]]) -> Iterable[Record]:
    if not isinstance(item, dict):
        return [Skipped(place, "It is not a JSON object.")]
    return attempt(place, lambda: list(read(place, item)))


def words(item: Item, key: str) -> str:
    """A text field's value. Another type raises, since the writer's words must not be passed over."""
    value = item.get(key.lower())
    if value is not None and not isinstance(value, str):
        raise FormatError(f'"{key}" must be text.')
    return (value or "").replace("\r\n", "\n")


def label(value: object) -> str:
    """A name or an id on one line; empty for anything else."""
    if type(value) not in (str, int):
        return ""
    return unicodedata.normalize("NFC", " ".join(str(value).replace("\0", "").split()))


def labels(value: object) -> list[str]:
    return [text for each in (value if isinstance(value, list) else [value]) if (text := label(each))]


def objects(value: object) -> list[Item]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def is_set(value: object) -> bool:
    return value is True or label(value).lower() in ("true", "1")


def _events(member: Member) -> Generator[tuple[str, int, str, Any], None, None]:
    """The parser's events, each after the top key that it is under and the number of brackets around it."""
    section, depth = "", 0
    with member.open_text() as file:
        stream = _JsonStream(file)
        try:
            for event, value in ijson.basic_parse(stream, buf_size=_CHUNK_CHARS):
                stream.unparsed = 0
                if event == "map_key":
                    value = value.lower()
                    section = value if depth == 1 else section
                step = _STEP.get(event, 0)
                yield section, depth + min(step, 0), event, value
                depth += step
        except UnicodeError:
            raise
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            cause = said.partition("\n")[0].rpartition("error: ")[2].rstrip(". ")
            raise FormatError(f"The JSON is damaged or cut short here ({cause}). Export it again.") from None
