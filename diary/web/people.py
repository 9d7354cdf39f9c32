"""The people page, and a person's page with their facts and timeline."""

from calendar import month_name
from collections import Counter
from dataclasses import dataclass
from datetime import date
from urllib.parse import urlencode

from starlette.responses import Response
from starlette.routing import Route

from diary.errors import BadInput
from diary.facts import birthdays, cards, editing, profiles, replies, suggestions
from diary.facts.card import Card, Fact, first_day
from diary.facts.profiles import Profile
from diary.facts.vocabulary import ALIAS, BIRTHDAY, SAME_AS
from diary.web import prose
from diary.web.pages import action, page
from diary.web.request import PageRequest
from diary.words import long_date

MENTIONS = 20
EXCERPT = 200
USUAL_FACTS = "relation", "birthday", "home", "job", "allergy", "phone", "kind"


@dataclass(frozen=True)
class Moment:
    """A line of the timeline: a fact that began or ended, or an entry."""

    day: date
    when: str
    text: str
    fact: Fact | None = None
    ended: bool = False
    entry_id: int | None = None
    doubtful: bool = False


def routes() -> list[Route]:
    return [
        page("/people", everyone),
        page("/people/{id}", person),
        action("/people/add", add),
        action("/people/{id}/set", set_fact),
        action("/people/{id}/end", end),
        action("/people/{id}/remove", remove),
        action("/people/{id}/restore", restore),
        action("/people/{id}/merge", merge, owner_only=True),
        action("/people/{id}/restrict", restrict, owner_only=True),
    ]


def everyone(request: PageRequest) -> Response:
    home, caller, scope = request.home, request.caller, request.text("scope") or None
    found = cards.shown(cards.everyone(home, caller, scope))
    return request.render(
        "people.html",
        cards=found,
        value=_value,
        suggested=suggestions.lately(home, caller, found, scope),
        trashed=cards.shown(cards.everyone(home, caller, scope, trashed=True)),
        scope=scope,
        scopes=prose.scopes_of(request),
    )


def person(request: PageRequest, problem: str = "") -> Response:
    found = cards.everyone(request.home, request.caller, request.caller.reach())
    card = cards.by_id(found, request.number("id"))
    profile = profiles.of(request.home, request.caller, found, card, latest=MENTIONS)
    years = Counter[int]()
    for month, (entries, _) in profile.mentions.by_month.items():
        years[month.year] += entries
    return request.render(
        "person.html",
        400 if problem else 200,
        card=card,
        profile=profile,
        problem=problem,
        value=_value,
        when=_when,
        years=sorted(years.items()),
        timeline=_timeline(profile),
        aliases=[row.value for row in card.rows if row.fact == ALIAS and row.value != card.subject],
        merged=[row.subject for row in card.rows if row.fact == SAME_AS],
        usual=dict.fromkeys([*(fact.name for fact in card.facts), *USUAL_FACTS]),
        others=[other for other in found if other.scope == card.scope and other.id != card.id],
    )


def add(request: PageRequest) -> Response:
    name, aliases, scope = request.text("name"), request.text("aliases"), request.text("scope") or None
    done = editing.set_fact(request.home, request.caller, name, aliases=aliases, scope=scope)
    return request.redirect(f"/people/{done.card.id}", replies.saved(done))


def set_fact(request: PageRequest) -> Response:
    card = _card(request)
    try:
        done = editing.set_fact(
            request.home,
            request.caller,
            card.subject,
            request.text("fact"),
            request.text("value"),
            aliases=request.text("aliases"),
            date=request.text("date").strip() or None,
            add=bool(request.text("add")),
            scope=card.scope,
        )
    except BadInput as error:
        return person(request, str(error))
    return request.redirect(f"/people/{card.id}", replies.saved(done, "“Keep its other values too”"))


def end(request: PageRequest) -> Response:
    card, when = _card(request), request.text("date").strip() or None
    fact, value = request.text("fact"), request.text("value")
    done = editing.end(request.home, request.caller, card.subject, fact, value, when, card.scope)
    return request.redirect(f"/people/{card.id}", replies.ended(done))


def remove(request: PageRequest) -> Response:
    card, fact, value, since = _card(request), request.text("fact"), request.text("value"), request.text("date") or None
    done = editing.remove(request.home, request.caller, card.subject, fact, value, date=since, scope=card.scope)
    left = [each for each in cards.everyone(request.home, request.caller, card.scope) if each.subject == card.subject]
    people = f"/people?{urlencode({'scope': card.scope})}" if card.scope else "/people"
    path = f"/people/{left[0].id}" if left else people
    return request.redirect(path, replies.removed(done), undo=f"/people/{done.ids[0]}/restore")


def restore(request: PageRequest) -> Response:
    card = _card(request, trashed=True)
    done = editing.restore(request.home, request.caller, card.subject, card.scope)
    return request.redirect(f"/people/{done.card.id}", replies.restored(done))


def merge(request: PageRequest) -> Response:
    card = _card(request)
    done = editing.merge(request.home, request.caller, card.subject, request.text("into"), card.scope)
    return request.redirect(f"/people/{done.card.id}", replies.merged(done))


def restrict(request: PageRequest) -> Response:
    card, hide = _card(request), request.text("to") != "off"
    done = editing.set_readers(request.home, request.caller, card.subject, request.text("fact"), hide, card.scope)
    return request.redirect(f"/people/{card.id}", replies.readers(done))


def _card(request: PageRequest, *, trashed: bool = False) -> Card:
    found = cards.everyone(request.home, request.caller, request.caller.reach(), trashed=trashed)
    return cards.by_id(found, request.number("id"))


def _timeline(profile: Profile) -> list[Moment]:
    """List the card's changes and latest mentions, newest first."""
    moments = []
    for change in cards.changes_of(profile.card):
        fact = change.fact
        when = _when(fact.until if change.ended and fact.until else fact.since)
        moments.append(
            Moment(change.day, when, fact.value, fact, change.ended, None if change.ended else fact.entry_id)
        )
    groups = [(profile.mentions.latest, profile.names, False)]
    if profile.doubtful:
        groups.append((profile.doubtful.latest, profile.doubtful.names, True))
    for latest, names, doubtful in groups:
        for entry in reversed(latest):
            day, text = entry.at.date(), prose.plain(replies.excerpt(entry, names, EXCERPT))
            moments.append(Moment(day, long_date(day), text, entry_id=entry.id, doubtful=doubtful))
    return sorted(moments, key=lambda moment: moment.day)[::-1]


def _when(stored: str) -> str:
    day = first_day(stored)
    return {4: stored, 7: f"{day:%B %Y}"}.get(len(stored)) or long_date(day)


def _value(fact: Fact, today: date) -> str:
    if fact.name != BIRTHDAY or not (born := birthdays.stored(fact.value)):
        return fact.value
    return f"{born.day} {month_name[born.month]}" + (f" {born.year}, age {born.age(today)}" if born.year else "")
