"""Every level against every action, as one table."""

import re

import pytest

from diary.mcp_tools.catalog import TOOLS
from tests.support import CODING, ORCHARD, OWNER, ids, recall

# The owner comes last, since what only they can do would get in the others' way.
SECRETS = {"none": None, "wrong": "not-a-secret", "orchard": ORCHARD, "coding": CODING, "owner": OWNER}
REFUSED = {"none": [None] * 4, "wrong": [None] * 4}
PLACES = {
    "restricted": {"restricted": True},
    "open": {"restricted": False},
    "orchard restricted": {"scope": "orchard", "restricted": True},
    "orchard": {"scope": "orchard", "restricted": False},
    "meadow": {"scope": "meadow"},
}
ALL = set(PLACES)
UNSCOPED = {"open", "restricted"}

# What each action reaches for the owner, coding and the scope orchard. The other two levels are refused.
BY_ID = {
    "get": ({}, ALL, {"open"}, {"orchard"}),
    "history": ({}, ALL, {"open"}, {"orchard"}),
    "update": ({"content": "changed"}, ALL, {"open"}, {"orchard"}),
    "append": ({"content": "more"}, ALL, {"open"}, {"orchard"}),
    "replace": ({"find": "pp", "content": "pp"}, ALL, {"open"}, {"orchard"}),
    "attach": ({}, ALL, {"open"}, {"orchard"}),
    "unpin": ({}, ALL, set(), set()),
    "delete": ({}, ALL, {"open"}, {"orchard"}),
    "restore": ({}, ALL, {"open"}, {"orchard"}),
    "pin": ({}, ALL, set(), set()),
}
ENTRY_LISTS = {
    ("diary_search", "context"): {"query": "apple"},
    ("diary_search", "query"): {"query": "apple"},
    ("diary_search", "list"): {},
    ("diary_search", "review"): {"since": "2026-03-01"},
    ("diary_day", "view"): {},
    ("diary_day", "on_this_day"): {"date": "2027-03-05"},
}
NOTE_LISTS = {
    ("diary_day", "view"): {},
    ("diary_day", "history"): {},
    ("diary_show", "day"): {},
    ("diary_show", "month"): {},
    ("diary_search", "context"): {},
    ("diary_search", "query"): {"query": "pear"},
}
# Where a write lands with no arguments, and with restricted=true.
WRITES = {
    ("diary", "write"): ("the owner only", "the owner only"),
    ("diary_day", "plan"): ("the owner only", "the owner only"),
    ("diary_day", "summarize"): ("the owner only", "the owner only"),
    ("diary_day", "remind"): ("the owner only", "the owner only"),
}
OF_TAGS = {("diary", "retag"), ("diary_search", "tags"), ("diary_search", "count")}
OF_THE_AGENDA = {("diary_day", action) for action in ("agenda", "done", "cancel")}
# Each reaches the card of a place if the caller may read it. Only the owner merges outside a scope.
OF_FACTS = {
    "get": {},
    "list": {},
    "set": {"aliases": "quince"},
    "end": {"fact": "fruit"},
    "merge": {"value": "plum"},
    "remove": {"fact": "fruit"},
    "restore": {},
}
SHOWING_HEALTH = "trend", "risk"
LESSER_READERS = {"coding": "the owner and coding agents", "orchard": "the owner and scope orchard"}


@pytest.fixture(autouse=True)
def unthrottled(monkeypatch):
    monkeypatch.setattr("diary.access.rate_limit.LONGEST_DELAY", 0)


@pytest.fixture
def placed(guarded):
    return {place: guarded.write("apple", secret=OWNER, **audience) for place, audience in PLACES.items()}


@pytest.fixture
def planned(guarded):
    for place, audience in PLACES.items():
        guarded.call("diary_day", action="plan", content=f"pear <{place}>", secret=OWNER, **audience)


def expected(level, owner, coding, orchard):
    return {"owner": owner, "coding": coding, "orchard": orchard}.get(level, set())


def test_the_table_has_every_action():
    covered = {("diary", action) for action in BY_ID} | {*ENTRY_LISTS, *NOTE_LISTS, *WRITES, ("diary_time", "now")}
    covered |= OF_TAGS | OF_THE_AGENDA | {("diary_show", action) for action in SHOWING_HEALTH}
    covered |= {("diary_facts", action) for action in OF_FACTS}
    assert covered == {(tool.name, action) for tool in TOOLS if tool.family == "diary" for action in tool.actions}


def test_only_the_owner_is_shown_health(guarded):
    for action in SHOWING_HEALTH:
        for level, secret in SECRETS.items():
            assert guarded.attempt("diary_show", action=action, secret=secret)[0] == (level == "owner")


