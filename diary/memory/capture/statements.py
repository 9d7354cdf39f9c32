"""Finds what is worth remembering in a prompt or a conversation, and keeps it in the person's own words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from diary.memory.capture import prose
from diary.memory.capture.clauses import Force, has_negated_verb, names_tool
from diary.memory.capture.prose import Sentence
from diary.memory.capture.sentences import LONGEST_STATEMENT, Reading, gives_order, read
from diary.memory.language import vocabulary
from diary.memory.language.czech import NEGATED
from diary.memory.language.word_kinds import Language
from diary.memory.masking import mask

# Of a longer prompt only the two ends are read: what lies between them was pasted.
PROMPT_CHARACTERS = 8192

_NOT_A_PERSON = (
    r"\[Request interrupted|Caveat: |This session is being continued|Base directory for this skill|Stop hook feedback"
    r"|# (?:AGENTS|CLAUDE)\.md|Your (?:task|job|role) is|/[\w:-]+(?:\s|$)|!|(?:SYSTEM|System):|(?i:act as )"
    r"|You(?: are|'re) (?:an? |the |`|[A-Z])(?!idiot|moron|[A-Z]{2})"
)
_SPEAKER = (
    r"(?im)^[*#> \[]{0,4}(?:(user|human|me|you|uživatel|já)|assistant|ai|claude|agent|codex|chatgpt|copilot|bot|system"
    r"|tool|asistent)[*\]]{0,2}:\*{0,2}[ \t]*"
)
_REMEMBER = frozenset(("remember", "pamatuj", "zapamatuj"))


@dataclass(frozen=True)
class Statement:
    text: str
    kind: str  # rule, preference, decision or gotcha
    explicit: bool
    destructive: bool
    everywhere: bool


def shortened(prompt: str) -> str:
    if len(prompt) <= PROMPT_CHARACTERS:
        return prompt
    text, end = prose.without_tagged(prompt), PROMPT_CHARACTERS // 2
    # What follows a speaker's name is a pasted conversation, which would pass for the person's without that name.
    if ":" in text and (speaker := re.search(_SPEAKER, text)):
        text = text[: max(speaker.end(), end)]
    return prose.ends(text, end)


def in_prompt(prompt: str) -> list[Statement]:
    """The lasting corrections and rules in something typed to an agent."""
    text = prose.without_tagged(shortened(prompt).lstrip("\ufeff")).strip()
    if re.match(_NOT_A_PERSON, text):
        return []
    if ":" in text and (speaker := re.search(_SPEAKER, text)):
        text = text[: speaker.start()]
    if "\n" not in text:
        text = text.removeprefix("#").strip()
    return _distinct(_rules(list(prose.sentences(mask(text)))))


def in_conversation(text: str, enough: int | None = None) -> list[Statement]:
    """Candidates from pasted conversation. Only the person lays down rules; anyone can decide or find something.

    No turn is read after the one that brings their number to `enough`.
    """
    found: dict[str, Statement] = {}
    in_turn = cache(_in_turn)
    for by_person, turn in _turns(prose.without_tagged(mask(text))):
        found |= {statement.text.casefold(): statement for statement in in_turn(by_person, turn)}
        if enough and len(found) >= enough:
            break
    return [replace(statement, explicit=False) for statement in found.values()]


def of(text: str) -> Statement:
    """Text that was handed in as a correction, so it is one whatever its grammar."""
    return _statement(mask(text).strip(), explicit=True)


def _turns(text: str) -> Iterator[tuple[bool, str]]:
    by_person, start = True, 0
    for speaker in re.finditer(_SPEAKER, text):
        yield by_person, text[start : speaker.start()]
        by_person, start = bool(speaker[1]), speaker.end()
    yield by_person, text[start:]


def _in_turn(by_person: bool, turn: str) -> list[Statement]:
    sentences = list(prose.sentences(turn))
    rules = list(_rules(sentences)) if by_person else []
    taken = {part.text for rule in set(rules) for part in prose.split(rule.text)}
    is_finding = cache(_is_finding)
    findings = [each.text for each in sentences if each.text not in taken and is_finding(each.text, each.own)]
    return rules + [_statement(text, explicit=False) for text in findings]


def _distinct(statements: Iterable[Statement]) -> list[Statement]:
    return list({statement.text.casefold(): statement for statement in statements}.values())


def _is_finding(text: str, own: str) -> bool:
    if len(text) > LONGEST_STATEMENT or own.endswith(("?", ":")) or len(words := vocabulary.words(own)) <= 4:
        return False
    language = vocabulary.language_of(words)
    return (language.decisions.within(words) or language.gotchas.within(words)) and not language.hedges.within(words)


def _rules(sentences: list[Sentence]) -> Iterator[Statement]:
    sentences = _with_answers(sentences)
    readings = list(read(sentences))
    first_task = next((at for at, reading in enumerate(readings) if reading.sets_task), None)
    objects = any(reading.objects for reading in readings)
    # Beside a question or a fault, "we use Celery" is background.
    asks = any(reading.force == Force.HINTED for reading in readings) and any(map(_asks, sentences))
    last_point = max((at for at, reading in enumerate(readings) if _makes_point(reading)), default=-1)
    joined, asks_to_remember = -1, cache(_asks_to_remember)
    for at, reading in enumerate(readings):
        # What follows a task mostly qualifies it, while an order after a rule mostly says what to do instead.
        needed = Force.HINTED if objects or first_task is None else Force.IMPLIED if first_task <= at else Force.STATED
        if at and not reading.force and not readings[at - 1].force and asks_to_remember(reading.sentence.own):
            reading = readings[at - 1]._replace(force=Force.EXPLICIT, text=readings[at - 1].sentence.text)
        if at == joined or reading.force < needed or (reading.force == Force.HINTED and asks and not objects):
            continue
        if reading.force <= Force.STATED and not objects and _is_requirement(reading, sentences[at + 1 : at + 2]):
            continue
        if reading.force == Force.HINTED and not objects and at < last_point and _is_background(reading):
            continue
        text = reading.text
        if not _stands_alone(text):
            if at == 0 or readings[at - 1].force:
                continue
            text = f"{readings[at - 1].sentence.text} {text}"
        elif at + 1 < len(readings) and _completes(reading, readings[at + 1].sentence):
            text, joined = f"{text} {readings[at + 1].sentence.text}", at + 1
        if len(text) <= LONGEST_STATEMENT:
            yield _statement(text, explicit=reading.force in (Force.STATED, Force.EXPLICIT))


def _with_answers(sentences: list[Sentence]) -> list[Sentence]:
    """ "Not jest. Vitest." is one sentence."""
    joined: list[Sentence] = []
    for sentence in sentences:
        if joined and (last := joined[-1]).own.endswith(".") and len(sentence.own) < 16 and len(last.own) < 60:
            name = vocabulary.words(sentence.own.rstrip(".!"))
            before = vocabulary.words(last.own) if len(name) == 1 and names_tool(name) else []
            if any(vocabulary.are_rivals(name[0], word) for word in before):
                joined[-1] = last._replace(text=f"{last.text} {sentence.text}", own=f"{last.own[:-1]}, {sentence.own}")
                continue
        joined.append(sentence)
    return joined


def _makes_point(reading: Reading) -> bool:
    return not reading.force and len(reading.sentence.own.split()) > 3


def _is_background(reading: Reading) -> bool:
    """ "We use S3. Some files are empty." comes to its point afterwards."""
    words = vocabulary.words(reading.text)
    return vocabulary.language_of(words).we.within(words)


def _asks(sentence: Sentence) -> bool:
    words = vocabulary.words(sentence.own[:LONGEST_STATEMENT])
    return sentence.own.endswith("?") or vocabulary.language_of(words).trouble.within(words)


def _is_requirement(reading: Reading, following: list[Sentence]) -> bool:
    """ "Requests should be retried. Add that." describes the task."""
    words = vocabulary.words(following[0].own[:100]) if following else []
    language = vocabulary.language_of(words)
    return bool(language.checking.at(language.fillers.after(words))) and not gives_order(reading.text, language)


def _asks_to_remember(own: str) -> bool:
    """A bare "Remember that." makes a rule of the sentence before it."""
    words = [word for word in vocabulary.words(own[:60]) if word not in (".", "!", ",", "to")]
    if _REMEMBER.isdisjoint(words):
        return False
    language = vocabulary.language_of(words)
    words = language.standing.without(language.fillers.after(words))
    return 1 < len(words) == language.reminders.at(words) and words[0] in _REMEMBER


def _stands_alone(text: str) -> bool:
    """ "Never do that again" means nothing without the sentence before it."""
    words = vocabulary.unpunctuated(vocabulary.words(text))
    language = vocabulary.language_of(words)
    for cues in (language.standing, language.insisting, language.fillers, language.objections, language.negation):
        words = cues.without(words)
    return any(word not in language.common and NEGATED.get(word, word) not in language.light for word in words)


def _completes(reading: Reading, following: Sentence) -> bool:
    """ "Don't use npm. Use pnpm." is one rule."""
    if following.line != reading.sentence.line or len(following.text) > 100:
        return False
    before, words = vocabulary.words(reading.text), vocabulary.words(following.own)
    language = vocabulary.language_of(before + words)
    forbids = language.negation.within(before) or has_negated_verb(before)
    offers = language.choosing.within(words[:3]) and not (language.negation.within(words) or words[0] in NEGATED)
    replaces = "instead" in words or language.choosing.within([NEGATED.get(word, word) for word in before])
    return forbids and offers and replaces and not language.temporary.within(words) and "?" not in words


def _statement(text: str, explicit: bool) -> Statement:
    words = vocabulary.words(text[:PROMPT_CHARACTERS])
    language = vocabulary.language_of(words)
    if language.decisions.within(words):
        kind = "decision"
    elif language.wishes.within(words):
        kind = "preference"
    elif language.gotchas.within(words) and not gives_order(text[:1000], language):
        kind = "gotcha"
    else:
        kind = "rule"
    # "Everywhere" alone mostly means all over this code.
    everywhere = language.everywhere.within([word for word in words if word not in ("everywhere", "vsude", "globally")])
    everywhere = everywhere or words[:1] == ["globally"]
    return Statement(text, kind, explicit, _destroys(words, language), everywhere and not language.here.within(words))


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
