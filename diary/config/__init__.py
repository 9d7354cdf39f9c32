"""Reading `config.json`, and changing it safely. A config that cannot be read stops the program."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import ValidationError

from diary.config.keys import Config, Location
from diary.errors import ConfigError, quoted
from diary.files import private_folder, replace_text

log = logging.getLogger(__name__)


def home_folder() -> Path:
    return Path(os.environ.get("RECALL_HOME") or "~/.recall").expanduser().absolute()


class ConfigFile:
    """The config of one home folder. `current()` follows edits, so a changed secret needs no restart."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "config.json"
        self._last: tuple[str, Config] | None = None

    def current(self) -> Config:
        text = self._text()
        last = self._last
        if last is None or last[0] != text:
            last = self._last = text, self._validate(self._decode(text))
        return last[1]

    def upgrade(self) -> None:
        """Drop the original's `memory` settings from the file, and move the place in its `fitbit.json` there."""
        place = None if self.current().location else _original_place(self.folder / "fitbit.json")
        unused = drop_unused(self._decode(self._text()))
        if not (place or unused):
            return
        try:
            with self.edit() as data:
                drop_unused(data)
                if place:
                    data[spelling(data, "location")] = place.model_dump()
        except OSError as error:
            log.warning("Cannot upgrade %s: %s.", self.path, error.strerror)
            return
        if unused:
            log.warning("%s: the original's `memory` settings are unused, and were removed.", self.path)

    def resolve(self, path: str) -> Path:
        """A path from the config: `~` expands, and a relative one starts at the home folder."""
        if "\0" in path:
            raise ConfigError(f"{self.path}: the path {quoted(path)} has a NUL in it. Remove that.")
        return self.folder / os.path.expanduser(path)  # noqa: PTH111 (pathlib raises on an unknown ~user)

    def prompt(self) -> str | None:
        config = self.current()
        if not config.prompt_file:
            return config.system_prompt
        try:
            return self.resolve(config.prompt_file).read_text("utf-8-sig")
        except (OSError, ValueError) as error:
            raise ConfigError(f"{self.path}: cannot read promptFile: {error}") from None

    @contextmanager
    def edit(self) -> Iterator[dict[str, Any]]:
        """Yield the file's own JSON to change, one process at a time; save it only if it is still a valid config."""
        with FileLock(private_folder(self.folder) / "config.lock", mode=0o600):
            data = self._decode(self._text())
            self._validate(data)
            yield data
            self._validate(data)
            replace_text(self.path, json.dumps(data, indent=2, ensure_ascii=False) + "\n")

    def _text(self) -> str:
        try:
            return self.path.read_bytes().decode("utf-8-sig")
        except FileNotFoundError:
            if self.path.is_symlink():
                raise ConfigError(f"{self.path} is a link to a file that does not exist.") from None
            return "{}"
        except UnicodeDecodeError:
            raise ConfigError(f"{self.path} is not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            raise ConfigError(f"Cannot read {self.path}: {error.strerror}.") from None

    def _decode(self, text: str) -> Any:
        try:
            data = json.loads(text, object_pairs_hook=_without_repeats)
            json.dumps(data, ensure_ascii=False).encode()
            return data
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise ConfigError(f"{self.path} has {half}, which is half of a character. Remove it.") from None
        except json.JSONDecodeError as error:
            raise ConfigError(
                f"{self.path} is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
            ) from None
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{self.path}: {error}.") from None

    def _validate(self, data: object) -> Config:
        # A config is read before it is upgraded, and one that is read-only never is.
        drop_unused(current := deepcopy(data))
        try:
            return Config.model_validate(current)
        except ValidationError as error:
            # Only the place and the cause: the value may be a secret pasted where its hash belongs.
            problem = error.errors()[0]
            place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])[1:]
            cause = problem["msg"].removeprefix("Value error, ")
            raise ConfigError(": ".join(filter(None, [str(self.path), place, cause]))) from None


def spelling(data: dict[str, Any], key: str) -> str:
    """`key` as the owner's file spells it, so that an edit changes their line and adds no second one."""
    return next((theirs for theirs in data if theirs.lower() == key.lower()), key)


def drop_unused(data: object) -> bool:
    """Take the original's `memory` settings out of a config's data and its scopes. Says whether there were any."""
    if not isinstance(data, dict):
        return False
    scopes = data.get(spelling(data, "scopes"))
    sections = [each for each in (data, *(scopes if isinstance(scopes, list) else ())) if isinstance(each, dict)]
    dropped = [section.pop(spelling(section, "memory"), None) for section in sections]
    return any(value is not None for value in dropped)


def _original_place(file: Path) -> Location | None:
    """The place in the original's `fitbit.json`. Without one that can be read, a weather sync asks for the place."""
    try:
        place = json.loads(file.read_bytes())["weather_location"]
        return Location(latitude=float(place["lat"]), longitude=float(place["lon"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: set[str] = set()
    for key, _ in pairs:
        if key.lower() in seen:
            raise ValueError(f"the key {quoted(key)} appears twice; remove one")
        seen.add(key.lower())
    return dict(pairs)
