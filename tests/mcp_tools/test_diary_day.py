import re

from tests.support import ids


def test_a_plan_replaces_appends_and_keeps_its_history(diary):
    def plan(**arguments):
        return diary.call("diary_day", action="plan", date="tomorrow", **arguments)

    assert "Visible to the owner only" in plan(content="Dentist")
    assert "---\nDentist\nGym" in plan(content="Gym", append=True)
    assert plan(content="Stay home").endswith("history keeps: Dentist Gym")
    assert "Dentist" not in diary.call("diary_day", date="tomorrow") + diary.query("dentist")
    assert "Stay home" in plan(clear=True)
    assert "no plans" in diary.call("diary_day", date="tomorrow")
    history = diary.call("diary_day", action="history", date="tomorrow")
    assert re.findall(r"---\n(.*?)\n\(saved", history, re.DOTALL) == ["Stay home", "Dentist\nGym", "Dentist"]
    assert "has no plan" in diary.refusal("diary_day", action="plan", date="tomorrow", clear=True)


def test_plans_summaries_and_audiences_do_not_overwrite_each_other(diary):
    for action in ("plan", "summarize"):
        for text, restricted in (("Clinic", True), ("Release", False)):
            assert "replaced" not in diary.call("diary_day", action=action, content=text, restricted=restricted)
    assert len(re.findall(r"^--- (Plan|Summary) for", diary.call("diary_day"), re.MULTILINE)) == 4


def test_an_append_past_the_limit_leaves_the_plan_as_it_was(diary):
    diary.call("diary_day", action="plan", content="x " * 400_000)
    assert "1 MB" in diary.refusal("diary_day", action="plan", content="y " * 400_000, append=True)
    assert "excerpt of 800,000 characters" in diary.call("diary_day")


def test_a_day_lists_its_entries_in_order(diary):
    evening, morning = diary.write("b", date="2026-03-01 20:00"), diary.write("a", date="2026-03-01 08:00")
    reply = diary.call("diary_day", date="March 1, 2026")
    assert reply.startswith("Sunday 2026-03-01: 2 entries")
    assert ids(reply) == [morning, evening]


def test_a_range_is_a_line_a_day(diary):
    diary.write("a", date="2026-03-02")
    diary.call("diary_day", action="summarize", date="2026-03-02", content="Quiet\nday")
    diary.call("diary_day", action="plan", date="2026-03-03", content="Dentist")
    assert diary.call("diary_day", date="2026-03-01", until="2026-03-03").splitlines() == [
        "2026-03-01 Sun | 0 entries | unsummarised",
        "2026-03-02 Mon | 1 entry | summary (restricted): Quiet day",
        "2026-03-03 Tue | plan (restricted): Dentist | 0 entries | unsummarised",
    ]


def test_a_long_range_says_how_to_go_on(diary):
    span = {"date": "2020-01-01", "until": "9999-12-31"}
    assert diary.call("diary_day", **span).endswith("pass offset=366.")
    assert diary.call("diary_day", offset=366, **span).startswith("2021-01-01")


def test_on_this_day_looks_at_earlier_years_and_remembers_leap_days(diary):
    first, leap, last = (diary.write("x", date=day) for day in ("2019-02-28", "2024-02-29", "2025-02-28"))
    diary.write("this year", date="2026-02-28")
    diary.call("diary_day", action="summarize", date="2020-02-28", content="Snow")
    reply = diary.call("diary_day", action="on_this_day", date="2026-02-28")
    assert (ids(reply), "Snow" in reply) == ([last, leap, first], True)
    assert ids(diary.call("diary_day", action="on_this_day", date="2028-02-29")) == [leap]
