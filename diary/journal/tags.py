"""Tags are kept as typed, comma-separated, and compared without regard to case, accents or a leading #."""

import re
from collections.abc import Iterator
from itertools import islice

from diary import limits
from diary.errors import BadInput
from diary.words import fold

_LIST = re.compile(r"[\s,]*\[([^\[\]]*)\][\s,]*")
# A # starts a tag, except in "C#" and "issue #12".
_SEPARATOR = re.compile(r",|(?<![^\s,])#+(?=[^\s#\d,\[])")
_HASHTAGS = re.compile(r"\s*#\w[^\s,#]*(?:\s+#\w[^\s,#]*)+\s*")


def split(text: str) -> list[str]:
    """The tags of `a, b`, of `#a #b`, or of a list such as `["a", "b"]`."""
    return list(_each(text))


def keys(text: str) -> set[str]:
    return {fold(tag).lstrip("#") for tag in split(text)}


def checked(text: str) -> str:
    """The text to store: as typed, on one line."""
    tags = list(islice(_each(text), limits.TAGS + 1))
    if len(tags) > limits.TAGS:
        raise BadInput(f"An entry can have at most {limits.TAGS} tags. Use fewer.")
    for tag in tags:
        limits.check_label(tag, "tag")
    return ("," if "," in text and ", " not in text else ", ").join(tags)


def _each(text: str) -> Iterator[str]:
    listed = _LIST.fullmatch(text)
    if listed:
        text = ",".join(part.strip().strip("\"'") for part in listed[1].split(","))
    elif _HASHTAGS.fullmatch(text):
        text = ",".join(text.split())
    for part in _SEPARATOR.split(text):
        if tag := " ".join(part.split()):
            yield tag
