"""Orders and prohibitions: which of them last, and which belong to the task at hand."""

import re
from itertools import pairwise

from diary.memory.capture.clauses import (
    Force,
    Setting,
    has_subjects,
    is_about_code,
    is_absolute,
    is_bare,
    is_verb,
    names_rivals,
    names_tool,
)
from diary.memory.language.czech import INFINITIVES, NEGATED, PARTICIPLES, REFLEXIVES
from diary.memory.language.word_kinds import Language

_EMPHATIC = ("just", "directly", "fucking", "again")
# Written with a hyphen, they come as words of their own: "over-engineering".
_VERB_PREFIXES = ("over", "re", "hard", "auto", "force")


def in_fixed_order(words: list[str], setting: Setting, particular: bool) -> Force | None:
    """An order in a language that puts the verb first. None if the clause is no order."""
    language = setting.language
    words = _unframed(words, language)
    if length := max(language.always.at(words), language.never.at(words)):
        return _absolute([word for word in words[length:] if word not in _EMPHATIC], setting)
    if length := language.stop.at(words):
        rest = language.fillers.after(words[length:])
        if rest and (_begins_with_gerund(rest) or (length > 1 and is_about_code(rest, language))):
            return _ceasing(rest, setting, particular)
    if length := language.dont.at(words):
        rest = language.fillers.after(words[length:])
        if _is_name(rest, language):
            return Force.NONE
        return _prohibition(rest[0], rest[1:], setting, particular) if is_verb(rest, language) else Force.NONE
    if length := language.avoid.at(words):
        return _prohibition("avoid", words[length:], setting, particular)
    if words[:3] in (["make", "sure", "every"], ["make", "sure", "each"]) and words[3:4] in (["pr"], ["commit"]):
        return Force.STATED
    if len(words) == 4 and words[0] in ("ditch", "drop") and words[2] == "for" and names_rivals(words):
        return Force.STATED
    if words[:1] == ["leave"] and words[-1] == "alone":
        return _prohibition("touch", words[1:-1], setting, particular)
    return _plain(words, setting, particular)


def _unframed(words: list[str], language: Language) -> list[str]:
    # "In Go code always pass a context" lacks only its comma.
    if words[0] in ("in", "for") and is_about_code(words[1:3], language) and "the" not in words[:2]:
        words = next((words[at:] for at in (2, 3) if words[at : at + 1] in (["always"], ["never"])), words)
    if words[:2] == ["make", "no"]:
        words = ["dont", "make", *words[2:]]
    if language.never.at(words) or language.dont.at(words):
        return words
    return language.fillers.after(language.addressed.after(words))


def _absolute(rest: list[str], setting: Setting) -> Force:
    """What follows "always" or "never"."""
    language = setting.language
    if not rest or _is_name(rest, language):
        return Force.NONE
    if is_verb(rest, language) and (len(rest) > 1 or rest[0] in language.verbs):
        # Next to a task, "never retry on a 4xx" is about the program rather than about the work.
        about_work = rest[0] in language.styling | {"ask", "commit", "push"} or is_about_code(rest, language)
        return Force.EXPLICIT if about_work or setting.local or has_subjects(rest) else Force.STATED
    return Force.EXPLICIT if names_tool(rest[:1]) else Force.NONE


def _plain(words: list[str], setting: Setting, particular: bool) -> Force | None:
    """A clause that opens with no cue such as "never" or "stop". None if it opens with no verb either."""
    language = setting.language
    only = words[:1] == ["only"] and "the" not in words[2:3]
    words = words[1:] if words[:1] in (["only"], ["just"]) else words
    words = ["use", *words[1:]] if words[:1] == ["using"] and "should" in setting.sentence else words
    if len(words) < 2 or _begins_with_noun(words, language):
        return None
    if words[0] not in language.verbs:
        # After "from now on", an unknown word at the head of a clause that describes nothing is a verb.
        announced = language.standing.within(setting.sentence) or setting.occasion
        nameless = language.finite.isdisjoint(words) and not language.we.at(words) and is_verb(words, language)
        return Force.IMPLIED if announced and nameless and words[1] in language.common | language.artifacts else None
    conditional = not {"when", "if", "after"}.isdisjoint(words) and not {"the", "a"} & set(words)
    if only and not particular and (language.choosing.at(words) or conditional or is_about_code(words[1:], language)):
        return Force.STATED
    return _order(words[0], words, setting, particular)


def _begins_with_gerund(words: list[str]) -> bool:
    return any(word.endswith("ing") for word in words[: 2 if words[0] in _VERB_PREFIXES else 1])


def _is_name(words: list[str], language: Language) -> bool:
    """In "never type is inferred" and "do not disturb mode isn't on", what looked like an order is a name."""
    for word in words[1:3]:
        if word in ("is", "isnt", "was", "are", "arent", "doesnt"):
            return True
        if word in language.common or word in language.prepositions or word in ("what", "which"):
            break
    return False


