import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic import command

from diary.access import activity, admission, keys, oauth, scopes, secrets
from diary.access.caller import OWNER as THE_OWNER
from diary.backup import purge
from diary.errors import BadInput, StoreError
from diary.startup import open_home
from diary.store import opening, snapshots, sqlite3
from tests.backup.support import attach, restore, snapshot, spoil, sql, texts
from tests.support import (
    FIXTURES,
    GUARDED,
    ORCHARD,
    configure,
    eventually,
    in_process,
    over_stdio,
    recall,
    recall_json,
)
from tests.support.http import OAUTH, over_http, serving


@pytest.mark.slow
def test_running_servers_lose_no_write_and_answer_from_the_restored_diary(folder, tmp_path, with_model):
    with over_stdio() as stdio, over_http(tmp_path / "log") as site, site.mcp() as http, ThreadPoolExecutor(2) as pool:
        walnut = stdio.write("Planted a walnut behind the barn")
        saved = recall_json("backup")["path"]
        stdio.call("diary", action="update", id=walnut, content="Sold the tractor")
        assert stdio.find("tractor") == http.find("tractor") == [walnut]
        acknowledged, stop = {}, threading.Event()

        def write(server, name):
            while not stop.wait(0.005):
                text = f"{name} {len(acknowledged)}"
                acknowledged[text] = server.write(text)

        writers = [pool.submit(write, *each) for each in ((stdio, "stdio"), (http, "http"))]
        report = recall_json("restore", saved)
        eventually(lambda: len(texts(folder / "recall.db")) > 2 or any(writer.done() for writer in writers))
        stop.set()
        [writer.result() for writer in writers]

        before, after = texts(report["replaced"]), texts(folder / "recall.db")
        assert (before[0], after[0]) == ("Sold the tractor", "Planted a walnut behind the barn")
        assert len(before) > 1 and sorted(before[1:] + after[1:]) == sorted(acknowledged)
        assert len(set(acknowledged.values())) == len(acknowledged), "an id was given out twice"
        for server in (stdio, http):
            assert server.find("walnut")[0] == walnut
            assert "tractor" not in server.query("tractor")
    assert sql(folder / "recall.db", "PRAGMA integrity_check") == [("ok",)]


def test_a_write_that_comes_as_the_old_diary_is_saved_lands_in_the_new(diary, folder, monkeypatch):
    saved, take, late = snapshot(diary.home), snapshots.take, []
    with ThreadPoolExecutor(1) as pool:

        def take_then_write(*arguments, **options):
            kept = take(*arguments, **options)
            late.append(pool.submit(diary.write, "just then"))
            with pytest.raises(TimeoutError):
                late[0].result(0.3)
            return kept

        monkeypatch.setattr(snapshots, "take", take_then_write)
        restore(folder, saved)
        assert "just then" in diary.get(late[0].result())


def test_search_keeps_nothing_of_the_replaced_index(diary, folder):
    saved = snapshot(diary.home)
    for number in range(3):
        diary.write(f"tractor {number}")
    assert len(diary.find("tractor")) == 3
    restore(folder, saved)
    new = diary.write("walnut")
    assert (new, diary.find("walnut"), diary.find("tractor")) == (4, [4], [])


def test_a_restore_can_be_undone(diary, folder):
    diary.write("first")
    saved = snapshot(diary.home)
    photo = attach(diary.home, diary.write("second"), b"pixels")
    replaced = restore(folder, saved).replaced
    assert texts(folder / "recall.db") == ["first"] and not photo.exists()
    assert "Restored 2 entries and 1 attachment" in recall("restore", replaced.name).stdout
    assert photo.read_bytes() == b"pixels"


def test_attachments_come_back_after_the_trash_was_emptied(diary, folder):
    entry = diary.write("two photos")
    photo, lost = attach(diary.home, entry, b"pixels"), attach(diary.home, entry, b"other", "other.jpg")
    saved = snapshot(diary.home)
    diary.call("diary", action="delete", id=entry)
    purge.empty_trash(diary.home, THE_OWNER)
    (folder / "backups/attachments" / lost.name).write_bytes(b"rotten")
    report = restore(folder, saved)
    assert (photo.read_bytes(), lost.exists(), report.lost_attachments) == (b"pixels", False, [lost.name])


def delete(path):
    path.unlink()


def overwrite(path):
    path.write_bytes(b"not a database at all " * 500)


def cut(path):
    path.write_bytes(path.read_bytes()[:20_000])


def empty(path):
    path.write_bytes(b"")


def upgrade(path):
    sql(path, "UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize("ruin", [delete, overwrite, cut, empty, spoil, upgrade])
def test_it_works_when_the_database_does_not(folder, ruin):
    database = folder / "recall.db"
    with in_process(folder) as session:
        session.write("walnut")
        saved = snapshot(session.home)
    activity.flush()
    ruin(database)
    ruined = database.read_bytes() if database.exists() else None
    report = restore(folder, saved)
    assert (report.replaced and report.replaced.read_bytes()) == ruined
    assert sql(database, "PRAGMA journal_mode") == [("wal",)]
    with in_process(folder) as session:
        assert session.find("walnut") == [1]


def test_a_server_whose_file_was_deleted_follows_to_the_restored_one(folder):
    with over_stdio() as server:
        server.write("before")
        saved = recall_json("backup")["path"]
        (folder / "recall.db").unlink()
        server.refusal("diary", content="into the void")
        recall("restore", saved)
        server.write("after")
    assert texts(folder / "recall.db") == ["before", "after"]


def foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("ruin", "told"),
    [
        (delete, "not a file"),
        (overwrite, "neither a database nor a bundle"),
        (empty, "neither a database nor a bundle"),
        (cut, "damaged"),
        (spoil, "damaged"),
        (upgrade, "newer Recall"),
        (foreign, "not a diary"),
        (lambda path: sql(path, "DROP TABLE day_notes"), "not a diary"),
    ],
)
def test_a_bad_backup_changes_nothing(diary, folder, ruin, told):
    saved = snapshot(diary.home)
    diary.write("since then")
    ruin(saved)
    with pytest.raises(BadInput, match=told):
        restore(folder, saved)
    assert texts(folder / "recall.db") == ["since then"]
    assert not [*folder.glob("backups/*replaced*"), *folder.glob("*.restoring")]


