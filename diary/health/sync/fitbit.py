"""Signing in to Google Health, and syncing a Fitbit's days from it."""

from collections import defaultdict
from datetime import timedelta
from pathlib import Path

from diary import addresses, limits
from diary.access.caller import Caller
from diary.errors import BadInput, ConfigError
from diary.health import measurements
from diary.health.migraine import forecast
from diary.health.sync import runs, status, tokens
from diary.health.values import DayValues
from diary.home import Home
from integrations.google_health import oauth
from integrations.google_health.client import Client
from integrations.google_health.datatypes import DATA_TYPES
from integrations.google_health.errors import GoogleError, Unavailable

SOURCE = "google_health"


def base_url(home: Home) -> str | None:
    """What the config puts in place of Google's addresses, if anything."""
    if url := home.config.google_health_base_url:
        addresses.require_tls(url, "googleHealthBaseUrl")
    return url


def app(home: Home, caller: Caller, client_file: Path | None) -> oauth.App:
    """From the file, or else the client of the last sign-in."""
    caller.require_privilege("sign in to Google")
    try:
        if not client_file:
            return tokens.load(home.config_file).grant.app
        with client_file.open("rb") as file:
            return oauth.read_app(limits.read(file, str(client_file)))
    except GoogleError as error:
        raise BadInput(f"{client_file}: {error}.") from None
    except ConfigError:
        raise BadInput(
            "Give the JSON file of your Google Cloud OAuth client, of type Desktop app: `recall fitbit auth FILE`. "
            "docs/health-sync.md says how to make one."
        ) from None


def sign_in(home: Home, caller: Caller, consent: oauth.Consent, answer: str) -> str | None:
    """Returns a warning, if there is one. A sign-in that does not work leaves the earlier one in place."""
    caller.require_privilege("sign in to Google")
    try:
        grant = consent.finish(answer)
        Client(grant, consent.base_url).check_identity()
    except GoogleError as error:
        raise BadInput(f"Not signed in: {error}.") from None
    signed = tokens.SignIn(
        grant, home.clock() + timedelta(seconds=grant.lasts_seconds) if grant.lasts_seconds else None
    )
    tokens.save(home.config_file, signed)
    return _warning(signed)


def sync(home: Home, caller: Caller, days: int = runs.UNSETTLED_DAYS) -> runs.Outcome:
    """Each data type succeeds or fails by itself, and what was read before a failure is kept."""
    caller.require_privilege("sync health data")
    today = home.now().date()
    wanted = runs.first_day(today, days)
    try:
        signed = tokens.load(home.config_file)
        client = Client(signed.grant, base_url(home))
    except ConfigError as error:
        if tokens.exist(home.config_file):
            status.record(home, caller, status.FITBIT, str(error))
        return runs.Outcome(wanted, today, problem=str(error))
    granted = {f"{SOURCE}:{kind.label}": kind for kind in DATA_TYPES if kind.scope in signed.grant.scopes}
    read, finished, failed, problem = [], {}, defaultdict(list), None
    with home.db.lock("fitbit"):
        owed = runs.begin(home, granted, wanted)
        for part, kind in granted.items():
            try:
                for reading in kind.fetch(client, owed[part], today):
                    read.append(DayValues(reading.day, SOURCE, reading.values, reading.details))
                finished[part] = owed[part]
            except Unavailable as error:
                problem = str(error)
                break
            except GoogleError as error:
                failed[str(error)].append(kind.label)
        changed = measurements.save(home, caller, read)
        runs.finish(home, finished, today)
    problem = problem or "; ".join(
        cause if len(labels) == len(granted) > 1 else f"{', '.join(labels)} failed: {cause}"
        for cause, labels in failed.items()
    )
    warning = _warning(signed)
    status.record(home, caller, status.FITBIT, problem or None, warning)
    if changed:
        forecast.keep_current(home, caller)
    return runs.Outcome(min(owed.values()), today, changed, problem or None, warning)


def _warning(signed: tokens.SignIn) -> str | None:
    warnings = []
    if signed.expires_at:
        days = round((signed.grant.lasts_seconds or 0) / 86_400)
        warnings.append(
            f"this sign-in lasts only {days} days, until {signed.expires_at:%Y-%m-%d}, as when the Cloud app is in "
            "Testing; publish the app, then run `recall fitbit auth` again"
        )
    if unticked := [label for scope, label in oauth.SCOPES.items() if scope not in signed.grant.scopes]:
        warnings.append(f"{' and '.join(unticked)} not granted, so not synced")
    return "; ".join(warnings) or None
