import re

import pytest

from tests.support import configure, ids


def counts(diary):
    return re.search(r"Entries: (.*)", diary.call("diary_search"))[1]


@pytest.mark.parametrize("content", ["  Two\r\n\r\nlines \n", "nul\0inside 🐝 é", "'; DROP TABLE entries; --"])
def test_content_is_stored_as_given(diary, content):
    assert diary.call("diary", content=content, tags="work,bug").startswith("Entry #1 saved")
    assert diary.get(1).startswith(f"--- Entry #1 (2026-03-05 14:07) [work,bug] ---\n{content}\n")


def test_an_update_leaves_what_it_does_not_name_and_keeps_what_it_replaces(diary):
    """The original erased the tags or the text, and kept no earlier version."""
    id = diary.write("first", tags="a, b", restricted=False, conversationId="c1")
    diary.call("diary", action="update", id=id, content="second")
    assert diary.get(id).splitlines() == [
        "--- Entry #1 (2026-03-05 14:07) [a, b] ---",
        "second",
        "--- End of entry #1 (revision 2; hot; unrestricted; conversation c1) ---",
    ]
    diary.call("diary", action="update", id=id, tags="")
    assert diary.get(id).startswith("--- Entry #1 (2026-03-05 14:07) ---\nsecond\n")
    assert "[a, b] ---\nfirst\n" in diary.get(id, revision=1)
    history = diary.call("diary", action="history", id=id)
    assert re.findall(r"Revision (\d).*: (\w+)", history) == [("3", "second"), ("2", "second"), ("1", "first")]
    assert (diary.find("first"), diary.find("second")) == ([], [id])


def test_restoring_a_revision_keeps_the_text_that_it_replaces(diary):
    id = diary.write("first")
    diary.call("diary", action="update", id=id, content="second")
    diary.call("diary", action="restore", id=id, revision=1)
    assert ["first" in diary.get(id), "second" in diary.get(id, revision=2)] == [True, True]
    assert "no revision 4" in diary.refusal("diary", action="get", id=id, revision=4)


def test_an_update_that_changes_nothing_adds_no_revision(diary):
    id = diary.write("same")
    assert "unchanged" in diary.call("diary", action="update", id=id, content="same")
    assert "has 1 revision." in diary.call("diary", action="history", id=id)


def test_the_trash_hides_an_entry_and_gives_it_back(diary):
    id = diary.write("walnut", tags="tree")
    diary.call("diary", action="delete", id=id)
    assert [diary.find("walnut"), ids(diary.call("diary_day")), counts(diary)] == [[], [], "0 hot, 0 warm, 0 cold"]
    assert ids(diary.call("diary_search", action="list", trashed=True)) == diary.find("walnut", trashed=True) == [id]
    assert "in the trash" in diary.get(id)
    assert "Restore it first" in diary.refusal("diary", action="update", id=id, content="x")
    diary.call("diary", action="restore", id=id)
    assert diary.find("walnut", tags="tree") == [id]
    assert "not in the trash" in diary.refusal("diary", action="restore", id=id)


def test_an_entry_written_after_midnight_belongs_to_the_local_day(diary, clock):
    """The original used the UTC date."""
    clock.advance(hours=10, minutes=23)
    id = diary.write("cannot sleep")
    assert "(2026-03-06 00:30)" in diary.get(id)
    assert [ids(diary.call("diary_day", date=day)) for day in ("2026-03-05", "2026-03-06")] == [[], [id]]


def test_travel_dates_new_entries_and_moves_no_old_one(diary):
    before = diary.write("at home")
    assert "Friday 2026-03-06 02:07 (Pacific/Auckland, UTC+13:00)" in diary.call(
        "diary_time", timezone="Pacific/Auckland"
    )
    away = diary.write("away")
    assert "Europe/Prague" in diary.call("diary_time", timezone="home")
    assert "(2026-03-05 14:07)" in diary.get(before)
    assert ids(diary.call("diary_day", date="2026-03-06")) == [away]
    assert "Asia/Tokyo" in diary.refusal("diary_time", timezone="Asia/Tokio")


def test_a_date_backdates_a_write_and_moves_an_entry(diary):
    id = diary.write("x", date="2025-07-01 21:15")
    diary.call("diary", action="update", id=id, date="1. 12. 2025")
    assert "(2025-12-01 21:15)" in diary.get(id)
    assert ids(diary.call("diary_day", date="2025-12-01")) == diary.find("x", since="2025-12-01") == [id]


def test_entries_age_unless_pinned(diary, clock):
    diary.write("ages")
    pinned = diary.write("stays")
    diary.call("diary", action="pin", id=pinned)
    seen = []
    for days in (6, 1, 83, 1):
        clock.advance(days=days)
        seen.append(counts(diary))
    assert seen == ["2 hot, 0 warm, 0 cold", *["1 hot, 1 warm, 0 cold"] * 2, "1 hot, 0 warm, 1 cold"]
    assert ids(diary.call("diary_search", action="list")) == [pinned]
    diary.call("diary", action="pin", id=pinned, pin=False)
    assert counts(diary) == "0 hot, 0 warm, 2 cold"


def test_a_pin_keeps_the_tier_it_found_and_the_config_sets_the_ages(folder, diary, clock):
    configure(folder, tierHotDays=1, tierWarmDays=3)
    assert "stays warm" in diary.call("diary", action="pin", id=diary.write("x", date="2026-03-03"))
    clock.advance(days=50)
    assert counts(diary) == "0 hot, 1 warm, 0 cold"


def test_foundational_implies_pinned_and_ends_with_the_pin(diary):
    id = diary.write("**Date: March 5, 2026 (Thursday 14:07)**\n\nI keep bees.\nMore.")
    assert "pinned" in diary.call("diary", action="pin", id=id, pin=False, foundational=True)
    diary.call("diary", action="pin", id=id)
    assert "#1: I keep bees.\n" in diary.call("diary_search")
    diary.call("diary", action="pin", id=id, pin=False)
    assert "Foundational" not in diary.call("diary_search")


def test_restricting_warns_of_an_open_summary(diary):
    first, second = diary.write("a", restricted=False), diary.write("b", restricted=False)
    assert "Warning" not in diary.call("diary", action="update", id=first, restricted=True)
    diary.call("diary_day", action="summarize", content="a and b", restricted=False)
    assert "open (unrestricted) summary" in diary.call("diary", action="update", id=second, restricted=True)


@pytest.mark.slow
def test_get_pages_through_an_entry_of_the_greatest_size(diary):
    content = "".join(f"word{n:05} " for n in range(100_000))
    id, read, offset = diary.write(content), "", 0
    while offset is not None:
        reply = diary.get(id, offset=offset)
        assert len(reply) < 20_000
        page = re.fullmatch(r"---.*?---\n(.*?)(?:\n\n\[Char.*offset=(\d+)\.\])?\n--- (.*) of entry.*", reply, re.DOTALL)
        assert page[3] == ("Not the end" if page[2] else "End")
        read, offset = read + page[1], page[2]
    assert read == content
    assert "word99999" in diary.query("word99999")
