"""Signed-in browsers, and the owner's optional TOTP code for signing in.

Only a hash of each token is stored, and a session lasts no longer than the credentials that it was made with.
"""

import hmac
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Row, Select, delete, insert, select, update

from diary.access import keys, scopes
from diary.access.caller import CODING, OWNER, Caller, Level
from diary.access.gate import Gate, matches, new_secret, secret_hashes, sha256
from diary.errors import BadInput, NotFound, Refused
from diary.store import database, expiry
from diary.store.database import driver
from diary.store.tables import api_keys, web_sessions

SETTINGS = SEED, _LAST_STEP = "web_totp_seed", "web_totp_step"

LINK_LIFE = timedelta(minutes=2)
IDLE_LIFE = timedelta(days=7)
LIFE = timedelta(days=30)
SESSIONS = 50
"""For each level or scope, so that nobody's sign-ins push out another's."""

_INVITATION, _LOCAL_INVITATION = _INVITATIONS = "invitation", "local invitation"
WEB_SEED = "web_seed"

_Found = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Session:
    id: int
    holder: Caller
    viewing: Caller | None
    """Whose view the owner has taken."""
    way: str
    """`passphrase`, `key` or `link`."""
    key_id: int | None
    key_name: str | None
    created_at: datetime
    last_used: datetime | None
    device: str | None

    @property
    def caller(self) -> Caller:
        return self.viewing or self.holder


def seed(gate: Gate) -> str | None:
    return database.get(gate.db, SEED)


def turn_on(gate: Gate, new_seed: str, code: str) -> None:
    """Turn TOTP on. It takes a right code, so that a failed scan locks nobody out."""
    step = max(steps_of(new_seed, code, gate.clock()), default=None)
    if step is None:
        raise BadInput("That code is wrong, so nothing was changed. Check the clocks of both devices, and start again.")
    with gate.db.write() as conn:
        database.put(conn, SEED, new_seed)
        database.put(conn, _LAST_STEP, str(step))


def turn_off(gate: Gate) -> None:
    with gate.db.write() as conn:
        if database.get(conn, SEED):
            # Those from before it was set up would stand again.
            conn.execute(delete(web_sessions).where(web_sessions.c.level == Level.PRIVILEGED.value))
        database.put(conn, SEED, None)
        database.put(conn, _LAST_STEP, None)


def passes(gate: Gate, code: str) -> bool:
    """Check a TOTP code, which passes once, and no older one after it. Anything passes while TOTP is off."""
    if not (current := seed(gate)):
        return True
    if (step := max(steps_of(current, code, gate.clock()), default=None)) is None:
        return False
    with gate.db.write() as conn:
        if step <= int(database.get(conn, _LAST_STEP) or 0):
            return False
        database.put(conn, _LAST_STEP, str(step))
    return True


def _is_spent(gate: Gate, code: str) -> bool:
    """Whether this is a TOTP code that would pass, had it or a later one not been used."""
    steps = steps_of(current, code, gate.clock()) if (current := seed(gate)) else []
    return bool(steps) and max(steps) <= int(database.get(gate.db, _LAST_STEP) or 0)


def steps_of(seed: str, code: str, now: datetime) -> list[int]:
    """Return the time steps whose code this is, among the present one and its neighbours, since clocks differ."""
    from pyotp import TOTP

    totp, typed = TOTP(seed), "".join(code.split()).encode(errors="replace")
    near = (totp.timecode(now) + drift for drift in (-1, 0, 1))
    return [step for step in near if hmac.compare_digest(totp.generate_otp(step).encode(), typed)]


def sign_in(gate: Gate, passphrase_or_key: str, secret: str, code: str, device: str | None = None) -> str:
    """Check the credentials, and return a new session's token. All failures read alike, so none is guessed alone."""
    stored = gate.config().o_auth_passphrase_hash
    key = keys.use(gate, passphrase_or_key.strip())
    admitted = key.level != keys.SYNC if key else stored is not None and matches(passphrase_or_key, stored)
    ceiling = Caller(Level(key.level), key.scope) if key and key.level and admitted else None
    try:
        caller = gate.identify(secret.strip() or None, ceiling)
    except Refused:
        caller = None
    if not admitted or caller is None or (caller.privileged and not passes(gate, code)):
        # Said whatever the other fields hold, so it tells only of a code that is worth nothing.
        if _is_spent(gate, code):
            raise Refused("That code was already used. Wait for the next code in your authenticator, and try again.")
        raise Refused("That did not sign you in. Check each field, and try again.")
    return _begin(gate, caller, "key" if key else "passphrase", LIFE, key.id if key else None, device)


def invite(gate: Gate, *, local: bool = False) -> str:
    """Make the token of a one-time link that signs the owner in. A `local` one works only from the server's account."""
    return _begin(gate, OWNER, _LOCAL_INVITATION if local else _INVITATION, LINK_LIFE)


