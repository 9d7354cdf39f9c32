"""The replies that the tool, the commands and the pages share: a whole card, and what a change did."""

from collections.abc import Sequence
from datetime import date

from diary.facts import wording
from diary.facts.card import Fact, first_day
from diary.facts.editing import Changed, Saved
from diary.facts.profiles import Profile
from diary.facts.suggestions import Suggestions
from diary.facts.vocabulary import ALIAS, SAME_AS, fact_name, keys, kin_words
from diary.journal import mentions
from diary.journal.entry import Entry
from diary.journal.wording import inert, paragraphs
from diary.words import counted, one_line

EXCERPT = 300
NAMED = 8


def card(profile: Profile, only: str = "") -> str:
    """The card in full, or `only` one of its facts."""
    subject, span = profile.card, profile.span
    day = min(span.last, subject.today) if span else subject.today

    def lines(facts: Sequence[Fact]) -> list[str]:
        wanted = (fact for fact in facts if not only or keys(fact.name) & keys(fact_name(only)))
        return [f"- {wording.line(fact, subject.today, day)}" for fact in wanted]

    held, others = lines(profile.held), [] if span else lines(profile.others)
    if only and not held and not others and profile.held:
        return f"No fact is named {fact_name(only)}{' then' if span else ''}, so this is all.\n{card(profile)}"
    heading = inert(wording.title(subject)) + (f", as of {span}" if span else "")
    nothing = "No fact is recorded for that time." if span else "No current fact is recorded."
    return paragraphs(
        "\n".join([heading, *(held or [nothing])]),
        "\n".join(["Not current:", *others]) if others else "",
        *([] if only or subject.is_me else _mentions(profile)),
    )


def saved(done: Saved, how_to_add: str = "") -> str:
    """What was saved, who reads it, and what it did to the fact's other values."""
    subject, fact = done.card, done.fact
    who = wording.title(subject)
    said = [f"New card: {who}." if done.new_card else f"Card: {who}."]
    if fact:
        said.append(f"Fact #{fact.ids[-1]} is saved, {wording.line(fact, subject.today)}.")
    said.append(f"Readable by {done.audience.readers}.")
    if done.ended:
        verb = "will end" if fact and first_day(fact.since) > subject.today else "ended"
        said.append(f"This {verb} {_values(done.ended, subject.today)}, kept in the history.")
        if how_to_add and fact and not fact.timeless:
            said.append(f"If both hold, repeat this with {how_to_add}.")
    still = [each for each in subject.named(fact.name) if each != fact and each in subject.current] if fact else []
    if still and fact:
        why = "Also current" if fact in subject.current else "That is not the current value, which is still"
        said.append(f"{why}: {_values(still, subject.today)}.")
    if done.namesakes:
        names = ", ".join(other.subject for other in done.namesakes[:NAMED])
        said.append(f"It shares a name with {names}. If they are one and the same, merge the cards.")
    if done.alike:
        names = ", ".join(other.subject for other in done.alike[:NAMED])
        said.append(f"A card with a similar name exists: {names}. If they are one and the same, merge this into it.")
    if done.new_card and not subject.is_me and (subject.name.islower() or kin_words(subject.name)):
        said.append(f'To name it, set its fact "name". "{subject.name}" will still find it.')
    return " ".join(said)


def merged(done: Saved) -> str:
    ended = f" A later value has ended {_values(done.ended, done.card.today)}." if done.ended else ""
    return f"Merged into one card: {wording.title(done.card)}. Every fact and alias keeps its readers.{ended}"


def ended(done: Changed) -> str:
    verb = "ends" if done.until and first_day(done.until) > done.card.today else "ended"
    return f"{done.card.name}, {_named(done)} {verb} {done.until}. It stays in the history."


def removed(done: Changed) -> str:
    return f"Moved to the trash, from {done.card.name}: {_named(done)}."


def restored(done: Changed) -> str:
    return f"Restored to {done.card.name}: {_named(done)}."


def readers(done: Changed) -> str:
    assert done.audience
    names = ", ".join(done.names) or done.card.subject
    return f"Readable by {done.audience.readers}: {names}, {_named(done) or 'nothing current'}."


def suggestions(found: Suggestions) -> str:
    listed = ", ".join(f"{name} ({counted(entries, 'entry')})" for name, entries in found.names)
    since = f", counted from {found.since}" if found.since else ""
    return f"Frequent names with no card yet{since}: {listed}." if listed else ""


def excerpt(entry: Entry, names: Sequence[str], width: int = EXCERPT) -> str:
    """The entry's text on one line, from a little before the first of these names."""
    text = " ".join(entry.content[:20_000].split())
    if len(text) <= width:
        return text
    forms = (form for target in mentions.names(names) for form in target.found_in(text))
    at = min((place for form in forms if (place := text.find(form)) >= 0), default=0)
    start = text.find(" ", at - width // 3, at) + 1 if at > width // 2 else 0
    return ("…" if start else "") + one_line(text[start:], width)


def _mentions(profile: Profile) -> list[str]:
    found, doubtful, parts = profile.mentions, profile.doubtful, []
    if profile.names:
        names = ", ".join(profile.names)
        seen = f"{counted(found.entries, 'entry')}, first {found.first}, last {found.last}"
        partly = f" In {profile.by_first_name:,} of them only by the first name." if profile.by_first_name else ""
        parts.append(f"Mentioned in {seen} (as {names}).{partly}" if found.entries else f"No entry mentions {names}.")
        parts += _entries(found.latest, profile.names)
    if doubtful and (doubtful.entries or not profile.names):
        others = " or ".join(other.subject for other in doubtful.namesakes[:NAMED])
        parts.append(
            f"Uncertain: {counted(doubtful.entries, 'entry')} with only the name {' or '.join(doubtful.names)}, "
            f"which may also mean {others}."
        )
        parts += _entries(doubtful.latest, doubtful.names)
    return parts


def _entries(latest: Sequence[Entry], names: Sequence[str]) -> list[str]:
    return [f"{entry.heading(80)}\n{inert(excerpt(entry, names))}" for entry in latest]


def _values(facts: Sequence[Fact], today: date) -> str:
    return "; ".join(one_line(wording.line(fact, today), 200) for fact in facts[:NAMED]) + _more(len(facts))


def _named(done: Changed) -> str:
    own_name = ALIAS, done.card.subject
    values = [each for each in done.values if each != own_name] or done.values
    named = ("a merge" if fact == SAME_AS else f"{fact}: {one_line(value, 100)}" for fact, value in values[:NAMED])
    return "; ".join(named) + _more(len(values))


def _more(total: int) -> str:
    return f"; and {total - NAMED} more" if total > NAMED else ""
