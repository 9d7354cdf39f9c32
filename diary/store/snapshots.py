"""The `backups/` folder: what its files are called, which of them stay, and the attachments that they share."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Literal, cast

from diary.config import GOOGLE_KEY, GOOGLE_TOKEN
from diary.errors import StoreError
from diary.files import private_folder, sole_draft, written_through
from diary.store import expiry, sqlite3
from diary.store.copying import REWRITTEN, SIDE_FILES, reading, snapshot

FOLDER = "backups"
ATTACHMENTS = "attachments"
SHA256 = re.compile("[0-9a-f]{64}")

NEWEST = 3
DAYS, WEEKS, MONTHS = 7, 4, 6
REPLACED_LIFE = timedelta(days=30)

Kind = Literal["snapshot", "upgrade", "original", "replaced", "set-aside"]
"""The last is a database that a restore could not read, with its bytes as they were."""

# What a restore keeps beside the database that it replaced.
COMPANIONS = (*SIDE_FILES, ".config.json", ".prompt.md", f".{GOOGLE_TOKEN}", f".{GOOGLE_KEY}")
_NAME = re.compile(r"recall-(?:(\d{4}|original|replaced|set-aside)-)?(\d{8}-\d{6})(?:-(\d+))?\.db")
_PERIODS: list[tuple[int, Callable[[datetime], object]]] = [
    (DAYS, datetime.date),
    (WEEKS, lambda at: at.isocalendar()[:2]),
    (MONTHS, lambda at: (at.year, at.month)),
]


@dataclass(frozen=True)
class Snapshot:
    path: Path
    kind: Kind
    at: datetime
    size: int


def intact(sha256: str, *folders: Path) -> Path | None:
    """Find the first of the folders' files named `sha256` whose bytes have that hash."""
    for path in (folder / sha256 for folder in folders):
        # A bad sector reads as an error.
        with suppress(OSError), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                return path
    return None


def copy(source: Path, target: Path) -> None:
    """Copy a file under another name, which appears only once it is whole. A hard link would share any damage."""
    with sole_draft(private_folder(target.parent) / f"{target.name}.{os.getpid()}.partial") as partial:
        with source.open("rb") as original, written_through(partial) as file:
            shutil.copyfileobj(original, file)
        partial.replace(target)


def secure(sha256: str, live: Path, pool: Path) -> bool:
    """Make sure that the pool has a sound copy of its own of a live attachment. False if the live file is damaged."""
    if not intact(sha256, live):
        return False
    if not intact(sha256, pool) or (pool / sha256).samefile(live / sha256):
        copy(live / sha256, pool / sha256)
    return True


def retire(sha256: str, live: Path, pool: Path) -> None:
    """Take a live file away, and leave the best copy that there is in the pool."""
    if intact(sha256, pool):
        (live / sha256).unlink(missing_ok=True)
    elif (live / sha256).exists():
        copy(live / sha256, pool / sha256)
        (live / sha256).unlink()


