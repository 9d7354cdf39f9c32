"""The OAuth passphrase, with which the owner lets a client in."""

import unicodedata
from urllib.parse import urlsplit

from diary import addresses
from diary.access import endpoints, grants, hashes
from diary.access.caller import OWNER
from diary.access.gate import Gate
from diary.config import spelling
from diary.errors import BadInput, Refused

SHORTEST = 12
LONGEST = 1_000


def checked_base_url(value: str) -> str:
    try:
        base = addresses.base_url(value.strip())
    except ValueError as error:
        raise BadInput(f"The base URL {error}.") from None
    if not base.startswith("https:") and not addresses.is_loopback(urlsplit(base).hostname):
        raise BadInput("The base URL must start with https://, or the passphrase would travel in the clear.")
    return base


def store(gate: Gate, passphrase: str, base_url: str | None) -> int:
    """Sets the passphrase. If it is a new one, ends the logins made with the old, and returns how many."""
    if not SHORTEST <= len(passphrase) <= LONGEST:
        raise BadInput(f"The passphrase must have {SHORTEST} to {LONGEST:,} characters. A few random words do well.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in passphrase):
        raise BadInput("The passphrase could not be typed into the login page. Use UTF-8, without control characters.")
    old, stored = gate.config().o_auth_passphrase_hash, hashes.argon2(passphrase)
    with gate.config_file.edit() as data:
        data[spelling(data, "oAuthPassphraseHash")] = stored
        if base_url:
            data[spelling(data, "oAuthBaseUrl")] = checked_base_url(base_url)
    gate.config()
    if old and hashes.matches(passphrase, old):
        return 0
    return len(grants.revoke(gate, OWNER, None))


def log_in(gate: Gate, wish: grants.Wish, passphrase: str, guardian_secret: str) -> str:
    """Returns the code to hand to the client."""
    config = gate.config()
    owner_only = endpoints.owner_only(gate, wish.audience)
    proofs = [(passphrase, config.o_auth_passphrase_hash)]
    if owner_only:
        if not config.guardian_secret_hash:
            raise Refused("This login needs a guardian secret, and none is set. Run `recall secret set`.")
        proofs.append((guardian_secret, config.guardian_secret_hash))
    # Both are checked and one answer given, so that neither can be guessed alone.
    right = [stored is not None and hashes.matches(given, stored) for given, stored in proofs]
    if not all(right):
        raise Refused(f"The passphrase {'or the guardian secret ' if owner_only else ''}is wrong. Try again.")
    return grants.approve(gate, wish, config.guardian_secret_hash if owner_only else None)
