from datetime import date, timedelta

import pytest

from diary.access.caller import OWNER
from diary.agenda import notifications, schedule
from diary.agenda.kinds import REMINDERS
from diary.cli.terminal import opened
from tests.support.diary_exports import file, problems, written
from tests.support.importing import command, counts, exported, imported, refusal


def calendar(tmp_path, *events, kind="VEVENT"):
    items = "".join(f"BEGIN:{kind}\n{event}\nEND:{kind}\n" for event in events)
    return file(tmp_path, "a.ics", f"BEGIN:VCALENDAR\nVERSION:2.0\n{items}END:VCALENDAR\n".replace("\n", "\r\n"))


def agenda():
    with opened() as home:
        found = schedule.between(home, OWNER, date(2025, 3, 1), date(2025, 4, 30))
    return [(f"{each.day:%m-%d}", each.clock and f"{each.clock:%H:%M}", each.content) for each in found]


def test_events_join_the_agenda_at_home_time_and_can_be_undone(tmp_path):
    path = calendar(
        tmp_path,
        "DTSTART:20250310T150000Z\nSUMMARY:Therapy\nCLASS:PRIVATE",
        "DTSTART;TZID=America/New_York:20250310T093000\nSUMMARY:Zubař\\, again\nLOCATION:Main St\nDESCRIPTION:Fast",
        "DTSTART;VALUE=DATE:20250311\nDTEND;VALUE=DATE:20250313\nSUMMARY:Trip",
    )
    assert counts(imported(path)) == (3, 0, 0)
    assert agenda() == [
        ("03-10", "14:30", "Zubař, again\nFast\nPlace: Main St"),
        ("03-10", "16:00", "Therapy"),
        ("03-11", None, "Trip"),
        ("03-12", None, "Trip"),
    ]
    assert [item["restricted"] for item in exported("reminder")] == [True] * 3
    assert counts(imported(path)) == (0, 3, 0)
    command("import", "--undo", "last")
    assert agenda() == []
    imported(path, "--unrestricted")
    assert [item["restricted"] for item in exported("reminder")] == [True, False, False]


@pytest.mark.parametrize(
    ("events", "days"),
    [
        (
            [
                "DTSTART;TZID=Europe/Prague:20250303T180000\nRRULE:FREQ=WEEKLY;UNTIL=20250331T160000Z\n"
                "EXDATE:20250310T170000Z",
                "RECURRENCE-ID:20250317T170000Z\nDTSTART;TZID=Europe/Prague:20250318T190000",
                "RECURRENCE-ID:20250324T170000Z\nDTSTART:20250324T170000Z\nSTATUS:CANCELLED",
            ],
            "03-03 18:00, 03-18 19:00, 03-31 18:00",
        ),
        (
            ["DTSTART;TZID=America/New_York:20250303T200000\nRRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,SU;COUNT=5"],
            "03-04 02:00, 03-10 01:00, 03-18 01:00, 03-24 01:00, 04-01 02:00",
        ),
        (["DTSTART;TZID=America/Denver:20250303T200000\nRRULE:FREQ=MONTHLY;BYDAY=1MO"], "03-04 04:00, 04-08 04:00"),
        (["DTSTART;VALUE=DATE:20250131\nRRULE:FREQ=MONTHLY\nRDATE;VALUE=DATE:20250402"], "03-31 None, 04-02 None"),
        (["DTSTART;VALUE=DATE:16040305\nRRULE:FREQ=YEARLY"], "03-05 None"),
    ],
)
def test_a_series_falls_on_the_days_that_its_calendar_shows(tmp_path, events, days):
    assert imported(calendar(tmp_path, *(f"UID:a\nSUMMARY:Yoga\n{event}" for event in events)))["skipped"] == 0
    assert ", ".join(f"{day} {clock}" for day, clock, _ in agenda()) == days


def test_nothing_of_a_past_calendar_is_overdue_or_sent(tmp_path):
    with opened() as home:
        day = home.now().date() - timedelta(2)
        rules = ("", "\nRRULE:FREQ=MONTHLY", "\nRRULE:FREQ=YEARLY")
        imported(calendar(tmp_path, *(f"DTSTART:{day:%Y%m%d}T090000\nSUMMARY:Rent{rule}" for rule in rules)))
        assert len(schedule.between(home, OWNER, day, day)) == 3
        assert schedule.overdue(home, OWNER) == list(notifications._due(home, home.now())) == []


def test_a_journal_item_becomes_an_entry(tmp_path):
    imported(calendar(tmp_path, "DTSTART;VALUE=DATE:20250311\nDESCRIPTION:Rain all day.", kind="VJOURNAL"))
    assert (written(), agenda()) == ([("2025-03-11T12:00", "Rain all day.")], [])


