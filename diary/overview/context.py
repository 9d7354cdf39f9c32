"""What a model should know at the start of a conversation."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

from diary import limits
from diary.access.caller import Caller
from diary.home import Home
from diary.journal import calendar, listing, wording
from diary.journal.entry import Entry, Tier
from diary.journal.search import Found, Match, Record, languages
from diary.overview import brief, older, search
from diary.words import counted, one_line

RECENT = 3
USUAL_MATCHES = 5
# Entries get what the rest leaves of this, less the lines around them. They keep some room however long the rest is.
USUAL_CHARS, LEAST_FOR_ENTRIES = 5_600, 2_200
PLAN_CHARS = 2_000
FOUNDATIONAL_CHARS = 5_000
NO_MATCH = "No other entry in this context relates to the topic. action=query searches the whole diary."


def as_text(
    home: Home, caller: Caller, topic: str, selection: listing.Selection, limit: int | None, also: Sequence[str] = ()
) -> str:
    """Word the context. The selection's dates and tags narrow only the related entries.

    Each match that is asked for beyond the usual number makes room for itself, up to a reply's budget.
    """
    limits.check_query(topic)
    limits.check_page(limit or 1, 0)
    limit = limit or home.config.auto_context_limit
    now, scope = home.now(), selection.scope
    today, tomorrow = now.date(), now.date() + timedelta(1)
    recent = listing.page(home, caller, listing.Selection(scope, until=today, oldest_tier=Tier.HOT), RECENT).entries
    week = [note for note in calendar.between(home, caller, today, today + brief.AHEAD, scope) if note.kind == "plan"]
    plans = [note for note in week if note.day <= tomorrow]
    found = None
    if topic.strip():
        shown = [note for note in plans if len(note.content) <= limits.WHOLE_CHARS]
        among = older.searched(home, caller, topic, selection)
        # A recent entry that matches takes no other's place.
        most = min(limit + RECENT, limits.RESULTS)
        found = search.find(home, caller, topic, among, most, leave_out=shown, choosy=True, also=also)
    matches = found.matches if found else []
    facts = [match.item for match in matches if isinstance(match.item, Record) and match.item.kind == "facts"]
    planned = wording.blocks(plans, PLAN_CHARS)
    if left_out := len(plans) - len(planned):
        planned.append(f"{counted(left_out, 'more plan')}: see diary_day.")
    foundational = listing.foundational(home, caller, scope) if caller.privileged else []
    prompt = (home.config_file.prompt() if caller.privileged else None) or ""
    reply = wording.paragraphs(
        prompt.strip(),
        _heading(home, caller, scope),
        *brief.facts(home, caller, scope, "\n".join([topic, *also]) if found else "", facts),
        *_section("Foundational (diary action=get reads one)", _index(foundational)),
        brief.health(home, caller, scope, today),
        *_section("Plans for today and tomorrow", planned),
        *brief.agenda(home, caller, scope, today, week[len(plans) :]),
    )
    room = max(USUAL_CHARS - len(reply), LEAST_FOR_ENTRIES) + max(limit - USUAL_MATCHES, 0) * limits.WHOLE_CHARS
    room = min(room, max(wording.BUDGET - len(reply), LEAST_FOR_ENTRIES))
    others = replace(found, matches=[match for match in matches if match.item not in facts]) if found else None
    cold = older.hint(home, caller, [topic, *also], selection, found) if found and limit else ""
    return wording.paragraphs(reply, *_entries(recent, others if limit else None, limit, room), cold)


def _heading(home: Home, caller: Caller, scope: str | None) -> str:
    tiers = listing.count_by_tier(home, caller, scope)
    heading = f"Current time: {wording.clock_line(home.now())}\nConversation ID: {uuid4().hex[:12]}\nEntries: "
    heading += ", ".join(f"{number} {tier.name.lower()}" for tier, number in tiers.items())
    written_in = languages(home, caller, scope)
    return f"{heading}\nLanguages: {', '.join(written_in)}" if written_in else heading


def _entries(recent: list[Entry], found: Found | None, limit: int, room: int) -> list[str]:
    """Word the recent and the related entries, which share `room`. A recent one that matches is cut around that."""
    matches = found.matches if found else []
    latest = [next((match for match in matches if match.item == entry), Match(entry, (0, 0))) for entry in recent]
    related = [match for match in matches if match not in latest][:limit]
    shown = wording.blocks([*latest, *related], room, limits.WHOLE_CHARS)
    first, rest = shown[: len(latest)], shown[len(latest) :]
    if len(first) < len(latest):
        first.append(f"({len(latest) - len(first)} more: diary_search action=list)")
    if len(rest) < len(related):
        rest.append(f"({len(related) - len(rest)} more: diary_search action=query)")
    if found and not related:
        found = replace(found, loose=False, only_timely=False)
    rest = [*wording.remarks(found), *(rest or [NO_MATCH])] if found else []
    return [*_section("Recent entries", first), *_section("Related entries", rest)]


def _section(title: str, parts: list[str]) -> list[str]:
    return [f"=== {title} ===\n{parts[0]}", *parts[1:]] if parts else []


def _index(foundational: list[Entry]) -> list[str]:
    """List every foundational entry by its id and first line. The more there are, the shorter the lines."""
    count = max(len(foundational), 1)
    width = min(FOUNDATIONAL_CHARS // count - 8, max(1_000 // count, 60), 160)
    lines = [
        f"#{entry.id}: {one_line(entry.first_line, width)}" if width > 10 else f"#{entry.id}" for entry in foundational
    ]
    return ["\n".join(lines)] if lines else []
