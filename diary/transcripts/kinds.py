"""The messages of past work and the items of its review queue as kinds of record."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import groupby
from typing import Any, Literal

from sqlalchemy import Connection, Row, false, func, insert, select, update

from diary.access import activity
from diary.kinds.import_run import Reading, Run, Undoer
from diary.kinds.kind import Ids, Kind, View
from diary.kinds.lines import Line, Stamp, Text, Wire
from diary.search import index
from diary.store.database import one_of
from diary.store.tables import transcript_items, transcript_messages, transcript_sessions
from diary.store.tombstones import REJECTED
from diary.transcripts import consent, messages
from diary.transcripts.messages import Message

_NOUN = "messages of past work"
_OF_THE_SESSION = {"session", "family", "restricted", "harvested", "items"}


class Item(Wire):
    kind: Literal["conclusion", "correction"]
    status: Literal["unreviewed", "promoted", "rejected"]
    reviewed_at: Stamp | None = None
    memory_uid: Text | None = None
    text: Text


class Said(Wire):
    uid: Text
    session: Text
    family: Text
    restricted: Text | None
    """Why its agent session is."""
    at: Stamp
    day: date
    workspace: Text
    folder: Text
    branch: Text
    speaker: Literal["person", "agent", "subagent"]
    turn: Text
    tests: Literal["passed", "failed"] | None = None
    text: Text
    harvested: bool = True
    items: tuple[Item, ...] = ()


class Messages(Kind):
    name, noun, table, parts = messages.KIND, "past-work message", transcript_messages, [transcript_sessions]
    pages = {name: "/memory/past/{}"}
    wording, shows_use = (), False
    lines = {"said": Said}
    erased_note = "Past work has no trash, and is restricted. `recall transcripts erase` removes it again."

    def document(self, row: Row[Any]) -> index.Document:
        return Message.from_row(row).document()

    def export(self, view: View) -> Iterator[Line]:
        if not view.caller.privileged:
            return
        columns, sessions, items = transcript_messages.c, transcript_sessions.c, defaultdict(list)
        for item in view.conn.execute(select(transcript_items).order_by(transcript_items.c.id)).mappings():
            items[item["message_id"]].append({name: item[name] for name in Item.model_fields})
        own = columns["id", "uid", "at", "day", "workspace", "folder", "branch", "speaker", "turn", "tests", "text"]
        of_session = sessions.name.label("session"), sessions.family, sessions.reason.label("restricted")
        query = select(*own, *of_session, (columns.id <= sessions.harvested).label("harvested"))
        for row in view.conn.execute(
            query.join_from(transcript_messages, transcript_sessions).order_by(columns.id)
        ).mappings():
            line = {"type": "said", **row, "items": items.get(row["id"], [])}
            activity.read(self.name, line.pop("id"))
            yield line

    def read(self, reading: Reading, line: Said) -> None:
        reading.run.queue(_store, line, len(line.text))

    def undoers(self) -> Mapping[str, Undoer]:
        return {"said": lambda conn, home, ids: Counter(removed=self.erase(conn, ids, home.clock()))}

    def merged(self, conn: Connection, line: Line) -> None:
        """Leave the line out of a merge, since it is read from agents' own files and may have been erased here."""

    def verdicts(self, conn: Connection) -> Sequence[Any]:
        restricted = transcript_sessions.c.reason.is_not(None)
        return conn.execute(select(*transcript_sessions.c["name", "reason", "restricted_at"]).where(restricted)).all()

    def keep_verdicts(self, conn: Connection, verdicts: Sequence[Any], now: datetime) -> set[int]:
        for name, reason, at in verdicts:
            messages.restrict(conn, name, reason, at)
        return set()

    def hide(self, conn: Connection, ids: Ids, now: datetime) -> None:
        columns = transcript_messages.c
        sessions = select(transcript_sessions.c.name).join(transcript_messages).distinct()
        for name in conn.scalars(
            sessions.where(one_of(columns.id, ids[transcript_messages]), ~columns.restricted)
        ).all():
            messages.restrict(conn, name, "it was withdrawn after a backup", now)


class ReviewItems(Kind):
    name, noun, table = "item", "review item", transcript_items
    searchable, wording, shows_use, expires = false(), (), False, True
    lines: Mapping[str, type[Wire]] = {}  # they are in their messages' lines

    def reject(self, conn: Connection, ids: Collection[int], now: datetime) -> None:
        self.change(conn, ids, status=REJECTED, reviewed_at=now)


def _store(run: Run, batch: Sequence[Said]) -> None:
    """Store imported messages. An agent session is restricted if either the export or this diary says so."""
    with run.write() as conn:
        left_out = consent.left_out(conn)
        for (name, family, reason), group in groupby(batch, lambda line: (line.session, line.family, line.restricted)):
            own = list(group)
            if skipped := [line for line in own if any(one.covers(line.workspace, line.folder) for one in left_out)]:
                run.report.warn("Past work in projects that you have left out was not imported.")
            messages.join(conn, name, [family], run.now)
            if reason is not None:
                messages.restrict(conn, name, reason or "an export said so", run.now)
            _add(run, conn, name, [line for line in own if line not in skipped])


def _add(run: Run, conn: Connection, name: str, own: list[Said]) -> None:
    new, uid = {line.uid: line for line in own}, transcript_messages.c.uid
    for known in conn.scalars(select(uid).where(one_of(uid, new))):
        del new[known]
    session = messages.named(conn, name)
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
