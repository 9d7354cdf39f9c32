from datetime import timedelta

from playwright.sync_api import expect

from diary.access.caller import OWNER
from diary.journal import entries
from tests.support.web import tab
from tests.web.test_in_chromium import PHONE, composer, press


def draft(page, text, box=None):
    (box or composer(page)).fill(text)
    expect(page.get_by_text("Draft kept")).to_be_visible()


def test_a_restored_draft_survives_a_slip_of_the_thumb_and_a_second_tab(browser, site):
    with tab(browser, site, viewport=PHONE) as first:
        draft(first, "In the first tab")
        first.reload()
        discard, save = (first.get_by_role("button", name=name, exact=True) for name in ("Discard it", "Save"))
        assert save.bounding_box()["y"] - discard.bounding_box()["y"] > 100
        discard.click()
        expect(composer(first)).to_have_value("")
        first.get_by_role("button", name="Undo").click()
        expect(first.get_by_text("Draft kept")).to_be_visible()
        first.reload()
        expect(composer(first)).to_have_value("In the first tab")

        second = first.context.new_page()
        second.goto(first.url)
        expect(composer(second)).to_have_value("")
        draft(second, "In the second")
        press(second, "Save")
        expect(composer(second)).to_have_value("")
        first.close()
        second.reload()
        expect(composer(second)).to_have_value("In the first tab")


def test_text_whose_reply_was_lost_is_no_draft_and_is_saved_once(browser, site):
    with tab(browser, site, service_workers="block") as page:
        composer(page)
        page.get_by_text("Add a plan").click()
        draft(page, "Prune the pear", page.get_by_label("New plan"))
        # The server gets it twice, and the browser sees neither the next page nor its notice.
        page.get_by_label("New plan").evaluate(
            """async ({form}) => {
                for (const showing of "ab") {
                    form.elements.showing.value = showing;
                    await fetch(form.action, {method: "POST", body: new FormData(form)});
                }
            }"""
        )
        page.reload()
        composer(page)
        expect(page.locator(".day-note .prose")).to_have_text("Prune the pear")
        expect(page.get_by_label("New plan")).to_have_value("")
        assert page.evaluate("localStorage.length") == 0


def test_a_draft_stays_on_its_day_past_midnight(browser, site, clock):
    with tab(browser, site) as page:
        draft(page, "Thursday's thought")
        clock.advance(days=1)
        page.reload()
        expect(composer(page)).to_have_value("")
        press(page, "5 March", "link")
        expect(composer(page)).to_have_value("Thursday's thought")
        press(page, "Save")

        page.goto(f"{site.url}/app/")
        draft(page, "Friday's, in a tab left open")
        clock.advance(days=1)
        press(page, "Save")
    for number, days in ((1, 2), (2, 1)):
        assert abs(clock.now - timedelta(days) - entries.get(site.home, OWNER, number).at) < timedelta(minutes=5)


def test_going_back_from_the_editor_cancels_and_can_be_undone(browser, site):
    entries.write(site.home, OWNER, "Pears", source="test")
    with tab(browser, site) as page:
        box = page.get_by_label("Entry", exact=True)
        page.goto(f"{site.url}/app/entry/1/edit")
        draft(page, "Plums", box)
        press(page, "Cancel and go back", "link")
        press(page, "Undo")
        expect(box).to_have_value("Plums")
        press(page, "Cancel and go back", "link")
        press(page, "Edit", "link")
        page.wait_for_selector("body[data-drafts]")
        expect(box).to_have_value("Pears")
