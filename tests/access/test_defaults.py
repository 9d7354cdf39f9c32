"""What the owner writes, deletes or replaces is theirs alone, whatever a client adds to the call."""

import pytest

from diary.mcp_tools.catalog import TOOLS
from tests.support import CODING, ORCHARD, OWNER, recall, recall_json

EMPTY = {str: "", int: 0, float: 0, bool: False}


def filled(tool, **arguments):
    """As sent by a client that fills every field."""
    (params,) = (each.params for each in TOOLS if each.name == tool)
    return {name: EMPTY[param.type] for name, param in params.items()} | arguments


def seen_by(guarded, secret):
    """All that the caller can get of today, the trash, and the first entry and memory."""
    calls = [
        ("diary_search", {}),
        ("diary_search", {"action": "list", "trashed": True}),
        ("diary_search", {"action": "query", "query": "therapy"}),
        ("diary_search", {"action": "query", "query": "therapy", "trashed": True}),
        ("diary_day", {"action": "history"}),
        ("diary", {"action": "history", "id": 1}),
        ("diary", {"action": "get", "id": 1, "revision": 1}),
        ("memory_search", {"action": "get", "id": 1}),
        ("memory_search", {"status": "forgotten"}),
        ("memory_search", {"action": "export"}),
    ]
    return "\n".join(guarded.attempt(tool, secret=secret, **arguments)[1] for tool, arguments in calls)


@pytest.fixture
def plan(guarded):
    return lambda secret=OWNER, **arguments: guarded.call("diary_day", action="plan", secret=secret, **arguments)


def plans(guarded):
    notes = recall_json("day", "2026-03-05")["notes"]
    return {note["restricted"]: note["content"] for note in notes}


def test_a_plan_is_restricted_by_default_and_an_edit_keeps_its_readers(guarded, plan):
    plan(content="16:00 therapy")
    plan(content="17:00 therapy")
    assert plans(guarded) == {True: "17:00 therapy"} and "therapy" not in seen_by(guarded, CODING)
    plan(clear=True)
    plan(content="Release", restricted=False)
    plan(content="Release at ten")
    assert plans(guarded) == {False: "Release at ten"}


@pytest.mark.parametrize("append", [False, True])
def test_a_plan_that_an_agent_began_does_not_open_the_owners(guarded, plan, append):
    plan(CODING, content="Release")
    assert "also has an open plan" in plan(content="therapy", append=append)
    assert plans(guarded) == {False: "Release", True: "therapy"}


@pytest.mark.parametrize("again", [{}, {"content": "16:00 therapy"}, {"content": "17:00 therapy"}])
@pytest.mark.parametrize("action", ["plan", "summarize"])
def test_hiding_a_note_hides_it_with_or_without_new_text(guarded, action, again):
    for content in ("therapy", "16:00 therapy"):
        guarded.call("diary_day", action=action, content=content, restricted=False, secret=OWNER)
    assert "owner only" in guarded.call("diary_day", action=action, restricted=True, secret=OWNER, **again)
    assert "therapy" not in seen_by(guarded, CODING)
    assert plans(guarded) == {True: again.get("content", "16:00 therapy")}


@pytest.mark.parametrize("again", [{}, {"content": "therapy"}])
def test_a_hidden_plan_joins_the_days_restricted_one(guarded, plan, again):
    plan(content="Clinic")
    plan(content="therapy", restricted=False)
    plan(restricted=True, **again)
    assert plans(guarded) == {True: "Clinic\ntherapy"}
    plan(restricted=False)
    assert plans(guarded) == {False: "Clinic\ntherapy"}


@pytest.mark.parametrize("beside", [{}, {False: "Release"}])
@pytest.mark.parametrize("edit", [{"content": "17:00 therapy"}, {"content": "Oncology", "scope": "", "append": False}])
def test_an_edit_of_a_restricted_plan_makes_no_open_copy(guarded, plan, edit, beside):
    plan(content="16:00 therapy")
    if beside:
        plan(CODING, content="Release")
    refusal = guarded.refusal("diary_day", action="plan", restricted=False, secret=OWNER, **edit)
    assert "a call that does nothing else" in refusal
    assert plans(guarded) == {True: "16:00 therapy"} | beside
    assert "saved" in plan(CODING, restricted=False, **edit)
    assert "coding agents" in plan(content="Away for therapy", append=True, restricted=False)


def test_hiding_the_reworded_open_plan_of_a_day_with_two_hides_it(guarded, plan):
    plan(content="Call Eva")
    plan(content="16:00 therapy", restricted=False)
    plan(content="Call Eva at noon", restricted=True)
    assert plans(guarded) == {True: "Call Eva at noon", False: "16:00 therapy"}
    plan(content="17:00 therapy", restricted=True)
    assert plans(guarded) == {True: "Call Eva at noon\n17:00 therapy"}
    assert "therapy" not in seen_by(guarded, CODING)


def test_an_open_summary_that_the_owner_replaces_is_theirs_alone(guarded):
    guarded.call("diary_day", action="summarize", content="Went to therapy", restricted=False, secret=OWNER)
    guarded.call("diary_day", action="summarize", content="A quiet day", secret=OWNER)
    assert plans(guarded) == {True: "A quiet day"} and "therapy" not in seen_by(guarded, CODING)


