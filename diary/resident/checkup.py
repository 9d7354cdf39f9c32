"""What `recall doctor` says of the resident."""

from pathlib import Path

from diary.agents.setup.doctor import Check
from diary.resident import link
from diary.words import counted


def check(folder: Path) -> Check:
    if (found := link.status(folder)) and found["role"] != "window":
        what = "The HTTP server" if found["role"] == "http" else "The resident server"
        return Check("resident", "ok", f"{what}, process {found['pid']}, serves {counted(found['windows'], 'window')}.")
    if not found and (pid := link.living_pid(folder)):
        detail = f"Process {pid} does not answer, so each new window starts a server of its own. Resume it, or end it."
        return Check("resident", "warn", detail)
    return Check("resident", "skip", "None is running. A window starts one." if link.is_wanted() else "It is off.")
