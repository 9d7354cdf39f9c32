"""The agenda through a real MCP client. It is Thursday 5 March 2026, 14:07."""

import re
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diary.agenda import repeats
from tests.support import CODING, ORCHARD, OWNER, recall, recall_json


def days_of(reply, text):
    return re.findall(rf"^\w{{3}} (\d{{4}}-\d\d-\d\d) (?:\S+ )?{text}", reply.partition("Later:")[0], re.MULTILINE)


@pytest.mark.parametrize(
    ("typed", "taken"),
    [
        ("Friday", "Friday 2026-03-06 (tomorrow)"),
        ("on Monday", "Monday 2026-03-09:"),
        ("v pátek v 18:30", "Friday 2026-03-06 18:30"),
        ("Thursday 18:00", "Thursday 2026-03-05 18:00 (today)"),
        ("Thursday 9:00", "Thursday 2026-03-12 09:00"),
        ("9am", "Friday 2026-03-06 09:00"),
        ("today 9:00", "2026-03-05 09:00 (today), which has passed"),
        ("in 2 hours", "2026-03-05 16:07"),
        ("za 20 minut", "2026-03-05 14:27"),
        ("in 3 days", "Sunday 2026-03-08:"),
        ("2026-07-01T23:30:00Z", "Thursday 2026-07-02 01:30"),
        ("January 5", "Tuesday 2027-01-05"),
        ("", "Thursday 2026-03-05 (today):"),
    ],
)
def test_a_reminder_looks_forward_and_says_which_day_it_took(day, typed, taken):
    reply = day("remind", content="Zavolat zubaři", date=typed)
    assert taken in reply and "Reminder #1" in reply and "the owner only" in reply


def test_a_reminder_a_rehearsal_and_a_birthday_are_one_call_each_and_show_everywhere(diary, day):
    day("remind", content="Call the dentist", date="Friday")
    day("remind", content="Choir rehearsal", date="Tuesday 18:00", repeat="weekly")
    day("remind", content="Renew the passport", date="2026-09-01")
    diary.call("diary_facts", action="set", subject="Petra", fact="birthday", value="1990-03-10")
    assert day("agenda").splitlines() == [
        "Agenda from Thursday 2026-03-05 to Thursday 2026-03-19:",
        "Fri 2026-03-06 Call the dentist (#1)",
        "Tue 2026-03-10 Petra's birthday (turns 36)",
        "Tue 2026-03-10 18:00 Choir rehearsal (#2, weekly)",
        "Tue 2026-03-17 18:00 Choir rehearsal (#2, weekly)",
        "Later:",
        "Tue 2026-09-01 Renew the passport (#3)",
    ]
    assert "Petra's birthday (turns 36)\n18:00 Choir rehearsal" in day("view", date="2026-03-10")
    assert "Call the dentist" in day("view", date="Friday")
    assert day("view", date="2026-04").count("Choir rehearsal") == 4
    found = diary.query("rehearsal")
    assert found.startswith("1 result") and "Reminder #2 (from 2026-03-10 18:00, weekly, next 2026-03-10" in found


@pytest.mark.parametrize(
    ("start", "repeat", "span", "expected"),
    [
        ("2028-02-29", "yearly", "2029", ["2029-02-28"]),
        ("2028-02-29", "FREQ=YEARLY", "2032", ["2032-02-29"]),
        ("2026-03-31", "monthly", "spring 2026", ["2026-03-31", "2026-04-30", "2026-05-31"]),
        ("2026-03-30", "Monthly", "winter 2027", ["2027-12-30", "2028-01-30", "2028-02-29"]),
        ("2026-03-31", "FREQ=MONTHLY;BYMONTHDAY=31", "spring 2026", ["2026-03-31", "2026-05-31"]),
        ("today", "RRULE:FREQ=MONTHLY;BYDAY=-1FR;COUNT=2", "2026", ["2026-03-27", "2026-04-24"]),
        (
            "2026-03-02",
            "freq=weekly;interval=2;byday=mo,fr;until=20260317",
            "2026-03",
            ["2026-03-02", "2026-03-06", "2026-03-16"],
        ),
        ("2026-03-05 18:00", "FREQ=DAILY;UNTIL=20260307T165959Z", "2026", ["2026-03-05", "2026-03-06"]),
        (
            "1901-01-01",
            "FREQ=WEEKLY;BYMONTH=12",
            "2099",
            ["2099-12-01", "2099-12-08", "2099-12-15", "2099-12-22", "2099-12-29"],
        ),
    ],
)
def test_repeats_fall_on_the_right_days(day, start, repeat, span, expected):
    day("remind", content="Rent", date=start, repeat=repeat)
    assert days_of(day("agenda", date=span), "Rent") == expected


