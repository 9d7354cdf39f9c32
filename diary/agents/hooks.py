"""`recall hook NAME`: an event as JSON on stdin, and perhaps an answer on stdout.

It never exits with 2, as argument parsers do, since that blocks the agent's action. Any other failure shows a notice.
"""

import json
import sys

from diary.agents import pre_tool

HOOKS = {"pre-tool": pre_tool.answer}


def run(name: str, arguments: list[str]) -> int:
    if name not in HOOKS:
        return _fail(f"There is no such hook. The hooks are: {', '.join(HOOKS)}.")
    words = [word for argument in arguments for word in argument.split("=", 1)]
    if len(words) % 2 or any(option != "--server" for option in words[::2]):
        return _fail("A hook takes only --server NAME.")
    try:
        event = json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        print("recall: A hook reads one JSON object on stdin. Nothing was changed.", file=sys.stderr)
        return 0
    if answer := HOOKS[name](event, words[1::2]):
        print(json.dumps(answer))
    return 0


def _fail(message: str) -> int:
    print(f"recall: {message}", file=sys.stderr)
    return 1
