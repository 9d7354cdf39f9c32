import json
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.health.support import TODAY, ago, stored
from tests.support import configure

CALM = {
    **{"temperature_min": 5, "temperature_max": 5, "pressure": 1015, "pressure_change": 0},
    **{"humidity": 70, "precipitation": 0, "weather_code": 3},
}


def test_past_and_coming_days_arrive_without_a_wearable(meteo, cli, diary, health):
    meteo.days[TODAY] = {"pressure_msl": 1007.4, "temperature_2m": lambda hour: hour - 3, "weather_code": 61}
    meteo.days[TODAY]["precipitation"] = lambda hour: 1.2 * (hour in (9, 10))
    assert "Open-Meteo.com" in cli("weather", "sync")
    assert [stored(diary.home, ago(n)) for n in (30, 29, -7, -8)] == [{}, CALM, CALM, {}]
    shown = health(action="query", query="today")
    assert "rain, -3 to 20 °C, precipitation 2.4 mm, humidity 70%, pressure 1,007.4 hPa, pressure down 7.6 hPa" in shown
    assert "https://open-meteo.com/" in shown and "pressure down 7.6 hPa" in health()
    assert cli.json("weather", "sync")["days_changed"] == 0
    assert {(request.query["latitude"], request.query["longitude"]) for request in meteo.requests} == {
        ("50.08", "14.44")
    }


def test_a_place_is_set_by_name_and_its_namesakes_are_shown(meteo, cli, folder):
    said = cli("weather", "sync", "--place", "brno")
    assert "now Brno, South Moravian, Czechia (49.20, 16.61)" in said and "--place=49.81,13.66" in said
    assert json.loads((folder / "config.json").read_text())["location"] == {"latitude": 49.2, "longitude": 16.61}
    assert meteo.requests[-1].query["latitude"] == "49.20"


@pytest.mark.parametrize(
    ("typed", "sent"), [("-33.87, 151.21", ("-33.87", "151.21")), ("Greenwich", ("51.48", "0.00"))]
)
def test_coordinates_and_a_zero_that_the_service_leaves_out(meteo, cli, typed, sent):
    cli("weather", "sync", f"--place={typed}")
    assert (meteo.requests[-1].query["latitude"], meteo.requests[-1].query["longitude"]) == sent


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("Atlantis&count=1", "No place is named"), ("50,08 14,42", "decimal points"), ("151,33", "latitude")],
)
def test_a_place_that_is_not_found_changes_nothing(meteo, cli, folder, typed, cause):
    before = (folder / "config.json").read_text()
    assert cause in cli.failure("weather", "sync", "--place", typed)
    assert (folder / "config.json").read_text() == before


def test_the_originals_place_moves_into_the_config_once_and_without_any_the_command_says_so(meteo, cli, folder):
    configure(folder, location=None)
    assert "--place" in cli.failure("weather", "sync")
    (folder / "fitbit.json").write_text('{"token": {}, "weather_location": {"lat": 49.2, "lon": 16.6}}')
    cli("weather", "sync")
    assert meteo.requests[-1].query["longitude"] == "16.60"
    (folder / "fitbit.json").write_text('{"weather_location": {"lat": 1, "lon": 2}}')
    cli("weather", "sync")
    assert json.loads((folder / "config.json").read_text())["location"] == {"latitude": 49.2, "longitude": 16.6}


def test_history_reaches_the_first_migraine_and_the_change_of_model_is_no_front(meteo, cli, health):
    health(action="log_migraine", date=str(ago(400)))
    meteo.archive_bias = 8
    cli("weather", "sync")
    days = cli.json("health", "show", "--since", ago(500))
    assert len(days) == 401 and {day["values"]["pressure_change"] for day in days} == {0}
    assert {day["values"]["pressure"] for day in days} == {1015, 1023}


