"""Someone else's file: read, changed in its own format, and saved with its own line ends, mode and links."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import tomlkit
from tomlkit.exceptions import TOMLKitError

from diary.agents.setup import jsonc
from diary.errors import ConfigError
from diary.files import replace_text

Syntax = Literal["json", "jsonc", "toml"]
Data = dict[str, Any]

_BOM = "\ufeff"


class Unusable(ConfigError):
    """A file cannot be read or changed. The message is the words that follow the file's name."""


@dataclass(frozen=True)
class Document:
    raw: str | None
    """None for a file that does not exist."""

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            raw = path.read_bytes().decode()
        except FileNotFoundError:
            return cls(None)
        except UnicodeDecodeError:
            raise Unusable("is not UTF-8 text") from None
        if "\0" in raw:
            raise Unusable("is not UTF-8 text")
        return cls(raw)

    @property
    def text(self) -> str:
        text = (self.raw or "").removeprefix(_BOM)
        return text.replace("\r\n", "\n") if self._crlf else text

    def with_text(self, text: str) -> "Document":
        if text == self.text:
            return self
        bom = _BOM if (self.raw or "").startswith(_BOM) else ""
        return Document(bom + (text.replace("\n", "\r\n") if self._crlf else text))

    def save(self, path: Path, new_mode: int) -> None:
        target = path.resolve()
        if self.raw is None:
            target.unlink(missing_ok=True)
            return
        mode = target.stat().st_mode if target.exists() else new_mode
        # The mode too, since root may write anything.
        if not mode & 0o222 or (target.exists() and not os.access(target, os.W_OK)):
            raise Unusable("is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        replace_text(target, self.raw)
        target.chmod(mode)

    @property
    def _crlf(self) -> bool:
        raw = self.raw or ""
        return 0 < raw.count("\r\n") == raw.count("\n")


def parse(text: str, syntax: Syntax) -> Data:
    if not text.strip():
        return {}
    try:
        data = tomllib.loads(text) if syntax == "toml" else jsonc.loads(text, comments=syntax == "jsonc")
    except json.JSONDecodeError as error:
        raise Unusable(f"is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except (ValueError, RecursionError) as error:
        raise Unusable(f"is not valid {syntax.upper()} ({error})") from None
    if not isinstance(data, dict):
        raise Unusable("does not hold a JSON object")
    return data


def rewritten(text: str, syntax: Syntax, new: Data) -> str:
    if parse(text, syntax) == new:
        return text
    try:
        changed = _updated_toml(text, new) if syntax == "toml" else jsonc.updated(text if text.strip() else "{}\n", new)
        # What the agent will read must be exactly what was meant.
        if parse(changed, syntax) == new:
            return changed
    except (ValueError, Unusable, TOMLKitError):
        pass
    raise Unusable("is laid out in a way that Recall cannot change safely")


def section(data: Data, key: str) -> Data:
    found = data.get(key)
    if not isinstance(found, dict | None):
        raise Unusable(f'has a "{key}" that is not an object')
    return found or {}


def _updated_toml(text: str, new: Data) -> str:
    """Change TOML text in place, so that it means `new`."""
    # tomlkit takes the comments above a table for the end of the one before it, so tables come and go as plain lines.
    for route in _removed_tables(tomllib.loads(text), new):
        text = _without_table(text, route)
    # New tables come last, since tomlkit misplaces one beside dotted keys.
    return _changed(_changed(text, _without_new_tables(tomllib.loads(text), new)), new)


def _changed(text: str, new: Data) -> str:
    old = tomllib.loads(text)
    if old == new:
        return text
    gap = "\n" if text.endswith("\n") else "\n\n" if text else ""
    appended = text + gap + tomlkit.dumps(_additions(old, new))
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(appended) == new:
            return appended
    document = tomlkit.parse(text)
    _update(document, old, new)
    return document.as_string()


def _removed_tables(old: Data, new: Data) -> Iterator[str]:
    for key, value in old.items():
        if isinstance(value, dict) and key not in new:
            yield key
        elif isinstance(value, dict) and isinstance(new[key], dict):
            yield from (f"{key}.{inner}" for inner in _removed_tables(value, new[key]))


def _without_new_tables(old: Data, new: Data) -> Data:
    return {
        key: _without_new_tables(old[key], value) if isinstance(value, dict) else value
        for key, value in new.items()
        if not isinstance(value, dict) or isinstance(old.get(key), dict)
    }


def _additions(old: Data, new: Data) -> Data:
    return {
        key: _additions(old[key], value) if isinstance(old.get(key), dict) and isinstance(value, dict) else value
        for key, value in new.items()
        if old.get(key) != value
    }


def _without_table(text: str, route: str) -> str:
    """Remove a table's header, with the blank line above it and its settings. Comments stay."""
    kept, inside = list[str](), False
    for line in text.splitlines(keepends=True):
        if header := re.match(r"\s*\[([^=#]*)\]\s*(#.*)?$", line):
            inside = f"{header[1]}.".startswith(f"{route}.")
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    return "".join(kept)


def _update(table: MutableMapping[str, Any], old: Data, new: Data) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        elif old.get(key) != value:
            table[key] = value
