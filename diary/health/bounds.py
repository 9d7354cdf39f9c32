"""Reads a threshold in a question, such as "more than 7 hours" or "mezi 60 a 70 kg"."""

import operator
import re
from dataclasses import dataclass, replace

from diary.dates.vocabulary import A_FEW, COUNTS
from diary.health.metrics import Metric

_NUMBERS = {word: count for word, count in COUNTS.items() if word not in ("a", "an", "jednou", *A_FEW)}
_NUMBERS |= {"zero": 0, "jedna": 1, "jednu": 1, "jedno": 1, "jedne": 1}
_GROUPED = r"[1-9][0-9]{0,2}(?:[,. ][0-9]{3}){1,3}(?![.,]?[0-9])"
_DIGITS = _GROUPED + r"|[0-9]{1,12}(?:[.,][0-9]{1,3})?(?![.,]?[0-9])"
NUMBER = rf"(?:{_DIGITS}|(?:{'|'.join(_NUMBERS)})\b)"
# The words for a unit, and what one of it is in each of the units that metrics have.
_UNITS: dict[str, dict[str, float]] = {
    r"h|hrs?|hours?|hod|hodin\w*": {"duration": 60, "min": 60},
    r"m|mins?|minut\w*": {"duration": 1, "min": 1},
    r"kg|kil(?:o|a|os|ogram\w*)?": {"kg": 1},
    r"lbs?|pounds?": {"kg": 0.45359237},
    r"km|kilomet\w+": {"km": 1},
    r"miles?": {"km": 1.609344},
    r"bpm|beats|tepu": {"bpm": 1},
    r"%|percent|procent\w*": {"%": 1},
    r"°c?|degrees?|stupn\w+": {"°C": 1},
    r"/ ?10|out of (?:10|ten)|z (?:10|deseti)": {"/10": 1},
    r"days?|den|dn[yiu]": {"days": 1},
    **{unit.lower(): {unit: 1} for unit in ("ms", "kcal", "hPa", "mmHg", "mm")},
    # No metric is in these. "More than 3 bad nights" is about how many there were.
    r"(?:[a-z]+ )?(?:nights|noci|migr\w+|attacks?|headaches?|zachvat\w*)|[a-z]+ (?:days|dn[yiu])": {},
    r"mg|g|ml|times|krat|weeks?|tyd\w+|months?|mesic\w*|years?": {},
}
_HALF = r" (?:and a half|a pul)"
_AMOUNT = (
    rf"(?<![\w.,:/-])(?P<number>-?{NUMBER}|an?(?= hour)|(?=hodinu))(?P<thousands> ?(?:k|thousand|tisic\w*)\b)?"
    rf"(?P<half>{_HALF})?"
    r"(?:(?::|h| ?(?:h|hours?|hodin\w*) (?:and |a )?(?=[0-9]+ ?m))(?P<minutes>[0-5]?[0-9])(?![0-9]))?"
    rf"(?: ?(?P<unit>{'|'.join(_UNITS)})(?!\w))?(?P<late_half>{_HALF})?"
)
_WORSE, _BETTER = r"worse|horsi|hure?", r"better|lepsi|lepe|lip"
_MORE = rf"(?:more|longer|higher|greater|stronger|vice?|dele|delsi|vyssi|vetsi|silnejsi|{_WORSE})"
_LESS = rf"(?:less|fewer|shorter|lower|milder|mene|min|kratsi|nizsi|mensi|slabsi|{_BETTER})"
# Up to two words may name the metric in between: "víc kroků než".
_THAN = r"(?P<between>(?: [a-z]+){0,2}?) (?:than|nez|jak)"
# What stands before the amount, or after it.
_SIGNS = {
    "at least": (
        rf"at least|>=|≥|no {_LESS} than|hit|reach(?:ed)?|alespon|aspon|nejmene|minimalne",
        rf"\+| (?:or|and|a|nebo) (?:{_MORE}|above|over|up)\b",
    ),
    "at most": (
        rf"at most|<=|≤|no {_MORE} than|up to|nejvyse?|nanejvys|maximalne",
        rf" (?:or|and|a|nebo) (?:{_LESS}|below|under)\b",
    ),
    "more than": (rf"{_MORE}{_THAN}|over|above|exceed\w*|>|pres|nad", ""),
    "less than": (rf"{_LESS}{_THAN}|under|below|<|pod", ""),
    "exactly": (r"exactly|=|presne", ""),
}
# Beside any of these, a number is not exact.
_INEXACT = (
    r"\b(?:than|nez|or|nebo|ci|as|jako|least|most|up|down|from|to|od|do|az|about|around|asi|tak|"
    r"over|under|above|below|nad|pod|pres)\b|[<>≤≥≠~±+]"
)
_TESTS = {
    "at least": operator.ge,
    "at most": operator.le,
    "more than": operator.gt,
    "less than": operator.lt,
    "exactly": operator.eq,
}
_OPPOSITES = {"at least": "less than", "at most": "more than", "more than": "at most", "less than": "at least"}
_MIRRORED = {"at least": "at most", "at most": "at least", "more than": "less than", "less than": "more than"}
# Whether more is better, for the metrics of which that is beyond doubt.
_MORE_IS_BETTER = dict.fromkeys(("mood", "energy", "sleep", "sleep_score", "steps", "hrv", "spo2"), True)
_MORE_IS_BETTER |= dict.fromkeys(("severity", "pain", "stress", "anxiety", "nausea", "resting_hr"), False)