def test_a_time_in_the_rule_is_taken_and_stays_across_a_clock_change(day):
    day("remind", content="Choir", repeat="FREQ=WEEKLY;BYDAY=TU;BYHOUR=18;BYMINUTE=0")
    reply = day("agenda", date="2026-03-24", until="2026-03-31")
    assert "2026-03-24 18:00 Choir (#1, weekly on Tue)" in reply and "2026-03-31 18:00" in reply


@given(st.dates(date(2020, 1, 1), date(2030, 1, 1)), st.integers(1, 5), st.integers(0, 900))
def test_skipping_ahead_finds_the_same_days_as_walking_there(start, interval, ahead):
    for rule in (f"FREQ=WEEKLY;INTERVAL={interval};BYDAY=MO,SA", f"FREQ=DAILY;INTERVAL={interval};BYDAY=TU"):
        first, last = start + timedelta(ahead), start + timedelta(ahead + 40)
        walked = [day for day in repeats.days(rule, start, start, last) if day >= first]
        assert list(repeats.days(rule, start, first, last)) == walked


def test_an_impossible_or_runaway_repeat_is_refused_and_stores_nothing(diary, day):
    for repeat, cause in {
        "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30": "never falls",
        "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30": "never falls",
        "FREQ=DAILY;INTERVAL=7;BYDAY=MO": "never falls",
        "FREQ=MONTHLY;BYDAY=MO;BYSETPOS=6": "never falls",
        "FREQ=SECONDLY": "once a day",
        "FREQ=DAILY;BYHOUR=8,20": "once a day",
        "FREQ=DAILY;UNTIL=20200101": "ends on 2020-01-01",
        "FREQ=DAILY;UNTIL=20260230": "no date that exists",
        "FREQ=DAILY;INTERVAL=0": "INTERVAL=0",
        "FREQ=DAILY;COUNT=0": "COUNT=0",
        "FREQ=DAILY;COUNT=999999999": "limit of 10,000",
        "FREQ=MONTHLY;BYDAY=9MO": "BYDAY",
        "FREQ=MONTHLY;BYMONTHDAY=0": "BYMONTHDAY=0",
        "FREQ=DAILY;FREQ=WEEKLY": "Cannot read",
        "FREQ=YEARLY;BYEASTER=0": "BYEASTER",
        "now and then": "Use daily, weekly",
        "FREQ=DAILY;" * 50: "limit of 200",
    }.items():
        assert cause in diary.refusal("diary_day", action="remind", content="Never", repeat=repeat), repeat
    for arguments, cause in [
        ({"date": "2026-01-01", "repeat": "FREQ=DAILY;COUNT=3"}, "no day left"),
        ({"date": "2026-02-30"}, "does not exist"),
        ({"date": "9999-01-01"}, "to 2099-12-31"),
        ({"content": " "}, "blank"),
        ({"content": "x" * 2_001}, "limit of 2,000"),
    ]:
        assert cause in diary.refusal("diary_day", action="remind", **{"content": "Never"} | arguments)
    assert day("agenda").startswith("Nothing is on the agenda") and "#1 " in day("remind", content="First")


