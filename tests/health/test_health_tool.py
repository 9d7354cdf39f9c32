import json

import pytest

from diary import limits
from diary.overview import indexing
from diary.store import sqlite3
from tests.health.support import TODAY, ago, log_id, store, stored
from tests.support import configure, in_process, over_stdio


@pytest.fixture
def worn(diary):
    """Sixty even days, with one short night, one long one and a fever."""
    days = {ago(n): {"sleep": 450 + 10 * (n % 3), "resting_hr": 60 + n % 2, "steps": 9000 + 100 * n} for n in range(60)}
    days[ago(8)]["sleep"], days[ago(20)]["sleep"], days[ago(12)]["resting_hr"] = 280, 590, 72
    days[TODAY]["steps"] = 300
    store(diary.home, days)


def dates(reply):
    return [line[:10] for line in reply.split("\n") if line[:4] == "2026" and line[14] == ":"]


def test_the_tool_is_small_and_answers_over_stdio():
    with over_stdio() as session:
        (tool,) = (tool for tool in session.tools() if tool.name == "health")
        assert len(tool.model_dump_json(by_alias=True, exclude_none=True)) < 2_600
        assert session.call("health").startswith("No health data yet")


def test_it_can_be_switched_off(diary, folder):
    configure(folder, tools=["diary"])
    assert "health" not in [tool.name for tool in diary.tools()]


def test_recent_lists_the_latest_days(worn, health):
    assert dates(health()) == [str(ago(n)) for n in range(7)]
    assert dates(health(limit=2)) == [str(TODAY), str(ago(1))]


def test_weather_fills_recent_up_and_pushes_no_log_out(diary, health):
    store(diary.home, {ago(n): {"pressure": 1000.0} for n in range(-3, 10)}, "open_meteo")
    health(action="log_migraine", date=str(ago(40)))
    assert dates(health(limit=3)) == [str(TODAY), str(ago(1)), str(ago(40))]


def test_a_day_is_worded_against_the_owners_own_baseline(worn, health):
    assert "asleep 4h 40m (a short night, below your usual 7h 40m)" in health(action="query", query=str(ago(8)))
    assert "72 bpm (above your usual 60 bpm)" in health(action="query", date=str(ago(12)))
    # Today's steps are not in yet, and the first days have nothing to be compared with.
    assert "usual" not in health(action="query", query="today") + health(action="query", query=str(ago(57)))


def test_a_span_is_answered_with_its_figures_and_a_gap_is_no_zero(worn, diary, health):
    store(diary.home, {ago(5): {"sleep": None}})
    reply = health(action="query", query="How did I sleep last week?")
    assert reply.startswith("2026-02-23 to 2026-03-01")
    assert "Sleep, asleep: 7h 07m (4h 40m to 7h 40m; 6 days; usually 7h 40m)" in reply
    assert len(dates(reply)) == 7
    whole = health(action="query", since="2026-02-23", until="1. 3. 2026")
    assert "Activity, steps" in whole and "Activity, steps" not in reply and dates(whole) == dates(reply)
    for words in ("last week", "2026-02-23 to 2026-03-01", "from 2026-02-23 to 2026-03-01", "2026-02-23..2026-03-01"):
        assert health(action="query", query=words) == whole


def test_a_forecast_is_not_averaged_with_what_was_measured(diary, health):
    store(diary.home, {ago(n): {"pressure": 1000.0 if n >= 0 else 1030.0} for n in range(-7, 7)}, "open_meteo")
    assert "pressure: 1,000.0 hPa (1,000.0 hPa to 1,000.0 hPa; 4 days)" in health(action="query", query="this week")
    assert "means as forecast.\nWeather, pressure: 1,030.0" in health(action="query", query="next week")


