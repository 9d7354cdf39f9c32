"""The parts of Claude Code's records. The format is not promised, so any field may be missing or of another type."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from diary.transcripts import files
from diary.transcripts.files import Record

OPENING_LINES = 60
TRANSCRIPT = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl")


def part(record: Record, name: str) -> Record:
    value = record.get(name)
    return value if isinstance(value, dict) else {}


def word(record: Record, name: str) -> str:
    """Return a field as one line that SQLite can store, or empty if it is no text."""
    value = record.get(name)
    if not isinstance(value, str):
        return ""
    return value[:500] if value.isprintable() else "".join(filter(str.isprintable, value[:500]))


def blocks(content: Any) -> list[Record]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def content_blocks(record: Record) -> list[Record]:
    return blocks(part(record, "message").get("content"))


def block_texts(these: list[Record]) -> list[str]:
    return [block["text"] for block in these if block.get("type") == "text" and isinstance(block.get("text"), str)]


def moment(record: Record) -> datetime | None:
    try:
        at = datetime.fromisoformat(word(record, "timestamp"))
    except ValueError:
        return None
    return (at if at.tzinfo else at.replace(tzinfo=UTC)) if 2000 <= at.year < 3000 else None


def opening(lines: Iterable[tuple[bytes, int]]) -> Iterator[Record]:
    return filter(None, (files.parsed(line) for line, _ in islice(lines, OPENING_LINES)))


def first(lines: Iterable[tuple[bytes, int]], field: str) -> str:
    return next(filter(None, (word(record, field) for record in opening(lines))), "")


def sessions_in(record: Record) -> set[str]:
    """Find the sessions that a record names. A summary or a plan from another comes with its transcript's path."""
    content = content_blocks(record)
    told = block_texts(content) if record.get("type") == "user" else []
    asked = [value for block in content for value in part(block, "input").values() if isinstance(value, str)]
    paths = (name for text in (*told, *asked) if ".jsonl" in text for name in TRANSCRIPT.findall(text))
    forked = part(record, "forkedFrom")
    return {word(record, "sessionId"), word(forked, "sessionId"), *paths} - {""}


def is_summary(record: Record) -> bool:
    texts = block_texts(content_blocks(record))
    return bool(record.get("isCompactSummary")) or any(t.startswith("This session is being continued") for t in texts)
