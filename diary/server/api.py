"""The API: the coding memory's, those that a syncing machine and a phone push to, and the calendar feed."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from diary.access import gate, keys
from diary.access.caller import Caller
from diary.agenda import feed
from diary.agent_context import api
from diary.errors import BadInput
from diary.health.sync import exchange, push
from diary.home import Home
from diary.server.site import NO_STORE, caller_of, home_of

# The JSON routes of the coding memory.
PREFIX = "/api/v1/memory/"

_READING = ("compile", "quality", "history", "queue")


def memory_routes() -> list[BaseRoute]:
    return [
        Route(
            PREFIX + name, partial(_answer, name), methods=["POST", "GET"] if name in _READING else ["POST"], name=name
        )
        for name in api.REQUESTS
    ]


async def _answer(name: str, request: Request) -> Response:
    caller = await caller_of(request)
    try:
        body = json.loads(await request.body() or "{}") if request.method == "POST" else dict(request.query_params)
    except (ValueError, RecursionError):
        raise BadInput("The body is not valid JSON. Send one JSON object.") from None
    answer = await to_thread.run_sync(api.answer, home_of(request), caller, name, body)
    return JSONResponse(answer, headers=NO_STORE)


def sync_routes() -> list[Route]:
    """Return the routes of a syncing machine and of a phone, which are all that a key of level `sync` reaches."""
    return [Route(exchange.PATH, sync, methods=["GET", "POST"]), Route(push.PATH, phone, methods=["POST"])]


async def sync(request: Request) -> Response:
    """GET gives the period, migraine and medicine logs. POST takes days, logs, and how the syncs went."""
    caller, home = await _syncing(request, gate.SYNC), home_of(request)
    position = request.headers.get(exchange.POSITION_HEADER, "")
    if request.method != "POST":
        logs = await to_thread.run_sync(exchange.shared_logs, home, caller)
        received = await to_thread.run_sync(exchange.received, home, caller, position)
        headers = {**NO_STORE, exchange.RECEIVED_HEADER: str(received)}
        return JSONResponse({"logs": [log.model_dump(mode="json") for log in logs]}, headers=headers)
    changed = await to_thread.run_sync(exchange.receive, home, caller, await request.body(), position)
    return JSONResponse({"changed": changed}, headers=NO_STORE)


async def phone(request: Request) -> Response:
    """Takes what a phone app sends, and answers with what could be read of it."""
    caller = await _syncing(request, keys.PUSH)
    answer = await to_thread.run_sync(_receive, home_of(request), caller, await request.body(), request.headers)
    return JSONResponse(answer, headers=NO_STORE)


def feed_route() -> Route:
    return Route(feed.PATH, calendar_feed)


def calendar_feed(request: Request) -> Response:
    """Give the agenda as iCalendar. A calendar app can send no header, so the key is in the address."""
    body = feed.read(home_of(request), request.path_params["token"])
    return Response(body, media_type="text/calendar", headers={**NO_STORE, "X-Robots-Tag": "noindex"})


async def _syncing(request: Request, endpoint: str) -> Caller:
    """Identify the caller, and refuse a lesser one now, so that its body is never held in memory."""
    caller = await caller_of(request, endpoint)
    caller.require_privilege("sync health data")
    return caller


def _receive(home: Home, caller: Caller, body: bytes, headers: Mapping[str, str]) -> dict[str, Any]:
    # It loads the clients of every service.
    from diary.health.sync import sources

    return push.receive(home, caller, sources.apps(), body, headers)
