"""What a question finds, through `diary_search action=query` with the real model."""

import unicodedata

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from diary.search import ranking
from tests.search.diaries import BY_MEANING, ENGLISH, UNRELATED, firsts, written
from tests.support import CODING, ORCHARD, OWNER, ids

pytestmark = pytest.mark.usefixtures("with_model")


def test_entries_are_found_by_meaning(diary):
    assert firsts(diary, written(diary, ENGLISH), BY_MEANING) == BY_MEANING


def test_names_numbers_and_typos_are_found(diary):
    wanted = {
        "Mourek": "cat",
        "8400": "dentist",
        "INV-2026-0417": "loan",
        "what was the weather like for Bartholomew's wedding speech": "concert",
        "Bartholomwe": "concert",
        "bartolomew": "concert",
        "Mourrek": "cat",
        "Lisbin": "trip",
    }
    assert firsts(diary, written(diary, ENGLISH), wanted) == wanted


def test_a_real_word_is_not_taken_for_a_typo(diary):
    mortgage, _ = diary.write("Signed the mortgage at the bank."), diary.write("Put a load of washing on.")
    assert diary.find("loan") == [mortgage]


def test_nothing_relevant_is_said_and_context_adds_no_filler(diary):
    keys = written(diary, ENGLISH)
    for question in UNRELATED:
        assert diary.query(question).startswith("Nothing relevant"), question
        assert ids(diary.call("diary_search", query=question)) == [], question
    assert [keys[id] for id in ids(diary.call("diary_search", query="I have a toothache again"))] == ["dentist"]


def test_a_loose_match_is_called_one(diary):
    written(diary, ENGLISH)
    assert "match only loosely" in diary.query("vehicle breakdown")
    assert "loosely" not in diary.query("tooth trouble")


def test_a_name_that_no_entry_has_makes_a_match_loose(diary):
    written(diary, ENGLISH)
    assert "match only loosely" in diary.query("When did I hear the symphony with Wendelin?")
    assert "loosely" not in diary.query("When did I hear the symphony with Bartholomew?")


def test_a_time_without_entries_is_said_to_have_none(diary):
    diary.write(ENGLISH["soup"], date="2020-01-01")
    assert "There is nothing from that time." in diary.query("what happened last weekend")
    assert "Try other words" in diary.query("rules of cricket last weekend")


def test_the_end_of_a_long_entry_is_found_by_meaning_and_shown(diary):
    """The original embedded only the first 256 tokens."""
    written(diary, {key: text for key, text in ENGLISH.items() if key != "dentist"})
    minutes = " ".join(f"Item {n} of the agenda was read out and approved by the committee." for n in range(300))
    long = diary.write(f"{minutes} {ENGLISH['dentist']}")
    sum(diary.home.search.build())
    reply = diary.query("tooth trouble")
    assert ids(reply)[0] == long
    assert "cracked molar" in reply and len(reply) < 3_000


def test_a_word_inside_a_tag_gives_no_lead(diary):
    """The original put an entry first if "a" or "in" was part of one of its tags."""
    diary.write("Bought flour and yeast.", tags="baking,cooking,a,in")
    trip = diary.write(ENGLISH["trip"])
    assert diary.find("a day in Lisbon") == [trip]


def test_a_tag_and_a_quoted_phrase_come_first(diary):
    tagged = diary.write("Went through the numbers again.", tags="Deep Work, q3-review")
    loose = diary.write("The fox was brown, and quick, and a fox.")
    exact = diary.write("Long day. Meetings, shopping, laundry, and a quick brown fox by the bins.")
    assert diary.find("deep work")[0] == diary.find("q3-review")[0] == diary.find("fox #q3-review")[0] == tagged
    assert diary.find('"quick brown fox"')[:2] == diary.find("„quick brown fox“")[:2] == [exact, loose]


@pytest.mark.parametrize("stored", ["NFC", "NFD"])
def test_any_normal_form_and_script_is_found(diary, stored):
    texts = {
        "žluťoučký": "Příliš žluťoučký kůň",
        "北京": "我们明天去北京看长城。",
        "학교": "오늘 학교에 갔다",
        "🐝": "Swarm 🐝",
    }
    keys = written(diary, {key: unicodedata.normalize(stored, text) for key, text in texts.items()})
    diary.write("京都在北方。")
    for form in ("NFC", "NFD", "NFKC"):
        assert list(firsts(diary, keys, [unicodedata.normalize(form, key) for key in texts]).values()) == list(texts)


@pytest.mark.parametrize(
    ("question", "day", "span"),
    [
        ("swimming last Tuesday", "2026-03-03", "2026-03-03"),
        ("swimming in November", "2025-11-12", "2025-11-01 to 2025-11-30"),
        ("swimming two summers ago", "2024-07-20", "2024-06-01 to 2024-08-31"),
        ("swimming loni v létě", "2025-07-20", "2025-06-01 to 2025-08-31"),
        ("swimming on 10. 11. 2025", "2025-11-12", "2025-11-10"),
        ("swimming in April", "2023-04-02", "2025-04-01 to 2025-04-30, or the same in an earlier year"),
    ],
)
def test_a_time_in_the_question_counts_and_is_said(diary, question, day, span):
    days = ["2023-04-02", "2024-07-20", "2025-07-20", "2025-11-12", "2026-03-03", "2026-03-05"]
    keys = {diary.write("Went swimming at the lake.", date=each): each for each in days}
    reply = diary.query(question)
    assert keys[ids(reply)[0]] == day
    assert f"Time understood: {span}" in reply


