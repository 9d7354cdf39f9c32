"""Whether a clause lays down how work is to be done, judged by its grammar.

Three things decide it: the clause is an order or a norm; it is about things in general rather than the thing at
hand; and nothing limits it to the present task.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations, pairwise

from diary.memory import vocabulary
from diary.memory.language.cues import Language
from diary.memory.language.czech import NEGATED
from diary.memory.subjects import subjects

_IN_FILE = re.compile(
    r"\b(?:in|to|from|v|do) `?[\w/.-]{1,80}\.(?:py|[jt]sx?|go|rs|rb|java|css|html|vue)\b"
    r"|#\d|\b(?:lines?|[řr][áa]d\w+) \d"
)


class Force(IntEnum):
    NONE = 0
    # Lasting when it stands alone, but a detail of the task when the prompt also sets one.
    HINTED = 1
    STATED = 2
    # Lasting whatever else the prompt says.
    IMPLIED = 3
    EXPLICIT = 4


@dataclass(frozen=True)
class Setting:
    """What the rest of the sentence and of the prompt says about a clause."""

    language: Language
    sentence: list[str]
    lasting: bool  # "from now on", "remember:", "I told you"
    objecting: bool  # "no, …"
    local: bool  # "in this repo"
    occasion: bool  # "whenever you add a route, …"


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
    if len(words) < 2 or len(words) > 80:
        return Force.NONE
    particular = language.pointing.within(_main_part(words, language)) or _IN_FILE.search(raw) is not None
    order = _free_order if language.free_order else _fixed_order
    found = order(words, setting, particular)
    if found is None:
        found = max(judge(words, setting, particular) for judge in (_custom, _wish, _norm, _fragment))
    return Force.EXPLICIT if found and setting.lasting else found


def _begins_order(words: list[str], language: Language) -> bool:
    kinds = (language.choosing, language.dont, language.never, language.always, language.we, language.stop)
    return any(cues.at(words) for cues in kinds) or (bool(words) and words[0] in NEGATED)


def _main_part(words: list[str], language: Language) -> list[str]:
    """Up to a reason or a condition, where "it" and "this" point to the rule's own subject."""
    for at, word in enumerate(words):
        if at > 1 and (word in language.conditions or word in ("its", "when") or language.reasons.at(words, at)):
            return words[:at]
        if at > 2 and word in ("it", "them") and words[at - 1] not in language.prepositions:
            return words[:at]
    return words


def _is_verb(words: list[str], language: Language) -> bool:
    """Whether the first word, which follows "never" or "don't", is a verb that orders."""
    if not words or language.not_orders.at(words):
        return False
    word = words[0]
    return word in language.verbs or (
        word.isalpha() and len(word) > 2 and word not in language.common and not word.endswith(("s", "ed", "ing", "ly"))
    )


def _fixed_order(words: list[str], setting: Setting, particular: bool) -> Force | None:
    """An order in a language that puts the verb first. None if the clause is no order."""
    language = setting.language
    if not (language.never.at(words) or language.dont.at(words)):
        words = language.fillers.after(language.addressed.after(words))
    if length := max(language.always.at(words), language.never.at(words)):
        rest = [word for word in words[length:] if word not in ("just", "directly", "fucking", "again")]
        if rest and _is_verb(rest, language) and (len(rest) > 1 or rest[0] in language.verbs):
            # Next to a task, "never retry on a 4xx" is about the program rather than about the work.
            about_work = rest[0] in language.styling | {"ask", "commit", "push"} or _is_about_code(rest, language)
            return Force.EXPLICIT if about_work or setting.local or _has_subjects(rest) else Force.STATED
        return Force.EXPLICIT if rest and rest[0] in vocabulary.rivals() else Force.NONE
    if length := language.stop.at(words):
        rest = language.fillers.after(words[length:])
        if rest and (
            any(word.endswith("ing") for word in rest[: 2 if rest[0] in ("over", "re", "hard", "auto", "force") else 1])
            or (length > 1 and _is_about_code(rest, language))
        ):
            return _ceasing(rest, setting, particular)
    if length := language.dont.at(words):
        rest = language.fillers.after(words[length:])
        return _prohibition(rest[0], rest[1:], setting, particular) if _is_verb(rest, language) else Force.NONE
    if length := language.avoid.at(words):
        return _prohibition("avoid", words[length:], setting, particular)
    only = words[:1] == ["only"]
    words = words[1:] if words[:1] in (["only"], ["just"]) else words
    words = ["use", *words[1:]] if words[:1] == ["using"] and "should" in setting.sentence else words
    if len(words) < 2 or _has_subject(words, language):
        return None
    if words[0] not in language.verbs:
        # After "from now on", an unknown word at the head of a clause that describes nothing is a verb.
        announced = language.standing.within(setting.sentence) or setting.occasion
        nameless = language.finite.isdisjoint(words) and not language.we.at(words) and _is_verb(words, language)
        return Force.IMPLIED if announced and nameless and words[1] in language.common | language.artifacts else None
    conditional = not {"when", "if", "after"}.isdisjoint(words) and not {"the", "a"} & set(words)
    if only and not particular and (language.choosing.at(words) or conditional or _is_about_code(words[1:], language)):
        return Force.STATED
    return _order(words[0], words, setting, particular)


