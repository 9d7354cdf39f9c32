"""How agenda items read in a reply and in the terminal."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from diary.agenda import repeats, schedule
from diary.agenda.item import Item, Mark, Occurrence
from diary.agenda.items import TEXT_CHARS, Change
from diary.facts.card import added_by
from diary.journal.wording import fitting, inert
from diary.words import one_line

LINE_CHARS = 200


def line(each: Occurrence, width: int = LINE_CHARS, *, dated: bool = True) -> str:
    """Word an occurrence, such as "Thu 2026-03-05 18:00 Rehearsal (#3, weekly)"."""
    day, clock = f"{each.day:%a} {each.day}" if dated else "", f"{each.clock:%H:%M}" if each.clock else ""
    notes = ", ".join([f"#{each.item.id}", *remarks(each)]) if each.item else ""
    return inert(" ".join(filter(None, [day, clock, one_line(each.content, width), notes and f"({notes})"])))


def remarks(each: Occurrence) -> list[str]:
    """List an occurrence's repeat, its state and where it comes from, as far as they are not the usual."""
    if not (item := each.item):
        return []
    origin = f"scope {item.audience.scope}" if item.audience.scope else "added by an agent" if item.by_guest else ""
    said = item.repeat and repeats.in_words(item.repeat), each.state != "open" and each.state, origin
    return [words for words in said if words]


def block(title: str, found: Sequence[Occurrence], room: int, *, dated: bool = True) -> str:
    """Word occurrences under a title, a line each, and say how many did not fit in `room`."""
    lines = fitting((line(each, dated=dated) for each in found), "\n", room)
    more = [f"({len(found) - len(lines):,} more: diary_day action=agenda)"] if len(lines) < len(found) else []
    return "\n".join([f"{title}:", *lines, *more]) if found else ""


def agenda(seen: schedule.Agenda) -> list[str]:
    """Word an agenda as lines, with each item's whole text."""

    def part(title: str, found: Sequence[Occurrence]) -> list[str]:
        # A series has its whole text once.
        widths = (LINE_CHARS if each.uid in told else told.setdefault(each.uid, TEXT_CHARS) for each in found)
        return [title, *map(line, found, widths)] if found else []

    told: dict[str, int] = {}
    span = f"from {seen.first:%A} {seen.first} to {seen.last:%A} {seen.last}"
    coming = part(f"Agenda {span}:", seen.coming) or [f"Nothing is on the agenda {span}."]
    return [*part("Overdue:", seen.overdue), *coming, *part("Later:", seen.later)]


def notice(each: Occurrence, today: date) -> str:
    """Word an occurrence for a notification. One of an earlier day has its date."""
    day, clock = f"{each.day:%a} {each.day}" if each.day != today else "", f"{each.clock:%H:%M}" if each.clock else ""
    return " ".join(filter(None, [day, clock, one_line(each.content, LINE_CHARS)]))


def title(item: Item, today: date) -> str:
    """Word the line above a search result."""
    said = [f"{'from ' if item.repeat else ''}{item.day}{f' {item.clock:%H:%M}' if item.clock else ''}"]
    if item.repeat:
        following = None if item.cancelled else item.next_day(today)
        said += [repeats.in_words(item.repeat), f"next {following}" if following else "ended"]
    said += ["cancelled"] if item.cancelled else ["done"] if item.done else []
    said += [added_by(item.audience.scope)] if item.by_guest else []
    return f"Reminder #{item.id} ({', '.join([*said, item.audience.label])})"


def saved(item: Item, now: datetime) -> str:
    """Say when an item that was added or changed is due, and who can read it."""
    today = now.date()
    day = item.next_day(today) if item.repeat else item.day
    when = _when(item, day or item.day, today)
    if item.repeat:
        when += f", repeating {repeats.in_words(item.repeat)}"
    elif schedule.occurrence(item, item.day, now).state == "overdue":
        when += ", which has passed, so it is overdue"
    lines = [f"Reminder #{item.id} saved for {when}: {_text(item)}"]
    if past := item.past:
        span = f"from {past.day} to {repeats.end(past.repeat or '')}"
        lines.append(f"Its days {span} stay as they were, with their ticks, as reminder #{past.id}, which has ended.")
    for each in schedule.days_of(item, now):
        if each.state == "overdue":
            lines.append(f"Its day {_when(item, each.day, today)} has passed, so that one is overdue until it is done.")
    return "\n".join([*lines, f"Visible to {item.audience.readers}."])


def marked(change: Change, what: Mark, undone: bool, today: date) -> str:
    """Say what became of an item, or of one day of a series."""
    item = change.item
    which = f" for {change.day:%A} {change.day}" if item.repeat and change.day else ""
    series = ", with all its repeats" if item.repeat and not change.day else ""
    state = ("was not" if undone else "was already") if change.already else "is no longer" if undone else "is"
    said = f"Reminder #{item.id} {state} {what}{which}{series}: {_text(item)}"
    following = item.repeat and not item.cancelled and item.next_day(today)
    hint = " To mark another day, give its date." if change.already else ""
    return f"{said}\nNext: {_when(item, following, today)}.{hint}" if following else said


def item_json(item: Item) -> dict[str, Any]:
    timing = {"date": item.day, "time": item.clock and f"{item.clock:%H:%M}", "repeat": item.repeat}
    state = "cancelled" if item.cancelled else "done" if item.done else "open"
    return {"kind": "reminder", "id": item.id, "content": item.content, **timing, "state": state, **vars(item.audience)}


def occurrence_json(each: Occurrence) -> dict[str, Any]:
    about = item_json(each.item) if each.item else {"kind": "birthday", "content": each.content}
    return about | {"date": each.day, "state": each.state}


def _text(item: Item) -> str:
    return " ".join(item.content.split())


def _when(item: Item, day: date, today: date) -> str:
    near = {0: " (today)", 1: " (tomorrow)"}.get((day - today).days, "")
    return f"{day:%A} {day}{f' {item.clock:%H:%M}' if item.clock else ''}{near}"