def _begins_with_noun(words: list[str], language: Language) -> bool:
    """In "commit messages should…" and "test files go in…" the first word is a noun."""
    if words[1] in language.common or language.choosing.at(words):
        return words[1] in language.finite - {"it"} or bool(language.modal.at(words, 1))
    kinds = (language.modal, language.placed, language.banned)
    return any(cues.at(words, at) for cues in kinds for at in (1, 2, 3)) or not {"is", "are"}.isdisjoint(words[1:3])


def in_free_order(words: list[str], setting: Setting, particular: bool) -> Force | None:
    language = setting.language
    words = _as_order(words, setting)
    if language.not_orders.within(words) and not (language.always.within(words) or setting.lasting):
        return Force.NONE
    if language.stop.at(words):
        return _ceasing(words[1:], setting, particular)
    if language.avoid.within(words):
        return _prohibition("avoid", words[1:], setting, particular)
    marked = is_absolute(words, language)
    for at, word in enumerate(words):
        verb = NEGATED.get(word, word)
        if verb in language.verbs or (marked and re.fullmatch(r"\w{3,}[ue]j(te)?", word)):
            if marked:
                return Force.EXPLICIT
            if word in NEGATED:
                rest = words[:at] + words[at + 1 :]
                return Force.NONE if "jeste" in setting.sentence else _prohibition(verb, rest, setting, particular)
            return _order(verb, words, setting, particular)
    if language.addressed.at(words) or language.dont.at(words) or words[0] in ("nesmis", "nesmite"):
        infinitive = any(word.endswith(("at", "it", "et", "out")) for word in words[1:])
        return Force.EXPLICIT if (marked and infinitive) or language.dont.at(words) else None
    return None


def _as_order(words: list[str], setting: Setting) -> list[str]:
    """Czech's indirect orders, with the verb put in the imperative."""
    language = setting.language
    forms: dict[str, str] = {}
    if words[0] == "nezapomen" and language.always.within(words):
        return ["delej", *words[1:]]
    if "abys" in setting.sentence:
        forms = PARTICIPLES
    elif words[0].removeprefix("ne") in INFINITIVES or words[0] in ("vzdy", "vzdycky", "nikdy"):
        forms = INFINITIVES
    if "se" in words and (setting.local or setting.objecting or setting.lasting or "rucne" in words):
        forms = forms if setting.troubled else REFLEXIVES
    return [
        forms.get(word) or (f"ne{forms[word[2:]]}" if word[:2] == "ne" and word[2:] in forms else word)
        for word in words
    ]


def _ceasing(rest: list[str], setting: Setting, particular: bool) -> Force:
    """To be told to stop adding comments is to be told of a habit; to stop working on something is not."""
    if not rest or rest[0] == "everything":
        return Force.NONE
    stem = "" if rest[:3] == ["trying", "to", "be"] else rest[0].removesuffix("ing")
    general = len(rest) > 1 and not setting.language.artifacts.isdisjoint(rest[1:3]) and "the" not in rest[1:3]
    if not general and not setting.language.momentary.isdisjoint((stem, stem[:-1], f"{stem}e")):
        return Force.NONE
    if setting.language.routine.within(rest) or setting.lasting:
        return Force.EXPLICIT
    if particular and rest[-1] not in ("everything", "here"):
        return Force.NONE
    if rest[1:2] == ["the"] and (rest[0] in ("running", "doing") or _is_located(rest, setting.language)):
        return Force.NONE
    return Force.EXPLICIT if len(rest) > 1 or rest[0].startswith("apolog") else Force.HINTED


def _prohibition(verb: str, rest: list[str], setting: Setting, particular: bool) -> Force:
    language = setting.language
    if not rest:
        return Force.HINTED if verb.startswith("apolog") else Force.NONE
    if setting.lasting or setting.local or setting.occasion:
        return Force.EXPLICIT
    if language.routine.within(rest) and rest[0] not in ("it", "this", "that", "to"):
        return Force.EXPLICIT
    if rest[-1] == "again" and verb not in ("run", "try", "restart", "start", "read", "show", "check"):
        return Force.EXPLICIT
    if rest[0] in ("anything", "everything", "nic") or (particular and not (rest[-1] == "here" and names_tool(rest))):
        return Force.NONE
    if names_rivals(setting.sentence):
        return Force.EXPLICIT
    # "Duplicates in the result list" are the program's, and no matter of how work is done.
    if _is_located(rest, language) and not (
        is_about_code(rest, language) or has_subjects([verb, *rest]) or "repo" in rest
    ):
        return Force.NONE
    if verb in language.changing:
        generated = not {"generated", "autogenerated", "vendored"}.isdisjoint(setting.sentence)
        in_general = rest[0] not in language.definite and rest[0] not in ("any", "other", "existing")
        return Force.STATED if (in_general and is_about_code(rest, language)) or generated else Force.NONE
    if rest[0] in language.definite or rest[0] in language.indefinite:
        habitual = verb in ("mock", "commit", "hardcode", "log", "use") or is_about_code(rest[-1:], language)
        return Force.HINTED if habitual and verb != "run" else Force.NONE
    return Force.STATED