@pytest.mark.parametrize("action", BY_ID)
def test_an_action_by_id_reaches_only_its_own(guarded, placed, action):
    arguments, *reach = BY_ID[action]

    def trash(id):
        if action == "restore":
            writer = {placed["open"]: CODING, placed["orchard"]: ORCHARD}.get(id, OWNER)
            guarded.call("diary", action="delete", id=id, secret=writer)

    def as_they_are(ids):
        return [guarded.get(id, secret=OWNER) for id in ids]

    for id in placed.values():
        trash(id)
    for level, secret in SECRETS.items():
        own = expected(level, *reach)
        others = [id for place, id in placed.items() if place not in own]
        before = as_they_are(others)
        absent = guarded.refusal("diary", action=action, id=999, secret=secret, **arguments)
        for id in others:
            reply = guarded.refusal("diary", action=action, id=id, secret=secret, **arguments)
            assert reply == absent.replace("999", str(id)), level
        assert as_they_are(others) == before, level
        for id in map(placed.get, own):
            guarded.call("diary", action=action, id=id, secret=secret, **arguments)
            # As it was, for the next level.
            trash(id)
            if action == "delete":
                guarded.call("diary", action="restore", id=id, secret=OWNER)


@pytest.mark.parametrize(("tool", "action"), ENTRY_LISTS)
def test_a_list_of_entries_holds_only_its_own(guarded, placed, planned, tool, action):
    def seen(secret, scope):
        accepted, reply = guarded.attempt(tool, action=action, secret=secret, scope=scope, **ENTRY_LISTS[tool, action])
        return {place for place, id in placed.items() if id in ids(reply)} if accepted else None

    scopes = None, "orchard", "meadow", "*"
    assert {level: [seen(secret, scope) for scope in scopes] for level, secret in SECRETS.items()} == {
        "owner": [UNSCOPED, {"orchard", "orchard restricted"}, {"meadow"}, ALL],
        "coding": [{"open"}, None, None, None],
        "orchard": [{"orchard"}, {"orchard"}, None, None],
        **REFUSED,
    }


def test_a_shown_day_holds_only_its_own_and_takes_no_scope(guarded, placed):
    for level, secret in SECRETS.items():
        accepted, reply = guarded.attempt("diary_show", action="day", secret=secret)
        assert accepted == (level not in REFUSED), level
        shown = {place for place, id in placed.items() if id in ids(reply)}
        assert shown == expected(level, UNSCOPED, {"open"}, {"orchard"}), level
        for scope in ("orchard", "meadow", "*"):
            assert not ids(guarded.refusal("diary_show", action="day", secret=secret, scope=scope))


@pytest.mark.parametrize(("tool", "action"), NOTE_LISTS)
def test_the_calendar_shows_only_its_own_rows(guarded, planned, tool, action):
    for level, secret in SECRETS.items():
        accepted, reply = guarded.attempt(tool, action=action, secret=secret, **NOTE_LISTS[tool, action])
        assert accepted == (level not in REFUSED), level
        assert {place for place in PLACES if f"<{place}>" in reply} == expected(level, ALL, {"open"}, {"orchard"})


@pytest.mark.parametrize(("tool", "action"), WRITES)
def test_a_write_lands_where_its_level_allows(guarded, tool, action):
    def write(secret, more):
        accepted, reply = guarded.attempt(tool, action=action, content="new", secret=secret, **more)
        return reply.partition("Visible to ")[2].partition(".")[0] if accepted else None

    asked = {}, {"restricted": True}, {"scope": "orchard"}, {"scope": "meadow"}
    assert {level: [write(secret, more) for more in asked] for level, secret in SECRETS.items()} == {
        "owner": [*WRITES[tool, action], LESSER_READERS["orchard"], "the owner and scope meadow"],
        "coding": [LESSER_READERS["coding"], None, None, None],
        "orchard": [LESSER_READERS["orchard"], None, LESSER_READERS["orchard"], None],
        **REFUSED,
    }


def test_renaming_a_tag_reaches_only_its_own(guarded):
    for level, secret in SECRETS.items():
        tagged = {place: guarded.write(level, tags=level, secret=OWNER, **readers) for place, readers in PLACES.items()}
        accepted, _ = guarded.attempt("diary", action="retag", find=level, content="renamed", secret=secret)
        assert accepted == (level not in REFUSED), level
        renamed = {place for place, id in tagged.items() if "[renamed]" in guarded.get(id, secret=OWNER)}
        assert renamed == expected(level, ALL, {"open"}, {"orchard"})


