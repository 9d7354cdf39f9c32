"""All the forms of a word, from simplemma's dictionaries.

The library leads only from a form to its base form, and takes 50 MB for Polish. Here a dictionary is held in compressed
blocks, with an index from each base form to the blocks that have its forms.
"""

import zlib
from array import array
from bisect import bisect_left, bisect_right
from functools import cache, lru_cache
from itertools import islice

from diary.words import fold

LANGUAGES = ("cs", "sk", "pl", "de", "fr", "es", "ru")

_BLOCK = 256
# An item of the index has a base form's hash above the number of a block.
_BLOCKS, _HASHES = 1 << 20, 1 << 40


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
    return frozenset(form.lower() for form, its in found if known in (its, None))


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

    def _read(self, number: int) -> dict[bytes, bytes]:
        packed, *before = self._blocks[number]
        return {form: its for _, form, its in self._records(zlib.decompress(packed), 0, *before)}


def _slot(folded: str) -> int:
    return hash(folded) % _HASHES * _BLOCKS


_dictionary = cache(_Dictionary)
