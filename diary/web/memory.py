"""The pages of one memory and of the review queue, and the filter and tabs that all memory pages share."""

import re
from dataclasses import dataclass
from datetime import datetime

from starlette.responses import Response
from starlette.routing import Route

from diary.access import gate
from diary.access.caller import ALL_SCOPES
from diary.journal import entry
from diary.memory import drafts, graph, learning, memories, notices, places, record, search, tasks
from diary.memory.reconciling import Settled
from diary.memory.record import ACTIVE, CANDIDATE, FROM_TASK, STATED, TYPES, Event, Memory
from diary.transcripts import history, review
from diary.web import prose
from diary.web.pages import action, page
from diary.web.request import PageRequest

PAGE = 25
MOST_WORKSPACES = 200
TABS = {
    "/memory": "Memories",
    "/memory/review": "Review",
    "/memory/quality": "Quality",
    "/memory/map": "Map",
    "/memory/sessions": "Sessions",
    "/memory/activity": "Activity",
}

MOST_EVENTS = 50
# Each relation as read from its source, and from its target.
RELATIONS = {
    "relates_to": ("Relates to", "Relates to"),
    "parent_of": ("Parent of", "Child of"),
    "child_of": ("Child of", "Parent of"),
    "references": ("Refers to", "Referred to by"),
    "supersedes": ("Supersedes", "Superseded by"),
    "overrides": ("An exception to", "Has the exception"),
    "implements": ("Implements", "Implemented by"),
    "example_of": ("An example of", "Has the example"),
}
SOURCES = {
    "correction": "a correction",
    "hook": "a prompt",
    "prompt": "a prompt",
    "tool": "an agent",
    "command": "the command line",
    "review": "review feedback",
    "scan": "a scan of the repo",
    "edited": "a scan of the repo, since edited",
    "conversation": "a pasted conversation",
    record.FROM_REVIEW: "past work",
    FROM_TASK: "an upkeep task",
}
_KINDS = {tasks.ANSWERED: "used in an upkeep task", tasks.SKIPPED: "left as it is by an upkeep task"}


@dataclass(frozen=True)
class WorkspaceFilter:
    asked: str
    """Empty for every workspace."""
    scope: str | None
    counts: dict[str, int]
    """The workspaces to choose from, the fullest first."""

    @property
    def workspace(self) -> str | None:
        return None if self.asked == drafts.GLOBAL else self.asked or drafts.EVERY

    @property
    def has_past_work(self) -> bool:
        """Past work is always in a project, and never in a scope."""
        return self.workspace is not None and self.scope is None

    @property
    def query(self) -> dict[str, str | None]:
        return {"workspace": self.asked or None, "scope": self.scope}


def chosen_filter(request: PageRequest) -> WorkspaceFilter:
    """The workspace and scope that the request asks for. One scope at a time, since their rules never meet."""
    asked, scope = request.text("workspace").strip(), request.text("scope").strip()
    drafts.check_name(asked, "workspace")
    request.caller.require_own(scope)
    own = scope if scope and scope != ALL_SCOPES and request.caller.privileged else None
    counts: dict[str | None, int] = dict.fromkeys(history.worked_in(request.home, request.caller, own), 0)
    counts |= search.workspace_counts(request.home, request.caller, own)
    fullest = sorted(counts, key=lambda name: (name is None, -counts[name], name))[:MOST_WORKSPACES]
    return WorkspaceFilter(
        "" if asked == drafts.EVERY else asked, own, {name or drafts.GLOBAL: counts[name] for name in fullest}
    )


def render_tab(
    request: PageRequest,
    template: str,
    selection: WorkspaceFilter | None = None,
    status: int = 200,
    /,
    **values: object,
) -> Response:
    shared = {
        "selection": selection,
        "tabs": {path: name for path, name in TABS.items() if request.caller.privileged or name != "Activity"},
        "scopes": prose.scopes_of(request) if selection else {},
        "now": request.home.now(),
        "prose": prose.html,
        "split_tags": entry.split,
        "short": places.short,
    }
    return request.render(f"memory/{template}.html", status, **shared, **values)


