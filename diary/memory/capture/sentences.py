"""Reads a prompt sentence by sentence: which clauses state a rule, and what the words around them do to it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from diary.memory.capture import directives
from diary.memory.capture.clauses import Force, Setting
from diary.memory.capture.prose import Sentence
from diary.memory.language import vocabulary
from diary.memory.language.czech import CZECH, NEGATED
from diary.memory.language.subjects import subjects
from diary.memory.language.word_kinds import Language

LONGEST_STATEMENT = 500

_CLAUSE = (
    r"[,;，；、(：—]|:(?!\S)|\s[-–]{1,2}\s|(?<!\byou)\s(?=(?:and|but|ale|please|pls|a (?:od|už|příště|priste))\b)"
    r"|\s(?=so (?:don'?t|do not|stop|no|never|always|use|please|we|from|keep)\b)"
    # People leave the comma out after an outburst.
    r"|(?:(?<=\bwrong)|(?<=\bagain)|(?<=\bno)|(?<=\bugh))\s(?=(?:we|always|never|stop|don'?t)\b)"
)


class _Clause(NamedTuple):
    start: int
    end: int
    words: list[str]


class Reading(NamedTuple):
    sentence: Sentence
    force: Force = Force.NONE
    text: str = ""
    sets_task: bool = False
    objects: bool = False
    # What follows it is a list of rules, or is material for a task.
    heads_rules: bool = False
    heads_material: bool = False


def read(sentences: list[Sentence]) -> Iterator[Reading]:
    heading: Reading | None = None
    previous: Reading | None = None
    # Pasted text repeats its lines, and where a sentence stands does not change what it says.
    judged = cache(_sentence)
    for sentence in sentences:
        after_gap = previous is not None and sentence.line > previous.sentence.line + 1
        if heading and previous is not heading and after_gap and not sentence.listed:
            heading = None
        if heading and heading.heads_material and not _speaks_up(sentence):
            previous = Reading(sentence)
            continue
        lasting = heading is not None and heading.heads_rules
        objecting = previous is not None and previous.objects
        previous = Reading(sentence, *judged(Sentence(sentence.text, sentence.own, 0, False), lasting, objecting)[1:])
        if previous.heads_rules or previous.heads_material:
            heading = previous
        yield previous


def _speaks_up(sentence: Sentence) -> bool:
    """Whether the person's own voice is back after something pasted."""
    words = vocabulary.words(sentence.own[:LONGEST_STATEMENT])
    language = vocabulary.language_of(words)
    resumes = words[:1] in (["and"], ["also"], ["btw"])
    words = language.fillers.after(vocabulary.unpunctuated(words))
    return resumes or bool(language.standing.at(words) or language.insisting.at(words))


def _clauses(own: str) -> Iterator[_Clause]:
    start = 0
    for end, following in [*(found.span() for found in re.finditer(_CLAUSE, own)), (len(own), 0)]:
        words: list[str] = []
        # Chinese cue words bring breaks of their own.
        for word in [*vocabulary.words(own[start:end]), ","]:
            if word not in vocabulary.PUNCTUATION:
                words.append(word)
            elif words:
                yield _Clause(start, end, words)
                words = []
        start = following


