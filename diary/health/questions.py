"""Takes a health question apart: its time, order, numbers and negations, and the words that are left."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from diary.dates.arguments import is_last_night, parse_span
from diary.dates.questions import Question, read_question
from diary.dates.rules import Span
from diary.errors import BadInput
from diary.health import bounds
from diary.health.bounds import NUMBER
from diary.health.rollup import By
from diary.health.vocabulary import in_english
from diary.words import fold

_BY: dict[By, str] = {
    "week": r"\b((by|per|each) week|(days|times) a week|weekly|po t[yý]dnech)\b",
    "month": r"\b((by|per|each|which) month|(days|times) a month|monthly|kter\w+ m[eě]s[ií]ci?|"
    r"po m[eě]s[ií]c[ií]ch|m[eě]s[ií][cč]n[eě]|"
    r"dn[iíuů] (v m[eě]s[ií]ci|za m[eě]s[ií]c))\b",
}
_NEGATION = (
    r"\b(?:not|no|never|without|except|excluding|other than|apart from|free(?: of| from)?|[a-z]+n't|didnt|cannot|"
    r"beze?|krome|mimo|nikdy|ani|zadn\w+|ne|neni|nemam|neberu|nepiju|nespim|neboli|"
    r"ne(?!del|ur|gativ|pal\b)[a-z]*[aehisuy]l[aoiy]?)\b"
)
# "Ten" and "pet" are also words of the other language, and count only where a number is expected.
_STRAY_NUMBER = (
    rf"(?<![\w.,])(?!ten\b|pet\b|one[- ]side)(?:[0-9]+(?:[.,:/][0-9]+)*[a-z]*|{NUMBER})|"
    r"\b(?:twice|half|pul|second|third|druh[aeouy]+|treti|(?:thir|four|fif|six|seven|eigh|nine)(?:teen|ty)|forty|"
    r"hundred|thousand|\w+nacti?|ctyriceti?|\w+desati?|sto|tisic|(?:dva|tri|ctyri|pet)krat)\b"
)
# "How long since", "jak dlouho jsem neměla": the negation there only asks for the latest.
_SINCE = (
    r"\b(?:how (?:long|many (?:days|weeks|months)) (?:ago|(?:(?:has it|is it) (?:been )?)?since)\b|"
    r"(?:days|time) since\b|how long without\b|"
    r"how (?:long|many days) have i (?:been|gone) (?:without|free of|(?=\w+.free\b))|how long have i not\b|"
    r"jak dlouho (?:(?:uz|jsem|me|si) )*(?:bez\b|ne(?=mel|mam|bol|bral|vzal|pil))|"
    r"kolik dn[iu] (?:uz )?jsem (?:uz )?bez\b|(?:jak dlouho|kolik dn[iu]) (?:(?:je|to|uz|uplynulo|ubehlo) )*od\b|"
    r"pred (?:jak dlouhou dobou|kolika dny)\b|jak je to dlouho\b|jak davno\b)"
)
_LAST_BUT_ONE = (
    r"\b(?:(?:second|2nd|next)[- ](?:to[- ](?:the )?)?last|(?:second|2nd)[- ](?:latest|most recent)|last but one|"
    r"penultimate|p[rř]edposledn[ií]\w*)|"
    r"(?:(?<=migraine )|(?<=attack )|(?<=headache )|(?<=period ))before (?:the )?last(?: one)?\W*$"
)
# What leaves out the time that follows it.
_BUT_NOT = (
    r"\b(?:not|(?:is|are|was|were)n['’]?t|without|except|excluding|other than|apart from|aside from|outside|besides|"
    r"but|ne|nikoliv?|nebyl[aoy]?|beze?|krome?|mimo|vyjma|vyjimkou|az(?= na )|jindy nez)"
    r"(?: (?:in|on|of|for|during|from|the|those|counting|including|ve?|na|za|behem))* "
)
# A year at the end is a time, unless something is compared with it.
_YEAR = r"(?:\bover )?\b(?<!than )(?<!nez )(?<!under )(?<!below )(?<!above )(?<!pod )(?<!nad )(20[0-9]{2})\W*$"
_SUPERLATIVE = (
    r"(?:worst|best|most|least|fewest|(?:high|low|long|short|strong|mild|heavi|light|sever)est|nej(?!sem|sou)[a-z]+)"
)
_RANK = rf"(?:last|latest|first|top|posledni\w*|prvni\w*|{_SUPERLATIVE}(?<!least)(?<!most)(?<!nejmene)(?<!nejvyse))"


@dataclass(frozen=True)
class Asked:
    words: str
    """Folded, without what the other fields hold."""
    span: Span | None = None
    order: str | None = None
    by: By | None = None
    wanted: int | None = None
    """How many to list, as in "the last three"."""
    but_one: bool = False
    """The one before the last is asked for."""

    @property
    def superlative(self) -> bool:
        return bool(self.wanted and not self.order) or re.search(rf"\b{_SUPERLATIVE}\b", self.words) is not None


def read(question: str, now: datetime) -> Asked:
    by: By | None = None
    for unit, pattern in _BY.items():
        question, said_so = re.subn(pattern, " ", question, flags=re.IGNORECASE)
        by = by or (unit if said_so else None)
    question, but_one = re.subn(_LAST_BUT_ONE, "last 2", " ".join(question.split()), flags=re.IGNORECASE)
    if not question:
        return Asked("", by=by)
    timed = _time(question, now)
    if timed.span and timed.span.phrase and re.search(_BUT_NOT + re.escape(timed.span.phrase), fold(question)):
        raise BadInput("The query leaves a time out. Ask for the time before it and the time after it, one at a time.")
    words = fold(timed.text).replace(timed.span.phrase, " ") if timed.span else fold(timed.text)
    words, since = re.subn(_SINCE, " ", words)
    if since:
        words = re.sub(r"\bfree\b", " ", words)
    said = in_english(words).split()
    order = timed.order or ("oldest" if "first" in said else "newest" if since or "last" in said else None)
    few = re.search(rf"\b{_RANK} ({NUMBER})|\b({NUMBER}) (?:most|least|{_RANK})\b", fold(question))
    typed = few and (few[1] or few[2])
    # "The last 3 months" is a time, and has left the words.
    left = typed and re.search(rf"\b{typed}\b(?! ?(?:h|hours?|hodin\w*|mg)\b)", words)
    if typed and left and (wanted := bounds.number(typed)) in range(1, 201):
        words = f"{words[: left.start()]} {words[left.end() :]}"
        return Asked(re.sub(r"\btop\b", "most", words), timed.span, order, by, int(wanted), bool(but_one))
    return Asked(words, timed.span, order, by)


def negations(words: str) -> list[str]:
    return re.findall(_NEGATION, words)


def affirmed(words: str) -> str:
    """Return the words without their negations. A negated Czech verb stays, as the verb itself."""
    return re.sub(_NEGATION, lambda found: found[0][2:] if re.fullmatch(r"ne\w{4,}", found[0]) else " ", words)


def numbers(words: str) -> list[str]:
    return re.findall(_STRAY_NUMBER, words)


def _time(question: str, now: datetime) -> Question:
    """Read the time in a question. One that is nothing but a time may have any form that an argument may."""
    asked = read_question(question, now.date())
    if re.fullmatch(r"[\d\s./-]{8,20}", question):
        # Only digits: a date that is ambiguous or does not exist is an error, not words to search for.
        return Question("", parse_span(question, now), None)
    if asked.span and is_last_night(question) and asked.span.first == asked.span.last < now.date():
        # A night is filed under the morning that it ends on.
        return replace(asked, span=replace(asked.span, first=now.date(), last=now.date()))
    if not asked.span:
        with suppress(BadInput):
            return Question("", parse_span(question, now), None)
        year = re.search(_YEAR, fold(question))
        if year and 2000 < int(year[1]) <= now.year:
            return replace(asked, span=replace(parse_span(year[1], now), phrase=year[0]))
    return asked
