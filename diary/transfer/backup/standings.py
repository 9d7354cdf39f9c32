"""How each record of a diary stands: who may read it, and whether it was deleted or rejected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, case, delete, insert, select

from diary import records
from diary.kinds.kind import Kind, Version
from diary.store.tombstone_tables import DELETED, readers, rejected, tombstones

Key = tuple[str, str]
"""The kind and the key of a tombstone."""


class Standing(NamedTuple):
    number: int
    scope: str | None
    restricted: bool
    """For good."""
    reopen: bool
    """It is restricted only for as long as it stays deleted or replaced."""
    state: str | None
    rejected: bool


class Held(NamedTuple):
    """A row of the database, and how it stands."""

    table: Table
    key: Key
    standing: Standing


@dataclass(frozen=True)
class Standings:
    rows: list[Held]
    known: dict[Key, Standing]
    """Of the rows, and of the records that have left a tombstone."""
    wordings: dict[Key, int]
    """A hash of each record that can be edited, which tells an edit. It is never stored."""
    untracked: dict[Kind, set[tuple[object, ...]]]
    verdicts: dict[Kind, Sequence[Any]]


def tracked() -> dict[str, Kind]:
    """Map the kind of a record's tombstone to its declaration. Any other tombstone is of a version."""
    return {kind.table.name: kind for kind in records.KINDS if kind.key is not None}


def read(conn: Connection) -> Standings:
    rows = [
        Held(table, (kind, key), Standing(*standing))
        for table, kind, query in _queries(conn)
        for key, *standing in conn.execute(query)
    ]
    buried = {(kind, key): Standing(*rest) for kind, key, *rest in conn.execute(select(tombstones))}
    wordings = {
        (name, key): hash(tuple(words))
        for name, kind in tracked().items()
        if kind.key is not None and kind.wording
        for key, *words in conn.execute(select(kind.key, *kind.table.c[tuple(kind.wording)]))
    }
    return Standings(
        rows,
        buried | {row.key: row.standing for row in rows},
        wordings,
        {kind: kind.untracked(conn) for kind in records.KINDS},
        {kind: kind.verdicts(conn) for kind in records.KINDS},
    )


def remember(conn: Connection, known: dict[Key, Standing], here: set[Key]) -> None:
    """Keep a tombstone for each known record that is not here, for the restores to come."""
    conn.execute(delete(tombstones))
    kinds = tracked()
    absent = [
        {"kind": kind, "key": key, **standing._asdict()}
        for (kind, key), standing in known.items()
        if (kind, key) not in here and (standing.restricted or standing.reopen or kind in kinds)
    ]
    if absent:
        conn.execute(insert(tombstones), absent)


def _queries(conn: Connection) -> Iterator[Version]:
    """Each gives a key and the fields of a `Standing`."""
    for kind in records.KINDS:
        if kind.key is not None:
            table, state = kind.table, case((kind.deleted(conn), DELETED))
            query = select(kind.key, table.c.id, *readers(table), state, rejected(table))
            yield table, table.name, query.where(kind.tracked())
            yield from kind.versions()
