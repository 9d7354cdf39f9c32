"""The elements of Apple's XML, one at a time.

An XML parser stops for good at the first fault, and Apple's own files have several: a broken DTD, control characters
and doubled attributes. So the text is cut at each `<`, which no value may hold. Entities are never expanded.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from integrations.formats.records import Skipped
from integrations.formats.source import Member

ROOT = "HealthData"
CHUNK_CHARS = 1_000_000

_CHILDREN = set(
    "MetadataEntry HeartRateVariabilityMetadataList InstantaneousBeatsPerMinute WorkoutEvent WorkoutStatistics "
    "WorkoutRoute WorkoutActivity FileReference Location SensitivityPoint SensitivityTest RightEye LeftEye "
    "Attachment".split()
)
_NAME = re.compile(r"/?[\w:.-]*")
_ATTRIBUTE = re.compile(r"""(?<!\s)\s++([\w:.-]++)\s*=\s*("[^"]*"|'[^']*')""")
_TAG = re.compile(rf"[\w:.-]++(?>(?:{_ATTRIBUTE.pattern})*)\s*(?P<empty>/?)>")


@dataclass(slots=True)
class Element:
    name: str
    line: int
    attributes: dict[str, str]
    metadata: dict[str, str]


def is_export(head: str) -> bool:
    start = re.sub(r"(?s)<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)", "", head) if ROOT in head else ""
    return re.match(rf"\s*<(?:!DOCTYPE\s+)?{ROOT}\b", start) is not None


def elements(member: Member) -> Iterator[Element | Skipped]:
    """The children of the root, each with its own metadata. The records inside a `Correlation` are repeats."""
    held: Element | None = None
    began = ended = repeats = False
    for line, piece in _pieces(member):
        name = "Record" if piece.startswith("Record ") else _name(piece[:40])
        if name in _CHILDREN:
            if name == "MetadataEntry" and held and (entry := _parsed(piece)):
                held.metadata[entry[0].get("key", "")] = entry[0].get("value", "")
        elif name in (ROOT, f"/{ROOT}"):
            began, ended = True, name != ROOT or piece.rstrip().endswith("/>")
        elif not began or not name:
            continue
        elif name[0] == "/":
            repeats = repeats and name != "/Correlation"
            if held and name[1:] == held.name:
                yield held
                held = None
        elif not (repeats and name == "Record"):
            if held:
                yield held
            held, parsed = None, _parsed(piece)
            repeats = name == "Correlation" and not (parsed and parsed[1])
            if not parsed:
                yield Skipped(member.place(f"line {line}"), f"This {name} is not well-formed XML.")
            elif parsed[1]:
                yield Element(name, line, parsed[0], {})
            else:
                held = Element(name, line, parsed[0], {})
    if held:
        yield held
    if not ended:
        yield Skipped(member.place("at its end"), "The file is cut short. Export it again for the rest.")


def _pieces(member: Member) -> Iterator[tuple[int, str]]:
    """What follows each `<` outside a comment, after the number of its line."""
    line, rest, comment = 1, "", False
    with member.open_text() as file:
        while (chunk := file.read(CHUNK_CHARS)) or rest:
            pieces = (rest + chunk).split("<")
            rest = pieces.pop() if chunk else ""
            if len(rest) > CHUNK_CHARS:
                line += rest.count("\n", CHUNK_CHARS)
                rest = rest[:CHUNK_CHARS]
            for piece in pieces:
                if comment or piece.startswith("!--"):
                    comment = "-->" not in piece
                else:
                    yield line, piece
                line += piece.count("\n")


def _name(start: str) -> str:
    return match[0] if (match := _NAME.match(start)) else ""


def _parsed(piece: str) -> tuple[dict[str, str], bool] | None:
    """The attributes, and whether the tag closes itself."""
    parts = piece.split('"')
    # A file has few shapes of tag, so each is checked once.
    frame = '""'.join(parts[::2])
    if len(frame) < 400 and "'" not in frame and (shape := _shape(frame)):
        return dict(zip(shape[0], parts[1::2], strict=False)), shape[1]
    if not (tag := _TAG.match(piece)):
        return None
    pairs = _ATTRIBUTE.findall(tag[0])
    names = _names([name for name, _ in pairs])
    return {name: value[1:-1] for name, (_, value) in zip(names, pairs, strict=True)}, bool(tag["empty"])


@lru_cache(1024)
def _shape(frame: str) -> tuple[list[str], bool] | None:
    tag = _TAG.match(frame)
    return (_names([name for name, _ in _ATTRIBUTE.findall(tag[0])]), bool(tag["empty"])) if tag else None


def _names(written: list[str]) -> list[str]:
    """iOS 16 wrote `startDate` a second time where it meant `endDate`."""
    if written.count("startDate") == 2:
        written[written.index("startDate", written.index("startDate") + 1)] = "" if "endDate" in written else "endDate"
    return written
