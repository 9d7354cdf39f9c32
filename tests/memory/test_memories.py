import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diary.access.caller import OWNER as THE_OWNER
from diary.backup import purge
from diary.overview import indexing
from tests.support import CODING, GUARDED, ORCHARD, OWNER, configure, in_process
from tests.support.memory import Agent, agent_in

OTHER = "github.com/acme/other"


def test_the_two_tools_are_small(diary):
    tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in diary.tools() if "memory" in tool.name]
    assert len(tools) == 2 and len(json.dumps(tools)) < 4_000


def test_memories_are_not_entries(agent, diary):
    agent.add("Prices are stored in cents.")
    diary.write("Counted my cents.")
    assert "Prices" not in diary.query("cents") + diary.call("diary_day") + diary.call("diary_search", query="cents")
    assert "Counted" not in agent.ask(query="cents") + agent.pack("cents")


def test_search_covers_this_workspace_and_the_global_ones(agent, diary):
    here, everywhere, there = (agent.add(f"cents {n}", workspace=name) for n, name in enumerate(("", "global", OTHER)))
    assert set(agent.find("cents")) == {here, everywhere}
    assert agent.find("cents", workspace="global") == [everywhere]
    assert set(agent.find("cents", workspace="https://user:pw@github.com/Acme/other.git")) == {there, everywhere}
    assert len(agent.find("cents", workspace="*")) == len(Agent(diary, diary.home).find("cents")) == 3
    agent.do("update", id=here, workspace="global")
    agent.do("update", id=everywhere, workspace=".")
    assert agent.find(workspace="global") == [here]


def test_filters(agent, clock):
    old = agent.add("Retry the webhook", type="todo", tags="Billing, ops", importance=9)
    clock.advance(days=2)
    new = agent.add("The webhook is signed", tags="billing")
    clock.advance(hours=1)
    for query in ("", "webhook"):
        for only_old in ({"type": "todo"}, {"tags": "OPS,billing"}, {"importance": 8}, {"until": "2026-03-05"}):
            assert agent.find(query, **only_old) == [old]
        assert agent.find(query, since="90m") == agent.find(query, since="today") == [new]
        assert agent.find(query, since="30 minutes") == []
    assert "offset=1" in agent.ask(limit=1) and agent.find(offset=1) == [old]


def test_a_batch_is_saved_whole_or_not_at_all(agent):
    good = ["One fact", {"content": "Another", "type": "gotcha", "tags": ["a", "b"], "importance": 3}]
    assert "Item 3" in agent.refusal("batch", content=json.dumps([*good, " "]))
    assert agent.find() == []
    agent.do("batch", content="\n".join(map(json.dumps, good)))
    assert "[a, b] ---\nAnother\n--- End of memory #2 ---\n(gotcha; github.com/acme/shop; importance 3" in agent.get(2)


def test_a_decision_is_found_by_its_alternatives(agent):
    agent.do("decide", content="Orders live in Postgres", reasons="we need joins", alternatives="DynamoDB")
    assert "Orders live in Postgres\nReasons: we need joins\nAlternatives: DynamoDB" in agent.ask(query="dynamodb")


def test_an_edit_keeps_history(agent):
    id = agent.add("Port is 80", tags="net")
    agent.do("update", id=id, content="Listens on 8080", importance=9)
    assert 'revision 1 was "Port is 80"' in agent.get(id) and "[net]" in agent.get(id)
    assert agent.find("port") == []
    agent.do("restore", id=id, revision=1)
    assert agent.find("port") == agent.packed("port") == [id]
    assert "\nListens on 8080\n" in agent.ask("get", id=id, revision=2)


def test_a_forgotten_memory_can_come_back_until_it_is_erased(agent):
    id = agent.add("Port is 80")
    agent.do("forget", id=id)
    assert agent.find("port") == agent.packed() == [] and agent.find("port", status="forgotten") == [id]
    agent.do("restore", id=id)
    assert agent.packed() == [id]
    agent.do("forget", id=id)
    assert purge.empty_trash(agent.home, THE_OWNER)["memories"] == 1
    assert "not found" in agent.refusal("restore", id=id)


def test_links_show_from_both_ends(agent):
    a, b = agent.add("Cache the cart"), agent.add("Carts are slow")
    agent.do("link", id=a, to=b, relation="implements")
    assert f"this implements #{b}" in agent.get(a) and f'#{a} "Cache the cart" implements this' in agent.get(b)
    agent.do("link", id=b, to=a, relation="supersedes")
    assert agent.packed() == [b]


def test_a_session_has_one_summary(agent):
    assert agent.add("Began", "summarize", session="s") == agent.turn("end", "s", summary="Fixed tax")["summary"]["id"]
    assert agent.pack().endswith("## History\n- Fixed tax (#1)") and "Began" in agent.get(1)


