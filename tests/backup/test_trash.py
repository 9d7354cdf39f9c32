import hashlib

import pytest

from diary.access.caller import CODING, OWNER
from diary.errors import Refused
from diary.transfer import trash
from tests.backup.support import attach, snapshot, sql, texts
from tests.support import in_process, on_disk, over_stdio, recall, recall_json

# FTS5 stores a word without the start that it shares with the one before, so these are sought by their ends.
MARKS = [b"xylophonq", b"zeppelinq", b"quagmirq", b"jackdawq", b"vortexq"]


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
        trash.empty(session.home, OWNER)
        assert b"ophonq" not in on_disk(original)


def test_a_forgotten_memory_goes_with_its_history(diary, folder):
    diary.call("memory", content="The xylophonq service listens on port 8123.", tags="zeppelinq")
    diary.call("memory", action="update", id=1, content="The quagmirq service listens on port 8123.")
    diary.call("memory", action="forget", id=1)
    assert all(mark[3:] in on_disk(folder) for mark in MARKS[:3])
    assert trash.empty(diary.home, OWNER).memories == 1
    left = on_disk(folder)
    assert [mark for mark in MARKS if mark[3:] in left] == []


def test_a_dry_run_erases_nothing_and_backups_are_said_to_keep_the_text(diary, folder):
    diary.call("diary", action="delete", id=diary.write("xylophonq"))
    saved = snapshot(diary.home)
    told = recall("trash", "empty", "--dry-run").stdout
    assert "Would erase 1 entry." in told and "still be in 1 backup" in told
    assert texts(folder / "recall.db") == texts(saved) == ["xylophonq"]


def test_more_than_one_batch_goes_and_no_id_is_used_again(diary, monkeypatch):
    monkeypatch.setattr(trash, "BATCH", 2)
    for number in range(5):
        diary.call("diary", action="delete", id=diary.write(f"entry {number}"))
    with pytest.raises(Refused):
        trash.empty(diary.home, CODING)
    assert trash.empty(diary.home, OWNER).entries == 5
    assert diary.write("next") == 6
