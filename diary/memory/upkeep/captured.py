"""The upgrade step that makes candidates of rules which a looser test had taken from prompts."""

from contextlib import suppress

from sqlalchemy import Connection

from diary.access.caller import OWNER
from diary.errors import StoreError
from diary.home import Home
from diary.memory import learning, reconciling, record, supersession
from diary.memory.record import ACTIVE, CANDIDATE, CHOICE_TYPES, Event
from diary.store import settings
from diary.store.memory_tables import memories


def recheck(home: Home) -> None:
    """If the database takes no writing, the step stays due."""
    with suppress(StoreError), home.db.write() as conn:
        if settings.get(conn, record.RECHECK_DUE):
            _demote(conn, home)
            # The keys by which rules meet their rivals come from the same word lists.
            record.refresh_cues(conn, record.where(conn, memories.c.type.in_(CHOICE_TYPES)))
            settings.put(conn, record.RECHECK_DUE, None)


def _demote(conn: Connection, home: Home) -> None:
    now, why = home.clock(), "It was taken from a prompt, and does not say that it is lasting."
    # The newest first, since what one had superseded comes back.
    for memory in reversed(record.where(conn, memories.c.source == record.PROMPT, memories.c.status == ACTIVE)):
        if supersession.is_doubtful(conn, OWNER, memory):
            event = Event(now, reconciling.DEMOTED, why)
            demoted = record.change(conn, memory, event, status=CANDIDATE, confidence=learning.INFERRED_CONFIDENCE)
            supersession.release(conn, demoted, now)
