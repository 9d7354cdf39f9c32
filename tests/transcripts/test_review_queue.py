import json

import pytest

from diary.access.caller import OWNER
from diary.transcripts import review
from tests.support import CODING, recall
from tests.support import OWNER as OWNER_SECRET
from tests.support.http import serving
from tests.support.memory import SHOP
from tests.support.transcripts import command, stored

KEY = "sk-ant-api03-Zx81kQp7Lm20VbNc55TtYy"
CAUSE = "The root cause was that the token's expiry was compared in local time instead of UTC."
CORRECTION = "No, don't mock the clock, use the fixture in conftest instead."


def debugging(log):
    log.person(f"The login test is flaky, please look into it. My key is {KEY}")
    log.agent("I'll start with the test.").tool("Edit", file_path="auth.py")
    log.agent(f"{CAUSE}\n\nShall I go on?").person(CORRECTION)
    log.tool("Bash", "3 passed, 1 failed", command="cd api && uv run pytest -q | tail -1")
    return log.agent("Switched to the fixture.")


def items(home, status=""):
    return review.queue(home, OWNER, status=status).items


def test_a_harvest_has_the_root_cause_and_the_correction_and_no_prompt_key_or_false_pass(agent, folder, new, scan):
    debugging(new())
    scan()
    found = {item.kind: item.text for item in items(agent.home)}
    assert len(items(agent.home)) == 2 and found["conclusion"] == CAUSE
    assert "don't mock the clock, use the fixture in conftest instead" in found["correction"]
    assert KEY.encode() not in stored(folder) and agent.ask(query="flaky login").count("The login test is flaky") == 1
    assert "tests failed" in agent.ask("history") and "passed" not in agent.ask("history") + agent.pack()
    assert scan()["items"] == 0


def test_the_queue_has_what_was_found_and_no_guess_slip_or_small_talk(agent, new, scan):
    found = (
        "The bounds were naive datetimes, so the day was cut short.\n\nI changed them to aware ones and added a test."
    )
    czech = "Písmo Helvetica nemá české znaky, proto chyběla diakritika. Vložil jsem do PDF písmo DejaVu Sans."
    objection = "No, cron is fine, that box is on UTC."
    log = new().person("The report misses an hour").agent("The issue is likely the cron schedule, which runs early.")
    log.person(objection).agent("The test fails because I forgot to import ZoneInfo.")
    log.agent("Fixed the import with a one-line change.").agent(found)
    log.person("actually, can you also commit it").agent("Committed.").person("No, thanks, that's all for today")
    new().person("Ve fakturách jsou čtverečky").agent(czech).person("díky").agent("Rádo se stalo.")
    new().person("status?").agent("The working tree is clean and you are on main, which is up to date with its remote.")
    scan()
    assert {item.text for item in items(agent.home)} == {found.replace("\n\n", " "), czech}
    # The turn that matches is a dead end.
    assert "naive datetimes" in agent.ask(query="report misses", limit=1)
    assert "Agent: The bounds were" in agent.ask(query="report misses", limit=1, budget=120)


@pytest.mark.parametrize(
    ("speaker", "text", "item"),
    [
        ("agent", f"Perfect! I found the issue. {CAUSE} Let me fix it.", CAUSE),
        ("agent", "Now I see the problem is in the handler. Let me look at the code:", None),
        ("agent", "I updated the README and the changelog, and renamed the helper as you asked. All tests pass.", None),
        ("agent", "This fails because the other one is still there.", None),
        ("agent", "The problem is in these lines:\n\n```\nx = 1\n```", None),
        (
            "agent",
            "Uploads stop at 1 MB.\n\nThis happens because nginx caps the body.",
            "Uploads stop at 1 MB. This happens because nginx caps the body.",
        ),
        ("person", "no, that's not right, try the other one", None),
        ("person", "no, do not tidy it up. look at the error you got", None),
        ("person", "no, never do that again", None),
        ("person", "Fix the header. Also, never commit generated files.", "never commit generated files."),
    ],
)
def test_an_item_stands_alone(agent, new, scan, speaker, text, item):
    getattr(new().person("Mend it").agent("Looking."), speaker)(text)
    scan()
    assert [one.text for one in items(agent.home)] == ([item] if item else [])


def test_what_is_queued_or_remembered_is_not_queued_again_but_its_reversal_is(agent, new, scan):
    agent.correct("Use pnpm, not npm.")
    new().person("use pnpm, not npm").agent(CAUSE)
    new().person("use npm, not pnpm").agent(CAUSE.replace("was that", "is that"))
    scan()
    found = sorted(item.text for item in items(agent.home))
    assert len(found) == 2 and "root cause" in found[0] and found[1] == "use npm, not pnpm"


