"""Health Auto Export: each oddity of its format, through the real route."""

import pytest

from diary.health import days
from tests.health.phones import android, at, metric, row, segments, slept, steps, summary
from tests.health.support import TODAY, ago

NIGHT = ("Core", 200), ("Deep", 70), ("Awake", 20), ("REM", 90), ("Core", 100)
MINUTES = {"sleep": 460, "sleep_light": 300, "sleep_deep": 70, "sleep_rem": 90, "sleep_awake": 20}


@pytest.mark.parametrize(
    ("name", "units", "qty", "expected"),
    [
        ("step_count", "count", 8000, {"steps": 8000}),
        ("walking_running_distance", "km", 5.5, {"distance": 5.5}),
        ("walking_running_distance", "mi", 10, {"distance": 16.09}),
        ("active_energy", "kcal", 400, {"active_calories": 400}),
        ("active_energy", "kJ", 4184, {"active_calories": 1000}),
        ("apple_exercise_time", "min", 31, {"active_minutes": 31}),
        ("flights_climbed", "count", 7, {"floors": 7}),
        ("resting_heart_rate", "bpm", 58, {"resting_hr": 58}),
        ("resting_heart_rate", "count/min", 58, {"resting_hr": 58}),
        ("heart_rate_variability", "ms", 44, {"hrv_sdnn": 44}),
        ("blood_oxygen_saturation", "%", 97, {"spo2": 97}),
        ("blood_oxygen_saturation", "%", 0.97, {"spo2": 97}),
        ("respiratory_rate", "count/min", 14.5, {"breathing_rate": 14.5}),
        ("weight_body_mass", "kg", 61.2, {"body_mass": 61.2}),
        ("weight_body_mass", "lb", 150, {"body_mass": 68.04}),
        ("apple_sleeping_wrist_temperature", "degF", 95, {"skin_temp": 35}),
    ],
)
def test_units_are_read(phone, name, units, qty, expected):
    assert phone.send(metric(name, row(qty), units=units)) == expected


def test_an_unknown_unit_is_named_and_not_guessed(phone):
    (problem,) = phone.post(metric("active_energy", row(4), units="BTU"))["problems"]
    assert problem.startswith("active_energy[0]: The unit 'BTU'") and phone.on() == {}


def test_heart_rate_has_capitalised_min_avg_and_max(phone):
    rows = [{"date": at(f"0{hour}:00"), "Min": 50 + hour, "Avg": 60 + 10 * hour, "Max": 140 - hour} for hour in (1, 2)]
    expected = {"heart_rate": 75, "heart_rate_min": 51, "heart_rate_max": 139}
    assert phone.send(metric("heart_rate", *rows, units="bpm")) == expected


def test_blood_pressure_has_two_fields(phone):
    body = metric("blood_pressure", {"date": at("08:12"), "systolic": 118, "diastolic": 76}, units="mmHg")
    assert phone.send(body) == {"blood_pressure_systolic": 118, "blood_pressure_diastolic": 76}


@pytest.mark.parametrize("fields", [{"qty": 118, "avg": 118}, {"systolic": 118}])
def test_one_number_is_no_blood_pressure_from_either_phone(phone, fields):
    assert phone.post(metric("blood_pressure", {"date": at("08:12")} | fields, units="mmHg"))["skipped"] == 1
    assert phone.post(android(blood_pressure=[{"time": "2026-03-05T07:12:00Z"} | fields]))["skipped"] == 1
    assert phone.on() == {}


@pytest.mark.parametrize("space", [" ", "\u202f", ""])
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_a_twelve_hour_phone_writes_am_and_pm_in_either_case_and_after_u202f(phone, space, case):
    start, end = f"2026-03-04 11:30:00{space}{case('pm')} +0100", f"2026-03-05 7:05:00{space}{case('am')} +0100"
    phone.send(slept(summary(start, end, totalSleep=7)))
    night = days.of(phone.day())
    assert (f"{night.start:%d %H:%M}", f"{night.end:%d %H:%M}") == ("04 23:30", "05 07:05")


@pytest.mark.parametrize(("am", "pm"), [("dop.", "odp."), ("vorm.", "nachm."), ("a.\xa0m.", "p.\xa0m."), ("fm", "em")])
def test_a_twelve_hour_phone_names_the_halves_in_its_language(phone, am, pm):
    phone.send(slept(summary(f"2026-03-04 11:30:00 {pm} +0100", f"2026-03-05 7:05:00\u202f{am} +0100", totalSleep=7)))
    night = days.of(phone.day())
    assert (f"{night.start:%d %H:%M}", f"{night.end:%d %H:%M}") == ("04 23:30", "05 07:05")


