"""A scratch machine for setup, the daemon and the doctor: agents' folders, and no program but stand-ins."""

import json
import sys

from typer.testing import CliRunner

from diary.cli.app import app
from diary.errors import RecallError

RELOCATING = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME", "APPDATA", "RECALL_KEY")
AGENT_FOLDERS = (".claude", ".config/Claude", ".codex", ".cursor", ".copilot", ".config/opencode", ".codeium/windsurf")


class Machine:
    def __init__(self, tmp_path, monkeypatch):
        self.home, self.bin, self.project = tmp_path / "home", tmp_path / "bin", tmp_path / "project"
        for folder in (self.home, self.bin, self.project):
            folder.mkdir()
        for name in RELOCATING:
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HOME", str(self.home))
        monkeypatch.setenv("PATH", str(self.bin))
        monkeypatch.chdir(self.project)

    def install(self, *folders):
        for folder in folders or AGENT_FOLDERS:
            (self.home / folder).mkdir(parents=True, exist_ok=True)

    def put(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=2) if isinstance(content, dict) else content
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def json(self, name):
        return json.loads((self.home / name).read_bytes())

    def state(self):
        """Every file and folder outside Recall's own, with its mode and bytes."""
        return {
            path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
            for root in (self.home, self.project)
            for path in root.rglob("*")
        }

    def stand_in(self, name, source):
        path = self.bin / name
        path.write_text(f"#!{sys.executable}\n{source}")
        path.chmod(0o755)

    def run(self, *arguments, fails=False, stdin=None):
        """The command line in this process. Returns what it printed, and then its error."""
        done = CliRunner().invoke(app, list(map(str, arguments)), input=stdin)
        if done.exception and not isinstance(done.exception, RecallError):
            raise AssertionError(done.output) from done.exception
        assert bool(done.exception) == fails, f"{done.output}{done.exception}"
        self.printed = done.stdout
        return done.output + str(done.exception or "")

    def report(self, *arguments, **options):
        self.run(*arguments, "--json", **options)
        return json.loads(self.printed)
