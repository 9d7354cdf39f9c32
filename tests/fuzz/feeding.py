"""Feeds one target, and keeps the shortest input for each place where it failed."""

import logging
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.strategies import SearchStrategy

from diary import limits
from diary.errors import RecallError


@dataclass(frozen=True)
class Target:
    name: str
    inputs: SearchStrategy
    take: Callable[[object], object]
    """It refuses by returning False or by raising `refusal`. Anything else that it raises is a fault."""
    examples: int
    """In the quick stress run. The full one feeds a multiple."""
    refusal: type[Exception] | tuple[type[Exception], ...] = RecallError
    sample: str = ""
    """If it takes any text: a valid one, into which the stress part sets long runs, up to `limit` bytes."""
    limit: int = limits.TEXT_BYTES
    only_refuses: bool = False
    """Refusing is all that it is there for. Any other must accept something in a full run."""


@dataclass
class Tally:
    fed: int = 0
    accepted: int = 0
    slowest: tuple[float, str] = (0, "")
    """Seconds of CPU, and the input."""
    faults: dict[str, str] = field(default_factory=dict)


class _Tracebacks(logging.Handler):
    """A door that fails inside answers politely, and logs where."""

    def __init__(self):
        super().__init__()
        self.logged = []

    def emit(self, record):
        if '  File "' in (text := self.format(record)):
            self.logged.append(text)


def feed(target, times=1, chance=1):
    """Nothing is shrunk, since most targets change the diary and would not fail the same way twice."""
    tally, tracebacks = Tally(), _Tracebacks()

    @seed(f"{chance} {target.name}")
    @settings(
        # Hypothesis begins with the simplest input, whatever the seed.
        max_examples=round(target.examples * times) + 1,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(target.inputs)
    def each(value):
        shown, began, raised = ascii(value), time.process_time(), []
        tally.fed += 1
        try:
            tally.accepted += target.take(value) is not False
        except target.refusal:
            pass
        except Exception:
            raised.append(traceback.format_exc(limit=-12))
        tally.slowest = max(tally.slowest, (time.process_time() - began, shown))
        for trace in tracebacks.logged[:1] or raised:
            place = [line for line in trace.splitlines() if line.startswith('  File "')]
            ours = [line for line in place if "site-packages" not in line and "/lib/python" not in line]
            key, fault = (ours or place)[-1].strip(), f"{target.name} was fed {shown}\n{trace}"
            tally.faults[key] = min(fault, tally.faults.get(key, fault), key=len)
        tracebacks.logged.clear()

    # uvicorn's log does not reach the root.
    loggers = logging.getLogger(), logging.getLogger("uvicorn.error")
    for logger in loggers:
        logger.addHandler(tracebacks)
    try:
        each()
    finally:
        for logger in loggers:
            logger.removeHandler(tracebacks)
    return tally
