"""The level that an agent really gets from the entry that setup wrote."""

import json
import os
import pty
import subprocess

import pytest
from mcp import StdioServerParameters

from diary.agents.secret_hook import saved_secret
from diary.agents.setup import level
from tests.support import CODING, GUARDED, ORCHARD, OWNER, RECALL, configure, connect, ids
from tests.support.memory import SHOP, make_repo

pytestmark = pytest.mark.slow


def agent(machine, settings=".claude.json", workspace="", cwd=None):
    entry = machine.json(settings)["mcpServers"]["recall"]
    arguments = [each.replace("${workspaceFolder}", workspace) for each in entry["args"]]
    env = entry["env"] | {"HF_HUB_OFFLINE": "1"}
    return connect(StdioServerParameters(command=entry["command"], args=arguments, env=env, cwd=cwd), mode="legacy")


def test_with_or_without_secrets_an_agent_has_the_coding_level_at_most(machine, folder, diary, monkeypatch):
    diary.write("Private.")
    shared = diary.write("Shared.", restricted=False)
    machine.install(".claude")
    assert "no secrets" in machine.run("setup")
    with agent(machine) as session:
        assert ids(session.call("diary_search", action="list", since="2026-01-01")) == [shared]
        session.refusal("health")
        configure(folder, **GUARDED)
        assert "the owner runs `recall setup`" in session.refusal("diary_search", action="list")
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


def test_a_running_agent_goes_on_working_as_secrets_are_set_and_replaced(machine, diary):
    machine.run("setup", "--agent", "claude-code")
    with agent(machine) as session:
        for arguments in (["guardian"], ["coding"]):
            made = machine.report("secret", "set", *arguments)["secrets"]
            assert saved_secret() == made["coding"]
            assert "coding agents" in session.call("diary", content=f"After {arguments}.")
    machine.run("secret", "set", "guardian")
    assert (saved_secret(), level.secret_path().stat().st_mode & 0o777) == (made["coding"], 0o600)
    machine.run("setup", "--uninstall")
    assert not level.secret_path().exists()


def test_a_new_secret_goes_only_to_agents_that_were_set_up_with_its_level(machine, folder, diary):
    machine.run("secret", "set")
    assert not level.secret_path().exists()
    configure(folder, **GUARDED)
    machine.put(".recall-secret", ORCHARD)
    machine.run("setup", "--agent", "codex")
    machine.run("secret", "set", "coding")
    machine.run("secret", "set", "--scope", "meadow")
    assert saved_secret() == ORCHARD
    assert machine.report("secret", "set", "--scope", "orchard")["secrets"]["scope"] == saved_secret()


@pytest.mark.parametrize(("workspace", "cwd"), [("~/shop", "."), ("${workspaceFolder}", "shop")])
def test_cursors_corrections_are_filed_under_its_project(machine, migrated, workspace, cwd):
    make_repo(machine.home / "shop")
    machine.run("setup", "--agent", "cursor")
    with agent(machine, ".cursor/mcp.json", workspace, machine.home / cwd) as session:
        assert f"applies in {SHOP}" in session.call("memory", action="correct", content="Always use pnpm.")


def test_a_diary_that_cannot_be_opened_does_not_keep_an_agent_from_starting(machine, folder):
    machine.run("setup", "--agent", "claude-code")
    (folder / "config.json").write_text("{")
    with agent(machine) as session:
        assert "config.json" in session.client.instructions
        assert session.tools() == []


def test_a_call_just_before_the_agent_stops_its_server_is_in_the_log_with_its_session(machine, migrated):
    session = "01a2caf3-f0e8-7cf1-9808-3a7617c127c5"
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "codex", "version": "1"}}
    call = {"name": "diary_search", "arguments": {"action": "list"}, "_meta": {"threadId": session}}
    with subprocess.Popen(
        [RECALL, "serve", "--coding"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        for number, (method, params) in enumerate({"initialize": hello, "tools/call": call}.items()):
            print(
                json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            assert "result" in json.loads(server.stdout.readline())
        server.terminate()
        server.wait()
    assert [row["session"] for row in machine.report("activity") if row["name"] == "diary_search"] == [session]
