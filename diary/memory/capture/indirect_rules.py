"""Rules that are not put as orders: customs, wishes, norms, fragments and corrected facts."""

import re
from itertools import pairwise

from diary.memory.capture.clauses import (
    Force,
    Setting,
    has_negated_verb,
    has_subjects,
    is_about_code,
    is_absolute,
    is_verb,
    names_rivals,
    names_tool,
)
from diary.memory.language.czech import NEGATED
from diary.memory.language.word_kinds import Language, listed

_BEFORE_THE_VERB = listed("always never only dont doesnt do does not all no longer just are strictly")
_UNIVERSAL = listed("all every each any new vsechny kazdy kazda nove")
_EXPECTED = listed("pass work fail passing working failing green fine now already")
_STATES = listed(
    "green red empty null slow flaky wrong stale late out off missing zero true false undefined sent shown the"
)
_RESULTS = listed("errors changes tests logs files need chyby zmeny")


def force(words: list[str], setting: Setting, particular: bool) -> Force:
    return max(judge(words, setting, particular) for judge in (_custom, _wish, _norm, _fragment, _fact))


def _custom(words: list[str], setting: Setting, particular: bool) -> Force:
    """What "we" do: "we use pnpm here", "we never mock the database"."""
    language = setting.language
    if language.conventions.within(words):
        return Force.EXPLICIT
    if setting.troubled and not setting.objecting:
        return Force.NONE
    marked = is_absolute(words, language)
    negated = language.negation.within(setting.sentence) or has_negated_verb(words)
    if language.free_order:
        if not language.we.within(words):
            return Force.NONE
        verb = next(NEGATED.get(word, word) for word in words if language.we.at([word]))
    else:
        length = language.we.at(words)
        rest = [word for word in words[length:] if word not in _BEFORE_THE_VERB]
        if words[length : length + 2] == ["dont", "do"] or (words[0] == "were" and rest[:1] == ["on"]):
            rest = ["use", *rest]
        if not length or len(rest) < 2:
            return Force.NONE
        if rest[0] in ("switched", "moved", "migrated", "standardized", "standardised") and names_tool(rest):
            return Force.IMPLIED if setting.objecting or names_rivals(setting.sentence) else Force.HINTED
        if rest[0] not in ("uses", "follows", "using", "requires") and not is_verb(rest, language):
            return Force.NONE
        if rest[0] not in language.verbs and not rest[0].endswith(("s", "using")):
            return Force.NONE
        if rest[1] in ("it", "this", "that", "them", "too", "more", "up"):
            return Force.NONE
        styled = rest[0] in ("name", "prefix", "indent", "pin", "squash", "rebase") and rest[1] != "the"
        if not (
            marked or negated or setting.local or styled or language.choosing.at(rest) or is_about_code(rest, language)
        ):
            return Force.NONE
        verb = rest[0]
    # "We never close the socket" and "we don't check that there" say what the program fails to do.
    if particular and not {"here", "tady", "tu"} & set(words) and not names_tool(words):
        return Force.NONE
    if verb not in language.working and not (setting.objecting or setting.local or setting.lasting or "here" in words):
        denied = language.negation.within(words) or has_negated_verb(words)
        if ("the" in words or (denied and not marked)) and not is_about_code(words, language):
            return Force.NONE
    if marked or setting.objecting or names_rivals(setting.sentence):
        return Force.EXPLICIT
    if setting.local or "here" in words or "tady" in words:
        return Force.EXPLICIT if negated else Force.STATED
    if language.free_order and "a" in words[2:-2] and not negated:
        return Force.NONE
    return Force.STATED if negated else Force.HINTED


