"""What a count looks for: a word or a name in its inflected forms, an exact phrase, or a tag.

Search may be generous, but a count may not: stems alone take "news" for "new" and "will" for "Will". So the index names
the spellings that may be a target's, and the target decides.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from diary.search import endings, languages, lexicon, paradigms, spellings, terms
from diary.search.languages import ENGLISH
from diary.search.spellings import Spelling
from diary.words import fold

MOST_WORDS = 32

_CZECH = frozenset(["cs", "sk"])
# Elsewhere a name has no cases, and its stem would take Mario for Maria.
_NAMES_BY_STEM = ("pl", "ru", "uk", "fi", "hu", "tr")
_GENITIVE_S = ("de", "nl", "sv", "da", "nb")
# These serve as names, with or without a capital.
_KIN = frozenset(
    """mum mom mummy mommy mama mother dad daddy papa father grandma grandpa granny gran nana sis sister bro brother
    aunt auntie uncle wife husband boss mamka maminka mami tata tatka tatinek babicka babi deda segra bracha""".split()
)


@dataclass(frozen=True)
class Target:
    text: str
    kind: Literal["word", "name", "phrase", "tag"] = "word"
    others: frozenset[str] = frozenset()
    """Other people's names, folded. A form of this name that is one of them is theirs: Petra is not Petr."""
    in_use: tuple[str, ...] = ()
    """The diary's languages, whose dictionaries add the forms that stems miss."""

    def __str__(self) -> str:
        return {"phrase": '"{}"', "tag": "#{}"}.get(self.kind, "{}").format(self.text)

    @cached_property
    def words(self) -> list[str]:
        return [word for word in terms.unfolded_words(self.text) if fold(word)][:MOST_WORDS]

    @cached_property
    def listed_forms(self) -> set[str]:
        """The folded forms of its words in the dictionaries of the diary's languages, which this loads."""
        listed = (lexicon.listed(word, self.kind, language) for word in self.words for language in self.in_use)
        return {fold(form) for forms in listed for form in forms}

    def found_in(self, text: str, tags: Collection[str] = (), language: str = "") -> set[str]:
        """Return the forms in which a passage has it. `tags` are its entry's, and `language` overrules a guess."""
        if not (tags or self._start.search(fold(text))):
            return set()
        seen = spellings.read(text, tags)
        seen = [each._replace(language=language, spoken=(language,)) for each in seen] if language else seen
        found = {f"#{each.word}" for each in seen if self.is_tag(each)}
        for at in range(len(seen) - len(self.words) + 1 if self.words else 0):
            if all(map(self.fits, self.words, run := seen[at : at + len(self.words)])):
                found.add(self.form(run))
        return found

    def index_keys(self, written: Collection[str]) -> set[str]:
        """Return the keys of every spelling that may be one of its words or tags, in a diary with these languages."""
        keys = {"".join(terms.words(self.text)), *self.listed_forms}
        for word in self.words:
            folded = fold(word)
            keys |= {*endings.english(folded), *endings.czech_verb(word)} if self.kind == "word" else {folded}
            if self.kind == "name":
                keys |= {f"{folded}s", *endings.czech_name(folded), *endings.polish_or_russian_name(word)}
            for language in languages.to_ask_in(written):
                if self.kind == "word" or (self.kind == "name" and language in _NAMES_BY_STEM):
                    stems = spellings.stems(word, language, sure=language in written)
                    keys.update(terms.marked(stem, language) for stem in stems)
        return keys

    def is_tag(self, seen: Spelling) -> bool:
        """Whether this is a tag, and one that counts for it."""
        if seen.place != spellings.TAG or self.kind == "phrase":
            return False
        if self.kind == "tag":
            return seen.word == self.text
        if self.kind == "word" and len(self.words) == 1:
            word, is_czech = self.words[0], "cs" in seen.spoken or not self.text.isascii()
            return seen.word in endings.english(fold(word)) or (is_czech and seen.word in endings.czech_verb(word))
        return bool(self.words) and terms.words(seen.word) == terms.words(self.text)

    def fits(self, word: str, seen: Spelling) -> bool:
        """Whether this is a form of one of its words."""
        folded, form = fold(word), fold(seen.word)
        if seen.place == spellings.TAG or self.kind == "tag":
            return False
        if self.kind == "phrase":
            return form == folded
        if self.kind == "word":
            return seen.word.lower() == word or self._is_listed(word, seen) or self._is_inflected(word, seen)
        is_case = (form[:2] == folded[:2] and _is_case_of(word, seen)) or self._is_listed(word, seen)
        if _is_a_mans_accusative(seen):
            if not (folded in _KIN if form == folded else is_case):
                return False
        elif form != folded and (form in self.others or not is_case):
            return False
        return len(self.words) > 1 or folded in _KIN or _is_used_as_name(seen)

    def form(self, run: Sequence[Spelling]) -> str:
        """Word the spellings that fit its words, with what the target has between those."""
        gaps = [re.sub(r"\s+", " ", gap) for gap in terms.split(self.text)[2:-1:2]]
        form = run[0].word + "".join(gap + seen.word for gap, seen in zip(gaps, run[1:], strict=False))
        return form if self.kind == "name" else form.lower()

    def _is_listed(self, word: str, seen: Spelling) -> bool:
        """Whether a dictionary has this as a form of one of its words."""
        lower = seen.word.lower()
        if fold(lower) not in self.listed_forms:
            return False
        if self.kind == "name" and (seen.word == lower or _may_be_a_woman(word, seen)):
            return False
        if lower in languages.STOP_WORDS and seen.language not in self.in_use:
            return False
        for language in self._languages_of(seen):
            forms = lexicon.listed(word, self.kind, language)
            if lower in forms or (lexicon.is_among(lower, forms) and not paradigms.base(lower, language)):
                return not (language == "cs" and lexicon.is_a_flight(word, seen))
        return False

    def _is_inflected(self, word: str, seen: Spelling) -> bool:
        """Whether endings or stems make this a form of one of its words, and no dictionary objects."""
        folded, form, spoken = fold(word), fold(seen.word), self._languages_of(seen)
        if form in endings.english(folded):
            if word.isascii() and seen.word.isascii() and seen.language not in self.in_use:
                return True
            is_english = lexicon.is_only_english(word, seen, self.in_use)
            return not (is_english or lexicon.is_another_word(word, seen, spoken))
        # In any language a word keeps its first letter, as "pes" does in "psa", but for the like of "gekauft".
        is_near = form.startswith((folded[0], "ge"))
        return is_near and _is_form_of(word, seen) and not lexicon.is_another_word(word, seen, spoken)

    def _languages_of(self, seen: Spelling) -> Sequence[str]:
        """List those of the diary's languages that a passage may be in. Czech and Slovak often pass for each other."""
        spoken = {*seen.spoken, *(() if _CZECH.isdisjoint(seen.spoken) else _CZECH)}
        likely = [language for language in self.in_use if language in spoken]
        is_plain = seen.language == ENGLISH or seen.language in self.in_use
        return likely if is_plain else self.in_use

    @cached_property
    def _start(self) -> re.Pattern[str]:
        """The pattern for what a folded text must have, which spares most texts a closer look."""
        first = fold("".join(self.words[:1]))
        return re.compile("" if self.kind == "word" or self.in_use else re.escape(first[:2]))