@pytest.mark.parametrize("zone", ["Europe/Prague", "Asia/Kathmandu", "Pacific/Kiritimati", "America/Adak"])
def test_days_are_cut_at_the_midnight_of_their_own_time(meteo, cli, diary, folder, clock, zone):
    configure(folder, timezone=zone)
    meteo.zone, clock.now = ZoneInfo(zone), datetime(2026, 11, 5, 23, 30, tzinfo=UTC)
    summer, long_day, eve = date(2026, 7, 10), date(2026, 10, 25), date(2026, 10, 24)
    meteo.days = {day: {"temperature_2m": 30.0, "pressure_msl": 1000.0} for day in (summer, long_day)}
    cli("weather", "sync", "--days", 130)
    for day in (summer, long_day):
        assert (stored(diary.home, day)["temperature_min"], stored(diary.home, day)["pressure_change"]) == (30, -15)
    assert stored(diary.home, eve) == CALM


def test_rain_at_midnight_fell_the_day_before(meteo, cli, diary):
    meteo.days[TODAY] = {"precipitation": lambda hour: 3.0 * (hour == 0)}
    cli("weather", "sync")
    assert [stored(diary.home, ago(n))["precipitation"] for n in (1, 0)] == [3, 0]


def test_null_is_unknown_and_erases_nothing(meteo, cli, diary):
    meteo.days[TODAY] = {"pressure_msl": None, "precipitation": lambda hour: None if hour == 5 else 1.0}
    meteo.days[TODAY]["temperature_2m"] = lambda hour: 9.0 if hour < 6 else None
    cli("weather", "sync")
    assert stored(diary.home) == {"humidity": 70, "weather_code": 3}
    assert "pressure_change" not in stored(diary.home, ago(-1))
    meteo.days = {ago(3): dict.fromkeys(("pressure_msl", "temperature_2m")), TODAY: {"pressure_msl": 1011.0}}
    cli("weather", "sync")
    assert (stored(diary.home, ago(3)), stored(diary.home)["pressure_change"]) == (CALM, -4)


@pytest.mark.parametrize(("code", "sky"), [(97, "thunderstorm, "), (20, ""), (140, ""), (0, "clear, ")])
def test_any_weather_code_is_taken(meteo, cli, code, sky):
    meteo.days[TODAY] = {"weather_code": code}
    cli("weather", "sync")
    assert f"Weather: {sky}5 to 5 °C" in cli("health", "show", "today")


FAULTS = [
    ((429, {"error": True, "reason": "Minutely API request limit exceeded."}), "Minutely API"),
    ((500, {"error": True, "reason": "Internal"}), "answered 500"),
    ((503, "<html>"), "answered 503"),
    ((200, '{"latitude":50.0,Unexpected error while streaming data: timeout'), "broke off"),
    ((), "cannot reach"),
]


@pytest.mark.parametrize("reply", [reply for reply, _ in FAULTS])
def test_a_passing_fault_is_tried_again_and_logs_no_place(meteo, cli, diary, caplog, reply):
    meteo.fail("/v1/forecast", *reply, times=1)
    cli("weather", "sync")
    assert stored(diary.home) == CALM and "50.08" not in caplog.text


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        *FAULTS,
        ((400, {"error": True, "reason": "Latitude must be in range"}), "Latitude must be in range"),
        ((200, {"hourly": {"time": ["2026-03-05T00:00"], "pressure_msl": [None]}}), "no values"),
        ((200, {"daily": {}}), "unknown form"),
    ],
)
def test_a_lasting_fault_is_visible_and_erases_nothing(meteo, cli, diary, health, clock, reply, told):
    cli("weather", "sync")
    clock.advance(hours=5)
    meteo.fail("/v1/forecast", *reply)
    assert told in cli.failure("weather", "sync")
    assert stored(diary.home) == CALM
    assert health().startswith("Weather last synced 5 hours ago") and told in health()


def test_a_failing_archive_costs_no_forecast_and_is_caught_up(meteo, cli, diary):
    meteo.fail("/v1/archive", 500, {"error": True, "reason": "Internal"})
    cli.failure("weather", "sync", "--days", 100)
    assert (stored(diary.home, ago(-3)), stored(diary.home, ago(99))) == (CALM, {})
    meteo.faults.clear()
    cli("weather", "sync")
    assert stored(diary.home, ago(99)) == CALM


def test_a_town_is_found_by_its_region_behind_many_of_the_same_name(meteo, cli):
    assert "now Lhota, Zlin, Czechia (49.17, 17.60)" in cli("weather", "sync", "--place", "Lhota, Zlin")
    assert cli("weather", "sync", "--place", "Lhota").count("use --place=") == 4
