"""Serves the tools over standard input and output, to the one client that started this process."""

import os
from pathlib import Path
from typing import cast

import anyio
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from diary.home import Home
from diary.mcp_tools import wire
from diary.mcp_tools.server import server_for
from diary.startup import begin_chores


def serve(home: Home, own_secret: str | None, *, coding: bool = False) -> None:
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR", ""))
    server = server_for(home, own_secret, coding=coding, folder=folder)

    async def run() -> None:
        async def send(refusal: types.JSONRPCError) -> None:
            await writing.send(SessionMessage(refusal))

        # The SDK only iterates over the file.
        lines = cast("anyio.AsyncFile[str]", wire.lines(wire.claimed(), send))
        async with stdio_server(lines) as (reading, writing):
            begin_chores(home)
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)