@dataclass(frozen=True)
class Step:
    at: datetime
    kind: str
    changes: list[str]
    earlier: str | None
    revision: int


def routes() -> list[Route]:
    changes = (revert, forget, restore, confirm, reject, restrict, prefer, undo)
    return [
        page("/memory/review", queue),
        action("/memory/review/{id}/promote", promote),
        action("/memory/review/{id}/reject", reject_item),
        page("/memory/{id}", view),
        page("/memory/{id}/edit", edit),
        action("/memory/{id}/edit", save),
        *(action(f"/memory/{{id}}/{change.__name__}", change, owner_only=change is restrict) for change in changes),
    ]


def view(request: PageRequest) -> Response:
    found = search.get_detail(request.home, request.caller, request.number("id"))
    evidence, steps = [event for event in found.history if event.kind == STATED], _steps(found.history)
    return render_tab(
        request,
        "one",
        memory=found.memory,
        source=SOURCES.get(found.memory.source, found.memory.source),
        evidence=evidence[::-1][:MOST_EVENTS],
        steps=steps[::-1][:MOST_EVENTS],
        cut=max(len(evidence), len(steps)) > MOST_EVENTS,
        near=graph.around(request.home, request.caller, found.memory.id),
        relations=RELATIONS,
    )


def edit(request: PageRequest) -> Response:
    memory = _memory(request)
    if memory.trashed_at or not request.can_write:
        return request.redirect(f"/memory/{memory.id}")
    workspaces = search.workspace_counts(request.home, request.caller, memory.audience.scope)
    offered = [*filter(None, workspaces)][:50]
    return render_tab(request, "edit", memory=memory, shown=_field_hashes(memory), types=TYPES, workspaces=offered)


def save(request: PageRequest) -> Response:
    """Save the fields that differ from what the form showed, so that an agent's edit of the rest stays."""
    old = _memory(request)
    shown = (request.text("shown") or _field_hashes(old)).split()
    sent = {name: value for name in _fields(old) if (value := request.sent(name)) is not None}
    changed = {name: value for name, value in sent.items() if _field_hash(name, value) not in shown}
    if changed.get("content", old.text) != old.text and _field_hash("content", _fields(old)["content"]) not in shown:
        fresh = _fields(old) | changed | {"shown": _field_hashes(old)}
        del fresh["content"]
        return request.conflict(f"/memory/{old.id}/edit", "memory", old.text, **fresh)
    workspace = None
    if "workspace" in changed:
        workspace = places.find(request.home, request.caller, changed["workspace"], None).name or drafts.GLOBAL
    settled = memories.edit(
        request.home,
        request.caller,
        old.id,
        text=changed.get("content", old.text),
        type=changed.get("type"),
        tags=changed.get("tags"),
        importance=request.number("importance", old.importance) if "importance" in changed else None,
        workspace=workspace,
    )
    words = "Nothing was changed." if settled.memory == old else with_consequences("Saved.", settled)
    if settled.memory.workspace != old.workspace:
        words += " It has moved to another workspace." if settled.memory.workspace else " It now applies everywhere."
    return request.redirect(f"/memory/{old.id}", words, saved_draft=request.text("draft"))


def revert(request: PageRequest) -> Response:
    settled = memories.revert(request.home, request.caller, request.number("id"), request.number("revision"))
    return _back(request, with_consequences("The earlier text is back.", settled))


def forget(request: PageRequest) -> Response:
    settled = memories.forget(request.home, request.caller, number := request.number("id"))
    words = f"Memory {number} is forgotten.{notices.superseding(settled)[:200]}"
    return _back(request, words, f"/memory/{number}/restore")


def restore(request: PageRequest) -> Response:
    settled = memories.restore(request.home, request.caller, request.number("id"))
    return _back(request, with_consequences(f"Memory {settled.memory.id} is back.", settled))


def confirm(request: PageRequest) -> Response:
    settled = learning.confirm(request.home, request.caller, request.number("id"))
    return _back(request, with_consequences(f"Memory {settled.memory.id} applies from now on.", settled))


