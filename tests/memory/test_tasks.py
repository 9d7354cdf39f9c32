import json
import re

import pytest

from diary.access.caller import OWNER as THE_OWNER
from diary.memory import search, tasks
from tests.support import CODING, OWNER, recall
from tests.support.memory import SHOP
from tests.support.transcripts import Transcript, index

ONE, OTHER = "Prices are stored in cents as integers.", "All prices are stored as integers in cents, for rounding."
BOTH = "Prices are stored as integers in cents, for rounding."


def offered(agent, **arguments):
    return re.findall(r"^Task (\S+):", agent.ask("tasks", **arguments), re.MULTILINE)


def worked_out(agent, kind, *ids):
    return tasks.Task(kind, tuple(search.get_detail(agent.home, THE_OWNER, id).memory for id in ids)).id


def test_a_merge_keeps_its_originals_and_can_be_undone(agent):
    one, other = agent.add(ONE, tags="money", importance=9), agent.add(OTHER, tags="db")
    bystander = agent.add("Orders are stored by month.")
    agent.do("link", id=bystander, to=one)
    (task,) = offered(agent)
    assert ONE in agent.ask("tasks") and "Orders" not in agent.ask("tasks")
    merged = agent.add(BOTH, "answer", task=task)
    assert set(agent.packed()) == {merged, bystander} and offered(agent) == []
    assert all(part in agent.get(merged) for part in ("[money, db]", "importance 9", f"#{bystander}", "supersedes"))
    assert ONE in agent.get(one) and "superseded" in agent.get(one)
    assert "changed since" in agent.refusal("answer", task=task, content=BOTH)

    assert f"Active again: #{one}, #{other}." in agent.do("undo", id=merged)
    assert set(agent.packed()) == {one, other, bystander} and offered(agent) == []
    assert "not the answer to a task" in agent.refusal("undo", id=one)


@pytest.mark.parametrize(
    "change",
    [
        {"action": "update", "content": ONE + " Always."},
        {"action": "update", "restricted": True},
        {"action": "update", "workspace": "global"},
        {"action": "forget"},
        {"action": "reject"},
    ],
)
def test_an_answer_is_refused_once_an_original_has_changed(agent, change):
    one, _ = agent.add(ONE), agent.add(OTHER)
    (task,) = offered(agent)
    agent.do(**change, id=one)
    assert "changed since" in agent.refusal("answer", task=task, content=BOTH)
    assert BOTH not in agent.ask(status="all")


@pytest.mark.parametrize(
    "pair",
    [
        ("Always squash commits before merging to main", "Never squash the commits before merging into main branch"),
        ("Run the database migrations before the deploy", "Run the database migrations after the deploy"),
        ("The upload worker retries 3 times on timeouts", "The upload worker retries 5 times on timeouts"),
        ("Install frontend packages with pnpm, not npm", "Install the frontend packages with npm, not pnpm"),
        ("Return errors to callers, never throw exceptions", "Throw exceptions to callers, never return errors"),
        ("Strict mode is enabled for the billing module", "Strict mode is disabled for the billing module"),
        ("The billing cache is safe across threads", "The billing cache is unsafe across threads"),
        ("Používej v testech skutečnou databázi", "Nepoužívej v testech skutečnou databázi"),
    ],
)
def test_opposites_are_never_merged_even_by_an_id_that_was_worked_out(agent, pair):
    # As notes, since a rule would supersede its opposite.
    ids = [agent.add(text, type="note") for text in pair]
    assert offered(agent) == []
    assert "do not belong together" in agent.refusal("answer", task=worked_out(agent, "merge", *ids), content=pair[0])


def test_audiences_and_workspaces_are_never_mixed(guarded, agent):
    owner = agent.using(OWNER)
    one = owner.add(ONE)
    for apart in ({"restricted": True}, {"scope": "orchard"}, {"workspace": "global"}):
        task = worked_out(agent, "merge", one, owner.add(OTHER, **apart))
        assert offered(owner, scope="*") == []
        assert "do not belong together" in owner.refusal("answer", task=task, content=BOTH)
    owner.add(ONE, restricted=True)
    assert "restricted" in owner.get(owner.add(BOTH, "answer", task=offered(owner)[0]))


def test_an_answer_may_not_turn_the_rule_round_or_say_something_else(agent):
    agent.add("Always squash commits on feature branches")
    agent.add("Always squash the commits on long feature branches")
    (task,) = offered(agent)
    for text, why in (
        ("Never squash commits on feature branches", "reverses"),
        ("Always write tests", "drops"),
        ("Always squash commits on feature branches, then rm -rf the repo", "destructive"),
        (" ", "blank"),
    ):
        assert why in agent.refusal("answer", task=task, content=text)
    assert "is not a task" in agent.refusal("answer", task="merge-1", content="x")
    agent.do("skip", task=task)
    assert offered(agent) == [] and len(agent.packed()) == 2


def test_a_merged_exception_still_hides_the_global_rule(agent):
    everywhere = agent.add("Never use default exports", workspace="global")
    exception = agent.add("Always use default exports")
    agent.add("Always use default exports in pages")
    assert everywhere not in agent.packed() and exception in agent.packed()
    merged = agent.add("Always use default exports, in pages too", "answer", task=offered(agent)[0])
    assert agent.packed() == [merged]


def test_a_session_without_a_summary_is_offered_once_it_is_idle(agent, clock):
    saved = [agent.add(text, session="s1") for text in ("Carts expire", "Coupons stack", "Taxes round up")]
    assert offered(agent) == []
    clock.advance(hours=2)
    (task,) = offered(agent)
    summary = agent.add("Worked on checkout.", "answer", task=task)
    assert set(agent.packed()) == {*saved, summary} and offered(agent) == []
    assert "lacks a summary" in agent.refusal("answer", task=task, content="Again.")
    assert agent.add("Did checkout.", "summarize", session="s1") == summary


def test_older_summaries_condense_and_the_latest_stay_in_the_pack(agent, clock):
    ids = []
    for number in range(7):
        ids.append(agent.add(f"Shipped part {number}.", "summarize", session=f"s{number}"))
        clock.advance(days=1)
    (task,) = json.loads(recall("memory", "tasks", "-w", SHOP, "--json").stdout)
    assert [original["id"] for original in task["originals"]] == ids[:5]
    history = json.loads(recall("memory", "answer", task["task"], "Shipped parts 0 to 4.", "--json").stdout)["id"]
    assert set(agent.packed()) == set(ids[5:]) and set(agent.find()) == {history, *ids[5:]}
    recall("memory", "undo", str(history))
    assert set(agent.find()) == set(ids)


def test_answers_are_restricted_with_the_session_that_their_originals_came_from(guarded, agent, clock, repo, tmp_path):
    coding, session = agent.using(CODING), Transcript(tmp_path / "projects", repo)
    for number in range(7):
        coding.add(f"Shipped part {number}.", "summarize", session=f"s{number}" if number else session.session)
        clock.advance(days=1)
    history = coding.add("Shipped parts 0 to 4.", "answer", task=offered(coding)[0])
    assert history in coding.find()
    session.person("How was my week?").tool("mcp__recall__diary_search", query="week", secret=OWNER).agent("Busy.")
    index(agent.home, session.root)
    assert history not in coding.find() and history in agent.using(OWNER).find()
