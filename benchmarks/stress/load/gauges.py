"""Samples the servers and the WAL, and judges whether they level off: the last third against the middle third."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.stress.findings import Finding
from diary.store import sqlite3

# The index that a server holds: 100 bytes in arrays, and 4 in the list of each word and stem that was asked for.
BYTES_A_PASSAGE = 400
# The model's working memory, which a server takes when it first embeds a long passage, and so perhaps late.
LATE_BYTES = 8_000_000
# Each write has a new word. The caches of stems take 12 MB by 3,300 of those, about a whole run, and then no more.
WORD_CACHE_BYTES = 5_000_000
# Its size is a saw: a write empties it at 16 MiB, or failing that at 24 or 32.
WAL_TOOTH = 34 * 2**20
SPARE_HANDLES = 4


@dataclass(frozen=True)
class Process:
    memory: int
    threads: int
    descriptors: int


@dataclass(frozen=True)
class Sample:
    servers: dict[str, Process]
    passages: int
    wal: int
    wal_salt: bytes
    """SQLite changes it each time that it starts the WAL anew."""


def sample(pids: dict[str, int], database: Path) -> Sample:
    wal = Path(f"{database}-wal")
    with wal.open("rb") as file:
        salt = file.read(24)[16:]
    return Sample({name: _process(pid) for name, pid in pids.items()}, passages(database), wal.stat().st_size, salt)


def passages(database: Path) -> int:
    """With those that an edit has replaced, which keep their place in a server's arrays."""
    with closing(sqlite3.connect(database)) as db:
        return int(db.execute("SELECT total(seq) FROM sqlite_sequence WHERE name = 'search_passages'").fetchone()[0])


def connections(pid: int) -> int:
    """Its TCP sockets, other than one that listens."""
    links = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            links.add(str(descriptor.readlink()))
    rows = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]]
    return sum(f"socket:[{row[9]}]" in links and row[3] != "0A" for row in rows)


def levelling(samples: Sequence[Sample]) -> Iterator[Finding]:
    third = len(samples) // 3
    first, middle, last = samples[:third], samples[third : 2 * third], samples[2 * third :]
    names = list(last[0].servers)

    def of(part: Sequence[Sample], name: str, gauge: Callable[[Process], int]) -> list[int]:
        return [gauge(each.servers[name]) for each in part]

    added = median(each.passages for each in last) - median(each.passages for each in middle)
    for name in names:
        early, before, after = (median(of(part, name, lambda its: its.memory)) for part in (first, middle, last))
        allowed = before + added * BYTES_A_PASSAGE + LATE_BYTES + WORD_CACHE_BYTES
        measured = f"{early / 1e6:.0f}, {before / 1e6:.0f} and {after / 1e6:.0f} MB, of {allowed / 1e6:.0f} allowed"
        yield Finding(f"Memory of {name} levels off", measured, after <= allowed)
    for what, gauge in (("Threads", lambda its: its.threads), ("Open files", lambda its: its.descriptors)):
        pairs = {name: (max(of(middle, name, gauge)), median(of(last, name, gauge))) for name in names}
        measured = ", ".join(f"{peak} then {usual:.0f}" for peak, usual in pairs.values())
        holds = all(usual <= peak + SPARE_HANDLES for peak, usual in pairs.values())
        yield Finding(f"{what} level off", measured, holds)
    peaks = [max(each.wal for each in part) for part in (first, middle, last)]
    fresh = [len({each.wal_salt for each in part}) - 1 for part in (first, middle, last)]
    yield Finding(
        "The WAL levels off",
        f"at most {', '.join(f'{peak / 1e6:.1f}' for peak in peaks)} MB, begun anew {', '.join(map(str, fresh))} times",
        max(peaks) <= WAL_TOOTH,
    )


def _process(pid: int) -> Process:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    descriptors = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return Process(int(status["VmRSS"].split()[0]) * 1024, int(status["Threads"]), descriptors)
