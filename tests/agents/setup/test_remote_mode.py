import json
import tomllib

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client

from diary.agents.setup import probe
from tests.support import CODING, GUARDED, configure, connect, ids, jsonl, recall
from tests.support.http import serving
from tests.support.memory import hook

DESKTOP = ".config/Claude/claude_desktop_config.json"


@pytest.fixture
def site(tmp_path):
    with serving(tmp_path / "server") as site:
        yield site


def remote_in(folder):
    path = folder / "config.json"
    return json.loads(path.read_text()).get("remote") if path.exists() else None


def test_agents_move_to_the_server_and_back(machine, folder, site):
    machine.install()
    bare = machine.state()
    machine.run("setup")
    machine.run("setup", "--scope", "project")
    local, key = machine.state(), site.key("coding")
    said = machine.run("setup", "--url", f"{site.url}/mcp/", "--key", key)
    assert (remote_in(folder), key in said) == ({"url": site.url, "key": key, "keyOnly": True}, False)
    url, sent = f"{site.url}/mcp", {"Authorization": f"Bearer {key}", "X-Recall-Coding": "1"}
    claude = machine.json(".claude.json")["mcpServers"]["recall"]
    assert claude == {"type": "http", "url": url, "headers": sent, "alwaysLoad": True}
    assert machine.json(".codeium/windsurf/mcp_config.json")["mcpServers"]["recall"]["serverUrl"] == url
    assert machine.json(".config/opencode/opencode.json")["mcp"]["recall"]["oauth"] is False
    codex = tomllib.loads((machine.home / ".codex/config.toml").read_text())["mcp_servers"]["recall"]
    assert codex.pop("tools") == {"memory": {"approval_mode": "approve"}}
    assert codex == {"url": url, "http_headers": sent, "startup_timeout_sec": 30}
    assert ((machine.home / DESKTOP).exists(), "custom connector" in said) == (False, True)

    in_project = "".join(path.read_text() for path in machine.project.rglob("*") if path.is_file())
    assert (key in in_project, "--coding" in in_project, "Set RECALL_KEY" in said) == (False, False, True)
    for reference in ("${RECALL_KEY}", "${env:RECALL_KEY}", " {env:RECALL_KEY}", 'env_var = "RECALL_KEY"'):
        assert reference in in_project

    assert {file["state"] for file in machine.report("setup")["files"]} == {"unchanged", "absent"}
    machine.run("setup", "--local")
    assert (remote_in(folder), machine.state().keys()) == (None, local.keys())
    assert not any(text and key.encode() in text for _, text in machine.state().values())
    assert machine.json(".claude.json") == json.loads(local[machine.home / ".claude.json"][1])
    machine.run("setup", "--url", site.url, stdin=f"{key}\n")
    machine.run("setup", "--uninstall", "--scope", "project")
    machine.run("setup", "--uninstall")
    assert (remote_in(folder), machine.state()) == (None, bare)


def test_a_key_that_opens_everything_gives_agents_the_coding_level(machine, site, monkeypatch):
    key = site.key("privileged")
    with site.mcp(key) as owner:
        owner.write("Private.")
        shared = owner.write("Shared.", restricted=False)
    monkeypatch.setenv("RECALL_KEY", key)
    assert "The key itself opens everything" in machine.run("setup", "--url", site.url, "--agent", "cursor")
    entry = machine.json(".cursor/mcp.json")["mcpServers"]["recall"]
    client = httpx2.AsyncClient(headers=entry["headers"], trust_env=False)
    with connect(streamable_http_client(entry["url"], http_client=client), mode="legacy") as session:
        assert ids(session.call("diary_search", action="list")) == [shared]
    monkeypatch.setattr(probe, "headers", lambda key: {"Authorization": f"Bearer {key}"})
    assert "would show agents everything" in machine.run("setup", "--url", site.url, fails=True)


def test_a_server_that_would_not_work_changes_nothing(machine, folder, site, tmp_path):
    machine.install(".claude")
    configure(tmp_path / "server", **GUARDED)
    before, good = machine.state(), site.key("coding")
    with serving(tmp_path / "stopped") as stopped:
        pass
    for url, key, cause in [
        (site.url, "recall_wrong", "refuses the key"),
        (site.url, site.key("sync"), "health sync only"),
        (site.url, site.key(), "bound to no level"),
        (site.url, "klíč", "not an API key"),
        (site.url, "", "needs the server's API key"),
        (f"{site.url}/other", good, "answered 404"),
        (site.url.replace("http:", "https:"), good, "no certificate"),
        (stopped.url, good, "Cannot reach"),
        ("example", good, "must be an address"),
    ]:
        assert cause in machine.run("setup", "--url", url, "--key", key, fails=True)
    machine.run("setup", "--url", site.url, "--key", good, "--dry-run")
    assert (machine.state(), folder.exists()) == (before, False)


