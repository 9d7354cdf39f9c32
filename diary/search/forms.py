"""What a count looks for: a word or a name in its inflected forms, an exact phrase, or a tag.

Search may be generous, but a count may not: the index alone takes "news" for "new" and "will" for "Will". So the index
names the passages that may have a target, and the target decides.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Literal

from diary.search import languages, terms
from diary.search.languages import ENGLISH
from diary.words import fold

MOST_WORDS = 32

_FOREIGN_LETTER = re.compile(r"[^\W\x00-\x7f]")
_CZECH = frozenset(["cs", "sk"])
# Elsewhere a name has no cases, and its stem would take Mario for Maria.
_NAMES_BY_STEM = ("pl", "ru", "uk", "fi", "hu", "tr")
_GENITIVE_S = ("de", "nl", "sv", "da", "nb")
# These serve as names, with or without a capital.
_KIN = frozenset(
    """mum mom mummy mommy mama mother dad daddy papa father grandma grandpa granny gran nana sis sister bro brother
    aunt auntie uncle wife husband boss mamka maminka mami tata tatka tatinek babicka babi deda segra bracha""".split()
)
# After "Will" or "May" at the start of a sentence, these show the verb.
_AFTER_A_VERB = frozenset("i you he she it we they the this that there my be have do not need try see go call".split())
_ENGLISH_ENDINGS = ["", *"e s es ed ing y ys yed ying ies ied".split()]
_CZECH_VERB_ENDINGS = "at al ala ali aly am ame aji ani anim".split()
_HIS = "uv ova ovo ove ovy ovu ovi ovou ovym ovych".split()
_HERS = "in ina ino ine iny inu ini inou inym inych".split()
_NOT_POSSESSIVES = ("martin", "pavlin", "karolin", "kristin")
# Honza, Kuba and Míra. Petrovi and Janovi are not Petra's or Jana's.
_MAY_BE_A_MAN = re.compile("(?:[bdkpstz]|[aeiou]r)a$")
_SOFTENED = {"k": "c", "h": "z", "g": "z"}


@dataclass(frozen=True)
class Target:
    text: str
    kind: Literal["word", "name", "phrase", "tag"] = "word"
    others: frozenset[str] = frozenset()
    """Other people's names, folded. A form of this name that is one of them is theirs: Petra is not Petr."""

    def __str__(self) -> str:
        return {"phrase": '"{}"', "tag": "#{}"}.get(self.kind, "{}").format(self.text)

    @cached_property
    def words(self) -> list[str]:
        return [word for word in terms.unfolded_words(self.text) if fold(word)][:MOST_WORDS]

    def expression(self, written: Collection[str]) -> str:
        """Build the FTS5 expression for every passage that may have it, in a diary with these languages."""
        if self.kind == "tag":
            return terms.tag(terms.words(self.text))
        if self.kind == "phrase":
            return terms.phrase(terms.words(self.text))
        return " AND ".join(f"({terms.any_of(sorted(self._keys(word, written)))})" for word in self.words)

    def found_in(self, text: str, tags: Collection[str], language: str = "") -> set[str]:
        """Return the forms in which a passage has it. `tags` are its entry's, folded, and `language` saves a guess."""
        if self.kind == "tag":
            return {f"#{self.text}"} if self.text in tags else set()
        if not self.words:
            return set()
        found = {f"#{tag}" for tag in tags if self.kind != "phrase" and self._is_tag(tag)}
        if language == ENGLISH and text.isascii() and self._english_forms:
            return found.union(self._english_forms.findall(text.lower()))
        passage = _Passage(unicodedata.normalize("NFC", text), language)
        starts = self._english_starts if language and passage.is_only_english else self._starts
        for start in starts.finditer(passage.text):
            run = terms.run_of_words(passage.text, start.start(), len(self.words))
            if len(run) == len(self.words) and all(map(self._fits, self.words, run, repeat(passage))):
                form = " ".join(passage.text[start.start() : run[-1].end()].split())
                found.add(form if self.kind == "name" else form.lower())
        return found

    @cached_property
    def _english_forms(self) -> re.Pattern[str] | None:
        """The pattern for a plain word's forms in English of lower-case ASCII, where nothing else needs a look."""
        if self.kind != "word" or len(self.words) > 1 or not (first := fold(self.words[0])).isalnum():
            return None
        # Each form comes before the look back, so that the scan can skip to its first letter.
        forms = "|".join(f"{form}(?<![a-z0-9]{form})" for form in sorted(_english(first)))
        return re.compile(f"(?:{forms})(?![a-z0-9])")

    @cached_property
    def _english_starts(self) -> re.Pattern[str]:
        """The pattern for where it may begin in English, which spares a look at every other word."""
        first = fold(self.words[0])
        return terms.starts_of(_english(first) if self.kind == "word" else [first])

    @cached_property
    def _starts(self) -> re.Pattern[str]:
        """The same in any language, where "psa" is "pes" and "gekauft" is "kaufen"."""
        first = fold(self.words[0])
        return terms.starts_of([*_english(first), first[:1], "ge"] if self.kind == "word" else [first[:2]])

    def _keys(self, word: str, written: Collection[str]) -> set[str]:
        folded = fold(word)
        keys = (
            {*_english(folded), *_czech_verb(word)}
            if self.kind == "word"
            else {folded, f"{folded}s", *_declined(folded)}
        )
        for language in languages.to_ask_in(written):
            if self.kind == "word" or language in _NAMES_BY_STEM:
                stems = languages.stems(word, language, lemmatize=language in written or language == "cs")
                keys.update(terms.marked(stem, language) for stem in stems)
        return keys

    def _is_tag(self, tag: str) -> bool:
        if self.kind == "word" and len(self.words) == 1:
            return tag in _english(fold(self.words[0]))
        return terms.words(tag) == terms.words(self.text)

    def _fits(self, word: str, seen: re.Match[str], passage: "_Passage") -> bool:
        folded, form = fold(word), fold(seen[0])
        if self.kind == "phrase":
            return form == folded
        if self.kind == "word":
            return form in _english(folded) or _is_form_of(word, seen[0].lower(), passage.spoken, passage.language)
        if form != folded and (form in self.others or not _is_case_of(word, seen, passage)):
            return False
        return len(self.words) > 1 or folded in _KIN or _is_used_as_name(seen, passage)


