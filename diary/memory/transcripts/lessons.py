"""What is worth a review in an agent session: why something was so, and where the person set the agent right."""

import re
from collections import defaultdict
from collections.abc import Sequence

from diary.memory.capture import prompts
from diary.memory.transcripts.messages import AGENT, PERSON, Message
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
_REPORT, _FIX, _FINDING = range(3)


def conclusions(said: Sequence[Message]) -> dict[str, Message]:
    """One for a turn. The last that name a cause, then a fix or a decision. Failing those, the last report of work."""
    turns: dict[str, list[Message]] = defaultdict(list)
    for message in said:
        if message.speaker == AGENT:
            turns[message.turn].append(message)
    found = sorted(filter(None, map(_conclusion, turns.values())), key=lambda item: (item[0], item[2].id))
    best = [item for item in found if item[0] > _REPORT][-MOST_CONCLUSIONS:] or found[-1:]
    return {text: message for _, text, message in sorted(best, key=lambda item: item[2].id)}


def corrections(said: Sequence[Message]) -> dict[str, Message]:
    """The last standing rules, and objections to what the agent had just done. An opening request is neither."""
    found: dict[str, Message] = {}
    for message in reversed(said):
        if message.speaker == PERSON and len(found) < MOST_CORRECTIONS:
            texts = [rule.text for rule in prompts.read(message.text)[0]]
            if not texts and message is not said[0] and len(message.text) >= 20 and objects(message.text):
                texts = [one_line(message.text, CHARS)]
            found |= dict.fromkeys(reversed(texts), message)
    return dict(reversed(list(found.items())[:MOST_CORRECTIONS]))


def objects(prompt: str) -> bool:
    folded = fold(prompt[:100])
    return len(prompt) <= CHARS and bool(_OBJECTION.match(folded)) and not _NO_OBJECTION.match(folded)


def _conclusion(turn: Sequence[Message]) -> tuple[int, str, Message] | None:
    """The agent's last word counts first. What came before may be a dead end, and counts only if it names a cause."""
    last = turn[-1]
    parts = _paragraphs(last.text)
    report = one_line(" ".join(parts), CHARS)
    tells_of_work = len(report) >= SHORTEST_REPORT and _WORK.search(fold(report))
    if text := _cued(parts, _CAUSE):
        return _FINDING, text, last
    if tells_of_work and _REASON.search(fold(report)):
        return _FIX, report, last
    for message in reversed(turn[:-1]):
        if text := _cued(_paragraphs(message.text), _CAUSE):
            return _FINDING, text, message
    if text := _cued(parts, _OUTCOME):
        return _FIX, text, last
    return (_REPORT, report, last) if tells_of_work else None


def _cued(parts: Sequence[str], cues: re.Pattern[str]) -> str:
    """The first paragraph with such a cue, and the fix that a later one gives."""
    for at, part in enumerate(parts):
        folded = fold(part)
        if (cue := cues.search(folded)) and len(part) > 25 and _is_settled(folded, cue):
            fix = next((later for later in parts[at + 1 :] if _tells_fix(fold(later))), "")
            return one_line(f"{part} {fix}", CHARS)
    return ""


def _tells_fix(folded: str) -> bool:
    return bool(_OUTCOME.search(folded) or _WORK.search(folded))


def _paragraphs(text: str) -> list[str]:
    """Without code and questions. A heading, or a line that ends in a colon, joins what it announces."""
    joined = re.sub(r"(?m)^#+ +(.{1,80}?):?\n+", r"\1: ", _CODE.sub("", text))
    parts = (part.strip() for part in re.split(r"(?<![:\n])(?<!:\*\*)\n\n+", joined))
    asked = re.compile(r"(?:^|(?<=[.!] ))[^.!?]{0,300}\?$")
    return [kept for part in parts if (kept := asked.sub("", part).strip() if part.endswith("?") else part)]


def _is_settled(folded: str, cue: re.Match[str]) -> bool:
    start, stop = folded.rfind(". ", 0, cue.start()) + 1, folded.find(". ", cue.end())
    sentence = folded[start : stop if stop > 0 else None]
    return not (_GUESS.search(sentence) or _SLIP.search(sentence))
