"""Journey: a JSON file for each entry. An export lists its media, and a backup keeps them in the entry's folder."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath

from integrations.formats import documents
from integrations.formats.dates import zone_named
from integrations.formats.diaries.reading import STARRED, Item, is_set, label, labels, objects, words
from integrations.formats.diaries.rich_text import Entries, each_object, parsed
from integrations.formats.records import Format, Options, Record, Remark, each_file
from integrations.formats.source import FormatError, Member, Source, shown

_HTML = re.compile(r"\s*<(?:p|div|h\d|ul|ol|blockquote)\b")
# Journey writes the largest double where it has no number.
_NO_NUMBER = 1e300


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    entries, found = Entries(), set(members)
    folders = defaultdict[PurePosixPath, dict[str, Member]](dict)
    for file in source.files:
        if file not in found:
            folders[file.path.parent][file.path.name] = file
    anywhere = {name: file for folder in folders.values() for name, file in folder.items()}

    def entry(member: Member, place: str, item: Item) -> Iterator[Record]:
        if is_set(item.get("encrypted")):
            raise FormatError("It is encrypted. In Journey, export the entries instead of backing them up.")
        text, kind = words(item, "text"), label(item.get("type")).lower()
        if kind == "html" or (kind != "markdown" and _HTML.match(text)):
            text = entries.markdown(parsed(text))
        beside = folders[member.path.parent]
        names = [PurePosixPath(name).name for name in labels(item.get("photos"))]
        if not names and member.path.parent.name == label(item.get("id")) != "":
            names = list(beside)
        if not (zone := zone_named(label(item.get("timezone"))[:100])):
            yield Remark(f"Journey entries with no known time zone are dated in {options.zone.key}.")
        music = " – ".join(labels([item.get("music_artist"), item.get("music_title")]))
        facts = {"Place": label(item.get("address")), "Music": music}
        tags = labels(item.get("tags")) + [STARRED] * is_set(item.get("favourite"))
        yield entries.writing(
            place,
            _instant(item).astimezone(zone or options.zone),
            text,
            [f"{name}: {fact}" for name, fact in facts.items() if fact],
            tags,
            {name: beside.get(name) or anywhere.get(name) for name in names},
        )
        entries.not_kept["weather"] += any(each.get("description") for each in objects(item.get("weather")))
        entries.not_kept["coordinates"] += _has_number(item.get("lat")) or bool(item.get("location"))
        entries.not_kept["moods"] += _has_number(item.get("sentiment"))

    yield from each_file(members, lambda member: each_object(member, entry))
    yield from entries.remarks("Journey")


def _instant(item: Item) -> datetime:
    written = item.get("date_journal") or item.get("dateofjournal")
    try:
        if re.fullmatch(r"-?\d{11,13}(?:\.0)?", str(written)):
            return datetime.fromtimestamp(float(str(written)) // 1000, UTC)
        if 1 < (at := datetime.fromisoformat(str(written))).year < 9999 and at.tzinfo:
            return at.replace(microsecond=0)
    except (ValueError, OSError):
        pass
    raise FormatError(f"Cannot read {shown(written)} as a date and time in UTC." if written else "It has no date.")


def _has_number(value: object) -> bool:
    return isinstance(value, int | float) and 0 < abs(value) < _NO_NUMBER


FORMAT = Format.by_file("journey", "Journey", lambda file: documents.has_key(file, "date_journal|dateOfJournal"), read)
