"""What the prompt hook does with a prompt: apply the unmistakable rules, and leave the doubtful to the agent."""

import re

from diary.memory.capture import agreement, statements
from diary.memory.capture.statements import Statement
from diary.memory.language import software, vocabulary
from diary.memory.language.czech import NEGATED
from diary.memory.language.vocabulary import Language
from diary.memory.masking import mask

REQUEST = (
    "Recall: If this prompt states a rule that is meant to outlast the task, save it with `memory action=correct`, "
    "in words that stand alone. If not, there is nothing to save or to say."
)
# Characters: of a prompt that can state a rule outright, of one that was likely typed, and of what is read at all.
SHORT, TYPED, MOST_CHARACTERS = 300, 700, 8192

_NOT_A_PERSON = (
    r"\[Request interrupted|Caveat: |This session is being continued|Base directory for this skill|Stop hook feedback"
    r"|Operation stopped by hook|# (?:AGENTS|CLAUDE)\.md|Your (?:task|job|role) is|/[\w:-]+(?:\s|$)|!|(?i:system:)"
    r"|(?i:act as )|You(?: are|'re) (?:an? |the |`|[A-Z])(?!idiot|moron|[A-Z]{2})"
)
# A heading, a list, code or a lead-in with a colon shows that some of a prompt may be pasted.
_LAID_OUT = r"(?m)^\s*(?:[#>|*-]|\d+[.)]|```)|:\s*$"
# So does a question or a remark on the sentence before it.
_REMARK = r"(?i)\w \w+\?|\b(?:said|says|reviewer|from the|th(?:is|at) (?:comment|sentence)|[rř][ií]k[aá]l?)\b"
# Asked for alone, these are more often the next step than a standing choice.
_STEPS = software.EVERYDAY - {"yarn", "bun", "poetry"} | {"rebase", "grep", "bash", "docker", "sqlite"}


def shortened(prompt: str) -> str:
    """Drop what a harness added. Of a long prompt keep the two ends: what lies between them was pasted."""
    text, end = statements.without_tagged(prompt.lstrip("\ufeff")).strip(), MOST_CHARACTERS // 2 - 1
    return text if len(text) <= MOST_CHARACTERS else f"{text[:end]}\n{text[-end:]}"


def read(prompt: str) -> tuple[list[Statement], bool]:
    """Return the rules to apply at once, and whether the rest of the prompt may hold one."""
    text = mask(whole := shortened(prompt))
    if re.match(_NOT_A_PERSON, text):
        return [], False
    text = re.split(statements.SPEAKER, text if "\n" in text else text.lstrip("# "), maxsplit=1)[0]
    sentences = list(statements.sentences(text))
    rest = " ".join(each.own for each in sentences[1:])
    is_short = len(whole) <= SHORT and not re.search(_LAID_OUT, text) and not re.search(_REMARK, rest)
    if is_short and _chooses_tool(" ".join(each.own for each in sentences)):
        return [statements.of(" ".join(each.text for each in sentences))], False
    is_typed = len(text) <= TYPED and not re.search(r"(?m)^#+ ", text)
    rules, doubtful, after_task = [], False, False
    for at, sentence in enumerate(sentences):
        if is_short and (_lasts(sentence.own, after_task) or _chooses_tool(sentence.own)):
            rules.append(sentence.text)
        else:
            # What stands above a paste is mostly the person's own.
            doubtful = doubtful or _may_hold_rule(sentence.own[:TYPED], is_typed or at == 0)
            after_task = after_task or len(sentence.own.split()) > 2
    return [statements.of(rule) for rule in dict.fromkeys(rules)], doubtful


