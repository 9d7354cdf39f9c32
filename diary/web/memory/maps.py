"""The topics and the graph. Both are drawn as rows of one height, so that no label overlaps at any width."""

from collections import defaultdict
from dataclasses import dataclass

from starlette.responses import Response
from starlette.routing import Route

from diary.memory.maps import graph, topics
from diary.memory.maps.graph import Edge, Graph, Node
from diary.memory.maps.mentions import Name
from diary.memory.wording import map_reports
from diary.web.memory import shelf
from diary.web.memory.shelf import PAGE
from diary.web.pages import page
from diary.web.visit import Visit

# In the drawings' own units, which are about a pixel on a phone.
WIDTH, ROW = 340, 30
SPINE, BAR_START = 88, 132
MOST_ROWS, MOST_BARS = 20, 14
NAME_CHARS, TOPIC_CHARS = 22, 16


@dataclass(frozen=True)
class Arcs:
    rows: list[tuple[Node, str, int]]
    """With its label as it fits, and its height."""
    arcs: list[tuple[Edge, str]]
    """With its path."""


def routes() -> list[Route]:
    return [page("/memory/map", view), page("/memory/topic", topic)]


def view(visit: Visit) -> Response:
    here, about = shelf.chosen(visit), visit.text("about").strip()
    offset = visit.number("offset", 0)
    drawn = graph.draw(visit.home, visit.caller, here.workspace, about, here.scope, offset)
    mapped = None if about else topics.of(visit.home, visit.caller, here.workspace, here.scope)
    shown = mapped.topics[:MOST_BARS] if mapped else []
    unit = (WIDTH - BAR_START - 28) / max([4, *(topic.weight for topic in shown)])
    bars = [(topic, _fitted(topic.label, TOPIC_CHARS), topic.memories * unit, topic.sessions * unit) for topic in shown]
    sizes = {"width": WIDTH, "row": ROW, "spine": SPINE, "bar_start": BAR_START}
    values = {"graph": drawn, "drawing": arcs(drawn), "mapped": mapped, "bars": bars, "sources": map_reports.sources}
    return shelf.render(visit, "map", here, about=about, offset=offset, most=PAGE, **values, **sizes)


def topic(visit: Visit) -> Response:
    here, label, offset = shelf.chosen(visit), visit.text("topic").strip(), visit.number("offset", 0)
    if not label:
        return visit.redirect("/memory/map")
    found = topics.sources_of(visit.home, visit.caller, here.workspace, label, here.scope)
    lists = {"remembered": [*found.memories.values()], "worked": [*found.sessions.values()]}
    return shelf.render(visit, "topic", here, topic=label, offset=offset, most=PAGE, **lists)


def arcs(drawn: Graph) -> Arcs:
    """Names in a column, each followed by those it is tied to, and their relations as arcs beside it."""
    nodes = {node.name: node for node in drawn.nodes[:MOST_ROWS]}
    edges = [edge for edge in drawn.edges if edge.source in nodes and edge.target in nodes]
    tied: dict[Name, list[Name]] = defaultdict(list)
    for edge in edges:
        tied[edge.source].append(edge.target)
        tied[edge.target].append(edge.source)
    heights: dict[Name, int] = {}
    waiting = sorted(nodes, key=lambda name: name not in tied)[::-1]
    while waiting:
        if (name := waiting.pop()) not in heights:
            heights[name] = len(heights) * ROW + ROW // 2
            waiting += tied[name][::-1]
    rows = [(nodes[name], _fitted(name.label, NAME_CHARS), y) for name, y in heights.items()]
    return Arcs(rows, [(edge, _arc(heights[edge.source], heights[edge.target])) for edge in edges[::-1]])


def _arc(start: int, end: int) -> str:
    """Longer ones reach further out, and none past the drawing's edge."""
    rows, x = abs(end - start) / ROW, SPINE - 9
    reach = (x - 2) / 0.75 * rows / (rows + 2.2)
    return f"M{x} {start}C{x - reach:.0f} {start} {x - reach:.0f} {end} {x} {end}"


def _fitted(label: str, most: int) -> str:
    """A path keeps its end, which tells files apart. Wide scripts take two places a character."""
    most //= 1 if max(label, default="") < "\u2e80" else 2
    if len(label) <= most:
        return label
    return f"…{label[1 - most :]}" if "/" in label else f"{label[: most - 1]}…"
