"""A scratch home with the makers' own Claude Code and Codex, a repo to work in, and a stand-in for their models."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.standins.language_model import ToolCall
from tests.support import RECALL

PROGRAMS = Path(__file__).parent / "node_modules" / ".bin"
CODEX_CONFIG = """\
model = "stand-in"
model_provider = "stand-in"

[model_providers.stand-in]
name = "stand-in"
base_url = "{url}/v1"
env_key = "STAND_IN_KEY"
wire_api = "responses"
"""


class Workstation:
    def __init__(self, home, model):
        self.home, self.repo, self.model = home, home / "shop", model
        self.environment = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": os.pathsep.join([str(PROGRAMS), str(Path(shutil.which("node")).parent), os.defpath]),
            "TERM": "dumb",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "stand-in",
            "STAND_IN_KEY": "stand-in",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            # It waits five seconds for a server, which is less than Python may take to start on a busy machine.
            "MCP_CONNECT_TIMEOUT_MS": "60000",
        }
        for folder in (self.repo, home / ".codex", home / "tmp"):
            folder.mkdir(parents=True)
        (home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=model.url))
        self.run("git", "init", "--initial-branch=trunk")
        self.run("git", "remote", "add", "origin", "git@example.com:acme/shop.git")

    def run(self, *command):
        """Run a program in the repo, and end whatever it leaves behind. Returns its output."""
        out, err = self.home / "tmp/stdout", self.home / "tmp/stderr"
        with out.open("w") as stdout, err.open("w") as stderr:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
            process = subprocess.Popen(command, cwd=self.repo, env=self.environment, start_new_session=True, **streams)
        try:
            assert process.wait(240) == 0, out.read_text() + err.read_text()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        return out.read_text()

    def recall(self, *arguments):
        return self.run(RECALL, *arguments)

    def session(self, agent, prompt, *steps, command=()):
        """One session, in which the model takes these steps. Returns its requests that offered tools."""
        before = len(self.model.requests)
        self.model.script = [_in_words_of(agent, step) for step in steps]
        # These options stand for the person's yes: in Claude Code to Recall's tools, and in Codex to its hooks.
        if agent == "claude":
            self.run("claude", "--print", prompt, "--allowedTools", "mcp__recall")
        else:
            self.run("codex", "exec", "--dangerously-bypass-hook-trust", *command, prompt)
        assert not self.model.script
        sent = [json.loads(request.body) for request in self.model.requests[before:] if request.method == "POST"]
        return [request for request in sent if request.get("tools")]

    def agents_files(self):
        """The bytes of each file that the agents keep: settings, transcripts, logs and databases."""
        paths = [*(self.home / ".claude").rglob("*"), *(self.home / ".codex").rglob("*"), self.home / ".claude.json"]
        return {path: path.read_bytes() for path in paths if path.is_file() and not path.is_symlink()}


def recalls_tools(request):
    """The names of Recall's tools in a request of either agent."""
    tools = {tool.get("name", ""): tool for tool in request["tools"]}
    grouped = [tool["name"] for tool in tools.get("mcp__recall", {}).get("tools", [])]
    return {*grouped, *(name.removeprefix("mcp__recall__") for name in tools if name.startswith("mcp__recall__"))}


def _in_words_of(agent, step):
    """A step is text, a `ToolCall`, or the name of one of Recall's tools with its arguments."""
    if not isinstance(step, tuple):
        return step
    tool, arguments = step
    return ToolCall(tool, arguments, "mcp__recall") if agent == "codex" else ToolCall(f"mcp__recall__{tool}", arguments)
