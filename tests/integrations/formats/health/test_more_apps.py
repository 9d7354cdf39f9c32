"""Flo, Garmin, Oura and Health Connect."""

import json

from tests.support.app_exports import FLO, GARMIN_DAYS, GARMIN_NIGHTS, OURA, OURA_TRENDS, health_connect
from tests.support.importing import counts, exported, imported, refusal, zipped
from tests.support.trackers import figures, import_text, reasons, remarks, spans, written


def twice(path, *flags):
    """The first report, after checking that a second import adds nothing."""
    report, again = imported(path, *flags), imported(path, *flags)
    assert (again["added"], again["updated"], report["skipped"]) == (0, 0, 0), reasons(report)
    return report


def texts():
    return [entry["content"] for entry in exported("entry")]


def test_flo_takes_only_what_was_logged(tmp_path):
    export = written(tmp_path / "flo", {"a.json": FLO, "res.txt": "2025-03-02\nPeriod\n\n2025-03-30\nPeriod\n"})
    said = remarks(twice(export))
    assert spans("period") == [("2025-03-02", "2025-03-05")]
    assert figures() == {
        "2025-03-02": {"menstrual_flow": 3, "cramps": 1},
        "2025-03-03": {"menstrual_flow": 1},
        "2025-03-12": {"body_mass": 61.3, "basal_temperature": 36.6},
        "2025-03-14": {"spotting": 1},
    }
    assert texts() == ["Stayed in."]
    for count in ("predicted periods (1)", "pregnancies (1)", "--intimate: sex (1)", "sport (1)"):
        assert count in said
    imported(export, "--intimate")
    assert figures()["2025-03-14"]["sex_protected"] == 1


def test_garmin_leaves_out_unworn_days_and_keeps_the_wearers_clock(tmp_path):
    day = {"calendarDate": "2025-03-10"}
    run = {"startTimeLocal": 1741647600000.0, "duration": 1_800_000.0}
    files = {
        "Aggregator/UDSFile_2025.json": GARMIN_DAYS,
        "Wellness/2025_1_sleepData.json": GARMIN_NIGHTS,
        "Wellness/2025_1_healthStatusData.json": [day | {"metrics": [{"type": "HRV", "value": 44.0}]}],
        "Wellness/1_userBioMetrics.json": [{"metaData": day}, {"metaData": day, "weight": {"weight": 68200.0}}],
        "Fitness/a_0_summarizedActivities.json": [{"summarizedActivitiesExport": [run]}],
        "User/user_profile.json": [{"date": "2020-01-01", "text": "No diary"}],
    }
    export = {f"DI_CONNECT/DI-Connect-{name}": json.dumps(items) for name, items in files.items()}
    said = remarks(twice(zipped(tmp_path / "g.zip", export)))
    assert figures() == {
        "2019-03-12": {"steps": 300},
        "2025-03-10": {"steps": 8200, "distance": 6.15, "calories": 2310, "resting_hr": 52, "hrv": 44}
        | {"sleep": 420, "sleep_deep": 60, "sleep_light": 270, "sleep_rem": 90, "sleep_awake": 30, "sleep_in_bed": 450}
        | {"sleep_score": 81, "nap": 20, "body_mass": 68.2, "workout_minutes": 30},
    }
    assert exported("measured")[-1]["details"]["sleep"]["start"] == "2025-03-09T23:00:00-05:00"
    assert "nights without the watch (2), days without the watch (1)" in said
    assert not texts()
    assert counts(import_text(tmp_path, "renamed", GARMIN_DAYS)) == (0, 2, 0)


def test_the_oura_export_tells_nights_from_naps_and_scores_apart(tmp_path):
    said = remarks(twice(zipped(tmp_path / "o.zip", OURA)))
    assert figures() == {
        "2025-03-13": {"sleep": 435, "nap": 25, "sleep_score": 80, "resting_hr": 54.5, "hrv": 41, "spo2": 96.5}
        | {"skin_temp_change": -0.25, "steps": 8200, "calories": 2300, "active_calories": 400, "active_minutes": 10}
    }
    assert texts() == ["Two glasses\n\nTags: alcohol"]
    assert "days without the ring (1)" in said
    assert "ringbatterylevel.csv (1)" in said


def test_ouras_trends_are_in_seconds_and_a_sheet_like_them_is_not_taken_for_them(tmp_path):
    assert "readiness_score (1)" in remarks(import_text(tmp_path, "renamed.csv", OURA_TRENDS))
    assert figures() == {
        "2025-03-13": {"sleep": 435, "sleep_in_bed": 480, "sleep_score": 80, "resting_hr": 57.5}
        | {"skin_temp_change": -0.25, "steps": 8200, "calories": 2300}
    }
    assert "Oura" not in import_text(tmp_path, "oura.csv", OURA_TRENDS.replace("26100", "7.25"))["formats"]


def test_health_connect_adds_no_two_apps_together(tmp_path):
    def span(first, last, app=1, **own):
        return app, f"{first}-05:00", f"{last}-05:00", own

    stages = [("10T00:00-05:00", "10T00:30-05:00", 1), ("10T00:30-05:00", "10T07:00-05:00", 4)]
    database = health_connect(
        tmp_path / "health_connect_export.db",
        steps=[
            span("10T09:00", "10T10:00", count=800),
            span("10T22:00", "10T23:00", count=200),
            span("10T09:00", "10T10:00", app=2, count=760),
            span("11T00:00", "11T23:59", app=2, count=0),
        ],
        total_calories_burned=[span("10T00:00", "10T23:59", energy=2_100_000.0)],
        sleep_session=[
            span("10T00:00", "10T07:00", stages=stages),
            span("09T23:30", "10T07:30", app=2),
            span("11T23:00", "12T02:00", app=2),
            span("12T03:00", "12T07:00", app=2),
        ],
        heart_rate=[span("10T08:00", "10T09:00", beats=[("10T08:00-05:00", 60), ("10T08:30-05:00", 80)])],
        weight=[(1, "10T21:00-05:00", {"weight": 68200.0})],
        menstruation_period=[span("02T00:00", "06T00:00")],
        sexual_activity=[(1, "10T21:00-05:00", {})],
        hydration=[span("10T09:00", "10T09:01", volume=0.3)],
    )
    before = database.read_bytes()
    said = remarks(twice(zipped(tmp_path / "Health Connect.zip", {database.name: before})))
    assert figures() == {
        "2025-03-10": {"steps": 1000, "calories": 2100, "body_mass": 68.2}
        | {"sleep": 390, "sleep_light": 390, "sleep_awake": 30, "sleep_in_bed": 420}
        | {"heart_rate": 70, "heart_rate_min": 60, "heart_rate_max": 80},
        "2025-03-12": {"sleep": 420, "sleep_in_bed": 420},
    }
    assert spans("period") == [("2025-03-02", "2025-03-05")]
    assert "--intimate: sex (1)" in said
    assert "hydration (1)" in said
    assert imported(database)["added"] == 0
    assert database.read_bytes() == before
    assert [path.name for path in tmp_path.glob("*.db*")] == [database.name]
    database.write_bytes(before[:9000])
    assert "damaged or cut short" in refusal("import", database)
