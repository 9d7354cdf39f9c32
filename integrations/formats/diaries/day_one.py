"""Day One: a JSON file for each journal with its media beside it, or Day One Classic's property list for each entry."""

import json
import plistlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from posixpath import commonprefix
from xml.parsers.expat import ExpatError
from zoneinfo import ZoneInfo

from integrations.formats.dates import Dates, zone_named
from integrations.formats.diaries import reading
from integrations.formats.diaries.reading import EMPTY, STARRED, Item, is_set, label, labels, objects, paragraphs, words
from integrations.formats.records import Format, Media, Options, Record, Remark, Writing, each_file, left_out
from integrations.formats.source import FormatError, Member, Source, shown

KEPT = "\ufdd0"
"""A non-character that stands for a backslash which has to stay."""

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_ESCAPE_OR_CODE = re.compile(rf"\\({_PUNCTUATION})|```.*?```|`[^`\n]+`", re.DOTALL)
# These match in a text with the marker for every backslash of an escape, shown here as `¦`.
_IN_A_LINE = [
    r"(?<![\d ])¦\*|(?<=\d)¦\*(?!\d)|(?<= )¦\*(?! )",
    r"(?<![^\W_])¦_|¦_(?![^\W_])",
    r"¦`",
    r"¦~(?=¦?~)|(?<=~)¦~",
    r"¦\](?=¦?\()|(?<=\])¦\(|(?<=!)¦\[(?=¦?\[)|¦!(?=\[)",
    r"¦<(?=[^\s<>]{1,2000}>)",
    r"¦&(?=[¦#\w]{1,40};)",
    rf"¦\\(?={_PUNCTUATION}|¦|\n)",
]
_NEEDED = re.compile("|".join(_IN_A_LINE).replace("¦", KEPT))
# What would begin a heading, a quotation, a list or a rule, perhaps inside a list or a quotation.
_OPENS_A_BLOCK = re.compile(
    r"^((?:[ \t>]|[-*+] |\d{1,9}[.)] )*(?:\d{1,9}(?=¦[.)](?:\s|\Z)))?)"
    r"¦(?=(?<=\d¦)|[-*+](?:\s|\Z)|>|#[¦#]*(?:\s|\Z)|[-=*_][-=*_¦ ]*$)".replace("¦", KEPT),
    re.MULTILINE,
)
_STAYS = "\ufdd1"
_TABLE_RULE = re.compile(rf"^(?=[^\n]*\|)(?=[^\n]*-)[-|: {KEPT}]+$", re.MULTILINE)

# An entry's lists of media, each with what the text calls one and its usual extension.
_LISTS = {
    "photos": ("Photo", "jpeg"),
    "videos": ("Video", "mov"),
    "audios": ("Audio", "m4a"),
    "pdfattachments": ("PDF", "pdf"),
    "pdfs": ("PDF", "pdf"),
}
_LINKED_AS = {"video": "Video", "audio": "Audio", "pdfattachment": "PDF", "pdf": "PDF"}
_LINK = re.compile(r"!?\[(?P<caption>[^\[\]]*)\]\(dayone-moment:/+(?:(?P<kind>\w+)/)?(?P<id>[^\s()\[\]/]*)\)")
_INVISIBLE = str.maketrans({"\0": None, "\u200b": None, "\u2028": "\n", "\u2029": "\n\n", "\ufffc": None})
_PLACE = ("userlabel", "placename", "localityname", "administrativearea", "country")
_NOT_KEPT = {"weather": "weather", "location": "coordinates", "useractivity": "motion and steps", "ispinned": "pins"}
_CLASSIC = {"entrytext": "text", "locality": "localityname"}


def _drop_needless_escapes(text: str) -> str:
    """Drop the backslashes that change nothing in how Markdown shows, and put `KEPT` for the rest. Code stays."""
    text = _ESCAPE_OR_CODE.sub(lambda match: KEPT + match[1] if match[1] else match[0], text)
    text = _OPENS_A_BLOCK.sub(rf"\1{_STAYS}", text)
    text = _NEEDED.sub(lambda match: _STAYS + match[0][1:], text)
    if _TABLE_RULE.search(text):
        text = text.replace(f"{KEPT}|", f"{_STAYS}|")
    return text.replace(KEPT, "").replace(_STAYS, KEPT)


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    found, files = set(members), defaultdict[str, list[Member]](list)
    for file in source.files:
        if file not in found:
            files[file.path.stem.lower()].append(file)
    reader = _Reader(files, options.zone)
    yield from each_file(members, reader.file)
    yield from left_out(
        "Media that Day One lists but the export lacks",
        sorted(reader.missing),
        "Import the zip with its media to add them to the same entries.",
    )
    if reader.not_kept:
        yield Remark(f"Left out of Day One's entries: {', '.join(sorted(reader.not_kept))}.")


