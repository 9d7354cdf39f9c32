"""Lists, reports, the topic map, the graph and the tasks as text, which the tools and the commands share."""

from collections.abc import Sequence
from datetime import datetime

from diary.memory.graph import MENTIONS, Graph, Neighbourhood
from diary.memory.quality import Quality
from diary.memory.record import Memory
from diary.memory.repos import Scanned
from diary.memory.search import Detail
from diary.memory.tasks import SESSION, Task
from diary.memory.topics import Sources, Topic, TopicMap
from diary.words import counted, minute, one_line

MOST_EVENTS, MOST_LINKS = 20, 20

MOST_IDS, PAGE = 5, 25


def detail(found: Detail, now: datetime) -> list[str]:
    """Word what follows a memory's text: its marks, links and history."""
    memory = found.memory
    marks = [*memory.marks(), f"confidence {memory.confidence:.2f}", f"from {one_line(memory.source, 40)}"]
    lines = [f"({'; '.join(marks)})"]
    for link in found.links[-MOST_LINKS:]:
        other = f'#{link.other.id} "{one_line(link.other.text, 80)}"'
        lines.append(f"Link: this {link.relation} {other}" if link.outward else f"Link: {other} {link.relation} this")
    told, revision = [], 0
    for event in found.history:
        parts = [one_line(event.text, 160)] if event.text else []
        for name, value in (event.before or {}).items():
            revision += name == "text"
            was = ", ".join(value) if isinstance(value, list) else "none" if value is None else str(value)
            if name == "text":
                parts.append(f'revision {revision} was "{one_line(was, 120)}"')
            elif name not in ("trashed_at", "source", "destructive"):
                parts.append(f"{name} was {one_line(was, 60) or 'empty'}")
        session = f" in session {one_line(event.session, 40)}" if event.session else ""
        what = one_line(f"{event.kind}{session}" + (f": {'; '.join(parts)}" if parts else ""), 260)
        told.append(f"{minute(event.at.astimezone(now.tzinfo))} {what}")
    cut = f" (the last {MOST_EVENTS} of {len(told)}; an export has all)" if len(told) > MOST_EVENTS else ""
    return [*lines, f"History{cut}:", *told[-MOST_EVENTS:]] if told else lines


def quality_report(found: Quality) -> list[str]:
    score = "none yet" if found.score is None else f"{found.score:.2f} of 1"
    return [
        f"Workspace: {found.workspace or 'global'}",
        f"Stage: {found.stage.name} (a candidate applies once {found.stage.sessions} agent sessions state it)",
        f"Score: {score}",
        f"Memories: {', '.join(f'{count} {status}' for status, count in found.statuses.items())}",
        f"Active rules by source: {', '.join(f'{count} {name}' for name, count in found.sources.items()) or 'none'}",
        f"Unconfirmed: {found.unconfirmed_count or 'none'}",
        *(f'- #{rule.id} "{one_line(rule.text, 120)}" ({rule.source})' for rule in found.unconfirmed),
        f"Outcomes: {', '.join(f'{count} {name}' for name, count in found.outcomes.items())}",
        f"Contradictions: {len(found.contradictions) or 'none'}",
        *(
            f'- #{a.id} "{one_line(a.text, 120)}" against #{b.id} "{one_line(b.text, 120)}"'
            for a, b in found.contradictions
        ),
    ]


def scanned(found: Scanned, workspace: str | None) -> list[str]:
    counts = f"{counted(len(found.current), 'finding')}, {len(found.added)} new, {len(found.outdated)} outdated"
    lines = [f"Scanned {workspace}: {counts}.", *(one_line(line, 300) for line in found.skipped)]
    return lines + [f"#{memory.id} {one_line(memory.text, 200)}{_state(memory)}" for memory in found.current]


def sources(of: Topic | TopicMap) -> str:
    return _counts(of.memories, of.sessions)


