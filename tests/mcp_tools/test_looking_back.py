"""`diary_search` count, review and tags, with their commands."""

import json
import random
import re
from datetime import UTC, date, datetime, timedelta

import pytest

from diary.access.caller import OWNER as THE_OWNER
from diary.access.caller import Audience
from diary.facts import editing
from diary.journal import entry
from diary.store.tables import entries
from tests.support import CODING, OWNER, ids, recall

ROUTINE = [
    "Coffee, then emails at the office until lunch.",
    "Walked the dog in the park before dinner.",
    "Cooked pasta and watched a series on the sofa.",
    "A long meeting about the budget, and a late tram home.",
    "Did the laundry, the shopping and some reading in bed.",
]


def ask(diary, action, **arguments):
    return diary.call("diary_search", action=action, **arguments)


def number(diary, query, **arguments):
    return int(ask(diary, "count", query=query, **arguments).split()[0])


def fill(diary, written):
    """Store many entries at once, as (day, text, tags), and return their ids."""
    made = []
    with diary.home.db.write() as conn:
        for id, (day, text, tags) in enumerate(written, 1000):
            at = datetime(day.year, day.month, day.day, 12, tzinfo=UTC)
            made.append(entry.Entry(id, at, text, tags, Audience(None, True), at))
        conn.execute(entries.insert(), [each.columns() | {"id": each.id} for each in made])
        entry.derive(conn, made)
    return [each.id for each in made]


@pytest.fixture
def autumn(diary, clock):
    clock.now = datetime(2025, 11, 28, 12, tzinfo=UTC)
    runs = ["Ran 5k.", "A slow run by the river.", "Went running before work.", "Two short runs."]
    written = [(date(2025, 9, 2) + timedelta(8 * n), runs[n % 4], "") for n in range(11)]
    others = [(date(2025, 7, 1), "Ran in the heat.", ""), (date(2025, 10, 1), "Jogged, then brunch with a runner.", "")]
    fill(diary, written + others)
    return diary


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": "run", "since": "2025-09-01", "until": "2025-11-30"},
        {"query": "Running", "since": "2025-09", "until": "2025-11"},
        {"query": "How often did I run this autumn?"},
        {"query": "how many times did I go running this autumn"},
        {"query": "run this autumn", "also": "", "since": "", "limit": 0, "offset": 0, "trashed": False, "order": ""},
    ],
)
def test_how_often_did_i_run_this_autumn(autumn, arguments):
    reply = ask(autumn, "count", **arguments)
    assert reply.startswith("11 entries on 11 days, from 2025-09-01 until 2025-11-30.")
    assert "Forms found: ran, run, runs, running.\nFirst: 2025-09-02. Last: 2025-11-21." in reply
    assert re.findall(r"^2025-(\d\d): (\d)", reply, re.M) == [("09", "4"), ("10", "4"), ("11", "3")]


def test_words_combine(autumn):
    assert number(autumn, "run", also="jog") == number(autumn, "run or jog") == number(autumn, "run, jog") == 13
    assert number(autumn, "run river") == number(autumn, '"slow run"') == 3
    assert number(autumn, '"run slow"') == number(autumn, "swim") == 0
    assert number(autumn, "") == 13
    assert number(autumn, "How many entries in July?") == 1


def test_a_count_in_czech(diary):
    for text in ("Ráno jsem běhala v parku.", "Dlouhý běh s Janou.", "Během dne jsem jen spala."):
        diary.write(text, date="2025-10-05")
    assert number(diary, "Kolikrát jsem běhala na podzim?") == number(diary, "běh") == 2
    assert number(diary, "Jana") == 1


def test_a_name_is_widened_to_the_aliases_that_the_caller_sees(guarded):
    editing.set_fact(guarded.home, THE_OWNER, "Katherine", "relation", "sister", aliases="Kit")
    for text in ("Lunch with Katherine.", "Kit's birthday.", "Bought a repair kit."):
        guarded.write(text, secret=OWNER, restricted=False)
    for query in ("Katherine", "Kit", "How often did I see my sister?"):
        reply = ask(guarded, "count", query=query, secret=OWNER)
        assert reply.startswith("2 entries on 1 day") and "the name Katherine (or Kit" in reply
    assert number(guarded, "Katherine", secret=CODING) == 1
    assert "Katherine 2" in ask(guarded, "review", secret=OWNER)
    assert "People" not in ask(guarded, "review", secret=CODING)


def test_names_without_a_card(diary):
    for day in range(1, 5):
        diary.write(
            f"Training Record\nToday I rowed with Nora Lind and Tom. Later Nora paid {day}.", date=f"2026-02-0{day}"
        )
    diary.write("O tom jsem nic nevěděla, ale ten film byl dobrý.")
    assert number(diary, "Tom") == number(diary, "Nora Lind") == 4
    assert "that name them: Nora Lind 4, Tom 4." in ask(diary, "review")


def test_a_shared_first_name_is_counted_as_typed(diary):
    for name in ("Anna Berg", "Anna Holm"):
        editing.set_fact(diary.home, THE_OWNER, name, "relation", "friend")
        diary.write(f"Tea with {name}.")
    assert "Anna may be Anna Berg or Anna Holm" in ask(diary, "count", query="Anna")
    assert (number(diary, "Anna"), number(diary, "Anna Holm")) == (2, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"query": "\u0301"}, "no word to count"),
        ({"query": "?!"}, "no word to count"),
        ({"query": " ".join(f"w{n}" for n in range(100))}, "at most 64 words"),
        ({"query": "run", "since": "2026", "until": "2025"}, "before it starts"),
        ({"query": "run", "scope": "nowhere"}, "nowhere"),
    ],
)
def test_a_count_refuses_what_it_cannot_answer(diary, arguments, cause):
    assert cause in diary.refusal("diary_search", action="count", **arguments)


