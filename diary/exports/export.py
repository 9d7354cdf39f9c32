"""Chooses an export's format and whose data it holds, and writes it."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from datetime import date, timedelta
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from icalendar import Calendar, Event

from diary import records
from diary.access import scopes
from diary.access.caller import Caller, Level
from diary.agenda import feed, items, schedule
from diary.dates.arguments import parse_range
from diary.errors import BadInput
from diary.exports import destination, markdown, spreadsheet
from diary.exports.destination import Destination
from diary.facts import cards
from diary.home import Home
from diary.journal import calendar
from diary.journal.kinds import NOTES
from diary.kinds import lines
from diary.kinds.kind import View
from diary.store.tables import day_notes
from diary.words import one_line

Format = Literal["jsonl", "markdown", "csv", "ical", "pdf"]

_ENDINGS: dict[str, Format] = {".jsonl": "jsonl", ".csv": "csv", ".ics": "ical", ".pdf": "pdf"}
# JSON allows these as they are, but many programs end a line at them.
_LINE_ENDS = {ord(end): f"\\u{ord(end):04x}" for end in "\x85\u2028\u2029"}


def write_export(
    home: Home, caller: Caller, path: Path, kind: Format | None, scope: str | None, since: str = "", until: str = ""
) -> Destination:
    """Write an export to `path`. With `scope`, it holds exactly what that scope's secret can read."""
    caller.require_privilege("export")
    by_ending = _ENDINGS.get(path.suffix.lower())
    kind = kind or by_ending or "jsonl"
    if by_ending not in (None, kind):
        raise BadInput(f"A name that ends in {path.suffix} does not fit the format {kind}. Change one of them.")
    if kind == "markdown" and path == destination.STDOUT:
        raise BadInput("The Markdown export is many files. Name a folder or a zip.")
    if (since or until) and kind != "pdf":
        raise BadInput("--since and --until are for the book. Leave them out, or add --format pdf.")
    write = _book(home, since, until) if kind == "pdf" else _WRITERS[kind]
    if scope is not None:
        if kind == "csv":
            raise BadInput("Health data is the owner's alone, and belongs to no scope. Leave --scope out.")
        if not scope:
            raise BadInput("--scope needs a name. See `recall scope list`.")
        caller = Caller(Level.SCOPED, scope)
    # One at a time, since each clears away the unfinished export that it finds in its place.
    unlocked = path == destination.STDOUT or home.db.read_only
    with nullcontext() if unlocked else home.db.lock("export"), home.db.read() as conn:
        scopes.require_known(conn, scope)
        with destination.opened(path, single=by_ending is not None or kind == "pdf") as to:
            write(View(home, caller, conn), to)
    return to


def write_book(home: Home, caller: Caller, file: IO[bytes], since: str, until: str) -> None:
    """Write the book of what `caller` may read to an open file."""
    write = _book(home, since, until)
    # One at a time, for the memory that each takes.
    with home.db.lock("book"), home.db.read() as conn:
        write(View(home, caller, conn), Destination(lambda name: nullcontext(file), single=True))


def _book(home: Home, since: str, until: str) -> Callable[[View, Destination], None]:
    first, last = parse_range(since, until, home.now())
    try:
        from diary.exports.book import binding
    except ModuleNotFoundError as error:
        raise BadInput(
            f"The book needs the extra `pdf`, and {error.name} is not installed. "
            "In Recall's folder, run `pip install -c constraints.txt '.[pdf]'`."
        ) from None
    return partial(binding.write, first=first or date.min, last=last or date.max)


def write_jsonl(view: View, to: Destination) -> None:
    """Write everything as JSON Lines, with attachments. Importing it into an empty home gives the same data."""

    def texts() -> Iterator[str]:
        yield json.dumps(lines.HEADER) + "\n"
        for line in (line for kind in records.KINDS if kind.lines for line in kind.export(view)):
            to.counts[line["type"]] += 1
            text = json.dumps(line, ensure_ascii=False, default=lambda moment: moment.isoformat())
            yield (text if text.isascii() else text.translate(_LINE_ENDS)) + "\n"

    to.write(lines.FILE, texts())
    for sha256, (source, name) in view.files.items():
        ending = PurePosixPath(name).suffix.lower()
        to.copy(f"{lines.FILES}/{sha256}{ending if ending[1:].isalnum() and len(ending) < 10 else ''}", source(), name)


def write_ical(view: View, to: Destination) -> None:
    """Write iCalendar: an all-day event for each plan, and then the agenda and birthdays."""
    plans = Calendar()
    plans.add("prodid", "-//Recall//Plans//EN")
    plans.add("version", "2.0")
    for note in NOTES.by_day(view, calendar.CURRENT, day_notes.c.kind == "plan"):
        event = Event()
        # The same after an edit, so that a calendar that imports it again updates the event.
        event.add("uid", f"{note.day}-{hashlib.sha256(note.audience.label.encode()).hexdigest()[:16]}@recall")
        event.add("dtstamp", note.saved_at)
        event.add("dtstart", note.day)
        if note.day < date.max:
            event.add("dtend", note.day + timedelta(1))
        text = "".join(c for c in note.content.replace("\r\n", "\n").replace("\r", "\n") if c >= " " or c in "\n\t")
        event.add("summary", one_line(text.strip().partition("\n")[0], 100))
        event.add("description", text)
        event.add("transp", "TRANSPARENT")
        if note.audience.restricted:
            event.add("class", "PRIVATE")
        plans.add_component(event)
        to.counts["plan"] += 1
    now = view.home.now()
    everyone = cards.shown(cards.load(view.conn, view.caller, None, now.date()))
    reminders, birthdays = items.load(view.conn, view.caller, items.LIVE), [*schedule.birthday_series(everyone)]
    feed.add_events(plans, [*reminders, *birthdays], now, marking=True)
    to.counts += Counter(reminder=len(reminders), birthday=len(birthdays))
    to.write("plans.ics", [plans.to_ical().decode()])


_WRITERS = {"jsonl": write_jsonl, "markdown": markdown.write, "csv": spreadsheet.write, "ical": write_ical}
