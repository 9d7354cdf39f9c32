"""Finds the product's refusals that speak of a limit, so that a new one cannot be left out of the trial."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import diary
import integrations

_OF_A_LIMIT = re.compile(r"\blimit\b|at most|\bup to|must be from|\bis over|too (large|long|many)|more than", re.I)

NO_LIMIT_ON_INPUT = (
    "tierHotDays cannot be more than",
    "is too long for a reply",
    "offset must be from 0 to",
    "the year must be from 1901",
    "more than is free on the disk",
    "It spans more than",
    "or more than a day later",
    "Too many quotes are never closed",
)
"""Words of the refusals that only sound so: they are about a reply, the disk, or a damaged value or file."""


def unreached(replies: Sequence[str]) -> tuple[int, list[str]]:
    """How many such refusals there are, and the place of each that is in none of the replies."""
    heard, found = "\n".join(set(replies)), list(_refusals())
    return len(found), [place for place, pattern in found if not re.search(pattern, heard)]


def _refusals() -> Iterator[tuple[str, str]]:
    for root in (Path(package.__path__[0]) for package in (diary, integrations)):
        for path in sorted(root.rglob("*.py")):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
                    for parts in map(_literal_parts, node.exc.args):
                        words = "…".join(parts)
                        if _OF_A_LIMIT.search(words) and not any(known in words for known in NO_LIMIT_ON_INPUT):
                            place = f"{path.relative_to(root.parent)}:{node.lineno}"
                            yield place, ".{0,300}".join(map(re.escape, parts))


def _literal_parts(node: ast.expr) -> list[str]:
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    return [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
