"""Leaving a project out, taking it in again, and erasing what was read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, delete, select

from diary.access import activity
from diary.access.caller import Caller
from diary.errors import BadInput, NotFound, did_you_mean, quoted
from diary.home import Home
from diary.memory import keeping, places, withdrawal
from diary.memory.transcripts import consent, messages
from diary.memory.transcripts.consent import Project
from diary.search import erasing
from diary.store.database import one_of
from diary.store.memory_tables import memories
from diary.store.transcript_tables import transcript_files, transcript_items
from diary.store.transcript_tables import transcript_messages as said
from diary.store.turns import in_turns


@dataclass(frozen=True)
class Held:
    messages: list[int]
    memories: list[int]
    """Those that were promoted from the messages."""


def named(home: Home, asked: str, folder: Path) -> Project:
    """By its folder, which need not exist any more, or by its workspace."""
    where = places.resolve(asked, folder)
    if not (asked.strip() and where.name) or where.name == "*":
        raise BadInput("Name one project, by its folder or its git remote.")
    if where.root:
        return Project(where.name, str(where.root))
    if (gone := Path(asked).expanduser()).is_absolute():
        return Project(str(gone.resolve()), str(gone.resolve()))
    with home.db.read() as conn:
        known = {*conn.scalars(select(said.c.workspace).distinct()), *(p.workspace for p in consent.left_out(conn))}
    if asked not in known and "." not in where.name.partition("/")[0].strip("."):
        ending = [name for name in known if name.endswith(f"/{asked}")]
        hint = f" Did you mean {ending[0]}?" if ending else did_you_mean(asked, known)
        raise NotFound(f"There is no project {quoted(asked)}.{hint} Give its folder or its git remote.")
    return Project(asked if asked in known else where.name.lower().removesuffix(".git"))


def leave_out(home: Home, caller: Caller, project: Project) -> None:
    caller.require_privilege("leave a project out")
    with home.db.lock(consent.LOCK), home.db.write() as conn:
        consent.put_left_out(conn, [*consent.left_out(conn), project])


def take_in(home: Home, caller: Caller, project: Project) -> None:
    """The next pass reads every transcript from its start, and adds what it had skipped."""
    caller.require_privilege("take a project in")
    with home.db.lock(consent.LOCK), home.db.write() as conn:
        before = consent.left_out(conn)
        after = [one for one in before if project.workspace not in (one.workspace, one.folder)]
        if after == before:
            raise NotFound(f"{project.workspace} is not left out. `recall transcripts status` lists those that are.")
        consent.put_left_out(conn, after)
        conn.execute(delete(transcript_files))


def held(home: Home, caller: Caller, project: Project | None) -> Held:
    """With all of each session that began there. None stands for every project."""
    caller.require_privilege("erase past work")
    with home.db.read() as conn:
        rows = conn.execute(select(*said.c["id", "session_id", "workspace", "folder"]).order_by(said.c.id))
        ids, began_there = [], dict[int, bool]()
        for number, session, workspace, folder in rows:
            there = not project or project.covers(workspace, folder)
            if began_there.setdefault(session, there) or there:
                ids.append(number)
        return Held(ids, _promoted(conn, ids))


def erase(home: Home, caller: Caller, project: Project | None) -> Held:
    """It is left out first, or the next pass would bring it back. Run again, this finishes a run that was cut short."""
    if project:
        leave_out(home, caller, project)
    else:
        consent.opt_out(home, caller)
    with home.db.lock(consent.LOCK):
        gone = held(home, caller, project)
        for ids in in_turns(gone.messages):
            with home.db.write() as conn:
                keeping.erase(conn, _promoted(conn, ids), home.clock())
                erasing.erase(conn, said, messages.KIND, ids)
            activity.changed("transcript", *ids)
        if not project:
            with home.db.write() as conn:
                conn.execute(delete(transcript_files))
        erasing.scrub(home.db)
    return gone


def _promoted(conn: Connection, message_ids: Sequence[int]) -> list[int]:
    uids = select(transcript_items.c.memory_uid).where(one_of(transcript_items.c.message_id, message_ids))
    return list(
        conn.scalars(select(memories.c.id).where(memories.c.uid.in_(uids), memories.c.source == withdrawal.PROMOTED))
    )
