import re

import pytest
from playwright.sync_api import expect

from diary.access import keys
from diary.access.caller import OWNER as THE_OWNER
from diary.health import logbook, medicine_log, migraine_log
from diary.journal import calendar, entries
from tests.support import CODING, ORCHARD, OWNER, configure
from tests.support.http import PASSPHRASE
from tests.support.proxies import make_certificate, nginx
from tests.support.web import MARKUP, attach, serious_faults, tab

expect.set_options(timeout=60_000)

PAGES = "/ /calendar /search /search?q=alert /entry/1 /entry/1/edit /entry/1/history /trash /day/today/earlier".split()
PAGES += ["/health/migraine", "/day/today/notes", "/access", "/access/log", "/context", "/nowhere", "/sign-in"]
PAGES += ["/timeline", "/gallery"]
PHONE = {"width": 360, "height": 740}


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def sign_in(page, secret):
    page.get_by_label("Passphrase or API key").fill(PASSPHRASE)
    page.get_by_label("Secret").fill(secret)
    press(page, "Sign in")


def composer(page):
    page.wait_for_selector("body[data-drafts]")
    return page.get_by_label("New entry")


@pytest.fixture(params=["at the root", "under a prefix, behind nginx"])
def base(request, folder, site, tmp_path):
    if request.param == "at the root":
        yield site.url
        return
    make_certificate(tmp_path)
    with nginx(tmp_path, site.url) as origin:
        configure(folder, oAuthBaseUrl=f"{origin}/recall")
        yield f"{origin}/recall"


def test_the_owner_writes_finds_edits_restores_and_sees_what_a_scope_sees(browser, site, base):
    photo = entries.write(site.home, THE_OWNER, "Pears ![ripe](pear.gif)", source="test", scope="orchard")
    attach(site.home, photo.id, "pear.gif")
    with tab(browser, ignore_https_errors=True) as page:
        main, asked = page.get_by_role("main"), []
        page.on("response", lambda response: asked.append((response.url, response.status)))
        page.goto(f"{base}/app")
        sign_in(page, OWNER)
        composer(page).fill("Planted a **walnut** by the wall")
        with page.expect_navigation():
            page.keyboard.press("Control+Enter")
        expect(page.locator(".entry strong")).to_have_text("walnut")
        press(page, "Mood 4, good")
        expect(page.get_by_role("button", pressed=True)).to_have_accessible_name("Mood 4, good")

        with page.expect_navigation():
            page.keyboard.press("/")
        page.get_by_role("searchbox").fill("walnuts")
        press(page, "Search")
        expect(page.locator("mark")).to_have_text("walnut")
        press(page, "Thu 5 March 2026", "link")
        press(page, "Edit", "link")
        page.get_by_label("Entry").fill("Planted a quince")
        press(page, "Save")
        expect(page.locator(".prose")).to_have_text("Planted a quince")
        press(page, "History", "link")
        press(page, "Bring back version 1")
        press(page, "Delete")
        expect(main).not_to_contain_text("walnut")
        press(page, "Trash", "link")
        press(page, "Restore entry 2")
        expect(page.locator(".prose")).to_have_text("Planted a walnut by the wall")

        press(page, "Access", "link")
        press(page, "View as scope orchard")
        expect(page.get_by_role("complementary", name="View as")).to_contain_text("Viewing as scope orchard")
        expect(main.locator("form")).to_have_count(0)
        viewed = page.locator(".prose").all_inner_texts()
        press(page, "Back to my own view")
        press(page, "Sign out")

        sign_in(page, ORCHARD)
        assert page.locator(".prose").all_inner_texts() == viewed and len(viewed) == 1
        expect(page.get_by_role("img", name="ripe")).to_have_js_property("naturalWidth", 1)
        assert not {"Health", "Access"} & set(page.get_by_role("link").all_inner_texts())
        composer(page).fill("Sold six crates")
        press(page, "Save")
        assert entries.get(site.home, THE_OWNER, 3).audience.scope == "orchard"
        assert [(url, status) for url, status in asked if status >= 400 or not url.startswith(f"{base}/app")] == []


def test_a_draft_outlasts_a_reload_and_a_login_and_is_hidden_from_other_levels(browser, site):
    with tab(browser, site) as page:
        composer(page).fill("Half a thought")
        expect(page.get_by_text("Draft kept")).to_be_visible()
        page.reload()
        expect(composer(page)).to_have_value("Half a thought")
        assert "thought" not in page.evaluate("JSON.stringify(localStorage)")
        page.context.clear_cookies()
        page.reload()
        sign_in(page, CODING)
        expect(composer(page)).to_have_value("")
        press(page, "Sign out")
        sign_in(page, OWNER)
        expect(composer(page)).to_have_value("Half a thought")
        press(page, "Save")
        expect(page.locator(".entry .prose")).to_have_text("Half a thought")
        expect(composer(page)).to_have_value("")
        assert page.evaluate("localStorage.length") == 0


def test_an_oversized_text_stays_in_its_form(browser, site):
    with tab(browser, site) as page:
        refusal = composer(page).evaluate(
            """field => {
                field.hidden = true;
                field.value = "語".repeat(500000);
                field.form.requestSubmit();
                return field.validationMessage;
            }"""
        )
        assert "limit of 1 MB" in refusal


def tap(page, name):
    """Tap a button that is on the first screen, above every entry, and large enough for a thumb."""
    box = page.get_by_role("button", name=name, exact=True).bounding_box()
    assert page.evaluate("scrollY") == 0 and box["y"] + box["height"] <= PHONE["height"], name
    assert box["y"] < page.locator(".entry").first.bounding_box()["y"] and min(box["width"], box["height"]) >= 44, name
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).tap()


