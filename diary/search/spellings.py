"""Each word of an entry exactly as it is written, with what a count must know of its surroundings.

The index numbers the distinct spellings, and keeps a passage's numbers in their order. So a count judges each spelling
once, and reads a passage only where the verdict depends on the words around it.
"""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from diary.search import languages, terms
from diary.search.languages import ENGLISH, UNKNOWN
from diary.store import sqlite3
from diary.words import fold

# No word has it, so it keeps the numbers apart from what a search asks for.
MARK = "¤"
OPENING, VERB, TAG = "opening", "verb", "tag"
NO_CLUE = ""
OBJECT, COUNTED, UNACCENTED = "object", "counted", "unaccented"
# In Czech, Slovak and Russian these show that the subject is "I", "we" or "you".
SUBJECT_WORDS = "jsem jsme jsi jste bych bychom som sme я мы".split()

_FOREIGN_LETTER = re.compile(r"[^\W\x00-\x7f]")
# After "Will" or "May" at the start of a sentence, these show the verb.
_AFTER_A_VERB = frozenset("i you he she it we they the this that there my be have do not need try see go call".split())
# What Czech follows with a genitive plural, folded: a number, an amount, or an adjective in that case.
_AMOUNT = re.compile(
    r"(?:\d|nact|cet|desat|pet|sest|sedm|osm|devet|deset|tisic)[ie]?$|(?:ch|[kt]olika?|[it]tky|stovky)$"
    r"|^(?:dvou|obou|tri|ctyr|st[oa]|set|x|par|mnoh[oa]|hodne|moc|dost|vice?|malo|(?:spoust|rad)[aeuy]|behem|prubehu|postupem)$"
)


class Spelling(NamedTuple):
    word: str
    language: str
    """Its passage's: `UNKNOWN` if that may be one of several, and `NO_CLUE` if nothing points to any."""
    spoken: tuple[str, ...]
    """Its passage's languages other than English."""
    place: str = ""
    """`OPENING` a sentence, there as a `VERB` that looks like a name, a `TAG`, or none of these."""
    clues: frozenset[str] = frozenset()
    """What only `read` knows: it is its sentence's `OBJECT`, `COUNTED` by an amount, or in `UNACCENTED` text."""

    def with_every_clue(self) -> "Spelling":
        return self._replace(clues=frozenset([OBJECT, COUNTED, UNACCENTED]))

    def index_keys(self) -> set[str]:
        """Return what it is looked up by: the folded word, and its stems."""
        if self.place == TAG:
            return {"".join(terms.words(self.word))}
        lower = self.word.lower()
        stemmed = ((each, stems(lower, each, sure=each == self.language)) for each in self.spoken)
        return {fold(self.word), *(terms.marked(stem, each) for each, found in stemmed for stem in found)}


def stems(word: str, language: str, *, sure: bool) -> tuple[str, ...]:
    """Return a lower-case word's stems. Czech is worth its dictionary even where it is only likely."""
    return languages.stems(word, language, lemmatize=sure or language == "cs")


def of(text: str, tags: Iterable[str] = (), guess: languages.Guess | None = None) -> list[Spelling]:
    """List the spellings of a passage's words, in order, and then of these tags."""
    text = unicodedata.normalize("NFC", text)
    language, spoken = _languages(text, guess or languages.Guess(terms.unfolded_words(text)))
    parts = terms.split(text)
    gaps, words = parts[::2], parts[1::2]
    gaps[0] = f".{gaps[0]}"
    found = []
    for at, word in enumerate(words):
        place = ""
        if gaps[at] != " " and gaps[at].rstrip(" \t\"'„“(*-").endswith((".", "!", "?", "\n")):
            is_verb = word.lower() in ("will", "may") and "".join(words[at + 1 : at + 2]).lower() in _AFTER_A_VERB
            place = VERB if is_verb else OPENING
        found.append(Spelling(word, language, spoken, place))
    return [*found, *(Spelling(fold(tag).lstrip("#"), language, spoken, TAG) for tag in tags)]


