"""What a memory is found by without a model: its words and topics, and the keys that bring rival rules together."""

import hashlib
import re
from functools import cache
from itertools import pairwise

from sqlalchemy import Connection

from diary.memory.capture import agreement
from diary.memory.language.vocabulary import subjects
from diary.search import languages, terms
from diary.store.database import driver

MOST_WORDS = 120
# No word starts with these.
TOPIC, _STANCE, _WORDING = "@", "~", "="

# In nearly every rule or request, so they say nothing of what one is about.
_FILLER = languages.STOP_WORDS | frozenset(
    """add always avoid change code create every file files find fix get give going help instead keep know let like
    look make need never new now ok okay one please prefer project put rather really remember repo repository run see
    set show something stop sure take tell thank thanks thing things think try use used uses using want way work write
    ahead continue dont proceed yeah yep yes yourself
    ano chci jo misto nepouzivej nikdy pouzij pouzivej prosim pridej tady ten to udelej vzdy vzdycky""".split()
)
_GENERAL = """
    account action answer app application block body branch bug button call case check class client column component
    config content copy data date day default delete description detail directory early edit empty end error event
    example export feature field first folder form format function global group handle header id image import input
    item key large last left level light limit line link list load local log long main message method mode model
    module name next note number object open option order output page parameter part path print project read remove
    reply report request response result return right row rule save screen script send server service setting short
    simple single size small source start state status step string style summary support system table task text time
    title type update user value variable version view word
    commit doc explain git go happen pr push session talk test
    chyba data funkce hodnota jmeno nazev odpoved pridat radek seznam soubor stranka text uzivatel zprava
"""
_ADDRESS = re.compile(r"https?://\S+")


def of_words(text: str) -> list[str]:
    """Return a text's stems, in order and once each. Scripts without spaces give pairs of characters."""
    words = terms.words(_ADDRESS.sub(" ", text))
    found = [languages.stem(word) for word in words if 1 < len(word) <= 40 and word not in _FILLER]
    found += [a + b for a, b in pairwise(words) if len(a + b) == 2 and min(a, b) >= "\u0e00"]
    return list(dict.fromkeys(found))[:MOST_WORDS]


@cache
def general() -> frozenset[str]:
    """Return the stems of words that come up in work of every kind."""
    return frozenset(map(languages.stem, _GENERAL.split()))


def of_topics(text: str) -> list[str]:
    return [TOPIC + topic for topic in sorted(subjects(text))]


def of_wording(text: str) -> str:
    """Hash a text, ignoring its spacing, a last full stop and the case of its first letter."""
    plain = " ".join(text.split()).rstrip(".!")
    return _WORDING + hashlib.sha256((plain[:1].lower() + plain[1:]).encode()).hexdigest()[:16]


def of_stance(text: str) -> list[str]:
    return [_STANCE + key for key in agreement.keys(text)]


def put(conn: Connection, memory_id: int, text: str, tags: str, *, is_rule: bool) -> None:
    about = f"{tags} {text}"
    found = {*of_words(about), *of_topics(about), of_wording(text), *(of_stance(text) if is_rule else ())}
    db = driver(conn)
    db.execute("DELETE FROM memory_cues WHERE memory_id = ?", (memory_id,))
    db.executemany("INSERT INTO memory_cues (cue, memory_id) VALUES (?, ?)", [(cue, memory_id) for cue in found])
