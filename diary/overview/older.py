"""Decides which cold entries a context's topic opens, and tells of the others that match without showing a word."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from datetime import date

from diary.access.caller import Caller
from diary.dates import vocabulary
from diary.dates.questions import Question, looks_back, read_question, subject
from diary.dates.rules import Span
from diary.facts import cards
from diary.home import Home
from diary.journal import entry, listing, mentions
from diary.journal.entry import Ages, Entry, Tier
from diary.journal.search import Found
from diary.search import languages, terms
from diary.search.forms import Target
from diary.search.request import Among, Request
from diary.words import counted, fold

MOST_WORDS = 12
# An exact count reads its matches, so a word that more entries have than this is left to the index.
MANY = 100

_GREETINGS = re.compile(
    r"\b(?:good (?:morning|afternoon|evening|night|day)|dobr\w+ (?:rano|den|odpoledne|vecer|noc)"
    r"|jak (?:se (?:mas|mate|vede|dari)|to jde)|nice to \w+ you|thank you|guten? (?:morgen|tag|abend|nacht)"
    r"|happy new year|stastny novy rok|(?:hezk|pekn|krasn)\w+ (?:den|rano|vecer|vikend|nedeli))\b"
)
_QUESTION = re.compile(r"\?|\b(?:who|what|which|when|where|why|how|kdo|co|kdy|kde|proc|kolik|jak\w?|kter\w+)\b")
_SMALL_TALK = frozenset(
    """hi hello hey hiya howdy yo greetings morning afternoon evening night today tonight good great nice fine well ok
    okay yes yeah thanks please bye hope let lets talk chat start back new claude chatgpt
    ahoj cau cus nazdar zdravim diky dekuji dekuju prosim ano dobre dnes dneska""".split()
)
# These say when, or that something is to come, and not what. Months are left out, since some are names.
_OF_TIME = frozenset(
    "ahead coming upcoming next need ceka cekaji musim musime potrebuju potrebuji pristi".split()
).union(vocabulary.WEEKDAYS, vocabulary.DAYS_FROM_TODAY, vocabulary.PARTS_OF_DAY, vocabulary.UNITS, vocabulary.NOW)


def read_topic(home: Home, topic: str, selection: listing.Selection) -> Question:
    """Read a topic. A span opens its cold entries, so it is kept only if the writer's own past is asked about."""
    today = home.now().date()
    read = read_question(topic, today, said=True)
    if not read.span or selection.dated or read.span.first > Ages.at_present(home).cold_before.date():
        return read
    own = _is_asked_about(topic, read.span, today) and not _subject_words(topic, read.span, today)
    return read if own else replace(read, span=None)


def searched(home: Home, caller: Caller, topic: str, selection: listing.Selection) -> listing.Selection:
    """Choose the entries that may relate to a topic: those not cold, or a past span's if the diary knows the subject.

    It knows somebody who has a card, and a subject that has all its words in one entry of the span. In a
    question, one of them must be a name: "who died in 2017?" may be about anybody.
    """
    today, lately = home.now().date(), replace(selection, oldest_tier=Tier.WARM)
    span = read_question(topic, today, said=True).span
    if not span or span.gaps or read_topic(home, topic, selection).span or not _is_asked_about(topic, span, today):
        return lately
    then = replace(lately, since=span.first, until=span.last)
    words = _subject_words(topic, span, today)
    if cards.named_among(cards.everyone(home, caller, selection.scope), " ".join(words)):
        return then
    if _QUESTION.search(fold(topic)) and not any(word.istitle() and not topic.startswith(word) for word in words):
        return lately
    return then if mentions.count(home, caller, [[[Target(word)] for word in words]], then).entries else lately


def hint(home: Home, caller: Caller, wordings: Sequence[str], selection: listing.Selection, found: Found) -> str:
    """Word how many cold entries, besides those `found`, have a keyword of the topic. Empty if none has."""
    # A search with dates has covered every tier.
    if selection.dated or not (words := _keywords(wordings, home.now().date())):
        return ""
    old = Request("", {entry.KIND: Among(selection.scope)}, until=Ages.at_present(home).cold_before.date())
    if not selection.tags.strip() and max(home.search.counts(caller, old, words)) > MANY:
        return "Many older entries match words of the topic. diary_search action=query finds them."
    tags = [[Target(key, "tag")] for key in sorted(entry.keys(entry.checked(selection.tags)))]
    tally = home.search.tally(caller, old, [[[Target(word) for word in words], *tags]], MOST_WORDS * MANY)
    shown = {match.item.id for match in found.matches if isinstance(match.item, Entry)}
    if not tally or not (ids := [each for each in tally.recent if each not in shown]):
        return ""
    # An old entry that is pinned is not cold.
    having = listing.Selection(selection.scope, ids=ids)
    cold = listing.count(home, caller, having) - listing.count(home, caller, replace(having, oldest_tier=Tier.WARM))
    verb, them = ("matches", "it") if cold == 1 else ("match", "them")
    said = f"{counted(cold, 'older entry')} {verb} words of the topic. diary_search action=query finds {them}."
    return said if cold else ""


def _is_asked_about(topic: str, span: Span, today: date) -> bool:
    return span.first > date.min and looks_back(topic, span, today)


def _subject_words(topic: str, span: Span, today: date) -> list[str]:
    """Pick the keywords that the topic does not show to be of the writer's life. Those of another time are none."""
    doubtful = set(terms.words(subject(topic, span))).difference(vocabulary.MONTHS, vocabulary.SEASONS)
    return [word for word in _keywords([topic], today, doubtful) if not word.isdigit()]


def _keywords(wordings: Sequence[str], today: date, among: Container[str] | None = None) -> list[str]:
    """Pick the words that say what a topic is about, which those of a greeting or a time do not."""
    idle = _SMALL_TALK | _OF_TIME | languages.VAGUE_WORDS | languages.STOP_WORDS
    words: dict[str, str] = {}
    for wording in wordings:
        greeting = set(terms.words(" ".join(_GREETINGS.findall(fold(wording)))))
        span = read_question(wording, today).span
        if not (asked := terms.parse(wording, span.phrase if span else "")).about_nothing:
            telling = (term for term in asked.words if term.weight == 1 and len(term.word) > 1)
            words |= {term.word: term.typed for term in telling if term.word not in idle and term.word not in greeting}
    kept = (typed for word, typed in words.items() if among is None or word in among)
    # Of a long topic, the longest words are the likeliest to be rare.
    return sorted(kept, key=len, reverse=True)[:MOST_WORDS]