def _wish(words: list[str], setting: Setting, particular: bool) -> Force:
    language = setting.language
    starts = range(len(words)) if language.free_order else range(1)
    for at in starts:
        if length := language.wishes.at(words, at):
            rest = words[at + length :] or words[:at]
            if "you" in rest[:3] and not {"when", "if"}.isdisjoint(rest[:2]) and "the" not in rest:
                return Force.IMPLIED
            if not rest or rest[0] in language.definite or rest[0] in ("how", "what", "option", "where"):
                return Force.NONE
            if (particular and rest[0] not in language.artifacts) or setting.troubled:
                return Force.NONE
            if names_rivals(words) or "always" in words:
                return Force.EXPLICIT
            general = (
                is_about_code(rest, language) or language.contrast.within(rest) or rest[0] == "you" or "pred" in rest
            )
            return Force.IMPLIED if general else Force.NONE
    if words[:2] in (["i", "want"], ["id", "like"], ["i", "expect"]) and not particular:
        if words[2:3] == ["the"] and not (setting.lasting or is_about_code(words[3:5], language)):
            return Force.NONE
        every = words[2:3] in (["all"], ["every"]) and is_about_code(words[3:6], language)
        return Force.EXPLICIT if setting.lasting or "always" in words else Force.HINTED if every else Force.NONE
    if words[:2] in (["i", "always"], ["i", "never"], ["i", "only"]) and words[2:3] == ["use"] and names_tool(words):
        return Force.NONE if setting.troubled else Force.IMPLIED
    return Force.NONE


def _norm(words: list[str], setting: Setting, particular: bool) -> Force:
    """A norm for a kind of thing: "commit messages must be in English". "The button should be blue" is a task."""
    language = setting.language
    for at in range(1, min(len(words), 8)):
        if language.banned.at(words, at):
            about_work = is_about_code(words, language) or setting.local or has_subjects(words[:at])
            return Force.EXPLICIT if about_work and not setting.troubled else Force.NONE
        if language.modal.at(words, at) or language.placed.at(words, at):
            return _demand(words, at, setting)
    return Force.NONE


def _demand(words: list[str], at: int, setting: Setting) -> Force:
    """The words before `at` are a subject, and those from there say how or where it should be."""
    language = setting.language
    subject, modal = words[:at], language.modal.at(words, at)
    if setting.lasting:
        return Force.EXPLICIT
    # "No, the tests live in spec/" corrects; without the objection it only tells where to look.
    corrects = setting.objecting and not modal and subject[-1] in language.artifacts
    if language.pointing.within(subject) or subject[0] in ("i", "we", "you", "some") or words[-1] == "too":
        return Force.NONE
    if subject[0] in language.definite and not corrects:
        return Force.NONE
    if language.finite.intersection(subject) or setting.troubled or "able" in words:
        return Force.NONE
    universal = subject[0] in _UNIVERSAL
    kinds = [f"{word}s" for word in subject] if universal else []
    if not (is_about_code(subject + kinds, language) or setting.local):
        return Force.NONE
    if not modal and words[at] in ("is", "are", "jsou") and _is_symptom(words[at + 2 :], language):
        return Force.NONE
    if _is_feature(subject, words[at + modal :], language) and not (setting.local or setting.objecting):
        return Force.NONE
    # "The tests should be passing" expects something, and demands nothing.
    if _EXPECTED.intersection(words[at + modal : at + modal + 2]) and "before" not in words:
        return Force.NONE
    if setting.local or is_absolute(words, language):
        return Force.EXPLICIT
    return Force.STATED if universal or modal or setting.objecting else Force.HINTED


def _is_feature(subject: list[str], predicate: list[str], language: Language) -> bool:
    """ "Comments should be newest first" is about the product, and "comments should be in English" about the code."""
    if language.content.isdisjoint(subject) or len(subject) > 1 or is_about_code(predicate[:4], language):
        return False
    shown = predicate[:1] in (["be"], ["show"], ["display"], ["appear"], ["open"], ["load"]) or language.free_order
    return shown and language.upkeep.isdisjoint(predicate)


def _is_symptom(words: list[str], language: Language) -> bool:
    """What follows "are always" or "are never": "stored in UTC" is a convention, "empty" or "closed" a fault."""
    if not words or words[0] in language.upkeep | language.prepositions or names_tool(words):
        return False
    return words[0].endswith(("ing", "ed", "en")) or words[0] in _STATES or language.free_order


