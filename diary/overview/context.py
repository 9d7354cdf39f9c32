"""What a model should know at the start of a conversation."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

from diary import limits
from diary.access.caller import Caller
from diary.home import Home
from diary.journal import calendar, listing, search, wording
from diary.journal.entry import Entry, Tier
from diary.words import counted, one_line

RECENT = 3
FOUNDATIONAL_CHARS = 5_000
NO_MATCH = "No other entry in this context relates to the topic. action=query searches the whole diary."


def as_text(
    home: Home, caller: Caller, topic: str, selection: listing.Selection, limit: int | None, also: Sequence[str] = ()
) -> str:
    """Word the context within a reply's budget. The selection's dates and tags narrow only the related entries."""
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
    prompt = (home.config_file.prompt() if caller.privileged else None) or ""
    tiers = listing.count_by_tier(home, caller, scope)
    heading = f"Current time: {wording.clock_line(now)}\nConversation ID: {uuid4().hex[:12]}\nEntries: "
    heading += ", ".join(f"{number} {tier.name.lower()}" for tier, number in tiers.items())
    if languages := search.languages(home, caller, scope):
        heading += f"\nLanguages: {', '.join(languages)}"
    foundational = listing.foundational(home, caller, scope) if caller.privileged else []
    planned = wording.blocks(plans, 3_000)
    if left_out := len(plans) - len(planned):
        planned.append(f"{counted(left_out, 'more plan')}: see diary_day.")
    reply = wording.paragraphs(
        heading,
        *_section("Foundational (diary action=get reads one)", _index(foundational)),
        *_section("Plans for today and tomorrow", planned),
        *_section("Recent entries", wording.blocks(recent, 4_500, limits.WHOLE_CHARS)),
    )
    related = []
    if found:
        room = max(wording.BUDGET - len(reply) - len(prompt), 3_000)
        related = [*wording.remarks(found), *(wording.blocks(found.matches, room, limits.WHOLE_CHARS) or [NO_MATCH])]
    return wording.paragraphs(prompt.strip(), reply, *_section("Related entries", related))


def _section(title: str, parts: list[str]) -> list[str]:
    return [f"=== {title} ===\n{parts[0]}", *parts[1:]] if parts else []


def _index(foundational: list[Entry]) -> list[str]:
    """List every foundational entry by its id and first line. The more there are, the shorter the lines."""
    width = min(FOUNDATIONAL_CHARS // max(len(foundational), 1) - 8, 160)
    lines = [
        f"#{entry.id}: {one_line(entry.first_line, width)}" if width > 10 else f"#{entry.id}" for entry in foundational
    ]
    return ["\n".join(lines)] if lines else []
