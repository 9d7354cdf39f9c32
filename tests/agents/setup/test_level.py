"""The level that an agent really gets from the entry that setup wrote."""

import os
import pty
import subprocess

import pytest
from mcp import StdioServerParameters

from diary.agents.secret import saved_secret
from diary.agents.setup import level
from tests.support import CODING, GUARDED, ORCHARD, OWNER, RECALL, configure, connect, ids


def agent(machine):
    entry = machine.json(".claude.json")["mcpServers"]["recall"]
    start = StdioServerParameters(
        command=entry["command"], args=entry["args"], env=entry["env"] | {"HF_HUB_OFFLINE": "1"}
    )
    return connect(start, mode="legacy")


def test_with_or_without_secrets_an_agent_has_the_coding_level_at_most(machine, folder, diary, monkeypatch):
    diary.write("Private.")
    shared = diary.write("Shared.", restricted=False)
    machine.install(".claude")
    assert "no secrets" in machine.run("setup")
    with agent(machine) as session:
        assert ids(session.call("diary_search", action="list", since="2026-01-01")) == [shared]
        session.refusal("health")
        configure(folder, **GUARDED)
        assert "needs a secret" in session.refusal("diary_search", action="list")
        assert ids(session.call("diary_search", action="list", since="2026-01-01", secret=OWNER)) == [shared]
    assert "Agents are refused until ~/.recall-secret" in machine.run("setup")
    monkeypatch.setenv("RECALL_SECRET", CODING)
    assert "have the coding level" in machine.run("setup")
    with agent(machine) as session:
        assert ids(session.call("diary_search", action="list", since="2026-01-01")) == [shared]
    holding = {path: mode & 0o777 for path, (mode, text) in machine.state().items() if text and CODING.encode() in text}
    assert holding == {level.secret_path(): 0o600}
    machine.run("setup", "--uninstall")
    assert not level.secret_path().exists()


@pytest.mark.parametrize("source", ["file", "variable"])
def test_the_guardian_secret_is_never_saved_or_handed_on(machine, folder, monkeypatch, source):
    configure(folder, **GUARDED)
    machine.install(".claude")
    machine.run("setup")
    if source == "file":
        machine.put(".recall-secret", OWNER)
    else:
        monkeypatch.setenv("RECALL_SECRET", OWNER)
    said = machine.run("setup")
    assert ("holds the guardian secret" in said, OWNER in said) == (True, False)
    assert "PreToolUse" not in machine.json(".claude/settings.json")["hooks"]
    assert level.secret_path().exists() == (source == "file")


def test_a_secret_that_the_owner_saved_stays(machine, folder):
    configure(folder, **GUARDED)
    machine.put(".recall-secret", f"\ufeff{ORCHARD}\r\n")
    assert "the scope orchard" in machine.run("setup", "--agent", "codex")
    machine.run("setup", "--uninstall")
    assert saved_secret() == ORCHARD


def test_a_terminal_is_asked_for_the_secret_until_it_is_fit(machine, folder):
    configure(folder, **GUARDED)
    ours, theirs = pty.openpty()
    with subprocess.Popen([RECALL, "setup"], stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True) as run:
        for secret in (OWNER, CODING):
            shown = b""
            while not shown.endswith(b"skips): "):
                shown += os.read(ours, 4096)
            os.write(ours, f"{secret}\n".encode())
    os.close(ours)
    os.close(theirs)
    assert (run.returncode, b"not for agents" in shown, saved_secret()) == (0, True, CODING)
