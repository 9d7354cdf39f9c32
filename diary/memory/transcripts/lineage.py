"""Where a transcript began: in which folder, and after which other agent session."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from sqlalchemy import Connection, select

from diary.memory.transcripts import files, records
from diary.memory.transcripts.files import Record
from diary.store.database import one_of
from diary.store.transcript_tables import transcript_messages as said
from diary.store.transcript_tables import transcript_sessions as sessions

ORPHAN = "it carries on a conversation that was not read"
OPENING_LINES = 60
TRANSCRIPT = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl")


def opening(lines: Iterable[tuple[bytes, int]]) -> Iterator[Record]:
    return filter(None, (files.parsed(line) for line, _ in islice(lines, OPENING_LINES)))


def first(lines: Iterable[tuple[bytes, int]], field: str) -> str:
    return next(filter(None, (records.word(record, field) for record in opening(lines))), "")


def sessions_in(record: Record) -> set[str]:
    """A summary or a plan from another session comes with the path of its transcript."""
    content = records.content(record)
    told = records.texts(content) if record.get("type") == "user" else []
    asked = [value for block in content for value in records.part(block, "input").values() if isinstance(value, str)]
    paths = (name for text in (*told, *asked) if ".jsonl" in text for name in TRANSCRIPT.findall(text))
    forked = records.part(record, "forkedFrom")
    return {records.word(record, "sessionId"), records.word(forked, "sessionId"), *paths} - {""}


def parents(conn: Connection, session: str, start: Sequence[Record]) -> set[str] | None:
    """The sessions read so far that it comes from. None if it opens with the summary of one that was not."""
    uids = {records.word(record, name) for record in start for name in ("uuid", "parentUuid", "logicalParentUuid")}
    names = {name for record in start for name in sessions_in(record)}
    read = select(sessions.c.name).join(said).where(sessions.c.name != session).distinct()
    found = {*conn.scalars(read.where(one_of(said.c.uid, uids)))}
    found.update(conn.scalars(read.where(one_of(sessions.c.name, names))))
    before_any_answer = takewhile(lambda record: record.get("type") != "assistant", start)
    return None if not found and any(map(_is_summary, before_any_answer)) else found


def _is_summary(record: Record) -> bool:
    texts = records.texts(records.content(record))
    return bool(record.get("isCompactSummary")) or any(t.startswith("This session is being continued") for t in texts)
