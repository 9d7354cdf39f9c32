"""OAuth: its clients, what the owner has granted them, and the passphrase with which the owner does that.

A login keeps 200 tokens, and a used refresh token lives for another day, since a client's windows may share it. Past
500 registered clients without a login, the oldest is dropped. A registration may have 10 redirect URIs of 1,000
characters, and a name of 100. A client's metadata document is kept for 15 minutes.
"""

import base64
import hashlib
import hmac
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection, Row, delete, func, select, update
from sqlalchemy.dialects.sqlite import insert

from diary import addresses, limits
from diary.access import keys
from diary.access.caller import OWNER, Caller
from diary.access.gate import Gate, argon2, covers, is_owner_only, matches, new_secret, sha256
from diary.config import spelling
from diary.errors import BadInput, NotFound, Refused
from diary.store import expiry
from diary.store.database import driver
from diary.store.tables import oauth_clients, oauth_grants, oauth_tokens

IDLE_CLIENTS = 500
REDIRECT_URIS = 10
URI_CHARS = 1_000

# Schemes that a browser acts on itself. Any other belongs to an installed app, such as cursor://.
_BROWSER_SCHEMES = frozenset("javascript vbscript data blob file filesystem about view-source ftp ws wss".split())

CODE_LIFE = timedelta(minutes=5)
DOCUMENT_LIFE = timedelta(minutes=15)
# Long, since some clients never refresh. Every request checks for revocation.
ACCESS_LIFE = timedelta(days=30)
REFRESH_LIFE = timedelta(days=90)
# Each window of a client refreshes with the token that it last read, some much later than the first.
REFRESH_GRACE = timedelta(days=1)
GRANTS = 200
TOKENS_PER_GRANT = 200

_Found = Row[*tuple[Any, ...]]

PASSPHRASE_MIN = 12
PASSPHRASE_MAX = 1_000


