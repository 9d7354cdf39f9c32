"""Facts over time, through an MCP client. Today is 5 March 2026."""

import json
import shutil
from datetime import date

import pytest

from diary.access.caller import OWNER as THE_OWNER
from diary.facts import birthdays, cards
from tests.backup.support import snapshot
from tests.support import CODING, ORCHARD, OWNER, ids, on_disk, recall, recall_json
from tests.support.importing import command, counts, imported


class Facts:
    def __init__(self, session, **always):
        self.session, self.always = session, always

    def do(self, action, subject=None, /, **more):
        return self.session.call("diary_facts", action=action, subject=subject, **self.always, **more)

    def refusal(self, action, subject=None, /, **more):
        return self.session.refusal("diary_facts", action=action, subject=subject, **self.always, **more)

    def set(self, subject, fact=None, value=None, date=None, **more):
        return self.do("set", subject, fact=fact, value=value, date=date, **more)

    def held(self, subject, date=None, **more):
        """The card's lines for what holds, without their dates."""
        first = self.do("get", subject, date=date, **more).split("\n\n")[0]
        return [line[2:].split(" (")[0] for line in first.splitlines() if line.startswith("- ")]


@pytest.fixture
def facts(diary):
    return Facts(diary)


def stored(session):
    with session.home.db.read() as conn:
        return conn.exec_driver_sql("SELECT * FROM facts").all()


@pytest.fixture
def sister(diary, facts):
    texts = [
        "Petra came for lunch.",
        "Byla jsem s Petrou v kině a bylo to fajn.",
        "Volala jsem Petře, že se zpozdím.",
        "Helped with Petra's move.",
        "Pip sent a postcard.",
        "Long walk with Pip.",
        "Koupila jsem pro Petru dárek, protože má svátek.",
        "Petra got the job!",
    ]
    written = [diary.write(text, date=f"{2017 + year}-06-01") for year, text in enumerate(texts)]
    diary.write("Petr opravil kolo a pak jsme šli s Petrem na pivo.")
    diary.write("I know nothing about gardening.")
    facts.set("Petra", "relation", "sister", aliases="Pip, sestra")
    facts.set("Petra", "job", "vet")
    return written


@pytest.mark.parametrize("subject", ["my sister", "sister", "Sestra", "moje sestra", "pip", "Petra"])
def test_the_card_tells_what_i_know_about_my_sister(facts, sister, subject):
    card = facts.do("get", subject)
    assert "job: vet" in card and "8 entries, first 2017-06-01, last 2024-06-01" in card
    assert ids(card) == sister[:2:-1]


@pytest.mark.parametrize("question", ["What do I know about my sister?", "Co vím o sestře?", "Pip"])
def test_search_widens_a_name_to_its_aliases(diary, sister, question):
    reply = diary.query(question)
    assert set(sister) <= set(ids(reply))
    assert reply.index("job: vet") < reply.index("--- Entry")


def test_when_i_last_saw_my_sister_goes_by_her_names(with_model, diary, sister):
    brother = diary.write("I saw my brother and my cousin.")
    sum(diary.home.search.build(threads=1))
    found = diary.find("When did I last see my sister?")
    assert brother not in found and [each for each in found if each in sister] == sister[::-1]


def test_a_relation_without_a_date_was_always_so(diary, facts, sister):
    assert facts.held("my sister", "2020") == ["relation: sister"]
    changes = cards.changed(diary.home, THE_OWNER, date(2026, 1, 1), date(2026, 12, 31))
    assert [change.fact.value for change in changes] == ["vet"]


def test_the_writers_own_fact_names_a_relation(facts):
    facts.set("Tom Reed", "job", "baker")
    facts.set("me", "partner", "Tom")
    assert facts.held("my partner") == ["job: baker"]