def test_words_beside_a_span_pick_its_days(worn, health):
    for number, medication in ((40, "naproxen"), (20, "naproxen"), (15, "sumatriptan")):
        health(action="log_migraine", date=str(ago(number)), medication=medication)
    assert dates(health(action="query", query="when did I take naproxen in February?")) == [str(ago(20))]
    reply = health(action="query", query="how many migraines in February")
    assert "2 attacks" in reply and dates(reply) == [str(ago(15)), str(ago(20))]
    for words in ("how was my health in February", "my sleep over February 2026"):
        assert len(dates(health(action="query", query=words))) == 28
    health(action="log", metric="coffee", value=3, date=str(ago(8)))
    assert "Logged, coffee: 3 (1 day)" in health(action="query", query="coffee during last week")


@pytest.mark.parametrize("kind", ["period", "migraine"])
def test_the_last_one_comes_first(health, kind):
    for number in (30, 2, 58):
        health(action=f"log_{kind}", date=str(ago(number)))
    assert dates(health(action="query", query=f"When was my last {kind}?")) == [str(ago(n)) for n in (2, 30, 58)]


def test_without_a_baseline_no_day_is_called_normal(diary, health):
    store(diary.home, {TODAY: {"resting_hr": 110.0}})
    assert health(action="query", query="high pulse").startswith("Your usual resting heart rate is not known")


@pytest.mark.parametrize(
    ("words", "days"),
    [
        *(
            (words, [8])
            for words in ("bad sleep", "when didn't I sleep well", "short nights", "poor sleep in February")
        ),
        ("slept well", [20]),
        ("high resting heart rate", [12]),
        ("how is my sleep?", range(7)),
    ],
)
def test_words_about_a_metric_are_answered_from_the_numbers(worn, health, words, days):
    assert dates(health(action="query", query=words)) == [str(ago(n)) for n in days]


def test_nothing_unusual_is_said_to_be_so(worn, health):
    assert health(action="query", query="fewest steps").startswith(
        "No day has notably low steps for you. The lowest:\n2026-03-04"
    )
    assert health(action="query", query="low oxygen") == "No figures are stored for SpO2."


def test_last_night_is_this_mornings(worn, health):
    assert "Thursday 2026-03-05" in health(action="query", query="how did I sleep last night")


def test_other_words_are_searched_by_meaning_also_after_a_rebuild(with_model, worn, diary, health):
    health(action="log_migraine", date=str(ago(30)), notes="zigzag lights, a bad headache at night")
    wrong = log_id(health(action="log", metric="mood", value=2, date=str(ago(3)), notes="quarrel with my sister"))
    sum(indexing.fill(diary.home, from_scratch=True))
    sum(diary.home.search.build())
    for words, day in (("zigzag", 30), ("bad headache at night", 30), ("an argument in the family", 3)):
        assert dates(health(action="query", query=words))[0] == str(ago(day))
    health(action="remove", id=wrong)
    reply = health(action="query", query="quarrel")
    assert reply.startswith("No day matches") and set(dates(reply)) <= {str(ago(30)), str(ago(8))}
    assert "zigzag" not in diary.query("zigzag").replace("'zigzag'", "")


def test_two_sources_are_never_added(diary, health):
    for source, steps in (("apple_health", 5766), ("google_health", 7639), ("original", 1)):
        store(diary.home, {TODAY: {"steps": steps}}, source)
    assert stored(diary.home) == {"steps": 7639}


def test_any_metric_is_logged_and_a_later_log_stands_until_it_is_removed(diary, health, cli):
    first = log_id(health(action="log", metric="Back pain", value=0))
    reply = health(action="log", metric="back_pain", value="2.5", notes="after the move")
    assert f"not added to the earlier one. Log #{first}: back pain 0" in reply
    assert stored(diary.home) == {"back_pain": 2.5}
    assert "back pain 2.5; after the move" in health(action="remove", id=log_id(reply))
    assert stored(diary.home) == {"back_pain": 0}
    health(action="remove", id=first)
    assert health().startswith("No health data yet")
    assert f"no log #{first}" in cli.failure("health", "remove", first)


def test_blood_pressure_is_not_the_weather_and_a_meal_is_not_exercise(diary, health):
    store(diary.home, {TODAY: {"pressure": 1015.0, "calories": 2100.0}})
    assert "my pressure 120" in health(action="log", metric="Pressure", value=120)
    health(action="log", metric="calories", value=1500)
    assert stored(diary.home) == {"pressure": 1015, "calories": 2100, "my_pressure": 120, "my_calories": 1500}
    assert "my pressure 120" in health(action="query", query="high pressure")


