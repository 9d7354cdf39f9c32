"""Answers "how often": reads what a question asks to count, counts it exactly, and says what it counted."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from diary import limits
from diary.access.caller import Caller
from diary.dates.questions import read_question
from diary.errors import BadInput, quoted
from diary.facts import cards, profiles
from diary.facts.card import Card
from diary.home import Home
from diary.journal import entry, mentions, search
from diary.journal.listing import Selection
from diary.journal.mentions import BaseNames, Mentions
from diary.search import languages, terms
from diary.search.forms import MOST_WORDS, Target
from diary.search.request import Wanted
from diary.words import counted, fold, one_line

LATEST = 3
MOST_TARGETS = 64
MOST_FORMS = 40
# Past this many months, the figures go by year.
MOST_MONTHS = 150

_MARKED = re.compile(r'"([^"]+)"|[“„]([^“”„]+)[”“]|(?<!\w)#([^\s,?"]+)')
_OR = re.compile(r",(?!\d)|\b(?:or|nebo)\b|\bOR\b")
# These ask for a count, or only for an occasion: "how many times did I go swimming?"
_ASKING = frozenset(
    """many often times time days day entries entry count number mention mentions mentioned write wrote written diary
    total far kolikrat casto dni dnu zaznamu psal psala zminil zminila""".split()
)
_OCCASIONS = languages.OCCASION_WORDS | {"gone", "going", "get", "got", "sel", "sla", "mel"}
# A capital at the start of a question says nothing of other common words.
_ALSO_NAMES = frozenset("will may rose hope grace frank bob sue pat rob nick dawn lily daisy".split())
# What shows that the next word is no subject: a preposition, or a verb in the past whose subject is "I" or "we".
_BEFORE_AN_OBJECT = re.compile(
    r"\b(?:u|od|do|bez|pro|pre|na|za|dla|у|от|до|без|для|про|на|за|\w+(?:ł[ae]m|[lł][iy]śmy)"
    r"|(?:jsem|jsme|som|sme|я|мы) (?:\w+ ){0,3}\w+[lл][aiyаи]?|\w+l[aiy]? (?:jsem|jsme|som|sme)) $",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d]+")


@dataclass(frozen=True)
class Count:
    found: Mentions
    wanted: Wanted
    selection: Selection
    """With the days that the question named, if it had none."""
    remarks: Sequence[str]

    @property
    def what(self) -> str:
        """Say what an entry needed in order to count."""
        ways = (" and ".join(_described(part, self.found.in_use) for part in parts) for parts in self.wanted)
        tagged = [f"the tag {one_line(tag, 100)}" for tag in entry.split(self.selection.tags)]
        said = " and ".join(filter(None, [", or ".join(ways), *tagged]))
        return f"entries with {one_line(said, 3_000)}" if said else "all entries"


def of(
    home: Home, caller: Caller, question: str, selection: Selection, also: Sequence[str] = (), latest: int = LATEST
) -> Count:
    """Count the entries that have all the words of the question, or of any of its other wordings."""
    limits.check_query("\n".join([question, *also]).strip())
    limits.check_limit(latest)
    everyone, today = cards.everyone(home, caller, selection.scope), home.now().date()
    names_of = partial(profiles.names_of, home, caller, everyone)
    bases = BaseNames(home, caller, selection.scope)
    wanted: list[list[list[Target]]] = []
    remarks: list[str] = []
    for line in filter(None, (unicodedata.normalize("NFC", line).strip() for line in (question, *also))):
        # One word is what to count, even if it is "Christmas" or "May".
        span = read_question(line, today).span if len(line.split()) > 1 else None
        if span and not selection.dated:
            span.require_unbroken()
            selection = replace(selection, since=span.first if span.first.year > 1 else None, until=span.last)
        elif span and (span.first, span.last) != (selection.since, selection.until):
            remarks.append(f"The dates given were used, and not {quoted(span.phrase)}.")
        rest = _without(line, span.phrase) if span else line
        pieces = _alternatives(rest)
        read = [_parts(piece, everyone, names_of, bases, remarks, whole=piece == line) for piece in pieces]
        if not any(read) and not span and _ASKING.isdisjoint(terms.words(line)):
            raise BadInput(f'{quoted(line)} has no word to count. Give a word, a name, a "phrase" or a #tag.')
        wanted += [parts for parts in read if parts and parts not in wanted]
    if sum(len(parts) for parts in wanted) > MOST_TARGETS:
        raise BadInput(f"A count takes at most {MOST_TARGETS} words. Give only those that an entry must have.")
    found = mentions.count(home, caller, wanted, selection, latest)
    has_words = any(target.kind in ("word", "phrase") for parts in wanted for target, *_ in parts)
    if has_words and not any(map(str.strip, also)) and (written := search.languages(home, caller, selection.scope))[1:]:
        remarks.insert(0, f"Only these words were counted: put translations in `also` ({', '.join(written)}).")
    return Count(found, wanted, selection, [*dict.fromkeys(remarks)])


def as_text(count: Count) -> str:
    found, since, until = count.found, count.selection.since, count.selection.until
    when = " ".join(f"{edge} {day}" for edge, day in (("from", since), ("until", until)) if day) or "in the whole diary"
    lines = [f"{counted(found.entries, 'entry')} on {counted(found.days, 'day')}, {when}.", f"Counted: {count.what}."]
    inflected = any(target.kind in ("word", "name") for parts in count.wanted for target, *_ in parts)
    if inflected and found.forms:
        more = f", and {len(found.forms) - MOST_FORMS} more" if found.forms[MOST_FORMS:] else ""
        lines.append(f"Forms found: {', '.join(one_line(form, 60) for form in found.forms[:MOST_FORMS])}{more}.")
    if inflected and not found.entries:
        lines.append("A rare or irregular form may be missed. Count it by itself, or search for it.")
    lines += count.remarks[:10]
    if found.entries:
        lines += [f"First: {found.first}. Last: {found.last}.", *_by_period(found)]
    if found.latest:
        lines.append(f"Latest: {', '.join(f'#{each.id} ({each.at.date()})' for each in found.latest)}.")
    return "\n".join(lines)


def _by_period(found: Mentions) -> list[str]:
    unit, width = ("month", 7) if len(found.by_month) <= MOST_MONTHS else ("year", 4)
    entries, days = Counter[str](), Counter[str]()
    for month, (its_entries, its_days) in found.by_month.items():
        entries[month.isoformat()[:width]] += its_entries
        days[month.isoformat()[:width]] += its_days
    lines = [f"{name}: {counted(entries[name], 'entry')} on {counted(days[name], 'day')}" for name in entries]
    return [
        f"By {unit} (any other has none):" if len(lines) <= MOST_MONTHS else "The last years:",
        *lines[-MOST_MONTHS:],
    ]


def _described(part: Sequence[Target], in_use: Sequence[str]) -> str:
    first, *others = part
    if first.kind == "name" and not others and len(first.words) == 1 and "de" in in_use:
        return f"the name or noun {first}"
    if others or first.kind == "name":
        return f"the name {first}" + (f" (or {', '.join(map(str, others))})" if others else "")
    return f"the {first.kind} {first}" + (" in its known forms" if first.kind == "word" else "")


def _alternatives(line: str) -> list[str]:
    """Split a line at commas and "or", but not inside quotation marks."""
    masked = _MARKED.sub(lambda marked: "_" * len(marked[0]), line)
    edges = [0, *(edge for found in _OR.finditer(masked) for edge in found.span()), len(line)]
    return [line[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def _without(line: str, phrase: str) -> str:
    """Cut a folded phrase from the line as it was typed."""
    spans, wanted = list(terms.word_spans(line)), terms.words(phrase)
    words = [fold(line[start:stop]) for start, stop in spans]
    for at in range(len(words) if wanted else 0):
        if words[at : at + len(wanted)] == wanted:
            return f"{line[: spans[at][0]]} {line[spans[at + len(wanted) - 1][1] :]}"
    return line


def _parts(
    text: str,
    everyone: Sequence[Card],
    names_of: Callable[[Card], list[Target]],
    bases: BaseNames,
    remarks: list[str],
    *,
    whole: bool,
) -> list[list[Target]]:
    """Read what an entry must have: phrases, tags, people and words."""
    parts = []
    for plain, curly, tag in _MARKED.findall(text):
        if len(terms.words(plain + curly)) > MOST_WORDS:
            raise BadInput(f"A phrase can have at most {MOST_WORDS} words. Shorten it.")
        if tag or terms.words(plain + curly):
            parts.append([Target(fold(tag).lstrip("#").rstrip("."), "tag") if tag else Target(plain + curly, "phrase")])
    text = _MARKED.sub(" ", text)
    asked_in = languages.Guess(terms.unfolded_words(text)).sure
    if languages.ENGLISH not in asked_in:
        text = _with_men_undeclined(text, partial(bases.of, asked_in=asked_in, declined=True))
    named, others = cards.named_among(everyone, text), cards.all_names(everyone)
    for card, forms in named:
        if rivals := [other.subject for other, theirs in named if forms <= theirs and other is not card]:
            names = " or ".join(sorted([card.subject, *rivals]))
            remarks.append(f"{min(forms)} may be {names}. For one of them, give the full name.")
            continue
        cards.shown([card])
        if not (own := names_of(card)):
            remarks.append(f"Other cards have the name {card.name} too, and their mentions are counted with it.")
        elif shared := " or ".join(cards.shared_names(everyone, card)):
            remarks.append(f"Entries that say only {shared} are left out, since another card has that name too.")
        parts.append(own or mentions.names(card.search_names, others))
        for form in sorted(forms, key=len, reverse=True):
            text = _without(text, form)
    words = [_undeclined(word, partial(bases.of, asked_in=asked_in), remarks) for word in _words(text, others)]
    telling = [word for word in words if word.kind != "word" or fold(word.text) not in _ASKING]
    chosen = [word for word in telling if word.kind != "word" or fold(word.text) not in _OCCASIONS]
    if not chosen and not parts:
        alone = terms.unfolded_words(text) if whole and len(text.split()) == 1 else []
        chosen = telling or [Target(word) for word in alone if terms.words(word)]
    return [*filter(None, parts), *([word] for word in dict.fromkeys(chosen))]


def _with_men_undeclined(text: str, bases_of: Callable[[str], list[str]]) -> str:
    """Put Petr for the "Petra" of "viděla jsem Petra", before a card takes it for a woman, who would be "Petru"."""

    def base(word: re.Match[str]) -> str:
        is_a_mans = word[0].endswith(("a", "а")) and _BEFORE_AN_OBJECT.search(text[: word.start()][-80:])
        return bases_of(word[0])[0] if is_a_mans else word[0]

    return _WORD.sub(base, text)


def _undeclined(target: Target, bases_of: Callable[[str], list[str]], remarks: list[str]) -> Target:
    """Put a name in its base form, and remark on who else in the diary it may be."""
    if target.kind != "name":
        return target
    *first, last = target.text.split()
    is_a_mans = bool(first) and last.endswith(("ovi", "owi"))

    def base(word: re.Match[str]) -> str:
        return min(bases_of(word[0]), key=lambda each: is_a_mans and each.endswith("a"))

    if rivals := " or ".join(bases_of(target.text)[1:]):
        remarks.append(f"{target} may also be a form of {rivals}. To count that name, give it as {rivals}.")
    return replace(target, text=_WORD.sub(base, target.text))


def _words(text: str, others: Sequence[str]) -> list[Target]:
    """Read the names and words of a text, without its function words."""
    typed, spoken = text.split(), languages.Guess(terms.unfolded_words(text)).sure
    typed = [re.sub(r"^\W+(?=\w)|['’]s\W*$|(?<=\w)\W+$", "", word) for word in typed if terms.words(word)]

    def is_name(place: int) -> bool:
        word = typed[place]
        if len(word) < 2 or not word[0].isupper() or spoken == ["de"] or (text.isupper() and len(typed) > 1):
            return False
        if place or (word.lower() in _ALSO_NAMES and len(typed) == 1):
            return not word.startswith(("I'", "I’"))
        return bool(languages.weight(word.lower(), spoken)) and languages.may_be_a_name(word)

    targets = []
    for named, places in groupby(range(len(typed)), is_name):
        run = [typed[place] for place in places]
        if named:
            targets += mentions.names([" ".join(run)], others)
            continue
        for word in run:
            if any(languages.weight(part, spoken) for part in terms.unfolded_words(word)):
                targets.append(Target(word.lower(), "word" if len(terms.words(word)) == 1 else "phrase"))
    return targets
