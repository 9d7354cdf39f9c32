"""`recall fitbit`, `recall weather`, and `push`, `hourly`, `sources` and `retire` of `recall health`."""

import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from diary import limits
from diary.access.caller import OWNER
from diary.cli.terminal import AsJson, opened, say, say_json
from diary.errors import BadInput, RecallError, Unwritable
from diary.health import summary
from diary.health.sync import status
from diary.home import Home
from diary.startup import open_home, opened_for_reading
from diary.words import counted

fitbit = typer.Typer(help="Fitbit data, from the Google Health API.", no_args_is_help=True)
weather = typer.Typer(help="Weather, from Open-Meteo.", no_args_is_help=True)

CONSENT_SECONDS = 900
DISCLOSURE = (
    "Recall will read your sleep, activity and health measurements from Google Health and store them in your diary. "
    "A client with your guardian secret, such as an AI assistant, can read them there, and so can its provider. "
    "By signing in you agree to that."
)


@fitbit.command()
def auth(
    client_file: Annotated[
        Path | None, typer.Argument(help="Your OAuth client's JSON file. Needed the first time only.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address to open.")] = False,
) -> None:
    """Sign in to Google Health. On a server, open the address elsewhere and paste the answer back."""
    import webbrowser

    from diary.health.sync import fitbit as google
    from integrations.google_health import oauth

    answers = queue.Queue[str]()
    with opened() as home, oauth.listening(answers.put) as redirect:
        consent = oauth.Consent(google.app(home, OWNER, client_file), redirect, google.base_url(home))
        say(f"{DISCLOSURE}\n\nOpen this address:\n\n{consent.address()}\n")
        say("If the browser is on another machine, its last page fails to load. Paste that page's address here:")
        threading.Thread(target=_read_pasted, args=(answers.put,), daemon=True).start()
        if not no_browser:
            webbrowser.open(consent.address())
        try:
            answer = answers.get(timeout=CONSENT_SECONDS)
        except queue.Empty:
            raise BadInput(f"No answer came from Google in {CONSENT_SECONDS // 60} minutes. Run this again.") from None
        warning = google.sign_in(home, OWNER, consent, answer)
    say("Signed in. Fetch your past year with `recall fitbit sync --days 365`.")
    if warning:
        say(f"Warning: {warning}.", err=True)


@fitbit.command("sync")
def sync_fitbit(
    days: Annotated[int, typer.Option(help="Days to read, with today. Missed days are always caught up.")] = 7,
    as_json: AsJson = False,
) -> None:
    """Read sleep, heart, activity and body measurements."""
    from diary.health.sync import fitbit as google

    with opened() as home:
        home.relay_health()
        _finish(home, "Fitbit", google.sync(home, OWNER, days), as_json)


@weather.command("sync")
def sync_weather(
    place: Annotated[str | None, typer.Option(help="Set the place first: a name, or 50.08,14.42.")] = None,
    days: Annotated[
        int | None, typer.Option(help="Past days to read. Default: 7, and at first 30 or back to the first migraine.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Read past weather and the week's forecast."""
    from diary.health.sync import weather as meteo

    with opened() as home:
        home.relay_health()
        if place:
            chosen, *others = meteo.set_place(home, OWNER, place)
            say(f"The place is now {chosen.name} ({chosen.latitude:.2f}, {chosen.longitude:.2f}).", err=as_json)
            for other in others:
                say(
                    f"  For {other.name}, use --place={other.latitude:.2f},{other.longitude:.2f}", dim=True, err=as_json
                )
        _finish(home, "Weather", meteo.sync(home, OWNER, days), as_json)
    say(summary.WEATHER_CREDIT, dim=True, err=as_json)


def push(
    everything: Annotated[bool, typer.Option("--all", help="Send every day, not only those that changed.")] = False,
) -> None:
    """Send health days to the server in syncServerUrl, and exchange period and migraine logs with it."""
    from diary.health.sync import remote

    with opened() as home:
        home.relay_health()
        say(f"Server: {remote.push(home, OWNER, everything=everything)}.")


def hourly() -> None:
    """Send due reminders, sync, forecast and warn. It carries on past a failed step, and never overlaps itself."""
    from diary.backup.offsite import copies

    try:
        _run_hourly()
    except (Unwritable, OSError):
        # A disk that is full or failing is when the encrypted copy matters most.
        with opened_for_reading(open_home) as home:
            copies.make(home, OWNER, if_due=True)
        raise


def _run_hourly() -> None:
    from diary.agenda import notifications
    from diary.health.sync import hourly as job

    ran, failed = False, []
    with opened() as home:
        home.relay_health()
        for step in job.run(home, OWNER, Reminders=notifications.hourly):
            ran = True
            say(f"{step.name}{' failed' if step.failed else ''}: {step.outcome.rstrip('.')}.", err=step.failed)
            if step.failed:
                failed.append(step.name)
    if not ran:
        say("The last run has not finished, so this one does nothing.")
    if failed:
        raise RecallError(f"{counted(len(failed), 'step')} failed: {', '.join(failed)}.")


def sources() -> None:
    """List the sources of health data, and when each last synced."""
    from diary.health.sync.sources import states

    with opened() as home:
        home.relay_health()
        for state in states(home, OWNER):
            say(state.words)


def retire(name: Annotated[str, typer.Argument(help="As `recall health sources` shows it.")]) -> None:
    """Stop syncing a source and warning that it is quiet. Its days stay, and its next sync brings it back."""
    from diary.health.sync.sources import retire as retire_source

    with opened() as home:
        home.relay_health()
        say(f"{retire_source(home, OWNER, name).name} is retired. Its days are kept.")


def _finish(home: Home, service: str, outcome: status.Outcome, as_json: bool) -> None:
    from diary.health.sync import remote

    if as_json:
        span = {"first": outcome.first, "last": outcome.last, "days_changed": len(outcome.changed)}
        say_json(span | {"problem": outcome.problem, "warning": outcome.warning})
    elif outcome.changed or not outcome.problem:
        say(f"{service}: {outcome}.")
    if outcome.warning:
        say(f"Warning: {outcome.warning}.", err=True)
    problems = [f"{service}: {outcome.problem}. What was stored before is kept."] if outcome.problem else []
    # After a failure too, so that the server's replies tell of it.
    if home.config.sync_server_url:
        try:
            say(f"Server: {remote.push(home, OWNER)}.", err=as_json)
        except RecallError as error:
            problems.append(str(error))
    if problems:
        raise RecallError(" ".join(problems))


def _read_pasted(answered: Callable[[str], None]) -> None:
    """Reads a line from the descriptor: a thread that waits in `sys.stdin` would keep the interpreter from ending."""
    pasted = b""
    with suppress(OSError):
        while b"\n" not in pasted.lstrip() and len(pasted) < limits.TEXT_BYTES and (more := os.read(0, 4096)):
            pasted += more
    if pasted.strip():
        answered(pasted.decode(errors="replace"))
