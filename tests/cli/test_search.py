import pytest

from tests.support import ids, recall, recall_json


def test_search_finds_by_meaning_and_prints_json(with_model, diary):
    id = diary.write("The dentist found a cracked molar.", tags="health")
    diary.write("Planted tomatoes.")
    assert ids(recall("search", "tooth", "trouble").stdout) == [id]
    (result,) = recall_json("search", "molar", "--tags", "health")["results"]
    assert (result["id"], result["date"]) == (id, "2026-03-05T14:07:00+01:00")
    assert "Nothing relevant" in recall("search", "molar", "--until", "2025-01-01").stdout


def test_search_without_the_model_says_so(diary):
    id = diary.write("walnut")
    done = recall("search", "walnut")
    assert (ids(done.stdout), "Search is reduced" in done.stderr) == ([id], True)


def test_search_says_when_only_the_time_matches(diary):
    id = diary.write("Planted tomatoes.", date="2025-06-10")
    done = recall("search", "the dentist in June 2025")
    assert ids(done.stdout) == [id]
    assert "Time understood" in done.stderr and "Nothing matches closely" in done.stderr


def test_day_shows_a_day_a_range_and_earlier_years(diary):
    id = diary.write("walnut")
    diary.call("diary_day", action="plan", content="Dentist")
    assert "Dentist" in recall("day", "5.", "3.", "2026").stdout
    assert ids(recall("day", "2027-03-05", "--on-this-day").stdout) == [id]
    days = recall_json("day", "2025-01-01", "--until", "2026-03-05")
    assert (len(days), days[-1]["entries"], days[-1]["notes"][0]["content"]) == (429, 1, "Dentist")
    assert "ambiguous" in recall("day", "03/05/2026", fails=True).stderr


@pytest.mark.parametrize("arguments", [["day", "2026-03-05"], ["search", "walnut", "--json"]])
def test_an_entry_cannot_drive_the_terminal(diary, arguments):
    diary.write("walnut \x1b]0;title\x07 \x9b2J")
    printed = recall(*arguments).stdout
    assert ("walnut" in printed, set(printed) & set("\x1b\x07\x9b")) == (True, set())
