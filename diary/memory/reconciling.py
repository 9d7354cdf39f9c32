"""Where a new memory stands among the others: a repeat, a reversal, an exception to a global rule, or news."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, func, select, true

from diary import limits
from diary.journal import entry
from diary.memory import cues, record
from diary.memory.capture import agreement
from diary.memory.record import (
    ACTIVE,
    CANDIDATE,
    CHOICE_TYPES,
    NOT_TRASHED,
    REJECTED,
    STATED,
    SUPERSEDED,
    Event,
    Memory,
)
from diary.store.database import one_of
from diary.store.tables import memories, memory_cues, memory_events

SCAN = "scan"
DEMOTED = "demoted"
PROMOTED_CONFIDENCE = 0.7
MOST_RIVALS = 100


@dataclass(frozen=True)
class Stage:
    name: str
    least_memories: int
    sessions: int
    """How many agent sessions must state a candidate before it applies."""


STAGES = Stage("cold", 0, 2), Stage("growing", 10, 3), Stage("mature", 50, 4)


@dataclass(frozen=True)
class Settled:
    memory: Memory
    outcome: Literal["added", "known", "promoted", "rejected", "outranked"]
    """`rejected`: it repeats what the person has rejected. `outranked`: a scan found what they have overruled."""
    superseded: tuple[Memory, ...] = ()
    reinstated: tuple[Memory, ...] = ()


def stage(conn: Connection, among: ColumnElement[bool], workspace: str | None) -> Stage:
    """Tell a workspace's stage by how many memories the person has taught. What a scan finds does not count."""
    taught = select(memories.c.id).where(
        among, memories.c.workspace == workspace, record.IN_FORCE, memories.c.source != SCAN
    )
    count = conn.scalar(select(func.count()).select_from(taught.limit(STAGES[-1].least_memories).subquery())) or 0
    return [step for step in STAGES if count >= step.least_memories][-1]


def settle(conn: Connection, new: Memory, said: Event, *, everywhere: bool = False) -> Settled:
    """Add a new memory, or merge it into the one that it repeats."""
    same, opposed = rivals(conn, new)
    repeated = [old for old in same if _makes_redundant(old, new, opposed)]
    if repeated:
        best = min(repeated, key=lambda old: (old.workspace != new.workspace, old.status != ACTIVE, -old.id))
        return _repeat(conn, best, new, said, opposed, everywhere)
    if winners := [old for old in opposed if new.source == SCAN and _overrules_scan(old, new)]:
        new = record.add(conn, replace(new, status=SUPERSEDED), said)
        for old in winners:
            record.link(conn, old, "supersedes", new)
        return Settled(new, "outranked")
    new = record.add(conn, new, said)
    for old in same:
        if new.workspace and not old.workspace:
            # So that a pack has it once.
            record.link(conn, new, "overrides", old)
    return Settled(new, "added", prevail(conn, new, opposed, said.at, everywhere) if new.status == ACTIVE else ())


def rivals(conn: Connection, memory: Memory) -> tuple[list[Memory], list[Memory]]:
    """Find the memories that say the same, and those that say the opposite, wherever `memory` would apply."""
    is_rule, wording = memory.type in CHOICE_TYPES, cues.of_wording(memory.text)
    near = (
        select(memory_cues.c.memory_id)
        .join(memories)
        .where(
            record.of_audience(memory.audience),
            # As an expression, so that SQLite starts from the cues and not from the whole workspace.
            (func.coalesce(memories.c.workspace, memory.workspace) == memory.workspace) if memory.workspace else true(),
            NOT_TRASHED,
            memories.c.status != SUPERSEDED,
            memories.c.id != memory.id,
        )
    )
    worded = set(conn.scalars(near.where(memory_cues.c.cue == wording)))
    keyed = conn.scalars(
        near.where(one_of(memory_cues.c.cue, cues.of_stance(memory.text) if is_rule else ()))
        .group_by(memory_cues.c.memory_id)
        .order_by(func.count().desc(), memory_cues.c.memory_id.desc())
        .limit(MOST_RIVALS)
    )
    same, opposed = [], []
    own = agreement.stance(memory.text) if is_rule else None
    for old in record.where(conn, one_of(memories.c.id, {*worded, *keyed})):
        if old.id in worded:
            # A note that happens to have a rule's words is no rule.
            relation = "same" if is_rule == (old.type in CHOICE_TYPES) else "unrelated"
        else:
            relation = agreement.relation(old.text, own) if own else "unrelated"
        if relation == "same" and (old.destructive == memory.destructive):
            same.append(old)
        elif relation == "reversed" and old.status != REJECTED:
            opposed.append(old)
    return same, opposed


