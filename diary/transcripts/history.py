"""Past work rolled up: by agent session, by project and by day."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from diary import limits
from diary.access.caller import Caller, visible
from diary.home import Home
from diary.store.tables import AGENT, PERSON, transcript_sessions
from diary.store.tables import transcript_items as items
from diary.store.tables import transcript_messages as table
from diary.words import counted, one_line

IN_A_PACK = 3
# A pack looks no further back than this many messages, so that a hook's cost does not grow with the history.
_RECENT = 500


@dataclass(frozen=True)
class Session:
    """What one agent session did in one project."""

    name: str
    workspace: str
    branch: str
    day: date
    started_at: datetime
    ended_at: datetime
    prompts: int
    tests: str | None
    restricted: str | None
    """Why, if it is."""
    lessons: list[tuple[int, str, str]]
    """Its review items that were not rejected: the number, the status and the text."""

    def as_json(self) -> dict[str, Any]:
        times = {name: getattr(self, name).isoformat() for name in ("day", "started_at", "ended_at")}
        lessons = [{"item": number, "status": status, "text": text} for number, status, text in self.lessons]
        return vars(self) | times | {"lessons": lessons}


@dataclass(frozen=True)
class Project:
    workspace: str
    sessions: int
    messages: int
    last_at: datetime
    branches: list[str]

    def brief(self) -> str:
        branches = f"; {one_line(', '.join(self.branches), 80)}" if self.branches else ""
        return f"{one_line(self.workspace, 120)} ({counted(self.sessions, 'session')}{branches})"

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"last_at": self.last_at.isoformat()}


def sessions(
    home: Home, caller: Caller, workspace: str | None = None, limit: int = 10, offset: int = 0
) -> list[Session]:
    """List agent sessions, newest first. Without a workspace, or with `*`, it covers them all."""
    limits.check_page(limit, offset)
    among = [visible(caller, table), *([table.c.workspace == workspace] if workspace and workspace != "*" else [])]
    last = func.max(table.c.at)
    spans = select(table.c.session_id, table.c.workspace, func.min(table.c.at), last).where(*among)
    spans = spans.group_by(table.c.session_id, table.c.workspace).order_by(last.desc()).limit(limit).offset(offset)
    with home.db.read() as conn:
        return [_session(conn, *span) for span in conn.execute(spans).all()]


def projects(home: Home, caller: Caller, day: date | None = None) -> list[Project]:
    """List the projects, the latest first; with `day`, those worked on then."""
    counts = func.count(table.c.session_id.distinct()), func.count(), func.max(table.c.at)
    # Git allows no space in the name of a branch.
    branches = func.group_concat(func.nullif(table.c.branch, "").concat(" ").distinct())
    that_day = [table.c.day == day] if day else []
    query = select(table.c.workspace, *counts, branches).where(visible(caller, table), *that_day)
    with home.db.read() as conn:
        rows = conn.execute(query.group_by(table.c.workspace).order_by(counts[2].desc())).all()
    return [Project(*row[:4], sorted((row[4] or "").replace(" ,", " ").split())) for row in rows]


def worked_in(home: Home, caller: Caller, scope: str | None = None) -> list[str]:
    """List the workspaces that have past work."""
    names = select(table.c.workspace).distinct().where(visible(caller, table, scope))
    with home.db.read() as conn:
        return list(conn.scalars(names.order_by(table.c.workspace).limit(limits.RESULTS)))


def for_pack(conn: Connection, reader: Caller, workspace: str | None) -> str:
    """Word a pack's line on recent work. It quotes nobody: words reach a pack only as promoted memories."""
    recent = select(*table.c["session_id", "day", "branch", "tests"]).where(
        table.c.workspace == workspace, visible(reader, table), table.c.speaker.in_((PERSON, AGENT))
    )
    latest: dict[int, str] = {}
    for row in conn.execute(recent.order_by(table.c.at.desc(), table.c.id.desc()).limit(_RECENT)).all():
        branch = f" on {one_line(row.branch, 50)}" if row.branch else ""
        latest.setdefault(row.session_id, f"{row.day}{branch}" + (f" (tests {row.tests})" if row.tests else ""))
    told = list(dict.fromkeys(latest.values()))[:IN_A_PACK]
    return f"- Recent work here: {'; '.join(told)}. memory_search finds what was said." if told else ""


def _session(conn: Connection, session_id: int, workspace: str, first: datetime, last: datetime) -> Session:
    own: list[ColumnElement[bool]] = [table.c.session_id == session_id, table.c.workspace == workspace]
    session = conn.execute(select(transcript_sessions).where(transcript_sessions.c.id == session_id)).one()
    order = table.c.speaker.in_((PERSON, AGENT)).desc(), table.c.at.desc(), table.c.id.desc()
    end = conn.execute(select(*table.c["day", "branch", "tests"]).where(*own).order_by(*order).limit(1)).one()
    prompts = conn.scalar(select(func.count()).where(*own, table.c.speaker == PERSON)) or 0
    kept = select(*items.c["id", "status", "text"]).join(table).where(*own, items.c.status != "rejected")
    lessons = [(number, status, text) for number, status, text in conn.execute(kept.order_by(items.c.id))]
    return Session(
        session.name, workspace, end.branch, end.day, first, last, prompts, end.tests, session.reason, lessons
    )