@pytest.mark.parametrize(
    ("question", "fact"),
    [("Where do I live?", "home"), ("where do I work?", "employer"), ("Kde teď bydlím?", "city")],
)
def test_where_i_live_and_work_comes_first_and_the_old_is_marked(diary, facts, question, fact):
    diary.write("I live in the Prague flat now, and I work from its kitchen.", date="2016-02-01")
    facts.set("me", fact, "Prague", "2016")
    facts.set("me", fact, "Brno", "2022-03")
    facts.set("Petra", fact, "Oslo")
    first = diary.query(question).split("\n\n")[1].splitlines()
    assert first[1:] == [f"{fact}: Brno (since 2022-03)", f"{fact}: Prague (from 2016, ended 2022-03)"]
    assert (
        diary.query(question.replace("?", " in 2020?")).split("\n\n")[1].splitlines()[1].startswith(f"{fact}: Prague")
    )


def test_an_allergy_comes_up_for_a_dinner_that_names_nobody(diary, facts):
    facts.set("Tom", "allergy", "peanuts (carries a pen)", "2015")
    assert "allergy: peanuts" in diary.call("diary_search", query="planning a dinner with peanut sauce")
    assert "peanuts" not in diary.call("diary_search", query="planning a holiday")


def test_now_and_then_both_have_answers_and_a_back_dated_value_slots_in(facts):
    facts.set("me", "home", "Prague", "2016")
    assert "This ended home: Prague" in facts.set("me", "Home", "Brno", "2022-03-15")
    reply = facts.set("me", "home", "Vienna", "2019-06")
    assert "not the current value, which is still: home: Brno" in reply
    asked = None, "2018", "2020", "2019-05", "March 2022", "2022-03-15", "2015"
    assert [[line[6:] for line in facts.held("me", when)] for when in asked] == [
        ["Brno"],
        ["Prague"],
        ["Vienna"],
        ["Prague"],
        ["Vienna", "Brno"],
        ["Brno"],
        [],
    ]


def test_a_value_stated_again_is_one_value_and_stays_current(diary, facts):
    facts.set("me", "home", "Brno", "2015")
    facts.set("me", "home", "Brno")
    before = stored(diary)
    facts.set("me", "home", "Brno")
    assert stored(diary) == before and facts.do("get", "me").count("Brno") == 1
    facts.set("me", "home", "Prague", "2018")
    assert facts.held("me") == ["home: Brno"]


def test_a_future_value_waits(facts, clock):
    facts.set("me", "job", "baker", "2020")
    assert "This ended" not in facts.set("me", "job", "miller", "2026-04-01")
    assert facts.held("me") == ["job: baker"]
    clock.advance(days=30)
    assert facts.held("me") == ["job: miller"]


@pytest.mark.parametrize(
    ("fact", "more"), [("allergy", {}), ("Children", {}), ("alergie", {}), ("band", {"add": True})]
)
def test_several_values_hold_at_once_and_end_one_by_one(facts, fact, more):
    facts.set("Tom", fact, "one")
    assert "Also current" in facts.set("Tom", fact, "two", "2010", **more)
    facts.set("Tom", fact, "three")
    assert "several values" in facts.refusal("end", "Tom", fact=fact)
    facts.do("end", "Tom", fact=fact, value="two")
    assert [line.split()[-1] for line in facts.held("Tom")] == ["one", "three"]


def test_a_value_ended_by_mistake_comes_back_as_the_reply_says(facts):
    facts.set("Tom", "band", "one", "2020")
    assert "add=true" in facts.set("Tom", "band", "two")
    facts.set("Tom", "band", "two", add=True)
    assert facts.held("Tom") == ["band: one", "band: two"] and "one (since 2020)" in facts.do("get", "Tom")


def test_ending_keeps_the_value_and_removing_brings_back_the_one_before(facts):
    facts.set("me", "job", "baker", "2016")
    facts.set("me", "job", "miler", "2020")
    facts.do("remove", "me", fact="job", value="miler")
    assert facts.held("me") == ["job: baker"]
    assert "held on 2010" in facts.refusal("end", "me", fact="job", date="2010")
    for _ in range(2):
        facts.do("end", "me", fact="job", date="2024-05-01")
    assert (facts.held("me"), facts.held("me", "2023")) == ([], ["job: baker"])
    facts.do("restore", "me")
    assert facts.held("me") == ["job: miler"]


