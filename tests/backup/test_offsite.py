"""The encrypted copies: `recall backup setup FOLDER`, the daily run, and `recall restore FOLDER`."""

import errno
import hashlib
import json
import os
import pty
import re
import shutil
import subprocess
import zipfile
from contextlib import contextmanager
from functools import cache
from io import BytesIO

import pytest

from diary.access.caller import CODING, OWNER
from diary.agents.setup import doctor
from diary.backup import daily
from diary.backup.offsite import age, copies, layout, setup, state
from diary.config import ConfigFile
from diary.errors import Refused, StoreError
from diary.health.sync import fitbit
from diary.store.tables import metadata
from tests.agenda.conftest import phone  # noqa: F401
from tests.backup.support import attach, sql, texts
from tests.backup.test_bundle import CREDENTIALS, SIGN_IN
from tests.canary.planting import plant_all
from tests.support import configure, program, recall, recall_json
from tests.support.http import serving
from tests.support.importing import command, refusal
from tests.support.web import signed_in, words

PASSPHRASE = "kůň correct battery staple"
# Deriving a key from a passphrase is meant to be slow, so the tests share one key and each result.
REMEMBERED = {name: cache(getattr(age, name)) for name in ("new_identity", "lock", "unlock")}


@pytest.fixture(autouse=True)
def cloud(tmp_path, monkeypatch):
    monkeypatch.setenv("RECALL_BACKUP_PASSPHRASE", PASSPHRASE)
    for name, function in REMEMBERED.items():
        monkeypatch.setattr(age, name, function)
    return tmp_path / "cloud"


@pytest.fixture
def photo(diary, cloud):
    """The encrypted file of a photo that is in the second of two copies."""
    diary.write("walnut")
    setup.set_up(diary.home, OWNER, cloud, PASSPHRASE)
    attach(diary.home, diary.write("pear"), b"pixels" * 20_000)
    copies.make(diary.home, OWNER)
    (name,) = layout.attachments(cloud)
    return cloud / name


@pytest.fixture
def new(tmp_path):
    return tmp_path / "new"


