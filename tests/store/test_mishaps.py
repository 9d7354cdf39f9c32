"""What a kill leaves behind is cleared away, and a refusal by the disk names its cause and the next step."""

import errno
import io
import os
import shutil
from contextlib import closing
from types import SimpleNamespace

import pytest

from diary.access.caller import OWNER
from diary.backup import bundle, purge
from diary.backup.snapshot import staging_of
from diary.errors import ModelError, StoreError, of_system
from diary.exports import destination
from diary.journal import attachments
from diary.search import model_files, service
from diary.startup import open_home
from diary.store import database, opening, sqlite3
from tests.backup.support import attach, restore, snapshot, spoil, texts
from tests.support import configure, eventually
from tests.support.http import serving
from tests.support.web import signed_in, words


class Killed(BaseException):
    pass


def killed_at(monkeypatch, name, work):
    """Ends the work at the call of `name`, and lets none of its clean-up remove a file."""

    def die(*_arguments, **_options):
        for remover in ("os.unlink", "shutil.rmtree"):
            patch.setattr(remover, lambda *_, **__: None)
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(name, die)
        work()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_killed_upgrades_leave_one_copy(original, monkeypatch):
    for name in ("diary.store.copying.damage", "alembic.command.upgrade", "alembic.command.upgrade"):
        killed_at(monkeypatch, name, lambda: open_home(original))
    open_home(original).close()
    assert [name[:15] + name[-3:] for name in names(original / "backups")] == ["recall-original.db"]


def test_a_first_start_that_is_killed_leaves_no_empty_file(folder, monkeypatch):
    killed_at(monkeypatch, "diary.store.opening._set_modes", lambda: open_home(folder))
    assert opening.identify(folder / "recall.db") == opening.EMPTY


def test_the_next_bundle_clears_away_a_killed_bundle_and_restore(diary, tmp_path, monkeypatch):
    (out := tmp_path / "out").mkdir()
    killed_at(monkeypatch, "zipfile.ZipFile.testzip", lambda: bundle.pack(diary.home, OWNER, out))
    assert (staging := staging_of(diary.home.db.path)).exists()
    assert len(names(out)) == 1
    bundle.pack(diary.home, OWNER, out / "a.zip")
    assert names(out) == ["a.zip"] and not staging.exists()


def test_the_next_restore_clears_away_a_killed_one(diary, folder):
    saved = snapshot(diary.home)
    (unfinished := folder / "backups/recall-replaced-20260301-120000.db.partial").write_text("private")
    restore(folder, saved)
    assert not unfinished.exists()


def test_the_next_attachment_clears_away_a_killed_one(diary, folder, monkeypatch):
    killed_at(monkeypatch, "os.fsync", lambda: attachments.keep(diary.home, io.BytesIO(b"long photo")))
    sha256, size = attachments.keep(diary.home, io.BytesIO(b"photo"))
    assert (names(folder / "attachments"), size) == ([sha256], 5)


def test_the_next_emptying_of_the_trash_removes_the_files_that_a_killed_one_left(diary, folder, monkeypatch):
    kept, doomed = diary.write("walnut"), diary.write("pear")
    shared = attach(diary.home, kept, b"ours")
    for data in (b"ours", b"mine"):
        attach(diary.home, doomed, data, data.decode())
    diary.call("diary", action="delete", id=doomed)
    killed_at(monkeypatch, "diary.journal.attachments.in_use", lambda: purge.empty_trash(diary.home, OWNER))
    assert (texts(folder / "recall.db"), len(names(folder / "attachments"))) == (["walnut"], 2)
    purge.empty_trash(diary.home, OWNER)
    assert names(folder / "attachments") == [shared.name]


@pytest.mark.parametrize("trace", ["recall.db-wal", "recall.db-shm", "recall.db.backup.stamp", "attachments"])
def test_a_home_that_held_a_diary_is_no_first_run(folder, trace):
    file = folder / trace / ("a" * 64 if trace == "attachments" else "")
    file.parent.mkdir(parents=True)
    file.write_bytes(b"left over" * 10)
    with pytest.raises(StoreError, match=f"there was a diary here.*move away {folder / trace}.$"):
        open_home(folder)
    assert names(folder) == [trace]


