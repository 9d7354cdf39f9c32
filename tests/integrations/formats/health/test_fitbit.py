import json

import pytest

from integrations.formats.health import reading
from tests.support import configure
from tests.support.importing import command, counts, imported, refusal, zipped
from tests.support.trackers import figures, import_text, reasons, remarks, shown, spans, written

NIGHT = {
    "logId": 11,
    "dateOfSleep": "2025-03-14",
    "startTime": "2025-03-13T23:00:00.000",
    "endTime": "2025-03-14T07:00:00.000",
    "minutesAsleep": 440,
    "levels": {
        "summary": {"deep": {"minutes": 80}},
        "data": [{"dateTime": "2025-03-13T23:00:00.000", "level": "wake", "seconds": 60}],
    },
}
NAP = {**NIGHT, "logId": 12, "startTime": "2025-03-14T14:00:00", "endTime": "2025-03-14T15:00:00", "minutesAsleep": 50}
SLEEPS = "sleep_id,minutes_asleep,start_utc_offset,sleep_start,end_utc_offset,sleep_end\n"
STEPS = "timestamp,steps,data source\n"
PULSES = "timestamp,beats per minute,data source\n"


def minutes(*pairs):
    return [{"dateTime": f"03/{moment[:2]}/25 {moment[3:]}:00", "value": value} for moment, value in pairs]


@pytest.fixture
def bring(tmp_path):
    return lambda files, *flags: imported(written(tmp_path / "export", files), *flags)


@pytest.mark.parametrize("root", ["MyFitbitData/Kim/", "Takeout/Fitbit/", "Takeout/Google Health/", ""])
def test_steps_are_in_utc_and_fall_on_the_profiles_days(bring, root):
    report = bring(
        {
            f"{root}Your Profile/Profile.csv": "full_name,timezone\nKim Canary,America/Chicago\n",
            f"{root}Global Export Data/steps-2025-03-01.json": minutes(("14 03:00", "10"), ("14 12:00", "20")),
            f"{root}Global Export Data/altitude-2025-03-01.json": minutes(("14 03:00", "10")),
            f"{root}Global Export Data/altitude-2025-04-01.json": [],
        }
    )
    assert figures() == {"2025-03-13": {"steps": 10}, "2025-03-14": {"steps": 20}}
    assert "altitude (2)" in remarks(report)
    assert "Canary" not in command("export", "-") + json.dumps(report)


def test_json_and_csv_and_phones_count_once_across_zips(tmp_path):
    rows = "2025-03-14T08:00:00Z,100,Sense\n2025-03-14T08:00:12.250Z,120,Phone Health Connect\n"
    rows += "2025-03-15T08:00:00Z,70,Sense\n2025-03-15T08:00:00Z,60,Phone\n2025-03-16T08:00:00Z,5,Phone\n"
    merged = {"Takeout/Fitbit/steps-2025-03-01.json": json.dumps(minutes(("14 08:00", "100"), ("17 08:00", "0")))}
    (tmp_path / "zips").mkdir()
    zipped(tmp_path / "zips/takeout-001.zip", merged)
    zipped(tmp_path / "zips/takeout-002.zip", merged | {"Takeout/Fitbit/steps_2025-03-01.csv": STEPS + rows})
    assert counts(imported(tmp_path / "zips")) == (3, 0, 0)
    assert figures() == {"2025-03-14": {"steps": 100}, "2025-03-15": {"steps": 70}, "2025-03-16": {"steps": 5}}
    assert counts(imported(tmp_path / "zips")) == (0, 3, 0)


def test_padding_is_not_data(bring):
    padding = {"dateTime": "03/15/25 00:00:00", "value": {"date": None, "value": 0.0, "error": 0.0}}
    real = {"dateTime": "03/14/25 00:00:00", "value": {"date": "03/14/25", "value": 58.4, "error": 6}}
    report = bring(
        {
            "resting_heart_rate-2024-03-16.json": [real, padding],
            "very_active_minutes-2025-03-01.json": minutes(("14 00:00", "10"), ("15 00:00", "0")),
            "moderately_active_minutes-2025-03-01.json": minutes(("14 00:00", "5"), ("15 00:00", "0")),
            "sedentary_minutes-2025-03-01.json": minutes(("15 00:00", "1440")),
            "steps_2025-03-01.csv": STEPS,
        }
    )
    assert counts(report) == (1, 0, 0)
    assert figures() == {"2025-03-14": {"resting_hr": 58.4, "active_minutes": 15}}


def test_a_night_counts_once_with_its_nap_and_score(bring):
    bring(
        {
            "sleep-2025-02-14.json": [NIGHT],
            "sleep-2025-03-14.json": [NAP, NIGHT],
            "UserSleeps_2025.csv": SLEEPS + "900,440,+01:00,2025-03-13 22:00:00+0000,+01:00,2025-03-14T06:00:00Z\n",
            "sleep_score.csv": "sleep_log_entry_id,timestamp,overall_score\n"
            "11,2025-03-13T23:59:00Z,81\n12,2025-03-14T15:00:00Z,40\n",
        }
    )
    assert figures() == {"2025-03-14": {"sleep": 440, "sleep_deep": 80, "nap": 50, "sleep_score": 81}}
    assert "Sleep: 23:00 to 07:00, asleep 7h 20m" in shown("2025-03-14")


