"""A rule, preference, decision or gotcha in someone's own words, and those that a pasted conversation holds."""

import re
from dataclasses import dataclass

from diary.memory.capture import prose
from diary.memory.language import vocabulary
from diary.memory.language.czech import NEGATED
from diary.memory.language.vocabulary import Language
from diary.memory.masking import mask

LONGEST_STATEMENT = 500


@dataclass(frozen=True)
class Statement:
    text: str
    kind: str  # rule, preference, decision or gotcha
    destructive: bool
    everywhere: bool


def in_conversation(text: str, enough: int | None = None) -> list[Statement]:
    """The first `enough` candidates. Only the person lays down rules; anyone can decide or find something."""
    parts = re.split(prose.SPEAKER, prose.without_tagged(mask(text)))
    turns = zip([True, *map(bool, parts[1::2])], parts[::2], strict=True)
    found: dict[str, Statement] = {}
    for by_person, sentence in dict.fromkeys((by, each) for by, turn in turns for each in prose.sentences(turn)):
        if len(sentence.text) > LONGEST_STATEMENT or sentence.own.endswith(("?", ":")):
            continue
        if (by_person and is_order(sentence.own)) or _is_finding(sentence.own):
            found[sentence.text.casefold()] = of(sentence.text)
            if len(found) == enough:
                break
    return list(found.values())


def is_order(text: str) -> bool:
    """Whether it reads like a rule, supposing that it is worth keeping. Many a task does too."""
    words = vocabulary.words(text[:LONGEST_STATEMENT])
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


def _is_finding(own: str) -> bool:
    words = vocabulary.words(own)
    language = vocabulary.language_of(words)
    telling = language.decisions.within(words) or language.gotchas.within(words)
    return telling and len(words) > 4 and not language.hedges.within(words)


def of(text: str) -> Statement:
    """Text that is known to be worth keeping, masked and with what its words say of it."""
    text = mask(text).strip()
    words = vocabulary.words(text[:10_000])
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
