"""Tags are kept as typed, comma-separated, and compared without regard to case."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from diary import limits
from diary.errors import BadInput

_TAG = re.compile(r"[^,\s][^,]*")


def split(text: str) -> list[str]:
    return list(_each(text))


def keys(text: str) -> set[str]:
    return {unicodedata.normalize("NFC", tag.casefold()) for tag in split(text)}


def checked(text: str) -> str:
    """The text to store: as typed, on one line."""
    tags = list(islice(_each(text), limits.TAGS + 1))
    if len(tags) > limits.TAGS:
        raise BadInput(f"An entry can have at most {limits.TAGS} tags. Use fewer.")
    for tag in tags:
        limits.check_label(tag, "tag")
    return (", " if ", " in text else ",").join(tags)


def _each(text: str) -> Iterator[str]:
    return (" ".join(found[0].split()) for found in _TAG.finditer(text))
