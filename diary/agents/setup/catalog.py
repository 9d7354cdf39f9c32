"""The agents that Recall knows, and where each keeps its servers, hooks and rules."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from diary.errors import require_one_of

Part = Literal["server", "hooks", "rules"]
# The one chat client, which is connected as the owner. All others are coding agents.
DESKTOP = "claude-desktop"


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    signs: tuple[Path, ...]
    """Any of these shows that it is installed, as does its `program` on the PATH."""
    program: str | None
    user: dict[Part, Path]
    project: dict[Part, Path]
    """Empty when there is no project."""

    @property
    def installed(self) -> bool:
        return any(sign.exists() for sign in self.signs) or bool(self.program and shutil.which(self.program))


@dataclass(frozen=True)
class Place:
    """One thing that setup keeps in one file."""

    agent: str
    part: Part
    path: Path
    project: Path | None = None


def agents(project: Path | None = None) -> dict[str, Agent]:
    home, here = Path.home(), project or Path()
    claude = _folder("CLAUDE_CONFIG_DIR", home / ".claude")
    claude_state = _folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"
    codex, copilot = _folder("CODEX_HOME", home / ".codex"), _folder("COPILOT_HOME", home / ".copilot")
    cursor, windsurf = home / ".cursor", home / ".codeium/windsurf"
    opencode, devin, desktop = config_home() / "opencode", config_home() / "devin", _desktop_folder()

    def agent(
        name: str, title: str, program: str | None, user: dict[Part, Path], local: dict[Part, Path], *signs: Path
    ) -> Agent:
        return Agent(name, title, signs, program, user, local if project else {})

    known = [
        agent(
            "claude-code",
            "Claude Code",
            "claude",
            {"server": claude_state, "hooks": claude / "settings.json", "rules": claude / "CLAUDE.md"},
            {"server": here / ".mcp.json", "hooks": here / ".claude/settings.json", "rules": here / "CLAUDE.md"},
            claude,
            claude_state,
        ),
        agent(DESKTOP, "Claude Desktop", None, {"server": desktop / "claude_desktop_config.json"}, {}, desktop),
        agent(
            "codex",
            "Codex",
            "codex",
            {"server": codex / "config.toml", "hooks": codex / "hooks.json", "rules": _codex_rules(codex)},
            {"server": here / ".codex/config.toml", "hooks": here / ".codex/hooks.json", "rules": _codex_rules(here)},
            codex,
        ),
        agent(
            "cursor",
            "Cursor",
            "cursor",
            {"server": cursor / "mcp.json", "hooks": cursor / "hooks.json"},
            {
                "server": here / ".cursor/mcp.json",
                "hooks": here / ".cursor/hooks.json",
                "rules": here / ".cursor/rules/recall.mdc",
            },
            cursor,
        ),
        agent(
            "copilot",
            "Copilot",
            "copilot",
            {
                "server": copilot / "mcp-config.json",
                "hooks": copilot / "hooks/recall.json",
                "rules": copilot / "copilot-instructions.md",
            },
            {
                "server": here / ".github/mcp.json",
                "hooks": here / ".github/hooks/recall.json",
                "rules": here / ".github/copilot-instructions.md",
            },
            copilot,
        ),
        agent(
            "opencode",
            "opencode",
            "opencode",
            {"server": _opencode_config(opencode), "rules": opencode / "AGENTS.md"},
            {"server": _opencode_config(here), "rules": here / "AGENTS.md"},
            opencode,
        ),
        agent(
            "windsurf",
            "Windsurf",
            None,
            {"server": windsurf / "mcp_config.json", "rules": windsurf / "memories/global_rules.md"},
            {"rules": here / "AGENTS.md"},
            windsurf,
        ),
        agent(
            "devin",
            "Devin Desktop",
            None,
            {"server": devin / "mcp_config.json", "rules": devin / "AGENTS.md"},
            {"server": here / ".devin/mcp_config.json", "rules": here / "AGENTS.md"},
            devin,
        ),
    ]
    return {each.name: each for each in known}


def chosen(names: list[str], project: Path | None = None) -> list[Agent]:
    """Those named, or else those installed."""
    known = agents(project)
    for name in names:
        require_one_of(name, known, "agent")
    return [agent for agent in known.values() if (agent.name in names if names else agent.installed)]


def places(agent: Agent, project: Path | None = None) -> list[Place]:
    return [Place(agent.name, part, path, project) for part, path in (agent.project if project else agent.user).items()]


def config_home() -> Path:
    return _folder("XDG_CONFIG_HOME", Path.home() / ".config")


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def _desktop_folder() -> Path:
    mac = Path.home() / "Library/Application Support/Claude"
    if sys.platform == "darwin" or mac.exists():
        return mac
    return (_folder("APPDATA", Path.home() / "AppData/Roaming") if os.name == "nt" else config_home()) / "Claude"


def _codex_rules(folder: Path) -> Path:
    """Codex reads only the override where there is one."""
    return override if _exists(override := folder / "AGENTS.override.md") else folder / "AGENTS.md"


def _opencode_config(folder: Path) -> Path:
    return commented if _exists(commented := folder / "opencode.jsonc") else folder / "opencode.json"


def _exists(path: Path) -> bool:
    """Unlike `Path.exists`, it does not raise in a folder that may not be entered."""
    return os.path.exists(path)  # noqa: PTH110
