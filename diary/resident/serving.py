"""Makes a window's MCP server, the same in the resident and in the window's own process."""

import json
import time
from pathlib import Path
from typing import Any

from mcp.server.lowlevel import Server

from diary import environment
from diary.access.caller import OWNER
from diary.agents import relay
from diary.agents.secret_hook import saved_secret
from diary.home import Home
from diary.mcp_tools import stdio
from diary.mcp_tools.server import server_for
from diary.resident.guest import Guest

# Coding agents can take over the entries in Claude Desktop's settings. The first is Desktop itself, which starts each
# server again for its Code and Cowork sessions.
_CODING_CLIENTS = ("local-agent-mode", "claude-code", "codex", "cursor", "visual studio code")


def is_coding_agent(client: str) -> bool:
    return client.lower().startswith(_CODING_CLIENTS) or environment.get("CLAUDE_PROJECT_DIR") is not None


def server_of(home: Home, options: dict[str, Any], client: str) -> Server[Any]:
    """Make the server for `window.options`, for the client of that name."""
    exported, folder = (environment.get(environment.SECRET) or "").strip(), Path(options["folder"])

    def secret() -> str:
        return exported or saved_secret()

    def queue(rule: str, request: dict[str, object]) -> None:
        relay.queue_rules(home.config_file.folder, secret(), request, [rule], time.time_ns())

    if options["coding"] or (options["owner"] and is_coding_agent(client)):
        return server_for(home, secret, coding=True, folder=folder, queue=queue)
    if options["owner"]:
        # Like any command, the owner's asks for no secret: whoever can start it can read the database.
        return server_for(home, None, OWNER, folder=folder)
    return server_for(home, exported or None, folder=folder)


def serve_window(home: Home, guest: Guest) -> None:
    """Serve a relay until it has gone. Each has its own event loop and threads, and so waits for no other."""
    if (client := guest.input.readline(2**16)).endswith(b"\n"):
        stdio.run_on(server_of(home, guest.hello["options"], json.loads(client)), guest.input, guest.send)
