import json
import re
from dataclasses import replace
from html import unescape
from urllib.parse import urlencode

import pytest

from diary.access import activity
from diary.access.caller import CODING as AN_AGENT
from diary.access.caller import OWNER
from diary.agent_context import packs, sessions
from diary.memory import memories, portable, search
from diary.memory.drafts import Draft, Origin
from diary.transcripts import review
from tests.support import CODING, ORCHARD, configure
from tests.support.memory import SHOP, make_repo
from tests.support.transcripts import Transcript, index
from tests.support.web import MARKUP, serious_faults, signed_in, tab, words

HERE = Origin("tool", SHOP, "s1")


def save(site, text, origin=HERE, scope=None, **fields):
    return memories.store(site.home, OWNER, [Draft(text, **fields)], replace(origin, scope=scope))[0].memory.id


def state(site, id):
    return search.get_detail(site.home, OWNER, id).memory


def work(site, tmp_path, cause="the ledger rounded twice", **fields):
    session = Transcript(tmp_path / "projects", make_repo(tmp_path / "shop"), **fields)
    session.person("No, never use floats for totals.").agent(f"The root cause was that {cause}, so totals were off.")
    index(site.home, session.root)
    return review.queue(site.home, OWNER).items


def contradict(site, more=""):
    """An import takes memories as they are."""
    rules = [{"content": text + more, "type": "rule", "workspace": SHOP} for text in ("Use tabs", "Never use tabs")]
    return portable.import_text(site.home, OWNER, json.dumps(rules), "rules")[0]


def test_an_edit_leaves_alone_what_only_an_agent_changed(site, owner):
    id = save(site, "Totals are in cents", tags="money", importance=4)
    form = dict(re.findall(r'<input [^>]*?name="(\w+)"[^>]*? value="(.*?)"', owner.read(f"/memory/{id}/edit")))
    memories.edit(site.home, OWNER, id, text="Totals are in pence", importance=9)
    owner.submit(f"/memory/{id}/edit", **form | {"content": "Totals are in cents", "tags": "ledger"})
    memory = state(site, id)
    assert (memory.text, memory.importance, memory.tags) == ("Totals are in pence", 9, "ledger")


def test_every_link_and_form_stays_under_a_path_prefix(site, folder, tmp_path):
    save(site, "Use pnpm instead of npm")
    work(site, tmp_path)
    configure(folder, oAuthBaseUrl=f"{site.url}/recall")
    waiting, seen = ["/memory"], set()
    with signed_in(site) as owner:
        while waiting:
            if (path := waiting.pop()) not in seen:
                seen.add(path)
                page = owner.read(path)
                assert all(to.startswith(("/recall/app/", "#")) for to in re.findall(r'(?:href|action)="(.*?)"', page))
                waiting += re.findall(r'href="/recall/app(/memory[\w/]*)', page)
    assert {"/memory/1/edit", "/memory/map", "/memory/review", "/memory/activity"} <= seen


def test_memories_by_workspace_question_and_filter(site, owner, tmp_path):
    assert "Nothing is remembered yet" in owner.read("/memory")
    save(site, "Totals are kept in `cents`", tags="money")
    save(site, "Beds rotate yearly", Origin("tool", "github.com/acme/garden"), type="todo")
    work(site, tmp_path)
    assert "<code>cents</code>" in owner.read("/memory") and "2 memories" in owner.read("/memory")
    for query in ({"workspace": SHOP}, {"q": "totals"}, {"tags": "money"}, {"type": "note"}):
        assert "cents" in (page := owner.read("/memory", **query)) and "Beds" not in page
    (past,) = re.findall(r"/app(/memory/past/\d+)", owner.read("/memory", q="ledger"))
    assert "never use floats" in owner.read(past) and "rounded twice" in owner.read(past)
    refused = owner.get("/memory", params={"type": "rool"})
    assert (refused.status_code, "There is no type" in refused.text) == (400, True)


def test_a_long_list_has_pages_that_keep_the_filter(site, owner):
    memories.store(site.home, OWNER, [Draft(f"Fact number {n}.", tags="bulk") for n in range(30)], HERE)
    (more,) = re.findall(r'href="/app(/memory\?offset[^"]*)"', owner.read("/memory", tags="bulk", workspace=SHOP))
    assert "bulk" in more and "shop" in more and owner.read(unescape(more)).count("Fact number") == 5


