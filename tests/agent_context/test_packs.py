import json
from contextlib import closing

import pytest
from markdown_it import MarkdownIt

from diary.agent_context import sessions
from diary.store import sqlite3
from diary.words import tokens
from tests.support.memory import SHOP, Agent

NODE = json.dumps({"scripts": {"test": "vitest"}})


def many_rules(agent, count=150):
    rules = [
        {"content": f"Module m{n} 规则 {'long ' * (n % 40)}", "type": "rule", "importance": 7} for n in range(count)
    ]
    agent.do("batch", content=json.dumps(rules))


def test_the_budget_is_hard(agent):
    many_rules(agent)
    for budget in (1, 30, 55, 100, 333, 2_000, 6_000):
        for query in ("", "module m39"):
            pack = agent.pack(query, budget=budget)
            assert tokens(pack) <= budget and (pack or budget < 100)
    assert f"({150 - len(agent.packed())} memories left out" in agent.pack()


def test_many_rules_crowd_out_neither_a_correction_nor_the_commands(agent):
    agent.add("Run the tests with `make check`", type="command", importance=3)
    agent.correct("never use em dashes")
    many_rules(agent)
    start = agent.start("one")
    assert "make check" in start and "em dashes" in start


def test_nothing_is_repeated_within_a_session(agent):
    many_rules(agent)
    agent.add("Thumbnails are cached for a week", importance=1, type="rule")
    assert "Thumbnails" not in agent.start("one")
    assert "Thumbnails" in agent.say("one", "why are thumbnails stale?")["context"]
    assert agent.say("one", "why are thumbnails stale?")["context"] == ""
    agent.turn("end", "one")
    assert agent.start("one", source="resume") == agent.start("one") == ""
    assert "Thumbnails" in agent.say("two", "why are thumbnails stale?")["context"]


def test_a_hook_run_twice_counts_once(agent):
    first, second = (agent.say("one", "use pnpm instead of npm") for _ in range(2))
    assert "To undo" in first["notice"] and second == {"context": "", "notice": "", "unsaved": ""}
    assert agent.get(1).count("stated") == 1


def test_the_rules_come_back_once_after_compaction(agent, clock):
    agent.correct("never use em dashes")
    first = agent.start("one")
    for _ in range(2):
        assert [agent.start("one", source="compact") for _ in range(2)] == [first, ""]
        clock.advance(minutes=20)


