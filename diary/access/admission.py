"""Who may pass the HTTP transport. Passing it gives no level: `Gate.identify` does that, within the key's ceiling."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select

from diary.access import activity, keys, oauth
from diary.access.caller import OWNER, Caller, Level
from diary.access.gate import AUTH_CONFIGURED, SYNC, Gate, is_gateway
from diary.errors import Refused
from diary.store import database
from diary.store.tables import api_keys


class NotAdmitted(Refused):
    """There is no credential that is good here, and logging in again may help."""


@dataclass(frozen=True)
class Admission:
    holder: str
    """Tells credentials apart, and stays the same when a token is refreshed."""
    ceiling: Caller | None = None
    grant_id: int | None = None


def has_auth(gate: Gate) -> bool:
    """Whether there has ever been a key or a passphrase."""
    gate.config()
    with gate.db.read() as conn:
        return _has_auth(conn)


def is_open(gate: Gate) -> bool:
    """Whether `--no-auth` lets anyone in: until the owner makes a key or a passphrase, and never again."""
    gate.config()
    with gate.db.read() as conn:
        return not _has_auth(conn, api_keys.c.name != keys.FIRST)


def make_first_key(gate: Gate) -> str | None:
    """Make an unbound key and return its token, or None if there has been auth. Of two processes, one gets it."""
    if has_auth(gate):
        return None
    with gate.db.write() as conn:
        return None if _has_auth(conn) else keys.add(conn, gate.clock(), keys.FIRST)[1]


def admit_anyone(gate: Gate, endpoint: str) -> Admission:
    """Admit a request without a credential, to a server that `is_open`."""
    activity.by(client="anyone")
    if is_gateway(endpoint) and gate.guarded(gate.config()):
        raise Refused("Secrets are set, so the gateway needs a key: `recall key create NAME --level privileged`.")
    return Admission("anyone")


def admit(gate: Gate, token: str | None, endpoint: str) -> Admission:
    """Admit a request to `endpoint` by its API key or OAuth access token."""
    if not token:
        raise NotAdmitted("This server needs a login or an API key, sent as `Authorization: Bearer`.")
    if key := keys.use(gate, token, push_too=True):
        activity.by(client=f"key {key.id}")
        return Admission(f"key {key.id}", _ceiling(gate, key, endpoint))
    if grant_id := oauth.use(gate, token, endpoint):
        activity.by(client=f"grant {grant_id}")
        return Admission(f"grant {grant_id}", grant_id=grant_id)
    raise NotAdmitted("The token is unknown, expired, revoked or for another endpoint. Log in again, or get a new key.")


def _has_auth(conn: Connection, *which_keys: ColumnElement[bool]) -> bool:
    lets_in = api_keys.c.level.is_distinct_from(keys.FEED)
    key_id = conn.scalar(select(api_keys.c.id).where(lets_in, *which_keys).limit(1))
    return key_id is not None or database.get(conn, AUTH_CONFIGURED) is not None


def _ceiling(gate: Gate, key: keys.Key, endpoint: str) -> Caller | None:
    if key.level == keys.PUSH:
        if endpoint != keys.PUSH:
            raise Refused("This key only sends a phone's health data, to /api/v1/health/push.")
        return OWNER
    if key.level == keys.SYNC:
        if endpoint not in (SYNC, keys.PUSH):
            raise Refused("This key is for health sync only. Ask the owner for another.")
        return OWNER
    ceiling = Caller(Level(key.level), key.scope) if key.level else None
    if ceiling != OWNER and is_gateway(endpoint) and (ceiling or gate.guarded(gate.config())):
        raise Refused("This key does not pass the gateway. That needs one made with `--level privileged`.")
    return ceiling
