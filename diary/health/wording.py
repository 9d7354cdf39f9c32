"""How health answers read, in a tool's reply, in the terminal and on a page."""

from collections.abc import Iterable, Sequence
from datetime import date

from diary.health import estimate_wording, matching, medicine_wording, metrics, rollup, summary
from diary.health.attacks import Attack
from diary.health.counting import Tally
from diary.health.days import Figure, HealthDay, Stretch
from diary.health.drugs import Drug
from diary.health.logbook import Logged, Removed
from diary.health.logs import CONTINUES, EARLIEST
from diary.health.matching import Matches
from diary.health.medication import Standing
from diary.health.search import Answer
from diary.health.subjects import Subject
from diary.health.treatment_response import Aside, Response
from diary.journal import wording
from diary.journal.wording import paragraphs
from diary.words import counted, one_line

# Leaves room for a span's figures and the sync notices.
LINES_CHARS = 12_000
NAMES_SHOWN = 12
_UNDERSTOOD = (
    "So nothing was counted. One condition at a time can be, such as sleep under 6 hours, severity over 7, or days "
    "without migraine."
)
_UNTRACKED = (
    "The days around it are not covered by the log, so they do not count as free of migraine. If you kept track since "
    "then, log the other attacks, or mark the days as free."
)


def day_block(day: HealthDay, room: int = LINES_CHARS) -> str:
    """Word a day in full. Empty if it has nothing."""
    said = _fitting(summary.lines(day), room, "`recall health show` has the whole day")
    return "\n".join([f"--- Health for {wording.weekday(day.day)} ---", *said, *credit([day])]) if said else ""


def day_lines(days: Sequence[HealthDay], room: int = LINES_CHARS) -> str:
    said = (f"{day.day} {day.day:%a}: {summary.brief(day) or 'no main figures'}" for day in days)
    return "\n".join([*_fitting(said, room, "ask for fewer days with since and until"), *credit(days)])


def credit(days: Iterable[HealthDay]) -> list[str]:
    return [summary.WEATHER_CREDIT] if any(day.values.keys() & metrics.WEATHER for day in days) else []


def recent(days: Sequence[HealthDay], room: int = LINES_CHARS) -> str:
    return day_lines(days, room) or (
        "No health data yet. Log a migraine, a period or a metric, or set up `recall fitbit auth` or "
        "`recall weather sync --place NAME`."
    )


def answer(found: Answer, room: int = LINES_CHARS) -> str:
    if found.day:
        return day_block(found.day, room) or f"Nothing is stored for {wording.weekday(found.day.day)}."
    if without_days := _without_days(found, room):
        return without_days
    figures = _figures(found.stretch) if found.stretch else ""
    if matches := found.matches:
        more = f"Showing {len(matches.days)}: raise limit for more." if len(matches.days) < (matches.total or 0) else ""
        reduced = f"Search is reduced: {matches.reduced}." if matches.reduced else ""
        return paragraphs(
            figures, "\n".join(filter(None, [heading(found), day_lines(matches.days, room), more, reduced]))
        )
    return paragraphs(heading(found), figures, day_lines(found.stretch.days[::-1], room)) if found.stretch else ""


def heading(found: Answer) -> str:
    """Say what the listed days are, and how many there are if that is known."""
    if without_days := _without_days(found, LINES_CHARS):
        return without_days
    matches, within = found.matches, f"{_span(*found.span)}: " if found.span else ""
    if matches and matches.tally:
        return _ignored(found) + within + _tally(matches.tally, matches.order, found.latest, but_one=found.but_one)
    if matches and matches.trait:
        return _ignored(found) + _extremes(matches, matches.trait)
    if matches and matches.ranked:
        return _ignored(found) + within + (f"{matches.ranked} first:" if matches.days else "No such attack is logged.")
    none = f"No day matches {one_line(found.unmatched, 200)} word for word." if found.unmatched else ""
    if found.unread:
        none = f"Not understood here: {one_line(found.unread, 200)}. {_UNDERSTOOD}"
    if not matches:
        return none
    if not matches.days:
        return none if found.unread else "No day matches."
    doubt = "" if matches.stand_out else " They may be unrelated."
    return f"{none} These are the closest days in meaning, and no count.{doubt}".lstrip()


def logged_migraine(attack: Attack, logged: Logged) -> str:
    line = summary.attack_line(attack, summary.BRIEF_NOTES_CHARS)
    if logged.twin:
        line += f"\nThat dose was logged minutes ago, as log #{logged.twin.id}, and counts once."
    if logged.retried:
        another = " For a second dose, give its time as date." if logged.log.medication else ""
        return f"The same was logged minutes ago, as log #{logged.log.id}, so nothing was added.{another}\n{line}"
    if not logged.new:
        return f"{wording.weekday(logged.log.day)} already has a migraine, so nothing was added.\n{line}"
    if logged.log.kind == "migraine":
        said = [f"Logged for {wording.weekday(attack.first)}.", line, f"Add doses or its last day with id {attack.id}."]
        return "\n".join([*said, _UNTRACKED] if logged.untracked else said)
    log, peak = logged.log, attack.peak
    said = [f"Added as log #{log.id}.", line]
    if log.source == CONTINUES:
        said.append(f"It counts as the same attack, lasting into {log.day}. If not, remove log #{log.id}.")
    if log.day not in attack.days:
        said.append(f"{log.day} is not a migraine day. If the attack lasted that long, give until.")
    if log.value and peak and log.value < (peak.value or 0):
        said.append(f"The peak stays {peak.value:g}. If that was mistyped, use `correct` with id {peak.id}.")
    return "\n".join(said)


