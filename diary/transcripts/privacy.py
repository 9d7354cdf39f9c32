"""Whether an agent session may have seen what coding agents may not. Without proof that it has not, it has.

The proof that a call was at the coding level is the coding secret in it, or the activity log of
`recall serve --coding`. A call over HTTP with only a key has neither. After `/clear` the log names the old session, so
it proves nothing.
"""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, lru_cache

from sqlalchemy import or_, select

from diary import environment
from diary.access import activity as log
from diary.access import gate
from diary.access.caller import CODING, Level
from diary.config import Config
from diary.home import Home
from diary.memory.masking import MASK, mask
from diary.store.tables import activity, memories, transcript_sessions
from diary.transcripts import consent, files, records
from diary.transcripts.files import Record

SHORTEST = 6

_WORD = re.compile(r"[^\s\"'`=:,;()<>\[\]{}*]{6,200}")
_QUOTED = re.compile(r"(?=[\"'`]([^\"'`\n]{6,200})[\"'`])")
# Argon2 is too slow to try on every word.
_NAMED = re.compile(r"(?i)(?:secret|passphrase)(?: is |[\"']? ?[:=] ?)(?:[\"'`]([^\"'`\n]{6,200})|(\S{6,200}))")

PRIVILEGED = "it used Recall above the coding level"
UNKNOWN = "it used Recall at a level that cannot be told"
COMMAND = "it ran the recall command, or read Recall's files"
TRANSCRIPTS = "it read other agent sessions' transcripts"

_GROCERY_TOOLS = (f"rohlik_{name}" for name in ("account", "cart", "checkout", "delivery", "orders", "search"))
DIARY_TOOLS = ("diary", "diary_search", "diary_day", "diary_facts", "diary_show", "health", *_GROCERY_TOOLS)
MEMORY_TOOLS = ("memory", "memory_search")
# A call is written down before it runs, and may wait this long for the person's permission.
PERMISSION_WAIT = timedelta(minutes=10)
# A server writes its log a moment after it has answered.
LOG_SECONDS = 2.0

_TOOLS = "|".join(DIARY_TOOLS + MEMORY_TOOLS)
# A gateway puts a server's name before a tool's. Others have a `cluster_health` or a `save_memory` of their own.
_PREFIX = r"(?:[\w.-]{0,100}(?:recall[_.:/-]{1,2}|__|[_.:/-](?=diary|rohlik_)))?"
_TOOL = re.compile(rf"(?i)(?:mcp__(.*)__)?{_PREFIX}({_TOOLS})")
_MENTION = re.compile(rf"(?i)mcp__[\w-]{{1,100}}__{_PREFIX}(?:{_TOOLS})\b|--- Entry #\d".encode())
_CALL = re.compile(rb'"(?:tool_use|function_call|custom_tool_call|McpToolCall)"')
# Where a gateway with one tool for all is told which to call.
_FORWARDED = ("name", "tool", "tool_name", "toolName")
_HEADINGS = (b"--- Entry #", b"--- Memory #", b"--- Past work #", b"--- Item #")
_MARKED = re.compile(rb"(?:\\n\(|[;,] )restricted[;,)]")
_COMMANDS = (
    "search|day|write|export|import|memory|transcripts|health|cycle|migraine|fitbit|activity|backup|restore|restrict"
    "|trash|secret|scope|key|web|serve|hook|weather|rohlik|facts|agenda|remind|count|review|tags|append|replace"
    "|retag|redate|init|attach"
)
# A bracket stays with what is before it, since `recall(` calls a function.
_NEXT_COMMAND = re.compile(r"[;&|`\n]|(?<=\()|<bash-input>")
_PROGRAM = re.compile(r"[\"']?(?:\S*[/\\])?recall(?:\.exe)?[\"']?(?![^)<])")
_SUBCOMMAND = re.compile(rf"(?<![\w-])recall(?:-diary\S{{0,20}}|\.exe)?[\"')`]{{0,2}}\s+(?:{_COMMANDS})\b|-m\s+diary\b")
_CLIENT = re.compile(r"\b(?:curl|wget|xh|httpx|requests|fetch|mcp-cli|mcporter|inspector|fastmcp|claude)\b")
_ASKS_RECALL = re.compile(
    r"\bdiary(?:_search|_day|_facts)?\b|recall[_./]+(?:health|memory)|name\W{1,8}(?:health|memory)|"
    r"/api/v1/(?:memory|health|agenda)/"
)
# Claude Code notes each hook that it ran. Recall's own never answer above the coding level, or a scope's.
_OWN_HOOK = re.compile(r"[^;&|`\n]*recall(?:\.exe)?[\"']?(?:\s+hook\s[^;&|`\n]*)?")
# A repo's own `.recall/context.md` is a pack, which any coding agent may read.
_OWN_FILES = r"(?<!\w)\.recall(?![/\\]+(?:context\.md|\.gitignore))\b|recall\.(?:db|jsonl)\b|RECALL_HOME"
_USUAL_ROOTS = r"\.claude[/\\]+projects|\.codex[/\\]+(?:sessions|archived_sessions|history\.jsonl|thread_history)"
_PATH_ARGUMENTS = ("command", "file_path", "path", "pattern", "glob", "notebook_path", "filename")