def reject(request: PageRequest) -> Response:
    memory, back = learning.reject(request.home, request.caller, request.number("id"))
    again = "".join(f" Memory {old.id} applies again." for old in back[:5] if old.status == ACTIVE)
    return _back(request, f"Memory {memory.id} is rejected, and will not be learned again.{again}")


def restrict(request: PageRequest) -> Response:
    settled = memories.edit(request.home, request.caller, request.number("id"), restricted=request.text("to") != "off")
    return _back(request, with_consequences(f"It is now for {settled.memory.audience.readers}.", settled))


def prefer(request: PageRequest) -> Response:
    """Settle a contradiction by letting one memory supersede the other."""
    winner, loser = request.number("id"), request.number("over")
    target = memories.link(request.home, request.caller, winner, loser, "supersedes")
    return _back(request, notices.linked(winner, "supersedes", target))


def undo(request: PageRequest) -> Response:
    back = tasks.undo(request.home, request.caller, request.number("id"))
    return _back(request, "It is forgotten" + (", and its originals apply again." if back else "."))


def with_consequences(words: str, settled: Settled) -> str:
    """Add what else the change did. A notice travels in a cookie, so it has ids and none of a memory's words."""
    waits = " It applies once you promote it." if settled.memory.status == CANDIDATE else ""
    return words + notices.superseding(settled)[:200] + waits


def queue(request: PageRequest) -> Response:
    """Show what agents have inferred, which waits to be promoted or rejected."""
    chosen, offset = chosen_filter(request), request.number("offset", 0)
    selection = search.Selection(chosen.workspace, status=CANDIDATE, scope=chosen.scope)
    candidates = search.listed(request.home, request.caller, selection, PAGE, offset)
    harvested = review.Queue([], 0)
    if chosen.has_past_work:
        harvested = review.queue(request.home, request.caller, chosen.workspace, limit=PAGE, offset=offset)
    more = offset + PAGE if offset + PAGE < max(candidates.total, harvested.total) else None
    return render_tab(request, "review", chosen, candidates=candidates, harvested=harvested, more=more)


def promote(request: PageRequest) -> Response:
    settled = review.promote(request.home, request.caller, request.number("id"), request.text("content"))
    words = {"added": "It is now memory {}.", "rejected": "It repeats memory {}, which was rejected and stays so."}
    told = with_consequences(words.get(settled.outcome, "Memory {} says the same.").format(settled.memory.id), settled)
    return request.redirect(request.back("/memory/review"), told, saved_draft=request.text("draft"))


def reject_item(request: PageRequest) -> Response:
    item = review.reject(request.home, request.caller, request.number("id"))
    return request.redirect(request.back("/memory/review"), f"The {item.kind} is rejected.")


def _memory(request: PageRequest) -> Memory:
    return search.get_detail(request.home, request.caller, request.number("id")).memory


def _fields(memory: Memory) -> dict[str, str]:
    """The memory's fields as the editor shows them. A form does not have the text's own line ends."""
    fields = {"content": re.sub("\r\n?", "\n", memory.text), "type": memory.type, "tags": memory.tags}
    return fields | {"importance": str(memory.importance), "workspace": memory.workspace or ""}


def _field_hashes(memory: Memory) -> str:
    return " ".join(_field_hash(name, value) for name, value in _fields(memory).items())


def _field_hash(name: str, value: str) -> str:
    return gate.sha256(f"{name}={value}")


def _back(request: PageRequest, words: str, undo: str = "") -> Response:
    return request.redirect(request.back(f"/memory/{request.number('id')}"), words, undo=undo)


def _steps(events: list[Event]) -> list[Step]:
    steps, revision = [], 0
    for event in events:
        before = dict(event.before or {})
        earlier = before.pop("text", None)
        if earlier is not None:
            revision += 1
        changes = [
            f"{name} was {_worded(name, value)}"
            for name, value in before.items()
            if name not in ("trashed_at", "source", "destructive")
        ]
        if event.kind != STATED or earlier is not None:
            steps.append(Step(event.at, _KINDS.get(event.kind, event.kind), changes, earlier, revision))
    return steps


def _worded(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if value is None:
        return drafts.GLOBAL if name == "workspace" else "none"
    return (", ".join(map(str, value)) or "none") if isinstance(value, list) else str(value)
