"""How long `recall hook pre-tool` takes, against a Python that does nothing."""

import json
import statistics
import subprocess
import sys
import time

from common import RECALL, scratch

RUNS = 200
LIMIT = 3
EVENT = {"hook_event_name": "PreToolUse", "tool_name": "mcp__recall__diary", "tool_input": {"content": "word " * 200}}


def timed(command: list[str], env: dict[str, str]) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(EVENT), env=env, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stdout


def main() -> None:
    with scratch() as home:
        (home.folder / ".recall-secret").write_text("the-secret\n")
        commands = [sys.executable, "-c", "pass"], [RECALL, "hook", "pre-tool"]
        idle, hook = zip(*([timed(command, home.env) for command in commands] for _ in range(RUNS)), strict=True)
    if not all("the-secret" in output for _, output in hook):
        sys.exit("The hook did not add the secret.")
    base, took = (statistics.median(seconds for seconds, _ in runs) for runs in (idle, hook))
    print(
        f"python -c pass {base * 1000:.1f} ms, the hook {took * 1000:.1f} ms: {took / base:.2f} times (limit {LIMIT})"
    )
    sys.exit(took / base > LIMIT)


if __name__ == "__main__":
    main()
