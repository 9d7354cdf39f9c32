"""The owner's optional authenticator code (TOTP) for signing in to the pages."""

import hmac
from datetime import datetime

from sqlalchemy import delete

from diary.access.caller import Level
from diary.access.gate import Gate
from diary.errors import BadInput
from diary.store import settings
from diary.store.web_tables import web_sessions

SETTINGS = SEED, _LAST_STEP = "web_totp_seed", "web_totp_step"


def seed(gate: Gate) -> str | None:
    return settings.get(gate.db, SEED)


def turn_on(gate: Gate, new_seed: str, code: str) -> None:
    """Only with a right code, so that a failed scan locks nobody out."""
    step = max(steps_of(new_seed, code, gate.clock()), default=None)
    if step is None:
        raise BadInput("That code is wrong, so nothing was changed. Check the clocks of both devices, and start again.")
    with gate.db.write() as conn:
        settings.put(conn, SEED, new_seed)
        settings.put(conn, _LAST_STEP, str(step))


def turn_off(gate: Gate) -> None:
    with gate.db.write() as conn:
        if settings.get(conn, SEED):
            # Those from before it was set up would stand again.
            conn.execute(delete(web_sessions).where(web_sessions.c.level == Level.PRIVILEGED.value))
        settings.put(conn, SEED, None)
        settings.put(conn, _LAST_STEP, None)


def passes(gate: Gate, code: str) -> bool:
    """True when none is set up. A code passes once, and no older one after it."""
    if not (current := seed(gate)):
        return True
    if (step := max(steps_of(current, code, gate.clock()), default=None)) is None:
        return False
    with gate.db.write() as conn:
        if step <= int(settings.get(conn, _LAST_STEP) or 0):
            return False
        settings.put(conn, _LAST_STEP, str(step))
    return True


def steps_of(seed: str, code: str, now: datetime) -> list[int]:
    """The time steps whose code it is, of this one and the one on each side: the two clocks may differ a little."""
    from pyotp import TOTP

    totp, typed = TOTP(seed), "".join(code.split()).encode(errors="replace")
    near = (totp.timecode(now) + drift for drift in (-1, 0, 1))
    return [step for step in near if hmac.compare_digest(totp.generate_otp(step).encode(), typed)]
