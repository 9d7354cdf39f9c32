"""The hooks for an agent session's start, prompts and end. Whatever goes wrong, they let the agent go on."""

from __future__ import annotations

import _thread
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from diary.agents import relay
from diary.agents.relay import Json
from diary.agents.secret import own_secret
from diary.memory.workspace import locate

AGENTS = ("claude", "codex", "cursor", "copilot")
# It gives up once it has only waited for this long, or has run for that long in all: on a busy machine, work is slow.
IDLE_SECONDS, DEADLINE_SECONDS = 6, 25
# A server reads no more of a prompt. Capture is imported only for a longer one.
PROMPT_CHARS = 10_000

_EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit"}


def run(name: str, words: list[str], read_event: Callable[[], Json | None]) -> None:
    event: Json = {}
    _thread.start_new_thread(_give_up, (name, event))
    try:
        if words and (len(words) != 2 or words[0] != "--agent" or words[1] not in AGENTS):
            raise relay.Failure(f"This hook takes only --agent, with one of {', '.join(AGENTS)}.")
        if (given := read_event()) is None:
            return
        event |= given
        if output := _output(name, words[1] if words else _agent(event), _ask(name, event)):
            print(json.dumps(output), flush=True)
    except relay.Failure as error:
        _report(str(error), name, event)
    except (Exception, KeyboardInterrupt) as error:
        # Only the kind: a message may hold the prompt.
        _report(f"The hook failed inside ({type(error).__name__}), and added nothing.", name, event)


def _report(trouble: str, name: str, event: Json) -> None:
    """Nobody reads a hook's stderr, so a person whose rule is lost is told in the session."""
    with suppress(Exception):
        print(f"recall: {trouble}", file=sys.stderr, flush=True)
        if name == "prompt" and _agent(event) == "claude" and (prompt := _prompt(event)):
            from diary.memory.capture import statements

            if any(said.explicit for said in statements.in_prompt(prompt)):
                notice = f"Recall: The rule in this prompt may not be saved, so say it again later. {trouble}"
                print(json.dumps({"systemMessage": notice}), flush=True)


def _give_up(name: str, event: Json) -> None:
    deadline, used = time.monotonic() + DEADLINE_SECONDS, time.process_time()
    patience = time.monotonic() + IDLE_SECONDS
    while time.monotonic() < min(patience, deadline):
        time.sleep(0.5)
        before, used = used, time.process_time()
        if used - before > 0.01:
            patience = time.monotonic() + IDLE_SECONDS
    _report("The hook gave up waiting, and added nothing.", name, event)
    os._exit(0)


def _agent(event: Json) -> str:
    """Cursor and Copilot also run the hooks in Claude Code's settings, with input of their own."""
    return "cursor" if "conversation_id" in event else "copilot" if "sessionId" in event else "claude"


def _ask(name: str, event: Json) -> Json:
    secret = own_secret()
    roots = event.get("workspace_roots")
    folders = event | {"root": roots[0] if isinstance(roots, list) and roots else ""}
    here = locate(_text(folders, "cwd", "root").replace("\0", "") or ".")
    body: Json = {"workspace": here.name, "session": _text(event, "session_id", "conversation_id", "sessionId")}
    if name == "start":
        body |= {"source": _text(event, "source"), "scan": True}
    elif name == "prompt":
        if not (prompt := _prompt(event)):
            return {}
        body |= {"prompt": _shortened(prompt.replace(secret, "[masked]") if len(secret) > 7 else prompt), "scan": True}
    with relay.Relay(secret) as recall:
        answer = recall.ask(name, body)
        if answer.get("scan"):
            from diary.memory.scanning.scan import scan

            try:
                answer = recall.ask(name, body | {"scan": [vars(finding) for finding in scan(here.root)]})
            except (relay.Failure, OSError):
                # A repo that cannot be scanned still has its rules.
                answer = recall.ask(name, body | {"scan": False})
    return answer


def _prompt(event: Json) -> str:
    """Inside a subagent, the prompt is another agent's and not the person's."""
    return "" if event.get("agent_id") else _text(event, "prompt").strip()


def _text(event: Json, *names: str) -> str:
    found = next((value for name in names if isinstance(value := event.get(name), str) and value), "")
    return found.encode(errors="replace").decode()


def _shortened(prompt: str) -> str:
    if len(prompt) <= PROMPT_CHARS:
        return prompt
    from diary.memory.capture import statements

    return statements.shortened(prompt)


def _output(name: str, agent: str, answer: Json) -> Json:
    context, notice = answer.get("context"), answer.get("notice")
    if agent in ("cursor", "copilot"):
        # Neither takes context with a prompt.
        key = "additional_context" if agent == "cursor" else "additionalContext"
        return {key: context} if context and name == "start" else {}
    output: Json = {"systemMessage": notice} if notice else {}
    if context and name in _EVENTS:
        output["hookSpecificOutput"] = {"hookEventName": _EVENTS[name], "additionalContext": context}
    return output
