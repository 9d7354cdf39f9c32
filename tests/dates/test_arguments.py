from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diary.dates.arguments import parse_day, parse_due, parse_moment, parse_range, parse_span, parse_until, parse_window
from diary.errors import BadInput
from integrations.formats.dates import Dates

NOW = datetime(2026, 3, 6, 0, 30, tzinfo=ZoneInfo("Europe/Prague"))
THURSDAY = NOW.replace(day=5, hour=14, minute=7)
WORDS = (
    "last next pátek Friday week ago před 2 31. March 9pm 23:00 v za night ráno včera 9999 years 2026 the 0th".split()
)


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-05", "2026-3-5", "2026/03/05", "20260305", "5. 3. 2026", "05.03.2026", " Yesterday ", "5-Mar-2026"),
        *("March 5, 2026", "mar 5th 2026", "5 March 2026", "Thursday, March 5, 2026", "2026-03-04T23:30Z"),
        *("5.3. 2026", "2026-Mar-05", "2026-03-05 2:07 p.m."),
    ],
)
def test_forms_of_one_day(text):
    assert str(parse_day(text, NOW)) == "2026-03-05"


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026-03-05T14:07", "2026-03-05T14:07:00+01:00"),
        ("5. 7. 2026 9:05", "2026-07-05T09:05:00+02:00"),
        ("yesterday at 12:05 am", "2026-03-05T00:05:00+01:00"),
        ("March 5, 2026 2:07\u202fPM", "2026-03-05T14:07:00+01:00"),
        ("2026-03-04T23:30:00.1234567+00:00", "2026-03-05T00:30:00.123456+01:00"),
        ("2023-02-10T08:00+13:00", "2023-02-10T08:00:00+13:00"),
        ("yesterdayT21:00", "2026-03-05T21:00:00+01:00"),
        ("yesterday 9pm", "2026-03-05T21:00:00+01:00"),
        ("25/12/2026", "2026-12-25T12:00:00+01:00"),
        ("12/25/2026", "2026-12-25T12:00:00+01:00"),
        ("today", "2026-03-06T00:30:00+01:00"),
    ],
)
def test_a_moment_keeps_its_writers_clock(text, moment):
    assert parse_moment(text, NOW).isoformat() == moment


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("včera 23:00", "03-04 23:00"),
        ("vcera v 8 vecer", "03-04 20:00"),
        ("last night", "03-04 22:00"),
        ("last night at 2am", "03-05 02:00"),
        ("dnes v noci", "03-05 03:00"),
        ("this morning", "03-05 08:00"),
        ("last monday", "03-02 12:00"),
        ("minulou středu", "03-04 12:00"),
        ("3 days ago", "03-02 12:00"),
        ("před týdnem", "02-26 12:00"),
        ("a month ago", "02-05 12:00"),
        ("Sunday 2 weeks ago", "02-22 12:00"),
        ("two Sundays ago", "02-22 12:00"),
        ("Fri 9am", "02-27 09:00"),
        ("příští týden v úterý", "03-10 12:00"),
        ("za tři dny", "03-08 12:00"),
        ("2 hours ago", "03-05 12:07"),
        ("před půl hodinou", "03-05 13:37"),
        ("9:30", "03-05 09:30"),
        ("23:00", "03-04 23:00"),
        ("12.02", "02-12 12:00"),
        ("1. března 2026 v 9:15", "03-01 09:15"),
        ("v pátek 6. 3.", "03-06 12:00"),
        ("v noci na středu", "03-04 03:00"),
        ("v noci z úterý na středu ve 2", "03-04 02:00"),
        ("v noci na středu v 11", "03-03 23:00"),
        ("v noci na dnešek ve 23:30", "03-04 23:30"),
        ("two nights ago", "03-03 22:00"),
        ("včera v osm večer", "03-04 20:00"),
        ("včera v půl osmé", "03-04 07:30"),
        ("včera ve tři čtvrtě na osm večer", "03-04 19:45"),
        ("v pondělí v půl třetí", "03-02 14:30"),
        ("včera v půl jedné", "03-04 12:30"),
        ("včera v půl jedné v noci", "03-05 00:30"),
        ("yesterday at a quarter to nine", "03-04 08:45"),
        ("včera o půlnoci", "03-05 00:00"),
        ("last night at midnight", "03-05 00:00"),
        ("včera kolem 18h", "03-04 18:00"),
        ("včera 18h", "03-04 18:00"),
        ("18h", "03-04 20:07"),
        ("yesterday at 3:30", "03-04 03:30"),
        ("March 3 around 4.15", "03-03 04:15"),
        ("at 1:30", "03-05 01:30"),
        ("yesterday at 3", "03-04 15:00"),
        ("yesterday evening at 12", "03-05 00:00"),
        ("včera večer v 1", "03-05 01:00"),
        ("včera večer v 5", "03-04 17:00"),
        ("po v 9:00", "03-02 09:00"),
        ("po 2. 3. 9:00", "03-02 09:00"),
        ("at 1", "03-05 13:00"),
        ("at 3", "03-05 03:00"),
        ("před dvěma hodinama", "03-05 12:07"),
        ("28.", "02-28 12:00"),
        ("na Nový rok", "01-01 12:00"),
    ],
)
def test_a_moment_in_words(text, moment):
    assert f"{parse_moment(text, THURSDAY):%Y-%m-%d %H:%M}" == f"2026-{moment}"


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("Monday at 3", "03-09 15:00"),
        ("Monday at 3:30", "03-09 15:30"),
        ("Monday at three", "03-09 15:00"),
        ("v pondělí ve 3", "03-09 15:00"),
        ("at 3", "03-05 15:00"),
        ("at 1", "03-06 13:00"),
        ("Monday at 3am", "03-09 03:00"),
        ("Monday at 03:00", "03-09 03:00"),
        ("v pondělí ve 3:00", "03-09 03:00"),
        ("v pondělí ve 3 ráno", "03-09 03:00"),
        ("zítra v 7", "03-06 07:00"),
        ("zítra ve čtvrt na devět", "03-06 08:15"),
        ("v noci na středu", "03-10 22:00"),
        ("v noci na čtvrtek", "03-11 22:00"),
        ("v noci na čtvrtek ve 2", "03-12 02:00"),
        ("today at 6", "03-05 18:00"),
        ("dnes v 6", "03-05 18:00"),
        ("dnes v půl osmé", "03-05 19:30"),
        ("dnes v 9:00", "03-05 09:00"),
        ("today at 06:00", "03-05 06:00"),
        ("dnes v 6 ráno", "03-05 06:00"),
        ("Thursday at 6", "03-12 06:00"),
        ("yesterday at 9", "03-04 09:00"),
        ("v pondělí za týden v 9", "03-16 09:00"),
        ("v pátek za týden v 9", "03-13 09:00"),
        ("dnes o půlnoci", "03-06 00:00"),
        ("by Friday at noon", "03-06 12:00"),
        ("before Monday at 3", "03-09 15:00"),
        ("před 16:00", "03-05 16:00"),
        ("nejpozději zítra v 9", "03-06 09:00"),
        ("within 2 hours", "03-05 16:07"),
        ("před 2 hodinami", "03-05 12:07"),
    ],
)
def test_when_a_reminder_is_due(text, due):
    assert f"{datetime.combine(*parse_due(text, THURSDAY)):%Y-%m-%d %H:%M}" == f"2026-{due}"


