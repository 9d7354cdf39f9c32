"""The words of a passage as FTS5 stores them, and the words of a question as it is asked for them.

Both are folded and split here, so FTS5 sees only plain words between spaces, and no question can hold an operator.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from diary.search import languages
from diary.words import fold

MOST_TERMS = 128

# Scripts without spaces are stored a character a word, and asked for in pairs.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_EMOJI = "\u2600-\u27bf\u2b50\U0001f000-\U0001faff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}{_EMOJI}]|(?:[^\W_{_UNSPACED}{_EMOJI}]|[{_MARKS}])+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_UNSPACED_WORD = re.compile(rf"[{_UNSPACED}]")
_QUOTED = re.compile(r'"([^"]+)"|[“„]([^“”„]+)[”“]')
_GROUPED_DIGITS = re.compile(r"(?<![0-9])[0-9]{1,3}(?:[,.' \u00a0\u202f][0-9]{3})+(?![0-9])")
_COMPOUND = re.compile(r"(?<!\w)\w+(?:[-_./:@]\w+)+")

# No word starts with these, so they keep stems and tags apart from the words themselves.
_STEM, _TAG = "¬", "§"


def words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(fold(text))


def hidden_words(text: str, its_words: Sequence[str], tags: Sequence[str]) -> list[str]:
    """What else a passage is found by: its document's tags, whole numbers, and Czech stems unless it is English."""
    tag_words = [words(tag) for tag in tags]
    extra = [word for parts in tag_words for word in parts] + [_TAG + "".join(parts) for parts in tag_words if parts]
    extra += _whole_numbers(text)
    if not languages.is_english(text, its_words):
        extra += [_STEM + stem for stem in dict.fromkeys(map(languages.czech_stem, its_words)) if stem]
    return extra


@dataclass(frozen=True)
class Term:
    """One thing a question asks for. Its expressions are in FTS5's syntax."""

    exact: str
    inflected: str = ""
    """Other forms of the word, which count a little less."""
    word: str = ""
    """The folded word, if it is a single one."""
    typed: str = ""
    specific: bool = False
    """A name or a number, which makes any passage that has it relevant."""


@dataclass(frozen=True)
class Terms:
    words: list[Term]
    phrases: list[str]
    """Quoted phrases and #tags: a document that has one comes before those that do not."""
    compounds: list[str]
    """Runs such as `INV-2024-17`, and words that may be a whole tag: a document that has one gains a little."""
    about_nothing: bool
    """It has only words such as "what did I do"."""


def parse(question: str, time_phrase: str = "") -> Terms:
    typed_words = _WORD.findall(question)
    time_words = set(words(time_phrase))
    telling: list[Term] = []
    filler: list[Term] = []
    for position, typed in enumerate(typed_words):
        for word in words(typed):
            if _UNSPACED_WORD.match(word) or word in time_words:
                continue
            # "Will" and "US" inside a question are names.
            named = (position > 0 or len(typed_words) == 1) and len(word) > 1 and typed[0].isupper()
            term = _term(word, typed, specific=named or (len(word) > 2 and not word.isalpha()))
            (filler if word in languages.STOP_WORDS and not named else telling).append(term)
    telling += _unspaced_terms(question)
    telling += [_term(number, number, specific=True) for number in _whole_numbers(question)]
    chosen = list({term.exact: term for term in telling or ([] if time_phrase else filler)}.values())[:MOST_TERMS]

    phrases = [_phrase(words("".join(groups))) for groups in _QUOTED.findall(question)]
    phrases += [_tag(words(tag)) for tag in re.findall(r"(?<!\w)#([^\W\d][\w/-]*)", question)]
    runs = [words(run) for run in _COMPOUND.findall(question)]
    plain = [term.word for term in chosen if term.word] if telling else []
    compounds = [*map(_phrase, runs), *map(_tag, [*runs, *([word] for word in plain), *pairwise(plain)])]
    return Terms(
        words=chosen,
        phrases=list(dict.fromkeys(filter(None, phrases)))[:MOST_TERMS],
        compounds=list(dict.fromkeys(filter(None, compounds)))[:MOST_TERMS],
        about_nothing=all(term.word in languages.VAGUE_WORDS for term in telling),
    )


def any_of(alternatives: Iterable[str]) -> str:
    return " OR ".join(f'"{word}"' for word in alternatives)


def typos(word: str) -> Iterator[str]:
    """Every spelling one slip away: a letter left out, added, changed, or swapped with the next."""
    letters = {*"abcdefghijklmnopqrstuvwxyz", *word}
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in letters:
            yield head + letter + tail
            yield head + letter + tail[1:]


def _term(word: str, typed: str, specific: bool) -> Term:
    stem = languages.czech_stem(word)
    forms = [*([_STEM + stem] if stem else []), *languages.IRREGULAR_FORMS.get(word, ())]
    return Term(_phrase([word]), any_of(forms), word, typed, specific)


def _whole_numbers(text: str) -> list[str]:
    """12500 for "12,500" and for "12 500"."""
    return [re.sub("[^0-9]", "", number) for number in _GROUPED_DIGITS.findall(text)]


def _unspaced_terms(question: str) -> Iterator[Term]:
    for run in re.findall(rf"[{_UNSPACED}]+", fold(question)):
        for pair in pairwise(run) if len(run) > 1 else [run]:
            yield Term(_phrase(pair), typed="".join(pair))


def _phrase(its_words: Sequence[str]) -> str:
    return f'"{" ".join(its_words[:32])}"' if its_words else ""


def _tag(its_words: Sequence[str]) -> str:
    return f'"{_TAG}{"".join(its_words)}"' if its_words else ""
