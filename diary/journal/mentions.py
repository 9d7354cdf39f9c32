"""The exact entries that have a word, a name, a phrase or a tag."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import select

from diary.access.caller import Caller
from diary.home import Home
from diary.journal import entry, listing
from diary.journal.entry import Entry
from diary.journal.listing import Selection
from diary.search import languages, paradigms, terms
from diary.search.forms import Target
from diary.search.request import Among, Request, Tally, Wanted
from diary.store.tables import entries
from diary.words import fold

_SAMPLE = 20


@dataclass(frozen=True)
class Mentions(Tally):
    latest: Sequence[Entry] = ()
    """The last few, newest first."""
    in_use: Sequence[str] = ()
    """The diary's languages whose dictionaries gave forms."""


def names(spellings: Iterable[str], others: Iterable[str] = ()) -> list[Target]:
    """Make the targets for a name and its aliases. `others` are the names of other people that the caller may see.

    An alias in lower case, such as "my sister", is taken as plain words.
    """
    theirs = {word for name in others for word in terms.words(name)[:1]}
    return [
        Target(name, "word")
        if name.islower()
        else Target(name, "name", frozenset(other for other in theirs if other[:2] == fold(name)[:2]))
        for name in dict.fromkeys(spellings)
        if terms.words(name)
    ]


def of_names(
    home: Home,
    caller: Caller,
    spellings: Iterable[str],
    selection: Selection,
    latest: int = 0,
    others: Iterable[str] = (),
) -> Mentions:
    """Count the entries that have any of somebody's names, and load the `latest` of them."""
    return count(home, caller, [[names(spellings, others)]], selection, latest)


def count(home: Home, caller: Caller, wanted: Wanted, selection: Selection, latest: int = 0) -> Mentions:
    """Count the entries of the selection's scope, days and tags that have what is wanted, or all if nothing is.

    The trash never counts.
    """
    listing.check_scope(home, caller, selection.scope)
    selection = Selection(selection.scope, selection.since, selection.until, selection.tags)
    inflected = any(target.kind in ("word", "name") for parts in wanted for part in parts for target in part)
    in_use = _languages(home, caller, selection.scope) if inflected else ()
    wanted = [[[_in(in_use, target) for target in part] for part in parts] for parts in wanted]
    tagged = [[Target(key, "tag")] for key in sorted(entry.keys(entry.checked(selection.tags)))]
    whole = [[*parts, *tagged] for parts in wanted or [[]]]
    tally = None
    if all(whole):
        request = Request("", {entry.KIND: Among(selection.scope)}, since=selection.since, until=selection.until)
        tally = home.search.tally(caller, request, whole, latest)
    tally = tally or _by_reading(home, caller, wanted, selection, latest)
    shown = listing.page(home, caller, replace(selection, ids=tally.recent), latest).entries if tally.recent else []
    return Mentions(**vars(tally), latest=shown, in_use=in_use)


def _languages(home: Home, caller: Caller, scope: str | None) -> tuple[str, ...]:
    """List the languages with a dictionary that the caller's entries are in. The latest tell if the index cannot."""
    if named := home.search.languages(caller, {entry.KIND: Among(scope)}):
        return tuple(language for language in paradigms.LANGUAGES if languages.name(language) in named)
    sample = listing.page(home, caller, Selection(scope), _SAMPLE).entries
    guess = languages.Guess(
        word for each in sample for word in terms.unfolded_words(each.content[: terms.SAMPLE_CHARS])
    )
    return tuple(language for language in paradigms.LANGUAGES if language in guess.likeliest)


def _in(in_use: tuple[str, ...], target: Target) -> Target:
    """Give a target the diary's languages, and load their dictionaries before the index is locked."""
    target = replace(target, in_use=in_use)
    _ = target.listed_forms
    return target


def _by_reading(home: Home, caller: Caller, wanted: Wanted, selection: Selection, latest: int) -> Tally:
    """Count without the index, to the same result."""
    from diary.search import counting  # loads NumPy

    targets = {target for parts in wanted for part in parts for target in part}
    columns = [entries.c.id, entries.c.day, *([entries.c.content, entries.c.tags] if targets else [])]
    ids, days, forms = [], [], set[str]()
    with home.db.read() as conn:
        for row in conn.execute(select(*columns).where(listing.condition(home, caller, selection))):
            found = _forms(targets, row.content, row.tags) if targets else {}
            if not wanted or any(all(any(map(found.get, part)) for part in parts) for parts in wanted):
                ids.append(row.id)
                days.append(row.day.toordinal())
                forms.update(*found.values())
    return counting.tally(ids, days, forms, latest)


def _forms(targets: Iterable[Target], text: str, tags: str) -> dict[Target, set[str]]:
    passages, keys = [text[start:stop] for start, stop in terms.passages(text)], entry.keys(tags)
    return {target: {form for passage in passages for form in target.found_in(passage, keys)} for target in targets}
