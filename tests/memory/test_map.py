import json
import re

import pytest

from diary.memory import graph, search
from tests.support import recall
from tests.support.memory import SHOP
from tests.support.transcripts import Transcript, index


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("don't use npm, use pnpm", "forbids npm, uses pnpm, pnpm>npm"),
        ("Nepoužívej yarn, používej pnpm", "forbids yarn, uses pnpm, pnpm>yarn"),
        ("Use date-fns, not moment", "uses date-fns, forbids moment, date-fns>moment"),
        ("Never use lodash", "forbids lodash"),
        ("never run pytest without -x", "mentions pytest"),
        ("Don't use redis for sessions", "mentions redis"),
        ("Never edit package-lock.json or ./src/gen/api.ts.", "mentions package-lock.json, mentions src/gen/api.ts"),
        ("Use SQLite.\nAlternatives: PostgreSQL", "uses sqlite, mentions postgres"),
        ("Install it with `uv add structlog`", "uses uv, uses structlog"),
        ("Wait a moment before requests are sent", ""),
        ("Node.js 20, e.g. as https://example.org/notes.md says", ""),
    ],
)
def test_what_a_rule_says_of_the_things_it_names(text, expected):
    said = graph.said(text, is_rule=True)
    told = [f"{role} {name.label}" for name, role in said.names]
    assert ", ".join(told + [f"{new.label}>{old.label}" for new, old in said.replacing]) == expected


def test_the_graph_has_what_is_in_force_with_its_relations(agent):
    old = agent.correct("use npm instead of pnpm")
    new = agent.correct("use pnpm instead of npm")
    note = agent.add("pnpm reads its settings from .npmrc", type="note")
    moved = agent.add("We replaced moment with dayjs last week.", type="note")
    agent.add("Never use lodash", workspace="github.com/acme/other")
    agent.do("forget", id=agent.add("Never use axios"))
    agent.do("link", id=note, to=new, relation="example_of")
    drawn = agent.ask("graph")
    for line in (
        f"- pnpm (tool, in use): #{note}, #{new}",
        f"- npm (tool, forbidden): #{new}",
        f"- pnpm replaces npm: #{new}",
        f"- dayjs replaces moment: #{moved}",
        f"- .npmrc mentioned with pnpm: #{note}",
        f"- #{note} example_of #{new}",
    ):
        assert line in drawn.splitlines()
    assert not re.search(rf"#{old}\b|lodash|axios|npm mentioned with pnpm", drawn)
    assert "lodash (library, forbidden)" in agent.ask("graph", workspace="*")
    assert "dayjs" not in agent.ask("graph", query="PNPM") and ".npmrc" in agent.ask("graph", query="PNPM")
    assert agent.ask("graph", query="cobol") == "No active memory names cobol."

    near = agent.ask("graph", id=new)
    assert "- forbids npm (tool)" in near and f"- shares pnpm with #{note} " in near
    assert f'- supersedes #{old} "use npm instead of pnpm" (superseded)' in near
    assert "not both" in agent.refusal("graph", "memory_search", id=new, query="npm")


def test_a_workspace_has_its_own_word_against_a_global_rule(agent):
    agent.correct("use npm instead of pnpm")
    agent.add("use pnpm instead of npm", workspace="global")
    drawn = agent.ask("graph")
    assert "- npm (tool, in use)" in drawn and "npm replaces pnpm" in drawn and "pnpm replaces" not in drawn


def test_it_is_bounded_and_a_name_still_reaches_old_memories(agent, monkeypatch):
    monkeypatch.setattr(search, "READ", 50)
    first = agent.add("PostgreSQL listens as db/old.conf says", type="note")
    agent.do("batch", content=json.dumps([f"See a{n}.py, b{n}.py and c{n}.py" for n in range(120)]))
    last = agent.add("Back up db/old.conf first", type="note")
    drawn = agent.ask("graph")
    assert drawn.count("(file)") == graph.MOST_NODES and "most mentioned part" in drawn and "postgres" not in drawn
    for name in ("old.conf", "postgres", "PostgreSQL"):
        assert f"- postgres (tool): #{first}" in agent.ask("graph", query=name)
    assert f"shares db/old.conf with #{first} " in agent.ask("graph", id=last)


def test_topics_are_what_recurs_in_this_project(agent, clock):
    agent.add("Never use lodash", workspace="global")
    assert "No topics yet" in agent.ask("topics")
    ids = [agent.add(f"The invoice{s} export fails on row {n}", tags="billing") for n, s in enumerate(["", "s"] * 3)]
    clock.advance(days=3)
    agent.add("Invoices are covered by pytest; ask Gertrude")
    lines = agent.ask("topics").splitlines()
    assert lines[0] == "Topics, from 7 memories:"
    assert re.match(r"- invoices? export \(deep\): 6 memories", lines[1])
    assert f"- billing (deep): 6 memories (#{ids[-1]}, " in lines[2] and "with invoice" in lines[2]
    assert lines[-1].startswith("- pytest (shallow)") and "last 2026-03-08" in lines[-1]
    assert not re.search("gertrude|lodash", "".join(lines), re.IGNORECASE)


def test_filler_is_no_topic(agent):
    for thing in ("checkout", "mailer", "importer"):
        agent.add(f"The current changes to the {thing} look good. Check the rate limiter first.")
    assert [line.split(" (")[0] for line in agent.ask("topics").splitlines()[1:]] == ["- rate limiter"]


@pytest.mark.parametrize(("action", "query"), [("topics", "gift cards"), ("graph", "redis")])
def test_a_topic_and_a_name_page_through_their_memories(agent, action, query):
    ids = [agent.add(f"Gift card {number} lives in redis") for number in range(27)]
    first, rest = (agent.ask(action, query=query, offset=offset) for offset in (0, 25))
    assert "offset=25" in first and "offset=" not in rest
    assert list(map(int, re.findall(r'(?m)^- #(\d+) "', f"{first}\n{rest}"))) == ids[::-1]
    assert recall("memory", action, query, "-w", SHOP, "--offset", 25).stdout.strip() == rest


def test_the_commands(agent):
    rule = agent.correct("use pnpm instead of npm")

    def ask(*words):
        return json.loads(recall("memory", *words, "--json").stdout)

    edge = {"source": "pnpm", "relation": "replaces", "target": "npm", "memories": [rule]}
    assert ask("graph", "-w", SHOP)["edges"] == [edge]
    assert {"name": "npm", "kind": "tool", "role": "forbids"} in ask("neighbours", str(rule))["names"]
    assert {topic["label"] for topic in ask("topics", "--all")["topics"]} == {"npm", "pnpm"}


def test_past_work_adds_to_the_topics_once_a_session(agent, repo, tmp_path):
    for number in range(2):
        session = Transcript(tmp_path / "projects", repo).person(f"Why is coupon {number} refused?")
        session.agent("The coupons expire at midnight.").person("And the other coupon?").agent("It is valid.")
    Transcript(tmp_path / "projects", tmp_path).person("Draw the coupon").agent("Here is a zebra.")
    index(agent.home, tmp_path / "projects")
    agent.add("One coupon for each order.")
    lines = agent.ask("topics").splitlines()
    assert lines[0] == "Topics, from 1 memory and 2 past sessions:"
    assert any(line.startswith("- coupon (medium): 1 memory and 2 past sessions") for line in lines)
    assert agent.ask("topics", query="coupon").count("Past work #") == 2