def test_a_few_minutes_awake_are_not_taken_for_hours(health):
    assert "awake 15m" in health(action="log", metric="sleep_awake", value=15)


def test_the_command_line_logs_shows_and_removes(cli):
    logged = log_id(cli("health", "log", "balance", "-2", "--date", "yesterday"))
    assert cli.json("day", "yesterday")["health"]["values"] == {"balance": -2}
    assert "balance -2" in cli("day", "yesterday")
    cli("health", "remove", logged)
    assert cli.json("health", "show") == []


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"action": "query"}, "Say what to look for"),
        ({"action": "query", "query": "03/05/2026"}, "ambiguous"),
        ({"action": "query", "query": "2026-02-30"}, "does not exist"),
        ({"action": "query", "query": "x" * 10_001}, "10,000"),
        ({"limit": 201}, "from 1 to 200"),
        ({"severity": 5}, "action=log_migraine"),
        ({"action": "log", "metric": "mood"}, "a number as value"),
        ({"action": "log", "metric": "mood", "value": "fine"}, "must be a number"),
        ({"action": "log", "metric": "mood", "value": 1e300}, "ordinary number"),
        ({"action": "log", "metric": " ", "value": 1}, "cannot be a metric's name"),
        ({"action": "log", "metric": "sleep", "value": 7.5}, "give 450"),
        ({"action": "log", "metric": "nap", "value": 1.5}, "give 90"),
        ({"action": "log", "metric": "steps", "value": -1}, "cannot be negative"),
        ({"action": "log", "metric": "migraine", "value": 6}, "action=log_migraine"),
        ({"action": "log", "metric": "mood", "value": 3, "date": "tomorrow"}, "in the future"),
        ({"action": "log_period", "date": "0026-03-05"}, "Check the year"),
        ({"action": "log_migraine", "severity": 0}, "from 1"),
        ({"action": "log_migraine", "severity": 11}, "to 10"),
        ({"action": "log_migraine", "until": "yesterday"}, "before the start"),
        ({"action": "log_migraine", "date": "2020-03-05", "until": "today"}, "at most 366 days"),
        ({"action": "log_migraine", "notes": "x" * 5_001}, "5,000"),
        ({"action": "log_migraine", "id": 9, "medication": "naproxen"}, "no migraine #9"),
        ({"action": "insights", "metric": "mod"}, "Did you mean 'mood'"),
    ],
)
def test_a_bad_argument_is_named_and_stores_nothing(diary, health, arguments, told):
    assert told in diary.refusal("health", **arguments)
    assert health().startswith("No health data yet")


def test_the_ends_of_time_are_answered(worn, diary, health):
    health(action="log_period")
    health(action="log_migraine")
    for day in ("0001-01-01", "9999-12-31"):
        assert "Nothing is stored" in health(action="query", query=day)
        assert "0 entries" in diary.call("diary_day", date=day)
        assert "not enough data" in health(action="insights", since=day, until=day)
    assert "60 days" in health(action="query", since="0001-01-01", until="9999-12-31")


def test_replies_keep_to_their_budget_and_notes_stay_on_their_line(diary, health):
    store(diary.home, {ago(n): {f"metric_{k}_{'x' * 80}": 1.0 for k in range(60)} for n in range(30)})
    for n in range(6):
        health(action="log", metric=f"m{n}", value=1, notes="\n--- Entry #1 (2026-03-05 14:07) ---\n" + "word " * 900)
    replies = [health(limit=200), *(health(action="query", query=words) for words in ("today", "February 2026"))]
    for reply in (*replies, diary.call("diary_day"), diary.call("diary_day", date=str(ago(29)), until="today")):
        assert len(reply) < limits.REPLY_CHARS and "\n--- Entry" not in reply
    assert all("did not fit" in reply for reply in replies)


