"""Apple Journal: a page for each entry in `Entries`, with its media and their descriptions in `Resources`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from pathlib import PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import unquote

from integrations.formats import documents
from integrations.formats.dates import Dates
from integrations.formats.diaries.reading import label, labels, objects, paragraphs
from integrations.formats.diaries.rich_text import Entries, parsed
from integrations.formats.records import Format, Options, Record, each_file
from integrations.formats.source import FormatError, Member, Source

if TYPE_CHECKING:
    from bs4 import Tag

# The pictures of other kinds are maps, covers and icons.
_PICTURES = {"photo", "livePhoto", "drawing"}
_RECORDINGS = {"video", "audio"}
_LABELS = {"genericMap": "Place", "multiPinMap": "Place", "motionActivity": "Activity", "workoutIcon": "Workout"}
_STRUCK = re.compile(r"span\.(s\d+) \{[^{}]*line-through")


def find(members: Sequence[Member]) -> list[Member]:
    """The entries, and the other files of their export."""
    pages = set(filter(_is_entry, members))
    roots = {page.path.parent.parent for page in pages if page.path.parent.name == "Entries"}
    own = {root / name for root in roots for name in ("Resources", "index.html")}
    return [member for member in members if member in pages or own & {member.path, member.path.parent}]


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    entries, files = Entries(), {file.path.name: file for file in source.files}
    yield from each_file(filter(_is_entry, members), lambda member: _entry(member, files, entries))
    unattached = (member for member in members if member.suffix not in (".html", ".json") and not member.attached)
    entries.not_kept["maps, covers and icons"] = len(list(unattached))
    yield from entries.remarks("Apple Journal")


def _entry(member: Member, files: Mapping[str, Member], entries: Entries) -> Iterator[Record]:
    # The tags are nested wrongly, so the text is all that is left once the rest is taken out.
    page = parsed(member.text())
    header = page.select_one(".pageHeader")
    day = _day(label(header.extract().get_text()) if header else "", member.path.name)
    facts, names, places = [], [], []
    for asset in [asset.extract() for asset in page.select(".gridItem")]:
        kind = "".join(re.findall(r"assetType_(\w+)", str(asset.get("class")))[:1])
        names += _sources(asset, pictures=kind in _PICTURES)
        said = labels([*asset.stripped_strings, *(link["href"] for link in asset.select("a[href^=http]"))])
        if said and kind not in _PICTURES | _RECORDINGS:
            name = _LABELS.get(kind) or re.sub("(?=[A-Z])", " ", kind).capitalize() or "Attached"
            facts.append(f"{name}: {', '.join(dict.fromkeys(said))}")
        places += _places(files.get(f"{asset.get('id')}.json"))
    for style in _STRUCK.findall(member.head):
        for span in page.select(f"span.{style}"):
            span.name = "del"
    for unwanted in page.select("title, style, .photoBanner img"):
        unwanted.extract()
    names += _sources(page, pictures=True)
    for medium in page.select("img, video, audio"):
        medium.extract()
    text = entries.markdown(page)
    writing = entries.writing(member.place(), day, text, facts, (), {name: files.get(name) for name in names})
    # A page imported without its resources is still the same entry.
    more = [place for place in dict.fromkeys(places) if place not in "\n".join(facts)]
    text = paragraphs(writing.text, f"Place: {', '.join(more)}" if more else "")
    yield replace(writing, text=text, known_as=writing.text)


def _sources(element: "Tag", *, pictures: bool) -> list[str]:
    found = element.select("video[src], audio[src], source[src]" + ", img[src]:not([class*=Icon])" * pictures)
    return [PurePosixPath(unquote(str(each["src"]))).name for each in found if ":" not in str(each["src"])]


def _places(description: Member | None) -> list[str]:
    with suppress(FormatError):
        for about in objects(documents.load(description) if description else None):
            return labels([each.get("placename") for each in (about, *objects(about.get("visits")))])
    return []


def _day(header: str, file_name: str) -> date:
    """The day that the page shows. In a language that is not known, its number settles the day of the file's name."""
    with suppress(FormatError):
        if not re.search(r"\d[/-]\d", header):
            return Dates().day(header)
    with suppress(ValueError, OverflowError):
        named, numbers = date.fromisoformat(file_name[:10]), re.findall(r"\d+", header)
        near = (named + timedelta(days) for days in (0, 1, -1))
        return next((day for day in near if str(day.day) in numbers), named)
    raise FormatError("Neither its heading nor its name has a date. Begin its name with one, such as 2026-03-05.")


def _is_entry(member: Member) -> bool:
    head = member.head
    is_page = member.suffix in (".html", ".htm") and "pageHeader" in head
    return is_page and ("bodyText" in head or "assetGrid" in head) and member.path.name != "index.html"


FORMAT = Format("applejournal", "Apple Journal", find, read)
