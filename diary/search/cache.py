"""What a search must scan in full, held in arrays: about 60 bytes a passage. It follows the change sequence."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import compress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from diary.search.languages import UNKNOWN
from diary.search.recent import Recent
from diary.store import sqlite3

Ints = NDArray[np.intp]
_T = TypeVar("_T", bound=np.generic)

REMEMBERED_POSTINGS = 4_000_000


class Cache:
    """The index in arrays, by id. Document 0 is in no partition, and owns every passage that does not exist."""

    def __init__(self, epoch: str | None, models: Sequence[str], dimensions: int) -> None:
        """Start empty. `dimensions` are those of the widest of the models."""
        self.identity = epoch, tuple(models)
        self._numbers = {model: number for number, model in enumerate(models, 1)}
        self.seq = 0
        """The last change that it has."""
        self._last_passage = 0
        self._postings: OrderedDict[str, tuple[int, NDArray[np.int32]]] = OrderedDict()
        self._remembered = 0
        self._recent = Recent()
        self.written: set[str] = set()
        """Every language that a passage has been in, whoever may see it."""

        self.partition = np.zeros(1, np.intp)
        self.ref = np.zeros(1, np.int64)
        self.day = np.zeros(1, np.intp)
        self.first = np.zeros(1, np.intp)
        self.count = np.zeros(1, np.intp)
        self.words = np.zeros(1, np.float32)
        self.model = np.zeros(1, np.uint8)
        """Which of the models made its vectors, counting from 1; 0 for none of them."""

        self.owner = np.zeros(1, np.intp)
        self.size = np.zeros(1, np.uint8)
        self.language = np.zeros(1, np.uint16)
        """Its two letters as one number."""
        # A row for each 64 dimensions, so that a scan runs along memory.
        self.bits = np.zeros((-(-dimensions // 64), 1), np.uint64)

    def catch_up(self, db: sqlite3.Connection) -> None:
        changes = db.execute(
            "SELECT id, seq, partition_id, ref, day, first, sizes, languages, model, bits "
            "FROM search_documents WHERE seq > ? ORDER BY seq",
            (self.seq,),
        )
        seq = self.seq
        while rows := changes.fetchmany(20_000):
            self._apply(*zip(*rows, strict=True))
            seq = rows[-1][1]
        self.seq = seq

    def postings(self, db: sqlite3.Connection, expression: str) -> NDArray[np.int32]:
        """Return the ids of the passages that match, ascending, including some that are gone.

        Passages never change, so a list only grows. Common words, whose lists are slow to read, are read once.
        """
        upto, ids = self._postings.pop(expression, (0, np.empty(0, np.int32)))
        self._remembered -= len(ids) + 100 if upto else 0
        if upto < self._last_passage:
            # A bound costs a fifth more for each row.
            sql = "SELECT group_concat(rowid) FROM search_terms WHERE search_terms MATCH :match"
            source = self._recent.source(db, upto, self._last_passage)
            (new,) = source.execute(
                f"{sql} AND rowid > :upto" if upto else sql, {"match": expression, "upto": upto}
            ).fetchone()
            if new:
                ids = np.concatenate([ids, np.fromstring(new, np.int32, sep=",")])
        if self._last_passage:
            self._postings[expression] = self._last_passage, ids
            self._remembered += len(ids) + 100
        while self._remembered > REMEMBERED_POSTINGS:
            self._remembered -= len(self._postings.popitem(last=False)[1][1]) + 100
        return ids

    def passages_of(self, documents: Ints) -> Ints:
        return _runs(self.first[documents], self.count[documents])

    def languages(self, live: NDArray[np.bool_]) -> dict[str, int]:
        """Count the passages that are plainly in each language, commonest first."""
        counts = np.bincount(self.language[live])
        codes = sorted(np.flatnonzero(counts > 0).astype(np.uint16), key=lambda code: -counts[code])
        found = {code.tobytes().decode(): int(counts[code]) for code in codes}
        found.pop(UNKNOWN, None)
        return found

    def in_other_language(self, passages: Ints, languages: Sequence[str]) -> NDArray[np.bool_]:
        """Mark the passages that are plainly in none of these languages. Without any to go by, none is."""
        codes = np.frombuffer("".join([UNKNOWN, *languages]).encode(), np.uint16)
        other: NDArray[np.bool_] = (self.language.take(passages) != codes[:, None]).all(axis=0) & bool(languages)
        return other

    def _apply(self, *columns: tuple[Any, ...]) -> None:
        ids, _, partition, ref, day, first = (np.array(column, np.intp) for column in columns[:6])
        sizes, languages, models, bits = columns[6:]
        count = np.fromiter(map(len, sizes), np.intp)
        model = np.fromiter((self._numbers.get(name, 0) for name in models), np.uint8)
        self._last_passage = max(self._last_passage, int((first + count).max()) - 1)
        self._make_room(int(ids.max()) + 1, self._last_passage + 1)

        self.owner[self.passages_of(ids)] = 0
        self.partition[ids], self.ref[ids], self.day[ids] = partition, ref, day
        self.first[ids], self.count[ids], self.model[ids] = first, count, model
        passages = self.passages_of(ids)
        self.owner[passages] = np.repeat(ids, count)
        self.size[passages] = size = np.frombuffer(b"".join(sizes), np.uint8)
        known = (codes or UNKNOWN.encode() * len(each) for codes, each in zip(languages, sizes, strict=True))
        self.language[passages] = np.frombuffer(b"".join(known), np.uint16)
        self.written.update(code.tobytes().decode() for code in np.unique(self.language[passages]))
        self.words[ids] = np.bincount(np.repeat(np.arange(len(ids)), count), size, len(ids))
        for number in set(model.tolist()) - {0}:
            these = self.passages_of(ids[model == number])
            rows = np.frombuffer(b"".join(compress(bits, model == number)), np.uint64).reshape(len(these), -1)
            self.bits[: rows.shape[1], these] = rows.T

    def _make_room(self, documents: int, passages: int) -> None:
        if documents > len(self.partition):
            for name in ("partition", "ref", "day", "first", "count", "words", "model"):
                setattr(self, name, _widened(getattr(self, name), documents + 512))
        if passages > len(self.owner):
            for name in ("owner", "size", "language", "bits"):
                setattr(self, name, _widened(getattr(self, name), passages + 2048))


def _widened(array: NDArray[_T], length: int) -> NDArray[_T]:
    wider = np.zeros((*array.shape[:-1], length), array.dtype)
    wider[..., : array.shape[-1]] = array
    return wider


def _runs(starts: Ints, lengths: Ints) -> Ints:
    """Join the ranges with these starts and lengths into one array."""
    runs: Ints = np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    return runs
