"""How the cycle, the migraine forecast and insights read, in a tool's reply, in the terminal and on a page."""

from collections.abc import Callable, Sequence
from datetime import date

from diary.health import metrics, summary
from diary.health.close_starts import Outcome
from diary.health.cycles import MOST_UNLOGGED, ClosePair, Cycles
from diary.health.insights import Insight, Link, name_of
from diary.health.migraine.forecast import Outlook, Record
from diary.health.migraine.probability import SETTLED_DAYS
from diary.journal import wording
from diary.journal.wording import paragraphs
from diary.words import counted

LINKS_SHOWN = 15
UNCLEAR_SHOWN = 3
CHOOSE_BY_TOOL = "Ask which is right, then use log_period with date={day} and counts=earlier, later or both."
CHOOSE_BY_COMMAND = "To choose, run `recall cycle count earlier|later|both {day}`."


def period(done: Outcome, how_to_choose: str = CHOOSE_BY_TOOL) -> str:
    """Confirm a logged start or a choice between close ones, and say where the cycle stands."""
    said, pair = [], done.pair
    if done.logged:
        log, verb = done.logged.log, "Logged" if done.logged.new else "Already logged"
        what = "a period started" if log.day in done.cycles.starts else "a start that does not count,"
        said.append(f"{verb}: {what} on {wording.weekday(log.day)} (log #{log.id}).")
    if pair:
        said.append(close_pair(pair) if pair.chosen else undecided(pair, how_to_choose))
    return "\n".join([*said, cycle(done.cycles)])


def undecided(pair: ClosePair, how_to_choose: str) -> str:
    return f"{close_pair(pair)} {how_to_choose.format(day=pair.later)}"


def close_pair(pair: ClosePair, shown: Callable[[date], str] = str) -> str:
    """Say how far apart two close starts are, and which of them counts."""
    earlier, later = shown(pair.earlier), shown(pair.later)
    apart = f"{earlier} and {later} are only {counted((pair.later - pair.earlier).days, 'day')} apart."
    if pair.counts == "both":
        return f"{apart} Each counts as a period, and the days between them are left out of your cycle's length."
    return f"{apart} Both stay logged, and count as one period from {later if pair.counts == 'later' else earlier}."


def cycle(cycles: Cycles) -> str:
    expected = cycles.expected
    if not expected:
        return f"No period is logged up to {cycles.today}."
    last, position = cycles.starts[-1], cycles.position(cycles.today)
    said = [f"Cycle {summary.position(position)}." if position else "", f"The last logged period started on {last}."]
    if expected.unlogged > MOST_UNLOGGED:
        return f"{said[1]} That is too long ago to tell the phase or the next start."
    if passed_over := [str(pair.later) for pair in cycles.close if pair.later > last]:
        said.append(f"It includes what was logged on {' and '.join(passed_over)}.")
    if expected.unlogged:
        said.append(f"This assumes that {counted(expected.unlogged, 'period')} since then went unlogged.")
    if expected.days_late:
        said.append(f"The next is {counted(expected.days_late, 'day')} late; if it has come, log it.")
    said.append(
        f"Next start: about {expected.next_start} (80% window {expected.window_start} to {expected.window_end}), "
        + (
            f"from {counted(len(cycles.whole_gaps), 'logged cycle')}."
            if cycles.whole_gaps
            else "from a typical cycle, until you log more."
        )
    )
    if hidden := sum(map(cycles.hidden_in, cycles.gaps)):
        said.append(f"Long gaps in the log are read as hiding {counted(hidden, 'unlogged period')}.")
    return " ".join(filter(None, said))


def outlook(found: Outlook, records: Sequence[Record]) -> str:
    days = [f"Today: {found.today.text}", *(f"{risk.day} {risk.day:%a}: {risk.text}" for risk in found.ahead)]
    basis = (
        f"The chance is learned from your log: {counted(found.migraine_days, 'migraine day')} in "
        f"{counted(found.days_known, 'day')}."
        if found.days_known
        else "No migraine is logged yet, so the chance starts from what is typical of people with migraine."
    )
    if found.days_known and not found.today.personal:
        basis += f" Your own usual is known after {SETTLED_DAYS} days."
    with_weather = any(risk.has_weather for risk in found.by_day.values())
    notes = [
        f"{basis} Go by the chance: triggers are counted by fixed rules, the same for everybody. "
        "Single days are hard to forecast for anyone.",
        summary.WEATHER_CREDIT if with_weather else "This forecast is without weather: run `recall weather sync`.",
    ]
    track = [_record(record) for record in records] or ["Track record: no forecast has been scored yet."]
    return paragraphs("\n".join(["Migraine risk", *days]), "\n".join(notes), "\n".join(track))


def insights(found: Sequence[Insight]) -> str:
    parts = []
    for insight in found:
        title = insight.outcome.replace("_", " ").capitalize()
        if insight.lacking:
            parts.append(f"{title}: not enough data ({insight.lacking}).")
            continue
        clear = sum(link.found for link in insight.links)
        said = [
            f"{title}, over {counted(insight.days, 'day')}: {counted(clear, 'finding') if clear else 'no clear link'}."
        ]
        shown = min(clear + UNCLEAR_SHOWN, LINKS_SHOWN) if len(found) > 1 else LINKS_SHOWN
        said += [_link(insight.outcome, link) for link in insight.links[:shown]]
        if left := len(insight.links[shown:]):
            more = f": ask for {insight.outcome} alone to see more" if len(found) > 1 else ""
            said.append(f"And {counted(left, 'weaker comparison')}{more}.")
        if insight.too_few:
            said.append(f"Not enough data for: {', '.join(insight.too_few[:LINKS_SHOWN])}.")
        parts.append("\n".join(said))
    if any(insight.links for insight in found):
        parts.append(
            "Intervals are 95%. With so many comparisons some miss zero by chance, so a finding has to pass a stricter "
            "test. Going together is not causing."
        )
    return paragraphs(*parts)


def amount(outcome: str, value: float) -> str:
    return f"{value:.0%} of days" if outcome == "migraine" else metrics.describe(outcome).shown(value)


def change(outcome: str, value: float) -> str:
    """Word a difference with its sign. For migraine it is in percentage points."""
    return f"{100 * value:+.0f}" if outcome == "migraine" else "+-"[value < 0] + amount(outcome, abs(value))


def _link(asked: str, link: Link) -> str:
    seen, outcome = link.comparison, link.outcome
    effect, low, high = (change(outcome, value) for value in (seen.effect, *seen.interval()))
    subject = "" if outcome == asked else f"{name_of(outcome)} "
    points = " points" if outcome == "migraine" else ""
    return (
        f"- {'Finding' if link.found else 'Unclear'}, {subject}with {link.factor}: {amount(outcome, seen.mean_with)} "
        f"against {amount(outcome, seen.mean_without)}; {effect}{points} ({low} to {high}); "
        f"{seen.days_with} days with, {seen.days_without} without"
    )


def _record(record: Record) -> str:
    levels = ", ".join(
        f"{ill} of {issued} with {level.lower()} triggers" for level, (issued, ill) in record.by_level.items()
    )
    return (
        f"Track record, {record.ahead}: Brier score {record.brier:.3f} against {record.base_brier:.3f} for your base "
        f"rate (lower is better) over {counted(record.days, 'day')}: {record.verdict}. "
        f"Forecasts that met a migraine: {levels}."
    )
