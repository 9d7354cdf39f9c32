"""OAuth grants: one for each login, with the code and the tokens that prove it."""

import base64
import hashlib
import hmac
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from diary.access import endpoints, hashes, usage
from diary.access.caller import Caller
from diary.access.clients import Client, OAuthError
from diary.access.gate import Gate
from diary.errors import NotFound
from diary.store import expiry
from diary.store.database import driver
from diary.store.oauth_tables import oauth_clients, oauth_grants, oauth_tokens

CODE_LIFE = timedelta(minutes=5)
ACCESS_LIFE = timedelta(days=1)
REFRESH_LIFE = timedelta(days=90)
# Each window of a client refreshes with the token that it last read, some much later than the first.
REFRESH_GRACE = timedelta(days=1)
GRANTS = 200
TOKENS_PER_GRANT = 200

_Found = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Wish:
    """What a client asks the owner for."""

    client: Client
    redirect_uri: str
    code_challenge: str
    audience: str


@dataclass(frozen=True)
class Tokens:
    access: str
    refresh: str


@dataclass(frozen=True)
class Grant:
    id: int
    client: str
    redirect_uri: str
    audience: str
    created_at: datetime
    last_used: datetime | None


def approve(gate: Gate, wish: Wish, guardian_hash: str | None) -> str:
    """Record the owner's consent, and return its code."""
    now = gate.clock()
    recent = func.coalesce(oauth_grants.c.last_used, oauth_grants.c.created_at).desc()
    surplus = select(oauth_grants.c.id).order_by(recent, oauth_grants.c.id.desc()).offset(GRANTS - 1)
    new = insert(oauth_grants).values(
        client_id=wish.client.id,
        audience=wish.audience,
        redirect_uri=wish.redirect_uri,
        code_challenge=wish.code_challenge,
        guardian_hash=guardian_hash,
        created_at=now,
    )
    with gate.db.write() as conn:
        _sweep(conn, now)
        conn.execute(delete(oauth_grants).where(oauth_grants.c.id.in_(surplus)))
        conn.execute(update(oauth_clients).where(oauth_clients.c.id == wish.client.id).values(approved_at=now))
        return _mint(conn, conn.execute(new.returning(oauth_grants.c.id)).scalar_one(), "code", now + CODE_LIFE)


def redeem(gate: Gate, client: Client, code: str, verifier: str, redirect_uri: str, endpoint: str | None) -> Tokens:
    now = gate.clock()
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
    with gate.db.write() as conn:
        found = _find(conn, code, now, "code", "spent")
        if not found or found.client_id != client.id:
            raise OAuthError("invalid_grant", "The code is unknown or expired. Log in again.")
        if not hmac.compare_digest(challenge, found.code_challenge.encode()):
            raise OAuthError("invalid_grant", "The code_verifier does not match the code_challenge.")
        # OAuth 2.1 lets a client leave it out, since the verifier proves more.
        if redirect_uri and redirect_uri != found.redirect_uri:
            raise OAuthError("invalid_grant", "The redirect_uri is not the one that the login used.")
        _check_target(found, endpoint)
        grant = oauth_grants.c.id == found.id
        if found.kind == "code":
            conn.execute(update(oauth_tokens).where(oauth_tokens.c.id == found.token_id).values(kind="spent"))
            conn.execute(update(oauth_grants).where(grant).values(audience=endpoint or found.audience))
            return _issue(conn, found.id, now)
        # Two parties have held both code and verifier, and there is no telling which came first.
        conn.execute(delete(oauth_grants).where(grant))
    raise OAuthError("invalid_grant", "The code was used before, so its tokens are now revoked. Log in again.")


def refresh(gate: Gate, client: Client, token: str, endpoint: str | None) -> Tokens:
    now = gate.clock()
    with gate.db.read() as conn:
        seen = _find(conn, token, now, "refresh")
    # Asked before the write begins, since the gate may have to record the config.
    opens = seen is not None and _opens(gate, seen, seen.audience)
    with gate.db.write() as conn:
        found = _find(conn, token, now, "refresh")
        if not found or found.client_id != client.id or not opens:
            raise OAuthError("invalid_grant", "The refresh token is unknown, expired or revoked. Log in again.")
        _check_target(found, endpoint)
        ends = min(found.expires_at, now + REFRESH_GRACE)
        conn.execute(update(oauth_tokens).where(oauth_tokens.c.id == found.token_id).values(expires_at=ends))
        return _issue(conn, found.id, now)


def use(gate: Gate, token: str, endpoint: str) -> int | None:
    """The id of the grant by which this access token opens `endpoint`."""
    now = gate.clock()
    with gate.db.read() as conn:
        found = _find(conn, token, now, "access")
    if not found or not _opens(gate, found, endpoint):
        return None
    usage.note(gate.db, oauth_grants, found, now)
    return int(found.id)


