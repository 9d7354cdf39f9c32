"""The context as a morning brief."""

import re

import pytest

from diary.access.caller import OWNER as THE_OWNER
from diary.health import migraine_log
from diary.health.migraine import forecast
from tests.health.support import TODAY, ago, store
from tests.support import CODING, ORCHARD, OWNER, configure, ids

PROSE = "We walked along the river and talked about the garden, the move and the summer. "


def context(diary, topic="", **arguments):
    return diary.call("diary_search", query=topic, **arguments)


def fact(diary, subject, name, value, **arguments):
    diary.call("diary_facts", action="set", subject=subject, fact=name, value=value, **arguments)


def remind(diary, content, date, **arguments):
    diary.call("diary_day", action="remind", content=content, date=date, **arguments)


def section(reply, title):
    return re.search(rf"^=== {title} ===\n(.*?)(?=\n\n===|\Z)", reply, re.M | re.S)[1]


@pytest.fixture
def life(diary):
    fact(diary, "me", "home", "Olomouc", date="2016")
    fact(diary, "me", "home", "Brno", date="2022")
    fact(diary, "Jana", "relation", "partner", aliases="Janička")
    fact(diary, "Jana", "allergy", "peanuts", date="2019")
    fact(diary, "Petra", "birthday", "1990-03-09")
    fact(diary, "Petra", "alergie", "jahody")
    remind(diary, "Pay the gas bill", "2026-03-02")
    remind(diary, "Stretch", "2026-03-01 7:00", repeat="daily")
    remind(diary, "Dentist", "2026-03-12 9:30")
    remind(diary, "Tax return", "2026-03-13")
    diary.call("diary_day", action="plan", date="2026-03-08", content="Hike")
    store(diary.home, {TODAY: {"sleep": 310}})
    for number in range(10, 200, 17):
        migraine_log.migraine(diary.home, THE_OWNER, when=str(ago(number)))
    return diary


def test_the_brief_has_the_day_in_one_call(life):
    reply = context(life)
    assert section(reply, "About the writer") == "me: home: Brno"
    assert section(reply, "Overdue") == "Mon 2026-03-02 Pay the gas bill (#1, overdue)"
    assert section(reply, "Next seven days").splitlines() == [
        "Thu 2026-03-05 07:00 Stretch (#2, daily)",
        "Thu 2026-03-12 09:30 Dentist (#3)",
    ]
    assert section(reply, "Birthdays") == "Mon 2026-03-09 Petra's birthday (turns 36)"
    assert section(reply, "Plans after tomorrow") == "Sun 2026-03-08 Hike"
    sleep, risk = section(reply, "Health").splitlines()
    assert "a short night" in sleep and sleep.removeprefix("Last night: ") in life.call("diary_day")
    assert risk == f"Migraine risk: {forecast.outlook(life.home, THE_OWNER, TODAY).today.text}"
    assert "peanuts" not in reply


def test_what_is_done_is_left_out_and_an_older_night_is_not_last_night(life, clock):
    for id in (1, 3):
        life.call("diary_day", action="done", id=id)
    clock.advance(days=1)
    reply = context(life)
    assert "gas bill" not in reply and "Dentist" not in reply and "Tax return" in reply
    assert "Last night: no sleep has been synced yet" in reply


def test_a_diary_without_any_of_it_has_no_empty_sections(diary):
    assert "===" not in context(diary)


def test_health_stays_out_when_its_tool_is_off(life, folder):
    configure(folder, tools=["diary"])
    assert "Health" not in context(life)


@pytest.mark.parametrize(
    "topic",
    [
        "Planning a dinner for Jana",
        "Jana's favourite dinner",
        "večeře s Janou",
        "co uvařit Janičce",
        "dinner with my partner",
        "dinner with my wife",
        "Planning a dinner with peanuts",
        "a recipe for peanut sauce on Saturday",
    ],
)
def test_planning_a_dinner_brings_up_the_allergy(life, topic):
    for number in range(9):
        life.write(f"Dinner number {number}. {PROSE * 9}")
    for number in range(30):
        fact(life, "Jana", f"a detail {number}", PROSE, date="2010")
    reply = context(life, topic)
    assert re.search(r"Jana.*allergy: peanuts", reply) and "jahody" not in reply