def listed(backups: Path) -> list[Snapshot]:
    """List the snapshots, newest first. A file with any other name is not ours."""
    found = []
    for path in backups.glob("recall-*.db"):
        if named := _NAME.fullmatch(path.name):
            # No such time, or pruned by another process just now.
            with suppress(ValueError, FileNotFoundError):
                at = datetime.strptime(named[2], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
                kind = cast(Kind, "upgrade" if str(named[1]).isdigit() else named[1] or "snapshot")
                found.append((at, int(named[3] or 1), Snapshot(path, kind, at, path.stat().st_size)))
    return [each for *_, each in sorted(found, key=lambda item: item[:2], reverse=True)]


def fallbacks(backups: Path, now: datetime) -> list[Snapshot]:
    """List the snapshots that can stand in for the database, the one with the latest writes first."""
    found = [each for each in listed(backups) if each.kind != "set-aside"]
    if any(each.at > now for each in found):
        found.sort(key=lambda each: (-_ids_given_out(each), each.at > now))
    return found


def new_path(backups: Path, now: datetime, label: str = "") -> Path:
    """Name a new snapshot. Those of one second are numbered upwards, so that the newest sorts last."""
    stamp = f"{now.astimezone(UTC):%Y%m%d-%H%M%S}"
    taken = (_NAME.fullmatch(path.name) for path in backups.glob(f"recall-*{stamp}*.db"))
    last = max((int(named[3] or 1) for named in taken if named), default=0)
    return backups / ("-".join(filter(None, ["recall", label, stamp, str(last + 1) if last else ""])) + ".db")


def stamp_of(database: Path) -> Path:
    """Return the file whose time is that of the last attempt at a snapshot, and whose text is why that failed."""
    return database.with_name(f"{database.name}.backup.stamp")


def take(database: Path, backups: Path, now: datetime, label: str = "", *, quick: bool = False) -> Path:
    """Take a snapshot. Only one from before an upgrade keeps the search index: it is the way back, byte for byte."""
    target = new_path(backups, now, label)
    snapshot(database, target, quick=quick, index=label not in ("", "replaced"))
    pool_attachments(target, backups)
    return target


def pool_attachments(database: Path, backups: Path) -> None:
    """Copy the attachments that the backups lack. A full disk stops nothing: the next backup tells of it."""
    live, pool = backups.parent / ATTACHMENTS, backups / ATTACHMENTS
    for name in attachments_of(database):
        if not (pool / name).exists():
            with suppress(OSError):
                copy(live / name, pool / name)


def take_before_upgrade(database: Path, backups: Path, now: datetime, schema: str) -> Path:
    """Take a snapshot, and remove equal ones that killed upgrades left. Hold the `migrate` lock."""
    for path in backups.glob(f"recall-{schema}-*.partial*"):
        if is_ours(path.name):
            path.unlink()
    earlier = [each.path for each in listed(backups) if each.path.name.startswith(f"recall-{schema}-")]
    taken = take(database, backups, now, schema, quick=True)
    for path in earlier:
        if _pages(path) == _pages(taken):
            path.unlink()
    return taken


def prune(backups: Path, now: datetime) -> list[Snapshot]:
    """Remove and return the surplus snapshots."""
    removed = surplus(listed(backups), now)
    for each in removed:
        for suffix in (*COMPANIONS, ""):
            each.path.with_name(each.path.name + suffix).unlink(missing_ok=True)
    return removed


def surplus(everything: list[Snapshot], now: datetime) -> list[Snapshot]:
    """Choose which to remove, given newest first. Only periods that have one count, so a long pause costs none."""
    # Those of a clock that is wrong, or was, must not take the places of the others.
    past, future = [each for each in everything if each.at <= now], [each for each in everything if each.at > now]
    kept = _worth_keeping(past) + _worth_keeping(future) + _before_a_leap(past, now)
    kept += [each for each in everything if each.kind == "replaced" and now - each.at < REPLACED_LIFE]
    return [each for each in everything if each not in kept and each.kind not in ("original", "set-aside")]


def remove_unfinished(backups: Path) -> None:
    """Remove what an interrupted backup or restore left. Hold the `backup` lock."""
    for path in backups.glob("recall-*.partial*"):
        named = _NAME.match(path.name)
        # An upgrade's copy is made under another lock, and may be under way.
        if named and named[1] in (None, "replaced") and is_ours(path.name):
            path.unlink()
    for path in backups.glob(f"{ATTACHMENTS}/*.partial"):
        path.unlink(missing_ok=True)


def tidy(backups: Path) -> None:
    """Remove what is unfinished, and the attachments of no snapshot. Hold the `backup` lock."""
    remove_unfinished(backups)
    unused = {path.name for path in hashed_files(backups / ATTACHMENTS)}
    for each in listed(backups):
        if not unused:
            return
        try:
            unused -= attachments_of(each.path) if each.kind != "set-aside" else set()
        except sqlite3.Error:
            return
    for name in unused:
        (backups / ATTACHMENTS / name).unlink()


def is_ours(name: str) -> bool:
    named = _NAME.match(name)
    leftovers = (f".partial{suffix}" for suffix in ("", *SIDE_FILES, REWRITTEN, f"{REWRITTEN}-journal"))
    return bool(named and name[named.end() :] in ("", *COMPANIONS, *leftovers))


def attachments_of(database: Path) -> set[str]:
    with closing(reading(database)) as conn:
        if not conn.execute("SELECT 1 FROM sqlite_master WHERE name = 'attachments'").fetchone():
            return set()
        return {name for (name,) in conn.execute("SELECT sha256 FROM attachments") if SHA256.fullmatch(str(name))}


def hashed_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if SHA256.fullmatch(path.name)]


def _pages(database: Path) -> bytes:
    """Hash a database without its header, whose counters change when nothing else does."""
    with database.open("rb") as file:
        file.seek(100)
        return hashlib.file_digest(file, "sha256").digest()


def _worth_keeping(group: list[Snapshot]) -> list[Snapshot]:
    """Choose which to keep among snapshots that one clock dated, given newest first."""
    kept = []
    for kind in ("snapshot", "upgrade", "replaced"):
        kept += [each for each in group if each.kind == kind][:NEWEST]
    for count, period in _PERIODS:
        newest: dict[object, Snapshot] = {}
        for each in group:
            if each.kind == "snapshot":
                newest.setdefault(period(each.at), each)
        kept += list(newest.values())[:count]
    return kept


def _before_a_leap(past: list[Snapshot], now: datetime) -> list[Snapshot]:
    """Return the snapshots from before the clock leapt ahead, while that is in doubt."""
    for place, (later, earlier) in enumerate(pairwise([now, *(each.at for each in past)])):
        if later - earlier > expiry.LEAP and now - later < expiry.PROBATION:
            return past[place:]
    return []


def _ids_given_out(each: Snapshot) -> int:
    """Sum a snapshot's id counters. The sum only ever rises, whatever the clock says."""
    with suppress(sqlite3.Error, StoreError, UnicodeDecodeError), closing(reading(each.path)) as conn:
        return int(conn.execute("SELECT total(seq) FROM sqlite_sequence WHERE name NOT LIKE 'search%'").fetchone()[0])
    return 0
