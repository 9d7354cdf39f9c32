"""How every door opens the diary, and the check of its file before that."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from diary.clock import Clock, machine_zone, system_clock
from diary.config import ConfigFile, home_folder
from diary.errors import Damaged, Unwritable
from diary.home import Home
from diary.memory import record
from diary.overview import indexing
from diary.store import database, opening, read_only, salvage, sqlite3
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


@contextmanager
def opened_for_reading(as_usual: Callable[[], Home]) -> Iterator[Home]:
    """Open the home `as_usual`, or for reading only if its disk is full or read-only."""
    config_file, home = ConfigFile(home_folder()), None
    config = config_file.current()
    path = config_file.resolve(config.database_path)
    if not path.exists():
        home = as_usual()
    elif not read_only.is_unwritable(path.parent):
        # As under a quota, or with too little room for an upgrade.
        with suppress(Unwritable, OSError):
            home = as_usual()
    if home:
        with closing(home):
            yield home
    else:
        with opening.opened_read_only(path, config.timezone or machine_zone()) as db:
            yield Home.around(config_file, db, system_clock)
