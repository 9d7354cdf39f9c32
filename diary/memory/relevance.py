"""Which memories a prompt is about, told without a model, and how much each one weighs whatever the prompt."""

import heapq
import math
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Float, func, literal, select

from diary.memory import cues
from diary.memory.language import vocabulary
from diary.memory.record import RULE_TYPES
from diary.store.database import one_of
from diary.store.tables import Instant, memories, memory_cues

PROMPT_CHARS = 2_000
SHORTLIST = 60
HALF_LIFE_DAYS = 60
# A shared topic counts for this much of a shared word that is as rare.
TOPIC_WEIGHT = 1.5
# The least cosine between the words of a prompt and those of a memory.
CLOSENESS = 0.4
# A prompt of any length is about a memory if it has this share of its words.
MOST_OF = 0.75
# A rule this short that names a tool bears on the tool's whole topic.
FEW_WORDS = 3
# Rules apply to a whole topic. A note on one test is not about every prompt that mentions tests.
_BY_TOPIC = (*RULE_TYPES, "gotcha", "decision", "pattern", "requirement")


def weight(now: datetime) -> ColumnElement[float]:
    """Weigh a memory from 0 to 1, by confidence and importance. Disuse takes away up to half."""
    idle = func.max(func.julianday(literal(now, Instant)) - func.julianday(memories.c.used_at), 0, type_=Float)
    freshness = 0.5 + 0.5 / (1.0 + idle / HALF_LIFE_DAYS)
    return memories.c.confidence * (memories.c.importance + 5) / 15.0 * freshness


def about(conn: Connection, among: ColumnElement[bool], prompt: str, now: datetime) -> list[int]:
    """Rank the ids of the memories that a prompt is about. All counts come from `among`, so nothing hidden tells."""
    prompt = prompt[:PROMPT_CHARS]
    words, topics = cues.of_words(prompt), set(cues.of_topics(prompt))
    chosen = memories.c.id == memory_cues.c.memory_id
    postings = conn.execute(
        select(memory_cues.c.cue, func.group_concat(memory_cues.c.memory_id))
        .where(one_of(memory_cues.c.cue, [*words, *topics]), select(1).where(chosen, among).exists())
        .group_by(memory_cues.c.cue)
    )
    scores: dict[int, float] = {}
    for cue, listed in postings:
        ids = list(map(int, listed.split(",")))
        gain = (TOPIC_WEIGHT if cue in topics else 1) / (1 + math.log(len(ids)))
        for number in ids:
            scores[number] = scores.get(number, 0) + gain
    shortlist = [number for _, number in heapq.nlargest(SHORTLIST, zip(scores.values(), scores, strict=True))]
    columns = select(*memories.c["id", "type", "text", "tags"], weight(now).label("weight"))
    rows = conn.execute(columns.where(one_of(memories.c.id, shortlist)))
    ranked = [
        (scores[row.id] * (0.5 + row.weight), row.id)
        for row in rows
        if _is_close(set(words), topics, row.text, row.tags, by_topic=row.type in _BY_TOPIC)
    ]
    return [number for _, number in sorted(ranked, reverse=True)]


def _is_close(words: set[str], topics: set[str], text: str, tags: str, *, by_topic: bool) -> bool:
    """Whether what a prompt and a memory share is a fair part of each. Long texts share a few words by chance."""
    about = f"{tags} {text}"
    own, own_topics = set(cues.of_words(about)), set(cues.of_topics(about))
    shared = words & own
    telling, on_topic = shared - cues.general(), bool(topics & own_topics) and (by_topic or bool(shared))
    if (telling and shared == words) or (len(telling) > 1 and len(shared) >= MOST_OF * len(own)):
        return True
    # A word that turns up in any task tells something only beside another, or on its topic.
    count = (len(shared) + len(telling)) / 2 if telling or len(shared) > 1 or on_topic else 0
    if on_topic:
        # "Use pnpm" bears on all work of its kind, whatever the words. A longer rule is about something narrower.
        names_tool = len(own) <= FEW_WORDS and vocabulary.rival_groups().keys() & vocabulary.split_words(text)
        count += 1 if names_tool else 0.25
    return count > 0 and count >= CLOSENESS * math.sqrt(len(words) * len(own))
