"""What the readers of diaries share."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from integrations.formats.errors import FormatError
from integrations.formats.records import Record, Remark, Skipped
from integrations.formats.source import Member

EMPTY = "It is empty."
STARRED = "starred"
NAMED = 5


def each_file(members: Iterable[Member], read: Callable[[Member], Iterable[Record]]) -> Iterator[Record]:
    """A file that breaks off costs only the rest of that file."""
    for member in members:
        try:
            yield from read(member)
        except FormatError as error:
            yield Skipped(member.place(), str(error))


def whole_path(member: Member) -> tuple[str, ...]:
    """With the folders above what was imported, which may be the year and the month."""
    given = member.source.path.resolve()
    return (*(given if given.is_dir() else given.parent).parts, *member.path.parts)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip("\n").rstrip() for text in texts if text.strip())


def check_text(text: str) -> None:
    if "\0" in text:
        raise FormatError("It has NUL bytes, as UTF-16 text or a damaged file does. Save it as UTF-8.")


def left_out(what: str, names: Collection[str], advice: str = "") -> Iterator[Remark]:
    if names:
        more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
        listed = ", ".join(name[:100] for name in islice(names, NAMED))
        yield Remark(f"{what} ({len(names):,}): {listed}{more}. {advice}".rstrip())
