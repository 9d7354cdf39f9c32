import re

import pytest

from diary.access.caller import OWNER
from diary.health import logbook, measurements, migraine_log
from diary.health.logs import Log
from diary.health.migraine import forecast
from diary.health.sync import status
from diary.health.values import DayValues
from tests.health.support import TODAY, ago, store
from tests.support import configure
from tests.support.http import serving
from tests.support.web import MARKUP, signed_in, tab, words

PAGES = ["/health", "/health/trends", "/health/migraine", "/health/cycle", "/health/insights"]


def test_each_empty_page_says_how_to_begin(owner):
    hints = ["fitbit auth", "health log coffee", "No migraine is logged", "cycle import", "0 of the 28 days"]
    for path, hint in zip(PAGES, hints, strict=True):
        assert hint in owner.read(path) and "<figure" not in owner.read(path)
    response = owner.get("/health/report")
    assert response.status_code == 404 and "no report yet" in response.text


def test_it_opens_on_the_latest_night_beside_the_usual(site, owner):
    store(site.home, {ago(n): {"sleep": 450} for n in range(3, 12)})
    stage = {"time": "2026-03-03T01:00+01:00", "level": "deep", "seconds": 3600}
    night = {"start": "2026-03-03T00:30+01:00", "end": "2026-03-03T06:00+01:00", "timeline": [stage]}
    measurements.save(
        site.home, OWNER, [DayValues(ago(2), "watch", {"sleep": 310, "sleep_deep": 60}, {"sleep": night})]
    )
    said = words(owner.read("/health"))
    assert "Tue 3 March 2026 5h 10m asleep" in said and "From 00:30 to 06:00. Less than your usual 7h 30m" in said
    assert "Deep, 01:00 to 02:00" in said and "Deep sleep 1h 00m" in said
    assert "Not measured" in owner.read("/health", day=ago(1))
    assert "without a timeline" in owner.read("/health", day=ago(3))


def test_a_trend_counts_measured_days_only_and_not_todays_steps_so_far(site, owner):
    store(site.home, {ago(40): {"steps": 90_000}, ago(3): {"steps": 0}, ago(1): {"steps": 9_000}, TODAY: {"steps": 12}})
    assert "Mean 4,500, from 0 to 9,000, on 2 of 30 days" in words(owner.read("/health/trends"))
    assert "Mean 33,000, from 0 to 90,000, on 3 of 90 days" in words(owner.read("/health/trends", days=90))
    assert "90,000, on one day" in words(owner.read("/health/trends", until=ago(30)))


def test_every_metric_of_the_owners_can_be_reached(site, owner):
    store(site.home, {ago(1): {f"own_{n}": n for n in range(10)} | {"mood": 3, "spo2": 97, "weather_code": 3}})
    html = owner.read("/health/trends")
    assert re.findall("<h2>(.*?)</h2>", html) == ["Mood", *(f"Own {n}" for n in range(7))]
    assert re.findall(r'metric=(\w+)"', html) == ["spo2", "own_7", "own_8", "own_9"]
    assert re.findall("<h2>(.*?)</h2>", owner.read("/health/trends", metric="own_9")) == ["Own 9"]


def test_pressure_has_migraines_periods_and_falls_on_their_days(site, owner):
    store(site.home, {ago(n): {"pressure": 1010, "pressure_change": -6 if n == 9 else -5} for n in range(-7, 30)})
    migraine_log.migraine(site.home, OWNER, when=str(ago(8)), until=str(ago(7)))
    logbook.periods(site.home, OWNER, [(ago(20), None)], "owner")
    chart = re.search("<figure.*</figure>", owner.read("/health/migraine", days=30), re.S)[0]
    marks = re.findall(r'<svg x="([\d.]+)%"[^>]*><path class="c-(\w+)"', chart)
    days_ago = [(name, 29 - round(float(x) / 100 * 37 - 0.5)) for x, name in marks]
    assert days_ago == [("below", 9), ("migraine", 8), ("migraine", 7), ("period", 20)]


def test_the_forecast_is_the_tools_and_looking_issues_none(site, owner, clock):
    migraine_log.migraine(site.home, OWNER, when=str(ago(20)))
    store(site.home, {ago(-2): {"pressure_change": -11}})
    outlook, said = forecast.outlook(site.home, OWNER, TODAY), words(owner.read("/health/migraine"))
    assert re.findall(r"(\d+%) chance", said)[1:] == [f"{risk.percent}%" for risk in outlook.by_day.values()]
    assert f"Sat 7 Mar {outlook.ahead[1].percent}% chance near usual Triggers: high (pressure falls 11.0 hPa)" in said
    clock.advance(days=2)
    with signed_in(site) as later:
        assert "No forecast has been scored" in later.read("/health/migraine")
    forecast.issue(site.home, OWNER)
    clock.advance(days=2)
    with signed_in(site) as later:
        assert "Next day: too few days to judge, with 1 of the 30" in words(later.read("/health/migraine"))


