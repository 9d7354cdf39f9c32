"""`recall hook NAME`: an event as JSON on stdin, and perhaps an answer on stdout.

It never exits with 2, as argument parsers do, since that blocks the agent's action.
"""

import json
import sys

from diary.agents import secret_hook

SESSION_HOOKS = ("start", "prompt", "end")
# As `limits.INPUT_BYTES`, whose imports a hook has no time for.
EVENT_BYTES = 8_000_000


def run(name: str, arguments: list[str]) -> int:
    words = [word for argument in arguments for word in argument.split("=", 1)]
    if name in SESSION_HOOKS:
        from diary.agents import session_hooks

        session_hooks.run(name, words, _event)
        return 0
    if name != "pre-tool":
        return _fail(f"There is no such hook. The hooks are: pre-tool, {', '.join(SESSION_HOOKS)}.")
    if len(words) % 2 or any(option != "--server" for option in words[::2]):
        return _fail("A hook takes only --server NAME.")
    if (event := _event()) is not None and (answer := secret_hook.answer(event, words[1::2])):
        print(json.dumps(answer))
    return 0


def _event() -> dict[str, object] | None:
    data = sys.stdin.buffer.read(EVENT_BYTES + 1)
    if len(data) > EVENT_BYTES:
        _fail(f"The hook's input is over the limit of {EVENT_BYTES // 10**6} MB. Nothing was changed.")
        return None
    try:
        event = json.loads(data)
    except (ValueError, RecursionError):
        event = None
    if isinstance(event, dict):
        return event
    _fail("A hook reads one JSON object on stdin. Nothing was changed.")
    return None


def _fail(message: str) -> int:
    print(f"recall: {message}", file=sys.stderr)
    return 1
