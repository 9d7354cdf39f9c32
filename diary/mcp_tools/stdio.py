"""Serves the tools over standard input and output, to the client that started this process or a relay."""

import json
import logging
import os
import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from io import BufferedReader
from typing import Any, BinaryIO, cast

import anyio
from anyio import to_thread
from anyio.streams.memory import MemoryObjectSendStream
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from diary import limits
from diary.mcp_tools.server import input_ended

log = logging.getLogger(__name__)

_TOO_LONG = (
    f"The message is over the limit of {limits.INPUT_BYTES // 10**6} MB, so nothing was done. "
    "An entry holds 1 MB: split it into parts."
)
_NOT_UTF8 = "The message is not UTF-8, so nothing was done. Have the client send UTF-8."
_END_BYTES = 1_000
# Clients put the id before the parameters or after them.
_ID, _PLAIN = rb'"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[ !#-\[\]-~]*")', rb'"\w+"\s*:\s*"[^"\\]*"'
_ID_FIRST = re.compile(rb"\s*\{\s*(?:%s\s*,\s*)*%s\s*," % (_PLAIN, _ID))
_ID_LAST = re.compile(rb"%s\s*(?:,\s*%s\s*)*\}\s*\Z" % (_ID, _PLAIN))


def first_line() -> bytes:
    """Wait for the client's first message, and return it. It stays to be read."""
    return _input().peek().partition(b"\n")[0]


def serve_nothing(reason: str) -> None:
    """Complete the handshake with no tools, and with the reason as the instructions."""

    async def list_tools(_ctx: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[])

    instructions = f"Recall could not start, so it has no tools. Tell the user: {reason}"
    run(Server("recall", instructions=instructions, on_list_tools=list_tools))


def run(server: Server[Any], on_start: Callable[[], object] = lambda: None) -> None:
    anyio.run(_converse, server, _input(), None, on_start)


def run_on(server: Server[Any], stream: BinaryIO, send: Callable[[str], None]) -> None:
    """Serve a client whose lines come from `stream`. `send` takes a line for it, and must not block."""
    anyio.run(_converse, server, stream, cast("anyio.AsyncFile[str]", _Output(send)), lambda: None)


@dataclass(frozen=True)
class _Output:
    """As much of a file as the SDK writes to."""

    send: Callable[[str], None]

    async def write(self, line: str) -> None:
        self.send(line)

    async def flush(self) -> None:
        """There is no buffer."""


async def _converse(
    server: Server[Any], stream: BinaryIO, output: anyio.AsyncFile[str] | None, on_start: Callable[[], object]
) -> None:
    async def refuse(refusal: types.JSONRPCError) -> None:
        await writing.send(SessionMessage(refusal))

    def begin() -> MemoryObjectSendStream[SessionMessage | Exception]:
        send, receive = anyio.create_memory_object_stream[SessionMessage | Exception]()
        group.start_soon(server.run, receive, writing.clone(), server.create_initialization_options())
        return send

    input_ended.set(ended := threading.Event())
    # The SDK only iterates over the file.
    lines = cast("anyio.AsyncFile[str]", limited_lines(stream, refuse))
    async with stdio_server(lines, output) as (reading, writing), reading, writing, anyio.create_task_group() as group:
        on_start()
        # The SDK lets the first request fix the protocol's era. But a client whose `server/discover` has timed out
        # goes on with `initialize`, so the probes before any other request get a conversation of their own.
        with begin() as probes, begin() as calls:
            probing = True
            async for item in reading:
                message = item.message if isinstance(item, SessionMessage) else None
                method = message.method if isinstance(message, types.JSONRPCRequest) else None
                probing &= method in (None, "server/discover")
                await (probes if probing and method else calls).send(item)
            ended.set()


async def limited_lines(stream: BinaryIO, send: Callable[[types.JSONRPCError], Awaitable[None]]) -> AsyncIterator[str]:
    """Yield the stream's lines, answering one that is too long or not UTF-8 with an error. The SDK has no limit."""
    while line := await to_thread.run_sync(stream.readline, limits.INPUT_BYTES + 1):
        if len(line) <= limits.INPUT_BYTES or line.endswith(b"\n"):
            try:
                yield line.decode()
            except UnicodeDecodeError:
                await send(_refusal(_ID_FIRST.match(line) or _ID_LAST.search(line[-_END_BYTES:]), _NOT_UTF8))
            continue
        log.warning(_TOO_LONG)
        if first := _ID_FIRST.match(line[:_END_BYTES]):
            await send(_refusal(first))
        end = await to_thread.run_sync(_end_of_line, stream, line[-_END_BYTES:])
        if not first:
            await send(_refusal(_ID_LAST.search(end)))


@cache
def _input() -> BufferedReader:
    """Standard input, which is taken from descriptor 0 so that no child process reads a client's message."""
    descriptor = os.dup(0)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    return cast("BufferedReader", os.fdopen(descriptor, "rb", 2**16, closefd=False))


def _end_of_line(stream: BinaryIO, end: bytes) -> bytes:
    while not end.endswith(b"\n") and (more := stream.readline(2**20)):
        end = (end + more)[-_END_BYTES:]
    return end


def _refusal(id_found: re.Match[bytes] | None, why: str = _TOO_LONG) -> types.JSONRPCError:
    error = types.ErrorData(code=types.INVALID_REQUEST, message=why)
    return types.JSONRPCError(jsonrpc="2.0", id=json.loads(id_found[1]) if id_found else None, error=error)
