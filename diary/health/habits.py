"""What the owner usually logs, so that a page can offer it in one tap."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta

from diary.access.caller import Caller
from diary.health import dose_parser, doses, logs, regimens
from diary.health.doses import Dose
from diary.health.drugs import Drug
from diary.home import Home
from diary.words import fold

# Only so many of the latest doses count, so that a new drug soon overtakes the one that it replaced.
LATEST_DOSES = 20
DOSE_DAYS, METRIC_DAYS = 365, 90


@dataclass(frozen=True)
class RecentMetric:
    name: str
    step: float | None
    """What was last added to it, if it is counted up through the day."""


def usual_doses(home: Home, caller: Caller) -> list[str]:
    """Return each recent acute drug with its commonest amount, as text to log again. The most taken is first."""
    caller.require_privilege("see medication")
    today = home.now().date()
    with home.db.read() as conn:
        taken = doses.between(conn, today - timedelta(DOSE_DAYS), today, with_figures=False)
        own = regimens.own_drugs(conn)
    named = [dose for dose in taken if dose.acute and dose.drug != dose_parser.UNNAMED]
    texts = defaultdict[Drug, Counter[str]](Counter)
    for dose in reversed(named[-LATEST_DOSES:]):
        texts[dose.drug][_without_remarks(dose)] += 1
    ranked = sorted(texts, key=lambda drug: (-texts[drug].total(), drug.name))
    readings = {text: dose_parser.reading(text, own) for drug in ranked for text, _ in texts[drug].most_common(1)}
    # An old log may hold what a new dose would be refused for.
    return [text for text, reading in readings.items() if reading.doses and reading.plain]


def recent_metrics(home: Home, caller: Caller) -> list[RecentMetric]:
    """Return the metrics that the owner has logged lately, the latest first."""
    caller.require_privilege("see health")
    with home.db.read() as conn:
        rows = logs.live(conn, "metric", first=home.now().date() - timedelta(METRIC_DAYS))
    steps = {row.metric: row.value for row in rows if row.source == logs.ADDS and (row.value or 0) > 0}
    names = dict.fromkeys(row.metric for row in reversed(rows))
    return [RecentMetric(name, steps.get(name)) for name in names if name]


def _without_remarks(dose: Dose) -> str:
    """Return a dose's name and amount. The owner's own words, such as a brand, stay if they say no more than that."""
    _, rest = dose_parser.known_in(dose.text)
    plain = all(word in fold(dose.amount) for word in rest.split())
    return dose.text if plain else f"{dose.drug.name} {dose.amount}".strip()
