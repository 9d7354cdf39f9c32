"""Earlier versions share their text, and each comes back exactly, or says that it cannot."""

import json
import random
import shutil
from datetime import date

import pytest

from benchmarks.stress import audit
from diary.access.caller import CODING, OWNER
from diary.backup import bundle, merge, purge
from diary.backup.repair import repair_database
from diary.config import ConfigFile
from diary.exports.export import write_export
from diary.journal import calendar, entries, retagging
from diary.startup import open_home
from diary.store.splices import LOST
from tests.backup.support import restore, snapshot, spoil, sql
from tests.support import in_process, on_disk
from tests.support.importing import command, imported

DAY = date(2026, 3, 5)
STORED = """
SELECT (SELECT total(length(content)) FROM entry_revisions) + (SELECT total(length(text)) FROM day_notes),
    page_size * (page_count - freelist_count) FROM pragma_page_size, pragma_page_count, pragma_freelist_count
"""


def prose(paragraphs):
    rng = random.Random(paragraphs)
    return "\n\n".join(" ".join(f"w{rng.randrange(900)}" for _ in range(70)) + f" ({n})." for n in range(paragraphs))


def plan(home, text, caller=OWNER, **options):
    return calendar.put(home, caller, "plan", DAY, text, **options).note


def of_entry(home, caller=OWNER):
    return [each.content for each in entries.history(home, caller, 1)]


def of_plan(home, caller=OWNER):
    return [each.content for each in reversed(calendar.history(home, caller, DAY, None))]


def growth(folder, edit, times):
    """Of the versions' text, and of the file's pages that are in use."""
    (before,) = sql(folder / "recall.db", STORED)
    for number in times:
        edit(number)
    return [now - then for now, then in zip(sql(folder / "recall.db", STORED)[0], before, strict=True)]


@pytest.mark.parametrize(
    "edit",
    [
        lambda home, n: entries.update(home, OWNER, 1, tags=f"tag{n + 1}"),
        lambda home, n: retagging.retag(home, OWNER, f"tag{n}", f"tag{n + 1}"),
        lambda home, n: entries.update(home, OWNER, 1, date=f"{2000 + n}-01-01"),
        lambda home, n: entries.update(home, OWNER, 1, restricted=bool(n % 2)),
        lambda home, n: entries.append(home, OWNER, 1, f"Line {n}."),
        lambda home, n: entries.substitute(home, OWNER, 1, f"({n * 20})", "(changed)"),
    ],
    ids="tags retag date readers append replace".split(),
)
def test_ten_small_edits_of_a_long_entry_take_less_room_than_its_text(folder, diary, edit):
    diary.write(text := prose(300), tags="tag0")
    edit(diary.home, 0)
    words, pages = growth(folder, lambda n: edit(diary.home, n), range(1, 11))
    assert (len(of_entry(diary.home)), words < 200, pages < len(text)) == (12, True, True)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["plan", "summary"])
def test_appends_to_a_note_take_room_in_step_with_their_number(folder, diary, kind):
    def append(n):
        calendar.put(diary.home, OWNER, kind, DAY, f"Item {n}: " + prose(1)[n : n + 50].strip(), append=True)

    words, pages = growth(folder, append, range(200))
    assert words < 5 * len(of_plan(diary.home)[-1])
    assert pages < 200 * 2000