def _fragment(words: list[str], setting: Setting, particular: bool) -> Force:
    """A rule without a verb: "no emojis in commits", "pnpm, not npm", "tabs only"."""
    language = setting.language
    if setting.troubled:
        return Force.NONE
    if words[-1] == "again" and words[:3] == ["i", "never", "want"]:
        return Force.EXPLICIT
    if particular and words[-1] != "here" and words[0] != "it":
        return Force.NONE
    if length := language.none.at(words):
        return _ban(words, words[length:], setting)
    sentence = setting.sentence
    described = language.finite.intersection(sentence) - {"its", "is", "it", "je"}
    if not described and len(sentence) <= 12:
        contrasted = language.contrast.within(sentence) and "is" not in words[1:]
        if contrasted and names_tool(words[:3]) and names_rivals(sentence):
            return Force.EXPLICIT
        bare = (language.definite | language.indefinite | language.finite).isdisjoint(sentence)
        if contrasted and bare and sum(is_about_code([word], language) for word in sentence) > 1:
            kinds = is_about_code(words[:2], language) and language.prepositions.isdisjoint(words)
            if kinds and (setting.objecting or "over" in words or "please" in sentence):
                return Force.STATED
        exclusive = words[-1] in ("only", "always") or words[0] in ("only", "jen", "pouze", "vzdy", "vzdycky")
        if exclusive and (names_tool(words[:3]) or (bare and words[-1] == "only" and is_about_code(words, language))):
            return Force.STATED if words[0] not in language.verbs else Force.NONE
    if setting.lasting and is_about_code(words, language) and not language.hedges.within(words):
        return Force.IMPLIED
    return Force.NONE


def _ban(words: list[str], rest: list[str], setting: Setting) -> Force:
    """`rest` is what follows the "no" of "no emojis in commits"."""
    language = setting.language
    if not rest or language.finite.intersection(rest) or rest[0] in language.common - {"any", "new"}:
        return Force.NONE
    # "No errors in the logs" reports a result, and so does "žádné testy neproběhly".
    if language.free_order and any(re.fullmatch(r"ne\w{2,}l[aoiy]?", word) for word in rest):
        return Force.NONE
    nothing_to_do = len(rest) == 3 and rest[1] == "to" and rest[2] in language.verbs
    if (words[0] == "bez" or nothing_to_do) and not setting.lasting:
        return Force.NONE
    noun = rest[1] if rest[0] == "new" and rest[1:] else rest[0]
    if noun in _RESULTS or "still" in words:
        return Force.STATED if language.routine.within(rest) else Force.NONE
    if setting.lasting or setting.local or language.routine.within(rest):
        return Force.EXPLICIT
    return Force.STATED if is_about_code(rest[:3], language) else Force.NONE


def _fact(words: list[str], setting: Setting, particular: bool) -> Force:
    """A fact about the project, given as a correction or to be remembered: "wrong, this is a pnpm repo"."""
    language, sentence = setting.language, setting.sentence
    if setting.troubled or language.hedges.within(sentence):
        return Force.NONE
    if setting.objecting and language.allowed.within(words) and is_about_code(words[:2], language):
        return Force.STATED if words[0] not in language.definite and not particular else Force.NONE
    named = [word for word in words if word not in language.common and word not in ("thats", "mame", "have")]
    if named[:1] and names_tool(named[:1]) and len(named) < len(words):
        if named[1:] in (["repo"], ["project"], ["projekt"], ["shop"], ["monorepo"], ["codebase"]):
            return Force.STATED if setting.objecting else Force.NONE
        if len(named) == 1 and setting.objecting and words[0] in ("its", "it", "mame", "we"):
            return Force.STATED
    if setting.objecting and words[0] == "its" and "not" in sentence and "the" not in sentence and len(words) < 5:
        return Force.STATED if has_subjects(words) and has_subjects(sentence[sentence.index("not") :]) else Force.NONE
    reminder = max(language.reminders.at(sentence), language.reminders.at(language.fillers.after(sentence)))
    noted = setting.lasting and (reminder > 1 or sentence[0] == "remember")
    if noted and not particular and words[0] not in ("i", "im") and len(words) > 3 and not language.questions.at(words):
        return Force.IMPLIED
    passive = any(word == "are" and after.endswith("ed") for word, after in pairwise(words))
    if setting.local and passive and words[0] in language.artifacts and language.contrast.within(sentence):
        return Force.STATED
    return Force.NONE
