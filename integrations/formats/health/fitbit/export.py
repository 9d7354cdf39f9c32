"""What the files of a Fitbit export add up to."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, tzinfo
from functools import lru_cache, partial
from zoneinfo import ZoneInfo

from integrations.formats.errors import FormatError, shown
from integrations.formats.health.cells import Cells
from integrations.formats.health.figures import Figures, dated, device_name, possible
from integrations.formats.health.fitbit.files import Layout
from integrations.formats.health.fitbit.sleep import CSV_NUMBERS, Sleeps, utc
from integrations.formats.health.items import Item, each_item, number, part, text
from integrations.formats.omissions import kinds_left_out
from integrations.formats.records import Options, Period, Record, Skipped
from integrations.formats.source import Member
from integrations.formats.table import Row, Table

# The JSON files, in which Fitbit has already merged the devices.
_MERGED = "~"
_PHONE = re.compile(r"phone|healthconnect|mobile|healthkit")
_MOMENT = re.compile(r"(\d\d/\d\d/\d\d(?:\d\d)?)(?: (\d\d:\d\d)(?::([0-5]\d))?)?", re.ASCII)
_CENTIMETRES, _METRES_OR_GRAMS = 100_000, 1000
# What `Minute SpO2` holds when the sensor has no reading.
_NO_SPO2 = 50


class Export:
    def __init__(self, zone: ZoneInfo, options: Options) -> None:
        self._zone, self._options = zone, options
        # A phone counts only where the tracker saw less than half as much, and so was not worn for most of the day.
        self._figures = Figures(trust=lambda device: 1 if _PHONE.search(device) else 2.1 if device == _MERGED else 2)
        self._sleeps = Sleeps(zone)
        self._active: dict[date, dict[str, float]] = defaultdict(dict)
        self._periods: dict[date, Period] = {}
        self._empty = Counter[str]()
        self.used_zone = False

    def take_json(self, member: Member, kind: str) -> Iterator[Skipped]:
        takers: dict[str, Callable[[Item], None]] = {
            "sleep": self._sleeps.log,
            "resting_heart_rate": self._resting,
            "heart_rate": self._pulse,
            "steps": partial(self._amount, "steps", 1),
            "distance": partial(self._amount, "distance", _CENTIMETRES),
        }
        self.used_zone |= kind in ("heart_rate", "steps", "distance")
        return each_item(member, takers.get(kind) or partial(self._active_minutes, kind))

    def take_csv(self, layout: Layout, table: Table) -> Iterator[Skipped]:
        times = layout.columns[: 2 if layout.kind in ("sleeps", "stages", "cycles") else 1]
        cells = Cells(table, self._options, times, (*layout.metrics, *CSV_NUMBERS))
        takers: dict[str, Callable[[Cells, Row], None]] = {
            "day": partial(self._day, layout),
            "sleeps": self._sleeps.row,
            "stages": self._sleeps.stage,
            "scores": self._sleeps.score,
            "cycles": self._cycle,
        }
        self.used_zone |= layout.kind not in takers
        return cells.each_row(partial(takers.get(layout.kind) or partial(self._sample, layout), cells))

    def records(self, place: str) -> Iterator[Record]:
        for day, levels in self._active.items():
            if total := sum(levels.values()):
                self._figures.state(day, "active_minutes", min(total, 1440))
            else:
                self._empty["days without active minutes"] += 1
        yield from self._figures.measured(place, self._sleeps.nights(self._figures))
        yield from (period for _, period in sorted(self._periods.items()))
        yield from kinds_left_out("since they are padding or guesses, not measurements", self._empty)

    def _resting(self, item: Item) -> None:
        reading = part(item, "value")
        if value := number(reading.get("value")):
            written = text(reading, "date") if reading.get("date") else text(item, "dateTime")
            self._figures.state(_moment(written, UTC)[0], "resting_hr", value)
        else:
            self._empty["days without a resting heart rate"] += 1

    def _pulse(self, item: Item) -> None:
        if value := number(part(item, "value").get("bpm")):
            day, _ = _moment(text(item, "dateTime"), self._zone)
            self._figures.sample(day, "heart_rate", _MERGED, value)

    def _amount(self, metric: str, per: int, item: Item) -> None:
        if (value := number(item.get("value"))) is None:
            raise FormatError("It has no value.")
        if value:
            day, instant = _moment(text(item, "dateTime"), self._zone)
            self._figures.add(day, metric, _MERGED, value / per, instant, instant)

    def _active_minutes(self, level: str, item: Item) -> None:
        day, _ = _moment(text(item, "dateTime"), UTC)
        self._active[day][level] = possible("active_minutes", number(item.get("value")) or 0)

    def _day(self, layout: Layout, cells: Cells, row: Row) -> None:
        moment = utc(cells.moment(row["timestamp"], timed=False))
        # Midnight in UTC stands for the local date, in whatever offset it is written.
        day = (moment if moment.timestamp() % 86_400 else moment.astimezone(UTC)).date()
        for column, metric in layout.metrics.items():
            if (value := cells.number(row[column])) and value != -1:
                self._figures.state(day, metric, value)

    def _sample(self, layout: Layout, cells: Cells, row: Row) -> None:
        ((column, metric),) = layout.metrics.items()
        value = cells.number(row[column])
        if value and metric == "spo2" and value == _NO_SPO2:
            self._empty["minutes without SpO2"] += 1
        elif value:
            moment = utc(cells.moment(row["timestamp"]))
            day, device = moment.astimezone(self._zone).date(), device_name(row["data_source"][:200])
            value /= _METRES_OR_GRAMS if metric in ("distance", "body_mass") else 1
            if layout.kind == "total":
                # Rows of one minute that name no device may be from two.
                instant = moment.timestamp() if device else moment.timestamp() // 60 * 60
                self._figures.add(day, metric, device, value, instant, instant)
            else:
                self._figures.sample(day, metric, device, value)

    def _cycle(self, cells: Cells, row: Row) -> None:
        first, last = row["period_start_date"], row["period_end_date"]
        if not first or re.search("(?i)predict|estimat|forecast", row["period_source"]):
            self._empty["cycles without a logged period"] += 1
            return
        period = Period(row.place, cells.day(first), cells.day(last) if last else None)
        if period.last and period.last < period.first:
            raise FormatError("It ends before it starts.")
        self._periods[period.first] = period


def _moment(written: str, zone: tzinfo) -> tuple[date, float]:
    """The day in `zone`, and the instant, of a time in UTC. A date alone is that day anywhere."""
    try:
        if match := _MOMENT.fullmatch(written):
            day, instant = _minute(match[1], match[2] or "00:00", zone if match[2] else UTC)
            return day, instant + int(match[3] or 0)
    except ValueError:
        pass
    raise FormatError(f"Cannot read {shown(written)} as a date. Fitbit writes MM/DD/YY HH:MM:SS.")


@lru_cache(64)
def _minute(written: str, clock: str, zone: tzinfo) -> tuple[date, float]:
    month, day, year = written.split("/")
    moment = dated(datetime.fromisoformat(f"{year if year[2:] else '20' + year}-{month}-{day}T{clock}Z"))
    return moment.astimezone(zone).date(), moment.timestamp()