def test_a_dry_run_only_verifies(diary, folder):
    saved = snapshot(diary.home)
    diary.write("since then")
    assert restore(folder, saved, dry_run=True).entries == 0
    assert texts(folder / "recall.db") == ["since then"]


def test_another_programs_database_is_not_replaced(diary, tmp_path):
    configure(tmp_path / "other", databasePath="recipes.db")
    sql(tmp_path / "other/recipes.db", "CREATE TABLE recipes (name)")
    with pytest.raises(StoreError, match="another program"):
        restore(tmp_path / "other", snapshot(diary.home))


@pytest.mark.parametrize("page_size", [4096, 1024])
def test_the_originals_database_is_upgraded_and_indexed_on_a_copy(diary, folder, tmp_path, page_size):
    source = shutil.copy(FIXTURES / "original/recall.db", tmp_path / "old.db")
    with closing(sqlite3.connect(source)) as conn:
        conn.executescript(f"PRAGMA journal_mode=DELETE; PRAGMA page_size={page_size}; VACUUM")
    before, (first, *_) = source.read_bytes(), texts(source)
    report = restore(folder, source)
    assert source.read_bytes() == before and report.entries == len(texts(source))
    assert 1 in diary.find(first[-40:], scope="*")
    assert any("recall secret set" in note for note in report.notes)


def test_an_earlier_releases_database_is_upgraded(diary, folder, tmp_path, monkeypatch):
    old, newest = tmp_path / "old.db", command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _head: newest(config, "0005"))
        opening.upgrade_copy(old, "UTC")
    sql(
        old, "INSERT INTO day_notes VALUES (1, '2026-03-05', 'plan', NULL, 0, '2026-03-01T00:00:00+00:00', NULL, 'dig')"
    )
    restore(folder, old)
    assert "Plan for 2026-03-05" in diary.query("dig")


def test_access_stays_as_it_is_now(folder, clock):
    configure(folder, **GUARDED, **OAUTH)
    with serving(folder, clock) as site:
        gate = site.home.gate
        revoked, lasting, ended = site.key(), site.key(), site.log_in()
        saved = snapshot(site.home)
        keys.revoke(gate, THE_OWNER, 1)
        oauth.revoke(gate, THE_OWNER, None)
        scopes.remove(gate, THE_OWNER, "orchard")
        newer, login = site.key(), site.log_in()
        assert restore(folder, saved).notes == []
        tokens = revoked, ended.access, lasting, newer, login.access
        assert [site.ping(token).status_code for token in tokens] == [401, 401, 200, 200, 200]
        assert ended.refresh().status_code == 400
        configure(folder, **GUARDED)
        with site.mcp(lasting) as session:
            assert "wrong" in session.refusal("diary_search", secret=ORCHARD)


@pytest.mark.parametrize("lost", [False, True])
def test_a_backup_from_before_the_secrets_reopens_nothing(folder, lost):
    with in_process(folder) as session:
        session.write("private")
        saved, gate = snapshot(session.home), session.home.gate
        secrets.renew(gate.config_file, gate.db, ["guardian"])
        keys.create(gate, "laptop")
        snapshot(session.home)
    (folder / "config.json").unlink()
    if lost:
        (folder / "recall.db").unlink()
        away = (folder / "backups").rename(folder / "away")
        open_home(folder).close()  # an empty one, which knows of no secret
        away.rename(folder / "backups")
    assert any("recall secret set" in note for note in restore(folder, saved).notes)
    with in_process(folder) as session:
        assert "needs a secret" in session.refusal("diary", action="get", id=1)
        assert not admission.is_open(session.home.gate)


@pytest.mark.parametrize("with_access", [False, True])
def test_without_a_record_of_revocations_keys_and_logins_work_only_if_asked(folder, with_access):
    configure(folder, **OAUTH)
    with serving(folder) as site:
        tokens = site.key(), site.log_in().access
        saved = snapshot(site.home)
    overwrite(folder / "recall.db")
    told = " ".join(restore(folder, saved, with_access=with_access).notes)
    assert "API keys" in told and "OAuth logins" in told
    with serving(folder) as site:
        assert {site.ping(token).status_code for token in tokens} == {200 if with_access else 401}


def test_a_spent_checkout_code_stays_spent_and_the_log_goes_on(diary, folder):
    saved, database = snapshot(diary.home), folder / "recall.db"
    sql(database, "INSERT INTO grocery_codes VALUES (1, 'phone', 77, '2026-03-05T00:00:00+00:00')")
    diary.write("logged")
    eventually(lambda: sql(database, "SELECT 1 FROM activity"))
    restore(folder, saved)
    assert sql(database, "SELECT step FROM grocery_codes") == [(77,)]
    assert sql(database, "SELECT changed FROM activity") == [("entry:1",)]
