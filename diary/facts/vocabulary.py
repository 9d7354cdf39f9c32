"""The few names of facts that mean something to Recall, in English and Czech. Any other name is only stored."""

import re
from functools import lru_cache

from diary.search import languages, terms
from diary.words import fold

ME = "me"
ALIAS, SAME_AS, NAME, BIRTHDAY, RELATION, KIND = "alias", "same as", "name", "birthday", "relation", "kind"

TIMELESS = frozenset({BIRTHDAY, KIND})
"""These were true before they were recorded."""

FIRST_PERSON = frozenset(
    "i me my mine myself we our ja jsem mam mi mne moje muj bydlim ziju ziji pracuji pracuju".split()
)

ASKING = frozenset("know remember now currently current still days info facts vim vis ted momentalne kde".split())
"""Words of a question that ask for no fact in particular."""

_WRITER = frozenset({ME, "i", "myself", "self", "user", "the user", "writer", "the writer", "owner", "ja"})
_POSSESSIVE = re.compile(
    r"^(?:my|our|m[oů]j[eií]?|muj|mou|mé|m[eé]ho|m[eé]mu|mém|mým|náš|naš[eií]|našeho|našemu) ", re.IGNORECASE
)

# Only true synonyms: a new value ends the old one, and an employer does not replace a job.
_SPELLINGS = {
    ALIAS: "aliases, nickname, nicknames, prezdivka",
    BIRTHDAY: "birthdate, birth date, date of birth, dob, narozeniny, datum narozeni",
    NAME: "full name, jmeno",
    RELATION: "relationship, role in my life, vztah",
    "allergy": "allergies, allergic to, alergie, alergie na",
    "child": "children, kid, kids, dite, deti",
    "home": "lives in, live in, living in, lives, lives at, residence, place of residence, bydliste, bydli, domov",
    "address": "home address, adresa",
    "job": "work, works as, current job, prace, zamestnani",
    "employer": "works at, works for, zamestnavatel",
    "occupation": "profession, povolani, profese",
}
_MEANT = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split(", ")}

_KIN = (
    "sister sestra, brother bratr, mother matka, father otec, daughter dcera, son syn, wife manželka, husband manžel, "
    "grandmother babička, grandfather dědeček, aunt teta, uncle strýc"
)
_SAME_KIN = {fold(word): pair.split() for pair in _KIN.split(", ") for word in pair.split()}

_FOREMOST = ("allergy", "home", "job", "partner")

# A second one of these seldom replaces the first, and a lost allergy does harm.
_SEVERAL = re.compile(
    r"\b(?:all?erg\w*|intoleran\w*|(?:grand)?child\w*|(?:son|daughter|sibling|sister|brother|parent|friend|pet|language"
    r"|condition|medication|interest|like|dislike|note)s?|hobb\w+|diagnos\w+|dite|deti|syn|dcera|sestra|bratr|konic\w+)$"
    r"|^all?erg"
)

# People ask with a verb, and a fact is named with a noun.
_SAME_TOPIC = (
    "home address city town residence location live lives lived living bydliste adresa mesto bydlim bydli bydlel "
    "bydlela ziju ziji zije",
    "job work works worked employer workplace company occupation profession prace zamestnani zamestnavatel povolani "
    "pracuji pracuju pracuje pracoval pracovala",
    "birthday born age old narozeniny",
    "allergy allergies allergic alergie alergicky alergicka",
    "child children kid kids son daughter dite deti",
    "partner spouse wife husband married manzel manzelka",
)
_TOPIC = {word: words.split()[0] for words in _SAME_TOPIC for word in words.split()}


def subject_name(typed: str) -> str:
    """Tidy a subject's name or alias: "my sister" is "sister", and every word for the writer is `ME`."""
    name = " ".join(typed.split())
    return ME if fold(name) in _WRITER else _POSSESSIVE.sub("", name)


def fact_name(typed: str) -> str:
    """Tidy a fact's name, so that "Date_of_birth" and "birthday" are one fact."""
    name = " ".join(typed.replace("_", " ").lower().split())
    return _MEANT.get(fold(name), name)


def kin_words(relation: str) -> list[str]:
    """List a relative's English and Czech word, or nothing for any other relation."""
    return _SAME_KIN.get(fold(relation), [])


def is_foremost(fact: str) -> bool:
    """Whether a fact is among the last to be cut from a card that does not fit."""
    return fact == RELATION or topic(fold(fact)) in _FOREMOST


def takes_several(fact: str) -> bool:
    return _SEVERAL.search(fold(fact)) is not None


def topic(word: str) -> str | None:
    """Return what a folded word has in common with others for the same thing, such as "live" and "address"."""
    return _TOPIC.get(word)


def key(word: str) -> str:
    """Return what a folded word is compared by: its topic, or else its stem."""
    return topic(word) or languages.stem(word)


@lru_cache(maxsize=1024)
def keys(text: str) -> frozenset[str]:
    return frozenset(key(word) for word in terms.words(text) if word not in languages.STOP_WORDS)
