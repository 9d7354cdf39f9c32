"""The lines of standard input, of which the SDK would hold any length in memory."""

import json
import logging
import os
import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import BinaryIO

from anyio import to_thread
from mcp import types

from diary import limits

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

Send = Callable[[types.JSONRPCError], Awaitable[None]]

ended = threading.Event()
"""Set once the client has closed standard input."""


def claimed() -> BinaryIO:
    """Standard input, which is taken from descriptor 0 so that no child process reads a client's message."""
    wire = os.dup(0)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    return os.fdopen(wire, "rb", 2**16, closefd=False)


async def lines(stream: BinaryIO, send: Send) -> AsyncIterator[str]:
    """One that is past the limit, or not UTF-8, is answered with an error and passed over."""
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
    ended.set()


def _end_of_line(stream: BinaryIO, end: bytes) -> bytes:
    while not end.endswith(b"\n") and (more := stream.readline(2**20)):
        end = (end + more)[-_END_BYTES:]
    return end


def _refusal(id_found: re.Match[bytes] | None, why: str = _TOO_LONG) -> types.JSONRPCError:
    error = types.ErrorData(code=types.INVALID_REQUEST, message=why)
    return types.JSONRPCError(jsonrpc="2.0", id=json.loads(id_found[1]) if id_found else None, error=error)
