"""The owner's authenticator: enrolling one, and spending its codes. The shop never sees a code."""

import base64
import hashlib
import math
import re
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, select

from diary import environment
from diary.access import web_sessions
from diary.config import Config, ConfigFile, spelling
from diary.errors import BadInput, ConfigError, Refused
from diary.home import Home
from diary.store.tables import grocery_codes
from diary.words import counted

VARIABLE = "ROHLIK_TOTP_SECRET"
CONFIG_KEY = "rohlikTotpSecret"
FREE_GUESSES = 5
FIRST_LOCKOUT = timedelta(minutes=15)
LONGEST_LOCKOUT = timedelta(days=1)

_SHORTEST_KEY_BYTES = 10


def enrol(config_file: ConfigFile, *, replace: bool) -> tuple[str, str]:
    """Save a new key, and return it with the address that an authenticator app scans."""
    import pyotp

    key = pyotp.random_base32()
    with config_file.edit() as data:
        config = config_file.current()
        if _stored(config) and not replace:
            raise BadInput("An authenticator is already enrolled. Add --replace to enrol another; its codes then stop.")
        data[spelling(data, CONFIG_KEY)] = key
    account = (config.rohlik_username or "groceries").replace(":", " ")
    return key, pyotp.TOTP(key).provisioning_uri(name=account, issuer_name="Recall checkout")


def require_key(config: Config) -> str:
    key = re.sub(r"[\s=-]", "", _stored(config)).upper()
    if not _stored(config):
        raise Refused(
            "Checkout is off, because no authenticator is enrolled. "
            f"The owner runs `recall rohlik totp setup` or sets ${VARIABLE}; or finishes on the shop's website."
        )
    try:
        usable = len(base64.b32decode(key + "=" * (-len(key) % 8))) >= _SHORTEST_KEY_BYTES
    except ValueError:
        usable = False
    if not usable:
        raise ConfigError(
            f"Checkout is off: {CONFIG_KEY if config.rohlik_totp_secret else f'${VARIABLE}'} is not a base32 key of "
            "16 characters or more. The owner runs `recall rohlik totp setup --replace`."
        )
    return key


def spend(home: Home, code: str) -> None:
    """Check an authenticator code and use it up. Raises unless it is right and no process has accepted it before."""
    key, now = require_key(home.config), home.clock()
    digits = "".join(code.split())
    if not re.fullmatch("[0-9]{1,6}", digits):
        raise BadInput("confirmationCode must be the six digits from the owner's authenticator.")
    # A client that sends the code as a number drops its leading zeros.
    steps = web_sessions.steps_of(key, digits.zfill(6), now)
    with home.db.write() as conn:
        refusal = _record(conn, hashlib.sha256(key.encode()).hexdigest()[:16], steps, now)
    # Raised out here, so that a wrong guess is committed.
    if refusal:
        raise Refused(refusal)


def _stored(config: Config) -> str:
    return (config.rohlik_totp_secret or environment.get(VARIABLE) or "").strip()


def _record(conn: Connection, authenticator: str, steps: list[int], now: datetime) -> str | None:
    """Store a wrong guess, or the time steps of a right code. Returns why it is refused, or None."""
    columns = grocery_codes.c
    ours, wrong = columns.authenticator == authenticator, columns.step.is_(None)
    guesses = list(conn.scalars(select(columns.at).where(ours, wrong).order_by(columns.at)))
    if len(guesses) >= FREE_GUESSES:
        lockout = min(FIRST_LOCKOUT * 2 ** min(len(guesses) - FREE_GUESSES, 10), LONGEST_LOCKOUT)
        if (left := guesses[-1] + lockout - now) > timedelta(0):
            minutes = counted(math.ceil(left / timedelta(minutes=1)), "minute")
            return f"Too many wrong codes: checkout is locked for {minutes}, even for a right one."
    if not steps:
        conn.execute(insert(grocery_codes).values(authenticator=authenticator, at=now))
        return "The confirmation code is wrong or has expired. Do not guess: ask the owner for the current one."
    if conn.scalar(select(columns.id).where(ours, columns.step.in_(steps))) is not None:
        return "That confirmation code was already used, and each works once. Ask the owner for the next one."
    conn.execute(delete(grocery_codes).where(wrong))
    conn.execute(insert(grocery_codes), [{"authenticator": authenticator, "step": step, "at": now} for step in steps])
    return None
