import os
import re
import signal
import subprocess
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from random import Random

import httpx2
import pytest

from diary.access.caller import CODING, OWNER
from diary.errors import BadInput
from diary.health import days, medication, treatment_response
from diary.health.migraine import forecast
from diary.journal import attachments, listing
from diary.memory import record
from diary.store import sqlite3
from diary.web import demo
from diary.web.demo import life
from diary.web.pages import PageRoute
from diary.web.request import SECTIONS
from tests.health.support import TODAY, ago
from tests.support import RECALL, Clock
from tests.support.http import serving
from tests.support.web import serious_faults, signed_in, small_targets, tab

pytestmark = pytest.mark.slow

PAGES = [
    "/review",
    "/timeline?month=2026-02",
    "/gallery",
    *(f"/year?by={by}" for by in ("entries", "mood", "sleep", "migraine")),
    *(f"/health{path}" for path in ("", "/trends", "/migraine", "/cycle", "/insights", "/report")),
]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with closing(demo.open_filled(folder, Clock())) as home, demo.forecasting(home) as issues:
        for issue in issues:
            issue.result()
    with serving(folder, Clock()) as site:
        site.app.state.demo = True
        yield site


def test_the_year_has_something_of_everything(filled):
    home = filled.home
    written = listing.count_by_day(home, OWNER, listing.Selection(since=ago(364)))
    assert 200 < len(written) < 340 and max(written) == TODAY
    assert 0 < listing.count(home, CODING, listing.Selection()) < len(written) / 2
    assert listing.count_by_scope(home, OWNER)[life.SCOPE] > 10
    assert listing.on_this_day(home, OWNER, TODAY, None, 10, 0).total >= 2
    pictures = attachments.of_entries(home, OWNER, range(1000))
    assert [one.kind for some in pictures.values() for one in some if one.caption] == ["image"] * 5
    assert min(scored.days for scored in forecast.track_record(home, OWNER, TODAY)) >= forecast.ENOUGH_SCORED
    with home.db.read() as conn:
        assert {memory.status for memory in record.where(conn)} == {"active", "candidate", "superseded"}
    year = days.on(home, OWNER, [ago(n) for n in range(365)])
    measured = [(day, night) for day in year if (night := days.of(day))]
    assert 330 < len(measured) < 365
    for day, night in measured:
        asleep = sum((stage.end - stage.start for stage in night.stages if stage.level != "awake"), timedelta())
        assert asleep == timedelta(minutes=day.values["sleep"])


def test_it_has_doses_a_preventive_and_a_month_near_a_limit(filled):
    february = medication.month_of(filled.home, OWNER, ago(10))
    assert [(use.name, use.days) for use in february.near] == [("multiple", 9)] and not february.overuse
    (preventive,) = treatment_response.of_all(filled.home, OWNER)
    assert preventive.current and all(step.change for step in preventive.comparisons)
    with signed_in(filled) as owner:
        assert "Class of feverfew" in owner.read("/health/migraine")
        assert 'name="medication" value="sumatriptan 50 mg"' in owner.read("/")


@pytest.mark.parametrize("today", [date(2028, 2, 29), date(2029, 2, 28), date(2027, 1, 1), date(2026, 10, 25)])
def test_any_day_gives_the_same_year_twice_and_nothing_from_the_future(today):
    now = datetime(today.year, today.month, today.day, 0, 5, tzinfo=UTC)

    def drafts():
        chance, text = Random(demo.SEED), life.words()
        lived = [day for day in life.days(today, chance) if day.ago >= 0]
        return [*life.earlier_years(now, text), *life.entries(lived, now, text, chance)]

    assert drafts() == drafts()
    assert max(draft.at for draft in drafts()) == now


def test_it_never_fills_a_folder_that_is_in_use(diary, folder):
    with pytest.raises(BadInput, match="not empty"):
        demo.open_filled(folder)
    assert listing.count(diary.home, OWNER, listing.Selection()) == 0


def test_every_page_says_that_it_is_invented(filled):
    with signed_in(filled) as owner:
        for path in PAGES:
            assert "everything here is invented" in owner.read(path)


@pytest.mark.parametrize(
    ("width", "scheme", "paths"), [(320, "light", [PAGES[1], *PAGES[4:]]), (1200, "dark", PAGES[2:7:2])]
)
def test_full_pages_fit_the_screen_and_axe_finds_nothing_serious(filled, browser, width, scheme, paths):
    with tab(browser, filled, viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        for path in paths:
            page.goto(f"{filled.url}/app{path}")
            assert serious_faults(page) == [], path
            page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") == width, path


def test_a_phone_has_the_main_places_under_the_thumb_and_no_small_target(filled, browser):
    routes = [route for route in filled.app.routes if isinstance(route, PageRoute) and "GET" in route.methods]
    paths = [route.path.format(id=1, day="today") for route in routes if ":" not in route.path]
    paths += ["/app/search?q=river", "/app/timeline?month=2026-02", "/app/sign-in"]
    with tab(browser, filled, viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True) as page:
        page.get_by_role("button", name="More").tap()
        places = page.get_by_role("navigation", name="Sections").get_by_role("link").all()
        assert len(places) == len(SECTIONS) and min(place.bounding_box()["y"] for place in places) > 740 / 2
        faults = {"More": small_targets(page)}
        for path in paths:
            if page.request.head(filled.url + path).headers["content-type"].startswith("text/html"):
                page.goto(filled.url + path)
                page.evaluate("document.querySelectorAll('details').forEach(one => { one.name = ''; one.open = true })")
                faults[path] = small_targets(page)
        assert len(faults) > 35 and not any(faults.values()), str({path: it for path, it in faults.items() if it})


def test_the_report_is_styled_under_the_policy_and_prints_on_one_page(filled, browser):
    with tab(browser, filled) as page:
        response = page.goto(f"{filled.url}/app/health/report?months=12")
        assert "unsafe-inline" not in response.headers["content-security-policy"]
        assert page.locator("rect.ill").first.evaluate("rect => getComputedStyle(rect).fill") == "rgb(74, 58, 140)"
        page.emulate_media(media="print")
        assert page.locator("nav").is_hidden() and page.get_by_text("everything here is invented").is_visible()
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


def test_the_command_signs_in_leaves_the_real_diary_alone_and_clears_up(diary, folder, tmp_path):
    diary.write("My own words")
    scratch, opened = tmp_path / "scratch space", tmp_path / "opened"
    scratch.mkdir()
    env = os.environ | {"TMPDIR": str(scratch), "BROWSER": f"sh -c 'echo \"$0\" > {opened}' %s"}
    with subprocess.Popen([RECALL, "demo"], env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            link = run.stdout.readline().strip()
            with httpx2.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
                today = client.get(link).text
            assert "everything here is invented" in today and "Sign out" in today and "My own words" not in today
            (home,) = scratch.iterdir()
            assert not (home / "models").exists()
        finally:
            run.send_signal(signal.SIGINT)
            errors = run.communicate(timeout=60)[1]
    assert (run.returncode, list(scratch.iterdir())) == (0, []) and "Traceback" not in errors
    assert opened.read_text().strip() == link
    with closing(sqlite3.connect(folder / "recall.db")) as real:
        assert real.execute("SELECT content FROM entries").fetchall() == [("My own words",)]
