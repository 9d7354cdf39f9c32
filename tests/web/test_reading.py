"""Reading the diary back: the timeline, the gallery, an entry's neighbours and history, and changes to plans."""

import re
from contextlib import closing
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from diary.access import caller
from diary.access.caller import OWNER
from diary.journal import calendar, entries, listing, timeline
from diary.startup import open_home
from diary.store.database import driver
from diary.web import changes, prose
from diary.web import timeline as timeline_page
from tests.health.support import Commands
from tests.support import CODING
from tests.support import OWNER as SECRET
from tests.support.web import attach, signed_in, tab, words


@pytest.fixture
def home(folder, clock, migrated):
    with closing(open_home(folder, clock)) as home:
        yield home


def write(site, content, date=None, **options):
    return entries.write(site.home, OWNER, content, source="test", date=date, **options).id


def shown(page):
    return [int(number) for number in re.findall(r'id="entry-(\d+)"', page)]


def link(page, pattern):
    """The path of the first link with `pattern` in its tag or its words."""
    found = [tag for tag in re.findall(r"<a .*?</a>", page) if pattern in tag]
    return unescape(re.search(r'href="/app(.*?)"', found[0])[1]) if found else None


def test_the_timeline_reads_back_from_now_and_through_a_month(site, owner, monkeypatch):
    monkeypatch.setattr(timeline_page, "ENTRIES", 2)
    for date in ("2025-12-24", "2025-12-01", "2025-12-24", "2025-12-31T23:59", "2025-09-30", "2026-01-01T00:00"):
        write(site, "A word", date, restricted="24" in date)
    entries.trash(site.home, OWNER, write(site, "Gone", "2025-11-05"))
    write(site, "Pears", "2025-10-05", scope="orchard")

    def read_on(path, label):
        page = owner.read(path)
        return shown(page) + (read_on(link(page, label), label) if link(page, label) else [])

    assert read_on("/timeline", "Earlier entries") == [6, 4, 3, 1, 2, 5]
    assert read_on("/timeline?scope=*", "Earlier entries") == [6, 4, 3, 1, 2, 8, 5]
    december = link(owner.read("/timeline"), ">December<")
    assert read_on(december, "Read on") == [2, 1, 3, 4]
    page = owner.read(december)
    assert [link(page, f'rel="{way}"')[-7:] for way in ("prev", "next")] == ["2025-09", "2026-01"]
    entries.trash(site.home, OWNER, 1)
    assert shown(owner.read(link(page, "Read on"))) == [3, 4]
    for place in ("1", "2025-12-01.-1.1", f"2025-12-01.1.{2**70}", f"2025-12-01.{2**70}.1"):
        assert owner.get("/timeline", params={"from": place}).status_code == 400


