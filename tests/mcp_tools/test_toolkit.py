"""Bad input gets a clear error and loses nothing."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from diary.mcp_tools.catalog import TOOLS


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("diary", {}, "needs content"),
        ("diary", {"content": " \n\u00a0"}, "blank"),
        ("diary", {"action": "update", "id": 1, "content": ""}, "blank"),
        ("diary", {"action": "update", "id": 1}, "Nothing to update"),
        ("diary", {"id": 1, "content": "x"}, "Did you mean action=update?"),
        ("diary", {"id": 1}, "Did you mean action=get?"),
        ("diary", {"action": "get"}, "needs id"),
        ("diary", {"action": "pin", "id": 1, "restricted": True}, "does not use restricted"),
        ("diary", {"action": "delte", "id": 1}, "Did you mean 'delete'?"),
        ("diary", {"contents": "x"}, "Did you mean 'content'?"),
        ("diary", {"content": "x", "restricted": "maybe"}, "restricted must be true or false"),
        ("diary", {"content": ["x"]}, "content must be text"),
        ("diary", {"action": "delete", "id": True}, "id must be a whole number"),
        ("diary", {"action": "get", "id": 10**30}, "too large"),
        ("diary", {"action": "get", "id": 1, "offset": 99}, "offset must be from 0 to 3"),
        ("diary", {"content": "x", "date": "2026-02-30"}, "does not exist"),
        ("diary", {"content": "x", "date": "03/05/2026"}, "ambiguous"),
        ("diary", {"content": "ž" * 500_001}, "1 MB"),
        ("diary", {"content": "x", "tags": ",".join(map(str, range(101)))}, "100 tags"),
        ("diary", {"content": "x", "tags": "t" * 101}, "100 characters"),
        ("diary", {"content": "x", "scope": "nowhere"}, "no scope 'nowhere'"),
        ("diary", {"content": "x", "scope": "*"}, "for reading"),
        ("diary_search", {"action": "query", "query": " "}, "blank"),
        ("diary_search", {"query": "x" * 10_001}, "10,000 characters"),
        ("diary_search", {"action": "list", "limit": 201}, "200"),
        ("diary_search", {"limit": -1}, "200"),
        ("diary_search", {"action": "list", "offset": -1}, "negative"),
        ("diary_search", {"action": "list", "query": "x"}, "Did you mean action=query?"),
        ("diary", {"content": "x", "foundational": True}, "That is for action=pin."),
        ("diary", {"content": "It is owner-secret", "secret": "owner-secret"}, "contains your access secret"),
        ("diary_search", {"action": "list", "since": "today", "until": "yesterday"}, "before it starts"),
        ("diary_day", {"content": "x"}, "Did you mean action=plan?"),
        ("diary_day", {"action": "plan"}, "blank"),
        ("diary_day", {"action": "plan", "content": "x", "clear": True}, "takes no content"),
        ("diary_day", {"until": "yesterday"}, "before"),
        ("diary_time", {"timezone": "../etc/passwd"}, "Unknown time zone"),
        ("dairy", {}, "Did you mean 'diary'?"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_call_names_its_fault_and_changes_nothing(diary, tool, arguments, named):
    diary.write("kept")
    before = diary.call("diary_day"), diary.get(1)
    assert named in diary.refusal(tool, **arguments)
    assert (diary.call("diary_day"), diary.get(1)) == before


def test_values_may_come_as_text_and_defaults_may_be_spelled_out(diary):
    assert "coding agents" in diary.call("diary", action=" Write ", content="In 2024", restricted="false")
    assert "In 2024" in diary.call(
        "diary", action="get", id="1", pin=True, content="", tags=None, foundational=False, secret=""
    )
    assert diary.find(2024, limit="5") == [1]


values = st.one_of(
    st.text(max_size=12),
    st.integers(-2, 3),
    st.booleans(),
    st.sampled_from(["today", "0001-01-01", "9999-12-31 23:59", "*", "\0", "in 2024", 2**61, 1.5, [], {}]),
)


@st.composite
def calls(draw):
    tool = draw(st.sampled_from([tool for tool in TOOLS if tool.family == "diary"]))
    arguments = draw(st.dictionaries(st.sampled_from(list(tool.params)), values, max_size=3))
    return tool.name, arguments | {"action": draw(st.sampled_from(list(tool.actions)))}


@settings(max_examples=100, suppress_health_check=list(HealthCheck))
@given(calls())
def test_any_call_gets_a_worded_reply_within_the_budget(diary, call):
    _, reply = diary.attempt(call[0], **call[1])
    assert 0 < len(reply) < 20_000
