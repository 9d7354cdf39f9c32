"""Adding to an entry, mending a typo, renaming a tag, and writing after midnight."""

import re
from datetime import UTC, datetime

import pytest

from diary.journal import retagging
from tests.support import CODING, ORCHARD, OWNER, ids


def tags_of(diary, id, **arguments):
    return re.search(r"\[(.*)\] ---", diary.get(id, **arguments))[1]


def retag(diary, old, new, **arguments):
    return diary.attempt("diary", action="retag", find=old, content=new, **arguments)


def test_adding_to_this_mornings_entry_is_one_call(diary):
    diary.write("Yesterday's run.", date="yesterday 7:30")
    morning = diary.write("A run by the river.", date="today 7:30")
    diary.write("Lunch with Jana.", date="today 13:00")
    for _retry in range(2):
        reply = diary.call("diary", action="append", date="this morning", content="Saw a heron.")
        assert reply.startswith(f"Entry #{morning} updated") and "the owner only" in reply
    assert "---\nA run by the river.\n\nSaw a heron.\n---" in diary.get(morning)


@pytest.mark.parametrize("written", [None, "tonight", "yesterday 21:00"])
@pytest.mark.parametrize("date", ["tonight", "this evening", "dnes večer"])
def test_after_midnight_tonight_is_the_night_under_way(diary, clock, written, date):
    clock.now = datetime(2026, 3, 6, 0, 46, tzinfo=UTC)
    diary.write("Lunch with Jana.", date="yesterday 13:00")
    id = diary.write("A long evening.", date=written)
    assert diary.call("diary", action="append", date=date, content="Still up.").startswith(f"Entry #{id} updated")


def test_fixing_a_typo_is_one_call(diary):
    diary.write("Lunch with Jana.")
    typo = diary.write("Dopis přišel pozdě, ale prišel.")
    diary.call("diary", action="replace", date="today", find="prišel", content="přišel")
    for left_out in ({}, {"content": "", "date": "", "tags": "", "offset": 0}):
        assert "needs content" in diary.refusal("diary", action="replace", id=typo, find=" pozdě", **left_out)
    diary.call("diary", action="replace", id=typo, find=" pozdě", content="")
    assert "2 times" in diary.refusal("diary", action="replace", id=diary.write("Brrr"), find="rr", content="r")
    assert "\nDopis přišel, ale přišel.\n" in diary.get(typo)


def test_a_date_that_fits_several_entries_or_none_changes_nothing(diary):
    first, second = diary.write("A run."), diary.write("Lunch.")
    refused = diary.refusal("diary", action="append", date="today", content="More.")
    assert f"#{first} (2026-03-05 14:07) A run." in refused and f"#{second} " in refused
    assert "no private entry" in diary.refusal("diary", action="append", date="yesterday", content="More.")
    assert "needs id" in diary.refusal("diary", action="append", content="More.")
    assert "not both" in diary.refusal("diary", action="append", id=first, date="today", content="More.")
    assert diary.find("More") == []


def test_a_date_leads_nobody_to_an_entry_with_other_readers(guarded):
    private = guarded.write("Private.", date="yesterday", secret=OWNER)
    agents = guarded.write("Fixed the build.", secret=CODING)
    append = {"action": "append", "content": "More."}
    assert "no private entry" in guarded.refusal("diary", **append, date="today", secret=OWNER)
    assert "no entry" in guarded.refusal("diary", **append, date="yesterday", secret=CODING)
    assert f"#{agents} updated" in guarded.call("diary", **append, date="today", secret=CODING)
    assert f"#{private} updated" in guarded.call("diary", **append, date="yesterday", secret=OWNER)


