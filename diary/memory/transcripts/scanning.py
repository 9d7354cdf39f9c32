"""A pass over the transcripts. One that finds nothing new opens no transcript, and loads no parser."""

from collections import Counter

from sqlalchemy import select

from diary.home import Home
from diary.memory.transcripts import consent, files, harvest
from diary.memory.transcripts.indexer import Pass
from diary.store.transcript_tables import transcript_files
from diary.store.turns import Progress


def wanted(home: Home) -> bool:
    return bool(consent.folders(home.db)) and not home.config.remote and home.config.offers("memory")


def scan(home: Home, progress: Progress = lambda _title, _size, steps: sum(steps), wait: float = -1) -> Counter[str]:
    """Counts the files read, the new messages and review items, the broken lines and the unreadable sessions.

    Raises `Timeout` if another process is still at it after `wait` seconds.
    """
    counts = Counter[str]()
    if not wanted(home):
        return counts
    with home.db.lock(consent.LOCK).acquire(timeout=wait):
        with home.db.read() as conn:
            stamps = {path: stamp for path, stamp in conn.execute(select(*transcript_files.c["path", "stamp"]))}
        found = (file for folder in consent.folders(home.db) for file in files.under(folder))
        if changed := [file for file in found if stamps.get(file.key) != file.stamp]:
            reading = Pass(home, changed)
            progress("Reading transcripts", sum(file.size for file in changed), reading.run())
            counts = reading.counts
        counts["items"] = harvest.ended_sessions(home)
    return counts
