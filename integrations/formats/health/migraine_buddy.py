"""Migraine Buddy's CSV, which holds a table of health events and below it a table of attacks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta, timezone
from itertools import takewhile

from integrations.formats.dates import Dates, day_of
from integrations.formats.health.figures import dated
from integrations.formats.records import Format, Migraine, Options, Record, Remark, Writing, attempt, kinds_left_out
from integrations.formats.source import Member, Source, shown
from integrations.formats.table import MISSING, Numbers, Row, find_table, is_number

_OFFSETS = ("start_utc_offset_(min)", "end_utc_offset_(min)")
_NOT_IN_NOTES = {"#", "started", "lasted", "geohash", "pain_level", "notes"}
_PLACEHOLDERS = {"no medication", "no relief", "no reliefs", *MISSING}
# A log shows and searches only so much, with the attack's other columns after it.
_LOG_CHARS = 2_500
_LENGTH = re.compile(r"(?:(\d{1,3}) ?d[a-z]*,? ?)?(?:(\d{1,4}) ?h[a-z]*,? ?)?(?:(\d{1,5}) ?m[a-z]*)?")
_AS_CLOCK = re.compile(r"()(\d{1,3}):(\d\d)(?::\d\d)?")


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    dropped = Counter[str]()
    for events, attacks, dates in [_tables(member, options) for member in members]:
        for rows, reader in ((events, _event), (attacks, _attack)):
            for row in rows:
                yield from attempt(row.place, reader, row, dates)
        dropped["Geohash"] += sum(bool(row["geohash"]) for row in attacks)
    yield from kinds_left_out("since it tells where you were", dropped)


def _is_attacks(names: Sequence[str]) -> bool:
    return {"started", "lasted"} <= set(names) and ("#" in names or "pain_level" in names)


def _is_events(names: Sequence[str]) -> bool:
    return {"date", "time_period", "description"} <= set(names)


def _is_export(member: Member) -> bool:
    if find_table(member, _is_attacks):
        return True
    return bool(find_table(member, _is_events) and find_table(member, _is_attacks, anywhere=True))


def _tables(member: Member, options: Options) -> tuple[list[Row], list[Row], Dates]:
    """The rows of events, the rows of attacks, and how their dates read."""
    events, attacks = find_table(member, _is_events), find_table(member, _is_attacks, anywhere=True)
    rows = takewhile(
        lambda row: not {"started", "lasted"} <= {cell.strip().lower() for cell in (*row.cells.values(), *row.extra)},
        events.rows() if events and attacks and events.line < attacks.line else (),
    )
    # A row of one cell is a heading, or the sentence that stands in for an empty table.
    above, below = [row for row in rows if sum(map(bool, row.cells.values())) > 1], [*attacks.rows()] if attacks else []
    written = [(row.place, row["started"]) for row in below] + [(row.place, row["date"]) for row in above]
    return above, below, Dates.settled(written, options)


def _event(row: Row, dates: Dates) -> Iterator[Record]:
    title = row["description"] + (f" ({row['time_period']})" if row["time_period"] else "")
    words = "\n\n".join(filter(None, [title.strip(), ", ".join(filter(None, [row["notes"], *row.extra]))]))
    yield Writing(row.place, dated(dates.moment(row["date"])), words, private=True)


def _attack(row: Row, dates: Dates) -> Iterator[Record]:
    start = dated(dates.moment(row["started"]))
    first = day_of(start)
    length, written = _length(row["lasted"]), row["pain_level"]
    pain = Numbers().value(written) if is_number(written) else None
    words, said = ", ".join(filter(None, [row["notes"], *row.extra])), [_timing(row, start, length)]
    if len(words) > _LOG_CHARS:
        yield Writing(row.place, start, words, private=True)
        words = "Its notes are in a diary entry of that day."
    if written.casefold() not in MISSING and (pain is None or not 0 <= pain <= 10):
        pain = None
        said.append(f"Pain level as written: {written}")
        yield Remark(
            f"{row.place}: the pain level {shown(written)} is not from 0 to 10, so the attack has no severity."
        )
    said += [
        f"{column.replace('_', ' ').capitalize()}: {', '.join(listed)}"
        for column in row.cells
        if column not in _NOT_IN_NOTES
        and not (column in _OFFSETS and _offset(row[column]) is not None)
        and (listed := _listed(row[column]))
    ]
    medicines = [name for column in row.cells if column.endswith("_medication") for name in _listed(row[column])]
    last = _last_day(row, start, length) if isinstance(start, datetime) and length else first
    yield Migraine(
        row.place,
        first,
        last if last > first else None,
        began=start.time() if isinstance(start, datetime) else None,
        severity=pain,
        scale=None if pain is None else 10,
        medication=", ".join(dict.fromkeys(medicines)) or None,
        notes="\n".join(filter(None, [words, *(f"{line}." for line in said if line)])) or None,
    )


def _listed(cell: str) -> list[str]:
    return [name for part in cell.split(",") if (name := part.strip()).casefold().rstrip(".") not in _PLACEHOLDERS]


def _length(cell: str) -> timedelta | None:
    line = " ".join(cell.partition("\n")[0].lower().split())
    if not line or not (match := _LENGTH.fullmatch(line) or _AS_CLOCK.fullmatch(line)):
        return None
    days, hours, minutes = (int(part or 0) for part in match.groups())
    return timedelta(days, hours=hours, minutes=minutes)


def _offset(cell: str) -> timedelta | None:
    minutes = Numbers().value(cell) if is_number(cell) else None
    return timedelta(minutes=round(minutes)) if minutes is not None and abs(minutes) < 24 * 60 else None


def _last_day(row: Row, start: datetime, length: timedelta) -> date:
    before, after = (_offset(row[column]) for column in _OFFSETS)
    moved = after - before if before is not None and after is not None else timedelta()
    # An attack that ends at midnight does not reach the next day.
    return (start + length + moved - timedelta(seconds=1)).date()


def _timing(row: Row, start: date, length: timedelta | None) -> str:
    parts = []
    if isinstance(start, datetime):
        offset = _offset(row[_OFFSETS[0]])
        parts.append(f"began at {start:%H:%M}" + ("" if offset is None else f" ({timezone(offset)})"))
    if length is not None:
        hours, minutes = divmod(length // timedelta(minutes=1), 60)
        parts += [f"lasted {hours}h {minutes:02}m", " ".join(row["lasted"].partition("\n")[2].split())]
    elif row["lasted"].casefold() not in MISSING:
        parts.append(f"lasted: {' '.join(row['lasted'].split())}")
    said = ", ".join(filter(None, parts))
    return said[:1].upper() + said[1:]


FORMAT = Format.by_file("migraine_buddy", "Migraine Buddy", _is_export, read)
