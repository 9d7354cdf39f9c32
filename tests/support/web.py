"""The pages, for a plain HTTP client and for Chromium. Import the fixtures that a test needs."""

import base64
import io
import re
from contextlib import contextmanager
from html import unescape
from urllib.parse import urlsplit

import httpx2
import pytest
from playwright.sync_api import sync_playwright

from diary.access import web_sessions
from diary.journal import attachments
from tests.support import CLIENTS, program
from tests.support.http import PASSPHRASE

MARKUP = "\"'></textarea></title><img src=x onerror=alert(1)><script>alert(2)</script>"
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAP///wAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==")


class Reader(httpx2.Client):
    """A browser without script. Paths are below /app, and redirects are followed."""

    def __init__(self, site):
        prefix = urlsplit(site.home.config.o_auth_base_url or "").path
        # It speaks plain HTTP, and loading the certificates would take longer than most tests.
        options = {"follow_redirects": True, "trust_env": False, "verify": False, "timeout": 60}
        super().__init__(base_url=f"{site.url}{prefix}/app", **options)
        self.site = site

    def sign_in(self, secret="", passphrase=PASSPHRASE, **fields):
        fields = {"csrf": token_in(self.get("/sign-in")), "passphrase": passphrase, "secret": secret} | fields
        return self.post("/sign-in", data=fields)

    def read(self, path, **query):
        """The HTML of a page that must open."""
        response = self.get(path, params=query or None)
        assert response.status_code == 200 and "/sign-in" not in response.url.path, words(response.text)
        return response.text

    def submit(self, path, /, **fields):
        return self.post(path, data={"csrf": token_in(self.get("/nothing"))} | fields)


@contextmanager
def signed_in(site, secret=None):
    """The owner by a one-time link, or with `secret` whoever holds it, by a key."""
    with Reader(site) as reader:
        if secret is None:
            response = reader.get("/enter", params={"token": web_sessions.invite(site.home.gate)})
        else:
            response = reader.sign_in(secret, site.key())
        assert response.status_code == 200, words(response.text)
        yield reader


def attach(home, entry_id, name, content=PIXEL):
    sha256, size = attachments.keep(home, io.BytesIO(content))
    with home.db.write() as conn:
        return attachments.add(conn, entry_id, name, sha256, size)


def token_in(response):
    found = re.search(r'name="csrf" value="(\w+)"', response.text)
    return found[1] if found else ""


def words(html):
    """What a page says, without its markup."""
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium-headless-shell"))


@contextmanager
def tab(browser, site=None, **options):
    """A page, signed in to `site` as the owner. A dialog, a script error or a breach of the CSP fails the test."""
    if site:
        options.setdefault("timezone_id", str(site.home.now().tzinfo))
    with browser.new_context(**options) as context:
        context.set_default_timeout(60_000)
        page, complaints = context.new_page(), []
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and complaints.append(line.text))
        if site:
            page.goto(f"{site.url}/app/enter?token={web_sessions.invite(site.home.gate)}")
        yield page
        assert not complaints, complaints


def serious_faults(page):
    """What axe-core finds serious or critical on the open page."""
    program("node")
    page.evaluate((CLIENTS / "node_modules/axe-core/axe.min.js").read_text())
    found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']}).then(all => all.violations)")
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    return [(fault["id"], node["html"], node["failureSummary"]) for fault in serious for node in fault["nodes"]]


def small_targets(page):
    """The shown links and controls under 44 pixels either way, but for links within a writer's own text."""
    return page.locator("a[href]:not(.prose a), button, summary, select, textarea, input:enabled").evaluate_all(
        """all => all.filter(each => each.checkVisibility({visibilityProperty: true}) && !each.matches(".unseen"))
            .map(each => [each, (each.matches("input") && each.closest("label") || each).getBoundingClientRect()])
            .filter(([, box]) => Math.min(box.width, box.height) < 43.99)
            .map(([each, box]) => `${Math.round(box.width)}x${Math.round(box.height)} ${each.outerHTML.slice(0, 90)}`)
        """
    )
