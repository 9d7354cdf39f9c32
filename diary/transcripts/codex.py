"""Turns the lines of a Codex rollout into Claude Code's records, which the rest of this package reads.

Codex writes most things twice: as an item of the model's conversation, and as an event for its own screen. Speech is
taken from the events, which have none of the context that it adds to a prompt. Calls are taken from both: only an event
shows what a script called, and older versions write few events.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from diary.transcripts import files
from diary.transcripts.files import Record
from diary.transcripts.records import blocks, moment, part, word

# The editor extension puts the open files and the selection before the prompt.
_REQUEST = "## My request for Codex:"
_FAILED = re.compile(r'(?:exited with code|"exit_code":) ?[1-9]')
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_MCP_TOOL = re.compile(r"\bmcp__\w{1,100}")


@dataclass(frozen=True)
class Thread:
    """What a rollout's `session_meta` says."""

    session: str = ""
    """For a subagent, the session that it works for."""
    branch: str = ""
    of_subagent: bool = False
    is_errand: bool = False
    """Codex's own, such as the review of an approval. Its words are not about the person's work."""

    @classmethod
    def of(cls, opening: Iterable[Record]) -> Self:
        meta = next((part(record, "payload") for record in opening if record.get("type") == "session_meta"), {})
        kind = part(meta, "source").get("subagent")
        spawned = part(part(part(meta, "source"), "subagent"), "thread_spawn")
        session = word(meta, "session_id") or word(spawned, "parent_thread_id") or word(meta, "id")
        is_errand = bool(kind and not spawned and kind != "review") or "internal" in part(meta, "source")
        return cls(session, word(part(meta, "git"), "branch"), bool(kind) or is_errand, is_errand)

    def translated(self, line: bytes) -> list[bytes]:
        """Translate a line. One that is broken or unknown stays as it is: it may still show something restricted."""
        if (record := files.parsed(line)) is None:
            return [line]
        common = {"timestamp": word(record, "timestamp"), "gitBranch": self.branch, "isSidechain": self.of_subagent}
        return [json.dumps(common | each).encode() + b"\n" for each in self._records(record)] or [line]

    def _records(self, record: Record) -> Iterator[Record]:
        payload = part(record, "payload")
        match record.get("type"):
            case "session_meta":
                parent = word(payload, "forked_from_id")
                yield {
                    "cwd": word(payload, "cwd"),
                    "sessionId": word(payload, "id"),
                    "forkedFrom": {"sessionId": parent},
                    # A fork knows all that its parent did, but its file need not repeat any of it.
                    "isCompactSummary": bool(parent) and not self.of_subagent,
                }
            case "turn_context":
                yield {"cwd": word(payload, "cwd")}
            case "response_item":
                yield from _from_item(payload)
            case "event_msg":
                yield from self._from_event(payload, moment(record))

    def _from_event(self, event: Record, at: datetime | None) -> Iterator[Record]:
        item = part(event, "item") if event.get("type") == "item_completed" else event
        id = word(item, "id") or word(item, "call_id")
        said = _text(item.get("content") or item.get("message"))
        match word(item, "type"):
            case "UserMessage" | "user_message":
                yield _message("user", {"type": "text", "text": said.rpartition(_REQUEST)[2]}) | {"uuid": id}
            case "AgentMessage" | "agent_message" if not self.is_errand:
                yield _message("assistant", {"type": "text", "text": said}) | {"uuid": id}
            case "CommandExecution" | "exec_command_end":
                yield _call(id, "Bash", {"command": _command(item.get("command")), "path": word(item, "cwd")})
                yield _result(id, _text(item.get("aggregated_output")), failed=bool(item.get("exit_code")))
            case "FileChange" | "patch_apply_end":
                yield _call(id, "Edit", {"file_path": "\n".join(part(item, "changes"))})
            case "McpToolCall" | "mcp_tool_call_end":
                asked = part(item, "invocation") or item
                name = f"mcp__{word(asked, 'server')}__{word(asked, 'tool')}"
                yield _call(id, name, part(asked, "arguments")) | {"timestamp": _began(at, item)}
                result = part(item, "result")
                yield _result(id, _text((part(result, "Ok") or result).get("content")))


def _from_item(item: Record) -> Iterator[Record]:
    id, name = word(item, "call_id"), word(item, "name")
    match word(item, "type"):
        case "function_call":
            arguments = files.parsed(_text(item.get("arguments")).encode(errors="replace")) or {}
            if (namespace := word(item, "namespace")).startswith("mcp__"):
                name = f"{namespace.removesuffix('__')}__{name.lstrip('_')}"
            elif command := arguments.get("cmd") or arguments.get("command") or arguments.get("chars"):
                arguments |= {"command": _command(command), "path": word(arguments, "workdir")}
            yield _call(id, name, arguments)
        case "local_shell_call":
            yield _call(id, "Bash", {"command": _command(part(item, "action").get("command"))})
        case "custom_tool_call" if name == "apply_patch":
            yield _call(id, "Edit", {"file_path": "\n".join(_PATCHED.findall(_text(item.get("input"))))})
        case "custom_tool_call":
            # A script, which may run commands and call any tool that it names.
            script = _text(item.get("input"))
            yield _call("", name, {"command": script})
            yield from (_call(id, tool, {}) for tool in dict.fromkeys(_MCP_TOOL.findall(script)))
        case "function_call_output" | "custom_tool_call_output":
            output = _text(item.get("output"))
            yield _result(id, output, failed=bool(_FAILED.search(output)))


def _message(role: str, block: Record) -> Record:
    return {"type": role, "message": {"content": [block]}}


def _call(id: str, name: str, arguments: Record) -> Record:
    return _message("assistant", {"type": "tool_use", "id": id, "name": name, "input": arguments})


def _result(id: str, output: str, *, failed: bool = False) -> Record:
    return _message("user", {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed})


def _text(content: Any) -> str:
    return "\n\n".join(block["text"] for block in blocks(content) if isinstance(block.get("text"), str))


def _command(given: Any) -> str:
    """Make a command line of text or a list of words, without the shell that runs it."""
    if not isinstance(given, list):
        return _text(given)
    words = [*map(str, given)]
    return words[-1] if words[-2:-1] in (["-c"], ["-lc"], ["-Command"]) else " ".join(words)


def _began(ended: datetime | None, call: Record) -> str:
    """Work out when a call began, which is the time that the activity log has."""
    seconds = part(call, "duration").get("secs")
    took = timedelta(seconds=seconds + 1 if isinstance(seconds, int) and 0 <= seconds < 86_400 else 0)
    return (ended - took).astimezone(UTC).isoformat() if ended else ""
