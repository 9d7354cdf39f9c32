"""The people page and a person's page."""

import re

from diary.access.caller import OWNER
from diary.facts import editing
from diary.journal import entries
from tests.support.web import MARKUP, serious_faults, tab, words


def test_a_card_is_made_filled_ended_removed_and_restored(site, owner):
    for day in (1, 2, 3):
        entries.write(site.home, OWNER, "Tea with Marta.", source="test", date=f"2025-06-0{day}")
    assert "+ Marta · 3" in words(owner.read("/people"))
    path = owner.submit("/people/add", name="Marta").url.path.removeprefix("/app")
    owner.submit(f"{path}/set", fact="home", value="Prague", date="2016")
    assert "This ended home: Prague" in words(
        owner.submit(f"{path}/set", fact="home", value="Brno", date="2025-06-02").text
    )
    timeline = words(owner.read(path)).split("Timeline")[-1]
    assert re.findall(r"Tea|(?<=home: )\w+", timeline) == ["Tea", "Tea", "Brno", "Tea", "Prague"]

    refused = owner.submit(f"{path}/set", fact="job", value="typed with care", date="someday")
    assert refused.status_code == 400 and 'value="typed with care"' in refused.text
    assert "No current fact" in words(owner.submit(f"{path}/end", fact="home", value="Brno").text)
    gone = owner.submit(f"{path}/remove")
    assert "No cards yet" in words(gone.text) and owner.get(path).status_code == 404
    undo = re.search(r'action="/app(/people/\d+/restore)"', gone.text)[1]
    assert "Brno" in words(owner.submit(undo).text)
    assert f'href="/app{path}"' in owner.read("/search", q="Marta")


def test_the_pages_fit_a_phone_and_show_markup_as_text(site, browser):
    entries.write(site.home, OWNER, f"Marta {MARKUP}", source="test")
    card = editing.set_fact(site.home, OWNER, MARKUP, MARKUP, MARKUP, aliases="Marta").card
    with tab(browser, site, viewport={"width": 360, "height": 740}) as page:
        for path in ("/people", f"/people/{card.id}"):
            page.goto(f"{site.url}/app{path}")
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert MARKUP in page.inner_text("main") and not serious_faults(page)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
        tops = page.eval_on_selector_all(".masthead nav > a", "all => all.map(a => a.offsetTop)")
        assert len(set(tops)) == 1
        page.get_by_role("button", name="It ended").click()
        assert "stays in the history" in page.inner_text(".notice")
