"""Writes of each kind, and whether those that Recall acknowledged are in a database with their exact text."""

import json
import random
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from benchmarks.stress import audit
from benchmarks.stress.doors import Call, Place
from diary.store import sqlite3

_WORDS = "walnut pear harvest ladder frost rain bus letter soup piano attic river žluťoučký café 北京 it's".split()
_KEPT = {
    "entry": "SELECT 1 FROM entries WHERE content = :text",
    # Once an update was sent, the text before it may be the current one or a revision.
    "version": "SELECT 1 FROM entries WHERE id = :id AND content = :text "
    "UNION SELECT 1 FROM revised WHERE entry_id = :id AND content = :text",
    "plan": "SELECT 1 FROM day_notes WHERE text = :text",
    "health log": "SELECT 1 FROM health_logs WHERE notes = :text",
    "memory": "SELECT 1 FROM memories WHERE text = :text",
    "rule": "SELECT 1 FROM memories WHERE instr(text, :text)",
}
KINDS = ("entry", "update", "plan", "health log", "memory")


@dataclass(frozen=True)
class Promise:
    kind: str
    text: str
    id: int = 0


class Declined(Exception):
    """A write was answered with an error."""


def token(chance: random.Random) -> str:
    return "".join(chance.choice("bdgklmprstvz") + chance.choice("aeiou") for _ in range(5))


def sentence(chance: random.Random, words: int = 12) -> str:
    return " ".join([token(chance).title(), *chance.choices(_WORDS, k=words)]) + "."


def write(call: Call, kind: str, chance: random.Random, promises: list[Promise]) -> None:
    """Adds to `promises` when the reply has come. An update picks one of the entries there."""

    def accepted(tool: str, **arguments: object) -> str:
        ok, reply = call(tool, **arguments)
        if not ok:
            raise Declined(reply)
        return reply

    text, day = sentence(chance), str(date(1990, 1, 1) + timedelta(chance.randrange(12_000)))
    ids = [each.id for each in promises if each.id]
    if kind == "plan":
        accepted("diary_day", action="plan", date=day, content=text)
    elif kind == "health log":
        accepted("health", action="log", metric="mood", value=chance.randint(1, 5), date=day, notes=text)
    elif kind == "memory":
        text = " ".join(token(chance) for _ in range(8))
        accepted("memory", content=text, type="note", workspace="global")
    else:
        text = "\n\n".join([text, *(sentence(chance, 40) for _ in range(chance.choice([0, 0, 2, 20])))])
        target = {"action": "update", "id": chance.choice(ids)} if kind == "update" and ids else {}
        reply = accepted("diary", content=text, tags=chance.choice(_WORDS), **target)
        return promises.append(Promise("version", text, int(re.search(r"#(\d+)", reply)[1])))
    return promises.append(Promise(kind, text))


def broken(database: Path, promises: list[Promise]) -> list[Promise]:
    with closing(sqlite3.connect(database)) as db:
        db.execute("CREATE TEMP TABLE revised (entry_id, content)")
        db.executemany("INSERT INTO revised VALUES (?, ?)", audit.revisions(db))
        return [each for each in promises if not db.execute(_KEPT[each.kind], vars(each)).fetchone()]


def doubled(database: Path) -> list[str]:
    """The starts of the texts that are stored twice. `write` never sends one twice."""
    stored = "SELECT content AS text FROM entries UNION ALL SELECT notes FROM health_logs UNION ALL "
    stored += "SELECT text FROM memories UNION ALL SELECT text FROM day_notes WHERE replaced_at IS NULL"
    with closing(sqlite3.connect(database)) as db:
        return [text[:20] for (text,) in db.execute(f"SELECT text FROM ({stored}) GROUP BY 1 HAVING count(text) > 1")]


def dated_texts(chance: random.Random, count: int, paragraphs: int) -> Iterator[tuple[str, str]]:
    """Entries that share `paragraphs` passages among them, which bounds the model's work."""
    pool = [sentence(chance, 25) for _ in range(paragraphs)]
    for number in range(count):
        yield (datetime(2020, 1, 1) + timedelta(hours=number)).isoformat(), "\n\n".join(chance.choices(pool, k=3))


def as_jsonl(path: Path, entries: list[tuple[str, str]]) -> Path:
    path.write_text("".join(json.dumps({"date": at, "content": text}) + "\n" for at, text in entries))
    return path


def filled(folder: Path, entries: list[tuple[str, str]]) -> Place:
    place = Place.new(folder)
    place.must("import", as_jsonl(folder / "entries.jsonl", entries))
    place.must("reindex")
    return place


def entries_of(database: Path) -> list[tuple[str, str]]:
    """In the form of `dated_texts`."""
    with closing(sqlite3.connect(database)) as db:
        return db.execute("SELECT substr(at, 1, 19), content FROM entries ORDER BY at, id").fetchall()