@pytest.mark.parametrize(
    ("text", "back", "ahead"),
    [
        ("Friday", "2026-02-27", "2026-03-06"),
        ("v pátek", "2026-02-27", "2026-03-06"),
        ("ve ctvrtek", "2026-03-05", "2026-03-05"),
        ("příští pátek", "2026-03-13", "2026-03-13"),
        ("24. prosince", "2025-12-24", "2026-12-24"),
        ("the 30th", "2026-01-30", "2026-03-30"),
        ("15.", "2026-02-15", "2026-03-15"),
        ("od pondělí", "2026-03-02", "2026-03-09"),
        ("a week from Monday", "2026-03-16", "2026-03-16"),
        ("od pondělí za týden", "2026-03-16", "2026-03-16"),
        ("two weeks from tomorrow", "2026-03-20", "2026-03-20"),
        ("na Štědrý den", "2025-12-24", "2026-12-24"),
        ("Christmas Eve", "2025-12-24", "2026-12-24"),
        ("na Silvestra", "2025-12-31", "2026-12-31"),
    ],
)
def test_a_day_that_recurs_is_the_last_or_the_next(text, back, ahead):
    assert [str(parse_day(text, THURSDAY, ahead=way)) for way in (False, True)] == [back, ahead]


@pytest.mark.parametrize(
    ("since", "until", "days"),
    [
        ("Monday", "Friday", "2026-03-02 2026-03-06"),
        ("last week", "minulý týden", "2026-02-23 2026-03-01"),
        ("2025", "2026-02", "2025-01-01 2026-02-28"),
        ("2 weeks ago", "včera", "2026-02-19 2026-03-04"),
        ("od pondělí", "do pátku", "2026-03-02 2026-03-06"),
        ("začátkem ledna", "mid-February", "2026-01-01 2026-02-18"),
    ],
)
def test_a_range_takes_in_both_of_its_ends(since, until, days):
    assert " ".join(map(str, parse_range(since, until, THURSDAY))) == days
    assert " ".join(str(edge.date()) for edge in parse_window(since, until, THURSDAY)) == days


