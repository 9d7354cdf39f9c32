"""Reads what a question says of time: the span that it names, and whether it asks for the latest or the first."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from diary.dates import other_languages, subjects
from diary.dates.ranges import named
from diary.dates.rules import Span
from diary.dates.vocabulary import MONTHS
from diary.words import fold

RECENT_DAYS = 30
HEADING_WORDS = 6

_QUOTED = re.compile(r'"[^"]*"')
_AHEAD = re.compile(
    r"\b(?:planned|plans|scheduled|upcoming|will|(?:na)?plan(?:y|u|uj[a-z]+|ovan[a-z]*)|bud[ue](?:me)?|ceka"
    r"|(?:pu|po)?je?d(?:u|eme))\b"
)
_BEHIND = re.compile(r"\b(?:did|was|were|had|(?:by|me)l[aoiy]?)\b")
# In a search these are no sign of the future: "I need to see the entries from March", "kolik mám migrén v lednu".
_INTENDED = re.compile(
    r"\b(?:(?:have|has|got|needs?|wants?) to(?! (?:know|find|remember|recall)\b)|must|should|due|deadline"
    r"|(?:am|is|are|\w+['’](?:m|re)) (?:going|flying|leaving)|\w+['’]ll"
    r"|musi(?:m|me)?|potrebuj[iu]|chci|chceme|chystam|jde|jede|letim|letime)\b"
    # "V pondělí mám zubaře" is to come, but "od pondělí mám rýmu" has begun.
    r"|^(?!.*\bod\b).*\b(?:ma|mam|mame)\b"
)
_PAST = re.compile(rf"{_BEHIND.pattern}|\b(?:happened|went|remember|jsem|jsme|stalo|delo)\b")
_TWO_NUMBERS = re.compile(r"(?:between|from|od|mezi) [0-9]{4}\D+[0-9]{4}")
# In the patterns of a clause, § stands for the time that it names.
_CLAUSE_END = re.compile(r"(?<=\?)|[,;:!]|(?<![0-9])\. | (?:[-–—]|but|because|and i|ale|protoze) ")
_LOOK_BACK = re.compile(
    r"\b(?:look(?:ing)? back|think(?:ing)? back|reminisc\w+|remember when|recap|summari[sz]e"
    r"|(?:za)?vzpominat|vzpominas|vypravej|ohlednout|ohlednuti|shrn(?:out|i)?)\b"
)
_WRITINGS = (
    r"\b(?:entry|entries|notes|diary|journal|memories|anything|zapis\w*|denik\w*|vzpomink\w+)"
    r"(?: (?:about|on|o) .{1,60})? (?:(?:from|for|ze?) )?§"
)
# These ask about a time that is surely past. Of a bare month they may as well ask what is to come.
_TELL = re.compile(
    r"\b(?:(?:tell(?: me| us)?|talk|write|know|hear|what) (?:\w+ )?about|remind me (?:of|what)|show me|describe"
    r"|summary of|(?:remember|recall)(?! (?:that|to|i|we)\b)|revisit|(?:go|walk me) (?:over|through)"
    rf"|pamatujes|ukaz|(?:rekni|povez|mluvit|promluvit|povidat|psat|napsat) (?:\w+ ){{0,2}}o)\b.{{0,80}}§"
    rf"|{_WRITINGS}"
)
_DECLINED = re.compile(
    r"\b(?:(?:don'?t|not|never|stop)(?: \w+){0,2} (?:talk|tell|show|remind|mention|bring|look|hear|go over)(?:ing)?"
    r"|(?:don'?t|not) (?:want|wanna)|rather not|no need|(?:to|rather|let's) forget"
    r"|leave out|avoid|^(?:please )?(?:skip|no|not|nothing|nic)"
    r"|ne o|nechci|nepripominej|neukazuj|nemluv\w*|zapomenout)\b"
)
# The time is a yardstick, or only tells which thing is meant: "slower than last year", "a wine from 2010".
_IN_PASSING = re.compile(
    r"(?:\w (?<!'d )(?<!would )like|\b(?:than|same|jako|nez))\b.{0,80}§|\w (?:from|for|since|ze?|od) §"
)
_LEAD_IN = re.compile(rf"na (?=(?:{'|'.join(MONTHS)})$)|(?:from|since|od) (?!.* (?:to|until|till|through|do) )")
_DID = r"(?:did|was|were|had|went|said|told|came|gave|took|got|met|saw|ate|made|wrote|felt|\w+[^\We]ed)"
_ABOUT_THE_PAST = re.compile(
    r"(?:^(?:(?:(?:\w+ )?§|and|so|a|tak) )?|\b(?:know|me|you|remember|recall|about|out|see|vedet|mi|pripomenout) )(?:"
    rf"(?:who|what) {_DID}|(?:what|where|how|who) (?:i|we) {_DID}"
    r"|(?:who|what|which|where|when|why|how)(?: (?!(?:i|we|s?he|they|it|if|is|are|do|does|about|a)\b)\w+){0,2}"
    r" (?:did|was|were|(?:have|has) \w+ (?:done|been|had|\w+[^\We]ed))"
    r"|(?:(?:[sokv]|na|u) )?(?:co|cem|kdo|koho|komu|kym|kde|kdy|kam|proc|jak\w{0,3}|kolik\w*|kter\w+) (?:\S+ ){0,3}?"
    r"(?:js(?:em|me|i) (?:\S+ ){0,4}?\w+l|byl|mel|stal|del|delal|probehl|probihal|dopadl|rekl|rikal)[aoiy]?"
    r"|kdo (?:(?:mi|me|nam|nas|se|§) )*\w+l)\b"
    r"|^(?:did|was (?:i|it|there)|were (?:we|there))\b|^\w+l[aoiy]? js(?:em|me)\b.*\?"
)
# These make a sentence of a heading such as "our holiday in 2019".
_STATED = re.compile(
    rf"\b(?:i(?! v)|me|we|you|s?he|they|it|is|are|has|have|been|needs?|wants?|keeps?|not|{_DID}"
    r"|bought|sold|left|lost|broke|quit|ich|wir|meine?|\w+n't|jsem|jsme|je|jsou|chce|\w+(?:uj[iu]|ujeme))\b"
)
_CZECH_TIME = re.compile(r"\b(?:ve?|o|na|pred|\w*loni|(?:lonsk|minul)\w+)\b")
_CZECH_VERB = re.compile(r"\w[aeiy]l[aoiy]?\b")
_ARRANGED = re.compile(
    r"\b(?:for|to|by|until|na) §"
    r"|\b(?:book(?:ed)?|plan(?:ning)?|(?:re)?schedule|postponed?|hoping|thinking|supposed|going to|would|could"
    r"|bych(?:om)?|mel[aoiy]? (?:jit|jet|byt)|objedna\w+|(?:za)?rezerv\w+|preloz\w+|domluv\w+)\b"
)
_RECENTLY = re.compile(
    r"\b(?:(?<!most )recent(?:ly)?|lately|these days|the other day|nedavn[a-z]+|onehdy|tuhle(?= jsem)"
    r"|v poslednich dnech|v posledni dobe|posledni dobou)\b"
)
_OF_THE_DIARY = r"(?:(?:diary )?entry|mention|zmink[au]|zapis(?:ek)?|zaznam)(?= (?:about|of|on|mentioning|o)\b|\W*$)"
# "My first wife" and "první pomoc" are no first occasion.
_NO_OCCASION = (
    r"(?! (?:wife|husband|marriage|(?:boy|girl)friend|aid|name|floor|grade"
    r"|zen(?:a|u|ou|e)|manzel\w*|muz\w{0,2}|pritel\w*|pomoci?|patr[oae]|trid\w+)\b)"
)
# The group is the words that ask for the order. The rest of a match is what they need beside them to mean it.
_ORDERS = {
    "newest": (
        rf"\b((?:last|latest|newest|posledni|nejnovejsi) {_OF_THE_DIARY})",
        r"\b(latest|newest|most recent(?:ly)?|last time|naposledy?|nejnovejsi[a-z]*)\b",
        r"\bwhen (?:did|was|were|have) (?:i|we|my|our|the|\w+) (last)\b(?! (?:day|night|name)\b)",
        r"\b(?:i|we) (last)\b",
        r"^(?:my |our |the |muj |moje |nase )?(last|posledni)\b(?! (?:day|night|name|week|month|den|noc|tyden)\b)",
        r"\b(?:kdy|jak[aey]) (?:\w+ ){0,4}?(posledni)\b(?! den\b)",
    ),
    # Only where the date is what is asked for: "what did I cook for the first time" is not about the oldest meal.
    "oldest": (
        rf"\b((?:first|earliest|oldest|prvni|nejstarsi) {_OF_THE_DIARY})",
        r"(?:^|\b(?:my|our|the) )(earliest)\b",
        r"(?:^(?:the )?|\b(?:when|kdy)\b.{0,80}?\b)(first time|poprve|prvne)\b",
        rf"\bwhen (?:did|was|were) \w+ (first)\b{_NO_OCCASION}",
        rf"\bkdy (?:\w+ ){{0,4}}?(prvni)\b{_NO_OCCASION}",
    ),
}


@dataclass(frozen=True)
class Question:
    text: str
    """As it was asked, without the words that ask for an order."""
    span: Span | None
    order: Literal["newest", "oldest"] | None


def read_question(question: str, today: date, *, said: bool = False) -> Question:
    """Find the span and the order. What is `said` in a conversation, and not searched for, is more often a plan."""
    text = _plain(question)
    planned = _AHEAD.search(text) and not _BEHIND.search(text)
    intended = said and _INTENDED.search(text) and not _PAST.search(text)
    span = named(text, today, ahead=bool(planned or intended))
    if said and (planned or intended) and (past := named(text, today, ahead=False)) and _asks_back(text, past):
        span = past
    other = other_languages.named(text, today)
    if other and (not span or (span.phrase in other.phrase and span.phrase != other.phrase)):
        span = other
    if not span and (recently := _RECENTLY.search(text) or other_languages.recently(text)):
        span = Span(today - timedelta(RECENT_DAYS), today, recently[0], vague=True)
    rest = text.replace(span.phrase, "|") if span else text
    newest, oldest = ([found[1] for form in forms if (found := re.search(form, rest))] for forms in _ORDERS.values())
    if not newest and not oldest and (asked := other_languages.order(question, rest)):
        return Question(_without(question, asked[1].split()), span, asked[0])
    if bool(newest) == bool(oldest):
        return Question(question, span, None)
    return Question(_without(question, (newest or oldest)[0].split()), span, "newest" if newest else "oldest")


def looks_back(question: str, span: Span, today: date) -> bool:
    """Whether the question asks about the span as a past time. To mention it is not enough: "a bike like in 2010"."""
    text = _plain(question)
    clause = _clause(text, span)
    asked = _ABOUT_THE_PAST.search(clause)
    if _DECLINED.search(clause) or (_IN_PASSING.search(clause) and not (asked or re.search(_WRITINGS, clause))):
        return False
    if _asks_back(text, span):
        return True
    if span.last < today and other_languages.named(text, today) and other_languages.asks_back(clause):
        return True
    coming = named(text, today, ahead=True)
    if not coming or coming.last >= today or _TWO_NUMBERS.fullmatch(span.phrase):
        return False
    return bool(asked or _TELL.search(clause)) or (coming == span and _is_heading(text, span))


def subject(question: str, span: Span) -> str:
    """Return the folded words that may name a subject outside the writer's life. Empty if it is plainly theirs."""
    text = _plain(question)
    clause = _clause(text, span)
    if subjects.is_own(clause):
        return ""
    # The subject may stand before the clause: "the World Cup: what happened in 2022?"
    before = (
        each for each in _CLAUSE_END.split(text.partition(span.phrase)[0])[:-1] if not subjects.is_own(each.strip())
    )
    return subjects.rest(" | ".join([*before, clause, *_QUOTED.findall(fold(question))]))