def test_renaming_a_tag_is_one_call_and_merges(diary):
    both = diary.write("One", tags="Běh, park, Sport")
    one = diary.write("Two", tags="#beh #rain")
    other = diary.write("Three", tags="běhání")
    _, reply = retag(diary, "#běh", "sport")
    assert "on 2 entries" in reply and "1 had both" in reply
    assert [tags_of(diary, id) for id in (both, one, other)] == ["sport, park", "sport, rain", "běhání"]
    assert tags_of(diary, both, revision=1) == "Běh, park, Sport"
    assert ids(diary.call("diary_search", action="list", tags="sport")) == [one, both]
    assert set(diary.find("#sport")) == {one, both}
    assert "renamed already" in retag(diary, "běh", "sport")[1]
    assert retag(diary, "sport", "Sport")[0] and tags_of(diary, one) == "Sport, rain"
    assert "on 0 entries" in retag(diary, "sport", "Sport")[1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("wrok", "job", "Did you mean 'work'"), ("work", "", "not one tag"), ("work", "a, b", "not one tag")],
)
def test_an_unknown_tag_or_a_bad_name_is_refused(diary, old, new, cause):
    id = diary.write("One", tags="work")
    accepted, reply = retag(diary, old, new)
    assert not accepted and cause in reply and "revision 1;" in diary.get(id)


def test_a_failure_half_way_renames_nothing(diary, monkeypatch):
    id = diary.write("One", tags="work")

    def fail(*_):
        raise retagging.BadInput("The disk is full.")

    monkeypatch.setattr(retagging, "derive", fail)
    assert not retag(diary, "work", "job")[0]
    assert tags_of(diary, id) == "work" and "revision 1;" in diary.get(id)


def test_a_tag_is_renamed_as_far_as_the_caller_may_edit(guarded):
    private = guarded.write("Private", tags="work, illness", secret=OWNER)
    pinned, agents, scoped = (
        guarded.write(f"{n}", tags="work", secret=s) for n, s in enumerate((CODING, CODING, ORCHARD))
    )
    guarded.call("diary", action="pin", id=pinned, secret=OWNER)
    every = private, pinned, agents, scoped

    hidden, absent = (retag(guarded, tag, "x", secret=CODING)[1].replace(tag, "") for tag in ("illness", "illnes"))
    assert hidden == absent
    _, reply = retag(guarded, "work", "job", secret=CODING)
    assert "on 1 entry" in reply and "1 pinned entry" in reply
    assert [tags_of(guarded, id, secret=OWNER) for id in every] == ["work, illness", "work", "job", "work"]

    _, reply = retag(guarded, "work", "job", secret=OWNER)
    assert "on 3 entries" in reply and "Others can read 2 entries" in reply
    assert tags_of(guarded, scoped, secret=ORCHARD) == tags_of(guarded, pinned, secret=CODING) == "job"
    assert "not found" in guarded.refusal("diary", action="get", id=private, secret=CODING)


@pytest.mark.parametrize("date", [None, "today", "tonight"])
@pytest.mark.parametrize("utc", [(3, 5, 23, 30), (3, 6, 2, 59), (3, 29, 1, 30)])
def test_a_write_after_midnight_says_its_day_and_a_way_to_the_evening_that_works(diary, clock, utc, date):
    clock.now = datetime(2026, *utc, tzinfo=UTC)
    today = diary.home.now().date()
    reply = diary.call("diary", content="A long evening.", date=date)
    assert f"its day is {today:%A} {today}" in reply and "future" not in reply
    assert diary.call("diary", content="A long evening.", date=date) == reply
    id, when = re.search(r'diary action=update id=(\d+) date="(.*)"', reply).groups()
    clock.advance(days=1)
    assert f"(2026-03-{today.day - 1:02} 23:59)" in diary.call("diary", action="update", id=id, date=when)


def test_a_write_whose_day_is_not_in_doubt_says_nothing_of_midnight(diary, clock):
    clock.now = datetime(2026, 3, 6, 0, 30, tzinfo=UTC)
    assert "Its day is Thursday 2026-03-05." in diary.call("diary", content="One", date="last night")
    assert "midnight" not in diary.call("diary", content="Two", date="2026-03-06 01:00")
    clock.now = datetime(2026, 3, 6, 3, 0, tzinfo=UTC)
    assert "midnight" not in diary.call("diary", content="Three")
