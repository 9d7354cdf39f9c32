"""The installed app on a phone, with a network that fails in every way."""

import io
import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
from PIL import Image
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from diary.access import web_sessions
from diary.access.caller import OWNER as THE_OWNER
from diary.journal import attachments, calendar, entries
from diary.server.app import build_app, listen, server_of
from diary.store import database
from diary.web.routes import routes
from tests.support import CODING, OWNER, eventually, program
from tests.support.http import running
from tests.support.web import serious_faults, tab
from tests.web.test_delivery import logged, written
from tests.web.test_in_chromium import PHONE, composer, press, sign_in

ON_A_PHONE = {"viewport": PHONE, "is_mobile": True, "has_touch": True, "timezone_id": "Europe/Prague"}
STORED = """async () => {
    const texts = [JSON.stringify(localStorage)];
    for (const name of await caches.keys())
        for (const reply of await (await caches.open(name)).matchAll()) texts.push(await reply.text());
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const db = await done(indexedDB.open("recall:/app"));
    const items = await done(db.transaction("items").objectStore("items").getAll());
    return texts + JSON.stringify(items, (_, v) => v instanceof ArrayBuffer ? new TextDecoder().decode(v) : v);
}"""
SHARE = """async (bytes) => {
    const form = Object.assign(document.body.appendChild(document.createElement("form")), {
        method: "post", enctype: "multipart/form-data", action: "/app/share"});
    const field = (properties) => form.appendChild(Object.assign(document.createElement("input"), properties));
    field({name: "text", value: "Quinces"});
    field({name: "url", value: "https://example.org/quince"});
    const files = new DataTransfer();
    files.items.add(new File([new Uint8Array(bytes)], "quince.jpg", {type: "image/jpeg"}));
    field({name: "files", type: "file"}).files = files.files;
    form.submit();
}"""


def photo():
    Image.new("RGB", (40, 30), "olive").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


class Line:
    """The diary at an address that stays when its server stops, behind a proxy that may fail."""

    def __init__(self, home):
        self.home, self.port, self.server = home, 0, None
        self.fault = None

    def start(self):
        app, listener = build_app(self.home, routes()), listen("127.0.0.1", self.port)

        async def proxy(scope, receive, send):
            async def lose(_message):
                pass

            if self.fault == "down" and scope["type"] == "http":
                return await HTMLResponse("Bad Gateway", 502)(scope, receive, send)
            if self.fault == "loses replies" and scope.get("method") == "POST":
                await app(scope, receive, lose)
                return await HTMLResponse("Bad Gateway", 502)(scope, receive, send)
            return await app(scope, receive, send)

        self.port, self.server = listener.getsockname()[1], server_of(proxy)
        self.url = f"http://127.0.0.1:{self.port}"
        self.thread = threading.Thread(target=self.server.run, args=([listener],), daemon=True)
        self.thread.start()
        eventually(lambda: self.server.started)

    def stop(self):
        self.server.should_exit = True
        self.thread.join()


@pytest.fixture
def line(site):
    line = Line(site.home)
    line.start()
    yield line
    line.stop()


@contextmanager
def phone(browser, line):
    with tab(browser, line, **ON_A_PHONE) as page:
        installed(page)
        yield page


def installed(page):
    composer(page)
    eventually(lambda: page.evaluate("Boolean(navigator.serviceWorker.controller)"))


def waiting(page):
    return page.locator(".outbox li")


def write(page, text):
    composer(page).fill(text)
    page.get_by_role("button", name="Save", exact=True).tap()
    expect(waiting(page).last).to_contain_text(text)


@pytest.mark.parametrize("stopped", [False, True], ids=["no network", "server stopped"])
def test_an_entry_with_a_photo_outlasts_the_browser_and_arrives_once(browser, line, clock, tmp_path, stopped):
    @contextmanager
    def launched(**options):
        options |= ON_A_PHONE | {"executable_path": program("chromium-headless-shell")}
        with browser.browser_type.launch_persistent_context(tmp_path / "phone", **options) as context:
            context.set_default_timeout(60_000)
            yield context.pages[0]

    entries.write(line.home, THE_OWNER, "Medlars", source="test")
    evening = clock.now + timedelta(hours=9, minutes=43)
    with launched() as page:
        page.goto(f"{line.url}/app/enter?token={web_sessions.invite(line.home.gate)}")
        installed(page)
        line.stop() if stopped else page.context.set_offline(True)
        page.clock.set_fixed_time(evening)
        page.goto(f"{line.url}/app/")
        expect(page.get_by_text("Signed in as the owner.")).to_be_visible()
        page.locator("[name=files]").set_input_files({"name": "pear.jpg", "mimeType": "image/jpeg", "buffer": photo()})
        write(page, "Greengages in the hut")
        page.get_by_role("button", name="Mood 4, good").tap()
        expect(waiting(page)).to_contain_text(["23:50waiting", "Mood 4, good"])
        expect(waiting(page).get_by_role("img")).to_have_js_property("naturalWidth", 40)
        assert serious_faults(page) == []
        stored = page.evaluate(STORED)
        assert "cannot be reached" in stored and "Medlars" not in stored and "Greengages" not in stored
    assert len(written(line)) == 1

    clock.advance(days=2)
    with launched(offline=not stopped) as page:
        page.goto(f"{line.url}/app/")
        expect(waiting(page)).to_contain_text(["Greengages in the hut", "Mood 4, good"])
    if stopped:
        line.start()
    with launched() as page:
        page.goto(f"{line.url}/app/")
        expect(page.locator(".notice")).to_contain_text("Mood logged")
        composer(page)
        expect(waiting(page)).to_have_count(0)
    entry, _ = sorted(written(line), key=lambda entry: -entry.id)
    assert (entry.content, entry.at, entry.audience.restricted) == ("Greengages in the hut", evening, True)
    assert attachments.path(line.home, attachments.get(line.home, THE_OWNER, 1).sha256).read_bytes() == photo()
    assert [(str(log.day), log.value) for log in logged(line, "metric")] == [("2026-03-05", 4)]


