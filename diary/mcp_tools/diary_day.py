"""`diary_day`, the calendar and the agenda, and `diary_time`, the time where the owner is."""

import re
from datetime import date as Date
from datetime import timedelta
from functools import partial
from typing import get_args

from diary import limits
from diary.agenda import items, schedule
from diary.agenda import wording as agenda_wording
from diary.agenda.item import Mark
from diary.dates.arguments import parse_day, parse_span
from diary.errors import BadInput, quoted
from diary.health import summary
from diary.health import wording as health_wording
from diary.journal import calendar, listing, wording
from diary.journal.calendar import NoteKind
from diary.mcp_tools.toolkit import Call, Param, Tool
from diary.overview import day as days
from diary.words import counted, minute, one_line

ENTRIES_A_PAGE = 40
NOTES_CHARS = 8_000
HEALTH_CHARS = 3_000
AGENDA_CHARS = 2_000
ITEMS_A_LINE = 6


def view(call: Call, date: str = "", until: str = "", offset: int = 0, scope: str | None = None) -> str:
    day, last = days.named(call.home, call.caller, date, until, scope)
    if until or last > day:
        return _range(call, day, last, offset, scope)
    seen = days.view(call.home, call.caller, day, scope, ENTRIES_A_PAGE, offset)
    nothing = "" if any(note.kind in get_args(NoteKind) for note in seen.notes) else ", no plans and no summary"
    return _in_full(f"{wording.weekday(day)}: {counted(seen.page.total, 'entry')}{nothing}.", seen, offset)


def put(
    kind: NoteKind,
    call: Call,
    date: str = "",
    content: str = "",
    restricted: bool | None = None,
    append: bool = False,
    clear: bool = False,
    scope: str | None = None,
) -> str:
    kind, day = (kind, _day(call, date, ahead=True)) if kind == "plan" else _summarised(call, date)
    noun, named = kind.split()[-1], _named(kind, day)
    if clear:
        if content or append:
            raise BadInput(f"clear removes the {kind}, so it takes no content. To replace it, leave clear out.")
        change = calendar.clear(call.home, call.caller, kind, day, scope, restricted)
        return wording.paragraphs(
            f"The {noun} for {named} is cleared. Its history keeps: {one_line(change.note.content, 2_000)}",
            _still_open(change),
        )
    if restricted is not None and not content and not append:
        change = calendar.set_restricted(call.home, call.caller, kind, day, scope, restricted)
    else:
        if not append:
            wording.refuse_excerpt(content, "Pass append to add a line.")
            # The heading that `view` puts above the text.
            content = re.sub(
                rf"\A--- {noun.capitalize()} for {calendar.period_name(kind, day)} \(.*\) ---\n", "", content
            )
        change = calendar.put(
            call.home, call.caller, kind, day, content, append=append, scope=scope, restricted=restricted
        )
    old, new = change.previous.content if change.previous else "", change.note.content
    return wording.paragraphs(
        f"{noun.capitalize()} for {named} saved. Visible to {change.note.audience.readers}."
        + wording.removed(old, new),
        *wording.blocks([change.note], NOTES_CHARS),
        _still_open(change),
        f"It replaced this, which history keeps: {one_line(old, 2_000)}" if old not in new else None,
    )


def on_this_day(call: Call, date: str = "", offset: int = 0, scope: str | None = None) -> str:
    day = _day(call, date)
    seen = days.on_this_day(call.home, call.caller, day, scope, ENTRIES_A_PAGE, offset)
    return _in_full(
        f"{day.day} {day:%B} in the years before {day.year}: {counted(seen.page.total, 'entry')}.", seen, offset
    )


def history(call: Call, date: str = "", offset: int = 0, scope: str | None = None) -> str:
    day, last = days.named(call.home, call.caller, date, None, scope)
    kind, zone = _summary_kind(date, day, last), call.home.now().tzinfo
    listing.check_scope(call.home, call.caller, scope)
    versions = [
        f"{note.heading()}\n{wording.inert(note.content)}\n(saved {minute(note.saved_at.astimezone(zone))}; "
        + (f"replaced {minute(note.replaced_at.astimezone(zone))})" if note.replaced_at else "current)")
        for note in calendar.history(call.home, call.caller, day, scope, kind)
    ]
    if not versions:
        return f"{_named(kind, day)} has never had a {'plan or a ' if day == last else ''}summary."
    title = f"{'Plans and summaries' if day == last else 'Summaries'} of {calendar.period_name(kind, day)}"
    return wording.text_page(wording.paragraphs(f"{title}, newest first.", *versions), offset)


