"""What the readers of diaries share."""

from pathlib import PurePosixPath

from integrations.formats.errors import FormatError
from integrations.formats.source import Member, Source

EMPTY = "It is empty."
STARRED = "starred"


def whole_path(member: Member) -> tuple[str, ...]:
    """With the folders above what was imported, which may be the year and the month."""
    given = member.source.path.resolve()
    return (*(given if given.is_dir() else given.parent).parts, *member.path.parts)


def app_folders(source: Source) -> set[PurePosixPath]:
    """The Obsidian vaults and Logseq graphs, known by their settings. A text file in one belongs to its pages."""
    paths = [member.path for member in source.members]
    vaults = {
        PurePosixPath(*path.parts[: path.parts.index(".obsidian")]) for path in paths if ".obsidian" in path.parts
    }
    return vaults | {path.parent.parent for path in paths if path.parts[-2:] == ("logseq", "config.edn")}


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip("\n").rstrip() for text in texts if text.strip())


def check_text(text: str) -> None:
    if "\0" in text:
        raise FormatError("It has NUL bytes, as UTF-16 text or a damaged file does. Try --encoding utf-16-le.")
