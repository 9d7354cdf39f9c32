"""Diarium's JSON export: a list of entries or a file for each, with media in folders named after their times."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from statistics import fmean

from integrations.formats import documents
from integrations.formats.dates import Dates, day_of
from integrations.formats.diaries.reading import Item, labels, paragraphs, words
from integrations.formats.diaries.rich_text import Entries, each_object, parsed
from integrations.formats.records import Format, Measured, Options, Record, each_file
from integrations.formats.source import FormatError, Member, Source, shown

_READ = {"date", "heading", "html", "tags", "people", "tracker", "rating"}
_NAMES = {"location": "coordinates", "sun": "sunrise and sunset", "lunar": "moon phases"}


def find(members: Sequence[Member]) -> list[Member]:
    for member in members:
        if documents.has_table(member, "EntryTags") and documents.has_table(member, "Entries"):
            documents.refuse(
                member, "is Diarium's own database. In Diarium, export the diary as JSON, and import that."
            )
    return [member for member in members if _is_export(member)]


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    entries, found = Entries(), set(members)
    ratings = defaultdict[date, dict[object, int]](dict)
    folders = defaultdict[str, dict[str, Member]](dict)
    for file in source.files:
        if file not in found:
            folders[file.path.parent.name][file.path.name] = file

    def entry(member: Member, place: str, item: Item) -> Iterator[Record]:
        written = words(item, "date")
        if written.strip() and not re.match(r"\s*\d{4}", written):
            raise FormatError(f"Cannot read {shown(written)} as a date. Write it as 2026-03-05T14:07:00.")
        at, files = Dates().moment(written), {}
        if isinstance(at, datetime):
            at, files = at.replace(microsecond=0), folders[f"{at:%Y-%m-%d_%H%M%S%f}"[:-3]]
        title, body = (_markdown(entries, words(item, key)) for key in ("heading", "html"))
        facts = labels(item.get("tracker"))
        if people := labels(item.get("people")):
            facts.append(f"People: {', '.join(people)}")
        if (rating := str(item.get("rating")).strip().removesuffix(".0")) in ("1", "2", "3", "4", "5"):
            facts.append(f"Rating: {rating}/5")
            ratings[day_of(at)][at, body] = int(rating)
        yield entries.writing(place, at, paragraphs(title, body), facts, labels(item.get("tags")), files)
        entries.not_kept.update(_NAMES.get(key, key) for key, value in item.items() if value and key not in _READ)

    yield from each_file(members, lambda member: each_object(member, entry))
    for day, given in ratings.items():
        yield Measured(members[0].place(str(day)), day, {"mood": round(fmean(given.values()), 2)})
    yield from entries.remarks("Diarium")


def _markdown(entries: Entries, text: str) -> str:
    """A heading, and the text of an old entry, may be plain."""
    return entries.markdown(parsed(text)) if re.search(r"</\w+>|<br\b|<p>", text) else html.unescape(text)


def _is_export(member: Member) -> bool:
    own_keys = documents.has_key(member, "heading|people|tracker|lunar") or "diarium" in member.path.name.lower()
    return own_keys and documents.has_key(member, "html") and documents.has_key(member, "date")


FORMAT = Format("diarium", "Diarium", find, read)
