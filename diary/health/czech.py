"""Czech health words and their English, so that one reading of a question, a note or a metric's name serves both."""

import re
from functools import cache

from diary.words import fold

# Folded, with their inflections. A phrase stands before the words that it starts with.
_ENGLISH = {
    # What is asked about
    "migraine": r"migren\w*",
    "attack": r"zachvat\w*|atak[auy]?",
    "headache": r"bol\w+ (me |mne )?hlav\w+|hlava (me )?bol\w+",
    "aura": r"aur(y|u|ou)",
    "nausea": r"nevoln\w+",
    "cramp": r"krec\w*",
    "period": r"menstruac\w+|menstruov\w+|menzes\w*|mesick\w+|period(a|u|y|e|ou)",
    "medication": r"lek(u|y|em|um|ach)?|medikac\w+|pras(ek|k[uy]|kem)|tablet[auy]|pilulk\w+|davk[auy]|davek",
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
    "coffee": r"kav(a|u|y|e|ou)?|kafe",
    "alcohol": r"alkohol\w*",
    "wine": r"vin(o|a|u|em)",
    "weather": r"pocasi",
    "pressure": r"tlak(u|em)?",
    "rain": r"dest(e|i|em|iv\w+)?|prsel\w+|prsi",
    "snow": r"snih|sneh(u|em)|snezil\w+|snezi",
    "thunderstorm": r"bourk\w+|bource",
    "fog": r"mlh(a|u|y|ou)",
    "health": r"zdravi",
    # Which end of it
    "how long": r"jak dlouho",
    "how many": r"jak casto|kolik(rat)?|pocet",
    "bad": r"spatn\w+|mizern\w+|blbe|hure|(nej)?hur|nejhure|(nej)?horsi\w*",
    "good": r"dobr(e|y|a|ou|ych)|(nej)?lepe|(nej)?lip|(nej)?lepsi\w*",
    "low": r"malo|(nej)?mene|nejmin|nizk\w+|(nej)?nizsi\w*|kratk\w+|kratce|(nej)?kratsi\w*",
    "high": r"hodne|(nej)?vice?|vysok\w+|(nej)?vyssi\w*|zvysen\w+|dlouh\w+|(nej)?delsi\w*|nejdele",
    "last": r"posledni\w*",
    "first": r"prvni\w*|poprve",
    # What only asks
    "how": r"jak(y|a|e|ou)?",
    "when": r"kdy",
    "days": r"dn(u|y|i|ech)",
    "took": r"brala?|beru|vzala?|uzila?|uzivala?",
    "started": r"zacal[ao]?|dostala?",
    "show": r"ukaz|vypis|prehled",
    "or": r"nebo",
    "had": r"js(em|ou)|je|mam|mela?|byl[aoy]?|pila?",
    "my": r"se|si|mi|m(uj|oje|ych|ou)",
    "what": r"co",
    "in": r"ve?|za|na|pri|behem|celkem",
    "average": r"prumern\w+",
}


def in_english(text: str) -> str:
    """The text folded, with the Czech words that health knows replaced. All other words stay."""
    english = list(_ENGLISH)
    return _pattern().sub(lambda found: english[int(str(found.lastgroup)[1:])], fold(text).replace("_", " "))


@cache
def _pattern() -> re.Pattern[str]:
    forms = "|".join(f"(?P<n{number}>{czech})" for number, czech in enumerate(_ENGLISH.values()))
    return re.compile(rf"\b(?:{forms})\b")