@dataclass
class _Reader:
    files: Mapping[str, Sequence[Member]]
    """By name without the extension, which an entry does not always give."""
    home_zone: ZoneInfo
    missing: set[str] = field(default_factory=set)
    not_kept: set[str] = field(default_factory=set)

    def file(self, member: Member) -> Iterator[Record]:
        if _is_classic(member):
            yield from self.classic(member)
        else:
            yield from reading.each_entry(member, lambda place, item: self.entry(member, place, item))

    def classic(self, member: Member) -> Iterator[Record]:
        try:
            item = _renamed(plistlib.loads(member.text().encode(), fmt=plistlib.FMT_XML))
        except (ExpatError, ValueError, LookupError, AttributeError, TypeError):
            raise FormatError("It is not a whole Day One Classic entry. Export it again.") from None
        if isinstance(created := item.get("creationdate"), datetime):
            item["creationdate"] = f"{created.isoformat()}Z"
        item["location"] = _renamed(item.get("location"))
        if photo := self.medium(member, [member.path.stem.lower()]):
            item["photos"] = [{"md5": photo.path.stem, "type": photo.suffix[1:]}]
        yield from self.entry(member, member.place(), item, classic=True)

    def medium(self, journal: Member, stems: Sequence[str], name: str = "") -> Member | None:
        """Find a media file by its stems, preferring the journal's own export, and then the right extension."""

        def fitness(file: Member) -> tuple[int, bool]:
            shared = commonprefix([file.path.parts[:-1], journal.path.parts[:-1]])
            return len(shared), name.endswith(file.suffix)

        return next((max(self.files[stem], key=fitness) for stem in stems if stem in self.files), None)

    def entry(self, member: Member, place: str, item: Item, *, classic: bool = False) -> Iterator[Record]:
        typed = words(item, "text")
        text = (typed if typed.strip() else _rich_text(item)).translate(_INVISIBLE)
        text, names = _with_media(_drop_needless_escapes(text) if typed.strip() and not classic else text, item)
        if not text:
            raise FormatError(EMPTY)
        location = next(iter(objects(item.get("location"))), {})
        zone_name = label(item.get("timezone")) or label(location.get("timezonename"))
        at, remarks = self.moment(item, zone_name)
        yield from remarks
        if where := ", ".join(dict.fromkeys(labels([location.get(key) for key in _PLACE]))):
            text = paragraphs(text, f"Place: {where}")
        media = []
        for name, stems in names.items():
            if file := self.medium(member, stems, name):
                media.append(Media(name, file))
            else:
                self.missing.add(name)
        self.not_kept.update(what for key, what in _NOT_KEPT.items() if item.get(key))
        tags = labels(item.get("tags")) + labels("" if classic else member.path.stem)
        if is_set(item.get("starred")):
            tags.append(STARRED)
        yield Writing(place, at, text.replace(KEPT, "\\"), tags, media, known_as=text.replace(KEPT, ""))

    def moment(self, item: Item, zone_name: str) -> tuple[datetime | date, list[Remark]]:
        written = words(item, "creationDate")
        if written.strip() and not re.match(r"\s*\d{4}", written):
            raise FormatError(f"Cannot read {shown(written)} as a date. Write it as 2026-03-05T14:07:00Z.")
        at, zone, remarks = Dates().moment(written), zone_named(zone_name[:100]), []
        if not isinstance(at, datetime):
            return at, []
        if zone is None and at.tzinfo == UTC and written.strip().upper().endswith("Z"):
            zone = self.home_zone
            lacking = f"the unknown time zone {shown(zone_name)}" if zone_name else "no time zone"
            remarks.append(Remark(f"Day One entries with {lacking} are dated in {self.home_zone.key}."))
        try:
            if zone:
                at = at.astimezone(zone) if at.tzinfo else at.replace(tzinfo=zone)
        except OverflowError:
            raise FormatError(f"The date {shown(written)} is out of range.") from None
        return at.date() if is_set(item.get("isallday")) else at, remarks


def _is_journal(member: Member) -> bool:
    top, inner = reading.outline(member)
    return "creationdate" in inner or (top == {"metadata", "entries"} and (not inner or "uuid" in inner))


def _is_classic(member: Member) -> bool:
    return member.suffix == ".doentry" or (
        member.head.startswith("<?xml")
        and all(f"<key>{key}<" in member.head for key in ("Creation Date", "Entry Text"))
    )


def _with_media(text: str, item: Item) -> tuple[str, dict[str, list[str]]]:
    """The text with a Markdown link for each media file, and for each linked name the stems that its file may have.

    A name comes from the entry alone, so that the text is the same with or without the files."""
    markers, names = dict[str, tuple[str, str]](), dict[str, list[str]]()
    for key, (kind, usual) in _LISTS.items():
        for medium in objects(item.get(key)):
            identifier = label(medium.get("identifier"))
            stems = [stem.lower() for stem in labels([medium.get("md5"), identifier])]
            if stems:
                extension = label(medium.get("type")).lower()
                name = _file_name(f"{stems[0]}.{extension if extension.isalnum() else usual}")
                markers[identifier or name], names[name] = (kind, name), stems
    unlinked = dict(markers)

    def marker(link: re.Match[str]) -> str:
        unlinked.pop(link["id"], None)
        unlisted = _LINKED_AS.get((link["kind"] or "").lower(), "Photo"), _file_name(link["id"])
        kind, name = markers.get(link["id"], unlisted)
        names.setdefault(name, [link["id"].lower()])
        return f"![{kind}]({name}) {link['caption']}".rstrip()

    text = _LINK.sub(marker, text)
    return paragraphs(text, *(f"![{kind}]({name})" for kind, name in unlinked.values())), names


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]", "_", text)


def _rich_text(item: Item) -> str:
    with suppress(ValueError, RecursionError):
        for document in objects(json.loads(words(item, "richText"))):
            return "".join(words(run, "text") for run in objects(document.get("contents")))
    return ""


def _renamed(classic: object) -> Item:
    """A Day One Classic item with the keys that the JSON export has."""
    plain = {key.replace(" ", "").lower(): value for item in objects(classic) for key, value in item.items()}
    return {_CLASSIC.get(key, key): value for key, value in plain.items()}


FORMAT = Format.by_file("dayone", "Day One", lambda member: _is_journal(member) or _is_classic(member), read)