def topics(found: TopicMap, now: datetime) -> list[str]:
    if not found.topics:
        return ["No topics yet: they come from a workspace's memories and past work."]
    lines = [f"Topics, from {sources(found)}:"]
    for topic in found.topics:
        ids = f" ({_ids(topic.ids)})" if topic.ids else ""
        parts = [sources(topic) + ids, f"last {topic.last.astimezone(now.tzinfo).date()}"]
        parts += [f"with {one_line(', '.join(topic.related), 200)}"] if topic.related else []
        lines.append(f"- {one_line(topic.label, 80)} ({topic.depth}): {'; '.join(parts)}")
    return lines


def topic(found: Sources, label: str, offset: int) -> list[str]:
    rows = [f"- {_quoted(memory)}" for memory in found.memories.values()]
    rows += [f'- Past work #{said.id} "{one_line(said.text, 120)}"' for said in found.sessions.values()]
    if not rows:
        return [f"Nothing is about {one_line(label, 80)}. Name a topic as the map spells it."]
    counts = _counts(len(found.memories), len(found.sessions))
    return [f"{one_line(label, 80)}, in {counts}:", *_page(rows, offset)]


def graph(found: Graph, about: str = "", offset: int = 0) -> list[str]:
    if not found.nodes and not found.links:
        return [f"No active memory names {one_line(about, 80) or 'a tool, library or file'}."]
    lines = ["Named:"] if found.nodes else []
    for node in found.nodes:
        role = {"uses": ", in use", "forbids": ", forbidden", MENTIONS: ""}[node.role]
        lines.append(f"- {node.name.label} ({node.name.kind}{role}): {_ids(node.memories)}")
    lines += ["Relations:"] if found.edges or found.links else []
    lines += [f"- {e.source.label} {e.relation} {e.target.label}: {_ids(e.memories)}" for e in found.edges]
    lines += [f"- #{one.id} {relation} #{other.id}" for one, relation, other in found.links]
    if about.strip():
        lines += ["Memories:", *_page([f"- {_quoted(memory)}" for memory in found.memories], offset)]
    elif found.partial:
        lines.append("This is the most mentioned part. Ask about one name for more.")
    return lines


def neighbours(found: Neighbourhood) -> list[str]:
    lines = [f"Memory {_quoted(found.memory)}"]
    lines += [f"- {role} {name.label} ({name.kind})" for name, role in found.said.names]
    lines += [f"- says that {new.label} replaces {old.label}" for new, old in found.said.replacing]
    for link in found.links:
        other = _quoted(link.other)
        lines.append(f"- {link.relation} {other}" if link.outward else f"- {other} {link.relation} this")
    for memory, shared in found.sharing:
        lines.append(f"- shares {one_line(', '.join(name.label for name in shared), 200)} with {_quoted(memory)}")
    return lines if lines[1:] else [*lines, "It names no tool, library or file, and has no links."]


def answered(memory: Memory, task: Task) -> str:
    verb = "sums up" if task.kind == SESSION else "supersedes"
    originals = ", ".join(f"#{old.id}" for old in task.originals)
    return f"Memory #{memory.id} {verb} {originals}, which are kept."


def undone(memory_id: int, back: Sequence[Memory]) -> str:
    again = f" Active again: {', '.join(f'#{old.id}' for old in back)}." if back else ""
    return f"Memory #{memory_id} is forgotten.{again}"


def _counts(memories: int, sessions: int) -> str:
    counts = {"memory": memories, "past session": sessions}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _page(rows: list[str], offset: int) -> list[str]:
    more = [f"For more, pass offset={offset + PAGE}."] if rows[offset + PAGE :] else []
    return rows[offset : offset + PAGE] + more or [f"Nothing is left at offset={offset}."]


def _ids(ids: Sequence[int]) -> str:
    more = f" and {len(ids) - MOST_IDS} more" if len(ids) > MOST_IDS else ""
    return ", ".join(f"#{number}" for number in ids[:MOST_IDS]) + more


def _quoted(memory: Memory) -> str:
    return f'#{memory.id} "{one_line(memory.text, 120)}"{_state(memory)}'


def _state(memory: Memory) -> str:
    return "" if memory.in_force else f" ({memory.state})"
