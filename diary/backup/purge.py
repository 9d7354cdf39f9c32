"""Erases for good: what is in the trash, or all that Recall wrote."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from glob import escape
from pathlib import Path

from sqlalchemy import Connection

from diary import records
from diary.access.caller import Caller
from diary.backup import bundle, snapshot
from diary.backup.offsite import state
from diary.config import GOOGLE_KEY, GOOGLE_TOKEN, ConfigFile
from diary.errors import StoreError
from diary.home import Home
from diary.journal import attachments
from diary.kinds.kind import Kind
from diary.search import erasing, model_files
from diary.store import copying, opening, replacement, snapshots, sqlite3
from diary.store.batches import BATCH, BATCH_PAUSE_SECONDS
from diary.store.database import repair_folder
from diary.store.snapshots import ATTACHMENTS
from diary.words import counted

_ATTACHMENT = re.compile(r"[0-9a-f]{64}(\.\d+\.partial)?|(incoming|tmp\w{8})\.partial")
# What `files.replace_text` leaves if it is killed.
_UNFINISHED = re.compile(
    rf"\.((config|offsite)\.json|{re.escape(GOOGLE_TOKEN)}|{re.escape(GOOGLE_KEY)}|[\d-]+\.queued-rule)\.\w{{8}}"
)


@dataclass(frozen=True)
class Plan:
    files: list[Path]
    """In the order of removal. The config is last, since it says where the others are."""
    left: list[Path]
    """What stays in the home folder."""
    size: int
    database: Path


def plan(config_file: ConfigFile, caller: Caller, also: list[Path]) -> Plan:
    """List the files that a purge removes. `also` has those that other parts of Recall wrote in the home folder."""
    caller.require_privilege("purge the diary")
    config, home = config_file.current(), config_file.folder
    database, places = config_file.resolve(config.database_path), bundle.places(config_file)
    named = [
        *_database_files(database),
        *(path for path in snapshot.folder(config_file).glob("*") if snapshots.is_ours(path.name)),
        *_attachments(home / ATTACHMENTS),
        *attachments.thumbnails_in(home),
        *_attachments(snapshot.folder(config_file) / ATTACHMENTS),
        *_downloads(config_file),
        *(path for path in home.glob(".*") if _UNFINISHED.fullmatch(path.name)),
        *home.glob("*.queued-rule"),
        *also,
        *state.files(config_file),
        places[GOOGLE_TOKEN],
        # A key that the owner has put somewhere may be their own, and open other things.
        *([places[GOOGLE_KEY]] if places[GOOGLE_KEY] == home / GOOGLE_KEY else []),
        home / "config.lock",
        home / "hooks.sock",
        home / "resident.lock",
        config_file.path,
    ]
    prompt = places[bundle.PROMPT].resolve() if config.prompt_file else None
    files = [
        path
        for path in dict.fromkeys(named)
        if (path.is_file() or path.is_socket() or path.is_symlink()) and path.resolve() != prompt
    ]
    left = sorted(set(_files_under(home)) - set(files))
    return Plan(files, left, sum({path.lstat().st_ino: path.lstat().st_size for path in files}.values()), database)


def in_use(planned: Plan) -> bool:
    """Whether another process has the database open. In WAL mode each holds a shared lock for as long as it does."""
    if planned.database not in planned.files:
        return False
    try:
        with closing(replacement.connect(planned.database, "rw", timeout=2)) as conn:
            conn.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
    except sqlite3.Error as error:
        return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
    return False


def carry_out(config_file: ConfigFile, caller: Caller, planned: Plan) -> None:
    """Remove the planned files, and then the folders that are empty. No folder goes with what happens to be in it."""
    caller.require_privilege("purge the diary")
    for path in planned.files:
        path.unlink(missing_ok=True)
    home, scratch = config_file.folder, snapshot.staging_of(planned.database)
    beside = [place(planned.database) for place in (repair_folder, replacement.folder_of, replacement.incoming_of)]
    above = {folder for path in planned.files for folder in path.parents}
    ours = {
        *above,
        *scratch.rglob("*"),
        home,
        *(home / name for name in (ATTACHMENTS, attachments.THUMBNAILS, snapshots.FOLDER, "models")),
    }
    ours |= {snapshot.folder(config_file) / ATTACHMENTS, *home.glob("models/*"), *home.glob("models/*/.download/**")}
    for folder in sorted(ours, key=lambda path: -len(path.parts)):
        if folder.is_relative_to(home) or folder.is_relative_to(scratch) or folder in beside:
            with suppress(OSError):  # it holds something that is not ours
                folder.rmdir()


def contents(home: Home, caller: Caller) -> dict[str, int]:
    """Count what is in the trash."""
    caller.require_privilege("empty the trash")
    with home.db.read() as conn:
        return dict(each for kind in _kinds() for each in _counts(conn, kind, kind.in_trash(conn, None)))


def empty_trash(home: Home, caller: Caller) -> dict[str, int]:
    """Erase what is in the trash, and count it. The file is always scrubbed, which finishes an interrupted run."""
    caller.require_privilege("empty the trash")
    erased: dict[str, int] = {}
    # A snapshot that is under way must still find the attachments that it names.
    with home.db.lock(snapshot.LOCK):
        for kind in _kinds():
            while True:
                with home.db.write() as conn:
                    ids = kind.in_trash(conn, BATCH)
                    erased |= {name: erased.get(name, 0) + count for name, count in _counts(conn, kind, ids)}
                    kind.empty_trash(conn, ids, home.clock())
                attachments.drop_released(home)
                if not ids:
                    break
                time.sleep(BATCH_PAUSE_SECONDS)
        attachments.drop_stray_thumbnails(home)
        erasing.scrub(home.db)
    return erased


def worded(counts: dict[str, int]) -> str:
    nouns = (each for kind in _kinds() for each in kind.trash_nouns.items())
    return ", ".join(counted(counts[name], noun) for name, noun in nouns if counts[name])


def _database_files(database: Path) -> Iterator[Path]:
    if _is_ours(database):
        # SQLite keeps its WAL beside the file that a link points to.
        for path in (database.resolve(), database) if database.is_symlink() else (database,):
            yield from (path, *copying.side_files(path))
    job = re.compile(rf"{re.escape(database.name)}\.[a-z_-]+\.lock")
    locks = database.parent.glob(f"{escape(database.name)}.*.lock")
    yield from (path for path in locks if job.fullmatch(path.name) and not path.stat().st_size)
    yield snapshots.stamp_of(database)
    yield database.with_name(f"{database.name}.new")
    yield from _files_under(snapshot.staging_of(database))
    for folder in (repair_folder(database), replacement.folder_of(database), replacement.incoming_of(database)):
        yield from _files_under(folder)


def _is_ours(database: Path) -> bool:
    """Whether the database's header names Recall, even if it is damaged. The original's does not, until upgraded."""
    if not database.is_file():
        return not database.exists()
    with database.open("rb") as file:
        if file.read(72)[68:] == opening.APPLICATION_ID.to_bytes(4):
            return True
    # The header may so far be in the WAL only.
    with suppress(sqlite3.Error, StoreError), closing(copying.reading(database)) as conn:
        return bool(conn.execute("PRAGMA application_id").fetchone() == (opening.APPLICATION_ID,))
    return False


def _attachments(folder: Path) -> Iterator[Path]:
    return (path for path in folder.glob("*") if _ATTACHMENT.fullmatch(path.name))


def _downloads(config_file: ConfigFile) -> Iterator[Path]:
    """Yield downloaded models' files. A folder without a download's lock, or named in the config, is the owner's."""
    config = config_file.current()
    own = config_file.resolve(config.model_path).resolve() if config.model_path else None
    for lock in config_file.folder.glob("models/*/download.lock"):
        place = lock.parent
        if place.is_symlink() or (own and own.is_relative_to(place.resolve())):
            continue
        chosen = [config.model_file] if config.model_file and config.model_name.endswith(f"/{place.name}") else []
        paths = (place / name for name in (*model_files.DOWNLOADED, *chosen))
        yield from (path for path in paths if path.resolve().is_relative_to(place.resolve()))
        yield from _files_under(place / ".download")


def _files_under(folder: Path) -> Iterator[Path]:
    """Yield every file below a folder, without following links."""
    if folder.is_dir():
        for path in folder.iterdir():
            yield from _files_under(path) if path.is_dir() and not path.is_symlink() else [path]


def _kinds() -> list[Kind]:
    return [kind for kind in records.KINDS if kind.trash_nouns]


def _counts(conn: Connection, kind: Kind, ids: Sequence[int]) -> list[tuple[str, int]]:
    return list(zip(kind.trash_nouns, kind.count_trash(conn, ids), strict=True))
