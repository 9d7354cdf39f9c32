"""Cuts text into passages and words as FTS5 stores them, and a question into the terms that it is asked for.

Both are folded and split here, so FTS5 sees only plain words between spaces, and no question can hold an operator.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from diary.search import languages
from diary.words import fold

MOST_TERMS = 128
LONG_WORD = 8
NUMBER_PART = 0.1
# As much of a text as shows its languages.
SAMPLE_CHARS = 2_000

# Scripts without spaces are stored a character a word, and asked for in pairs.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_EMOJI = "\u2600-\u27bf\u2b50\U0001f000-\U0001faff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}{_EMOJI}]|(?:[^\W_{_UNSPACED}{_EMOJI}]|[{_MARKS}])+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_AT_WORDS, _AT_ASCII_WORDS = re.compile(f"({_WORD.pattern})"), re.compile("([A-Za-z0-9]+)")
_UNSPACED_WORD = re.compile(rf"[{_UNSPACED}]")
_QUOTED = re.compile(r'"([^"]+)"|[“„]([^“”„]+)[”“]')
_GROUPED_DIGITS = re.compile(r"(?<![0-9])[0-9]{1,3}(?:[,.' \u00a0\u202f][0-9]{3})+(?![0-9])")
_COMPOUND = re.compile(r"(?<!\w)\w+(?:[-_./:@]\w+)+")

# No word has these, so they keep stems and tags apart from the words themselves.
_STEM, _TAG = "¬", "§"

# In bytes of UTF-8, which follow a model's tokens across scripts better than characters or words do.
PASSAGE_SIZE = 330
PIECE_SIZE = 240
PARAGRAPH_SIZE = 120

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_SENTENCE_END = re.compile(r"[.!?…][\"'”’)]*\s+|[。！？]\s*")


@dataclass(frozen=True)
class Term:
    """One thing a question asks for. Its expressions are in FTS5's syntax."""

    exact: str
    word: str = ""
    """The folded word, if it is a single one."""
    typed: str = ""
    specific: bool = False
    """A name or a number, which makes any passage that has it relevant."""
    weight: float = 1.0

    def inflected(self, written: Collection[str], spoken: Collection[str]) -> str:
        """Build the expression for the word's other forms, in the diary's languages and the question's."""
        forms = [*languages.IRREGULAR_FORMS.get(self.word, ())]
        for word in unfolded_words(self.typed) if self.word else ():
            for language in languages.to_ask_in(written):
                stems = languages.stems(word, language, lemmatize=language in written)
                forms += (marked(stem, language) for stem in (*stems, self.word) if stems)
                # A name is not inflected in an English entry: "s Martinem" asks for "Martin", "s Janou" for "Jana".
                if self.specific and language in (spoken or written):
                    forms += (stem + ending for stem in stems for ending in ("", "a"))
        # Long words keep their start in compounds and across languages: "Zahnarzttermin", "topiramát".
        start = [f'"{self.word[:-2]}"*'] if len(self.word) >= LONG_WORD and self.word.isalpha() else []
        return " OR ".join(filter(None, [any_of(dict.fromkeys(forms)), *start]))


@dataclass(frozen=True)
class Terms:
    words: list[Term]
    phrases: list[str]
    """Quoted phrases and #tags: a document that has one comes before those that do not."""
    compounds: list[str]
    """Runs such as `INV-2024-17`, and words that may be a whole tag: a document that has one gains a little."""
    about_nothing: bool
    """It has only words such as "what did I do"."""
    languages: Sequence[str]
    """Those that it may be in. Empty if nothing tells."""


def words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(fold(text))


def word_spans(text: str) -> Iterator[tuple[int, int]]:
    return (found.span() for found in _WORD.finditer(text))


def split(text: str) -> list[str]:
    """Split text into what stands between words and the words as they are written, in turns."""
    return (_AT_ASCII_WORDS if text.isascii() else _AT_WORDS).split(text)


def unfolded_words(text: str) -> list[str]:
    """Split text into lower-case words that keep their accents."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(unicodedata.normalize("NFC", text.lower()))


def filler(text: str) -> set[str]:
    """Return the text's folded words that a question would not ask for."""
    unfolded = unfolded_words(text)
    spoken = languages.Guess(unfolded).sure
    return {fold(word) for word in unfolded if not languages.weight(word, spoken)}


def analyse(text: str, tags: Sequence[str]) -> tuple[languages.Guess, list[str]]:
    """Return a passage's language, and what it is found by besides its words: tags, whole numbers and stems."""
    tag_words = [words(name) for name in tags]
    extra = [word for parts in tag_words for word in parts] + [_TAG + "".join(parts) for parts in tag_words if parts]
    extra += _whole_numbers(text)
    unfolded = unfolded_words(text)
    guess = languages.Guess(unfolded)
    for language in guess.possible:
        if language != languages.ENGLISH:  # FTS5 stems that itself
            for word in dict.fromkeys(unfolded):
                extra += _marked_stems(word, language, language in guess.likeliest)
    return guess, list(dict.fromkeys(extra))


def load_dictionaries(texts: Iterable[str]) -> None:
    """Load what analysing these texts needs, before a transaction. It takes half a second for each language."""
    for text in texts:
        for start, stop in passages(text[:SAMPLE_CHARS]):
            analyse(text[start:stop], ())


@lru_cache(maxsize=20_000)
def _marked_stems(word: str, language: str, lemmatize: bool) -> tuple[str, ...]:
    return tuple(marked(stem, language) for stem in languages.stems(word, language, lemmatize=lemmatize))


