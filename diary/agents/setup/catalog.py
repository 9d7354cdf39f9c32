"""The agents that Recall knows, and where each keeps its servers, hooks and rules."""

import os
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from diary.errors import require_one_of

Part = Literal["server", "hooks", "rules"]
# The one chat client, which is connected as the owner. All others are coding agents.
DESKTOP = "claude-desktop"
_CODEX_RULES = "AGENTS.override.md", "AGENTS.md"
_OPENCODE_CONFIG = "opencode.jsonc", "opencode.json"


@dataclass(frozen=True)
class Place:
    """One thing that setup keeps in one file."""

    agent: str
    part: Part
    path: Path
    project: Path | None = None


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    markers: tuple[Path, ...]
    """Any of these shows that it is installed, as does its `program` on the PATH."""
    program: str | None
    places: tuple[Place, ...] = ()

    @property
    def installed(self) -> bool:
        return any(marker.exists() for marker in self.markers) or bool(self.program and shutil.which(self.program))


def agents(project: Path | None = None) -> dict[str, Agent]:
    home, here = Path.home(), project or Path()
    claude = _folder("CLAUDE_CONFIG_DIR", home / ".claude")
    claude_state = _folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"
    codex, copilot = _folder("CODEX_HOME", home / ".codex"), _folder("COPILOT_HOME", home / ".copilot")
    cursor, windsurf = home / ".cursor", home / ".codeium/windsurf"
    opencode, devin, desktop = config_home() / "opencode", config_home() / "devin", _desktop_folder()

    # Each part's file for the user, and its file in a project.
    files: dict[Agent, dict[Part, tuple[Path | None, Path | None]]] = {
        Agent("claude-code", "Claude Code", (claude, claude_state), "claude"): {
            "server": (claude_state, here / ".mcp.json"),
            "hooks": (claude / "settings.json", here / ".claude/settings.json"),
            "rules": (claude / "CLAUDE.md", here / "CLAUDE.md"),
        },
        Agent(DESKTOP, "Claude Desktop", (desktop,), None): {"server": (desktop / "claude_desktop_config.json", None)},
        Agent("codex", "Codex", (codex,), "codex"): {
            "server": (codex / "config.toml", here / ".codex/config.toml"),
            "hooks": (codex / "hooks.json", here / ".codex/hooks.json"),
            "rules": (_either(codex, *_CODEX_RULES), _either(here, *_CODEX_RULES)),
        },
        Agent("cursor", "Cursor", (cursor,), "cursor"): {
            "server": (cursor / "mcp.json", here / ".cursor/mcp.json"),
            "hooks": (cursor / "hooks.json", here / ".cursor/hooks.json"),
            "rules": (None, here / ".cursor/rules/recall.mdc"),
        },
        Agent("copilot", "Copilot", (copilot,), "copilot"): {
            "server": (copilot / "mcp-config.json", here / ".github/mcp.json"),
            "hooks": (copilot / "hooks/recall.json", here / ".github/hooks/recall.json"),
            "rules": (copilot / "copilot-instructions.md", here / ".github/copilot-instructions.md"),
        },
        Agent("opencode", "opencode", (opencode,), "opencode"): {
            "server": (_either(opencode, *_OPENCODE_CONFIG), _either(here, *_OPENCODE_CONFIG)),
            "rules": (opencode / "AGENTS.md", here / "AGENTS.md"),
        },
        Agent("windsurf", "Windsurf", (windsurf,), None): {
            "server": (windsurf / "mcp_config.json", None),
            "rules": (windsurf / "memories/global_rules.md", here / "AGENTS.md"),
        },
        Agent("devin", "Devin Desktop", (devin,), None): {
            "server": (devin / "mcp_config.json", here / ".devin/mcp_config.json"),
            "rules": (devin / "AGENTS.md", here / "AGENTS.md"),
        },
    }

    def places_of(agent: Agent) -> tuple[Place, ...]:
        paths = {part: shared if project else own for part, (own, shared) in files[agent].items()}
        return tuple(Place(agent.name, part, path, project) for part, path in paths.items() if path)

    return {agent.name: replace(agent, places=places_of(agent)) for agent in files}


def places(names: list[str], project: Path | None) -> list[Place]:
    """List the places of the agents that are named, or else of those that are installed."""
    known = agents(project)
    for name in names:
        require_one_of(name, known, "agent")
    chosen = [agent for agent in known.values() if (agent.name in names if names else agent.installed)]
    return [place for agent in chosen for place in agent.places]


def config_home() -> Path:
    return _folder("XDG_CONFIG_HOME", Path.home() / ".config")


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def _desktop_folder() -> Path:
    mac = Path.home() / "Library/Application Support/Claude"
    if sys.platform == "darwin" or mac.exists():
        return mac
    return (_folder("APPDATA", Path.home() / "AppData/Roaming") if os.name == "nt" else config_home()) / "Claude"


def _either(folder: Path, preferred: str, usual: str) -> Path:
    """Choose the preferred file if it exists, since the agent then reads that one."""
    # Unlike `Path.exists`, this does not raise in a folder that may not be entered.
    return folder / (preferred if os.path.exists(folder / preferred) else usual)  # noqa: PTH110