def test_an_allergy_comes_up_in_czech_by_a_translation_and_with_matches_off(life, folder):
    assert "jahody" in context(life, "dort s jahodami")
    assert "peanuts" in context(life, "večeře s arašídy", also="dinner with peanuts")
    configure(folder, autoContextLimit=0)
    assert "allergy: peanuts" in context(life, "dinner with peanuts")


@pytest.mark.parametrize(("subject", "name", "value"), [("Eva", "relation", "girlfriend"), ("me", "wife", "Eva")])
def test_my_partner_is_found_however_they_were_recorded(diary, subject, name, value):
    fact(diary, subject, name, value)
    fact(diary, "Eva", "health", "has a peanut allergy")
    for topic in ("dinner for my partner", "večeře s manželkou", "cooking with peanuts"):
        assert "peanut allergy" in context(diary, topic), topic


def test_a_fact_that_has_ended_does_not_come_up(life):
    life.call("diary_facts", action="end", subject="Jana", fact="allergy", date="2025")
    assert "peanuts" not in context(life, "dinner for Jana with peanuts")


def test_a_full_usual_morning_stays_under_6000_characters(life):
    for number in range(12):
        life.write(f"Dinner with Jana, number {number}. {PROSE * 12}", date=str(ago(number)), tags="food, friends")
        fact(life, "me", f"detail {number}", "some words about it")
    for number in range(5):
        life.call("diary", action="pin", id=life.write(PROSE * 3, date="2020-01-01"), foundational=True)
        remind(life, f"Something to see to, number {number}", str(ago(-number)))
    life.call("diary_day", action="plan", content=PROSE * 2)
    reply = context(life, "dinner with Jana")
    assert len(reply) < 6_000 and len(ids(reply)) >= 6
    assert len(ids(context(life, "dinner with Jana", limit=9))) == 12


def test_a_recent_entry_that_matches_is_shown_once_where_it_matches(diary):
    id = diary.write(f"{PROSE * 40}\n\nThe walnut fell.\n\n{PROSE * 40}")
    reply = context(diary, "walnut")
    assert ids(reply) == [id] and "The walnut fell." in reply


@pytest.mark.slow
def test_the_worst_case_is_bounded_and_says_what_it_left_out(life):
    people = [f"Person{letter}" for letter in "abcdefghij"]
    for number in range(30):
        life.call("diary", action="pin", id=life.write(f"walnut {number} " * 500, tags="t" * 99), foundational=True)
        remind(life, f"{number} {PROSE * 5}", str(ago(number + 1)))
        remind(life, f"{number} {PROSE * 5}", "tomorrow")
        fact(life, f"Guest {number}", "birthday", "03-06")
        fact(life, f"Guest {number}", "allergy", f"walnut {PROSE * 3}")
        for subject in ("me", people[number % 10]):
            fact(life, subject, f"detail {number}", PROSE * 5)
    for number in range(8):
        life.call("diary_day", action="plan", date=str(ago(-number)), content=PROSE * 100)
    topic = f"walnut for {', '.join(people)}"
    reply = context(life, topic, also="walnut")
    assert len(reply) < 13_000 and len(context(life, topic, also="walnut", limit=200)) < 20_000
    for title in ("Overdue", "Next seven days", "Birthdays"):
        assert re.search(r"\(\d+ more: diary_day action=agenda\)$", section(reply, title))
    assert "more: diary_facts action=get" in section(reply, "About the writer")
    assert "(6 more, with diary_facts action=get: Persone, " in reply
    assert "more: diary_search action=query" in section(reply, "Related entries")


@pytest.mark.parametrize("secret", [CODING, ORCHARD])
def test_a_lesser_caller_gets_only_what_is_theirs(life, guarded, secret):
    topic = "dinner with my partner Jana and peanuts"
    assert "allergy" in context(life, topic, secret=OWNER)
    assert re.findall("=== (.*) ===", context(life, topic, secret=secret)) == ["Related entries"]
    remind(life, "Rotate the keys", "tomorrow", secret=secret)
    assert "Rotate the keys" in section(context(life, secret=secret), "Next seven days")


