"""The pages that list agent memory: by workspace, by topic, as a graph, and by agent session."""

from collections import defaultdict
from dataclasses import replace

from starlette.responses import Response
from starlette.routing import Route

from diary.agent_context import sessions
from diary.errors import BadInput
from diary.memory import drafts, graph, quality, search, topics, wording
from diary.memory.graph import Graph, Name
from diary.memory.record import TYPES
from diary.overview import activity
from diary.transcripts import history
from diary.transcripts import search as past_work
from diary.web import access, memory, prose
from diary.web.memory import PAGE
from diary.web.pages import page
from diary.web.request import PageRequest

TURNS = 5
STATUSES = {
    "": "Current",
    "active": "Active",
    "candidate": "Candidates",
    "superseded": "Superseded",
    "rejected": "Rejected",
    search.FORGOTTEN: "Forgotten",
}

# The topics and the graph are drawn as rows of one height, so that no label overlaps at any width.
# In the drawings' own units, which are about a pixel on a phone.
WIDTH, ROW = 340, 47
SPINE, BAR_START = 88, 132
MOST_ROWS, MOST_BARS = 20, 14
NAME_CHARS, TOPIC_CHARS = 22, 16

FEW = 6


def routes() -> list[Route]:
    return [
        page("/memory", memories),
        page("/memory/quality", assessment),
        page("/memory/map", view_map),
        page("/memory/topic", topic),
        page("/memory/sessions", listed),
        page("/memory/sessions/{id}", view_session),
        page("/memory/past/{id}", turn),
        page("/memory/activity", timeline, owner_only=True),
    ]


def memories(request: PageRequest) -> Response:
    chosen, offset = memory.chosen_filter(request), request.number("offset", 0)
    asked = {name: request.text(name).strip() for name in ("q", "type", "tags", "status")}
    selection = search.Selection(chosen.workspace, asked["type"], asked["tags"], asked["status"], scope=chosen.scope)
    found, turns, problem = search.Found([], 0), [], ""
    try:
        found = search.search_memories(request.home, request.caller, asked["q"] or None, selection, PAGE, offset)
        if asked["q"] and chosen.has_past_work and not (offset or asked["type"] or asked["tags"] or asked["status"]):
            turns = past_work.search_turns(
                request.home, request.caller, asked["q"], TURNS, only=chosen.asked or None
            ).turns
    except BadInput as error:
        problem = str(error)
    more = offset + PAGE if offset + PAGE < found.total else None
    past = [(turn.match, prose.excerpt(turn.match.text, turn.passage, asked["q"])) for turn in turns]
    values = {"types": TYPES, "statuses": STATUSES, "past": past}
    status = 400 if problem else 200
    return memory.render_tab(
        request, "list", chosen, status, asked=asked, found=found, problem=problem, more=more, **values
    )


def assessment(request: PageRequest) -> Response:
    """Show the quality report of one workspace, by default the fullest."""
    chosen = memory.chosen_filter(request)
    chosen = replace(chosen, asked=chosen.asked or next(iter(chosen.counts), drafts.GLOBAL))
    return memory.render_tab(
        request, "quality", chosen, found=quality.assess(request.home, request.caller, chosen.workspace, chosen.scope)
    )


def view_map(request: PageRequest) -> Response:
    chosen, about = memory.chosen_filter(request), request.text("about").strip()
    offset = request.number("offset", 0)
    drawn = graph.draw(request.home, request.caller, chosen.workspace, about, chosen.scope, offset)
    mapped = None if about else topics.of(request.home, request.caller, chosen.workspace, chosen.scope)
    shown = mapped.topics[:MOST_BARS] if mapped else []
    unit = (WIDTH - BAR_START - 28) / max([4, *(topic.weight for topic in shown)])
    bars = [
        (topic, _shortened(topic.label, TOPIC_CHARS), topic.memories * unit, topic.sessions * unit) for topic in shown
    ]
    sizes = {"width": WIDTH, "row": ROW, "spine": SPINE, "bar_start": BAR_START}
    values = {"graph": drawn, "drawing": _lay_out(drawn), "mapped": mapped, "bars": bars, "sources": wording.sources}
    return memory.render_tab(request, "map", chosen, about=about, offset=offset, most=PAGE, **values, **sizes)


