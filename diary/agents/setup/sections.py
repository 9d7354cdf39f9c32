"""What Recall puts into an agent's files: its server entry, its hook handlers and its block of rules."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from diary.addresses import CODING_HEADER
from diary.agents.secret_hook import SERVERS
from diary.agents.setup.catalog import DESKTOP, Place
from diary.agents.setup.documents import Data, Unusable, section
from diary.agents.setup.launch import KEY_VARIABLE, SERVE, WINDOWS, Launch, headers, is_recall, words_of
from diary.memory.notices import GUIDANCE

NAME = "recall"

_SECTIONS = {"codex": "mcp_servers", "opencode": "mcp"}
# Cursor starts a user's servers in the home folder, and fills in this variable.
_ARGUMENTS = {DESKTOP: ("serve", "--owner"), "cursor": (*SERVE, "--folder=${workspaceFolder}")}
_KEY_REFERENCES = {"claude-code": "${%s}", "copilot": "${%s}", "opencode": "{env:%s}"}
_TABLES = ("env", "environment", "headers", "http_headers")
_OUR_SETTINGS = ("RECALL_HOME", "Authorization", CODING_HEADER)
_OUR_KEYS = ("type", "command", "args", "url", "serverUrl", "bearer_token_env_var", "oauth")
_DEFAULTS: dict[str, Data] = {
    # Claude Code otherwise sends its first request without the tools, if the server takes two seconds to start.
    "claude-code": {"alwaysLoad": True},
    # A first start may upgrade the database, and Codex and opencode would give up on it.
    "codex": {"startup_timeout_sec": 30},
    "copilot": {"tools": ["*"]},
    "opencode": {"enabled": True, "timeout": 30_000},
}
# These list handlers straight under the event, in a file with a version. The others put them in groups.
_FLAT = ("cursor", "copilot")

BEGIN, END = "<!-- recall:begin (`recall setup` rewrites this block) -->", "<!-- recall:end -->"
BLOCK = f"{BEGIN}\n## Recall\n\n{GUIDANCE}\n{END}"

# Without it, Cursor does not load a rule by itself.
_FRONT_MATTER = "---\ndescription: When to use Recall's memory\nalwaysApply: true\n---\n"
_MARK = re.compile(rf"^(?:<!-- recall:begin.*?-->|{END})", re.MULTILINE)


@dataclass(frozen=True)
class Hook:
    event: str
    arguments: tuple[str, ...]
    seconds: int
    matcher: str | None = None


@dataclass(frozen=True)
class _Handler:
    handler: Data
    handlers: list[Any]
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


def entry(place: Place, data: Data) -> Any:
    return section(data, section_name(place)).get(NAME)


def is_ours(found: object) -> bool:
    """Whether setup wrote a server entry, going by the header or the arguments that fix its level."""
    if not isinstance(found, dict):
        return False
    sent = found.get("headers") or found.get("http_headers")
    has_header = isinstance(sent, dict) and CODING_HEADER in sent
    return has_header or tuple(command(found)[1:]) in (SERVE, *_ARGUMENTS.values())


def command(found: Data) -> list[Any]:
    program, arguments = found.get("command"), found.get("args")
    return program if isinstance(program, list) else [program, *(arguments if isinstance(arguments, list) else [])]


def may_be_committed(place: Place) -> bool:
    """Whether it is a project's file, or a user's that links into a repository, as dotfiles often do."""
    home = Path.home().resolve()
    linked_into = set(place.path.resolve().parents) - set(place.path.parents) - {home, *home.parents}
    return bool(place.project) or any((folder / ".git").exists() for folder in linked_into)


def with_server(place: Place, data: Data, launch: Launch) -> Data:
    """Add or update our server entry. It keeps what the owner has added to it, such as a timeout or a variable."""
    old = found if is_ours(found := entry(place, data)) else {}
    # Claude Desktop's file takes no address, so the program that it starts passes its calls on.
    remote = None if place.agent == DESKTOP else launch.remote
    new = _remote_entry(place, remote.url, remote.key) if remote else _local_entry(place.agent, launch)
    for name in _TABLES:
        table = old.get(name) if name in new else None
        settings = table if isinstance(table, dict) else {}
        theirs = {key: value for key, value in settings.items() if key not in _OUR_SETTINGS}
        if (merged := theirs | new.pop(name, {})) or table == {}:
            new[name] = merged
    kept = {key: value for key, value in old.items() if key not in (*_OUR_KEYS, *_TABLES)}
    if place.agent == "codex":
        kept |= _memory_approved(kept)
        # Codex waits only a second for a server that is not required. It does not start without one that is, and a
        # server on the network may be down.
        if not remote:
            kept.setdefault("required", True)
        elif "command" in old:
            kept.pop("required", None)
    return _with_entry(place, data, new | _DEFAULTS.get(place.agent, {}) | kept)


def without_server(place: Place, data: Data, before: Data, replaced: object) -> Data:
    """Remove our server entry, or put back the one that it `replaced`. `before` is the file as setup found it."""
    if replaced is not None:
        return _with_entry(place, data, replaced)
    name = section_name(place)
    others = {key: value for key, value in data[name].items() if key != NAME}
    if others or name in before:
        return data | {name: others}
    return {key: value for key, value in data.items() if key != name}


def section_name(place: Place) -> str:
    return _SECTIONS.get(place.agent, "mcpServers")


def with_handlers(place: Place, data: Data, launch: Launch, *, secret_hook: bool | None) -> Data:
    data = deepcopy(data)
    for hook in _HOOKS[place.agent]:
        if hook is SECRET_HOOK and secret_hook is False:
            _remove_hook(place, data, hook, {})
            continue
        commands, settings = _handler(place.agent, hook, launch)
        running = list(_handlers_of(place, data, hook))
        for found in running:
            found.handler.update(commands if found.ours else {})
        if not running and (hook is not SECRET_HOOK or secret_hook):
            item = settings | commands
            if place.agent in _FLAT:
                data.setdefault("version", 1)
            else:
                item = ({"matcher": hook.matcher} if hook.matcher else {}) | {"hooks": [item]}
            data["hooks"] = section(data, "hooks") | {hook.event: [*_event_items(data, hook), item]}
    return data


def without_handlers(place: Place, data: Data, before: Data) -> Data:
    """Remove our hook handlers. `before` is the file as setup first found it."""
    left = deepcopy(data)
    for hook in _HOOKS[place.agent]:
        _remove_hook(place, left, hook, before)
    if left != data and left == {"version": 1} and "version" not in before:
        return {}
    return left


def without_secret_hook(place: Place, data: Data) -> Data:
    left = deepcopy(data)
    _remove_hook(place, left, SECRET_HOOK, {})
    return left


def programs(place: Place, data: Data) -> list[str]:
    """List the programs that our handlers run."""
    return [found.program for hook in _HOOKS[place.agent] for found in _handlers_of(place, data, hook) if found.ours]


def with_rules(place: Place, text: str) -> str:
    if span := _block_span(text):
        return text[: span[0]] + BLOCK + text[span[1] :]
    text = text or (_FRONT_MATTER if place.path.suffix == ".mdc" else "")
    gap = "\n" if text.endswith("\n") else "\n\n" if text else ""
    return f"{text}{gap}{BLOCK}\n"


def without_rules(text: str) -> str:
    if not (span := _block_span(text)):
        return text
    left = re.sub(r"(?<=\n)\n\Z", "", text[: span[0]]) + text[span[1] :].removeprefix("\n")
    return "" if left == _FRONT_MATTER else left


def _with_entry(place: Place, data: Data, new: object) -> Data:
    return data | {section_name(place): section(data, section_name(place)) | {NAME: new}}


def _memory_approved(settings: Data) -> Data:
    """Let Codex call `memory` unasked, unless the owner has chosen a mode. It asks before any destructive tool."""
    if "default_tools_approval_mode" in settings:
        return {}
    tools = section(settings, "tools")
    return {"tools": tools | {"memory": {"approval_mode": "approve"} | section(tools, "memory")}}


def _local_entry(agent: str, launch: Launch) -> Data:
    if agent == "opencode":
        return {"type": "local", "command": [launch.program, *SERVE], "environment": launch.environment}
    kind = {"claude-code": {"type": "stdio"}, "copilot": {"type": "local"}}.get(agent, {})
    return {**kind, "command": launch.program, "args": list(_ARGUMENTS.get(agent, SERVE)), "env": launch.environment}


def _remote_entry(place: Place, base: str, key: str) -> Data:
    url, agent = f"{base}/mcp", place.agent
    if may_be_committed(place):
        if agent == "codex":
            return {"url": url, "bearer_token_env_var": KEY_VARIABLE, "http_headers": {CODING_HEADER: "1"}}
        key = _KEY_REFERENCES.get(agent, "${env:%s}") % KEY_VARIABLE
    forms: dict[str, Data] = {
        "codex": {"url": url, "http_headers": headers(key)},
        "cursor": {"url": url, "headers": headers(key)},
        "opencode": {"type": "remote", "url": url, "headers": headers(key), "oauth": False},
        "windsurf": {"serverUrl": url, "headers": headers(key)},
        "devin": {"serverUrl": url, "headers": headers(key)},
    }
    return forms.get(agent, {"type": "http", "url": url, "headers": headers(key)})


def _handler(agent: str, hook: Hook, launch: Launch) -> tuple[Data, Data]:
    """Return the fields of a handler that setup keeps current, and all those that a new one starts with."""
    line = launch.shell(*hook.arguments)
    if agent == "copilot":
        commands = {"bash": line, "powershell": launch.powershell(*hook.arguments)}
        return commands, {"type": "command", **commands, "timeoutSec": hook.seconds}
    commands = _on_windows(agent, hook, launch) if WINDOWS else {"command": line}
    return commands, {} if agent == "cursor" else {"type": "command", **commands, "timeout": hook.seconds}


def _on_windows(agent: str, hook: Hook, launch: Launch) -> Data:
    """Word a hook for Windows, where Codex and Cursor use PowerShell, and Claude Code Git Bash unless it is told."""
    if line := launch.unquoted(*hook.arguments):
        return {"command": line}
    shell = {"shell": "powershell"} if agent == "claude-code" else {}
    return {"command": launch.powershell(*hook.arguments), **shell}


def _remove_hook(place: Place, data: Data, hook: Hook, before: Data) -> None:
    ours = [(found.handlers, found.handler) for found in _handlers_of(place, data, hook) if found.ours]
    if not ours:
        return
    items = _event_items(data, hook)
    for handlers, handler in ours:
        handlers.remove(handler)
        if not handlers:
            items[:] = [item for item in items if not (isinstance(item, dict) and item.get("hooks") is handlers)]
    if not items and hook.event not in section(before, "hooks"):
        del data["hooks"][hook.event]
    if not data["hooks"] and "hooks" not in before:
        del data["hooks"]


def _handlers_of(place: Place, data: Data, hook: Hook) -> Iterator[_Handler]:
    """Yield the handlers that run this hook, whoever wrote them."""
    items = _event_items(data, hook)
    for group in [{"hooks": items}] if place.agent in _FLAT else items:
        handlers = group.get("hooks") if isinstance(group, dict) else None
        if not isinstance(handlers, list):
            continue
        for handler in handlers:
            words = words_of(handler.get("command") or handler.get("bash")) if isinstance(handler, dict) else []
            if tuple(words[1:]) == hook.arguments and is_recall(words[0]):
                # A bare `recall`, or a matcher of its own, was typed by hand.
                absolute = (PureWindowsPath if WINDOWS else Path)(words[0]).is_absolute()
                ours = absolute and hook.matcher in (None, group.get("matcher"))
                yield _Handler(handler, handlers, words[0], ours)


def _event_items(data: Data, hook: Hook) -> list[Any]:
    items = section(data, "hooks").get(hook.event, [])
    if not isinstance(items, list):
        raise Unusable(f'has a "{hook.event}" that is not a list')
    return items


def _block_span(text: str) -> tuple[int, int] | None:
    """Find where our block is. One with any other first line is the owner's, or another program's."""
    marks = list(_MARK.finditer(text))
    lines = [mark[0] for mark in marks]
    if [line == END for line in lines] != [False, True] * (len(lines) // 2) or lines.count(BEGIN) > 1:
        raise Unusable("has recall:begin and recall:end marks that are not one pair")
    if BEGIN not in lines:
        return None
    at = lines.index(BEGIN)
    return marks[at].start(), marks[at + 1].end()
