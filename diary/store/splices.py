"""Stores an earlier version's text as a splice: the start and end of a version before it, with new words between.

A current text is always whole, and no splice needs it. A row holds only words of its own version, so erasing another
leaves none of that one behind. A splice has the checksum of the text that it stands for, so that a lost or garbled
base never passes for it, nor shows through it.
"""

import zlib
from bisect import bisect_left
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Row, select, update

from diary.store.database import driver, one_of
from diary.store.tables import day_notes, entry_revisions

ENTRY_TEXT, NOTE_TEXT = entry_revisions.c.content, day_notes.c.text
LOST = "[Part of this version was lost when the database was damaged. Only the words that it changed are left.]"

# A shorter text takes little more room than its row, and is safer whole.
_SHORT = 400
# A text is stored whole again after one splice for each 100 of its characters, which adds that much to each edit,
# or after 1,000. This bounds the time to read a version, and how many one damaged row can take with it.
_CHARS_A_SPLICE, _MOST_SPLICES = 100, 1000
# A day's history takes turns between plans and summaries, and between their readers.
_REMEMBERED = 8


class Texts:
    """The texts of one column of versions, within one transaction. Reading them oldest first is quickest."""

    def __init__(self, conn: Connection, column: Column[str]) -> None:
        self._conn, self._column, self._table = conn, column, column.table
        self._link = f"SELECT base_id, head, tail, checksum, {column.name} FROM {column.table.name} WHERE id = ?"
        self._recent: dict[int, tuple[str, int]] = {}

    def of(self, row: Row[*tuple[Any, ...]]) -> str:
        """Return a row's text. If damage has taken some of it, the text begins with `LOST`."""
        own: str = getattr(row, self._column.name)
        if row.base_id is None and row.checksum is None:
            return own
        found = self._rebuilt(row.id)
        return found[0] if found else f"{LOST}\n\n{own}".rstrip()

    def stored(self, text: str, base: Callable[[], int | None]) -> dict[str, Any]:
        """Return the columns for a text: a splice of the row that `base` finds, unless that saves little."""
        if len(text) >= _SHORT and (base_id := base()) and (found := self._rebuilt(base_id)):
            old, splices = found
            shorter = min(len(old), len(text))
            head = _longest(shorter, lambda size: old.startswith(text[:size]))
            tail = _longest(shorter - head, lambda size: old.endswith(text[len(text) - size :]))
            if head + tail > len(text) / 2 and splices < min(len(text) // _CHARS_A_SPLICE, _MOST_SPLICES):
                between = {self._column.name: text[head : len(text) - tail]}
                return between | {"base_id": base_id, "head": head, "tail": tail, "checksum": _checksum(text)}
        return self._whole(text)

    def may_be(self, text: str) -> ColumnElement[bool]:
        """Select every row that has this text, and seldom another."""
        return (self._column == text) | (self._table.c.checksum == _checksum(text))

    def detach(self, ids: Collection[int]) -> None:
        """Store whole the versions that are splices of these rows, which are about to be erased."""
        own = self._table.c
        resting = select(self._table).where(one_of(own.base_id, ids), ~one_of(own.id, ids)).order_by(own.id)
        for row in self._conn.execute(resting).all():
            self._conn.execute(update(self._table).where(own.id == row.id), self._whole(self.of(row)))

    def count_lost(self) -> int:
        own = self._table.c
        spliced = select(own.id).where(own.base_id.is_not(None) | own.checksum.is_not(None)).order_by(own.id)
        return sum(self._rebuilt(number) is None for number in self._conn.scalars(spliced).all())

    def _whole(self, text: str) -> dict[str, Any]:
        return {self._column.name: text} | dict.fromkeys(("base_id", "head", "tail", "checksum"))

    def _rebuilt(self, number: int) -> tuple[str, int] | None:
        """Return a row's text and how many splices make it, or None if it cannot be had exactly."""
        with suppress(TypeError):  # a row is missing, or a number is garbled
            links, at = [], number
            while not (start := self._recent.get(at)):
                base_id, head, tail, checksum, words = driver(self._conn).execute(self._link, (at,)).fetchone()
                if base_id is None and checksum is None:
                    start = words, 0
                    break
                if base_id >= at:
                    return None
                links.append((head, words, tail, checksum))
                at = base_id
            text, splices = start
            for head, words, tail, _ in reversed(links):
                text = text[:head] + words + text[len(text) - tail :]
            if not links or _checksum(text) == links[0][-1]:
                found = self._recent[number] = text, splices + len(links)
                if len(self._recent) > _REMEMBERED:
                    del self._recent[next(iter(self._recent))]
                return found
        return None


def count_lost(conn: Connection) -> int:
    """Count the versions of entries and notes that damage has left incomplete."""
    return sum(Texts(conn, column).count_lost() for column in (ENTRY_TEXT, NOTE_TEXT))


def _longest(most: int, fits: Callable[[int], bool]) -> int:
    return bisect_left(range(1, most + 1), True, key=lambda size: not fits(size))


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())