def _lasts(own: str, after_task: bool) -> bool:
    """Whether a sentence is an order that says it is lasting, names what it is about, and holds no task."""
    words = vocabulary.split_words(own)
    language = vocabulary.language_of(words)
    clauses = [each for each in vocabulary.clauses(words) if vocabulary.order(each, language)]
    # Czech sets no comma after "před commitem".
    orders = [each for each in clauses if not language.occasions.at(vocabulary.order(each, language))] or clauses
    if not orders or "?" in words or any(language.moving_on.at(each) for each in clauses[1:]):
        return False
    order = vocabulary.order(orders[0], language)
    absolute = language.always.within(order[: 4 if language.free_order else 1]) or language.never.at(order)
    # After a task, "never retry on a 4xx" is a part of that task.
    opening = language.standing.at(language.fillers.after(vocabulary.unpunctuated(words)))
    if not (opening or (not after_task and (absolute or language.standing.within(orders[0])))):
        return False
    if language.temporary.within(language.standing.without(words)) or language.hedges.within(order[:5]):
        return False
    deed = order[max(cues.at(order) for cues in (language.always, language.never, language.dont)) :]
    verbs = {NEGATED.get(word, word) for word in deed[: 5 if language.free_order else 1]} - language.of_programs
    points = language.pointing.within(deed[:5]) or deed[-1:] == ["that"] or bool({"this", "these", "then"} & {*deed})
    # "Always sort the results by date" is about one thing in the product, and no part of software work.
    points = points or (not opening and "the" in deed[:3] and not vocabulary.subjects(own))
    return bool(deed[1:] and verbs & language.verbs) and not points and language.finite.isdisjoint(deed[1:3])


def _chooses_tool(own: str) -> bool:
    """Whether it sets one known tool against another, and says nothing else."""
    words = vocabulary.split_words(own)
    language = vocabulary.language_of(words)
    words = words[: next((at for at in range(len(words)) if language.reasons.at(words, at)), None)]
    names = [word for word in words if word in vocabulary.rival_groups()]
    if not names or "?" in own or not (language.negation.within(words) or NEGATED.keys() & words):
        return False
    rest = [NEGATED.get(word, word) for each in vocabulary.clauses(words) for word in vocabulary.order(each, language)]
    paired = any(vocabulary.are_rivals(names[0], name) for name in names)
    chosen = language.choosing.within(rest) and _STEPS.isdisjoint(names) and rest[0] != "using"
    known = language.glue.union(names, *(agreement.purposes()[name] for name in names))
    return (paired or chosen) and known.issuperset(language.negation.without(language.choosing.without(rest)))


def _may_hold_rule(own: str, is_typed: bool) -> bool:
    """Whether a sentence may be a rule. Weak cues count only if it is typed: pasted plans and logs are full of them."""
    words = vocabulary.split_words(own)
    language = vocabulary.language_of(words)
    words = language.telling.without(words)
    if any(cues.within(words) for cues in (language.recording, language.standing, language.insisting, language.wishes)):
        return True
    orders = [vocabulary.order(clause, language) for clause in vocabulary.clauses(words)]
    if any(language.always.at(order) or language.never.at(order) for order in orders):
        return is_typed or len(own) <= SHORT
    if not is_typed or language.temporary.within(words) or language.hedges.within(words):
        return False
    if own.endswith("?") or language.requests.at(language.fillers.after(words)):
        prohibitions = (language.dont, language.stop, language.shunning)
        return any(cues.at(order) for cues in prohibitions for order in orders if order[1:2] != ["we"])
    kinds = (language.always, language.never, language.occasions, language.correcting, language.here)
    if any(cues.within(words) for cues in kinds) or statements.is_order(" ".join(words)):
        return True
    return len(words) <= 14 and any(_is_norm(clause, language) for clause in vocabulary.clauses(words))


def _is_norm(clause: list[str], language: Language) -> bool:
    """Whether it is a terse general rule: "tests go in spec/", "no emojis", "keep commits small", "ruff, not black"."""
    words = language.fillers.after(clause)
    if len(words) < 2 or {"the", "it", "this", "that", "there", "they", "i", "we", "you", "lets"} & {*words[:2]}:
        return False
    demands = any(cues.at(words, at) for cues in (language.modal, language.placed) for at in range(1, 5))
    return demands or (words[0] in ("no", "not", "keep", "only") and language.finite.isdisjoint(words))
