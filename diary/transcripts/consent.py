"""Which folders of transcripts the owner lets Recall read, which projects are left out, and erasing what was read."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from sqlalchemy import Connection, delete, select

from diary.access import activity
from diary.access.caller import Caller
from diary.errors import BadInput, NotFound, did_you_mean, quoted
from diary.home import Home
from diary.memory import places, record
from diary.memory.memories import erase_memories
from diary.search import erasing
from diary.store import database
from diary.store.batches import in_batches
from diary.store.database import Database, one_of
from diary.store.tables import memories, transcript_files, transcript_items
from diary.store.tables import transcript_messages as table
from diary.transcripts import messages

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


@dataclass(frozen=True)
class Stored:
    messages: list[int]
    memories: list[int]
    """Those that were promoted from the messages."""


def default_folders() -> list[Path]:
    """List where Claude Code and Codex keep transcripts, for each of the two that is here."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()
    codex = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()
    found = [folder for folder in (claude / "projects", codex / "sessions") if folder.parent.is_dir()]
    archive = [codex / "archived_sessions"] if (codex / "archived_sessions").is_dir() else []
    return [*found, *archive] or [claude / "projects"]


def folders(source: Connection | Database) -> list[Path]:
    """List the folders that the owner has opted in. They are stored, since a service lacks the shell's variables."""
    return [*map(Path, json.loads(database.get(source, FOLDERS) or "[]"))]


def left_out(source: Connection | Database) -> list[Project]:
    return [Project(*pair) for pair in json.loads(database.get(source, LEFT_OUT) or "[]")]


def opt_in(home: Home, caller: Caller, folder: Path) -> None:
    caller.require_privilege("index transcripts")
    home.db.require_local()
    if folder not in folders(home.db):
        with home.db.write() as conn:
            database.put(conn, FOLDERS, json.dumps([*map(str, {*folders(conn), folder})]))


def opt_out(home: Home, caller: Caller) -> None:
    """Stop reading transcripts. A pass that is under way stops at its next transaction."""
    caller.require_privilege("stop indexing transcripts")
    with home.db.write() as conn:
        database.put(conn, FOLDERS, None)


def named(home: Home, asked: str, folder: Path) -> Project:
    """Find a project by its folder, which need not exist any more, or by its workspace."""
    where = places.resolve(asked, folder)
    if not (asked.strip() and where.name) or where.name == "*":
        raise BadInput("Name one project, by its folder or its git remote.")
    if where.root:
        return Project(where.name, str(where.root))
    if (gone := Path(asked).expanduser()).is_absolute():
        return Project(str(gone.resolve()), str(gone.resolve()))
    with home.db.read() as conn:
        known = {*conn.scalars(select(table.c.workspace).distinct()), *(p.workspace for p in left_out(conn))}
    if asked not in known and "." not in where.name.partition("/")[0].strip("."):
        ending = [name for name in known if name.endswith(f"/{asked}")]
        hint = f" Did you mean {ending[0]}?" if ending else did_you_mean(asked, known)
        raise NotFound(f"There is no project {quoted(asked)}.{hint} Give its folder or its git remote.")
    return Project(asked if asked in known else where.name.lower().removesuffix(".git"))


def leave_out(home: Home, caller: Caller, project: Project) -> None:
    caller.require_privilege("leave a project out")
    with home.db.lock(LOCK), home.db.write() as conn:
        _put_left_out(conn, [*left_out(conn), project])


def include(home: Home, caller: Caller, project: Project) -> None:
    """Stop leaving a project out. The next pass reads every transcript from its start, and adds what it skipped."""
    caller.require_privilege("take a project in")
    with home.db.lock(LOCK), home.db.write() as conn:
        before = left_out(conn)
        after = [one for one in before if project.workspace not in (one.workspace, one.folder)]
        if after == before:
            raise NotFound(f"{project.workspace} is not left out. `recall transcripts status` lists those that are.")
        _put_left_out(conn, after)
        conn.execute(delete(transcript_files))


def stored(home: Home, caller: Caller, project: Project | None) -> Stored:
    """List what is stored of a project, with all of each session that began there. None stands for every project."""
    caller.require_privilege("erase past work")
    with home.db.read() as conn:
        rows = conn.execute(select(*table.c["id", "session_id", "workspace", "folder"]).order_by(table.c.id))
        ids, began_there = [], dict[int, bool]()
        for number, session, workspace, folder in rows:
            there = not project or project.covers(workspace, folder)
            if began_there.setdefault(session, there) or there:
                ids.append(number)
        return Stored(ids, _promoted(conn, ids))


def erase(home: Home, caller: Caller, project: Project | None) -> None:
    """Leave a project out, so that no pass brings it back, and erase it. A second run finishes one cut short."""
    if project:
        leave_out(home, caller, project)
    else:
        opt_out(home, caller)
    with home.db.lock(LOCK):
        for ids in in_batches(stored(home, caller, project).messages):
            with home.db.write() as conn:
                erase_memories(conn, _promoted(conn, ids), home.clock())
                erasing.erase(conn, table, messages.KIND, ids)
            activity.changed("transcript", *ids)
        if not project:
            with home.db.write() as conn:
                conn.execute(delete(transcript_files))
        erasing.scrub(home.db)


def _put_left_out(conn: Connection, projects: list[Project]) -> None:
    pairs = [[project.workspace, project.folder] for project in dict.fromkeys(projects)]
    database.put(conn, LEFT_OUT, json.dumps(pairs) if pairs else None)


def _promoted(conn: Connection, message_ids: Sequence[int]) -> list[int]:
    uids = select(transcript_items.c.memory_uid).where(one_of(transcript_items.c.message_id, message_ids))
    promoted = select(memories.c.id).where(memories.c.uid.in_(uids), memories.c.source == record.FROM_REVIEW)
    return list(conn.scalars(promoted))
