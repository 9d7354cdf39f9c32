"""HC Webhook: each oddity of its format, through the real route. The owner is in Prague."""

from datetime import UTC, date, datetime

import pytest

from diary.access.caller import OWNER
from diary.health import days
from tests.health.phones import android, origin, session, utc, walked
from tests.health.support import ago

NIGHT = ("1", 10), ("4", 250), ("5", 80), ("7", 5), ("6", 100), ("3", 5), ("2", 20), ("0", 10)
MINUTES = {"sleep": 450, "sleep_in_bed": 480, "sleep_awake": 20, "sleep_light": 250, "sleep_deep": 80, "sleep_rem": 100}
MIDNIGHTS = [f"2026-03-0{day}T00:00+01:00" for day in (3, 4, 5)]
MORNING = "2026-03-05T07:00:00Z"


def test_every_array_is_read_in_its_own_unit(phone):
    day, instant = {"start_time": utc(MIDNIGHTS[2]), "end_time": "2026-03-05T13:07:00Z"}, {"time": MORNING}
    body = android(
        steps=[day | {"count": 4000}],
        distance=[day | {"meters": 3250.0}],
        active_calories=[day | {"calories": 210.5}],
        heart_rate=[instant | {"bpm": 70}],
        resting_heart_rate=[instant | {"bpm": 56}],
        heart_rate_variability=[instant | {"rmssd_millis": 41.5}],
        oxygen_saturation=[instant | {"percentage": 96}],
        respiratory_rate=[instant | {"rate": 14}],
        weight=[instant | {"kilograms": 61.5}],
        skin_temperature=[instant | {"delta_celsius": -0.4}],
        menstruation_flow=[instant | {"flow": 3}],
    )
    assert phone.send(body) == {
        **{"steps": 4000, "distance": 3.25, "active_calories": 210.5, "heart_rate": 70, "resting_hr": 56, "hrv": 41.5},
        **{"spo2": 96, "breathing_rate": 14, "body_mass": 61.5, "skin_temp_change": -0.4, "menstrual_flow": 3},
    }


@pytest.mark.parametrize("time", ["23:30:00Z", "23:30:00.5Z", "23:30:00.123456789Z"])
def test_times_have_optional_fractions_and_no_zone_so_the_owners_decides(phone, time):
    assert phone.send(android(weight=[{"time": f"2026-03-04T{time}", "kilograms": 60}])) == {"body_mass": 60}


def test_the_zone_is_the_one_that_the_owner_has_travelled_to(phone):
    phone.home.travel(OWNER, "America/New_York")
    phone.send(android(weight=[{"time": "2026-03-05T03:00:00Z", "kilograms": 60}]))
    assert phone.on(ago(1)) == {"body_mass": 60}


@pytest.mark.parametrize(
    ("day", "before", "after", "woke"), [("2026-03-29", "+01:00", "+02:00", 8), ("2026-10-25", "+02:00", "+01:00", 6)]
)
def test_days_and_nights_are_right_across_a_clock_change(phone, clock, day, before, after, woke):
    clock.now, changed = datetime(2026, 11, 1, tzinfo=UTC), date.fromisoformat(day)
    eve, next_day = changed.replace(day=changed.day - 1), changed.replace(day=changed.day + 1)
    body = android(
        steps=[
            walked(9000, f"{day}T00:00{before}", f"{next_day}T00:00{after}"),
            walked(70, f"{next_day}T00:00{after}", f"{next_day}T00:20{after}"),
        ],
        weight=[{"time": utc(f"{day}T23:30{after}"), "kilograms": 60}],
        sleep=[session(("4", 480), start=f"{eve}T23:00{before}")],
    )
    phone.send(body)
    assert phone.on(changed) == {"steps": 9000, "body_mass": 60, "sleep": 480, "sleep_light": 480, "sleep_in_bed": 480}
    assert phone.on(next_day) == {"steps": 70} and days.of(phone.day(changed)).end.hour == woke


@pytest.mark.parametrize("offset", ["+09:00", "+02:00", "-05:00"])
def test_a_phone_in_another_zone_keeps_its_own_days(phone, offset):
    second, third = (f"2026-03-0{day}T00:00{offset}" for day in (4, 5))
    today = walked(300, third, "2026-03-05T13:06:59.870Z")
    phone.send(android(steps=[today]))
    phone.send(android(steps=[walked(10, f"2026-03-03T21:07{offset}", second), walked(8000, second, third), today]))
    assert [phone.on(ago(n))["steps"] for n in (2, 1, 0)] == [10, 8000, 300]


def test_real_stages_are_digit_strings_and_a_sessions_length_includes_waking(phone):
    assert phone.send(android(sleep=[session(*NIGHT)])) == MINUTES


def test_a_session_has_only_its_end_time(phone):
    phone.send(android(sleep=[session(*NIGHT)]))
    assert days.of(phone.day()).start.isoformat() == "2026-03-04T23:00:00+01:00"


def test_the_test_payload_with_its_words_for_stages_stores_nothing(phone, cli):
    body = android(test=True, sleep=[session(("deep", 400))], steps=[walked(1, *MIDNIGHTS[1:])])
    assert phone.post(body)["test"] is True
    assert phone.on() == phone.on(ago(1)) == {} and "HC Webhook is not set up" in cli("health", "sources")


