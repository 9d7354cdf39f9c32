"""A rule is off only while a rule in force, which the same readers get, supersedes it."""

import pytest
from sqlalchemy import update

from diary.access.caller import OWNER
from diary.memory import search
from diary.store.tables import memories
from tests.support import recall

NPM, PNPM = "use npm, not pnpm", "use pnpm, not npm"


def active(agent):
    return {memory.id for memory in search.listed(agent.home, OWNER, search.Selection(status="active"), 50).memories}


def test_forgetting_brings_the_old_rule_back_and_restoring_switches_it_off(agent):
    old, new = agent.correct(NPM), agent.correct(PNPM)
    assert f"Active again: #{old}" in agent.do("forget", id=new)
    assert NPM in agent.pack() and PNPM not in agent.pack()
    assert f"supersedes #{old}" in agent.do("restore", id=new)
    assert active(agent) == {new}


def test_a_demoted_rule_holds_nothing_off(agent):
    old, new = agent.correct(NPM), agent.correct(PNPM)
    for session in "abc":
        agent.do("outcome", id=new, outcome="contradicted", session=session)
    assert active(agent) == {old}


def test_a_link_made_by_hand_follows_its_winner_until_the_loser_is_confirmed(agent):
    old, new = agent.add("Deploy on Mondays"), agent.add("Ask Ida for a release window")
    agent.do("link", id=new, to=old, relation="supersedes")
    agent.do("update", id=new, content="Ask Ola for a slot")
    assert active(agent) == {new}
    agent.do("forget", id=new)
    assert active(agent) == {old}
    agent.do("restore", id=new)
    assert active(agent) == {new}
    agent.do("confirm", id=old)
    agent.do("update", id=new, importance=9)
    assert active(agent) == {old, new}


def test_a_chain_unwinds_a_step_at_a_time_and_holds_without_its_middle(agent):
    first, second, third, fourth = (agent.correct(rule) for rule in (NPM, PNPM, NPM, PNPM))
    agent.do("forget", id=second)
    recall("trash", "empty", "--yes")
    assert active(agent) == {fourth}
    agent.do("forget", id=fourth)
    assert active(agent) == {third}
    agent.do("forget", id=third)
    assert active(agent) == {first}


def test_bringing_back_an_earlier_text_frees_what_the_later_one_superseded(agent):
    old, other = agent.correct(NPM), agent.correct("Run pnpm audit every week")
    agent.do("update", id=other, content=PNPM)
    assert active(agent) == {other}
    assert f"Active again: #{old}" in agent.do("restore", id=other, revision=1)
    assert active(agent) == {old, other}


@pytest.mark.parametrize(
    ("change", "back"),
    [
        ({"content": "Write the changelog in Czech"}, True),
        ({"content": "pnpm is what we install with"}, False),
        ({"workspace": "github.com/acme/other"}, True),
        ({"workspace": "global"}, False),
        ({"restricted": True}, True),
        ({"tags": "tooling"}, False),
    ],
)
def test_an_edit_that_takes_the_winner_away(agent, change, back):
    old, new = agent.correct(NPM), agent.correct(PNPM)
    agent.do("update", id=new, **change)
    assert (old in active(agent)) == back


def test_a_workspaces_rule_replaces_a_global_one_only_there(agent):
    everywhere, here = agent.add("Deploy on Mondays", workspace="global"), agent.add("Ask Ida for a release window")
    assert "stays in force" in agent.do("link", id=here, to=everywhere, relation="supersedes")
    assert "Mondays" not in agent.pack() and "Mondays" in agent.pack(workspace="github.com/acme/other")


def scanned(agent, repo, *rules):
    (repo / "AGENTS.md").write_text("".join(f"- {rule}\n" for rule in rules))
    agent.do("scan")
    found = search.listed(agent.home, OWNER, search.Selection(status="all"), 50).memories
    return [next(memory.id for memory in found if memory.text == rule) for rule in rules]


def test_a_scanned_winner_that_leaves_its_file_frees_the_loser(agent, repo):
    tabs, no_tabs = scanned(agent, repo, "Always use tabs.", "Never use tabs.")
    agent.do("link", id=tabs, to=no_tabs, relation="supersedes")
    scanned(agent, repo, "Never use tabs.")
    assert active(agent) == {no_tabs}


@pytest.mark.parametrize("undo", ["forget", "reject"])
def test_a_finding_that_left_its_file_does_not_come_back(agent, repo, undo):
    scanned(agent, repo, "Always use tabs.")
    correction = agent.correct("Never use tabs")
    scanned(agent, repo)
    agent.do(undo, id=correction)
    assert active(agent) == set()


def test_upkeep_mends_rules_that_supersede_each_other(agent):
    old, new = agent.correct(NPM), agent.correct(PNPM)
    with agent.home.db.write() as conn:
        conn.execute(update(memories).values(status="superseded"))
        conn.exec_driver_sql(f"INSERT INTO memory_links VALUES ({old}, 'supersedes', {new})")
    recall("memory", "upkeep")
    assert len(active(agent)) == 1


def test_a_short_workspace_name_means_the_one_that_is_shown_so(agent):
    rule = agent.add("Deploy on Mondays", workspace="github.com/acme/api")
    assert "github.com/acme/shop" in agent.do("update", id=rule, workspace="acme/shop")
    agent.add("Ask Ida", workspace="github.com/acme/api")
    assert "github.com/acme/api" in recall("memory", "move", rule, "Acme/API").stdout
    assert rule in agent.find(workspace="acme/api")
    agent.add("Ask Ola", workspace="gitlab.com/acme/api")
    assert "Give the whole name" in agent.refusal("update", id=rule, workspace="acme/api")
