"""The pages without script."""

import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import pytest

from diary.access.caller import OWNER
from diary.health import days
from diary.journal import calendar, entries, listing
from tests.support import CODING, ORCHARD
from tests.support.web import PIXEL, attach, signed_in, words


def write(site, content, **options):
    return entries.write(site.home, OWNER, content, source="test", **options).id


def stored(site, entry_id=1):
    return entries.get(site.home, OWNER, entry_id)


@pytest.mark.parametrize(
    ("readers", "label"),
    [
        ("", "restricted"),
        ("private", "restricted"),
        ("open", "unrestricted"),
        ("open:orchard", "scope orchard, unrestricted"),
    ],
)
def test_writing_goes_to_the_chosen_readers_and_shows(site, owner, readers, label):
    page = owner.submit("/day/2026-03-01/write", content="One\r\n**two**", tags="a, b", readers=readers)
    assert "One<br>\n<strong>two</strong>" in page.text
    entry = stored(site)
    assert (entry.content, entry.tags, entry.audience.label, entry.at.day) == ("One\n**two**", "a, b", label, 1)


def test_a_refused_or_signed_out_write_gives_the_text_back(site, owner, clock):
    refused = owner.submit("/day/today/write", content="precious words", tags="x" * 101)
    assert refused.status_code == 400 and "limit of 100" in refused.text and "precious words" in refused.text
    clock.advance(days=31)
    assert "precious words" in owner.submit("/day/today/write", content="precious words").text
    foreign = owner.post("/day/today/write", data={"content": "planted"}, headers={"Sec-Fetch-Site": "cross-site"})
    assert "planted" not in foreign.text


@pytest.mark.slow
def test_an_entry_of_the_greatest_size_is_written_cut_in_its_day_and_whole_on_its_page(owner):
    day = owner.submit("/day/today/write", content="žluť " * 142_000 + "finis")
    assert "Read the rest" in day.text and "finis" not in day.text and "finis" in owner.read("/entry/1")


def test_saving_an_untouched_form_changes_nothing(site, owner):
    write(site, "\nOne\r\ntwo", date="2026-03-01T09:30:15+09:00")
    when = re.search(r'name="when"[^>]*value="(.*?)"', owner.read("/entry/1/edit"))[1]
    assert "Nothing was changed" in owner.submit("/entry/1/edit", content="\r\nOne\r\ntwo", tags="", when=when).text


def test_a_stale_edit_is_shown_beside_the_present_text_before_it_replaces_it(site, owner, clock):
    write(site, "a red door")
    version = stored(site).saved_at.isoformat()
    clock.advance(minutes=1)
    entries.update(site.home, OWNER, 1, content="a green door", tags="house")
    conflict = owner.submit("/entry/1/edit", content="a blue door", tags="", version=version)
    assert (conflict.status_code, stored(site).content) == (409, "a green door")
    assert all(words in conflict.text for words in ("while you were editing", "a green door", "a blue door"))
    owner.post("/entry/1/edit", data=hidden_fields(conflict.text) | {"content": "a blue door"})
    assert (stored(site).content, stored(site).tags) == ("a blue door", "house")
    assert "a <del>green </del><ins>blue </ins>door" in owner.read("/entry/1/history")


def test_an_edit_leaves_alone_what_only_another_changed(site, owner, clock):
    write(site, "a red door", tags="house")
    version = stored(site).saved_at.isoformat()
    clock.advance(minutes=1)
    entries.update(site.home, OWNER, 1, content="a green door")
    owner.submit("/entry/1/edit", content="a red door", tags="paint", version=version)
    assert (stored(site).content, stored(site).tags) == ("a green door", "paint")


def test_a_stale_tab_neither_replaces_a_plan_nor_opens_it_again(site, owner):
    today = site.home.now().date()
    calendar.put(site.home, OWNER, "plan", today, "Clinic", restricted=False)
    form = {"kind": "plan", "readers": "open:", "version": hidden_fields(owner.read("/"))["version"]}
    calendar.put(site.home, OWNER, "plan", today, "Chemist", append=True)
    calendar.set_restricted(site.home, OWNER, "plan", today, None, True)
    conflict = owner.submit("/day/today/note", content="Clinic at 9", **form)
    assert (conflict.status_code, "Chemist" in conflict.text) == (409, True)
    owner.post("/day/today/note", data=hidden_fields(conflict.text) | {"content": "Clinic at 9\nChemist"})
    plans = calendar.between(site.home, OWNER, today, today, None)
    assert [(plan.content, plan.audience.restricted) for plan in plans] == [("Clinic at 9\nChemist", True)]


def test_a_stale_form_that_restricts_a_hidden_plan_saves_its_text(site, owner):
    today = site.home.now().date()
    calendar.put(site.home, OWNER, "plan", today, "Release", restricted=False)
    form = {"kind": "plan", "readers": "open:", "to": "on", "version": hidden_fields(owner.read("/"))["version"]}
    calendar.set_restricted(site.home, OWNER, "plan", today, None, True)
    conflict = owner.submit("/day/today/note", content="Clinic", **form)
    owner.post("/day/today/note", data=hidden_fields(conflict.text) | {"content": "Clinic"})
    plans = calendar.between(site.home, OWNER, today, today, None)
    assert [(plan.content, plan.audience.restricted) for plan in plans] == [("Clinic", True)]


