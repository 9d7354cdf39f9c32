"""Prompts that a client offers as commands. Anyone who connects may get them, so they hold no diary text."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from diary.dates.arguments import parse_span
from diary.errors import BadInput, did_you_mean, quoted
from diary.journal.entry import evening_before

_MANNER = "Answer in the language that I write my diary in. Say only what the replies show, and what is missing."


@dataclass(frozen=True)
class Prompt:
    name: str
    title: str
    description: str
    needs: str
    """The tool without which it is not offered."""
    steps: tuple[str, ...]
    """The request, then its steps. Each call stands in backticks."""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """What each means. All are optional."""


PROMPTS = [
    Prompt(
        "morning",
        "Morning brief",
        "What is overdue, what is coming, and how you slept.",
        "diary_search",
        (
            "Give me my morning brief.",
            "Call `diary_search action=context`.",
            "In a few lines, tell me what is overdue, what today holds, and what in the next days needs preparing, "
            "birthdays included. Add my sleep and today's risk if the reply has them.",
            "Ask what I want to do today. Add my answer with `diary_day action=plan append=true content=…`, and set "
            "what is due at a time with `diary_day action=remind date=… content=…`.",
        ),
    ),
    Prompt(
        "evening",
        "Evening entry",
        "Talk the day over, and write it down.",
        "diary",
        (
            "Help me write down my day, {day}.",
            "Call `diary_day action=view date={day}`.",
            "Ask about what it leaves open: one question at a time, and three at most.",
            "Save my answers in my own words with `diary action=write date={moment} content=…`, or add to an entry on "
            "the same topic with `diary action=append id=… content=…`.",
            "Tick off what I did with `diary_day action=done id=…`.",
            "If something lasting changed for me or for somebody I know, record it with "
            "`diary_facts action=set subject=… fact=… value=…`.",
            "If I rate my mood, log it with `health action=log date={day} metric=mood value=…`.",
            "End with two sentences on the day, stored with `diary_day action=summarize date={day} content=…`.",
        ),
    ),
    Prompt(
        "weekly_review",
        "Weekly review",
        "Look back on seven days, and ahead to the next.",
        "diary_search",
        (
            "Review my week with me.",
            "Call `diary_search action=review since={week_start} until={day}`, and `diary_day action=agenda`.",
            "For sleep and the like, call `health action=query since={week_start} until={day}`.",
            "Tell me what happened, who was in it, what was hard, and what is still open. Name entries by their dates.",
            "Ask what I want to carry into next week, and set it with `diary_day action=remind date=… content=…`.",
            "If I want the review kept, save it with `diary action=write tags=review content=…`.",
        ),
    ),
    Prompt(
        "yearly_review",
        "Yearly review",
        "Write the story of a year.",
        "diary_search",
        (
            "Write my review of {year}.",
            "Call `diary_search action=review since={year}-01-01 until={year}-12-31`.",
            "Read the few entries that look like turning points with `diary action=get id=…`. For a number, call "
            "`diary_search action=count query=… since={year}-01-01 until={year}-12-31`, and never estimate it.",
            "Write about a page: the course of the year, its people, what changed, and what stayed.",
            "Once I have corrected it, store it with `diary_day action=summarize date={year} content=…`.",
        ),
        {"year": "Such as 2026. Default: this year, or in January the last"},
    ),
    Prompt(
        "doctor_visit",
        "Doctor's visit",
        "Prepare a page of figures and questions for a doctor.",
        "health",
        (
            "Help me prepare for a visit to my doctor.",
            "Call `health action=report since={since}`, and `health action=regimen`.",
            "For allergies and conditions, call `diary_facts action=get subject=me`.",
            "Ask what the visit is about, and look for it with `diary_search action=query since={since} query=…`.",
            "Write one page: why I came, the figures exactly as given, my medicines, what changed, and my questions. "
            "Do not diagnose, and leave out what the diary says about other people.",
        ),
        {"since": "The day of the last visit. Default: 90 days ago"},
    ),
]


def offered(tools: Collection[str]) -> list[Prompt]:
    return [prompt for prompt in PROMPTS if prompt.needs in tools]


def text(name: str, arguments: Mapping[str, str], tools: Collection[str], now: datetime) -> str:
    """Word a prompt for the present day, without the steps whose tools are not there."""
    known = {prompt.name: prompt for prompt in offered(tools)}
    if name not in known:
        raise BadInput(f"There is no prompt {quoted(name)}.{did_you_mean(name, known)}")
    given = {key: value.strip() for key, value in arguments.items() if value.strip()}
    if unknown := sorted(given.keys() - known[name].arguments.keys()):
        raise BadInput(f"The prompt {name} has no argument {quoted(unknown[0])}.")
    evening = evening_before(now)
    day = (evening or now).date()
    days = {
        "day": day,
        "moment": f"{evening:%Y-%m-%dT%H:%M}" if evening else day,
        "week_start": day - timedelta(6),
        "year": parse_span(given["year"], now).first.year if "year" in given else day.year - (day.month == 1),
        "since": parse_span(given["since"], now).first if "since" in given else day - timedelta(90),
    }
    request, *steps = (step.format(**days) for step in known[name].steps if _tools_in(step) <= set(tools))
    return "\n".join([request, "", *(f"{number}. {step}" for number, step in enumerate(steps, 1)), "", _MANNER])


def _tools_in(step: str) -> set[str]:
    return {call.split()[0] for call in step.split("`")[1::2]}
