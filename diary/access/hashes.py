"""Making secrets, and checking one against its stored hash."""

import hashlib
import hmac
import secrets
import threading

# An Argon2 check takes tens of megabytes, so a flood of guesses must not run many at once.
_argon2_turns = threading.Semaphore(2)


def new_secret(prefix: str) -> str:
    """192 random bits: too many to guess, so a fast hash is safe for them."""
    return f"{prefix}_{secrets.token_hex(24)}"


def sha256(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def argon2(passphrase: str) -> str:
    """For what a person chose, which could be guessed from a fast hash."""
    from argon2 import PasswordHasher

    return PasswordHasher().hash(passphrase.encode(errors="surrogatepass"))


def matches(secret: str, stored: str) -> bool:
    if not stored.startswith("$argon2"):
        return hmac.compare_digest(sha256(secret), stored)

    from argon2 import PasswordHasher
    from argon2.exceptions import InvalidHashError, VerificationError

    try:
        with _argon2_turns:
            return PasswordHasher().verify(stored, secret.encode(errors="surrogatepass"))
    except (VerificationError, InvalidHashError):
        return False
