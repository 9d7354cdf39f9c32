"""What a rule favours and forbids, and whether two rules say the same or the opposite.

A wrong "same" or "reversed" loses a rule, while a wrong "unrelated" only keeps two. So both need a full match.
"""

import zlib
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import combinations
from typing import Literal, NamedTuple

from diary.memory.language import software, vocabulary
from diary.memory.language.czech import ENGLISH_STEMS, NEGATED
from diary.memory.language.english import ENGLISH
from diary.memory.language.vocabulary import Language
from diary.search import languages

Relation = Literal["same", "reversed", "unrelated"]

# A longer text is more than one rule, and is the same only as itself.
_LONGEST = 600
# "Never run all tests" does not forbid running tests.
_NARROWING = frozenset({"all", "own", "new", "some", "vsechny"})


class Stance(NamedTuple):
    favours: frozenset[str]
    forbids: frozenset[str]
    context: frozenset[str]


def stance(text: str) -> Stance:
    return _parsed(text) if len(text) <= _LONGEST else _whole(text)


def relation(a: str | Stance, b: str | Stance) -> Relation:
    one, other = (stance(rule) if isinstance(rule, str) else rule for rule in (a, b))
    if one.context != other.context:
        return "unrelated"
    if one.favours == other.favours:
        # Choosing a tool already rules out its rivals, named or not.
        implied = (any(vocabulary.are_rivals(a, b) for b in one.favours) for a in one.forbids ^ other.forbids)
        return "same" if all(implied) else "unrelated"
    if (one.favours and one.favours == other.forbids) or (other.favours and other.favours == one.forbids):
        return "reversed"
    only_one, only_other = one.favours - other.favours, other.favours - one.favours
    if len(only_one) == len(only_other) == 1:
        (first,), (second,) = only_one, only_other
        measured = _is_number(first) and _is_number(second) and _stems(software.MEASURES) & (one.favours | one.context)
        shared = not _stems(software.SHARED_VERBS).isdisjoint(one.favours)
        if not shared and (measured or _exclude_each_other(first, second)):
            return "reversed"
    return "unrelated"


def keys(text: str) -> frozenset[str]:
    """Return short keys, of which two rules share at least one if they are the same or reversed."""
    rule, rivals = stance(text), vocabulary.rival_groups()
    found: set[str] = set()
    for side in filter(None, (rule.favours, rule.forbids)):
        fixed = sorted(term for term in side if term not in rivals and not _is_number(term))
        stem = _digest(" ".join([*fixed, "|", *sorted(rule.context)]))
        groups = {group for term in side for group in rivals.get(term, ())}
        found.update([f"{stem}g{group}" for group in groups] or [stem])
    return frozenset(found)


@cache
def purposes() -> dict[str, set[str]]:
    """Map each tool to the words that say what it is for."""
    by_topic = dict(vocabulary.table(software.PURPOSES))
    by_name: dict[str, set[str]] = {}
    for topic, names in vocabulary.table(software.RIVALS):
        for name in names.split():
            by_name.setdefault(name, set(by_topic.get(topic, "").split()))
    return by_name


def _digest(text: str) -> str:
    data = text.encode(errors="surrogatepass")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def _whole(text: str) -> Stance:
    return Stance(frozenset({"text" + _digest(" ".join(text.casefold().split()))}), frozenset(), frozenset())


def _is_number(term: str) -> bool:
    return term.replace(".", "").isdigit()


def _exclude_each_other(first: str, second: str) -> bool:
    if not vocabulary.are_rivals(first, second):
        return False
    main_jobs = {min(vocabulary.rival_groups()[name]) for name in (first, second)}
    return software.MANY_JOBS.isdisjoint((first, second)) or len(main_jobs) == 1


@cache
def _stems(words: frozenset[str]) -> frozenset[str]:
    return frozenset(_stem(word, ENGLISH) for word in words)


@lru_cache(maxsize=512)
def _parsed(text: str) -> Stance:
    words = vocabulary.split_words(text.replace(" - ", ", ").replace("—", ",").replace("–", ",").replace("(", ","))
    language = vocabulary.language_of(words)
    implied = {purpose for word in words for purpose in purposes().get(word, ())}
    terms = [
        (side, _stem(word, language))
        for side, word in _sided(list(_clauses(words, language)), language)
        if word not in implied
    ]
    favours, forbids, context = ({term for on, term in terms if on == side} for side in ("for", "against", "when"))
    if "too" in words[-2:] or (words[:2] == ["also", "use"] and not forbids) or words[-2:] == ["as", "well"]:
        context.add("too")
    if not favours and not forbids:
        return _whole(text)
    # "Tabs in Go, spaces in Python" and its mirror image have the same words.
    if context and (favours & forbids or any(vocabulary.are_rivals(*pair) for pair in combinations(favours, 2))):
        context.add(" ".join(term for _, term in terms))
    return Stance(frozenset(favours), frozenset(forbids), frozenset(context))


