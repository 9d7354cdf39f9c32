"""Serves the tools over standard input and output, to the one client that started this process."""

from contextlib import suppress
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from diary.errors import Refused
from diary.home import Home
from diary.mcp_tools.server import build_server
from diary.mcp_tools.toolkit import Call


def server_for(home: Home, own_secret: str | None) -> Server[Any]:
    """`own_secret` stands in where a call has no `secret` argument, and never for a wrong one."""
    prompt = None
    with suppress(Refused):
        prompt = home.config_file.prompt() if home.gate.identify(own_secret).privileged else None
    return build_server(home, lambda _ctx, secret: Call(home, lambda: home.gate.identify(secret or own_secret)), prompt)


def serve(home: Home, own_secret: str | None) -> None:
    server = server_for(home, own_secret)

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            home.search.start()
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)