def test_restricting_a_plan_keeps_what_was_typed_into_it(site, owner):
    today = site.home.now().date()
    calendar.put(site.home, OWNER, "plan", today, "Release", restricted=False)
    (form,) = (part for part in owner.read("/").split("</form>") if 'name="to" value="on"' in part)
    assert "<textarea" in form
    owner.post("/day/today/note", data=hidden_fields(form) | {"content": "Release, then the clinic", "to": "on"})
    versions = calendar.history(site.home, OWNER, today, None)
    assert [(plan.content, plan.audience.restricted) for plan in versions] == [
        ("Release, then the clinic", True),
        ("Release", True),
    ]


@pytest.mark.parametrize(
    ("kind", "path"),
    [("plan", "/"), ("summary", "/"), ("month summary", "/calendar"), ("year summary", "/year?year=2026")],
)
def test_a_notes_editor_opens_with_its_text(site, owner, kind, path):
    text, day = "- Clinic & <chemist>\n- Soup", site.home.now().date()
    first = {"month summary": day.replace(day=1), "year summary": day.replace(month=1, day=1)}.get(kind, day)
    calendar.put(site.home, OWNER, kind, first, text)
    assert unescape(re.search(f'aria-label="The {kind}">\n(.*?)</textarea>', owner.read(path), re.S)[1]) == text


def hidden_fields(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page))


def test_a_form_sent_twice_writes_once_and_a_fresh_one_writes_again(site, owner):
    for expected in (1, 2):
        form = dict(re.findall(r'name="(csrf|showing)" value="(\w+)"', owner.read("/"))) | {"content": "Tea"}
        with ThreadPoolExecutor() as pool:
            sent = [pool.submit(owner.post, "/day/today/write", data=form) for _ in range(3)]
        assert {each.result().status_code for each in sent} == {200}
        assert listing.count(site.home, OWNER, listing.Selection()) == expected


def test_an_unforeseen_failure_gives_the_text_back(site, owner):
    with site.home.db.write() as conn:
        conn.exec_driver_sql("CREATE TRIGGER broken BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'no'); END")
    response = owner.submit("/day/today/write", content="precious words")
    assert response.status_code == 503 and "precious words" in response.text


def test_pinning_and_restricting_hold_against_a_lesser_reader(site, owner):
    write(site, "walnut", restricted=False)
    calendar.put(site.home, OWNER, "summary", stored(site).at.date(), "nuts", restricted=False)
    with signed_in(site, CODING) as coder:
        owner.submit("/entry/1/pin", to="on")
        assert coder.submit("/entry/1/delete").status_code == 403 and "/entry/1/edit" not in coder.read("/")
        assert "summary that others can still read" in owner.submit("/entry/1/restrict", to="on").text
        assert coder.get("/entry/1").status_code == 404


def test_a_plan_is_added_to_replaced_and_cleared_with_its_history(owner):
    def put(content, **more):
        return words(owner.submit("/day/2026-03-06/note", kind="plan", readers="open", content=content, **more).text)

    put("Dentist", add="yes")
    assert "Dentist Soup" in put("Soup", add="yes")
    assert "Dentist" not in put("Rest")
    assert "Rest" not in put(" ")
    assert "Dentist Soup" in words(owner.read("/day/2026-03-06/notes"))


def test_pages_show_an_attacks_peak_and_correct_it(site, owner):
    for severity in (9, 2):
        page = owner.submit("/day/today/migraine", severity=severity).text
    assert "severity 9/10 at its peak (9 → 2)" in words(page)
    assert "migraine, severity 9 of 10" in owner.read("/year?by=migraine")
    owner.submit(re.search(r'action="/app(/log/\d+/correct)"', page)[1], severity=6)
    listed = words(owner.read("/health/migraine"))
    assert "severity 6/10 at its peak (6 → 2)" in listed and "1 attack and 1 migraine day in these days" in listed


def test_one_tap_logs_and_one_more_takes_it_back(site, owner):
    def today():
        return days.on(site.home, OWNER, [site.home.now().date()])[0]

    owner.submit("/day/today/mood", mood=4)
    owner.submit("/day/today/period")
    undo = re.search(r'action="/app(/log/\d+/remove)"', owner.submit("/day/today/migraine").text)[1]
    page = words(owner.submit("/day/today/migraine", severity=6, medication="tea").text)
    assert "severity 6/10 Last dose 14:07: tea" in page and "day 1, menstrual" in page and today().values["mood"] == 4
    assert {"migraine", "period started"} <= set(re.findall(r'"unseen">([a-z ]+)<', owner.read("/calendar")))
    owner.submit(undo)
    assert today().attacks == []
    assert owner.submit("/day/tomorrow/migraine").status_code == 400