def edited(rng, text):
    """A change at one place, in letters that make a start and an end hard to tell apart."""
    at = rng.choice([0, len(text), rng.randrange(len(text))])
    new = "".join(rng.choices("aaab \n\0ž🌰", k=rng.choice([0, 1, 5, 300, 900])))
    return text[:at] + new + text[at + rng.choice([0, 0, 1, 40, len(text) // 2]) :] + "b" * (rng.random() < 0.1) or "a"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_every_version_of_random_edits_comes_back_by_every_way(folder, clock, diary, tmp_path, monkeypatch, seed):
    rng, home = random.Random(seed), diary.home
    texts, plans = ["a" * 1500], ["ab" * 700]
    diary.write(texts[0])
    plan(home, plans[0])
    for step in range(60):
        clock.advance(minutes=rng.choice([0, 20]))
        text, line, back = "T" + edited(rng, texts[-1])[1:], f"line {step}", rng.randrange(len(texts))
        edit, expected = rng.choice(
            [
                (lambda: entries.update(home, OWNER, 1, content=text, tags=f"t{step}"), text),  # noqa: B023
                (lambda: entries.update(home, OWNER, 1, tags=f"t{step}"), texts[-1]),  # noqa: B023
                (lambda: entries.append(home, OWNER, 1, line), f"{texts[-1]}\n\n{line}"),  # noqa: B023
                (lambda: entries.revert(home, OWNER, 1, back + 1), texts[back]),  # noqa: B023
            ]
        )
        texts += [expected] * edit().changed
        if rng.random() < 0.5:
            plan(home, line, append=True)
            plans.append(f"{plans[-1]}\n{line}")
        elif (text := "P" + edited(rng, plans[-1])[1:]) != plans[-1]:
            plans.append(plan(home, text).content)
    for table in ("entry_revisions", "day_notes"):
        assert sql(folder / "recall.db", f"SELECT count(base_id) > 20 FROM {table}") == [(1,)]
    assert (of_entry(home), of_plan(home), audit.problems(folder / "recall.db")) == (texts, plans, [])

    write_export(home, OWNER, export := tmp_path / "all.jsonl", None, None)
    lines = [*map(json.loads, export.read_bytes().splitlines())]
    assert [line.get("content") or line["text"] for line in lines[1:]] == texts + plans
    imported(export)
    bundle.pack(home, OWNER, packed := tmp_path / "all.zip")
    restore(folder, packed)
    assert (of_entry(home), of_plan(home)) == (texts, plans)

    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "other"))
    imported(export)
    with in_process(tmp_path / "other") as other:
        assert (of_entry(other.home), of_plan(other.home)) == (texts, plans)
    assert sql(tmp_path / "other/recall.db", STORED)[0][0] < sum(map(len, texts + plans)) / 2

    with in_process(tmp_path / "third") as third:
        third.home.db.incoming.mkdir()
        shutil.copy(snapshot(home), third.home.db.incoming / "theirs.db")
        merge.merge_incoming(third.home)
        assert (of_entry(third.home), of_plan(third.home)) == (texts, plans)


def test_a_lesser_caller_gets_no_word_of_a_hidden_base(guarded):
    home, text = guarded.home, prose(3)
    entries.write(home, OWNER, f"{text} walnut", source="cli", restricted=False)
    plan(home, f"{text} walnut", restricted=False)
    entries.update(home, OWNER, 1, content=f"{text} pear")
    plan(home, f"{text} pear")
    entries.append(home, OWNER, 1, "plum")
    plan(home, "plum", append=True)
    assert of_entry(home, CODING) == [f"{text} pear", f"{text} pear\n\nplum"]
    assert of_plan(home, CODING) == [f"{text} pear", f"{text} pear\nplum"]


def test_erasing_a_base_leaves_none_of_its_words_and_breaks_no_version(folder, diary, clock):
    home, text = diary.home, prose(12)
    plan(home, f"{text} walnutshell")
    calendar.clear(home, OWNER, "plan", DAY, None, None)
    clock.advance(hours=1)
    kept = [plan(home, text).content, *(plan(home, line, append=True).content for line in ("pear", "plum"))]
    assert sql(folder / "recall.db", "SELECT base_id FROM day_notes") == [(None,), (1,), (2,), (None,)]
    purge.empty_trash(home, OWNER)
    assert of_plan(home) == kept
    assert b"walnutshell" not in on_disk(folder)


def test_undoing_an_import_breaks_no_version_written_since(folder, diary, tmp_path):
    with in_process(tmp_path / "other") as other:
        plan(other.home, prose(3))
        write_export(other.home, OWNER, tmp_path / "plan.jsonl", None, None)
    imported(tmp_path / "plan.jsonl")
    kept = [plan(diary.home, line, append=True).content for line in ("pear", "plum")]
    command("import", "--undo", "last")
    assert of_plan(diary.home) == kept


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM entry_revisions WHERE id = 1",
        "UPDATE entry_revisions SET content = 'X' || substr(content, 2) WHERE id = 1",
        "UPDATE entry_revisions SET head = head - 1 WHERE id = 2",
        "UPDATE entry_revisions SET head = 'x' WHERE id = 2",
        "UPDATE entry_revisions SET base_id = 2 WHERE id = 2",
        "UPDATE entry_revisions SET base_id = NULL WHERE id = 2",
    ],
)
def test_a_version_that_damage_has_reached_says_so(folder, diary, clock, damage):
    diary.write(text := prose(3))
    for line in ("pear", "plum"):
        entries.append(diary.home, OWNER, 1, line)
    sql(folder / "recall.db", damage)
    entries.append(diary.home, OWNER, 1, "quince")
    marked, *later = of_entry(diary.home)[-3:]
    assert (marked.split("\n")[0], marked.split()[-1]) == (LOST, "pear")
    assert later == [f"{text}\n\npear\n\nplum", f"{text}\n\npear\n\nplum\n\nquince"]


def test_a_repair_takes_lost_bases_from_the_backup_and_counts_what_is_incomplete(folder, clock, migrated):
    with in_process(folder, clock) as diary:
        diary.write(prose(3))
        plan(diary.home, prose(3))
        for line in ("pear", "plum", "quince", "sloe"):
            entries.append(diary.home, OWNER, 1, line)
            plan(diary.home, line, append=True)
            if line == "plum":
                snapshot(diary.home)
        texts, plans = of_entry(diary.home), of_plan(diary.home)
    # Wiped sectors: the backup has the first rows, and the entry's third revision is newer than it.
    wiped = "CAST(zeroblob(40) AS TEXT)"
    sql(folder / "recall.db", f"UPDATE day_notes SET text = {wiped} WHERE id = 1")
    sql(folder / "recall.db", f"UPDATE entry_revisions SET content = {wiped} WHERE id IN (1, 3)")
    spoil(folder / "recall.db", "entry_tags")
    notes = repair_database(ConfigFile(folder), OWNER, clock(), open_home).restored.notes
    assert "Incomplete, and marked so in the history: 2 earlier versions." in notes
    with in_process(folder, clock) as diary:
        found = [LOST if text.startswith(LOST) else text for text in of_entry(diary.home)]
        assert (found, of_plan(diary.home)) == ([*texts[:2], LOST, LOST, texts[4]], plans)
