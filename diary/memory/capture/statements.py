"""Splits what a person wrote, without pasted code and logs, into sentences, and finds rules and findings in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from diary.memory.language import vocabulary
from diary.memory.language.czech import NEGATED
from diary.memory.language.vocabulary import Language
from diary.memory.masking import mask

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

LONGEST_STATEMENT = 500


class Sentence(NamedTuple):
    text: str
    # The same length, with what is quoted blanked out: a quotation's words are not the writer's.
    own: str


@dataclass(frozen=True)
class Statement:
    text: str
    kind: str  # rule, preference, decision or gotcha
    destructive: bool
    everywhere: bool


def without_tagged(text: str) -> str:
    """Remove the tagged blocks that harnesses and editors add to a prompt."""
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


def in_conversation(text: str, enough: int | None = None) -> list[Statement]:
    """Find the first `enough` candidates. Only the person lays down rules; anyone can decide or find something."""
    parts = re.split(SPEAKER, without_tagged(mask(text)))
    turns = zip([True, *map(bool, parts[1::2])], parts[::2], strict=True)
    found: dict[str, Statement] = {}
    for by_person, sentence in dict.fromkeys((by, each) for by, turn in turns for each in sentences(turn)):
        if len(sentence.text) > LONGEST_STATEMENT or sentence.own.endswith(("?", ":")):
            continue
        if (by_person and is_order(sentence.own)) or _is_finding(sentence.own):
            found[sentence.text.casefold()] = of(sentence.text)
            if len(found) == enough:
                break
    return list(found.values())


def is_order(text: str) -> bool:
    """Whether it reads like a rule, supposing that it is worth keeping. Many a task does too."""
    words = vocabulary.split_words(text[:LONGEST_STATEMENT])
    language = vocabulary.language_of(words)
    if language.temporary.within(words):
        return False
    kinds = (language.always, language.never, language.wishes, language.shunning)
    for clause in vocabulary.clauses(words):
        rest = language.we.after(language.addressed.after(vocabulary.core(clause, language)))
        deed = "".join(rest[(length := language.dont.at(rest) or language.stop.at(rest)) :][:1])
        forbids = length and (deed in language.verbs or deed.endswith(("ing", "at")))
        chooses = language.choosing.at(rest) and rest[0] not in ("uses", "using")
        if rest[1:] and (forbids or chooses or rest[0] in NEGATED or any(cues.at(rest) for cues in kinds)):
            return True
    return language.standing.within(words) or language.banned.within(words) or "must" in words[:4]


def of(text: str) -> Statement:
    """Mask a text that is known to be worth keeping, and tell its kind, its reach and whether it is destructive."""
    text = mask(text).strip()
    words = vocabulary.split_words(text[:10_000])
    language = vocabulary.language_of(words)
    if language.decisions.within(words):
        kind = "decision"
    elif language.wishes.within(words):
        kind = "preference"
    elif language.gotchas.within(words) and not is_order(text):
        kind = "gotcha"
    else:
        kind = "rule"
    everywhere = language.everywhere.within(words) or words[:1] in (["globally"], ["globalne"])
    return Statement(text, kind, _destroys(words, language), everywhere and not language.here.within(words))


def _blanked(quoted: re.Match[str]) -> str:
    """Blank out a quotation. A name or a short command stays, without the punctuation that would end a clause."""
    text = quoted[0]
    inside = text[1:-1]
    if len(inside.split()) <= (4 if text[0] == "`" else 2) and inside.isascii():
        return "`" + re.sub(r"[,;:!?()]|\.(?!\w)", " ", inside) + "`"
    return "`" + "x" * len(inside) + "`"


def _is_finding(own: str) -> bool:
    words = vocabulary.split_words(own)
    language = vocabulary.language_of(words)
    telling = language.decisions.within(words) or language.gotchas.within(words)
    return telling and len(words) > 4 and not language.hedges.within(words)


def _destroys(words: list[str], language: Language) -> bool:
    """Whether following the rule destroys something or drops a safeguard. Forbidding that is harmless."""
    forbidden = False
    for at, word in enumerate(words):
        if word in vocabulary.PUNCTUATION or word in ("but", "just", "always", "ale"):
            forbidden = False
        elif not forbidden and (
            language.destroying.at(words, at)
            or (language.removing.at(words, at) and language.valuables.within(words[max(at - 3, 0) : at + 7]))
        ):
            return True
        elif language.negation.at(words, at) or word in NEGATED:
            # "Don't ask before deleting" forbids the safeguard, not the deed.
            forbidden = not {"ask", "asking", "forget", "hesitate", "neptej", "confirm"} & set(words[at : at + 3])
        elif word in ("ask", "confirm", "zeptej") and not language.negation.within(words[max(at - 2, 0) : at]):
            forbidden = True
    return False