def _has_subject(words: list[str], language: Language) -> bool:
    """In "commit messages should…" and "test files go in…" the first word is a noun."""
    if words[1] in language.common or language.choosing.at(words):
        return words[1] in language.finite - {"it"} or bool(language.modal.at(words, 1))
    kinds = (language.modal, language.placed, language.banned)
    return any(cues.at(words, at) for cues in kinds for at in (1, 2, 3)) or not {"is", "are"}.isdisjoint(words[1:3])


def _free_order(words: list[str], setting: Setting, particular: bool) -> Force | None:
    language = setting.language
    if language.not_orders.within(words) and not (language.always.within(words) or setting.lasting):
        return Force.NONE
    if language.stop.at(words):
        return _ceasing(words[1:], setting, particular)
    if language.avoid.within(words):
        return _prohibition("avoid", words[1:], setting, particular)
    marked = language.always.within(words) or language.never.within(words)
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


def _ceasing(rest: list[str], setting: Setting, particular: bool) -> Force:
    """To be told to stop adding comments is to be told of a habit; to stop working on something is not."""
    activities = ("working", "trying", "looking", "debugging", "searching", "waiting", "thinking", "investigating")
    if not rest or rest[0] in (*activities, "everything", "polling", "listening", "watching", "reading"):
        return Force.NONE
    if setting.language.routine.within(rest) or setting.lasting:
        return Force.EXPLICIT
    if particular and rest[-1] not in ("everything", "here"):
        return Force.NONE
    if rest[0] in ("running", "doing") and rest[1:2] == ["the"]:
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
    if rest[0] in ("anything", "everything", "nic") or (particular and not (rest[-1] == "here" and _names_tool(rest))):
        return Force.NONE
    if _names_rivals(setting.sentence):
        return Force.EXPLICIT
    # "Duplicates in the result list" are the program's, and no matter of how work is done.
    located = any(word in language.prepositions and after == "the" for word, after in pairwise(rest))
    if located and not (_is_about_code(rest, language) or _has_subjects([verb, *rest]) or "repo" in rest):
        return Force.NONE
    if verb in language.changing:
        in_general = rest[0] not in language.definite and rest[0] not in ("any", "other", "existing")
        return Force.STATED if (in_general and _is_about_code(rest, language)) or "generated" in rest else Force.NONE
    if rest[0] in language.definite or rest[0] in language.indefinite:
        habitual = verb in ("mock", "commit", "hardcode", "log", "use") or _is_about_code(rest[-1:], language)
        return Force.HINTED if habitual and verb != "run" else Force.NONE
    return Force.STATED


