"""The week's migraine outlook from each day's triggers, its notes in the calendar, and how past ones turned out."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from statistics import fmean
from typing import Literal

from sqlalchemy import Connection, func, insert, select

from diary.access.caller import Caller
from diary.health import attacks, cycles, values
from diary.health.cycles import Position
from diary.health.days import SHORT_NIGHT_MINUTES
from diary.health.migraine import probability
from diary.health.summary import WEATHER_CREDIT
from diary.home import Home
from diary.journal import calendar
from diary.store.tables import day_notes, health_forecasts

Level = Literal["LOW", "MODERATE", "HIGH"]

DAYS_AHEAD = 7
NOTE_KIND = "forecast"
# With fewer days scored, a comparison with the base rate is mostly luck.
ENOUGH_SCORED = 30
# A day's odds differ from the usual by this factor before it is called above or below.
NOTABLE_ODDS = 1.4
# What can raise the chance on a day that the rules see little in.
_CAUSES = {
    "before_period": "a period may be near",
    "period_start": "a period may begin",
    "short_sleep": "the night was short",
    "recent_days": "you had a migraine lately",
}

STEEP_FALL, FALL = 10, 5
WIDE_RANGE = 12
PHASE_POINTS = {"menstrual": 4, "ovulatory": 2}
_PREDICTED = " (predicted)"


@dataclass(frozen=True)
class Triggers:
    points: int
    reasons: list[str]

    @property
    def level(self) -> Level:
        return "HIGH" if self.points >= 4 else "MODERATE" if self.points >= 2 else "LOW"


def score(values: dict[str, float], cycle: Position | None) -> Triggers:
    found = []
    if (fall := -values.get("pressure_change", 0)) > FALL:
        found.append((4 if fall > STEEP_FALL else 2, f"pressure falls {fall:.1f} hPa"))
    if cycle and cycle.phase in PHASE_POINTS:
        predicted = _PREDICTED if cycle.estimated else ""
        found.append((PHASE_POINTS[cycle.phase], f"{cycle.phase} phase, day {cycle.day}{predicted}"))
    if (width := _range(values) or 0) > WIDE_RANGE:
        found.append((1, f"temperature range of {width:.1f} °C"))
    return Triggers(sum(points for points, _ in found), [reason for _, reason in found])


def exposure_of(values: dict[str, float], window: tuple[float, float] | None) -> dict[str, float]:
    """Return the factors that the personal probability weighs, as far as they are known for a day."""
    found: dict[str, float] = {}
    if window:
        found["before_period"], found["period_start"] = window
    if "pressure_change" in values:
        found["pressure_fall"] = -values["pressure_change"] > FALL
    if (width := _range(values)) is not None:
        found["temperature_range"] = width > WIDE_RANGE
    if "sleep" in values:
        found["short_sleep"] = values["sleep"] < SHORT_NIGHT_MINUTES
    return found


def _range(values: dict[str, float]) -> float | None:
    if "temperature_min" not in values or "temperature_max" not in values:
        return None
    # Rounded, because 16.1 - 4.1 is a little over 12 in binary.
    return round(values["temperature_max"] - values["temperature_min"], 1)


@dataclass(frozen=True)
class Risk:
    """A day's forecast. Every door takes its words from here."""

    day: date
    probability: float
    usual: float
    personal: bool
    """Whether `usual` is learned from the owner's log, and not just typical of people with migraine."""
    level: Level
    reasons: list[str]
    has_weather: bool
    cause: str = ""
    """What raises the chance most, on a day of low triggers."""
    struck: bool = False
    """Whether the day has a migraine already."""

    @property
    def percent(self) -> int:
        return _percent(self.probability)

    @property
    def usual_percent(self) -> int:
        return _percent(self.usual)

    @property
    def against_usual(self) -> Literal["above", "near", "below"]:
        """By the percentages as shown, so that the word and the figures agree."""
        chance, usual = self.percent, self.usual_percent
        ratio = chance * (100 - usual) / (usual * (100 - chance))
        if abs(chance - usual) < 2 or 1 / NOTABLE_ODDS < ratio < NOTABLE_ODDS:
            return "near"
        return "above" if chance > usual else "below"

    @property
    def headline(self) -> str:
        whose = "your usual" if self.personal else "a typical"
        why = f", as {self.cause}" if self.cause and self.against_usual == "above" else ""
        if self.struck:
            return f"a migraine is logged (the chance was {self.percent}%)"
        return f"{self.percent}% chance, {self.against_usual} {whose} {self.usual_percent}%{why}"

    @property
    def triggers(self) -> str:
        """The rules' level, with its reasons."""
        reasons = "; ".join([*self.reasons, *([] if self.has_weather else ["no weather data"])])
        level = self.level.lower() if self.reasons or self.level != "LOW" else "none"
        return f"Triggers: {level}" + (f" ({reasons.replace(_PREDICTED, ', predicted')})" if reasons else "")

    @property
    def text(self) -> str:
        return f"{self.headline}. {self.triggers}."