def test_tags_and_counts_hold_only_its_own(guarded):
    for number, readers in enumerate(PLACES.values()):
        guarded.write("apple", tags=f"shelf{number}", secret=OWNER, **readers)
    for level, secret in SECRETS.items():
        own = expected(level, UNSCOPED, {"open"}, {"orchard"})
        listed, tags = guarded.attempt("diary_search", action="tags", secret=secret)
        counted, count = guarded.attempt("diary_search", action="count", query="apple", secret=secret)
        assert listed == counted == (level not in REFUSED), level
        assert {place for number, place in enumerate(PLACES) if f"shelf{number}" in tags} == own, level
        assert not counted or re.search(r"(\d+) entr", count)[1] == str(len(own)), level


@pytest.mark.parametrize("action", ["done", "cancel"])
@pytest.mark.parametrize("level", SECRETS)
def test_the_agenda_shows_and_changes_only_its_own(guarded, level, action):
    own, secret, items = expected(level, ALL, {"open"}, {"orchard"}), SECRETS[level], {}
    for place, readers in PLACES.items():
        made = guarded.call(
            "diary_day", action="remind", content=f"<{place}>", date="tomorrow", secret=OWNER, **readers
        )
        items[place] = int(re.search(r"#(\d+)", made)[1])
    _, shown = guarded.attempt("diary_day", action="agenda", scope="*" if level == "owner" else None, secret=secret)
    assert {place for place in PLACES if f"<{place}>" in shown} == own
    absent = guarded.refusal("diary_day", action=action, id=999, secret=secret)
    for place, id in items.items():
        accepted, reply = guarded.attempt("diary_day", action=action, id=id, secret=secret)
        assert accepted if place in own else reply == absent.replace("999", str(id)), (place, reply)


@pytest.mark.parametrize("level", SECRETS)
def test_an_action_on_facts_reaches_only_its_own(guarded, level):
    own = expected(level, ALL, {"open"}, {"orchard"})
    for place, audience in PLACES.items():
        for subject in (f"<{place}>", "plum"):
            guarded.call(
                "diary_facts", action="set", subject=subject, fact="fruit", value="x", secret=OWNER, **audience
            )
    for place, audience in PLACES.items():
        scope = audience.get("scope") if level == "owner" else None
        # Last, since it makes a card of the caller's own where it reaches none.
        for action in sorted(OF_FACTS, key=lambda action: action == "set"):
            subject = None if action == "list" else f"<{place}>"
            arguments = {"subject": subject, "scope": scope, "secret": SECRETS[level], **OF_FACTS[action]}
            accepted, reply = guarded.attempt("diary_facts", action=action, **arguments)
            reached = accepted and "New card" not in reply and (action != "list" or f"<{place}>" in reply)
            assert reached == (place in own and (level, action) != ("coding", "merge")), (place, action, reply)
            if reached and action == "merge":
                guarded.call("diary_facts", action="remove", **arguments | {"fact": "same as", "value": subject})


def test_anyone_reads_the_time_and_only_the_owner_sets_the_zone(guarded):
    for level, secret in SECRETS.items():
        assert "Europe/Prague" in guarded.call("diary_time", secret=secret)
        assert guarded.attempt("diary_time", timezone="Asia/Tokyo", secret=secret)[0] == (level == "owner")
        assert ("Asia/Tokyo" in guarded.call("diary_time")) == (level == "owner")


def test_coding_cannot_get_or_update_a_scoped_entry_by_id(guarded, placed):
    """A fault of the original."""
    assert "not found" in guarded.refusal("diary", action="get", id=placed["orchard"], secret=CODING)
    assert "not found" in guarded.refusal("diary", action="update", id=placed["orchard"], content="x", secret=CODING)
    assert "apple" in guarded.get(placed["orchard"], secret=ORCHARD)


@pytest.mark.parametrize(("secret", "place"), [(CODING, "open"), (ORCHARD, "orchard")])
def test_a_lesser_caller_cannot_restrict_move_or_touch_a_pinned_entry(guarded, placed, secret, place):
    mine = {"id": placed[place], "secret": secret}
    for tool, action in (("diary", "write"), ("diary_day", "plan"), ("memory", "save"), ("memory", "correct")):
        asked = {"action": action, "content": "lump", "restricted": True, "secret": secret}
        assert "only the owner can restrict" in guarded.refusal(tool, **asked)
    assert "only the owner can restrict" in guarded.refusal(
        "diary", action="update", content="lump", restricted=True, **mine
    )
    assert "lump" not in guarded.call("diary_day", scope="*", secret=OWNER)
    assert "lump" not in guarded.call("memory_search", scope="*", secret=OWNER)
    assert "not yours" in guarded.refusal("diary", action="update", scope="meadow", **mine)
    assert "unchanged" in guarded.call("diary", action="update", scope="", **mine)
    guarded.call("diary", action="pin", id=placed[place], secret=OWNER)
    for arguments in ({"action": "update", "content": "x"}, {"action": "delete"}, {"action": "restore", "revision": 1}):
        assert "pinned" in guarded.refusal("diary", **arguments, **mine)