def test_a_diary_that_another_process_begins_meanwhile_is_no_lost_one(folder, empty_database, monkeypatch):
    def begun_elsewhere(_backups):
        shutil.copy(empty_database, folder)
        for name in ("recall.db-wal", "recall.db.backup.stamp"):
            (folder / name).touch()

    configure(folder, timezone="UTC")
    monkeypatch.setattr("diary.store.snapshots.listed", begun_elsewhere)
    open_home(folder).close()
    assert texts(folder / "recall.db") == []


def test_a_killed_export_can_be_repeated_into_the_same_folder(tmp_path, monkeypatch):
    def export():
        with destination.opened(out, single=False) as files, files.create("day.md") as file:
            file.write(b"private")

    (out := tmp_path / "out").mkdir()
    killed_at(monkeypatch, "pathlib.Path.rename", export)
    export()
    assert names(out) == ["day.md"]


@pytest.mark.parametrize(("number", "step"), [(errno.ENOSPC, "Free some space"), (errno.EROFS, "writable")])
def test_the_systems_refusal_names_the_next_step(number, step):
    assert step in of_system(OSError(number, os.strerror(number), "recall.db"))


def test_sqlites_vague_words_are_traced_to_the_disk(tmp_path, monkeypatch):
    def told():
        with pytest.raises(StoreError) as raised, database.Database(tmp_path / "none.db", "").read():
            pass
        return str(raised.value)

    assert "Check that it exists" in told()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    assert "The disk is full" in told()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert "read-only" in told()


@pytest.mark.parametrize(
    ("harm", "told"), [("full", "The disk is full"), ("read-only", "writable"), ("junk", "is not a database")]
)
def test_a_copy_that_fails_names_its_cause(tmp_path, harm, told):
    old, new = tmp_path / "old.db", tmp_path / "new.db"
    new.touch()
    with (
        closing(sqlite3.connect(old)) as source,
        closing(sqlite3.connect(f"{new.as_uri()}?mode={'ro' if harm == 'read-only' else 'rw'}", uri=True)) as target,
    ):
        source.execute("CREATE TABLE filler AS SELECT zeroblob(100000)")
        if harm == "full":
            target.execute("PRAGMA max_page_count=2")
        if harm == "junk":
            old.write_bytes(b"junk" * 5000)
        with pytest.raises(StoreError, match=told), database.explained(old):
            source.backup(target)


def test_a_page_tells_the_owner_the_cause_and_gives_the_text_back(folder, diary):
    snapshot(diary.home)
    with serving(folder) as site, signed_in(site) as reader:
        spoil(folder / "recall.db", "entry_tags")
        said = words(reader.submit("/day/today/write", content="walnut", tags="nut").text)
    assert "recall repair" in said and "walnut" in said


def test_a_model_whose_weights_are_garbled_is_not_used(folder, diary, model_folder, tmp_path):
    with (shutil.copytree(model_folder, tmp_path / "model") / "onnx/model_quantized.onnx").open("r+b") as file:
        file.seek(12_000_000)
        file.write(bytes(4096))
    configure(folder, modelPath=str(tmp_path / "model"))
    with pytest.raises(ModelError, match="is damaged"):
        diary.home.search.require_model()


def test_a_server_warns_once_each_time_that_it_is_without_the_model(diary, monkeypatch, caplog):
    def fail(*_):
        raise ModelError(f"{len(there)} looks are left")

    there = [False, False, False, True, False, False, False]
    monkeypatch.setattr(diary.home.search, "has_model_files", lambda: there.pop() if there else True)
    monkeypatch.setattr(model_files, "download", fail)
    monkeypatch.setattr(service, "POLL_SECONDS", 0)
    diary.home.search.start()
    diary.write("walnut")
    eventually(lambda: not there)
    assert caplog.messages == [f"Search is reduced for now: {left} looks are left." for left in (6, 2)]