def test_edit_history_forget_and_restore(site, owner):
    id = save(site, "Totals are in euros", evidence="the finance team said so")
    fields = {"content": "Totals are in cents", "type": "gotcha", "tags": "money", "importance": 9, "workspace": ""}
    page = words(owner.submit(f"/memory/{id}/edit", **fields).text)
    assert all(part in page for part in ("Saved.", "It read: Totals are in euros", "finance team", "type was note"))
    assert (state(site, id).workspace, state(site, id).importance) == (None, 9)
    assert "Nothing was changed" in owner.submit(f"/memory/{id}/edit", **fields).text
    refused = owner.submit(f"/memory/{id}/edit", **fields | {"importance": 11, "content": "Typed with care"})
    assert refused.status_code == 400 and "Typed with care" in refused.text
    owner.submit(f"/memory/{id}/revert", revision=1)
    assert state(site, id).text == "Totals are in euros"
    assert "Undo" in owner.submit(f"/memory/{id}/forget").text
    assert "euros" not in owner.read("/memory") and "euros" in owner.read("/memory", status="forgotten")
    owner.submit(f"/memory/{id}/restore")
    assert "euros" in packs.compile_pack(site.home, OWNER, SHOP).text
    owner.submit(f"/memory/{id}/restrict", to="on")
    assert "euros" not in packs.compile_pack(site.home, OWNER, SHOP).text


def test_the_review_queue(site, owner, tmp_path):
    good, bad = (save(site, text, type="rule", inferred=True) for text in ("Name tests well", "Use goto"))
    items = {item.kind: item.id for item in work(site, tmp_path)}
    assert all(part in owner.read("/memory/review") for part in ("Name tests", "goto", "rounded twice", "floats"))
    owner.submit(f"/memory/{good}/confirm"), owner.submit(f"/memory/{bad}/reject")
    owner.submit(f"/memory/review/{items['correction']}/reject")
    page = owner.submit(f"/memory/review/{items['conclusion']}/promote", content="Round totals once.").text
    assert "It is now memory" in page and "No candidate waits" in page and "floats" not in page
    pack = packs.compile_pack(site.home, OWNER, SHOP).text
    assert "Name tests" in pack and "Round totals once." in pack and "goto" not in pack and "floats" not in pack


def test_a_contradiction_is_settled_by_keeping_one(site, owner):
    tabs, no_tabs = contradict(site)
    forms = re.findall(r'/memory/(\d+)/prefer".*?name="over" value="(\d+)"', owner.read("/memory/quality"), re.DOTALL)
    assert forms == [(str(tabs), str(no_tabs)), (str(no_tabs), str(tabs))]
    assert "No two rules" in owner.submit(f"/memory/{tabs}/prefer", over=no_tabs, back="/memory/quality").text
    assert (state(site, tabs).status, state(site, no_tabs).status) == ("active", "superseded")


def test_keeping_one_from_a_stale_tab_changes_nothing(site, owner):
    tabs, no_tabs = contradict(site)
    owner.submit(f"/memory/{tabs}/prefer", over=no_tabs)
    assert "Nothing was changed" in owner.submit(f"/memory/{no_tabs}/prefer", over=tabs).text
    assert (state(site, tabs).status, state(site, no_tabs).status) == ("active", "superseded")


def test_keeping_a_restricted_one_leaves_agents_the_other_until_it_is_opened(site, owner):
    tabs, no_tabs = contradict(site)
    owner.submit(f"/memory/{tabs}/restrict")
    assert "stays in force" in owner.submit(f"/memory/{tabs}/prefer", over=no_tabs).text
    assert [one.id for one in packs.compile_pack(site.home, AN_AGENT, SHOP, "").memories] == [no_tabs]
    owner.submit(f"/memory/{tabs}/restrict", to="off")
    assert [one.id for one in packs.compile_pack(site.home, AN_AGENT, SHOP, "").memories] == [tabs]


def test_a_workspace_may_be_typed_as_the_pages_show_it(site, owner):
    id = save(site, "Deploy on Mondays")
    assert "Nothing was changed" in owner.submit(f"/memory/{id}/edit", workspace="acme/shop").text
    assert state(site, id).workspace == SHOP
    assert "moved to another workspace" in owner.submit(f"/memory/{id}/edit", workspace="acme/shpo").text
    owner.submit(f"/memory/{id}/edit", workspace="everywhere")
    assert state(site, id).workspace is None


def listed_from(owner, path):
    """The memories on a page and on those that its More leads to."""
    found = []
    while path:
        page = owner.read(unescape(path))
        found += map(int, re.findall(r'class="time" href="/app/memory/(\d+)"', page))
        path = "".join(re.findall(r'class="onward"><a class="button" href="/app([^"]+)"', page))
    return found


def test_a_topic_and_a_name_lead_to_all_their_memories_and_no_other(site, owner, monkeypatch):
    about = [save(site, f"Gift card{'s' * (n % 2)} of series {n} live in redis") for n in range(30)]
    save(site, "A card is no gift"), save(site, "Gift cards never expire", Origin("tool", None))
    page = owner.read("/memory/map", workspace=SHOP)
    rows = re.findall(r'<th scope="row"><a href="/app([^"]+)">(.*?)</a></th><td>(\d+)', page)
    assert all(len(listed_from(owner, path)) == int(count) for path, _, count in rows)
    (path,) = [path for path, label, _ in rows if label.lower().startswith("gift card")]
    assert listed_from(owner, path) == about[::-1]
    monkeypatch.setattr(search, "READ", 26)
    assert listed_from(owner, "/memory/map?about=redis") == about[::-1]


