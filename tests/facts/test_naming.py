"""Which card and which fact a caller's words mean. Today is 5 March 2026."""

import pytest

from tests.facts.test_facts import Facts, stored
from tests.support import ids


@pytest.fixture
def facts(diary):
    return Facts(diary)


@pytest.mark.parametrize("card", ["Eva Mala", "Eva (work)"])
@pytest.mark.parametrize("date", [None, "2015", "2030"])
@pytest.mark.parametrize(("fact", "old", "new"), [("relation", "boss", "daughter"), ("birthday", "1 May", "2 May")])
def test_a_part_of_a_name_replaces_no_value(diary, facts, card, date, fact, old, new):
    facts.set(card, fact, old)
    before = stored(diary)
    said = facts.refusal("set", "Eva", fact=fact, value=new, date=date)
    assert "ambiguous" in said and f"give '{card}'" in said and "'Eva (neighbour)'" in said
    assert stored(diary) == before
    assert facts.set("Eva", "home", "Brno").startswith(f"Card: {card}.")
    assert facts.set("Eva (neighbour)", fact, new).startswith("New card")
    assert "This ended" in facts.set(card, fact, new)


def test_synonyms_are_one_fact_and_near_ones_stay_apart(facts):
    for fact, value in {"home": "Brno", "bydliště": "Plzeň", "Lives_in": "Linz", "job": "A", "práce": "B"}.items():
        facts.set("me", fact, value)
    assert "This ended job: B" in facts.set("me", "work", "C")
    facts.set("me", "employer", "Acme")
    assert facts.held("me") == ["home: Linz", "job: C", "employer: Acme"]


@pytest.mark.parametrize("relation", ["sister", "sestra"])
def test_an_inflected_name_or_relation_finds_the_card(facts, relation):
    facts.set("Petra Malá", "relation", relation)
    for subject in ("Petře", "Petrou", "Petru", "mojí sestře", "moje sestra", "mou sestru", "my sister"):
        assert facts.do("get", subject).startswith("Petra Malá"), subject
    assert facts.set("mojí sestře", "home", "Brno").startswith("Card: Petra Malá.")
    assert "Unknown subject" in facts.refusal("get", "Petr")
    for subject in ("Petře", "my sisters"):
        assert "Unknown subject" in facts.refusal("remove", subject)


@pytest.mark.parametrize(("old", "new"), [("Petra", "Petře"), ("Petra", "Petr"), ("Petr", "Petra")])
def test_a_new_card_tells_of_a_similar_one(facts, old, new):
    facts.set(old, "home", "Linz")
    said = facts.set(new, "home", "Brno")
    assert said.startswith(f"New card: {new}.") and f"similar name exists: {old}." in said
    assert facts.held(old) == ["home: Linz"] and "similar" not in facts.set("Pete")


def test_a_card_with_no_name_says_how_to_get_one(facts):
    assert 'set its fact "name"' in facts.set("my brother", "home", "Linz")
    facts.set("my brother", "name", "Jan")
    assert facts.held("Jan") == facts.held("my brother") == ["home: Linz", "name: Jan"]
    assert "To name" not in facts.set("Tom") + facts.set("me", "home", "Brno")


def test_a_question_about_my_sister_shows_nobody_else(diary, facts):
    hers = [diary.write(text) for text in ("Petra came for lunch.", "Pip sent a postcard.", "Volala jsem Petře.")]
    facts.set("Petra", "relation", "sister", aliases="Pip")
    facts.set("Petra Dvorak", "relation", "colleague")
    facts.set("Tom", "partner", "Petra")
    reply = diary.query("What do I know about my sister?")
    assert "Dvorak" not in reply and "partner: Petra" in reply and sorted(ids(reply)) == hers


def test_a_year_brings_up_no_fact_that_was_not_asked_for(diary, facts):
    facts.set("Tom", "job", "pilot", "2019")
    assert "pilot" not in diary.query("Where did I live in 2019?")
    facts.set("me", "home", "Brno", "2016")
    reply = diary.query("Where did I live in 2019?")
    assert "Brno" in reply and "pilot" not in reply
    assert "Tom" in diary.query("Who became a pilot in 2019?")


def test_home_job_and_partner_are_the_last_to_be_cut(diary, facts):
    for number in range(30):
        facts.set("me", f"thing {number}", "filler " * 5)
    for fact in ("home", "job", "partner"):
        facts.set("me", fact, "kept")
    for reply in (diary.call("diary_search", action="context"), facts.do("list")):
        assert "home: kept; job: kept; partner: kept; thing 0" in reply


def test_an_edit_gives_an_undated_value_no_start(diary, facts, clock):
    facts.set("Petra", "relation", "sister")
    (before,) = stored(diary)
    clock.advance(days=30)
    facts.set("Petra", "relation", restricted=False)
    facts.do("remove", "Petra")
    facts.do("restore", "Petra")
    assert "since" not in facts.do("get", "Petra") and facts.held("Petra", "2020") == ["relation: sister"]
    assert stored(diary)[0].saved_at != before.saved_at  # or undoing an import would erase the edit