def remind(
    call: Call,
    content: str = "",
    date: str = "",
    repeat: str = "",
    id: int = 0,
    restricted: bool | None = None,
    scope: str | None = None,
) -> str:
    home, caller = call.home, call.caller
    if not id:
        item = items.add(home, caller, content, date, repeat, scope=scope, restricted=restricted)
    elif content.strip() in ("", items.get(home, caller, id).content):
        item = items.edit(home, caller, id, date, repeat, scope=scope, restricted=restricted)
    else:
        raise BadInput(
            "Nothing was changed: a reminder keeps its words. Add a new one without id, and cancel this one."
        )
    silent = caller.privileged and not home.config.notify_urls
    unsent = " No notification will be sent, since the config has no notifyUrls." if silent else ""
    return agenda_wording.saved(item, home.now()) + unsent


def agenda(call: Call, date: str = "", until: str = "", offset: int = 0, scope: str | None = None) -> str:
    limits.check_page(1, offset)
    lines = agenda_wording.agenda(schedule.agenda(call.home, call.caller, date, until, scope))
    shown = wording.fitting(lines[offset:], "\n")
    return wording.paragraphs("\n".join(shown), wording.more(offset, len(shown), len(lines)))


def mark(what: Mark, call: Call, id: int, date: str = "", clear: bool = False) -> str:
    change = items.mark(call.home, call.caller, id, what, date, undo=clear)
    undo = "" if clear else "\nThe same call with clear=true undoes this."
    return agenda_wording.marked(change, what, clear, call.home.now().date()) + undo


TOOL = Tool(
    name="diary_day",
    title="Calendar",
    family="diary",
    description=(
        "The user's calendar: each day's plans, summary and entries, and reminders. Use it for questions about "
        "a given day or week, and to note what is planned.\n"
        "view (default): one day in full, or with until a line a day.\n"
        "plan: set the day's plans from content. It replaces them, so pass append to add one.\n"
        "summarize: store your summary of a past day, month (2026-03) or year (2026); view it first.\n"
        "remind: add a reminder or event: content, date with any time, repeat. With id, moves it or its series.\n"
        "agenda: what is overdue and coming, with birthdays and ids.\n"
        "done, cancel: by id; date picks one day of a series; clear undoes.\n"
        "on_this_day: this date in earlier years.\n"
        "history: every version of the day's plans and summaries."
    ),
    params={
        "date": Param(str, "2026-03-05, tomorrow, Friday 18:00 (to plan or remind, the next). Default: today"),
        "content": Param(str, "The plans, summary or reminder"),
        "repeat": Param(str, "daily, weekly, monthly, yearly or an RRULE"),
        "id": Param(int, "A reminder's"),
        "restricted": Param(
            bool,
            "Owner only. Leave it out: new text is private, and an edit keeps its readers. "
            "Without content it hides or opens what is there",
        ),
        "append": Param(bool, "Add to the text already there"),
        "clear": Param(bool, "Remove the plans or the summary"),
        "until": Param(str, "Last day of a range"),
        "offset": Param(int, "Continues a cut reply"),
        "scope": Param(str, "Owner only: a collaborator's space, or * to view all entries"),
    },
    actions={
        "view": view,
        "plan": partial(put, "plan"),
        "summarize": partial(put, "summary"),
        "on_this_day": on_this_day,
        "history": history,
        "remind": remind,
        "agenda": agenda,
        "done": partial(mark, "done"),
        "cancel": partial(mark, "cancelled"),
    },
    destructive=True,
    owner_only=("restricted", "scope", "remind", "agenda", "done", "cancel", "repeat", "id"),
    reading=("view", "agenda"),
    remedies={("plan", "repeat"): "For what repeats, use action=remind."},
    agent_intro="Each day's plans, summary and entries that are open to coding agents.",
)


def now(call: Call, timezone: str = "") -> str:
    if timezone:
        call.home.travel(call.caller, timezone.strip())
    changed = " New entries are dated in this zone; earlier ones keep their day." if timezone else ""
    return f"It is {wording.clock_line(call.home.now())}.{changed}"