def test_the_map_has_a_text_equivalent(site, owner):
    save(site, "use pnpm instead of npm", tags="tooling")
    save(site, "Never use lodash")
    page = owner.read("/memory/map")
    assert page.count('<svg class="drawing"') == 2
    assert all(part in words(page) for part in ("pnpm replaces npm", "lodash is a library that is forbidden"))
    assert "tooling 1 memory" in words(page.partition("<table>")[2])
    assert "lodash" not in owner.read("/memory/map", about="npm")


def test_sessions_and_their_timeline(site, owner, clock, tmp_path):
    save(site, "Totals are in cents", Origin("tool", SHOP, "earlier"))
    with activity.recording(site.home.db.path, clock(), "hook", "start", session="s1"):
        sessions.start(site.home, AN_AGENT, HERE)
    save(site, "Coupons never stack")
    sessions.end(site.home, AN_AGENT, HERE, "Mended the checkout.")
    work(site, tmp_path)
    assert all(part in owner.read("/memory/sessions") for part in ("Mended the checkout.", "rounded twice"))
    assert re.search("learned.*Coupons.*was told.*cents", words(owner.read("/memory/sessions/1")))
    assert 'href="/app/memory/1"' in (timeline := owner.read("/memory/activity", session="s1")) and "start" in timeline
    assert "GET" not in owner.read("/memory/activity")
    with signed_in(site, CODING) as lesser:
        assert "Mended" in lesser.read("/memory/sessions") and "/memory/activity" not in lesser.read("/memory")
        assert lesser.get("/memory/activity").status_code == 403


def test_a_scope_tends_its_own_and_view_as_offers_no_change(site, owner):
    id = save(site, "Pears are graded by size", scope="orchard", inferred=True)
    assert "Pears" not in owner.read("/memory") and "Pears" in owner.read("/memory", scope="orchard")
    owner.submit("/view-as", scope="orchard")
    for path in ("/memory/review", f"/memory/{id}"):
        assert "Pears" in (page := owner.read(path)) and not re.search(r'action="/app/memory/\d', page)
    with signed_in(site, ORCHARD) as theirs:
        assert "applies from now on" in theirs.submit(f"/memory/{id}/confirm").text


@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 340)])
def test_script_text_stays_inert_and_every_page_fits_and_passes_axe(site, browser, clock, tmp_path, scheme, width):
    origin = Origin(MARKUP, MARKUP, MARKUP)
    sessions.start(site.home, AN_AGENT, origin)
    id = save(site, f"use pnpm instead of npm. {MARKUP}", origin, type="rule", tags=MARKUP, evidence=MARKUP)
    memories.edit(
        site.home, OWNER, id, text=f"use pnpm instead of npm. See {'long' * 15}.py {MARKUP}", tags=MARKUP + "2"
    )
    memories.link(site.home, OWNER, id, save(site, f"pnpm {MARKUP}", origin, inferred=True))
    with activity.recording(site.home.db.path, clock(), "hook", "end", session=MARKUP):
        sessions.end(site.home, AN_AGENT, origin, MARKUP)
    contradict(site, f" {MARKUP}")
    item, *_ = work(site, tmp_path, f"the ledger had {MARKUP}", branch=MARKUP.replace(" ", "/"))
    asked = urlencode(dict.fromkeys(("q", "workspace", "about", "tags", "session"), MARKUP))
    paths = [
        "",
        "?q=ledger",
        f"?{asked}",
        "/review",
        f"/quality?workspace={SHOP}",
        "/map",
        f"/map?{asked}",
        f"/topic?{urlencode({'topic': MARKUP + '2'})}",
        "/sessions",
    ]
    paths += ["/sessions/1", f"/past/{item.message_id}", f"/{id}", f"/{id}/edit", "/activity"]
    # The pages share their colours and one column, so a few do for a wide screen.
    paths = paths if width < 400 else ["", "/review", "/map"]
    with tab(browser, site, color_scheme=scheme, viewport={"width": width, "height": 800}) as page:
        for path in paths:
            assert page.goto(f"{site.url}/app/memory{path}").ok, path
            page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
            assert page.locator("main :is(img, script, [onerror], [style])").count() == 0, path
            # The activity log keeps no text that a caller sent.
            assert ("alert(2)" in page.content()) == (path != "/activity"), path
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
            assert serious_faults(page) == [], path


def test_an_unconfirmed_rule_is_confirmed_from_the_quality_page(site, owner):
    sessions.prompt(site.home, AN_AGENT, Origin("prompt", SHOP, "s1"), "never use em dashes")
    path = f"/memory/quality?workspace={SHOP}"
    assert all(part in words(owner.read(path)) for part in ("never use em dashes", "by source: 1 prompt", "Score 38"))
    owner.submit("/memory/1/confirm")
    after = words(owner.read(path))
    assert "No rule waits for your word" in after and "Score 95" in after
