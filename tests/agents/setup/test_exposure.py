"""Setup and the doctor promise the coding level only if no entry that was added by hand shows more."""

import pytest

from tests.support import CODING, GUARDED, OWNER, RECALL, configure

PLAIN = {"command": RECALL, "args": ["serve"]}
PROMISE, WARNING = "have the coding level", "not held to the coding level"

pytestmark = pytest.mark.usefixtures("untried", "migrated")


def claude(**servers):
    return ".claude.json", {"mcpServers": servers}


def verdicts(machine):
    """Whether each of a dry run, setup and the doctor makes the promise, and whether it warns."""
    said = [machine.run("setup", "--dry-run"), machine.run("setup"), machine.run("doctor")]
    assert not any(OWNER in each for each in said)
    return {(PROMISE in each, WARNING in each) for each in said}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        claude(recall=PLAIN),
        claude(journal={"command": "recall"}),
        claude(journal={"command": "sh", "args": ["-c", "cd /srv && uv run recall serve"]}),
        claude(journal={"command": "python3", "args": ["-m", "diary"]}),
        claude(journal={"command": "/home/me/bin/start-recall.sh"}),
        claude(journal={"type": "http", "url": "http://127.0.0.1:3000/mcp"}),
        claude(journal={"command": "npx", "args": ["mcp-remote", "https://example.com/recall/mcp"]}),
        (".claude.json", {"projects": {"/work/shop": {"mcpServers": {"recall": PLAIN}}}}),
        ("../project/.mcp.json", {"mcpServers": {"recall": PLAIN}}),
        (".codex/config.toml", '[mcp_servers.journal]\ncommand = "recall"\n'),
        (".cursor/mcp.json", {"mcpServers": {"journal": {"command": RECALL, "args": ["serve", "--owner"]}}}),
        (".config/opencode/opencode.jsonc", '// mine\n{"mcp": {"journal": {"command": ["recall", "serve"]}}}'),
    ],
)
def test_an_entry_that_shows_everything_is_named(machine, name, content):
    machine.install(".claude")
    path = machine.put(name, content).resolve()
    assert verdicts(machine) == {(False, True)}
    assert f"in {path}" in machine.run("doctor")


def test_a_project_that_an_agent_knows_is_looked_into(machine):
    machine.put("shop/.mcp.json", {"mcpServers": {"journal": PLAIN}})
    machine.put(".claude.json", {"projects": {str(machine.home / "shop"): {}}})
    assert verdicts(machine) == {(False, True)}


def test_entries_that_show_no_more_are_passed_over(machine, tmp_path):
    machine.put(".config/Claude/claude_desktop_config.json", {"mcpServers": {"recall": PLAIN}})
    machine.put(
        *claude(
            held={"command": "recall", "args": ["serve", "--coding"]},
            lowered={"url": "https://example.com/recall/mcp", "headers": {"X-Recall-Coding": "1"}},
            off=PLAIN | {"disabled": True},
            other=PLAIN | {"env": {"RECALL_HOME": str(machine.project)}},
            files={"command": "npx", "args": ["server-filesystem", "/home/me/recall"]},
            tickets={"type": "http", "url": "https://example.com/mcp"},
        )
    )
    assert verdicts(machine) == {(True, False)}


def test_replacing_the_entry_restores_the_promise(machine):
    machine.put(*claude(recall=PLAIN))
    assert PROMISE in machine.run("setup", "--replace", "--dry-run")
    machine.run("setup", "--replace")
    assert verdicts(machine) == {(True, False)}


@pytest.mark.parametrize(
    ("entry", "exposed"),
    [
        (PLAIN, False),
        (PLAIN | {"env": {"RECALL_SECRET": CODING}}, False),
        (PLAIN | {"env": {"RECALL_SECRET": OWNER}}, True),
        (PLAIN | {"env": {"RECALL_SECRET": "${MINE}"}}, True),
        ({"command": "sh", "args": ["-c", f"RECALL_SECRET={OWNER} recall serve"]}, True),
        ({"command": "recall", "args": ["serve", "--coding"], "env": {"RECALL_SECRET": OWNER}}, True),
        ({"command": "recall", "args": ["serve", "--owner"]}, True),
    ],
)
def test_with_secrets_set_it_depends_on_the_entrys_secret(machine, folder, entry, exposed):
    configure(folder, **GUARDED)
    machine.put(".recall-secret", CODING).chmod(0o600)
    machine.put(*claude(journal=entry))
    assert verdicts(machine) == {(not exposed, exposed)}