def test_a_missed_reminder_stays_overdue_until_done_and_a_missed_rehearsal_does_not(day, clock):
    day("remind", content="Tax return", date="Friday")
    day("remind", content="Rehearsal", date="Friday 18:00", repeat="weekly")
    day("remind", content="Rent", date="Friday", repeat="monthly")
    clock.advance(days=4)
    overdue = day("agenda").partition("Agenda from")[0]
    assert overdue == "Overdue:\nFri 2026-03-06 Tax return (#1, overdue)\nFri 2026-03-06 Rent (#3, monthly, overdue)\n"
    clock.advance(days=380)
    assert day("agenda").partition("Agenda from")[0] == "Overdue:\nFri 2026-03-06 Tax return (#1, overdue)\n"
    assert "Tax return (#1, overdue)" in day("view")
    assert "#1 is done: Tax return" in day("done", id=1)
    assert "Overdue" not in day("agenda") and "Tax return (#1, done)" in day("view", date="2026-03-06")
    day("done", id=1, clear=True)
    assert "Tax return (#1, overdue)" in day("agenda")


def test_one_day_of_a_series_is_done_or_cancelled_and_the_rest_go_on(diary, day):
    day("remind", content="Rehearsal", date="Thursday 18:00", repeat="weekly")
    for _retry in range(2):
        assert "done for Thursday 2026-03-05: Rehearsal\nNext: Thursday 2026-03-12 18:00" in day("done", id=1)
    assert "Next: Thursday 2026-03-19" in day("cancel", id=1, date="next Thursday")
    assert days_of(day("agenda"), "Rehearsal") == ["2026-03-05", "2026-03-19"]
    assert "does not fall on Friday" in diary.refusal("diary_day", action="cancel", id=1, date="Friday")
    assert "such as 2026-03-12" in diary.refusal("diary_day", action="cancel", id=1, clear=True)
    day("cancel", id=1, date="2026-03-12", clear=True)
    day("done", id=1, clear=True)
    assert len(days_of(day("agenda"), r"Rehearsal \(#1, weekly\)")) == 3


def test_cancelling_keeps_the_words_in_the_trash_and_can_be_undone(diary, day):
    day("remind", content="Rehearsal in the blue hall", date="Friday", repeat="weekly")
    assert "with all its repeats: Rehearsal in the blue hall" in day("cancel", id=1)
    assert "Rehearsal" not in day("agenda") + diary.query("rehearsal")
    assert "blue hall" in diary.query("rehearsal", trashed=True)
    assert "cancelled. Undo that" in diary.refusal("diary_day", action="done", id=1)
    day("cancel", id=1, clear=True)
    assert "blue hall" in day("agenda") and "blue hall" in diary.query("rehearsal")


def test_a_retry_adds_nothing_and_a_client_that_fills_every_field_opens_nothing(day):
    empty = {"repeat": "", "id": 0, "restricted": False, "append": False, "clear": False, "until": "", "scope": ""}
    replies = {day("remind", content="Stamps", date="Friday", offset=0, **empty) for _ in range(2)}
    assert len(replies) == 1 and "the owner only" in replies.pop()
    assert "Friday 2026-03-06" in day("remind", content="", date="", offset=0, **empty | {"id": 1})
    assert "is done" in day("done", content="", date="", offset=0, **empty | {"id": 1})


def test_an_item_is_moved_by_its_id_and_keeps_its_words(diary, day):
    day("remind", content="Dentist", date="Monday 8:40")
    assert "Tuesday 2026-03-10 08:40" in day("remind", id=1, date="Tuesday")
    assert "Tuesday 2026-03-10 16:00" in day("remind", id=1, date="16:00", content="Dentist")
    assert "keeps its words" in diary.refusal("diary_day", action="remind", id=1, content="Doctor")
    assert "does nothing else" in diary.refusal("diary_day", action="remind", id=1, date="Friday", restricted=False)
    assert "coding agents" in day("remind", id=1, restricted=False)


def test_a_moved_series_takes_the_new_weekday_or_asks_for_a_new_repeat(diary, day):
    day("remind", content="Choir", date="18:00", repeat="FREQ=WEEKLY;BYDAY=TU")
    assert "Wednesday 2026-03-11 18:00, repeating weekly" in day("remind", id=1, date="Wednesday")
    day("remind", id=1, repeat="FREQ=WEEKLY;BYDAY=MO,WE")
    assert "leaves out Friday" in diary.refusal("diary_day", action="remind", id=1, date="Friday")
    assert "repeating" not in day("remind", id=1, date="Friday", repeat="none")


