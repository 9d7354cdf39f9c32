"""The forms that log health, sent as a browser without script sends them."""

import re
from html import unescape

import pytest

from diary.access.caller import OWNER
from diary.health import (
    attacks,
    days,
    habits,
    logbook,
    logs,
    medication,
    medicine_log,
    migraine_log,
    treatment_response,
)
from diary.health.migraine import forecast
from diary.store.tables import health_logs
from tests.health.support import TODAY, ago
from tests.support.web import MARKUP, words


def form_with(html, label):
    """The path and hidden fields of the first form that has a button with this label, and that button's field."""
    for path, body in re.findall(r'<form method="post" action="/app([^"]*)"[^>]*>(.*?)</form>', html, re.S):
        for attributes, content in re.findall(r"<button([^>]*)>(.*?)</button>", body, re.S):
            if label == words(content) or f'aria-label="{label}"' in attributes:
                fields = re.findall(r'name="(\w+)" value="([^"]*)"', attributes)
                fields += re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', body)
                return path, {name: unescape(value) for name, value in fields}
    raise AssertionError(f"No button says {label}: {words(html)}")


def press(owner, html, label, **typed):
    path, fields = form_with(html, label)
    return owner.post(path, data=fields | typed).text


def spans(site):
    with site.home.db.read() as conn:
        return [(attack.first, attack.last, attack.ended) for attack in attacks.load(conn)]


def rows(site):
    with site.home.db.read() as conn:
        return logs.where(conn, health_logs.c.id > 0)


def taken(site, day=TODAY):
    return [(dose.text, dose.log.time) for dose in medication.taken_on(site.home, OWNER, day)]


def figures(site, day=TODAY):
    return days.on(site.home, OWNER, [day])[0].values


@pytest.mark.parametrize(
    ("answer", "last", "ended"),
    [
        ("Still going", ago(-1), False),
        ("Severity 4", ago(-1), False),
        ("Ended today", ago(-1), True),
        ("Ended yesterday", TODAY, True),
    ],
)
def test_the_next_day_asks_about_an_unfinished_attack_and_each_answer_can_be_undone(
    site, owner, clock, answer, last, ended
):
    press(owner, owner.read("/"), "Migraine")
    clock.advance(hours=26)
    page = press(owner, owner.read("/"), answer)
    assert spans(site) == [(TODAY, last, ended)] and "Is the migraine over?" not in page
    assert "Is the migraine over?" in press(owner, page, "Undo")


def test_a_page_left_open_past_midnight_adds_to_its_attack_and_asks_when_it_ended(site, owner, clock):
    page = press(owner, owner.read("/"), "Migraine")
    clock.advance(hours=23)
    assert "On which did it end?" in press(owner, page, "It is over")
    press(owner, page, "Add", content="Left side")
    assert spans(site) == [(TODAY, TODAY, False)]
    press(owner, page, "Add", severity="8")
    assert spans(site) == [(TODAY, ago(-1), False)]


def test_a_tab_forgotten_for_days_does_not_stretch_its_attack(site, owner, clock):
    page = press(owner, owner.read("/"), "Migraine")
    clock.advance(days=1)
    asking = owner.read("/")
    clock.advance(days=4)
    press(owner, asking, "Still going")
    press(owner, page, "Severity 6")
    assert spans(site) == [(TODAY, ago(-1), False), (ago(-5), ago(-5), False)]


def test_an_attack_comes_back_and_an_old_one_gets_its_end(site, owner):
    page = press(owner, press(owner, owner.read("/"), "Migraine"), "It is over")
    press(owner, page, "It is back")
    page = press(owner, owner.read(f"/day/{ago(9)}"), "Migraine")
    assert "24 Feb to 26 Feb, 3 days" in words(press(owner, page, "Set the end", last=str(ago(7))))
    assert spans(site) == [(ago(9), ago(7), True), (TODAY, TODAY, False)]


@pytest.mark.parametrize("issued", [False, True])
def test_the_chance_goes_once_the_attack_has_come(site, owner, issued):
    migraine_log.migraine(site.home, OWNER, when=str(ago(10)))
    if issued:
        forecast.issue(site.home, OWNER)
    assert "% chance" in owner.read("/")
    page = press(owner, owner.read("/"), "Migraine")
    assert "% chance" not in page and "% chance" in owner.read("/day/tomorrow")
    assert "Today:" not in owner.read("/health/migraine")
    assert "% chance" in press(owner, page, "Undo")


