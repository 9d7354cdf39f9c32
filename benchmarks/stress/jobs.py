"""The long jobs that `kills` cuts short: how each shows that it is at work, and what must hold afterwards."""

import gzip
import io
import json
import random
import re
import shutil
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.stress import audit, promises
from benchmarks.stress.doors import Place
from diary.access.caller import OWNER
from diary.journal import attachments
from diary.journal.entries import trash
from diary.startup import open_home
from diary.store import sqlite3

FIXTURES = Path(__file__).parents[2] / "tests" / "fixtures"
VICTIM = "victim"
"""The folder beside a template in which its copy is killed."""
_LASTING = re.compile(
    r"home/(config\.json|resident\.lock|recall\.db(-wal|-shm|\.[a-z-]+\.lock|\.backup\.stamp)?|backups/recall-[\w-]+\.db(-wal|-shm)?)"
    r"|home/attachments/[0-9a-f]{64}|stdout|stderr|[\w-]+\.zip"
)
# The index is checked by the audit, and the rest changes with every command.
_UNCOMPARED = ("search_", "activity", "settings", "sqlite_")
# FTS5 stores a word without the start that it shares with the one before, so it is sought by its end.
_DOOMED = "xylophonq"

Sign = Callable[[Place], object]


@dataclass(frozen=True)
class Stage:
    """Both signs are read from outside, so that looking does not open the database."""

    name: str
    begun: Sign
    over: Sign


@dataclass(frozen=True)
class Job:
    template: Place
    command: Sequence[object]
    stages: Sequence[Stage]
    as_killed: Callable[[Place, Path], Iterator[str]]
    """What is wrong with the files as the kill left them. The path is a copy of the database."""
    resume: Sequence[object]
    as_resumed: Callable[[Place], Iterator[str]]


def litter(place: Place) -> list[str]:
    names = (str(path.relative_to(place.folder)) for path in place.folder.rglob("*") if path.is_file())
    return [f"left behind: {name}" for name in names if not _LASTING.fullmatch(name)]


def importing(folder: Path, chance: random.Random) -> Job:
    template, entries = promises.filled(folder, first := [("2019-01-01T00:00:00", "Written before.")]), []
    entries += promises.dated_texts(chance, 1_100, 20)
    command = "import", promises.as_jsonl(folder / "more.jsonl", entries)

    def as_killed(_place: Place, database: Path) -> Iterator[str]:
        found = promises.entries_of(database)
        yield from _unless(found and found == (first + entries)[: len(found)], "the entries are not the file's first")
        yield from audit.problems(database)

    return Job(
        template,
        command,
        [Stage("storing", _file("*.import.lock"), Place.printed)],
        as_killed,
        command,
        _holds(first + entries),
    )


def reindexing(folder: Path, chance: random.Random) -> Job:
    template = promises.filled(folder, entries := list(promises.dated_texts(chance, 600, 80)))
    stages = [
        Stage("keywords", _file("*.keywords.lock"), _file("*.vectors.lock")),
        Stage("vectors", _file("*.vectors.lock"), _file("*.later-vectors.lock")),
    ]
    return Job(template, ["reindex", "--rebuild"], stages, _unharmed(entries), ["reindex"], _holds(entries, True))


def background_indexing(folder: Path, chance: random.Random) -> Job:
    template, entries = Place.new(folder), list(promises.dated_texts(chance, 600, 80))
    config = (template.home / "config.json").rename(folder / "config.json")
    template.must("import", promises.as_jsonl(folder / "entries.jsonl", entries))
    config.rename(template.home / "config.json")
    shutil.rmtree(template.home / "models")

    def caught_up(place: Place) -> bool:
        """The one sign that needs SQL. A connection that only reads leaves the log as it is."""
        with closing(sqlite3.connect(f"{place.database.as_uri()}?mode=ro", uri=True, timeout=120)) as db:
            return not db.execute("SELECT 1 FROM search_documents WHERE model = ''").fetchone()

    def as_resumed(place: Place) -> Iterator[str]:
        place.must("backup")  # on a slow machine the kill has also cut the server's daily one short
        yield from _holds(entries, True)(place)

    stages = [Stage("vectors", _file("*.vectors.lock"), caught_up)]
    return Job(template.alone(), [], stages, _unharmed(entries), ["reindex"], as_resumed)


