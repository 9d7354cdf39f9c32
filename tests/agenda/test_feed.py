"""The calendar feed, read as a calendar app reads it."""

import re
from datetime import UTC, date, datetime, time, timedelta

import pytest
from dateutil.rrule import rrulestr
from icalendar import Calendar

from diary.access import admission
from diary.access.caller import OWNER
from diary.agenda import feed, schedule
from tests.support import on_disk, recall, recall_json
from tests.support.http import over_http, serving


@pytest.fixture
def site(folder, clock, diary):
    with serving(folder, clock) as site:
        yield site


@pytest.fixture
def read(site):
    path = feed.make(site.home, OWNER)
    return lambda: Calendar.from_ical(site.get(path).content)


def expanded(event, first, last):
    """The event's local starts, by the rules of iCalendar alone."""
    start, lines = event.start, event.to_ical().decode().replace("\r\n ", "")
    timed = isinstance(start, datetime)
    start = start if timed else datetime.combine(start, time.min)
    rule = re.search(r"^RRULE:(\S+)", lines, re.MULTILINE)
    skipped = {str(each)[:10] for each in event.exdates}
    edges = [datetime.combine(day, time.min, start.tzinfo) for day in (first, last + timedelta(1))]
    starts = rrulestr(rule[1], dtstart=start).between(*edges, inc=True) if rule else [start]
    standing = (each for each in starts if first <= each.date() <= last and str(each)[:10] not in skipped)
    return [(each.date(), str(each.time() if timed else None), str(event["summary"])) for each in standing]


def test_it_agrees_with_the_agenda_on_month_ends_leap_days_and_clock_changes(diary, day, read):
    for number, (start, repeat) in enumerate(
        [
            ("2026-03-10 18:00", "weekly"),
            ("2026-03-31", "monthly"),
            ("2026-03-30 09:00", "monthly"),
            ("2026-01-29", "monthly"),
            ("2024-02-29", "yearly"),
            ("2026-03-27 02:30", "FREQ=DAILY;COUNT=5"),
            ("2026-10-23 23:45", "FREQ=DAILY;UNTIL=20261026"),
            ("today", "FREQ=MONTHLY;BYDAY=-1FR;UNTIL=20260731"),
            ("2026-07-01 00:15", ""),
        ]
    ):
        day("remind", content=f"Item {number}", date=start, repeat=repeat)
    day("cancel", id=1, date="2026-03-31")
    day("cancel", id=2, date="2026-04-30")
    diary.call("diary_facts", action="set", subject="Leo", fact="birthday", value="02-29")
    events = read().events
    for year in (2026, 2027, 2028):
        first, last = date(year, 1, 1), date(year, 12, 31)
        listed = [
            (each.day, str(each.clock), each.content) for each in schedule.between(diary.home, OWNER, first, last)
        ]
        assert sorted(each for event in events for each in expanded(event, first, last)) == sorted(listed)


def test_it_carries_its_zone_keeps_its_uids_and_escapes_text(day, read):
    text = "Žluťoučký; a, b\\c\r\nEND:VEVENT\nBEGIN:VEVENT\x07\n" + "dlouhý " * 30 + "konec"
    day("remind", content=text, date="2026-03-10 18:00", repeat="weekly")
    before = read()
    (event,), (zone,) = before.events, before.timezones
    assert event["description"] == text.replace("\r", "").replace("\x07", "")
    own = zone.to_tz(lookup_tzid=False)
    assert [datetime(2030, month, 9, 18, tzinfo=own).astimezone(UTC).hour for month in (1, 7)] == [17, 16]
    day("remind", id=1, date="Wednesday")
    assert read().events[0]["uid"] == event["uid"]
    day("cancel", id=1)
    assert not read().events


def test_it_is_off_until_made_and_a_new_address_or_a_revocation_ends_the_old_one(site):
    assert site.get(feed.PATH.format(token="recall_" + "0" * 64)).status_code == 404
    old, new = feed.make(site.home, OWNER), feed.make(site.home, OWNER)
    assert [site.get(path).status_code for path in (old, new)] == [404, 200]
    assert not admission.has_auth(site.home.gate)
    feed.revoke(site.home, OWNER)
    assert site.get(new).status_code == 404


def test_its_key_is_on_no_disk_and_in_no_log(tmp_path, folder):
    assert recall_json("agenda", "feed") == {"on": False}
    recall("remind", "Stamps")
    path = "/api" + recall("agenda", "feed", "--new").stdout.strip().partition("/api")[2]
    with over_http(tmp_path / "log") as site:
        answer = site.get(path)
        assert "SUMMARY:Stamps" in answer.text and answer.headers["content-type"] == "text/calendar; charset=utf-8"
        recall("agenda", "feed", "--revoke")
        assert site.get(path).status_code == 404
    key = re.search(r"recall_(\w+)", path)[1]
    assert key not in (tmp_path / "log").read_text() and key.encode() not in on_disk(folder)
