"""The part of a context that is about the writer's life: what is due, how they slept, and who the topic is about.

Each section has a room of its own, so that a long one crowds out no other, and says how to get what did not fit.
"""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from diary.access.caller import ALL_SCOPES, Caller
from diary.agenda import schedule
from diary.agenda import wording as agenda_wording
from diary.agenda.item import Occurrence
from diary.facts import cards, vocabulary
from diary.facts import wording as facts_wording
from diary.facts.card import Card, Fact
from diary.health import days, summary
from diary.health.migraine import forecast
from diary.home import Home
from diary.journal import mentions, wording
from diary.journal.calendar import Note
from diary.journal.search import Record
from diary.search import languages, terms
from diary.words import one_line

AHEAD = timedelta(7)
LINE_CHARS = 120
OVERDUE_CHARS, WEEK_CHARS, BIRTHDAY_CHARS, PLAN_CHARS = 450, 900, 300, 400
CARD_CHARS, CARDS = 600, 4
_ON_THE_AGENDA = "diary_day action=agenda"
_PARTNERS = "partner spouse wife husband girlfriend boyfriend partnerka manžel manželka přítelkyně".split()


def agenda(home: Home, caller: Caller, scope: str | None, today: date, later_plans: Sequence[Note]) -> list[str]:
    """Word what is overdue, latest first, and the coming week. A series has one line, for its next day."""
    series: dict[str, Occurrence] = {}
    for each in schedule.between(home, caller, today, today + AHEAD, scope):
        if each.state != "done":
            series.setdefault(each.uid, each)
    plans = [f"{note.day:%a} {note.day} {one_line(note.content, LINE_CHARS)}" for note in later_plans]
    return [
        _listed("Overdue", _lines(reversed(schedule.overdue(home, caller, scope))), OVERDUE_CHARS, _ON_THE_AGENDA),
        _listed("Next seven days", _lines(each for each in series.values() if each.item), WEEK_CHARS, _ON_THE_AGENDA),
        _listed("Birthdays", _lines(each for each in series.values() if not each.item), BIRTHDAY_CHARS, _ON_THE_AGENDA),
        _listed("Plans after tomorrow", plans, PLAN_CHARS, f"diary_day until={today + AHEAD}"),
    ]


def health(home: Home, caller: Caller, scope: str | None, today: date) -> str:
    """Word last night's sleep and today's migraine risk, for an owner who tracks them."""
    if not (caller.privileged and scope in (None, ALL_SCOPES) and home.config.offers("health")):
        return ""
    nights = {
        day.day: summary.figure(day, name)
        for day in days.on(home, caller, [today - timedelta(1), today])
        for name in ("sleep_in_bed", "sleep")
        if name in day.values
    }
    lines = [f"Last night: {nights.get(today, 'no sleep has been synced yet')}"] if nights else []
    outlook = forecast.outlook(home, caller, today)
    lines += [forecast.note_text(outlook.today)] if outlook.days_known else []
    return "\n".join(["=== Health ===", *lines]) if lines else ""


def facts(home: Home, caller: Caller, scope: str | None, topic: str, found: Sequence[Record]) -> list[str]:
    """Word the writer's card, those that the topic names, and the facts of others that a search for it has `found`."""
    everyone, asked = cards.everyone(home, caller, scope), _meanings(topic)
    own = [card for card in everyone if card.is_me and card.current]
    # "My partner" is whoever was recorded as the wife, too.
    same = ", ".join(_PARTNERS) if any(word.found_in(topic) for word in mentions.names(_PARTNERS)) else ""
    named = [card for card, _ in cards.named_among(everyone, f"{topic}\n{same}") if not card.is_me]
    # Many share what two would have.
    width = 2 * CARD_CHARS // max(min(len(named), CARDS), 2)
    people = [_card(card, asked, width) for card in cards.shown(named[:CARDS])]
    if others := ", ".join(card.subject for card in cards.shown(named[CARDS:])):
        people.append(f"({len(named) - CARDS:,} more, with diary_facts action=get: {one_line(others, LINE_CHARS)})")
    writer = [_card(card, asked, CARD_CHARS) for card in cards.shown(own[:1])]
    related = [one_line(f"{record.title}: {record.content.replace(chr(10), '; ')}", CARD_CHARS) for record in found]
    return [
        "\n".join(["=== About the writer ===", *writer]) if writer else "",
        "\n".join(["=== Named in the topic ===", *people]) if people else "",
        _listed("Facts that bear on the topic", related, 2 * CARD_CHARS, "diary_search action=query"),
    ]


def _card(card: Card, asked: set[str], width: int) -> str:
    """Word a card's current facts on one line. What the topic speaks of, and any allergy, are the last to be cut."""

    def rank(fact: Fact) -> tuple[bool, bool, bool]:
        aside = asked.isdisjoint(_meanings(f"{fact.name} {fact.value}"))
        return fact.by_guest, aside, "allergy" not in _meanings(fact.name)

    heading = one_line(facts_wording.title(card), LINE_CHARS)
    parts = [
        facts_wording.signed(
            one_line(f"{fact.name}: {facts_wording.value(fact, card.today)}", width - LINE_CHARS - 2), fact
        )
        for fact in sorted(card.current, key=rank)
    ]
    kept = facts_wording.fitting(parts, width - len(heading))
    said = f"{heading}: {'; '.join(kept) or 'no facts hold now'}"
    if len(kept) < len(parts):
        said += f" ({len(parts) - len(kept):,} more: diary_facts action=get)"
    return wording.inert(said)


def _meanings(text: str) -> set[str]:
    words = (word for word in terms.words(text) if word not in languages.STOP_WORDS)
    return {vocabulary.topic(word) or languages.stem(word) for word in words}


def _lines(found: Iterable[Occurrence]) -> list[str]:
    """Word occurrences with the owner's own first, so that no number of others' can crowd them out."""
    return [agenda_wording.line(each, LINE_CHARS) for each in sorted(found, key=lambda each: each.by_guest)]


def _listed(title: str, lines: Sequence[str], room: int, rest: str) -> str:
    kept = wording.fitting(lines, "\n", room)
    more = [f"({len(lines) - len(kept):,} more: {rest})"] if len(kept) < len(lines) else []
    return "\n".join([f"=== {title} ===", *kept, *more]) if lines else ""
