"""Whether a clause lays down how work is to be done, judged by its grammar.

Three things decide it: the clause is an order or a norm; it is about things in general rather than the thing at
hand; and nothing limits it to the present task.
"""

import re

from diary.memory.capture import indirect_rules
from diary.memory.capture.clauses import Force, Setting, names_tool
from diary.memory.capture.imperatives import in_fixed_order, in_free_order
from diary.memory.language.czech import NEGATED
from diary.memory.language.word_kinds import Language

_IN_FILE = (
    r"\b(?:in|to|from|v|do) `?[\w/.-]{1,80}\.(?:py|[jt]sx?|go|rs|rb|java|css|html|vue)\b"
    r"|#\d|\b(?:lines?|[řr][áa]d\w+) \d"
)


def core(words: list[str], language: Language) -> list[str]:
    """The clause without the words that only frame it."""
    for cues in (language.standing, language.everywhere, language.here):
        words = cues.without(words)
    frames = (language.fillers, language.insisting, language.reminders, language.requests)
    while length := max(cues.at(words) for cues in frames):
        if max(language.addressed.at(words), language.dont.at(words)) > length:
            break
        words = words[length:]
    return words


def is_task(words: list[str], language: Language) -> bool:
    """An order to do something once."""
    if language.needs.at(language.fillers.after(words)):
        return True
    words = language.addressed.after(language.narrowing.after(core(words, language)))
    verbs = [word for word in (words[:4] if language.free_order else words[:1]) if word in language.verbs]
    if not verbs or len(words) < 2 or language.dont.at(words) or language.avoid.at(words):
        return False
    return verbs[0] not in language.habits and not language.choosing.within(words[: words.index(verbs[0]) + 3])


def force(words: list[str], raw: str, setting: Setting) -> Force:
    language = setting.language
    words = core(words, language)
    # "No" objects in "no use pnpm", and forbids in "no emojis".
    length = language.objections.at(words)
    if length and not language.stop.at(words) and _begins_order(core(words[length:], language), language):
        words = core(words[length:], language)
    if len(words) == 1 and setting.occasion and words[0] in language.verbs:
        return Force.IMPLIED
    if words in (["rebase"], ["squash"]) and "merge" in setting.sentence and len(setting.sentence) < 7:
        return Force.STATED
    if len(words) == 1 and names_tool(words) and language.insisting.at(setting.sentence):
        return Force.STATED
    if len(words) < 2 or len(words) > 80:
        return Force.NONE
    # "prefer-const" is a name.
    if words[0] in language.habits and f"{words[0]}-" in raw:
        return Force.NONE
    particular = language.pointing.within(_main_part(words, language)) or re.search(_IN_FILE, raw) is not None
    order = in_free_order if language.free_order else in_fixed_order
    found = order(words, setting, particular)
    if found is None:
        found = indirect_rules.force(words, setting, particular)
    return Force.EXPLICIT if found and setting.lasting else found


def _begins_order(words: list[str], language: Language) -> bool:
    kinds = (language.choosing, language.dont, language.never, language.always, language.we, language.stop)
    return any(cues.at(words) for cues in kinds) or (bool(words) and words[0] in NEGATED)


def _main_part(words: list[str], language: Language) -> list[str]:
    """Up to a reason or a condition, where "it" and "this" point to the rule's own subject."""
    for at, word in enumerate(words):
        if at > 1 and (
            word in language.conditions or word in ("its", "when", "kdyz", "pokud") or language.reasons.at(words, at)
        ):
            return words[:at]
        if at > 2 and (word == "them" or (word == "it" and words[at - 1] not in language.prepositions)):
            return words[:at]
    return words
