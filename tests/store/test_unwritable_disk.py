"""`day`, `export` and backups on a real tmpfs that is full or read-only."""

import gzip
import subprocess

import pytest

from diary.access.caller import OWNER
from diary.backup.offsite import layout, setup
from diary.startup import open_home
from tests.backup.support import attach, restore, texts
from tests.support import FIXTURES, GUARDED, RECALL, configure, recall

pytestmark = pytest.mark.slow

HARMS = {
    "full": "cat /dev/zero > disk/filler 2> /dev/null || true",
    "read-only": "mount -o remount,ro disk",
    "nearly full": "head -c 1100000 /dev/zero > disk/room; cat /dev/zero > disk/filler 2> /dev/null || rm disk/room",
}
SCRIPT = """
mkdir disk; mount -t tmpfs -o size=16m tmpfs disk; cp -a saved disk/home; {harm}
export RECALL_HOME=$PWD/disk/home
"$0" day 2026-03-05; "$0" export export; "$0" backup --to diary.zip
"""


@pytest.fixture(autouse=True)
def may_mount(tmp_path):
    trial = subprocess.run(f"unshare -rm mount -t tmpfs tmpfs '{tmp_path}'", shell=True, capture_output=True)
    if trial.returncode:
        pytest.skip("This machine lets no test mount a tmpfs.")


def rescued(tmp_path, harm):
    """Run the commands on a copy of `saved`. Returns what they printed, the export, and the home of the bundle."""
    command = ["unshare", "-rm", "sh", "-ec", SCRIPT.format(harm=HARMS[harm]), RECALL]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.glob(".recall*"))
    restore(tmp_path / "new", tmp_path / "diary.zip")
    return done.stdout, next((tmp_path / "export").glob("*.jsonl")).read_text(), tmp_path / "new"


@pytest.mark.parametrize(
    ("harm", "left"),
    [("full", "nothing"), ("full", "wal"), ("read-only", "wal"), ("read-only", "wal and shm"), ("nearly full", "wal")],
)
def test_everything_that_was_committed_comes_out(diary, folder, tmp_path, harm, left):
    photo = attach(diary.home, diary.write("walnut"), b"pixels" * 200_000)
    diary.write("the last words")
    configure(folder, **GUARDED)  # secrets that the database has yet to record
    if left == "nothing":
        diary.home.close()
    # By another process, as a crash would leave it.
    subprocess.run(["cp", "-a", folder, saved := tmp_path / "saved"], check=True)
    assert (b"the last words" in (saved / "recall.db").read_bytes()) == (left == "nothing")
    if left == "wal":
        (saved / "recall.db-shm").unlink()
    printed, export, new = rescued(tmp_path, harm)
    assert "the last words" in printed and "the last words" in export
    assert texts(new / "recall.db") == ["walnut", "the last words"]
    assert (new / "attachments" / photo.name).read_bytes() == photo.read_bytes()


def test_a_diary_of_the_last_release_needs_no_upgrade_in_place(tmp_path):
    (saved := tmp_path / "saved").mkdir()
    (saved / "recall.db").write_bytes(gzip.decompress((FIXTURES / "releases/0010/recall.db.gz").read_bytes()))
    _, export, new = rescued(tmp_path, "read-only")
    open_home(saved).close()
    assert "canaryownercontent" in export and texts(new / "recall.db") == texts(saved / "recall.db")


@pytest.mark.parametrize("harm", ["full", "read-only"])
def test_the_encrypted_copy_is_still_made_and_the_home_knows_it_for_its_own(diary, folder, tmp_path, monkeypatch, harm):
    monkeypatch.setenv("RECALL_BACKUP_PASSPHRASE", passphrase := "correct battery staple")
    setup.set_up(diary.home, OWNER, cloud := tmp_path / "cloud", passphrase)
    photo = attach(diary.home, diary.write("the last words"), b"pixels")
    subprocess.run(["cp", "-a", folder, tmp_path / "saved"], check=True)
    script = SCRIPT.format(harm=HARMS[harm]).partition('"$0"')[0]
    script += f'"$0" health hourly || "$0" backup || echo failed; cp disk/home/offsite.json "{folder}"'
    done = subprocess.run(["unshare", "-rm", "sh", "-ec", script, RECALL], cwd=tmp_path, capture_output=True, text=True)
    assert "failed" in done.stdout and "recall-00003" in done.stderr, done.stderr
    recall("backup")
    assert layout.newest(cloud).number == 4 and not layout.kept(cloud)
    monkeypatch.setenv("RECALL_HOME", str(new := tmp_path / "new"))
    recall("restore", cloud / layout.copies(cloud)[1].name)
    assert texts(new / "recall.db") == ["the last words"] and (new / "attachments" / photo.name).exists()