def test_csv_sleep_has_its_own_offset_stages_and_score(bring):
    bring(
        {
            "UserSleeps_1.csv": SLEEPS + "9,400,+09:00,2025-03-13T14:00:00Z,+09:00,2025-03-13T21:30:00Z\n",
            "UserSleepStages_1.csv": "sleep_id,sleep_stage_type,sleep_stage_start,sleep_stage_end\n"
            + "9,DEEP,2025-03-13T14:00:00Z,2025-03-13T15:10:00Z\n" * 2,
            "UserSleepScores_1.csv": "sleep_id,score_utc_offset,score_time,overall_score\n"
            "9,+09:00,2025-03-13T21:30:00Z,77\n8,+09:00,2025-03-10T21:30:00Z,-1\n",
        }
    )
    assert figures() == {"2025-03-14": {"sleep": 400, "sleep_deep": 70, "sleep_score": 77}}
    assert "23:00 to 06:30" in shown("2025-03-14")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("renamed", [NIGHT], {"sleep": 440, "sleep_deep": 80}),
        ("renamed", minutes(("14 12:00", {"bpm": 70, "confidence": 2})), {"heart_rate": 70}),
        ("renamed", PULSES + "2025-03-14T00:00:00Z,61.0,App\n", {"resting_hr": 61}),
        ("daily_resting_heart_rate.csv", PULSES + "2025-03-13T19:00:00-05:00,61.0,App\n", {"resting_hr": 61}),
        ("renamed", STEPS + "2025-03-14T12:00:00Z,100,\n2025-03-14T12:00:12Z,90,\n", {"steps": 100}),
        ("renamed", STEPS + "2025-03-14T12:00:00Z,1,Kim's\n2025-03-14T12:01:00Z,2,KIM’S.\n", {"steps": 3}),
        ("renamed", PULSES + "2025-03-15T01:00:00Z,61.0,Sense\n", {"heart_rate": 61}),
        ("renamed", "timestamp,rmssd,nremhr,entropy\n2025-03-14T00:00:00,31.5,60,2\n", {"hrv": 31.5}),
        (
            "renamed",
            "Title\r\nTimestamp;Average_Value;Lower_Bound;Upper_Bound\r\n14.3.2025 0:00;96,5;93;\r\n",
            {"spo2": 96.5, "spo2_min": 93},
        ),
        (
            "Minute SpO2 - 2025.csv",
            "timestamp,value\n2025-03-15T01:00:00Z,95\n2025-03-15T01:01:00Z,50.0\n",
            {"spo2": 95},
        ),
    ],
)
def test_a_single_file_west_of_utc(tmp_path, folder, name, content, expected):
    configure(folder, timezone="America/Chicago")
    assert import_text(tmp_path, name, content)["formats"] == ["Fitbit"]
    assert figures() == {"2025-03-14": expected}


def test_a_series_that_lost_its_name_is_not_guessed(tmp_path):
    written(tmp_path, {"data.json": minutes(("14 12:00", "9"))})
    assert "begin the name" in refusal("import", tmp_path / "data.json")


def test_someones_own_table_is_not_taken_for_fitbits(tmp_path):
    assert import_text(tmp_path, "steps.csv", "date,steps\n2025-03-14,9000\n")["formats"] != ["Fitbit"]


def test_predicted_periods_are_left_out(bring):
    rows = "2025-03-01,2025-03-05,MANUAL\n2025-03-29,2025-04-02,PREDICTED\n,,\n2099-01-01,,MANUAL\n"
    report = bring({"cycles.csv": "period_start_date,period_end_date,period_source\n" + rows})
    assert spans("period") == [("2025-03-01", "2025-03-05")]
    assert "in the future" in reasons(report)[0]


@pytest.mark.parametrize(
    "bad",
    [
        "null",
        '"text"',
        '{"logId": 5, "startTime": }',
        pytest.param('{"logId": ' + "[" * 50_000 + "}", id="deep"),
        *(
            json.dumps(NAP | change)
            for change in (
                {"endTime": "later"},
                {"endTime": "9999-12-31T23:59:59"},
                {"startTime": None},
                {"dateOfSleep": 5},
                {"minutesAsleep": [1]},
                {"minutesAsleep": "5\0"},
                {"minutesAsleep": float("inf")},
                {"minutesAsleep": -1},
                {"levels": "deep"},
            )
        ),
    ],
)
def test_a_bad_item_costs_only_itself(tmp_path, bad):
    report = import_text(tmp_path, "sleep.json", f"[{json.dumps(NAP)}, {bad}, {json.dumps(NIGHT)}]")
    (problem,) = reasons(report)
    assert problem.startswith("sleep.json, item 2: ")
    assert figures() == {"2025-03-14": {"sleep": 440, "sleep_deep": 80, "nap": 50}}


@pytest.mark.parametrize("cut", [1, 9])
def test_a_long_file_cut_short_gives_what_it_has_and_says_so(tmp_path, monkeypatch, cut):
    monkeypatch.setattr(reading, "ITEM_CHARS", 130)
    text = json.dumps(minutes(*((f"14 12:{minute:02}", "1") for minute in range(60))))
    (problem,) = reasons(import_text(tmp_path, "steps-2025-03-01.json", "\ufeff" + text[:-cut]))
    assert "cut short" in problem
    assert figures() == {"2025-03-14": {"steps": 60 if cut == 1 else 59}}


def test_a_bad_file_stops_no_other(bring):
    report = bring({"sleep-2025-02-01.json": "<html>", "sleep-2025-03-01.json": [NIGHT]})
    assert reasons(report) == ["sleep-2025-02-01.json: It does not hold a JSON list."]
    assert list(figures()) == ["2025-03-14"]
