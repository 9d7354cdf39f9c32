"""Exact counts for a question in words: of attacks, periods, days with a dose, or days whose logs have the words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

from sqlalchemy import Connection, select

from diary.health import attacks, cycles, dose_parser, doses, logs, metrics, regimens, summary, values
from diary.health.attacks import Attack
from diary.health.dose_parser import OwnDrugs
from diary.health.doses import Dose
from diary.health.drugs import Drug
from diary.health.vocabulary import in_english, terms_of, words_of
from diary.search.languages import stem
from diary.store.tables import health_values

# A shorter word inside a drug's name is chance, as "tea" is in "steam".
_SHORTEST_STEM = 5
MIGRAINE = {"migraine", "attack"}
_TAKEN_AS = {"headache": " (or a migraine)", "period": f" (its first {cycles.MENSTRUAL_DAYS} days)"}
_DENIED = re.compile(r"\b(no|without|bez|zadn\w+) (headache|migraine|aura|nausea|cramp)s?\b")
# "Ibalgin 400" or "topiramate 2.5 mg", but not "2 triptans".
_STRENGTH = re.compile(r"(?<=[a-z] )([0-9]{2,4}|[0-9.,]+(?= ?mg\b))(?: ?mg)?\b(?![.,:/][0-9])")
MEDICATION = {"medication", "medicine", "med", "dose", "drug", "pill", "tablet", "painkiller", "analgesic"}
# What may stand beside those without naming anything else.
_OF_MEDICATION = {"acute", "pain", "killer", "headache", "any"}


@dataclass(frozen=True)
class Tally:
    of: Literal["migraines", "periods", "doses", "mentions", "days", "attacks"]
    """`days` and `attacks` are those that meet the condition which `asked` words."""
    days: set[date]
    """For migraines and periods, the first day of each within the span."""
    asked: str = ""
    """The words that were looked for."""
    counts: attacks.Counts | None = None
    """For migraines, if the log reaches these days."""
    counted: dict[str, set[date]] = field(default_factory=dict)
    """The days of each medication that matched."""
    others: list[str] = field(default_factory=list)
    """The span's other drugs, since an unclassed one may be the same under a brand's name."""
    noted: set[date] = field(default_factory=set)
    """Days without such a dose whose notes name it."""
    among: str = ""
    """What the condition could be checked on, such as "30 days with a figure"."""


def events(conn: Connection, question: str, first: date, last: date, today: date) -> Tally | None:
    """Count migraines, periods or medication days, if the question is about one of them and nothing else."""
    terms, every = set(terms_of(question)), attacks.load(conn)
    if terms == {"period"}:
        return Tally("periods", {day for day in cycles.load(conn, today).starts if first <= day <= last})
    if terms and terms <= MIGRAINE:
        starts = (max(group[0].first, first) for group in attacks.joined(every) if max(a.last for a in group) >= first)
        covered = any(day >= first for day in attacks.known_days(conn, min(last, today)))
        medicated = doses.acute_days(doses.between(conn, first, last))
        counts = attacks.count(every, medicated, first, last) if covered else None
        return Tally("migraines", {day for day in starts if day <= last}, counts=counts)
    return _doses(conn, every, question, first, last)


def of_strength(conn: Connection, question: str, first: date, last: date) -> Tally | None:
    """Count the days with a drug in the strength that follows its name."""
    if not (found := _STRENGTH.search(question)):
        return None
    before, after = question[: found.start()], question[found.end() :]
    if not dose_parser.known_in(before.split()[-1], regimens.own_drugs(conn))[0] or re.match(
        r" ?(days|dn|times)", after
    ):
        return None
    return _doses(conn, attacks.load(conn), before + after, first, last, found[1])


def mentions(conn: Connection, question: str, first: date, last: date, today: date) -> Tally:
    """Count the days whose logs or weather have the question's words. A note counts on its own day alone."""
    terms, either = terms_of(question), _either(question)
    said = _notes(conn, attacks.load(conn), first, last)
    table = health_values.c
    # A forecast counts only in a span that is all to come.
    measured = table.day.between(first, last if first > today else min(last, today))
    skies = select(table.day, table.value, table.source).where(
        table.metric == "weather_code", measured, table.value.is_not(None)
    )
    ranked = sorted(conn.execute(skies), key=lambda row: metrics.rank(row.source), reverse=True)
    for day, code in {row.day: row.value for row in ranked}.items():
        said[day].append(summary.weather({"weather_code": code}))
    for start in cycles.load(conn, today).starts:
        for day in logs.days_from(max(start, first), min(start + timedelta(cycles.MENSTRUAL_DAYS - 1), last, today)):
            said[day].append("period")
    own = _own_metrics(conn, first, last)

    def matches(day: date) -> bool:
        words = set(map(stem, words_of(_DENIED.sub(" ", in_english(". ".join(said[day]))))))
        found = [stem(term) in words or any(_names(name, term) for name in own[day]) for term in terms]
        return bool(terms) and (any(found) if either else all(found))

    return Tally("mentions", set(filter(matches, {*said, *own})), _asked(terms, either))