def migrating_original(folder: Path, chance: random.Random) -> Job:
    template = Place.new(folder)
    shutil.copyfile(FIXTURES / "original/recall.db", template.database)
    with closing(sqlite3.connect(template.database)) as db, db:
        db.executemany("INSERT INTO entries (created_at, content) VALUES (?, ?)", promises.dated_texts(chance, 800, 20))
    return _migrating(template, [Stage("keywords", _file("*.keywords.lock"), Place.printed)])


def migrating_release(folder: Path, _chance: random.Random) -> Job:
    template = Place.new(folder)
    template.database.write_bytes(gzip.decompress((FIXTURES / "releases/0005/recall.db.gz").read_bytes()))
    return _migrating(template, [])


def backing_up(folder: Path, chance: random.Random) -> Job:
    template = promises.filled(folder, entries := list(promises.dated_texts(chance, 1_500, 20)))

    def as_killed(place: Place, database: Path) -> Iterator[str]:
        yield from _unharmed(entries)(place, database)
        for backup in place.home.glob("backups/*.db"):
            yield from _unless(_is_copy(backup, entries), f"{backup.name} is not whole")
        for bundle in place.folder.glob("*.zip"):
            yield from _unless(zipfile.is_zipfile(bundle), f"{bundle.name} is not whole")

    def as_resumed(place: Place) -> Iterator[str]:
        listed = [Path(each["path"]) for each in json.loads(place.must("backup", "list", "--json"))]
        yield from _unless(listed and all(_is_copy(path, entries) for path in listed), "a listed backup is not whole")

    command = "backup", "--to", folder.with_name(VICTIM)
    stages = [
        Stage("snapshot", _file("backups/recall-*"), _file("backups/*.db")),
        Stage("bundle", _file("../*recall-*"), _file("../recall-*.zip")),
    ]
    return Job(template, command, stages, as_killed, command, as_resumed)


def restoring(folder: Path, chance: random.Random) -> Job:
    entries = list(promises.dated_texts(chance, 1_000, 20))
    template = promises.filled(folder, earlier := entries[:900])
    command = "restore", Path(json.loads(template.must("backup", "--json"))["path"]).name
    template.must("import", promises.as_jsonl(folder / "later.jsonl", entries[900:]))

    def as_killed(place: Place, database: Path) -> Iterator[str]:
        kept = any(_is_copy(path, entries) for path in place.home.glob("backups/recall-replaced-*.db"))
        found = promises.entries_of(database)
        yield from _unless(found == entries or (found == earlier and kept), "neither as it was, nor restored and kept")
        yield from audit.problems(database)

    stages = [
        Stage("overwriting", _file("backups/recall-replaced-*"), Place.printed),
        Stage("verifying", _file("*.restoring"), _file("backups/recall-replaced-*")),
    ]
    return Job(template, command, stages, as_killed, command, _holds(earlier))


def emptying_trash(folder: Path, chance: random.Random) -> Job:
    template = promises.filled(folder, entries := list(promises.dated_texts(chance, 300, 20)))
    # Each has a word and a file of its own. There are enough for three transactions.
    doomed = [(at, f"{_DOOMED} {promises.token(chance)}") for at, _ in promises.dated_texts(chance, 600, 1)]
    template.must("import", promises.as_jsonl(folder / "doomed.jsonl", doomed))
    with closing(open_home(template.home)) as home:
        for number in range(len(entries) - 9, len(entries) + len(doomed) + 1):
            file = attachments.keep(home, io.BytesIO(chance.randbytes(100)))
            with home.db.write() as conn:
                attachments.add(conn, number, "photo.jpg", *file)
            if number > len(entries):
                trash(home, OWNER, number)
    before = _with_files(template.database)
    kept = {row for row in before if not row[0]}

    def whole(place: Place, found: set[tuple]) -> Iterator[str]:
        yield from _unless(kept <= found <= before, "an entry is neither as it was nor, from the trash, gone")
        yield from _unless({row[-1] for row in found if row[-1]} <= _attached(place), "an entry has lost its file")

    def as_killed(place: Place, database: Path) -> Iterator[str]:
        yield from whole(place, _with_files(database))
        yield from audit.problems(database)

    def as_resumed(place: Place) -> Iterator[str]:
        left = b"".join(path.read_bytes() for path in place.home.glob("recall.db*") if path.is_file())
        yield from _unless(_DOOMED[3:].encode() not in left, "erased text is still in the files")
        yield from whole(place, found := _with_files(place.database))
        yield from _unless(found == kept, "the trash is not empty")
        yield from _unless(_attached(place) <= {row[-1] for row in kept}, "an erased entry's file is left")
        yield from _holds(entries)(place)

    def files_gone(place: Place) -> bool:
        return len(_attached(place)) <= 10

    stages = [
        Stage("erasing", _file("*.backup.lock"), files_gone),
        Stage("rewriting", files_gone, Place.printed),
    ]
    return Job(template, command := ["trash", "empty"], stages, as_killed, command, as_resumed)


