"""OAuth clients. Anyone may register one, so it is trusted with nothing until the owner logs it in."""

import secrets
from dataclasses import dataclass

from sqlalchemy import delete, insert, select

from diary import addresses, limits
from diary.access import hashes
from diary.access.gate import Gate
from diary.errors import Refused
from diary.store.oauth_tables import oauth_clients, oauth_grants

IDLE_CLIENTS = 500
REDIRECT_URIS = 10
URI_CHARS = 1_000

# Schemes that a browser acts on itself. Any other belongs to an installed app, such as cursor://.
_BROWSER_SCHEMES = frozenset("javascript vbscript data blob file filesystem about view-source ftp ws wss".split())


class OAuthError(Refused):
    """`code` is the error's name in the OAuth standards."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Client:
    id: str
    name: str
    redirect_uris: list[str]
    secret_hash: str | None

    def redirect(self, asked: str | None) -> str:
        """Where a login may send the owner."""
        uri = asked or (self.redirect_uris[0] if len(self.redirect_uris) == 1 else "")
        if not _is_safe(uri) or _any_port(uri) not in map(_any_port, self.redirect_uris):
            raise OAuthError("invalid_request", "The app asked to return to an address that it has not registered.")
        return uri


def register(gate: Gate, name: str, redirect_uris: list[str], *, with_secret: bool) -> tuple[Client, str | None]:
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
    secret = hashes.new_secret("client") if with_secret else None
    client = Client(secrets.token_hex(16), name, redirect_uris, secret and hashes.sha256(secret))
    # A flood pushes out only clients without a login, and first those that never had one.
    surplus = (
        select(oauth_clients.c.id)
        .where(oauth_clients.c.id.not_in(select(oauth_grants.c.client_id)))
        .order_by(oauth_clients.c.approved_at.desc().nulls_last(), oauth_clients.c.created_at.desc())
        .offset(IDLE_CLIENTS - 1)
    )
    with gate.db.write() as conn:
        conn.execute(delete(oauth_clients).where(oauth_clients.c.id.in_(surplus)))
        conn.execute(insert(oauth_clients).values(**vars(client), created_at=gate.clock()))
    return client, secret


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
    if client.secret_hash and not hashes.matches(secret, client.secret_hash):
        raise OAuthError("invalid_client", "The client_secret is missing or wrong.")
    return client


def _is_safe(uri: str) -> bool:
    parts = addresses.split(uri) if len(uri) <= URI_CHARS else None
    if not parts or "#" in uri or "@" in parts.netloc:
        return False
    if parts.scheme in ("http", "https"):
        return bool(addresses.origin(uri)) and (parts.scheme == "https" or addresses.is_loopback(parts.hostname))
    return bool(parts.scheme) and parts.scheme not in _BROWSER_SCHEMES


def _any_port(uri: str) -> str:
    """A program on the owner's machine listens on whichever port is free (RFC 8252), under any loopback name."""
    parts = addresses.split(uri)
    if parts and parts.scheme == "http" and addresses.is_loopback(parts.hostname):
        return parts._replace(netloc="localhost").geturl()
    return uri
