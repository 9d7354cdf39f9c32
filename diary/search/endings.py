"""The forms that rules of endings give a word or a name, where stems or dictionaries fall short."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from diary.search import languages
from diary.search.languages import ENGLISH
from diary.words import fold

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
# What a name may end in, if one of its cases ends so. The likelier comes first, and "-" is no ending.
_CZECH_BASES = """ovou=ová ové=ová ovej=ová ou=a,á em=-,o om=-,o ovi=-,a,o ého=ý ému=ý ým=ý ího=í ímu=í ím=í ce=ka
    ze=ha,ga ře=ra,r ě=a,o e=a,- y=a u=a,-,o i=e,a,- í=e o=a a=-,o"""
_NAME_BASES = {
    "cs": _CZECH_BASES,
    "sk": _CZECH_BASES,
    "pl": """iem=- em=- owi=-,a iego=i iemu=i im=i iej=a ą=a ę=a ce=ka dze=ga rze=ra,r cie=ta,t ie=a,- y=a i=a,ia u=-
        o=a a=-""",
    "ru": "ой=а,ая ей=а,я ом=- ем=й,ь,- ью=ь ы=а и=а,я,ь е=а,я,-,й,ь у=а,- ю=я,й,ь я=й,ь а=-",
}
DECLINING = tuple(_NAME_BASES)


@lru_cache(maxsize=1024)
def english(word: str) -> frozenset[str]:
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
def czech_verb(word: str) -> frozenset[str]:
    """List the folded forms of the commonest class of Czech verbs, which Snowball lacks: běhala, běhání."""
    bare = re.sub(f"(?<=...)(?:{'|'.join(_CZECH_VERB_ENDINGS)})$", "", fold(word))
    return frozenset([bare, *_with([bare], _CZECH_VERB_ENDINGS)] if len(bare) > 2 else [])


@lru_cache(maxsize=1024)
def czech_name(name: str) -> frozenset[str]:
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
def polish_or_russian_name(name: str) -> frozenset[str]:
    """List the folded cases of a lower-case name, in Russian if it is in Cyrillic and else in Polish."""
    cases = _RUSSIAN_CASES if languages.has_letters_of(name, "ru") else _POLISH_CASES
    last = name[-1] if name[-1] in cases else ""
    if len(name) < 3 or (not last and name[-1] in "eiouyеиоуыэю"):
        return frozenset()
    return frozenset(map(fold, _with([name.removesuffix(last)], cases[last].split())))


def name_bases(name: str, language: str) -> list[str]:
    """List the names that this one would be a case of, by its ending alone. Most of them do not exist."""
    found = []
    for ending, bases in (rule.split("=") for rule in _NAME_BASES[language].split()):
        if name.endswith(ending) and len(name) > len(ending) + 1:
            for base in bases.split(","):
                found.append(whole := name.removesuffix(ending) + base.strip("-"))
                if base == "-" and re.search("[^aeiouy][klcr]$", whole):
                    found.append(f"{whole[:-1]}e{whole[-1]}")
    return found


def _with(bases: Iterable[str], endings: Sequence[str]) -> set[str]:
    return {base + ending for base in bases for ending in endings}
