"""The Markdown export and the health sheet, imported back."""

import pytest

from tests.backup.support import attach
from tests.support.importing import command, counts, exported, imported


@pytest.fixture
def vault(diary, tmp_path):
    diary.write("Pear\r\n\n## 09:00\n\nstill pear", date="2026-03-03 08:00")
    attach(diary.home, diary.write("Lake", date="2026-03-04 08:00:30", tags="long walk"), b"pixels")
    diary.write("Evening", date="2026-03-04 21:00")
    diary.call("diary_day", action="plan", date="2026-03-04", content="Dentist")
    command("export", tmp_path / "vault", "--format", "markdown")
    return tmp_path / "vault"


@pytest.fixture
def sheet(diary, tmp_path):
    (tmp_path / "a.csv").write_text("date,steps,weight\n2026-03-01,900,70.5\n")
    imported(tmp_path / "a.csv")
    diary.call("health", action="log_migraine", date="2026-03-02", severity=7, medication="=1", notes="Bright\nlight")
    command("cycle", "add", "2026-02-20")
    command("export", tmp_path / "health.csv")
    return tmp_path / "health.csv"


def test_markdown_adds_nothing_to_the_diary_that_it_came_from(diary, vault):
    diary.call("diary", action="delete", id=3)
    report = imported(vault)
    assert (counts(report), report["warnings"]) == ((0, 4, 0), [])


def test_what_was_written_in_the_markdown_since_comes_in(vault):
    with (vault / "2026/2026-03-04.md").open("a") as file:
        file.write("and more\n\n## 23:00\n\nNight\n")
    assert counts(imported(vault)) == (2, 3, 0)
    assert [line["content"] for line in exported("entry")[3:]] == ["Evening\nand more", "Night"]
    assert counts(imported(vault)) == (0, 5, 0)


def test_markdown_gives_another_diary_its_entries_with_times_tags_and_photos(vault, tmp_path, monkeypatch):
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "other"))
    imported(vault / "2026/2026-03-04.md")
    imported(vault)
    plan, lake, evening = exported("entry")[:3]
    assert (plan["content"], evening["date"][:16]) == ("## Plan\n\nDentist", "2026-03-04T21:00")
    assert (lake["content"][:4], lake["tags"], len(lake["attachments"])) == ("Lake", ["long-walk"], 1)
    assert all(line["restricted"] for line in exported("entry"))
    assert imported(vault)["added"] == 0


def test_the_sheet_adds_nothing_to_the_diary_that_it_came_from(sheet):
    assert counts(imported(sheet)) == (0, 3, 0)


def test_the_sheet_gives_another_diary_its_figures_periods_and_attacks(sheet, tmp_path, monkeypatch):
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "other"))
    assert counts(imported(sheet)) == (3, 0, 0)
    assert [line["kind"] for line in exported("log")] == ["period", "migraine"]
    assert command("export", "-", "--format", "csv").splitlines() == sheet.read_text().splitlines()
    assert counts(imported(sheet)) == (0, 3, 0)