def test_a_refusal_does_not_tell_whether_a_scope_exists(guarded):
    refusals = {guarded.refusal("diary_search", scope=scope, secret=CODING) for scope in ("meadow", "meadwo", "zzz")}
    assert len(refusals) == 1


def test_revisions_from_when_an_entry_was_hidden_are_neither_shown_nor_counted(guarded):
    id = guarded.write("first, private", secret=OWNER)
    guarded.call("diary", action="update", id=id, content="second, open", secret=OWNER)
    guarded.call("diary", action="update", id=id, restricted=False, secret=OWNER)
    guarded.call("diary", action="update", id=id, content="third, open", secret=CODING)
    assert "has 2 revisions" in guarded.call("diary", action="history", id=id, secret=CODING)
    assert "second, open" in guarded.get(id, revision=1, secret=CODING)
    assert "first, private" in guarded.get(id, revision=1, secret=OWNER)


def test_restoring_private_words_restricts_the_entry_again(guarded):
    id = guarded.write("private", secret=OWNER)
    guarded.call("diary", action="update", id=id, content="tidied", secret=OWNER)
    guarded.call("diary", action="update", id=id, restricted=False, secret=OWNER)
    assert "the owner only" in guarded.call("diary", action="restore", id=id, revision=1, secret=OWNER)
    assert "not found" in guarded.refusal("diary", action="get", id=id, secret=CODING)


@pytest.mark.parametrize("by_command", [False, True])
def test_an_entry_can_be_hidden_tidied_and_opened_again(guarded, by_command):
    id = guarded.write("Standup. Diagnosis.", secret=CODING)
    owner = {"action": "update", "id": id, "secret": OWNER}
    guarded.call("diary", content="Standup. The diagnosis.", **owner)
    if by_command:
        recall("restrict", id)
    else:
        guarded.call("diary", restricted=True, **owner)
    guarded.call("diary", content="Standup.", **owner)
    guarded.call("diary", restricted=False, **owner)
    assert "iagnosis" not in guarded.call("diary", action="history", id=id, secret=CODING)
    assert "iagnosis" in guarded.get(id, revision=1, secret=OWNER)
    assert "the owner only" in guarded.call("diary", action="restore", id=id, revision=1, secret=OWNER)


def test_an_entry_that_leaves_a_scope_is_not_handed_to_coding_agents(guarded, placed):
    assert "the owner only" in guarded.call("diary", action="update", id=placed["orchard"], scope="", secret=OWNER)
    assert "coding agents" in guarded.call("diary", action="update", id=placed["open"], scope="", secret=OWNER)


def test_an_entry_in_the_trash_can_be_restricted(guarded, placed):
    guarded.call("diary", action="delete", id=placed["open"], secret=OWNER)
    guarded.call("diary", action="update", id=placed["open"], restricted=True, secret=OWNER)
    guarded.call("diary", action="restore", id=placed["open"], secret=OWNER)
    assert "not found" in guarded.refusal("diary", action="get", id=placed["open"], secret=CODING)


def test_an_addition_to_a_private_plan_stays_private(guarded):
    guarded.call("diary_day", action="plan", content="Oncologist", restricted=True, secret=OWNER)
    assert "Oncologist\nBiopsy" in guarded.call("diary_day", action="plan", content="Biopsy", append=True, secret=OWNER)
    assert "---\nLunch" in guarded.call("diary_day", action="plan", content="Lunch", append=True, secret=CODING)
    assert "Biopsy" not in guarded.call("diary_day", secret=CODING)


def test_the_owner_can_take_an_open_plan_back(guarded):
    for content in ("Oncologist", "Oncologist at nine"):
        guarded.call("diary_day", action="plan", content=content, restricted=False, secret=OWNER)
    guarded.call("diary_day", action="plan", clear=True, secret=OWNER)
    assert "Oncologist" not in guarded.call("diary_day", action="history", secret=CODING)
    assert guarded.call("diary_day", action="history", secret=OWNER).count("Oncologist") == 2
