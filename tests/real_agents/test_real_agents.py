"""What `recall setup` gives the makers' own Claude Code and Codex, as their models see it."""

import json
import re
import socket

import pytest

from tests.real_agents.workstation import Workstation, recalls_tools
from tests.standins.language_model import LanguageModel, ToolCall
from tests.support import eventually, recall

AGENTS = ("claude", "codex")
LIST_ENTRIES = ("diary_search", {"action": "list", "since": "2020-01-01"})


@pytest.fixture
def station(tmp_path):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run these with scripts/test-agents."
    model = LanguageModel()
    with model.running():
        station = Workstation(tmp_path / "home", model)
        station.recall("setup")
        yield station


@pytest.mark.parametrize("agent", AGENTS)
def test_the_first_request_has_the_tools_and_calls_go_through_with_no_secret_shown(station, agent):
    station.recall("write", "A walnut for my therapist.")
    secrets = json.loads(station.recall("secret", "set", "--json"))["secrets"]
    save, search = ("memory", {"content": "Prices are stored in cents."}), ("memory_search", {"query": "prices"})
    requests = station.session(agent, "How are prices stored?", save, search, LIST_ENTRIES)
    first, saved, found, listed = map(json.dumps, requests)
    assert recalls_tools(requests[0]) >= {"memory", "memory_search", "diary_search"}
    assert "Recall keeps what you learn" in first
    assert ("Memory #1" in first, "Memory #1" in saved) == (False, True)
    assert ("--- Memory #1" in saved, "--- Memory #1" in found) == (False, True)
    assert ("0 entries" in listed, "therapist" in listed) == (True, False)

    kept = station.agents_files()
    assert any(path.suffix == ".jsonl" and b"--- Memory #1" in content for path, content in kept.items())
    sent = {f"request {n}": f"{each.headers}{each.body}".encode() for n, each in enumerate(station.model.requests)}
    for secret in secrets.values():
        assert [place for place, content in (kept | sent).items() if secret.encode() in content] == []


@pytest.mark.parametrize(("told", "other"), [AGENTS, AGENTS[::-1]])
def test_a_correction_in_one_agent_opens_the_next_session_of_the_other(station, told, other):
    rule = "Name each migration after its ticket."
    first = station.session(told, "don't use npm, use pnpm", ("memory", {"action": "correct", "content": rule}))[0]
    assert rule not in json.dumps(first)
    opening = json.dumps(station.session(other, "Hello.")[0])
    assert ("don't use npm, use pnpm" in opening, rule in opening) == (True, True)


def test_codex_asks_before_any_other_tool_changes_something(station):
    station.recall("write", "Release notes.", "--unrestricted")
    refused = station.session("codex", "Tidy up.", ("diary", {"action": "delete", "id": 1}))[-1]["input"][-1]
    assert re.search("approval|rejected|cancelled", json.dumps(refused))
    assert "Release notes." in station.recall("search", "release")


def test_codex_starts_though_the_diary_cannot_be_opened(station):
    (station.home / ".recall/config.json").write_text("{")
    assert recalls_tools(station.session("codex", "Hello.")[0]) == set()


def test_both_agents_transcripts_are_indexed_and_a_codex_session_that_ran_recall_is_restricted(station):
    tests = ToolCall("exec_command", {"cmd": "echo '3 passed' || pytest"})

    def once_logged(calls, answer):
        """A real model takes seconds. On a busy machine the agent would kill the server before it wrote its log."""
        return lambda: (
            eventually(lambda: recall("activity", **at_home).stdout.count("diary_search") == calls) and answer
        )

    at_home = {"HOME": str(station.home), "RECALL_HOME": str(station.home / ".recall")}
    station.session(
        "claude", "Why is the walnut cart slow?", LIST_ENTRIES, once_logged(1, "The cause was a missing index.")
    )
    station.session(
        "codex", "Why is the walnut charged twice?", LIST_ENTRIES, tests, once_logged(2, "The cause was a retry.")
    )
    command = ToolCall("exec_command", {"cmd": "recall search walnut"})
    station.session("codex", "What about my walnut?", command, "It is in your diary.")
    newest = max((station.home / ".codex/sessions").rglob("*.jsonl")).stem[-36:]
    station.session("codex", "And the other walnut?", "That too.", command=("fork", newest))

    assert json.loads(station.recall("transcripts", "index", "--json"))["broken"] == 0
    turns = json.loads(station.recall("transcripts", "search", "walnut", "--json"))
    assert {tuple((one["text"], one["restricted"]) for one in turn["messages"]) for turn in turns} == {
        (("Why is the walnut cart slow?", False), ("The cause was a missing index.", False)),
        (("Why is the walnut charged twice?", False), ("The cause was a retry.", False)),
        (("What about my walnut?", True), ("It is in your diary.", True)),
        (("And the other walnut?", True), ("That too.", True)),
    }
    said = [one for turn in turns for one in turn["messages"]]
    assert {one["workspace"] for one in said} == {"example.com/acme/shop"}
    assert [one["text"] for one in said if one["tests"] == "passed"] == ["The cause was a retry."]