def _same_stem(word: str, seen: Spelling, language: str) -> bool:
    one, another = (
        spellings.stems(each, language, sure=language == seen.language) for each in (word, seen.word.lower())
    )
    return not set(one).isdisjoint(another)


@lru_cache(maxsize=20_000)
def _is_form_of(word: str, seen: Spelling) -> bool:
    related = "cs" in seen.spoken and fold(seen.word) in endings.czech_verb(word)
    related = related or any(_same_stem(word, seen, language) for language in seen.spoken)
    # "Během" is far more often "during" than a case of "běh".
    return related and languages.weight(seen.word.lower(), seen.spoken) >= languages.weight(word, seen.spoken)


def _is_case_of(name: str, seen: Spelling) -> bool:
    folded, form = fold(name), fold(seen.word)
    if (
        form in endings.polish_or_russian_name(name)
        and (seen.language == "pl" or not form.isascii())
        and not _may_be_a_woman(name, seen)
    ):
        return True
    if form in endings.czech_name(folded):
        if _may_be_a_woman(name, seen):
            return False
        if seen.language == spellings.NO_CLUE or not _CZECH.isdisjoint(seen.spoken):
            return True
    if form == f"{folded}s":
        return seen.language in _GENITIVE_S
    return seen.language in _NAMES_BY_STEM and _same_stem(name, seen, seen.language)


def _may_be_a_woman(name: str, seen: Spelling) -> bool:
    """Whether a man's name with an "a" opens a sentence as its subject, and so is a woman's name."""
    return _opens_with_an_a(seen) and not name.endswith(("a", "а")) and not _is_a_mans_accusative(seen)


def _is_a_mans_accusative(seen: Spelling) -> bool:
    """Whether a name with an "a" opens a sentence that has another subject: "Pavla jsem potkal" is about Pavel."""
    return spellings.OBJECT in seen.clues and _opens_with_an_a(seen) and not {*_CZECH, "ru"}.isdisjoint(seen.spoken)


def _opens_with_an_a(seen: Spelling) -> bool:
    return seen.place == spellings.OPENING and seen.word.endswith(("a", "а"))


def _is_used_as_name(seen: Spelling) -> bool:
    """Tell "Will" and "Rose" from "will" and "rose". A name that is no common word needs no capital."""
    if seen.word.islower():
        return seen.word not in languages.STOP_WORDS and not languages.is_common(seen.word, seen.spoken or [ENGLISH])
    return seen.place != spellings.VERB
