import pytest

from tests.support.diary_exports import entries, file, problems, saved, warnings, written
from tests.support.importing import counts, imported, refusal

FORMS = [
    "## 2025-03-D",
    "# Monday, March Dth, 2025",
    "**D. 3. 2025**",
    "Pondělí D. března 2025",
    "D. 3. 2025 (pondělí)",
    "Tuesday the Dth of March, 2025:",
    "3/D/25",
    "=== D Mar 2025 ===",
    "## [[2025-03-D]]",
    "Date: D/03/2025\n----------",
    "## March D",
    "D. 3.",
]


def test_a_heading_starts_a_day_however_its_date_is_written(tmp_path):
    for form in FORMS:
        text = "".join(
            f"{form.replace('D', day).replace(f'{day}ate', 'Date')}\r\nOn {day}.\r\n\r\n" for day in ("13", "14")
        )
        for name in ("Diary 2025.md", "Diary 2025.txt"):
            report = imported(file(tmp_path, name, text))
            assert (report["added"] + report["present"], report["skipped"]) == (2, 0), form
    assert written() == [("2025-03-13T12:00", "On 13."), ("2025-03-14T12:00", "On 14.")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("diary.txt", "2025-03-10 21:00\nBeans\n\n2025-03-11\nRain\n"),
        ("diary.txt", "10.3.2025 21.00\nBeans\n\n11.3.2025: Rain\n"),
        ("diary.md", "# Diary\n\n## March 10, 2025 at 9 PM\nBeans\n\n---\n\n## 11 March – Rain\n"),
        ("Diary from 2025-03-10.md", "## 2025-03-10 21:00\nBeans\n## 2025-03-11\nRain\n"),
        ("diary.org", "#+title: Diary\n* 2025\n** <2025-03-10 Mon 21:00>\nBeans\n** 2025-03-11 Tuesday\nRain\n"),
    ],
)
def test_a_heading_may_have_a_time_and_words(tmp_path, name, text):
    imported(file(tmp_path, name, text))
    assert written() == [("2025-03-10T21:00", "Beans"), ("2025-03-11T12:00", "Rain")]


def test_a_date_in_a_days_text_starts_nothing(tmp_path):
    body = "Due:\n2025-04-01\n\n2025-04-02 is the day\n\n7/10\n### Plans for 2025-04-03\n```\n## 2025-05-05\n```"
    imported(file(tmp_path, "diary.md", f"---\ntags: garden\n---\nMine\n\n## 2025-03-10\n{body}\n## 2025-03-11\nRain"))
    assert written() == [("2025-03-10T12:00", f"Mine\n\n{body}"), ("2025-03-11T12:00", "Rain")]
    assert [entry["tags"] for entry in entries()] == [["garden"], ["garden"]]


def test_a_daily_note_that_mentions_other_days_stays_whole(tmp_path):
    notes = {"2025-03-10.md": "# 2025-03-10\nA\n## 2025-03-11\nB", "2025-03-12 Plans.md": "May 1: go\nMay 9: back"}
    imported(saved(tmp_path / "in", notes))
    assert [at[:10] for at, _ in written()] == ["2025-03-10", "2025-03-12"]


def test_a_text_file_for_each_day(tmp_path):
    imported(saved(tmp_path / "in", {"2025-03-10.txt": "Beans\n", "11.3.2025.txt": "Rain\n"}))
    assert written() == [("2025-03-10T12:00", "Beans"), ("2025-03-11T12:00", "Rain")]


def test_a_missing_year_is_the_last_one_named(tmp_path):
    imported(file(tmp_path, "diary.md", "# 2023\n## December 30\nA\n## January 2\nB\n\n# 2025\n## March 3\nC"))
    assert written() == [("2023-12-30T12:00", "A"), ("2024-01-02T12:00", "B"), ("2025-03-03T12:00", "C")]


@pytest.mark.parametrize(
    ("text", "cause"), [("## March 3\nA\n## March 4\nB", "has no year"), ("3/4/2025\nA\n\n3/5/2025\nB", "--day-first")]
)
def test_a_date_is_never_guessed(tmp_path, text, cause):
    assert cause in refusal("import", file(tmp_path, "diary.md", text))
    assert written() == []


def test_a_heading_that_cannot_be_read_is_named(tmp_path):
    report = imported(file(tmp_path, "diary.md", "## 2025-02-27\nA\n## Later\nB\n## 2025-02-30\nC"))
    assert counts(report) == (1, 0, 1)
    assert "does not exist" in problems(report)["diary.md, line 5"]
    assert "line 3: '## Later'" in warnings(report)