def _sentence(sentence: Sentence, lasting: bool, objecting: bool) -> Reading:
    own = sentence.own.replace(", ever ", "  ever ")
    if len(own) > 2 * LONGEST_STATEMENT or not (clauses := list(_clauses(own))):
        return Reading(sentence)
    words = [word for clause in clauses for word in clause.words]
    language = vocabulary.language_of(words)
    objects = _objects(clauses, words, language)
    standing = any(_marks(clause.words, language) for clause in clauses)
    insists = language.insisting.within(words) and not language.questions.at(language.fillers.after(words))
    lasting = lasting or standing or insists
    setting = Setting(language, words, lasting, objecting or objects, language.here.within(words), occasion=False)

    first = last = None
    strongest, sets_task, material, cut = Force.NONE, False, False, 0
    for at, clause in enumerate(clauses):
        if _is_asked(clause, clauses, own, language):
            continue
        if language.reported.within(language.insisting.without(clause.words)[:6]) and not _orders(clause, language):
            material = True
            break
        if own[clause.end : clause.end + 1] == ":" and not standing and _names_source(clause, language):
            material = True
            break
        around = setting._replace(lasting=False) if _is_outside_marker(clauses, at, language) else setting
        found = directives.force(clause.words, own[clause.start : clause.end], around)
        if not sets_task and (length := language.occasions.at(main := directives.core(clause.words, language))):
            setting, found = _on_occasion(main, length, setting)
        if found and not _is_limited(found, clauses, at, setting, standing):
            first, last, strongest = first or clause, clause, max(strongest, found)
        elif last and language.moving_on.at(clause.words):
            cut = cut or clause.start
        elif last and strongest == Force.HINTED and language.we.within(last.words):
            # "We use Postgres, write me a query" gives the task its background.
            sets_task = sets_task or directives.is_task(clause.words, language)
        elif not last and directives.is_task(clause.words, language) and not setting.occasion:
            sets_task = True
            if own[clause.end : clause.end + 1] in (":", "：") and not standing:
                material = True
                break

    heads = own.endswith((":", "："))
    if not first:
        heads_rules = heads and not sets_task and (standing or setting.local or _names_rules(words))
        remarks = objects or not {"things", "notes", "feedback", "nits", "veci"}.isdisjoint(words[-2:])
        material = (":" in own or "：" in own) if material else (heads and not heads_rules and not remarks)
        # A bare "eslint output" above a paste is a heading without its colon.
        material |= len(words) < 5 and own[-1].isalpha() and words[-1] in language.sources and not sets_task
        return Reading(sentence, sets_task=sets_task, objects=objects, heads_rules=heads_rules, heads_material=material)
    text = sentence.text[_start(first, clauses, language) if sets_task else 0 : cut or None]
    return Reading(sentence, strongest, text.strip(" ,;-–—(").removeprefix("and "), sets_task, objects)


def _start(first: _Clause, clauses: list[_Clause], language: Language) -> int:
    """Where the rule begins in a sentence that opens with a task."""
    before = [clause for clause in clauses if clause.start < first.start]
    while before and not directives.core(before[-1].words, language):
        first = before.pop()
    return first.start


def _is_fact(clause: _Clause, language: Language) -> bool:
    words = directives.core(clause.words, language)
    return len(words) > 2 and words[0] in language.definite and not language.modal.within(words)


def _names_source(clause: _Clause, language: Language) -> bool:
    """What follows "the notice from the SDK:" is somebody else's."""
    # A Czech lead-in to an English paste is outweighed by it.
    return not (language.sources | CZECH.sources).isdisjoint(clause.words) and not _orders(clause, language)


def _names_rules(words: list[str]) -> bool:
    return not {"rules", "conventions", "preferences", "pravidla", "remember"}.isdisjoint(words) and len(words) < 10


def _objects(clauses: list[_Clause], words: list[str], language: Language) -> bool:
    """Whether the sentence insists, reproaches, or opens with "no"."""
    reproaches = any(language.reproaches.at(language.fillers.after(clause.words)) for clause in clauses)
    if reproaches or language.insisting.within(words):
        return True
    opening = language.fillers.after(clauses[0].words) or clauses[0].words
    rest = language.objections.after(opening)
    return len(rest) < len(opening) and (not rest or any(cues.at(rest) for cues in (language.choosing, language.we)))


def _is_outside_marker(clauses: list[_Clause], at: int, language: Language) -> bool:
    """Whether the sentence's "from now on" belongs to another clause than this."""
    later = clauses[at + 1 :]
    # In "fix the test, and from now on use pnpm" only what follows the marker lasts.
    before = any(_marks(each.words, language) for each in later) and not _marks(clauses[at].words, language)
    if before and len(directives.core(later[-1].words, language)) > 1:
        return True
    # In "from now on the API returns 204, so update the client" the marker is spent on a fact.
    return any(language.standing.within(each.words) and _is_fact(each, language) for each in clauses[:at])


def _marks(words: list[str], language: Language) -> bool:
    """A rule is announced by "from now on", "remember that" or "rule:", but not by "remember to"."""
    if language.standing.within(words) or words in (["always"], ["ever"], ["vzdy"], ["vzdycky"]):
        return True
    words = language.fillers.after(words)
    length = language.reminders.at(words)
    recalled = words[length : length + 1] in (["to"], ["when"], ["the"], ["what"], ["how"], ["me"], ["jak"])
    return length > 1 + (words[:1] == ["pamatuj"]) or (bool(length) and not recalled)