def repairing(folder: Path, chance: random.Random) -> Job:
    template = promises.filled(folder, entries := list(promises.dated_texts(chance, 300, 20)))
    with template.database.open("r+b") as file:
        file.write(bytes(100))
    stages = [Stage("salvaging", _file("*.repairing"), _file("backups/recall-set-aside-*"))]
    return Job(template, ["repair"], stages, lambda *_: iter(()), ["repair"], _holds(entries))


def _migrating(template: Place, later: list[Stage]) -> Job:
    before, control = _rows(template.database), template.copy_to(template.folder / "control")
    control.must("day")
    after = _rows(control.database)
    texts = {text for row in before["entries"] for text in row if isinstance(text, str) and " " in text}

    def as_killed(place: Place, database: Path) -> Iterator[str]:
        yield from _unless(_rows(database) in (before, after), "neither as it was nor upgraded")
        with closing(sqlite3.connect(database)) as db:
            yield from audit.damage(db)
        for backup in place.home.glob("backups/*.db"):
            yield from _unless(_rows(backup) == before, f"{backup.name} is not whole")

    def as_resumed(place: Place) -> Iterator[str]:
        found = _rows(place.database)
        yield from _unless(found == after, "the rows differ from those of an upgrade that was left alone")
        yield from _unless(texts <= {value for row in found["entries"] for value in row}, "an entry is lost")
        yield from _unless(len(list(place.home.glob("backups/*.db"))) == 1, "there is not exactly one copy")
        yield from audit.problems(place.database)

    def upgraded(place: Place) -> bool:
        return "Upgraded" in place.printed("stderr")

    def in_transaction(place: Place) -> object:
        return upgraded(place) or (_file("backups/*.db")(place) and _file("recall.db-wal")(place))

    stages = [
        Stage("upgrading", in_transaction, upgraded),
        Stage("copying", _file("backups/recall-*"), _file("backups/*.db")),
        *later,
    ]
    return Job(template, ["day"], stages, as_killed, ["day"], as_resumed)


def _rows(database: Path) -> dict[str, list[tuple]]:
    with closing(sqlite3.connect(database)) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {
            table: db.execute(f"SELECT * FROM {table}").fetchall()
            for table in tables
            if not table.startswith(_UNCOMPARED)
        }


def _with_files(database: Path) -> set[tuple]:
    query = "SELECT trashed_at, e.*, sha256 FROM entries e LEFT JOIN attachments ON entry_id = e.id"
    with closing(sqlite3.connect(database)) as db:
        return set(db.execute(query))


def _attached(place: Place) -> set[str]:
    return {path.name for path in (place.home / "attachments").iterdir()}


def _file(pattern: str) -> Sign:
    return lambda place: any(place.home.glob(pattern))


def _unless(holds: object, problem: str) -> list[str]:
    return [] if holds else [problem]


def _is_copy(backup: Path, entries: list[tuple[str, str]]) -> bool:
    with audit.as_left(backup) as copy:
        return not audit.problems(copy, index=False) and promises.entries_of(copy) == entries


def _holds(entries: list[tuple[str, str]], vectors: bool = False) -> Callable[[Place], Iterator[str]]:
    def check(place: Place) -> Iterator[str]:
        yield from _unless(promises.entries_of(place.database) == entries, "the entries are not the right ones")
        yield from audit.problems(place.database, vectors=vectors)

    return check


def _unharmed(entries: list[tuple[str, str]]) -> Callable[[Place, Path], Iterator[str]]:
    def check(_place: Place, database: Path) -> Iterator[str]:
        yield from _unless(promises.entries_of(database) == entries, "the entries have changed")
        with closing(sqlite3.connect(database)) as db:
            filled = db.execute("SELECT 1 FROM settings WHERE key = 'index_filled'").fetchone()
        # An index may lack documents for as long as it says so.
        yield from (found for found in audit.problems(database) if filled or "missing documents" not in found)

    return check
