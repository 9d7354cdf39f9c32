from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diary.health import days
from diary.health.cycles import Cycles
from diary.health.days import HealthDay, Usual
from diary.health.trends import Trend
from diary.views import charts
from diary.views.charts import Days, Scale
from tests.health.support import TODAY, ago


def night(start, end, *stages, day=TODAY):
    timeline = [{"time": time, "level": level, "seconds": 60 * minutes} for time, level, minutes in stages]
    return read({"start": start, "end": end, "timeline": timeline}, day)


def read(body, day=TODAY):
    return days.of(HealthDay(day, {}, {}, {"sleep": body}, None, [], []))


@given(st.lists(st.floats(-1e12, 1e12) | st.integers(-50, 20_000), min_size=1, max_size=6), st.booleans())
def test_a_scale_covers_its_values_with_a_few_distinct_ticks(values, minutes):
    scale = Scale.over(values, 100, minutes=minutes)
    slack = scale.step / 1000
    assert scale.low - slack <= min(values) <= max(values) <= scale.high + slack
    assert 2 <= len(scale.ticks) == len({tick.label for tick in scale.ticks}) <= 7
    assert (scale.ticks[0].at, scale.ticks[-1].at) == (100, 0)


@pytest.mark.parametrize(
    ("values", "options", "labels"),
    [
        ([350, 500], {"minutes": True}, "5h 6h 7h 8h 9h"),
        ([0, 12_400], {}, "0 5k 10k 15k"),
        ([1, 2], {}, "1 2"),
        ([0, 0], {}, "0 1"),
        ([-0.4, 0.3], {}, "−0.4 −0.2 0 0.2 0.4"),
        ([1012.5, 1013], {"least": 20}, "1000 1005 1010 1015 1020 1025"),
    ],
)
def test_ticks_are_round(values, options, labels):
    assert [tick.label for tick in Scale.over(values, 100, **options).ticks] == labels.split()


def test_a_line_breaks_at_a_gap_and_a_lone_day_still_shows():
    values = {ago(9): 60, ago(8): 62, ago(5): 68, ago(2): 64, ago(1): 60}
    usual = {ago(5): Usual(63, 3), ago(4): Usual(63, 3)}
    chart = charts.trend_chart(Trend("resting_hr", values, usual), Days(ago(9), TODAY), TODAY)
    assert chart.line == "M5 120L15 90M75 60L85 120"
    assert chart.band == "M45 30L55 30L55 120L45 120Z"
    assert chart.gaps == [(20, 20), (50, 20)]
    assert [(point.x, point.y, point.side) for point in chart.points if point.alone] == [(45, 0, 1)]


def test_a_years_mean_line_does_not_bridge_a_gap():
    values = {ago(n): 1000.0 * n for n in (1, 2, 20, 21)}
    chart = charts.trend_chart(Trend("steps", values, {}), Days(ago(199), TODAY), TODAY)
    high, low = chart.scale.y(20_500), chart.scale.y(1_500)
    assert chart.smoothed == f"M89.25 {high:g}L89.75 {high:g}M98.75 {low:g}L99.25 {low:g}"
    assert chart.scale.low == 0


def test_stages_sit_at_their_times_and_a_break_in_the_night_stays_open():
    stages = [("2026-03-04T23:00+01:00", "light", 120), ("2026-03-05T01:00+01:00", "deep", 60)]
    stages += [("2026-03-05T05:00+01:00", "rem", 999), ("2026-03-05T03:00+01:00", "unspecified", 5)]
    chart = charts.stages(night("2026-03-04T23:00+01:00", "2026-03-05T07:00+01:00", *stages))
    assert [row.label for row in chart.rows] == ["REM", "Light", "Deep"]
    assert [(block.x, block.width, block.y) for block in chart.blocks] == [(0, 25, 54), (25, 12.5, 90), (75, 25, 18)]
    assert chart.steps == "M25 54V90"


def test_the_hours_follow_the_clocks_when_they_change():
    stages = ("2026-03-29T00:00+01:00", "light", 120), ("2026-03-29T03:00+02:00", "deep", 120)
    chart = charts.stages(night("2026-03-29T00:00+01:00", "2026-03-29T05:00+02:00", *stages, day=date(2026, 3, 29)))
    assert [(tick.at, tick.label) for tick in chart.ticks] == [(25, "01:00"), (50, "03:00"), (75, "04:00")]


def test_nights_share_one_clock():
    late = days.Night(datetime(2026, 3, 5, 1), datetime(2026, 3, 5, 7, 30), [])
    early = days.Night(datetime(2026, 3, 3, 22), datetime(2026, 3, 4, 6), [])
    bars, _ = charts.sleep_hours({TODAY: late, ago(1): early})
    assert bars == {TODAY: (30, 65), ago(1): (0, 80)}


@pytest.mark.parametrize(
    "body",
    [
        None,
        "asleep",
        [],
        {"naps": []},
        {"start": 1, "end": 2},
        {"start": "2026-03-05T07:00", "end": "2026-03-05T07:00"},
        {"start": "2026-03-04T23:00", "end": "2026-03-05T07:00+01:00"},
        {"start": "0001-01-01T00:00", "end": "2026-03-05T07:00"},
    ],
)
def test_a_night_of_another_form_is_passed_over(body):
    assert read(body) is None


def test_a_bad_stage_costs_only_itself():
    good = {"time": "2026-03-05T01:00", "level": "deep", "seconds": 60}
    timeline = [7, {}, good | {"seconds": 1e99}, good | {"seconds": "60"}, good | {"time": "2026-03-05T01:00Z"}, good]
    assert len(read({"start": "2026-03-05T00:00", "end": "2026-03-05T07:00", "timeline": timeline}).stages) == 1


def test_cycles_line_up_at_their_first_days():
    rows, _ = charts.cycle_bars(Cycles.of([ago(159), ago(39), ago(9)], TODAY), {ago(38): True, ago(37): False})
    assert [(row.days, row.running, row.hides) for row in rows] == [(10, True, 0), (30, False, 0), (120, False, 3)]
    assert [row.width for row in rows] == pytest.approx([1000 / 63, 3000 / 63, 100], abs=0.001)
    assert rows[1].migraines == {2: pytest.approx(150 / 63, abs=0.001)}
    assert [bool(row.expected) for row in rows] == [True, False, False]
