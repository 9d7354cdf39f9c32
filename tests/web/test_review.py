from diary.access.caller import OWNER
from diary.facts import editing
from diary.journal import entries
from tests.support.web import serious_faults, tab, words


def live(site):
    for day, text in (("2025-02-03", "Skating with Nora <b>on</b> the lake."), ("2025-08-09", "Moved to Brno.")):
        entries.write(site.home, OWNER, text, source="test", date=day, tags="life")
    editing.set_fact(site.home, OWNER, "Nora", "job", "vet", date="2025-05")


def test_a_year_is_told_month_by_month(site, owner):
    live(site)
    html = owner.read("/review", year=2025)
    shown = words(html)
    for said in ("2 entries on 2 days", "Nora 1", "#life 2", "May Nora, job: vet", "9 Aug Moved to Brno."):
        assert said in shown
    assert "<b>" not in html and "March" not in shown
    assert "/app/review?year=2025" in owner.read("/year", year=2025)


def test_an_empty_or_impossible_year(owner):
    assert "Nothing is written in this year" in owner.read("/review", year=1)
    assert owner.get("/review", params={"year": 0}).status_code == 400


def test_it_fits_a_phone(site, browser):
    live(site)
    with tab(browser, site, viewport={"width": 360, "height": 740}) as page:
        page.goto(f"{site.url}/app/review?year=2025")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not serious_faults(page)
