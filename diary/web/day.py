"""Today and any day: writing, plans and summaries, and the same date in earlier years."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

from starlette.responses import Response
from starlette.routing import Route

from diary.access import gate
from diary.access.caller import ALL_SCOPES
from diary.dates.arguments import parse_day
from diary.errors import BadInput
from diary.health import cycles, logbook, metrics, summary
from diary.health.attacks import Attack
from diary.health.days import HealthDay
from diary.health.logs import Log
from diary.health.migraine import forecast
from diary.journal import calendar, entries, listing
from diary.journal.calendar import Note, NoteKind
from diary.overview import day as overview
from diary.overview.day import Health
from diary.web import prose
from diary.web.pages import action, page
from diary.web.request import PageRequest

# The margin of a day's page: health, weather and risk, and logging with one tap.
MOODS = range(1, 6)


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    remark: str


@dataclass(frozen=True)
class Panel:
    figures: list[Figure]
    weather: str
    risk: str
    has_weather: bool
    cycle: str
    migraines: list[tuple[Attack, str]]
    period: Log | None
    mood: float | None
    notices: list[str]


def health_routes() -> list[Route]:
    return [
        action("/day/{day}/mood", log_mood, owner_only=True),
        action("/day/{day}/migraine", log_migraine, owner_only=True),
        action("/day/{day}/period", log_period, owner_only=True),
        action("/log/{id}/correct", correct, owner_only=True),
        action("/log/{id}/remove", remove, owner_only=True),
    ]


def panel(health: Health) -> Panel:
    day, weather = health.day, summary.weather(health.day.values, briefly=True)
    main = [name for name in summary.ordered(day.values) if name in metrics.HEADLINE or name not in metrics.KNOWN]
    return Panel(
        figures=[_figure(day, name) for name in main],
        weather=weather[:1].upper() + weather[1:],
        risk=_calm(health.risk.text) if health.risk else "",
        has_weather=bool(weather or (health.risk and health.risk.has_weather)),
        cycle=summary.position(day.cycle) if day.cycle else "",
        migraines=[(attack, _about(attack)) for attack in day.attacks],
        period=next((log for log in day.logs if log.kind == "period"), None),
        mood=day.values.get("mood"),
        notices=health.notices,
    )


def remarks(notes: list[Note]) -> list[tuple[str, str]]:
    """What machines have put in the day's calendar, each with a heading."""
    return [
        ("Migraine risk", _calm(note.content.removeprefix("Migraine risk: ").replace(summary.WEATHER_CREDIT, "")))
        if note.kind == forecast.NOTE_KIND
        else (note.kind.capitalize(), note.content)
        for note in notes
        if note.kind not in ("plan", "summary")
    ]


def log_mood(request: PageRequest) -> Response:
    if (mood := request.number("mood")) not in MOODS:
        raise BadInput("A mood is from 1 to 5.")
    logged = logbook.metric(request.home, request.caller, "mood", mood, _logged_day(request), once=True)
    return _logged(request, logged, "Mood logged.")


def log_migraine(request: PageRequest) -> Response:
    _, logged = logbook.migraine(
        request.home,
        request.caller,
        when=_logged_day(request).isoformat(),
        severity=request.number("severity", 0) or None,
        medication=request.text("medication"),
        once=True,
    )
    return _logged(request, logged, "Added to the migraine." if logged.log.kind == "addition" else "Migraine logged.")


def log_period(request: PageRequest) -> Response:
    (logged,) = logbook.periods(request.home, request.caller, [(_logged_day(request), None)], "owner")
    pair = cycles.as_of(request.home, request.caller, request.today).pair_of(logged.log.day)
    if logged.new and pair and not pair.chosen:
        words = "Logged, but it is close to another start. Choose which counts."
        return request.redirect("/health/cycle", words, undo=f"/log/{logged.log.id}/remove")
    return _logged(request, logged, "Logged as the first day of a period.")


def correct(request: PageRequest) -> Response:
    _, logged = logbook.correct(request.home, request.caller, request.number("id"), request.number("severity"))
    return _logged(request, logged, "The severity is corrected.")


def remove(request: PageRequest) -> Response:
    logbook.remove(request.home, request.caller, request.number("id"))
    return request.redirect(request.back("/"), "The log is removed.")


