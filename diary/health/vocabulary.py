"""The words of a health question: their English, which of them name something, and how they were typed."""

import re
from functools import cache

from diary.search.languages import STOP_WORDS, VAGUE_WORDS
from diary.words import fold

# Czech health words and their English, so that one reading of a question, a note or a metric's name serves both.
# Folded, with their inflections. A phrase stands before the words that it starts with.
_ENGLISH = {
    # What is asked about
    "migraine": r"migren([aeuy]|ou|am|ami|ach|k\w+|ov\w+|ick\w+|ozn\w+)?",
    "attack": r"zachvat\w*|atak[auy]?",
    "headache": r"bol\w+ (me |mne )?hlav\w+|hlava (me )?bol\w+|bolehlav\w*",
    "aura": r"aur(y|u|ou)",
    "nausea": r"nevoln\w+",
    "cramp": r"krec\w*",
    "period": r"menstruac\w+|menstruov\w+|menzes\w*|mesick\w+|period(a|u|y|e|ou)",
    "cycle": r"cykl(us|u|em|y)",
    "painkiller": r"(lek\w{0,3}|pras(ek|k\w+)|tablet\w?) (na|proti|od) (bolest\w*( hlavy)?|hlav\w+)|analgetik\w*",
    "medication": r"lek(u|y|em|um|ach)?|medikac\w+|pras(ek|k[uy]|kem)|tablet[auy]|pilulk\w+|pilulek",
    "dose": r"davk[auy]|davek|davce|davkovani",
    "preventive": r"profyla\w+|prevenc\w+|preventiv(ni\w*|um|a)",
    "overuse": r"naduziv\w+|prehan\w+",
    "deep sleep": r"hlubok\w+ span\w+",
    "not slept": r"nespal\w*|nevyspal\w*|nespim",
    "insomnia": r"nespavost\w*",
    "sleep": r"span(ek|k\w+|i)|(vy|na)?spal[aoi]?|spim|spat",
    "restless": r"neklidn\w+",
    "night": r"noc(i|ich|emi)?",
    "variability": r"variabilit(a|u|ou)",
    "pulse": r"(klidov\w+ )?(tepov\w+ frekvenc\w+|tep(u|em)?|puls(u|em)?|pulz\w*)|srdce",
    "steps": r"krok\w*|(u|na)?chodil\w*|usel|usla",
    "activity": r"aktivit[auy]|aktivni\w*|pohyb\w*",
    "oxygen": r"kyslik\w*|okyslicen\w+",
    "breathing": r"dech(u|em)?|dychan\w+",
    "fever": r"horeck\w+",
    "weight": r"vah(a|u|y|ou)|hmotnost\w*|vazim|vazil\w*",
    "mood": r"nalad(a|u|y|e|ou)",
    "energy": r"energi[ei]",
    "stress": r"stres(u|em)?",
    "coffee": r"kav(a|u|y|e|ou)?|kaf(e|i|em)",
    "alcohol": r"alkohol\w*",
    "wine": r"vin(o|a|u|em)",
    "severity": r"intenzit(a|u|y|ou)|sil(a|u|ou)",
    "weather": r"pocasi",
    "blood pressure": r"krevni\w* tlak(u|em)?",
    "pressure": r"tlak(u|em)?",
    "rain": r"dest(e|i|em|iv\w+)?|prsel\w+|prsi",
    "snow": r"snih|sneh(u|em)|snezil\w+|snezi",
    "thunderstorm": r"bourk\w+|bource",
    "fog": r"mlh(a|u|y|ou)",
    "health": r"zdravi",
    # Which end of it
    "how long": r"jak dlouho",
    "how many": r"jak casto|kolik(rat)?|pocet",
    "severe": r"(nej)?siln\w+|(nej)?tezk\w+|(nej)?tezsi\w*",
    "mild": r"slab[aeouy]\w*|(nej)?slabsi\w*|(nej)?mirn\w+|lehk\w+|(nej)?lehci\w*",
    "short": r"kratk\w+|kratce|(nej)?kratsi\w*",
    "long": r"dlouh\w+|(nej)?delsi\w*|(nej)?dele",
    "bad": r"spatn\w+|mizern\w+|blbe|hure|(nej)?hur|nejhure|(nej)?horsi\w*",
    "good": r"dobr(e|y|a|ou|ych)|(nej)?lepe|(nej)?lip|(nej)?lepsi\w*",
    "low": r"malo|(nej)?mene|nejmin|nizk\w+|(nej)?nizsi\w*",
    "most": r"nejvice?",
    "high": r"hodne|vice?|vysok\w+|(nej)?vyssi\w*|zvysen\w+",
    "too much": r"prilis( mnoho| casto)?|moc casto",
    "last": r"posledni\w*|naposledy?",
    "first": r"prvni\w*|poprve",
    "next": r"pristi\w*|dalsi",
    "lasted": r"trval[aoy]?|trvajici",
    # What only asks
    "how": r"jak(y|a|e|ou)?",
    "when": r"kdy",
    "days": r"dn(u|y|i|ech)",
    "took": r"brala?|(ne)?beru|vzala?|uzila?|uzivala?|(ne)?uzivam",
    "started": r"zacal[ao]?|dostala?",
    "show": r"ukaz|vypis|prehled",
    "or": r"nebo",
    "had": r"js(em|ou)|je|mam|mit|mivam|mela?|byl[aoy]?|(vy)?pila?",
    "my": r"se|si|mi|m(uj|oje|ych|ou)",
    "what": r"co",
    "in": r"ve?|za|na|pri|behem|celkem",
    "average": r"prumern\w+",
}
# Words that ask, and name nothing to look for.
_ASKING = (
    STOP_WORDS
    | VAGUE_WORDS
    | {"last", "first", "many", "often", "count", "number", "total", "time", "times", "show", "list"}
    | {"health", "log", "logs", "logged", "start", "started", "take", "takes", "took", "taken", "taking", "use", "used"}
    | {"drink", "drank", "lasted", "lasting", "average"}
)
# "How bad was it" does not ask for the bad ones.
HOW_SO = re.compile(r"\bhow (long|bad|severe|strong)\b")
_LONGEST_PHRASE = 4


