"""Codex's transcripts. tests/real_agents reads ones that Codex itself wrote."""

from functools import partial

import pytest

from tests.support import CODING, OWNER
from tests.support.memory import SHOP, make_repo
from tests.support.transcripts import Rollout, command


@pytest.fixture
def new(tmp_path, repo, agent):
    return partial(Rollout, tmp_path / ".codex/sessions", repo)


def found(*fields):
    turns = command("search", "walnut", "--json")
    return sorted({tuple(one[name] for name in fields) for turn in turns for one in turn["messages"]})


@pytest.mark.parametrize("legacy", [False, True])
def test_only_what_was_said_is_kept_and_once(new, legacy, tmp_path):
    work = new(legacy=legacy, branch="fix").person("Open tabs: a.py\n## My request for Codex:\nWhy no walnut?")
    work.tool("shell", '{"output": "3 passed walnut", "metadata": {"exit_code":0}}', command=["bash", "-lc", "pytest"])
    work.agent("The walnut cache was stale.").subagent().person("Find the walnut.").agent("A walnut is in b.py.")
    new(source={"subagent": {"other": "guardian"}}).person("Approve a walnut?").agent("The walnut is low risk.")
    assert command("index", "--json")["messages"] == 3
    assert found("speaker", "text", "tests", "workspace", "branch") == [
        ("agent", "The walnut cache was stale.", "passed", SHOP, "fix"),
        ("person", "Why no walnut?", None, SHOP, "fix"),
        ("subagent", "A walnut is in b.py.", None, SHOP, "main"),
    ]
    assert len(command("history", "--json")) == 1
    (tmp_path / ".codex/archived_sessions").mkdir()
    work.agent("One more walnut.").path.rename(tmp_path / ".codex/archived_sessions" / work.path.name)
    assert command("index", "--json")["messages"] == 1


@pytest.mark.parametrize(
    ("step", "tests"),
    [
        (lambda work: work.tool("exec_command", "Process exited with code 1\n3 passed", cmd="pytest"), "failed"),
        (lambda work: work.event("CommandExecution", command=["pytest"], exit_code=2), "failed"),
        (lambda work: work.item("custom_tool_call", name="apply_patch", input="*** Add File: a.py"), None),
        (lambda work: work.event("FileChange", changes={"a.py": {}}), None),
    ],
)
def test_a_failure_or_an_edit_undoes_a_pass(new, step, tests):
    step(new().tool("exec_command", "3 passed", cmd="pytest")).agent("The walnut is done.")
    command("index")
    assert found("tests") == [(tests,)]


def broken(work, line):
    with work.path.open("a") as stream:
        print(line, file=stream)


LOOKS = {
    "the guardian secret": lambda work: work.tool("diary", namespace="mcp__recall", secret=OWNER),
    "a call that the log lacks": lambda work: work.tool("diary_search", namespace="mcp__journal"),
    "an older tool name": lambda work: work.tool("recall__diary_search"),
    "a script": lambda work: work.item("custom_tool_call", name="exec", input="await tools.mcp__recall__health({})"),
    "a script's call": lambda work: work.event("McpToolCall", server="recall", tool="diary", arguments={}),
    "an older event": lambda work: work.add(
        "event_msg", type="mcp_tool_call_end", invocation={"server": "recall", "tool": "diary"}
    ),
    "the command": lambda work: work.tool("exec_command", cmd="recall search therapy"),
    "a command typed into a shell": lambda work: work.tool("write_stdin", chars="recall day\n"),
    "the person's command": lambda work: work.event("CommandExecution", command=["/bin/zsh", "-lc", "recall day"]),
    "its folder": lambda work: work.tool("exec_command", cmd="cat *", workdir="/home/me/.recall"),
    "other transcripts": lambda work: work.tool("exec_command", cmd="rg therapy ~/.codex/sessions"),
    "restricted text": lambda work: work.tool("fetch", "--- Memory #4 (2026-03-01) ---\nx\n(note; restricted)"),
    "a broken call": lambda work: broken(work, '{"type":"function_call","name":"diary","namespace":"mcp__recall'),
    "a subagent": lambda work: work.subagent().tool("exec_command", cmd="recall day"),
}


@pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)
def test_a_session_that_may_have_seen_the_diary_is_restricted_with_its_forks(new, look):
    work = new().person("A private walnut?")
    look(work)
    work.agent("Yes.").fork().person("A forked walnut?")
    new().person("An open walnut?").tool("diary", namespace="mcp__recall", secret=CODING).fork().person("Its walnut?")
    command("index")
    assert [text for text, restricted in found("text", "restricted") if not restricted] == [
        "An open walnut?",
        "Its walnut?",
    ]


def test_a_fork_of_a_session_that_is_not_known_is_restricted(new):
    new(forked_from_id="deleted").person("A walnut?")
    damaged = new().person("Another walnut?").path
    damaged.write_bytes(damaged.read_bytes()[5:])
    command("index")
    assert found("text", "restricted") == [("A walnut?", True), ("Another walnut?", True)]


def test_a_turn_in_a_project_that_is_left_out_stays_out_between_passes(new, tmp_path):
    client = make_repo(tmp_path / "client", "git@example.com:client/app.git")
    command("exclude", client)
    work = new().person("Our walnut?").add("turn_context", cwd=str(client)).person("Their walnut?")
    command("index")
    work.agent("Their walnut is secret.")
    assert found("text") == [("Our walnut?",)]
