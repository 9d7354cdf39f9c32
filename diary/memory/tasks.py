"""Upkeep that needs a model, offered to the calling agent: merging near-duplicates, and summarising.

No queue is stored. A task's id names its originals and fingerprints them, so any process can take the answer.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import combinations

from sqlalchemy import Connection

from diary import limits
from diary.access import activity
from diary.access.caller import CODING, OWNER, Audience, Caller, Level, visible
from diary.errors import BadInput, NotFound, quoted
from diary.home import Home
from diary.journal import entry
from diary.memory import cues, drafts, reconciling, record, search
from diary.memory.capture import agreement
from diary.memory.drafts import Draft, Origin
from diary.memory.language import vocabulary
from diary.memory.language.czech import NEGATED
from diary.memory.memories import load_untrashed, trash
from diary.memory.record import ACTIVE, REJECTED, STATED, SUPERSEDED, Event, Memory
from diary.memory.search import Selection
from diary.store.database import one_of
from diary.store.tables import memories, memory_events

OVERLAP = 0.6
"""The share of their words that two memories have in common."""
LONGEST = 2_000
MOST_COMPARED = 20

_NEGATIONS = frozenset(
    """no not never dont doesnt didnt isnt arent wont cant cannot shouldnt mustnt nor avoid stop skip without forbidden
    banned ne nikdy neni nejsou nesmi bez""".split()
)
# Two texts that differ in one of these may well be opposites.
_POLAR_WORDS = (
    "before pred", "after po", "enable enabled enables", "disable disabled disables", "true", "false", "off",
    "required mandatory", "optional", "allow allowed", "deny denied", "include includes", "exclude excludes",
    "min minimum least", "max maximum most", "first", "last", "ascending", "descending", "sync synchronous",
    "async asynchronous", "public", "private", "uppercase", "lowercase", "staging", "production prod", "above", "below",
    "increase", "decrease", "more", "less fewer", "inside", "outside",
)  # fmt: skip
_POLARITY = {word: words for words in _POLAR_WORDS for word in words.split()}

MERGE, SESSION, HISTORY = "merge", "session", "history"
ANSWERED, SKIPPED = "answered", "skipped"
MOST_TASKS, MOST_ORIGINALS, MOST_MERGED = 10, 8, 4
# The fewest originals of a merge, of an idle session's summary, and of a summary of summaries.
LEAST = {MERGE: 2, SESSION: 3, HISTORY: 5}
# A pack quotes the last two summaries, so those stay as they are.
FRESH_SUMMARIES = 2
IDLE = timedelta(hours=1)
TASK_CHARS = 12_000
"""The originals of one task, so that a reply holds them whole."""

ASKS = {
    MERGE: "These say nearly the same. Write one memory that keeps every fact of each and adds none.",
    SESSION: "An agent session saved these and left no summary. Say in two or three sentences what it did.",
    HISTORY: "These are summaries of older sessions. Condense them into one paragraph that keeps each decision.",
}
# A scan replaces its findings, and erasing past work must find all that came of it.
_LEFT_ALONE = reconciling.SCAN, record.FROM_REVIEW
_ID = re.compile(rf"({'|'.join(ASKS)})((?:-\d{{1,18}}){{2,{MOST_ORIGINALS}}})\.[0-9a-f]{{8}}", re.ASCII)


@dataclass(frozen=True)
class _Features:
    words: frozenset[str]
    negative: bool
    pivots: tuple[str, ...]
    """The numbers, rival names and polar words, in the order of their first use."""


@dataclass(frozen=True)
class Task:
    kind: str
    originals: tuple[Memory, ...]
    """Oldest first."""

    @property
    def id(self) -> str:
        state = [
            (m.uid, m.text, m.type, m.tags, m.status, m.workspace, m.audience, m.trashed_at) for m in self.originals
        ]
        digest = hashlib.sha256(repr(state).encode()).hexdigest()[:8]
        return f"{self.kind}-{'-'.join(str(memory.id) for memory in self.originals)}.{digest}"

    def as_json(self) -> dict[str, object]:
        originals = [{"id": memory.id, "text": memory.text} for memory in self.originals]
        return {"task": self.id, "kind": self.kind, "ask": ASKS[self.kind], "originals": originals}


def pending(home: Home, caller: Caller, workspace: str | None, scope: str | None = None) -> list[Task]:
    now = home.now()
    with home.db.read() as conn:
        among = search.condition(conn, caller, Selection(workspace, status=ACTIVE, scope=scope), now)
        by_place: dict[tuple[Audience, str | None], list[Memory]] = defaultdict(list)
        for memory in reversed(search.newest(conn, among, memories.c.source.not_in(_LEFT_ALONE))):
            by_place[memory.audience, memory.workspace].append(memory)
        found = [task for pool in by_place.values() for task in _offered(conn, pool, now)]
    found = sorted(found, key=lambda task: (list(ASKS).index(task.kind), -task.originals[-1].id))[:MOST_TASKS]
    activity.read("memory", *(memory.id for task in found for memory in task.originals))
    return found


def answer(home: Home, caller: Caller, task_id: str, text: str) -> tuple[Memory, Task]:
    """Save an answer as a memory with the originals' readers. It supersedes them, unless it sums up a session."""
    now = home.clock()
    with home.db.write() as conn:
        task = _load_task(conn, caller, task_id)
        last, origin = task.originals[-1], Origin(record.FROM_TASK, task.originals[-1].workspace)
        session = _unsummarised(conn, task) if task.kind == SESSION else None
        if task.kind == MERGE:
            new = _merged(conn, task, Draft(text, last.type).memory(last.audience, origin, now))
        else:
            key = record.summary_key(session)
            # Dated as the work was, or it would pass for the latest.
            new = Draft(text, "summary", key=key).memory(last.audience, origin, max(m.saved_at for m in task.originals))
        new = record.add(conn, new, Event(now, STATED, session=session))
        for old in task.originals:
            record.note(conn, old, Event(now, ANSWERED, task.id))
            if task.kind == SESSION:
                record.link(conn, new, "references", old)
            else:
                _inherit_links(conn, task, old, new)
                reconciling.supersede(conn, new, old, now)
    home.search.after_write()
    return new, task