def topic(request: PageRequest) -> Response:
    chosen, label, offset = memory.chosen_filter(request), request.text("topic").strip(), request.number("offset", 0)
    if not label:
        return request.redirect("/memory/map")
    found = topics.sources_of(request.home, request.caller, chosen.workspace, label, chosen.scope)
    lists = {"remembered": [*found.memories.values()], "worked": [*found.sessions.values()]}
    return memory.render_tab(request, "topic", chosen, topic=label, offset=offset, most=PAGE, **lists)


def _lay_out(drawn: Graph) -> dict[str, object]:
    """Lay out the graph: names in a column, each followed by its neighbours, and their relations as arcs."""
    nodes = {node.name: node for node in drawn.nodes[:MOST_ROWS]}
    edges = [edge for edge in drawn.edges if edge.source in nodes and edge.target in nodes]
    neighbours: dict[Name, list[Name]] = defaultdict(list)
    for edge in edges:
        neighbours[edge.source].append(edge.target)
        neighbours[edge.target].append(edge.source)
    heights: dict[Name, int] = {}
    waiting = sorted(nodes, key=lambda name: name not in neighbours)[::-1]
    while waiting:
        if (name := waiting.pop()) not in heights:
            heights[name] = len(heights) * ROW + ROW // 2
            waiting += neighbours[name][::-1]
    rows = [(nodes[name], _shortened(name.label, NAME_CHARS), y) for name, y in heights.items()]
    return {"rows": rows, "arcs": [(edge, _arc(heights[edge.source], heights[edge.target])) for edge in edges[::-1]]}


def listed(request: PageRequest) -> Response:
    """List agent sessions: a few of each kind, or with `only` a whole page of one."""
    chosen, offset, only = memory.chosen_filter(request), request.number("offset", 0), request.text("only")
    most, asked = PAGE if only else FEW, (request.home, request.caller, chosen.workspace)
    hooked = sessions.recent(*asked, most + 1, offset, chosen.scope) if only != "past" else []
    past = history.sessions(*asked, most + 1, offset) if chosen.has_past_work and only != "hooks" else []
    return memory.render_tab(request, "sessions", chosen, hooked=hooked, past=past, only=only, most=most, offset=offset)


def turn(request: PageRequest) -> Response:
    return memory.render_tab(request, "turn", turn=past_work.get(request.home, request.caller, request.number("id")))


def view_session(request: PageRequest) -> Response:
    return memory.render_tab(
        request, "session", account=sessions.account(request.home, request.caller, request.number("id"))
    )


def timeline(request: PageRequest) -> Response:
    chosen, asked = memory.chosen_filter(request), {name: request.text(name) for name in ("session", "show")}
    wanted = activity.Filter(session=asked["session"] or None, changes_only=asked["show"] == "changes", of_agents=True)
    events = activity.timeline(request.home, request.caller, wanted, access.EVENTS, request.number("before", 0) or None)
    zone = request.home.now().tzinfo
    runs: dict[tuple[object, ...], list[access.Line]] = {}
    for line in (access.line_of([event], zone) for event in events):
        runs.setdefault((line.at.date(), line.event.session), []).append(line)
    before = events[-1].id if len(events) == access.EVENTS else None
    return memory.render_tab(request, "activity", chosen, asked=asked, runs=runs, before=before)


def _arc(start: int, end: int) -> str:
    """The SVG path of an arc. Longer ones reach further out, and none past the drawing's edge."""
    rows, x = abs(end - start) / ROW, SPINE - 9
    reach = (x - 2) / 0.75 * rows / (rows + 2.2)
    return f"M{x} {start}C{x - reach:.0f} {start} {x - reach:.0f} {end} {x} {end}"


def _shortened(label: str, most: int) -> str:
    """Shorten a label. A path keeps its end, which tells files apart. Wide scripts take two places a character."""
    most //= 1 if max(label, default="") < "\u2e80" else 2
    if len(label) <= most:
        return label
    return f"…{label[1 - most :]}" if "/" in label else f"{label[: most - 1]}…"
