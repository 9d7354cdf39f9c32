"""What is worth a review in an agent session: causes, decisions and standing rules, in words that stand alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from diary.memory import cues
from diary.memory.capture import agreement, prompts, statements
from diary.memory.language import vocabulary
from diary.store.tables import AGENT, PERSON
from diary.transcripts.messages import Message
from diary.words import fold, one_line

MOST_CONCLUSIONS, MOST_CORRECTIONS = 3, 5
CHARS, SHORTEST_REPORT = 700, 80

_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# Matched in folded text: English, Czech and Chinese, like the rest of the memory.
_CAUSE = re.compile(
    r"root cause|\bcaused by|\bthe (?:real |actual |underlying )?(?:cause|problem|issue|bug|culprit|reason)"
    r"(?: \w+){0,4}? (?:is|was)\b|\bturn(?:s|ed) out|\bfound (?:it|the (?:bug|cause|problem|issue))|\bcause:"
    r"|\b(?:fail|crash|br[eo]a?k|happen|hang|leak|time[sd]? out|flak)[^.\n]{0,80}\bbecause"
    r"|\bpricin|\b(?:problem|chyba) (?:byla?|je)\b|\bukazalo se|原因|根因|问题在于"
)
_OUTCOME = re.compile(
    r"\bthe fix\b|\bfix:|\b(?:fixed|solved|resolved)\b[^.\n]{0,80}\b(?:by|with)\b|\bdecided\b|\bchose\b|\bwent with"
    r"|\bworkaround|\bopravil|\bopraveno|\breseni|\brozhodl|修复|解决|决定"
)
_GUESS = re.compile(
    r"\b(?:let me|i'll|might|may be|could be|maybe|perhaps|probably|likely|possibly|seems|i suspect|i think"
    r"|mozna|asi|nejspis|zrejme|pravdepodobne)\b|可能"
)
# The agent's own slip of a minute ago says nothing about the project.
_SLIP = re.compile(r"\bi (?:forgot|missed|mistyped|accidentally)\b|\bmy (?:mistake|typo|edit)\b|\bzapomnel\w* jsem")
_WORK = re.compile(
    r"\b(?:i|we)(?:'ve| have)? (?:\w+ )?(?:\w{2,}ed|made|set|put|wrote|rewrote|built|split|took|kept)\b"
    r"|(?:^|[.:*-] )(?:added|changed|replaced|removed|moved|switched|implemented|updated)\b|\b\w+l[ai]? jsem\b|已"
)
_REASON = re.compile(r"\b(?:because|since|due to|which (?:meant|made|caused)|proto|protoze|takze|kvuli)\b|, so\b|因为")
_OBJECTION = re.compile(
    r"(?:no|nope|wrong|ne|spatne)\s*[,.!:;—-]|(?:no )?(?:that|this)(?:'s| is) (?:not|wrong)|actually,|不对|不是|错了"
)
# After the same first word, these decline an offer or ask for more.
_NO_OBJECTION = re.compile(
    r"\w+\W+(?:thank|that'?s (?:all|it|fine|enough)|that is all|all good|never ?mind|go ahead|(?:can|could) you|also\b"
    r"|dik|dekuj|to je vse|to staci)"
)
# Sentences about the agent's own progress.
_NARRATION = re.compile(
    r"\W*(?:(?:now|ok|okay|so|next|first),? )?(?:let me|let's|i'll|i will|i'm going|i need to|i (?:can )?see\b"
    r"|i understand|here(?:'s| is| are)|you're (?:absolutely )?right|(?:all )?(?:\d+ )?tests (?:now )?pass|podivam)"
    r"|\W*(?:perfect|great|excellent|done|good catch|aha|got it|hotovo"
    r"|(?:i(?:'ve)? )?found (?:it|the (?:\w+ )?(?:bug|cause|problem|issue)))\W*$"
)
# A first word that points at something said before.
_POINTING = re.compile(r"\W*(?:(?:this|that|these|those|they|which|but|and|so|also)\b|it (?!turn)|it's|to je|tohle)")
_LEAD_IN = re.compile(r"(?i)(?:(?:no|nope|ne|yes|yeah|ok|okay|also|and|but|actually)\b[\s,.!:;—-]+)*")
# What ties a sentence to the task at hand.
_OF_THE_MOMENT = re.compile(r"\b(?:this|these|those|here|above|below|again|just|tohle|tady|znovu)\b|#\d|\b\d{3}")
_FIX, _FINDING = range(2)


def conclusions(said: Sequence[Message]) -> dict[str, Message]:
    """Pick the best conclusions, at most one a turn: the last that name a cause, then a fix or a decision."""
    turns: dict[str, list[Message]] = defaultdict(list)
    for message in said:
        if message.speaker == AGENT:
            turns[message.turn].append(message)
    found = sorted(filter(None, map(_conclusion, turns.values())), key=lambda item: (item[0], item[2].id))
    best = found[-MOST_CONCLUSIONS:]
    return {text: message for _, text, message in sorted(best, key=lambda item: item[2].id)}


def corrections(said: Sequence[Message]) -> dict[str, Message]:
    """Pick the last sentences in which the person laid down a rule."""
    found: dict[str, Message] = {}
    for message in reversed(said):
        if message.speaker == PERSON and len(found) < MOST_CORRECTIONS:
            found |= dict.fromkeys(reversed([*_rules(message.text)]), message)
    return dict(reversed(list(found.items())[:MOST_CORRECTIONS]))


def is_objection(prompt: str) -> bool:
    folded = fold(prompt[:100])
    return len(prompt) <= CHARS and bool(_OBJECTION.match(folded)) and not _NO_OBJECTION.match(folded)


def repeats(text: str, other: str) -> bool:
    """Whether two texts have nearly the same words and numbers, and do not say the opposite."""
    ours, theirs = _stems(text), _stems(other)
    if len(ours & theirs) < 0.8 * len(ours | theirs) or re.findall(r"\d+", text) != re.findall(r"\d+", other):
        return False
    return text == other or (bool(ours) and agreement.relation(text, other) != "reversed")


@lru_cache(maxsize=2048)
def _stems(text: str) -> frozenset[str]:
    return frozenset(cues.of_words(text))


def _rules(prompt: str) -> Iterator[str]:
    """Find the rules that the hook would apply, or else the general orders in a prompt that may hold one."""
    applied, may_hold_rule = prompts.read(prompt)
    texts = [rule.text for rule in applied]
    if not texts and (may_hold_rule or is_objection(prompt)):
        sentences = statements.sentences(prompts.shortened(prompt))
        texts = [each.text for each in sentences if _is_general_order(each.own, is_objection(prompt))]
    return (one_line(_LEAD_IN.sub("", text, count=1), CHARS) for text in texts)


def _is_general_order(own: str, objecting: bool) -> bool:
    """Whether it says what to do beyond this task, and names what it is about."""
    own = _LEAD_IN.sub("", own, count=1)
    words = vocabulary.split_words(own)
    language = vocabulary.language_of(words)
    if len(words) < 4 or own.endswith(("?", ":")) or language.hedges.within(words) or language.temporary.within(words):
        return False
    if _OF_THE_MOMENT.search(fold(own)) or language.pointing.within(words[:8]):
        return False
    words = language.telling.without(words)
    orders = [vocabulary.order(clause, language) for clause in vocabulary.clauses(words)]
    absolute = any(kind.at(order) for kind in (language.always, language.never) for order in orders)
    return absolute or language.standing.within(words) or (objecting and statements.is_order(own))


def _conclusion(turn: Sequence[Message]) -> tuple[int, str, Message] | None:
    """Find a turn's conclusion in its last message. An earlier one may be a dead end, so it must name a cause."""
    last = turn[-1]
    parts = _paragraphs(last.text)
    report = one_line(" ".join(parts), CHARS)
    tells_of_work = len(report) >= SHORTEST_REPORT and _WORK.search(fold(report)) and _stands_alone(report)
    if text := _cued(parts, _CAUSE):
        return _FINDING, text, last
    if tells_of_work and _REASON.search(fold(report)):
        return _FIX, report, last
    for message in reversed(turn[:-1]):
        if text := _cued(_paragraphs(message.text), _CAUSE):
            return _FINDING, text, message
    if text := _cued(parts, _OUTCOME):
        return _FIX, text, last
    return None