def spellings(span: Span) -> list[str]:
    """List the folded words by which a text may name a span of one day or one year: "12th of april", "2019"."""
    day = span.first
    if span.last != day:
        return [str(day.year)] if (day, span.last) == (date(day.year, 1, 1), date(day.year, 12, 31)) else []
    ending = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    forms = ("{0} {1}", "{0} {1}{2}", "{1} {0}", "{1}{2} {0}", "{1}{2} of {0}")
    return [form.format(name, day.day, ending) for name in MONTHS if MONTHS[name] == day.month for form in forms]


def _asks_back(text: str, span: Span) -> bool:
    """Whether the clause with the span asks about the past. A past tense alone tells nothing: "it was moved to May"."""
    clause = _clause(text, span)
    if request := _LOOK_BACK.search(clause):
        return not _AHEAD.search(clause) and "§" in clause[request.end() :]
    if not (asked := _ABOUT_THE_PAST.search(clause)):
        return False
    return not any(form.search(clause[asked.start() :]) for form in (_AHEAD, _INTENDED, _ARRANGED))


def _is_heading(text: str, span: Span) -> bool:
    """Whether the text is a few words that name a subject and its time, and say nothing of them."""
    marked = text.replace(span.phrase, "§").rstrip("?.!")
    if len(marked.split()) > HEADING_WORDS or _CLAUSE_END.search(marked.replace("§,", "§").replace(", §", " §")):
        return False
    czech_verb = _CZECH_TIME.search(span.phrase) and _CZECH_VERB.search(marked)
    return not (czech_verb or any(form.search(marked) for form in (_STATED, _INTENDED, _AHEAD)))


def _clause(text: str, span: Span) -> str:
    """Return the clause that names the span, with § in the span's place. A preposition that matters stays."""
    lead_in = _LEAD_IN.match(span.phrase)
    mark = f"{lead_in[0]}§" if lead_in else "§"
    marked = re.sub(rf"^{mark},", mark, text.replace("§", " ").replace(span.phrase, mark, 1))
    return next((each.strip() for each in _CLAUSE_END.split(marked) if "§" in each), "")


def _plain(question: str) -> str:
    """Fold the question. Words in quotation marks are text to find, not times."""
    return " ".join(_QUOTED.sub(" | ", fold(question)).split())


def _without(question: str, phrase: list[str]) -> str:
    """Cut the first use of a folded phrase from the question as it was typed."""
    words = list(re.finditer(rf"{_QUOTED.pattern}|[\w\u0300-\u036f]+", question))
    folded = [fold(word[0]) for word in words]
    for at, word in enumerate(words):
        if folded[at : at + len(phrase)] == phrase:
            return (question[: word.start()].rstrip() + question[words[at + len(phrase) - 1].end() :]).strip()
    return question
