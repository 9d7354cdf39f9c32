from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from tests.support import OWNER, configure
from tests.support.http import PASSPHRASE, running

MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script>'


@pytest.fixture(scope="module")
def callback():
    """The client's end, on another origin. It takes only GET, so a passphrase posted on to it would fail."""
    with running(Starlette(routes=[Route("/back", lambda _: PlainTextResponse("Back at the app"))])) as url:
        yield f"{url}/back"


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 320, "height": 640}) as context:
        yield context.new_page()


def arrival(page):
    expect(page.get_by_text("Back at the app")).to_be_visible(timeout=60_000)
    return dict(parse_qsl(urlsplit(page.url).query))


def test_the_owner_mistypes_then_logs_in_under_a_prefix(folder, shared, page, callback):
    base = f"{shared.url}/recall"
    configure(folder, oAuthBaseUrl=base, mcpProxies=[{"prefix": "notes", "target": f"{shared.url}/health"}])
    login, complaints = shared.register(client_name=MARKUP, redirect_uris=[callback]), []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(f"{base}/oauth/authorize?{urlencode(login.parameters(state=MARKUP, resource=f'{base}/notes'))}")
    assert page.get_by_role("heading").inner_text() == f"Connect {MARKUP}?"
    assert (page.locator("img, script").count(), complaints) == (0, [])
    assert page.locator("dd").all_inner_texts()[1].split("\n") == ["An app on this device", callback]
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for passphrase in ("mistyped", PASSPHRASE):
        page.get_by_label("Passphrase").fill(passphrase)
        page.get_by_label("Guardian secret").fill(OWNER)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        if passphrase != PASSPHRASE:
            assert "is wrong" in page.get_by_role("alert").inner_text()
    back = arrival(page)
    assert (back["state"], back["iss"]) == (MARKUP, base)
    assert shared.status("GET", "/notes", login.redeem(back["code"]).json()["access_token"]) == 200


def test_the_page_names_the_host_follows_the_theme_and_can_be_cancelled(oauth, page, callback):
    login = oauth.register(redirect_uris=["https://claude.ai/api/mcp/auth_callback", callback])
    response = page.goto(f"{oauth.url}/authorize?{urlencode(login.parameters())}")
    assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
    assert page.locator("dd strong").all_inner_texts() == ["Your diary", "claude.ai"]
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    page.goto(f"{oauth.url}/authorize?{urlencode(login.parameters(redirect_uri=callback))}")
    page.get_by_role("button", name="Cancel").click()
    assert arrival(page) == {"error": "access_denied", "state": "a b&c", "iss": oauth.url}