def _orders(clause: _Clause, language: Language) -> bool:
    words = directives.core(clause.words, language)
    kinds = (language.always, language.never, language.dont, language.stop, language.none, language.occasions)
    return any(cues.at(words) for cues in kinds) or (bool(words) and words[0] in language.habits.union(NEGATED))


def _is_asked(clause: _Clause, clauses: list[_Clause], own: str, language: Language) -> bool:
    """A question states no rule, unless it is a request or a reproach in the form of one."""
    words = language.fillers.after(clause.words)
    opening = language.fillers.after([word for each in clauses for word in each.words])
    if language.requests.at(words) or language.insisting.at(opening):
        return False
    if language.questions.at(words) and not (language.never.at(words) or language.wishes.at(words)):
        return True
    if "?" in vocabulary.words(own):
        # In "we use pnpm, remember?" only the tag is the question.
        tagged = clauses[-1].words[-1] in ("remember", "ok", "okay", "understood", "jasne", "please")
        asks_later = clause is not clauses[-1] and language.requests.at(language.fillers.after(clauses[-1].words))
        return not (tagged or asks_later)
    return bool(language.questions.at(opening)) and clause.words[0] in ("and", "but")


def _on_occasion(words: list[str], length: int, setting: Setting) -> tuple[Setting, Force]:
    """ "Whenever you add a route" makes the order that follows a standing one, with or without a comma between."""
    if len(words) < 2:
        return setting, Force.NONE
    language = setting.language
    once = ("done", "finish", "finished", "ready", "can", "chance", "start", "continue", "want", "need", "think", "do")
    about = words[length : length + 3]
    general = not {"every", "each", "i"}.isdisjoint(words[:2])
    recurring = general or words[0] not in ("when", "if", "before", "after", "for", "in")
    if words[1] in ("a", "an") and not subjects(" ".join(words)):
        return setting, Force.NONE
    if (language.trouble.within(setting.sentence[-4:]) and words[1] != "a") or language.pointing.within(about):
        return setting, Force.NONE
    if words[0] in ("for", "in", "on") and not language.artifacts.intersection(about if words[1] == "new" else ()):
        return setting, Force.NONE
    if not recurring and (set(about) & {*once, *language.definite} or (not about and length < 3 and words[1] == "you")):
        return setting, Force.NONE
    if words[0] == "if" and not recurring and not {"ever", "unsure", "doubt", "change", "add", "touch"} & set(words):
        return setting, Force.NONE
    setting = setting._replace(occasion=True, lasting=setting.lasting or recurring)
    for at in range(length + (not language.always.at(words, length)), len(words) - 1):
        begins = words[at] in language.verbs or _orders(_Clause(0, 0, words[at:]), language)
        begins = begins and words[at - 1] not in language.common | language.prepositions
        if begins and (found := directives.force(words[at:], "", setting)):
            return setting, found
    return setting, Force.NONE


def _is_limited(found: Force, clauses: list[_Clause], at: int, setting: Setting, standing: bool) -> bool:
    """Whether the sentence ties the clause to the present task, or only muses."""
    language = setting.language
    words = clauses[at].words
    if language.hedges.within(words[:5]) and not language.requests.within(words) and not language.never.at(words):
        return True
    near = [word for clause in clauses[: at + 1] for word in clause.words] if found > Force.STATED else setting.sentence
    near = language.standing.without(words if standing else near)
    if found == Force.EXPLICIT and _orders(clauses[at], language):
        near = [word for word in near if word not in ("until", "till", "yet", "dokud")]
    if language.temporary.within(near):
        return True
    following = [clause.words for clause in clauses[at + 1 :]]
    if not standing and any(len(rest) < 5 and language.temporary.within(rest) for rest in following):
        return True
    if found == Force.HINTED and any(language.questions.at(rest) for rest in following):
        return True
    # "We use S3 and some files are empty" goes on to its point.
    if found == Force.HINTED and language.we.at(words) and any(r[0] == "and" and len(r) > 4 for r in following):
        return True
    # A norm that the agent is then asked to check or to bring about describes the task.
    checked = any(language.checking.at(language.fillers.after(rest)) for rest in following)
    if checked and found <= Force.STATED and not _orders(clauses[at], language) and not setting.objecting:
        return True
    narrowed = any(language.narrowing.at(rest) and not language.choosing.within(rest) for rest in following)
    return found <= Force.STATED and narrowed


def gives_order(text: str, language: Language) -> bool:
    return any(_orders(clause, language) for clause in _clauses(text))
