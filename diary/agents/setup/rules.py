"""The marked block that tells an agent when to use Recall."""

import re

from diary.agents.setup.catalog import Place
from diary.agents.setup.documents import Unusable
from diary.memory.wording import GUIDANCE

BEGIN, END = "<!-- recall:begin (`recall setup` rewrites this block) -->", "<!-- recall:end -->"
BLOCK = f"{BEGIN}\n## Recall\n\n{GUIDANCE}\n{END}"

# Without it, Cursor does not load a rule by itself.
_FRONT_MATTER = "---\ndescription: When to use Recall's memory\nalwaysApply: true\n---\n"
_MARK = re.compile(rf"^(?:<!-- recall:begin.*?-->|{END})", re.MULTILINE)


def added(place: Place, text: str) -> str:
    if span := _span(text):
        return text[: span[0]] + BLOCK + text[span[1] :]
    text = text or (_FRONT_MATTER if place.path.suffix == ".mdc" else "")
    gap = "\n" if text.endswith("\n") else "\n\n" if text else ""
    return f"{text}{gap}{BLOCK}\n"


def removed(text: str) -> str:
    if not (span := _span(text)):
        return text
    left = re.sub(r"(?<=\n)\n\Z", "", text[: span[0]]) + text[span[1] :].removeprefix("\n")
    return "" if left == _FRONT_MATTER else left


def _span(text: str) -> tuple[int, int] | None:
    """A block with any other first line is the owner's, or another program's."""
    marks = list(_MARK.finditer(text))
    lines = [mark[0] for mark in marks]
    if [line == END for line in lines] != [False, True] * (len(lines) // 2) or lines.count(BEGIN) > 1:
        raise Unusable("has recall:begin and recall:end marks that are not one pair")
    if BEGIN not in lines:
        return None
    at = lines.index(BEGIN)
    return marks[at].start(), marks[at + 1].end()