def _order(verb: str, words: list[str], setting: Setting, particular: bool) -> Force:
    """A plain order is a task, unless something in or around it makes it general."""
    language = setting.language
    if setting.lasting:
        return Force.EXPLICIT
    if setting.occasion and words[1:3] == ["me", "the"] and not language.always.within(setting.sentence):
        return Force.NONE
    if setting.occasion:
        return Force.IMPLIED if not language.always.within(setting.sentence) else Force.EXPLICIT
    rest = [word for word in words if word != verb]
    length = language.choosing.at(words, words.index(verb))
    if length or verb in language.habits:
        chosen = words[words.index(verb) + (length or 1) :]
        if particular and not (_names_rivals(words) and (rest[-1] == "here" or "tady" in rest)):
            return Force.NONE
        if verb in language.habits or setting.local or _names_rivals(setting.sentence):
            return Force.EXPLICIT
        if language.routine.within(rest) or language.everywhere.within(setting.sentence):
            return Force.EXPLICIT
        if _names_tool(chosen[:2]) and "to" not in chosen:
            return Force.EXPLICIT if setting.objecting else Force.STATED
        if not chosen or chosen[0] in language.indefinite or "to" in chosen or any(w.isdigit() for w in chosen):
            return Force.NONE
        contrasted = language.contrast.within(setting.sentence) or language.dont.within(setting.sentence)
        if chosen[0] in language.definite:
            return Force.HINTED if contrasted and _is_about_code(setting.sentence, language) else Force.NONE
        if _is_about_code(setting.sentence, language):
            return Force.STATED if contrasted or setting.objecting else Force.HINTED
        # Bare names on both sides are kinds of thing: "use interfaces, not types".
        bare = (language.definite | language.indefinite).isdisjoint(setting.sentence)
        return Force.HINTED if contrasted and (bare or _has_subjects(setting.sentence)) else Force.NONE
    if particular:
        return Force.NONE
    if _is_routine(words, language):
        return Force.STATED
    in_general = rest[0] not in (language.definite - {"your"}) | language.indefinite
    in_general = in_general and _is_about_code(rest[:3], language)
    # "Return early instead of nesting" weighs two ways of working, and names nothing in particular.
    weighs = any(
        language.contrast.at(rest, at) == 2 and "".join(rest[at + 2 : at + 3]).endswith("ing")
        for at in range(len(rest))
    )
    if weighs and (language.definite | language.indefinite).isdisjoint(rest):
        return Force.HINTED
    if verb in ("answer", "reply", "respond", "speak", "talk") and _names_tool(rest):
        return Force.STATED
    if verb == "be" and rest[-1] in ("concise", "brief", "terse", "verbose", "chatty", "direct"):
        return Force.HINTED
    if verb in language.styling and (setting.local or language.everywhere.within(setting.sentence)):
        return Force.STATED if in_general and verb != "run" else Force.NONE
    if verb in language.styling and _names_rivals(setting.sentence) and rest[0] not in language.indefinite:
        return Force.STATED
    if verb in language.styling and in_general and len(rest) > 1:
        if language.contrast.within(setting.sentence) or verb in ("keep", "name", "prefix"):
            return Force.STATED
        # "Write tests for the parser" and "run tests again" are tasks; "write comments in English" says how.
        how = not {"in", "with", "as", "next", "under", "at", "alphabetically"}.isdisjoint(rest) and "for" not in rest
        return Force.HINTED if how and (verb not in ("run", "format") or _names_tool(rest)) else Force.NONE
    return Force.NONE


def _is_routine(words: list[str], language: Language) -> bool:
    """Tied to something that recurs: "before committing", "after every change"."""
    return any(
        language.routine.at(words, at) and word in ("before", "after", "every", "each", "pred", "po", "ke", "with")
        for at, word in enumerate(words)
    ) or (words[0] == "ask" and "before" in words)


def _custom(words: list[str], setting: Setting, particular: bool) -> Force:
    """What "we" do: "we use pnpm here", "we never mock the database"."""
    language = setting.language
    if language.conventions.within(words):
        return Force.EXPLICIT
    if language.trouble.within(setting.sentence) and not setting.objecting:
        return Force.NONE
    marked = language.always.within(words) or language.never.within(words)
    negated = language.negation.within(setting.sentence) or any(word in NEGATED for word in words)
    if language.free_order:
        if not language.we.within(words):
            return Force.NONE
    else:
        length = language.we.at(words)
        skipped = ("always", "never", "only", "dont", "doesnt", "do", "does", "not", "all", "no", "longer", "just")
        rest = [word for word in words[length:] if word not in (*skipped, "are", "strictly")]
        if words[length : length + 2] == ["dont", "do"] or (words[0] == "were" and rest[:1] == ["on"]):
            rest = ["use", *rest]
        if not length or len(rest) < 2:
            return Force.NONE
        if rest[0] in ("switched", "moved", "migrated", "standardized", "standardised") and _names_tool(rest):
            return Force.IMPLIED if setting.objecting or _names_rivals(setting.sentence) else Force.HINTED
        if rest[0] not in ("uses", "follows", "using", "requires") and not _is_verb(rest, language):
            return Force.NONE
        if rest[0] not in language.verbs and not rest[0].endswith(("s", "using")):
            return Force.NONE
        if rest[1] in ("it", "this", "that", "them"):
            return Force.NONE
        if not (marked or negated or setting.local or language.choosing.at(rest) or _is_about_code(rest, language)):
            return Force.NONE
    if marked or setting.objecting or _names_rivals(setting.sentence):
        return Force.EXPLICIT
    if setting.local or "here" in words or "tady" in words:
        return Force.EXPLICIT if negated else Force.STATED
    return Force.STATED if negated else Force.HINTED


def _wish(words: list[str], setting: Setting, particular: bool) -> Force:
    language = setting.language
    starts = range(len(words)) if language.free_order else range(1)
    for at in starts:
        if length := language.wishes.at(words, at):
            rest = words[at + length :] or words[:at]
            if "you" in rest[:3] and "when" in rest[:2]:
                return Force.IMPLIED
            if particular or not rest or rest[0] in language.definite or rest[0] in ("how", "what", "option", "where"):
                return Force.NONE
            if _names_rivals(words) or "always" in words:
                return Force.EXPLICIT
            general = _is_about_code(rest, language) or language.contrast.within(rest) or rest[0] == "you"
            return Force.IMPLIED if general else Force.NONE
    if words[:2] in (["i", "want"], ["id", "like"], ["i", "expect"]) and not particular:
        every = words[2:3] in (["all"], ["every"]) and _is_about_code(words[3:6], language)
        return Force.EXPLICIT if setting.lasting or "always" in words else Force.HINTED if every else Force.NONE
    if words[:2] in (["i", "always"], ["i", "never"], ["i", "only"]) and words[2:3] == ["use"] and _names_tool(words):
        return Force.NONE if language.trouble.within(setting.sentence) else Force.IMPLIED
    return Force.NONE


