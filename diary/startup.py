"""How every door opens the diary."""

from pathlib import Path

from diary.clock import Clock, system_clock
from diary.config import home_folder
from diary.home import Home
from diary.memory import record
from diary.overview import indexing
from diary.store import settings
from diary.store.turns import Progress


def open_home(folder: Path | None = None, clock: Clock = system_clock, progress: Progress | None = None) -> Home:
    """Migrated, and searchable by keyword."""
    home = Home.open(folder or home_folder(), clock, indexing.refill)
    if indexing.needed(home):
        if progress:
            progress("Indexing words", indexing.total(home), indexing.fill(home))
        else:
            sum(indexing.fill(home))
    if settings.get(home.db, record.RECHECK_DUE):
        # It needs the word lists, which a command otherwise starts without.
        from diary.memory.upkeep import captured

        captured.recheck(home)
    return home