def test_a_value_that_ended_in_a_year_held_in_it_and_its_successor_is_not_ended_with_it(facts):
    facts.set("me", "job", "baker", "2016")
    facts.set("me", "job", "baker")
    facts.do("end", "me", fact="job", date="2020")
    assert (facts.held("me", "2020"), facts.held("me", "2021")) == (["job: baker"], [])
    assert facts.do("get", "me").count("baker") == 1
    facts.set("me", "home", "Prague", "2016")
    facts.set("me", "home", "Brno", "2022")
    assert "Prague ended 2022" in facts.do("end", "me", fact="home", date="2022")
    assert facts.held("me") == ["home: Brno"]


def test_a_value_with_no_start_can_end_in_the_past(facts):
    facts.set("Tom", "job", "baker")
    facts.do("end", "Tom", fact="job", date="last month")
    assert facts.held("Tom") == [] and "baker (ended 2026-02)" in facts.do("get", "Tom")


@pytest.mark.parametrize(
    ("action", "subject", "more", "said"),
    [
        *((action, "Zdena", {"fact": "job"}, "Petra Malá and Petra Nová") for action in ("get", "end", "remove")),
        *((action, "Petra", {"fact": "job"}, "Petra Malá or Petra Nová") for action in ("get", "end", "remove")),
        ("set", "Petra", {"fact": "job", "value": "x"}, "ambiguous"),
        ("merge", "Petra Malá", {"value": "Zdena"}, "no card for 'Zdena'"),
        ("end", "Petra Malá", {"fact": "home"}, "Its facts: job"),
        ("set", "Zdena", {"fact": "job"}, "both fact and value"),
        ("set", "Zdena", {"fact": "job", "value": "x", "date": "2026-02-30"}, "does not exist"),
        ("set", "Zdena", {"fact": "job", "value": "x", "entry": 9}, "not found"),
        ("set", "Zdena", {"fact": "job", "value": "x" * 1001}, "limit"),
        ("set", "Zdena", {"fact": "job", "value": "x", "scope": "nowhere"}, "no scope"),
        ("set", " ", {"fact": "job", "value": "x"}, "blank"),
        ("set", "Z" * 101, {}, "limit"),
        ("set", "Zdena", {"aliases": ",".join(map(str, range(99)))}, "at most 30 aliases"),
        *(
            ("set", "Zdena", {"fact": "birthday", "value": value}, "birthday")
            for value in ("02-30", "2023-02-29", "2030-01-01", "3 days ago", "soon", "1990")
        ),
    ],
)
def test_a_bad_call_says_why_and_stores_nothing(diary, facts, action, subject, more, said):
    facts.set("Petra Malá", "job", "vet")
    facts.set("Petra Nová", "job", "judge")
    before = stored(diary)
    assert said in facts.refusal(action, subject, **more)
    assert stored(diary) == before


def test_a_shared_first_name_is_not_passed_off_as_certain(diary, facts):
    own, _, bare = (diary.write(text) for text in ("Tea with Anna Reed.", "Met Anna Stone.", "Anna's party."))
    facts.set("Anna Reed")
    assert "In 2 of them only by the first name" in facts.do("get", "Anna")
    assert "shares a name with Anna Reed" in facts.set("Anna Stone")
    certain, uncertain = facts.do("get", "Anna Reed").split("Uncertain: ")
    assert "in 1 entry" in certain and (ids(certain), ids(uncertain)) == ([own], [bare])
    assert uncertain.startswith("1 entry with only the name Anna, which may also mean Anna Stone")
    named = [[card.name for card in cards.named_in(diary.home, THE_OWNER, text)] for text in ("Anna Reed", "Anna")]
    assert named == [["Anna Reed"], ["Anna Reed", "Anna Stone"]]


def test_petr_is_not_a_petra_who_has_no_card(diary, facts):
    his = [diary.write(text) for text in ("Byl jsem s Petrem na pivu a bylo to fajn.", "Volal jsem Petrovi, že jdu.")]
    for text in ("Byla jsem s Petrou v kině.", "V cíli už na mě čekala Petra.", "Psala jsem Petře, že se zpozdím."):
        diary.write(text)
    facts.set("Petr")
    assert sorted(ids(facts.do("get", "Petr"))) == his
    assert diary.call("diary_search", action="count", query="Petr").startswith("2 entries")


