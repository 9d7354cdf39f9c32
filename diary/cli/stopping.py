"""How the commands that serve end on a signal."""

import signal
from collections.abc import Callable
from functools import partial

from diary.access import activity
from diary.home import Home


def on_stop(handler: Callable[[int, object], None]) -> None:
    """uvicorn takes SIGINT and SIGTERM over while it runs, and passes them on once it has stopped."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # One that is ignored, as under nohup, stays ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handler)


def log_out_and_end(number: int, _frame: object, home: Home | None = None) -> None:
    """Leaving by an exception would not do: a stdio server would wait for its input to end."""
    # Claude Code sends one signal after another just after its last call, which the log may not have yet.
    on_stop(lambda _number, _frame: None)
    activity.flush()
    on_stop(partial(log_out_and_end, home=home))
    signal.signal(number, signal.SIG_DFL)
    try:
        if home:
            home.log_out()
    finally:
        signal.raise_signal(number)
