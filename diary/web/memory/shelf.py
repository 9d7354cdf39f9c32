"""What the pages of agent memory share: the workspace and scope being looked at, and their tabs."""

from dataclasses import dataclass

from starlette.responses import Response

from diary.access.caller import ALL_SCOPES
from diary.journal import tags
from diary.memory import drafts, finding, places
from diary.memory.context import session_log
from diary.web import prose, shown
from diary.web.visit import Visit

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


@dataclass(frozen=True)
class Shelf:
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


def chosen(visit: Visit) -> Shelf:
    """One scope at a time, since rules of different scopes never meet."""
    asked, scope = visit.text("workspace").strip(), visit.text("scope").strip()
    drafts.check_name(asked, "workspace")
    visit.caller.require_own(scope)
    own = scope if scope and scope != ALL_SCOPES and visit.caller.privileged else None
    counts: dict[str | None, int] = dict.fromkeys(session_log.worked_in(visit.home, visit.caller, own), 0)
    counts |= finding.workspaces(visit.home, visit.caller, own)
    fullest = sorted(counts, key=lambda name: (name is None, -counts[name], name))[:MOST_WORKSPACES]
    return Shelf("" if asked == drafts.EVERY else asked, own, {name or drafts.GLOBAL: counts[name] for name in fullest})


def render(visit: Visit, template: str, shelf: Shelf | None = None, status: int = 200, /, **values: object) -> Response:
    shared = {
        "shelf": shelf,
        "tabs": {path: name for path, name in TABS.items() if visit.caller.privileged or name != "Activity"},
        "scopes": shown.scopes_of(visit) if shelf else {},
        "now": visit.home.now(),
        "prose": prose.html,
        "split_tags": tags.split,
        "short": places.short,
    }
    return visit.render(f"memory/{template}.html", status, **shared, **values)
