"""Puts the conclusions and corrections of agent sessions that have ended into the review queue."""

from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from diary.home import Home
from diary.memory.transcripts import lessons, messages
from diary.store.memory_tables import memories
from diary.store.transcript_tables import transcript_items, transcript_messages
from diary.store.transcript_tables import transcript_sessions as sessions

CONCLUSION, CORRECTION = "conclusion", "correction"
UNREVIEWED, PROMOTED, REJECTED = STATUSES = "unreviewed", "promoted", "rejected"
# A session that never said that it had ended has done so after this much silence.
IDLE = timedelta(minutes=30)
# Of a longer session, only the end is harvested.
MOST_MESSAGES = 1000
# A repeat is sought among this many of the newest items, and as many memories.
MOST_KNOWN = 500


def due(home: Home) -> list[Row[Any]]:
    with home.db.read() as conn:
        waiting = conn.execute(select(sessions).where(sessions.c.unharvested_at.is_not(None))).all()
    quiet_since = home.clock() - IDLE
    return [row for row in waiting if row.unharvested_at <= max(quiet_since, row.ended_at or quiet_since)]


def ended_sessions(home: Home) -> int:
    """Returns how many items are new. The caller holds `consent.LOCK`."""
    return sum(_harvest(home, session) for session in due(home))


def _harvest(home: Home, session: Row[Any]) -> int:
    table = transcript_messages
    own = table.c.session_id == session.id
    with home.db.read() as conn:
        newest = select(table.c.id).where(own, table.c.id > session.harvested).order_by(table.c.id.desc())
        said = messages.where(conn, table.c.id.in_(newest.limit(MOST_MESSAGES)))
        known = _known(conn, session.id, {message.workspace for message in said})
    rows = []
    for kind, found in ((CONCLUSION, lessons.conclusions(said)), (CORRECTION, lessons.corrections(said))):
        for text, message in found.items():
            if not any(lessons.repeats(text, other) for other in known):
                known.append(text)
                rows.append({"message_id": message.id, "kind": kind, "status": UNREVIEWED, "text": text})
    with home.db.write() as conn:
        if rows:
            conn.execute(insert(transcript_items), rows)
        done = said[-1].id if said else session.harvested
        conn.execute(update(sessions).where(sessions.c.id == session.id).values(harvested=done, unharvested_at=None))
    return len(rows)


def _known(conn: Connection, session_id: int, workspaces: set[str]) -> list[str]:
    """What is queued or remembered there already. Nothing hidden counts, or an item's absence would tell of it."""
    said, items = transcript_messages.c, transcript_items.c
    near = (said.session_id == session_id) | (said.workspace.in_(workspaces) & ~said.restricted)
    queued = select(items.text).join(transcript_messages).where(near).order_by(items.id.desc())
    here = memories.c.workspace.in_(workspaces) | memories.c.workspace.is_(None)
    open_to_all = memories.c.scope.is_(None), ~memories.c.restricted, memories.c.status.in_(("active", REJECTED))
    remembered = select(memories.c.text).where(here, *open_to_all).order_by(memories.c.id.desc())
    return [text for query in (queued, remembered) for text in conn.scalars(query.limit(MOST_KNOWN))]
