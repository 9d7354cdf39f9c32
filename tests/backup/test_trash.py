import hashlib

import pytest

from diary.access.caller import CODING, OWNER
from diary.backup import purge
from diary.errors import Refused
from diary.store import opening
from tests.backup.support import attach, snapshot, sql, texts
from tests.support import in_process, on_disk, over_stdio, recall, recall_json
from tests.support.importing import command

# FTS5 stores a word without the start that it shares with the one before, so these are sought by their ends.
MARKS = [b"xylophonq", b"zeppelinq", b"quagmirq", b"jackdawq", b"vortexq"]


@pytest.mark.slow
def test_no_trace_stays_in_the_file_or_its_log_while_a_server_runs(with_model, diary, folder):
    for number in range(20):
        diary.write(f"An ordinary day, number {number}, with a walnut.")
    doomed = diary.write(
        "The first draft, with a walnut and a xylophonq. " * 300, tags="zeppelinq", conversationId="vortexq"
    )
    diary.call("diary", action="update", id=doomed, content="The walnut and the quagmirq.")
    own, shared = attach(diary.home, doomed, b"my pixels", "jackdawq.jpg"), attach(diary.home, doomed, b"our pixels")
    attach(diary.home, 1, b"our pixels")
    for number in range(20):
        diary.write(f"A later day, number {number}.")
    sum(diary.home.search.build())
    digest = hashlib.sha256(b"The walnut and the quagmirq.").digest()[:16]
    ((vector,),) = sql(folder / "recall.db", "SELECT vector FROM search_vectors WHERE digest = ?", digest)
    sought = [*(mark[3:] for mark in MARKS), digest, vector[:48], b"my pixels", own.name.encode()]
    diary.call("diary", action="delete", id=doomed)

    with over_stdio() as server:
        assert server.find("quagmirq", trashed=True) == [doomed]
        before = on_disk(folder)
        assert all(trace in before for trace in sought)
        done = recall_json("trash", "empty")
        assert (done["entries"], done["attachments"]) == (1, 2)
        after = on_disk(folder)
        assert [trace for trace in sought if trace in after] == []
        assert server.find("quagmirq", trashed=True) == [] and len(server.find("walnot", limit=50)) >= 20
        assert "not found" in server.refusal("diary", action="restore", id=doomed)
    assert shared.exists() and len(texts(folder / "recall.db")) == 40
    sql(folder / "recall.db", "INSERT INTO search_terms (search_terms) VALUES ('integrity-check')")


def test_what_the_original_left_in_free_space_goes_too(original):
    sql(original / "recall.db", "UPDATE entries SET content = ? WHERE id = 1", "xylophonq " * 3000)
    with in_process(original) as session:
        session.call("diary", action="pin", id=1, pin=False, secret="sample-owner")
        session.call("diary", action="delete", id=1, secret="sample-owner")
        purge.empty_trash(session.home, OWNER)
        assert b"ophonq" not in on_disk(original)


def test_a_forgotten_memory_goes_with_its_history(diary, folder):
    diary.call("memory", content="The xylophonq service listens on port 8123.", tags="zeppelinq")
    diary.call("memory", action="update", id=1, content="The quagmirq service listens on port 8123.")
    diary.call("memory", action="forget", id=1)
    assert all(mark[3:] in on_disk(folder) for mark in MARKS[:3])
    assert purge.empty_trash(diary.home, OWNER)["memories"] == 1
    left = on_disk(folder)
    assert [mark for mark in MARKS if mark[3:] in left] == []


def test_a_dry_run_erases_nothing_and_backups_are_said_to_keep_the_text(diary, folder):
    diary.call("diary", action="delete", id=diary.write("xylophonq"))
    saved = snapshot(diary.home)
    told = recall("trash", "empty", "--dry-run").stdout
    assert "Would erase 1 entry." in told and "still be in 1 backup" in told
    assert texts(folder / "recall.db") == texts(saved) == ["xylophonq"]


def test_more_than_one_batch_goes_and_no_id_is_used_again(diary, monkeypatch):
    monkeypatch.setattr(purge, "BATCH", 2)
    for number in range(5):
        diary.call("diary", action="delete", id=diary.write(f"entry {number}"))
    with pytest.raises(Refused):
        purge.empty_trash(diary.home, CODING)
    assert purge.empty_trash(diary.home, OWNER)["entries"] == 5
    assert diary.write("next") == 6


def plan(diary, clock, content=None, **more):
    clock.advance(milliseconds=5)
    return diary.call("diary_day", **{"action": "plan"} | ({"content": content} if content else {}) | more)


def notes(folder):
    return [text for (text,) in sql(folder / "recall.db", "SELECT text FROM day_notes ORDER BY id")]


def test_a_cleared_plan_or_summary_goes_with_its_history(diary, folder, clock):
    plan(diary, clock, "xylophonq")
    plan(diary, clock, "zeppelinq")
    plan(diary, clock, "quagmirq", action="summarize")
    plan(diary, clock, clear=True)
    plan(diary, clock, clear=True, action="summarize")
    plan(diary, clock, "walnut")
    assert "holds 1 cleared plan, 1 cleared summary" in command("trash")
    assert "Erased 1 cleared plan, 1 cleared summary" in command("trash", "empty", "--yes")
    left = on_disk(folder)
    assert ([mark for mark in MARKS if mark[3:] in left], notes(folder)) == ([], ["walnut"])


def test_the_words_of_a_removed_health_log_go_too(diary, folder):
    diary.call("health", action="log_migraine", severity=5, notes="xylophonq", medication="zeppelinq")
    diary.call("health", action="log", metric="mood", value=3, notes="walnut")
    diary.call("health", action="remove", id=1)
    assert "Erased 1 removed health note" in command("trash", "empty", "--yes")
    left = on_disk(folder)
    assert [mark for mark in MARKS if mark[3:] in left] == []
    assert "walnut" in diary.call("health")
    assert "The trash is empty" in command("trash")


def test_the_history_of_a_plan_that_stands_or_only_changed_readers_stays(diary, folder, clock):
    plan(diary, clock, "first", restricted=False)
    plan(diary, clock, "second")
    plan(diary, clock, restricted=True)
    plan(diary, clock, restricted=False)
    plan(diary, clock, "xylophonq", restricted=True, append=True)
    before = notes(folder)
    assert "The trash is empty" in command("trash", "empty", "--yes") and notes(folder) == before
    plan(diary, clock, clear=True, restricted=True)
    command("trash", "empty", "--yes")
    assert notes(folder) == ["first", "second", "second", "second"]


def test_the_upgrade_tells_what_was_cleared_from_what_was_replaced(folder):
    folder.mkdir()
    opening.upgrade_copy(folder / "recall.db", "UTC", "0010")
    at = "2026-03-05T10:{}+00:00".format
    versions = [
        ("replaced, then cleared", at("00:00.000000"), at("01:00.000000")),
        ("cleared", at("01:00.002000"), at("02:00.000000")),
        ("replaced", at("03:00.000000"), at("04:00.000000")),
        ("live", at("04:00.002000"), None),
    ]
    add = "INSERT INTO day_notes (day, kind, restricted, text, saved_at, replaced_at) VALUES (?, 'plan', 0, ?, ?, ?)"
    for version in versions:
        sql(folder / "recall.db", add, "2026-03-05", *version)
    command("trash", "empty", "--yes")
    assert notes(folder) == ["replaced", "live"]