def skip(home: Home, caller: Caller, task_id: str) -> Task:
    """Mark a task as skipped. It is not offered again unless its originals change."""
    with home.db.write() as conn:
        task = _load_task(conn, caller, task_id)
        for old in task.originals:
            record.note(conn, old, Event(home.clock(), SKIPPED, task.id))
    return task


def undo(home: Home, caller: Caller, memory_id: int) -> list[Memory]:
    """Forget an answer. Returns the originals that are active again."""
    with home.db.write() as conn:
        memory, now = load_untrashed(conn, caller, memory_id), home.clock()
        if memory.source != record.FROM_TASK:
            raise BadInput(f"Memory #{memory_id} is not the answer to a task. Reject or forget it instead.")
        if memory.status in (SUPERSEDED, REJECTED):
            raise BadInput(f"Memory #{memory_id} is {memory.status} by now, so there is nothing to undo.")
        return list(trash(conn, caller, memory, Event(now, "undone")).reinstated)


def _duplicate_groups(pool: Sequence[Memory]) -> Iterator[list[Memory]]:
    """Group near-duplicates, so that all of a group are alike, and no memory is in two."""
    having: dict[str, list[int]] = defaultdict(list)
    for at, memory in enumerate(pool):
        for word in sorted(_features(memory.text).words) if len(memory.text) <= LONGEST else ():
            having[word].append(at)
    taken: set[int] = set()
    for at, memory in enumerate(pool):
        if at in taken or len(memory.text) > LONGEST:
            continue
        shared = Counter(other for word in sorted(_features(memory.text).words) for other in having[word] if other > at)
        group = [at]
        for other, _ in shared.most_common(MOST_COMPARED):
            if len(group) < MOST_MERGED and other not in taken and all(_alike(pool[one], pool[other]) for one in group):
                group.append(other)
        if group[1:]:
            taken.update(group)
            yield [pool[one] for one in sorted(group)]


