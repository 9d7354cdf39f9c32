"""What the dictionaries say of a counted word: which forms are its own, and which spellings are other words."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from diary.search import endings, languages, paradigms, spellings
from diary.search.languages import ENGLISH
from diary.search.spellings import Spelling
from diary.words import fold

# No name ends so unless it is declined, whereas "Petra" need not be a case of Petr.
_DECLINED_NAME = re.compile("(?:[eo]m|o[vw]i|owie|ach|[ео][мй])$")
_INFINITIVES = {"cs": "t", "sk": "ť", "pl": "ć", "de": "en", "fr": "[ei]r|re", "es": "[aei]r", "ru": "ть|ти"}
# Czech words that never change, and only look like a case of another: "kolem" is "around".
_PARTICLES = frozenset("kolem málem celkem honem rázem jako nikde nikdy někde někdy".split())


@lru_cache(maxsize=1024)
def listed(word: str, kind: str, language: str) -> frozenset[str]:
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


def is_a_base_name(name: str, spoken: Iterable[str]) -> bool:
    """Whether a dictionary of these languages has it as a base form."""
    return any(paradigms.base(name, language) == name for language in spoken)


def is_an_english_name(name: str) -> bool:
    """Whether English has it as it stands: "Jane" need not be a case of Jan."""
    return name.isascii() and languages.is_ordinary(name, [ENGLISH])


def name_bases(name: str, spoken: Sequence[str]) -> list[str]:
    """List the names that a capitalised word may be a case of, the likeliest first."""
    filed = [paradigms.filed_under(name, language) for language in spoken]
    ruled = (base for language in spoken for base in endings.name_bases(name, language))
    distinct: dict[str, str] = {}
    for base in (*filed, *ruled):
        if base and base.istitle() and base != name and (base in filed or not _is_only_a_case(base, filed, spoken)):
            distinct.setdefault(fold(base), base)
    # "Petru" is Petra's accusative far more often than Petr's dative.
    return sorted(distinct.values(), key=lambda base: not (name.endswith(("u", "у")) and base.endswith(("a", "а"))))


def _is_only_a_case(name: str, of: Sequence[str | None], spoken: Sequence[str]) -> bool:
    """Whether it is a case of one of these names and no name itself, as "Brna" is and "Petra" is not."""
    return not is_a_base_name(name, spoken) and any((paradigms.base(name, each) or name) in of for each in spoken)


def is_another_word(word: str, seen: Spelling, spoken: Sequence[str]) -> bool:
    """Whether the dictionaries of these languages show that a spelling only resembles a word."""
    if "cs" in spoken and (seen.word.lower() in _PARTICLES or is_a_flight(word, seen)):
        return True
    if knowing := [language for language in spoken if listed(word, "word", language)]:
        return all(_is_unrelated(word, seen, language) for language in knowing)
    return any(_is_only_foreign(word, seen, language) for language in spoken)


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
    typed, lower, forms = _as_headword(word, language), seen.word.lower(), listed(word, "word", language)
    shows_nouns = language == "de" and not seen.place
    own, its = paradigms.base(typed, language), paradigms.filed_under(seen.word if shows_nouns else lower, language)
    if not (own and its):
        return False
    # Without accents, anything but a base form may stand for another word, as "more" does for "moře".
    if own != typed and (word.isascii() or _lacks_accents(word, lower)):
        return False
    # German is never typed so: "schon" is not "schön".
    if spellings.UNACCENTED in seen.clues and language != "de" and is_among(lower, forms):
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
    is_verbal = fold(lower) in endings.czech_verb(word) and lower[:3] == word[:3]
    return not (language == "cs" and (is_verbal or its.endswith(("ův", "in"))))


def _lacks_accents(written: str, form: str) -> bool:
    """Whether it is the form with some accents left out, and none added."""
    return fold(written) == fold(form) and all(letter in form for letter in written if not letter.isascii())


def is_among(written: str, forms: Iterable[str]) -> bool:
    """Whether it is one of the forms, perhaps with accents left out."""
    return any(_lacks_accents(written, form) for form in forms)


def _is_only_foreign(word: str, seen: Spelling, language: str) -> bool:
    """Whether a word of the language merely shares a stem with an English one that it lacks: "lata" is not "late"."""
    lower = seen.word.lower()
    if not word.isascii() or _lacks_accents(word, lower) or paradigms.base(word, language):
        return False
    return bool(paradigms.filed_under(lower, language)) and languages.is_common(word, [ENGLISH])


def is_only_english(word: str, seen: Spelling, in_use: Sequence[str]) -> bool:
    """Whether an English word merely looks like a foreign one without its accents: "more" is not "moře"."""
    if word.isascii() or seen.language != ENGLISH or not any(listed(word, "word", each) for each in in_use):
        return False
    return languages.is_common(seen.word.lower(), [ENGLISH]) and not languages.is_common(word, [ENGLISH])


def is_a_flight(word: str, seen: Spelling) -> bool:
    """Whether Czech "let" is a noun of its own here. It is a case of "rok" or "léto" only as in "pět let"."""
    return seen.word.lower() == "let" and fold(word) != "let" and spellings.COUNTED not in seen.clues