def prevail(
    conn: Connection, winner: Memory, opposed: list[Memory], now: datetime, everywhere: bool = False
) -> tuple[Memory, ...]:
    """Supersede the winner's opposites. Against a global rule, a workspace's own stays as an exception."""
    superseded = []
    for old in opposed:
        if old.source == winner.source == SCAN:
            continue
        if old.workspace == winner.workspace or everywhere:
            superseded.append(supersede(conn, winner, old, now))
        elif winner.workspace:
            record.link(conn, winner, "overrides", old)
        else:
            record.link(conn, old, "overrides", winner)
    return tuple(superseded)


def supersede(conn: Connection, winner: Memory, old: Memory, now: datetime) -> Memory:
    record.link(conn, winner, "supersedes", old)
    return record.change(conn, old, Event(now, SUPERSEDED), status=SUPERSEDED)


def _makes_redundant(old: Memory, new: Memory, opposed: list[Memory]) -> bool:
    """Whether `new`, which says the same, needs no row of its own."""
    # A finding goes when its file changes. What a person says must not go with it.
    if (old.source == SCAN) != (new.source == SCAN):
        return False
    if old.workspace == new.workspace:
        return True
    if old.workspace or old.status == CANDIDATE:
        return False
    return new.status == CANDIDATE if old.status == REJECTED else not opposed


def _overrules_scan(old: Memory, finding: Memory) -> bool:
    return old.source != SCAN and old.status == ACTIVE and old.workspace == finding.workspace


def _repeat(
    conn: Connection, old: Memory, new: Memory, said: Event, opposed: list[Memory], everywhere: bool
) -> Settled:
    if old.status == REJECTED:
        return Settled(old, "rejected")
    # Nothing that was said is lost: other words for the same rule stay as its evidence.
    said = replace(said, text="\n".join(filter(None, [new.text if new.text != old.text else "", said.text])))
    already = select(memory_events.c.id).where(
        memory_events.c.memory_id == old.id,
        memory_events.c.kind == STATED,
        memory_events.c.session == said.session,
        memory_events.c.text == said.text,
    )
    added = [tag for tag in entry.split(new.tags) if not entry.keys(tag) <= entry.keys(old.tags)]
    tags = ", ".join([*entry.split(old.tags), *added][: limits.TAGS])
    firmer = {"tags": tags, "importance": max(old.importance, new.importance), "used_at": said.at}
    if not conn.scalar(already.limit(1)) or (tags, firmer["importance"]) != (old.tags, old.importance):
        old = record.change(conn, old, said, **firmer, confidence=max(old.confidence, new.confidence))
    promoted = old.status == CANDIDATE and not old.destructive and (new.status == ACTIVE or _often_enough(conn, old))
    if promoted:
        confidence = max(old.confidence, new.confidence, PROMOTED_CONFIDENCE)
        old = record.change(conn, old, Event(said.at, "promoted"), status=ACTIVE, confidence=confidence)
    asserted = promoted or new.status == old.status == ACTIVE
    superseded = prevail(conn, old, opposed, said.at, everywhere) if asserted else ()
    return Settled(old, "promoted" if promoted else "known", superseded)


def _often_enough(conn: Connection, memory: Memory) -> bool:
    """Whether enough agent sessions have stated a candidate. Those before its last demotion do not count."""
    own = memory_events.c.memory_id == memory.id
    demoted = conn.scalar(select(func.max(memory_events.c.id)).where(own, memory_events.c.kind == DEMOTED)) or 0
    stated = select(func.count(memory_events.c.session.distinct())).where(
        own,
        memory_events.c.kind == STATED,
        memory_events.c.id > demoted,
        memory_events.c.restricted == memory.audience.restricted,
    )
    return (conn.scalar(stated) or 0) >= stage(conn, record.of_audience(memory.audience), memory.workspace).sessions