class _Passage:
    def __init__(self, text: str, language: str) -> None:
        self.text, self._language = text, language

    @cached_property
    def guess(self) -> languages.Guess:
        return languages.Guess(terms.unfolded_words(self.text))

    @property
    def language(self) -> str:
        return self._language or self.guess.language

    @property
    def is_only_english(self) -> bool:
        return self.language == ENGLISH and (self.text.isascii() or not _FOREIGN_LETTER.search(self.text))

    @cached_property
    def spoken(self) -> tuple[str, ...]:
        """Its languages other than English, of those that the index has stemmed it in."""
        if self.language == languages.UNKNOWN:
            return tuple(language for language in languages.to_ask_in(()) if language in self.guess.likeliest)
        if self.language != ENGLISH:
            return (self.language,)
        return () if self.is_only_english else tuple(self.guess.possible[1:])

    def starts_sentence(self, seen: re.Match[str]) -> bool:
        return self.text[: seen.start()].rstrip(" \t\"'„“(*-")[-1:] in ("", ".", "!", "?", "\n")


def _same_stem(word: str, other: str, language: str, *, sure: bool) -> bool:
    one, another = (languages.stems(each, language, lemmatize=sure or language == "cs") for each in (word, other))
    return not set(one).isdisjoint(another)


@lru_cache(maxsize=20_000)
def _is_form_of(word: str, other: str, spoken: tuple[str, ...], language: str) -> bool:
    related = "cs" in spoken and fold(other) in _czech_verb(word)
    related = related or any(_same_stem(word, other, each, sure=each == language) for each in spoken)
    # "Během" is far more often "during" than a case of "běh".
    return related and languages.weight(other, spoken) >= languages.weight(word, spoken)