def test_usual_doses_keep_a_brand_and_drop_remarks_and_preventives(site):
    for number, text in enumerate(
        ["Ibalgin 400", "Ibalgin 400", "ibuprofen 200", "sumatriptan 50 mg at 8 pm, helped", "magnesium", "two pills"]
    ):
        migraine_log.migraine(site.home, OWNER, medication=text, when=str(ago(number)))
    assert habits.usual_doses(site.home, OWNER) == ["Ibalgin 400", "sumatriptan 50 mg"]


def test_a_usual_dose_takes_one_tap_logs_once_and_says_where_the_month_stands(site, owner, clock):
    clock.advance(days=5)
    for number in range(-2, 5):
        medicine_log.dose(site.home, OWNER, "sumatriptan 50 mg", str(ago(number)))
    page = owner.read("/")
    assert "ICHD-3" not in page
    for _ in range(2):
        after = press(owner, page, "Took sumatriptan 50 mg")
    assert "In March 2026: triptan on 8 days. The ICHD-3 limit is 10 days a month." in after
    assert "logged already" in press(owner, after, "Took sumatriptan 50 mg")
    assert taken(site, ago(-5)) == [("sumatriptan 50 mg", "14:07")] and spans(site) == []


def test_a_time_that_is_rounded_up_is_todays(site, owner):
    page = press(owner, owner.read("/"), "Log the dose", medication="naproxen", time="14:10", content="With food")
    assert taken(site) == [("naproxen", "14:10")] and "naproxen 14:10 With food" in words(page)


def test_medication_that_counts_as_no_dose_is_still_shown(site, owner):
    page = press(owner, press(owner, owner.read("/"), "Migraine"), "Add", medication="aspirin, skipped sumatriptan")
    assert "skipped sumatriptan not counted as a dose" in words(page) and taken(site) == [("aspirin", "14:07")]
    assert 'not counted: "skipped sumatriptan"' in words(owner.read("/health/migraine"))


def test_a_planned_preventive_is_listed_and_can_be_removed(site, owner):
    page = press(owner, owner.read("/health/migraine"), "Start", medication="Topamax 25 mg", first=str(ago(-5)))
    assert "Planned for 10 March 2026: Topamax 25 mg" in page
    assert "Topamax" not in press(owner, page, "Yes, remove")


def test_a_dose_takes_a_time_on_any_day(site, owner):
    assert "for yesterday" in press(owner, owner.read("/"), "Log the dose", medication="naproxen", time="23:50")
    for time in ("", "08:30"):
        page = press(owner, owner.read(f"/day/{ago(1)}"), "Log the dose", medication="aspirin", time=time)
    assert taken(site, ago(1)) == [("aspirin", None), ("aspirin", "08:30"), ("naproxen", "23:50")]
    assert "naproxen 23:50" in words(page) and taken(site) == []


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("sumatriptan 50 mg, ibuprofen", "ibuprofen"),
        ("aspirin, aspirin", "aspirin"),
        ("Treximet", "naproxen"),
        ("Zorblax 2x, aspirin", "aspirin"),
    ],
)
def test_a_double_tap_removes_one_dose_and_leaves_the_attack(site, owner, text, left):
    migraine_log.migraine(site.home, OWNER, medication=text)
    page = owner.read("/")
    path, fields = form_with(page[page.index("/remove-dose") - 60 :], "Yes, remove")
    for _ in range(2):
        assert owner.post(path, data=fields).status_code == 200
    assert taken(site) == [(left, None)] and len(spans(site)) == 1


def test_a_metric_is_set_added_to_offered_again_and_removed_singly(site, owner):
    page = press(owner, owner.read("/"), "Set", name="Back pain", value="2,5")
    assert figures(site) == {"back_pain": 2.5} and 'type="radio" name="metric" value="back_pain"' in page
    page = press(owner, page, "Add to the day", metric="back_pain", name="coffee", value="1")
    for _ in range(2):
        after = press(owner, page, "+1 coffee")
    assert figures(site)["coffee"] == 2
    page = press(owner, press(owner, press(owner, after, "+1 coffee"), "Mood 2, low"), "Mood 4, good")
    assert "back pain 2.5 · coffee 3 · mood 4" in page
    press(owner, press(owner, page, "Remove mood 4"), "Remove coffee +1")
    assert figures(site) == {"back_pain": 2.5, "coffee": 2, "mood": 2}