def test_an_unknown_half_of_the_day_is_not_guessed(phone):
    (problem,) = phone.post(steps(row(5, "2026-03-05 11:05:00 ip. +0100")))["problems"]
    assert "24-Hour Time" in problem and phone.on() == {}


def test_twelve_am_is_midnight_and_twelve_pm_is_noon(phone):
    phone.send(slept(summary("2026-03-05 12:10:00 AM +0100", "2026-03-05 12:10:00 PM +0100", totalSleep=11)))
    assert (days.of(phone.day()).start.hour, days.of(phone.day()).end.hour) == (0, 12)


def test_a_nights_date_may_be_a_bare_day(phone):
    assert phone.send(slept({"date": str(TODAY), "totalSleep": 7})) == {"sleep": 420}
    assert phone.send(slept(summary(totalSleep=7.5) | {"date": str(TODAY)})) == {"sleep": 450}


def test_travel_shifts_a_days_bucket_and_it_is_replaced(phone):
    phone.send(steps(row(9000, at(offset="+0300"))), automation_aggregation="days")
    assert phone.send(steps(row(8400, at(offset="+0000"))), automation_aggregation="days") == {"steps": 8400}
    assert phone.on(ago(1)) == {}


def test_travel_puts_an_hour_under_another_date_and_it_counts_once(phone):
    phone.send(steps(row(300, at("01:00", offset="+0300")), row(500, at("09:00", offset="+0300"))))
    assert phone.send(steps(row(300, at("22:00", ago(1), "+0000")), row(500, at("06:00", offset="+0000"))))
    assert (phone.on(ago(1)), phone.on()) == ({}, {"steps": 800})


def test_with_stages_asleep_can_be_zero(phone):
    values = phone.send(slept(summary(asleep=0, core=4, deep=1, rem=2, awake=0.5, inBed=0)))
    assert values == {"sleep": 420, "sleep_light": 240, "sleep_deep": 60, "sleep_rem": 120, "sleep_awake": 30}


def test_without_stages_asleep_holds_the_whole_night(phone):
    assert phone.send(slept(summary(asleep=7, core=0, deep=0, rem=0, inBed=8))) == {"sleep": 420, "sleep_in_bed": 480}


def test_total_sleep_is_preferred(phone):
    assert phone.send(slept(summary(totalSleep=7.5, asleep=0.5, core=4, deep=1, rem=2)))["sleep"] == 450


def test_time_in_bed_is_not_sleep(phone):
    only_in_bed = {"date": at(), "inBed": 8, "asleep": 0, "inBedStart": at("23:00", ago(1)), "inBedEnd": at("07:00")}
    assert phone.send(slept(only_in_bed)) == {"sleep_in_bed": 480}


def test_segments_make_one_night_on_the_morning_that_it_ends(phone):
    bed = segments(("In Bed", 500), start="2026-03-04T22:50+01:00", source="iPhone")
    rows = segments(("Unspecified", 30), ("Asleep", 10), *NIGHT, start="2026-03-04T22:20+01:00")
    assert phone.send(slept(*bed, *rows)) == MINUTES | {"sleep": 500, "sleep_in_bed": 500}
    assert phone.on(ago(1)) == {} and len(days.of(phone.day()).stages) == 7


def test_stage_names_are_translated(phone):
    german = ("Kern", 300), ("Tief", 70), ("Wach", 20), ("REM", 90)
    assert phone.send(slept(*segments(*german))) == MINUTES


def test_stage_names_of_an_unknown_language_are_named_and_make_no_short_night(phone):
    reply = phone.post(slept(*segments(("Ydin", 300), ("Syvä", 70), ("REM", 90))))
    assert reply["skipped"] == 3 and "'Ydin'" in reply["problems"][0] and phone.on() == {}
    assert "Turn on Summarize Data" in phone.notices()[0]


def test_a_language_that_shares_some_names_makes_no_short_night_but_one_bad_segment_stops_no_other(phone):
    dutch = ("Kern", 200), ("Diep", 40), ("REM", 90), ("Diep", 30), ("Kern", 100)
    assert phone.post(slept(*segments(*dutch)))["skipped"] == 5 and phone.on() == {}
    assert phone.post(slept(*segments(*NIGHT, ("?", 5))))["skipped"] == 1 and phone.on() == MINUTES


def test_since_last_sync_is_warned_of_and_lowers_no_total(phone):
    phone.send(steps(row(8000)))
    assert phone.send(steps(row(300)), automation_period="Since Last Sync") == {"steps": 8000}
    assert "set the date range to Default" in phone.notices()[0]


