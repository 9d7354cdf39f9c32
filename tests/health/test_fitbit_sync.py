from datetime import timedelta

import pytest

from tests.health.support import TODAY, ago, stored
from tests.standins import google_discovery
from tests.standins.google_health import error, sleep
from tests.support import recall

FULL_DAY = {
    **{"sleep": 440, "sleep_in_bed": 450, "sleep_awake": 10, "sleep_deep": 80, "sleep_light": 260, "sleep_rem": 100},
    **{"resting_hr": 61, "hrv": 42.5, "hrv_deep": 48, "spo2": 96.1, "spo2_min": 93, "spo2_max": 98.4},
    **{"breathing_rate": 14.8, "skin_temp": 33.9, "skin_temp_change": 0.3, "zone_moderate_from": 110},
    **{"zone_light": 1200, "zone_moderate": 25, "zone_vigorous": 0, "zone_peak": 0, "active_zone_minutes": 33},
    **{"steps": 7412, "distance": 5.4, "floors": 9, "active_minutes": 37, "calories": 2105.5},
}
DENIED = "PERMISSION_DENIED"


@pytest.fixture
def synced(signed_in, diary, cli):
    """Syncs, and returns a day's values."""

    def run(day=TODAY):
        cli("fitbit", "sync")
        return stored(diary.home, day)

    return run


def test_every_metric_arrives_and_a_second_run_changes_nothing(signed_in, synced, cli):
    signed_in.wear(ago(9), TODAY)
    assert synced() == FULL_DAY
    assert (synced(ago(6)), synced(ago(7))) == (FULL_DAY, {})
    assert cli.json("fitbit", "sync")["days_changed"] == 0
    (day,) = cli.json("health", "show", "today")
    assert day["sleep"]["timeline"][2] == {"time": "2026-03-05T03:40:00+01:00", "level": "deep", "seconds": 4800}
    assert day["summary"][0].startswith("Sleep: 23:10 to 06:40, asleep 7h 20m, in bed 7h 30m, deep 1h 20m")


@pytest.mark.slow
def test_a_year_with_a_nap_every_day_takes_under_150_requests(signed_in, diary, cli):
    signed_in.wear(ago(364), TODAY)
    signed_in.sleeps += [sleep(f"{ago(n)}T13:00+01:00", [("ASLEEP", 30)], nap=True) for n in range(365)]
    assert cli.json("fitbit", "sync", "--days", 365)["days_changed"] == 365
    assert len(signed_in.requests) == 116
    days = cli.json("health", "show", "--since", ago(364))
    assert [day["values"] for day in days] == [FULL_DAY | {"nap": 30}] * 365


@pytest.mark.skipif(not google_discovery.DOCUMENT.exists(), reason="the discovery document is not beside the checkout")
def test_the_discovery_check_sees_every_kind_of_body_and_can_fail(signed_in, synced):
    signed_in.wear(TODAY, TODAY)
    signed_in.refuses_sleep_filters = True
    synced()
    assert len({schema for schema, _ in signed_in.exchanged}) == 5
    for wrong in ({"countSum": 5}, {"count": "5"}, {"countSum": "five"}, []):
        assert google_discovery.faults("DailyRollUpDataPointsResponse", {"rollupDataPoints": [{"steps": wrong}]})
    assert google_discovery.faults("Sleep", {"type": "DOZING"})


@pytest.mark.parametrize(
    "oddity",
    [
        {"page_size": 2},
        {"empty_first_page": True},
        {"calls_a_token": 3},
        {"refuses_sleep_filters": True},
        {"inclusive_end": True},
    ],
    ids=str,
)
def test_the_result_is_the_same_whatever_way_it_is_served(signed_in, synced, diary, oddity):
    signed_in.wear(ago(80), ago(-1))
    vars(signed_in).update(oddity)
    synced()
    assert [stored(diary.home, ago(n)) for n in range(-1, 8)] == [{}, *[FULL_DAY] * 7, {}]
    assert len(signed_in.asked("/sleep/")) <= 5


def test_a_smaller_range_limit_is_learned_from_the_refusal(signed_in, synced):
    signed_in.wear(ago(6), TODAY)
    signed_in.most_days["steps"] = 3
    assert synced(ago(6)) == FULL_DAY
    assert len(signed_in.asked("/steps/")) == 1 + 3


