"""What is worth a review in an agent session: why something was so, and where the person set the agent right."""

import re
from collections.abc import Sequence

from diary.memory import statements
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
_GUESS = re.compile(r"\b(?:let me|i'll|might|may be|maybe|perhaps|probably|mozna|asi)\b|可能")
_OBJECTION = re.compile(
    r"(?:no|nope|wrong|ne|spatne)\s*[,.!:;—-]|(?:no )?(?:that|this)(?:'s| is) (?:not|wrong)|actually,|不对|不是|错了"
)


def conclusions(said: Sequence[Message]) -> dict[str, Message]:
    """The last that name a cause, then a fix or a decision. Failing those, the agent's closing report."""
    own = [message for message in said if message.speaker == AGENT]
    found = []
    for message in own:
        parts = _paragraphs(message.text)
        for at, part in enumerate(parts):
            folded = fold(part)
            is_cause = _CAUSE.search(folded)
            if (cue := is_cause or _OUTCOME.search(folded)) and len(part) > 25 and _is_settled(folded, cue):
                fix = next((later for later in parts[at + 1 :] if _OUTCOME.search(fold(later))), "")
                found.append((bool(is_cause), message.id, one_line(f"{part} {fix}", CHARS), message))
                break
    best = sorted(sorted(found, key=lambda item: item[:2])[-MOST_CONCLUSIONS:], key=lambda item: item[1])
    if not best and own and len(report := " ".join(_paragraphs(own[-1].text))) >= SHORTEST_REPORT:
        return {one_line(report, CHARS): own[-1]}
    return {text: message for *_, text, message in best}


def corrections(said: Sequence[Message]) -> dict[str, Message]:
    """Standing rules, and objections to what the agent had just done. An opening request is neither."""
    found: dict[str, Message] = {}
    for at, message in enumerate(said):
        if message.speaker != PERSON:
            continue
        texts = [statement.text for statement in statements.in_prompt(message.text)]
        if not texts and at and 20 <= len(message.text) <= CHARS and _OBJECTION.match(fold(message.text)):
            texts = [one_line(message.text, CHARS)]
        found |= dict.fromkeys(texts, message)
    return dict(list(found.items())[-MOST_CORRECTIONS:])


def _paragraphs(text: str) -> list[str]:
    """Without code and questions. A heading, or a line that ends in a colon, joins what it announces."""
    joined = re.sub(r"(?m)^#+ +(.{1,80}?):?\n+", r"\1: ", _CODE.sub("", text))
    parts = (part.strip() for part in re.split(r"(?<![:\n])(?<!:\*\*)\n\n+", joined))
    asked = re.compile(r"(?:^|(?<=[.!] ))[^.!?]{0,300}\?$")
    return [kept for part in parts if (kept := asked.sub("", part).strip() if part.endswith("?") else part)]


def _is_settled(folded: str, cue: re.Match[str]) -> bool:
    start, stop = folded.rfind(". ", 0, cue.start()) + 1, folded.find(". ", cue.end())
    return not _GUESS.search(folded[start : stop if stop > 0 else None])