def _still_open(change: calendar.Change) -> str | None:
    if not change.still_open:
        return None
    unit, noun = calendar.unit_of(change.note.kind), change.note.kind.split()[-1]
    return f"The {unit} also has an open {noun}. To hide that too, pass restricted=true and no content."


def _summarised(call: Call, text: str) -> tuple[NoteKind, Date]:
    span = parse_span(text or "today", call.home.now())
    return _summary_kind(text, span.first, span.last), span.first


def _summary_kind(text: str, first: Date, last: Date) -> NoteKind:
    if kind := calendar.summary_kind(first, last):
        return kind
    raise BadInput(
        f"{quoted(text)} is more than one date: {first} to {last}. Give one day, a month (2026-03) or a year (2026)."
    )


def _named(kind: NoteKind, day: Date) -> str:
    return wording.weekday(day) if calendar.unit_of(kind) == "day" else calendar.period_name(kind, day)


def _day(call: Call, text: str, *, ahead: bool = False) -> Date:
    return parse_day(text or "today", call.home.now(), ahead=ahead)


def _in_full(title: str, seen: days.Day, offset: int) -> str:
    notes = [] if offset else wording.blocks(seen.notes, NOTES_CHARS)
    if not offset and len(notes) < len(seen.notes):
        notes.append(
            f"{counted(len(seen.notes) - len(notes), 'more note')} did not fit: action=history has a day's all."
        )
    notes.append(agenda_wording.block("Overdue", seen.overdue, AGENDA_CHARS // 2))
    notes.append(agenda_wording.block("Agenda", seen.agenda, AGENDA_CHARS, dated=False))
    if seen.health:
        notes.append(seen.health.text(HEALTH_CHARS))
    notes.append(seen.worked_on())
    shown = wording.blocks(seen.page.entries, wording.BUDGET - sum(map(len, notes)))
    return wording.paragraphs(title, *notes, *shown, wording.more(offset, len(shown), seen.page.total))


def _range(call: Call, first: Date, last: Date, offset: int, scope: str | None) -> str:
    total = (last - first).days + 1
    if offset and not 0 < offset < total:
        raise BadInput(f"offset counts days here, and the span has {max(total, 0)}.")
    briefs = days.briefs(call.home, call.caller, first + timedelta(offset), last, scope)
    stored = [] if offset else calendar.long_summaries(call.home, call.caller, first, last, scope)
    summaries = wording.blocks(stored, wording.BUDGET - NOTES_CHARS // 2)
    if len(summaries) < len(stored):
        summaries.append(f"{counted(len(stored) - len(summaries), 'more summary')} did not fit: view a shorter span.")
    room = wording.BUDGET - sum(map(len, summaries))
    every = [_line(brief)[:room] for brief in briefs]
    lines = wording.fitting(every, "\n", room) or every[:1]
    credit = health_wording.credit(brief.health for brief in briefs[: len(lines)] if brief.health)
    return wording.paragraphs(*summaries, "\n".join(lines), *credit, wording.more(offset, len(lines), total))


def _line(brief: days.Brief) -> str:
    def said(summaries: bool) -> list[str]:
        notes = (note for note in brief.notes if (note.kind == "summary") == summaries)
        # A range gives the weather's credit once, at its end.
        texts = ((note, note.content.removesuffix(summary.WEATHER_CREDIT)) for note in notes)
        return [f"{note.kind} ({note.audience.label}): {one_line(text, 300)}" for note, text in texts]

    due = [agenda_wording.line(each, 80, dated=False) for each in brief.agenda[:ITEMS_A_LINE]]
    due += [f"{len(brief.agenda) - len(due):,} more"] if len(brief.agenda) > len(due) else []
    parts = [*said(summaries=False), *([f"agenda: {'; '.join(due)}"] if due else []), counted(brief.entries, "entry")]
    parts += said(summaries=True) or ["unsummarised"]
    if brief.health and (health := summary.brief(brief.health)):
        parts.append(f"health: {one_line(health, 400)}")
    return " | ".join([f"{brief.day} {brief.day:%a}", *parts])


TIME_TOOL = Tool(
    name="diary_time",
    title="Current time",
    family="diary",
    description=(
        "The user's current date, weekday, time and zone. Call it rather than guess the date. It needs no arguments."
    ),
    params={"timezone": Param(str, "Owner only, when they travel: sets the zone, such as Asia/Tokyo, or home")},
    actions={"now": now},
    needs_caller=False,
    owner_only=("timezone",),
)
