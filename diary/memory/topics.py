"""What a project has been about: the tags, names and distinctive phrases that its memories and sessions share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import groupby

from sqlalchemy import Connection, func, select, true

from diary import limits
from diary.access import activity
from diary.access.caller import Caller, visible
from diary.home import Home
from diary.journal import entry
from diary.memory import cues, drafts, graph, search
from diary.memory.language.czech import CZECH
from diary.memory.language.english import ENGLISH
from diary.memory.record import ACTIVE, Memory
from diary.memory.search import Selection
from diary.store.tables import AGENT, PERSON, memories, transcript_messages
from diary.words import fold

LONGEST = 3

_CODE = re.compile(r"`[^`\n]*`|<[^<>\n]*>|(?<![^\s`])[^\s`/_]*+[/_]\S*|\b\w++\.\w+|^(?:Reasons|Alternatives):", re.M)
_TOKEN = re.compile(r"\w+(?:[-'’]\w+)*|\n|\S")
_DETERMINERS = frozenset("the a an each every our your its their per one other".split())
# Frequent in any account of work, whatever it is about.
_PLAIN = frozenset(
    """able actual another anything approach bad behavior behaviour best better bit broken cause command comment
    continue correct couple current currently different done else entirely everything exact existing fact fail far
    feedback fine first following full good got great idea implementation instead issue last latest little logic
    lot made many maybe moment multiple next old original part per place plan point possible previous problem
    proper question ready real reason relevant rest second seem since specific still stuff three thus today two
    unless via whole within without wrong yet""".split()
)

MOST_TOPICS, MOST_RELATED, MOST_IDS = 24, 3, 5
MESSAGE_CHARS = 600
# The fewest sources for each depth. A past session counts as one source.
DEPTHS = {"deep": 5, "medium": 2, "shallow": 1}


@dataclass(frozen=True)
class Phrase:
    key: str
    """The stems of its words."""
    label: str
    is_noun: bool
    """Whether it is written like the name of a thing: after an article, or with a capital inside a sentence."""


@dataclass(frozen=True)
class Excerpt:
    """The start of a message of past work."""

    id: int
    session: int
    at: datetime
    text: str


@dataclass
class Sources:
    """The memories and sessions that have a topic, newest first."""

    memories: dict[int, Memory] = field(default_factory=dict)
    sessions: dict[int, Excerpt] = field(default_factory=dict)
    """Each with its last message on it."""

    def as_json(self) -> dict[str, object]:
        memories = [memory.as_json() for memory in self.memories.values()]
        return {"memories": memories, "past_work": [said.id for said in self.sessions.values()]}

    def members(self) -> set[int]:
        return {*self.memories, *(-session for session in self.sessions)}


@dataclass
class _Candidate:
    sources: Sources = field(default_factory=Sources)
    labels: Counter[str] = field(default_factory=Counter)
    named: str = ""
    """Its label as a tag, or as a name from the graph."""
    as_noun: set[int] = field(default_factory=set)
    """The sources that write it like the name of a thing."""

    @property
    def label(self) -> str:
        """The usual spelling, with a capital only if that is always there."""
        usual = self.labels.most_common(1)[0][0]
        return self.named or (usual.lower() if any(label.islower() for label in self.labels) else usual)


@dataclass(frozen=True)
class Topic:
    label: str
    memories: int
    sessions: int
    last: datetime
    related: tuple[str, ...]
    ids: tuple[int, ...]
    """Its newest memories."""

    @property
    def weight(self) -> int:
        return self.memories + self.sessions

    @property
    def depth(self) -> str:
        return next(name for name, least in DEPTHS.items() if self.weight >= least)


@dataclass(frozen=True)
class TopicMap:
    topics: list[Topic]
    """The most frequent first."""
    memories: int
    sessions: int

    def as_json(self) -> dict[str, object]:
        topics = [vars(topic) | {"last": topic.last.isoformat(), "depth": topic.depth} for topic in self.topics]
        return {"topics": topics, "memories": self.memories, "sessions": self.sessions}


def of(home: Home, caller: Caller, workspace: str | None, scope: str | None = None) -> TopicMap:
    own, said = _read(home, caller, workspace, scope)
    candidates = _candidates(own, said)
    members = _chosen(candidates)
    topics = []
    for key, mine in sorted(members.items(), key=lambda item: -len(item[1])):
        near = {other: len(mine & theirs) / len(mine | theirs) for other, theirs in members.items() if other != key}
        related = sorted(filter(near.__getitem__, near), key=lambda other: -near[other])[:MOST_RELATED]
        having, sessions = candidates[key].sources.memories, candidates[key].sources.sessions
        last = max([*(one.created_at for one in having.values()), *(one.at for one in sessions.values())])
        beside = tuple(candidates[other].label for other in related)
        topics.append(Topic(candidates[key].label, len(having), len(sessions), last, beside, tuple(having)[:MOST_IDS]))
    return TopicMap(topics, len(own), len({excerpt.session for excerpt in said}))


def sources_of(home: Home, caller: Caller, workspace: str | None, label: str, scope: str | None = None) -> Sources:
    """Return the memories and sessions that the map counts for a topic."""
    limits.check_query(label)
    return _candidates(*_read(home, caller, workspace, scope))[_key(label)].sources


@lru_cache(maxsize=2048)
def _phrases(text: str) -> tuple[Phrase, ...]:
    """Find the phrases that could name a topic: up to three content words, not all of them common to all software."""
    tokens = _TOKEN.findall(_CODE.sub(" . ", text))
    found: list[Phrase] = []
    for telling, places in groupby(range(len(tokens)), lambda at: bool(_stem(tokens[at]))):
        if telling:
            run = list(places)
            found += _phrases_in([tokens[at] for at in run], tokens[run[0] - 1] if run[0] else ".")
    return tuple(found)


@lru_cache(maxsize=2**15)
def _stem(word: str) -> str:
    """Stem a word. Empty for one that cannot be part of a topic."""
    plain = fold(word)
    if not (3 <= len(plain) <= 30 and plain.replace("-", "").isalpha()) or plain.endswith("ly"):
        return ""
    if {plain, plain.removesuffix("s")} & _PLAIN:
        return ""
    if any(plain in words for language in (ENGLISH, CZECH) for words in (language.common, language.light)):
        return ""
    if plain in ENGLISH.finite or plain in CZECH.finite or plain in CZECH.verbs:
        return ""
    return " ".join(cues.of_words(plain))


def _phrases_in(run: list[str], before: str) -> Iterator[Phrase]:
    # An order's verb is no part of what it is about.
    if before.lower() not in _DETERMINERS and run[0].lower() in ENGLISH.verbs and run[1:]:
        before, run = run[0], run[1:]
    for start in range(len(run)):
        for stop in range(start + 1, min(start + LONGEST, len(run)) + 1):
            words = run[start:stop]
            if words[-1].endswith("ed") or all(map(_is_general, words)):
                continue
            after_article = before.lower() in _DETERMINERS and stop == len(run)
            capital = words[0][0].isupper() and (start > 0 or before.isalpha())
            yield Phrase(" ".join(map(_stem, words)), " ".join(words), after_article or capital)


def _is_general(word: str) -> bool:
    plain = word.lower()
    return _stem(word) in cues.general() or not ENGLISH.verbs.isdisjoint((plain, plain[:-1], plain.removesuffix("es")))


def _read(home: Home, caller: Caller, workspace: str | None, scope: str | None) -> tuple[list[Memory], list[Excerpt]]:
    """Load the newest memories and messages. Global rules are left out: they are not what a project is about."""
    with home.db.read() as conn:
        among = search.condition(conn, caller, Selection(workspace, status=ACTIVE, scope=scope), home.now())
        own = search.newest(conn, among, true() if workspace == drafts.EVERY else memories.c.workspace == workspace)
        said = _latest_messages(conn, caller, workspace, scope)
    activity.read("memory", *(memory.id for memory in own))
    activity.read("transcript", *(excerpt.id for excerpt in said))
    return own, said


def _latest_messages(conn: Connection, caller: Caller, workspace: str | None, scope: str | None) -> list[Excerpt]:
    message = transcript_messages.c
    latest = select(message.id, message.session_id, message.at, func.substr(message.text, 1, MESSAGE_CHARS)).where(
        visible(caller, transcript_messages, scope), message.speaker.in_((PERSON, AGENT))
    )
    if workspace != drafts.EVERY:
        latest = latest.where(message.workspace == workspace).order_by(message.at.desc())
    return [Excerpt(*row) for row in conn.execute(latest.order_by(message.id.desc()).limit(search.READ))]


def _candidates(own: list[Memory], said: list[Excerpt]) -> dict[str, _Candidate]:
    found: dict[str, _Candidate] = defaultdict(_Candidate)

    def note(member: int, text: str, tagged: str = "") -> Iterator[Sources]:
        for key, label in _names(text, tagged):
            found[key].labels[label] += 1
            # A file that comes up in one conversation is no topic yet.
            if member > 0 or found[key].as_noun - {member}:
                found[key].named = found[key].named or label
            found[key].as_noun.add(member)
            yield found[key].sources
        for phrase in _phrases(text):
            candidate = found[phrase.key]
            candidate.labels[phrase.label] += 1
            if phrase.is_noun:
                candidate.as_noun.add(member)
            yield candidate.sources

    for memory in own:
        for sources in note(memory.id, memory.text[: graph.READ_CHARS], memory.tags):
            sources.memories[memory.id] = memory
    for excerpt in said:
        for sources in note(-excerpt.session, excerpt.text):
            sources.sessions.setdefault(excerpt.session, excerpt)
    return found


def _chosen(candidates: dict[str, _Candidate]) -> dict[str, set[int]]:
    """Choose the best topics with their members, without those that only repeat a part of a better one."""
    scores = {key: score for key, candidate in candidates.items() if (score := _score(key, candidate))}
    chosen: dict[str, set[int]] = {}
    for key in sorted(scores, key=lambda key: (-scores[key], -len(key), key)):
        words, members = set(key.split()), candidates[key].sources.members()
        overlapping = (theirs for other, theirs in chosen.items() if not words.isdisjoint(other.split()))
        if not any(len(members & theirs) > 0.7 * len(members | theirs) for theirs in overlapping):
            chosen[key] = members
        if len(chosen) == MOST_TOPICS:
            break
    return chosen


def _score(key: str, candidate: _Candidate) -> float:
    """Score a candidate, with zero for what is no topic. A phrase counts for more than a word.

    A lone word must be in use as a noun, or be in three memories, which have less small talk than messages.
    """
    count = len(candidate.sources.memories) + len(candidate.sources.sessions)
    if candidate.named or (" " in key and count >= 2):
        return count
    is_noun = len(candidate.as_noun) >= max(2, count / 3)
    return count / 3 if is_noun or len(candidate.sources.memories) >= 3 else 0


@lru_cache(maxsize=2048)
def _names(text: str, tagged: str) -> tuple[tuple[str, str], ...]:
    labels = (*entry.split(tagged), *(name.label for name in graph.names(text)))
    return tuple((_key(label), label) for label in labels)


def _key(label: str) -> str:
    """Reduce a label to what its forms have in common."""
    stems = [_stem(word) for word in label.split()]
    return " ".join(stems) if all(stems) else fold(label.strip())
