"""`diary_day`, the calendar, and `diary_time`, the time where the owner is."""

import re
from datetime import date as Date
from datetime import timedelta
from functools import partial
from typing import get_args

from diary.dates.arguments import parse_day
from diary.errors import BadInput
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
    day = _day(call, date, ahead=kind == "plan")
    if clear:
        if content or append:
            raise BadInput(f"clear removes the {kind}, so it takes no content. To replace it, leave clear out.")
        change = calendar.clear(call.home, call.caller, kind, day, scope, restricted)
        return wording.paragraphs(
            f"The {kind} for {wording.weekday(day)} is cleared. "
            f"Its history keeps: {one_line(change.note.content, 2_000)}",
            _still_open(change),
        )
    if restricted is not None and not content and not append:
        change = calendar.set_restricted(call.home, call.caller, kind, day, scope, restricted)
    else:
        if not append:
            wording.refuse_excerpt(content, "Pass append to add a line.")
            # The heading that `view` puts above the text.
            content = re.sub(rf"\A--- {kind.capitalize()} for {day} \(.*\) ---\n", "", content)
        change = calendar.put(
            call.home, call.caller, kind, day, content, append=append, scope=scope, restricted=restricted
        )
    old, new = change.previous.content if change.previous else "", change.note.content
    return wording.paragraphs(
        f"{kind.capitalize()} for {wording.weekday(day)} saved. Visible to {change.note.audience.readers}."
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
    first, _ = days.named(call.home, call.caller, date, None, scope)
    day, zone = _day(call, date, ahead=first > call.home.now().date()), call.home.now().tzinfo
    listing.check_scope(call.home, call.caller, scope)
    versions = [
        f"{note.heading()}\n{wording.inert(note.content)}\n(saved {minute(note.saved_at.astimezone(zone))}; "
        + (f"replaced {minute(note.replaced_at.astimezone(zone))})" if note.replaced_at else "current)")
        for note in calendar.history(call.home, call.caller, day, scope)
    ]
    if not versions:
        return f"{wording.weekday(day)} has never had a plan or a summary."
    return wording.text_page(wording.paragraphs(f"Plans and summaries of {day}, newest first.", *versions), offset)


TOOL = Tool(
    name="diary_day",
    title="Calendar",
    family="diary",
    description=(
        "The user's calendar: each day's plans, summary and entries. Use it for questions about a given day or week, "
        "and to note what is planned.\n"
        "view (default): one day in full, or with until a line a day.\n"
        "plan: set the day's plans from content. It replaces them, so pass append to add one.\n"
        "summarize: store your summary of a past day; view the day first.\n"
        "on_this_day: this date in earlier years.\n"
        "history: every version of the day's plans and summaries."
    ),
    params={
        "date": Param(str, "2026-03-05, tomorrow, Friday (for a plan, the next). Default: today"),
        "content": Param(str, "The plans or the summary"),
        "restricted": Param(
            bool,
            "Owner only. Leave it out: new text is private, and an edit keeps its readers. "
            "Without content it hides or opens what is there",
        ),
        "append": Param(bool, "Add to the text already there"),
        "clear": Param(bool, "Remove the plans or the summary"),
        "until": Param(str, "Last day of a range to view"),
        "offset": Param(int, "Continues a cut reply"),
        "scope": Param(str, "Owner only: a collaborator's space, or * to view all entries"),
    },
    actions={
        "view": view,
        "plan": partial(put, "plan"),
        "summarize": partial(put, "summary"),
        "on_this_day": on_this_day,
        "history": history,
    },
    destructive=True,
    owner_only=("restricted", "scope"),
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
    return f"The day also has an open {change.note.kind}. To hide that too, pass restricted=true and no content."


def _day(call: Call, text: str, *, ahead: bool = False) -> Date:
    return parse_day(text or "today", call.home.now(), ahead=ahead)


def _in_full(title: str, seen: days.Day, offset: int) -> str:

    notes = [] if offset else wording.blocks(seen.notes, NOTES_CHARS)
    if not offset and len(notes) < len(seen.notes):
        notes.append(
            f"{counted(len(seen.notes) - len(notes), 'more note')} did not fit: action=history has a day's all."
        )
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
    every = [_line(brief)[: wording.BUDGET] for brief in briefs]
    lines = wording.fitting(every, "\n") or every[:1]
    credit = health_wording.credit(brief.health for brief in briefs[: len(lines)] if brief.health)
    return wording.paragraphs("\n".join(lines), *credit, wording.more(offset, len(lines), total))


def _line(brief: days.Brief) -> str:
    def said(summaries: bool) -> list[str]:
        notes = (note for note in brief.notes if (note.kind == "summary") == summaries)
        # A range gives the weather's credit once, at its end.
        texts = ((note, note.content.removesuffix(summary.WEATHER_CREDIT)) for note in notes)
        return [f"{note.kind} ({note.audience.label}): {one_line(text, 300)}" for note, text in texts]

    parts = [*said(summaries=False), counted(brief.entries, "entry"), *(said(summaries=True) or ["unsummarised"])]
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
