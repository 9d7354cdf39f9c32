"""The encrypted copies: `recall backup setup FOLDER`, the daily run, and `recall restore FOLDER`."""

import errno
import hashlib
import json
import os
import pty
import re
import shutil
import subprocess
import unicodedata
import zipfile
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path

import pytest

from diary.access.caller import CODING, OWNER
from diary.agents.setup import doctor
from diary.backup import daily
from diary.backup.offsite import age, copies, layout, sandbox, setup, state
from diary.cli.backup import set_up_folder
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

pytestmark = pytest.mark.slow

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


def test_the_passphrase_opens_in_either_unicode_form(photo, cloud):
    decomposed = unicodedata.normalize("NFD", PASSPHRASE)
    assert decomposed != PASSPHRASE and setup.unlock(cloud, decomposed) == age.new_identity()
    assert age.unlock(age.lock(age.new_identity(), decomposed), PASSPHRASE) == age.new_identity()


@pytest.mark.parametrize(
    "arriving", [".syncthing.{}.tmp", "~syncthing~{}.tmp", "{}.1a2b3c4d.partial", ".{}.icloud", ".{}.Xy12Zq"]
)
def test_a_copy_that_is_still_arriving_is_not_passed_over(photo, cloud, new, arriving):
    path = newest(cloud)
    path.rename(cloud / arriving.format(path.name))
    (cloud / layout.GUIDE).write_text(layout.guide(layout.copies(cloud)[0]))
    with at(new):
        said = refusal("restore", cloud)
    assert str(path) in said and ("Download Now" in said) == ("icloud" in arriving) and not new.exists()


def test_files_that_a_conflict_renamed_still_count(photo, cloud, new):
    path = newest(cloud)
    (cloud / layout.GUIDE).rename(cloud / "recall-README.sync-conflict-20260305-101010-ABCDEFG.txt")
    away = path.rename(cloud.parent / "away")
    with at(new):
        assert str(path) in refusal("restore", cloud)
        away.rename(cloud / f"{path.stem} (conflicted copy 2026-03-05).age")
        assert "2 entries and 1 attachment" in command("restore", cloud)


def test_what_icloud_has_evicted_is_neither_written_again_nor_lost(photo, diary, folder, cloud, clock):
    def evict(path):
        return path.rename(path.with_name(f".{path.name}.icloud"))

    evict(cloud / layout.KEY)
    evict(newest(cloud))
    stub = evict(photo)
    assert copies.fault(copies.make(diary.home, OWNER)) is None and not photo.exists()
    stub.rename(photo)
    sql(folder / "recall.db", "DELETE FROM attachments")
    for _ in range(8):
        clock.advance(days=31)
        copies.make(diary.home, OWNER)
    assert layout.copies(cloud)[-1].number > 4 and photo.exists()


@pytest.mark.parametrize("mishap", ["emptied", "another diary", "earlier copy restored"])
def test_the_last_copy_before_a_mishap_outlasts_all_thinning(photo, diary, folder, cloud, clock, new, mishap):
    good = newest(cloud)
    if mishap == "earlier copy restored":
        command("restore", cloud / layout.copies(cloud)[-1].name)
    else:
        sql(folder / "recall.db", "DELETE FROM attachments")
        wipe = "entries" if mishap == "emptied" else f"settings WHERE key = '{state.RECIPIENTS}'"
        sql(folder / "recall.db", f"DELETE FROM {wipe}")
    for _ in range(9):
        copies.make(diary.home, OWNER)
        clock.advance(days=31)
    assert [copy.name for copy in layout.kept(cloud)] == [good.name] and len(layout.copies(cloud)) == 8
    assert good.name in doctor._backups(diary.home.config_file, diary.home).detail
    with at(new):
        assert str(good) in command("restore", cloud, "--dry-run")
        assert "2 entries and 1 attachment" in command("restore", good, "--dry-run")
    (cloud / f"{good.name}{layout.KEEP}").unlink()
    copies.make(diary.home, OWNER)
    assert not good.exists()


def test_init_on_a_new_machine_points_to_restore_before_it_makes_secrets(photo, cloud, new):
    with at(new):
        assert f"recall restore {cloud}" in refusal("init", "--backup", cloud) and not new.exists()


def test_setup_and_doctor_say_what_the_systemd_units_need(diary, folder, cloud, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sandbox, "SYSTEM", tmp_path)
    config_file = diary.home.config_file
    for unit in sandbox.UNITS:
        shipped = (Path(__file__).parents[2] / "systemd" / unit).read_text()
        (tmp_path / unit).write_text(shipped)
        assert not sandbox.advice(config_file, cloud)  # they run another diary
    for unit in sandbox.UNITS:
        (tmp_path / unit).write_text((tmp_path / unit).read_text().replace("/var/lib/recall", str(folder)))
    assert not sandbox.advice(config_file, Path("/srv/recall-backup"))
    set_up_folder(diary.home, cloud)
    assert "systemctl edit recall-health.service" in capsys.readouterr().err
    assert doctor._backups(config_file, diary.home).state == "fail"
    for place, key in ((Path("/mnt/my nas/100%"), "ReadWritePaths"), (Path("/home/me/Sync"), "BindPaths")):
        lines = re.findall("`(.*?)`", sandbox.advice(config_file, place).partition("add the lines")[2])[:-1]
        assert lines[-1].startswith(key)
        for unit in sandbox.UNITS:
            (tmp_path / f"{unit}.d").mkdir(exist_ok=True)
            (tmp_path / f"{unit}.d/override.conf").write_text("\n".join(lines))
        assert not sandbox.advice(config_file, place)
