"""One memory: its evidence, history and neighbours, and all that can be done to it."""

import re
from dataclasses import dataclass
from datetime import datetime

from starlette.responses import Response
from starlette.routing import Route

from diary.access import hashes
from diary.memory import drafts, finding, keeping, learning, places, withdrawal
from diary.memory.maps import graph
from diary.memory.reconciling import Settled
from diary.memory.record import ACTIVE, CANDIDATE, FROM_TASK, STATED, TYPES, Event, Memory
from diary.memory.upkeep import tasks
from diary.memory.wording import notices
from diary.web.memory import shelf
from diary.web.pages import action, page
from diary.web.visit import Visit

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
    withdrawal.PROMOTED: "past work",
    FROM_TASK: "an upkeep task",
}
_KINDS = {tasks.ANSWERED: "used in an upkeep task", tasks.SKIPPED: "left as it is by an upkeep task"}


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
        page("/memory/{id}", view),
        page("/memory/{id}/edit", edit),
        action("/memory/{id}/edit", save),
        *(action(f"/memory/{{id}}/{change.__name__}", change, owner_only=change is restrict) for change in changes),
    ]


def view(visit: Visit) -> Response:
    found = finding.get(visit.home, visit.caller, visit.number("id"))
    evidence, steps = [event for event in found.history if event.kind == STATED], _steps(found.history)
    return shelf.render(
        visit,
        "one",
        memory=found.memory,
        source=SOURCES.get(found.memory.source, found.memory.source),
        evidence=evidence[::-1][:MOST_EVENTS],
        steps=steps[::-1][:MOST_EVENTS],
        cut=max(len(evidence), len(steps)) > MOST_EVENTS,
        near=graph.around(visit.home, visit.caller, found.memory.id),
        relations=RELATIONS,
    )


def edit(visit: Visit) -> Response:
    memory = _memory(visit)
    if memory.trashed_at or not visit.can_write:
        return visit.redirect(f"/memory/{memory.id}")
    workspaces = finding.workspaces(visit.home, visit.caller, memory.audience.scope)
    offered = [*filter(None, workspaces)][:50]
    return shelf.render(visit, "edit", memory=memory, shown=_marks(memory), types=TYPES, workspaces=offered)


def save(visit: Visit) -> Response:
    """Only the fields that differ from what the form showed, so that an agent's edit of the rest stays."""
    old = _memory(visit)
    shown = (visit.text("shown") or _marks(old)).split()
    sent = {name: value for name in _fields(old) if (value := visit.sent(name)) is not None}
    changed = {name: value for name, value in sent.items() if _mark(name, value) not in shown}
    if changed.get("content", old.text) != old.text and _mark("content", _fields(old)["content"]) not in shown:
        fresh = _fields(old) | changed | {"shown": _marks(old)}
        del fresh["content"]
        return visit.conflict(f"/memory/{old.id}/edit", "memory", old.text, **fresh)
    workspace = None
    if "workspace" in changed:
        workspace = places.find(visit.home, visit.caller, changed["workspace"], None).name or drafts.GLOBAL
    settled = keeping.edit(
        visit.home,
        visit.caller,
        old.id,
        text=changed.get("content", old.text),
        type=changed.get("type"),
        tags=changed.get("tags"),
        importance=visit.number("importance", old.importance) if "importance" in changed else None,
        workspace=workspace,
    )
    words = "Nothing was changed." if settled.memory == old else told("Saved.", settled)
    if settled.memory.workspace != old.workspace:
        words += " It has moved to another workspace." if settled.memory.workspace else " It now applies everywhere."
    return visit.redirect(f"/memory/{old.id}", words, saved_draft=visit.text("draft"))


def revert(visit: Visit) -> Response:
    settled = keeping.revert(visit.home, visit.caller, visit.number("id"), visit.number("revision"))
    return _back(visit, told("The earlier text is back.", settled))


def forget(visit: Visit) -> Response:
    settled = keeping.forget(visit.home, visit.caller, number := visit.number("id"))
    words = f"Memory {number} is forgotten.{notices.superseding(settled)[:200]}"
    return _back(visit, words, f"/memory/{number}/restore")


def restore(visit: Visit) -> Response:
    settled = keeping.restore(visit.home, visit.caller, visit.number("id"))
    return _back(visit, told(f"Memory {settled.memory.id} is back.", settled))


def confirm(visit: Visit) -> Response:
    settled = learning.confirm(visit.home, visit.caller, visit.number("id"))
    return _back(visit, told(f"Memory {settled.memory.id} applies from now on.", settled))


def reject(visit: Visit) -> Response:
    memory, back = learning.reject(visit.home, visit.caller, visit.number("id"))
    again = "".join(f" Memory {old.id} applies again." for old in back[:5] if old.status == ACTIVE)
    return _back(visit, f"Memory {memory.id} is rejected, and will not be learned again.{again}")


def restrict(visit: Visit) -> Response:
    settled = keeping.edit(visit.home, visit.caller, visit.number("id"), restricted=visit.text("to") != "off")
    return _back(visit, told(f"It is now for {settled.memory.audience.readers}.", settled))


def prefer(visit: Visit) -> Response:
    """Settles a contradiction."""
    winner, loser = visit.number("id"), visit.number("over")
    target = keeping.link(visit.home, visit.caller, winner, loser, "supersedes")
    return _back(visit, notices.linked(winner, "supersedes", target))


def undo(visit: Visit) -> Response:
    back = tasks.undo(visit.home, visit.caller, visit.number("id"))
    return _back(visit, "It is forgotten" + (", and its originals apply again." if back else "."))


def _memory(visit: Visit) -> Memory:
    return finding.get(visit.home, visit.caller, visit.number("id")).memory


def _fields(memory: Memory) -> dict[str, str]:
    """As the editor shows them. A form does not have the text's own line ends."""
    fields = {"content": re.sub("\r\n?", "\n", memory.text), "type": memory.type, "tags": memory.tags}
    return fields | {"importance": str(memory.importance), "workspace": memory.workspace or ""}


def _marks(memory: Memory) -> str:
    return " ".join(_mark(name, value) for name, value in _fields(memory).items())


def _mark(name: str, value: str) -> str:
    return hashes.sha256(f"{name}={value}")


def _back(visit: Visit, words: str, undo: str = "") -> Response:
    return visit.redirect(visit.back(f"/memory/{visit.number('id')}"), words, undo=undo)


def told(words: str, settled: Settled) -> str:
    """A notice travels in a cookie, so it has numbers and none of a memory's words."""
    waits = " It applies once you promote it." * (settled.memory.status == CANDIDATE)
    return words + notices.superseding(settled)[:200] + waits


def _steps(history: list[Event]) -> list[Step]:
    steps, revision = [], 0
    for event in history:
        before = dict(event.before or {})
        earlier = before.pop("text", None)
        revision += earlier is not None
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
