"""Reads a JSON list of entries, whatever its fields are called. One that has no other place joins the text."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from diary.access import scopes
from diary.errors import BadInput, did_you_mean, quoted
from diary.journal import imports as entries
from diary.kinds.import_run import Run
from integrations.formats.dates import Dates, clock, day_of, instant, is_date, zone_named
from integrations.formats.diaries.reading import EMPTY, is_set, labels, paragraphs
from integrations.formats.diaries.rich_text import without_html
from integrations.formats.records import Options, Writing
from integrations.formats.source import FormatError, Member, shown

TITLE = "a JSON list of entries"

# Names are compared in lower case, without their separators.
_DATE = "date datum datetime entrydate day den timestamp createdat created creationdate createddate when time".split()
_DATE += "createdon createdtime timecreated writtenat published publishedat ts".split()
_TITLE = "title název nazev subject heading headline nadpis titel".split()
_TEXT = "content text body entry note notes description message markdown zápis zapis poznámka obsah".split()
_TEXT += "html contenthtml plaintext entrytext textcontent journal journalentry diary thoughts story post".split()
_TEXT += "comment záznam poznamka eintrag inhalt notiz".split()
_TAGS = "tags tag labels categories štítky stitky".split()
_BOOKKEEPING = re.compile(r"u?u?id|guid|(?:last)?(?:updated|modified|edited)(?:at|date|on)?|version")
_OPENING = re.compile(r'\s*(?:\[\s*\{|\{.*?"\s*:\s*\[\s*\{)', re.DOTALL)
_BY_DAY = re.compile(r'\s*\{\s*(?:"\w+"\s*:\s*\{\s*)?"\d{4}-\d\d-\d\d[^"]{0,25}"\s*:\s*["{\[]')
_DELETED = re.compile(r"(?:is)?(?:trash(?:ed)?|deleted)(?:notes|entries|items)?")

_Fields = dict[str, tuple[str, Any]]
"""By each field's plain name, that as it was written and its value."""


def recognises(member: Member) -> bool:
    head = member.head
    written = re.findall(r'"([^"\n]{1,40})"\s*:', head)
    keys = {_plain(re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), key)) for key in written}
    if (by_day := _BY_DAY.match(head)) and (by_day[0][-1] == '"' or not keys.isdisjoint(_TEXT)):
        return True
    by_lines = member.suffix in (".jsonl", ".ndjson") or re.match(r"\s*\{.*\}\s*\n\s*\{", head)
    has_both = not keys.isdisjoint(_TEXT) and (not keys.isdisjoint(_DATE) or any("date" in key for key in keys))
    return bool(_OPENING.match(head)) and has_both and "chatmessages" not in keys and not (by_lines and head[0] != "[")


def read(run: Run, member: Member, options: Options) -> None:
    items = {member.place(f"entry {number}"): item for number, item in enumerate(_items(member), 1)}
    fields = {place: _fields(item) for place, item in items.items() if isinstance(item, dict)}
    written = ((place, str(found[name][1])) for place, found in fields.items() if (name := _date_field(found)))
    dates = Dates.settled(written, options)
    for place in items:
        try:
            if place not in fields:
                raise FormatError("It is not a JSON object.")
            item = _entry(run, place, fields[place], dates, options)
        except (BadInput, FormatError) as error:
            run.report.skip(place, error)
        else:
            run.queue(entries.store, item, len(item.entry.content))


def _items(member: Member) -> list[Any]:
    """The file's list, or every list of objects in the object that it holds."""
    try:
        data = json.loads(member.text(), strict=False)
    except (ValueError, RecursionError) as error:
        where = f" on line {error.lineno} ({error.msg})" if isinstance(error, json.JSONDecodeError) else ""
        raise FormatError(f"The JSON is damaged or cut short{where}. Mend it, or export it again.") from None
    return list(_listed(data))