class OAuthError(Refused):
    """`code` is the error's name in the OAuth standards."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Client:
    """An OAuth client. Anyone may register one, so it is trusted with nothing until the owner logs it in."""

    id: str
    name: str
    redirect_uris: list[str]
    secret_hash: str | None

    def redirect(self, asked: str | None) -> str:
        """Return the address to which a login sends the owner back, if the client has registered it."""
        uri = asked or (self.redirect_uris[0] if len(self.redirect_uris) == 1 else "")
        if not _is_safe(uri) or _any_port(uri) not in map(_any_port, self.redirect_uris):
            raise OAuthError("invalid_request", "The app asked to return to an address that it has not registered.")
        return uri


@dataclass(frozen=True)
class AuthorizationRequest:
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
    """One login, which its code and tokens prove."""

    id: int
    client: str
    redirect_uri: str
    audience: str
    created_at: datetime
    last_used: datetime | None


def register(gate: Gate, name: str, redirect_uris: list[str], *, with_secret: bool) -> tuple[Client, str | None]:
    secret = new_secret("client") if with_secret else None
    return save(gate, secrets.token_hex(16), name, redirect_uris, secret and sha256(secret)), secret


def save(gate: Gate, client_id: str, name: str, redirect_uris: list[str], secret_hash: str | None = None) -> Client:
    """Check and store what a client says of itself. One that is known by this id keeps its logins."""
    if not 1 <= len(redirect_uris) <= REDIRECT_URIS or not all(map(_is_safe, redirect_uris)):
        raise OAuthError(
            "invalid_redirect_uri",
            f"Give 1 to {REDIRECT_URIS} redirect_uris of up to {URI_CHARS:,} characters, without a user or a fragment: "
            "https, http on loopback, or an app's own scheme.",
        )
    if len(name) > limits.LABEL_CHARS:
        raise OAuthError("invalid_client_metadata", f"client_name is over {limits.LABEL_CHARS} characters.")
    # The owner reads the name, so nothing in it may hide or reorder text.
    name = " ".join("".join(letter if letter.isprintable() else " " for letter in name).split())
    client = Client(client_id, name, redirect_uris, secret_hash)
    # A flood pushes out only clients without a login, and first those that never had one.
    surplus = (
        select(oauth_clients.c.id)
        .where(oauth_clients.c.id.not_in(select(oauth_grants.c.client_id)))
        .order_by(oauth_clients.c.approved_at.desc().nulls_last(), oauth_clients.c.created_at.desc())
        .offset(IDLE_CLIENTS - 1)
    )
    values = vars(client) | {"created_at": gate.clock()}
    with gate.db.write() as conn:
        conn.execute(delete(oauth_clients).where(oauth_clients.c.id.in_(surplus)))
        conn.execute(insert(oauth_clients).values(values).on_conflict_do_update(["id"], set_=values))
    return client


def is_fresh(gate: Gate, client_id: str) -> bool:
    """Whether this client was saved so lately that its metadata document need not be fetched again."""
    now = gate.clock()
    recent = (oauth_clients.c.id == client_id) & oauth_clients.c.created_at.between(now - DOCUMENT_LIFE, now)
    with gate.db.read() as conn:
        return conn.scalar(select(oauth_clients.c.id).where(recent)) is not None


def find(gate: Gate, client_id: str) -> Client:
    if not client_id:
        raise OAuthError("invalid_client", "client_id is missing. Send the one that registration gave.")
    with gate.db.read() as conn:
        row = conn.execute(select(oauth_clients).where(oauth_clients.c.id == client_id)).first()
    if not row:
        raise OAuthError("invalid_client", "This app is not registered here. Remove the connector and add it again.")
    return Client(row.id, row.name, row.redirect_uris, row.secret_hash)


def authenticate(gate: Gate, client_id: str, secret: str) -> Client:
    client = find(gate, client_id)
    if client.secret_hash and not matches(secret, client.secret_hash):
        raise OAuthError("invalid_client", "The client_secret is missing or wrong.")
    return client


def approve(gate: Gate, request: AuthorizationRequest, guardian_hash: str | None) -> str:
    """Record the owner's consent, and return its code. A form that is sent twice gets two codes of one grant."""
    now = gate.clock()
    recent = func.coalesce(oauth_grants.c.last_used, oauth_grants.c.created_at).desc()
    surplus = select(oauth_grants.c.id).order_by(recent, oauth_grants.c.id.desc()).offset(GRANTS - 1)
    terms = {
        "client_id": request.client.id,
        "redirect_uri": request.redirect_uri,
        "code_challenge": request.code_challenge,
        "guardian_hash": guardian_hash,
    }
    alike = select(oauth_grants).filter_by(**terms).where(oauth_grants.c.created_at > now - CODE_LIFE)
    new = insert(oauth_grants).values(**terms, audience=request.audience, created_at=now)
    with gate.db.write() as conn:
        _sweep(conn, now)
        # Redeeming the first code may have narrowed the audience.
        grant_id = next((row.id for row in conn.execute(alike).all() if covers(request.audience, row.audience)), None)
        if grant_id is None:
            conn.execute(delete(oauth_grants).where(oauth_grants.c.id.in_(surplus)))
            grant_id = conn.execute(new.returning(oauth_grants.c.id)).scalar_one()
        conn.execute(update(oauth_clients).where(oauth_clients.c.id == request.client.id).values(approved_at=now))
        return _mint(conn, grant_id, "code", now + CODE_LIFE)


def redeem(gate: Gate, client: Client, code: str, verifier: str, redirect_uri: str, endpoint: str | None) -> Tokens:
    """Exchange a code for tokens. A code that is used twice revokes its grant."""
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
    """Return the id of the grant by which this access token opens `endpoint`, and note its use."""
    now = gate.clock()
    with gate.db.read() as conn:
        found = _find(conn, token, now, "access")
    if not found or not _opens(gate, found, endpoint):
        return None
    keys.note_use(gate.db, oauth_grants, found, now)
    return int(found.id)


def stands(gate: Gate, grant_id: int, endpoint: str) -> bool:
    """Whether the grant still opens `endpoint`, if need be after a refresh."""
    live = (oauth_grants.c.id == grant_id) & (oauth_tokens.c.expires_at > gate.clock())
    with gate.db.read() as conn:
        found = conn.execute(select(oauth_grants).join(oauth_tokens).where(live).limit(1)).first()
    return found is not None and _opens(gate, found, endpoint)


def surrender(gate: Gate, client: Client, token: str) -> None:
    """Revoke a client's own access token, or with a refresh token its whole login (RFC 7009)."""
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
    """Revoke one grant, or with None all of them. Returns those that ended."""
    ended = [grant for grant in listed(gate, caller) if grant_id in (None, grant.id)]
    if grant_id is not None and not ended:
        raise NotFound(f"There is no grant {grant_id}. See `recall oauth list`.")
    with gate.db.write() as conn:
        conn.execute(delete(oauth_grants).where(oauth_grants.c.id.in_([grant.id for grant in ended])))
    return ended