@pytest.mark.parametrize("text", ["po půlnoci", "po půl osmé", "po 18h", "večer po 20:00", "po půlnoci 2. 3."])
@pytest.mark.parametrize("parse", [parse_moment, parse_due])
def test_after_a_time_is_not_on_monday(text, parse):
    with pytest.raises(BadInput, match="Cannot read"):
        parse(text, THURSDAY)


@pytest.mark.parametrize(
    "text", ["ne ráno", "ráno ne", "ne v 9", "ne, 9:00", "ne večer", "so 3pm", "so at 3", "so in the evening"]
)
@pytest.mark.parametrize("parse", [parse_moment, parse_due])
def test_so_and_ne_as_ordinary_words_are_no_weekday(text, parse):
    with pytest.raises(BadInput, match="Cannot read"):
        parse(text, THURSDAY)


def test_so_and_ne_are_weekdays_where_they_can_be_nothing_else():
    for text in ("so", "so 15:00", "so ráno", "so v 9", "so 7. 3. 3pm"):
        assert parse_due(text, THURSDAY)[0] == date(2026, 3, 7), text
    for text in ("ne", "ne 9:00", "v ne ráno", "ne 8. 3. ráno", "v noci na ne ve 2"):
        assert parse_due(text, THURSDAY)[0] == date(2026, 3, 8), text


