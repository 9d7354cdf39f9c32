"""The picker in Chromium at phone size: every way to add a file, and the page behind an upload link."""

import base64
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from diary.access.caller import OWNER as THE_OWNER
from diary.journal import attachments, entries
from tests.support import ORCHARD, program
from tests.support.photos import HEIC, claiming, photo
from tests.support.web import serious_faults, signed_in, small_targets, tab

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
HAND_OVER = """(target, [kind, packed]) => {
  const data = new DataTransfer(), bytes = Uint8Array.from(atob(packed), (each) => each.charCodeAt(0));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  data.items.add(new File([bytes], "image.jpg", { type: "image/jpeg" }));
  target.dispatchEvent(kind === "paste" ? new ClipboardEvent(kind, options) : new DragEvent(kind, options));
}"""
SECONDS = """async (bytes) => (await new AudioContext().decodeAudioData(Uint8Array.from(bytes).buffer)).duration"""


@pytest.fixture(scope="module")
def browser():
    microphone = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium-headless-shell"), args=microphone)


def chosen(name, data):
    return {"name": name, "mimeType": "image/jpeg", "buffer": data}


def test_files_come_by_picker_camera_paste_drop_and_microphone(site, browser):
    with tab(browser, site, **PHONE) as page:
        page.wait_for_selector("[data-drafts=ready]")
        page.set_input_files("[name=files]", HEIC)
        page.set_input_files("[name=files]", chosen("unwanted.jpg", photo(blue=1)))
        page.set_input_files("[capture]", chosen("image.jpg", photo(blue=2)))
        for blue, kind in enumerate(("paste", "drop"), 3):
            page.locator("textarea").first.evaluate(HAND_OVER, [kind, base64.b64encode(photo(blue=blue)).decode()])
        page.get_by_label("Leave out unwanted.jpg").click()
        page.locator("[name=captions]").nth(1).fill("The heron")
        page.select_option("[name=readers]", "open:orchard")
        assert serious_faults(page) == [] and small_targets(page) == []
        page.get_by_role("button", name="Record").click()
        page.get_by_role("button", name="Stop 0:01").wait_for()
        page.click(".composer .primary")
        page.wait_for_selector("article audio")
        files = attachments.of_entries(site.home, THE_OWNER, [1])[1]
        assert [file.name for file in files[:4]] == ["sideways.heic", "image.jpg", "image-2.jpg", "image-3.jpg"]
        assert [file.caption for file in files] == ["", "The heron", "", "", ""] and files[4].kind == "audio"
        with signed_in(site, ORCHARD) as other:
            assert page.evaluate(SECONDS, list(other.get("/attachment/5").content)) > 0.5

        page.get_by_role("button", name="Use the photo’s date").click()
        expect(page.locator("h1")).to_have_text("14 July 2024")
        page.goto(f"{site.url}/app/entry/1")
        assert serious_faults(page) == [] and small_targets(page) == []
        page.get_by_role("button", name="Remove sideways.heic").click()
        expect(page.locator("article img")).to_have_count(3)
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("article img")).to_have_count(4)


def test_a_phone_that_is_not_signed_in_uses_an_upload_link(site, browser):
    with site.mcp(site.key("privileged")) as session, tab(browser, **PHONE) as page:
        session.write("Walnuts.")
        page.goto(re.search(r"http\S+", session.call("diary", action="attach", id=1))[0])
        for data, answer in ((claiming(20_000, 20_000), "110 megapixels"), (photo(), "1 photo")):
            page.set_input_files("[name=files]", chosen("image.jpg", data))
            page.fill("[name=captions]", "The tree")
            assert serious_faults(page) == [] and small_targets(page) == []
            page.get_by_role("button", name="Add to the entry").click()
            expect(page.locator("main")).to_contain_text(answer, timeout=60_000)
    assert entries.get(site.home, THE_OWNER, 1).content == "Walnuts.\n\n![The tree](image.jpg)"
