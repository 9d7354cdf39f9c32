"""Serves the tools over standard input and output, to the one client that started this process."""

import json
import os
from collections.abc import Callable
from functools import cache
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from diary.access.caller import Caller
from diary.background import begin_chores
from diary.home import Home
from diary.mcp_tools.server import claimed, limited_lines, server_for
from diary.mcp_tools.toolkit import Queue


def client_name() -> str:
    """Wait for the client's first message, and return the name that it gives there. The message stays to be read."""
    try:
        params = json.loads(_input().peek().partition(b"\n")[0])["params"]
        return str((params.get("clientInfo") or params["_meta"][types.CLIENT_INFO_META_KEY])["name"])
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return ""


def serve(
    home: Home,
    own_secret: str | Callable[[], str] | None,
    ceiling: Caller | None = None,
    *,
    coding: bool = False,
    folder: Path | None = None,
    queue: Queue | None = None,
) -> None:
    folder = folder or Path(os.environ.get("CLAUDE_PROJECT_DIR", ""))
    run(server_for(home, own_secret, ceiling, coding=coding, folder=folder, queue=queue), lambda: begin_chores(home))


def serve_nothing(reason: str) -> None:
    """Complete the handshake with no tools, and with the reason as the instructions."""

    async def list_tools(_ctx: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[])

    instructions = f"Recall could not start, so it has no tools. Tell the user: {reason}"
    run(Server("recall", instructions=instructions, on_list_tools=list_tools))


def run(server: Server[Any], on_start: Callable[[], object] = lambda: None) -> None:
    async def converse() -> None:
        async def send(refusal: types.JSONRPCError) -> None:
            await writing.send(SessionMessage(refusal))

        # The SDK only iterates over the file.
        lines = cast("anyio.AsyncFile[str]", limited_lines(_input(), send))
        async with stdio_server(lines) as (reading, writing):
            on_start()
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(converse)


@cache
def _input() -> BufferedReader:
    return cast("BufferedReader", claimed())