def stands(gate: Gate, grant_id: int, endpoint: str) -> bool:
    """Whether the grant still opens `endpoint`, if need be after a refresh."""
    live = (oauth_grants.c.id == grant_id) & (oauth_tokens.c.expires_at > gate.clock())
    with gate.db.read() as conn:
        found = conn.execute(select(oauth_grants).join(oauth_tokens).where(live).limit(1)).first()
    return found is not None and _opens(gate, found, endpoint)


def surrender(gate: Gate, client: Client, token: str) -> None:
    """A client gives up one access token, or with a refresh token its whole login (RFC 7009)."""
    with gate.db.write() as conn:
        found = _find(conn, token, gate.clock(), "access", "refresh")
        if found and found.client_id == client.id:
            table, row_id = (oauth_grants, found.id) if found.kind == "refresh" else (oauth_tokens, found.token_id)
            conn.execute(delete(table).where(table.c.id == row_id))


def listed(gate: Gate, caller: Caller) -> list[Grant]:
    caller.require_privilege("see or revoke logins")
    live = select(oauth_tokens.c.grant_id).where(oauth_tokens.c.expires_at > gate.clock())
    query = select(oauth_grants, oauth_clients.c.name).join(oauth_clients).where(oauth_grants.c.id.in_(live))
    with gate.db.read() as conn:
        rows = conn.execute(query.order_by(oauth_grants.c.id)).all()
    return [Grant(row.id, row.name, row.redirect_uri, row.audience, row.created_at, row.last_used) for row in rows]


def revoke(gate: Gate, caller: Caller, grant_id: int | None) -> list[Grant]:
    """One grant, or with None all of them. Returns those that ended."""
    ended = [grant for grant in listed(gate, caller) if grant_id in (None, grant.id)]
    if grant_id is not None and not ended:
        raise NotFound(f"There is no grant {grant_id}. See `recall oauth list`.")
    with gate.db.write() as conn:
        conn.execute(delete(oauth_grants).where(oauth_grants.c.id.in_([grant.id for grant in ended])))
    return ended


def _opens(gate: Gate, grant: _Found, endpoint: str) -> bool:
    config = gate.config()
    if not config.o_auth_passphrase_hash or not endpoints.covers(grant.audience, endpoint):
        return False
    by_owner = grant.guardian_hash is not None and grant.guardian_hash == config.guardian_secret_hash
    return by_owner or not endpoints.owner_only(gate, endpoint)


def _check_target(grant: _Found, endpoint: str | None) -> None:
    if endpoint and not endpoints.covers(grant.audience, endpoint):
        raise OAuthError("invalid_target", "The login was for another resource. Log in for this one.")


def _find(conn: Connection, token: str, now: datetime, *kinds: str) -> _Found | None:
    """The live token's grant, with the token's own `token_id`, `kind` and `expires_at`."""
    tokens = oauth_tokens.c
    query = select(oauth_grants, tokens.id.label("token_id"), tokens.kind, tokens.expires_at).join(oauth_tokens)
    live = (tokens.token_hash == hashes.sha256(token)) & (tokens.expires_at > now) & tokens.kind.in_(kinds)
    return conn.execute(query.where(live)).first()


def _issue(conn: Connection, grant_id: int, now: datetime) -> Tokens:
    tokens = Tokens(
        _mint(conn, grant_id, "access", now + ACCESS_LIFE), _mint(conn, grant_id, "refresh", now + REFRESH_LIFE)
    )
    _sweep(conn, now)
    own = select(oauth_tokens.c.id).where(oauth_tokens.c.grant_id == grant_id)
    surplus = own.order_by(oauth_tokens.c.id.desc()).offset(TOKENS_PER_GRANT)
    conn.execute(delete(oauth_tokens).where(oauth_tokens.c.id.in_(surplus)))
    return tokens


def _mint(conn: Connection, grant_id: int, kind: str, expires_at: datetime) -> str:
    token = hashes.new_secret(kind)
    values = {"token_hash": hashes.sha256(token), "grant_id": grant_id, "kind": kind, "expires_at": expires_at}
    conn.execute(insert(oauth_tokens).values(values))
    return token


def _sweep(conn: Connection, now: datetime) -> None:
    if expiry.allowed(driver(conn), now):
        conn.execute(delete(oauth_tokens).where(oauth_tokens.c.expires_at <= now))
    conn.execute(delete(oauth_grants).where(oauth_grants.c.id.not_in(select(oauth_tokens.c.grant_id))))
