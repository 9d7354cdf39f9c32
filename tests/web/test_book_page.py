from diary.access.caller import OWNER
from diary.journal import entries
from tests.support.books import readable
from tests.support.web import serious_faults, tab


def test_the_button_downloads_the_book_of_the_chosen_days(browser, site):
    for day in ("2026-02-01", "2026-03-01"):
        entries.write(site.home, OWNER, f"Written on {day}.", source="test", date=day)
    with tab(browser, site, viewport={"width": 360, "height": 740}) as page:
        page.get_by_role("link", name="Book", exact=True).click()
        page.get_by_label("From").fill("2026-02-15")
        assert serious_faults(page) == []
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the PDF").click()
        text = readable(download.value.path().read_bytes())
    assert "Written on 2026-03-01." in text and "2026-02-01" not in text