class Masker:
    """Masks keys, and Recall's own secrets too. Those have no shape, so words are checked against their hashes."""

    def __init__(self, config: Config) -> None:
        stored = [*config.secret_hashes, *filter(None, [config.o_auth_passphrase_hash])]
        self._fast = {each for each in stored if not each.startswith("$")}
        slow = [each for each in stored if each.startswith("$")]
        self._is_slow = lru_cache(4096)(lambda word: any(gate.matches(word, each) for each in slow)) if slow else None
        self._known: set[str] = set()
        for secret in environment.secrets_to_mask():
            self.learn(secret.strip())
        self.learn(config.rohlik_password or "")

    def learn(self, secret: str) -> None:
        if len(secret) >= SHORTEST:
            self._known.add(secret)

    def __call__(self, text: str) -> str:
        if self._fast:
            words = {*text.split(), *_WORD.findall(text), *_QUOTED.findall(text)}
            for word in words | {word.rstrip(".!?") for word in words}:
                if len(word) >= SHORTEST and gate.sha256(word) in self._fast:
                    self._known.add(word)
        if self._is_slow:
            named = [quoted or bare.rstrip(".,;!?") for quoted, bare in _NAMED.findall(text)[:5]]
            self._known.update(filter(self._is_slow, named))
        for secret in sorted(self._known, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return mask(text)


@dataclass(frozen=True)
class Verdict:
    reason: str | None = None
    """Why the session is restricted."""
    wait_at: int | None = None
    """The place of a call that has not run yet, so that its level cannot be in the log. Read no further for now."""


@dataclass(frozen=True)
class _Call:
    place: int
    id: bytes
    server: str
    tool: str
    at: datetime | None
    sessions: tuple[str, ...]


class Classifier:
    """Decides which sessions are restricted, during one pass over the transcripts."""

    def __init__(self, home: Home, masker: Masker) -> None:
        self._home, self._masker = home, masker
        self._holder = lru_cache(256)(home.gate.holder)
        own = (re.escape(str(path.absolute())) for path in (home.config_file.folder, home.db.path))
        self._own_files = re.compile("|".join([_OWN_FILES, *(rf"{path}(?![\w.-])" for path in own)]))
        roots = "|".join([_USUAL_ROOTS, *(re.escape(str(root)) for root in consent.folders(home.db))])
        # The agent's own notes are kept there too.
        self._transcripts = re.compile(rf"(?:{roots})(?![/\\]+[^/\\]+[/\\]+memory\b)")

    def classify(self, lines: Iterable[tuple[bytes, int]], start: int, session: str, modified: float) -> Verdict:
        """Decide whether these lines restrict their session. It always reads to the end, to learn every secret."""
        reason = PRIVILEGED if log.session_key(session) in self._logged_above_coding else None
        unproven: list[_Call] = []
        answered: set[_Call] = set()
        last = start
        for line, end in lines:
            # One line of Codex's can give several records.
            if end != last:
                start, last = last, end
            answered.update(call for call in unproven[-10:] if call.id in line or b'"text"' in line)
            if b"--- " in line and any(heading in line for heading in _HEADINGS) and _MARKED.search(line):
                reason = reason or PRIVILEGED
            whole = line.startswith(b"{") and line.endswith((b"}\n", b"}\r\n"))
            if not whole or b'tool_use"' in line or b'"tool_result"' not in line:
                for found in self._findings(line, start, session):
                    if isinstance(found, _Call):
                        unproven.append(found)
                    else:
                        reason = reason or found
        return Verdict(reason) if reason else self._by_the_log(unproven, answered, modified)

    def _findings(self, line: bytes, place: int, session: str) -> Iterator[str | _Call]:
        record = files.parsed(line)
        if record is None:
            if _MENTION.search(line) or (_CALL.search(line) and b"recall" in line):
                yield UNKNOWN
            return
        content = records.content_blocks(record)
        typed = [{"command": text} for text in records.block_texts(content) if text.startswith("<bash-input>")]
        calls = [block for block in content if block.get("type") == "tool_use"]
        inputs = [*typed, *(records.part(call, "input") for call in calls)]
        if not _is_own_hook(attached := records.part(record, "attachment")):
            inputs.append(attached)
        if any(map(self._reaches_recall, inputs)):
            yield COMMAND
        if any(self._reads_transcripts(arguments, session) for arguments in inputs):
            yield TRANSCRIPTS
        for call in calls:
            name, arguments = records.word(call, "name"), records.part(call, "input")
            if not (named := _TOOL.fullmatch(name)):
                if name.startswith("mcp__") and any(_TOOL.fullmatch(records.word(arguments, k)) for k in _FORWARDED):
                    yield UNKNOWN
                continue
            tool, at = named[2].lower(), records.moment(record)
            secret = str(arguments.get("secret") or "")
            self._masker.learn(secret)
            holder = self._holder(secret) if secret else None
            if holder == CODING or (tool in MEMORY_TOOLS and not self._could_reach_hidden(arguments, at)):
                continue
            sessions = session, records.word(record, "sessionId")
            number = records.word(call, "id").encode()
            yield PRIVILEGED if holder else _Call(place, number, named[1] or "", tool, at, sessions)

    def _reaches_recall(self, arguments: Record) -> bool:
        for name in _PATH_ARGUMENTS:
            if isinstance(value := arguments.get(name), str):
                may_run = name == "command" and ("recall" in value or "diary" in value)
                if self._own_files.search(value) or (may_run and _runs_recall(value)):
                    return True
                if name == "command" and _CLIENT.search(value) and _ASKS_RECALL.search(value):
                    return True
        return False

    def _reads_transcripts(self, arguments: Record, session: str) -> bool:
        """Whether a call reads others' transcripts. One that it names joins the session's family instead."""
        places = (value for name in _PATH_ARGUMENTS if isinstance(value := arguments.get(name), str))
        return any(
            self._transcripts.search(place) and session not in place and not records.TRANSCRIPT.search(place)
            for place in places
        )

    def _could_reach_hidden(self, arguments: Record, at: datetime | None) -> bool:
        if arguments.get("restricted") or arguments.get("scope"):
            return True
        if arguments.get("action") == "compile":
            return False
        hidden = select(memories.c.id).where(memories.c.restricted | memories.c.scope.is_not(None))
        past = select(transcript_sessions.c.id).where(transcript_sessions.c.restricted_at <= (at or self._home.clock()))
        with self._home.db.read() as conn:
            return bool(conn.scalar(select(hidden.exists() | past.exists())))

    def _by_the_log(self, unproven: list[_Call], answered: set[_Call], modified: float) -> Verdict:
        # The log names no server, so one's row could vouch for another's call.
        if len({(call.server, call.tool) for call in unproven}) > len({call.tool for call in unproven}):
            return Verdict(UNKNOWN)
        for call in unproven:
            if self._logged_as_coding(call):
                continue
            if call not in answered and call.at and abs(self._home.clock() - call.at) < PERMISSION_WAIT:
                return Verdict(wait_at=call.place)
            if call.at and abs(self._home.clock() - call.at) < PERMISSION_WAIT:
                time.sleep(min(max(modified + LOG_SECONDS - time.time(), 0), LOG_SECONDS))
            if not self._logged_as_coding(call):
                return Verdict(UNKNOWN)
        return Verdict()

    def _logged_as_coding(self, call: _Call) -> bool:
        """Whether the log has this call at the coding level, and no HTTP call above it, which could be this one."""
        if call.at is None or call.server.lower().startswith("claude_ai_"):
            return False
        keys = {log.session_key(name) for name in call.sessions if name}
        then = activity.c.at.between(call.at - timedelta(seconds=LOG_SECONDS), call.at + PERMISSION_WAIT)
        asked = select(*activity.c["door", "session", "level"]).where(then, activity.c.name == call.tool)
        with self._home.db.read() as conn:
            rows = conn.execute(asked).all()
        own = [row for row in rows if row.door == "stdio" and row.session in keys]
        over_http = [row for row in rows if row.door == "http"]
        return bool(own) and all(row.level in (Level.CODING.value, None) for row in own + over_http)

    @cached_property
    def _logged_above_coding(self) -> set[str]:
        """The sessions that the log has above the coding level, even by a script's command or a hook's secret."""
        privileged = activity.c.level == Level.PRIVILEGED.value
        above = or_(
            activity.c.level == Level.SCOPED.value,
            privileged & ((activity.c.door == "command") | activity.c.name.in_(DIARY_TOOLS)),
        )
        keys = select(activity.c.session).where(activity.c.session.is_not(None), above).distinct()
        with self._home.db.read() as conn:
            return set(conn.scalars(keys))


def _is_own_hook(attachment: Record) -> bool:
    is_hook = "hook" in records.word(attachment, "type")
    return is_hook and bool(_OWN_HOOK.fullmatch(records.word(attachment, "command")))


def _runs_recall(command: str) -> bool:
    """Whether a shell command runs `recall`. It goes word by word, since one pattern would take quadratic time."""
    begins = True
    for word in re.findall(r"\n|\S+", command):
        pieces = _NEXT_COMMAND.split(word)[not begins :]
        if any(map(_PROGRAM.match, pieces)):
            return True
        begins = pieces[-1:] == [""] or any(re.match(r"\w+=", piece) for piece in pieces)
    return bool(_SUBCOMMAND.search(command))
