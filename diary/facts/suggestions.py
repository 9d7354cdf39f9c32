"""Names that entries often use and that have no card yet.

Past 10,000 entries, names are counted from the day of the 10,000th latest.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import func, select

from diary.access.caller import Caller
from diary.dates import vocabulary
from diary.facts import cards
from diary.facts.card import Card
from diary.home import Home
from diary.journal import listing, mentions
from diary.search import languages
from diary.store.database import one_of
from diary.store.tables import entries
from diary.words import fold

MOST = 15
LEAST_ENTRIES = 3
LATEST_ENTRIES = 10_000
# Candidates come from the starts of this many entries, spread over the selection. Their counts are of all of it.
SAMPLE, SAMPLE_CHARS = 2_000, 1_500
EXAMPLES = 5

_SENTENCE = re.compile(r"[^.!?\n]+")
_WORD = re.compile(r"[^\W\d_]+")
_CALENDAR = {*vocabulary.MONTHS, *vocabulary.WEEKDAYS, "christmas", "easter"} - {"jan"}
_TITLES = {"dr", "mr", "mrs", "ms"}


@dataclass(frozen=True)
class Suggestions:
    names: Sequence[tuple[str, int]] = ()
    since: date | None = None
    """The first day that was counted, unless the whole diary was."""


def lately(home: Home, caller: Caller, everyone: Sequence[Card], scope: str | None = None) -> Suggestions:
    """List the frequent names of the diary, or of the days of its latest entries if it is very long."""
    days = select(entries.c.day).where(listing.condition(home, caller, listing.Selection(scope)))
    with home.db.read() as conn:
        edge = conn.scalars(days.order_by(entries.c.day.desc()).offset(LATEST_ENTRIES - 1).limit(2)).all()
    since = edge[0] if len(edge) > 1 else None
    return Suggestions(frequent(home, caller, everyone, listing.Selection(scope, since)), since)


def frequent(
    home: Home, caller: Caller, everyone: Sequence[Card], selection: listing.Selection
) -> list[tuple[str, int]]:
    """List names without a card, each with the number of the selection's entries that have it, commonest first."""
    with home.db.read() as conn:
        ids = sorted(conn.scalars(select(entries.c.id).where(listing.condition(home, caller, selection))))
        sample = one_of(entries.c.id, ids[:: -(-len(ids) // SAMPLE) or 1])
        texts = conn.scalars(select(func.substr(entries.c.content, 1, SAMPLE_CHARS)).where(sample)).all()
    examples = _candidates(texts)
    known = [*cards.all_names(everyone), *(name for card in everyone for name in card.first_names)]
    targets = mentions.names([*known, *examples])

    def is_taken(name: str) -> bool:
        """Whether it is a card's name, or wherever it was met another case of some name, as Petrou is of Petra."""
        rivals = (target for target in targets if fold(target.text)[:2] == fold(name)[:2] and target.text != name)
        return name in known or any(
            all(fold(name) in map(fold, rival.found_in(text)) for text in examples[name]) for rival in rivals
        )

    names = [name for name in examples if not is_taken(name)][: 2 * MOST]
    counts = [
        (name, mentions.of_names(home, caller, [name], selection, others=known + names).entries) for name in names
    ]
    return sorted((each for each in counts if each[1] >= LEAST_ENTRIES), key=lambda each: (-each[1], each[0]))[:MOST]


def _candidates(texts: Sequence[str]) -> dict[str, list[str]]:
    """Map the commonest runs of capitalised words to a few sentences that have them."""
    seen = Counter[str]()
    examples: dict[str, dict[bool, list[str]]] = defaultdict(lambda: defaultdict(list))
    lower = {word for text in texts for word in _WORD.findall(text) if word.islower()}
    for text in texts:
        found = set()
        for sentence in _SENTENCE.findall(unicodedata.normalize("NFC", text)):
            for name, opens in _runs(sentence, lower):
                found.add(name)
                examples[name][opens].append(sentence)
        seen.update(sorted(found))

    def is_name(name: str) -> bool:
        words = name.lower().split()
        if len(words) > 1:
            return not lower.issuperset(words)
        inside, opening = len(examples[name][False]), len(examples[name][True])
        if words[0] in lower:
            return inside > max(opening / 2, 1)
        return inside > 0 or not languages.is_common(words[0], ["en", "cs"])

    names = [name for name, _ in seen.most_common(40 * MOST) if is_name(name)][: 8 * MOST]
    return {name: [text for some in examples[name].values() for text in some[:EXAMPLES]] for name in names}


def _runs(sentence: str, lower: set[str]) -> Iterator[tuple[str, bool]]:
    """Yield each run of up to three capitalised words, and whether only its place explains the capital."""
    runs: list[list[re.Match[str]]] = []
    for word in _WORD.finditer(sentence):
        if word[0].istitle() and len(word[0]) > 1 and fold(word[0]) not in _CALENDAR and word[0].lower() not in _TITLES:
            if runs and sentence[runs[-1][-1].end() : word.start()] == " ":
                runs[-1].append(word)
            else:
                runs.append([word])
    for run in runs:
        before = sentence[: run[0].start()].rstrip()[-1:]
        opens = not before.islower()
        first = run[0][0].lower()
        # "Met Anna" is Anna, but "Meeting Notes" is a title.
        if opens and len(run) > 1 and (first in lower or languages.is_common(first, ["en"])):
            run, opens = run[1:], run[1][0].lower() in lower
        if len(run) <= 3 and not (opens and first in languages.STOP_WORDS):
            yield " ".join(word[0] for word in run), opens
