"""What keyword search knows of languages: how to tell them, their function words, and the stems of their words.

Stems come from Snowball, base forms from simplemma's dictionaries, and function words from `stop_words`. Each library
loads when it is first needed, since hooks import this module.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, lru_cache

from diary.words import fold

ENGLISH, UNKNOWN = "en", "??"
# Each language's name, and its letters beyond a to z.
_CYRILLIC = "абвгдежзийклмнопрстуфхцчшщьюя"
_LANGUAGES = {
    "en": ("English", ""),
    "cs": ("Czech", "áčďéěíňóřšťúůýž"),
    "sk": ("Slovak", "áäčďéíĺľňóôŕšťúýž"),
    "pl": ("Polish", "ąćęłńóśźż"),
    "de": ("German", "äöüß"),
    "fr": ("French", "àâçéèêëîïôœùû"),
    "es": ("Spanish", "áéíñóúü"),
    "ru": ("Russian", _CYRILLIC + "ёъыэ"),
    "uk": ("Ukrainian", _CYRILLIC + "ґєії"),
    "it": ("Italian", "àèéìòù"),
    "pt": ("Portuguese", "áàâãçéêíóôõú"),
    "nl": ("Dutch", "éëï"),
    "sv": ("Swedish", "åäö"),
    "da": ("Danish", "åæø"),
    "nb": ("Norwegian", "åæø"),
    "fi": ("Finnish", "äö"),
    "hu": ("Hungarian", "áéíóöőúüű"),
    "ro": ("Romanian", "ăâîșşțţ"),
    "tr": ("Turkish", "çğıöşü"),
}
# Snowball has nothing for Slovak or Ukrainian.
_SNOWBALL = {"sk": "czech", "uk": "russian"}
# Text too short to tell its language is stemmed as each of these.
_LIKELY = ("cs", "pl", "de", "fr", "es", "ru")
# Where cutting endings off is not enough: "Praze" is "Praha", and "gekauft" is "kaufen".
_LEMMATIZED = ("cs", "sk", "de")
# The Polish dictionary would take 50 MB.
_DICTIONARIES = (*_LEMMATIZED, "en", "fr", "es", "ru")
# So many words settle a language.
_SURE = 2

# The library's English list has words such as "home" and "work". These two are folded, and hooks use them.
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
    """aby ani az bych byl byla byli bylo co coz jak jaka jake jako jaky je jeho jeji jejich jsem jsi jsme jsou
    jste k kde kdo kdy kdyz ke kolik ktera ktere ktery mi mne muj moje na nebo o od po proc pri s se si tak take taky
    u uz v ve z za ze""".split()
)
STOP_WORDS = _ENGLISH_STOP_WORDS | _CZECH_STOP_WORDS
# The library's lists lack many of these. They are rare in a diary, so they would outweigh what is asked about.
_QUESTION_WORDS = {
    "cs": "čí čím jaká jaké jakého jakém jakou jaký jakým kolikrát koho komu kterého kterém kterou kým odkud",
    "sk": "aká aké akom akú aký kedy koho koľko komu ktorá ktoré ktorú ktorý odkiaľ prečo",
    "pl": "czego czym dlaczego gdzie jaka jaką jakie jakiego jakim kiedy kim kogo komu która którą które który",
    "de": "wann warum welche welchem welchen welcher welches wem wen weshalb wessen wieso wieviel woher wohin womit",
    "fr": "combien comment lequel laquelle pourquoi quand quelle quelles quels quoi",
    "es": "adónde cuál cuáles cuándo cuánta cuántas cuánto cuántos dónde quién quiénes",
    "ru": "зачем какая какие каким каких каков какова какого какое какой каком какую когда откуда почему сколько",
}
# Some lists also have the like of "trabajo", but only among their longer words.
_LONGEST_FILLER, _WEAK = 4, 0.3

# Beside a time, these ask for whatever was written then: "what happened yesterday?"
VAGUE_WORDS = frozenset(
    """anything day days diary done entries entry event events everything feel feeling felt get go going got happen
    happened happening highlights important interesting life like list mood news notes overview plan planned plans
    recap remind review said say show summarise summarize summary tell things up went write written wrote
    citil citila delal delala delali delo den dulezite mela nalada noveho plany psal psala shrn shrnuti stalo
    ukaz vsechno zazil zazila""".split()
)

# In a question that is answered by day, these only ask for an occasion: "when did I last see Petra?"
OCCASION_WORDS = frozenset(
    """entries entry first go last latest meet met saw see seen time went
    mela naposledy naposled poprve potkal potkala videl videla videli""".split()
)
# There these do too, though a count would mean them: "latest news about Petra", "when did we last talk?"
CONTACT_WORDS = frozenset(
    """hear heard mention news speak spoke talk talked
    mel meli mluvil mluvila mluvili slysel slysela zapis zminka zpravy""".split()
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

# Czech is often typed without accents, and Snowball knows these endings only with theirs.
_BARE_CZECH_ENDING = re.compile(r"(?<=...)(?:[aiy](?=ch$)|[iy](?=mi?$)|[ei](?=ho$|mu$))")
# The dictionary has "běhat", but not "běhala".
_CZECH_PAST = re.compile(r"(?<=..[aeěi])l[aoiy]?$")
# Snowball's Czech is for nouns and adjectives.
_CZECH_IMPERATIVE = re.compile(r"(?<=...)(?:ujeme|ujte|ejte|ame|uj|ej)$")
_LONG_VOWELS = {"a": "á", "e": "é", "i": "í", "y": "ý"}


def name(language: str) -> str:
    return _LANGUAGES[language][0]


def has_letters_of(word: str, language: str) -> bool:
    """Whether a word is in the language's script."""
    return any(letter in _CYRILLIC for letter in fold(word)) == (_CYRILLIC in _LANGUAGES[language][1])


