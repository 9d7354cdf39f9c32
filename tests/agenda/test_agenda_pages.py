"""The agenda's pages, in a browser without script."""

import re

import pytest

from tests.support.http import serving
from tests.support.web import MARKUP, browser, serious_faults, signed_in, tab, words  # noqa: F401


@pytest.fixture
def site(folder, clock, diary):
    with serving(folder, clock) as site:
        yield site


def test_an_item_is_added_ticked_skipped_and_cancelled_without_script(site, day, browser):  # noqa: F811
    with tab(browser, site, java_script_enabled=False, viewport={"width": 360, "height": 740}) as page:
        page.goto(f"{site.url}/app/agenda")
        page.get_by_text("Add a reminder").click()
        page.get_by_label("New reminder").fill("Choir")
        page.get_by_label("Time, if any").fill("18:00")
        page.get_by_label("Repeats").select_option("weekly")
        page.get_by_role("button", name="Add the reminder").click()
        page.get_by_role("button", name="Done: Choir, 12 Mar", pressed=False).click()
        page.get_by_role("button", name="Done: Choir, 12 Mar", pressed=True).wait_for()
        assert "2026-03-12 18:00 Choir (#1, weekly, done)" in day("agenda")
        page.get_by_role("button", name="Undo").click()
        page.get_by_role("link", name="Choir").first.click()
        page.get_by_role("button", name="Skip 19 March 2026").click()
        page.get_by_role("button", name="Cancel the series").click()
        page.get_by_role("button", name="Put it back").click()
        page.get_by_text("No longer cancelled.").wait_for()
    assert re.findall(r"\S+(?= 18:00 Choir \(#1, weekly\))", day("agenda")) == ["2026-03-05", "2026-03-12"]


def test_items_stay_text_on_pages_that_fit_a_phone(site, day, browser):  # noqa: F811
    day("remind", content=MARKUP + "x" * 100, date="yesterday")
    day("remind", content=MARKUP, repeat="FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1,2,3,4,5,6")
    with tab(browser, site, viewport={"width": 360, "height": 740}) as page:
        for path in ("/agenda", "/agenda/2", "/", "/calendar"):
            page.goto(f"{site.url}/app{path}")
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert "<img src=x" in page.inner_text("main"), path
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
            assert not serious_faults(page), path


def test_a_move_can_drop_the_time_and_the_feed_is_shown_once(site, day):
    day("remind", content="Dentist", date="Monday 8:40")
    with signed_in(site) as reader:
        reader.submit("/agenda/1/move", on="2026-03-10", time="", repeat="never")
        assert "Tue 2026-03-10 Dentist" in day("agenda")
        address = re.search(r"http\S+\.ics", reader.submit("/agenda/feed").text)[0]
        assert "Dentist" in site.get(address).text and address not in reader.read("/agenda")
        assert "feed is off" in words(reader.submit("/agenda/feed/revoke").text)
        assert site.get(address).status_code == 404