@dataclass(frozen=True)
class Outlook:
    today: Risk
    ahead: list[Risk]
    base_rate: float
    days_known: int
    migraine_days: int

    @property
    def by_day(self) -> dict[date, Risk]:
        return {risk.day: risk for risk in (self.today, *self.ahead)}


@dataclass(frozen=True)
class Record:
    """How the forecasts made some days ahead have fared. Brier scores are mean squared errors: lower is better."""

    ahead: str
    days: int
    migraine_days: int
    brier: float
    base_brier: float
    by_level: dict[str, tuple[int, int]]
    """Forecasts at each level, and how many of them met a migraine."""

    @property
    def verdict(self) -> str:
        """How they compare with the base rate."""
        if self.days < ENOUGH_SCORED:
            return "too few days to judge"
        gain = 1 - self.brier / self.base_brier
        return "about the same" if abs(gain) < 0.02 else f"{abs(gain):.0%} {'better' if gain > 0 else 'worse'}"


def outlook(home: Home, caller: Caller, today: date) -> Outlook:
    """Forecast today and the week ahead from the logs up to `today`. Nothing is stored."""
    caller.require_privilege("see the forecast")
    with home.db.read() as conn:
        known, cycle = attacks.tracked_days(conn, today), cycles.load(conn, today)
        series = values.between(conn, today - timedelta(probability.MEMORY_DAYS + 1), today + timedelta(DAYS_AHEAD))

    def exposure(day: date) -> dict[str, float]:
        found = exposure_of(series.get(day, {}), cycle.window_chances(day))
        # Looking back from a later date, nights are stored that could not have been known.
        return {name: value for name, value in found.items() if day <= today or name != "short_sleep"}

    def risk(day: date, model: probability.Model) -> Risk:
        weather = series.get(day, {})
        found = score(weather, cycle.position(day))
        chance = round(model.probability(day, exposure(day)), 3)
        shifts = model.shifts(day, exposure(day))
        most = max(shifts, key=shifts.__getitem__)
        # The owner's log may turn a weight round, and then it is the lack of a factor that raises the chance.
        cause = _CAUSES.get(most, "") if found.level == "LOW" and model.weights.get(most, 1) > 0 else ""
        has_weather, struck = "pressure_change" in weather, known.get(day, False)
        return Risk(day, chance, usual, personal, found.level, found.reasons, has_weather, cause, struck)

    model = probability.fit(known, today, exposure)
    remembered = [ill for day, ill in known.items() if (today - day).days < probability.MEMORY_DAYS]
    personal = len(remembered) >= probability.SETTLED_DAYS
    usual = (model.history if personal else probability.History(today)).rate
    return Outlook(
        today=risk(today, probability.fit(known, today - timedelta(1), exposure)),
        ahead=[risk(today + timedelta(n), model) for n in range(1, DAYS_AHEAD + 1)],
        base_rate=model.history.rate,
        days_known=len(remembered),
        migraine_days=sum(remembered),
    )


def issue(home: Home, caller: Caller) -> Outlook:
    """Make today's outlook, keep it for the track record, and put it in the calendar beside the plans."""
    now = home.now()
    found = outlook(home, caller, now.date())
    with home.db.write() as conn:
        for risk in found.by_day.values():
            _post(conn, risk, now)
            _keep(conn, risk, found.base_rate, now)
    return found