def test_a_name_is_not_the_verb(diary, facts):
    wanted = diary.write("Lunch with Will and Mark.")
    diary.write("I will mark the essays. Will you come?")
    for name in ("Will", "Mark"):
        facts.set(name)
        assert ids(facts.do("get", name)) == [wanted]


@pytest.mark.parametrize(
    ("typed", "day", "age"),
    [
        ("1990-03-06", date(2026, 3, 6), 36),
        ("6. 3. 1990", date(2026, 3, 6), 36),
        *((typed, date(2026, 3, 6), None) for typed in ("March 6", "6. 3.", "--03-06", "03-06", "6. března")),
        ("29 February", date(2026, 2, 28), None),
        ("2000-02-29", date(2026, 2, 28), 26),
    ],
)
def test_a_birthday_may_lack_its_year_or_be_on_a_leap_day(diary, facts, typed, day, age):
    facts.set("Tom", "birthday", "1 May")
    facts.set("Tom", "date_of_birth", typed)
    found = birthdays.birthdays(diary.home, THE_OWNER, date(2026, 1, 1), date(2026, 12, 31))
    assert [(each.day, each.age) for each in found] == [(day, age)]
    assert len(facts.held("Tom", "2020")) == 1


def test_merging_keeps_everything_widens_nothing_and_can_be_undone(guarded):
    owner, agent = Facts(guarded, secret=OWNER), Facts(guarded, secret=CODING)
    owner.set("Jan Novák", "editor", "vim", restricted=False)
    owner.set("Honza", "allergy", "cats", aliases="darling")
    before = agent.do("list"), agent.do("get", "Jan Novák")
    owner.do("merge", "Honza", value="Jan Novák")
    assert owner.held("darling") == ["allergy: cats", "editor: vim"] and owner.do("list").startswith("1 card.")
    assert (agent.do("list"), agent.do("get", "Jan Novák")) == before
    assert "Only the owner" in agent.refusal("merge", "Jan Novák", value="me")
    owner.do("remove", "Jan Novák", fact="same as", value="Honza")
    assert owner.held("darling") == ["allergy: cats"]


def test_what_is_hidden_leaves_no_trace_and_cannot_be_ended(guarded):
    owner, agent = Facts(guarded, secret=OWNER), Facts(guarded, secret=CODING)
    guarded.write("Eva reviewed my patch.", restricted=False, secret=OWNER)
    private = guarded.write("Eva uses vim.", secret=OWNER)
    owner.set("Eva", "editor", "vim", entry=private, restricted=False)

    def seen():
        searches = [guarded.query(words, secret=CODING) for words in ("my sister", "Eva")]
        return agent.do("get", "Eva"), agent.do("list"), agent.refusal("get", "sister"), *searches

    before = seen()
    assert f"#{private}" not in "".join(before) and "in 1 entry" in before[0]
    assert f"entry #{private}" in owner.do("get", "Eva")
    owner.set("Eva", "editor", "emacs", aliases="sister")
    owner.set("Eva Malá", "birthday", "1 May")
    assert seen() == before

    owner.set("me", "home", "Brno")
    agent.set("me", "home", "Brno")
    agent.do("end", "me", fact="home")
    agent.set("me", "home", "Mars")
    assert agent.held("me") == ["home: Mars"] and "home: Brno" in owner.held("me")
    owner.set("me", "home", "Oslo")
    assert owner.held("me") == ["home: Oslo"]


def test_a_fact_is_opened_and_restricted_only_on_purpose(guarded):
    owner, agent, orchard = (Facts(guarded, secret=secret) for secret in (OWNER, CODING, ORCHARD))
    empty = {"aliases": "", "add": False, "entry": 0, "restricted": False, "scope": "", "offset": 0}
    owner.set("me", "editor", "ed", "2010")
    assert "the owner only" in owner.set("me", "editor", "vim", "", **empty)
    assert "one fact at a time" in owner.refusal("set", "me", restricted=False)
    assert agent.held("me") == []
    owner.set("me", "editor", restricted=False)
    assert (agent.held("me"), agent.held("me", "2012"), orchard.held("me")) == (["editor: vim"], [], [])
    owner.set("me", "editor", "vim", restricted=True)
    assert agent.held("me") == []
    orchard.set("Ben", "job", "picker")
    assert owner.held("Ben", scope="orchard") == ["job: picker"] and "Ben" not in agent.do("list")


