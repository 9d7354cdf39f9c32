"""The exact entries that have a word, a name, a phrase or a tag."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlalchemy import select

from diary.access.caller import Caller
from diary.home import Home
from diary.journal import entry, listing
from diary.journal.entry import Entry
from diary.journal.listing import Selection
from diary.search import endings, languages, lexicon, paradigms, terms
from diary.search.forms import Target
from diary.search.request import Among, Request, Tally, Wanted
from diary.store.tables import entries
from diary.words import fold

_SAMPLE = 20
# Hardly any name ends so unless it is declined.
_PLAINLY_DECLINED = re.compile("..(?:ou|[eo]m|o[vw]i|[ąęě]|ой|[ео]м)$")


@dataclass(frozen=True)
class Mentions(Tally):
    latest: Sequence[Entry] = ()
    """The last few, newest first."""
    in_use: Sequence[str] = ()
    """The diary's languages whose dictionaries gave forms."""


@dataclass
class BaseNames:
    """Leads from a name as a question declines it to its base form, by the dictionaries and what the caller may see."""

    home: Home
    caller: Caller
    scope: str | None
    _counts: dict[str, Mentions] = field(default_factory=dict)

    def of(self, name: str, asked_in: Sequence[str] = (), *, declined: bool = False) -> list[str]:
        """List the names that a word may stand for, the likeliest first. `declined` says that it is no subject."""
        if not (name.isalpha() and name.istitle()):
            return [name]
        known = {*asked_in, *self._in_use}
        spoken = [each for each in endings.DECLINING if each in known and languages.has_letters_of(name, each)]
        bases = [base for base in lexicon.name_bases(name, spoken) if self._leads_to(base, name, spoken)]
        if not bases:
            return [name]
        written = [base for base in bases if self._is_written(base, bases)]
        if name.endswith(("a", "а")):
            if not declined:
                is_own = lexicon.is_a_base_name(name, spoken) or lexicon.is_an_english_name(name)
                is_own = is_own or all(paradigms.filed_under(name, each) not in bases for each in spoken)
                return [name, *written] if is_own or not written or self._has_own_cases(name, bases) else written
        elif lexicon.is_a_base_name(name, spoken) or self._has_own_cases(name, bases):
            return [name]
        if set(asked_in).isdisjoint(spoken) and lexicon.is_an_english_name(name):
            return [name]
        if written:
            return written
        if declined:
            bases = [base for base in bases if lexicon.is_a_base_name(base, spoken)]
        elif not _PLAINLY_DECLINED.search(name):
            bases = [base for base in bases if self._found(base).entries > self._found(name).entries]
        bases.sort(key=lambda base: (-self._found(base).entries, not lexicon.is_a_base_name(base, spoken)))
        return bases[:1] or [name]

    @cached_property
    def _in_use(self) -> tuple[str, ...]:
        return _languages(self.home, self.caller, self.scope)

    def _found(self, name: str) -> Mentions:
        if name not in self._counts:
            self._counts[name] = of_names(self.home, self.caller, [name], Selection(self.scope))
        return self._counts[name]

    def _leads_to(self, base: str, name: str, spoken: Sequence[str]) -> bool:
        """Whether a count of the base form would find the name as it was typed."""
        target = Target(base, "name", in_use=tuple(spoken))
        return any(target.found_in(f"s {name}", language=language) for language in spoken)

    def _is_written(self, base: str, rivals: Sequence[str]) -> bool:
        """Whether entries have a name itself. One that may be a case of a rival needs a use that the rival lacks."""
        found = self._found(base)
        if fold(base) not in (fold(form) for form in found.forms if form.istitle()):
            return False
        return not any(
            base in (theirs := self._found(rival)).forms and {*found.forms} < {*theirs.forms} for rival in rivals
        )

    def _has_own_cases(self, name: str, bases: Sequence[str]) -> bool:
        """Whether entries decline it as none of the base forms would: "Artemem", "Petrou"."""
        longer = {form for form in self._found(name).forms if len(form) > len(name)}
        return bool(longer.difference(*(self._found(base).forms for base in bases)))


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
