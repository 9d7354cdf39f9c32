"""Answers hooks from inside a running server, which spares each of them the import of SQLAlchemy."""

import logging
import socket

from diary.access import activity
from diary.agent_context import api
from diary.agents import hook_socket
from diary.errors import BadInput, NotFound, RecallError, Refused
from diary.home import Home

log = logging.getLogger(__name__)

REQUEST_SECONDS = 5.0


def answer(home: Home, request: dict[str, object]) -> dict[str, object]:
    hook = request.get("hook")
    if f"session/{hook}" not in api.REQUESTS:
        raise BadInput("There is no such hook.")
    if not home.config.offers("memory"):
        return {}
    with activity.recording(home.db.path, home.clock(), "hook", str(hook)):
        caller = home.gate.identify(str(request.get("secret") or "") or None).lowered()
        activity.by(caller)
        return api.answer(home, caller, f"session/{hook}", request.get("body"))


def reply(home: Home, connection: socket.socket, request: dict[str, object]) -> None:
    """Answer one hook. Sending nothing tells it to try by itself, as it must after an upgrade."""
    try:
        answered = answer(home, request)
    except (BadInput, NotFound, Refused) as error:
        answered = {"error": str(error)}
    except (RecallError, OSError, ValueError, RecursionError):
        return
    except Exception as error:
        log.error("%s in a hook", type(error).__name__)
        return
    hook_socket.send(connection, answered)
