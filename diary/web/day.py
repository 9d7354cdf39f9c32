"""Today and any day: writing, plans and summaries, and the same date in earlier years."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import get_args

from markupsafe import Markup
from starlette.responses import Response
from starlette.routing import Route

from diary.access import gate
from diary.access.caller import ALL_SCOPES
from diary.dates.arguments import parse_day
from diary.dates.rules import period
from diary.errors import BadInput
from diary.health import migraine_log
from diary.journal import calendar, entries, listing
from diary.journal.calendar import NoteKind
from diary.overview import day as overview
from diary.web import day_health, day_log, delivery, prose
from diary.web.pages import action, page
from diary.web.request import PageRequest

ENTRIES = 50
EARLIER_YEARS = 3

_KINDS: dict[str, NoteKind] = {kind: kind for kind in get_args(NoteKind)}


def routes() -> list[Route]:
    return [
        page("/", view),
        page("/day/{day}", view),
        page("/day/{day}/earlier", earlier),
        page("/day/{day}/notes", note_history),
        action("/day/{day}/write", delivery.as_written(write)),
        action("/day/{day}/note", put_note),
        action("/note/{id}/restore", restore_note),
        action("/zone", switch_zone, owner_only=True),
    ]


def view(request: PageRequest) -> Response:
    home, caller, day, scope = request.home, request.caller, _day(request), request.text("scope") or None
    offset = request.number("offset", 0)
    found = overview.view(home, caller, day, scope, ENTRIES, offset)
    before = overview.on_this_day(home, caller, day, scope, EARLIER_YEARS)
    scopes = prose.scopes_of(request)
    everywhere = listing.count(home, caller, listing.Selection(ALL_SCOPES, day, day)) if scopes and not scope else 0
    return request.render(
        "day.html",
        day=day,
        # A page left open past midnight goes on writing to the present day.
        named="today" if day == request.today else day.isoformat(),
        previous=day - timedelta(1) if day > date.min else None,
        next=day + timedelta(1) if day < date.max else None,
        scope=scope,
        scopes=scopes,
        entries=prose.entries(request, found.page.entries),
        more=offset + ENTRIES if offset + ENTRIES < found.page.total else None,
        in_scopes=max(everywhere - found.page.total, 0),
        notes=editable(found.notes),
        has_history=calendar.has_history(home, caller, day),
        agenda=[*found.overdue, *found.agenda],
        worked_on=found.worked_on(),
        remarks=day_health.remarks(found, migraine_today=day == request.today and _has_migraine(request)),
        health=day_health.panel(found.health) if found.health else None,
        log=day_log.panel(request, found.health.day) if found.health and day <= request.today else None,
        earlier=_recollections(before)[:EARLIER_YEARS],
        more_earlier=before.page.total + len(before.notes) > EARLIER_YEARS,
    )


def earlier(request: PageRequest) -> Response:
    day, scope, offset = _day(request), request.text("scope") or None, request.number("offset", 0)
    found = overview.on_this_day(request.home, request.caller, day, scope, ENTRIES, offset)
    more = offset + ENTRIES if offset + ENTRIES < found.page.total else None
    return request.render("earlier.html", day=day, scope=scope, earlier=_recollections(found, not offset), more=more)


def note_history(request: PageRequest) -> Response:
    day, zone = _day(request), request.home.now().tzinfo
    kind = _KINDS.get(request.text("kind"), "summary")
    found = calendar.history(request.home, request.caller, day, None, kind)
    notes = [(note, note.saved_at.astimezone(zone)) for note in found if note.kind in _KINDS]
    named = None if calendar.unit_of(kind) == "day" else calendar.period_name(kind, day)
    in_use = {(note.kind, note.audience.scope) for note in found if not note.replaced_at}
    return request.render("notes.html", day=day, notes=notes, in_use=in_use, period=named, path=page_of(kind, day))


def editable(notes: Sequence[calendar.Note]) -> list[tuple[calendar.Note, str, Markup]]:
    """Pair each plan and summary with what its edit form needs: its version and its text as HTML."""
    return [(note, _version(note), prose.html(note.content)) for note in notes if note.kind in _KINDS]


def page_of(kind: str, day: date) -> str:
    """Return the path of the page that shows a note."""
    paths = {"day": "/day/{}", "month": "/calendar?month={}", "year": "/year?year={}"}
    return paths[calendar.unit_of(kind)].format(calendar.period_name(kind, day))


def write(request: PageRequest) -> Response:
    scope, restricted = prose.audience_chosen(request)
    entry = entries.write(
        request.home,
        request.caller,
        request.text("content"),
        source="web",
        tags=request.text("tags"),
        date=_when_written(request),
        scope=scope,
        restricted=restricted,
        files=request.files,
    )
    query = f"?scope={ALL_SCOPES}" if scope and request.caller.privileged else ""
    return request.redirect(f"/day/{entry.at.date()}{query}", "Saved.", saved_draft=request.text("draft"))


def put_note(request: PageRequest) -> Response:
    """Save a plan or a summary. Emptying the text clears it."""
    if not (kind := _KINDS.get(request.text("kind"))):
        raise BadInput("A note is a plan or a summary.")
    day = period(calendar.unit_of(kind), 0, _day(request)).first
    text, append = request.text("content"), bool(request.text("add"))
    scope, restricted = prose.audience_chosen(request)
    if version := request.text("version"):
        notes = calendar.history(request.home, request.caller, day, scope, kind)
        rivals = [note for note in notes if not note.replaced_at and (note.kind, note.audience.scope) == (kind, scope)]
        # It may have been hidden since, and then this form must not open its text again.
        present = min(rivals, key=lambda note: note.audience.restricted != restricted, default=None)
        if present is None or _version(present) != version:
            readers = (
                request.text("readers") if present and not present.audience.restricted else f"private:{scope or ''}"
            )
            hides = request.text("to") == "on" and present and not present.audience.restricted
            fresh = {
                "to": "on" if hides else "",
                "version": _version(present) if present else "",
                "readers": readers if request.caller.privileged else "",
            }
            return request.conflict(f"/day/{day}/note", kind, present.content if present else "", **fresh)
    undo = ""
    if request.text("to"):
        hide, typed = request.text("to") != "off", text if text.strip() else ""
        hidden = calendar.set_restricted(request.home, request.caller, kind, day, scope, hide, typed)
        words = f"The {kind} is now for {hidden.note.audience.readers}."
    elif text.strip() or append:
        change = calendar.put(
            request.home, request.caller, kind, day, text, append=append, scope=scope, restricted=restricted
        )
        words = f"The {kind} is saved, for {change.note.audience.readers}."
        if change.still_open:
            words += f" The {calendar.unit_of(kind)} also has a {kind} that others can read."
    else:
        gone = calendar.clear(request.home, request.caller, kind, day, scope, restricted).note
        undo = f"/note/{gone.id}/restore{'' if gone.audience.restricted else '?to=off'}"
        words = f"The {kind} is cleared."
    return request.redirect(page_of(kind, day), words, undo=undo, saved_draft=request.text("draft"))


def restore_note(request: PageRequest) -> Response:
    restricted = False if request.text("to") == "off" else None
    note = calendar.bring_back(request.home, request.caller, request.number("id"), restricted)
    return request.redirect(page_of(note.kind, note.day), f"The {note.kind} is back, for {note.audience.readers}.")


def switch_zone(request: PageRequest) -> Response:
    request.home.travel(request.caller, request.text("zone"))
    words = f"The diary now keeps {request.home.now().tzinfo} time. Earlier entries keep their day and time."
    return request.redirect("/", words)


def _when_written(request: PageRequest) -> str | None:
    """Date a new entry, or return None for now. A draft stays on the day and at the time that it was begun."""
    begun, is_today = delivery.moment_in(request, "begun"), request.text("day") == "today"
    if begun and begun.date() < request.today and (is_today or begun.date() == _day(request)):
        return begun.isoformat(timespec="seconds")
    return None if is_today else _day(request).isoformat()


def _version(note: calendar.Note) -> str:
    """Return the hash that an edit form sends back, to tell whether the note has changed since."""
    return gate.sha256(f"{note.audience.label} {note.content}")


def _has_migraine(request: PageRequest) -> bool:
    return request.caller.privileged and migraine_log.is_migraine_day(request.home, request.caller, request.today)


def _day(request: PageRequest) -> date:
    return parse_day(request.text("day", "today"), request.home.now())


def _recollections(found: overview.Day, with_summaries: bool = True) -> list[tuple[date, str, str]]:
    """List each one's day, path and opening, latest year first."""
    summaries = [(note.day, f"/day/{note.day}", note.content) for note in found.notes if with_summaries]
    written = [(entry.at.date(), f"/entry/{entry.id}", prose.undated(entry)) for entry in found.page.entries]
    ordered = sorted(summaries + written, key=lambda item: item[0], reverse=True)
    return [(day, path, prose.opening(text, 120)) for day, path, text in ordered]
