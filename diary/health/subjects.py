"""Which metric a question is about, and which end of it."""

import re
from dataclasses import dataclass, field

from diary.health import metrics, values
from diary.health.vocabulary import in_english, terms_of
from diary.home import Home

# The words for a metric, and whether more of it is good (1) or bad (-1).
_SUBJECTS = {
    "sleep_awake": (r"restless|broken (sleep|nights?)|awake", -1),
    "sleep_deep": (r"deep sleep", 1),
    "sleep_rem": (r"rem", 1),
    "hrv": (r"hrv|variability", 1),
    "resting_hr": (r"heart|pulse|resting hr|rhr", -1),
    "spo2": (r"spo2|oxygen", 1),
    "breathing_rate": (r"breath\w*", -1),
    "skin_temp": (r"skin|fever", -1),
    "body_mass": (r"weigh\w*", -1),
    "steps": (r"steps?|walk\w*|(in)?active|activity|lazy|sedentary", 1),
    "sleep": (r"sleep\w*|slept|nights?|insomnia", 1),
}
# A threshold may be on any metric. These go first, and the longer name first: "sleep score" has the word for sleep.
_BY_NAME = {
    name: (f"{name.replace('_', ' ')}s?", 1)
    for name in sorted(metrics.KNOWN.keys() - {*_SUBJECTS, "heart_rate"}, reverse=True)
} | {"blood_pressure_systolic": ("systolic|(?<!diastolic )blood pressure(?! diastolic)", -1)}
_BY_NAME |= {"blood_pressure_diastolic": ("diastolic", -1), "pressure": ("(?<!blood )pressure", 1)}
_LESS = (
    r"not (\w+ ){0,3}(much|enough)|not (sleep|slept)\W*$|low\w*|short\w*|little|least|less|few\w*|barely|hardly|"
    r"insomnia|sleepless|inactive|lazy|sedentary"
)
_MORE = r"high\w*|long\w*|most|more|many|much|lots?|elevated|raised|fast\w*|restless|broken|fever|active days?"
_BAD = r"bad\w*|poor\w*|worst|worse|terribl\w*|awful\w*|rough|not (\w+ ){0,3}(well|good)"
_GOOD = r"good|well|best|better|great"
_FILLER = (
    r"how|what|when|is|was|are|has|have|had|been|am|did|do|i|my|me|the|in|on|for|over|show|about|last|first|average|"
    r"rate|resting|temperature|drink|drank"
)
_LOGGED = r"migrain|headache|aura|period|cramp"
_SIDES = f"{_LESS}|{_BAD}|{_MORE}|{_GOOD}"


@dataclass(frozen=True)
class Subject:
    metric: str
    side: int
    """-1 for the low days, 1 for the high ones, or 0 for neither."""
    rest: list[str] = field(default_factory=list)
    """The question's other terms."""
    negated: bool = False
    """The side was said by a negation, as in "did not sleep well"."""


def of(home: Home, question: str, *, bounded: bool = False) -> Subject | None:
    """Find the metric that a question is about. Without a side or a bound, it must be about nothing else.

    Search by meaning cannot tell 5 hours from 8, so "bad sleep" and its like are answered from the numbers.
    """
    text = re.sub(r"n't\b|(?<=\bdid)nt\b", " not", in_english(question))
    # "How many steps" asks for the figures, not for the days with the most.
    text = re.sub(r"\bhow (many|much|long)\b", "how", text)

    def says(pattern: str) -> re.Match[str] | None:
        return re.search(rf"\b({pattern})\b", text)

    for name, (pattern, good) in (*_own(home).items(), *(_BY_NAME if bounded else {}).items(), *_SUBJECTS.items()):
        if says(pattern):
            rest = re.sub(rf"\b({pattern}|{_FILLER})\b", " ", text)
            sides = ((_LESS, -1), (_BAD, -good), (_MORE, 1), (_GOOD, good))
            said, side = next(((found[0], side) for words, side in sides if (found := says(words))), ("", 0))
            if not re.search(rf"\b({_LOGGED})" if side or bounded else r"\w", rest):
                # "Nights" only counts the days of any metric.
                others = [
                    term
                    for term in terms_of(rest)
                    if not re.fullmatch(f"{_SIDES}|enough|usual|night|cup|blood|pressure", term)
                ]
                return Subject(name, side, others, said.startswith("not "))
    return None


def all_in(home: Home, question: str) -> list[str]:
    """List every metric that the question names."""
    text = in_english(question)
    names = [name for name, (pattern, _) in (_own(home) | _SUBJECTS).items() if re.search(rf"\b({pattern})\b", text)]
    # "Deep sleep" also has the word for all of sleep.
    names = [name for name in names if name != "sleep" or not any(other.startswith("sleep_") for other in names)]
    names += [name for name in metrics.KNOWN if name.replace("_", " ") == text.strip() and name not in names]
    # "Mood" is too vague a word to be a term, but here it can only be the metric.
    return names or (["mood"] if "mood" in text.split() else [])


def _own(home: Home) -> dict[str, tuple[str, int]]:
    """Return the owner's own metrics in the form of `_SUBJECTS`."""
    with home.db.read() as conn:
        own = sorted(values.names(conn) - metrics.KNOWN.keys())
    # Of the owner's own metrics, less is taken to be better, as of pain or coffee, except for these two.
    english = {name: in_english(name.removeprefix("my_")) for name in own}
    return {name: (f"{re.escape(word)}s?", 1 if word in ("mood", "energy") else -1) for name, word in english.items()}