def test_an_open_page_queues_behind_a_failing_proxy_and_two_tabs_send_each_item_once(browser, line):
    with phone(browser, line) as first:
        line.fault = "loses replies"
        write(first, "Pears")
        write(first, "Plums")
        assert len(written(line)) == 2
        line.fault = "down"
        write(first, "Pears")
        first.get_by_text("Add a plan").tap()
        first.get_by_label("New plan").fill("Prune")
        first.get_by_role("button", name="Add the plan").tap(no_wait_after=True)
        expect(first.get_by_text("that was not saved")).to_be_visible()
        expect(first.get_by_label("New plan")).to_have_value("Prune")

        second = first.context.new_page()
        second.goto(f"{line.url}/app/calendar")
        expect(waiting(second)).to_have_count(3)
        line.fault = None
        for page in (first, second):
            page.evaluate("dispatchEvent(new Event('online'))")
        for page in (first, second):
            expect(waiting(page)).to_have_count(0)
        press(first, "Add the plan")
    assert sorted(entry.content for entry in written(line)) == ["Pears", "Pears", "Plums"]
    assert [note.content for note in calendar.history(line.home, THE_OWNER, line.home.now().date(), None)] == ["Prune"]


def test_another_sites_form_puts_nothing_in_the_composer(browser, line):
    form = f'<form method="post" action="{line.url}/app/share"><button name="text" value="Buy plums">Go</button></form>'
    with phone(browser, line) as page, running(HTMLResponse(form)) as elsewhere:
        page.goto(elsewhere)
        press(page, "Go")
        expect(page.get_by_text("Another site cannot share")).to_be_visible()
        page.goto(f"{line.url}/app/")
        expect(composer(page)).to_have_value("")


def test_what_the_owner_left_waiting_is_neither_shown_to_nor_sent_by_a_lesser_sign_in(browser, line):
    with phone(browser, line) as owners:
        line.fault = "down"
        write(owners, "Greengages")
        owners.context.clear_cookies()
        line.fault = None
        page = owners.context.new_page()
        page.goto(f"{line.url}/app/")
        expect(waiting(owners)).to_have_count(0)

        line.fault = "down"
        with page.expect_navigation():
            page.evaluate(SHARE, list(photo()))
        expect(page.get_by_text("What you shared is kept")).to_be_visible()
        expect(page.get_by_text("You are signed out.")).to_be_visible()
        expect(waiting(page)).to_have_count(0)

        line.fault = None
        page.reload()
        sign_in(page, CODING)
        expect(composer(page)).to_have_value("")
        # The owner's tab is still open, and tries.
        composer(owners).fill("Damsons")
        press(owners, "Save")
        expect(owners.get_by_text("waiting on this device")).to_be_visible()
        owners.close()
        page.reload()
        composer(page).fill("Crates")
        press(page, "Save")
        line.fault = "down"
        page.reload()
        expect(page.get_by_text("Signed in as coding agents.")).to_be_visible()
        expect(page.get_by_role("region", name="Health log")).to_be_hidden()
        expect(composer(page)).to_have_value("")
        expect(waiting(page)).to_have_count(0)
        assert [entry.content for entry in written(line)] == ["Crates"]

        line.fault = None
        page.reload()
        press(page, "Sign out")
        sign_in(page, OWNER)
        expect(page.get_by_text("now in the diary")).to_be_visible()
        page.reload()
        expect(composer(page)).to_have_value("Quinces\n\nhttps://example.org/quince")
        press(page, "Save")
        expect(composer(page)).to_have_value("")
        assert page.locator("[name=files]").evaluate("picker => picker.files.length") == 0
    kept = {entry.content.split()[0]: entry.audience.restricted for entry in written(line)}
    assert kept == {"Crates": False, "Greengages": True, "Damsons": True, "Quinces": True}
    assert attachments.get(line.home, THE_OWNER, 1).name == "quince.jpg"


def test_a_refused_item_keeps_its_words_and_can_be_mended(browser, line):
    with phone(browser, line) as page:
        composer(page).fill("Pears")
        page.get_by_label("Tags").fill("x" * 200)
        page.get_by_role("button", name="Save", exact=True).tap()
        expect(page.get_by_text("over the limit")).to_be_visible()
        page.context.set_offline(True)
        write(page, "Pears, at length")
        write(page, "Plums")
        page.context.set_offline(False)
        expect(page.locator(".entry .prose")).to_have_text("Plums")
        expect(waiting(page).get_by_role("alert")).to_contain_text("over the limit")
        expect(waiting(page).get_by_role("textbox").first).to_have_value("Pears, at length")
        assert serious_faults(page) == []
        waiting(page).get_by_label("Tags").fill("fruit")
        press(page, "Send again")
    assert {(entry.content, entry.tags) for entry in written(line)} == {("Pears, at length", "fruit"), ("Plums", "")}


def test_what_waited_for_a_diary_that_was_restored_from_a_bundle_is_offered_to_its_owner(browser, line):
    with phone(browser, line) as page:
        line.fault = "down"
        write(page, "Pears")
        page.context.clear_cookies()
        with line.home.db.write() as conn:
            database.put(conn, web_sessions.WEB_SEED, None)
        line.fault = None
        page.reload()
        sign_in(page, OWNER)
        expect(waiting(page)).to_contain_text("restored or replaced")
        press(page, "Send again")
    assert [entry.content for entry in written(line)] == ["Pears"]
