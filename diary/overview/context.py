"""What a model should know at the start of a conversation."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from uuid import uuid4

from diary import limits
from diary.access.caller import Caller
from diary.home import Home
from diary.journal import calendar, finding, listing
from diary.journal.aging import Tier
from diary.journal.entry import Entry

RECENT = 3


@dataclass(frozen=True)
class Context:
    prompt: str | None
    now: datetime
    conversation_id: str
    counts: dict[Tier, int]
    foundational: list[Entry]
    plans: list[calendar.Note]
    recent: list[Entry]
    found: finding.Found | None


def gather(home: Home, caller: Caller, topic: str, selection: listing.Selection, limit: int | None) -> Context:
    """The selection's scope holds for everything; its dates and tags narrow the matches alone."""
    limits.check_query(topic)
    limits.check_page(limit or 1, 0)
    limit = limit or home.config.auto_context_limit
    now, scope = home.now(), selection.scope
    recent = listing.page(
        home, caller, listing.Selection(scope, until=now.date(), oldest_tier=Tier.HOT), RECENT
    ).entries
    notes = calendar.between(home, caller, now.date(), now.date() + timedelta(1), scope)
    plans = [note for note in notes if note.kind == "plan"]
    found = None
    if topic.strip() and limit:
        shown = [item for item in recent + plans if len(item.content) <= limits.WHOLE_CHARS]
        lately = replace(selection, oldest_tier=Tier.WARM)
        found = finding.find(home, caller, topic, lately, limit, leave_out=shown, choosy=True)
    return Context(
        prompt=home.config_file.prompt() if caller.privileged else None,
        now=now,
        conversation_id=uuid4().hex[:12],
        counts=listing.count_by_tier(home, caller, scope),
        foundational=listing.foundational(home, caller, scope) if caller.privileged else [],
        plans=plans,
        recent=recent,
        found=found,
    )
