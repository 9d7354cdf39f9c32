from datetime import date, timedelta
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diary.health.cycles import Cycles
from tests.health.support import TODAY, ago, log_id


def cycles(gaps, days_since=0):
    """The last start is today, seen from some days later."""
    return Cycles.of([TODAY, *map(ago, accumulate(reversed(gaps)))], TODAY + timedelta(days_since))


def window(known):
    expected = known.expected
    return tuple((day - TODAY).days for day in (expected.window_start, expected.next_start, expected.window_end))


@pytest.mark.parametrize(
    ("gaps", "expected"),
    [
        ([], (26, 29, 33)),  # 29 times exp(1.2 x 0.07 x the root of 2), either way
        ([28] * 12, (26, 28, 30)),
        ([35] * 12, (33, 35, 37)),
        ([28, 28, 56, 28, 84, 28], (26, 28, 30)),
        ([28, 28, 28, 28, 28, 42], (24, 29, 35)),
    ],
)
def test_the_next_start_and_its_window(gaps, expected):
    assert window(cycles(gaps)) == expected


@pytest.mark.parametrize("length", range(18, 46))
def test_five_equal_cycles_predict_their_own_length(length):
    assert window(cycles([length] * 5))[1] == length


def test_a_short_or_irregular_history_still_leans_towards_the_typical_length():
    assert [window(cycles(gaps))[1] for gaps in ([25], [22, 28, 23, 27])] == [27, 27]


def test_phases_follow_the_length_of_the_cycle():
    def phases(length):
        known = cycles([length] * 6)
        return "".join(known.position(ago(length - n)).phase[0] for n in range(length))

    assert phases(28) == "m" * 5 + "f" * 8 + "o" * 3 + "l" * 12
    assert phases(34) == "m" * 5 + "f" * 14 + "o" * 3 + "l" * 12


def test_a_late_period_is_never_expected_in_the_past_nor_shown_as_come():
    known = cycles([28] * 12, 33)
    assert (known.expected.days_late, known.expected.unlogged, window(known)[0]) == (5, 0, 33)
    assert (known.position(known.today).day, known.position(known.today).phase) == (34, "luteal")
    assert known.position(known.expected.next_start).phase == "menstrual"
    long_overdue = cycles([28] * 12, 40)
    assert long_overdue.position(long_overdue.today + timedelta(3)) is None


def test_a_long_silence_is_read_as_an_unlogged_period_and_a_longer_one_as_nothing():
    known = cycles([28] * 12, 50)
    assert (known.expected.unlogged, window(known)[1], known.position(known.today).day) == (1, 56, 23)
    assert known.position(known.today).estimated
    silent = cycles([28] * 12, 280)
    assert silent.position(silent.today) is None and silent.window_chances(silent.today) is None


@given(st.lists(st.integers(1, 400), max_size=30), st.integers(0, 40_000) | st.integers(0, 130), st.integers(-300, 40))
def test_any_log_gives_an_ordered_window_and_sound_chances(gaps, days_since, offset):
    known = cycles(gaps, days_since)
    expected, day = known.expected, known.today + timedelta(offset)
    assert expected.window_start <= expected.next_start <= expected.window_end and known.today <= expected.next_start
    assert 0 <= sum(known.window_chances(day) or ()) <= 1 + 1e-9
    assert known.position(day) is None or known.position(day).day >= 1


def test_the_commands(cli, health):
    assert cli.json("cycle", "status")["next_start"] is None
    for start in ("13. 11. 2025", "2025-12-11", "February 5, 2026"):
        cli("cycle", "add", *start.split())
    wrong = log_id(cli("cycle", "today", "--notes", "light"))
    assert "Already logged" in health(action="log_period")
    assert "56 days, probably with 1 unlogged period" in cli("cycle", "history")
    status = cli.json("cycle", "status")
    assert [status[key] for key in ("cycle_day", "phase", "next_start")] == [1, "menstrual", "2026-04-02"]
    assert (status["window_start"], status["window_end"]) == ("2026-03-31", "2026-04-04")
    assert cli.json("cycle", "status", "--as-of", "2026-02-20")["next_start"] == "2026-03-05"
    health(action="remove", id=wrong)
    assert "4 days late" in cli("cycle", "status", "--as-of", "2026-03-09")


def test_after_months_without_a_log_nothing_is_called_late(health, cli):
    reply = health(action="log_period", date=str(ago(295)))
    assert "too long ago" in reply and "late" not in reply and "Next start" not in reply
    assert cli.json("cycle", "status")["days_late"] == 0


def test_removing_one_of_two_logs_of_a_start_says_that_the_other_stands(health):
    first, second = (log_id(health(action="log_period", notes=notes)) for notes in ("", "heavy"))
    assert f"still has Log #{first}: period started" in health(action="remove", id=second)
    assert "still has" not in health(action="remove", id=first)


@pytest.mark.parametrize(
    "text",
    [
        "7. 1. 2026\n4. 2. 2026\n",
        "\ufeff07.01.2026\r\n\r\n# February\r\n 2026-02-04 ",
        '"January 7, 2026"\nFebruary 4, 2026,\n,\n',
        "7. 1. 2026;;\n4.\u00a02.\u00a02026\t\n",
    ],
)
def test_import_reads_a_file_however_it_was_saved_and_adds_nothing_twice(cli, tmp_path, text):
    (file := tmp_path / "starts.txt").write_bytes(text.encode())
    assert [cli.json("cycle", "import", file)[count] for count in ("added", "present")] == [2, 2]
    assert [(row["date"], row["notes"]) for row in cli.json("cycle", "history")] == [
        ("2026-01-07", None),
        ("2026-02-04", None),
    ]


def test_import_keeps_notes_and_names_each_line_it_skips(cli, tmp_path):
    (file := tmp_path / "starts.csv").write_text(
        'date,notes\n2026-01-07,"heavy, 2 days"\n02/03/2026\n31. 2. 2026\n2030-01-01'
    )
    report = cli.json("cycle", "import", file)
    assert [problem["line"] for problem in report["problems"]] == [1, 3, 4, 5]
    assert "ambiguous" in report["problems"][1]["reason"]
    assert [(row["date"], row["notes"]) for row in cli.json("cycle", "history")] == [
        (str(date(2026, 1, 7)), "heavy, 2 days")
    ]
    file.write_text("nothing here")
    assert "no date that could be imported" in cli.failure("cycle", "import", file)
