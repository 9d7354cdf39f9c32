"""The parts of Claude Code's records. The format is not promised, so any field may be missing or of another type."""

from datetime import UTC, datetime
from typing import Any

from diary.memory.transcripts.files import Record


def part(record: Record, name: str) -> Record:
    value = record.get(name)
    return value if isinstance(value, dict) else {}


def word(record: Record, name: str) -> str:
    """One line that SQLite can store."""
    value = record.get(name)
    if not isinstance(value, str):
        return ""
    return value[:500] if value.isprintable() else "".join(filter(str.isprintable, value[:500]))


def blocks(content: Any) -> list[Record]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def content(record: Record) -> list[Record]:
    return blocks(part(record, "message").get("content"))


def texts(these: list[Record]) -> list[str]:
    return [block["text"] for block in these if block.get("type") == "text" and isinstance(block.get("text"), str)]


def moment(record: Record) -> datetime | None:
    try:
        at = datetime.fromisoformat(word(record, "timestamp"))
    except ValueError:
        return None
    return (at if at.tzinfo else at.replace(tzinfo=UTC)) if 2000 <= at.year < 3000 else None
