"""Daylio: the CSV export and the `.daylio` backup, which give the same text for the same entry.

Importing both the backup and the CSV adds an entry twice if it has scales, or a mood in an unknown language.
"""

import base64
import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from statistics import fmean

from integrations.formats.dates import Dates, clock, day_of
from integrations.formats.diaries.reading import (
    EMPTY,
    Item,
    check_text,
    label,
    labels,
    objects,
    paragraphs,
    read_object,
    words,
)
from integrations.formats.records import (
    Format,
    Measured,
    Media,
    Options,
    Record,
    Remark,
    Writing,
    attempt,
    each_file,
    left_out,
)
from integrations.formats.source import FormatError, Member, Source, shown
from integrations.formats.table import Row, Table, find_table

# The built-in moods, best first.
_MOODS = {
    "en": ("rad", "good", "meh", "bad", "awful"),
    "it": ("alla grande", "bene", "così così", "male", "malissimo"),
    "fr": ("super", "bien", "mouais", "mauvais", "horrible"),
    "de": ("super", "gut", "ok", "schlecht", "lausig"),
}
# By a mood's group in a backup, where 1 is best.
_LEVELS = {"1": 5, "2": 4, "3": 3, "4": 2, "5": 1}
_COLUMNS = {"full_date", "year", "date", "weekday", "time", "mood", "activities", "scales", "note_title", "note"}
_BACKUP_KEYS = re.compile(rb'\s*\{.*"(?:dayEntries|customMoods|daysInRowLongestChain)"', re.DOTALL)
_EMPHASIS = re.compile(r"<(b|strong|i|em|s|strike)>([^<>\n]*)</\1>", re.IGNORECASE)
_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "s": "~~", "strike": "~~"}
# Only what Daylio's editor writes, since older notes are plain text in which `<` is just a character.
_ELEMENT = re.compile(
    r"<(/?)(br|p|div|ul|ol|li|b|strong|i|em|u|s|strike|span|font)(?:\s+[\w-]+=[^<>]*|\s*/?)>", re.IGNORECASE
)
_BREAKS = {"br": "\n", "/p": "\n", "div": "\n", "li": "\n- ", "/ul": "\n", "/ol": "\n"}


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    tables = {member: table for member in members if (table := find_table(member, _is_header))}
    orders = {member: Dates.settled(_cells(table, "full_date"), options) for member, table in tables.items()}
    moods = _Moods(options.moods)

    def file(member: Member) -> Iterator[Record]:
        if member in tables:
            return _export(tables[member], orders[member], moods)
        return _backup(member, {file.path.stem: file for file in source.members}, moods)

    yield from each_file(members, file)
    yield from moods.records()


@dataclass
class _Moods:
    given: Mapping[str, int]
    levels: dict[tuple[datetime | date, str], tuple[str, int | None]] = field(default_factory=dict)
    """A place and a level, by local time and name, so that an entry in two files counts once."""

    def add(self, writing: Writing, name: str, level: int | None) -> None:
        at = writing.at.replace(tzinfo=None) if isinstance(writing.at, datetime) else writing.at
        level = self.given.get(name.casefold(), level)
        if name and (level or (at, name) not in self.levels):
            self.levels[at, name] = writing.place, level

    def records(self) -> Iterator[Record]:
        days, unknown = defaultdict[date, list[tuple[str, int]]](list), set[str]()
        for (at, name), (place, level) in self.levels.items():
            if level:
                days[day_of(at)].append((place, level))
            else:
                unknown.add(name)
        for day, known in days.items():
            yield Measured(known[0][0], day, {"mood": round(fmean(level for _, level in known), 2)})
        if unknown:
            yield Remark(
                f"These moods keep their names but have no level: {', '.join(map(shown, sorted(unknown)[:50]))}"
                f"{' and more' if len(unknown) > 50 else ''}. To count one in the mood metric, import again with "
                "--mood NAME=LEVEL, from 1 (worst) to 5 (best)."
            )


def _is_header(names: Sequence[str]) -> bool:
    """Whether these are Daylio's columns. Someone may have deleted one or two in a spreadsheet."""
    known = _COLUMNS.intersection(names)
    dated = "full_date" in known or known >= {"year", "date", "weekday", "activities"}
    return dated and "mood" in known and len(known) >= 4


def _cells(table: Table, column: str) -> Iterator[tuple[str, str]]:
    """A column's cells with their places. A fault is left to be reported when the rows are read."""
    with suppress(FormatError):
        yield from table.written(column)


def _export(table: Table, dates: Dates, moods: _Moods) -> Iterator[Record]:
    used = {label(name).casefold() for _, name in _cells(table, "mood")}
    # One language a file: beside `good` and `bad`, `ok` is a mood of the writer's own, not the German one.
    built_in = max(_MOODS.values(), key=lambda names: len(used.intersection(names)))
    levels = dict(zip(built_in, _LEVELS.values(), strict=True))
    for row in table.rows():
        yield from attempt(row.place, _row, row, dates, moods, levels)


