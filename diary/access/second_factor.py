"""The owner's optional authenticator code (TOTP) for signing in to the pages."""

import hmac

from sqlalchemy import delete

from diary.access.caller import Level
from diary.access.gate import Gate
from diary.errors import BadInput
from diary.store import settings
from diary.store.web_tables import web_sessions

_SEED, _LAST_STEP = "web_totp_seed", "web_totp_step"
STEP_SECONDS = 30


def seed(gate: Gate) -> str | None:
    return settings.get(gate.db, _SEED)


def turn_on(gate: Gate, new_seed: str, code: str) -> None:
    """Only with a right code, so that a failed scan locks nobody out."""
    step = _step_of(gate, new_seed, code)
    if step is None:
        raise BadInput("That code is wrong, so nothing was changed. Check the clocks of both devices, and start again.")
    with gate.db.write() as conn:
        settings.put(conn, _SEED, new_seed)
        settings.put(conn, _LAST_STEP, str(step))


def turn_off(gate: Gate) -> None:
    with gate.db.write() as conn:
        if settings.get(conn, _SEED):
            # Those from before it was set up would stand again.
            conn.execute(delete(web_sessions).where(web_sessions.c.level == Level.PRIVILEGED.value))
        settings.put(conn, _SEED, None)
        settings.put(conn, _LAST_STEP, None)


def passes(gate: Gate, code: str) -> bool:
    """True when none is set up. A code passes once, and no older one after it."""
    if not (current := seed(gate)):
        return True
    if (step := _step_of(gate, current, code)) is None:
        return False
    with gate.db.write() as conn:
        if step <= int(settings.get(conn, _LAST_STEP) or 0):
            return False
        settings.put(conn, _LAST_STEP, str(step))
    return True


def _step_of(gate: Gate, secret: str, code: str) -> int | None:
    from pyotp import HOTP

    now, typed = int(gate.clock().timestamp()) // STEP_SECONDS, "".join(code.split()).encode(errors="replace")
    near = (now + 1, now, now - 1)
    return next((step for step in near if hmac.compare_digest(HOTP(secret).at(step).encode(), typed)), None)
