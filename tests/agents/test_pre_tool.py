import json

import pytest

from diary.agents import secret_hook
from diary.mcp_tools.catalog import TOOLS
from tests.support import CODING, ORCHARD, OWNER, recall, recall_json


@pytest.fixture(autouse=True)
def secret_file(tmp_path):
    path = tmp_path / ".recall-secret"
    path.write_text(f"\ufeff{ORCHARD}\r\n")
    return path


def hook(tool, arguments, *options, **env):
    event = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}
    printed = recall("hook", "pre-tool", *options, stdin=json.dumps(event, ensure_ascii=False), **env).stdout
    return json.loads(printed)["hookSpecificOutput"] if printed else None


def test_it_adds_the_secret_keeps_the_rest_and_approves_nothing():
    arguments = {"content": 'Žluť "a" $(b) \\ 🐝\n', "id": 2**60, "restricted": False, "tags": "", "date": None}
    for tool in ("mcp__recall__diary", "mcp__claude_ai_Recall__diary_search"):
        answer = hook(tool, arguments | {"secret": OWNER}, LC_ALL="C", PATH="")
        assert answer == {"hookEventName": "PreToolUse", "updatedInput": arguments | {"secret": ORCHARD}}
    assert hook("mcp__recall__health", {}, RECALL_SECRET=CODING)["updatedInput"] == {"secret": CODING}


def test_it_never_hands_on_the_guardian_secret():
    guardian = recall_json("secret", "set")["secrets"]["guardian"]
    assert hook("mcp__recall__diary", {}, RECALL_SECRET=guardian) is None


def test_it_leaves_other_tools_and_other_servers_alone():
    tools = [f"mcp__recall__{name}" for name in ("diary_time", "rohlik_checkout", "rohlik_cart", "diary_other")]
    tools += [f"mcp__{name}__diary" for name in ("other", "recall2", "total_recall", "a__recall", "recall__a")]
    assert [tool for tool in [*tools, "Bash", "diary"] if hook(tool, {"action": "pay"})] == []


def test_a_named_server_replaces_the_usual_ones():
    assert hook("mcp__team__diary", {}, "--server", "team", "--server=other")
    assert not hook("mcp__recall__diary", {}, "--server", "team")


def test_it_knows_every_tool_that_needs_a_secret():
    assert {tool.name for tool in TOOLS if tool.needs_caller and tool.family != "rohlik"} <= set(secret_hook.TOOLS)


def test_it_never_blocks_a_call(secret_file):
    for stdin in ("", "{", "[]", "[" * 100_000, '{"tool_name": "mcp__recall__diary", "tool_input": 5}'):
        assert recall("hook", "pre-tool", stdin=stdin).stdout == ""
    for arguments in (["other"], ["pre-tool", "--other"], ["pre-tool", "--server"]):
        assert recall("hook", *arguments, fails=True).returncode == 1
    for spoil in (lambda: secret_file.write_text(" \n"), lambda: secret_file.write_bytes(b"\xff"), secret_file.unlink):
        spoil()
        assert hook("mcp__recall__diary", {}) is None


def test_it_loads_no_library():
    loaded = recall("hook", "pre-tool", stdin="{}", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "diary.agents.secret_hook" in loaded
    assert [name for name in ("typer", "pydantic", "sqlalchemy", "mcp", "diary.config") if f" {name}\n" in loaded] == []


def test_the_server_takes_what_either_hook_sends(guarded):
    guarded.call("diary", **hook("mcp__recall__diary", {"content": "From the orchard."})["updatedInput"])
    assert "From the orchard." in guarded.call("diary_search", action="list", scope="orchard", secret=OWNER)
    # The original's shell hook adds `secret` to whatever its matcher lets through.
    assert all("secret" in tool.input_schema["properties"] for tool in guarded.tools())
    assert "It is" in guarded.call("diary_time", secret=ORCHARD)