def _logged(request: PageRequest, logged: logbook.Logged, words: str) -> Response:
    if not logged.new:
        return request.redirect(request.back("/"), "That was logged already.")
    return request.redirect(request.back("/"), words, undo=f"/log/{logged.log.id}/remove")


def _logged_day(request: PageRequest) -> date:
    return parse_day(request.text("day"), request.home.now())


def _figure(day: HealthDay, name: str) -> Figure:
    metric, side = metrics.describe(name), day.side(name)
    remark = f"usually {metric.shown(day.usual[name].value)}" if side else ""
    return Figure(metric.label[:1].upper() + metric.label[1:], metric.shown(day.values[name]), remark)


def _calm(risk: str) -> str:
    """Take the capitals off the level that a past day's note may begin with."""
    return re.sub("^[A-Z]+", lambda level: level[0].capitalize(), risk.strip())


def _about(attack: Attack) -> str:
    parts = [f"{len(attack.days)} days"] if len(attack.days) > 1 else []
    parts += [summary.course(attack)] if attack.peak else []
    return ", ".join([*parts, *(dose.medication or "" for dose in attack.doses), *attack.notes])


ENTRIES = 50
EARLIER_YEARS = 3

_KINDS: dict[str, NoteKind] = {"plan": "plan", "summary": "summary"}


def routes() -> list[Route]:
    return [
        page("/", view),
        page("/day/{day}", view),
        page("/day/{day}/earlier", earlier),
        page("/day/{day}/notes", note_history),
        action("/day/{day}/write", write),
        action("/day/{day}/note", put_note),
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
        notes=[(note, _version(note), prose.html(note.content)) for note in found.notes if note.kind in _KINDS],
        worked_on=found.worked_on(),
        remarks=remarks(found.notes),
        health=panel(found.health) if found.health else None,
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
    notes = [note for note in calendar.history(request.home, request.caller, day, None) if note.kind in _KINDS]
    return request.render("notes.html", day=day, notes=[(note, note.saved_at.astimezone(zone)) for note in notes])


def write(request: PageRequest) -> Response:
    scope, restricted = prose.audience_chosen(request)
    entry = entries.write(
        request.home,
        request.caller,
        request.text("content"),
        source="web",
        tags=request.text("tags"),
        date=None if request.text("day") == "today" else _day(request).isoformat(),
        scope=scope,
        restricted=restricted,
    )
    query = f"?scope={ALL_SCOPES}" if scope and request.caller.privileged else ""
    return request.redirect(f"/day/{entry.at.date()}{query}", "Saved.", saved_draft=request.text("draft"))


def put_note(request: PageRequest) -> Response:
    """Emptying the text clears the note."""
    if not (kind := _KINDS.get(request.text("kind"))):
        raise BadInput("A note is a plan or a summary.")
    day, text, append = _day(request), request.text("content"), bool(request.text("add"))
    scope, restricted = prose.audience_chosen(request)
    if version := request.text("version"):
        notes = calendar.between(request.home, request.caller, day, day, scope)
        rivals = [note for note in notes if (note.kind, note.audience.scope) == (kind, scope)]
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
            words += f" The day also has a {kind} that others can read."
    else:
        calendar.clear(request.home, request.caller, kind, day, scope, restricted)
        words = f"The {kind} is cleared."
    return request.redirect(f"/day/{day}", words, saved_draft=request.text("draft"))


def _version(note: calendar.Note) -> str:
    """What an edit form sends back, to tell whether the note has changed since."""
    return gate.sha256(f"{note.audience.label} {note.content}")


def _day(request: PageRequest) -> date:
    return parse_day(request.text("day", "today"), request.home.now())


def _recollections(found: overview.Day, with_summaries: bool = True) -> list[tuple[date, str, str]]:
    """Each one's day, path and opening, latest year first."""
    summaries = [(note.day, f"/day/{note.day}", note.content) for note in found.notes if with_summaries]
    written = [(entry.at.date(), f"/entry/{entry.id}", prose.undated(entry)) for entry in found.page.entries]
    ordered = sorted(summaries + written, key=lambda item: item[0], reverse=True)
    return [(day, path, prose.opening(text, 120)) for day, path, text in ordered]