def test_medication_days_stand_beside_their_limits_and_an_unknown_drug_can_be_classed(site, owner):
    for number in range(10, 20):
        medicine_log.dose(site.home, OWNER, "Zorblax", str(ago(number)))
    medicine_log.dose(site.home, OWNER, "ibuprofen, sumatriptan")
    medicine_log.dose(site.home, OWNER, "ibuprofen", "yesterday")
    page = owner.read("/health/migraine")
    assert "NSAID 2 days limit 15" in words(page) and "Other 10 0" in words(page) and "Class of zorblax" in page
    said = words(press(owner, page, "Save the class", **{"class": "opioid"}))
    assert "Feb Mar Opioid (10) 10 , limit reached 0 NSAID (15) 0 2 Triptan (10) 0 1" in said
    assert "Several classes together (10) – 2 Any medication 10 2" in said and "Class of" not in said


def test_a_preventive_is_started_changed_and_ended(site, owner):
    logbook.mark(site.home, OWNER, "free", ago(200), ago(200))
    for number in (*range(60, 140, 7), 40):
        migraine_log.migraine(site.home, OWNER, when=str(ago(number)))
    page = press(owner, owner.read("/health/migraine"), "Start", medication="Topamax 25 mg", first=str(ago(56)))
    page = press(owner, page, "Save", medication="Topamax 50 mg", first=str(ago(28)))
    assert re.search(
        r"weeks before 4.0 .* 12 migraine days in 84 .* 25 mg, from 8 Jan 1.0 .* Change: -3.0", words(page)
    )
    page = press(owner, page, "End it", last=str(ago(1)))
    (found,) = treatment_response.of_all(site.home, OWNER)
    assert [step.change for step in found.regimen.steps] == ["start", "dose", "end"]
    assert "Last taken on 4 March 2026" in page and "Last day of topiramate" in owner.read(f"/day/{ago(1)}")
    assert "From this day: Topamax 50 mg" in owner.read(f"/day/{ago(28)}")
    assert "This dose since 5 February 2026" in press(owner, page, "Yes, remove")


def test_days_are_marked_as_not_tracked_and_taken_back(site, owner):
    def covered():
        with site.home.db.read() as conn:
            return len(attacks.tracked_days(conn, TODAY))

    migraine_log.migraine(site.home, OWNER, when=str(ago(9)))
    page = press(owner, owner.read("/health/migraine"), "Mark as not tracked", first=str(ago(4)), last=str(ago(2)))
    assert covered() == 7 and "1 March to 3 March 2026" in words(page)
    assert "Migraines not tracked" in owner.read(f"/day/{ago(3)}")
    press(owner, page, "Yes, take back")
    assert covered() == 10


@pytest.mark.parametrize(
    ("path", "typed", "problem"),
    [
        ("/day/today/migraine", {"severity": "11", "medication": MARKUP, "content": MARKUP}, "from 1"),
        ("/day/today/migraine", {"severity": "0", "attack": "1"}, "no severity 0"),
        ("/day/today/migraine", {"attack": "1"}, "Nothing was added"),
        ("/day/today/dose", {"medication": "no aspirin", "time": "08:00", "content": MARKUP}, "not read as a drug"),
        ("/day/today/metric", {"name": MARKUP, "value": "two"}, "must be a number"),
        ("/day/today/metric", {"metric": "steps", "value": "8,000"}, "Write 8000 or 8.000"),
        ("/day/today/metric", {"name": "water", "value": "nan", "add": "yes"}, "ordinary number"),
        ("/day/today/metric", {"value": "3"}, "Name the metric"),
        ("/log/1/end", {"last": "2026-03-01"}, "before the start"),
        ("/log/1/correct", {"severity": "12"}, "from 1"),
        ("/health/migraine/classify", {"medication": "aspirin, naproxen", "class": "opioid"}, "one drug at a time"),
        ("/health/migraine/preventive", {"medication": "Topamax", "first": "2027-01-01"}, "in the future"),
        ("/health/migraine/preventive/end", {"medication": "topiramate", "last": "2026-03-01"}, "no start"),
        ("/health/migraine/untracked", {"first": "2026-03-04", "last": "2026-03-01"}, "before the start"),
    ],
)
def test_a_refused_form_comes_back_as_typed_and_logs_nothing(site, owner, path, typed, problem):
    migraine_log.migraine(site.home, OWNER, severity=5)
    before, response = rows(site), owner.submit(path, back="/day/yesterday", **typed)
    assert response.status_code == 400 and problem in words(response.text) and rows(site) == before
    form = re.search(rf'<form method="post" action="/app{path}".*?</form>', response.text, re.S)[0]
    kept = [unescape(value or text) for value, text in re.findall(r'value="([^"]*)"|rows="2">\n([^<]*)', form)]
    assert {*typed.values(), "/day/yesterday"} <= set(kept) and "<script>" not in form