def _doses(
    conn: Connection, every: Sequence[Attack], question: str, first: date, last: date, strength: str = ""
) -> Tally | None:
    """Count the days with the drugs or classes that the question names, or with any acute medication."""
    own, either = regimens.own_drugs(conn), _either(question)
    known, rest = dose_parser.known_in(question, own)
    terms = terms_of(rest) if known else terms_of(question)
    if not known and not terms:
        return None
    # From all of the log, so that a month without the drug is answered with 0.
    ever = doses.between(conn, date.min, date.max)
    wanted: list[Drug | str] = [*known, *(t for t in terms if t not in MIGRAINE | MEDICATION | _OF_MEDICATION)]
    # Magnesium or caffeine may as well be a metric, or a word in the notes.
    sure = [isinstance(one, Drug) and one.drug_class not in ("other", "preventive") for one in wanted]
    taken = [is_sure or any(_is(dose, one) for dose in ever) for one, is_sure in zip(wanted, sure, strict=True)]
    if not ((any(taken) if either else all(taken)) if wanted else MEDICATION.intersection(terms)):
        return None
    within = [dose for dose in ever if first <= dose.day <= last and (wanted or dose.acute)]
    apart = [dose for dose in within if strength and strength not in re.findall(r"[0-9]+(?:[.,][0-9]+)?", dose.text)]
    within = [dose for dose in within if dose not in apart]
    each = [{dose.day for dose in within if _is(dose, one)} for one in wanted]
    found = (set.union if either else set.intersection)(*each) if wanted else doses.acute_days(within)
    matching = [dose for dose in within if not wanted or any(_is(dose, one) for one in wanted)]
    counted = defaultdict(set)
    for dose in (dose for dose in matching if dose.day in found):
        counted[dose.drug.name].add(dose.day)
    notes = _notes(conn, every, first, last, with_doses=False)
    noted = {day for day, said in notes.items() if any(_mentions(" ".join(said), one, own) for one in wanted)}
    return Tally(
        "doses",
        found,
        _asked(wanted, either) + (f" logged as {strength}" if strength else ""),
        counted=dict(counted),
        others=sorted(
            {dose.drug.name for dose in within} - {dose.drug.name for dose in matching} | {dose.text for dose in apart}
        ),
        noted=noted.difference(*each),
    )


def _is(dose: Dose, wanted: Drug | str) -> bool:
    """Whether it is a dose of that drug, or one that has that word in its name or as its class."""
    if isinstance(wanted, Drug):
        return _same(dose.drug, wanted)
    return wanted == dose.drug.drug_class or _names(f"{dose.text} {dose.drug.name}", wanted)


def _same(drug: Drug, wanted: Drug) -> bool:
    """Whether it is that drug. One that is named for its class, as "triptan" is, stands for all of the class."""
    return drug == wanted or drug.drug_class == wanted.name


def _mentions(text: str, wanted: Drug | str, own: OwnDrugs) -> bool:
    if isinstance(wanted, str):
        return _names(text, wanted)
    return any(_same(drug, wanted) for drug in dose_parser.known_in(text, own)[0])


def _notes(
    conn: Connection, every: Iterable[Attack], first: date, last: date, *, with_doses: bool = True
) -> dict[date, list[str]]:
    """Return what was logged in words on each day."""
    said = defaultdict[date, list[str]](list)
    for attack in every:
        for day in attack.days:
            said[day] += [*MIGRAINE, "headache"]
        for row in attack.rows:
            said[row.day] += [row.notes or "", (with_doses and row.medication) or ""]
    for log in doses.corrected(conn, logs.live(conn, *logs.DAILY, first=first, last=last)):
        said[log.day] += [
            log.notes or "",
            (with_doses and log.medication) or "",
            "period" if log.kind == "period" else "",
        ]
    return defaultdict(list, {day: words for day, words in said.items() if first <= day <= last})


def _own_metrics(conn: Connection, first: date, last: date) -> dict[date, list[str]]:
    """Return the names of the owner's metrics on each day. A figure of 0 says that the day was without it."""
    series = values.between(conn, first, last, without=metrics.KNOWN)
    named = {day: [name.replace("_", " ") for name, value in own.items() if value] for day, own in series.items()}
    return defaultdict(list, named)


def _names(text: str, term: str) -> bool:
    """Whether the term is a word of the text or a part of one, as "triptan" is of "sumatriptan"."""
    words, root = words_of(text), stem(term)
    return root in map(stem, words) or (len(root) >= _SHORTEST_STEM and any(root in word for word in words))


def _either(question: str) -> bool:
    return re.search(r"\bor\b", in_english(question)) is not None


def _asked(terms: Iterable[Drug | str], either: bool) -> str:
    return (" or " if either else " and ").join(map(_named, terms))


def _named(term: Drug | str) -> str:
    """Quote a word. A drug goes by its own name, which may not be the one that was typed."""
    return term.name if isinstance(term, Drug) else f'"{term}"{_TAKEN_AS.get(term, "")}'
