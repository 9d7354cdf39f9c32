"""The faults that `faults` brings about, what Recall should say of each, and how a user takes that advice."""

import errno
import json
import os
import random
import re
import resource
import shutil
import struct
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks.common import MODEL
from benchmarks.stress.doors import Place, Server
from diary.config import SMALL_MODEL
from diary.store import sqlite3
from tests.standins.hub import hub

PAGE = 4096
TMPFS_BYTES = 24_000_000
_DAMAGED = r"is damaged \(.*`recall repair`"
_SHORT = "is cut short or gone.*may be missing. Look over"
_GONE = "there was a diary here.*Put the file back"
_WEIGHTS, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
_INDEX = [f"search_{name}" for name in ("partitions", "documents", "passages", "vectors", "words", "terms")]


@dataclass(frozen=True)
class Harm:
    name: str
    lasting: Callable[[Place, Server | None, random.Random], AbstractContextManager[Place]]
    """Does the harm, and gives the place as commands then meet it. It ends with what a user would do by hand."""
    says: str | None
    """The cause and the next step, as a pattern. None if Recall should mend it unasked."""
    housed: Callable[[Place], AbstractContextManager[Place]] | None = None
    """Prepares the home, before any server starts."""
    refuses: bool = True
    """Whether a read or a write may fail."""
    destroys: bool = False
    """It wipes out bytes of which the backup may have no copy."""
    logged: bool = False
    """The last writes are only in the log, as a killed server leaves them."""
    under_server: bool = True


def of_disks(mounts: bool) -> list[Harm]:
    """With `mounts`, this process has a mount namespace of its own."""
    read_only = r"read-only. Make them writable|denied. Check that you may read and write"
    by_mode = Harm("read-only folder (modes)", _by_modes, read_only, _without_override)
    if not mounts:
        return [
            Harm("full disk (RLIMIT_FSIZE, for lack of a namespace)", _limited, "free space|Raise the limit"),
            by_mode,
        ]
    full = "The disk is full. Free some space"
    return [
        Harm("full disk (tmpfs)", partial(_filled, 0), full, _on_tmpfs),
        Harm("disk with 200 kB free (tmpfs)", partial(_filled, 200_000), full, _on_tmpfs),
        Harm("read-only folder (mount)", _by_mount, read_only, under_server=False),
        by_mode,
    ]


def of_files() -> list[Harm]:
    def database(name: str, change: Callable[[Path, random.Random], object], **traits: bool) -> Harm:
        return Harm(f"database: {name}", partial(_changed, change), _DAMAGED, **traits)

    def model(name: str, file: str, change: Callable[[Path, random.Random], object]) -> Harm:
        says = "could not be downloaded" if name == "missing" else "cannot be loaded.*delete the folder"
        return Harm(f"model: {Path(file).name} {name}", partial(_model, file, change), says, _own_model, refuses=False)

    def index(name: str, script: str) -> Harm:
        return Harm(f"index: {name}", partial(_changed, partial(_sql, script)), None, refuses=False)

    lost_log = {"destroys": True, "logged": True, "under_server": False}
    return [
        database("header", _header),
        database("a page of the index", _index_page),
        database("8 pages in the middle", _middle_pages, destroys=True),
        database("truncated", _halve, destroys=True),
        database("zero length", lambda path, _: os.truncate(path, 0), destroys=True),
        database("log's header", partial(_in_log, 0, 32), logged=True, under_server=False),
        database("a page in the log", partial(_in_log, 1_000, 64), logged=True, under_server=False),
        database("log overwritten whole", _whole_log, **lost_log),
        database("the log's last write", _last_write, **lost_log),
        Harm("database: log cut short", partial(_changed, _cut_log), _SHORT, refuses=False, **lost_log),
        Harm("database: log deleted", partial(_changed, _delete_log), _SHORT, refuses=False, **lost_log),
        Harm("database: moved away, with no backup", _moved_away, _GONE, logged=True, under_server=False),
        *(model("truncated", file, _halve) for file in (_WEIGHTS, _TOKENIZER)),
        *(model("garbage", file, partial(_scribble, 0, 100_000)) for file in (_WEIGHTS, _TOKENIZER)),
        model("garbled within", _WEIGHTS, partial(_scribble, 12_000_000, PAGE)),
        *(model("missing", file, lambda path, _: path.unlink()) for file in (_WEIGHTS, _TOKENIZER)),
        index("all tables dropped", "".join(f"DROP TABLE {name};" for name in _INDEX)),
        index("keyword table dropped", "DROP TABLE search_terms"),
        index("all rows deleted", "".join(f"DELETE FROM {name};" for name in _INDEX)),
        index("keywords deleted", "DELETE FROM search_terms"),
        index("vectors deleted", "DELETE FROM search_vectors"),
    ]


@contextmanager
def _on_tmpfs(place: Place) -> Iterator[Place]:
    before = place.home.rename(place.folder / "before")
    place.home.mkdir()
    with _mounted(place.home, "-t", "tmpfs", "-o", f"size={TMPFS_BYTES}", "tmpfs"):
        shutil.copytree(before, place.home, dirs_exist_ok=True)
        yield place