def parse(question: str, time_phrase: str = "", *, by_day: bool = False) -> Terms:
    """Turn a question into terms, without the words of `time_phrase` or, with `by_day`, of "when did I last see"."""
    typed_words = _WORD.findall(unicodedata.normalize("NFC", question))
    time_words = set(words(time_phrase)) | (languages.OCCASION_WORDS | languages.CONTACT_WORDS if by_day else set())
    guess = languages.Guess(unfolded_words(question))
    telling: list[Term] = []
    fillers: list[Term] = []
    for position, typed in enumerate(typed_words):
        for word in words(typed):
            if _UNSPACED_WORD.match(word) or word in time_words:
                continue
            # "Will" and "US" inside a question are names.
            named = (position > 0 or len(typed_words) == 1) and len(word) > 1 and typed[0].isupper()
            weight = 1.0 if named else languages.weight(typed.lower(), guess.sure)
            # German gives every noun a capital.
            specific = (named and guess.sure != ["de"]) or (len(word) > 2 and not word.isalpha())
            (telling if weight else fillers).append(Term(phrase([word]), word, typed, specific, weight or 1.0))
    telling += _unspaced_terms(question)
    # "4,200" is one number, and no entry that has it as "4200" has its parts.
    parts = set(words(" ".join(_GROUPED_DIGITS.findall(question))))
    telling = [replace(term, weight=NUMBER_PART) if term.word in parts else term for term in telling]
    telling += [Term(phrase([number]), number, number, specific=True) for number in _whole_numbers(question)]
    wanted = telling if telling or time_phrase or by_day else fillers
    chosen = list({term.exact: term for term in wanted}.values())[:MOST_TERMS]

    phrases = [phrase(words("".join(groups))) for groups in _QUOTED.findall(question)]
    phrases += [tag(words(name)) for name in re.findall(r"(?<!\w)#([^\W\d][\w/-]*)", question)]
    runs = [words(run) for run in _COMPOUND.findall(question)]
    plain = [term.word for term in chosen if term.word] if telling else []
    compounds = [*map(phrase, runs), *map(tag, [*runs, *([word] for word in plain), *pairwise(plain)])]
    return Terms(
        words=chosen,
        phrases=list(dict.fromkeys(filter(None, phrases)))[:MOST_TERMS],
        compounds=list(dict.fromkeys(filter(None, compounds)))[:MOST_TERMS],
        about_nothing=all(term.word in languages.VAGUE_WORDS for term in telling if term.weight == 1),
        languages=guess.sure,
    )


def keys(word: str, spoken: Collection[str]) -> set[str]:
    """Return the keys that a word shares with its other forms. They are near enough to the index to mark matches."""
    folded, lower = fold(word), unicodedata.normalize("NFC", word.lower())
    found = {folded, *languages.IRREGULAR_FORMS.get(folded, ())}
    for language in (languages.ENGLISH, *spoken):
        found.update(languages.stems(lower, language, lemmatize=language in spoken))
    return found


def any_of(alternatives: Iterable[str]) -> str:
    return " OR ".join(f'"{word}"' for word in alternatives)


def typos(word: str) -> Iterator[str]:
    """Yield every spelling one slip away: a letter left out, added, changed, or swapped with the next."""
    letters = {*"abcdefghijklmnopqrstuvwxyz", *word}
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in letters:
            yield head + letter + tail
            yield head + letter + tail[1:]


def passages(text: str) -> list[tuple[int, int]]:
    """Cut text into overlapping passages, so that the end of a long entry is found as well as its start.

    Returns the start and end of each. Short lines stay whole, and neighbours in a paragraph share a piece.
    """
    pieces = [piece for line in _LINE.finditer(text) for piece in _pieces(text, *line.span())]
    spans = []
    first = size = 0
    for last, (start, end) in enumerate(pieces):
        piece_size = len(text[start:end].encode()) + 1
        size += piece_size
        # A new paragraph is often a new subject, which a vector of both would blur.
        if last == len(pieces) - 1 or (size >= PARAGRAPH_SIZE and text.count("\n", end, pieces[last + 1][0]) > 1):
            spans.append((pieces[first][0], end))
            first, size = last + 1, 0
        elif size >= PASSAGE_SIZE and last > first:
            spans.append((pieces[first][0], end))
            first, size = last, piece_size
    return spans or [(0, 0)]


def marked(stem: str, language: str) -> str:
    """Mark a stem with its stemmer, so that it meets only stems of the same one."""
    return f"{stem}{_STEM}{languages.stemmer_of(language)[:3]}"


def _whole_numbers(text: str) -> list[str]:
    """Join the digits of grouped numbers: 12500 for "12,500" and for "12 500"."""
    return [re.sub("[^0-9]", "", number) for number in _GROUPED_DIGITS.findall(text)]


def _unspaced_terms(question: str) -> Iterator[Term]:
    for run in re.findall(rf"[{_UNSPACED}]+", fold(question)):
        for pair in pairwise(run) if len(run) > 1 else [run]:
            yield Term(phrase(pair), typed="".join(pair))


def phrase(its_words: Sequence[str]) -> str:
    """Build the expression for folded words in a row."""
    return f'"{" ".join(its_words[:32])}"' if its_words else ""


def tag(its_words: Sequence[str]) -> str:
    """Build the expression for the tag that has these folded words."""
    return f'"{_TAG}{"".join(its_words)}"' if its_words else ""


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cut a line into pieces: a short one stays whole, a long one goes by sentences, a long sentence at spaces."""
    if len(text[start:end].encode()) <= PIECE_SIZE:
        yield start, end
        return
    for stop in [*(match.end() for match in _SENTENCE_END.finditer(text, start, end)), end]:
        while start < stop:
            cut = start + len(text[start : start + PIECE_SIZE].encode()[:PIECE_SIZE].decode(errors="ignore"))
            if cut < stop:
                cut = text.rfind(" ", start, cut) + 1 or cut
            yield start, min(cut, stop)
            start = min(cut, stop)