def _cued(parts: Sequence[str], pattern: re.Pattern[str]) -> str:
    """Return the first paragraph with such a cue, and the fix that a later one gives."""
    for at, part in enumerate(parts):
        folded = fold(part)
        if (cue := pattern.search(folded)) and len(part) > 25 and _is_settled(folded, cue):
            fix = next((later for later in parts[at + 1 :] if _tells_fix(fold(later))), "")
            # "This happens because" needs the paragraph before it.
            text = one_line(" ".join([*parts[at - bool(at and _POINTING.match(folded)) : at + 1], fix]), CHARS)
            if _stands_alone(text):
                return text
    return ""


def _stands_alone(text: str) -> bool:
    """Whether it neither leans on what came before, nor announces code that is left out."""
    return not (_POINTING.match(fold(text)) or text.rstrip("* ").endswith(":"))


def _tells_fix(folded: str) -> bool:
    return bool(_OUTCOME.search(folded) or _WORK.search(folded))


def _paragraphs(text: str) -> list[str]:
    """Split text into paragraphs without code, questions and narration. A heading or lead-in joins the next."""
    joined = re.sub(r"(?m)^#+ +(.{1,80}?):?\n+", r"\1: ", _CODE.sub("", text))
    parts = (_without_narration(part) for part in re.split(r"(?<![:\n])(?<!:\*\*)\n\n+", joined))
    asked = re.compile(r"(?:^|(?<=[.!] ))[^.!?]{0,300}\?$")
    return [kept for part in parts if (kept := asked.sub("", part).strip() if part.endswith("?") else part)]


def _without_narration(paragraph: str) -> str:
    sentences = re.split(r"(?<=[.!:])\s+", paragraph.strip())
    return " ".join(each for each in sentences if not _NARRATION.match(fold(each)) or _REASON.search(fold(each)))


def _is_settled(folded: str, cue: re.Match[str]) -> bool:
    start, stop = folded.rfind(". ", 0, cue.start()) + 1, folded.find(". ", cue.end())
    sentence = folded[start : stop if stop > 0 else None]
    return not (_GUESS.search(sentence) or _SLIP.search(sentence))
