"""Someone empties or drops the index's tables, under a running server or between two starts."""

from contextlib import closing

import pytest

from benchmarks.stress import audit
from diary.overview import indexing
from diary.search import index
from diary.startup import open_home
from diary.store import copying, snapshots, sqlite3

TABLES = "partitions documents passages vectors terms terms_data terms_config terms_content".split()
RUINS = [
    *(f"DELETE FROM search_{name}" for name in TABLES),
    *(f"DROP TABLE search_{name}" for name in (*TABLES, "words", "terms_idx")),
    ";".join(f"DELETE FROM search_{name}" for name in TABLES[:5]),
    ";".join(f"DELETE FROM search_{name}" for name in TABLES),
]


def ruin(folder, script):
    with closing(sqlite3.connect(folder / "recall.db")) as db:
        db.executescript(script)


def test_writing_goes_on_and_the_next_search_finds_everything(folder, with_model, diary):
    written = [diary.write("A walnut fell.")]
    for script in RUINS:
        ruin(folder, script)
        written.append(diary.write(f"Walnut number {len(written)}."))
        assert sorted(diary.find("walnut", limit=50)) == written, script
        sum(diary.home.search.build())
        assert audit.problems(folder / "recall.db", vectors=True) == [], script


def test_the_next_start_builds_it_again(folder, diary):
    diary.write("A walnut fell.")
    for script in RUINS:
        ruin(folder, script)
        open_home(folder).close()
        assert audit.problems(folder / "recall.db") == [], script


def test_single_missing_rows_are_found_and_mended(folder, with_model, diary):
    diary.write("A walnut fell.")
    diary.write("A pear ripened.", restricted=False)
    for name in TABLES[:5]:
        assert not indexing.has_gaps(diary.home)
        ruin(folder, f"DELETE FROM search_{name} WHERE rowid = 1")
        assert indexing.has_gaps(diary.home) and audit.problems(folder / "recall.db"), name
        sum(indexing.fill(diary.home)), sum(diary.home.search.build())
        assert audit.problems(folder / "recall.db", vectors=True) == []
    ruin(folder, "DELETE FROM search_vectors WHERE rowid = 1")
    assert diary.find("walnut or pear")


@pytest.mark.usefixtures("with_model")
def test_a_search_says_so_while_the_index_is_half_built(diary):
    diary.write("A walnut fell.")
    with diary.home.db.write() as conn:
        index.reset(conn)
    assert "incomplete index" in diary.query("walnut")


@pytest.mark.parametrize("script", ["DROP TABLE search_terms_config", "UPDATE search_terms_data SET block = x'ff'"])
def test_a_broken_index_does_not_stop_a_backup(folder, diary, script):
    diary.write("A walnut fell.")
    ruin(folder, script)
    assert copying.damage(snapshots.take(folder / "recall.db", folder / "backups", diary.home.clock())) is None
