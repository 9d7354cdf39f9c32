"""The model's comings and goings, and an index that can always be built again."""

import shutil
import signal
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest

from diary.config import SMALL_MODEL
from diary.store import sqlite3
from tests.search.diaries import ENGLISH
from tests.standins.hub import hub
from tests.support import RECALL, configure, eventually, ids, in_process, jsonl, over_stdio, recall, recall_json

DENTIST = ENGLISH["dentist"]


def scalar(folder, sql):
    with closing(sqlite3.connect(folder / "recall.db")) as db, db:
        return (db.execute(sql).fetchone() or [None])[0]


@pytest.mark.slow
def test_the_server_works_while_the_model_downloads_and_fills_vectors_in_after(folder, model_folder, tmp_path):
    with hub(model_folder) as source, over_stdio(HF_TOKEN="my-token", **source.env) as server:
        id = server.write(DENTIST)
        eventually(lambda: source.requests)
        reply = server.query("molar")
        assert (ids(reply), "Search is reduced" in reply) == ([id], True)
        assert "Search is reduced" in server.call("diary_search", query="molar")
        assert server.find("tooth trouble") == []
        source.open.set()
        eventually(lambda: server.find("tooth trouble") == [id])
        assert "reduced" not in server.query("tooth trouble")
    assert "my-token" not in str(source.requests)
    assert [path.name for path in tmp_path.iterdir()] == ["recall"]


@pytest.mark.slow
def test_a_failed_download_is_tried_again(folder, model_folder, tmp_path):
    log = tmp_path / "server.log"
    with hub(model_folder) as source, over_stdio(log, **source.env) as server:
        source.down = True
        source.open.set()
        id = server.write(DENTIST)
        eventually(lambda: "could not be downloaded" in log.read_text())
        source.down = False
        eventually(lambda: server.find("tooth trouble") == [id])


def test_a_server_finds_by_meaning_what_another_process_wrote_changed_and_deleted(with_model, diary):
    with over_stdio() as other:
        assert other.find("tooth trouble") == []
        id = diary.write(DENTIST)
        assert other.find("tooth trouble") == [id]
        diary.call("diary", action="update", id=id, content=ENGLISH["car"])
        assert (other.find("tooth trouble"), other.find("vehicle breakdown")) == ([], [id])
        recall("reindex", "--rebuild")
        assert other.find("vehicle breakdown") == [id]
        diary.call("diary", action="delete", id=id)
        assert other.find("alternator") == []


def test_a_server_answers_a_write_before_it_is_embedded_and_any_other_process_after(with_model, diary, monkeypatch):
    search = diary.home.search
    diary.write(DENTIST)
    assert search.backlog() == 0
    monkeypatch.setattr(search, "_worker", SimpleNamespace(join=lambda seconds: None))
    diary.write(ENGLISH["car"])
    assert search.backlog() == 1


def test_overlapping_steps_embed_each_text_once(with_model, diary, monkeypatch):
    search, embedded = diary.home.search, []
    lines = [f"On walk {n} " + "we went along the river and over the hill. " * 3 for n in range(7)]
    with diary.home.db.lock("vectors"):
        for text in ("\n\n".join(lines), *lines[2:], "\n\n".join(lines[1:])):
            diary.write(text)
    packed = search.require_model().packed
    monkeypatch.setattr(search.require_model(), "packed", lambda text: embedded.append(text) or packed(text))
    monkeypatch.setattr("diary.search.backlog.STEP", 2)
    assert (sum(search.build(threads=2)), search.backlog()) == (18, 0)
    assert sorted(embedded) == [line.strip() for line in lines]


def test_a_corrupt_model_costs_no_write(folder, model_folder):
    place = shutil.copytree(model_folder, folder / "models/all-MiniLM-L6-v2")
    (place / "onnx/model_quantized.onnx").write_bytes(b"not a model")
    configure(folder, modelName=SMALL_MODEL)
    with in_process(folder) as diary:
        id = diary.write(DENTIST)
        reply = diary.query("molar")
    assert (ids(reply), "cannot be loaded" in reply) == ([id], True)
    assert "delete the folder" in recall("reindex", fails=True).stderr


@pytest.mark.slow
def test_an_import_is_searchable_at_once_and_indexing_resumes_after_a_kill(folder, model_folder, tmp_path):
    lines = [{"date": "2020-01-01", "content": f"Day {n} was number{n}."} for n in range(600)]
    recall("import", jsonl(tmp_path / "a.jsonl", [{"date": "2019-01-01", "content": DENTIST}, *lines]))
    assert recall_json("search", "number77")["results"][0]["content"] == "Day 77 was number77."

    configure(folder, modelPath=str(model_folder))
    with subprocess.Popen([RECALL, "reindex"]) as running:
        eventually(lambda: scalar(folder, "SELECT count(*) FROM search_vectors"))
        running.send_signal(signal.SIGKILL)
    done = scalar(folder, "SELECT count(*) FROM search_vectors")
    assert recall_json("reindex") == {"documents": 601, "passages_embedded": 601 - done}
    found = recall_json("search", "tooth trouble")
    assert (found["results"][0]["content"], found["reduced"]) == (DENTIST, None)


def test_a_deleted_index_is_built_again(folder):
    recall("write", DENTIST)
    scalar(folder, "DROP TABLE search_terms")
    with in_process(folder) as diary:
        assert diary.find("molar") == [1]


def test_replaced_text_leaves_the_index(folder, with_model, diary):
    id = diary.write(DENTIST)
    diary.call("diary", action="update", id=id, content="Nothing much.")
    tables = "search_passages", "search_vectors", "search_terms"
    assert [scalar(folder, f"SELECT count(*) FROM {table}") for table in tables] == [1, 1, 1]
