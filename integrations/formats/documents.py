"""An app's export that is read whole: a JSON document, or an SQLite file."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from integrations.formats.source import HEAD_BYTES, FormatError, Member

if TYPE_CHECKING:
    import sqlite3  # noqa: TID251 (sqlcipher3 has the same interface, but no types)
else:
    # The library that the diary uses, since two SQLites in one process cancel each other's locks.
    from sqlcipher3 import dbapi2 as sqlite3

Connection = sqlite3.Connection
OperationalError = sqlite3.OperationalError

_SEARCHED_BYTES = 4_000_000


def has_key(member: Member, keys: str) -> bool:
    """Whether the file is JSON with a key that the pattern matches. A long text may come before that key."""
    if not re.match(r"\s*(?:\[\s*)?\{", member.head):
        return False
    further = member.suffix == ".json" and member.size > HEAD_BYTES and member.head.lstrip()[0] == "{"
    start = _start(member).decode(member.source.encoding, "replace") if further else member.head
    return re.search(rf'"(?:{keys})"\s*:', start, re.IGNORECASE) is not None


def load(member: Member) -> Any:
    """Parse a JSON file, with its keys in lower case."""
    try:
        return json.loads(member.text(), strict=False, object_pairs_hook=_lowered)
    except (ValueError, RecursionError) as error:
        where = f" on line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise FormatError(f"The JSON is damaged or cut short{where}. Export it again.") from None


def has_table(member: Member, names: str) -> bool:
    """Whether the file is an SQLite database with a table that the pattern matches."""
    pattern = rf"(?i)CREATE TABLE \W?(?:{names})\b".encode()
    return member.head.startswith("SQLite format 3\0") and re.search(pattern, _start(member)) is not None


@contextmanager
def database(member: Member) -> Iterator[Connection]:
    """Open a private copy of an SQLite file, read-only. SQLite cannot read from inside a zip."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "export.db")
            with member.open() as original, copy.open("wb") as file:
                shutil.copyfileobj(original, file)
            with closing(sqlite3.connect(f"{copy.as_uri()}?mode=ro&immutable=1", uri=True)) as conn:
                conn.execute("PRAGMA trusted_schema=OFF")
                yield conn
    except OSError as error:
        raise FormatError(f"Cannot unpack it into {tempfile.gettempdir()}: {error.strerror}.") from None
    except (sqlite3.Error, UnicodeError) as error:
        raise FormatError(f"The database is damaged or cut short ({error}). Export it again.") from None


def refuse(member: Member, reason: str) -> None:
    """Keep a file from every reader, and have the import say why."""
    member.source.mark_attached([member])
    member.source.unreadable[member] = f"{member.path} {reason}"


def _start(member: Member) -> bytes:
    with suppress(FormatError), member.open() as file:
        return file.read(_SEARCHED_BYTES)
    return b""


def _lowered(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key.lower(): value for key, value in pairs}
