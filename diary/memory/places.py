"""The workspace that a caller means. Only a local door passes a path to this."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from diary.errors import BadInput, quoted
from diary.memory import drafts
from diary.memory.workspace import Workspace, locate, normalise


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
        """A client that works in no repo, and has named none, asks about them all."""
        return self.name if self.name or asked else drafts.EVERY


def resolve(asked: str | None, folder: Path | None) -> Place:
    """`folder` is where a local caller works. Without it, `asked` is only ever a name."""
    asked = (asked or "").strip()
    drafts.check_name(asked, "workspace")
    asked = drafts.without_login(asked)
    if asked.lower() == drafts.GLOBAL:
        return Place(None)
    if folder is None:
        return Place(normalise(asked) or asked or None)
    here = locate(folder)
    if asked in ("", here.name):
        # Desktop apps start their servers at the top of the disk.
        return Place(None) if not asked and here.root == here.root.parent else _of(here)
    with suppress(OSError, RuntimeError):
        if (named := folder / Path(asked).expanduser()).is_dir():
            return _of(locate(named))
    return Place(normalise(asked) or asked)


def _of(workspace: Workspace) -> Place:
    return Place(workspace.name, workspace.root)
