"""Damaged databases, logs and bundles, given to what restores, repairs or upgrades them."""

import json
import re
import zipfile
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from hypothesis import strategies as st

from diary.access.caller import OWNER
from diary.backup import bundle
from diary.backup.repair import repair_database
from diary.backup.restore import restore_backup
from diary.config import ConfigFile
from diary.errors import RecallError
from diary.startup import open_home
from diary.store import copying, sqlite3, wal
from tests.fuzz import samples
from tests.fuzz.feeding import Target
from tests.fuzz.inputs import FRACTIONS, MARKS, MOMENTS, WHOLE_NUMBERS, Json, damaged, damaged_bytes
from tests.fuzz.readers import zipped

ORIGINAL = Path(__file__).parent.parent / "fixtures/original/recall.db"
PAGE, FRAME_HEADER, COMMITS = 4096, 24, 6
# None that names a file or an address, since a restore puts them in force.
_SETTINGS = ("tierHotDays", "tools", "timezone", "guardianSecretHash", "Scopes", "location", "rohlikSpendingCap")
_CELLS = st.one_of(
    st.sampled_from([None, b"", b"\xff", "[]", "{}", "[1]", '{"a": null}']),
    st.sampled_from([*MOMENTS, *(mark for mark in MARKS if mark.encode(errors="ignore").decode() == mark)]),
    st.sampled_from([*FRACTIONS, *(number for number in WHOLE_NUMBERS if number < 2**63)]),
)


@st.composite
def harms(draw, data):
    """A place among the bytes in use, often in a header, and what a failing disk does there. None cuts the file off."""
    chance = draw(st.randoms(use_true_random=True))
    start = chance.choice([0, chance.randrange(0, len(data), PAGE)])
    used = [found.start() for found in re.finditer(rb"[^\0]", data)]
    at = chance.choice([min(start + chance.randrange(100), len(data) - 1), *chance.choices(used, k=3)])
    flips = [bytes([data[at] ^ 1 << bit]) for bit in (0, 3, 6, 7)]
    return at, chance.choice((*flips, b"\0", b"\xff" * 8, bytes(512), None))


def harmed(data, harm):
    at, new = harm
    return data[:at] if new is None else (data[:at] + new + data[at + len(new) :])[: len(data)]


@contextmanager
def _unchanged_if_refused(folder):
    def state():
        files = [folder / "recall.db", folder / "config.json", *folder.glob("attachments/*"), *folder.glob("backups/*")]
        return {path: path.read_bytes() for path in files if path.is_file()}

    before = state()
    try:
        yield
    except RecallError as error:
        assert state() == before, f"It changed the diary, and then said: {error}"
        raise


def backups(bench):
    bench.fill()
    whole = bundle.pack(bench.home, OWNER, bench.folder.parent / "whole.zip").path
    with zipfile.ZipFile(whole) as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    database = packed[bundle.DATABASE]
    home_files = {name: content for name, content in packed.items() if name != bundle.MANIFEST}
    opener = partial(open_home, clock=bench.clock)

    def restore(data):
        """Over a diary of its own each time, which must open afterwards."""
        folder = bench.files(home_files | {"given": data})
        with _unchanged_if_refused(folder):
            restore_backup(ConfigFile(folder), OWNER, folder / "given", bench.clock(), opener)
            opener(folder).close()

    def repair(harm):
        backup = {"backups/recall-20260301-120000.db": database}
        folder = bench.files(home_files | backup | {bundle.DATABASE: harmed(database, harm)})
        with _unchanged_if_refused(folder):
            repair_database(ConfigFile(folder), OWNER, bench.clock(), opener)
            assert not copying.damage(folder / bundle.DATABASE)
            opener(folder).close()

    small = {
        bundle.MANIFEST: Json(json.loads(packed[bundle.MANIFEST])),
        bundle.CONFIG: Json({key: samples.CONFIG[key] for key in _SETTINGS}),
        bundle.PROMPT: samples.MARKDOWN,
    }
    changes = st.one_of(st.tuples(st.just(name), damaged(sample)) for name, sample in small.items())
    yield Target("restore of a backup", harms(database), lambda harm: restore(harmed(database, harm)), 1)
    yield Target("restore of a damaged zip", damaged_bytes(whole.read_bytes()), restore, 1)
    yield Target("restore of a bundle", changes, lambda change: restore(zipped(packed | dict([change]))), 1)
    yield Target("repair", harms(database), repair, 1)
    yield _upgrade(bench, opener)
    yield _log(bench)


def _upgrade(bench, opener):
    """The original had no types on its columns, and people edited its file."""
    data = ORIGINAL.read_bytes()
    with closing(sqlite3.connect(bench.files({"a.db": data}) / "a.db")) as conn:
        columns = conn.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
            " WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND t.name NOT LIKE '%fts%' AND NOT c.pk"
        ).fetchall()

    def upgrade(cells):
        folder = bench.files({"recall.db": data})
        with closing(sqlite3.connect(folder / "recall.db")) as conn, conn:
            for (table, column), value in cells:
                conn.execute(f"UPDATE OR IGNORE [{table}] SET [{column}] = ?", (value,))
        opener(folder).close()

    cells = st.lists(st.tuples(st.sampled_from(columns), _CELLS), min_size=3, max_size=8)
    return Target("upgrade of the original", cells, upgrade, 1)


def _log(bench):
    path = bench.files({"a.db": ""}) / "a.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as conn:
        conn.executescript("PRAGMA journal_mode=WAL; CREATE TABLE a(text); PRAGMA wal_checkpoint(TRUNCATE)")
        ends = []
        for number in range(COMMITS):
            conn.execute("INSERT INTO a VALUES (?)", (str(number) * 3000,))
            ends.append(wal.path_of(path).stat().st_size)
        database, log = path.read_bytes(), wal.path_of(path).read_bytes()

    def check(harm):
        """Whatever makes SQLite drop more than the last transaction is found."""
        at, new = harm
        # Without the header that ends the one before it, or with harm across their border, the two look like one.
        end = at + len(new or b"")
        unnoticed = 1 + (at < ends[-2] - PAGE < end + FRAME_HEADER or at < ends[-2] < end)
        folder = bench.files({"a.db": database, "a.db-wal": harmed(log, harm)})
        wal.reseal(folder / "a.db", folder / "b.db")
        if wal.state(folder / "a.db") == "sound" and new is not None:
            with closing(sqlite3.connect(folder / "a.db")) as conn:
                assert conn.execute("SELECT count(*) FROM a").fetchone()[0] >= COMMITS - unnoticed

    frames = st.integers(0, len(log) // PAGE - 1).flatmap(
        lambda number: st.integers(0, 55).map(lambda at: number * (PAGE + FRAME_HEADER) + at)
    )
    in_headers = st.tuples(frames, st.sampled_from([b"\0", b"\1", b"\xff" * 4, bytes(32)]))
    return Target("the write-ahead log", in_headers | harms(log), check, 15, ())
