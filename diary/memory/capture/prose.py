"""The sentences that a person wrote themselves, apart from the code, logs and quotations that they pasted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Patterns stay text until they are needed: a hook pays for each one that is compiled.
_FENCE = ("```", "~~~", '"""')
_TAG = r"<([a-z]+[_-][\w-]{1,40}|instructions|task|context|document|system|log|output|error)\b[^<>]{0,300}>"
_BULLET = r"(?:[-*•]|\d{1,2}[.)])\s+(?:\[[ x]\] )?"
_PASTED = (
    r"[>$|+@{}❯➜⎿]|//|/\*|--|#!|\[\w[^\]]{0,40}\]|\d\d[\d:/T-]{5}|at \S+ ?\(|File \"|Traceback|npm (?:ERR|WARN|warn)"
    r"|E  |\w*(?:Error|Exception|Warning)\b[:\[]|(?:error|warning|fatal|hint|panic|help|remote)(?:\[\w+\])?:"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FAIL|FAILED|TODO|FIXME)\b|\S+:\d+[: ]|\d+:\d+ |[\w.]+ ?[:+]?= |[\w.]+\(.*\)$"
    r"|(?:def|class|function|const|let|var|fn|func) \w+ ?[(=:<{]"
)
_QUOTED = r"`[^`]{1,300}`|\"[^\"]{1,600}\"|[“„「][^“”„」]{1,600}[”“」]|(?<!\w)'[^']{1,300}'(?!\w)"
# Its group is there if the speaker is the person.
SPEAKER = (
    r"(?im)^[*#> \[]{0,4}(?:(user|human|me|you|uživatel|já)|assistant|ai|claude|agent|codex|chatgpt|copilot|bot|system"
    r"|tool|asistent)[*\]]{0,2}:\*{0,2}[ \t]*"
)
_END = r"(?<![.!?])(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bnapř)[.!?]++(?=\s|$)|[。！？]++"


class Sentence(NamedTuple):
    text: str
    # The same length, with what is quoted blanked out: a quotation's words are not the writer's.
    own: str


def without_tagged(text: str) -> str:
    """Harnesses and editors wrap what they add to a prompt in tags."""
    kept, at = [], 0
    while "<" in text and (tag := re.compile(_TAG).search(text, at)):
        closing = f"</{tag[1]}>"
        end = text.find(closing, tag.end())
        if end < 0 and text[at : tag.start()].rpartition("\n")[2].strip():
            # Named in the middle of a line and never closed, it is something that the person speaks of.
            kept.append(text[at:])
            return "".join(kept)
        kept.append(text[at : tag.start()] + "\n")
        at = len(text) if end < 0 else end + len(closing)
    return "".join([*kept, text[at:]])


def sentences(text: str) -> Iterator[Sentence]:
    fenced = False
    for number, raw in enumerate(text.splitlines()):
        line = raw.strip()
        fences = sum(line.count(fence) for fence in _FENCE)
        was_fenced, fenced = fenced, fenced != bool(fences % 2)
        if was_fenced or line.startswith(_FENCE):
            continue
        line = line.partition("```")[0] if fences else line
        bullet = re.match(_BULLET, line)
        line = line[bullet.end() :] if bullet else line
        indented = raw.startswith(("    ", "\t")) and not bullet and number > 0
        if line and not indented and not re.match(_PASTED, line[:300]) and not line.endswith(("{", ");", "}")):
            yield from split(line)


def split(line: str) -> Iterator[Sentence]:
    own = re.sub(_QUOTED, _blanked, line) if any(mark in line for mark in "`\"'“„「") else line
    start = 0
    for end in [*(found.end() for found in re.finditer(_END, own)), len(line)]:
        text = line[start:end].lstrip()
        if text.strip():
            yield Sentence(text.rstrip(), own[end - len(text) : end][: len(text.rstrip())])
        start = end


def _blanked(quoted: re.Match[str]) -> str:
    """A name or a short command in quotes stays, without the punctuation that would end a clause."""
    text = quoted[0]
    inside = text[1:-1]
    if len(inside.split()) <= (4 if text[0] == "`" else 2) and inside.isascii():
        return "`" + re.sub(r"[,;:!?()]|\.(?!\w)", " ", inside) + "`"
    return "`" + "x" * len(inside) + "`"
