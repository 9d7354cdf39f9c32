"""The topic map, the graph and the tasks as lines of text, which the tool and the command share."""

from collections.abc import Sequence
from datetime import datetime

from diary.memory.maps.graph import Graph, Neighbourhood
from diary.memory.maps.mentions import MENTIONS
from diary.memory.maps.topics import Sources, Topic, TopicMap
from diary.memory.record import Memory
from diary.memory.upkeep.tasks import SESSION, Task
from diary.words import counted, one_line

MOST_IDS, PAGE = 5, 25


def sources(of: Topic | TopicMap) -> str:
    return _counts(of.memories, of.sessions)


def _counts(memories: int, sessions: int) -> str:
    counts = {"memory": memories, "past session": sessions}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def topics(found: TopicMap, now: datetime) -> list[str]:
    if not found.topics:
        return ["No topics yet: they come from a workspace's memories and past work."]
    lines = [f"Topics, from {sources(found)}:"]
    for topic in found.topics:
        parts = [
            sources(topic) + f" ({_ids(topic.ids)})" * bool(topic.ids),
            f"last {topic.last.astimezone(now.tzinfo).date()}",
        ]
        parts += [f"with {one_line(', '.join(topic.related), 200)}"] * bool(topic.related)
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
    lines = ["Named:"] * bool(found.nodes)
    for node in found.nodes:
        role = {"uses": ", in use", "forbids": ", forbidden", MENTIONS: ""}[node.role]
        lines.append(f"- {node.name.label} ({node.name.kind}{role}): {_ids(node.memories)}")
    lines += ["Relations:"] * bool(found.edges or found.links)
    lines += [f"- {e.source.label} {e.relation} {e.target.label}: {_ids(e.memories)}" for e in found.edges]
    lines += [f"- #{one.id} {relation} #{other.id}" for one, relation, other in found.links]
    if about.strip():
        lines += ["Memories:", *_page([f"- {_quoted(memory)}" for memory in found.memories], offset)]
        return lines
    return lines + ["This is the most mentioned part. Ask about one name for more."] * found.partial


def neighbours(found: Neighbourhood) -> list[str]:
    lines = [f"Memory {_quoted(found.memory)}"]
    lines += [f"- {role} {name.label} ({name.kind})" for name, role in found.said.names]
    lines += [f"- says that {new.label} replaces {old.label}" for new, old in found.said.replacing]
    for link in found.links:
        other = _quoted(link.other)
        lines.append(f"- {link.relation} {other}" if link.outward else f"- {other} {link.relation} this")
    for memory, shared in found.sharing:
        lines.append(f"- shares {one_line(', '.join(name.label for name in shared), 200)} with {_quoted(memory)}")
    return lines + ["It names no tool, library or file, and has no links."] * (len(lines) == 1)


def answered(memory: Memory, task: Task) -> str:
    verb = "sums up" if task.kind == SESSION else "supersedes"
    originals = ", ".join(f"#{old.id}" for old in task.originals)
    return f"Memory #{memory.id} {verb} {originals}, which are kept."


def undone(memory_id: int, back: Sequence[Memory]) -> str:
    again = f" Active again: {', '.join(f'#{old.id}' for old in back)}." * bool(back)
    return f"Memory #{memory_id} is forgotten.{again}"


def _page(rows: list[str], offset: int) -> list[str]:
    more = [f"For more, pass offset={offset + PAGE}."] if rows[offset + PAGE :] else []
    return rows[offset : offset + PAGE] + more or [f"Nothing is left at offset={offset}."]


def _ids(ids: Sequence[int]) -> str:
    more = f" and {len(ids) - MOST_IDS} more" if len(ids) > MOST_IDS else ""
    return ", ".join(f"#{number}" for number in ids[:MOST_IDS]) + more


def _quoted(memory: Memory) -> str:
    return f'#{memory.id} "{one_line(memory.text, 120)}"' + f" ({memory.state})" * (memory.state != "active")
