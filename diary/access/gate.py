"""Makes and checks secrets, turns one into a `Caller`, and names the endpoints that a credential can open."""

import hashlib
import hmac
import secrets
import threading

from sqlalchemy import select
from sqlalchemy.dialects.sqlite import insert

from diary.access.caller import CODING, OWNER, Caller, Level
from diary.access.rate_limit import Throttle
from diary.clock import Clock
from diary.config import Config, ConfigFile
from diary.errors import Refused, WrongSecret
from diary.store import database
from diary.store.database import Database
from diary.store.tables import scopes

# An Argon2 check takes tens of megabytes, so a flood of guesses must not run many at once.
_argon2_slots = threading.Semaphore(2)

# What the database remembers, so that taking a line out of the config opens nothing.
GUARDED = "guarded"
AUTH_CONFIGURED = "auth_configured"

# What a credential can be good for. An OAuth grant stores one of these names as its audience.
MCP = "mcp"
SSE = "sse"
API = "api"
SYNC = "sync"
"""The route that machines sync with. A key of level `sync` reaches only it and the phones' route."""

RECALL = "recall"
"""The audience of a client that named no resource: Recall's own endpoints, and nothing behind the gateway."""
EVERY = "*"
"""The audience of a login adopted from the original."""

_GATEWAY = "gateway:"


class Gate:
    def __init__(self, config_file: ConfigFile, db: Database, clock: Clock) -> None:
        self.config_file = config_file
        self.db = db
        self.clock = clock
        self._throttle = Throttle()
        self._recorded: Config | None = None
        # (SHA-256 of a right secret, its stored hash), so that only the first call pays for Argon2.
        self._proven: set[tuple[str, str]] = set()

    def identify(self, secret: str | None, ceiling: Caller | None = None) -> Caller:
        """Turn a secret into a caller. `ceiling`, an API key's level, is the default and the most that it gives."""
        if ceiling is None:
            return self._identify(secret)
        named = self._identify(secret) if secret else ceiling
        if named.privileged:
            return ceiling
        if named != ceiling and not ceiling.privileged:
            raise Refused("Access denied: the secret and the API key are for different spaces. Leave the secret out.")
        return named

    def _identify(self, secret: str | None) -> Caller:
        config = self.config()
        if not self.guarded(config):
            return OWNER
        if not secret:
            raise Refused(
                "Access denied: this diary needs a secret. Pass the one from your instructions as `secret`. "
                "If there is none, the owner runs `recall setup`, which gives coding agents theirs."
            )
        caller = self._holder(secret, config)
        if caller is None or (caller.scope and self._removed(caller.scope)):
            raise WrongSecret(
                "Access denied: the secret is wrong. Do not guess: ask the owner for the current one. "
                "Coding agents get theirs from `recall setup`.",
                delay=self._throttle.fail(self.clock()),
            )
        return caller

    def holder(self, secret: str) -> Caller | None:
        """Return whose secret it is. It is not throttled, so never pass it a caller's guess."""
        return self._holder(secret, self.config())

    def config(self) -> Config:
        """Return the current config, after recording its scopes in the database, and that it has any secret."""
        config = self.config_file.current()
        if config is not self._recorded and (facts := _facts(config)):
            names = {scope.name for scope in config.scopes}
            with self.db.read() as conn:
                known = set(conn.scalars(select(scopes.c.name)))
                recorded = names <= known and all(database.get(conn, fact) for fact in facts)
            if not (recorded or self.db.read_only):
                self._record()
            self._recorded = config
        return config

    def _record(self) -> None:
        with self.db.write() as conn:
            # Read again under the write lock, so as not to undo a `recall secret clear` that has just run.
            config = self.config_file.current()
            for fact in _facts(config):
                database.put(conn, fact, "yes")
            for scope in config.scopes:
                conn.execute(insert(scopes).values(name=scope.name).on_conflict_do_nothing())

    def guarded(self, config: Config) -> bool:
        """Whether a call needs a secret to have a level."""
        return bool(config.secret_hashes) or database.get(self.db, GUARDED) is not None

    def shared(self) -> bool:
        """Whether others have had a scope here. Removing it does not count: they may still hold a shared login."""
        config = self.config()
        if config.scopes:
            return True
        with self.db.read() as conn:
            once = conn.scalar(select(scopes.c.name).limit(1)) is not None
        return once and self.guarded(config)

    def _holder(self, secret: str, config: Config) -> Caller | None:
        holders = {stored: caller for caller, stored in secret_hashes(config).items() if stored}
        digest = sha256(secret)
        # The cheap checks come first, so that a right secret does not queue behind guesses for Argon2.
        for stored in sorted(holders, key=lambda stored: ((digest, stored) not in self._proven, stored[0] == "$")):
            if (digest, stored) in self._proven or matches(secret, stored):
                self._proven.add((digest, stored))
                return holders[stored]
        return None

    def _removed(self, scope: str) -> bool:
        with self.db.read() as conn:
            return conn.scalar(select(scopes.c.removed_at).where(scopes.c.name == scope)) is not None


def new_secret(prefix: str) -> str:
    """Make a secret of 192 random bits: too many to guess, so a fast hash is safe for it."""
    return f"{prefix}_{secrets.token_hex(24)}"


def sha256(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def argon2(passphrase: str) -> str:
    """Hash a passphrase slowly. What a person chose could be guessed from a fast hash."""
    from argon2 import PasswordHasher

    return PasswordHasher().hash(passphrase.encode(errors="surrogatepass"))


def matches(secret: str, stored: str) -> bool:
    if not stored.startswith("$argon2"):
        return hmac.compare_digest(sha256(secret), stored)

    from argon2 import PasswordHasher
    from argon2.exceptions import InvalidHashError, VerificationError

    try:
        with _argon2_slots:
            return PasswordHasher().verify(stored, secret.encode(errors="surrogatepass"))
    except (VerificationError, InvalidHashError):
        return False


def secret_hashes(config: Config) -> dict[Caller, str | None]:
    scoped = {Caller(Level.SCOPED, scope.name): scope.secret_hash for scope in config.scopes}
    return {OWNER: config.guardian_secret_hash, CODING: config.coding_secret_hash, **scoped}


def gateway(prefix: str) -> str:
    return _GATEWAY + prefix


def is_gateway(endpoint: str) -> bool:
    return endpoint.startswith(_GATEWAY)


def covers(audience: str, endpoint: str) -> bool:
    return audience in (endpoint, EVERY) or (audience == RECALL and not is_gateway(endpoint))


def is_owner_only(gate: Gate, endpoint: str) -> bool:
    """Whether a login needs the guardian secret too: a backend knows no levels, and others share the passphrase."""
    return is_gateway(endpoint) and gate.shared()


def label(audience: str) -> str:
    return {RECALL: "the diary", EVERY: "every endpoint"}.get(audience, f"/{audience.removeprefix(_GATEWAY)}")


def _facts(config: Config) -> list[str]:
    holds = {GUARDED: config.secret_hashes, AUTH_CONFIGURED: config.o_auth_passphrase_hash}
    return [fact for fact, value in holds.items() if value]
