"""Finds and ends the resident of a scratch home, which would outlive its test or trial by minutes."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from diary.resident import link


def end_resident(folder):
    """Kill the home's plain resident, and wait until it has gone. Returns whether there was one."""
    if not (pid := link.living_pid(folder)) or not _is_plain(folder, pid):
        return False
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
    while link.living_pid(folder) == pid:
        time.sleep(0.002)
    return True


def _is_plain(folder, pid):
    with suppress(OSError):
        return b"--resident" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return (link.status(folder) or {}).get("role") == "resident"