def test_what_is_no_event_is_skipped_with_its_cause(tmp_path):
    causes = {
        "DTSTART:20250310T150000Z\nSTATUS:CANCELLED": "cancelled",
        "DTSTART:soon": "no start",
    }
    events = [f"{event}\nSUMMARY:{number}" for number, event in enumerate([*causes, "DTSTART;VALUE=DATE:20250301"])]
    said = problems(imported(calendar(tmp_path, *events)))
    assert [cause in reason for cause, reason in zip(causes.values(), said.values(), strict=True)] == [True] * 2
    assert agenda() == [("03-01", None, "2")]


def test_a_damaged_calendar_is_refused(tmp_path):
    assert "Export it again" in refusal("import", calendar(tmp_path, "DTSTART;TZID=Europe/:20250310T093000\nSUMMARY:A"))
    assert "Export it again" in refusal("import", file(tmp_path, "a.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:A\n"))


def test_the_exported_calendar_is_already_present(tmp_path):
    imported(calendar(tmp_path, "DTSTART:20250310T150000Z\nSUMMARY:Therapy\nDESCRIPTION:Bring notes"))
    command("export", tmp_path / "out", "--format", "ical")
    assert counts(imported(tmp_path / "out")) == (0, 1, 0)


def test_an_event_keeps_its_end_and_all_its_words(tmp_path):
    events = [
        "DTSTART:20250310T080000Z\nDTEND:20250310T093000Z\nSUMMARY:A\nDESCRIPTION:Bring<br><b>cash</b>\n"
        "URL:https://example.org\nATTENDEE;CN=Eva:mailto:e@example.org",
        "DTSTART:20250311T180000\nDTEND:20250313T100000\nLOCATION:Hut",
        "DTSTART;VALUE=DATE:20250312\nDTEND;VALUE=DATE:20270101\nSUMMARY:B\nDESCRIPTION:Ask <eva> </3",
        "DTSTART;TZID=Asia/Tokyo:20250313T200000\nDURATION:PT90M\nRRULE:FREQ=YEARLY\nSUMMARY:C",
    ]
    imported(calendar(tmp_path, *events))
    assert [text for *_, text in agenda()] == [
        "A\nBring\n**cash**\nWith: Eva\nLink: https://example.org\nUntil 10:30",
        "Place: Hut\nUntil 2025-03-13 10:00",
        "B\nAsk <eva> </3\nUntil 2026-12-31",
        "C\nLasts 1 h 30 min",
    ]


def test_a_to_do_is_done_only_if_its_calendar_says_so(tmp_path):
    items = ["DUE;VALUE=DATE:20250310\nSUMMARY:Tax", "COMPLETED:20250311T080000Z\nSUMMARY:Vet", "SUMMARY:Some day"]
    assert counts(imported(calendar(tmp_path, *items, kind="VTODO"))) == (2, 0, 1)
    assert [(item["text"], item["marks"]) for item in exported("reminder")] == [
        ("Tax", {}),
        ("Vet", {"2025-03-11": "done"}),
    ]


def test_a_changed_event_replaces_its_older_version_until_that_is_undone(tmp_path):
    def export(hour, more=""):
        vet = f"UID:{'a' * 20}\nDTSTART:20250305T{hour}0000\nSUMMARY:Vet"
        yoga = f"UID:{'b' * 20}\nDTSTART:20250411T180000\nSUMMARY:Yoga\nRRULE:FREQ=WEEKLY{more}"
        return imported(calendar(tmp_path, vet, yoga), "--unrestricted")

    export(10)
    before = agenda(), exported("reminder")
    export(11, ";COUNT=2\nEXDATE:20250411T180000")
    assert agenda() == [("03-05", "11:00", "Vet"), ("04-18", "18:00", "Yoga")]
    command("import", "--undo", "last")
    assert (agenda(), exported("reminder")) == before
    export(11)
    export(10)
    assert [clock for _, clock, text in agenda() if text == "Vet"] == ["11:00"]


def test_an_event_that_the_owner_edited_is_not_replaced(tmp_path):
    event = f"UID:{'a' * 20}\nSUMMARY:Vet\nDTSTART:20250305T"
    imported(calendar(tmp_path, f"{event}100000"))
    with opened() as home, home.db.write() as conn:
        REMINDERS.change(conn, [1], text="Vet, with the cat")
    imported(calendar(tmp_path, f"{event}110000"))
    assert [text for *_, text in agenda()] == ["Vet, with the cat", "Vet"]
