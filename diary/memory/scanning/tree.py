"""A repo's files, read with distrust: it may be anyone's. What is missing, broken or outside it reads as empty."""

import json
import os
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from diary.words import one_line

MOST_BYTES = 256 * 1024
_MOST_NAMES = 2000


@dataclass(frozen=True)
class Tree:
    root: Path
    folder: str = ""
    # Why each manifest could not be parsed, by its path. The trees below share it.
    unreadable: dict[str, str] = field(default_factory=dict, compare=False)

    def below(self, name: str) -> "Tree":
        return Tree(self.root, self.shown(name), self.unreadable)

    def shown(self, name: str) -> str:
        return f"{self.folder}/{name}" if self.folder else name

    def _inside(self, name: str) -> Path | None:
        path = Path(os.path.realpath(self.root / self.folder / name))
        return path if path.is_relative_to(self.root) and ".git" not in path.relative_to(self.root).parts else None

    def first(self, *names: str) -> str | None:
        """The first of these that is a file."""
        # Path.is_file raises where a folder may not be read.
        return next((name for name in names if (path := self._inside(name)) and os.path.isfile(path)), None)  # noqa: PTH113

    def names(self, folder: str = "") -> list[str]:
        path = self._inside(folder)
        try:
            with os.scandir(path or "") as entries:
                return sorted(entry.name for entry in islice(entries, _MOST_NAMES) if entry.name.isprintable())
        except OSError:
            return []

    def text(self, name: str) -> str:
        if not self.first(name):
            return ""
        try:
            with (self.root / self.folder / name).open("rb") as file:
                data = file.read(MOST_BYTES)
        except OSError:
            return ""
        whole_lines = data if len(data) < MOST_BYTES else data.rpartition(b"\n")[0]
        try:
            text = whole_lines.decode("utf-8-sig")
        except UnicodeDecodeError:
            return ""
        return "" if "\0" in text else "\n".join(text.splitlines())

    def json(self, name: str) -> dict[str, Any]:
        return self._parsed(name, json.loads)

    def toml(self, name: str) -> dict[str, Any]:
        return self._parsed(name, tomllib.loads)

    def _parsed(self, name: str, parse: Callable[[str], object]) -> dict[str, Any]:
        if not self.first(name):
            return {}
        try:
            return section(parse(self.text(name)))
        except (ValueError, RecursionError) as error:
            self.unreadable[self.shown(name)] = one_line(str(error), 120)
            return {}


def section(data: object, *path: str) -> dict[str, Any]:
    """The table at a path in parsed data; empty if something else is there."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}