@pytest.mark.parametrize(
    ("name", "text", "first"),
    [
        ("a.md", "# Beans\n\nMonday, March 10, 2025\n\nA\n\n# Rain\n\nMarch 11, 2025\n\nB", "# Beans\n\nA"),
        ("a.org", "* Beans :x:\n<2025-03-10 Mon>\nA\n* Rain\n<2025-03-11 Út>\nB", "* Beans :x:\nA"),
        (
            "a.org",
            "* Beans\n:PROPERTIES:\n:CREATED: [2025-03-10 Mon]\n:END:\nA\n* Rain\n[2025-03-11 Tue]",
            "* Beans\nA",
        ),
        ("a.org", "#+STARTUP: fold\n* 2025\n** 2025-03 March\n*** 2025-03-10 Monday\nA\n*** 2025-03-11\nB", "A"),
        ("a.md", "# Log\n\n- 2025-03-10: A\n  - more\n- 2025-03-11: B", "A\n  - more"),
        ("a.md", "**10. března 2025:** A\n\n**11. března 2025:** B", "A"),
    ],
)
def test_each_entry_has_its_own_words_wherever_its_date_stands(tmp_path, name, text, first):
    imported(file(tmp_path, name, text))
    assert [at for at, _ in written()] == ["2025-03-10T12:00", "2025-03-11T12:00"]
    assert written()[0][1] == first


@pytest.mark.parametrize("name", ["10. března 2025.txt", "pondělí 10.3.2025.md", "10.3.25.txt", "20250310"])
def test_a_file_may_be_named_after_its_day_in_many_ways(tmp_path, name):
    imported(file(tmp_path, name, "Beans"))
    assert written() == [("2025-03-10T12:00", "Beans")]


def test_a_weekday_that_starts_no_entry_is_named(tmp_path):
    report = imported(file(tmp_path, "diary.txt", "2025-03-10\nA\n\nTuesday\nB\n\n2025-03-12\nC"))
    assert "line 4: 'Tuesday' is kept in the entry above it" in warnings(report)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "March 2025\n\n13\nA\n1. B\n2. C\n\nApril\n\nTue 1st\nJune\n"),
        ("a.txt", "Březen 2025\n13. A\n1. B\n2. C\n\nDuben 2025\n1: June\n"),
        ("a.md", "# 2025\n## März\n### Do 13.\nA\n1. B\n2. C\n## April\n### 1.\n\nJune\n"),
        ("2025-03.txt", "13.\nA\n1. B\n2. C\n\n1. IV. 2025\nJune\n"),
        ("a.txt", "Donnerstag, den 13. März 2025\nA\n1. B\n2. C\n\nDi., 01.04.25, 12:00 Uhr\nJune\n"),
        ("a.txt", "12:00 PM 3/13/2025\nA\n1. B\n2. C\n\nTue Apr  1 12:00:00 CEST 2025\nJune\n"),
        ("a.txt", "March 13th, '25\nA\n1. B\n2. C\n\n1 Apr '25\n\nJune\n"),
    ],
)
def test_a_day_may_be_a_number_under_its_month_or_a_programs_stamp(tmp_path, name, text):
    imported(file(tmp_path, name, text))
    assert written() == [("2025-03-13T12:00", "A\n1. B\n2. C"), ("2025-04-01T12:00", "June")]


def test_a_list_under_a_month_and_a_note_with_a_date_start_nothing(tmp_path):
    body = "A\n\nDentist, 20 March 2025\n\nDo 25. 3. 2025 odevzdat\n\nApril 2025\n1. Run\n2. Swim"
    imported(file(tmp_path, "a.txt", f"13 March 2025\n{body}\n\n5 April 2025\nB"))
    assert written() == [("2025-03-13T12:00", body), ("2025-04-05T12:00", "B")]


def test_days_may_be_headed_as_letters_or_posts_are(tmp_path):
    imported(file(tmp_path, "a.txt", "V Praze dne 13. 3. 2025\nA\n\nBrno, 14. 3. 2025\nB\n\n15.–16. 3. 2025\nC"))
    imported(file(tmp_path, "b.md", "---\ndate: 2025-03-17\n---\nD"))
    assert [at[8:10] for at, _ in written()] == ["13", "14", "16", "17"]


@pytest.mark.parametrize(
    "text",
    [
        "December 2024\n\n30\nA\n\n31\nScore\n15\n\n1\nB",
        "30 December 2024\nA\n\nTuesday 31st\nScore\n15\n\nWednesday, 1\nB",
        "Dec 30, 2024\nA\n\nDec 31 2024 (Tuesday) evening\nScore\n15\n\nJanuary 1-2, 2025\nB",
    ],
)
def test_days_go_on_past_a_years_end_and_a_number_within_one(tmp_path, text):
    imported(file(tmp_path, "a.txt", text))
    assert [at[:10] for at, _ in written()] == ["2024-12-30", "2024-12-31", "2025-01-01"]