@pytest.mark.parametrize("script", [True, False])
def test_a_phone_takes_an_overnight_attack_from_first_tap_to_a_right_report(browser, site, clock, script):
    def write_at_length():
        for number in range(12):
            entries.write(site.home, THE_OWNER, f"Entry {number}. " + "A long day. " * 150, source="test")

    for taken in ("sumatriptan 50 mg", "Ibalgin 400"):
        medicine_log.dose(site.home, THE_OWNER, taken, "2026-02-10")
    clock.advance(hours=8, minutes=33)
    write_at_length()
    with tab(browser, site, viewport=PHONE, is_mobile=True, has_touch=True, java_script_enabled=script) as page:
        log = page.get_by_role("region", name="Health log")
        for name in ("Migraine", "Severity 5", "Took sumatriptan 50 mg"):
            tap(page, name)
        expect(log).to_contain_text("Since 22:40 · severity 5/10")
        page.reload()

        # The page has been left open, and it is 01:40.
        clock.advance(hours=3)
        write_at_length()
        log.get_by_text("Add to it").tap()
        page.get_by_label("Severity, 1 to 10").fill("8")
        tap(page, "Add")
        expect(page.get_by_role("heading", level=1)).to_have_text("6 March 2026")
        expect(log).to_contain_text("Last dose yesterday 22:40: sumatriptan 50 mg")
        tap(page, "Undo")

        clock.advance(hours=6)
        page.reload()
        expect(log).to_contain_text("Is the migraine over?")
        expect(page.get_by_role("button", name="Migraine", exact=True)).to_have_count(0)
        for name in ("Still going", "Severity 7", "Took Ibalgin 400", "Took sumatriptan 50 mg"):
            tap(page, name)
        clock.advance(hours=4)
        for name in ("Severity 2", "It is over"):
            tap(page, name)
        expect(log).to_contain_text("5 Mar to 6 Mar, 2 days · severity 7/10 at its peak (5 → 7 → 2)")
        whole, first_entry = log.bounding_box(), page.locator(".entry").first.bounding_box()
        assert whole["y"] + whole["height"] < first_entry["y"]
        assert page.evaluate("document.documentElement.scrollHeight") > 10 * PHONE["height"]

        press(page, "Health", "link")
        press(page, "Migraine", "link")
        press(page, "Report", "link")
        expect(page.locator(".totals")).to_contain_text(re.compile(r"1attack\s+2migraine days\s+3medication days"))
        rows = [row.split() for row in page.locator("#classes tr").all_inner_texts()]
        in_march = {" ".join(row[:-2]): row[-1] for row in rows}
        assert in_march == {"Peak severity": "7", "Triptan (10)": "2", "NSAID (15)": "1"}


@pytest.fixture
def marked(site):
    """Script text in every field."""
    home, today, tag = site.home, site.home.now().date(), MARKUP.replace(",", "")
    text = f"{MARKUP}\n\n[link](javascript:alert(3)) ![far]({site.url}/health)\n\n| a |\n|--:|\n| b |\n\n> `c`"
    for date in ("today", "2025-03-05", "today"):
        entry = entries.write(home, THE_OWNER, MARKUP, tags=tag, date=date, source="test", restricted=False)
        entries.update(home, THE_OWNER, entry.id, content=text)
    entries.trash(home, THE_OWNER, entry.id)
    attach(home, 1, '"><img src=x onerror=alert(4)>.html')
    for kind in ("plan", "summary"):
        calendar.put(home, THE_OWNER, kind, today, text)
    migraine_log.migraine(home, THE_OWNER, medication=MARKUP, notes=MARKUP)
    medicine_log.dose(home, THE_OWNER, "ibuprofen", notes=MARKUP)
    medicine_log.regimen(home, THE_OWNER, MARKUP, notes=MARKUP)
    logbook.mark(home, THE_OWNER, "unknown", today, today, MARKUP)
    logbook.add(home, THE_OWNER, MARKUP, 1, today)
    logbook.periods(home, THE_OWNER, [(today, MARKUP)], "owner")
    logbook.metric(home, THE_OWNER, MARKUP, 1, today, MARKUP)
    site.ping(keys.create(home.gate, MARKUP)[1])
    login = site.register(client_name=MARKUP)
    login.redeem(login.code())
    return site


@pytest.mark.parametrize(
    ("width", "scheme", "paths"),
    [
        (320, "dark", [*PAGES, f"/search?q={MARKUP}&tags={MARKUP}", f"/access/log?item={MARKUP}"]),
        # These have every colour and each layout that a wide screen changes.
        (1280, "light", ["/", "/calendar", "/search?q=alert", "/entry/1/history", "/access"]),
    ],
)
def test_every_page_keeps_script_text_inert_fits_the_screen_and_passes_axe(browser, marked, width, scheme, paths):
    with tab(browser, marked, viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        asked, quoting = [], 0
        page.on("request", lambda request: asked.append(request.url))
        for path in paths:
            page.goto(f"{marked.url}/app{path}")
            page.evaluate("document.querySelectorAll('details').forEach(each => { each.name = ''; each.open = true })")
            assert page.locator("body :is(script, img, [onerror], [href^=javascript])").count() == 0, path
            assert page.evaluate("document.documentElement.scrollWidth") == width, path
            assert serious_faults(page) == [], path
            quoting += "onerror=alert(1)" in page.locator("main").text_content()
        assert quoting >= len(paths) * 0.7
        assert all(url.startswith(f"{marked.url}/app/") for url in asked)