def last_day_set(attack: Attack, logged: Logged) -> str:
    state = "ended on" if attack.ended else "still lasted on"
    done = f"Logged as #{logged.log.id}" if logged.new else "Logged already"
    return (
        f"{done}: it {state} {wording.weekday(attack.last)}.\n{summary.attack_line(attack, summary.BRIEF_NOTES_CHARS)}"
    )


def corrected(attack: Attack, logged: Logged) -> str:
    line = summary.attack_line(attack, summary.BRIEF_NOTES_CHARS)
    if not logged.new:
        return f"Log #{logged.log.id} has that severity already.\n{line}"
    was = f", which was {summary.severity(logged.earlier)}" if logged.earlier else ""
    return f"Corrected the rating{was}. Removing log #{logged.log.id} undoes that.\n{line}"


def logged_metric(logged: Logged) -> str:
    said = logged_mark(logged)
    if logged.total is not None:
        said += f"\nThe day's total is {metrics.describe(logged.log.metric or '').shown(logged.total)}."
    if logged.twin:
        said += (
            f" The same was added minutes ago, as log #{logged.twin.id}, and both count. "
            f"If this was only a retry, remove log #{logged.log.id}."
        )
    if logged.earlier:
        said += (
            f"\nIt is now the day's figure, and not added to the earlier one. {summary.log_line(logged.earlier, 200)}"
            "\nTo count up through a day, log with add."
        )
    return said


def logged_dose(logged: Logged, standing: Standing) -> str:
    log = logged.log
    if logged.retried:
        first = (
            f"The same was logged minutes ago, as log #{log.id}, so nothing was added. "
            "For a second dose, give its time as date."
        )
    else:
        first = f"Logged for {wording.weekday(log.day)}. {summary.log_line(log, summary.BRIEF_NOTES_CHARS)}"
    read = [medicine_wording.counted_as(standing.doses)] if standing.doses else []
    if logged.follows and any(dose.acute for dose in standing.doses):
        read.append(f"Migraine #{logged.follows.id} is logged up to the day before. If it still lasts, give it until.")
    return medicine_wording.with_standing("\n".join([first, *read]), standing)


def _removed_dose(logged: Logged) -> str:
    row, fix = logged.earlier or logged.log, logged.log
    left = one_line(fix.medication or "no medication", 200)
    return f"Removed the dose. Log #{row.id} now has {left}. Removing log #{fix.id} undoes that."


def classed(logged: Logged) -> str:
    done = "Its past doses count that way too." if logged.new else "That was logged already."
    return f"{summary.log_line(logged.log, 0)}. {done}"


def logged_regimen(done: Sequence[Logged], found: Sequence[Response], drug: Drug, aside: Aside | None = None) -> str:
    said = [
        f"{'Logged' if logged.new else 'Logged already'} for {wording.weekday(logged.log.day)}. "
        + summary.log_line(logged.log, summary.BRIEF_NOTES_CHARS)
        for logged in done
    ]
    return paragraphs("\n".join(said), medicine_wording.preventives(found, only=drug, aside=aside))


def logged_mark(logged: Logged) -> str:
    log, done = logged.log, "Nothing was added: the same was logged minutes ago" if logged.retried else "Logged"
    return f"{done} for {wording.weekday(log.day)}. {summary.log_line(log, summary.BRIEF_NOTES_CHARS)}"


def removed(done: Removed | Logged) -> str:
    """Word a removal, or the correction that took one dose out of a log."""
    if isinstance(done, Logged):
        return _removed_dose(done)
    said = (f"{log.day} {summary.log_line(log, summary.NOTES_CHARS)}" for log in done.logs)
    left = [f"That day still has {summary.log_line(done.left, summary.BRIEF_NOTES_CHARS)}"] if done.left else []
    title = "Removed already, minutes ago:" if done.retried else "Removed:"
    return "\n".join([title, *_fitting(said, LINES_CHARS, "they are removed too"), *left])


def _without_days(found: Answer, room: int) -> str:
    """Word an answer that lists no days. Empty for any other."""
    if found.medication_use is not None:
        return medicine_wording.months(found.medication_use)
    if found.preventives is not None:
        return medicine_wording.preventives(found.preventives, room, aside=found.aside)
    if found.cycle:
        return estimate_wording.cycle(found.cycle)
    if not found.rollup:
        return ""
    title, *lines = rollup.lines(found.rollup)
    return "\n".join([_ignored(found) + title, *_fitting(lines, room, "name one metric, or ask for a shorter span")])


