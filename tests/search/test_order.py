"""Results by day: `order=newest` and `oldest`."""

from tests.search.diaries import ENGLISH, written
from tests.support import recall_json


def test_the_last_time_comes_first_however_loosely_it_is_put(with_model, diary):
    written(diary, ENGLISH)
    seen = [diary.write(f"Saw Petra again, for the {n}th time.", date=f"2025-06-{n}") for n in range(10, 24)]
    last = diary.write("An exhibition, then noodles. Petra is moving in with Vojta in the spring.", date="2026-01-05")
    diary.write("Saw the last episode. When will I see the next?", date="2026-02-01")
    diary.write("Saw Jana in town.", date="2026-02-02")
    question = "When did I last see Petra?"
    assert diary.find(question, order="newest", limit=50) == [last, *reversed(seen)]
    assert diary.find(question)[0] == diary.find("Kdy jsem naposledy viděla Petru?")[0] == last
    assert diary.find("When did I last talk to Petra?")[0] == diary.find("latest news about Petra")[0] == last
    assert diary.query(question, order="best").splitlines()[0].endswith("best first.")
    assert diary.query(question, order="oldest").startswith("15 results, oldest first.")
    assert diary.find(question, order="oldest", offset=1, limit=2) == seen[1:3]
    assert recall_json("search", question, "--order", "newest")["results"][0]["id"] == last


def test_what_is_relevant_by_meaning_is_ordered_too(with_model, diary):
    written(diary, {key: text for key, text in ENGLISH.items() if key != "dentist"})
    first = diary.write("Toothache all night.", date="2025-01-01")
    second = diary.write(ENGLISH["dentist"], date="2025-02-01")
    assert diary.find("tooth trouble", order="newest") == [second, first]


def test_a_name_alone_is_not_the_subject(with_default_model, diary):
    written(diary, ENGLISH)
    diary.write("Kuba screams every evening from six to ten.", date="2020-07-29")
    first = diary.write("Kuba went skiing on the nursery slope.", date="2024-01-20")
    last = diary.write("Kuba zase na lyžích, sjel celou sjezdovku.", date="2025-02-01")
    diary.write("Kuba got a box of lego and lost half of it.", date="2025-12-24")
    assert diary.find("when did Kuba last ski") == [last, first]
    assert diary.find("when did Kuba first ski") == [first, last]


def test_many_entries_on_a_subject_are_all_listed_without_its_words(with_default_model, diary):
    written(diary, {key: text for key, text in ENGLISH.items() if key != "dentist"})
    visits = [diary.write(f"The dentist filled a tooth, visit {n}.", date=f"{1945 + n}-01-01") for n in range(80)]
    assert diary.find("u zubaře", order="oldest", limit=100) == visits


def test_the_order_is_of_everything_relevant_and_not_of_a_shortlist(with_model, diary):
    diary.home.search.searcher.depth = type(diary.home.search.searcher.depth)(rough=2, closer=2, tokens=2)
    first = diary.write("After the long meeting and the shopping I ate one pear on the train.", date="2020-01-01")
    for n in range(1, 6):
        diary.write("Pear", date=f"2025-01-0{n}")
    assert diary.find("pear", order="oldest")[0] == first


def test_a_named_time_bounds_an_order(diary):
    days = [diary.write("Went swimming.", date=day) for day in ("2025-11-02", "2025-11-20", "2026-02-01")]
    assert diary.find("swimming in November", order="newest") == days[1::-1]


def test_an_unknown_order_is_refused(diary):
    assert "best, newest or oldest" in diary.refusal("diary_search", action="query", query="pear", order="latest")
