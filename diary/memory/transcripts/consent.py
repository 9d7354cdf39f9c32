"""What the owner has agreed to have read: which folders of transcripts, and which projects are left out."""

import json
import os
from dataclasses import dataclass
from pathlib import Path, PurePath

from sqlalchemy import Connection

from diary.access.caller import Caller
from diary.home import Home
from diary.store import settings
from diary.store.database import Database

FOLDERS, LEFT_OUT = "transcript_folders", "transcripts_left_out"
LOCK = "transcripts"
"""Held by whoever reads transcripts into the database, or changes what may be read."""


@dataclass(frozen=True)
class Project:
    workspace: str
    folder: str | None = None
    """Everything under it belongs too, so that a checkout is still known once its remote is gone."""

    def covers(self, workspace: str, folder: str) -> bool:
        return workspace == self.workspace or bool(self.folder and PurePath(folder).is_relative_to(self.folder))


def default_folders() -> list[Path]:
    """Where Claude Code and Codex keep transcripts, for each of the two that is here."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()
    codex = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()
    found = [folder for folder in (claude / "projects", codex / "sessions") if folder.parent.is_dir()]
    archive = [codex / "archived_sessions"] if (codex / "archived_sessions").is_dir() else []
    return [*found, *archive] or [claude / "projects"]


def folders(source: Connection | Database) -> list[Path]:
    """Empty until the owner opts in. They are recorded, since a service does not have the shell's environment."""
    return [*map(Path, json.loads(settings.get(source, FOLDERS) or "[]"))]


def left_out(source: Connection | Database) -> list[Project]:
    return [Project(*pair) for pair in json.loads(settings.get(source, LEFT_OUT) or "[]")]


def put_left_out(conn: Connection, projects: list[Project]) -> None:
    pairs = [[project.workspace, project.folder] for project in dict.fromkeys(projects)]
    settings.put(conn, LEFT_OUT, json.dumps(pairs) if pairs else None)


def opt_in(home: Home, caller: Caller, folder: Path) -> None:
    caller.require_privilege("index transcripts")
    home.db.require_local()
    if folder not in folders(home.db):
        with home.db.write() as conn:
            settings.put(conn, FOLDERS, json.dumps([*map(str, {*folders(conn), folder})]))


def opt_out(home: Home, caller: Caller) -> None:
    """A pass that is under way stops at its next transaction."""
    caller.require_privilege("stop indexing transcripts")
    with home.db.write() as conn:
        settings.put(conn, FOLDERS, None)
