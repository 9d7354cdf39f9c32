"""Stores the past work of an export, and takes it out again."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from diary.home import Home
from diary.memory.transcripts import consent, families, messages
from diary.memory.transcripts.messages import Message
from diary.store.database import one_of
from diary.store.transcript_tables import transcript_items, transcript_messages, transcript_sessions
from diary.transfer import export_lines
from diary.transfer.imports.run import Run

_NOUN = "messages of past work"
_OF_THE_SESSION = {"session", "family", "restricted", "harvested", "items"}


def store(run: Run, batch: Sequence[export_lines.Said]) -> None:
    """An agent session that either side has restricted is restricted."""
    with run.write() as conn:
        left_out = consent.left_out(conn)
        for (name, family, reason), group in groupby(batch, lambda line: (line.session, line.family, line.restricted)):
            own = list(group)
            if skipped := [line for line in own if any(one.covers(line.workspace, line.folder) for one in left_out)]:
                run.report.warn("Past work in projects that you have left out was not imported.")
            families.join(conn, name, [family], run.now)
            if reason is not None:
                families.restrict(conn, name, reason or "an export said so", run.now)
            _add(run, conn, name, [line for line in own if line not in skipped])


def _add(run: Run, conn: Connection, name: str, own: list[export_lines.Said]) -> None:
    new, uid = {line.uid: line for line in own}, transcript_messages.c.uid
    for known in conn.scalars(select(uid).where(one_of(uid, new))):
        del new[known]
    session = families.named(conn, name)
    fresh = [Message(**{key: value for key, value in line if key not in _OF_THE_SESSION}) for line in new.values()]
    added = messages.add(conn, fresh, session.id, session.reason is not None)
    if items := [dict(item) | {"message_id": message.id} for message in added for item in new[message.uid].items]:
        conn.execute(insert(transcript_items), items)
    this = update(transcript_sessions).where(transcript_sessions.c.id == session.id)
    if waiting := [message.at for message in added if not new[message.uid].harvested]:
        conn.execute(this.values(unharvested_at=max(waiting)))
    done = [message.id for message in added if new[message.uid].harvested]
    if done and session.unharvested_at is None:
        conn.execute(this.values(harvested=func.max(transcript_sessions.c.harvested, max(done))))
    run.changed("said", (message.id for message in added))
    run.report.count(_NOUN, "added", len(added))
    run.report.count(_NOUN, "present", len(own) - len(added))


def undo(conn: Connection, _home: Home, changes: Sequence[Any]) -> Counter[str]:
    return Counter(removed=messages.erase(conn, changes))
