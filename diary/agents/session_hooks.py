"""The hooks for an agent session's start, prompts and end. Whatever goes wrong, they let the agent go on.

A server that does not connect within 2 seconds counts as down.
"""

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
from diary.agents.secret_hook import own_secret
from diary.memory.workspace import Workspace, locate

AGENTS = ("claude", "codex", "cursor", "copilot")
# It gives up once it has only waited for this long, or has run for that long in all: on a busy machine, work is slow.
IDLE_SECONDS, DEADLINE_SECONDS = 6, 25
# A server reads no more of a prompt. Capture is imported only for a longer one.
PROMPT_CHARS = 10_000

_EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit"}


def run(name: str, words: list[str], read_event: Callable[[], Json | None]) -> None:
    event: Json = {}
    said_ns = time.time_ns()

    def report(problem: str, temporary: bool = True) -> None:
        """Print a problem, and tell the person in the session if their rule is not saved: nobody reads stderr."""
        with suppress(Exception):
            print(f"recall: {problem}", file=sys.stderr, flush=True)
            if name == "prompt" and _prompt(event):
                _print(_output(name, _agent(event), _unsaved(event, said_ns, problem, temporary)))

    _thread.start_new_thread(_give_up, (report,))
    try:
        if words and (len(words) != 2 or words[0] != "--agent" or words[1] not in AGENTS):
            raise relay.Refusal(f"This hook takes only --agent, with one of {', '.join(AGENTS)}.")
        if (given := read_event()) is None:
            return
        event |= given
        _print(_output(name, words[1] if words else _agent(event), _ask(name, event, said_ns)))
    except relay.Failure as error:
        report(str(error), temporary=not isinstance(error, relay.Refusal))
    except (Exception, KeyboardInterrupt) as error:
        # Only the kind: a message may hold the prompt.
        report(f"The hook failed inside ({type(error).__name__}), and added nothing.")


def _print(output: Json) -> None:
    if output:
        print(json.dumps(output), flush=True)


def _unsaved(event: Json, said_ns: int, problem: str, temporary: bool) -> Json:
    """Answer a prompt that Recall did not take. If the problem is temporary, queue the prompt's rules."""
    from diary.memory.capture import prompts

    secret = own_secret()
    rules, may_hold_rule = prompts.read(_masked(secret, _prompt(event)))
    notice = f"Recall: The rule in this prompt may not be saved, so say it again later. {problem}"
    if rules and temporary:
        with suppress(OSError):
            relay.queue_rules(relay.home_folder(), secret, _where(event)[0], [rule.text for rule in rules], said_ns)
            notice = f"Recall: The rule in this prompt is queued, and will be saved once Recall can take it. {problem}"
    return {"notice": notice if rules else "", "context": prompts.REQUEST if may_hold_rule and temporary else ""}


def _give_up(report: Callable[[str], None]) -> None:
    deadline, used = time.monotonic() + DEADLINE_SECONDS, time.process_time()
    patience = time.monotonic() + IDLE_SECONDS
    while time.monotonic() < min(patience, deadline):
        time.sleep(0.5)
        before, used = used, time.process_time()
        if used - before > 0.01:
            patience = time.monotonic() + IDLE_SECONDS
    report("The hook gave up waiting, and added nothing.")
    os._exit(0)


def _agent(event: Json) -> str:
    """Tell the agent by its event's fields, since Cursor and Copilot also run the hooks in Claude Code's settings."""
    return "cursor" if "conversation_id" in event else "copilot" if "sessionId" in event else "claude"


def _where(event: Json) -> tuple[Json, Workspace]:
    roots = event.get("workspace_roots")
    folders = event | {"root": roots[0] if isinstance(roots, list) and roots else ""}
    here = locate(_text(folders, "cwd", "root").replace("\0", "") or ".")
    return {"workspace": here.name, "session": _text(event, "session_id", "conversation_id", "sessionId")}, here


def _ask(name: str, event: Json, said_ns: int) -> Json:
    secret = own_secret()
    body, here = _where(event)
    if name == "start":
        body |= {"source": _text(event, "source"), "scan": True}
    elif name == "prompt":
        if not (prompt := _prompt(event)):
            return {}
        body |= {"prompt": _shortened(_masked(secret, prompt)), "scan": True}
    with relay.Relay(secret) as recall:
        notices = _hand_in_queued(recall, secret)
        answer = recall.ask(name, body)
        if answer.get("scan"):
            from diary.memory.repo_scan import scan

            try:
                answer = recall.ask(name, body | {"scan": [vars(finding) for finding in scan(here.root)[0]]})
            except (relay.Failure, OSError):
                # A repo that cannot be scanned still has its rules.
                answer = recall.ask(name, body | {"scan": False})
    if cause := answer.get("unsaved"):
        answer["notice"] = _unsaved(event, said_ns, str(cause), True)["notice"]
    return answer | {"notice": "\n".join(str(each) for each in (*notices, answer.get("notice")) if each)}


def _hand_in_queued(recall: relay.Relay, secret: str) -> list[object]:
    """Send the queued rules, and return the notices. A file goes once its rule is saved; a repeat counts once."""
    notices = []
    for file, body in relay.queued_rules(relay.home_folder(), secret):
        with suppress(relay.Refusal):
            # With the memory switched off, the answer is empty.
            if (answer := recall.ask("prompt", body)).get("unsaved", True):
                break
            file.unlink(missing_ok=True)
            notices.append(answer.get("notice"))
    return notices


def _masked(secret: str, prompt: str) -> str:
    return prompt.replace(secret, "[masked]") if len(secret) > 7 else prompt


def _prompt(event: Json) -> str:
    """Return the person's prompt. Empty inside a subagent, where the prompt is another agent's."""
    return "" if event.get("agent_id") else _text(event, "prompt").strip()


def _text(event: Json, *names: str) -> str:
    found = next((value for name in names if isinstance(value := event.get(name), str) and value), "")
    return found.encode(errors="replace").decode()


def _shortened(prompt: str) -> str:
    if len(prompt) <= PROMPT_CHARS:
        return prompt
    from diary.memory.capture import prompts

    return prompts.shortened(prompt)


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
