import re
from datetime import UTC, datetime

import pytest
from mcp.shared.exceptions import MCPError

from diary.mcp_tools.server import server_for
from tests.support import GUARDED, configure, connect, over_stdio
from tests.support.http import serving

ALL = ["morning", "evening", "weekly_review", "yearly_review", "doctor_visit"]
FILLED_IN = {
    "content": "Words",
    "date": "tomorrow",
    "id": 1,
    "subject": "me",
    "fact": "job",
    "value": 3,
    "query": "run",
}


def names(session):
    return [prompt.name for prompt in session.portal.call(session.client.list_prompts).prompts]


def text(session, name, **arguments):
    (message,) = session.portal.call(session.client.get_prompt, name, arguments).messages
    return message.content.text


def calls(prompt):
    for tool, *arguments in map(str.split, re.findall("`(.*?)`", prompt)):
        pairs = (argument.split("=") for argument in arguments)
        yield tool, {name: FILLED_IN[name] if value == "…" else value for name, value in pairs}


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("families", [["diary", "health"], ["diary"], ["health"]])
def test_every_call_that_an_offered_prompt_names_works(diary, folder, name, families):
    diary.write("A run.")
    diary.call("diary_day", action="remind", content="Call the bank", date="today")
    diary.call("diary_facts", action="set", subject="me", fact="home", value="Brno")
    diary.call("health", action="log_migraine", severity=4)
    configure(folder, tools=families)
    if ("health" if name == "doctor_visit" else "diary") not in families:
        assert name not in names(diary)
        with pytest.raises(MCPError, match="There is no prompt"):
            text(diary, name)
        return
    assert name in names(diary)
    named = list(calls(text(diary, name)))
    assert named
    for tool, arguments in named:
        diary.call(tool, **arguments)


def test_they_are_the_same_whatever_the_diary_holds(diary, folder):
    empty = [text(diary, name) for name in ALL]
    diary.write("A secret.")
    diary.call("diary_day", action="plan", content="A plan")
    configure(folder, systemPrompt="Call me Captain.")
    assert [text(diary, name) for name in ALL] == empty


def test_they_name_the_days_that_are_meant(diary, clock):
    assert "since=2026-02-27 until=2026-03-05" in text(diary, "weekly_review")
    assert "since=2024-01-01 until=2024-12-31" in text(diary, "yearly_review", year="2024")
    assert "since=2025-11-01" in text(diary, "doctor_visit", since="1. 11. 2025")
    clock.now = datetime(2027, 1, 3, 0, 30, tzinfo=UTC)
    assert "review of 2026" in text(diary, "yearly_review", year="")
    assert "write date=2027-01-02T23:59 " in text(diary, "evening")
    for arguments, cause in (({"year": "the best"}, "Cannot read"), ({"month": "3"}, "no argument 'month'")):
        with pytest.raises(MCPError, match=cause):
            text(diary, "yearly_review", **arguments)


def test_a_coding_connection_has_none(diary):
    with connect(server_for(diary.home, coding=True)) as agent:
        assert names(agent) == []


def test_they_come_over_stdio_beside_instructions_on_facts_and_reminders():
    with over_stdio() as session:
        assert names(session) == ALL and "action=context" in text(session, "morning")
        assert "diary_facts" in session.client.instructions and "action=remind" in session.client.instructions


def test_they_come_over_http_but_not_to_a_lesser_key(folder, clock, migrated):
    configure(folder, **GUARDED)
    with serving(folder, clock) as site:
        for path, mode in (("/mcp", "legacy"), ("/mcp", "auto"), ("/sse", "legacy")):
            with site.mcp(site.key(), path, mode) as session:
                assert names(session) == ALL and "action=context" in text(session, "morning")
        with site.mcp(site.key(scope="orchard")) as session:
            assert names(session) == []
