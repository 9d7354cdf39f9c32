"""Someone else's file: read, changed in its own format, and saved with its own line ends, mode and links."""

import json
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from tomlkit.exceptions import TOMLKitError

from diary.agents.setup import jsonc, toml
from diary.errors import ConfigError
from diary.files import replace_text

Syntax = Literal["json", "jsonc", "toml", "markdown"]
Data = dict[str, Any]

_BOM = "\ufeff"


class Unusable(ConfigError):
    """Says what is wrong with a file, as the words that follow its name."""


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

    def holding(self, text: str) -> "Document":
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
        changed = toml.updated(text, new) if syntax == "toml" else jsonc.updated(text if text.strip() else "{}\n", new)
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
