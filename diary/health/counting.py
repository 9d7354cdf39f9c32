"""Exact counts for a question in words: of attacks, periods, days with a dose, or days whose logs have the words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Literal

from sqlalchemy import Connection, select

from diary.health import attacks, cycles, dose_parser, doses, logs, metrics, regimens, summary, values
from diary.health.attacks import Attack
from diary.health.dose_parser import OwnDrugs
from diary.health.doses import Dose
from diary.health.drugs import Drug
from diary.search.languages import STOP_WORDS, VAGUE_WORDS, stem
from diary.store.tables import health_values
from diary.words import fold

# Czech health words and their English, so that one reading of a question, a note or a metric's name serves both.
# Folded, with their inflections. A phrase stands before the words that it starts with.
_ENGLISH = {
    # What is asked about
    "migraine": r"migren([aeuy]|ou|am|ami|ach|k\w+|ov\w+|ick\w+|ozn\w+)?",
    "attack": r"zachvat\w*|atak[auy]?",
    "headache": r"bol\w+ (me |mne )?hlav\w+|hlava (me )?bol\w+",
    "aura": r"aur(y|u|ou)",
    "nausea": r"nevoln\w+",
    "cramp": r"krec\w*",
    "period": r"menstruac\w+|menstruov\w+|menzes\w*|mesick\w+|period(a|u|y|e|ou)",
    "painkiller": r"(lek\w{0,3}|pras(ek|k\w+)|tablet\w?) (na|proti|od) (bolest\w*( hlavy)?|hlav\w+)|analgetik\w*",
    "medication": r"lek(u|y|em|um|ach)?|medikac\w+|pras(ek|k[uy]|kem)|tablet[auy]|pilulk\w+|pilulek",
    "dose": r"davk[auy]|davek|davce|davkovani",
    "preventive": r"profyla\w+|prevenc\w+|preventiv(ni\w*|um|a)",
    "overuse": r"naduziv\w+|prehan\w+",
    "deep sleep": r"hlubok\w+ span\w+",
    "not slept": r"nespal\w*|nevyspal\w*|nespim",
    "insomnia": r"nespavost\w*",
    "sleep": r"span(ek|k\w+|i)|(vy|na)?spal[aoi]?|spim|spat",
    "restless": r"neklidn\w+",
    "night": r"noc(i|ich|emi)?",
    "variability": r"variabilit(a|u|ou)",
    "pulse": r"(klidov\w+ )?(tepov\w+ frekvenc\w+|tep(u|em)?|puls(u|em)?|pulz\w*)|srdce",
    "steps": r"krok\w*|(u|na)?chodil\w*|usel|usla",
    "activity": r"aktivit[auy]|aktivni\w*|pohyb\w*",
    "oxygen": r"kyslik\w*|okyslicen\w+",
    "breathing": r"dech(u|em)?|dychan\w+",
    "fever": r"horeck\w+",
    "weight": r"vah(a|u|y|ou)|hmotnost\w*|vazim|vazil\w*",
    "mood": r"nalad(a|u|y|e|ou)",
    "energy": r"energi[ei]",
    "stress": r"stres(u|em)?",
    "coffee": r"kav(a|u|y|e|ou)?|kafe",
    "alcohol": r"alkohol\w*",
    "wine": r"vin(o|a|u|em)",
    "weather": r"pocasi",
    "pressure": r"tlak(u|em)?",
    "rain": r"dest(e|i|em|iv\w+)?|prsel\w+|prsi",
    "snow": r"snih|sneh(u|em)|snezil\w+|snezi",
    "thunderstorm": r"bourk\w+|bource",
    "fog": r"mlh(a|u|y|ou)",
    "health": r"zdravi",
    # Which end of it
    "how long": r"jak dlouho",
    "how many": r"jak casto|kolik(rat)?|pocet",
    "bad": r"spatn\w+|mizern\w+|blbe|hure|(nej)?hur|nejhure|(nej)?horsi\w*",
    "good": r"dobr(e|y|a|ou|ych)|(nej)?lepe|(nej)?lip|(nej)?lepsi\w*",
    "low": r"malo|(nej)?mene|nejmin|nizk\w+|(nej)?nizsi\w*|kratk\w+|kratce|(nej)?kratsi\w*",
    "high": r"hodne|(nej)?vice?|vysok\w+|(nej)?vyssi\w*|zvysen\w+|dlouh\w+|(nej)?delsi\w*|nejdele",
    "too much": r"prilis( mnoho| casto)?|moc casto",
    "last": r"posledni\w*",
    "first": r"prvni\w*|poprve",
    # What only asks
    "how": r"jak(y|a|e|ou)?",
    "when": r"kdy",
    "days": r"dn(u|y|i|ech)",
    "took": r"brala?|(ne)?beru|vzala?|uzila?|uzivala?|(ne)?uzivam",
    "started": r"zacal[ao]?|dostala?",
    "show": r"ukaz|vypis|prehled",
    "or": r"nebo",
    "had": r"js(em|ou)|je|mam|mela?|byl[aoy]?|pila?",
    "my": r"se|si|mi|m(uj|oje|ych|ou)",
    "what": r"co",
    "in": r"ve?|za|na|pri|behem|celkem",
    "average": r"prumern\w+",
}


def in_english(text: str) -> str:
    """Return the text folded, with the Czech words that health knows replaced. All other words stay."""
    english = list(_ENGLISH)
    return _pattern().sub(lambda found: english[int(str(found.lastgroup)[1:])], fold(text).replace("_", " "))


# A shorter word inside a drug's name is chance, as "tea" is in "steam".
_SHORTEST_STEM = 5
# Words that ask, and name nothing to look for.
_ASKING = (
    STOP_WORDS
    | VAGUE_WORDS
    | {"last", "first", "many", "often", "count", "number", "total", "time", "times", "show", "list"}
    | {"health", "log", "logs", "logged", "start", "started", "take", "takes", "took", "taken", "taking", "use", "used"}
)
_MIGRAINE = {"migraine", "attack"}
MEDICATION = {"medication", "medicine", "med", "dose", "drug", "pill", "tablet", "painkiller", "analgesic"}
# What may stand beside those without naming anything else.
_OF_MEDICATION = {"acute", "pain", "killer", "headache", "any"}


@dataclass(frozen=True)
class Tally:
    of: Literal["migraines", "periods", "doses", "mentions"]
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


def terms_of(text: str) -> list[str]:
    """Return the words that name something, in the singular."""
    return list(dict.fromkeys(_singular(word) for word in _words(text) if word not in _ASKING))


def events(conn: Connection, question: str, first: date, last: date, today: date) -> Tally | None:
    """Count migraines, periods or medication days, if the question is about one of them and nothing else."""
    terms, every = set(terms_of(question)), attacks.load(conn)
    if terms == {"period"}:
        return Tally("periods", {day for day in cycles.load(conn, today).starts if first <= day <= last})
    if terms and terms <= _MIGRAINE:
        starts = (max(group[0].first, first) for group in attacks.joined(every) if max(a.last for a in group) >= first)
        covered = any(day >= first for day in attacks.known_days(conn, min(last, today)))
        medicated = doses.acute_days(doses.between(conn, first, last))
        counts = attacks.count(every, medicated, first, last) if covered else None
        return Tally("migraines", {day for day in starts if day <= last}, counts=counts)
    return _doses(conn, every, question, first, last)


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
    own = _own_metrics(conn, first, last)

    def matches(day: date) -> bool:
        words = set(map(stem, _words(" ".join(said[day]))))
        found = [stem(term) in words or any(_names(name, term) for name in own[day]) for term in terms]
        return bool(terms) and (any(found) if either else all(found))

    return Tally("mentions", set(filter(matches, {*said, *own})), _asked(terms, either))


def _doses(conn: Connection, every: Sequence[Attack], question: str, first: date, last: date) -> Tally | None:
    """Count the days with the drugs or classes that the question names, or with any acute medication."""
    own, either = regimens.own_drugs(conn), _either(question)
    known, rest = dose_parser.known_in(question, own)
    terms = terms_of(rest) if known else terms_of(question)
    if not known and not terms:
        return None
    # From all of the log, so that a month without the drug is answered with 0.
    ever = doses.between(conn, date.min, date.max)
    wanted: list[Drug | str] = [*known, *(t for t in terms if t not in _MIGRAINE | MEDICATION | _OF_MEDICATION)]
    # Magnesium or caffeine may as well be a metric, or a word in the notes.
    sure = [isinstance(one, Drug) and one.drug_class not in ("other", "preventive") for one in wanted]
    taken = [is_sure or any(_is(dose, one) for dose in ever) for one, is_sure in zip(wanted, sure, strict=True)]
    if not ((any(taken) if either else all(taken)) if wanted else MEDICATION.intersection(terms)):
        return None
    within = [dose for dose in ever if first <= dose.day <= last and (wanted or dose.acute)]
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
        _asked((one.name if isinstance(one, Drug) else one for one in wanted), either),
        counted=dict(counted),
        others=sorted({dose.drug.name for dose in within} - {dose.drug.name for dose in matching}),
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
            said[day] += _MIGRAINE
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
    words, root = _words(text), stem(term)
    return root in map(stem, words) or (len(root) >= _SHORTEST_STEM and any(root in word for word in words))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{3,}", in_english(text))


def _singular(word: str) -> str:
    return word if word.endswith(("ss", "us")) else word.removesuffix("s")


def _either(question: str) -> bool:
    return re.search(r"\bor\b", in_english(question)) is not None


def _asked(terms: Iterable[str], either: bool) -> str:
    return (" or " if either else " and ").join(f'"{term}"' for term in terms)


@cache
def _pattern() -> re.Pattern[str]:
    forms = "|".join(f"(?P<n{number}>{czech})" for number, czech in enumerate(_ENGLISH.values()))
    return re.compile(rf"\b(?:{forms})\b")