def test_list_offers_frequent_names_without_a_card(diary, facts):
    texts = "Dinner with Marta on Monday.", "Marta called.", "Met Marta at work.", "Byl jsem s Honzou na pivu."
    for number, text in enumerate((*texts, "Honza je zase tady.", "Volal jsem Honzovi, že je to tak.")):
        diary.write(f"{text} Today was long. Saw Rex. Day {number}.")
    facts.set("Rex", "kind", "pet")
    assert facts.do("list").endswith("no card yet: Honza (3 entries), Marta (3 entries).")


def test_a_long_diary_offers_the_names_of_its_latest_entries(diary, facts, monkeypatch):
    for day, name in enumerate(["Marta"] * 4 + ["Honza"] * 3, 1):
        diary.write(f"Dinner with {name}, day {day}.", date=f"2025-01-0{day}")
    monkeypatch.setattr("diary.facts.suggestions.LATEST_ENTRIES", 7)
    assert facts.do("list").endswith("no card yet: Marta (4 entries), Honza (3 entries).")
    monkeypatch.setattr("diary.facts.suggestions.LATEST_ENTRIES", 4)
    assert facts.do("list").endswith("no card yet, counted from 2025-01-04: Honza (3 entries).")
    assert json.loads(command("facts", "list", "--json"))["counted_since"] == "2025-01-04"


def test_an_export_brings_back_the_facts_and_their_entries(diary, facts, tmp_path, monkeypatch):
    source = diary.write("Moved to Brno.", date="2022-03-15")
    facts.set("me", "home", "Prague", "2016")
    facts.set("me", "home", "Brno", entry=source)
    command("export", tmp_path / "all.jsonl")
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "other"))
    command("write", "This takes the first id.")
    assert [counts(imported(tmp_path / "all.jsonl")) for _ in range(2)] == [(3, 0, 0), (0, 3, 0)]
    card = json.loads(command("facts", "get", "--json"))
    assert [(each["value"], each["since"], each["entry"]) for each in card["facts"]] == [("Brno", "2022-03-15", 2)]
    assert card["not_current"][0]["until"] == "2022-03-15"


def test_a_removed_card_is_erased_and_a_restore_keeps_it_hidden(diary, facts, folder, tmp_path):
    facts.set("Xylophonq", "job", "quokkaherd", restricted=False)
    backup = shutil.copy(snapshot(diary.home), tmp_path)
    facts.do("remove", "Xylophonq")
    assert json.loads(command("trash", "empty", "--json"))["facts"] == 1
    assert b"ylophonq" not in on_disk(folder) and b"uokkaherd" not in on_disk(folder)
    command("restore", backup)
    facts.refusal("get", "Xylophonq")
    facts.do("restore", "Xylophonq")
    assert [row.restricted for row in stored(diary)] == [1]


@pytest.mark.slow
def test_the_commands(migrated):
    recall("facts", "set", "Tom", "job", "night", "baker", "--date", "2016", "--alias", "Tommy")
    recall("facts", "set", "Thomas", "home", "Brno")
    recall("facts", "merge", "Thomas", "Tom")
    recall("facts", "end", "Tommy", "job", "--date", "2020-05")
    assert "job: night baker (from 2016, ended 2020-05)" in recall("facts", "get", "Thomas", "--date", "2018").stdout
    recall("facts", "remove", "Tom", "home")
    recall("facts", "restore", "Tom")
    assert "coding agents" in recall("facts", "restrict", "Tom", "home", "--open").stdout
    (card,) = recall_json("facts", "list")["cards"]
    assert (card["aliases"], [each["value"] for each in card["facts"]]) == (["Thomas", "Tommy"], ["Brno"])
    assert "home: Brno" in recall("search", "where does Tommy live").stdout
    assert "Known subjects: Tom" in recall("facts", "get", "Eva", fails=True).stderr
