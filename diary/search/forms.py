"""What a count looks for: a word or a name in its inflected forms, an exact phrase, or a tag.

Search may be generous, but a count may not: stems alone take "news" for "new" and "will" for "Will". So the index names
the spellings that may be a target's, and the target decides.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from diary.search import languages, paradigms, spellings, terms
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
_ENGLISH_ENDINGS = ["", *"e s es ed ing y ys yed ying ies ied".split()]
_CZECH_VERB_ENDINGS = "at al ala ali aly am ame aji ani anim".split()
_HIS = "uv ova ovo ove ovy ovu ovi ovou ovym ovych".split()
_HERS = "in ina ino ine iny inu ini inou inym inych".split()
_NOT_POSSESSIVES = ("martin", "pavlin", "karolin", "kristin")
# Honza, Kuba and Míra. Petrovi and Janovi are not Petra's or Jana's.
_MAY_BE_A_MAN = re.compile("(?:[bdkpstz]|[aeiou]r)a$")
_SOFTENED = {"k": "c", "h": "z", "g": "z"}
# For names that no dictionary has, by their last letter. Snowball cuts "Оксана" shorter than "Оксаной".
_RUSSIAN_CASES = {"а": "ы и е у ой ей", "я": "и е ю ей", "й": "я и е ю ем", "ь": "я и е ю ем ью", "": "а е у ом ем"}
_POLISH_CASES = {"a": "y i ie e o", "": "a u ie em iem owi"}
# No name ends so unless it is declined, whereas "Petra" need not be a case of Petr.
_DECLINED_NAME = re.compile("(?:[eo]m|o[vw]i|owie|ach|[ео][мй])$")
_INFINITIVES = {"cs": "t", "sk": "ť", "pl": "ć", "de": "en", "fr": "[ei]r|re", "es": "[aei]r", "ru": "ть|ти"}
# Czech words that never change, and only look like a case of another: "kolem" is "around".
_PARTICLES = frozenset("kolem málem celkem honem rázem jako nikde nikdy někde někdy".split())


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
        listed = (_listed(word, self.kind, language) for word in self.words for language in self.in_use)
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
            keys |= {*_english(folded), *_czech_verb(word)} if self.kind == "word" else {folded}
            keys |= {f"{folded}s", *_declined(folded), *_cases(word)} if self.kind == "name" else set()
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
            is_czech = "cs" in seen.spoken or not self.text.isascii()
            return seen.word in _english(fold(self.words[0])) or (is_czech and seen.word in _czech_verb(self.words[0]))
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
            forms = _listed(word, self.kind, language)
            if lower in forms or (_is_among(lower, forms) and not paradigms.base(lower, language)):
                return not (language == "cs" and _is_a_flight(word, seen))
        return False

    def _is_inflected(self, word: str, seen: Spelling) -> bool:
        """Whether endings or stems make this a form of one of its words, and no dictionary objects."""
        folded, form = fold(word), fold(seen.word)
        if form in _english(folded):
            if word.isascii() and seen.word.isascii() and seen.language not in self.in_use:
                return True
            return not (_is_only_english(word, seen) or self._is_another_word(word, seen))
        # In any language a word keeps its first letter, as "pes" does in "psa", but for the like of "gekauft".
        is_near = form.startswith((folded[0], "ge"))
        return is_near and _is_form_of(word, seen) and not self._is_another_word(word, seen)

    def _is_another_word(self, word: str, seen: Spelling) -> bool:
        """Whether the dictionaries that have one of its words show that a spelling only resembles it."""
        spoken = self._languages_of(seen)
        if "cs" in spoken and (seen.word.lower() in _PARTICLES or _is_a_flight(word, seen)):
            return True
        if knowing := [language for language in spoken if _listed(word, "word", language)]:
            return all(_is_unrelated(word, seen, language) for language in knowing)
        return any(_is_only_foreign(word, seen, language) for language in spoken)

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


@lru_cache(maxsize=1024)
def _listed(word: str, kind: str, language: str) -> frozenset[str]:
    """List the lower-case forms that a language's dictionary has for a word or a name."""
    if kind not in ("word", "name") or not (word.isalpha() and languages.has_letters_of(word, language)):
        return frozenset()
    typed = word.capitalize() if kind == "name" else _as_headword(word, language)
    base, forms = (paradigms.base(typed, language) or word).lower(), paradigms.forms(typed, language)
    # German gives every noun a capital, so there a name may be a noun in any form.
    may_lead_on = kind == "word" or language == "de" or _DECLINED_NAME.search(word)
    # As a function word, "war" would bring all of "sein" into a count of wars.
    if fold(base) != fold(word) and not (may_lead_on and languages.weight(word, [language])):
        return frozenset()
    if kind == "name" and language == "cs":
        return frozenset(form for form in forms if not form.endswith("y"))  # "Petry" is nearly always Petra's
    if kind == "name" and language == "sk":
        return forms | {f"{form[:-3]}a" for form in forms if form.endswith("ovi")}  # listed as a woman's name
    # A verb's forms are among the function words in their own right, but "рядом" is no case of "ряд".
    is_verb = re.search(f"(?:{_INFINITIVES[language]})$", base)
    return forms if is_verb else frozenset(form for form in forms if languages.weight(form, [language]) == 1)


