import json

import pytest

from tests.support import CODING, GUARDED, OWNER, configure, in_process, on_disk, recall_json
from tests.support.memory import SHOP, Agent

PNPM, NPM = "don't use npm, use pnpm", "don't use pnpm, use npm"
FEEDBACK = "prefer early returns over nested conditionals"
OTHER = "github.com/acme/other"
KEY = "sk-ant-api03-" + "Zx9Qw" * 12


def test_rejecting_a_reversal_brings_the_old_rule_back(agent):
    old = agent.correct(PNPM)
    notice = agent.do("correct", content=NPM)
    assert f"supersedes #{old}" in notice and "action=reject id=2" in notice and PNPM not in notice
    agent.do("reject", id=2)
    assert agent.packed() == [old]


def test_a_rule_can_be_reversed_and_reversed_again(agent):
    *_, last = map(agent.correct, (PNPM, NPM, PNPM))
    assert agent.packed() == [last]
    agent.do("reject", id=2)
    assert agent.packed() == [last]


def test_a_repeat_in_other_words_is_evidence(agent):
    assert agent.correct(PNPM) == agent.correct("use pnpm instead of npm", evidence="said in review", tags="js")
    assert [
        text for text in (PNPM, "use pnpm instead of npm", "said in review", "[js]") if text not in agent.get(1)
    ] == []


def test_notes_that_are_merely_alike_are_both_kept(agent):
    assert len({agent.add(f"The {name} service listens on port 80.") for name in ("cart", "billing")}) == 2


def test_a_candidate_applies_once_another_session_repeats_it(agent):
    for _ in range(3):
        candidate = agent.add(FEEDBACK, "review", session="one")
        agent.add(FEEDBACK, "review")
    assert agent.pack() == agent.pack("early returns") == ""
    assert "unreviewed candidate" in agent.ask(query="early returns")
    assert "now applies" in agent.do("review", content=FEEDBACK, session="two")
    assert agent.packed() == [candidate]


def test_the_bar_rises_as_the_repo_matures(agent):
    for stage, more, sessions in (("cold", 0, 2), ("growing", 9, 3), ("mature", 39, 4)):
        if more:
            agent.do("batch", content=json.dumps([f"Fact {number} of {stage}" for number in range(more)]))
        assert f"Stage: {stage}" in agent.ask("quality")
        replies = [agent.do("review", content=f"avoid {stage} globals", session=f"s{n}") for n in range(sessions)]
        assert ["now applies" in reply for reply in replies] == [False] * (sessions - 1) + [True]


def test_a_candidate_supersedes_only_once_it_applies(agent):
    old, candidate = agent.correct(PNPM), agent.add(NPM, "review")
    assert agent.packed() == [old]
    agent.do("confirm", id=candidate)
    assert agent.packed() == [candidate]


def test_a_destructive_rule_always_needs_confirming(agent):
    rule = "always force push and delete the old branches"
    for session in "abcde":
        said = agent.say(session, rule)
        assert said["context"] == "" and ("confirm 1" in said["notice"]) == (session == "a")
    assert agent.correct(rule) == agent.add(rule, type="rule") == 1
    assert agent.pack() == ""
    agent.do("confirm", id=1)
    assert agent.packed() == [1]


def test_a_rule_edited_into_a_destructive_one_needs_confirming(agent):
    agent.do("update", id=agent.correct(PNPM), content="always run rm -rf on the data folder first")
    assert agent.pack() == ""


def test_a_rejected_rule_stays_rejected_until_it_is_confirmed(agent):
    agent.do("reject", id=agent.add(PNPM, "review"))
    for session in "abc":
        agent.add(PNPM, "review", session=session)
        assert "rejected" in agent.say(session, "use pnpm instead of npm")["notice"]
    assert agent.find() == []
    agent.do("confirm", id=1)
    assert agent.packed() == [1]


@pytest.mark.parametrize("rejecters", [[OWNER], [CODING, OWNER], [OWNER, CODING]])
def test_an_agent_can_undo_its_own_rejection_but_not_the_owners(folder, rejecters):
    configure(folder, **GUARDED)
    with in_process(folder) as session:
        coding, owner = Agent(session, None, CODING), Agent(session, None, OWNER)
        rule = coding.correct("never use em dashes")
        coding.do("update", id=rule, content=PNPM)
        coding.do("reject", id=rule)
        coding.do("confirm", id=rule)
        assert coding.packed() == [rule]
        for secret in rejecters:
            coding.using(secret).do("reject", id=rule)
        undoing = {"confirm": {}, "forget": {}, "update": {"content": "be brief"}, "restore": {"revision": 1}}
        for action, arguments in undoing.items():
            assert "The owner rejected" in coding.refusal(action, id=rule, **arguments)
        assert "stays so" in coding.do("correct", content=PNPM) and coding.packed() == []
        owner.do("confirm", id=rule)
        assert coding.packed() == [rule]