class Guess:
    """The language of a text, told by its function words and letters. The words are in lower case, with accents."""

    def __init__(self, words: Iterable[str]) -> None:
        clues = [among for word in set(words) if (among := _languages_with(word))]
        counts = Counter(language for among in clues for language in among)
        most = max(counts.values(), default=0)
        tied = [language for language in _LANGUAGES if most and counts[language] == most]
        # Several of the library's lists have English words in them.
        self.likeliest = [ENGLISH] if ENGLISH in tied else tied
        """More than one if nothing tells them apart, and none if nothing points to any."""
        self.language = self.likeliest[0] if len(self.likeliest) == 1 and most >= _SURE else UNKNOWN
        self.sure = self.likeliest if most >= _SURE or ENGLISH in tied else []
        """The likeliest, unless one word is all there is to go by: "car" is French for "because"."""
        rest = Counter(language for among in clues if self.language not in among for language in among)
        others = [language for language, count in rest.items() if count >= _SURE]
        self.possible = list(dict.fromkeys([*self.likeliest, *(_LIKELY if self.language == UNKNOWN else others)]))
        """The languages that some of its words may be in."""


def weight(word: str, spoken: Collection[str]) -> float:
    """Return how much a lower-case word counts in text of these languages: 1, or less for a function word."""
    folded = fold(word)
    if folded in STOP_WORDS and (not spoken or ENGLISH in spoken):
        return 0.0
    if folded in _CZECH_STOP_WORDS and "cs" in spoken:
        return 0.0
    if set(spoken).isdisjoint(_function_words().get(word, ())):
        return 1.0
    asks = any(word in _with_folded(_QUESTION_WORDS.get(language, "").split()) for language in spoken)
    return 0.0 if asks or len(word) <= _LONGEST_FILLER else _WEAK


def stem(word: str) -> str:
    """Stem a folded English or Czech word, for callers that have no time to tell the language."""
    # English takes the "e" off "migrace", by which Czech would have known to harden the "c".
    return re.sub("c$", "k", _stem(_stem(word, ENGLISH), "cs"))


