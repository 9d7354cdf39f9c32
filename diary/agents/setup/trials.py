"""Really starts the server and a hook, as an agent would."""

import json
import os
import subprocess
import tempfile
import time
from typing import TextIO

import anyio
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client

from diary.agents.session_hooks import DEADLINE_SECONDS
from diary.agents.setup import probe
from diary.agents.setup.checks import Check, State
from diary.agents.setup.launch import SERVE, Launch
from diary.words import counted, one_line

SECONDS = 60


def server(launch: Launch, refused: State = "fail") -> Check:
    """`refused` is what it means if it runs but turns the call down."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            tools, refusal = anyio.run(_converse, launch, errors)
        except Exception as error:  # the client wraps whatever went wrong in task groups
            errors.seek(0)
            return Check("server", "fail", f"It did not start: {_last_line(errors.read()) or type(error).__name__}")
    words = f"It started, with {counted(len(tools), 'tool')}: {', '.join(tools)}."
    if refusal and refused != "ok":
        return Check("server", refused, f"{words} An agent's call got: {refusal}")
    return Check("server", "ok", words)


def hook(launch: Launch, refused: State = "fail") -> Check:
    """In an empty folder, so that it scans no repository. A hook exits with 0, and tells of trouble on stderr."""
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as empty:
        event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "recall-doctor", "cwd": empty}
        try:
            done = subprocess.run(
                [launch.program, "hook", "start"],
                input=json.dumps(event),
                env=_environment(launch),
                cwd=empty,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            return Check("hook", "fail", f"`recall hook start` did not end in {SECONDS} seconds.")
    if done.returncode or done.stderr.strip():
        # On a busy machine a sound hook gives up too.
        state: State = "fail" if done.returncode else "warn" if time.monotonic() - began > DEADLINE_SECONDS else refused
        return Check("hook", state, f"`recall hook start` said: {_last_line(done.stderr) or done.returncode}")
    return Check("hook", "ok", "`recall hook start` ran.")


async def _converse(launch: Launch, errors: TextIO) -> tuple[list[str], str | None]:
    start = StdioServerParameters(command=launch.program, args=list(SERVE), env=_environment(launch))
    with anyio.fail_after(SECONDS):
        async with Client(stdio_client(start, errlog=errors), mode="legacy") as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            call = probe.level_probe(tools)
            result = await client.call_tool(*call) if call else None
    if result and result.is_error:
        return tools, " ".join(block.text for block in result.content if isinstance(block, types.TextContent))
    return tools, None


def _environment(launch: Launch) -> dict[str, str]:
    # A check should not begin a download that it then cuts short.
    return os.environ | launch.environment | {"HF_HUB_OFFLINE": "1"}


def _last_line(text: str) -> str:
    return one_line("".join(text.strip().splitlines()[-1:]).removeprefix("recall: "), 300)