def test_a_moved_series_keeps_its_past_days_and_their_ticks(day):
    day("remind", content="Choir", date="2026-02-24 18:00", repeat="weekly")
    day("done", id=1, date="Tuesday")
    assert "2026-02-24 to 2026-03-03 stay as they were" in day("remind", id=1, date="2026-03-18 19:00")
    assert "#3" not in day("remind", id=1, date="2026-03-18 19:00")
    assert day("agenda", date="2026-02-01", until="2026-03-20").splitlines()[1:] == [
        "Tue 2026-02-24 18:00 Choir (#2, weekly until 2026-03-03)",
        "Tue 2026-03-03 18:00 Choir (#2, weekly until 2026-03-03, done)",
        "Wed 2026-03-18 19:00 Choir (#1, weekly)",
    ]


@pytest.mark.parametrize(
    ("change", "ahead"),
    [
        ({"date": "9:00"}, ["03-31 09:00", "04-30 09:00", "05-31 09:00"]),
        ({"repeat": "none"}, ["03-31 08:00"]),
        ({"repeat": "FREQ=MONTHLY;BYMONTHDAY=1"}, ["04-01 08:00", "05-01 08:00"]),
        ({"repeat": "FREQ=MONTHLY;UNTIL=20260401"}, ["03-31 08:00"]),
    ],
)
def test_a_new_time_or_repeat_holds_from_today_on(day, change, ahead):
    day("remind", content="Rent", date="2026-01-31 8:00", repeat="monthly")
    day("remind", id=1, **change)
    seen = re.findall(r"2026-(\S+ \S+) Rent", day("agenda", date="2026-01-01", until="2026-05-31"))
    assert seen == ["01-31 08:00", "02-28 08:00", *ahead]


@pytest.mark.parametrize(
    "hiding", [{"action": "remind", "restricted": True}, {"action": "remind", "scope": "orchard"}, {"action": "cancel"}]
)
def test_hiding_a_moved_series_hides_its_past_too(guarded, hiding):
    def seen(secret):
        return guarded.call("diary_day", action="agenda", date="2026-02-01", until="2026-03-20", secret=secret)

    made = {"content": "Therapy", "date": "2026-02-24", "repeat": "weekly", "restricted": False}
    guarded.call("diary_day", action="remind", secret=OWNER, **made)
    guarded.call("diary_day", action="remind", id=1, date="2026-03-18", secret=OWNER)
    assert "2026-02-24" in seen(CODING)
    guarded.call("diary_day", id=1, secret=OWNER, **hiding)
    assert "Therapy" not in seen(CODING) and "2026-02-24" in seen(OWNER)


def test_a_day_that_was_ticked_early_outlasts_a_move(day):
    day("remind", content="Choir", date="Friday", repeat="weekly")
    day("done", id=1, date="2026-03-13")
    day("remind", id=1, date="2026-03-18")
    reply = day("agenda")
    assert days_of(reply, "Choir") == ["2026-03-13", "2026-03-18"] and "done)" in reply


def test_a_series_that_starts_out_overdue_says_so(day):
    assert "Monday 2026-03-02 has passed" in day("remind", content="Rent", date="2026-01-02", repeat="monthly")
    assert "overdue" not in day("remind", content="Gas", date="2026-01-20", repeat="monthly")


def test_a_second_tick_says_that_it_changed_nothing(day):
    day("remind", content="Choir", repeat="weekly")
    assert "is done for Thursday 2026-03-05" in day("done", id=1)
    assert "was already done for Thursday 2026-03-05" in day("done", id=1)
    assert "was not done" in day("done", id=1, date="2026-03-12", clear=True)
    assert "is cancelled" in day("cancel", id=1) and "was already cancelled" in day("cancel", id=1)


def test_a_repeat_may_be_czech(day):
    for typed, taken in {"denně": "daily", "Týdně": "weekly", "každý měsíc": "monthly", "rocne": "yearly"}.items():
        assert f"repeating {taken}:" in day("remind", content="Sbor", repeat=typed)


