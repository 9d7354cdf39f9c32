from tests.support.diary_exports import file, problems, written
from tests.support.importing import command, counts, exported, imported, refusal


def calendar(tmp_path, *events, kind="VEVENT"):
    items = "".join(f"BEGIN:{kind}\n{event}\nEND:{kind}\n" for event in events)
    return file(tmp_path, "a.ics", f"BEGIN:VCALENDAR\nVERSION:2.0\n{items}END:VCALENDAR\n".replace("\n", "\r\n"))


def plans():
    return [(note["day"], note["text"], note["restricted"]) for note in exported("note")]


def test_events_become_plans_for_the_owner_alone(tmp_path):
    path = calendar(
        tmp_path,
        "DTSTART:20250310T150000Z\nSUMMARY:Therapy\nCLASS:PUBLIC",
        "DTSTART;TZID=America/New_York:20250310T093000\nSUMMARY:Zubař\\, again\nLOCATION:Main St\nDESCRIPTION:Fast",
        "DTSTART;VALUE=DATE:20250311\nDTEND;VALUE=DATE:20250313\nSUMMARY:Trip",
    )
    assert counts(imported(path)) == (3, 0, 0)
    assert plans() == [
        ("2025-03-10", "09:30 Zubař, again\nFast\nPlace: Main St\n16:00 Therapy", True),
        ("2025-03-11", "Trip", True),
        ("2025-03-12", "Trip", True),
    ]
    assert counts(imported(path)) == (0, 3, 0)
    command("import", "--undo", "last")
    assert plans() == []
    imported(path, "--unrestricted")
    assert [restricted for *_, restricted in plans()] == [False] * 3


def test_a_journal_item_becomes_an_entry(tmp_path):
    imported(calendar(tmp_path, "DTSTART;VALUE=DATE:20250311\nDESCRIPTION:Rain all day.", kind="VJOURNAL"))
    assert (written(), plans()) == ([("2025-03-11T12:00", "Rain all day.")], [])


def test_what_is_no_plan_is_skipped_with_its_cause(tmp_path):
    causes = {
        "DTSTART:20250310T150000Z\nRRULE:FREQ=WEEKLY": "repeats",
        "DTSTART:20250310T150000Z\nSTATUS:CANCELLED": "cancelled",
        "DTSTART:soon": "no start",
        "DTSTART;VALUE=DATE:20250310\nDTEND;VALUE=DATE:99990101": "limit",
    }
    events = [f"{event}\nSUMMARY:{number}" for number, event in enumerate([*causes, "DTSTART;VALUE=DATE:20250301"])]
    said = problems(imported(calendar(tmp_path, *events)))
    assert [cause in reason for cause, reason in zip(causes.values(), said.values(), strict=True)] == [True] * 4
    assert plans() == [("2025-03-01", "4", True)]


def test_a_damaged_calendar_is_refused(tmp_path):
    assert "Export it again" in refusal("import", calendar(tmp_path, "DTSTART;TZID=Europe/:20250310T093000\nSUMMARY:A"))
    assert "Export it again" in refusal("import", file(tmp_path, "a.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:A\n"))


def test_the_exported_calendar_is_already_present(tmp_path):
    imported(calendar(tmp_path, "DTSTART:20250310T150000Z\nSUMMARY:Therapy\nDESCRIPTION:Bring notes"))
    command("export", tmp_path / "out", "--format", "ical")
    assert counts(imported(tmp_path / "out")) == (0, 1, 0)