def keep_current(home: Home, caller: Caller) -> None:
    """Issue anew if the calendar holds a forecast that new logs or figures may have overtaken."""
    coming = select(health_forecasts.c.id).where(health_forecasts.c.day >= home.now().date()).limit(1)
    with home.db.read() as conn:
        issued = conn.scalar(coming)
    if issued:
        issue(home, caller)


def track_record(home: Home, caller: Caller, today: date) -> list[Record]:
    """Score the last forecast of each day of issue, for days that are over."""
    caller.require_privilege("see the forecast")
    table = health_forecasts.c
    last_of_day = select(func.max(table.id)).where(table.day > table.issued_on).group_by(table.day, table.issued_on)
    with home.db.read() as conn:
        known = attacks.known_days(conn, today - timedelta(1))
        rows = [
            row for row in conn.execute(select(health_forecasts).where(table.id.in_(last_of_day))) if row.day in known
        ]
    records = []
    for ahead, next_day in (("next day", True), (f"days 2 to {DAYS_AHEAD}", False)):
        if scored := [row for row in rows if ((row.day - row.issued_on).days == 1) == next_day]:
            days = {row.day for row in scored}
            outcomes = {
                level: [known[row.day] for row in scored if row.level == level] for level in ("HIGH", "MODERATE", "LOW")
            }
            record = Record(
                ahead,
                len(days),
                sum(known[day] for day in days),
                fmean((row.probability - known[row.day]) ** 2 for row in scored),
                fmean((row.base_rate - known[row.day]) ** 2 for row in scored),
                {level: (len(met), sum(met)) for level, met in outcomes.items() if met},
            )
            records.append(record)
    return records


def note_text(risk: Risk) -> str:
    return f"Migraine risk: {risk.text}" + (f"\n{WEATHER_CREDIT}" if risk.has_weather else "")


def brought_up_to_date(notes: Sequence[calendar.Note], found: Outlook) -> list[calendar.Note]:
    """Return the notes, with each forecast for a day of the outlook reading as the outlook does.

    A stored one is as old as the last issue, and time alone overtakes it: a period that was due has not come.
    """
    risks = found.by_day
    return [
        replace(note, content=note_text(risks[note.day])) if note.kind == NOTE_KIND and note.day in risks else note
        for note in notes
    ]


def _percent(share: float) -> int:
    """Round to a whole percentage that claims no certainty."""
    return min(max(round(100 * share), 1), 99)


def _keep(conn: Connection, risk: Risk, base_rate: float, now: datetime) -> None:
    row = {"level": risk.level, "probability": risk.probability, "reasons": json.dumps(risk.reasons)}
    table = health_forecasts.c
    same_issue = select(*(table[name] for name in row)).where(table.day == risk.day, table.issued_on == now.date())
    if conn.execute(same_issue.order_by(table.id.desc()).limit(1)).first() != tuple(row.values()):
        when = {"day": risk.day, "issued_on": now.date(), "issued_at": now}
        conn.execute(insert(health_forecasts).values(**row, **when, base_rate=base_rate))


def _post(conn: Connection, risk: Risk, now: datetime) -> None:
    """Put a day's risk in its calendar note.

    In place: hourly versions would bury the owner's own in the day's history, and `_keep` has them all.
    """
    text = note_text(risk)
    ours = (day_notes.c.day == risk.day) & (day_notes.c.kind == NOTE_KIND) & calendar.CURRENT
    if not conn.scalar(select(health_forecasts.c.id).where(health_forecasts.c.day == risk.day).limit(1)):
        # Not issued here: it was taken out of the original's plans, and may hold the owner's words.
        conn.execute(day_notes.update().where(ours).values(replaced_at=now))
    before = conn.scalar(select(day_notes.c.text).where(ours))
    if before is None:
        conn.execute(insert(day_notes).values(day=risk.day, kind=NOTE_KIND, restricted=True, saved_at=now, text=text))
    elif before != text:
        conn.execute(day_notes.update().where(ours).values(text=text, saved_at=now))
