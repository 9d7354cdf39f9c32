"""How another program starts this Recall, or reaches its server."""

import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Self

from diary.addresses import CODING_HEADER
from diary.config import Remote

KEY_VARIABLE = "RECALL_KEY"
SERVE = ("serve", "--coding")
WINDOWS = os.name == "nt"

# PowerShell also takes curly quotes for its single quote, and each is escaped by doubling.
_QUOTE = "['‘’‚‛]"
_POWERSHELL = re.compile(r"(?:\$env:RECALL_HOME = '(?:[^']|'')*'; )?& '((?:[^']|'')*)'((?: [\w-]+)*)")


@dataclass(frozen=True)
class Launch:
    program: str
    folder: Path
    remote: Remote | None = None

    @classmethod
    def of(cls, folder: Path, remote: Remote | None = None) -> Self:
        # Links are kept: the one that pipx makes outlives an upgrade.
        called = Path(os.path.abspath(sys.argv[0]))  # noqa: PTH100
        installed = Path(sys.executable).with_name("recall.exe" if WINDOWS else "recall")
        return cls(str(called if is_recall(str(called)) and called.is_file() else installed), folder, remote)

    @property
    def environment(self) -> dict[str, str]:
        """The variables to start Recall with, since agents do not pass their own on."""
        return {} if self.folder == Path.home() / ".recall" else {"RECALL_HOME": str(self.folder)}

    def shell(self, *arguments: str) -> str:
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        return shlex.join([*(["env", *settings] if settings else []), self.program, *arguments])

    def unquoted(self, *arguments: str) -> str | None:
        """Return a line that every Windows shell reads alike, or None if it would need quotes or a variable."""
        program = self.program.replace("\\", "/")
        return " ".join([program, *arguments]) if re.fullmatch(r"[\w:/.-]+", program) and not self.environment else None

    def powershell(self, *arguments: str) -> str:
        def quote(text: str) -> str:
            return "'" + re.sub(_QUOTE, r"\g<0>\g<0>", text) + "'"

        settings = "".join(f"$env:{name} = {quote(value)}; " for name, value in self.environment.items())
        return f"{settings}& {quote(self.program)} {' '.join(arguments)}"


def headers(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}", CODING_HEADER: "1"}


def is_recall(program: str) -> bool:
    return PureWindowsPath(program).name.lower() in ("recall", "recall.exe")


def words_of(command: object) -> list[str]:
    """Split a line that `Launch` may have written into its program and arguments."""
    if isinstance(command, str) and (call := _POWERSHELL.fullmatch(command)):
        return [re.sub(f"({_QUOTE})\\1", r"\1", call[1]), *call[2].split()]
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return []
    return words[2:] if words[:1] == ["env"] and "".join(words[1:2]).startswith("RECALL_HOME=") else words
