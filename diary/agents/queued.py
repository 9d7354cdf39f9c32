"""Rules that a hook or tool could not save. Each waits in a private file of the home folder for a hook to hand in."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from diary.agents.relay import Json

SUFFIX = ".queued-rule"


def add(folder: Path, secret: str, where: Json, rules: list[str], said_ns: int) -> None:
    """The same call twice leaves each rule once."""
    from diary.files import private_folder, replace_text

    sender = _fingerprint(private_folder(folder), secret)
    for number, rule in enumerate(rules):
        body = where | {"prompt": rule, "said_at": said_ns / 1e9}
        replace_text(folder / f"{said_ns:020}-{number:02}{SUFFIX}", json.dumps({"sender": sender, "body": body}))


def waiting(folder: Path, secret: str) -> Iterator[tuple[Path, Json]]:
    """Each file and its request, oldest first. Only those said with this secret, which decides who may read them."""
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(SUFFIX))  # noqa: PTH208 (glob is slow)
    except OSError:
        return
    sender = _fingerprint(folder, secret) if names else ""
    for name in names:
        # Another hook may have handed it in meanwhile.
        with suppress(OSError, ValueError, KeyError, TypeError):
            entry = json.loads((folder / name).read_bytes())
            if entry["sender"] == sender:
                yield folder / name, dict(entry["body"])


def _fingerprint(folder: Path, secret: str) -> str:
    """As slow to guess a secret from as a password hash is."""
    from hashlib import scrypt

    salt = os.fsencode(folder.resolve())
    return scrypt(os.fsencode(secret), salt=salt, n=2**15, r=8, p=1, maxmem=2**26).hex() if secret else ""