def stem_in_rule(word: str, *, czech: bool) -> str:
    """Stem a folded word of a rule more strictly, in its one language. A Czech rule's verbs are imperatives."""
    return stem(_CZECH_IMPERATIVE.sub("", word)) if czech else _stem(word, ENGLISH)


def stems(word: str, language: str, *, lemmatize: bool) -> tuple[str, ...]:
    """Return the folded stems of a lower-case word and of its base form. Looking that up first loads a dictionary."""
    if not (3 <= len(word) <= 40 and word.isalpha()):
        return ()
    lemma = _lemma(word, language) if lemmatize and language in _LEMMATIZED else None
    if lemmatize and language == "cs" and not lemma:
        lemma = _lemma(_CZECH_PAST.sub("t", word), language)
    return (_stem(word, language), _stem(lemma, language)) if lemma else (_stem(word, language),)


@cache
def stemmer_of(language: str) -> str:
    """Name a language's Snowball stemmer. Languages with the same one share their stems."""
    return _SNOWBALL.get(language) or name(language).lower()


def to_ask_in(written: Collection[str]) -> Sequence[str]:
    """List the languages whose stems a diary may hold, if its passages are in these."""
    return [language for language in _LANGUAGES if language != ENGLISH and (language in written or language in _LIKELY)]


def is_ordinary(word: str, languages: Iterable[str]) -> bool:
    """Whether the dictionary of one of these languages has the word, so that it is no typo."""
    return any(_lemma(word.lower(), language) for language in languages if language in _DICTIONARIES)


def is_common(word: str, languages: Iterable[str]) -> bool:
    """Whether the dictionary of one of these languages has a lower-case word, and not only as a name."""
    return any((_dictionary_form(word, each) or "").islower() for each in languages if each in _DICTIONARIES)


def may_be_a_name(word: str) -> bool:
    """Whether a capitalised word is a name in the English or the Czech dictionary, or is in neither."""
    known = [form for language in (ENGLISH, "cs") if (form := _dictionary_form(word, language))]
    return not known or any(form.istitle() for form in known)


@lru_cache(maxsize=20_000)
def _languages_with(word: str) -> Sequence[str]:
    """List the languages that have it as a function word, or else have its letters beyond a to z."""
    if languages := _function_words().get(word):
        return languages
    letters = {letter for letter in word if not letter.isascii()}
    return [language for language, (_, own) in _LANGUAGES.items() if letters and letters <= set(own)]


@cache
def _function_words() -> dict[str, tuple[str, ...]]:
    """Map each function word, with and without accents, to its languages."""
    from stop_words import get_stop_words

    found: dict[str, tuple[str, ...]] = {}
    for language in _LANGUAGES:
        words = _ENGLISH_STOP_WORDS if language == ENGLISH else get_stop_words(language, cache=False)
        # The Czech list has "byt", a flat, as a spelling of "být".
        for word in _with_folded([*words, *_QUESTION_WORDS.get(language, "").split()]) - {"byt"}:
            found[word] = (*found.get(word, ()), language)
    return found


def _with_folded(words: Collection[str]) -> set[str]:
    return {*words, *map(fold, words)}


@lru_cache(maxsize=20_000)
def _stem(word: str, language: str) -> str:
    if language == "cs" and word.isascii():
        word = _BARE_CZECH_ENDING.sub(lambda vowel: _LONG_VOWELS[vowel[0]], word)
    return fold(_stemmer(stemmer_of(language))(word))


@cache
def _stemmer(algorithm: str) -> Callable[[str], str]:
    from Stemmer import Stemmer

    stem_word: Callable[[str], str] = Stemmer(algorithm, 0).stemWord
    return stem_word


def _lemma(word: str, language: str) -> str | None:
    lemma = _dictionary_form(word, language)
    return lemma.lower() if lemma else None


@lru_cache(maxsize=20_000)
def _dictionary_form(word: str, language: str) -> str | None:
    from simplemma.strategies import DictionaryLookupStrategy
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

    return DictionaryLookupStrategy(LOW_MEMORY_DICTIONARY_FACTORY).get_lemma(word, language)
