"""Reads whose past a question asks about: "where was I in 2022" is the writer's, "who won in 2022" is not.

The patterns are for folded text, in which § stands for the time.
"""

import re

# The writer is in these as the one who asks, and not as the subject: "tell me who won", "I'd like to know who won".
_REQUEST = re.compile(
    r"\b(?:(?:(?:do|can|could|may) )?(?:i|we)(?:['’]\w+)? (?:[\w'’]+ ){0,3}?"
    r"(?:know|wonder(?:ing)?|ask|talk|write|hear|learn|remember|recall|forgot|curious|look back|think back)"
    r"|(?:tell|show|remind|give|walk|help|let|for) (?:me|us)"
    r"|(?:rekn|reknet|povez|povezt|ukaz|vypravej|pripomen|rict|shrn|najd|napis|porad)[ie]? (?:mi|nam)"
    r"|(?:muzes|muzete|mohl bys) (?:mi|nam)|zajima(?:lo by)? me|(?:chtela?|zapomnela?) jsem"
    r"|erzahle? mir|(?:porozpravaj|opowiedz) mi|raconte.moi|(?:cuenta|habla)me|расскажи мне)\b"
)
# "I" needs a verb or a question word beside it, since it is also Czech for "and". "US" is a country.
_FIRST_PERSON = re.compile(
    r"\b(?:(?:did|do|was|am|have|had|what|where|when|who|why|how|that|times?) i|^i|i (?:was|had|did|went|got|\w+ed)"
    r"|me|my|myself|we|our|(?:with|to|visited) us|ja|jsem|jsme|mi|mne|mnou|nam|nami|(?<!\bu )nas|nas(?:e|i|eho|em|ich)"
    r"|muj|moj[ei]\w{0,2}|meho|memu|mem|mou|mym|mych|sv(?:uj|oj[ei]|em|ou|ych)"
    r"|som|sme|mnie|\w{2,}[aeiy][lł][ae]m(?= §)|by[lł][ae]m|\w+l[iy]smy|ich|wir|mich|mir|uns|(?:mein|unser)\w{0,2}"
    r"|ai-je|j'ai|j'etais|etais-je|nous|mon|mes|notre|yo|hice|hicimos|fui|fuimos|estuve|estuvimos"
    r"|я|мы|меня|мне|нас|мо[иея]|наш\w{0,2})\b"
)
_DIARY = re.compile(r"\b(?:entry|entries|diary|journal|memories|zapis(?:ek|k\w+|y)?|denik\w*|denic\w+|vzpomink\w+)\b")
# Not those of somebody else: "the king's mother", "the father of the atom bomb".
_KIN = re.compile(
    r"(?<!['’]s )(?<!\bthe )(?<!\bhis )(?<!\bher )(?<!\bbig )(?<!\bjeho )(?<!\bjeji )"
    r"\b(?:m[ou]m(?:my)?|dad(?:dy)?|mother|father|parents|sister|brother|grand(?:ma|pa|dad|mother|father)|granny"
    r"|wife|husband|daughter|aunt|uncle|mam(?:a|u|ou|[ic]n?[kc]\w+|[kc]\w+)|tat(?:a|u|ou|ovi|i?n?k\w+|inek)"
    r"|babic[kc]\w+|ded(?:a|u|ou|ovi|ec\w+)|segr\w+|brach\w+|sestr(?:a|u|e|ou)|bratr(?:a|em|ovi)?|rodic(?:e|i|um)"
    r"|dcer\w+|syn(?:a|em|ovi)?|manzel(?:a|em|ovi|k\w+|ce)?|tet(?:a|u|e|ou)|strejd\w+)\b(?! of\b)"
)
_TRIP = re.compile(r"\b(?:trip|holiday|vacation|dovolen\w+|vylet\w*) (?:to|in|do|ve?|na) \w+")
# With no other word to say whose they are, these are the writer's: "the wedding", but not "the royal wedding".
_OCCASIONS = (
    r"wedding|funeral|birthday|christmas|holidays?|vacation|trips?|work|family|health|notes"
    r"|svatb\w+|pohr(?:eb|b\w+)|narozenin\w*|vanoc\w+|dovolen\w+|prazdnin\w*|vylet\w*|prac[ei]|rodin\w+"
    r"|urlaub|hochzeit|dovolenk\w+|wakacj\w+|vacances|vacaciones|отпуск\w*"
)
_ASKING = (
    r"remember|recall|reminisc\w+|look(?:ing)?|think(?:ing)?|revisit|describe|know|hear|want|find|time|else|main|big"
    r"|(?:za)?vzpomin\w+|pamatujes|vypravej|rekni|povez|pripomen\w*|ohlednout|ohlednuti|shrnout|vedet|chci|chtela?"
    r"|(?:pro)?mluvit|povidat|probehl\w?|probihal\w?|dopadl\w?|udalo|odehralo|vse|zajimaveho|duleziteho|zivot\w*"
    r"|dialo|bol[aoi]?|porozpravaj|dzia[lł]o|sta[lł]o|wydarzy[lł]o|opowiedz|passiert|geschah|passe|raconte|paso"
    r"|было|случилось|произошло|происходило|расскажи"
)
_NO_SUBJECT = re.compile(rf"\b(?:{_OCCASIONS}|{_ASKING})\b")


def is_own(clause: str) -> bool:
    """Whether the clause speaks of the writer, their diary or their kin."""
    asked = _REQUEST.sub("|", clause)
    return any(form.search(asked) for form in (_FIRST_PERSON, _DIARY, _KIN))


def rest(clause: str) -> str:
    """Cut the words that only ask, or that name an occasion of any life. A subject is in what is left, or nowhere."""
    return _NO_SUBJECT.sub("|", _TRIP.sub("|", _REQUEST.sub("|", clause)))