def read(text: str, tags: Iterable[str] = ()) -> list[Spelling]:
    """List a passage's spellings as `of` does, with the clues that their neighbours give."""
    found, (parts, shared) = of(text, tags), _split(text)
    for at in range(len(parts) // 2):
        is_object = found[at].place == OPENING and _is_object(parts[2 * at + 2 : 2 * at + 6])
        found[at] = found[at]._replace(clues=_word_clues(parts, at, shared).union([OBJECT] if is_object else []))
    return found


def clues_to(word: str, text: str) -> set[frozenset[str]]:
    """List the clues that `read` gives each use of an exact word, but for `OBJECT`, which only a name needs.

    It is much quicker, since it does not tell the language.
    """
    parts, shared = _split(text)
    return {_word_clues(parts, at, shared) for at, each in enumerate(parts[1::2]) if each == word}


def _split(text: str) -> tuple[list[str], frozenset[str]]:
    """Return a passage's gaps and words in turn, and the clues that hold for all of it."""
    text = unicodedata.normalize("NFC", text)
    return terms.split(text), frozenset([] if _FOREIGN_LETTER.search(text) else [UNACCENTED])


def _word_clues(parts: Sequence[str], at: int, shared: frozenset[str]) -> frozenset[str]:
    is_counted = at and not parts[2 * at + 1].istitle() and _AMOUNT.search(fold(parts[2 * at - 1]))
    return shared | {COUNTED} if is_counted else shared


def _is_object(following: Sequence[str]) -> bool:
    """Whether the gaps and words after a name give its sentence another subject. A surname may come first."""
    for gap, word in zip(following[::2], following[1::2], strict=False):
        if gap.strip(" \xa0"):
            break
        if not word.istitle():
            return word in SUBJECT_WORDS
    return False


def tokens(db: sqlite3.Connection, spellings: Sequence[Spelling], known: dict[Spelling, str]) -> list[str]:
    """Return the index's token for each, and number those that are new. `known` gathers them for one transaction."""
    if unknown := {_stored(spelling): spelling for spelling in spellings if spelling not in known}:
        query = "SELECT spelling, s.id FROM json_each(?) CROSS JOIN search_spellings s ON spelling = value"
        numbers = dict(db.execute(query, (json.dumps([*unknown]),)))
        for stored, spelling in unknown.items():
            if not (number := numbers.get(stored)):
                number = db.execute("INSERT INTO search_spellings VALUES (NULL, ?)", (stored,)).lastrowid
                db.executemany(
                    "REPLACE INTO search_stems VALUES (?, ?)", [(key, number) for key in spelling.index_keys()]
                )
            known[spelling] = f"{MARK}{number}"
    return [known[spelling] for spelling in spellings]


def under(db: sqlite3.Connection, keys: Collection[str]) -> dict[str, Spelling]:
    """Look up the spellings that have any of these keys, by their tokens. Hidden entries' are among them."""
    rows = db.execute(
        "SELECT DISTINCT s.id, s.spelling FROM json_each(?) CROSS JOIN search_stems k ON k.stem = value "
        "CROSS JOIN search_spellings s ON s.id = k.spelling_id WHERE s.id > 0",
        (json.dumps([*keys]),),
    )
    found = {}
    for number, stored in rows:
        language, spoken, place, word = stored.split("|", 3)
        found[f"{MARK}{number}"] = Spelling(word, language, tuple(spoken.split()), place)
    return found


def _stored(spelling: Spelling) -> str:
    return f"{spelling.language}|{' '.join(spelling.spoken)}|{spelling.place}|{spelling.word}"


def _languages(text: str, guess: languages.Guess) -> tuple[str, tuple[str, ...]]:
    if guess.language == UNKNOWN:
        likely = tuple(language for language in languages.to_ask_in(()) if language in guess.likeliest)
        return UNKNOWN if guess.likeliest else NO_CLUE, likely
    if guess.language != ENGLISH:
        return guess.language, (guess.language,)
    return ENGLISH, tuple(guess.possible[1:]) if _FOREIGN_LETTER.search(text) else ()