@pytest.mark.parametrize(
    ("command", "output", "failed", "then", "expected"),
    [
        ("npm test", "Tests: 12 passed, 0 failed", False, "Read", "passed"),
        ("npm test", "Tests: 12 passed", False, "Edit", None),
        ("go test ./...", "--- FAIL: TestCart", False, "Edit", "failed"),
        (".venv/bin/python -m pytest", "12 passed", True, "Read", "failed"),
        ("pytest | head -1", "collecting", False, "Read", None),
        ("grep pytest notes.txt", "12 passed", False, "Read", None),
    ],
)
def test_tests_count_as_passed_only_when_they_did(agent, new, scan, command, output, failed, then, expected):
    log = new().person("Mend it").call("Bash", command=command)
    scan()
    log.result(output, failed).tool(then).agent(CAUSE)
    scan()
    assert items(agent.home)[0].tests == expected


def test_a_session_is_harvested_when_it_ends_or_falls_silent_and_again_if_resumed(agent, clock, new, scan):
    ended, silent = new(at=clock.now).agent(CAUSE), new(at=clock.now).agent("It turned out that the disk was full.")
    new(at=clock.now).person("status?").agent("All good.")
    clock.advance(minutes=1)
    assert scan()["items"] == 0
    agent.turn("end", ended.session)
    assert scan()["items"] == 1
    clock.advance(minutes=30)
    assert scan()["items"] == 1
    silent.agent("Příčinou byl špatný index v databázi objednávek.")
    assert scan()["items"] == 1


def test_an_item_is_found_marked_and_injected_only_once_promoted(agent, new, scan):
    debugging(new(branch="fix/login"))
    scan()
    assert "unreviewed item #1" in agent.ask(query="token expiry") and CAUSE in agent.ask("queue")
    start = agent.start("next")
    assert "2026-03-05 on fix/login (tests failed)" in start and agent.start("next") == ""
    injected = (
        start + agent.pack("token expiry") + agent.say("next", "look at the token expiry and the clock")["context"]
    )
    assert "UTC" not in injected and "mock" not in injected
    assert "Memory #1" in agent.do("promote", item=1) and CAUSE in agent.start("later")
    assert "already" in agent.refusal("promote", item=1) and "promoted" in agent.refusal("reject", item=1)
    agent.do("reject", item=2)
    assert "No item" in agent.ask("queue") and "mock" not in agent.ask("history") + agent.pack()
    assert "not found" in agent.refusal("promote", item=9)


def test_a_rejected_item_does_not_come_back(agent, new, scan):
    log = debugging(new())
    scan()
    agent.do("reject", item=1)
    log.agent(CAUSE)
    assert scan()["items"] == 0 and len(items(agent.home, "rejected")) == 1


def test_the_commands_list_promote_and_reject(new):
    debugging(new())
    assert "2 items to review" in command("index")
    assert command("promote", 1, "--text", "Compare expiry in UTC", "--json")["text"] == "Compare expiry in UTC"
    assert command("reject", 2, "--json")["status"] == "rejected"
    assert command("queue", "--json")["total"] == 0
    assert command("history", "--json")[0]["prompts"] == 2
    assert CAUSE in command("search", "expiry")
    assert f"Worked on: {SHOP} (1 session; main)." in recall("day", "2026-03-05").stdout


def test_the_routes_list_promote_and_reject(folder, new, scan):
    debugging(new())
    scan()
    with serving(folder) as site:
        api = "/api/v1/memory/"
        assert site.get(api + "queue", params={"workspace": SHOP}).json()["total"] == 2
        assert site.post(api + "queue/promote", json={"item": 1}).json()["text"] == CAUSE
        assert site.post(api + "queue/reject", json={"item": 2}).json()["status"] == "rejected"
        assert site.post(api + "queue/reject", json={"item": 3}).status_code == 404
        assert site.get(api + "history").json()["sessions"][0]["lessons"][0]["status"] == "promoted"


def test_only_the_owners_day_view_lists_the_projects(agent, new, scan):
    new(branch="a").person("one"), new(branch="b").person("two")
    scan()
    assert f"Worked on: {SHOP} (2 sessions; a, b)." in agent.session.call("diary_day", secret=OWNER_SECRET)
    assert SHOP not in agent.session.call("diary_day", secret=CODING)
    assert SHOP not in agent.session.call("diary_day", date="yesterday", secret=OWNER_SECRET)


def test_the_two_memory_tools_stay_under_5000_characters(diary):
    tools = [tool for tool in diary.tools() if tool.name.startswith("memory")]
    assert len(tools) == 2
    assert len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) < 5000
