from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diary.dates import parse_day, parse_moment
from diary.errors import BadInput
from integrations.formats.dates import Dates

NOW = datetime(2026, 3, 6, 0, 30, tzinfo=ZoneInfo("Europe/Prague"))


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
    ("text", "cause"),
    [
        ("03/05/2026", "ambiguous. Write 2026-05-03 or 2026-03-05"),
        ("2026-02-30", "does not exist"),
        ("2026-13-01", "does not exist"),
        ("2026-03-05 25:00", "does not exist"),
        ("0001-01-01T00:00+05:00", "out of range"),
        ("Smarch 5, 2026", "Cannot read"),
        ("5/3/26", "Cannot read"),
    ],
)
def test_a_bad_date_names_its_fault(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_moment(text, NOW)


@given(st.text() | st.from_regex(r"\d{1,4}[-./]\d\d?[-./]\d{1,4}([T ]\d\d:\d\d([+-]\d\d:\d\d)?)?", fullmatch=True))
def test_any_text_is_a_date_or_a_clear_refusal(text):
    try:
        assert parse_moment(text, NOW).tzinfo
    except BadInput as error:
        assert "date" in str(error)


@pytest.mark.parametrize("text", ["5.3. 2026", "5. 3.2026", "Thu. 5 March 2026 14.07"])
def test_a_file_may_spell_a_day_as_people_type_it(text):
    assert Dates().day(text) == parse_day(text, NOW) == date(2026, 3, 5)