@contextmanager
def at(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECALL_HOME", str(home))
        yield


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def newest(cloud):
    return cloud / layout.newest(cloud).name


def typing_the_passphrase(line, folder):
    """Run a shell command at a terminal, which is the only place that age reads a passphrase from."""
    ours, its = pty.openpty()
    terminal = ["setsid", "--ctty", "--wait", "sh", "-c", line]
    with subprocess.Popen(terminal, cwd=folder, stdin=its, stdout=its, stderr=its) as process:
        os.close(its)
        shown = b""
        while b"passphrase" not in shown:
            shown += os.read(ours, 1000)
        os.write(ours, f"{PASSPHRASE}\n".encode())
    os.close(ours)
    assert process.returncode == 0


def test_a_deleted_home_comes_back_whole_from_the_folder_and_age_opens_it_too(folder, cloud, tmp_path):
    def records():
        # A restore signs browsers out, and is itself activity.
        tables = metadata.tables.keys() - {"activity", "web_sessions", "settings"}
        return {table: sorted(sql(folder / "recall.db", f"SELECT * FROM {table}"), key=repr) for table in tables}

    program("age")
    plant_all(folder)
    config = ConfigFile(folder).data() | CREDENTIALS | {"notifyUrls": []}
    configure(folder, **config)
    fitbit.save(ConfigFile(folder), SIGN_IN)
    sql(folder / "recall.db", "REPLACE INTO settings VALUES ('web_totp_seed', 'xyzzy-seed')")
    recall("backup", "setup", cloud, installed=True)
    before, files, found = records(), contents(folder / "attachments"), recall_json("search", "canaryownercontent")
    assert files and found["total"]
    assert not [path for path, data in contents(folder).items() if b"AGE-SECRET" in data or PASSPHRASE.encode() in data]
    seen = repr(contents(cloud))
    telling = ["canary", "xyzzy", "SQLite format", state.load(ConfigFile(folder)).recipient]
    assert not [each for each in (*telling, *(name.name[:12] for name in files)) if each in seen]
    shutil.rmtree(folder)

    assert "Set it again" not in recall("restore", cloud, installed=True).stdout
    assert (records(), contents(folder / "attachments"), ConfigFile(folder).data()) == (before, files, config)
    assert fitbit.load(ConfigFile(folder)) == SIGN_IN
    assert sql(folder / "recall.db", "SELECT value FROM settings WHERE key = 'web_totp_seed'") == [("xyzzy-seed",)]
    assert recall_json("search", "canaryownercontent") == found

    whole, one, _ = re.findall("age -d .*", (cloud / layout.GUIDE).read_text())
    typing_the_passphrase(whole, cloud)
    with zipfile.ZipFile(tmp_path / "diary.zip") as archive:
        assert texts(archive.extract("recall.db", tmp_path / "by-hand")) == texts(folder / "recall.db")
        listed = json.loads(archive.read("recall-bundle.json"))["attachments"][0]
    typing_the_passphrase(one.replace(f"{layout.ATTACHMENTS}/FILE.age", listed["file"]), cloud)
    assert hashlib.sha256((tmp_path / "photo.jpg").read_bytes()).hexdigest() == listed["sha256"]


def test_one_is_made_each_day_and_an_attachment_stays_as_long_as_a_copy_needs_it(photo, diary, folder, cloud, clock):
    def next_copy(**pause):
        clock.advance(**pause)
        for _ in range(2):
            daily.take_if_due(diary.home)
        return [copy.number for copy in layout.copies(cloud)]

    first = photo.read_bytes()
    (mine := cloud / "recall-notes.age").touch()
    assert next_copy(days=1) == [3, 2, 1] and photo.read_bytes() == first
    photo.write_bytes(first[:-1])
    assert next_copy(days=1) == [4, 3, 2] and photo.read_bytes() not in (first, first[:-1])
    sql(folder / "recall.db", "DELETE FROM attachments")
    kept = [(4 in next_copy(days=31), photo.exists()) for _ in range(7)]
    assert kept == [(True, True)] * 6 + [(False, False)] and mine.exists()


def test_the_hourly_job_makes_it_without_the_passphrase_or_fails(photo, cloud, monkeypatch):
    monkeypatch.delenv("RECALL_BACKUP_PASSPHRASE")
    recall("health", "hourly")
    assert layout.newest(cloud).number == 3
    shutil.rmtree(cloud)
    assert "not mounted" in recall("health", "hourly", fails=True).stderr


def test_a_clock_that_was_ahead_does_not_hide_the_newest(photo, diary, cloud, clock, new):
    for days, text in ((5000, "ahead"), (-5000, "set back")):
        clock.advance(days=days)
        diary.write(text)
        daily.take_if_due(diary.home)
    with at(new):
        command("restore", cloud)
    assert texts(new / "recall.db")[-1] == "set back"


def test_an_unmounted_folder_is_a_failure_that_is_told_everywhere(photo, diary, folder, cloud, clock, phone):  # noqa: F811
    def told():
        with serving(folder, clock) as site, signed_in(site) as reader:
            return words(reader.read("/access")), doctor._backups(diary.home.config_file, diary.home)

    away = cloud.rename(cloud.with_name("away"))
    for hours in (0, 1, 24):
        clock.advance(hours=hours)
        with pytest.raises(StoreError, match="not mounted"):
            daily.take_if_due(diary.home)
        assert not cloud.exists() or not contents(cloud)
        cloud.mkdir(exist_ok=True)  # a bare mount point
    assert len(phone.heard()) == 2 and "2026-03-05" in phone.heard()[0]
    assert "Mount it" in refusal("backup", "setup", cloud) and not contents(cloud)
    page, check = told()
    assert (check.state, check.repair) == ("fail", None)
    assert all("not mounted" in each and "2026-03-05" in each for each in (page, check.detail))
    assert "not mounted" in recall("day").stderr

    away.replace(cloud)
    daily.take_if_due(diary.home)
    page, check = told()
    assert all("not mounted" not in each and "2026-03-06" in each for each in (page, check.detail))


def test_a_write_that_fails_at_its_last_bytes_is_no_copy(tmp_path, monkeypatch):
    class Full(BytesIO):
        def write(self, _data):
            raise OSError(errno.ENOSPC, "full")

    (plain := tmp_path / "plain").write_text("short")
    monkeypatch.setattr(age, "written_through", lambda _path: Full())
    with pytest.raises(OSError, match="full"):
        age.encrypt(plain, tmp_path / "out", age.recipient_of(age.new_identity()))


@pytest.mark.parametrize("keeps", [None, 0, -1], ids=["missing", "empty", "cut short"])
@pytest.mark.parametrize("part", ["copy", "photo", "key"])
def test_a_half_synced_folder_changes_nothing_and_names_a_whole_copy(photo, cloud, new, part, keeps):
    path = {"copy": newest(cloud), "photo": photo, "key": cloud / layout.KEY}[part]
    if keeps is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:keeps])
    before = contents(cloud)
    with at(new):
        said = refusal("restore", cloud)
        assert str(path) in said and "syncing" in said and not new.exists() and contents(cloud) == before
        if part != "key" and keeps is None:
            command("restore", re.search("`recall restore (.*?)`", said)[1])
            assert texts(new / "recall.db") == ["walnut"]


