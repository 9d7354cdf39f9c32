"""Which memories a prompt is about, told without a model, and how much each one weighs whatever the prompt."""

import heapq
import math
from collections import Counter
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Float, func, literal, select

from diary.memory import cues
from diary.memory.record import RULE_TYPES
from diary.store.database import one_of
from diary.store.memory_tables import memories, memory_cues
from diary.store.tables import Instant

PROMPT_CHARS = 2_000
SHORTLIST = 60
HALF_LIFE_DAYS = 60
# A shared topic counts for this much of a shared word that is as rare.
TOPIC_WEIGHT = 1.5
# Without a topic, a memory needs this share of the prompt's words or of its own, whichever are fewer; or this many.
ENOUGH_SHARE, ENOUGH_WORDS = 0.5, 3
# Rules apply to a whole topic. A note on one test is not about every prompt that mentions tests.
_BY_TOPIC = (*RULE_TYPES, "gotcha", "decision", "pattern", "requirement")


def weight(now: datetime) -> ColumnElement[float]:
    """From 0 to 1. Disuse takes away up to half."""
    idle = func.max(func.julianday(literal(now, Instant)) - func.julianday(memories.c.used_at), 0, type_=Float)
    freshness = 0.5 + 0.5 / (1.0 + idle / HALF_LIFE_DAYS)
    return memories.c.confidence * (memories.c.importance + 5) / 15.0 * freshness


def about(conn: Connection, among: ColumnElement[bool], prompt: str, now: datetime) -> list[int]:
    """The ids of the relevant ones, best first. Every count comes from `among`, so what is hidden moves nothing."""
    prompt = prompt[:PROMPT_CHARS]
    words = cues.of_words(prompt)
    chosen = memories.c.id == memory_cues.c.memory_id
    postings = conn.execute(
        select(memory_cues.c.cue, func.group_concat(memory_cues.c.memory_id))
        .where(one_of(memory_cues.c.cue, [*words, *cues.of_topics(prompt)]), select(1).where(chosen, among).exists())
        .group_by(memory_cues.c.cue)
    )
    scores: dict[int, float] = {}
    shared: Counter[int] = Counter()
    on_topic: set[int] = set()
    # A word that turns up in any task tells something only beside another.
    telling: set[int] = set()
    for cue, listed in postings:
        ids = list(map(int, listed.split(",")))
        is_topic = cue.startswith(cues.TOPIC)
        (on_topic if is_topic else shared).update(ids)
        telling.update(() if is_topic or cue in cues.general() else ids)
        gain = (TOPIC_WEIGHT if is_topic else 1) / (1 + math.log(len(ids)))
        for number in ids:
            scores[number] = scores.get(number, 0) + gain
    shortlist = [number for _, number in heapq.nlargest(SHORTLIST, zip(scores.values(), scores, strict=True))]
    rows = conn.execute(
        select(memories.c.id, memories.c.type, memories.c.text, weight(now).label("weight")).where(
            one_of(memories.c.id, shortlist)
        )
    )
    ranked = [
        (scores[row.id] * (0.5 + row.weight), row.id)
        for row in rows
        if (row.id in on_topic and (row.type in _BY_TOPIC or shared[row.id]))
        or shared[row.id] >= ENOUGH_WORDS
        or (
            (row.id in telling or shared[row.id] > 1 or shared[row.id] == len(words) == 1)
            and shared[row.id] >= ENOUGH_SHARE * min(len(words), len(cues.of_words(row.text)))
        )
    ]
    return [number for _, number in sorted(ranked, reverse=True)]
