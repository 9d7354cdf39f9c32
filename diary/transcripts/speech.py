"""Picks out of a transcript's records what the person said and what the agent concluded."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from diary.memory.capture import statements
from diary.memory.notices import HEADING
from diary.store.tables import AGENT, PERSON, SUBAGENT
from diary.transcripts import records
from diary.transcripts.files import Record
from diary.transcripts.messages import FAILED, PASSED

TEXT_CHARS = 20_000
_REMEMBERED = 20

_HARNESS = re.compile(
    r"<(?:command-|local-command-|task-notification|bash-|teammate-message)|\[Request interrupted by user"
    r"|Caveat: The messages below|This session is being continued from|Stop hook feedback|/[\w:-]+$"
    r"|\w+(?::\w+)? hook (?:success|additional context)"
)
_INJECTED = re.compile(
    rf"{re.escape(HEADING)}.*(?:\n+(?:## |- |\().*)*|^Recall: .*#\d.*"
    r"|<system-reminder>(?s:.*?)(?:</system-reminder>|\Z)",
    re.MULTILINE,
)
# A short announcement of the next step. One that gives a reason is kept.
_NARRATION = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|good|great|perfect|now|next|first)[,.!]? )*(?:let me|let's|i'll|i will|i'm going to) "
    r"(?!.*(?:because|since|instead|[.!] \w)).{0,160}$|no response requested\.$"
)
_TEST_RUN = re.compile(
    r"(?:^|[;&|(\n])\s*(?:(?:\w+=\S*|timeout \S+|time|npx|bunx|(?:uv|poetry|pipenv) run|bundle exec|\S*python\S* -m) )*"
    r"\S*?\b(?:pytest|unittest|tox|jest|vitest|mocha|rspec|phpunit|ctest|scripts/test"
    r"|(?:npm|pnpm|yarn|bun|deno|cargo|go|make|just|mvn|gradlew?|dotnet|mix|swift|playwright)(?: run)? test)\b"
)
_FAILURE = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|\bFAIL(?:ED|URE)?\b|(?:Failures|Errors|[Ff]ailed): +[1-9]"
    r"|[Ee]xit code [1-9]|npm ERR!|^not ok |# fail [1-9]",
    re.MULTILINE,
)
# A pipe hides the exit code, so a pass has to be said.
_SUCCESS = re.compile(r"(?i)\bpass(?:ed|ing)?\b|^ok\b|result: ok|\b0 failures|build success", re.MULTILINE)
_EDITS = ("Edit", "Write", "MultiEdit", "NotebookEdit")


@dataclass
class State:
    """What one record leaves for the next. It is saved with the place in the file, and holds no text."""

    session: str = ""
    turn: str = ""
    tests: str | None = None
    test_calls: list[str] = field(default_factory=list)
    folder_at: int = 0
    """In Codex's file, the place of the last line that named the working folder, which it does only once a turn."""
    queued: list[str] = field(default_factory=list)
    """Digests of prompts typed in mid-turn, which may come again as records of their own."""


@dataclass(frozen=True)
class Said:
    uid: str
    speaker: str
    text: str


def extract(record: Record, state: State, mask: Callable[[str], str], *, of_subagent: bool) -> Said | None:
    kind, content = record.get("type"), records.content_blocks(record)
    by_subagent = of_subagent or bool(record.get("isSidechain"))
    if kind == "assistant":
        _note_calls(content, state)
        if record.get("isApiErrorMessage") or records.part(record, "message").get("model") == "<synthetic>":
            return None
        text = _cleaned([text for text in records.block_texts(content) if not _NARRATION.match(text.strip())], mask)
        return _said(record, state, SUBAGENT if by_subagent else AGENT, text)
    if kind == "user" and (results := [block for block in content if block.get("type") == "tool_result"]):
        _note_results(results, state)
        return None
    if by_subagent or not (text := _cleaned(_typed(record, content), mask)):
        return None
    digest = _digest(text)
    if kind == "attachment":
        state.queued = [*state.queued[-_REMEMBERED:], digest]
    elif digest in state.queued:
        state.queued.remove(digest)
        return None
    return _said(record, state, PERSON, text)


def _said(record: Record, state: State, speaker: str, text: str) -> Said | None:
    if not text:
        return None
    uid = records.word(record, "uuid") or _digest(f"{state.session} {records.word(record, 'timestamp')} {text}")
    if speaker == PERSON or not state.turn:
        state.turn = uid
    return Said(uid, speaker, text)


def _typed(record: Record, content: list[Record]) -> list[str]:
    if record.get("type") == "attachment":
        record = records.part(record, "attachment")
        if (record.get("type"), record.get("commandMode", "prompt")) != ("queued_command", "prompt"):
            return []
        content = records.blocks(record.get("prompt"))
    elif record.get("type") != "user":
        return []
    if record.get("isMeta") or record.get("isCompactSummary") or record.get("promptSource") == "system":
        return []
    if records.part(record, "origin").get("kind", "human") != "human":
        return []
    own = (statements.without_tagged(text) for text in records.block_texts(content) if not _HARNESS.match(text.strip()))
    return [text for text in own if not _HARNESS.match(text.strip())]


def _cleaned(texts: list[str], mask: Callable[[str], str]) -> str:
    """Join, clean, mask and shorten texts. A cut before masking could leave half a key that no pattern knows."""
    text = _INJECTED.sub("", _ends("\n\n".join(texts), 10 * TEXT_CHARS))
    text = text.replace("\0", "").replace("\r\n", "\n").encode(errors="replace").decode().strip()
    return _ends(mask(text), TEXT_CHARS) if text else ""


def _ends(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[: size // 2]}\n[…]\n{text[-size // 2 :]}"


def _note_calls(content: list[Record], state: State) -> None:
    for block in content:
        if block.get("type") != "tool_use":
            continue
        command = records.part(block, "input").get("command")
        if isinstance(command, str) and _TEST_RUN.search(command[:1000]):
            state.test_calls = [*state.test_calls[-_REMEMBERED:], records.word(block, "id")]
        elif block.get("name") in _EDITS and state.tests == PASSED:
            state.tests = None


def _note_results(results: list[Record], state: State) -> None:
    for result in results:
        if (call := records.word(result, "tool_use_id")) in state.test_calls:
            state.test_calls.remove(call)
            output = _ends("\n".join(records.block_texts(records.blocks(result.get("content")))), 8000)
            failed = result.get("is_error") or _FAILURE.search(output)
            state.tests = FAILED if failed else PASSED if _SUCCESS.search(output) else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
