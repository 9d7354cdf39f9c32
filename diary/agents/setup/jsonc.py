"""Changes JSON text in place, so that comments, order, indentation and the spelling of other values stay."""

import json
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

Route = tuple[str | int, ...]

# A string or comment that never ends is passed over once, and left for the JSON parser to refuse.
_STRING = r'"(?>(?:[^"\\\n]++|\\.)*)"?'
_COMMENT = re.compile(rf"({_STRING}|/\*(?!.*?\*/).*)|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|(?<=[^\s\[{{,])\s*,(?=\s*[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Item:
    key: str | int
    start: int
    value: int
    end: int


def loads(text: str, *, comments: bool) -> Any:
    return json.loads(_strict(text) if comments else text)


def updated(text: str, new: object) -> str:
    """Return `text` with the fewest changes that make it mean `new`."""
    return _update(text, (), json.loads(_strict(text)), new)


def _update(text: str, route: Route, old: object, new: object) -> str:
    if _canonical(old) == _canonical(new):
        return text
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            text = _update(text, (*route, key), old[key], value) if key in old else _append(text, route, key, value)
        for key in old.keys() - new.keys():
            text = _remove(text, route, key)
        return text
    if isinstance(old, list) and isinstance(new, list):
        changes = SequenceMatcher(
            None, list(map(_canonical, old)), list(map(_canonical, new)), autojunk=False
        ).get_opcodes()
        if all(end == len(old) or last - first <= end - start for _, start, end, first, last in changes):
            for _, start, end, first, last in reversed(changes):
                paired = min(end - start, last - first)
                for value in new[first + paired : last]:
                    text = _append(text, route, None, value)
                for index in reversed(range(start + paired, end)):
                    text = _remove(text, route, index)
                for offset in range(paired):
                    text = _update(text, (*route, start + offset), old[start + offset], new[first + offset])
            return text
    strict = _strict(text)
    start = _find(strict, route)
    return text[:start] + json.dumps(new, ensure_ascii=False) + text[_DECODER.raw_decode(strict, start)[1] :]


def _append(text: str, route: Route, key: str | None, value: object) -> str:
    strict = _strict(text)
    opening = _find(strict, route)
    items, closing = _items(strict, opening)
    label = "" if key is None else f"{json.dumps(key)}: "
    # After any comment on the last item.
    position = len(text[:closing].rstrip())
    found = re.search(r'^([ \t]+)"', strict, re.MULTILINE)
    step = found[1] if found else "  "
    if items and "\n" not in text[opening : items[0].start] + text[items[-1].end : closing]:
        added = f" {label}{json.dumps(value, ensure_ascii=False)}"
    else:
        margin = _margin(text, items[-1].start) if items else _margin(text, opening) + step
        added = f"\n{label}{json.dumps(value, ensure_ascii=False, indent=step)}".replace("\n", f"\n{margin}")
    if not items:
        return f"{text[:position]}{added}\n{_margin(text, opening)}{text[closing:]}"
    end = items[-1].end
    if "," in _uncommented(text)[end:closing]:
        return f"{text[:position]}{added},{text[position:]}"
    return f"{text[:end]},{text[end:position]}{added}{text[position:]}"


def _remove(text: str, route: Route, key: str | int) -> str:
    strict, bare = _strict(text), _uncommented(text)
    opening = _find(strict, route)
    items, closing = _items(strict, opening)
    index = max(index for index, item in enumerate(items) if item.key == key)
    item = items[index]
    before, after = text[: item.start], text[item.end :]
    if (comma := bare.find(",", item.end, items[index + 1].start if items[index + 1 :] else closing)) >= 0:
        after = text[item.end : comma] + text[comma + 1 :]
    elif index:
        comma = bare.index(",", items[index - 1].end)
        before = text[:comma] + text[comma + 1 : item.start]
    if len(items) == 1 and not (before[opening + 1 :] + after[: closing - len(text) + len(after)]).strip():
        return text[: opening + 1] + text[closing:]
    if re.match(r"[ \t\r]*\n", after) or "\n" not in before[len(before.rstrip()) :]:
        return before.rstrip() + after
    return before + after.lstrip(" \t")


def _find(strict: str, route: Route) -> int:
    position = len(strict) - len(strict.lstrip())
    for key in route:
        # Of a repeated key the last counts, as it does for the agents.
        position = {item.key: item.value for item in _items(strict, position)[0]}[key]
    return position


def _items(strict: str, opening: int) -> tuple[list[_Item], int]:
    """List the members of the object or array that opens there, and return where it closes."""
    items: list[_Item] = []
    position = _skip(strict, opening + 1)
    while strict[position] not in "]}":
        key, value = len(items), position
        if strict[opening] == "{":
            key, end = _DECODER.raw_decode(strict, position)
            value = _skip(strict, end)
        items.append(_Item(key, position, value, _DECODER.raw_decode(strict, value)[1]))
        position = _skip(strict, items[-1].end)
    return items, position


def _skip(strict: str, position: int) -> int:
    between = _BETWEEN.match(strict, position)
    return between.end() if between else position


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _strict(text: str) -> str:
    """Blank out comments and trailing commas, which gives strict JSON with every value where it was."""
    return _LAST_COMMA.sub(_blank, _uncommented(text))


def _uncommented(text: str) -> str:
    return _COMMENT.sub(_blank, text)


def _blank(found: re.Match[str]) -> str:
    return found[1] or re.sub(r"[^\n]", " ", found[0])


def _canonical(value: object) -> str:
    """Serialise a value for comparing, since to Python `true` equals 1."""
    return json.dumps(value, sort_keys=True, default=str)