def _row(row: Row, dates: Dates, moods: _Moods, levels: Mapping[str, int]) -> list[Record]:
    written = row["full_date"] if "full_date" in row.cells else f"{row['date']} {row['year']}"
    at, remarks = dates.moment(written), []
    others = [f"{name}: {row[name]}" for name in row.cells if name not in _COLUMNS and row[name]]
    if row["time"]:
        try:
            at = datetime.combine(dates.day(written), clock(row["time"]))
        except FormatError:
            others.append(f"Time: {row['time']}")
            remarks.append(
                Remark("A Daylio entry whose time cannot be read stands at noon, with the time in its text.")
            )
    if row.extra:
        remarks.append(Remark(f"{row.place} has more cells than the header. Their text is added to the note."))
    note = ", ".join(cell.strip() for cell in (row["note"], *row.extra) if cell.strip())
    activities = labels(row["activities"].split("|"))
    text = _text(row["note_title"], note, label(row["mood"]), activities, [*labels(row["scales"].split("|")), *others])
    writing = Writing(row.place, at, text, activities)
    moods.add(writing, label(row["mood"]), levels.get(label(row["mood"]).casefold()))
    return [writing, *remarks]


def _is_backup(member: Member) -> bool:
    start = "".join(member.head.split()) if member.head.lstrip().startswith("e") else ""
    with suppress(ValueError):
        if _BACKUP_KEYS.match(base64.b64decode(start[: len(start) // 4 * 4], validate=True)):
            return True
    return member.path.name == "backup.daylio"


def _backup(member: Member, files: Mapping[str, Member], moods: _Moods) -> Iterator[Record]:
    try:
        backup = json.loads(base64.b64decode(member.text() + "=="), strict=False)
        entries = backup["dayEntries"] + []
    except (ValueError, RecursionError, LookupError, TypeError):
        raise FormatError("This Daylio backup is damaged or cut short. Export it again.") from None
    kinds, tags, assets = (
        {label(item.get("id")): item for item in objects(backup.get(key))} for key in ("customMoods", "tags", "assets")
    )
    settings = {label(item.get("key")): label(item.get("value")) for item in objects(backup.get("prefs"))}
    built_in = dict(zip(_LEVELS, _MOODS.get(settings.get("PRESELECTED_LANG", "")[:2], _MOODS["en"]), strict=True))
    missing = []

    def entry(place: str, item: Item) -> Iterator[Record]:
        at, kind = _moment(item), kinds.get(label(item.get("mood")), {})
        group = label(kind.get("mood_group_id"))
        mood = label(kind.get("custom_name")) or built_in.get(group, "")
        activities = labels([tags.get(tag, {}).get("name") for tag in labels(item.get("tags"))])
        text = _text(words(item, "note_title"), words(item, "note"), mood, activities)
        # The text does not mention them, or it would differ from the CSV's.
        media = []
        for key in labels(item.get("assets")):
            checksum = label(assets.get(key, {}).get("checksum"))
            if file := files.get(checksum):
                extension = file.suffix or (".m4a" if assets[key].get("type") == 2 else ".jpg")
                media.append(Media(checksum + extension, file))
            else:
                missing.append(checksum or key)
        writing = Writing(place, at, text, activities, media)
        moods.add(writing, mood, _LEVELS.get(group))
        yield writing
        if not mood:
            yield Remark(f"{member.path} has entries whose mood it does not define. They come without one.")

    for number, item in enumerate(entries, 1):
        yield from read_object(member.place(f"entry {number}"), item, entry)
    yield from left_out("Media that Daylio lists but the backup lacks", missing)
    for what in ("goals", "milestones", "scales"):
        if backup.get(what):
            yield Remark(f"The {what} in Daylio's backup are left out.")


def _moment(item: Item) -> datetime:
    zone = None
    with suppress(ValueError, OverflowError):
        zone = timezone(timedelta(minutes=int(label(item.get("timeZoneOffset"))) // 60_000))
    with suppress(ValueError, OverflowError, OSError):
        if "year" not in item and zone:
            return datetime.fromtimestamp(int(label(item.get("datetime"))) // 60_000 * 60, zone)
        year, month, day, hour, minute = (
            int(label(item.get(key))) for key in ("year", "month", "day", "hour", "minute")
        )
        # January is 0.
        return datetime(year, month + 1, day, hour, minute, tzinfo=zone)
    raise FormatError("Its year, month, day, hour and minute do not make a date.")


def _text(title: str, note: str, mood: str, activities: Sequence[str], more: Iterable[str] = ()) -> str:
    facts = [f"Mood: {mood}"] if mood else []
    if activities:
        # The two kinds of export need not agree on their order.
        facts.append(f"Activities: {', '.join(sorted(activities, key=str.casefold))}")
    text = paragraphs(title.strip(), _markdown(note).strip(), "\n".join([*facts, *more]))
    check_text(text)
    if not text:
        raise FormatError(EMPTY)
    return text


def _markdown(note: str) -> str:
    def emphasised(match: re.Match[str]) -> str:
        mark, inner = _MARKS[match[1].lower()], match[2].strip()
        return match[2].replace(inner, f"{mark}{inner}{mark}", 1) if inner else match[2]

    note = _EMPHASIS.sub(emphasised, note.replace("&nbsp;", " "))
    note = _ELEMENT.sub(lambda match: _BREAKS.get(match[1] + match[2].lower(), ""), note)
    return re.sub(r"&#?\w{1,30};", lambda match: html.unescape(match[0]), note)


FORMAT = Format.by_file("daylio", "Daylio", lambda file: _is_backup(file) or find_table(file, _is_header), read)