def test_plans_are_restricted_and_opened_in_bulk(guarded, plan):
    for day in ("today", "tomorrow"):
        plan(content="therapy", date=day, restricted=False)
    plan(ORCHARD, content="Pruning", date="tomorrow")
    assert "2 plans would be restricted" in recall("restrict", "--plans", "--dry-run").stdout
    assert "2 plans now restricted" in recall("restrict", "--plans").stdout
    assert "therapy" not in seen_by(guarded, CODING) and "Pruning" in seen_by(guarded, ORCHARD)
    assert recall_json("restrict", "--plans", "--off", "--until", "2026-03-05")["changed"] == 1
    assert plans(guarded) == {False: "therapy"}


@pytest.mark.parametrize("tool", ["diary", "memory"])
@pytest.mark.parametrize("audience", [{"restricted": True}, {"scope": "orchard"}])
def test_an_edit_that_also_opens_or_clears_is_refused_unless_the_client_fills_every_field(guarded, tool, audience):
    def state():
        reader = "diary" if tool == "diary" else "memory_search"
        text = guarded.call(reader, action="get", id=1, secret=OWNER)
        return "[health]" in text, "scope orchard" in text, "therapy" in seen_by(guarded, CODING)

    guarded.call(tool, content="therapy", tags="health", secret=OWNER, **audience)
    before, edit = state(), {"action": "update", "id": 1, "content": "therapy again", "secret": OWNER}
    widening = {"restricted": False} if audience.get("restricted") else {"scope": "meadow"}
    for more in ({"restricted": False, "tags": "", "scope": ""}, {"tags": ""}, widening):
        assert "a call that does nothing else" in guarded.refusal(tool, **edit, **more)
    assert "updated" in guarded.call(tool, **filled(tool, **edit))
    assert state() == before == (True, "scope" in audience, False)
    assert "read as left out" in guarded.refusal(tool, **filled(tool, action="update", id=1, secret=OWNER))

    guarded.call(tool, action="update", id=1, tags="", secret=OWNER)
    opened = guarded.call(tool, action="update", id=1, restricted=False, scope="", secret=OWNER)
    assert "Visible to the owner and coding agents" in opened and state() == (False, False, True)


@pytest.mark.parametrize(("tool", "action"), [("diary", "write"), ("diary_day", "plan"), ("diary_day", "summarize")])
def test_a_filled_in_false_opens_nothing_new(guarded, tool, action):
    sent = {"action": action, "content": "therapy", "secret": OWNER}
    assert "owner only" in guarded.call(tool, **filled(tool, **sent))
    for empty in (0, "", None, "null"):
        assert "owner only" in guarded.call(tool, **sent, restricted=False, offset=empty)
    assert "therapy" not in seen_by(guarded, CODING)


def test_a_client_that_fills_every_field_can_pin_and_unpin(guarded):
    id = guarded.write("therapy", secret=OWNER)
    assert "is pinned" in guarded.call("diary", **filled("diary", action="pin", id=id, secret=OWNER))
    assert "is unpinned" in guarded.call("diary", **filled("diary", action="unpin", id=id, secret=OWNER))


@pytest.mark.parametrize("secret", [CODING, ORCHARD])
def test_what_the_owner_replaces_is_theirs_alone_and_can_be_brought_back(guarded, plan, secret):
    scope = "orchard" if secret == ORCHARD else None
    for tool in ("diary", "memory"):
        guarded.call(tool, content="Standup, therapy", secret=secret)
        guarded.call(tool, action="update", id=1, content="Standup, then therapy", secret=secret)
    plan(secret, content="therapy")
    assert seen_by(guarded, secret).count("Standup, therapy") > 2
    for tool in ("diary", "memory"):
        guarded.call(tool, action="update", id=1, content="Standup", secret=OWNER)
    plan(content="Standup", restricted=False, scope=scope)
    assert "therapy" not in seen_by(guarded, secret)
    for tool, reader in (("diary", "diary"), ("memory", "memory_search")):
        guarded.call(tool, action="restore", id=1, revision=1, secret=OWNER)
        assert "Standup, therapy" in guarded.call(reader, action="get", id=1, secret=secret)


@pytest.mark.parametrize("secret", [CODING, ORCHARD])
@pytest.mark.parametrize(("tool", "delete"), [("diary", "delete"), ("memory", "forget")])
def test_what_the_owner_deletes_is_theirs_alone_until_they_restore_it(guarded, secret, tool, delete):
    guarded.call(tool, content="therapy", secret=secret)
    guarded.call(tool, action=delete, id=1, secret=secret)
    assert "therapy" in seen_by(guarded, secret)
    guarded.call(tool, action="restore", id=1, secret=secret)
    for _ in range(2):
        guarded.call(tool, action=delete, id=1, secret=OWNER)
    assert "therapy" not in seen_by(guarded, secret)
    assert "not found" in guarded.refusal(tool, action="restore", id=1, secret=secret)
    guarded.call(tool, action="restore", id=1, secret=OWNER)
    assert "therapy" in seen_by(guarded, secret)
    guarded.call(tool, action=delete, id=1, secret=OWNER)
    guarded.call(tool, action="update", id=1, restricted=True, secret=OWNER)
    guarded.call(tool, action="restore", id=1, secret=OWNER)
    assert "therapy" not in seen_by(guarded, secret)


def test_restricting_in_bulk_holds_for_what_comes_back_from_the_trash(guarded):
    guarded.call("diary", action="delete", id=guarded.write("therapy", secret=CODING), secret=OWNER)
    assert recall_json("restrict", "--all")["changed"] == 1
    assert "owner only" in guarded.call("diary", action="restore", id=1, secret=OWNER)
