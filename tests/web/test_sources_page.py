from tests.support import configure
from tests.support.http import serving
from tests.support.web import serious_faults, tab


def test_a_key_is_made_on_a_small_phone_and_everything_fits(folder, clock, browser):
    with serving(folder, clock) as site, tab(browser, site, viewport={"width": 360, "height": 740}) as page:
        page.goto(f"{site.url}/app/health")
        configure(folder, oAuthBaseUrl="https://diary.example.com")
        page.get_by_role("link", name="Sources", exact=True).click()
        page.get_by_role("button", name="Make a key").click()
        page.get_by_text("It is shown only now").wait_for()
        assert page.locator(".qr-code").count() == 2 and not serious_faults(page)
        assert len({link.bounding_box()["y"] for link in page.locator(".tabs a").all()}) == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 360
