"""Where hooks and windows find their home's resident server: a Unix socket that only the same user can talk through.

The server speaks first, so a hook never leaves a request with a suspended process, to be carried out hours later.
"""

from __future__ import annotations

import json
import os
import socket
import sys
import zlib
from pathlib import Path

READY = b"1"
READY_SECONDS = 0.5
MOST_BYTES = 4 * 1024 * 1024
# A name outside the file system has no limit on the folder's length, and leaves no file when its server is killed.
ABSTRACT = sys.platform == "linux"
FILE = "hooks.sock"


def address(folder: Path) -> str:
    if not ABSTRACT:
        return str(folder / FILE)
    found = folder.stat()
    return f"\0recall-{os.getuid()}-{found.st_dev}-{found.st_ino}-{zlib.crc32(os.fsencode(folder.resolve()))}"


def is_own_user(connection: socket.socket) -> bool:
    """Whether the peer is the same user. A socket that is a file is guarded by its private folder instead."""
    if not ABSTRACT:
        return True
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int.from_bytes(credentials[4:8], sys.byteorder) == os.getuid()


def ask(folder: Path, request: dict[str, object]) -> dict[str, object] | None:
    """Send a request to the home's running server, and return its answer. None if no server answers."""
    if not hasattr(socket, "AF_UNIX"):
        return None
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(READY_SECONDS)
            connection.connect(address(folder))
            if not is_own_user(connection) or connection.recv(1) != READY:
                return None
            connection.settimeout(None)
            send(connection, request)
            return receive(connection)
    except (OSError, ValueError):
        return None


def send(connection: socket.socket, message: dict[str, object]) -> None:
    connection.sendall(json.dumps(message).encode() + b"\n")


def receive(connection: socket.socket, begun: bytes = b"") -> dict[str, object]:
    with connection.makefile("rb") as stream:
        message = json.loads(begun + stream.readline(MOST_BYTES))
    if not isinstance(message, dict):
        raise ValueError("not an object")
    return message