def _as_headword(word: str, language: str) -> str:
    """Give a German noun its capital back, unless it is a base form without one too: "buch" is no form of "buchen"."""
    noun = word.capitalize()
    is_noun = language == "de" and paradigms.filed_under(noun, language) == noun and languages.weight(word, [language])
    return noun if is_noun and paradigms.base(word, language) != word else word


@lru_cache(maxsize=20_000)
def _is_unrelated(word: str, seen: Spelling, language: str) -> bool:
    """Whether a dictionary has a spelling as another word, which no regular ending makes from this one.

    It files a homograph under one word only, so "trabajo" may still be a form of "trabajar".
    """
    typed, lower, forms = _as_headword(word, language), seen.word.lower(), _listed(word, "word", language)
    shows_nouns = language == "de" and not seen.place
    own, its = paradigms.base(typed, language), paradigms.filed_under(seen.word if shows_nouns else lower, language)
    if not (own and its):
        return False
    # Without accents, anything but a base form may stand for another word, as "more" does for "moře".
    if own != typed and (word.isascii() or _lacks_accents(word, lower)):
        return False
    # German is never typed so: "schon" is not "schön".
    if spellings.UNACCENTED in seen.clues and language != "de" and _is_among(lower, forms):
        return False
    if shows_nouns and own.istitle() != its.istitle():
        return True
    own, its = own.lower(), its.lower()
    if its == own or its in forms:
        return False
    # Accents alone part "byt" from "být", though "myt" is a regular form of "mýt".
    if fold(lower) == fold(own):
        return True
    if paradigms.is_regular(own, lower, language):
        return False
    # "Hodiny", a clock, is listed without forms, and is a form of "hodina" too.
    if len(forms) == 1 and paradigms.is_regular(its, own, language):
        return False
    is_verbal = fold(lower) in _czech_verb(word) and lower[:3] == word[:3]
    return not (language == "cs" and (is_verbal or its.endswith(("ův", "in"))))


def _lacks_accents(written: str, form: str) -> bool:
    """Whether it is the form with some accents left out, and none added."""
    return fold(written) == fold(form) and all(letter in form for letter in written if not letter.isascii())


def _is_among(written: str, forms: Iterable[str]) -> bool:
    """Whether it is one of the forms, perhaps with accents left out."""
    return any(_lacks_accents(written, form) for form in forms)


def _is_only_foreign(word: str, seen: Spelling, language: str) -> bool:
    """Whether a word of the language merely shares a stem with an English one that it lacks: "lata" is not "late"."""
    lower = seen.word.lower()
    if not word.isascii() or _lacks_accents(word, lower) or paradigms.base(word, language):
        return False
    return bool(paradigms.filed_under(lower, language)) and languages.is_common(word, [ENGLISH])


def _is_only_english(word: str, seen: Spelling) -> bool:
    """Whether an English word merely looks like a foreign one without its accents: "more" is not "moře"."""
    if word.isascii() or seen.language != ENGLISH:
        return False
    return languages.is_common(seen.word.lower(), [ENGLISH]) and not languages.is_common(word, [ENGLISH])


def _is_a_flight(word: str, seen: Spelling) -> bool:
    """Whether Czech "let" is a noun of its own here. It is a case of "rok" or "léto" only as in "pět let"."""
    return seen.word.lower() == "let" and fold(word) != "let" and spellings.COUNTED not in seen.clues


def _same_stem(word: str, seen: Spelling, language: str) -> bool:
    one, another = (
        spellings.stems(each, language, sure=language == seen.language) for each in (word, seen.word.lower())
    )
    return not set(one).isdisjoint(another)


@lru_cache(maxsize=20_000)
def _is_form_of(word: str, seen: Spelling) -> bool:
    related = "cs" in seen.spoken and fold(seen.word) in _czech_verb(word)
    related = related or any(_same_stem(word, seen, language) for language in seen.spoken)
    # "Během" is far more often "during" than a case of "běh".
    return related and languages.weight(seen.word.lower(), seen.spoken) >= languages.weight(word, seen.spoken)


def _is_case_of(name: str, seen: Spelling) -> bool:
    folded, form = fold(name), fold(seen.word)
    if form in _cases(name) and (seen.language == "pl" or not form.isascii()) and not _may_be_a_woman(name, seen):
        return True
    if form in _declined(folded):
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


@lru_cache(maxsize=1024)
def _cases(name: str) -> frozenset[str]:
    """List the folded cases of a lower-case name, in Russian if it is in Cyrillic and else in Polish."""
    cases = _RUSSIAN_CASES if languages.has_letters_of(name, "ru") else _POLISH_CASES
    last = name[-1] if name[-1] in cases else ""
    if len(name) < 3 or (not last and name[-1] in "eiouyеиоуыэю"):
        return frozenset()
    return frozenset(map(fold, _with([name.removesuffix(last)], cases[last].split())))


def _with(bases: Iterable[str], endings: Sequence[str]) -> set[str]:
    return {base + ending for base in bases for ending in endings}
