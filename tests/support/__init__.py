"""What the tests drive Recall with: a real MCP client, the installed command, and a clock they can set."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from diary.mcp_tools.server import server_for
from diary.startup import open_home
from tests import forking

ROOT = Path(__file__).parent.parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
CLIENTS = ROOT / "tests" / "clients"
RECALL = str(Path(sys.executable).with_name("recall"))

OWNER, CODING, ORCHARD, MEADOW = "owner-secret", "coding-secret", "orchard-secret", "meadow-secret"


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


GUARDED = {
    "guardianSecretHash": sha256(OWNER),
    "codingSecretHash": sha256(CODING),
    "scopes": [{"name": "orchard", "secretHash": sha256(ORCHARD)}, {"name": "meadow", "secretHash": sha256(MEADOW)}],
}


def configure(folder, **keys):
    """Add keys to the folder's config."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "config.json"
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | keys))


class Clock:
    """Thursday 5 March 2026, 14:07 in Prague, until a test moves it."""

    def __init__(self):
        self.now = datetime(2026, 3, 5, 13, 7, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **delta):
        self.now += timedelta(**delta)


class Session:
    """The SDK's client, for tests that are not async."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def attempt(self, tool, /, **arguments):
        """Whether the call was accepted, and its reply."""
        result = self.portal.call(self.client.call_tool, tool, arguments)
        (block,) = result.content
        assert "Recall failed inside" not in block.text
        return not result.is_error, block.text

    def call(self, tool, /, **arguments):
        accepted, reply = self.attempt(tool, **arguments)
        assert accepted, reply
        return reply

    def refusal(self, tool, /, **arguments):
        accepted, reply = self.attempt(tool, **arguments)
        assert not accepted, reply
        return reply

    def write(self, content, **arguments):
        return int(re.search(r"Entry #(\d+)", self.call("diary", content=content, **arguments))[1])

    def get(self, id, **arguments):
        return self.call("diary", action="get", id=id, **arguments)

    def query(self, query, **arguments):
        return self.call("diary_search", action="query", query=query, **arguments)

    def find(self, query, **arguments):
        return ids(self.query(query, **arguments))


@contextmanager
def connect(target, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(target, **options)) as client:
        yield Session(portal, client)


@contextmanager
def in_process(folder, clock=None, own_secret=None):
    """A server in this process, without the indexing thread. `session.home` is its open home."""
    home = open_home(folder, clock or Clock())
    try:
        with connect(server_for(home, own_secret)) as session:
            session.home = home
            yield session
    finally:
        home.close()


@contextmanager
def over_stdio(log=None, mode="legacy", installed=False, **env):
    """A window of the `installed` script, or else a fork that is a whole server. Its stderr goes to the file `log`."""
    env = env if installed else {"RECALL_RESIDENT": "off"} | env
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log = log or scratch / "log"
        stack.callback(lambda: log.exists() and sys.stderr.write(log.read_text()))
        server = StdioServerParameters(command=RECALL, env=os.environ | env)
        if not installed:
            # The SDK's client starts its server itself, so it is given a relay to the fork's pipes.
            pipes = scratch / "in", scratch / "out"
            for pipe in pipes:
                os.mkfifo(pipe)
            stack.enter_context(forking.started([RECALL], server.env, [*pipes, log], timeout=120))
            relay = ["-c", 'cat "$1" & exec cat > "$0"', *map(str, pipes)]
            server = StdioServerParameters(command="/bin/sh", args=relay, env={"PATH": os.defpath})
        transport = stdio_client(server, errlog=stack.enter_context(log.open("a")))
        yield stack.enter_context(connect(transport, mode=mode))


def recall(*arguments, stdin="", fails=False, installed=False, **env):
    """Run the command, and check that it ends as expected and without a traceback.

    The installed script is started for a hook, whose imports are its own, and if `installed` or `env` asks for a new
    interpreter.
    """
    command = [RECALL, *map(str, arguments)]
    if installed or arguments[:1] == ("hook",) or any(name.startswith(("PYTHON", "LC_", "LANG")) for name in env):
        done = subprocess.run(command, input=stdin, env=os.environ | env, capture_output=True, text=True, timeout=120)
    else:
        done = forking.run(command, stdin, os.environ | env, timeout=120)
    assert "Traceback" not in done.stderr, done.stderr
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done


def recall_json(*arguments, **options):
    return json.loads(recall(*arguments, "--json", **options).stdout)


def on_disk(folder, pattern="*"):
    """The bytes of all its files but the backups, read by another process.

    Closing a database's file here would drop this process's locks on it. The next to open it would then cut its shared
    memory short, and this one would die of SIGBUS.
    """
    files = [path for path in folder.rglob(pattern) if path.is_file() and "backups" not in path.parts]
    assert files
    return subprocess.run(["cat", *files], capture_output=True, check=True).stdout


def jsonl(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def ids(reply):
    return [int(number) for number in re.findall(r"^--- Entry #(\d+) ", reply, re.MULTILINE)]


def eventually(condition, seconds=90):
    """Wait for background work. The bound only stops a hang."""
    deadline, pause = time.monotonic() + seconds, 0.002
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause := min(pause * 1.5, 0.05))
    return result


def program(name):
    """The path of a program that a test needs. Without it the test is skipped, except in CI."""
    found = shutil.which(
        name, path=os.pathsep.join([str(CLIENTS / "node_modules/.bin"), os.environ["PATH"], "/usr/sbin"])
    )
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found