def test_stages_may_be_empty_or_name_only_the_waking(phone):
    assert phone.send(android(sleep=[session((None, 480))])) == {"sleep": 480, "sleep_in_bed": 480}
    assert phone.send(android(sleep=[session((None, 200), ("1", 30), ("0", 250))]))["sleep"] == 450


def test_todays_total_is_resent_as_it_grows(phone):
    for count, until in ((1000, "08:00"), (2500, "10:15"), (4000, "14:07")):
        assert phone.send(android(steps=[walked(count, MIDNIGHTS[2], f"2026-03-05T{until}+01:00")])) == {"steps": count}


def test_the_oldest_day_is_partial_yet_claims_midnight_and_lowers_no_total(phone):
    for count in (9000, 3100):
        phone.send(android(steps=[walked(count, *MIDNIGHTS[:2])]))
    assert phone.on(ago(2)) == {"steps": 9000}


def test_the_oldest_days_distance_starts_late_and_is_not_added_to_the_whole(phone):
    for meters, start in ((7000, MIDNIGHTS[0]), (3000, "2026-03-03T14:07+01:00"), (2900, "2026-03-03T14:22+01:00")):
        phone.send(android(distance=[{"meters": meters, "start_time": utc(start), "end_time": utc(MIDNIGHTS[1])}]))
    assert phone.on(ago(2)) == {"distance": 7}


def test_downsampled_pulse_and_hrv_carry_avg_min_and_max(phone):
    bucket = {"time": MORNING, "avg": 64, "min": 55, "max": 90}
    values = phone.send(android(heart_rate=[bucket], heart_rate_variability=[bucket]))
    assert values == {"heart_rate": 64, "heart_rate_min": 55, "heart_rate_max": 90, "hrv": 64}


def test_only_new_readings_are_sent_and_the_mean_is_of_them_all(phone):
    readings = [{"time": f"2026-03-05T0{hour}:00:00Z", "bpm": bpm} for hour, bpm in enumerate((50, 60, 70, 100))]
    phone.send(android(heart_rate=readings[:3]))
    assert phone.send(android(heart_rate=readings[2:])) == {
        "heart_rate": 70,
        "heart_rate_min": 50,
        "heart_rate_max": 100,
    }


def test_raw_records_have_an_origin_but_no_id_and_two_apps_report_the_same_steps(phone):
    def hour(number, count, app):
        return walked(count, f"2026-03-05T0{number}:00Z", f"2026-03-05T0{number + 1}:00Z", app)

    phone.send(android(steps=[hour(6, 1000, "band"), hour(6, 1200, "phone")]))
    assert phone.send(android(steps=[hour(6, 1000, "band"), hour(7, 500, "band")])) == {"steps": 1500}


@pytest.mark.parametrize("apps", [("band", "phone"), (None, None)])
def test_two_apps_report_the_same_night(phone, apps):
    other = session(("5", 400), start="2026-03-04T23:20+01:00", app=apps[1])
    assert phone.send(android(sleep=[session(*NIGHT, app=apps[0]), other])) == MINUTES


def test_a_night_with_stages_goes_before_a_longer_one_without(phone):
    assert phone.send(android(sleep=[session(*NIGHT), session((None, 520), app="phone")])) == MINUTES


def test_two_apps_readings_are_not_mixed(phone):
    band = [{"time": f"2026-03-05T0{hour}:00:00Z", "rmssd_millis": 40} | origin("band") for hour in (1, 2)]
    ring = {"time": MORNING, "rmssd_millis": 90} | origin("ring")
    assert phone.send(android(heart_rate_variability=[*band, ring])) == {"hrv": 40}


def test_what_a_watch_delivers_late_is_taken_when_a_range_is_sent(phone):
    late, later = (walked(400, f"2026-03-05T0{hour}:00Z", f"2026-03-05T0{hour}:30Z", "band") for hour in (6, 9))
    phone.send(android(steps=[later]))
    assert phone.send(android(steps=[late, later], sleep=[session(*NIGHT)])) == MINUTES | {"steps": 800}


@pytest.mark.parametrize("first", [[("4", 300)], [("4", 300), ("5", 260)], [("4", 30)]])
def test_a_band_revises_a_night_after_waking(phone, first):
    phone.send(android(sleep=[session(*first)]))
    assert phone.send(android(sleep=[session(*NIGHT)])) == MINUTES and phone.on(ago(1)) == {}


def test_a_broken_night_is_one_night_and_an_afternoons_sleep_is_a_nap(phone):
    for start, minutes in (("04T22:00", 90), ("05T00:30", 330), ("05T13:00", 40)):
        phone.send(android(sleep=[session(("2", minutes), start=f"2026-03-{start}+01:00")]))
    assert (phone.on(ago(1)), phone.on()) == ({}, {"sleep": 420, "sleep_in_bed": 420, "nap": 40})


def test_a_period_is_logged_on_its_first_local_day(phone):
    phone.send(android(menstruation_period=[{"start_time": utc(MIDNIGHTS[0]), "end_time": MORNING}]))
    assert [(log.kind, log.source) for log in phone.day(ago(2)).logs] == [("period", "hc_webhook")]


def test_a_bad_record_gets_a_2xx_since_the_app_would_send_it_for_ever(phone):
    reply = phone.post(android(steps=[{"count": "many"}], sexual_activity=[{"time": MORNING}]))
    assert (reply["skipped"], reply["ignored"]) == (1, {"sexual_activity": 1})
