"""Recall's entry in an agent's list of MCP servers."""

from pathlib import Path
from typing import Any

from diary.addresses import CODING_HEADER
from diary.agents.setup.catalog import DESKTOP, Place
from diary.agents.setup.documents import Data, section
from diary.agents.setup.launch import KEY_VARIABLE, SERVE, SERVE_IN_CURSOR, SERVE_OWNER, Launch, headers

NAME = "recall"

_SECTIONS = {"codex": "mcp_servers", "opencode": "mcp"}
_ARGUMENTS = {DESKTOP: SERVE_OWNER, "cursor": SERVE_IN_CURSOR}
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


def entry(place: Place, data: Data) -> Any:
    return section(data, section_name(place)).get(NAME)


def is_ours(found: object) -> bool:
    """Known by what fixes its level, so an entry from which the owner has taken that is theirs from then on."""
    if not isinstance(found, dict):
        return False
    sent = found.get("headers") or found.get("http_headers")
    has_header = isinstance(sent, dict) and CODING_HEADER in sent
    return has_header or tuple(command(found)[1:]) in (SERVE, *_ARGUMENTS.values())


def command(found: Data) -> list[Any]:
    program, arguments = found.get("command"), found.get("args")
    return program if isinstance(program, list) else [program, *(arguments if isinstance(arguments, list) else [])]


def may_be_committed(place: Place) -> bool:
    """A project's file, or one of the user's that is a link into a repository, as dotfiles often are."""
    target = place.path.resolve()
    linked_into = (
        set(target.parents) - set(place.path.parents) - {Path.home().resolve(), *Path.home().resolve().parents}
    )
    return bool(place.project) or any((folder / ".git").exists() for folder in linked_into)


def added(place: Place, data: Data, launch: Launch) -> Data:
    """Keeps what the owner has added to our entry, such as a timeout or a variable."""
    old = found if is_ours(found := entry(place, data)) else {}
    # Claude Desktop's file takes no address, so the program that it starts passes its calls on.
    remote = None if place.agent == DESKTOP else launch.remote
    new = _remote(place, remote.url, remote.key) if remote else _local(place.agent, launch)
    for name in _TABLES:
        table = old.get(name) if name in new else None
        theirs = (
            {key: value for key, value in table.items() if key not in _OUR_SETTINGS} if isinstance(table, dict) else {}
        )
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
    return with_entry(place, data, new | _DEFAULTS.get(place.agent, {}) | kept)


def removed(place: Place, data: Data, before: Data, replaced: object) -> Data:
    """`before` is the file as setup first found it, and `replaced` the owner's own entry, if it took its place."""
    if not is_ours(entry(place, data)):
        return data
    if replaced is not None:
        return with_entry(place, data, replaced)
    name = section_name(place)
    others = {key: value for key, value in data[name].items() if key != NAME}
    if others or name in before:
        return data | {name: others}
    return {key: value for key, value in data.items() if key != name}


def with_entry(place: Place, data: Data, new: object) -> Data:
    return data | {section_name(place): section(data, section_name(place)) | {NAME: new}}


def section_name(place: Place) -> str:
    return _SECTIONS.get(place.agent, "mcpServers")


def _memory_approved(settings: Data) -> Data:
    """Lets Codex call `memory` unasked, unless the owner has chosen a mode. It asks before any destructive tool."""
    if "default_tools_approval_mode" in settings:
        return {}
    tools = section(settings, "tools")
    return {"tools": tools | {"memory": {"approval_mode": "approve"} | section(tools, "memory")}}


def _local(agent: str, launch: Launch) -> Data:
    if agent == "opencode":
        return {"type": "local", "command": [launch.program, *SERVE], "environment": launch.environment}
    kind = {"claude-code": {"type": "stdio"}, "copilot": {"type": "local"}}.get(agent, {})
    return {**kind, "command": launch.program, "args": list(_ARGUMENTS.get(agent, SERVE)), "env": launch.environment}


def _remote(place: Place, base: str, key: str) -> Data:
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