def accept(gate: Gate, invitation: str, *, own_account: bool = False, device: str | None = None) -> str:
    """Spend a link's token on a session's."""
    ways = _INVITATIONS if own_account else (_INVITATION,)
    wanted = web_sessions.c.token_hash == sha256(invitation), web_sessions.c.way.in_(ways)
    with gate.db.write() as conn:
        row = conn.execute(delete(web_sessions).where(*wanted).returning(web_sessions)).first()
    if not row or row.expires_at <= gate.clock() or row.fingerprint != _fingerprint(gate, OWNER, _INVITATION):
        raise Refused(
            "That link has been used or has expired, or is for another account's browser. "
            "Run `recall web --no-browser` for a new one."
        )
    return _begin(gate, OWNER, "link", LIFE, device=device)


def use(gate: Gate, token: str) -> Session | None:
    with gate.db.read() as conn:
        row = conn.execute(_begun().where(web_sessions.c.token_hash == sha256(token))).first()
    if not row or not _stands(gate, row):
        return None
    keys.note_use(gate.db, web_sessions, row, gate.clock())
    return _session(row)


def listed(gate: Gate, caller: Caller) -> list[Session]:
    caller.require_privilege("see who is signed in")
    with gate.db.read() as conn:
        rows = conn.execute(_begun().order_by(web_sessions.c.id.desc())).all()
    return [_session(row) for row in rows if _stands(gate, row)]


def end(gate: Gate, by: Session, session_id: int) -> None:
    if session_id != by.id:
        by.caller.require_privilege("sign another browser out")
    with gate.db.write() as conn:
        if not conn.execute(delete(web_sessions).where(web_sessions.c.id == session_id)).rowcount:
            raise NotFound("That browser is no longer signed in.")


def view_as(gate: Gate, session: Session, other: Caller | None) -> None:
    """Switch the owner's session to another caller's view, or with None back to their own."""
    session.holder.require_privilege("view the diary as someone else")
    if other and other != CODING:
        scopes.require_active(gate.config_file, gate.db, other.scope or "")
    values = {"viewing_level": other and other.level.value, "viewing_scope": other and other.scope}
    with gate.db.write() as conn:
        conn.execute(update(web_sessions).where(web_sessions.c.id == session.id).values(values))


def draft_key(gate: Gate, caller: Caller) -> str:
    """Derive the key for a browser's drafts. It outlasts a session, and differs for each level, scope and diary."""
    return _derived(gate, f"drafts {caller.level.value} {caller.scope or ''}")


def server_proof(gate: Gate, challenge: str, port: int) -> str:
    """Answer a challenge as only this diary's server can. With the port in it, another program cannot relay it."""
    return _derived(gate, f"server {port} {challenge}")


def _derived(gate: Gate, purpose: str) -> str:
    if not (seed := database.get(gate.db, WEB_SEED)):
        with gate.db.write() as conn:
            database.put(conn, WEB_SEED, seed := database.get(conn, WEB_SEED) or new_secret("seed"))
    return hmac.new(seed.encode(), purpose.encode(), "sha256").hexdigest()


def _begin(
    gate: Gate, caller: Caller, way: str, life: timedelta, key_id: int | None = None, device: str | None = None
) -> str:
    token, now, table = new_secret("web"), gate.clock(), web_sessions.c
    new = insert(web_sessions).values(
        token_hash=sha256(token),
        way=way,
        key_id=key_id,
        level=caller.level.value,
        scope=caller.scope,
        fingerprint=_fingerprint(gate, caller, way),
        created_at=now,
        expires_at=now + life,
        device=device,
    )
    alike = select(table.id).where(table.level == caller.level.value, table.scope == caller.scope)
    surplus = alike.order_by(table.id.desc()).offset(SESSIONS - 1)
    with gate.db.write() as conn:
        if expiry.allowed(driver(conn), now):
            conn.execute(delete(web_sessions).where(table.expires_at <= now))
        conn.execute(delete(web_sessions).where(table.id.in_(surplus)))
        conn.execute(new)
    return token


def _fingerprint(gate: Gate, caller: Caller, way: str) -> str:
    """Hash the credentials that this caller, coming this way, is asked for. A session ends when that changes."""
    config = gate.config()
    parts = (
        gate.guarded(config),
        secret_hashes(config).get(caller),
        None if way == "key" else config.o_auth_passphrase_hash,
        seed(gate) if caller.privileged else None,
    )
    return sha256(repr(parts))


def _begun() -> Select[*tuple[Any, ...]]:
    query = select(web_sessions, api_keys.c.name.label("key_name"), api_keys.c.revoked).outerjoin(api_keys)
    return query.where(web_sessions.c.way.not_in(_INVITATIONS))


def _stands(gate: Gate, row: _Found) -> bool:
    if row.revoked or gate.clock() >= min(row.expires_at, (row.last_used or row.created_at) + IDLE_LIFE):
        return False
    if row.scope and not scopes.listed(gate.config_file, gate.db).get(row.scope):
        return False
    return bool(row.fingerprint == _fingerprint(gate, Caller(Level(row.level), row.scope), row.way))


def _session(row: _Found) -> Session:
    viewing = Caller(Level(row.viewing_level), row.viewing_scope) if row.viewing_level else None
    holder = Caller(Level(row.level), row.scope)
    return Session(
        row.id, holder, viewing, row.way, row.key_id, row.key_name, row.created_at, row.last_used, row.device
    )
