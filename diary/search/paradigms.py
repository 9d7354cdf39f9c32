"""All the forms of a word, from simplemma's dictionaries.

The library leads only from a form to its base form, and takes 50 MB for Polish. Here a dictionary is held in compressed
blocks, with an index from each base form to the blocks that have its forms. That takes the library's private reader:
going through Polish by its public mappings takes either 15 times as long or 5 times the memory.
"""

import re
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cache, cached_property, lru_cache
from itertools import islice

from diary.words import fold

LANGUAGES = ("cs", "sk", "pl", "de", "fr", "es", "ru")

_BLOCK = 256
# An item of the index has a base form's hash above the number of a block.
_BLOCKS, _HASHES = 1 << 20, 1 << 40
# A change of ending is regular if so many words in a sample of so many blocks have it.
_REGULAR, _SAMPLE = 3, 300


@lru_cache(maxsize=4096)
def base(word: str, language: str) -> str | None:
    """Look up the base form of a word, as it is written or else in the other case.

    A homograph has only one. That is itself if it has forms of its own: "лев" is a lion before it is a form of "левый".
    """
    dictionary = _dictionary(language)
    for written in (word, word.capitalize() if word.islower() else word.lower()):
        found = dictionary.base(written)
        if fold(found or "") != fold(word) and any(its == written for _, its in dictionary.forms(fold(word))):
            return written
        if found:
            return found
    return None


@lru_cache(maxsize=512)
def forms(word: str, language: str) -> frozenset[str]:
    """List all the forms of a word, in lower case. An unknown one is taken for a base form without its accents."""
    known = base(word, language)
    found = _dictionary(language).forms(fold(known or word))
    listed = {form.lower() for form, its in found if known in (its, None)}
    if known and language == "cs":
        listed |= _czech_past(known, listed)
    if known and language == "de":
        listed |= _german_participles(known)
    return frozenset(listed)


def filed_under(word: str, language: str) -> str | None:
    """Look up the one base form that the dictionary gives a word, exactly as it is written."""
    return _dictionary(language).base(word)


def is_regular(headword: str, form: str, language: str) -> bool:
    """Whether other words of the language change their ending as this lower-case base form would to make the form."""
    return _change(headword, form) in _dictionary(language).changes


def _change(headword: str, form: str) -> tuple[str, str]:
    shared = len(headword)
    while not form.startswith(headword[:shared]):
        shared -= 1
    return headword[shared:], form[shared:]


def _czech_past(verb: str, listed: set[str]) -> set[str]:
    """Complete a verb's past tense from any one form of it. The dictionary has "pili", but "pila" only as a saw."""
    if not verb.endswith("t") or not verb.islower():
        return set()
    stems = {found[1] for form in listed if (found := re.fullmatch("(.+l)[aoiy]?", form))}
    # An "l" that the infinitive has too is its root's, as in "školit".
    stems = {stem for stem in stems if fold(stem)[:1] == fold(verb)[:1] and not fold(verb).startswith(fold(stem))}
    past = {stem + ending for stem in stems if stem[-2] in "aáeěiuy" for ending in ("", "a", "o", "i", "y")}
    return past | {f"ne{form}" for form in past if not filed_under(f"ne{form}", "cs")}


def _german_participles(verb: str) -> set[str]:
    """Take a verb's participle from its compounds. The dictionary has "aufgegessen", but misfiles "gegessen"."""
    if not verb.endswith("n") or not verb.islower():
        return set()
    dictionary = _dictionary("de")
    compounds = ((prefix, dictionary.forms(fold(prefix + verb))) for prefix in ("ab", "an", "auf", "aus"))
    found = {form.removeprefix(prefix) for prefix, pairs in compounds for form, its in pairs if its == prefix + verb}
    return {form for form in found if form.startswith("ge") and dictionary.base(form)}


class _Dictionary:
    def __init__(self, language: str) -> None:
        import numpy as np
        from simplemma.strategies.dictionaries import dictionary_factory, frontcode

        data = dictionary_factory._read_decompressed(language)
        self._records = frontcode._iter_records
        self._firsts: list[bytes] = []
        self._blocks: list[tuple[bytes, bytes, bytes]] = []
        """Each with the form and base form before it, which its first record builds on."""
        self._index = array("q")
        records = self._records(data, frontcode._read_header(data)[2])
        form = headword = b""
        block = list(islice(records, _BLOCK))
        while block:
            following = list(islice(records, _BLOCK))
            headwords = {fold(each.decode()) for each in {record[2] for record in block}}
            self._index.extend(_slot(each) + len(self._blocks) for each in headwords)
            packed = zlib.compress(data[block[0][0] : following[0][0] if following else None], 1)
            self._firsts.append(block[0][1])
            self._blocks.append((packed, form, headword))
            (_, form, headword), block = block[-1], following
        np.frombuffer(self._index, np.int64).sort()

    def base(self, word: str) -> str | None:
        wanted = word.encode(errors="replace")
        found = self._read(max(bisect_right(self._firsts, wanted) - 1, 0)).get(wanted)
        return found.decode() if found else None

    def forms(self, folded: str) -> list[tuple[str, str]]:
        """List each form whose base form folds to this, with that base form."""
        start, stop = (bisect_left(self._index, _slot(folded) + edge) for edge in (0, _BLOCKS))
        pairs = [pair for item in self._index[start:stop] for pair in self._read(item % _BLOCKS).items()]
        wanted = {each for each in {its for _, its in pairs} if fold(each.decode()) == folded}
        return [(form.decode(), its.decode()) for form, its in pairs if its in wanted]

    @cached_property
    def changes(self) -> set[tuple[str, str]]:
        """The regular changes of ending from a base form to a form, in lower case."""
        blocks = map(self._read, range(0, len(self._blocks), len(self._blocks) // _SAMPLE + 1))
        pairs = (pair for block in blocks for pair in block.items())
        counts = Counter(_change(its.decode().lower(), form.decode().lower()) for form, its in pairs)
        return {change for change, count in counts.items() if count >= _REGULAR}

    def _read(self, number: int) -> dict[bytes, bytes]:
        packed, *before = self._blocks[number]
        return {form: its for _, form, its in self._records(zlib.decompress(packed), 0, *before)}


def _slot(folded: str) -> int:
    return hash(folded) % _HASHES * _BLOCKS


_dictionary = cache(_Dictionary)
