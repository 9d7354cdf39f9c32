"""Rules taken from prompts: what `quality` says of them, and what an upgrade makes of them."""

import json
from contextlib import closing

from diary.memory import reconciling, record
from diary.startup import open_home
from diary.store import database, opening, sqlite3
from tests.support import FIXTURES
from tests.support.memory import SHOP, agent_in

JUNK = "no, rebase", "odd, no feature branch", "roll it back, not forward", "write tests for the parser, not the cli"


def as_captured(agent, *texts):
    lines = [{"content": text, "type": "rule", "source": "prompt", "workspace": SHOP} for text in texts]
    agent.do("import", content="\n".join(map(json.dumps, lines)))


def score(agent):
    return float(agent.ask("quality").partition("Score: ")[2][:4])


def test_quality_names_sources_and_unconfirmed_rules_and_a_scan_cannot_hide_them(agent, repo):
    as_captured(agent, *JUNK)
    (repo / "AGENTS.md").write_text("".join(f"- Never edit the file part{number}.py.\n" for number in range(30)))
    agent.do("scan")
    report = agent.ask("quality")
    assert "by source: 30 scan, 4 prompt" in report and "Unconfirmed: 4" in report
    assert '- #1 "no, rebase" (prompt)' in report and score(agent) <= 0.4
    for id in (1, 2, 3):
        agent.do("reject", id=id)
    agent.do("confirm", id=4)
    assert "Unconfirmed: none" in agent.ask("quality") and score(agent) > 0.85


def test_an_upgrade_makes_candidates_of_what_would_not_be_applied_today(folder, repo, clock):
    """A correction, then eight rules from prompts. #8 is confirmed and #9 reworded."""
    folder.mkdir()
    opening.upgrade_copy(folder / "recall.db", "Europe/Prague", "0010")
    with closing(sqlite3.connect(folder / "recall.db")) as db:
        db.executescript((FIXTURES / "captured-rules.sql").read_text())
    with closing(open_home(folder, clock)) as home, agent_in(repo, home) as agent:
        assert sorted(agent.packed()) == [1, 6, 7, 8, 9] and sorted(agent.find(status="candidate")) == [2, 3, 4, 5]
        assert "odd, no feature branch" in agent.get(2) and "does not say that it is lasting" in agent.get(2)
        assert "supersedes #7" in agent.say("one", "don't use pnpm, use npm")["notice"]
        assert agent.correct("write tests for the parser module, not the cli wrappers") == 4
    with closing(open_home(folder, clock)) as home, agent_in(repo, home) as agent:
        assert 4 in agent.packed()


def test_what_a_false_rule_had_superseded_comes_back_on_upgrade(agent, folder, clock):
    as_captured(agent, "no, rebase")
    taught = agent.correct("squash every branch")
    with agent.home.db.write() as conn:
        junk, rule = record.where(conn)
        reconciling.supersede(conn, junk, rule, clock())
        database.put(conn, record.RECHECK_DUE, "due")
    assert agent.packed() == [junk.id]
    open_home(folder, clock).close()
    assert agent.packed() == [taught]


def test_a_doubtful_rule_comes_back_only_as_a_candidate(agent):
    as_captured(agent, "use yarn")
    agent.do("reject", id=agent.correct("use pnpm"))
    assert agent.packed() == [] and agent.find(status="candidate") == [1]
