"""What the readers of diaries share."""

from integrations.formats.errors import FormatError
from integrations.formats.source import Member

EMPTY = "It is empty."
STARRED = "starred"


def whole_path(member: Member) -> tuple[str, ...]:
    """With the folders above what was imported, which may be the year and the month."""
    given = member.source.path.resolve()
    return (*(given if given.is_dir() else given.parent).parts, *member.path.parts)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip("\n").rstrip() for text in texts if text.strip())


def check_text(text: str) -> None:
    if "\0" in text:
        raise FormatError("It has NUL bytes, as UTF-16 text or a damaged file does. Save it as UTF-8.")
