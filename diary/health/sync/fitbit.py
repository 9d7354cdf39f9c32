"""Signing in to Google Health, and syncing a Fitbit's days from it."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from diary import addresses, limits
from diary.access.caller import Caller
from diary.config import GOOGLE_TOKEN, ConfigFile
from diary.errors import BadInput, ConfigError
from diary.files import replace_text
from diary.health import measurements
from diary.health.migraine import forecast
from diary.health.sync import status
from diary.health.sync.source import Service
from diary.health.values import DayValues
from diary.home import Home
from integrations.google_health import oauth
from integrations.google_health.client import Client
from integrations.google_health.datatypes import DATA_TYPES
from integrations.google_health.oauth import App, GoogleError, Grant, Unavailable

SOURCE = "google_health"
WINDOW_DAYS = 366


@dataclass(frozen=True)
class SignIn:
    grant: Grant
    expires_at: datetime | None


def exist(config_file: ConfigFile) -> bool:
    return (config_file.folder / GOOGLE_TOKEN).exists()


def save(config_file: ConfigFile, sign_in: SignIn) -> None:
    """Store the sign-in, encrypted. Its key is a file of its own, which can live elsewhere."""
    key_path = _key_path(config_file)
    if not key_path.exists():
        key_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_text(key_path, Fernet.generate_key().decode())
    plain = json.dumps(asdict(sign_in), default=datetime.isoformat).encode()
    replace_text(config_file.folder / GOOGLE_TOKEN, _cipher(key_path).encrypt(plain).decode())


def load(config_file: ConfigFile) -> SignIn:
    if not exist(config_file):
        raise ConfigError("not signed in; run `recall fitbit auth`")
    key_path = _key_path(config_file)
    try:
        data = json.loads(_cipher(key_path).decrypt((config_file.folder / GOOGLE_TOKEN).read_bytes()))
    except (InvalidToken, FileNotFoundError):
        raise ConfigError(
            f"the key in {key_path} is missing or does not fit; restore it, or sign in again with `recall fitbit auth`"
        ) from None
    grant = Grant(**data["grant"] | {"app": App(**data["grant"]["app"])})
    return SignIn(grant, data["expires_at"] and datetime.fromisoformat(data["expires_at"]))


def _key_path(config_file: ConfigFile) -> Path:
    return config_file.resolve(config_file.current().token_key_path)


def _cipher(key_path: Path) -> Fernet:
    try:
        return Fernet(key_path.read_bytes())
    except ValueError:
        raise ConfigError(f"{key_path} is not a key that Recall made; set tokenKeyPath to a new file") from None


def base_url(home: Home) -> str | None:
    """Returns what the config puts in place of Google's addresses, if anything."""
    if url := home.config.google_health_base_url:
        addresses.require_tls(url, "googleHealthBaseUrl")
    return url


def app(home: Home, caller: Caller, client_file: Path | None) -> oauth.App:
    """Returns the OAuth client in the file, or else that of the last sign-in."""
    caller.require_privilege("sign in to Google")
    try:
        if not client_file:
            return load(home.config_file).grant.app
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
    """Stores a new sign-in if it works, and returns a warning if there is one."""
    caller.require_privilege("sign in to Google")
    try:
        grant = consent.finish(answer)
        Client(grant, consent.base_url).check_identity()
    except GoogleError as error:
        raise BadInput(f"Not signed in: {error}.") from None
    signed = SignIn(grant, home.clock() + timedelta(seconds=grant.lasts_seconds) if grant.lasts_seconds else None)
    save(home.config_file, signed)
    return _warning(signed)


def sync(home: Home, caller: Caller, days: int = status.UNSETTLED_DAYS) -> status.Outcome:
    """Reads the last days and any that are owed. Each data type fails by itself, and resumes where it stopped."""
    caller.require_privilege("sync health data")
    today = home.now().date()
    wanted = status.first_day(today, days)
    try:
        signed = load(home.config_file)
        client = Client(signed.grant, base_url(home))
    except ConfigError as error:
        if exist(home.config_file):
            status.record(home, caller, status.FITBIT, str(error))
        return status.Outcome(wanted, today, problem=str(error))
    granted = {f"{SOURCE}:{kind.label}": kind for kind in DATA_TYPES if kind.scope in signed.grant.scopes}
    changed, failed, problem = set[date](), defaultdict[str, list[str]](list), None
    with home.db.lock("fitbit"):
        owed, behind = status.begin(home, granted, wanted), set[str]()
        for first, last in _windows(min(owed.values()), today):
            read, reached = [], {}
            for part in (part for part in granted if owed[part] <= last):
                try:
                    for reading in granted[part].fetch(client, max(first, owed[part]), last):
                        read.append(DayValues(reading.day, SOURCE, reading.values, reading.details))
                except Unavailable as error:
                    problem = str(error)
                    break
                except GoogleError as error:
                    if part not in behind:
                        failed[str(error)].append(granted[part].label)
                    behind.add(part)
                if part not in behind:
                    reached[part] = last
            changed |= measurements.save(home, caller, read)
            status.advance(home, reached, today)
            if problem:
                break
        if not (problem or failed):
            status.finish(home, granted)
    problem = problem or "; ".join(
        cause if len(labels) == len(granted) > 1 else f"{', '.join(labels)} failed: {cause}"
        for cause, labels in failed.items()
    )
    warning = _warning(signed)
    status.record(home, caller, status.FITBIT, problem or None, warning)
    if changed:
        forecast.keep_current(home, caller)
    return status.Outcome(min(owed.values()), today, changed, problem or None, warning)


def _windows(first: date, last: date) -> list[tuple[date, date]]:
    """Cuts a span into the parts that are stored one at a time, oldest first."""
    ends = [last - timedelta(back) for back in range(0, (last - first).days + 1, WINDOW_DAYS)]
    return [(max(first, end - timedelta(WINDOW_DAYS - 1)), end) for end in reversed(ends)]


def _warning(signed: SignIn) -> str | None:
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


SERVICE = Service(status.FITBIT, lambda home, _caller: exist(home.config_file), sync)
