"""MCP over Streamable HTTP, and over the SSE transport that came before it."""

import logging
from dataclasses import dataclass
from typing import Any

from anyio import CancelScope, to_thread
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.lowlevel import Server
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from diary.access import gate
from diary.access.admission import Admission
from diary.addresses import CODING_HEADER
from diary.mcp_tools.server import server_for
from diary.server.site import admitted, home_of, still_admitted


def routes() -> list[Route]:
    logging.getLogger(SseServerTransport.__module__).addFilter(_without_traceback)
    sse = SseServerTransport("/message")
    apps: dict[str, ASGIApp] = {"/mcp": Streamable(), "/sse": SseStream(sse), "/message": SseMessage(sse)}
    return [Route("/", Streamable()), *(Route(path + end, app) for path, app in apps.items() for end in ("", "/"))]


class Streamable:
    """Serves Streamable HTTP without state: each request has a server of its own, so a restart loses no session."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        server = await _server(request, await admitted(request, gate.MCP))
        replay = await _buffered(request)
        manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, json_cancel_on_disconnect=True
        )
        async with manager.run():
            await manager.handle_request(scope, replay, send)


@dataclass(frozen=True)
class SseStream:
    transport: SseServerTransport

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        passed = await _session_owner(request)
        if request.method != "GET":
            raise HTTPException(405, "Open /sse with GET, or use /mcp.", {"Allow": "GET"})
        server, session = await _server(request, passed), CancelScope()

        async def send_while_admitted(message: Message) -> None:
            """Send, unless the credential was revoked. Keep-alives come through here, so an idle stream ends too."""
            if message.get("body") and not await still_admitted(request, gate.SSE, passed):
                session.cancel()
            if not session.cancel_called:
                await send(message)

        with session:
            async with self.transport.connect_sse(scope, receive, send_while_admitted) as (reading, writing):
                await server.run(reading, writing, server.create_initialization_options())
        if session.cancel_called:
            await send({"type": "http.response.body"})


@dataclass(frozen=True)
class SseMessage:
    transport: SseServerTransport

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        await _session_owner(request)
        await self.transport.handle_post_message(scope, await _buffered(request), send)


def _without_traceback(record: logging.LogRecord) -> bool:
    """Drop a log record's traceback, in which the SDK quotes a malformed message: perhaps an entry, or a secret."""
    record.exc_info = None
    return True


async def _server(request: Request, admission: Admission) -> Server[Any]:
    coding = CODING_HEADER in request.headers
    return await to_thread.run_sync(lambda: server_for(home_of(request), None, admission.ceiling, coding=coding))


async def _session_owner(request: Request) -> Admission:
    """Admit the request, and name its user to the SDK, which takes messages only from who opened the stream."""
    admission = await admitted(request, gate.SSE)
    request.scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=admission.holder, scopes=[]))
    return admission


async def _buffered(request: Request) -> Receive:
    """Read the body here, so that one past the limit is refused in our words, outside the SDK's task groups."""
    unread: list[Message] = [{"type": "http.request", "body": await request.body()}]

    async def replay() -> Message:
        return unread.pop() if unread else await request.receive()

    return replay
