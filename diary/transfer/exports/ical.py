"""Plans as iCalendar: one all-day event for each."""

import hashlib
from datetime import date, timedelta

from icalendar import Calendar, Event

from diary.journal import calendar
from diary.journal.kinds import NOTES
from diary.kinds.kind import View
from diary.store.tables import day_notes
from diary.transfer.exports.destination import Destination
from diary.words import one_line


def write(view: View, to: Destination) -> None:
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
    to.write("plans.ics", [plans.to_ical().decode()])