def test_a_key_that_is_enough_keeps_this_machines_secret_from_the_server(machine, site, tmp_path):
    configure(tmp_path / "server", **GUARDED)
    machine.put(".recall-secret", "the secret of another diary")
    said = machine.run("setup", "--url", site.url, "--key", site.key(scope="orchard"), "--agent", "claude-code")
    assert "refuses" not in said and "local diary" not in said
    assert "PreToolUse" not in machine.json(".claude/settings.json")["hooks"]
    event = {"session_id": "one", "cwd": str(machine.project), "prompt": "From now on, never use npm."}
    assert "never use npm" in hook("prompt", event).context
    assert "On http" in machine.run("memory", "confirm", "1")
    machine.run("doctor")


def test_a_secret_that_would_get_calls_refused_is_not_handed_on(machine, site):
    machine.put(".recall-secret", CODING)
    configure(site.home.config_file.folder, guardianSecretHash=GUARDED["guardianSecretHash"])
    said = machine.run("setup", "--url", site.url, "--key", site.key("privileged"), "--agent", "claude-code")
    assert "refuses the secret" in said
    assert "PreToolUse" not in machine.json(".claude/settings.json")["hooks"]


def test_the_key_stays_out_of_linked_dotfiles_and_a_file_that_gets_it_is_made_private(machine, site):
    machine.put("dotfiles/.git/HEAD", "")
    (machine.home / ".claude.json").symlink_to(machine.put("dotfiles/claude.json", "{}"))
    machine.put(".cursor/mcp.json", "{}").chmod(0o644)
    machine.run("setup", "--url", site.url, "--key", site.key("coding"))
    assert machine.json(".claude.json")["mcpServers"]["recall"]["headers"]["Authorization"] == "Bearer ${RECALL_KEY}"
    assert (machine.home / ".cursor/mcp.json").stat().st_mode & 0o777 == 0o600


def test_a_server_added_by_hand_is_not_said_to_have_moved(machine, site):
    machine.install(".claude")
    machine.put(".claude.json", {"mcpServers": {"recall": {"command": "recall", "args": ["serve"]}}})
    left_behind = f"may still use the diary on this machine, not {site.url}"
    assert left_behind in machine.run("setup", "--url", site.url, "--key", site.key("coding"))
    assert left_behind in machine.run("doctor")
    assert left_behind not in machine.run("setup", "--replace") + machine.run("doctor")


def test_a_diary_cannot_be_its_own_server(machine, folder):
    with serving(folder) as own:
        assert "this very folder" in machine.run("setup", "--url", own.url, "--key", own.key("coding"), fails=True)
    assert remote_in(folder) is None


def test_every_local_write_refuses_while_reading_goes_on(machine, folder, diary, site, tmp_path):
    old = diary.write("Walnuts, from before.")
    machine.run("setup", "--url", site.url, "--key", site.key("coding"))
    lines = jsonl(tmp_path / "in.jsonl", [{"date": "2026-01-01", "content": "New."}])
    refusals = [
        diary.refusal("diary", content="New."),
        diary.refusal("diary", action="update", id=old, content="New."),
        diary.refusal("diary", action="delete", id=old),
        diary.refusal("diary", action="pin", id=old),
        diary.refusal("diary_day", action="plan", content="New."),
        diary.refusal("diary_time", timezone="Asia/Tokyo"),
        diary.refusal("health", action="log_migraine"),
        diary.refusal("memory", content="Use uv, never pip."),
        recall("write", "New.", fails=True).stderr,
        machine.run("import", lines, fails=True),
        machine.run("restrict", "--all", "--off", fails=True),
        machine.run("cycle", "add", "2026-01-01", fails=True),
        machine.run("health", "hourly", fails=True),
    ]
    assert [words for words in refusals if site.url not in words or "recall setup --local" not in words] == []
    assert diary.find("walnuts") == ids(diary.call("diary_search", action="list")) == [old]
    assert "Keyword search is complete" in machine.run("reindex", "--rebuild", fails=True)
    assert "Walnuts" in machine.run("search", "walnuts")
    assert "refused" in machine.run("activity")
    assert f"On {site.url}: Memory #1 was not found" in machine.run("memory", "confirm", 1, fails=True)
    assert "This is the local diary" in machine.run("memory", "list")
    diary.call("memory_search", query="uv")
    machine.run("backup")
    machine.run("export", tmp_path / "out")
    machine.run("setup", "--local")
    assert diary.write("New.") == old + 1


def test_health_is_still_pushed(machine, folder, site):
    machine.run("cycle", "add", "2026-01-01")
    configure(folder, syncServerUrl=site.url, syncKey=site.key("sync"))
    machine.run("setup", "--url", site.url, "--key", site.key("coding"))
    assert "1 log sent" in machine.run("health", "push")
    assert "Forecast: issued" in machine.run("health", "hourly")
    assert site.url in machine.run("write", "New.", fails=True)