def _clauses(words: list[str], language: Language) -> Iterator[list[str]]:
    """Yield the clauses that state the rule, without its reasons and the complaint that led to it."""
    clauses: list[list[str]] = [[]]
    in_reason = False
    for at, word in enumerate(words):
        if word in vocabulary.PUNCTUATION or word in ("but", "ale"):
            clauses.append([])
            in_reason = False
        elif in_reason or (clauses[-1] and language.reasons.at(words, at)):
            in_reason = True
        else:
            clauses[-1].append(word)
    cores = [core for clause in clauses if (core := vocabulary.order(clause, language))]
    rules = [core for core in cores if not _describes(core, language)]
    ordering = (language.choosing, language.negation, language.always, language.modal)
    yield from rules if any(cues.within(core) for core in rules for cues in ordering) else cores


def _describes(words: list[str], language: Language) -> bool:
    if any(cues.within(words) for cues in (language.modal, language.banned, language.allowed, language.placed)):
        return False
    past = words[0] in ("you", "i") and any(word.endswith("ed") for word in words[1:3])
    return past or words[0] in ("it", "its", "thats", "they", "theyre", "je") or "is" in words[1:2]


def _sided(clauses: list[list[str]], language: Language) -> Iterator[tuple[str, str]]:
    """Label each content word as favoured ("for"), forbidden ("against") or part of the context ("when")."""
    side = "for"
    for words in clauses:
        # A bare name after a comma goes on with the list before it.
        if not (len(words) <= 3 and side == "against" and words[0] in ("or", "nor", "ani")):
            listing = len(words) == 1 and side == "against" and len(clauses) > 2
            side = "against" if listing else "for"
        banned = language.banned.within(words) and not {"mandatory", "preferred", "povinne", "povinny"} & set(words)
        if banned:
            side, words = "against", language.banned.without(words)
        words = language.allowed.without(words)
        comparing = bool({"prefer", "favor", "favour", "use", "choose"} & set(words))
        if switching := language.leaving.at(words):
            side, words = "against", words[switching:]
        in_context, negated_at, at = False, -9, 0
        while at < len(words):
            word, length = words[at], 1
            if word in NEGATED:
                side, in_context, negated_at, word = "against", False, at, NEGATED[word]
            if (cue := language.negation.at(words, at)) or (word == "over" and comparing):
                if in_context and not language.contrast.at(words, at) and words[0] in ("if", "when", "pokud", "kdyz"):
                    yield "when", "not"
                else:
                    # Two negations in a row agree in Czech, and cancel in "never skip".
                    cancels = at - negated_at == 1 and word in ("skip", "disable", "avoid", "stop")
                    side, in_context, length = "for" if cancels else "against", False, cue or 1
                    negated_at = at + length - 1
                    if word == "disable":
                        yield side, "enabl"
            elif (word == "forget" and at - negated_at <= 1) or (switching and word in ("to", "with", "for", "na")):
                side = "for"
            elif cue := language.choosing.at(words, at):
                side, in_context, length = (
                    side if at - negated_at <= (0 if language.free_order else 2) else "for",
                    False,
                    cue,
                )
                side = "against" if banned else side
            elif word in ("always", "vzdy", "vzdycky"):
                in_context = False
            elif word in _NARROWING or (word == "only" and side == "against"):
                if not in_context and vocabulary.rival_groups().keys().isdisjoint(words):
                    yield "when", word
            elif word == "fetch" and words[at - 1 : at] in (["always"], ["never"], ["dont"], ["git"]):
                yield side, "git fetch"
            elif word in language.conditions:
                in_context = True
                yield "when", word
            elif word in language.prepositions:
                in_context = in_context or not (word == "to" and at and words[at - 1] in language.common | {"not"})
            elif word not in language.common and word not in language.light:
                # The name of a tool is what is chosen, wherever it stands: "write comments in English".
                chosen = word in vocabulary.rival_groups() and not any(
                    other in vocabulary.rival_groups() for other in words[:at]
                )
                chosen = chosen and (at == len(words) - 1 or words[at - 1] not in language.prepositions)
                # "From staging to production" is not the way back.
                word = f"from {word}" if words[at - 1 : at] in (["from"], ["z"]) and in_context else word
                yield "when" if in_context and not (chosen and len(clauses) == 1) else side, word
            at += length


def _stem(word: str, language: Language) -> str:
    if word in vocabulary.rival_groups() or not word.isalpha():
        return word
    stem = languages.stem_in_rule(word, czech=language.free_order)
    return _stem(ENGLISH_STEMS[stem], ENGLISH) if language.free_order and stem in ENGLISH_STEMS else stem
