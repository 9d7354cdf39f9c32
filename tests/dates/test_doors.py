import re
from functools import partial

import pytest
from typer.testing import CliRunner

from diary.cli.app import app
from diary.errors import BadInput
from diary.facts import birthdays
from diary.startup import open_home
from tests.health.support import Commands
from tests.support import CODING, OWNER


def test_a_weekday_looks_ahead_for_a_plan_and_back_for_all_else(diary):
    for friday in ("Friday", "v pátek", "patek"):
        assert "Its day is Friday 2026-02-27." in diary.call("diary", content=f"Swam, {friday}", date=friday)
        assert "Plan for Friday 2026-03-06" in diary.call("diary_day", action="plan", content="Dentist", date=friday)
    assert "for Friday 2026-02-27" in diary.call("diary_day", action="summarize", content="Wet", date="Friday")
    assert "Logged for Friday 2026-02-27" in diary.call("health", action="log_migraine", date="v pátek 21:00")
    listed = diary.call("diary_search", action="list", since="Friday", until="Monday")
    assert "3 entries" in listed and "from Friday 2026-02-27 until Monday 2026-03-02" in listed


def test_the_reply_to_a_deadline_names_the_day_that_was_taken(diary):
    for deadline, day in (("do konce měsíce", "Tuesday 2026-03-31"), ("před pondělím", "Sunday 2026-03-08")):
        for action in ("plan", "remind"):
            assert day in diary.call("diary_day", action=action, content=f"Pay {deadline}", date=deadline)
    due = diary.call("diary_day", action="agenda", date="by Monday")
    assert "2026-03-09" in due and "Pay před pondělím" in due and "Pay do konce" not in due


def test_a_view_takes_the_weekday_that_the_reader_likely_means(diary):
    def viewed(day):
        return re.search(r"\d{4}-\d\d-\d\d", diary.call("diary_day", date=day))[0]

    for day in ("Friday", "Wednesday"):
        diary.call("diary", content=f"Swam on {day}", date=day)
    assert viewed("Friday") == "2026-02-27"
    for day in ("Friday", "Tuesday", "Wednesday"):
        diary.call("diary_day", action="plan", content="Dentist", date=day)
    assert [*map(viewed, ("Friday", "Tuesday", "Wednesday"))] == ["2026-03-06", "2026-03-10", "2026-03-04"]
    assert "Dentist" in diary.call("diary_day", action="history", date="Friday")
    assert len(diary.call("diary_day", date="minulý týden").splitlines()) == 7


def test_a_day_without_its_month_is_no_birthday(clock):
    for typed in ("28.", "28th"):
        with pytest.raises(BadInput, match="as a birthday"):
            birthdays.parse(typed, clock())


def test_a_hidden_plan_does_not_move_a_lesser_callers_view(guarded):
    guarded.call("diary_day", action="plan", content="Therapy", date="Friday", secret=OWNER)
    assert guarded.call("diary_day", date="Friday", secret=CODING).startswith("Friday 2026-02-27")


def test_an_entry_that_is_moved_to_a_bare_time_keeps_its_day(diary):
    diary.call("diary", content="Swam", date="last monday")
    assert "(2026-03-02 18:30)" in diary.call("diary", action="update", id=1, date="18:30")


def test_a_retry_of_a_write_dated_from_now_makes_no_second_entry(diary, clock):
    for _ in range(2):
        assert "Entry #1 saved (2026-03-05 12:07)" in diary.call("diary", content="Swam", date="2 hours ago")
        clock.advance(minutes=3)


def test_commands_read_the_same_dates_and_files_only_full_ones(diary, clock, monkeypatch, tmp_path):
    monkeypatch.setattr("diary.cli.terminal.open_home", partial(open_home, clock=clock))
    cli = Commands()
    assert "(2026-03-04 23:00)" in cli("write", "Swam", "--date", "včera 23:00")
    assert "Swam" in cli("day", "ve", "středu")
    (tmp_path / "periods.txt").write_text("5. 1. 2026\n3. 2.\nFriday\n")
    report = CliRunner().invoke(app, ["cycle", "import", str(tmp_path / "periods.txt")]).output
    assert "1 added" in report and report.count("Cannot read") == 2


def test_a_named_time_opens_the_cold_entries_of_that_span_only(diary):
    diary.call("diary", content="Dnes ráno nás čeká pohřeb, děda umřel.", date="2017-04-02")
    diary.call("diary", content="Dnes ráno měl táta infarkt, čeká na operaci.", date="2021-06-09")
    diary.call("diary_day", action="summarize", content="Dobré ráno, pak infarkt.", date="2021-06-09")
    greeted = diary.call("diary_search", query="dobré ráno, co mě dnes čeká")
    assert "pohřeb" not in greeted and "infarkt" not in greeted
    asked = diary.call("diary_search", query="co se stalo v červnu 2021")
    assert "táta infarkt" in asked and "pak infarkt" in asked and "pohřeb" not in asked


def test_a_time_in_passing_or_in_doubt_only_points_at_cold_entries(diary):
    diary.call("diary", content="Crashed the bike, and Tom died.", date="2010-05-02")
    diary.call("diary", content="Eva's wedding, in the rain.", date="2025-06-14")
    for topic in ("I want a bike like in 2010", "tell me about the wedding in June"):
        reply = diary.call("diary_search", query=topic)
        assert "Tom" not in reply and "Eva" not in reply and "1 older entry matches" in reply
    assert "Eva" in diary.call("diary_search", query="tell me about the wedding last June")


def test_a_question_about_the_last_or_first_time_is_answered_in_that_order(diary):
    first = diary.write("Saw Petr.", date="2024-01-05")
    between = diary.write("Petr, Petr, Petr: I always see Petr when I can.", date="2025-01-05")
    last = diary.write("A long day at the office, soup for lunch, and a short walk home with Petr.", date="2026-01-05")
    unrelated = diary.write("Repotted the fern.")
    for question in ("When did I last see Petr?", "kdy tu byl naposledy Petr"):
        assert diary.find(question) == [last, between, first]
    assert diary.find("Kdy tu byl poprvé Petr?") == [first, between, last]
    assert diary.find("When did I last see Petr?", order="oldest")[0] == first
    assert diary.find("latest")[0] == unrelated
    assert "2026-02-03 to 2026-03-05" in diary.call("diary_search", action="query", query="Petr recently")