@pytest.mark.parametrize(
    ("starts", "said"),
    [
        ((2,), "Day 3, menstrual phase Expect the next period around 1 April"),
        ((89, 61, 33), "The next period is 5 days late"),
        ((62,), "a period that was not logged. This is from a typical cycle"),
        ((400,), "too long ago to tell the phase"),
    ],
)
def test_the_cycle_says_no_more_than_the_log_can(site, owner, starts, said):
    logbook.periods(site.home, OWNER, [(ago(n), None) for n in starts], "owner")
    assert said in words(owner.read("/health/cycle"))


def test_a_tap_close_to_another_start_asks_which_counts(site, owner):
    logbook.periods(site.home, OWNER, [(ago(6), None)], "owner")
    said = words(owner.submit("/day/today/period").text)
    assert "Which start counts?" in said and "only 6 days apart" in said and "Day 7," in said
    said = words(owner.submit("/health/cycle/count", day=str(TODAY), counts="later").text)
    assert "Day 1," in said and "Which start counts?" not in said and "one period from 5 March 2026" in said
    assert owner.submit("/health/cycle/count", day=str(TODAY), counts="neither").status_code == 400


def test_an_insight_gives_both_means_and_their_days(site, owner):
    store(site.home, {ago(n): {"sleep": 400 + 90 * (ago(n).weekday() >= 5) + n % 2} for n in range(1, 71)})
    said = words(owner.read("/health/insights", about="sleep"))
    assert "1 finding in 70 days" in said and "With a weekend: 8h 10m , against 6h 40m" in said
    assert "20 days with, 50 without" in said


@pytest.mark.parametrize(
    "path",
    [
        "/health?day=tomorrow",
        "/health?day=0001-01-01",
        "/health/trends?days=31",
        "/health/migraine?until=someday",
        "/health/insights?about=nothing",
        "/health/report?months=13",
    ],
)
def test_a_bad_address_is_refused_in_words(owner, path):
    assert owner.get(path).status_code == 400


def test_the_earliest_days_open(site, owner):
    logbook.metric(site.home, OWNER, "sleep", 400, TODAY.replace(1900, 1, 1))
    assert "6h 40m asleep" in owner.read("/health")
    for path in ("/health/trends", "/health/migraine"):
        assert 'rel="prev"' not in owner.read(path, until="1900-01-01", days=365)


def test_links_keep_a_path_prefix(folder, clock):
    configure(folder, oAuthBaseUrl="http://localhost/diary")
    with serving(folder, clock) as site, signed_in(site) as owner:
        migraine_log.migraine(site.home, OWNER)
        logbook.metric(site.home, OWNER, "sleep", 400, TODAY)
        for path in [*PAGES, "/health/report", "/year"]:
            links = re.findall('href="(/[^"]*)', owner.read(path))
            assert links and all(link.startswith("/diary/app/") for link in links)


def test_script_text_in_every_field_stays_text(site, browser):
    home, now = site.home, site.home.now()
    migraine_log.migraine(home, OWNER, when=str(ago(3)), medication=MARKUP, notes=MARKUP)
    logbook.periods(home, OWNER, [(ago(9), MARKUP)], MARKUP)
    made = [
        Log("metric", ago(n), now, metric=name, value=n % 3, notes=MARKUP)
        for n in range(40)
        for name in ("mood", MARKUP)
    ]
    measurements.add(home, OWNER, made)
    stages = [{"time": "2026-03-05T01:00", "level": level, "seconds": 60} for level in (MARKUP, "deep")]
    night = {"start": "2026-03-05T00:00", "end": "2026-03-05T07:00", "timeline": stages}
    measurements.save(home, OWNER, [DayValues(TODAY, MARKUP, {"sleep": 400}, {"sleep": night, MARKUP: MARKUP})])
    status.record(home, OWNER, status.FITBIT, MARKUP)
    times_shown = {}
    with tab(browser, site) as page:
        for path in [*PAGES, "/health/report"]:
            assert page.goto(f"{site.url}/app{path}").ok
            assert page.locator("body img, body script").count() == 0
            times_shown[path] = page.text_content("body").count("</title><img src=x")
    # Each page has the failed sync, but for the report, which has the medication.
    assert list(times_shown.values()) == [1, 3, 4, 1, 4, 1]
