"""How the commands that serve end on a signal."""

import signal
from collections.abc import Callable

from diary.access import activity
from integrations.rohlik.login import SHARED


def on_stop(handler: Callable[[int, object], None]) -> None:
    """uvicorn takes SIGINT and SIGTERM over while it runs, and passes them on once it has stopped."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # One that is ignored, as under nohup, stays ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handler)


def log_out_and_end(number: int, _frame: object) -> None:
    """Leaving by an exception would not do: a stdio server would wait for its input to end."""
    # Claude Code sends one signal after another just after its last call, which the log may not have yet.
    on_stop(lambda _number, _frame: None)
    activity.flush()
    on_stop(log_out_and_end)
    signal.signal(number, signal.SIG_DFL)
    try:
        SHARED.close()
    finally:
        signal.raise_signal(number)