def _figures(stretch: Stretch) -> str:
    span = _span(stretch.first, stretch.last)
    if not stretch.days and not stretch.counts:
        return f"{span}: nothing is stored."
    by_name = {figure.metric: figure for figure in stretch.figures}
    skipped = ("weather_code", "pressure_change", "spo2_min", "spo2_max")
    names = [name for name in summary.ordered(by_name) if name not in skipped and not name.endswith("_from")]
    basis = "as forecast" if stretch.forecast else "over the days measured"
    said = [f"{span}: daily means {basis}." if names else f"{span}:"]
    said += _fitting((_figure(by_name[name]) for name in names), 5_000, "ask for single days")
    if stretch.counts or stretch.medication_days:
        said.append(
            f"Migraine: {stretch.counts or 'not tracked, ' + counted(stretch.medication_days, 'medication day')}"
        )
    return "\n".join(said)


def _figure(figure: Figure) -> str:
    metric = metrics.describe(figure.metric)
    said = [f"{metric.shown(figure.lowest)} to {metric.shown(figure.highest)}"] if figure.days > 1 else []
    said.append(counted(figure.days, "day"))
    if figure.days_at_zero and metric.group == "Logged":
        said[-1] += f" logged, {figure.days - figure.days_at_zero} with it and {figure.days_at_zero} at 0"
    said += [] if figure.usual is None else [f"usually {metric.shown(figure.usual)}"]
    return f"{metric.group}, {metric.label}: {metric.shown(figure.mean)} ({'; '.join(said)})"


def _span(first: date, last: date) -> str:
    return f"{first} to {last}" if first > EARLIEST else f"Up to {last}"


def _ignored(found: Answer) -> str:
    return f"This takes no account of {one_line(found.ignored, 200)}.\n" if found.ignored else ""


def _tally(tally: Tally, order: str | None, latest: tuple[date, int] | None, *, but_one: bool) -> str:
    number, asked = len(tally.days), one_line(tally.asked, 200)
    if tally.of == "migraines":
        said = [f"{tally.counts}." if tally.counts else "The migraine log has none of these days."]
    elif tally.of == "periods":
        said = [f"{counted(number, 'period')} started."]
    elif tally.among.startswith("0 "):
        said = [f"Nothing is stored by which to count {tally.of} with {asked}."]
    elif tally.among:
        said = [f"{counted(number, tally.of.removesuffix('s'))} with {asked}, of {tally.among}."]
    elif tally.of == "mentions":
        said = [f"{counted(number, 'matching day')}, with {asked} logged."]
    elif asked:
        said = [f"{counted(number, 'matching day')}, with a dose of {asked}."]
    else:
        said = [f"{counted(number, 'medication day')}."]
    if tally.counted:
        by_use = sorted(tally.counted.items(), key=lambda item: -len(item[1]))
        said.append(f"Counted: {_some([f'{one_line(name, 60)} ({len(days)})' for name, days in by_use])}.")
    if tally.others:
        said.append(f"Other medication, not counted: {_some([one_line(name, 60) for name in tally.others])}.")
    if tally.noted:
        said.append(f"Named only in notes, not counted: {_some([str(day) for day in sorted(tally.noted)[::-1]])}.")
    if latest and latest[1] >= 0:
        what = {"periods": "start", "migraines": "migraine day", "attacks": "such migraine day"}.get(tally.of, "one")
        ago = f"{counted(latest[1], 'day')} ago" if latest[1] else "today"
        began = "began on" if tally.of in ("migraines", "periods", "attacks") else "was"
        lead = f"The one before the last {began}" if but_one else f"The last {what} was"
        said.append(f"{lead} {wording.weekday(latest[0])}, {ago}.")
    if number:
        which = "The first day of each, " if tally.of in ("migraines", "periods", "attacks") else ""
        said.append(f"{which}{order} first:".capitalize())
    return "\n".join(said)


def _some(items: Sequence[str]) -> str:
    return "; ".join(items[:NAMES_SHOWN]) + (f"; and {len(items[NAMES_SHOWN:])} more" if items[NAMES_SHOWN:] else "")


def _extremes(found: Matches, trait: Subject) -> str:
    end = "low" if trait.side < 0 else "high"
    what = matching.label(trait.metric)
    if not found.total:
        return f"No figures are stored for {what}."
    if found.stand_out:
        return f"{counted(found.total, 'day')} with notably {end} {what}, the {found.order or end + 'est'} first:"
    if not found.comparable:
        return f"Your usual {what} is not known for these days. The {end}est:"
    return f"No day has notably {end} {what} for you. The {end}est:"


def _fitting(lines: Iterable[str], room: int, remedy: str) -> list[str]:
    every, shown = list(lines), list[str]()
    for line in every:
        if len(line) >= room and shown:
            return [*shown, f"{counted(len(every) - len(shown), 'more line')} did not fit: {remedy}."]
        shown.append(line[:room])
        room -= len(line) + 1
    return shown
