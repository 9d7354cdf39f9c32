"""What cycle trackers log day by day, put together into periods, attacks, figures and notes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date

from integrations.formats.health.figures import Figures
from integrations.formats.health.nights import Night
from integrations.formats.omissions import kinds_left_out
from integrations.formats.records import Migraine, Period, Record, Writing

FLOWS = {"light": 1, "medium": 2, "heavy": 3, "very_heavy": 4}

# One day without bleeding may pass inside a period.
_LONGEST_STEP = 2
_LONGEST_PERIOD = 10


@dataclass
class Tracked:
    figures: Figures = field(default_factory=Figures)
    absent: Counter[str] = field(default_factory=Counter)
    intimate: Counter[str] = field(default_factory=Counter)
    unknown: Counter[str] = field(default_factory=Counter)
    _bleeding: dict[date, bool | None] = field(default_factory=dict)
    _migraines: dict[date, bool] = field(default_factory=dict)
    _notes: dict[date, list[str]] = field(default_factory=lambda: defaultdict(list))

    def bled(self, day: date, flow: int | None, *, first: bool | None = None) -> None:
        """Menstrual bleeding. `first` is the app's word on whether it began a cycle."""
        self._bleeding[day] = self._bleeding.get(day) or first
        if flow:
            self.figures.state(day, "menstrual_flow", flow, rank=flow)

    def had(self, day: date, symptom: str) -> None:
        self.figures.state(day, symptom, 1)

    def migraine(self, day: date, *, aura: bool = False) -> None:
        self._migraines[day] = aura or self._migraines.get(day, False)

    def note(self, day: date, text: str) -> None:
        if text.strip() and text not in self._notes[day]:
            self._notes[day].append(text)

    def records(self, place: str, nights: Mapping[date, Night] | None = None) -> Iterator[Record]:
        yield from self.figures.measured(place, nights)
        for days in self._periods():
            yield Period(f"{place}, {days[0]}", days[0], days[-1] if days[1:] else None)
        for days in self._attacks():
            notes = "With aura" if any(self._migraines[day] for day in days) else None
            yield Migraine(f"{place}, {days[0]}", days[0], days[-1] if days[1:] else None, notes=notes)
        # An entry for each note, so that one more note in a later export does not bring the others again.
        for day, texts in sorted(self._notes.items()):
            yield from (Writing(f"{place}, {day}", day, text, private=True) for text in texts)
        yield from kinds_left_out("since they say that there was none", self.absent)
        yield from kinds_left_out("unless you add --intimate", self.intimate)
        yield from kinds_left_out("since Recall has no place for them", self.unknown)

    def _periods(self) -> list[list[date]]:
        periods: list[list[date]] = []
        for day, first in sorted(self._bleeding.items()):
            follows = bool(periods) and (day - periods[-1][-1]).days <= _LONGEST_STEP
            soon = bool(periods) and (day - periods[-1][0]).days <= _LONGEST_PERIOD
            # Two apps may each mark a first day, and some never mark one.
            if (follows and (soon or not first)) or (soon and first is False):
                periods[-1].append(day)
            else:
                periods.append([day])
        return periods

    def _attacks(self) -> list[list[date]]:
        attacks: list[list[date]] = []
        for day in sorted(self._migraines):
            if attacks and (day - attacks[-1][-1]).days == 1:
                attacks[-1].append(day)
            else:
                attacks.append([day])
        return attacks