def test_tags_are_counted_and_paged(diary):
    for tags in ("Běh, work", "#běh", "c++", "!!"):
        diary.write(f"Tagged {len(tags)}.", tags=tags)
    diary.call("diary", action="delete", id=diary.write("Gone.", tags="běh, gone"))
    reply = ask(diary, "tags", limit=2)
    assert reply.startswith("4 tags") and "\nběh: 2 entries" in reply and "offset=2" in reply
    assert re.findall(r"^(.*): 1 entry", ask(diary, "tags", offset=2), re.M) == ["c++", "work"]
    assert ask(diary, "tags", query="WOR").startswith("1 tag ")
    assert [number(diary, query) for query in ("#beh", "#c++", "#c", "#!!", "#beh #work")] == [2, 1, 0, 1, 1]
    assert number(diary, "", tags="work") == number(diary, "tagged", tags="work") == 1


@pytest.mark.slow
def test_write_my_yearly_review(diary):
    chance = random.Random(1)
    events = {
        date(2025, 2, 10): "Grandpa died this morning.",
        date(2025, 6, 14): "Flew to Lisbon and got lost in Alfama.",
        date(2025, 10, 3): "Broke my wrist on the stairs; the hospital put it in plaster.",
    }
    days = (date(2025, 1, 1) + timedelta(n * 365 // 1497) for n in range(1497))
    routine = [(day, " ".join(chance.choices(ROUTINE, k=chance.randint(1, 40))), "daily") for day in days]
    planted = fill(diary, [(day, text, "") for day, text in events.items()] + routine)[:3]
    diary.call("health", action="log", metric="mood", value=4, date="2025-03-02")
    diary.call("health", action="log", metric="sleep", value=450, date="2025-03-02")
    editing.set_fact(diary.home, THE_OWNER, "me", "home", "Brno", date="2025-04-01")

    reply = ask(diary, "review", since="2025-01-01", until="2025-12-31")
    assert len(reply) < 20_000
    assert "1,500 entries on 365 days" in reply and "daily 1,497" in reply and "home: Brno" in reply
    assert re.search(r"^2025-03: \d+ entries on 31 days; mean mood 4 \(1 day\); mean sleep 7h 30m", reply, re.M)
    assert len(set(re.findall(r"^--- Entry #\d+ \(2025-(\d\d)", reply, re.M))) == 12
    assert "(excerpt of " in reply
    assert reply == ask(diary, "review", query="2025") == ask(diary, "review", query="review of last year")
    assert ids(ask(diary, "review", query="2025", limit=3)) == planted


def test_a_review_prefers_the_longer_summary(diary):
    for when in ("2025", "2025-03", "2025-03-05", "2025-04-05"):
        diary.call("diary_day", action="summarize", date=when, content=f"All about {when}.")

    def shown(since, until):
        return re.findall(r"All about (.*)\.", ask(diary, "review", since=since, until=until))

    assert shown("2025", "2025") == ["2025", "2025-03"]
    assert shown("2025-03", "2025-04") == ["2025-03", "2025-04-05"]
    assert shown("2025-03-02", "2025-03-08") == ["2025-03-05"]


def test_any_span_fits_one_reply(diary):
    assert ask(diary, "review", since="2001", until="2001") == "Review of 2001-01-01 to 2001-12-31: no entries."
    tags = ", ".join(f"{'long' * 20}{n}" for n in range(30))
    fill(diary, [(date(1900 + n // 2, 1 + n % 12, 1), f"word{n} " * 300, tags) for n in range(250)])
    for year in range(1980, 2020):
        diary.call("diary_day", action="summarize", date=str(year), content="A full year. " * 300)
        editing.set_fact(diary.home, THE_OWNER, "me", "home", f"{year} " * 40, date=str(year))
    reply = ask(diary, "review", since="0001-01-01", until="9999-12-31", limit=200)
    assert len(reply) < 20_000 and "250 entries" in reply and len(ids(reply)) >= 3
    assert len(ask(diary, "count")) < 20_000


def test_health_is_in_the_owners_review_only(guarded):
    guarded.write("Open to agents.", restricted=False, secret=OWNER)
    guarded.call("health", action="log", metric="mood", value=2, secret=OWNER)
    assert "mood" in ask(guarded, "review", secret=OWNER)
    assert "mood" not in ask(guarded, "review", secret=CODING)


def test_the_commands(autumn):
    autumn.write("Tagged.", tags="sport", date="2025-01-01")
    counted = json.loads(recall("count", "run", "--since", "2025-09", "--json").stdout)
    assert (counted["entries"], counted["months"][0]) == (11, {"month": "2025-09", "entries": 4, "days": 4})
    assert "14 entries on 14 days" in recall("review", "2025").stdout
    assert len(json.loads(recall("review", "2025", "-n", "5", "--json").stdout)["highlights"]) == 5
    assert json.loads(recall("tags", "--json").stdout)[0]["name"] == "sport"


def test_a_count_says_when_a_namesake_makes_it_leave_entries_out(diary):
    for text in ("Lunch with Petra.", "Called Pip."):
        diary.write(text)
    diary.call("diary_facts", action="set", subject="Petra Mala", fact="relation", value="sister", aliases="Pip")
    assert diary.call("diary_search", action="count", query="my sister").startswith("2 entries")
    diary.call("diary_facts", action="set", subject="Petra Dvorak", fact="relation", value="colleague")
    counted = diary.call("diary_search", action="count", query="my sister")
    assert counted.startswith("1 entry") and "say only Petra are left out" in counted