def test_entries_rank_by_how_near_they_are_to_the_time_named(diary):
    wanted = ["2025-06-10", "2025-06-12", "2025-06-20", "2025-06-08", "2025-05-20", "2025-12-01"]
    keys = {diary.write("Went swimming at the lake.", date=day): day for day in sorted(wanted)}
    assert [keys[id] for id in diary.find("swimming on 10 June 2025")] == wanted


def test_a_time_long_after_the_last_entry_favours_none(diary):
    best = diary.write("Went swimming.", date="2020-01-01")
    diary.write("A long day of meetings, and swimming after them.", date="2021-01-01")
    assert diary.find("swimming last week")[0] == best


@pytest.mark.parametrize("day", ["April 12", "the 12th of April", "12. dubna"])
def test_an_entry_that_names_the_day_is_about_it(diary, day):
    planned = diary.write(f"We will fly the kite on {day}.", date="2025-01-20")
    diary.write(f"We will fly the kite on {day}.", date="2025-12-01")
    diary.write("We will fly the kite on April 21.", date="2025-01-21")
    assert diary.find("kite on 2025-04-12")[0] == planned


def test_an_entry_that_names_the_year_is_about_it(diary):
    then = diary.write("Thinking back to the flood of 2013.", date="2024-01-01")
    diary.write("Thinking back to the flood.", date="2025-01-01")
    assert diary.find("the flood in 2013")[0] == then


def test_a_time_alone_finds_what_was_written_then(diary):
    diary.write("Yesterday something happened.", date="2026-01-01")
    then = diary.write(ENGLISH["soup"], date="yesterday")
    assert diary.find("what happened yesterday?") == diary.find("co jsem dělala včera") == [then]


def test_plans_and_summaries_are_found_by_those_who_may_read_them(guarded):
    guarded.call("diary_day", action="summarize", date="2026-01-02", content=ENGLISH["dentist"], secret=OWNER)
    assert "--- Summary for 2026-01-02 (restricted) ---" in guarded.query("tooth trouble", secret=OWNER)
    assert "Nothing relevant" in guarded.query("tooth trouble", secret=CODING)


def test_a_small_scope_is_not_crowded_out(guarded):
    guarded.home.search.searcher.depth = type(guarded.home.search.searcher.depth)(rough=8, closer=4, tokens=2)
    for _ in range(30):
        guarded.write("pear", secret=OWNER)
    theirs = [guarded.write(f"Note {n}: a long day of pruning, and one pear", secret=ORCHARD) for n in range(3)]
    assert sorted(guarded.find("pear", secret=ORCHARD)) == theirs


def test_one_long_entry_does_not_crowd_out_the_others(diary):
    short = diary.write("After the long meeting and the shopping I ate one pear on the train home.")
    long = diary.write("Pear, pear and pear.\n" * 10_000)
    sum(diary.home.search.build())
    assert set(diary.find("pear")) == {long, short}


@pytest.mark.parametrize(
    "query",
    ['"molar', "molar AND NOT", "NEAR(molar", "molar*", "^molar -x", "words: molar", "molar\0", "🦷 molar'; --"],
)
def test_operators_in_a_query_are_just_text(diary, query):
    id = diary.write(ENGLISH["dentist"])
    assert diary.find(query) == [id]


@settings(suppress_health_check=list(HealthCheck))
@given(st.text(min_size=1) | st.text("\"'*^:()#-§¬\0 aé北🐝\u0301½ﷺ[SEP]", min_size=1))
def test_any_text_can_be_written_and_asked_for(diary, text):
    id = diary.write(f"{text} x")
    assert id in diary.find(f"{text} x", limit=200)
    diary.call("diary", action="delete", id=id)


@pytest.mark.parametrize(
    "question", ["how did I feel in January", "what was I busy with in January", "jak jsem trávila leden"]
)
def test_a_question_about_a_time_gets_that_time_though_no_word_matches(diary, question):
    diary.write(ENGLISH["book"], date="2025-10-01")
    then = written(diary, {key: ENGLISH[key] for key in ("soup", "car")})
    assert set(diary.find(question)[:2]) == set(then)


def test_a_number_is_found_however_its_digits_are_grouped(diary):
    amounts = {
        diary.write(f"Paid {amount} for it."): amount for amount in ("12,500", "4200", "7 300", "12,600", "4300")
    }
    assert [amounts[diary.find(asked)[0]] for asked in ("12500", "4,200", "7300")] == ["12,500", "4200", "7 300"]


def test_the_very_word_comes_before_its_look_alikes_while_it_waits_for_a_vector(diary):
    for code in ("vrgbmtlcbmpn", "lcbmgkvdpkng", "hzvrgbdpkhtf"):
        diary.write(f"Parcel {code}")
    for text in ENGLISH.values():
        diary.write(text)
    with diary.home.db.lock("vectors"):
        waiting = diary.write("The parcel that I sent to my brother in the spring had the code vrgbmgkvdpkh on it.")
        reply = diary.query("vrgbmgkvdpkh")
    assert "still being indexed" in reply and ids(reply)[0] == waiting


@pytest.mark.parametrize("distinct", [1, 3, 50, 10**6])
def test_the_highest_of_many_scores_are_those_of_a_full_sort(distinct):
    scores = np.random.default_rng(0).integers(distinct, size=20_000).astype(np.float32)
    # The second has its best just where the sample looks.
    for each in (scores, scores + distinct * (np.arange(len(scores)) % 16 == 0)):
        assert sorted(ranking._highest(each, 300)) == sorted(np.argsort(each, kind="stable")[-300:])
