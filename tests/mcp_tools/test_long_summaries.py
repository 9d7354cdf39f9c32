"""The summaries of a month and a year."""

import pytest

from tests.support import CODING, OWNER, recall
from tests.support.http import serving
from tests.support.web import signed_in, words


@pytest.fixture
def day(diary):
    return lambda action, **arguments: diary.call("diary_day", action=action, **arguments)


def test_a_day_a_month_and_a_year_that_begin_together_keep_their_own(diary, day):
    for date, text in (("2026-01-01", "Fireworks"), ("2026-01", "Frost"), (2026, "Moving house")):
        assert f"{date} saved. Visible to the owner only" in day("summarize", date=date, content=text)
    day("summarize", date="January", content="Thaw")
    one, month, year = (day("view", date=date) for date in ("2026-01-01", "2026-01", "2026"))
    assert "Fireworks" in one and "Thaw" not in one and "Moving" not in one
    assert month.startswith("--- Summary for 2026-01 (restricted) ---\nThaw\n\n2026-01-01 Thu") and "01-31 Sat" in month
    assert year.index("Moving house") < year.index("Thaw") and len(year) < 20_000
    history = day("history", date="2026-01")
    assert "Frost" in history and "Fireworks" not in history and "Frost" not in day("history", date="2026-01-01")
    assert "--- Summary for 2026 (restricted) ---" in diary.query("moving house")
    assert "Its history keeps: Thaw" in day("summarize", date="2026-01", clear=True)
    assert "a month (2026-03)" in diary.refusal("diary_day", action="summarize", date="last week", content="Rain")


def test_it_is_private_until_opened_and_then_warned_of(guarded, day):
    guarded.write("Moved in.", date="2026-02-14", restricted=False, secret=OWNER)
    day("summarize", date="last month", content="Moving house", secret=OWNER)
    assert "Moving" not in day("view", date="2026-02", secret=CODING) + guarded.query("house", secret=CODING)
    day("summarize", date="2026-02", restricted=False, secret=OWNER)
    assert "Moving" in day("view", date="2026-02", secret=CODING)
    assert "on 2026-02." in recall("restrict", 1).stderr


def test_it_is_exported_and_imported(tmp_path, day):
    day("summarize", date="2026-02", content="Moving house")
    recall("export", tmp_path / "notes", "--format", "markdown")
    assert "## Summary (2026-02)\n\nMoving house" in (tmp_path / "notes/2026/2026-02-01.md").read_text()
    recall("export", tmp_path / "all.jsonl")
    other = {"RECALL_HOME": str(tmp_path / "other")}
    recall("import", tmp_path / "all.jsonl", **other)
    assert "Summary for 2026-02 (restricted)" in recall("search", "house", **other).stdout


@pytest.mark.parametrize(("kind", "path"), [("month summary", "/app/calendar"), ("year summary", "/app/year")])
def test_it_is_written_and_read_on_its_page(folder, clock, diary, kind, path):
    with serving(folder, clock) as site, signed_in(site) as reader:
        page = reader.submit("/day/2025-01-01/note", kind=kind, content="Moving house", add="yes")
        assert page.url.path == path and "Moving house" in words(page.text)
        assert "Moving" in reader.read("/day/2025-01-01/notes", kind=kind)
        assert "Moving" not in reader.read("/day/2025-01-01")