def test_a_day_recalls_earlier_years_and_points_to_scopes(site, owner):
    for year in range(2021, 2026):
        write(site, f"**Date: March 5**\n\n# Spring of {year}", date=f"{year}-03-05")
    write(site, "pears", scope="orchard")
    page = words(owner.read("/"))
    assert "2025 Spring of 2025" in page and "2021" not in page and "Show 1 entry in shared scopes" in page
    assert "2021 Spring of 2021" in words(owner.read("/day/today/earlier"))
    assert "pears" not in page and "pears" in owner.read("/", scope="*")


def test_the_calendar_counts_and_quotes_each_days_first_entry(site, owner):
    write(site, "evening", date="2026-02-28T21:00")
    write(site, "morning", date="2026-02-28T08:00")
    page = owner.read("/calendar", month="2026-02")
    assert "Saturday 28 2 entries morning" in words(page) and "evening" not in page and "from-7" in page


def test_search_filters_pages_and_explains_a_bad_date(site, owner):
    for day in range(1, 26):
        write(site, f"Walnut number {day}", date=f"2026-01-{day}", tags="odd" * (day % 2))

    def found(**query):
        return sorted(map(int, re.findall(r'/app/entry/(\d+)"', owner.read("/search", **query))))

    assert sorted(found(q="walnuts") + found(q="walnuts", offset=20)) == list(range(1, 26))
    assert found(q="walnut", tags="odd", since="2026-01-20", until="2026-01-24") == [21, 23]
    assert found(tags="odd", until="2026-01-03") == [1, 3]
    refused = owner.get("/search", params={"q": "walnut", "since": "soon"})
    assert refused.status_code == 400 and "Cannot read" in refused.text and 'value="walnut"' in refused.text


def test_search_takes_an_order_and_another_wording(site, owner):
    for day, text in ((2, "Walnuts, walnuts."), (3, "Sbírali jsme ořechy a bylo to fajn."), (1, "One walnut fell.")):
        write(site, text, date=f"2026-01-0{day}")
    page = owner.read("/search", q="walnut", also="ořech", order="oldest")
    assert re.findall(r'/app/entry/(\d+)"', page) == ["3", "1", "2"]
    assert "oldest first" in page and "<mark>ořechy</mark>" in page
    assert owner.get("/search", params={"q": "walnut", "order": "sideways"}).status_code == 400


def test_only_safe_types_are_served_inline_and_only_to_the_entrys_readers(site, owner):
    entry = write(site, "photos")
    for name, kind in [
        ("a.GIF", "image/gif"),
        ("b.m4a", "audio/mp4"),
        ("č.svg", None),
        ("d.html", None),
        ("e.js", None),
    ]:
        response = owner.get(f"/attachment/{attach(site.home, entry, name)}")
        assert (response.content, response.headers["content-type"]) == (PIXEL, kind or "application/octet-stream")
        assert response.headers["content-disposition"].startswith("inline" if kind else "attachment")
        assert "sandbox" in response.headers["content-security-policy"]
    with signed_in(site, ORCHARD) as other:
        assert other.get("/attachment/1").status_code == 404


def test_odd_addresses_get_a_page_and_no_crash(site, owner):
    write(site, "walnut")
    good = ["/day/0001-01-01", "/day/9999-12-31", "/calendar?month=0001-01", "/calendar?month=9999-12"]
    good += ["/entry/1/history?offset=999999999999999", "/?offset=7", "/search?q=%00%22*", "/access/log?before=5"]
    bad = ["/day/2026-02-30", "/calendar?month=2026-13", f"/entry/{2**70}", "/entry/²", "/?offset=-1"]
    missing = ["/entry/2", "/nowhere", "/?scope=nobody", "/attachment/1"]
    for paths, status in ((good, 200), (bad, 400), (missing, 404)):
        for path in paths:
            response = owner.get(path)
            assert (response.status_code, "<h1>" in response.text) == (status, True), path


@pytest.mark.slow
def test_a_ranking_that_stops_at_the_limit_is_not_passed_off_as_a_count(site, owner):
    for number in range(333):
        write(site, f"Tea with Marta, number {number}.", restricted=number >= 250)
    for offset in (0, 180):
        page = words(owner.read("/search", q="Marta", offset=offset))
        assert "200 results" not in page and "the best 200" in page and "333 have every word" in page
    with signed_in(site, CODING) as agent:
        assert "250 have every word" in words(agent.read("/search", q="Marta"))


def test_an_entry_from_after_midnight_moves_to_the_evening_with_one_click(site, owner, clock):
    assert "after midnight" not in owner.submit("/day/today/write", content="Afternoon").text
    clock.advance(hours=11)
    page = owner.submit("/day/today/write", content="A long evening").text
    assert "after midnight, so it is on Friday. Move it to Thursday evening" in words(page)
    (when,) = re.findall(r'name="when" value="(.*?)"', page)
    for _click in range(2):
        page = owner.submit("/entry/2/move", when=when).text
        assert f"{stored(site, 2).at:%d %H:%M}" == "05 23:59" and "A long evening" in page and "midnight" not in page