def _alike(one: Memory, other: Memory) -> bool:
    """Whether two memories are near-duplicates. Shared words are not enough: opposites share nearly all."""
    if one.type != other.type or max(len(one.text), len(other.text)) > LONGEST:
        return False
    a, b = _features(one.text), _features(other.text)
    close = len(a.words & b.words) >= max(OVERLAP * len(a.words | b.words), 2)
    return close and a.pivots == b.pivots and not _opposed(one.text, other.text)


def _is_faithful(merged: str, original: str) -> bool:
    new, old = _features(merged), _features(original)
    keeps_words = 2 * len(new.words & old.words) >= len(old.words)
    return new.pivots == old.pivots and keeps_words and not _opposed(merged, original)


def _opposed(one: str, other: str) -> bool:
    a, b = agreement.stance(one), agreement.stance(other)
    crossed = (a.favours - a.forbids) & (b.forbids - b.favours) or (b.favours - b.forbids) & (a.forbids - a.favours)
    if _features(one).negative != _features(other).negative or crossed or agreement.relation(a, b) == "reversed":
        return True
    # "Safe" and "unsafe".
    words, others = set(vocabulary.split_words(one)), set(vocabulary.split_words(other))
    return any(
        prefix + word in far - near
        for near, far in ((words, others), (others, words))
        for word in near
        for prefix in ("un", "in", "im", "dis", "de", "non", "ne")
    )


@lru_cache(maxsize=1024)
def _features(text: str) -> _Features:
    words = vocabulary.split_words(text)
    pivots = (
        _POLARITY.get(word, word)
        for word in words
        if word in _POLARITY or word in vocabulary.rival_groups() or word[0].isdigit()
    )
    negative = any(word in _NEGATIONS or word in NEGATED for word in words)
    return _Features(frozenset(cues.of_words(text)), negative, tuple(dict.fromkeys(pivots)))


def _offered(conn: Connection, pool: Sequence[Memory], now: datetime) -> Iterator[Task]:
    """Yield the tasks in a pool of memories that have one workspace and one audience."""
    events = _events(conn, pool, STATED, ANSWERED, SKIPPED)
    settled = {event.text for _, event in events if event.kind != STATED}
    summaries = sorted((memory for memory in pool if memory.type == "summary"), key=lambda memory: memory.saved_at)
    asked = {number for number, event in events if event.kind == SKIPPED and event.text.startswith(HISTORY)}
    older = [memory for memory in summaries[:-FRESH_SUMMARIES] if memory.id not in asked]
    groups = [(MERGE, group) for group in _duplicate_groups([m for m in pool if _can_merge(m)])]
    groups.append((HISTORY, sorted(_fitting(older), key=lambda memory: memory.id)))
    by_id = {memory.id: memory for memory in pool if memory.type != "summary"}
    saved: dict[str, dict[int, datetime]] = defaultdict(dict)
    for number, event in events:
        if event.kind == STATED and event.session and number in by_id:
            saved[event.session][number] = event.at
    for session, stated in saved.items():
        over = len(stated) >= LEAST[SESSION] and now - max(stated.values()) >= IDLE
        if over and not record.summaries(conn, session, record.of_audience(pool[0].audience)):
            groups.append((SESSION, [by_id[number] for number in sorted(stated)]))
    for kind, group in groups:
        task = Task(kind, tuple(_fitting(group)))
        if len(task.originals) >= LEAST[kind] and task.id not in settled:
            yield task


def _fitting(group: Sequence[Memory]) -> list[Memory]:
    room = TASK_CHARS
    return [memory for memory in group[:MOST_ORIGINALS] if (room := room - len(memory.text)) >= 0]


