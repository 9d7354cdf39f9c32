"""`recall facts`."""

from typing import Annotated, Any

import typer

from diary.access.caller import OWNER
from diary.cli.terminal import AsJson, opened, report, say
from diary.facts import cards, editing, profiles, replies, suggestions, wording
from diary.facts.card import Card, Fact
from diary.journal.wording import entry_json

app = typer.Typer(help="What is true of you and of your people, pets and places, over time.", no_args_is_help=True)

Subject = Annotated[str, typer.Argument(help="A name or alias, or me.")]
AnyFact = Annotated[str, typer.Argument(help="Such as home, job or birthday.", show_default=False)]
Value = Annotated[list[str] | None, typer.Argument(help="The value.")]
Aliases = Annotated[list[str] | None, typer.Option("--aliases", "--alias", help="Other names, comma-separated.")]
Scope = Annotated[str | None, typer.Option(help="A collaborator's space.")]


@app.command("list")
def list_(scope: Scope = None, as_json: AsJson = False) -> None:
    """List the cards, and frequent names that have none."""
    with opened() as home:
        everyone = cards.shown(cards.everyone(home, OWNER, scope))
        found = suggestions.lately(home, OWNER, everyone, scope)
    data = {
        "cards": [_card_json(card, card.current) for card in everyone],
        "without_card": [{"name": name, "entries": entries} for name, entries in found.names],
        "counted_since": found.since,
    }
    lines = [wording.short(card, 250) for card in everyone] or ["No cards yet. `recall facts set` makes one."]
    report(as_json, data, *lines, *(["", replies.suggestions(found)] if found.names else []))


@app.command()
def get(
    subject: Annotated[list[str] | None, typer.Argument(help="A name or alias. Default: me.")] = None,
    date: Annotated[str | None, typer.Option(help="As it was on this day, or in this month or year.")] = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Show a card: its facts, their history, and the entries that mention it."""
    with opened() as home:
        span = editing.asked(date, home.now()) if date else None
        profile = profiles.get(home, OWNER, " ".join(subject or ["me"]), span, scope)
    found = profile.mentions
    data = _card_json(profile.card, profile.held) | {
        "not_current": [] if span else [*map(_fact_json, profile.others)],
        "mentions": {
            "entries": found.entries,
            "first": found.first,
            "last": found.last,
            "uncertain": profile.doubtful.entries if profile.doubtful else 0,
            "latest": [*map(entry_json, found.latest)],
        },
    }
    report(as_json, data, replies.card(profile))


@app.command("set")
def set_(
    subject: Subject,
    fact: AnyFact = "",
    value: Value = None,
    aliases: Aliases = None,
    date: Annotated[str | None, typer.Option(help="The day, month or year it holds from. Default: today.")] = None,
    add: Annotated[bool, typer.Option("--add", help="Keep the fact's other values too.")] = False,
    entry: Annotated[int | None, typer.Option(min=1, max=2**62, help="The entry that it came from.")] = None,
    restricted: Annotated[
        bool | None, typer.Option("--restricted/--unrestricted", help="Default: restricted, but not in a scope.")
    ] = None,
    scope: Scope = None,
) -> None:
    """Record a fact or aliases, and make the card if it is new. A new value ends the old one, and keeps it."""
    with opened() as home:
        done = editing.set_fact(
            home,
            OWNER,
            subject,
            fact,
            " ".join(value or []),
            aliases=",".join(aliases or []),
            date=date,
            add=add,
            entry_id=entry,
            scope=scope,
            restricted=restricted,
        )
    say(replies.saved(done, "--add"))


@app.command()
def end(
    subject: Subject,
    fact: AnyFact,
    value: Value = None,
    date: Annotated[str | None, typer.Option(help="When it ended. Default: today.")] = None,
    scope: Scope = None,
) -> None:
    """Record that a fact no longer holds. It stays in the history."""
    with opened() as home:
        say(replies.ended(editing.end(home, OWNER, subject, fact, " ".join(value or []), date, scope)))


@app.command()
def remove(
    subject: Subject,
    fact: AnyFact = "",
    value: Value = None,
    aliases: Aliases = None,
    date: Annotated[str | None, typer.Option(help="Only the value that held then.")] = None,
    scope: Scope = None,
) -> None:
    """Move a value, a fact, aliases or a whole card to the trash."""
    with opened() as home:
        typed, names = " ".join(value or []), ",".join(aliases or [])
        done = editing.remove(home, OWNER, subject, fact, typed, aliases=names, date=date, scope=scope)
    say(f"{replies.removed(done)} `recall facts restore` brings it back.")


@app.command()
def restore(subject: Subject, scope: Scope = None) -> None:
    """Take what was last removed from a card out of the trash."""
    with opened() as home:
        say(replies.restored(editing.restore(home, OWNER, subject, scope)))


@app.command()
def merge(
    subject: Subject, into: Annotated[str, typer.Argument(help="The card to keep.")], scope: Scope = None
) -> None:
    """Make one card of two, with every fact and alias of both."""
    with opened() as home:
        say(replies.merged(editing.merge(home, OWNER, subject, into, scope)))


@app.command()
def restrict(
    subject: Subject,
    fact: AnyFact = "",
    opens: Annotated[bool, typer.Option("--open", help="Open the fact's current values instead.")] = False,
    scope: Scope = None,
) -> None:
    """Hide a fact or a whole card from everyone but you."""
    with opened() as home:
        say(replies.readers(editing.set_readers(home, OWNER, subject, fact, not opens, scope)))


def _card_json(card: Card, facts: list[Fact]) -> dict[str, Any]:
    return {"name": card.name, "aliases": card.aliases, "scope": card.scope, "facts": [*map(_fact_json, facts)]}


def _fact_json(fact: Fact) -> dict[str, Any]:
    period = {"since": fact.since, "until": fact.until}
    return {"fact": fact.name, "value": fact.value, **period, "entry": fact.entry_id, **vars(fact.audience)}
