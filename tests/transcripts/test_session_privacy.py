from datetime import timedelta

import pytest

from diary.access import activity, gate
from diary.cli.app import COMMANDS
from diary.mcp_tools import catalog
from diary.mcp_tools.server import server_for
from diary.transcripts import files, privacy
from tests.support import CODING, ORCHARD, OWNER, configure, connect
from tests.support.transcripts import MORNING, stored

CAUSE = "The root cause was a walnut in the gearbox."


@pytest.fixture
def is_open(agent, owner, scan):
    def look(word="walnut"):
        scan()
        assert word in owner.ask(query=word)
        return word in agent.ask(query=word)

    return look


@pytest.mark.parametrize(
    ("tool", "arguments", "stays_open"),
    [
        ("mcp__recall__diary_search", {"secret": CODING}, True),
        ("mcp__recall__diary_search", {"secret": OWNER}, False),
        ("mcp__recall__diary", {"secret": ORCHARD}, False),
        ("mcp__recall__diary", {"secret": "since-changed"}, False),
        ("mcp__claude_ai_Recall__health", {}, False),
        ("mcp__plugin_life_notes__diary_day", {}, False),
        ("mcp__recall__diary_facts", {"secret": OWNER}, False),
        ("mcp__recall__diary_time", {}, True),
        ("Bash", {"command": "mcp-cli call life/diary_facts '{}'"}, False),
        ("Bash", {"command": "curl localhost:3000/api/v1/agenda/token.ics"}, False),
        ("mcp__recall__memory_search", {}, True),
        ("mcp__recall__memory", {"restricted": True}, False),
        ("mcp__github__search", {}, True),
        ("mcp__recall__rohlik_account", {}, False),
        ("mcp__hub__life-diary_search", {}, False),
        ("mcp__hub__recall_health", {}, False),
        ("mcp__k8s__cluster_health", {}, True),
        ("mcp__docker__mcp-exec", {"name": "diary_day"}, False),
        ("mcp__docker__mcp-exec", {"name": "list_pods"}, True),
        ("Bash", {"command": """curl localhost:3000/mcp -d '{"params": {"name": "health"}}'"""}, False),
        ("Bash", {"command": "mcp-cli call life/diary_search '{}'"}, False),
        ("Bash", {"command": "curl localhost:8080/api/v1/health"}, True),
        ("Bash", {"command": "$(which recall) day"}, False),
        ("Bash", {"command": "uvx recall-diary@latest search divorce"}, False),
        ("Bash", {"command": "grep -r doctor ~/.claude/projects"}, False),
        ("Read", {"file_path": "/home/me/.claude/projects/-src-shop/memory/MEMORY.md"}, True),
        ("Bash", {"command": "recall search divorce"}, False),
        ("Bash", {"command": "cd /tmp && ~/.local/bin/recall doctor | head"}, False),
        ("Bash", {"command": "ssh box 'uv run recall day'"}, False),
        ("Bash", {"command": "sqlite3 ~/.recall/recall.db .dump"}, False),
        ("Read", {"file_path": "/home/me/.recall-secret"}, False),
        ("Read", {"file_path": "/src/shop/.recall/context.md"}, True),
        ("Bash", {"command": "cd ~/src/recall && git commit -m 'Raise recall at ten'"}, True),
    ],
)
def test_what_restricts_a_session(folder, new, is_open, tool, arguments, stays_open):
    new().person("Look").tool(tool, "quokka reply", content="quokka argument", **arguments).agent(CAUSE)
    assert is_open() == stays_open
    assert b"quokka" not in stored(folder)