def test_missing_zero_and_not_a_number_stay_apart(signed_in, synced):
    signed_in.data["steps"] = {TODAY: {"countSum": "0"}, ago(1): None, ago(2): {}}
    signed_in.data["daily-respiratory-rate"][TODAY] = {"breathsPerMinute": 0.0}
    skin = {"nightlyTemperatureCelsius": 33.4, "baselineTemperatureCelsius": "NaN"}
    signed_in.data["daily-sleep-temperature-derivations"][TODAY] = skin
    signed_in.data["daily-heart-rate-variability"][TODAY] = {"entropy": 2.5}
    assert [synced(ago(n)) for n in range(4)] == [{"steps": 0, "skin_temp": 33.4}, {}, {}, {}]


def changed(record, **members):
    return {name: value for name, value in (record | members).items() if value is not None}


NIGHT = sleep("2026-03-04T23:10+01:00", mainSleep=True)
REPEATED = NIGHT["summary"] | {"stagesSummary": NIGHT["summary"]["stagesSummary"] * 2}
SLEEPS = {
    "after midnight": ([sleep("2026-03-05T01:30+01:00")], {"sleep": 440}),
    "ends on the day before in UTC": ([sleep("2026-03-04T22:00+10:00")], {"sleep": 440}),
    "clocks change": ([sleep("2026-03-04T23:10+01:00", end_offset=7200)], {"sleep_in_bed": 450}),
    "in progress": ([changed(NIGHT, summary=None, metadata={})], {"sleep": None, "sleep_in_bed": None}),
    "classic": (
        [sleep("2026-03-05T01:00+01:00", [("ASLEEP", 150), ("RESTLESS", 10), ("AWAKE", 5)], mainSleep=True)],
        {"sleep": 160, "sleep_deep": None, "sleep_rem": None},
    ),
    "broken in two": (
        [
            sleep("2026-03-04T22:00+01:00", [("LIGHT", 271)]),
            sleep("2026-03-05T03:45+01:00", [("LIGHT", 307)], mainSleep=True),
        ],
        {"sleep": 578, "nap": None},
    ),
    "broken at midnight": (
        [sleep("2026-03-04T21:00+01:00", [("ASLEEP", 120)]), sleep("2026-03-05T00:30+01:00", mainSleep=True)],
        {"sleep": 560},
    ),
    "with a nap": ([NIGHT, sleep("2026-03-05T13:00+01:00", [("ASLEEP", 40)], nap=True)], {"sleep": 440, "nap": 40}),
    "only a nap": ([sleep("2026-03-05T13:00+01:00", [("ASLEEP", 40)], nap=True)], {"sleep": None, "nap": 40}),
    "none marked main": (
        [sleep("2026-03-05T12:00+01:00", [("ASLEEP", 50)]), changed(NIGHT, metadata=None)],
        {"sleep": 440, "nap": 50},
    ),
    "overlapping": ([sleep("2026-03-04T23:00+01:00", [("ASLEEP", 500)]), NIGHT], {"sleep": 440, "nap": None}),
    "repeated rows": ([changed(NIGHT, summary=REPEATED)], {"sleep_deep": 80}),
    "short awakenings": ([changed(NIGHT, shortAwakenings=NIGHT["stages"][:1])], {"sleep": 440, "sleep_awake": 10}),
    "zeros left out": ([changed(NIGHT, summary={"minutesAsleep": "450"})], {"sleep": 450, "sleep_awake": 0}),
    "unknown level": (
        [sleep("2026-03-04T23:10+01:00", [("SLEEP_STAGE_TYPE_UNSPECIFIED", 5), ("DEEP", 400)])],
        {"sleep_deep": 400},
    ),
}


@pytest.mark.parametrize("case", SLEEPS)
def test_a_night_is_filed_whole_under_its_morning(signed_in, synced, diary, case):
    signed_in.sleeps, expected = SLEEPS[case]
    values = synced()
    assert {name: values.get(name) for name in expected} == expected
    assert stored(diary.home, ago(1)) == {}


def test_edits_and_deletions_at_google_are_followed(signed_in, synced):
    signed_in.wear(ago(1), TODAY)
    signed_in.sleeps.append(sleep("2026-03-05T13:00+01:00", [("ASLEEP", 40)], nap=True))
    assert synced()["nap"] == 40
    signed_in.sleeps = [sleep("2026-03-05T01:00+01:00", [("ASLEEP", 300)], manuallyEdited=True)]
    assert {name: value for name, value in synced().items() if name.startswith(("sleep", "nap"))} == {
        "sleep": 300,
        "sleep_in_bed": 300,
        "sleep_awake": 0,
    }
    assert "sleep" not in synced(ago(1))