def test_the_default_period_brings_a_late_sample_for_yesterday(phone):
    phone.send(steps(row(8000, at(day=ago(1)))))
    phone.send(metric("resting_heart_rate", row(57, at(day=ago(1))), units="bpm"), automation_period="Default")
    assert phone.on(ago(1)) == {"steps": 8000, "resting_hr": 57} and not phone.notices()


def test_with_two_sleep_apps_ones_segments_can_vanish(phone):
    other = segments(("Asleep", 400), source="Sleep App")
    assert phone.send(slept(*segments(*NIGHT), *other)) == MINUTES
    assert phone.send(slept(*other)) == MINUTES


def test_sources_joined_by_a_bar_are_merged_already_and_their_hours_add_up(phone):
    hours = row(100, at("08:00"), "Watch"), row(200, at("09:00"), "Watch|iPhone"), row(50, at("10:00"), "iPhone")
    assert phone.send(steps(*hours, row(5, at("11:00"), ""))) == {"steps": 355}
    assert phone.send(steps(row(80, at("10:00"), "Watch|iPhone"))) == {"steps": 385}


@pytest.mark.parametrize(
    ("rows", "grouping", "expected"),
    [
        ("08:00 1000 Watch, 08:01 950 iPhone, 12:00 500 Watch|iPhone", None, 1500),
        ("08:00 1000 Watch, 08:01 950 iPhone, 12:00 500 Watch|iPhone", "Days", 1500),
        ("08:00 1000 Watch, 08:00 950 iPhone, 12:00 500 Watch|iPhone", "Hours", 1500),
        ("08:00 1000 Watch, 08:01 950 iPhone, 12:00 500 Watch|iPhone, 17:20 3000 iPhone", "Default", 4500),
        ("08:00 90 Watch, 08:01 80 iPhone, 08:02 50 Watch|iPhone", "Minutes", 220),
        ("08:00 1000 Watch, 17:00 3000 iPhone", "Hours", 4000),
        ("08:00 1000 Watch, 09:00 950 iPhone", None, 1000),
    ],
)
@pytest.mark.parametrize("together", [True, False])
def test_buckets_add_up_and_of_samples_that_may_overlap_one_device_counts(phone, rows, grouping, expected, together):
    rows = [row(int(qty), at(clock), source) for clock, qty, source in map(str.split, rows.split(", "))]
    for body in 2 * ([steps(*rows)] if together else [steps(each) for each in rows]):
        phone.send(body, **({"automation_aggregation": grouping} if grouping else {}))
    assert phone.on() == {"steps": expected}


def test_devices_that_come_apart_on_one_day_cost_no_other_day_its_buckets(phone):
    apart = [row(qty, at("08:00", ago(1)), source) for qty, source in ((900, "Watch"), (700, "iPhone"))]
    buckets = row(100, at("08:00"), "Watch"), row(200, at("09:00"), "iPhone")
    assert phone.send(steps(*apart, *buckets), automation_aggregation="Hours") == {"steps": 300}
    assert phone.on(ago(1)) == {"steps": 900}


def test_a_bucket_falls_when_the_watch_syncs_and_apple_prefers_its_count(phone):
    phone.send(steps(row(9000, source="iPhone")))
    assert phone.send(steps(row(8200, source="Watch|iPhone"))) == {"steps": 8200}


@pytest.mark.parametrize("times", [("00:00", "00:00"), ("08:00", "08:00"), ("08:00", "08:01"), ("08:01", "08:03")])
@pytest.mark.parametrize("together", [True, False])
def test_two_devices_are_never_added(phone, times, together):
    rows = row(900, at(times[0]), "Watch"), row(700, at(times[1]), "iPhone")
    for body in [steps(*rows)] if together else map(steps, rows):
        phone.send(body)
    assert phone.on() == {"steps": 900}


def test_a_day_is_never_added_to_its_own_hours_or_minutes(phone):
    phone.send(steps(row(1000)), automation_aggregation="days")
    phone.send(steps(row(600, at("08:00")), row(400, at("09:00"))), automation_aggregation="hours")
    assert phone.send(steps(row(600, at("08:10")), row(400, at("09:20"))), automation_aggregation="minutes") == {
        "steps": 1000
    }


def test_a_corrected_day_replaces_the_earlier_one(phone):
    phone.send(steps(row(9000, source="Watch|iPhone")))
    assert phone.send(steps(row(8200, source="iPhone|Watch"))) == {"steps": 8200}


def test_a_grouping_by_weeks_is_not_taken_for_a_day(phone):
    assert "grouping to days" in phone.post(steps(row(60_000)), automation_aggregation="Weeks")["problems"][0]
    assert phone.on() == {}


