"""What a project has been about: the tags, names, fields of work and words that its memories and sessions share."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from sqlalchemy import Connection, func, select, true

from diary.access import activity
from diary.access.caller import Caller, visible
from diary.home import Home
from diary.journal import tags
from diary.memory import cues, drafts, finding
from diary.memory.finding import Selection
from diary.memory.language.czech import CZECH
from diary.memory.language.english import ENGLISH
from diary.memory.language.subjects import subjects
from diary.memory.maps import mentions
from diary.memory.record import ACTIVE
from diary.memory.transcripts.messages import AGENT, PERSON
from diary.store.memory_tables import memories
from diary.store.transcript_tables import transcript_messages
from diary.words import fold

MOST_TOPICS, MOST_RELATED, MOST_IDS = 24, 3, 5
READ_CHARS = 600
DEPTHS = {"deep": 5, "medium": 2, "shallow": 1}

_WORD = re.compile(r"[^\W\d_]{4,30}")
_CODE = re.compile(r"`[^`\n]*`|(?<![^\s`])[^\s`/_]*+[/_]\S*|\b\w++\.\w+|^(?:Reasons|Alternatives):", re.MULTILINE)
# Frequent in any account of work, whatever it is about.
_PLAIN = frozenset(
    """added again already also another built cause caused changed code done each every fixed found four instead issue
    line made many more moved much once only other problem same since still such than three time twice used whole
    works""".split()
)


@dataclass(frozen=True)
class Source:
    id: int
    is_session: bool
    at: datetime
    texts: list[str]
    tags: str = ""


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
    """Global rules apply in a project, but are not what it is about."""
    with home.db.read() as conn:
        among = finding.condition(conn, caller, Selection(workspace, status=ACTIVE, scope=scope), home.now())
        own = finding.newest(conn, among, true() if workspace == drafts.EVERY else memories.c.workspace == workspace)
        sessions = _sessions(conn, caller, workspace, scope)
    activity.read("memory", *(memory.id for memory in own))
    sources = [Source(memory.id, False, memory.created_at, [memory.text], memory.tags) for memory in own]
    return TopicMap(_topics(sources + sessions), len(own), len(sessions))


def _sessions(conn: Connection, caller: Caller, workspace: str | None, scope: str | None) -> list[Source]:
    """The starts of the latest messages. A session counts once for a topic, however long it went on about it."""
    said = transcript_messages.c
    latest = select(said.id, said.session_id, said.at, func.substr(said.text, 1, READ_CHARS)).where(
        visible(caller, transcript_messages, scope), said.speaker.in_((PERSON, AGENT))
    )
    if workspace != drafts.EVERY:
        latest = latest.where(said.workspace == workspace).order_by(said.at.desc())
    found: dict[int, Source] = {}
    for number, session, at, text in conn.execute(latest.order_by(said.id.desc()).limit(finding.READ)):
        activity.read("transcript", number)
        found.setdefault(session, Source(session, True, at, [])).texts.append(text)
    return list(found.values())


def _topics(sources: list[Source]) -> list[Topic]:
    having: dict[str, list[Source]] = defaultdict(list)
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    named: set[str] = set()
    for source in sorted(sources, key=lambda source: (source.at, source.id), reverse=True):
        for key, label, is_named in (term for text in source.texts for term in _terms(text[:READ_CHARS], source.tags)):
            if not having[key] or having[key][-1] is not source:
                having[key].append(source)
            labels[key][label] += 1000 if is_named else 1
            named |= {key} if is_named else set()
    # A plain word is a topic once it recurs, and counts for less than one that somebody chose.
    keys = [key for key in having if key in named or len(having[key]) >= 2]
    keys.sort(key=lambda key: (-len(having[key]) * (1 if key in named else 0.7), key))
    keys = sorted(keys[:MOST_TOPICS], key=lambda key: -len(having[key]))
    members = {key: {(source.id, source.is_session) for source in having[key]} for key in keys}
    label_of = {key: labels[key].most_common(1)[0][0] for key in keys}
    topics = []
    for key in keys:
        near = {other: len(members[key] & members[other]) / len(members[key] | members[other]) for other in keys}
        related = sorted((other for other in keys if other != key and near[other]), key=lambda other: -near[other])
        ids = [source.id for source in having[key] if not source.is_session]
        beside = tuple(label_of[other] for other in related[:MOST_RELATED])
        sessions = len(having[key]) - len(ids)
        topics.append(Topic(label_of[key], len(ids), sessions, having[key][0].at, beside, tuple(ids[:MOST_IDS])))
    return topics


@lru_cache(maxsize=2048)
def _terms(text: str, tagged: str) -> tuple[tuple[str, str, bool], ...]:
    """Each once: what its forms have in common, the form here, and whether it is more than a word."""
    found: dict[str, tuple[str, str, bool]] = {}
    for label in (*tags.split(tagged), *(name.label for name in mentions.names(text)), *sorted(subjects(text))):
        found.setdefault(key := _key(label) or fold(label), (key, label, True))
    for word in _WORD.findall(_CODE.sub(" ", text).lower()):
        plain = fold(word)
        dull = any(plain in words for lang in (ENGLISH, CZECH) for words in (lang.common, lang.light, lang.verbs))
        if not (dull or plain in _PLAIN or plain.endswith(("ed", "ly"))) and (key := _key(word)):
            found.setdefault(key, (key, word, False))
    return tuple(found.values())


def _key(label: str) -> str:
    stems = cues.of_words(label) if label.isalpha() else []
    return stems[0] if len(stems) == 1 else ""