def _is_case_of(name: str, seen: re.Match[str], passage: _Passage) -> bool:
    folded, form = fold(name), fold(seen[0])
    if form in _declined(folded):
        if form == f"{folded}a" and passage.starts_sentence(seen):
            return False  # the subject of a sentence, and so a woman's name
        no_clue = passage.language == languages.UNKNOWN and not passage.guess.likeliest
        if no_clue or not _CZECH.isdisjoint(passage.spoken):
            return True
    if form == f"{folded}s":
        return passage.language in _GENITIVE_S
    return passage.language in _NAMES_BY_STEM and _same_stem(name, seen[0].lower(), passage.language, sure=True)


def _is_used_as_name(seen: re.Match[str], passage: _Passage) -> bool:
    """Tell "Will" and "Rose" from "will" and "rose". A name that is no common word needs no capital."""
    word = seen[0]
    if word.islower():
        return word not in languages.STOP_WORDS and not languages.is_common(word, passage.spoken or [ENGLISH])
    if word.lower() in ("will", "may") and passage.starts_sentence(seen):
        return _AFTER_A_VERB.isdisjoint(terms.words(passage.text[seen.end() : seen.end() + 20])[:1])
    return True


@lru_cache(maxsize=1024)
def _english(word: str) -> frozenset[str]:
    """List a folded word's English inflections, with some that nobody writes. "Runner" is another word than "run"."""
    if len(word) < 2 or not (word.isascii() and word.isalpha()):
        return frozenset([word])
    forms = {word, f"{word}es"} if word.endswith(("o", "us")) and word != "us" else {word}
    for known in (word, *languages.IRREGULAR_FORMS.get(word, ())):
        bare = re.sub("(?<=..)(?:ie[sd]|e[sd]|ing|[esy])$", "", known)
        bases = {known, bare, re.sub(r"(.)\1$", r"\1", bare), bare + bare[-1]}
        forms |= {form for form in _with(bases, _ENGLISH_ENDINGS) if _english_stem(form) == _english_stem(known)}
    return frozenset(forms.union(*(languages.IRREGULAR_FORMS.get(form, ()) for form in forms)))


def _english_stem(word: str) -> tuple[str, ...]:
    return languages.stems(word, ENGLISH, lemmatize=False) or (word,)


@lru_cache(maxsize=1024)
def _czech_verb(word: str) -> frozenset[str]:
    """List the folded forms of the commonest class of Czech verbs, which Snowball lacks: běhala, běhání."""
    bare = re.sub(f"(?<=...)(?:{'|'.join(_CZECH_VERB_ENDINGS)})$", "", fold(word))
    return frozenset([bare, *_with([bare], _CZECH_VERB_ENDINGS)] if len(bare) > 2 else [])


@lru_cache(maxsize=1024)
def _declined(name: str) -> frozenset[str]:
    """List a folded name's Czech cases and possessives. Stems would not do: Petrou is Petra's, and Petrem is Petr's."""
    if len(name) < 3 or not (name.isascii() and name.isalpha()):
        return frozenset()
    stem, last = name[:-1], name[-1]
    if name.endswith("ova"):
        forms = _with([stem], ["e", "ou"])
    elif last == "a":
        soft = stem[:-1] + _SOFTENED.get(stem[-1], stem[-1])
        forms = _with([stem], ["y", "e", "i", "u", "o", "ou"]) | {f"{soft}e"}
        forms |= set() if f"{soft}in" in _NOT_POSSESSIVES else _with([soft], _HERS)
        forms |= _with([stem], _HIS) if _MAY_BE_A_MAN.search(name) else set()
    elif last == "e":
        forms = _with([stem], ["i", *_HERS])
    elif last in "iy":
        forms = _with([name], ["ho", "mu", "m"]) | _with([stem], ["eho", "emu"])
    else:
        # Pavel and Marek lose their "e", but Daniel keeps it.
        bases = [stem] if last == "o" else [name, re.sub("(?<=[^aeiou])e(?=[klc]$)", "", name)]
        forms = _with(bases, ["a", "e", "i", "u", "em", "om", *_HIS])
    return frozenset(forms)


def _with(bases: Iterable[str], endings: Sequence[str]) -> set[str]:
    return {base + ending for base in bases for ending in endings}