def _norm(words: list[str], setting: Setting, particular: bool) -> Force:
    """A norm for a kind of thing: "commit messages must be in English". "The button should be blue" is a task."""
    language = setting.language
    for at in range(1, min(len(words), 8)):
        subject = words[:at]
        if language.banned.at(words, at):
            about_work = _is_about_code(words, language) or setting.local or _has_subjects(subject)
            return Force.EXPLICIT if about_work and not language.trouble.within(setting.sentence) else Force.NONE
        modal = language.modal.at(words, at)
        if not modal and not language.placed.at(words, at):
            continue
        if setting.lasting:
            return Force.EXPLICIT
        if language.pointing.within(subject) or subject[0] in language.definite | {"i", "we", "you", "some"}:
            return Force.NONE
        if language.finite.intersection(subject) or language.trouble.within(setting.sentence) or "able" in words:
            return Force.NONE
        universal = subject[0] in ("all", "every", "each", "any", "new", "vsechny", "kazdy", "kazda", "nove")
        kinds = [f"{word}s" for word in subject] if universal else []
        if not (_is_about_code(subject + kinds, language) or setting.local):
            return Force.NONE
        if not modal and words[at] in ("is", "are", "jsou") and _is_symptom(words[at + 2 :], language):
            return Force.NONE
        # "The tests should be passing" expects something, and demands nothing.
        expected = {"pass", "work", "fail", "passing", "working", "failing", "green", "fine", "now", "already"}
        if expected.intersection(words[at + modal : at + modal + 2]) and "before" not in words:
            return Force.NONE
        if setting.local or language.always.within(words) or language.never.within(words):
            return Force.EXPLICIT
        return Force.STATED if universal or modal or setting.objecting else Force.HINTED
    return Force.NONE


def _is_symptom(words: list[str], language: Language) -> bool:
    """What follows "are always" or "are never": "stored in UTC" is a convention, "empty" or "closed" a fault."""
    if not words or words[0] in language.upkeep | language.prepositions or _names_tool(words):
        return False
    states = "green red empty null slow flaky wrong stale late out off missing zero true false undefined sent shown the"
    return words[0].endswith(("ing", "ed", "en")) or words[0] in states.split() or language.free_order


def _fragment(words: list[str], setting: Setting, particular: bool) -> Force:
    """A rule without a verb: "no emojis in commits", "pnpm, not npm", "tabs only"."""
    language = setting.language
    if language.trouble.within(setting.sentence) or (particular and words[-1] != "here" and words[0] != "it"):
        return Force.NONE
    if length := language.none.at(words):
        rest = words[length:]
        if not rest or language.finite.intersection(rest) or rest[0] in language.common - {"any", "new"}:
            return Force.NONE
        # "No errors in the logs" reports a result.
        if (
            rest[rest[0] == "new" and len(rest) > 1]
            in ("errors", "changes", "tests", "logs", "files", "need", "chyby", "zmeny")
            or "still" in words
        ):
            return Force.STATED if language.routine.within(rest) else Force.NONE
        if setting.lasting or setting.local or language.routine.within(rest):
            return Force.EXPLICIT
        return Force.STATED if _is_about_code(rest[:3], language) else Force.NONE
    sentence = setting.sentence
    described = language.finite.intersection(sentence) - {"its", "is", "it", "je"}
    if _names_tool(words[:3]) and not described and len(sentence) <= 12:
        if _names_rivals(sentence) and language.contrast.within(sentence) and "is" not in words[1:]:
            return Force.EXPLICIT
        if words[-1] in ("only", "always") or words[0] in ("only", "jen", "pouze", "vzdy", "vzdycky"):
            return Force.STATED
    if setting.lasting and _is_about_code(words, language) and not language.hedges.within(words):
        return Force.IMPLIED
    return Force.NONE


def _names_tool(words: list[str]) -> bool:
    return any(word in vocabulary.rivals() for word in words)


def _names_rivals(words: list[str]) -> bool:
    names = {word for word in words if word in vocabulary.rivals()}
    return any(vocabulary.are_rivals(*pair) for pair in combinations(names, 2))


def _is_about_code(words: list[str], language: Language) -> bool:
    return _names_tool(words) or not language.artifacts.isdisjoint(words)


def _has_subjects(words: list[str]) -> bool:
    return bool(subjects(" ".join(words)))