@contextmanager
def _mounted(target: Path, *how: object) -> Iterator[None]:
    subprocess.run(["mount", *map(str, how), target], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", target], check=True)


@contextmanager
def _filled(spare: int, place: Place, _server: Server | None, _chance: random.Random) -> Iterator[Place]:
    ballast = place.home / "ballast"
    with ballast.open("wb", buffering=0) as file:
        try:
            # Bounded, so that it can never fill a real disk.
            for _ in range(TMPFS_BYTES // PAGE):
                file.write(bytes(PAGE))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        file.truncate(file.tell() - spare)
    yield place
    ballast.unlink()


@contextmanager
def _limited(place: Place, server: Server | None, _chance: random.Random) -> Iterator[Place]:
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    if server:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (8 * PAGE, hard))
    yield replace(place, prefix=["prlimit", f"--fsize={8 * PAGE}:"])
    if server:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (soft, hard))


@contextmanager
def _by_mount(place: Place, _server: Server | None, _chance: random.Random) -> Iterator[Place]:
    with _mounted(place.home, "--bind", "-o", "ro", place.home):
        yield place


@contextmanager
def _without_override(place: Place) -> Iterator[Place]:
    """Root ignores modes, unless it gives up that capability."""
    dropped = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    yield place if os.geteuid() else replace(place, prefix=dropped)


@contextmanager
def _by_modes(place: Place, _server: Server | None, _chance: random.Random) -> Iterator[Place]:
    subprocess.run(["chmod", "-R", "a-w", place.home], check=True)
    try:
        yield place
    finally:
        subprocess.run(["chmod", "-R", "u+w", place.home], check=True)


@contextmanager
def _changed(
    change: Callable[[Path, random.Random], object], place: Place, _server: Server | None, chance: random.Random
) -> Iterator[Place]:
    change(place.database, chance)
    yield place


@contextmanager
def _moved_away(place: Place, _server: Server | None, _chance: random.Random) -> Iterator[Place]:
    shutil.rmtree(place.home / "backups")
    away = place.database.rename(place.folder / "away.db")
    yield place
    away.rename(place.database)


@contextmanager
def _own_model(place: Place) -> Iterator[Place]:
    """A copy to spoil, and a stand-in hub that has nothing to give until the advice is taken."""
    shutil.copytree(MODEL, place.home / "models" / MODEL.name)
    (place.home / "config.json").write_text(json.dumps({"modelName": SMALL_MODEL}))
    with hub(place.folder / "hub") as source:
        source.open.set()
        yield replace(place, extra=source.env)


@contextmanager
def _model(
    file: str, change: Callable[[Path, random.Random], object], place: Place, _server: object, chance: random.Random
) -> Iterator[Place]:
    change(path := place.home / "models" / MODEL.name / file, chance)
    yield place
    if path.exists():
        shutil.rmtree(place.home / "models" / MODEL.name)
    (place.folder / "hub").symlink_to(MODEL)


def advised_command(words: str) -> list[str]:
    """The first one that a message names in full."""
    return found[1].split() if (found := re.search(r"`recall ([a-z ]+)`", words)) else []


def _scribble(offset: int, size: int, path: Path, chance: random.Random) -> None:
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(chance.randbytes(size))


def _halve(path: Path, _chance: random.Random) -> None:
    os.truncate(path, path.stat().st_size // 2)


def _in_log(offset: int, size: int, database: Path, chance: random.Random) -> None:
    _scribble(offset, size, _log(database), chance)


def _whole_log(database: Path, chance: random.Random) -> None:
    _in_log(0, _log(database).stat().st_size, database, chance)


def _last_write(database: Path, chance: random.Random) -> None:
    _in_log(_log_end(database) - 64, 64, database, chance)


def _cut_log(database: Path, _chance: random.Random) -> None:
    os.truncate(_log(database), _log_end(database) // 2)


def _delete_log(database: Path, _chance: random.Random) -> None:
    """Under both its names, or Recall would link it back."""
    for name in (_log(database), *database.parent.glob(f"{database.name}.open/*-wal")):
        name.unlink()


def _log(database: Path) -> Path:
    return Path(f"{database}-wal")


def _log_end(database: Path) -> int:
    """Of its last commit. A killed server may have begun another."""
    (frames,) = struct.unpack_from("=I", Path(f"{database}-shm").read_bytes(), 16)
    return 32 + frames * (24 + PAGE)


def _header(database: Path, chance: random.Random) -> None:
    """The log is folded in first, here and below, or its copy of the page would hide the damage."""
    _sql("PRAGMA wal_checkpoint(TRUNCATE)", database, chance)
    _scribble(0, 100, database, chance)


def _index_page(database: Path, chance: random.Random) -> None:
    _sql("PRAGMA wal_checkpoint(TRUNCATE)", database, chance)
    with closing(sqlite3.connect(database)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'search_documents'").fetchone()
    _scribble((page - 1) * PAGE, PAGE, database, chance)


def _middle_pages(database: Path, chance: random.Random) -> None:
    _sql("PRAGMA wal_checkpoint(TRUNCATE)", database, chance)
    pages = database.stat().st_size // PAGE
    for page in chance.sample(range(pages // 4, pages * 3 // 4), 8):
        _scribble(page * PAGE, PAGE, database, chance)


def _sql(script: str, database: Path, _chance: random.Random) -> None:
    with closing(sqlite3.connect(database, timeout=120)) as db:
        db.executescript(script)
