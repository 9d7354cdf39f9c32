"""Files in the age format (https://age-encryption.org/v1), through pyrage."""

import hashlib
import unicodedata
from collections.abc import Callable
from pathlib import Path

import pyrage
from pyrage import x25519

from diary.errors import BadInput, StoreError
from diary.files import written_through

_CHUNK_BYTES, _TAG_BYTES, _NONCE_BYTES = 65_536, 16, 16
_LONGEST_HEADER = 4_096


class Unreadable(Exception):
    """The file is missing, cut short, changed, or for another key."""


class _Sink:
    """Passes bytes on, and keeps the error of a failed write, which pyrage drops or disguises."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._error: OSError | None = None
        self.digest = hashlib.sha256()

    def write(self, data: bytes) -> int:
        try:
            self._write(data)
        except OSError as error:
            self._error = error
            raise
        self.digest.update(data)
        return len(data)

    def flush(self) -> None:
        if self._error:
            raise self._error


def new_identity() -> str:
    return str(x25519.Identity.generate())


def recipient_of(identity: str) -> str:
    """Return the public key of a private one."""
    return str(x25519.Identity.from_str(identity).to_public())


def lock(identity: str, passphrase: str) -> bytes:
    """Make an identity file that is protected by a passphrase, as `age --identity` takes it."""
    return bytes(pyrage.passphrase.encrypt(f"{identity}\n".encode(), passphrase))


def unlock(locked: bytes, passphrase: str) -> str | None:
    """Return the private key in an identity file, or None if the passphrase is wrong."""
    # One system types "ů" as one character, and another pastes it as two.
    forms = dict.fromkeys([passphrase, *(unicodedata.normalize(form, passphrase) for form in ("NFC", "NFD"))])
    return next(filter(None, (_unlock(locked, form) for form in forms)), None)


def _unlock(locked: bytes, passphrase: str) -> str | None:
    try:
        identity = pyrage.passphrase.decrypt(locked, passphrase).decode().strip()
        return str(x25519.Identity.from_str(identity))
    except (pyrage.DecryptError, pyrage.IdentityError, UnicodeDecodeError) as error:
        if str(error) == "Decryption failed":
            return None
        # The work is fitted to the machine that set the passphrase.
        if "work" in str(error):
            raise BadInput("This machine is too slow or too busy to check the passphrase. Try again.") from None
        raise Unreadable from None


def encrypt(source: Path, target: Path, recipient: str) -> None:
    """Encrypt a file, and read the result back from the disk."""
    with source.open("rb") as plain, written_through(target) as file:
        sink = _Sink(file.write)
        try:
            pyrage.encrypt_io(plain, sink, [x25519.Recipient.from_str(recipient)])
        except (pyrage.EncryptError, pyrage.RecipientError) as error:
            raise StoreError(f"Cannot encrypt {source}: {error}.") from None
        finally:
            sink.flush()
    with target.open("rb") as file:
        if hashlib.file_digest(file, "sha256").digest() != sink.digest.digest() or not is_whole(target, source):
            raise StoreError(f"A file did not read back from {target.parent}. Check that disk.")


def decrypt(source: Path, identity: str, write: Callable[[bytes], object] = len) -> str:
    """Decrypt a file into `write`, and return the SHA-256 of its content."""
    sink = _Sink(write)
    try:
        with source.open("rb") as file:
            pyrage.decrypt_io(file, sink, [x25519.Identity.from_str(identity)])
    except PermissionError:
        raise
    except (pyrage.DecryptError, OSError):
        raise Unreadable from None
    finally:
        sink.flush()
    return sink.digest.hexdigest()


def payload_bytes(size: int) -> int:
    """Return how many bytes follow the header when `size` bytes are encrypted."""
    return _NONCE_BYTES + size + _TAG_BYTES * max(1, -(-size // _CHUNK_BYTES))


def is_whole(encrypted: Path, plain: Path) -> bool:
    """Whether a file has the length that `plain` has once encrypted. That takes no key."""
    with encrypted.open("rb") as file:
        start = file.read(_LONGEST_HEADER)
    header = start.find(b"\n", start.find(b"\n--- ") + 1) + 1
    return encrypted.stat().st_size == header + payload_bytes(plain.stat().st_size)