def test_bare_hours_are_no_time_for_a_reminder():
    with pytest.raises(BadInput, match="Cannot read"):
        parse_due("2h", THURSDAY)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("by Friday", "2026-03-06"),
        ("by Thursday", "2026-03-05"),
        ("no later than March 20", "2026-03-20"),
        ("nejpozději v pátek", "2026-03-06"),
        ("by the end of January", "2027-01-31"),
        ("by the end of March", "2026-03-31"),
        ("before the end of the year", "2026-12-31"),
        ("by end of day", "2026-03-05"),
        ("do konce měsíce", "2026-03-31"),
        ("do konce týdne", "2026-03-08"),
        ("do konce příštího měsíce", "2026-04-30"),
        ("před koncem dubna", "2026-04-30"),
        ("před pondělím", "2026-03-08"),
        ("before Friday", "2026-03-05"),
        ("before Thursday", "2026-03-11"),
        ("before June", "2026-05-31"),
        ("before 2026-04-01", "2026-03-31"),
        ("before 25/12/2026", "2026-12-24"),
        ("před 15.", "2026-03-14"),
        ("před víkendem", "2026-03-06"),
        ("před Vánoci", "2026-12-23"),
        ("by next week", "2026-03-09"),
        ("do června", "2026-06-01"),
        ("by this week", "2026-03-08"),
        ("do týdne", "2026-03-12"),
        ("do tří dnů", "2026-03-08"),
        ("within two weeks", "2026-03-19"),
    ],
)
def test_a_deadline_is_its_last_day_and_as_a_span_runs_from_today(text, day):
    assert str(parse_day(text, THURSDAY, ahead=True)) == day
    assert parse_due(text, THURSDAY) == (date.fromisoformat(day), None)
    span = parse_span(text, THURSDAY, ahead=True)
    assert (span.first, str(span.last)) == (THURSDAY.date(), day)


def test_the_end_of_a_month_is_its_last_day_where_one_day_is_due():
    for text in ("at the end of the month", "na konci března"):
        assert parse_due(text, THURSDAY) == (date(2026, 3, 31), None)
        assert str(parse_span(text, THURSDAY, ahead=True)) == "2026-03-21 to 2026-03-31"


def test_a_range_that_is_to_come_may_end_at_a_deadline():
    for text, day in (("do konce měsíce", 31), ("by the end of the week", 8), ("před pondělím", 8)):
        assert parse_until(text, THURSDAY.date(), THURSDAY) == date(2026, 3, day)


def test_a_czech_time_ago_is_no_deadline():
    assert parse_day("před týdnem", THURSDAY, ahead=True) == date(2026, 2, 26)


@pytest.mark.parametrize("text", ["by", "before lunch", "do konce", "by 31 April", "před 30. 2.", "do 9999 let"])
def test_a_deadline_without_a_day_is_refused(text):
    with pytest.raises(BadInput, match="date"):
        parse_due(text, THURSDAY)


def test_a_deadline_is_a_day_only_for_what_is_to_come():
    assert parse_day("do pátku", THURSDAY, ahead=True) == date(2026, 3, 6)
    with pytest.raises(BadInput, match="Cannot read"):
        parse_day("do pátku", THURSDAY)
    with pytest.raises(BadInput, match="Cannot read"):
        parse_range("do pátku", None, THURSDAY)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/05/2026", "ambiguous. Write 2026-05-03 or 2026-03-05"),
        ("2026-02-30", "does not exist"),
        ("2026-13-01", "does not exist"),
        ("2026-03-05 25:00", "does not exist"),
        ("0001-01-01T00:00+05:00", "out of range"),
        ("Smarch 5, 2026", "Cannot read"),
        ("5/3/26", "Cannot read"),
        ("31. dubna", "does not exist"),
        ("Monday, March 3", "2026-03-03 is a Tuesday"),
        ("last week", "more than one date: 2026-02-23 to 2026-03-01"),
        ("Friday or Saturday", "Cannot read"),
        ("od pondělí", "Cannot read"),
        ("yesterday at half eight", "Cannot read"),
    ],
)
def test_a_bad_date_names_its_fault(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_moment(text, NOW)


@given(
    st.text()
    | st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join)
    | st.from_regex(r"\d{1,4}[-./]\d\d?[-./]\d{1,4}([T ]\d\d:\d\d([+-]\d\d:\d\d)?)?", fullmatch=True)
)
def test_any_text_is_a_date_or_a_clear_refusal(text):
    try:
        assert parse_moment(text, NOW).tzinfo
    except BadInput as error:
        assert "date" in str(error)


@pytest.mark.parametrize("text", ["5.3. 2026", "5. 3.2026", "Thu. 5 March 2026 14.07"])
def test_a_file_may_spell_a_day_as_people_type_it(text):
    assert Dates().day(text) == parse_day(text, NOW) == date(2026, 3, 5)
