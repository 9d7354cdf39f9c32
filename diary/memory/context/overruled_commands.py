"""Scanned commands that run a tool which the person has ruled out: `npm test`, after "use pnpm, not npm".

They are left out as a pack is made, and not superseded, so that they are back as soon as the rule is gone.
"""

import re
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, and_, select

from diary.memory import cues, record
from diary.memory.capture import agreement
from diary.memory.language import vocabulary
from diary.memory.reconciling import MOST_RIVALS, SCAN
from diary.memory.record import CHOICE_TYPES, Memory
from diary.store.database import one_of
from diary.store.memory_tables import memories, memory_cues


def narrowed(conn: Connection, among: ColumnElement[bool]) -> ColumnElement[bool]:
    scanned = record.where(conn, among, memories.c.type == "command", memories.c.source == SCAN)
    gone = {memory.id for memory in scanned} - {memory.id for memory in upheld(conn, among, scanned)}
    return and_(among, memories.c.id.not_in(gone)) if gone else among


def upheld(conn: Connection, among: ColumnElement[bool], these: Sequence[Memory]) -> list[Memory]:
    """Those that no rule in `among` overrules."""
    tools = {memory.id: _tools(memory) for memory in these}
    ruled_out = {tool for tool in set().union(*tools.values()) if _is_ruled_out(conn, among, tool)}
    return [memory for memory in these if ruled_out.isdisjoint(tools[memory.id])]


def _tools(memory: Memory) -> set[str]:
    if (memory.source, memory.type) != (SCAN, "command"):
        return set()
    return set(" ".join(re.findall("`(.*?)`", memory.text)).split()) & vocabulary.rivals().keys()


def _is_ruled_out(conn: Connection, among: ColumnElement[bool], tool: str) -> bool:
    choice = f"use {tool}"
    near = select(memory_cues.c.memory_id).where(one_of(memory_cues.c.cue, cues.of_stance(choice)))
    # As an EXISTS, so that SQLite starts from the cues and not from the whole workspace.
    taught = memories.c.id == memory_cues.c.memory_id, memories.c.source != SCAN, memories.c.type.in_(CHOICE_TYPES)
    ids = conn.scalars(near.where(select(1).where(*taught, among).exists()).limit(MOST_RIVALS)).all()
    return any(agreement.relation(rule.text, choice) == "reversed" for rule in record.in_order(conn, ids))
