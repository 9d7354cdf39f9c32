"""What keyword search knows of English and Czech. All words here are folded; FTS5 stems English by itself."""

import re
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

_ENGLISH_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d did
    didn do does doesn doing don during each ever for from had has have having he her here hers herself him himself
    his how i if in into is it its itself just ll m me might more most much must my myself no nor not of off on once
    only or other our ours out over own re s same she should so some such t than that the their theirs them then
    there these they this those through to too under until up us ve very was we were what when where whether which
    while who whom whose why will with would you your yours""".split()
)
# Without those that mean something in English, such as "ten", "ale" and "pro".
_CZECH_STOP_WORDS = frozenset(
    """aby ani az bych byl byla byli bylo byt co coz jak jaka jake jako jaky je jeho jeji jejich jsem jsi jsme jsou
    jste k kde kdo kdy kdyz ke kolik ktera ktere ktery mi mne muj moje na nebo o od po proc pri s se si tak take taky
    u uz v ve z za ze""".split()
)
STOP_WORDS = _ENGLISH_STOP_WORDS | _CZECH_STOP_WORDS

# Beside a time, these ask for whatever was written then: "what happened yesterday?"
VAGUE_WORDS = frozenset(
    """anything day days diary done entries entry event events everything feel feeling felt get go going got happen
    happened happening highlights important interesting life like list mood news notes overview plan planned plans
    recap remind review said say show summarise summarize summary tell things up went write written wrote
    citil citila delal delala delali delo den dulezite mela nalada noveho plany psal psala shrn shrnuti stalo
    ukaz vsechno zazil zazila""".split()
)

_IRREGULAR = """become became,begin began begun,bite bit bitten,blow blew blown,break broke broken,bring brought,
    build built,buy bought,catch caught,child children,choose chose chosen,come came,dig dug,draw drew drawn,
    dream dreamt,drink drank drunk,drive drove driven,eat ate eaten,fall fell fallen,feed fed,feel felt,fight fought,
    find found,fly flew flown,foot feet,forget forgot forgotten,forgive forgave forgiven,freeze froze frozen,
    get got gotten,give gave given,go went gone,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,
    keep kept,know knew known,lead led,learn learnt,leave left,lend lent,lose lost,make made,man men,meet met,
    mouse mice,pay paid,person people,ride rode ridden,ring rang rung,run ran,say said,see saw seen,sell sold,
    send sent,shake shook shaken,shoot shot,sing sang sung,sit sat,sleep slept,speak spoke spoken,spend spent,
    stand stood,steal stole stolen,sting stung,swim swam swum,take took taken,teach taught,tear tore torn,tell told,
    think thought,throw threw thrown,tooth teeth,understand understood,wake woke woken,wear wore worn,win won,
    woman women,write wrote written"""
IRREGULAR_FORMS = {
    form: tuple(other for other in forms.split() if other != form)
    for forms in _IRREGULAR.split(",")
    for form in forms.split()
}

_CZECH_LETTER = re.compile("[áčďěíňřšťúůýž\u0301\u030a\u030c]", re.IGNORECASE)
_ONLY_ENGLISH = _ENGLISH_STOP_WORDS - {"a", "by", "d", "do", "i", "m", "me", "my", "no", "on", "s", "t", "to", "ve"}
_CZECH_ENDING = re.compile(
    r"(?<=...)(?:ovymi|ovych|ovou|ovym|ove|ovi|ova|ovo|ovu|ovy|ech|ach|ich|ych|ami|emi|imi|ymi|eho|iho|emu|imu"
    r"|ou|em|am|im|ym|um|uv|[aeiouy])$|(?<=^..)(?:ou|[aeiouy])$"
)
# An e that comes and goes (Pavel, Pavla), and a last consonant that softens (Praha, v Praze).
_FLEETING_E = re.compile(r"(?<=[^aeiouy])e(?=[cklnrstv]$)")
_HARD = {"c": "k", "z": "h"}


def is_english(text: str, words: Sequence[str]) -> bool:
    return not _ONLY_ENGLISH.isdisjoint(words) and (text.isascii() or not _CZECH_LETTER.search(text))


def is_foreign(text: str, words: Sequence[str]) -> bool:
    """Plainly in another language. A short note can be neither this nor plainly English."""
    if 10 * sum(word in _ONLY_ENGLISH for word in words) > len(words):
        return False
    letters = sum(letter.isalpha() and not letter.isascii() for letter in normalize("NFC", text))
    return letters + sum(len(word) > 1 and word in _CZECH_STOP_WORDS for word in words) >= 2


@lru_cache(maxsize=20_000)
def czech_stem(word: str) -> str:
    """What the cases of a noun, name or adjective have in common; empty for a word that cannot be one."""
    if not (3 <= len(word) <= 30 and word.isascii() and word.isalpha()) or word in STOP_WORDS:
        return ""
    stem = _FLEETING_E.sub("", _CZECH_ENDING.sub("", word))
    return stem[:-1] + _HARD.get(stem[-1], stem[-1])