def test_the_index_is_rebuilt_with_memories(agent):
    id = agent.add("Nasazení schvaluje Kateřina a nikdo jiný z celého týmu")
    with agent.home.db.write() as conn:
        conn.exec_driver_sql("DELETE FROM memory_cues")
    sum(indexing.fill(agent.home, from_scratch=True))
    assert agent.packed("Kateřina") == [id]
    assert agent.find("katerina lives somewhere nearby maybe") == [id]


@pytest.mark.parametrize(
    ("action", "arguments", "named"),
    [
        ("save", {"content": "x", "type": "gotca"}, "Did you mean 'gotcha'"),
        ("save", {"content": "x", "importance": 11}, "1 to 10"),
        ("save", {"content": "x", "workspace": "*"}, "for reading"),
        ("save", {"content": "x", "workspace": "a\nb"}, "one line"),
        ("save", {"content": "x", "scope": "nobody"}, "no scope"),
        ("save", {"content": "x", "id": 1}, "does not use id"),
        ("batch", {"content": '[{"contnet": "x"}]'}, "Did you mean 'content'"),
        ("batch", {"content": "[1"}, "line 1"),
        ("batch", {"content": json.dumps(["x"] * 201)}, "limit of 200"),
        ("batch", {"content": '["x", 5]'}, "Item 2"),
        ("import", {"content": " "}, "no memories"),
        ("update", {"id": 1}, "Nothing to change"),
        ("link", {"id": 1, "to": 1}, "itself"),
        ("link", {"id": 1, "to": 9}, "#9 was not found"),
        ("outcome", {"id": 1, "outcome": "folowed"}, "'followed'"),
        ("restore", {"id": 1, "revision": 5}, "no revision 5"),
        ("import", {"content": '{"content": "fine"}\n{"content": "x", "status": "odd"}'}, "Record 2: status"),
        ("import", {"content": '{"content": "x", "created_at": "0001-01-01T00:00:00+05:00"}'}, "created_at"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(agent, action, arguments, named):
    agent.add("Port is 80")
    before = agent.ask("export")
    assert named in agent.refusal(action, **arguments)
    assert agent.ask("export") == before


def test_export_import_export_is_identical(agent, folder, tmp_path, repo):
    configure(folder, **GUARDED)
    owner = agent.using(OWNER)
    owner.correct("use pnpm instead of npm", session="s", evidence="review")
    owner.correct("use npm instead of pnpm", tags="js, tools")
    owner.do("update", id=owner.add("Žluťoučký\nkůň", restricted=True), content="kůň", importance=2)
    owner.do("update", id=3, restricted=False)
    owner.do("forget", id=agent.using(ORCHARD).add("Theirs"))
    owner.do("link", id=1, to=3)
    owner.do("outcome", id=2, outcome="overridden")
    exported = owner.ask("export", scope="*")
    with in_process(tmp_path / "second") as session, agent_in(repo, session.home) as second:
        assert "Imported 4 memories; 0 already" in second.do("import", content=exported)
        assert "Imported 0 memories; 4 already" in second.do("import", content=exported)
        assert second.ask("export", scope="*") == exported
        assert second.packed() == [2, 3]


def test_a_lesser_caller_imports_only_into_their_own_space(agent, folder):
    configure(folder, **GUARDED)
    agent.using(ORCHARD).do("import", content='{"content": "planted", "scope": null}')
    assert agent.using(CODING).find() == [] and agent.using(ORCHARD).find() == [1]
    assert "only the owner" in agent.using(CODING).refusal("import", content='{"content": "x", "restricted": true}')


def test_a_long_export_comes_in_pages(agent):
    agent.do("batch", content=json.dumps([f"Fact {number} " + "word " * 300 for number in range(12)]))
    *first, _, more = agent.ask("export").splitlines()
    rest = agent.ask("export", offset=len(first)).splitlines()
    assert f"offset={len(first)}" in more and len({json.loads(line)["uid"] for line in first + rest}) == 12


@settings(max_examples=25)
@given(text=st.text(st.characters(codec="utf-8"), min_size=1, max_size=60))
def test_any_text_is_kept_or_refused_and_can_be_asked(agent, text):
    accepted, reply = agent.session.attempt("memory", action="correct", content=text)
    assert accepted or "blank" in reply
    agent.session.attempt("memory_search", query=text)
    agent.say("one", text)


def test_a_remotes_login_is_no_part_of_a_workspace(agent):
    for remote in ("https://bob:hunter2@example.com", "https://hunter2@example.com/a/b", "bob:hunter2@example.com/a/b"):
        agent.add("Prices are in cents", workspace=remote)
        agent.do("import", content=json.dumps({"content": "Prices are net", "workspace": remote}))
    assert "example.com/a/b" in (exported := agent.ask("export")) and "hunter2" not in exported
