import re
from datetime import date

import pytest

from diary.access.caller import OWNER
from diary.health import logbook, migraine_log
from diary.journal import entries
from diary.overview import day
from diary.store.database import driver
from tests.health.support import TODAY, ago, store
from tests.support.web import tab, words


def pixels(html):
    """Each day's class, mark and words."""
    found = re.findall(
        r'<a class="pixel ([\w-]+)" href="/app/day/([\d-]+)"[^>]*><span[^>]*>(.*?)</span>(.*?)</a>', html
    )
    return {date.fromisoformat(day): (shade, mark, words(said).partition(": ")[2]) for shade, day, mark, said in found}


def write(site, day, times=1):
    return [entries.write(site.home, OWNER, "A word", source="test", date=str(day)).id for _ in range(times)]


def test_it_opens_on_the_twelve_months_up_to_this_one(owner):
    shown = pixels(owner.read("/year"))
    assert (min(shown), max(shown), len(shown)) == (date(2025, 4, 1), date(2026, 3, 31), 365)
    assert (shown[TODAY], shown[ago(-1)]) == (("shade-0", "", "no entries"), ("coming", "", ""))
    assert len(pixels(owner.read("/year", year=2024))) == 366


def test_entries_are_counted_without_the_trash(site, owner):
    write(site, ago(1))
    entries.trash(site.home, OWNER, write(site, ago(2), 3)[0])
    write(site, ago(3), 6)
    write(site, ago(-2))
    html = owner.read("/year")
    assert [pixels(html)[ago(n)] for n in (1, 2, 3, -2)] == [
        ("shade-2", "1", "1 entry"),
        ("shade-3", "2", "2 entries"),
        ("shade-5", "4+", "4 or more entries"),
        ("shade-2", "1", "1 entry"),
    ]
    assert "written on 4 days" in html


def test_the_owner_sees_a_scope_on_request(site, owner):
    entries.write(site.home, OWNER, "Apples", source="test", scope="orchard")
    assert "Nothing is written" in owner.read("/year")
    html = owner.read("/year", scope="orchard")
    assert "written on 1 day" in html and "/app/day/2026-03-05?scope=orchard" in html
    assert owner.get("/year", params={"scope": "orchad"}).status_code == 404


def test_counting_does_no_more_work_in_a_fuller_diary(site):
    def steps():
        counted = []
        with site.home.db.read() as conn:
            connection = driver(conn)
        connection.set_progress_handler(lambda: counted.append(1), 1)
        assert day.entries_by_day(site.home, OWNER, [TODAY], None) == {TODAY: day.MOST_COUNTED}
        connection.set_progress_handler(None, 1)
        return len(counted)

    write(site, TODAY, 5)
    few = steps()
    write(site, TODAY, 30)
    write(site, ago(1), 30)
    assert 0 < steps() <= few


def test_sleep_is_shaded_by_whole_hours_and_a_missing_night_is_not_a_short_one(site, owner):
    store(site.home, {ago(1): {"sleep": 0}, ago(2): {"sleep": 419}, ago(3): {"sleep": 420}, ago(4): {"sleep": 700}})
    shown = pixels(owner.read("/year", by="sleep"))
    assert [shown[ago(n)] for n in range(1, 6)] == [
        ("shade-1", "0", "0m asleep"),
        ("shade-3", "6", "6h 59m asleep"),
        ("shade-4", "7", "7h 00m asleep"),
        ("shade-5", "11", "11h 40m asleep"),
        ("shade-none", "", "not measured"),
    ]


@pytest.mark.parametrize(("moods", "shades"), [((1, 4, 5), "145"), ((1, 5, 10), "135"), ((-5, 0, 5), "135")])
def test_mood_is_shaded_on_the_scale_that_the_owner_uses(site, owner, moods, shades):
    for number, mood in enumerate(moods):
        logbook.metric(site.home, OWNER, "mood", mood, ago(number))
    shown = pixels(owner.read("/year", by="mood"))
    assert [shown[ago(n)][:2] for n in range(3)] == [(f"shade-{shades[n]}", str(moods[n])) for n in range(3)]


def test_migraine_tells_free_days_from_untracked_ones(site, owner):
    migraine_log.migraine(site.home, OWNER, when=str(ago(6)), until=str(ago(5)), severity=8)
    migraine_log.migraine(site.home, OWNER, when=str(ago(1)))
    logbook.mark(site.home, OWNER, "unknown", ago(3), ago(3))
    html = owner.read("/year", by="migraine")
    bad, free, unknown = "migraine, severity 8 of 10", "no migraine", "not tracked"
    assert [pixels(html)[ago(n)][2] for n in range(7, 0, -1)] == [unknown, bad, bad, free, unknown, free, "migraine"]
    assert "3 migraine days in 6 days tracked" in html


@pytest.mark.parametrize("query", [{"year": 0}, {"year": 9999}, {"year": "soon"}, {"by": "weather"}])
def test_a_year_or_colouring_that_does_not_exist_is_refused(owner, query):
    assert owner.get("/year", params=query).status_code == 400


def test_the_first_and_last_years_open(owner):
    for number in (1, 9998):
        for by in ("entries", "migraine"):
            assert len(pixels(owner.read("/year", year=number, by=by))) == 365


@pytest.mark.parametrize(("width", "above"), [(1200, "2026-02-28"), (375, "2026-03-24")])
def test_the_year_is_one_tab_stop_and_arrows_follow_its_layout(site, browser, width, above):
    with tab(browser, site, viewport={"width": width, "height": 800}) as page:
        page.goto(f"{site.url}/app/year")
        page.get_by_role("link", name="Migraine", exact=True).focus()
        reached = []
        for key in ("Tab", "ArrowLeft", "End", "ArrowUp", "Tab"):
            page.keyboard.press(key)
            reached.append(page.evaluate("document.activeElement.getAttribute('href') ?? ''").removeprefix("/app/day/"))
        assert reached[:4] == ["2026-03-05", "2026-03-04", "2026-03-31", above]
        assert not reached[4].startswith("20")
        box = page.get_by_role("link", name="Thursday 5 March 2026: no entries").bounding_box()
        assert min(box["width"], box["height"]) >= 24
