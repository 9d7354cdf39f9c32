"""Recall's handlers in an agent's hook settings."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from diary.agents.pre_tool import SERVERS
from diary.agents.setup.catalog import Place
from diary.agents.setup.documents import Data, Unusable, section
from diary.agents.setup.launch import WINDOWS, Launch, is_recall, words_of


@dataclass(frozen=True)
class Hook:
    event: str
    arguments: tuple[str, ...]
    seconds: int
    matcher: str | None = None


@dataclass(frozen=True)
class _Found:
    handler: Data
    siblings: list[Any]
    program: str
    ours: bool


# Unanchored, the matcher would also take the tools of any server whose name ends like ours.
SECRET_HOOK = Hook("PreToolUse", ("hook", "pre-tool"), 5, f"^mcp__({'|'.join(SERVERS)})__.*")
_MEMORY_HOOKS = (
    Hook("SessionStart", ("hook", "start"), 10),
    Hook("UserPromptSubmit", ("hook", "prompt"), 10),
    Hook("SessionEnd", ("hook", "end"), 3),
)
_HOOKS = {
    "claude-code": (*_MEMORY_HOOKS, SECRET_HOOK),
    "codex": _MEMORY_HOOKS,
    "cursor": (Hook("sessionStart", ("hook", "start", "--agent", "cursor"), 10),),
    "copilot": (Hook("sessionStart", ("hook", "start", "--agent", "copilot"), 10),),
}
# These list handlers straight under the event, in a file with a version. The others put them in groups.
_FLAT = ("cursor", "copilot")


def added(place: Place, data: Data, launch: Launch, *, secret_hook: bool | None) -> Data:
    data = deepcopy(data)
    for hook in _HOOKS[place.agent]:
        if hook is SECRET_HOOK and secret_hook is False:
            _take_out(place, data, hook, {})
            continue
        commands, settings = _handler(place.agent, hook, launch)
        running = list(_running(place, data, hook))
        for found in running:
            found.handler.update(commands if found.ours else {})
        if not running and (hook is not SECRET_HOOK or secret_hook):
            item = settings | commands
            if place.agent in _FLAT:
                data.setdefault("version", 1)
            else:
                item = ({"matcher": hook.matcher} if hook.matcher else {}) | {"hooks": [item]}
            data["hooks"] = section(data, "hooks") | {hook.event: [*_listed(data, hook), item]}
    return data


def removed(place: Place, data: Data, before: Data) -> Data:
    """`before` is the file as setup first found it."""
    left = deepcopy(data)
    for hook in _HOOKS[place.agent]:
        _take_out(place, left, hook, before)
    if left != data and left == {"version": 1} and "version" not in before:
        return {}
    return left


def without_secret_hook(place: Place, data: Data) -> Data:
    left = deepcopy(data)
    _take_out(place, left, SECRET_HOOK, {})
    return left


def programs(place: Place, data: Data) -> list[str]:
    """What our handlers run."""
    return [found.program for hook in _HOOKS[place.agent] for found in _running(place, data, hook) if found.ours]


def _handler(agent: str, hook: Hook, launch: Launch) -> tuple[Data, Data]:
    """What setup keeps current, and what the owner may change."""
    line = launch.shell(*hook.arguments)
    if agent == "copilot":
        commands = {"bash": line, "powershell": launch.powershell(*hook.arguments)}
        return commands, {"type": "command", **commands, "timeoutSec": hook.seconds}
    commands = _on_windows(agent, hook, launch) if WINDOWS else {"command": line}
    return commands, {} if agent == "cursor" else {"type": "command", **commands, "timeout": hook.seconds}


def _on_windows(agent: str, hook: Hook, launch: Launch) -> Data:
    """Codex and Cursor run a hook in PowerShell there. Claude Code prefers Git Bash unless it is told."""
    if line := launch.unquoted(*hook.arguments):
        return {"command": line}
    shell = {"shell": "powershell"} if agent == "claude-code" else {}
    return {"command": launch.powershell(*hook.arguments), **shell}


def _take_out(place: Place, data: Data, hook: Hook, before: Data) -> None:
    ours = [(found.siblings, found.handler) for found in _running(place, data, hook) if found.ours]
    if not ours:
        return
    items = _listed(data, hook)
    for siblings, handler in ours:
        siblings.remove(handler)
        if not siblings:
            items[:] = [item for item in items if not (isinstance(item, dict) and item.get("hooks") is siblings)]
    if not items and hook.event not in section(before, "hooks"):
        del data["hooks"][hook.event]
    if not data["hooks"] and "hooks" not in before:
        del data["hooks"]


def _running(place: Place, data: Data, hook: Hook) -> Iterator[_Found]:
    """The handlers that run this hook, whoever wrote them."""
    items = _listed(data, hook)
    for group in [{"hooks": items}] if place.agent in _FLAT else items:
        siblings = group.get("hooks") if isinstance(group, dict) else None
        if not isinstance(siblings, list):
            continue
        for handler in siblings:
            words = words_of(handler.get("command") or handler.get("bash")) if isinstance(handler, dict) else []
            if tuple(words[1:]) == hook.arguments and is_recall(words[0]):
                # A bare `recall`, or a matcher of its own, was typed by hand.
                absolute = (PureWindowsPath if WINDOWS else Path)(words[0]).is_absolute()
                ours = absolute and hook.matcher in (None, group.get("matcher"))
                yield _Found(handler, siblings, words[0], ours)


def _listed(data: Data, hook: Hook) -> list[Any]:
    items = section(data, "hooks").get(hook.event, [])
    if not isinstance(items, list):
        raise Unusable(f'has a "{hook.event}" that is not a list')
    return items
