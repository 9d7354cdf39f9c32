"""Claude Desktop is the owner's chat client, through the entry that setup writes."""

import pytest
from mcp import StdioServerParameters
from mcp.types import Implementation

from tests.support import CODING, GUARDED, OWNER, RECALL, apps, configure, connect, ids, recall
from tests.support.http import serving

pytestmark = pytest.mark.slow

DESKTOP = ".config/Claude/claude_desktop_config.json"


def desktop(machine, name="claude-ai", mode="legacy", **env):
    entry = machine.json(DESKTOP)["mcpServers"]["recall"]
    env = entry["env"] | {"HF_HUB_OFFLINE": "1"} | env
    server = StdioServerParameters(command=entry["command"], args=entry["args"], env=env)
    return connect(server, mode=mode, client_info=Implementation(name=name, version="1"))


def holders(machine, text):
    return [path for path, (_, content) in machine.state().items() if content and text.encode() in content]


def acts_as_the_owner(session):
    assert "the owner only" in session.call("diary", content="Therapy went well.")
    assert "Therapy went well." in session.call("diary_search", action="list")
    session.call("health", action="log_migraine")


def test_an_entry_at_the_coding_level_becomes_the_owners_and_needs_no_secret(machine, folder, diary, monkeypatch):
    released = {"command": RECALL, "args": ["serve", "--coding"], "env": {"RECALL_SECRET": CODING}}
    machine.put(DESKTOP, {"mcpServers": {"recall": released}})
    machine.install(".claude")
    said = machine.run("setup")
    assert ("connected as you" in said, "recall restrict --since" in said) == (True, True)
    with desktop(machine) as session:
        acts_as_the_owner(session)
        configure(folder, **GUARDED)
        assert "the owner only" in session.call("diary", content="With secrets set.")
    assert ids(diary.call("diary_search", action="list", since="2026-01-01", secret=CODING)) == []
    monkeypatch.setenv("RECALL_SECRET", OWNER)
    assert "connected as you" in machine.run("setup")
    assert holders(machine, OWNER) == []


@pytest.mark.parametrize(
    "client", [{"CLAUDE_PROJECT_DIR": "."}, {"name": "local-agent-mode-recall"}, {"name": "codex", "mode": "auto"}]
)
def test_a_coding_agent_gets_the_coding_level_from_the_same_entry(machine, diary, client):
    diary.write("Private.")
    machine.run("setup", "--agent", "claude-desktop")
    with desktop(machine, **client) as session:
        assert ids(session.call("diary_search", action="list", since="2026-01-01")) == []


def test_on_a_server_it_has_a_key_of_its_own_that_no_agent_is_given(machine, folder, tmp_path):
    machine.install()
    machine.run("setup")
    configure(tmp_path / "server", **GUARDED, systemPrompt="Be kind.")
    with serving(tmp_path / "server") as site:
        coding, own = site.key("coding"), site.key("privileged")
        assert "Claude Desktop is not connected" in machine.run("setup", "--url", site.url, "--key", coding)
        assert not (machine.home / DESKTOP).exists()
        assert "no owner's key" in recall("serve", "--owner", fails=True).stderr
        assert "as its owner" in machine.run("setup", "--desktop-key", coding, fails=True)
        assert "connected as you" in machine.run("setup", "--desktop-key", own)
        assert "connected as you" in machine.run("setup")
        assert (holders(machine, own), own in (folder / "config.json").read_text()) == ([], False)
        assert (folder / "desktop-key.json").stat().st_mode & 0o777 == 0o600
        assert "takes its key as the owner's" in machine.run("doctor")
        with desktop(machine) as session:
            assert session.client.instructions.startswith("Be kind.")
            assert "health" in [tool.name for tool in session.tools()]
            acts_as_the_owner(session)
            assert "not found" in session.refusal("diary", action="get", id=99)
            assert "ui/initialize" in apps.document(session)
            assert "Therapy went well." in apps.wire(session, apps.TOOL, {})["_meta"]["recall/view"]["html"]
            recall("key", "revoke", "2", RECALL_HOME=str(tmp_path / "server"))
            assert "refuses the key" in session.refusal("diary", content="Lost?")
        with site.mcp(coding) as agent:
            assert ids(agent.call("diary_search", action="list")) == []
    machine.run("setup", "--local")
    assert not (folder / "desktop-key.json").exists()


@pytest.mark.parametrize("level", ["privileged", None])
def test_a_key_that_is_the_owners_serves_it_too_but_only_on_that_server(machine, folder, tmp_path, level):
    machine.install(".config/Claude")
    with serving(tmp_path / "first") as first, serving(tmp_path / "second") as second:
        assert "connected as you" in machine.run("setup", "--url", first.url, "--key", first.key(level))
        assert "not connected" in machine.run("setup", "--url", second.url, "--key", second.key("coding"))
    assert not (folder / "desktop-key.json").exists()