def in_english(text: str) -> str:
    """Return the text folded, with the Czech words that health knows replaced. All other words stay."""
    english = list(_ENGLISH)
    return _pattern().sub(lambda found: english[int(str(found.lastgroup)[1:])], fold(text).replace("_", " "))


def terms_of(text: str) -> list[str]:
    """Return the words that name something, in the singular."""
    words = words_of(HOW_SO.sub(" ", in_english(text)))
    return list(dict.fromkeys(_singular(word) for word in words if word not in _ASKING))


def as_typed(text: str, question: str) -> str:
    """Replace each term that the text quotes by the words of the question that it was read from."""
    words, typed = re.findall(r"[\w\u0300-\u036f'’]+(?:[.,:/][0-9]+)*", question), dict[str, str]()
    for length in range(1, _LONGEST_PHRASE + 1):
        for at in range(len(words)):
            phrase = " ".join(words[at : at + length])
            for term in (fold(phrase), *terms_of(phrase)):
                typed.setdefault(term, phrase)
    return re.sub(r'"([^"]+)"', lambda quote: f'"{typed.get(quote[1], quote[1])}"', text)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{3,}", in_english(text))


def _singular(word: str) -> str:
    return word if word.endswith(("ss", "us")) else word.removesuffix("s")


@cache
def _pattern() -> re.Pattern[str]:
    forms = "|".join(f"(?P<n{number}>{czech})" for number, czech in enumerate(_ENGLISH.values()))
    return re.compile(rf"\b(?:{forms})\b")
