"""An edit of a long document changes only the passages that differ, and leaves the index as a new one would be."""

import random
from datetime import date

from benchmarks.stress import audit
from diary.access.caller import OWNER
from diary.journal import calendar, entries
from tests.backup.support import sql
from tests.support import in_process

PARAGRAPHS = [f"Walk {n} went along the river. " + "The water was high and the path was wet. " * 7 for n in range(24)]
INDEXED = """
SELECT kind, ref, sizes, languages, start, stop, text, words FROM search_documents d
JOIN search_passages p ON p.id >= first AND p.id < first + length(sizes) JOIN search_terms t ON t.rowid = p.id
WHERE ref = ? ORDER BY p.id
"""


def test_another_server_finds_the_new_words_and_tags_and_not_the_old(folder, clock, diary):
    diary.write("\n\n".join([*PARAGRAPHS[:9], "A heron stood there.", *PARAGRAPHS[9:]]), tags="autumn")
    diary.write("Soup.")
    with in_process(folder, clock) as other:
        assert [other.find(word) for word in ("heron", "otter", "autumn", "winter")] == [[1], [], [1], []]
        diary.call("diary", action="replace", id=1, find="A heron", content="One big otter")
        diary.call("diary", action="update", id=1, tags="winter")
        assert [other.find(word) for word in ("heron", "otter", "autumn", "winter")] == [[], [1], [], [1]]
    assert sql(folder / "recall.db", "SELECT first FROM search_documents WHERE ref = 1") == [(1,)]


def test_random_edits_leave_what_writing_the_text_anew_would(folder, diary):
    rng, parts, database = random.Random(25), PARAGRAPHS[:16], folder / "recall.db"
    diary.write("\n\n".join(parts))
    for step in range(40):
        at = rng.choice([0, len(parts), rng.randrange(len(parts))])
        parts[at : at + rng.randrange(3)] = rng.sample([*PARAGRAPHS, "Šli jsme podél řeky.", f"Step {step}."], 2)
        del parts[rng.randrange(12, 40) :]
        entries.update(diary.home, OWNER, 1, content="\n\n".join(parts), tags=f"tag{step // 3}")
        if step % 4 == 0:
            anew = diary.write("\n\n".join(parts))
            assert [row[2:] for row in sql(database, INDEXED, 1)] == [row[2:] for row in sql(database, INDEXED, anew)]
            assert audit.problems(database) == []


def test_a_tag_edit_and_an_append_to_a_plan_keep_the_vectors(folder, with_model, diary):
    database, vectors = folder / "recall.db", "SELECT rowid, digest FROM search_vectors"
    diary.write("\n\n".join(PARAGRAPHS[:10]))
    calendar.put(diary.home, OWNER, "plan", date(2026, 3, 5), "\n\n".join(PARAGRAPHS[10:20]))
    list(diary.home.search.build())
    sql(database, "UPDATE search_vectors SET rowid = rowid + 1000")
    before = set(sql(database, vectors))
    entries.update(diary.home, OWNER, 1, tags="winter")
    calendar.put(diary.home, OWNER, "plan", date(2026, 3, 5), "Buy walnuts.", append=True)
    list(diary.home.search.build())
    assert "Buy walnuts." in diary.query("walnuts")
    assert len(before) >= 20
    assert len(before - set(sql(database, vectors))) <= 1
    assert audit.problems(database, vectors=True) == []
