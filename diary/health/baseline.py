"""What is usual for the owner, and whether a day stands out from it."""

from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median

from diary.health import logs, metrics
from diary.health.values import Series

DAYS = 30
ENOUGH_DAYS = 7
# In robust standard deviations.
STANDS_OUT = 1.5


@dataclass(frozen=True)
class Usual:
    value: float
    """The median of the days before, so that one odd day does not move it."""
    margin: float

    def side(self, value: float) -> int:
        """-1 for notably less, 1 for notably more, else 0."""
        return 0 if abs(value - self.value) <= self.margin else 1 if value > self.value else -1


def lead_in(first: date) -> date:
    """The day to load values from, for baselines from `first` on."""
    return max(first, logs.EARLIEST) - timedelta(DAYS)


def before(series: Series, name: str, day: date) -> Usual | None:
    notable = metrics.describe(name).notable
    if notable is None:
        return None
    earlier = (series.get(day - timedelta(n), {}) for n in range(1, DAYS + 1))
    known = [values[name] for values in earlier if name in values]
    if len(known) < ENOUGH_DAYS:
        return None
    middle = median(known)
    deviation = 1.4826 * median(abs(value - middle) for value in known)
    return Usual(middle, max(STANDS_OUT * deviation, notable))