def _listed(data: object) -> Iterator[Any]:
    if isinstance(data, list):
        yield from data
    elif isinstance(data, dict) and _date_field(fields := _fields(data)) and fields.keys() & _TEXT:
        yield data
    elif isinstance(data, dict):
        for key, value in data.items():
            if is_date(key) and not key.isdigit():
                for each in value if isinstance(value, list) else [value]:
                    yield {"date": key} | (each if isinstance(each, dict) else {"text": each})
            elif isinstance(value, dict) or (isinstance(value, list) and any(isinstance(each, dict) for each in value)):
                deleted = {"deleted": True} if _DELETED.fullmatch(_plain(key)) else {}
                yield from (each | deleted if isinstance(each, dict) else each for each in _listed(value))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _fields(item: dict[str, Any]) -> _Fields:
    fields: _Fields = {}
    for name, value in item.items():
        if value not in (None, "", [], {}):
            fields[name if _plain(name) in fields else _plain(name)] = name, value
    return fields


def _date_field(fields: _Fields) -> str | None:
    others = (name for name, (_, value) in fields.items() if "date" in name and is_date(str(value)))
    return next((name for name in (*_DATE, *others) if name in fields and not _BOOKKEEPING.fullmatch(name)), None)


def _entry(run: Run, place: str, fields: _Fields, dates: Dates, options: Options) -> entries.ImportedEntry:
    def taken(*names: str) -> list[Any]:
        return [fields.pop(name)[1] for name in names if name in fields]

    if any(value is True for value in taken(*filter(_DELETED.fullmatch, list(fields)))):
        raise FormatError("It was deleted in its app.")
    at = _moment(fields, dates, options)
    scope, restricted = next(iter(taken("scope")), None), next(iter(taken("restricted")), None)
    if not isinstance(scope, str | None) or not isinstance(restricted, bool | None):
        raise BadInput('"scope" must be text, and "restricted" true or false.')
    if scope:
        scopes.check_name(scope)
    if any(map(is_set, taken("private", "isprivate"))):
        restricted = True
    for name, (written, _) in fields.items():
        # A mistyped "restricted" or "scope" would open the entry to the wrong readers.
        if hint := did_you_mean(name, ("restricted", "scope"), cutoff=0.82):
            raise BadInput(f"Unknown field {quoted(written)}.{hint}")
    named = (each for value in taken(*_TAGS) for each in (value if isinstance(value, list) else [value]))
    names = (each.get("name", each) if isinstance(each, dict) else each for each in named)
    tags = [tag for name in names for tag in _in_words(name).split(",")]
    prose = list(dict.fromkeys(without_html(_in_words(value, "\n\n")) for value in taken(*_TITLE, *_TEXT)))
    rest = [f"{name}: {_in_words(value)}" for key, (name, value) in fields.items() if not _BOOKKEEPING.fullmatch(key)]
    if not (text := paragraphs(*prose, "\n".join(rest))):
        raise FormatError(EMPTY)
    return entries.from_writing(run, Writing(place, at, text, labels(tags)), "import", scope, restricted)


def _moment(fields: _Fields, dates: Dates, options: Options) -> datetime | date:
    """Take the date, the time and the zone out of the fields."""
    if not (name := _date_field(fields)):
        raise FormatError("It has no date.")
    value, zone = str(fields.pop(name)[1]), zone_named(str(fields.get("timezone", ("", ""))[1]))
    if zone:
        del fields["timezone"]
    try:
        at = instant(value, zone or options.zone) or dates.moment(value)
        if not isinstance(at, datetime) and (name := next((n for n in ("time", "čas", "cas") if n in fields), None)):
            with suppress(FormatError):
                at = datetime.combine(day_of(at), clock(str(fields[name][1])))
                del fields[name]
        if not isinstance(at, datetime):
            return at
        # UTC is what machines write, and says nothing of where the writer was.
        if at.utcoffset() == timedelta(0):
            return at.astimezone(zone or options.zone)
        return at if at.tzinfo else at.replace(tzinfo=zone)
    except (ValueError, OverflowError, OSError):
        raise FormatError(f"The date {shown(value)} is out of range.") from None


def _in_words(value: object, between: str = ", ") -> str:
    if isinstance(value, list):
        return between.join(_in_words(each) for each in value)
    if isinstance(value, dict):
        return between.join(f"{name}: {_in_words(each)}" for name, each in value.items() if each is not None)
    return value if isinstance(value, str) else json.dumps(value)
