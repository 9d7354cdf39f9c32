"""Puts keywords, meaning and time together into one order.

Every signal has a fixed scale, so the weights hold for a diary of any size. Each step looks more closely at fewer
passages: all by their bits, a shortlist by their stored vectors, the best of those token by token.
A document ranks by its best passage.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from diary import limits
from diary.dates.questions import spellings
from diary.dates.rules import Span
from diary.search import keywords, relevance, terms
from diary.search.cache import Cache, Ints
from diary.search.embedder import Embedder, Embedding, Floats
from diary.search.meaning import Meaning
from diary.search.request import Request, Verdict
from diary.search.searched import Searched
from diary.store import sqlite3

PASSAGE_WORDS = 0.7
DOCUMENT_WORDS = 0.7
COSINE = 2.0
# A passage in another language can hardly have the question's words, so its cosine counts for this much more.
OTHER_LANGUAGE = 0.5
TOKENS = 3.5
IN_SPAN, IN_VAGUE_SPAN = 1.6, 0.8
COMPOUND = 0.3
PHRASE = 10.0

# People write about a day afterwards, plan it beforehand, and misremember it. These halve every two weeks.
DAY_AFTER, DAY_BEFORE = 0.6, 0.3
_FADING = 0.5 ** (np.arange(60) / 14)
# An entry that names the year or the day is about it. One that is too far from the day means another year's.
NAMES_THE_TIME, HALF_A_YEAR = 0.6, 182
# A month without a year may be any year's.
OTHER_YEARS = 0.7
# By about this much, unrelated texts are nearer token by token than as a whole.
TOKEN_MARGIN = 0.15


@dataclass(frozen=True)
class Depth:
    """How many passages each step keeps."""

    rough: int = 800
    closer: int = 64
    tokens: int = 64
    reach: float = 0.13 * COSINE
    """A stored vector is read if its score is estimated at most this far below the last of `tokens`.

    That is 3.5 standard errors of the estimate.
    """

    def among(self, passages: int) -> "Depth":
        """Scale the depth to the diary. The more passages, the more lie within an estimate's error of the best."""
        return replace(self, rough=max(self.rough, passages // 50), closer=max(self.closer, passages // 350))


@dataclass(frozen=True)
class Question:
    """One wording of what is asked."""

    asked: terms.Terms
    embeddings: Sequence[tuple[Embedder, Future[Embedding]]]
    """By each of the cache's models, in their order."""


@dataclass(frozen=True)
class Ranker:
    """Ranks the `searched` documents for one request."""

    db: sqlite3.Connection
    cache: Cache
    searched: Searched
    request: Request
    min_similarity: float | None
    depth: Depth
    beside: Executor
    """Scores the keywords while the passages' bits are scanned."""

    def rank(self, questions: Sequence[Question]) -> tuple[Ints, Verdict]:
        """Return the best passage of each document worth showing, in the order asked for."""
        cache, request, searched, asked = self.cache, self.request, self.searched, questions[0].asked
        timely = self._timeliness(request.span) if request.span else np.zeros(len(searched.documents), np.float32)
        by_day = request.order != "best"
        if asked.about_nothing and not asked.phrases and (request.span or (by_day and not asked.words)):
            documents = np.flatnonzero(searched.documents & (timely == 1) if request.span else searched.documents)
            return self._by_day(cache.first[documents]), "relevant"

        # By day, nothing would put the time named first, so it leaves the others out.
        if by_day and request.span and not request.span.vague:
            searched = Searched(cache, searched.documents & (timely >= OTHER_YEARS))
        if not searched.count:
            return np.empty(0, np.intp), "unrelated"
        each = (self._candidates(question, searched, timely) for question in questions)
        passages, scores, margin = map(np.concatenate, zip(*each, strict=True))
        in_span = timely[cache.owner[passages]] == 1
        chosen, verdict = relevance.choose(scores, margin, in_span, choosy=request.choosy, near_misses=not by_day)
        passages, scores = passages[chosen], scores[chosen]
        if by_day:
            return self._by_day(_best_of_each(cache, passages, scores)), verdict
        # The leading passages are nearly always of enough documents, and spare sorting the rest.
        leading = scores >= np.sort(scores)[-4 * limits.RESULTS :].min(initial=np.inf)
        best = _best_of_each(cache, passages[leading], scores[leading])
        if len(best) < limits.RESULTS and not leading.all():
            best = _best_of_each(cache, passages, scores)
        return best[: limits.RESULTS], verdict

    def _candidates(self, question: Question, searched: Searched, timely: Floats) -> tuple[Ints, Floats, Floats]:
        """Return a shortlist of passages, their scores, and how far each is above the bar of relevance."""
        cache, by_day = self.cache, self.request.order != "best"
        found = keywords.find(self.db, cache, searched, question.asked)
        if question.embeddings:
            scoring = self.beside.submit(self._by_words, searched, found, timely)
            plain = self.min_similarity is not None
            meanings = [Meaning(model, read.result(), found.rarity, plain=plain) for model, read in question.embeddings]
            rough = [meaning.rough_cosines(cache) for meaning in meanings]
            words, scores = scoring.result()
            # The adapter would blur the diary's own words. And it singles one entry out, where a list by day wants all.
            if self.request.about_life and not (plain or by_day) and words.passage.max() <= relevance.ENOUGH_WORDS:
                for number, meaning in enumerate(meanings):
                    if meaning.adapt():
                        rough[number] = meaning.rough_cosines(cache)
            passages, scores, nearness = self._with_meaning(question, searched, meanings, rough, words, scores)
        else:
            words, scores = self._by_words(searched, found, timely)
            passages = np.flatnonzero(searched.live & (scores > 0))
            passages = passages if by_day else _shortlist(cache, passages, scores[passages], self.depth.rough)
            scores, nearness = scores[passages], np.full(len(passages), np.nan)

        share, specific = words.passage[passages], words.specific[passages]
        margin = relevance.margins(nearness, share, specific, self.min_similarity, len(searched.passages))
        if len(found.words) == 1 and question.embeddings and not self.request.choosy:
            margin += relevance.ONE_WORD
        if found.lacks_a_name():
            margin = np.minimum(margin, relevance.DOUBT / 2)
        if by_day:
            untimed = scores - self._time_weight * timely[cache.owner[passages]]
            margin[~relevance.on_the_subject(untimed, nearness, found.have_every_word(passages), specific)] = -np.inf
        return passages, scores, margin

    @property
    def _time_weight(self) -> float:
        return IN_VAGUE_SPAN if self.request.span and self.request.span.vague else IN_SPAN

    def _by_words(self, searched: Searched, found: keywords.Matches, timely: Floats) -> tuple[keywords.Scores, Floats]:
        """Return the keywords' scores, and each passage's score by keywords and time."""
        words = keywords.score(self.cache, searched, found)
        scores = (DOCUMENT_WORDS * words.document + self._time_weight * timely).take(self.cache.owner)
        scores += PASSAGE_WORDS * words.passage
        scores[found.compounds] += COMPOUND
        for having in found.phrases:
            scores[having] += PHRASE
        return words, scores

    def _with_meaning(
        self,
        question: Question,
        searched: Searched,
        meanings: Sequence[Meaning],
        rough_by_model: Sequence[Floats],
        words: keywords.Scores,
        so_far: Floats,
    ) -> tuple[Ints, Floats, Floats]:
        """Add meaning to the scores. Returns the shortlist, its scores, and each one's nearness to the question."""
        cache, (rough, *by_earlier), others = self.cache, rough_by_model, searched.not_by_first_model
        # A passage that waits for its vector is taken to be as near as its words suggest.
        rough[others] = words.passage[others] / 2
        for number, theirs in enumerate(by_earlier, 2):
            its = others[cache.model[cache.owner[others]] == number]
            rough[its] = theirs[its]
        depth = self.depth.among(len(searched.passages))
        estimates = COSINE * rough
        estimates += so_far
        passages = _shortlist(cache, searched.passages, estimates.take(searched.passages), depth.rough)
        if self.request.order != "best":
            # The latest mention may be the least telling one.
            passages = np.union1d(passages, np.flatnonzero(words.passage))
            depth = replace(depth, closer=depth.rough, reach=math.inf)

        # From here on, arrays follow the shortlist, and indexes are places in it.
        cosines, so_far, share = rough.take(passages), so_far.take(passages), words.passage.take(passages)
        model = cache.model.take(cache.owner.take(passages))
        embedded = model > 0
        worth = COSINE + OTHER_LANGUAGE * cache.in_other_language(passages, question.asked.languages)

        def measured(places: Ints, measure: Callable[[Meaning, Ints], Floats]) -> Floats:
            """Measure each passage with the model that made its vector."""
            values = np.zeros(len(places), np.float32)
            for number, meaning in enumerate(meanings, 1):
                if (its := model[places] == number).any():
                    values[its] = measure(meaning, passages[places[its]])
            return values

        these = np.flatnonzero(embedded)
        cosines[these] = measured(these, lambda meaning, some: meaning.closer_cosines(cache, some))
        these = these[_contenders((so_far + worth * cosines)[these], depth)]
        cosines[these] = measured(these, lambda meaning, some: meaning.cosines(self.db, some))

        nearness, scores = cosines + share / 6, so_far + worth * cosines
        best = _highest(scores, depth.tokens)
        best, unread = best[embedded[best]], best[~embedded[best]]
        if len(best):
            by_token = measured(best, lambda meaning, some: meaning.token_scores(self.db, some))
            scores[best] += TOKENS * (by_token - by_token.min())
            # Or a passage with the very words would sink under mere look-alikes until its vector is built.
            scores[unread] += TOKENS * np.ptp(by_token) * np.minimum(share[unread], 1)
            # One sentence among others on other things hardly moves its passage's vector, but its tokens stand out.
            nearness[best] = np.maximum(nearness[best], by_token - TOKEN_MARGIN)
        return passages, scores, nearness - np.array([np.nan, *(each.extra_bar for each in meanings)]).take(model)

    def _timeliness(self, span: Span) -> Floats:
        """Weigh each document by its day: 1 if it is from the span, less if it may be about it, else 0."""
        days, length = self.cache.day, (span.last - span.first).days + 1
        begun = date.fromordinal(max(int(days[self.searched.documents].min()), 1)).year
        earlier = range(max(begun - 1, span.first.year - 100), span.first.year) if span.yearly else ()
        starts = {span.first.replace(year, day=1) + timedelta(span.first.day - 1): OTHER_YEARS for year in earlier}
        names = terms.any_of(spellings(span))
        naming = self.cache.owner[self.cache.postings(self.db, names) if names else []]
        by_day = np.zeros(max(int(days.max()), span.last.toordinal()) + 1, np.float32)
        named = np.zeros(len(days), np.float32)
        for first, weight in (starts | {span.first: 1.0}).items():
            start = first.toordinal()
            for outwards, edge in ((by_day[:start][::-1], DAY_BEFORE), (by_day[start + length :], DAY_AFTER)):
                outwards[: len(_FADING)] = weight * edge * _FADING[: len(outwards)]
            by_day[start : start + length] = weight
            for gap in span.gaps:
                by_day[start + (gap.first - span.first).days : start + (gap.last - span.first).days + 1] = 0
            meant = naming if length > 1 else naming[abs(days[naming] - start) <= HALF_A_YEAR]
            named[meant] = weight * NAMES_THE_TIME
        timely: Floats = np.maximum(by_day[days], named)
        return timely

    def _by_day(self, passages: Ints) -> Ints:
        owners = self.cache.owner[passages]
        oldest_first = passages[np.lexsort((owners, self.cache.day[owners]))]
        return (oldest_first if self.request.order == "oldest" else oldest_first[::-1])[: limits.RESULTS]


def _shortlist(cache: Cache, passages: Ints, scores: Floats, keep: int) -> Ints:
    """Keep the best passages, and the best of each leading document, so that a long one cannot crowd out the rest."""
    if len(passages) <= keep:
        return passages
    kept = np.sort(_highest(scores, keep))
    # A document's passages have consecutive ids.
    if np.count_nonzero(np.diff(cache.owner.take(passages.take(kept)))) + 1 < limits.RESULTS:
        owners = cache.owner[passages]
        best = np.full(len(cache.partition), -np.inf, np.float32)
        np.maximum.at(best, owners, scores)
        leaders = np.flatnonzero(scores == best[owners])
        leaders = leaders[np.diff(owners[leaders], prepend=0) != 0]
        kept = np.union1d(kept, leaders[_highest(scores[leaders], limits.RESULTS)])
    return passages.take(kept)


def _contenders(estimates: Floats, depth: Depth) -> Ints:
    """Find the estimated scores that may turn out to be among the best."""
    best = _highest(estimates, depth.closer)
    if len(best) <= depth.tokens:
        return best
    within_reach: Ints = best[estimates[best] >= np.sort(estimates[best])[-depth.tokens] - depth.reach]
    return within_reach


def _highest(scores: Floats, count: int) -> Ints:
    """Find the `count` highest scores. Among equals the later wins, so that every step and call chooses alike."""
    if len(scores) <= count:
        return np.arange(len(scores))
    if len(scores) > 20 * count:
        # A sample tells which are far too low, which saves ordering them.
        sample, share = scores[::16], count // 8 + 8
        likely = np.flatnonzero(scores >= np.sort(sample)[-share:][0])
        if count <= len(likely) < len(scores) // 2:
            return likely[_highest(scores[likely], count)]
    bar = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > bar)
    return np.concatenate([above, np.flatnonzero(scores == bar)[len(above) - count :]])


def _best_of_each(cache: Cache, passages: Ints, scores: Floats) -> Ints:
    owners = cache.owner[passages]
    order = np.lexsort((-owners, -cache.day[owners], -scores))
    _, firsts = np.unique(owners[order], return_index=True)
    return passages[order[np.sort(firsts)]]