def test_empty_replies_and_a_night_being_rewritten_erase_nothing(signed_in, synced):
    signed_in.wear(TODAY, TODAY)
    synced()
    signed_in.data.clear()
    for signed_in.sleeps in ([], [changed(NIGHT, summary=None)]):
        assert synced() == FULL_DAY


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (error(403, DENIED, "MISSING_OAUTH_SCOPE"), "permission was not granted"),
        (error(403, DENIED, detailedReasons="MISSING_OAUTH_SCOPE"), "permission was not granted"),
        (error(403, DENIED, "RESOURCE_PERMISSION_DENIED"), "remove the app's access"),
        (error(403, DENIED, "DATA_ACCESS_DENIED"), "remove the app's access"),
        (error(403, DENIED), "remove the app's access"),
        (error(400, "INVALID_ARGUMENT", "INVALID_DATA_POINT_FILTER"), "INVALID_DATA_POINT_FILTER"),
        (error(400, "INVALID_ARGUMENT", "INVALID_DATA_POINT_FILTER_DATA_TYPE_MEMBER"), "DATA_TYPE_MEMBER"),
        (error(400, "INVALID_ARGUMENT", "INVALID_TIME_RANGE"), "INVALID_TIME_RANGE"),
        ((404, "<html>Not Found</html>"), "answered 404"),
        ((200, "<html>Sign in to this network</html>"), "not JSON"),
        ((200, {"nextPageToken": "again"}), "same page"),
        ((200, {"dataPoints": [{"sleep": {"interval": 1}, "dailyRestingHeartRate": {"date": {}}}, 5]}), "unknown form"),
        (error(429, "RESOURCE_EXHAUSTED"), "answered 429"),
        (error(503, "UNAVAILABLE"), "answered 503"),
        (error(504, "DEADLINE_EXCEEDED"), "answered 504"),
    ],
)
def test_a_failed_metric_keeps_its_stored_data_and_stops_no_other(signed_in, synced, cli, diary, health, reply, told):
    """The original replaced the whole day."""
    signed_in.wear(TODAY, TODAY)
    synced()
    signed_in.data["steps"][TODAY] = {"countSum": "9000"}
    for kind in ("/sleep/", "resting-heart-rate"):
        signed_in.fail(kind, *reply)
    assert told in cli.failure("fitbit", "sync")
    assert stored(diary.home) == FULL_DAY | {"steps": 9000}
    notice = health().partition("\n")[0]
    assert "sleep" in notice and "resting heart rate failed" in notice and told in notice


@pytest.mark.parametrize(
    ("path", "reply", "told"),
    [
        ("/token", (400, {"error": "invalid_grant", "error_description": "Expired"}), "sign in again"),
        ("/v4", error(401, "UNAUTHENTICATED"), "sign in again"),
        (
            "/v4",
            error(400, "FAILED_PRECONDITION", "ACCOUNT_NOT_LINKED"),
            "this Google account has no Google Health profile",
        ),
        ("/v4", (412, ""), "this Google account has no Google Health profile"),
        ("/v4", error(403, DENIED, "DISALLOWED_OAUTH_SCOPES"), "the OAuth client is shared"),
        ("/v4", error(403, DENIED, "SERVICE_DISABLED"), "the Google Health API is not enabled"),
        ("/v4", error(403, DENIED, "API_PRIVATE_PREVIEW_ACCESS_DENIED"), "Google has not admitted"),
        ("/v4", (), "cannot reach Google"),
    ],
)
def test_a_failure_of_everything_stops_at_once_and_shows_in_replies(
    signed_in, synced, cli, clock, health, path, reply, told
):
    signed_in.wear(TODAY, TODAY)
    synced()
    clock.advance(days=9)
    signed_in.requests.clear()
    signed_in.fail(path, *reply)
    assert told in cli.failure("fitbit", "sync")
    assert len(signed_in.requests) <= 4
    for arguments in ({}, {"action": "query", "query": str(TODAY)}, {"action": "forecast"}, {"action": "insights"}):
        assert health(**arguments).startswith(f"Fitbit last synced 9 days ago: {told}")
    assert "steps 7,412" in health()
    signed_in.faults.clear()
    synced()
    assert "last synced" not in health()


def test_every_call_turning_403_is_told_once(signed_in, cli):
    signed_in.fail("/v4", *error(403, DENIED, "RESOURCE_PERMISSION_DENIED"))
    assert cli.failure("fitbit", "sync").startswith("Fitbit: Google denies access; remove the app's access")


@pytest.mark.slow
def test_the_installed_command_fails_in_its_exit_code(signed_in):
    signed_in.fail("/floors/", 404, "<html>")
    assert "floors failed" in recall("fitbit", "sync", fails=True).stderr


