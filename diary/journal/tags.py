"""Tags are kept as typed, comma-separated, and compared without regard to case."""

import unicodedata

from diary import limits
from diary.errors import BadInput


def split(text: str) -> list[str]:
    return [tag for part in text.split(",") if (tag := " ".join(part.split()))]


def keys(text: str) -> set[str]:
    return {unicodedata.normalize("NFC", tag.casefold()) for tag in split(text)}


def checked(text: str) -> str:
    """The text to store: as typed, on one line."""
    tags = split(text)
    if len(tags) > limits.TAGS:
        raise BadInput(f"An entry can have at most {limits.TAGS} tags, and this has {len(tags):,}. Use fewer.")
    for tag in tags:
        limits.check_label(tag, "tag")
    return (", " if ", " in text else ",").join(tags)
