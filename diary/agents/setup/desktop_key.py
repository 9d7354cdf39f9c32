"""The key with which Claude Desktop reaches a diary on a server as its owner."""

from pathlib import Path

from pydantic import ValidationError

from diary.agents.setup.probe import access, remote_of
from diary.config import Remote
from diary.errors import RecallError, Refused
from diary.files import replace_text

# It has a file of its own: the config goes into bundles, and coding agents import Desktop's settings.
FILE = "desktop-key.json"
KEY_VARIABLE = "RECALL_DESKTOP_KEY"
HOW_TO_CONNECT = (
    "The owner makes its key on the server with `recall key create desktop --level privileged`, and gives it to "
    f"`recall setup` here as --desktop-key or ${KEY_VARIABLE}."
)


def saved(folder: Path, remote: Remote | None) -> Remote | None:
    """Return the saved key, if it is for this server."""
    try:
        found = Remote.model_validate_json((folder / FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    return found if remote and found.url == remote.url else None


def choose(folder: Path, remote: Remote, given: str) -> Remote | None:
    """Return the key that was given, else the saved one, else the agents' own if that is the owner's."""
    if given:
        wanted = remote_of(remote.url, given)
        if not access(wanted).privileged:
            raise Refused(f"The key for Claude Desktop does not open the diary as its owner. {HOW_TO_CONNECT}")
        return wanted
    if known := saved(folder, remote):
        return known
    try:
        return remote if access(remote).privileged else None
    except RecallError:  # setup names a server that is down, and goes on
        return None


def save(folder: Path, connection: Remote | None) -> None:
    """Write the key's file, or remove it for None."""
    if connection:
        replace_text(folder / FILE, connection.model_dump_json(include={"url", "key"}) + "\n")
    else:
        (folder / FILE).unlink(missing_ok=True)
