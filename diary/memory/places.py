"""The workspace that a caller means. Only a local door passes a path to this."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select, union

from diary.access.caller import Caller, visible
from diary.errors import BadInput, quoted
from diary.home import Home
from diary.memory import drafts
from diary.memory.workspace import locate, normalise
from diary.store.tables import agent_sessions, memories, transcript_messages

EVERYWHERE = "everywhere"
"""What the pages call the global workspace."""


@dataclass(frozen=True)
class Place:
    """A workspace as a door was told of it."""

    name: str | None
    """None for the global memories."""
    root: Path | None = None
    """Its folder, if the caller is on this machine."""

    def local(self, action: str) -> tuple[str, Path]:
        if not (self.name and self.root):
            raise BadInput(
                f"{action} needs the repo's folder, and {quoted(self.name or drafts.GLOBAL)} is not one that Recall "
                f"may open here. Run `recall memory {action}` in the repo, or use a local (stdio) server."
            )
        return self.name, self.root

    def to_read(self, asked: str) -> str | None:
        """Return the workspace to read: all of them, for a client that works in no repo and has named none."""
        return self.name if self.name or asked else drafts.EVERY


def short(workspace: str | None) -> str:
    """Shorten a workspace as the pages show it: to the last two parts of a remote or a path."""
    if workspace in (None, drafts.GLOBAL):
        return EVERYWHERE
    return "/".join(str(workspace).rstrip("/").split("/")[-2:]) or str(workspace)


def find(home: Home, caller: Caller, asked: str | None, folder: Path | None) -> Place:
    """Resolve a workspace, where a short name such as acme/shop means the one known workspace that is shown so."""
    place = resolve(asked, folder)
    if place.root or not place.name or place.name.count("/") != 1:
        return place
    tables = (memories, agent_sessions, transcript_messages)
    names = union(*(select(table.c.workspace).where(visible(caller, table, caller.reach())) for table in tables))
    with home.db.read() as conn:
        known = set(conn.scalars(names))
    if place.name in known:
        return place
    if folder and short((here := locate(folder)).name).lower() == place.name.lower():
        return Place(*here)
    matching = sorted(name for name in known if short(name).lower() == place.name.lower())
    if len(matching) > 1:
        raise BadInput(f"{quoted(place.name)} could be {' or '.join(map(quoted, matching[:5]))}. Give the whole name.")
    return Place(matching[0]) if matching else place


def resolve(asked: str | None, folder: Path | None) -> Place:
    """Turn a name, remote or path into a workspace. Without a local caller's `folder`, it is never read as a path."""
    asked = (asked or "").strip()
    drafts.check_name(asked, "workspace")
    asked = drafts.without_login(asked)
    if asked.lower() in (drafts.GLOBAL, EVERYWHERE):
        return Place(None)
    if folder is None:
        return Place(normalise(asked) or asked or None)
    here = locate(folder)
    if asked in ("", here.name):
        # Desktop apps start their servers at the top of the disk.
        return Place(None) if not asked and here.root == here.root.parent else Place(*here)
    with suppress(OSError, RuntimeError):
        if (named := folder / Path(asked).expanduser()).is_dir():
            return Place(*locate(named))
    return Place(normalise(asked) or asked)
