"""Changes TOML text in place.

tomlkit takes the comments above a table for the end of the one before it, so whole tables come and go as plain lines.
"""

import re
import tomllib
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit

Table = dict[str, Any]


def updated(text: str, new: Table) -> str:
    for route in _gone(tomllib.loads(text), new):
        text = _without_table(text, route)
    # New tables come last, since tomlkit misplaces one beside dotted keys.
    return _changed(_changed(text, _without_new_tables(tomllib.loads(text), new)), new)


def _changed(text: str, new: Table) -> str:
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


def _gone(old: Table, new: Table) -> Iterator[str]:
    for key, value in old.items():
        if isinstance(value, dict) and key not in new:
            yield key
        elif isinstance(value, dict) and isinstance(new[key], dict):
            yield from (f"{key}.{inner}" for inner in _gone(value, new[key]))


def _without_new_tables(old: Table, new: Table) -> Table:
    return {
        key: _without_new_tables(old[key], value) if isinstance(value, dict) else value
        for key, value in new.items()
        if not isinstance(value, dict) or isinstance(old.get(key), dict)
    }


def _additions(old: Table, new: Table) -> Table:
    return {
        key: _additions(old[key], value) if isinstance(old.get(key), dict) and isinstance(value, dict) else value
        for key, value in new.items()
        if old.get(key) != value
    }


def _without_table(text: str, route: str) -> str:
    """Its header goes, with the blank line above it and its settings. Comments stay."""
    kept, inside = list[str](), False
    for line in text.splitlines(keepends=True):
        if header := re.match(r"\s*\[([^=#]*)\]\s*(#.*)?$", line):
            inside = f"{header[1]}.".startswith(f"{route}.")
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    return "".join(kept)


def _update(table: MutableMapping[str, Any], old: Table, new: Table) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        elif old.get(key) != value:
            table[key] = value
