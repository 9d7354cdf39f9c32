"""Coding memories as a kind of record."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, insert, select, update

from diary.access.caller import OWNER
from diary.errors import BadInput
from diary.home import Home
from diary.kinds.import_run import Reading, Undoer
from diary.kinds.kind import Ids, Kind, Version, View, reworded
from diary.kinds.lines import Line, Wire
from diary.memory import learning, portable, record
from diary.memory.memories import erase_memories, trash
from diary.memory.record import REJECTED, Event, Memory
from diary.search import index
from diary.store.database import one_of
from diary.store.tables import memories, memory_cues, memory_events, memory_links
from diary.store.tombstones import joined, rejected, versions


class MemoryLine(Wire):
    memory: dict[str, Any]
    """As `recall memory export` writes it."""


class Memories(Kind):
    name, noun, table = record.KIND, "memory", memories
    history, parts, derived = memory_events, [memory_links], [memory_cues]
    pages = {name: "/memory/{}"}
    wording = "text", "tags"
    lines = {"memory": MemoryLine}

    def document(self, row: Row[Any]) -> index.Document:
        return Memory.from_row(row).document()

    def put(self, conn: Connection, rows: Sequence[Row[Any]]) -> None:
        super().put(conn, rows)
        record.refresh_cues(conn, rows)

    def export(self, view: View) -> Iterator[Line]:
        for memory in portable.records(view.home, view.caller, view.caller.reach()):
            yield {"type": "memory", "memory": memory}

    def read(self, reading: Reading, line: MemoryLine) -> None:
        try:
            reading.held[self.name].append(portable.check(reading.run.home, reading.run.caller, line.memory))
        except BadInput as error:
            reading.run.report.skip(reading.place, error)

    def finish(self, reading: Reading) -> None:
        """Store all of an export's memories at once, since they link to each other."""
        run, incoming = reading.run, reading.held[self.name]
        uids = {item.memory.uid for item in incoming}
        with run.home.db.read() as conn:
            new = uids - set(conn.scalars(select(memories.c.uid).where(one_of(memories.c.uid, uids))))
        run.report.count("memories", "added", len(new))
        run.report.count("memories", "present", len(incoming) - len(new))
        run.report.scopes.update(filter(None, (item.memory.audience.scope for item in incoming)))
        if new and not run.dry:
            added = portable.adopt(run.home, run.caller, incoming)
            with run.write() as conn:
                run.changed("memory", ([one.id, one.saved_at.timestamp()] for one in record.in_order(conn, added)))

    def undoers(self) -> Mapping[str, Undoer]:
        return {"memory": self.undo}

    def undo(self, conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
        saved = dict(changes)
        found = record.in_order(conn, saved)
        removed = self.erase(conn, [one.id for one in found if one.saved_at.timestamp() == saved[one.id]], home.clock())
        return Counter(removed=removed, kept=len(found) - removed)

    def unscope(self, line: Line) -> None:
        """Remove only the scope from a line, so that the memory is still there for agents."""
        if isinstance(memory := line.get("memory"), dict):
            for each in (memory, *(events if isinstance(events := memory.get("history"), list) else ())):
                if isinstance(each, dict):
                    each["scope"] = None

    def merged(self, conn: Connection, line: Line) -> Line:
        memory = line["memory"]
        query = select(memories.c.text, memory_events.c.before).outerjoin_from(memories, memory_events)
        rows = conn.execute(query.where(memories.c.uid == memory["uid"]))
        known = {wording for text, before in rows for wording in (text, (before or {}).get("text"))}
        if known and memory["content"] not in known:
            memory["uid"] = reworded(memory["uid"], memory["content"])
        for each in (memory, *memory["history"]):
            each["restricted"] = True
        return line

    def erase(self, conn: Connection, ids: Sequence[int], now: datetime) -> int:
        return erase_memories(conn, ids, now)

    def versions(self) -> Iterator[Version]:
        """Identify each event, and each text by the event that brought it. The next edit's event holds that text."""
        event, key = memory_events.c, memories.c["id", "created_at"]
        yield memory_events, memory_events.name, versions(memory_events, event.id, event.memory_id, event.at)
        rewords, brought = func.json_extract(event.before, "$.text").is_not(None), joined(event.id, event.at)
        last = select(brought).where(event.memory_id == memories.c.id, rewords).order_by(event.id.desc()).limit(1)
        yield memories, "memory text", versions(memories, *key, last.scalar_subquery())
        earlier = func.lag(brought).over(partition_by=event.memory_id, order_by=event.id)
        yield memory_events, "memory text", versions(memory_events, *key, earlier).join(memories).where(rewords)

    def verdicts(self, conn: Connection) -> Sequence[Memory]:
        return record.where(conn, rejected(memories), record.NOT_TRASHED)

    def keep_verdicts(self, conn: Connection, verdicts: Sequence[Memory], now: datetime) -> set[int]:
        """Add the rejected rules that the backup never had, or they would be learned again."""
        taken = set(conn.scalars(select(memories.c.id)))
        uids = set(conn.scalars(select(memories.c.uid)))
        new = [rule for rule in verdicts if rule.id not in taken and rule.uid not in uids]
        for rule in new:
            conn.execute(insert(memories), rule.columns() | {"id": rule.id})
            record.note(conn, rule, Event(now, REJECTED))
        index.put(conn, (rule.document() for rule in new))
        record.refresh_cues(conn, new)
        return {rule.id for rule in new}

    def hide(self, conn: Connection, ids: Ids, now: datetime) -> None:
        conn.execute(
            update(memory_events).where(one_of(memory_events.c.id, ids[memory_events])).values(restricted=True)
        )
        conn.execute(update(memories).where(one_of(memories.c.id, ids[memories])).values(reopen=False))
        for memory in record.where(conn, one_of(memories.c.id, ids[memories]), ~memories.c.restricted):
            record.change(conn, memory, Event(now, record.EDITED), audience=replace(memory.audience, restricted=True))

    def trash(self, conn: Connection, ids: Collection[int], now: datetime) -> None:
        for memory in record.where(conn, one_of(memories.c.id, ids)):
            trash(conn, OWNER, memory, Event(now, "forgotten"))

    def reject(self, conn: Connection, ids: Collection[int], now: datetime) -> None:
        for number in sorted(ids, reverse=True):
            learning.mark_rejected(conn, OWNER, record.load(conn, OWNER, number), now)

    def repair(self, conn: Connection, stale: ColumnElement[bool]) -> None:
        """Reject the memories whose history says that they were rejected."""
        event = memory_events.c
        judged = func.json_extract(event.before, "$.status").is_not(None)
        last = select(event.kind).where(event.memory_id == memories.c.id, judged).order_by(event.id.desc()).limit(1)
        conn.execute(update(memories).where(stale, last.scalar_subquery() == REJECTED).values(status=REJECTED))