def checked_base_url(value: str) -> str:
    try:
        base = addresses.base_url(value.strip())
    except ValueError as error:
        raise BadInput(f"The base URL {error}.") from None
    if not base.startswith("https:") and not addresses.is_loopback(urlsplit(base).hostname):
        raise BadInput("The base URL must start with https://, or the passphrase would travel in the clear.")
    return base


def store(gate: Gate, passphrase: str, base_url: str | None) -> int:
    """Set the passphrase. If it is a new one, end the logins made with the old, and return how many."""
    if not PASSPHRASE_MIN <= len(passphrase) <= PASSPHRASE_MAX:
        raise BadInput(
            f"The passphrase must have {PASSPHRASE_MIN} to {PASSPHRASE_MAX:,} characters. A few random words do well."
        )
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in passphrase):
        raise BadInput("The passphrase could not be typed into the login page. Use UTF-8, without control characters.")
    old, stored = gate.config().o_auth_passphrase_hash, argon2(passphrase)
    with gate.config_file.edit() as data:
        data[spelling(data, "oAuthPassphraseHash")] = stored
        if base_url:
            data[spelling(data, "oAuthBaseUrl")] = checked_base_url(base_url)
    gate.config()
    if old and matches(passphrase, old):
        return 0
    return len(revoke(gate, OWNER, None))


def log_in(gate: Gate, request: AuthorizationRequest, passphrase: str, guardian_secret: str) -> str:
    """Check the owner's passphrase, approve the request, and return the code to hand to the client."""
    config = gate.config()
    owner_only = is_owner_only(gate, request.audience)
    proofs = [(passphrase, config.o_auth_passphrase_hash)]
    if owner_only:
        if not config.guardian_secret_hash:
            raise Refused("This login needs a guardian secret, and none is set. Run `recall secret set`.")
        proofs.append((guardian_secret, config.guardian_secret_hash))
    # Both are checked and one answer given, so that neither can be guessed alone.
    right = [stored is not None and matches(given, stored) for given, stored in proofs]
    if not all(right):
        raise Refused(f"The passphrase {'or the guardian secret ' if owner_only else ''}is wrong. Try again.")
    return approve(gate, request, config.guardian_secret_hash if owner_only else None)


def _is_safe(uri: str) -> bool:
    parts = addresses.split(uri) if len(uri) <= URI_CHARS else None
    if not parts or "#" in uri or "@" in parts.netloc:
        return False
    if parts.scheme in ("http", "https"):
        return bool(addresses.origin(uri)) and (parts.scheme == "https" or addresses.is_loopback(parts.hostname))
    return bool(parts.scheme) and parts.scheme not in _BROWSER_SCHEMES


def _any_port(uri: str) -> str:
    """Drop a loopback address's port and host name. A local program listens on whichever port is free (RFC 8252)."""
    parts = addresses.split(uri)
    if parts and parts.scheme == "http" and addresses.is_loopback(parts.hostname):
        return parts._replace(netloc="localhost").geturl()
    return uri


def _opens(gate: Gate, grant: _Found, endpoint: str) -> bool:
    config = gate.config()
    if not config.o_auth_passphrase_hash or not covers(grant.audience, endpoint):
        return False
    by_owner = grant.guardian_hash is not None and grant.guardian_hash == config.guardian_secret_hash
    return by_owner or not is_owner_only(gate, endpoint)


def _check_target(grant: _Found, endpoint: str | None) -> None:
    if endpoint and not covers(grant.audience, endpoint):
        raise OAuthError("invalid_target", "The login was for another resource. Log in for this one.")


def _find(conn: Connection, token: str, now: datetime, *kinds: str) -> _Found | None:
    """Find a live token's grant, with the token's own `token_id`, `kind` and `expires_at`."""
    tokens = oauth_tokens.c
    query = select(oauth_grants, tokens.id.label("token_id"), tokens.kind, tokens.expires_at).join(oauth_tokens)
    live = (tokens.token_hash == sha256(token)) & (tokens.expires_at > now) & tokens.kind.in_(kinds)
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
    token = new_secret(kind)
    values = {"token_hash": sha256(token), "grant_id": grant_id, "kind": kind, "expires_at": expires_at}
    conn.execute(insert(oauth_tokens).values(values))
    return token


def _sweep(conn: Connection, now: datetime) -> None:
    if expiry.allowed(driver(conn), now):
        conn.execute(delete(oauth_tokens).where(oauth_tokens.c.expires_at <= now))
    conn.execute(delete(oauth_grants).where(oauth_grants.c.id.not_in(select(oauth_tokens.c.grant_id))))