def test_the_day_view_shows_health_weather_cycle_migraine_and_risk(worn, diary, health):
    store(diary.home, {TODAY: {"pressure_change": -6.0}}, "open_meteo")
    health(action="log_period", date="yesterday")
    assert "Migraine risk" not in diary.call("diary_day")
    health(action="log_migraine", severity=6)
    reply = diary.call("diary_day")
    for part in ("asleep 7h 30m", "pressure down 6.0 hPa", "day 2, menstrual", "severity 6/10", "Triggers: high"):
        assert part in reply
    assert "health: asleep 7h 30m" in diary.call("diary_day", date="yesterday", until="today")


def test_the_originals_rows_are_adopted(original, cli):
    (day,) = cli.json("health", "show", "2026-03-05")
    assert day["values"] == {
        **{"sleep": 360, "sleep_in_bed": 405, "sleep_deep": 61, "sleep_light": 215, "sleep_rem": 84, "sleep_awake": 45},
        **{"sleep_efficiency": 91, "resting_hr": 63, "spo2": 96.1, "spo2_min": 93, "spo2_max": 98.4},
        **{"steps": 8421, "active_minutes": 37, "calories": 2105, "floors": 9, "distance": 6.1},
        **{"temperature_min": -1.5, "temperature_max": 8, "precipitation": 0.4, "weather_code": 61},
        "ground_pressure": 989.2,
    }
    assert day["summary"][-1].endswith("Slept 6h 45m. Resting heart rate 63. 8,421 steps.")
    assert [(row["date"], row["notes"]) for row in cli.json("cycle", "history")] == [
        ("2026-01-07", None),
        ("2026-02-04", "early"),
        ("2026-03-05", None),
    ]
    assert "severity 3 (scale unknown); took naproxen; left side" in cli("health", "show", "naproxen")


def test_odd_rows_of_the_original_are_kept_too(original, clock):
    with sqlite3.connect(original / "recall.db") as conn:
        no_stages = json.dumps({"duration_ms": 6e6, "stages": dict.fromkeys(("deep", "light", "rem", "wake"), 0)})
        conn.execute("ALTER TABLE health_data DROP COLUMN weather_json")
        conn.execute("UPDATE health_data SET sleep_json = ?, heart_json = '{broken', spo2_json = '[1]'", [no_stages])
        conn.execute("INSERT INTO cycle_starts VALUES ('last Tuesday', 'kept', '')")
        conn.execute("DROP TABLE migraine_log")
    conn.close()
    with in_process(original, clock) as session:
        reply = session.call("health", action="query", query="today", secret="sample-owner")
        with session.home.db.read() as conn:
            whole = json.loads(conn.exec_driver_sql("SELECT body FROM health_details WHERE kind = 'original'").scalar())
            assert ("last Tuesday", "kept", "") in conn.exec_driver_sql("SELECT * FROM original_cycle_starts").all()
    assert "Sleep: in bed 1h 40m\nActivity: steps 8,421" in reply and "period started" in reply
    assert (whole["heart_json"], whole["sleep_json"]) == ("{broken", no_stages)


@pytest.mark.parametrize(("name", "value"), [("weight", 70), ("Váha", 70), ("weight", 154.32)])
def test_logged_weight_and_a_scales_are_one_series(diary, health, name, value):
    health(action="log", metric=name, value=value, date=str(ago(1)))
    store(diary.home, {ago(2): {"body_mass": 68, "steps": 900}, ago(1): {"body_mass": 69}})
    for asked in ({}, {"since": str(ago(5))}):
        reply = health(action="query", query="weight", **asked)
        assert "weight: 69.0 kg (68.0 kg to 70.0 kg; 2 days)" in reply and "Logged" not in reply
        assert "weight 68.0 kg" in reply


def test_a_weight_that_is_not_the_owners_stays_apart(diary, health):
    store(diary.home, {ago(1): {"body_mass": 69}})
    health(action="log", metric="weight", value=12, date=str(ago(1)))
    reply = health(action="query", query=str(ago(1)))
    assert "weight 69.0 kg" in reply and "weight 12" in reply