def test_a_cold_entry_that_matches_the_topic_is_counted_and_not_shown(diary):
    diary.write("Tom is allergic to peanuts.", date="2020-05-01")
    diary.write("Petra nesmí jahody, má po nich vyrážku.", date="2020-05-02")
    diary.write("Hello! Good morning, how are you today? Ahoj, dobré ráno, jak se máš?", date="2020-05-03")
    for topic in ("Planning a dinner with peanuts", "Hi! A peanut sauce for tomorrow?", "Peču dort s jahodami"):
        reply = context(diary, topic)
        assert reply.endswith("1 older entry matches words of the topic. diary_search action=query finds it."), topic
        assert "allergic" not in reply and "Petra" not in reply
    for topic in ("hello", "Good morning!", "Hi, how are you today?", "Ahoj, jak se máš?", "Dobré ráno", "bicycle"):
        assert "older entr" not in context(diary, topic), topic
    assert "older entr" not in context(diary, "peanuts in May 2020") + context(diary, "peanuts", tags="work")


def test_only_a_bounded_time_that_is_past_opens_cold_entries(diary):
    diary.write("Mum had a stroke. I have to call the doctor and finish the slides.", date="2025-06-10")
    diary.write("Máma měla mrtvici. Musím zavolat na kontrolu a splatit půjčku.", date="2025-06-11")
    for topic in (
        "ahoj, před pondělím musím zavolat mámě",
        "before Monday I have to call mum",
        "I need to finish the slides before Friday",
        "I have to see the doctor before June",
        "I was told that I have to see the doctor in June",
        "slides before Friday",
        "mum's doctor in June",
        "mum's doctor from May to July",
        "do června musím splatit půjčku",
        "v červnu má máma kontrolu",
        "od roku 2020 byla máma u doktora",
        "what happened to mum before 2026",
        "what happened to mum in 2024 and 2026",
    ):
        reply = context(diary, topic)
        assert "stroke" not in reply and "mrtvici" not in reply and "older entr" in reply, topic
    for topic in ("what happened to mum in June", "mum last June", "I need to talk about mum in June 2025"):
        assert "stroke" in context(diary, topic), topic
    assert "mrtvici" in context(diary, "co měla máma v červnu")


def test_listed_times_open_no_cold_entry_between_them(diary):
    for month, text in ((4, "Mum moved house."), (5, "Mum had a stroke."), (6, "Mum came home.")):
        diary.write(text, date=f"2025-0{month}-10")
    reply = context(diary, "what happened to mum in April and June")
    assert "moved house" in reply and "came home" in reply and "stroke" not in reply
    reply = context(diary, "what has mum done since June")
    assert "came home" in reply and "stroke" not in reply


def test_greetings_and_times_point_at_no_cold_entry(diary):
    diary.write("Dnes ráno nás čeká pohřeb. Hezkou neděli, šťastný nový rok, do pátku a zítra.", date="2017-04-02")
    diary.write("A long weekend ahead, and Monday is coming up.", date="2017-04-03")
    for topic in (
        *("dobré ráno, co mě dnes čeká", "hezkou neděli", "Šťastný nový rok!", "co musím do pátku"),
        *("have a nice weekend", "Monday again, what's coming up?"),
    ):
        assert "older entr" not in context(diary, topic), topic


def test_only_cold_entries_that_the_caller_may_read_are_counted(guarded, clock, monkeypatch):
    guarded.write("Tom is allergic to peanuts.", date="2020-05-01", secret=OWNER)
    pinned = guarded.write("Peanuts are in the top drawer.", secret=OWNER)
    guarded.call("diary", action="pin", id=pinned, secret=OWNER)
    clock.advance(days=200)
    for said, many in (("1 older entry matches", 100), ("Many older entries", 0)):
        monkeypatch.setattr("diary.overview.older.MANY", many)
        assert said in context(guarded, "peanuts", secret=OWNER)
        assert all("older entr" not in context(guarded, "peanuts", secret=other) for other in (CODING, ORCHARD))