@dataclass(frozen=True)
class Bound:
    limits: tuple[tuple[str, float], ...]
    """Each is a key of `_TESTS` and an amount, and all must hold."""
    unit: str = ""
    """As it was typed."""
    bare: bool = False
    """Only a number was given, which may be no threshold at all."""
    judged: bool = False
    """It was said with "worse" or "better", and its limits take more to be worse."""

    def about(self, name: str) -> "Bound | None":
        """Settle which way "worse" points for a metric, by its English name, if that is known."""
        if not self.judged:
            return self
        if name not in _MORE_IS_BETTER:
            return None
        limits = tuple((_MIRRORED[sign] if _MORE_IS_BETTER[name] else sign, amount) for sign, amount in self.limits)
        return replace(self, limits=limits, judged=False)

    def holds(self, value: float) -> bool:
        return all(_TESTS[sign](round(value, 6), round(amount, 6)) for sign, amount in self.limits)

    def opposite(self) -> "Bound | None":
        (sign, amount), *others = self.limits
        return None if others or sign not in _OPPOSITES else replace(self, limits=((_OPPOSITES[sign], amount),))

    def factor(self, unit: str) -> float | None:
        """Return what one of its unit is in another, if they measure the same."""
        return next(
            (known.get(unit.strip()) for words, known in _UNITS.items() if re.fullmatch(words, self.unit)), None
        )

    def of(self, metric: Metric) -> "Bound | None":
        """Convert it to a metric's unit, if it can be. Without a unit, a small duration is in hours."""
        hours = metric.unit == "duration" and all(amount <= 12 for _, amount in self.limits)
        factor = self.factor(metric.unit) if self.unit else 60 if hours else 1
        return replace(self, limits=tuple((sign, amount * factor) for sign, amount in self.limits)) if factor else None

    def worded(self, metric: Metric) -> str:
        # A threshold is not rounded as the metric's figures are.
        digits = max(len(f"{round(amount % 1, 2):g}"[2:]) for _, amount in self.limits)
        exact = replace(metric, levels=(), digits=max(digits, metric.digits))
        return " and ".join(f"{sign} {exact.shown(amount)}" for sign, amount in self.limits)


def read(words: str) -> tuple[Bound | None, str]:
    """Find the threshold in folded words, and return it with the other words."""
    amounts = list(re.finditer(_AMOUNT, words))
    if not 1 <= len(amounts) <= 2:
        return None, words
    first, last = amounts[0], amounts[-1]
    before, after = words[: first.start()], words[last.end() :]
    if first is not last:
        opens = re.search(r"\b(?:between|from|mezi|od) $", before)
        joint = words[first.end() : last.start()].strip()
        if (joint in ("to", "az") or (opens and joint in ("and", "a", "do"))) and _unit(first) in ("", _unit(last)):
            low, high = sorted(map(_value, amounts))
            rest = before[: opens.start()] if opens else before
            return Bound((("at least", low), ("at most", high)), _unit(last)), rest + after
        return None, words
    for sign, (leading, trailing) in _SIGNS.items():
        bound = Bound(((sign, _value(first)),), _unit(first))
        if found := re.search(rf"(?<![\w<>])(?:{leading}) ?$", before[-80:]):
            rest = f"{before.removesuffix(found[0])}{found.groupdict().get('between') or ''} {after}"
        elif trailing and (found := re.match(rf"( [a-z]+)??(?:{trailing})", after)):
            rest = f"{before}{found[1] or ''} {after[found.end() :]}"
        else:
            continue
        return replace(bound, judged=bool(re.search(rf"\b(?:{_WORSE}|{_BETTER})\b", found[0]))), rest
    if re.search(_INEXACT, f"{before} {after}"):
        return None, words
    return Bound((("exactly", _value(first)),), _unit(first), bare=True), f"{before} {after}"


def is_exact(words: str) -> bool:
    """Whether the words have one number, and compare nothing with it."""
    bound = read(words)[0]
    return bound is not None and bound.limits[0][0] == "exactly"


def number(typed: str) -> float:
    """Read what `NUMBER` matches."""
    if (word := typed.lstrip("-")) in _NUMBERS:
        return _NUMBERS[word]
    return float(re.sub("[,. ]", "", typed) if re.fullmatch(_GROUPED, word) else typed.replace(",", "."))


def _value(amount: re.Match[str]) -> float:
    whole = 1 if amount["number"] in ("", "a", "an") else number(amount["number"])
    # "10.000 kroků" has thousands, but "72,500 kg" has grams.
    if re.fullmatch(r"[1-9][0-9]*[.,][0-9]{3}", amount["number"]) and re.match("h(?!pa)|k[gim]|mile", _unit(amount)):
        whole /= 1000
    part = 0.5 if amount["half"] or amount["late_half"] else int(amount["minutes"] or 0) / 60
    return (whole + part) * (1000 if amount["thousands"] else 1)


def _unit(amount: re.Match[str]) -> str:
    return "h" if amount["minutes"] else amount["unit"] or ""
