"""The JSON routes of the coding memory."""

import json
from functools import partial

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from diary.errors import BadInput
from diary.memory import api
from diary.server.callers import caller_of
from diary.server.site import NO_STORE, home_of

PREFIX = "/api/v1/memory/"

_READING = ("compile", "quality", "history", "queue")


def routes() -> list[BaseRoute]:
    return [
        Route(PREFIX + name, partial(_answer, name), methods=["POST", *["GET"] * (name in _READING)], name=name)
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