def _is_located(words: list[str], language: Language) -> bool:
    return any(word in language.prepositions and after == "the" for word, after in pairwise(words))


def _order(verb: str, words: list[str], setting: Setting, particular: bool) -> Force:
    """A plain order is a task, unless something in or around it makes it general."""
    language = setting.language
    if setting.lasting:
        # "I told you, try again" is impatience, and no rule.
        announced = setting.occasion or language.standing.within(setting.sentence) or is_about_code(words, language)
        return Force.EXPLICIT if announced or not (verb in language.momentary or particular) else Force.NONE
    if setting.occasion and language.always.within(setting.sentence):
        return Force.EXPLICIT
    if setting.occasion:
        return Force.NONE if words[1:3] == ["me", "the"] else Force.IMPLIED
    if not (rest := [word for word in words if word != verb]):
        return Force.NONE
    length = language.choosing.at(words, words.index(verb))
    if length or verb in language.habits:
        return _choice(verb, words, words[words.index(verb) + (length or 1) :], setting, particular)
    if particular or rest[:2] in (["me", "how"], ["me", "why"], ["me", "where"], ["mi", "jak"]):
        return Force.NONE
    return Force.STATED if _is_routine(words, language) else _manner(verb, rest, setting)


def _choice(verb: str, words: list[str], chosen: list[str], setting: Setting, particular: bool) -> Force:
    """An order to use one thing, which is lasting if that is a tool or a kind of thing."""
    language, rest = setting.language, [word for word in words if word != verb]
    general = names_rivals(words) or (verb in language.habits and chosen[:1] != ["the"])
    if particular and not (general and (rest[-1] == "here" or "tady" in rest)):
        return Force.NONE
    if verb in language.habits or setting.local or names_rivals(setting.sentence):
        return Force.EXPLICIT
    if language.routine.within(rest) or language.everywhere.within(setting.sentence):
        return Force.EXPLICIT
    # "Tabs instead of an accordion" weighs two parts of a design.
    if any(word == "of" and after in language.indefinite for word, after in pairwise(chosen)):
        return Force.HINTED if is_about_code(chosen[2:], language) else Force.NONE
    if names_tool(chosen[:2]) and "to" not in chosen:
        return Force.EXPLICIT if setting.objecting else Force.STATED
    if not chosen or chosen[0] in language.indefinite or "to" in chosen or any(w.isdigit() for w in chosen):
        return Force.NONE
    contrasted = language.contrast.within(setting.sentence) or language.dont.within(setting.sentence)
    if chosen[0] in language.definite:
        return Force.HINTED if contrasted and is_about_code(setting.sentence, language) else Force.NONE
    if is_about_code(setting.sentence, language):
        return Force.STATED if contrasted or setting.objecting else Force.HINTED
    bare = is_bare(setting.sentence, language)
    return Force.HINTED if contrasted and (bare or has_subjects(setting.sentence)) else Force.NONE


def _manner(verb: str, rest: list[str], setting: Setting) -> Force:
    """An order that may say how to work rather than what to do."""
    language = setting.language
    in_general = rest[0] not in (language.definite - {"your"}) | language.indefinite
    in_general = in_general and is_about_code(rest[:3], language)
    # "Return early instead of nesting" weighs two ways of working, and names nothing in particular.
    weighs = any(
        language.contrast.at(rest, at) == 2 and "".join(rest[at + 2 : at + 3]).endswith("ing")
        for at in range(len(rest))
    )
    if weighs and is_bare(rest, language):
        return Force.HINTED
    if verb in ("answer", "reply", "respond", "speak", "talk") and names_tool(rest):
        return Force.STATED
    if verb == "be" and rest[-1] in ("concise", "brief", "terse", "verbose", "chatty", "direct"):
        return Force.HINTED
    if verb in language.styling and (setting.local or language.everywhere.within(setting.sentence)):
        return Force.STATED if in_general and verb != "run" else Force.NONE
    if verb in language.styling and names_rivals(setting.sentence) and rest[0] not in language.indefinite:
        return Force.STATED
    if verb in language.styling and in_general and len(rest) > 1:
        if language.contrast.within(setting.sentence) or verb in ("keep", "name", "prefix"):
            return Force.STATED
        # "Write tests for the parser" and "run tests again" are tasks; "write comments in English" says how.
        how = not {"in", "with", "as", "next", "under", "at", "alphabetically"}.isdisjoint(rest) and "for" not in rest
        return Force.HINTED if how and (verb not in ("run", "format") or names_tool(rest)) else Force.NONE
    return Force.NONE


def _is_routine(words: list[str], language: Language) -> bool:
    """Tied to something that recurs: "before committing", "after every change"."""
    return any(
        language.routine.at(words, at) and word in ("before", "after", "every", "each", "pred", "po", "ke", "with")
        for at, word in enumerate(words)
    ) or (words[0] == "ask" and "before" in words)
