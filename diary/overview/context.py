"""What a model should know at the start of a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from uuid import uuid4

from diary import limits
from diary.access.caller import Caller
from diary.home import Home
from diary.journal import calendar, listing, search, wording
from diary.journal.entry import Entry, Tier
from diary.words import counted, one_line

RECENT = 3
FOUNDATIONAL_CHARS = 5_000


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
    found: search.Found | None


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
        found = search.find(home, caller, topic, lately, limit, leave_out=shown, choosy=True, also=also)
    return Context(
        prompt=home.config_file.prompt() if caller.privileged else None,
        now=now,
        conversation_id=uuid4().hex[:12],
        counts=listing.count_by_tier(home, caller, scope),
        languages=search.languages(home, caller, scope),
        foundational=listing.foundational(home, caller, scope) if caller.privileged else [],
        plans=plans,
        recent=recent,
        found=found,
    )


def as_text(known: Context) -> str:
    """The context as a model reads it, within a reply's budget."""
    languages = f"\nLanguages: {', '.join(known.languages)}" if known.languages else ""
    counts = ", ".join(f"{number} {tier.name.lower()}" for tier, number in known.counts.items())
    plans = wording.blocks(known.plans, 3_000)
    if left_out := len(known.plans) - len(plans):
        plans.append(f"{counted(left_out, 'more plan')}: see diary_day.")
    reply = wording.paragraphs(
        f"Current time: {wording.clock_line(known.now)}\nConversation ID: {known.conversation_id}\nEntries: {counts}"
        + languages,
        *_section("Foundational (diary action=get reads one)", _index(known.foundational)),
        *_section("Plans for today and tomorrow", plans),
        *_section("Recent entries", wording.blocks(known.recent, 4_500, limits.WHOLE_CHARS)),
    )
    if known.found:
        room = max(wording.BUDGET - len(reply) - len(known.prompt or ""), 3_000)
        related = wording.blocks(known.found.matches, room, limits.WHOLE_CHARS)
        nothing = "No other entry in this context relates to the topic. action=query searches the whole diary."
        reply = wording.paragraphs(
            reply, *_section("Related entries", [*wording.remarks(known.found), *(related or [nothing])])
        )
    return wording.paragraphs(known.prompt and known.prompt.strip(), reply)


def _section(title: str, parts: list[str]) -> list[str]:
    return [f"=== {title} ===\n{parts[0]}", *parts[1:]] if parts else []


def _index(foundational: list[Entry]) -> list[str]:
    """Every id is listed; the more there are, the shorter their first lines."""
    width = min(FOUNDATIONAL_CHARS // max(len(foundational), 1) - 8, 160)
    lines = [
        f"#{entry.id}: {one_line(entry.first_line, width)}" if width > 10 else f"#{entry.id}" for entry in foundational
    ]
    return ["\n".join(lines)] if lines else []