@pytest.mark.parametrize("sessions", ["aaa", "abc"])
def test_a_batch_adds_up_whether_or_not_its_requests_share_a_session_id(phone, sessions):
    for session, hour in zip(sessions, ("00:00", "09:00", "08:00"), strict=True):
        phone.send(steps(row(100, at(hour))), session_id=session, automation_aggregation="Hours")
    assert phone.on() == {"steps": 300}


def test_a_night_split_over_requests_is_one_night(phone):
    rows = segments(("Core", 40), ("Core", 160), *NIGHT[1:])
    for part in (rows[:1], rows[3:], rows[1:3]):
        phone.send(slept(*part))
    assert (phone.on(ago(1)), phone.on()) == ({}, MINUTES)


def test_a_revised_night_replaces_its_segments_or_its_summary(phone):
    phone.send(slept(*segments(("Asleep", 480))))
    assert phone.send(slept(*segments(*NIGHT))) == MINUTES
    earlier = at("23:00", ago(3)), at("07:00", ago(2))
    for hours, source in ((8, "Watch"), (7, "Watch|Ring")):
        phone.send(slept(summary(*earlier, totalSleep=hours, source=source)))
    assert phone.on(ago(2)) == {"sleep": 420}


def test_the_oldest_night_keeps_its_evening_when_the_export_begins_at_midnight(phone, clock):
    phone.send(slept(summary(totalSleep=8)))
    clock.advance(days=1)
    assert phone.send(slept(summary(start=at(), totalSleep=7))) == {"sleep": 480}


def test_symptoms_become_figures_and_a_headache_is_no_migraine(phone):
    def symptom(name, severity, end):
        return {"start": at("09:00"), "end": at(end), "name": name, "severity": severity}

    had = [symptom("Headache", "Severe", "10:00"), symptom("Headache", "Mild", "11:30")]
    had += [symptom("Nausea", "Moderate", "09:00"), symptom("Fever", "Not Present", "09:00")]
    expected = {"headache": 1, "headache_severity": 3, "headache_duration": 150, "nausea": 1}
    assert phone.send({"data": {"symptoms": had}}) == expected and not phone.day().attacks


def test_a_cycles_end_may_be_null_and_only_its_marked_start_is_a_period(phone):
    flow = {"name": "Menstrual Flow", "end": None}
    first = flow | {"start": at(day=ago(1)), "value": "Heavy", "isCycleStart": True}
    phone.send({"data": {"cycleTracking": [flow | {"start": at(), "value": "Heavy", "isCycleStart": False}]}})
    assert not phone.day().logs
    assert phone.send({"data": {"cycleTracking": [first, flow | {"start": at(), "value": "Light"}]}}) == {
        "menstrual_flow": 1
    }
    assert [log.kind for log in phone.day(ago(1)).logs] == ["period"]


@pytest.mark.parametrize("named", [{"name": "Menstruace", "value": "Střední"}, {}])
def test_a_periods_start_needs_no_name(phone, named):
    reply = phone.post({"data": {"cycleTracking": [named | {"start": at(), "isCycleStart": True}]}})
    assert (reply["records"], reply["problems"], reply["ignored"]) == (1, [], {})
    assert [log.kind for log in phone.day().logs] == ["period"]


def test_words_of_another_language_are_listed_and_store_no_figure(phone):
    absent = {"start": at("09:00"), "name": "Fatigue", "severity": "Absent"}
    moment = {"start": "2026-03-05T09:00:00Z", "kind": "émotion", "valence": -1}
    reply = phone.post({"data": {"symptoms": [absent], "stateOfMind": [moment]}})
    assert reply["ignored"] == {"Fatigue": 1, "émotion": 1} and phone.on() == {}


def test_spotting_has_no_severity(phone):
    spotting = {"start": at(), "name": "Intermenstrual Bleeding"}
    assert phone.send({"data": {"cycleTracking": [spotting]}}) == {"spotting": 1}


def test_a_state_of_mind_is_in_utc_and_only_a_daily_mood_is_the_days(phone):
    mood = {"start": "2026-03-04T23:30:00Z", "kind": "daily_mood", "valence": 0.6, "labels": ["calm"]}
    assert phone.send({"data": {"stateOfMind": [mood, mood | {"kind": "momentary_emotion", "valence": -1}]}}) == {
        "mood": 4
    }


def test_workouts_count_and_what_has_no_place_is_listed(phone):
    workout = {"name": "Run", "start": at("07:00"), "end": at("07:45"), "duration": 2400}
    others = {"medications": [{}], "ecg": [{}, {}], "heartRateNotifications": []}
    reply = phone.post({"data": metric("dietary_zinc", row(1))["data"] | others | {"workouts": [workout, workout]}})
    assert reply["ignored"] == {"dietary_zinc": 1, "medications": 1, "ecg": 2}
    assert phone.on() == {"workout_minutes": 40}
