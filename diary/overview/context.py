"""What a model should know at the start of a conversation."""

from collections.abc import Sequence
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
    languages: list[str]
    foundational: list[Entry]
    plans: list[calendar.Note]
    recent: list[Entry]
    found: finding.Found | None


def gather(
    home: Home, caller: Caller, topic: str, selection: listing.Selection, limit: int | None, also: Sequence[str] = ()
) -> Context:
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
        found = finding.find(home, caller, topic, lately, limit, leave_out=shown, choosy=True, also=also)
    return Context(
        prompt=home.config_file.prompt() if caller.privileged else None,
        now=now,
        conversation_id=uuid4().hex[:12],
        counts=listing.count_by_tier(home, caller, scope),
        languages=finding.languages(home, caller, scope),
        foundational=listing.foundational(home, caller, scope) if caller.privileged else [],
        plans=plans,
        recent=recent,
        found=found,
    )
