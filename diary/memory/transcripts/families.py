"""Agent sessions and their forks. A family is restricted as one, with all that came of it, and stays so."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from diary.memory import withdrawal
from diary.memory.transcripts import messages
from diary.search import index
from diary.store.database import one_of
from diary.store.transcript_tables import transcript_messages
from diary.store.transcript_tables import transcript_sessions as sessions


def named(conn: Connection, name: str) -> Row[Any]:
    """Made if it is new."""
    found = conn.execute(select(sessions).where(sessions.c.name == name)).first()
    return found or conn.execute(insert(sessions).values(name=name, family=name, harvested=0).returning(sessions)).one()


def join(conn: Connection, name: str, others: Collection[str], now: datetime) -> None:
    """Make one family of theirs."""
    kin = [named(conn, each) for each in (name, *others)]
    if len(names := {session.family for session in kin}) > 1:
        conn.execute(update(sessions).where(one_of(sessions.c.family, names)).values(family=min(names)))
        if reason := next((session.reason for session in kin if session.reason), None):
            restrict(conn, name, reason, now)


def restrict(conn: Connection, name: str, reason: str, now: datetime) -> None:
    """Again for a session that already is, it catches the memories that were captured since."""
    family = sessions.c.family == named(conn, name).family
    conn.execute(update(sessions).where(family, sessions.c.reason.is_(None)).values(reason=reason, restricted_at=now))
    theirs = transcript_messages.c.session_id.in_(select(sessions.c.id).where(family))
    hidden = update(transcript_messages).where(theirs, ~transcript_messages.c.restricted).values(restricted=True)
    rows = conn.execute(hidden.returning(transcript_messages)).all()
    index.put(conn, (messages.Message.from_row(row).document() for row in rows))
    withdrawal.withdraw(conn, conn.scalars(select(sessions.c.name).where(family)).all(), now)


def note_end(conn: Connection, name: str, now: datetime) -> None:
    conn.execute(update(sessions).where(sessions.c.id == named(conn, name).id).values(ended_at=now))