def _load_task(conn: Connection, caller: Caller, task_id: str) -> Task:
    """Load the task that an id names. Anyone can work out an id, so all that made it a task is checked again."""
    if not (parts := _ID.fullmatch(task_id.strip())):
        raise BadInput(f"{quoted(task_id)} is not a task. List the tasks to get one.")
    ids = sorted({int(number) for number in parts[2].split("-")[1:]})
    originals = record.in_order(conn, ids, visible(caller, memories, caller.reach()))
    if len(originals) < len(ids):
        raise NotFound("That task's memories were not found. List the tasks again.")
    task = Task(parts[1], tuple(originals))
    if task.id != parts[0] or not all(memory.in_force for memory in originals):
        raise BadInput("That task's memories have changed since, so nothing was done. List the tasks again.")
    fits = len(originals) >= LEAST[task.kind] and len({(m.audience, m.workspace) for m in originals}) == 1
    fits = fits and not any(memory.source in _LEFT_ALONE for memory in originals)
    if task.kind == MERGE:
        fits = fits and all(map(_can_merge, originals)) and all(_alike(*p) for p in combinations(originals, 2))
    if not fits or (task.kind == HISTORY and any(memory.type != "summary" for memory in originals)):
        raise BadInput("Those memories do not belong together. List the tasks to get one.")
    return task


def _can_merge(memory: Memory) -> bool:
    return memory.type != "summary" and not memory.destructive


def _merged(conn: Connection, task: Task, new: Memory) -> Memory:
    """Check that a merge only rewords its originals, and give it their tags, importance and confidence."""
    originals = task.originals
    if new.destructive:
        raise BadInput("The answer is a destructive rule, and the originals are not. Keep to what they say.")
    if not all(_is_faithful(new.text, old.text) for old in originals):
        raise BadInput("The answer drops or reverses what an original says. Keep its names, numbers and negations.")
    same, opposed = reconciling.rivals(conn, new)
    standing = {old.id for original in originals for old in reconciling.rivals(conn, original)[1]}
    for old in [*(m for m in same if m.status == REJECTED), *(m for m in opposed if m.status == ACTIVE)]:
        if old.id not in standing:
            how = "repeats the rejected" if old.status == REJECTED else "contradicts"
            raise BadInput(f"The answer {how} memory #{old.id}. Keep to what the originals say.")
    joined = dict.fromkeys(tag for old in originals for tag in entry.split(old.tags))
    return replace(
        new,
        tags=drafts.checked_tags(", ".join(list(joined)[: limits.TAGS])),
        importance=max(old.importance for old in originals),
        confidence=max(old.confidence for old in originals),
    )


def _inherit_links(conn: Connection, task: Task, old: Memory, new: Memory) -> None:
    """Copy an original's links to the answer. Without `overrides`, a global rule that it hid would be back."""
    # The least caller who can read the original.
    reader = (
        OWNER if old.audience.restricted else Caller(Level.SCOPED, scope) if (scope := old.audience.scope) else CODING
    )
    for link in search.links(conn, reader, old.id):
        if link.relation != "supersedes" and link.other.id not in {memory.id for memory in task.originals}:
            source, target = (new, link.other) if link.outward else (link.other, new)
            record.link(conn, source, link.relation, target)


def _unsummarised(conn: Connection, task: Task) -> str:
    """Find the agent session that stated all the originals, and has no summary."""
    stating: dict[str, set[int]] = defaultdict(set)
    for number, event in _events(conn, task.originals, STATED):
        if event.session:
            stating[event.session].add(number)
    readers = record.of_audience(task.originals[0].audience)
    for session, ids in stating.items():
        if len(ids) == len(task.originals) and not record.summaries(conn, session, readers):
            return session
    raise BadInput("No agent session with those memories lacks a summary now. List the tasks again.")


def _events(conn: Connection, pool: Sequence[Memory], *kinds: str) -> list[tuple[int, Event]]:
    """Load the events of these kinds that every reader of the memories may see."""
    event, audience = memory_events.c, pool[0].audience
    readers = event.scope == audience.scope, event.restricted == audience.restricted
    return record.events(conn, one_of(event.memory_id, (memory.id for memory in pool)), event.kind.in_(kinds), *readers)
