"""Tells whether the systemd units let Recall write to the owner's folder. A command at a shell would never notice."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

from diary.config import ConfigFile

SYSTEM = Path("/etc/systemd/system")
UNITS = ("recall.service", "recall-health.service")
# ReadWritePaths cannot reach into what ProtectHome and PrivateTmp hide.
_HIDDEN = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")


def advice(config_file: ConfigFile, folder: Path) -> str | None:
    """Say how to open the folder to the units that run this diary, if they cannot write to it."""
    folder = folder.resolve()
    if not (shut_out := [unit for unit in UNITS if _is_shut_out(_text(unit), config_file.folder, folder)]):
        return None
    path = f'"-{folder}"'.replace("%", "%%")
    lines = ["ProtectHome=tmpfs", f"BindPaths={path}"] if _is_hidden(folder) else [f"ReadWritePaths={path}"]
    edits = " and ".join(f"`systemctl edit {unit}`" for unit in shut_out)
    return (
        f"systemd does not let Recall write to {folder}, so its daily copies fail. As root, run {edits}, "
        f"add the lines `{'`, `'.join(['[Service]', *lines])}`, and run `systemctl try-restart recall`."
    )


def _text(unit: str) -> str:
    """Return a unit with its drop-ins, or nothing if it is not installed."""
    with suppress(OSError):
        parts = [SYSTEM / unit, *sorted(SYSTEM.glob(f"{unit}.d/*.conf"))]
        return "\n".join(part.read_text("utf-8", "replace") for part in parts)
    return ""


def _values(text: str, key: str) -> list[str]:
    with suppress(ValueError):
        lines = re.findall(rf"(?m)^ *{key} *=(.*)", text)
        return [value.replace("%%", "%") for line in lines for value in shlex.split(line)]
    return []


def _is_hidden(folder: Path) -> bool:
    return any(map(folder.is_relative_to, _HIDDEN))


def _is_shut_out(text: str, home: Path, folder: Path) -> bool:
    if f"RECALL_HOME={home}" not in _values(text, "Environment") or _values(text, "ProtectSystem")[-1:] != ["strict"]:
        return False
    writable = _values(text, "BindPaths")
    if not _is_hidden(folder) or _values(text, "ProtectHome")[-1:] != ["yes"]:
        writable += _values(text, "ReadWritePaths")
    return not any(folder.is_relative_to(path.lstrip("-+")) for path in writable)