def test_an_attachment_that_is_lost_for_good_does_not_cost_the_words(photo, cloud, new):
    photo.unlink()
    with at(new):
        assert len(json.loads(command("restore", cloud, "--skip-missing", "--json"))["lost_attachments"]) == 1
        assert "no sound copy" in refusal("backup") and layout.newest(cloud).number == 3
        assert "is sound, with 2 entries" in command("restore", cloud, "--dry-run")


def test_setup_can_run_twice_and_a_new_passphrase_opens_the_old_copies(photo, cloud, new, monkeypatch):
    key, old = (cloud / layout.KEY).read_bytes(), newest(cloud)
    command("backup", "setup", cloud)
    assert (cloud / layout.KEY).read_bytes() == key
    monkeypatch.setenv("RECALL_NEW_BACKUP_PASSPHRASE", another := "another long passphrase")
    command("backup", "setup", cloud, "--new-passphrase")
    before = contents(cloud)
    assert "--new-passphrase" in refusal("backup", "setup", cloud) and contents(cloud) == before
    with at(new):
        assert "passphrase is wrong" in refusal("restore", cloud) and not new.exists()
        monkeypatch.setenv("RECALL_BACKUP_PASSPHRASE", another)
        assert "2 entries and 1 attachment" in command("restore", old)


def test_another_diary_is_kept_out_and_a_restored_one_carries_on_alone(photo, cloud, new):
    before, first = contents(cloud), photo.read_bytes()
    with at(new):
        assert "another diary" in refusal("backup", "setup", cloud) and contents(cloud) == before
        command("restore", cloud)
        command("backup")
    assert layout.newest(cloud).number == 3 and photo.read_bytes() == first
    assert "Another machine" in refusal("backup")
    command("backup", "setup", cloud)
    with at(new):
        assert "Another machine" in refusal("backup")
        command("backup", "stop")
        command("backup")
    assert layout.newest(cloud).number == 4


def test_setup_refuses_what_would_not_protect(diary, folder, cloud, monkeypatch):
    assert "would be lost with it" in refusal("backup", "setup", folder / "copies")
    with pytest.raises(Refused):
        setup.set_up(diary.home, CODING, cloud, PASSPHRASE)
    for weak, told in (("short", "12 to"), ("", "RECALL_BACKUP_PASSPHRASE")):
        monkeypatch.setenv("RECALL_BACKUP_PASSPHRASE", weak)
        assert told in refusal("backup", "setup", cloud) and not cloud.exists()


def test_a_purge_leaves_the_copies_and_says_so(photo, diary, folder, cloud):
    before = contents(cloud)
    diary.home.close()
    assert f"The encrypted copies in {cloud} stay" in recall("purge", "--yes").stdout
    assert contents(cloud) == before and not folder.exists()
