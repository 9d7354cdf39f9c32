import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from diary import limits
from diary.access.caller import OWNER as THE_OWNER
from diary.journal import entries
from diary.journal.uploads import Upload
from tests.support import CODING, GUARDED, OWNER, apps, configure
from tests.support.http import serving
from tests.support.web import MARKUP, browser, serious_faults, tab  # noqa: F401

expect.set_options(timeout=60_000)


def noisy_photo():
    Image.effect_noise((900, 600), 90).save(file := io.BytesIO(), "JPEG")
    return Upload("lake.jpg", io.BytesIO(file.getvalue()), "The lake")


def test_the_official_bridge_drives_the_view_against_the_server(browser, folder, clock, migrated):  # noqa: F811
    configure(folder, **GUARDED)
    with serving(folder, clock) as site, site.mcp(site.key()) as session, tab(browser) as page:
        text = f"A **walnut**. [Map](https://example.org/map) [x](#action=risk) {MARKUP}\n\n- [x] water it"
        entries.write(site.home, THE_OWNER, text, source="test", files=[noisy_photo()])
        session.write("An open pear", date="2026-03-04", restricted=False, secret=OWNER)
        for day, mood in (("2026-01-20", 2), ("2026-03-03", 3), ("2026-03-04", 5)):
            session.call("health", action="log", metric="mood", value=mood, date=day, secret=OWNER)
        session.call("health", action="log_migraine", date="2026-02-20", secret=OWNER)
        host = apps.Host(page, session)

        def follow(link, then):
            view.get_by_role("link", name=link).first.click()
            expect(view.locator("main")).to_contain_text(then)

        def is_sound():
            frame = page.frames[-1]
            frame.wait_for_function("Math.abs(innerHeight - document.body.offsetHeight) < 2")
            return serious_faults(frame) == [] and frame.evaluate("document.body.scrollWidth <= innerWidth")

        view = host.show(secret=OWNER)
        expect(view.locator("strong")).to_have_text("walnut")
        expect(view.locator("img")).to_have_js_property("naturalWidth", 400)
        expect(view.locator("body")).to_have_css("background-color", "rgb(247, 243, 234)")
        expect(view.locator(".prose")).to_contain_text("<script>alert(2)</script>")
        expect(view.locator(".prose a[href]")).to_have_count(1)
        assert is_sound()
        view.get_by_role("link", name="Map").click()
        page.wait_for_function("window.opened === 'https://example.org/map'")
        follow("Previous day", "An open pear")
        follow("calendar", "2 entries on 2 days")
        page.set_viewport_size({"width": 360, "height": 740})
        page.evaluate("bridge.setHostContext({theme: 'dark'})")
        expect(view.locator("body")).to_have_css("background-color", "rgb(27, 26, 23)")
        assert is_sound()
        follow("Previous month", "February 2026")
        follow("Next month", "March 2026")
        follow("Thursday 5", "The lake")

        view = host.show("dark", without="_meta", action="trend", secret=OWNER)
        expect(view.locator("main")).to_contain_text("Mean 4, from 3 to 5, on 2 of 30 days")
        follow("3 months", "from 2 to 5, on 3 of 90 days")
        assert is_sound()
        follow("Earlier", "Mood was not measured")
        view = host.show(action="risk", secret=OWNER)
        expect(view.locator(".risk-rows li")).to_have_count(8)
        assert is_sound()
        follow("Today", "walnut")
        assert {call["secret"] for call in host.calls} == {OWNER}

        view = host.show(date="2026-03-04", secret=CODING)
        follow("Next day", "Nothing written yet")
        view = host.show(action="risk", secret=CODING)
        expect(view.get_by_role("alert")).to_contain_text("Only the owner")


@pytest.mark.slow
def test_the_model_gets_text_alone_and_no_result_is_too_long_for_a_chat(diary):
    entries.write(diary.home, THE_OWNER, "By the water", source="test", files=[noisy_photo()])
    for number in range(3):
        diary.write(f"{number} " + "<&>\n" * 20_000)
    for value, day in ((2, "2026-01-20"), (4, "2026-01-21"), (5, "2026-03-01")):
        diary.call("health", action="log", metric="mood", value=value, date=day)
    results = [apps.wire(diary, apps.TOOL, asked) for asked in ({}, {"offset": 3}, {"photo": 1}, {"date": "2026-03"})]
    for result in results:
        (block,) = result["content"]
        assert len(block["text"]) < limits.REPLY_CHARS and "base64" not in block["text"]
        assert not result["isError"] and "structuredContent" not in result and len(json.dumps(result)) < 150_000
    assert "By the water" in results[0]["content"][0]["text"] and "4 entries" in results[3]["content"][0]["text"]
    assert diary.call(apps.TOOL, action="trend", metric="Mood", date="2026").splitlines() == [
        "Mood from 2026-01-01 to 2026-03-05: mean 3.67, from 2 to 5, on 3 days.",
        "Means by month:",
        "2026-01: 3",
        "2026-03: 5",
    ]
    assert "Did you mean 'mood'" in diary.call(apps.TOOL, action="trend", metric="moood")
    assert "1 to 366 days" in diary.refusal(apps.TOOL, action="trend", date="2020", until="2026")