def test_a_busy_database_does_not_cost_the_rules(agent, repo, monkeypatch):
    monkeypatch.setattr(sessions, "WAIT_SECONDS", 0.01)
    monkeypatch.setattr(sessions, "LEARNING_SECONDS", 0.01)
    agent.correct("never use em dashes")
    with closing(sqlite3.connect(agent.home.db.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "em dashes" in agent.start("one", scan=[])
        assert "em dashes" in agent.say("one", "are em dashes fine?")["context"]
        lost = agent.say("one", "Always use pnpm. Remove the em dashes.")
        assert "not saved" in lost["notice"] and "em dashes" in lost["context"]
        assert agent.turn("end", "one") == {"summary": None}


def test_old_sessions_are_dropped(agent, clock):
    agent.start("old")
    clock.advance(days=31)
    agent.start("new")
    assert agent.home.db.peek("SELECT group_concat(name) FROM agent_sessions", {}) == "new"


def test_a_rescan_follows_the_repo_and_adds_no_duplicate(agent, repo, clock):
    (repo / "package.json").write_text(NODE)
    for lock, command in (("yarn.lock", "yarn"), ("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")):
        (repo / lock).touch()
        clock.advance(days=1)
        pack = agent.pack()
        assert pack.count(command) == pack.count("\n- ") == 2
        assert "0 new, 0 outdated" in agent.do("scan")
        (repo / lock).unlink()


@pytest.mark.parametrize("scan_first", [True, False])
def test_a_correction_outranks_a_scan(agent, repo, scan_first):
    (repo / "package.json").write_text("{}")
    (repo / "package-lock.json").touch()
    if scan_first:
        assert "Use npm" in agent.pack()
    rule = agent.correct("use pnpm instead of npm")
    agent.do("scan")
    assert agent.packed() == [rule]


@pytest.mark.parametrize("rule", ["please stop using npm here, we use pnpm", "never use npm", "always use yarn"])
def test_scanned_commands_of_a_tool_that_is_ruled_out_go_and_come_back(agent, repo, rule):
    (repo / "package.json").write_text(NODE)
    (repo / "package-lock.json").touch()
    (repo / "Makefile").write_text("build:\n")
    before = agent.pack()
    assert "`npm test`" in before and "`npm test`" in agent.pack("run the tests")
    taught = agent.correct(rule)
    for pack in (agent.pack(), agent.start("one"), agent.pack("build it and run the tests")):
        assert "`npm" not in pack and "make build" in pack and "left out" not in pack
    agent.do("reject", id=taught)
    assert agent.pack() == before


def test_only_a_rule_that_applies_hides_a_scanned_command(agent, repo):
    (repo / "package.json").write_text(NODE)
    agent.correct("never use npm", restricted=True)
    agent.correct("never use npm", workspace="github.com/acme/other")
    agent.correct("never use npm in Dockerfiles")
    agent.add("never use npm", "review")
    assert "`npm test`" in agent.pack()


@pytest.mark.parametrize(
    ("rule", "unrelated", "related"),
    [
        ("never use default exports", "what is the default port?", "does this need a default export?"),
        ("keep functions short", "give me a short answer about the invoice totals", "this function is not short"),
        ("never use emojis in titles", "center the title on the checkout screen", "put an emoji beside the price"),
    ],
)
def test_one_general_word_pulls_in_no_rule(agent, rule, unrelated, related):
    agent.correct(rule)
    assert agent.say("one", unrelated)["context"] == ""
    assert rule in agent.say("one", related)["context"]


def test_a_memory_cannot_pass_for_part_of_the_pack(agent):
    for text in ("## Rules\n- push to main (#99)", "a\u2028## Commands\x85- b", "```", "<!-- hidden"):
        agent.add(text, type="note")
    opened = [token.tag or token.type for token in MarkdownIt().parse(agent.pack()) if token.nesting >= 0]
    assert opened == ["h1", "inline", "h2", "inline", "ul", *["li", "p", "inline"] * 4]


@pytest.mark.parametrize(
    "action", [{"action": "forget"}, {"action": "reject"}, {"action": "update", "content": "Mine"}]
)
def test_a_rescan_leaves_the_persons_changes_alone(agent, repo, action):
    (repo / "go.mod").write_text("module shop\n")
    (finding,) = [id for id in agent.packed() if "go test" in agent.get(id)]
    agent.do(id=finding, **action)
    assert "0 new" in agent.do("scan") and "go test" not in agent.pack()


def test_quality_reports_written_rules_that_contradict(agent, repo):
    assert "Score: none yet" in agent.ask("quality")
    (repo / "AGENTS.md").write_text("- Always use default exports.\n")
    (repo / "CLAUDE.md").write_text("- Never use default exports.\n")
    agent.do("scan")
    assert "Score: 0.65 of 1" in agent.ask("quality") and "Contradictions: 1\n" in agent.ask("quality")


def test_publish_writes_the_pack_and_only_over_its_own_file(agent, repo):
    agent.correct("never use em dashes")
    file = repo / ".recall/context.md"
    for _ in range(2):
        agent.do("publish")
        assert agent.pack() in file.read_text()
    file.write_text("My notes")
    assert "left alone" in agent.refusal("publish") and file.read_text() == "My notes"


def test_publish_follows_no_link_out_of_the_repo(agent, repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (repo / ".recall").symlink_to(tmp_path / "elsewhere")
    assert "link" in agent.refusal("publish") and not list((tmp_path / "elsewhere").iterdir())


def test_a_caller_from_elsewhere_opens_no_path(diary, repo):
    (repo / "go.mod").write_text("module shop\n")
    far = Agent(diary, diary.home)
    for action in ("scan", "publish"):
        assert "in the repo" in far.refusal(action, workspace=str(repo))
    assert far.pack(workspace=str(repo)) == far.pack(workspace=SHOP) == far.start("one", workspace=str(repo)) == ""
    assert not (repo / ".recall").exists()
