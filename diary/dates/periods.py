"""A span of days, and the calendar's own spans."""

import calendar
from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True)
class Span:
    first: date
    last: date
    phrase: str = ""
    """The words that named it, folded."""
    yearly: bool = False
    """No year was named: this is the latest such span, and earlier years may be meant too."""
    vague: bool = False
    """The words were such as "recently", and the days are Recall's choice."""

    def __str__(self) -> str:
        if self.first == date.min:
            return f"up to {self.last}"
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def period(unit: str, step: int, today: date) -> Span:
    """The calendar day, week, weekend, month or year that is `step` of them from today's."""
    if unit == "year":
        return months(today.year + step, 1, 12)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + step, 12)
        return months(year, month + 1, 1)
    if unit == "day":
        return Span(today + timedelta(step), today + timedelta(step))
    monday = today + timedelta(7 * step - today.weekday())
    return Span(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def months(year: int, month: int, length: int) -> Span:
    end_year, end_month = divmod(year * 12 + month + length - 2, 12)
    return Span(date(year, month, 1), date(end_year, end_month + 1, calendar.monthrange(end_year, end_month + 1)[1]))


def same_day(unit: str, step: int, today: date) -> date:
    """The day that is `step` days, weeks, months or years from today. A month without today's date gives its last."""
    if unit not in ("month", "year"):
        return today + timedelta(step if unit == "day" else 7 * step)
    month = period("month", step if unit == "month" else 12 * step, today)
    return month.first.replace(day=min(today.day, month.last.day))
