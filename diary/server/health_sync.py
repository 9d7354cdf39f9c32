"""The route that a syncing machine pushes to. It is all that a key of level `sync` reaches."""

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from diary.access import endpoints
from diary.health.sync import exchange
from diary.server.callers import caller_of
from diary.server.site import NO_STORE, home_of


def routes() -> list[Route]:
    return [Route(exchange.PATH, sync, methods=["GET", "POST"])]


async def sync(request: Request) -> Response:
    """GET gives the period and migraine logs. POST takes days, logs, and how the syncs went."""
    caller, home = await caller_of(request, endpoints.SYNC), home_of(request)
    position = request.headers.get(exchange.POSITION_HEADER, "")
    if request.method != "POST":
        logs = await to_thread.run_sync(exchange.shared_logs, home, caller)
        received = await to_thread.run_sync(exchange.received, home, caller, position)
        headers = {**NO_STORE, exchange.RECEIVED_HEADER: str(received)}
        return JSONResponse({"logs": [log.model_dump(mode="json") for log in logs]}, headers=headers)
    changed = await to_thread.run_sync(exchange.receive, home, caller, await request.body(), position)
    return JSONResponse({"changed": changed}, headers=NO_STORE)