def test_other_signs_of_the_diary_restrict_it_too(folder, new, is_open, monkeypatch):
    monkeypatch.setattr(files, "LINE_BYTES", 5000)
    new().agent("alpha").person("<bash-input>recall day</bash-input>")
    new().agent("bravo").raw(b'{"type": "assistant", "message": {"content": [{"name": "mcp__recall__diary", "inp\n')
    new().agent("charlie").tool("mcp__recall__diary", content="x" * 9000)
    new().agent("delta").tool("Grep", path=str(folder))
    new().agent("echo").tool("Bash", "--- Memory #3 (2026) ---\ntext\n(note; restricted)", command="./ask.sh")
    new().person("It read --- Entry #4", isCompactSummary=True).agent("foxtrot")
    assert not any(map(is_open, ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot"]))


def test_recalls_own_hooks_restrict_nothing_and_another_that_runs_it_does(new, is_open):
    for word, command in (
        ("alpha", "RECALL_HOME=/home/me/.recall '/opt/my tools/recall' hook start"),
        ("bravo", "recall day"),
        ("charlie", "recall hook start; recall day"),
    ):
        new().add("attachment", attachment={"type": "hook_success", "command": command}).agent(word)
    assert [*map(is_open, ["alpha", "bravo", "charlie"])] == [True, False, False]


@pytest.mark.parametrize("secret", [CODING, OWNER])
def test_a_session_that_carries_on_another_has_its_readers(new, is_open, secret):
    parent = new().tool("mcp__recall__diary_search", secret=secret).agent(CAUSE, uuid="last")
    compacted = new().add("system", subtype="compact_boundary", logicalParentUuid="last")
    compacted.person("They slept badly.", isCompactSummary=True).agent("alpha")
    new().person(f"Implement this plan. The full transcript is at {parent.path}").agent("bravo")
    new().tool("Read", file_path=str(parent.path)).agent("charlie")
    new().agent("delta", forkedFrom={"sessionId": parent.session})
    new().add("system").person("They slept badly.", isCompactSummary=True).agent("orphan")
    new().agent("Done.").person("So far.", isCompactSummary=True).agent("whole")
    parent.agent("The parent went on, so it is read last.")
    assert {*map(is_open, ["walnut", "alpha", "bravo", "charlie", "delta"])} == {secret == CODING}
    assert not is_open("orphan") and is_open("whole")


def test_what_hooks_save_in_a_restricted_session_is_restricted_at_once(agent, owner, new, is_open):
    log = new().tool("mcp__recall__health", secret=OWNER).agent(CAUSE)
    assert not is_open()
    agent.turn("end", log.session, summary="Talked about pecan allergy")
    agent.turn("end", log.session, summary="Talked about pecan allergy again")
    agent.say(log.session, "never use pecan oil")
    assert not is_open("pecan") and "pecan" not in agent.pack()


def test_every_tool_is_judged_or_shows_nothing_private():
    assert {tool.name for tool in catalog.TOOLS} == {
        *privacy.DIARY_TOOLS,
        *privacy.MEMORY_TOOLS,
        "diary_time",
    }


@pytest.mark.slow
def test_every_command_restricts_a_session_or_shows_nothing_private(new, is_open):
    harmless = {"daemon", "demo", "doctor", "oauth", "purge", "reindex", "repair", "setup", "totp"}
    words = {name: f"walnut{name}" for name in COMMANDS.keys() - harmless}
    for name, word in words.items():
        new().tool("Bash", command=f"ssh box 'uv run recall {name}'").agent(word)
    assert [name for name, word in words.items() if is_open(word)] == []


def test_a_memory_tool_restricts_once_it_could_return_something_restricted(owner, new, is_open):
    owner.add("a private note", restricted=True)
    new().tool("mcp__recall__memory_search", query="note").agent(CAUSE)
    new().tool("mcp__recall__memory_search", query="note", secret=CODING).agent("hazel")
    assert not is_open() and is_open("hazel")


def test_without_secrets_every_caller_is_privileged(diary, new, scan):
    new().tool("mcp__recall__diary_search", secret=CODING).agent(CAUSE)
    scan()
    assert "restricted)" in diary.call("memory_search", query="walnut")
    assert diary.call("memory_search", action="compile", workspace="github.com/acme/shop") == ""


@pytest.mark.parametrize("coding", [True, False])
def test_the_activity_log_tells_the_level_of_a_call_that_was_still_waiting(
    agent, clock, new, is_open, monkeypatch, coding
):
    monkeypatch.setattr(privacy, "LOG_SECONDS", 0)
    log = new(at=clock.now - timedelta(seconds=5)).agent(CAUSE).call("mcp__recall__diary_search")
    assert is_open()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", log.session)
    with connect(server_for(agent.home, OWNER, coding=coding)) as session:
        log.result(session.call("diary_search"))
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID")
    activity.flush()
    assert is_open() == coding


def test_a_late_call_restricts_the_whole_family_and_all_that_came_of_it(agent, owner, new, scan, is_open):
    known = agent.correct("never use yarn")
    log = new(branch="walnut-branch").person("Look").agent(CAUSE)
    log.subagent().agent("alpha")
    log.subagent("agent-old.jsonl").agent("bravo")
    log.fork().agent("charlie")
    new(at=MORNING - timedelta(days=1)).agent("delta")
    agent.say(log.session, "never use walnut oil"), agent.say(log.session, "never use yarn")
    agent.turn("end", log.session, summary="Took the walnut out")
    assert all(map(is_open, ["walnut", "alpha", "bravo", "charlie"]))
    agent.do("promote", item=1)
    assert agent.pack().count("walnut") == 4

    log.subagent().tool("mcp__recall__health", secret=OWNER)
    assert not any(map(is_open, ["walnut", "alpha", "bravo", "charlie"])) and is_open("delta")
    assert "walnut" not in agent.pack() + agent.ask("history") + agent.ask("queue", status="promoted")
    assert agent.packed() == [known] and len(owner.find("walnut")) == 3

    owner.do("update", id=known + 1, restricted=False)
    agent.say(log.session, "never use pecan oil")
    log.person("never use pecan oil")
    assert not is_open("pecan") and agent.packed() == [known + 1, known]


def test_recalls_own_secrets_never_land_in_the_database(folder, agent, new, scan):
    configure(folder, oAuthPassphraseHash=gate.argon2("purple monkey dish"))
    log = new().person(f"Use {OWNER}. Or `{ORCHARD}`, or old-quokka. The passphrase is 'purple monkey dish'")
    log.tool("mcp__recall__diary", secret="old-quokka").agent(f"I passed X={CODING} as asked.")
    assert scan()["messages"] == 2
    assert not [word for word in (OWNER, ORCHARD, CODING, "quokka", "monkey") if word.encode() in stored(folder)]
