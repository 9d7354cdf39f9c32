"""Another MCP server, to put behind the gateway. Beside its one tool it has routes that misbehave on request."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

import anyio
from mcp.server.mcpserver import MCPServer
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from tests.support.http import running


@dataclass
class Backend:
    url: str = ""
    requests: list = field(default_factory=list)
    """The path and headers of each, as they arrived."""
    go_on: threading.Event = field(default_factory=threading.Event)
    hung_up: threading.Event = field(default_factory=threading.Event)


@contextmanager
def backend():
    state = Backend()
    server = MCPServer("second", log_level=None)

    @server.tool(description="Says it louder.", structured_output=False)
    def shout(text: str) -> str:
        return text.upper()

    async def echo(request):
        told = {"method": request.method, "query": request.url.query, "body": (await request.body()).decode()}
        return JSONResponse(told, 201, {"Mcp-Session-Id": "s1", "Set-Cookie": "backend=1"})

    async def reply(request):
        return Response(None, int(request.query_params["status"]), {"Location": request.query_params.get("to", "")})

    async def drip(request):
        async def events():
            try:
                yield "data: first\n\n"
                while not state.go_on.is_set():
                    await anyio.sleep(0.01)
                yield "data: second\n\n"
            finally:
                state.hung_up.set()

        return StreamingResponse(events(), media_type="text/event-stream")

    async def break_off(request):
        async def half():
            yield '{"result": '
            raise ConnectionError

        return StreamingResponse(half(), media_type="application/json")

    # With sessions and streamed replies, which is the most that a gateway has to carry.
    app = server.streamable_http_app()
    app.routes.extend(server.sse_app().routes)
    app.routes.extend([Route("/reply", reply), Route("/drip", drip, methods=["GET", "POST"])])
    app.routes.append(Route("/break-off", break_off))
    app.routes.append(Route("/echo{rest:path}", echo, methods=["GET", "POST", "DELETE"]))

    async def recording(scope, receive, send):
        if scope["type"] == "http":
            headers = {name.decode(): value.decode() for name, value in scope["headers"]}
            state.requests.append((scope["raw_path"].decode(), headers))
        await app(scope, receive, send)

    with running(recording) as state.url:
        yield state
