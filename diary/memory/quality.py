"""How well a workspace's memories serve: where its rules came from, which are unconfirmed or at odds, and a score.

The score weighs the mean confidence (50%), the outcomes (25%) and freedom from contradictions (25%). Unconfirmed rules
take off up to 60%.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from sqlalchemy import ColumnElement, Connection, func, select

from diary.access import activity, scopes
from diary.access.caller import ALL_SCOPES, Caller, visible
from diary.home import Home
from diary.memory import drafts, learning, reconciling, record, supersession
from diary.memory.capture import agreement
from diary.memory.learning import OUTCOMES
from diary.memory.reconciling import Stage
from diary.memory.record import ACTIVE, CANDIDATE, CHOICE_TYPES, Memory
from diary.store.database import one_of
from diary.store.tables import memories, memory_events, memory_links

# Of the rules that share a key, only the newest are compared, or the work would grow with the square of their number.
MOST_PER_KEY = 60
MOST_CONTRADICTIONS = MOST_UNCONFIRMED = 50
# What comes from these was written or chosen by a person, or given as their correction.
_DELIBERATE = (reconciling.SCAN, record.EDITED, learning.CORRECTION, "command", record.FROM_REVIEW)


@dataclass(frozen=True)
class Quality:
    workspace: str | None
    stage: Stage
    score: float | None
    """From 0 to 1. None with no active memory."""
    statuses: dict[str, int]
    outcomes: dict[str, int]
    contradictions: list[tuple[Memory, Memory]]
    sources: dict[str, int]
    """How many of the active rules came from each."""
    unconfirmed: list[Memory]
    """The newest of the active rules that no person has stood by."""
    unconfirmed_count: int

    def as_json(self) -> dict[str, object]:
        return vars(self) | {
            "stage": self.stage.name,
            "sessions_to_promote": self.stage.sessions,
            "contradictions": [[{"id": one.id, "text": one.text} for one in pair] for pair in self.contradictions],
            "unconfirmed": [{"id": one.id, "text": one.text, "source": one.source} for one in self.unconfirmed],
        }


def assess(home: Home, caller: Caller, workspace: str | None, scope: str | None = None) -> Quality:
    """Assess the workspace's memories together with the global ones."""
    drafts.checked_workspace(workspace)
    seen = visible(caller, memories, scope)
    with home.db.read() as conn:
        scopes.require_known(conn, None if scope == ALL_SCOPES else scope)
        here = record.where(conn, seen, record.NOT_TRASHED, record.applying_in(workspace))
        active = [memory for memory in here if memory.status == ACTIVE]
        results = conn.execute(
            select(memory_events.c.kind, func.count())
            .where(one_of(memory_events.c.memory_id, (memory.id for memory in here)))
            .where(memory_events.c.kind.in_(OUTCOMES), visible(caller, memory_events, scope))
            .group_by(memory_events.c.kind)
        )
        outcomes = dict.fromkeys(OUTCOMES, 0) | {kind: count for kind, count in results}
        stage = reconciling.stage(conn, seen, workspace)
        rules = [memory for memory in active if memory.type in CHOICE_TYPES]
        pairs = _contradictions(conn, rules)
        unconfirmed = _unconfirmed(conn, visible(caller, memory_events, scope), rules)
    listed = unconfirmed[::-1][:MOST_UNCONFIRMED]
    activity.read("memory", *(memory.id for pair in pairs for memory in pair), *(memory.id for memory in listed))
    statuses = {ACTIVE: 0, CANDIDATE: 0} | Counter(memory.status for memory in here)
    sources = Counter(rule.source for rule in rules)
    # Scan findings are left out, or sixty of them would hide a dozen bad rules that lead every pack.
    doubt = len(unconfirmed) / max(len(rules) - sources[reconciling.SCAN], 1)
    score = round(_soundness(active, outcomes, pairs) * (1 - 0.6 * doubt), 2) if active else None
    pairs = pairs[:MOST_CONTRADICTIONS]
    return Quality(
        workspace, stage, score, statuses, outcomes, pairs, dict(sources.most_common()), listed, len(unconfirmed)
    )


def _unconfirmed(conn: Connection, seen: ColumnElement[bool], rules: list[Memory]) -> list[Memory]:
    unsure = [rule for rule in rules if rule.source not in _DELIBERATE]
    theirs = one_of(memory_events.c.memory_id, (rule.id for rule in unsure))
    events = record.events(conn, theirs, seen, memory_events.c.kind != record.STATED)
    confirmed = {number for number, event in events if supersession.is_confirmation(event)}
    return [rule for rule in unsure if rule.id not in confirmed]


def _soundness(active: list[Memory], outcomes: dict[str, int], pairs: list[tuple[Memory, Memory]]) -> float:
    confidence = sum(memory.confidence for memory in active) / len(active)
    upheld = 1 - (outcomes["overridden"] + outcomes["contradicted"]) / max(sum(outcomes.values()), 1)
    agreeing = 1 - len({memory.id for pair in pairs for memory in pair}) / len(active)
    return 0.5 * confidence + 0.25 * upheld + 0.25 * agreeing


def _contradictions(conn: Connection, rules: list[Memory]) -> list[tuple[Memory, Memory]]:
    """Find the pairs of rules that say the opposite, except a global rule and a workspace's exception to it."""
    by_key: dict[str, list[int]] = defaultdict(list)
    for at, rule in enumerate(rules):
        for key in agreement.keys(rule.text):
            by_key[key].append(at)
    near = {pair for sharing in by_key.values() for pair in combinations(sharing[-MOST_PER_KEY:], 2)}
    stances = {at: agreement.stance(rules[at].text) for at in {at for pair in near for at in pair}}
    ends = select(memory_links.c.from_id, memory_links.c.to_id).where(memory_links.c.relation == "overrides")
    exceptions = {frozenset(row) for row in conn.execute(ends)}
    return [
        (rules[a], rules[b])
        for a, b in sorted(near)
        if agreement.relation(stances[a], stances[b]) == "reversed" and {rules[a].id, rules[b].id} not in exceptions
    ]
