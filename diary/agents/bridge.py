"""An MCP server that passes each request on to the diary's server, for a client that can only start a program."""

from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from anyio import to_thread
from mcp import types
from mcp.server.apps import EXTENSION_ID
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from diary.agents.setup import probe
from diary.config import Remote
from diary.errors import RecallError

CALL_SECONDS = 120
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "recall", "version": "1"}}

Result = TypeVar("Result", bound=types.Result)


def server_for(remote: Remote, headers: dict[str, str]) -> Server[Any]:
    async def ask(method: str, params: dict[str, Any]) -> dict[str, Any]:
        return await to_thread.run_sync(probe.ask, remote, headers, method, params, CALL_SECONDS)

    async def pass_on(method: str, shape: type[Result], _ctx: object, params: object) -> Result:
        named = {"uri": params.uri} if isinstance(params, types.ReadResourceRequestParams) else {}
        try:
            return shape.model_validate(await ask(method, named))
        except RecallError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None

    async def call_tool(_ctx: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            reply = await ask("tools/call", {"name": params.name, "arguments": params.arguments or {}})
        except RecallError as error:
            return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], is_error=True)
        return types.CallToolResult.model_validate(reply)

    instructions = None
    # If the server is down, each request says so.
    with suppress(RecallError):
        instructions = probe.ask(remote, headers, "initialize", _HELLO).get("instructions")
    server: Server[Any] = Server(
        "recall",
        instructions=instructions,
        on_list_tools=partial(pass_on, "tools/list", types.ListToolsResult),
        on_call_tool=call_tool,
        # The view comes from the server too, so that it fits that server's replies.
        on_list_resources=partial(pass_on, "resources/list", types.ListResourcesResult),
        on_read_resource=partial(pass_on, "resources/read", types.ReadResourceResult),
    )
    server.extensions[EXTENSION_ID] = {}
    return server
