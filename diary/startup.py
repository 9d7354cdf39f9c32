"""How every door opens the diary, and the check of its file before that."""

from pathlib import Path

from diary.clock import Clock, system_clock
from diary.config import ConfigFile, home_folder
from diary.errors import Damaged
from diary.home import Home
from diary.memory import record
from diary.overview import indexing
from diary.store import database, salvage, sqlite3
from diary.store.batches import Progress

SQLITE_VERSION = sqlite3.sqlite_version


def require_sound(config_file: ConfigFile) -> None:
    """Raise `Damaged` if the database has a fault. It reads every page, and changes none."""
    path = config_file.resolve(config_file.current().database_path)
    if fault := salvage.fault(path):
        raise Damaged(path, fault)


def open_home(folder: Path | None = None, clock: Clock = system_clock, progress: Progress | None = None) -> Home:
    """Open a home folder, upgrade it, and make it searchable by keyword."""
    home = Home.open(folder or home_folder(), clock, indexing.refill)
    if indexing.needed(home):
        if progress:
            progress("Indexing words", indexing.total(home), indexing.fill(home))
        else:
            sum(indexing.fill(home))
    if database.get(home.db, record.RECHECK_DUE):
        # It needs the word lists, which a command otherwise starts without.
        from diary.memory import learning

        learning.recheck(home)
    return home