def test_long_entries_are_whole_and_fill_a_page_sooner(site, owner):
    for _ in range(3):
        write(site, "word " * (prose.PAGE_CHARS // 10) + "finis")
    page = owner.read("/timeline")
    assert (shown(page), page.count("finis"), shown(owner.read(link(page, "Earlier entries")))) == ([3, 2], 2, [1])


@pytest.mark.parametrize("near", [1, 1_000])
def test_the_gallery_has_the_readers_photos_latest_first(site, owner, monkeypatch, near):
    monkeypatch.setattr(timeline, "NEAR", near)
    monkeypatch.setattr(timeline_page, "PHOTOS", 2)
    for month, names in ((3, "a.gif b.gif c.mp3"), (1, "d.gif"), (4, "e.txt"), (5, "f.gif"), (2, "")):
        number = write(site, "A word", f"2025-0{month}-01", restricted=month != 1)
        for name in names.split():
            attach(site.home, number, name)

    def photos(page):
        return [int(number) for number in re.findall(r"/attachment/(\d+)/thumbnail", page)]

    first = owner.read("/gallery")
    second = owner.read(link(first, "Earlier photos"))
    assert (photos(first), photos(second), link(second, "Earlier photos")) == ([6, 1, 2], [4], None)
    assert photos(owner.read("/gallery", month="2025-02")) == [4] and link(first, "1 March 2025") == "/entry/1"
    with signed_in(site, CODING) as coder:
        assert photos(coder.read("/gallery")) == [4] and "Earlier photos" not in coder.read("/gallery")


def test_an_entry_of_photos_alone_has_words_in_lists(site, owner):
    names = [f"photos/{'0123456789' * 9}{number}.jpg" for number in range(3)]
    write(site, "\n\n".join([*(f"![]({name})" for name in names), "![The lake](lake.jpg)"]), "2025-03-05")
    for path in ("/", "/calendar?month=2025-03", "/search?since=2025", "/day/today/earlier"):
        page = words(owner.read(path))
        assert "[3 photos" in page and "Photo: The lake]" in page and "jpg" not in page, path


def test_previous_and_next_pass_over_what_the_reader_may_not_see(site, owner):
    for month, options in enumerate(
        [{}, {"restricted": False}, {}, {"scope": "orchard"}, {"restricted": False}, {}], 1
    ):
        write(site, "A word", f"2025-0{month}-01", **options)

    def beside(reader, number):
        return [link(reader.read(f"/entry/{number}"), f'rel="{way}"') for way in ("prev", "next")]

    assert (beside(owner, 3), beside(owner, 4)) == (["/entry/2", "/entry/5"], [None, None])
    with signed_in(site, CODING) as coder:
        assert (beside(coder, 2), beside(coder, 5)) == ([None, "/entry/5"], ["/entry/2", None])
        assert re.findall(r"month=([\d-]+)", coder.read("/timeline")) == ["2025-05", "2025-02"]


@pytest.mark.parametrize(("reader", "scope"), [(OWNER, None), (OWNER, "*"), (OWNER, "orchard"), (caller.CODING, None)])
def test_finding_a_place_takes_few_steps_among_many_entries(site, monkeypatch, reader, scope):
    monkeypatch.setattr(timeline, "NEAR", 5)
    write(site, "A word")
    copy = "at, utc_offset, scope, restricted, foundational, saved_at, tags, content"
    with site.home.db.write() as conn:
        for _ in range(11):
            conn.exec_driver_sql(
                f"INSERT INTO entries (day, {copy}) SELECT date(day, (-id) || ' days'), {copy} FROM entries"
            )
    steps = []
    with site.home.db.read() as conn:
        driver(conn).set_progress_handler(lambda: steps.append(1), 10)
    today = timeline.Place.end_of(site.home.now().date())
    timeline.load(site.home, reader, scope, timeline.places(site.home, reader, scope, today, 3, forward=False))
    timeline.with_photos(site.home, reader, scope, today, 3)
    assert 0 < len(steps) < 100


@pytest.mark.parametrize(
    ("written", "typed", "away", "corrected"),
    [
        ("2026-03-01T08:30+09:00", "2026-03-01T08:35", None, "2026-03-01T08:35+09:00"),
        ("2026-03-01T08:30+09:00", "8:35", None, "2026-03-01T08:35+09:00"),
        ("2026-03-01T08:30+09:00", "2026-02-28", None, "2026-02-28T08:30+09:00"),
        ("2026-03-01T08:30+09:00", "2026-03-01T08:35+02:00", None, "2026-03-01T08:35+02:00"),
        ("2026-03-01T08:30+09:00", "2 hours ago", None, "2026-03-05T12:07+01:00"),
        ("2026-03-01T08:30", "8:35", "Asia/Tokyo", "2026-03-01T08:35+01:00"),
        ("2026-03-01T08:30", "2025-07-01", None, "2025-07-01T08:30+02:00"),
        ("2025-10-26T02:30+01:00", "2:35", None, "2025-10-26T02:35+01:00"),
    ],
)
def test_a_corrected_time_is_on_the_clock_where_the_entry_was_written(home, written, typed, away, corrected):
    entry = entries.write(home, OWNER, "A word", source="test", date=written)
    home.travel(OWNER, away or "home")
    assert entries.update(home, OWNER, entry.id, date=typed).entry.at.isoformat(timespec="minutes") == corrected


def test_every_door_corrects_a_time_abroad_and_adds_an_item_to_a_plan(site, owner, diary):
    write(site, "A word", "2026-03-01T08:30+09:00")
    calendar.put(site.home, OWNER, "plan", site.home.now().date(), "- Dentist")
    doors = {
        "08:35": lambda when: owner.submit("/entry/1/edit", content="A word", when=when),
        "08:40": lambda when: diary.call("diary", action="update", id=1, date=when, secret=SECRET),
        "08:45": lambda when: Commands()("redate", "1", when),
    }
    for time, correct in doors.items():
        correct(f"2026-03-01T{time}")
        assert entries.get(site.home, OWNER, 1).at.isoformat() == f"2026-03-01T{time}:00+09:00"
    diary.call("diary_day", action="plan", content="Soup", append=True, secret=SECRET)
    page = owner.submit("/day/today/note", kind="plan", content="Rest", add="yes").text
    assert "<li>Dentist</li>\n<li>Soup</li>\n<li>Rest</li>" in page


def test_a_browser_in_another_zone_is_told_and_can_switch(browser, site):
    hint = "The diary keeps Europe/Prague time, and this device Asia/Tokyo."
    with tab(browser, site, timezone_id="Europe/Berlin") as page:
        expect(page.locator(".zone")).to_be_hidden()
    with tab(browser, site, timezone_id="Asia/Tokyo") as page:
        expect(page.get_by_text(hint)).to_be_visible()
        with page.expect_navigation():
            page.get_by_role("button", name="Switch to Asia/Tokyo").click()
        expect(page.locator(".zone")).to_be_hidden()
    assert f"{site.home.now():%H:%M}" == "22:07"


def marks(before, after):
    return re.findall(r"<(del|ins)>(.*?) ?</", changes.marked(before, after, "first").text)


@pytest.mark.parametrize("length", [1_900, 15_000])
def test_history_marks_each_change_in_a_long_entry(length):
    old = [f"w{number * number % 1009}{',' * (number % 7 == 0)}" for number in range(length)]
    new = ["New", *old[:900], *old[901:-3], "last", *old[-2:]]
    expected = [("ins", "New"), ("del", old[900]), ("del", old[-3]), ("ins", "last")]
    assert marks(" ".join(old), " ".join(new)) == expected


TEXTS = st.lists(st.sampled_from(["a ", "b ", "<c> ", "a b " * 70, "d e f "]), max_size=12).map("".join)


@given(TEXTS, TEXTS)
def test_the_marks_lead_from_one_version_to_the_other(before, after):
    text = str(changes.marked(before, after, "first").text)
    for tag, version in (("ins", before), ("del", after)):
        assert words(re.sub(f"<{tag}>.*?</{tag}>", "", text)).replace(" ", "") == version.replace(" ", "")


@pytest.mark.parametrize(
    ("plan", "added", "joined"),
    [
        ("- Dentist\n  * at nine", "Soup", "\n- Soup"),
        ("1. Dentist", "Soup", "\n2. Soup"),
        ("- [x] Dentist", "Soup", "\n- [ ] Soup"),
        ("- Dentist", "- Soup", "\n- Soup"),
        ("- Dentist", "Soup\nand bread", "\n\nSoup\nand bread"),
        ("> Dentist", "Soup", "\n\nSoup"),
        ("- Dentist\n\nRest", "Soup", "\nSoup"),
    ],
)
def test_what_is_added_to_a_plan_stands_apart_and_is_added_once(home, plan, added, joined):
    today = home.now().date()
    calendar.put(home, OWNER, "plan", today, plan)
    for _try in range(2):
        assert calendar.put(home, OWNER, "plan", today, added, append=True).note.content == plan + joined


@pytest.mark.parametrize("restricted", [True, False])
def test_clearing_a_plan_is_undone_for_its_readers_and_keeps_what_came_since(site, owner, restricted):
    today, readers = site.home.now().date(), "private" if restricted else "open"
    calendar.put(site.home, OWNER, "plan", today, "Dentist", restricted=restricted)
    cleared = owner.submit("/day/today/note", kind="plan", readers=readers, content="").text
    assert "Dentist" not in cleared and "Bring back" in owner.read(link(cleared, "Earlier versions"))
    undo = re.search(r'action="/app(/note/.*?)"', cleared)[1]
    with signed_in(site, CODING) as coder:
        assert "Earlier versions" not in coder.read("/") and coder.submit(undo).status_code == 404
    calendar.put(site.home, OWNER, "plan", today, "Soup", restricted=restricted)
    for _tap in range(2):
        owner.submit(undo)
    (plan,) = calendar.between(site.home, OWNER, today, today, None)
    assert (plan.content, plan.audience.restricted) == ("Dentist\nSoup", restricted)
    with site.home.db.read() as conn:
        assert calendar.cleared_versions(conn) == []


def test_a_stale_tab_does_not_clear_a_plan(site, owner):
    today = site.home.now().date()
    calendar.put(site.home, OWNER, "plan", today, "Dentist")
    version = re.search(r'name="version" value="(\w+)"', owner.read("/"))[1]
    calendar.put(site.home, OWNER, "plan", today, "Soup", append=True)
    asked = owner.submit("/day/today/note", kind="plan", readers="private", content="", version=version)
    assert "Nothing is cleared yet" in asked.text and "Soup" in owner.read("/")


def test_search_goes_back_a_page_and_says_whose_entries_it_left_out(site, owner):
    for _ in range(21):
        write(site, "walnut")
    write(site, "walnut of the orchard", scope="orchard")
    first = owner.read("/search", q="walnut")
    second = owner.read(link(first, 'rel="next"'))
    assert [link(first, "Previous"), link(second, "Previous"), link(second, "Next")] == [None, "/search?q=walnut", None]
    everyones = owner.read(link(first, "Search theirs too"))
    assert "were left out" in first and "were left out" not in everyones and "22 results" in everyones
    with signed_in(site, CODING) as coder:
        assert "were left out" not in coder.read("/search", q="walnut")


def test_the_trash_is_in_order_of_deletion(site, owner, clock):
    for day in (1, 2, 3):
        write(site, "A word", f"2026-01-0{day}")
    for number in (2, 3, 1):
        clock.advance(minutes=1)
        entries.trash(site.home, OWNER, number)
    listed = listing.page(site.home, OWNER, listing.Selection(trashed=True), 2).entries
    assert (shown(owner.read("/trash")), [entry.id for entry in listed]) == ([1, 3, 2], [1, 3])