def test_a_hidden_item_answers_as_one_that_does_not_exist(guarded, day):
    def answers(secret):
        asked = [{"action": action, "id": 1} for action in ("done", "cancel", "remind")] + [{"action": "agenda"}, {}]
        return [guarded.attempt("diary_day", secret=secret, **arguments) for arguments in asked]

    before = answers(CODING), answers(ORCHARD)
    day("remind", content="Therapy", secret=OWNER)
    assert (answers(CODING), answers(ORCHARD)) == before
    day("remind", content="Water the beds", scope="orchard", secret=OWNER)
    assert "Water the beds" in day("agenda", secret=ORCHARD) and "Water" not in day("agenda", secret=CODING)
    assert "Only the owner" in guarded.refusal("diary_day", action="remind", id=2, date="3:00", secret=ORCHARD)
    day("cancel", id=2, secret=OWNER)
    assert "no reminder #2" in guarded.refusal("diary_day", action="cancel", id=2, clear=True, secret=ORCHARD)
    day("cancel", id=2, clear=True, secret=OWNER)
    assert "Water the beds" in day("agenda", secret=ORCHARD)


def test_the_ends_of_the_calendar_have_nothing(day):
    day("remind", content="Pill", repeat="daily")
    assert day("agenda", date="9999-12-31") == "Nothing is on the agenda from Friday 9999-12-31 to Friday 9999-12-31."
    assert "Pill" not in day("view", date="9999-12-31") + day("view", date="0001-01-01")


def test_a_long_agenda_is_cut_and_says_how_to_go_on(day):
    day("remind", content="Take the blue pill with water " * 20, repeat="daily")
    first = day("agenda", until="2027-03-01")
    assert len(first) < 20_000 and "of 363" in first
    assert "Take the blue" in day("agenda", until="2027-03-01", offset=int(re.search(r"offset=(\d+)", first)[1]))


def test_the_commands_add_tick_cancel_export_and_import(tmp_path):
    assert "repeating weekly" in recall("remind", "Choir", "-d", "2090-01-03 18:00", "-r", "weekly").stdout
    assert recall_json("remind", "Old", "bill", "-d", "2020-01-01")["id"] == 2
    recall("agenda", "cancel", 1, "--date", "2090-01-03")
    seen = recall_json("agenda")
    assert [(each["date"], each["state"]) for each in seen["overdue"] + seen["later"]] == [
        ("2020-01-01", "overdue"),
        ("2090-01-10", "open"),
    ]
    recall("agenda", "cancel", 2)
    assert "Old bill (#2, cancelled)" in recall("agenda", "--cancelled").stdout
    recall("export", tmp_path / "all.jsonl")
    other = {"RECALL_HOME": str(tmp_path / "other")}
    for _twice in range(2):
        recall("import", tmp_path / "all.jsonl", **other)
    for listing in (["agenda"], ["agenda", "--cancelled"]):
        assert recall_json(*listing, **other) == recall_json(*listing)
    runaway = (tmp_path / "all.jsonl").read_text().replace("FREQ=WEEKLY", "FREQ=SECONDLY")
    (tmp_path / "bad.jsonl").write_text(runaway)
    third = {"RECALL_HOME": str(tmp_path / "third")}
    told = recall("import", tmp_path / "bad.jsonl", **third)
    assert "once a day" in told.stdout + told.stderr and not recall_json("agenda", **third)["later"]


def test_the_day_command_shows_items_and_a_months_summary(day):
    day("remind", content="Choir", date="2026-03-10 18:00", repeat="weekly")
    day("summarize", date="2026-03", content="Moving house")
    assert "Agenda:\n18:00 Choir (#1, weekly)" in recall("day", "2026-03-17").stdout
    month = recall("day", "2026-03").stdout
    assert "Moving house" in month and month.count("agenda: Choir") == 4
    listed = recall_json("day", "2026-03")
    assert listed[0]["notes"][0]["kind"] == "month summary" and listed[9]["agenda"][0]["time"] == "18:00"