def test_a_netrc_file_does_not_replace_the_token(signed_in, synced, tmp_path):
    (tmp_path / ".netrc").write_text("default login me password mine")
    signed_in.wear(TODAY, TODAY)
    assert synced() == FULL_DAY


def test_a_sync_that_no_longer_runs_is_noticed(signed_in, synced, clock, health):
    synced()
    clock.advance(days=3)
    assert health().startswith("Fitbit last synced 3 days ago: no sync has run since")


def test_it_backs_off_and_then_keeps_to_googles_pace(signed_in, synced, pauses):
    signed_in.wear(TODAY, TODAY)
    signed_in.fail("/sleep/", *error(503, "UNAVAILABLE"), times=4)
    signed_in.fail("/floors/", *error(429, "RESOURCE_EXHAUSTED"), {"Retry-After": "7"}, times=1)
    assert synced() == FULL_DAY
    assert [int(pause) for pause in pauses[:4]] == [1, 2, 4, 7]
    assert pauses[4:] == [0.4, 0.4]


@pytest.mark.slow
def test_five_years_stay_within_300_requests_a_minute(signed_in, cli, diary, pauses):
    signed_in.seconds = lambda: sum(pauses)
    for day in (ago(1825), ago(366), ago(365), TODAY):
        signed_in.wear(day, day)
    assert cli.json("fitbit", "sync", "--days", 1826)["days_changed"] == 4
    assert stored(diary.home, ago(1825)) == stored(diary.home, ago(366)) == FULL_DAY
    assert len(signed_in.requests) > 400 and set(pauses) == {0.4}


def test_a_429_without_a_time_is_waited_out_for_a_minute(signed_in, synced, pauses):
    signed_in.wear(TODAY, TODAY)
    signed_in.fail("/floors/", *error(429, "RESOURCE_EXHAUSTED"), times=2)
    assert synced() == FULL_DAY and pauses[:2] == [5, 60]


def test_a_429_that_asks_for_a_long_wait_ends_the_run_at_once(signed_in, cli, pauses):
    signed_in.fail("/v4", *error(429, "RESOURCE_EXHAUSTED"), {"Retry-After": "3600"})
    assert "quota is spent" in cli.failure("fitbit", "sync")
    assert len(signed_in.asked("/v4")) == 1 and not pauses


@pytest.mark.slow
@pytest.mark.parametrize("again", [("fitbit", "sync", "--days", 1000), ("health", "hourly")])
def test_a_backfill_that_the_quota_stops_goes_on_from_there(signed_in, cli, diary, clock, again):
    days = [ago(n) for n in (999, 500, 200, 0)]
    for day in days:
        signed_in.wear(day, day)
    signed_in.fail("/v4", *error(429, "RESOURCE_EXHAUSTED"), after=170)
    assert "quota is spent" in cli.failure("fitbit", "sync", "--days", 1000)
    assert [stored(diary.home, day) for day in days[:2]] == [FULL_DAY] * 2
    signed_in.faults.clear()
    signed_in.requests.clear()
    clock.advance(days=1)
    cli(*again)
    assert [stored(diary.home, day) for day in days] == [FULL_DAY] * 4
    assert len(signed_in.requests) < 100
    assert cli.json("fitbit", "sync", "--days", 1000)["first"] == str(ago(998))


def test_a_broken_night_counts_once_where_a_backfill_is_cut_in_two(signed_in, cli, diary):
    signed_in.sleeps += [
        sleep(f"{ago(366)}T22:00+01:00", [("ASLEEP", 90)]),
        sleep(f"{ago(365)}T00:30+01:00", [("ASLEEP", 300)]),
    ]
    cli("fitbit", "sync", "--days", 370)
    assert stored(diary.home, ago(366)) == {} and stored(diary.home, ago(365))["sleep"] == 390


def test_it_catches_up_after_downtime_and_after_one_metric_failed(signed_in, synced, cli, clock, diary):
    synced()
    clock.advance(days=40)
    signed_in.wear(ago(2), TODAY + timedelta(40))
    signed_in.fail("total-calories", 404, "<html>", after=1)
    cli.failure("fitbit", "sync", "--days", 2)
    assert stored(diary.home, ago(-40)) == FULL_DAY
    assert FULL_DAY.keys() - stored(diary.home, ago(2)).keys() == {"calories"}
    signed_in.faults.clear()
    assert synced(ago(2)) == FULL_DAY
    assert cli.json("fitbit", "sync")["first"] == str(ago(-34))