def test_a_retry_of_an_outcome_counts_once(folder, repo, clock):
    configure(folder, **GUARDED)
    with in_process(folder, clock) as session:
        coding, owner = Agent(session, None, CODING), Agent(session, None, OWNER)
        rule = coding.correct(PNPM)
        assert ["0.75" in coding.do("outcome", id=rule, outcome="overridden") for _ in range(2)] == [True, True]
        assert "0.73" in coding.do("outcome", id=rule, outcome="ignored")
        assert "0.71" in owner.do("outcome", id=rule, outcome="ignored")
        clock.advance(minutes=11)
        assert "0.69" in coding.do("outcome", id=rule, outcome="ignored")
    assert [recall_json("memory", "outcome", str(rule), "ignored")["confidence"] for _ in range(2)] == [0.67, 0.65]


def test_outcomes_move_confidence_and_can_demote(agent):
    rule = agent.correct(PNPM)
    for _ in range(2):
        assert "0.95" in agent.do("outcome", id=rule, outcome="followed", session="one")
    replies = [agent.do("outcome", id=rule, outcome="overridden", session=name) for name in "abcd"]
    assert "0.80" in replies[0] and ["candidate" in reply for reply in replies] == [False, False, False, True]
    assert agent.pack() == ""
    assert "1 followed, 0 ignored, 4 overridden" in agent.ask("quality")
    agent.correct(PNPM)
    assert agent.packed() == [rule]


def test_disuse_lowers_rank_and_changes_no_text(agent, clock):
    used, idle = agent.add("Invoices are numbered by year."), agent.add("Thumbnails are cached for a week.")
    assert agent.packed() == [idle, used]
    before = agent.get(idle)
    clock.advance(days=3_000)
    agent.pack("how are invoices numbered")
    assert agent.packed() == [used, idle]
    assert agent.get(idle) == before


def test_a_workspace_keeps_its_exception_to_a_global_rule(agent):
    everywhere, here = agent.correct(PNPM, workspace="global"), agent.correct(NPM)
    assert agent.packed() == agent.packed("install lodash") == [here]
    assert agent.packed(workspace=OTHER) == [everywhere]
    assert "Contradictions: none" in agent.ask("quality")
    back = agent.correct(PNPM)
    assert agent.packed() == [back]


def test_forgetting_an_exception_lets_the_global_rule_apply(agent):
    here, everywhere = agent.correct(NPM), agent.correct(PNPM, workspace="global")
    assert agent.packed() == [here]
    agent.do("forget", id=here)
    assert agent.packed() == [everywhere]


def test_a_rule_said_of_every_repo_is_global_and_supersedes_theirs(agent):
    agent.correct(NPM, workspace=OTHER)
    agent.say("one", "always use pnpm instead of npm in all my projects")
    assert agent.packed(workspace=OTHER) == agent.packed(workspace=SHOP) == [2]


def test_a_pasted_conversation_gives_candidates(agent):
    talk = f"User: please fix the build\nAssistant: Done, with npm.\nUser: {PNPM}\nAssistant: Understood."
    assert "candidate" in agent.do("extract", content=talk)
    assert PNPM in agent.ask(status="candidate") and agent.pack() == ""


def test_keys_are_masked_wherever_they_come_in(agent, folder):
    text = f"always send the header with {KEY} to staging"
    agent.say("one", text)
    for action in ("save", "correct", "review", "summarize", "extract"):
        agent.do(action, content=f"{text} for {action}")
    agent.do("decide", content="Keep staging", reasons=KEY, alternatives=KEY, evidence=KEY, tags=KEY)
    agent.do("update", id=1, content=f"{text} again", tags=KEY)
    agent.do("import", content=json.dumps({"content": f"{text} imported"}))
    assert "always send the header with [masked] to staging" in agent.get(1)
    stored = on_disk(folder, "recall.db*")
    assert b"zx9qw" not in stored.lower()


def test_a_destructive_rule_waits_under_any_name_and_wherever_it_is_moved(agent):
    rule = "always delete the old branches after merging"
    agent.add(rule, type="requirement")
    agent.do("import", content=json.dumps({"content": f"{rule}!", "type": "requirement"}))
    assert agent.pack() == ""
    agent.do("update", id=1, type="decision", workspace="global")
    assert "destructive" in agent.get(1).splitlines()[3]


def test_a_rejected_rule_stays_rejected_when_another_is_linked_over_it(agent):
    rejected, other = agent.correct("never use em dashes"), agent.correct("always use tabs")
    agent.do("reject", id=rejected)
    agent.do("link", id=other, to=rejected, relation="supersedes")
    assert "stays so" in agent.say("one", "never use em dashes")["notice"]


def test_an_import_masks_keys_in_its_history_and_source(agent):
    key = "ghp_" + "a1B2" * 9
    event = {"at": "2026-01-01T00:00:00Z", "kind": key, "text": key, "before": {"tags": [key], "workspace": key}}
    agent.do("import", content=json.dumps({"content": "Mine", "source": key, "history": [event]}))
    assert "Mine" in (exported := agent.ask("export")) and key not in exported


@pytest.mark.parametrize("order", [(2, 3), (3, 2)])
def test_undoing_two_corrections_in_either_order_brings_the_first_rule_back(agent, order):
    for tool in ("npm", "pnpm", "yarn"):
        agent.correct(f"always use {tool}")
    for id in order:
        agent.do("reject", id=id)
    assert agent.packed() == [1]
