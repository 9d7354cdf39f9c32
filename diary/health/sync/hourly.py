"""The hourly job: each service's sync, the exchange with a server, the forecast and its warning."""

import logging
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from filelock import Timeout

from diary.access.caller import Caller
from diary.errors import RecallError
from diary.health.migraine import forecast
from diary.health.sync import remote, sources, status
from diary.health.sync.source import Service
from diary.home import Home

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    name: str
    outcome: str
    failed: bool = False


Job = Callable[[Home, Caller], str | None]


def run(home: Home, caller: Caller, **first: Job) -> Iterator[Step]:
    """Yields each step that is set up as it ends, and nothing if another run is under way.

    The steps in `first` are other features', and do not wait for a slow sync.
    """
    caller.require_privilege("run the hourly job")
    steps: dict[str, Job] = {
        **first,
        **{service.name: partial(_sync, service) for service in sources.services()},
        "Server": _server,
        "Forecast": _forecast,
    }
    try:
        held = home.db.lock("hourly").acquire(blocking=False)
    except Timeout:
        return
    with held:
        for name, step in steps.items():
            try:
                if outcome := step(home, caller):
                    yield Step(name, outcome)
            except (RecallError, OSError) as error:
                yield Step(name, str(error), failed=True)
            except Exception as error:
                # The place and the kind only: a message may hold health data or a token.
                log.error("%s", "".join(traceback.format_tb(error.__traceback__)))
                yield Step(name, f"{type(error).__name__} inside Recall", failed=True)


def _sync(service: Service, home: Home, caller: Caller) -> str | None:
    if status.is_retired(home, service.name) or not service.is_set_up(home, caller):
        return None
    return _checked(service.sync(home, caller))


def _server(home: Home, caller: Caller) -> str | None:
    return str(remote.push(home, caller)) if home.config.sync_server_url else None


def _forecast(home: Home, caller: Caller) -> str:
    outlook = forecast.issue(home, caller)
    if not home.config.notify_urls:
        return "issued"
    from diary.health.migraine import warning

    return "issued, and a warning sent" if warning.send(home, caller, outlook) else "issued"


def _checked(outcome: status.Outcome) -> str:
    if outcome.problem:
        raise RecallError(outcome.problem)
    return f"{outcome}; {outcome.warning}" if outcome.warning else str(outcome)
