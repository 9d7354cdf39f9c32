"""A backup checks each attachment against its hash, and keeps a copy of its own."""

import zipfile

import pytest

from tests.backup.support import attach, snapshot
from tests.support import recall
from tests.support.importing import command


@pytest.fixture
def photo(diary):
    return attach(diary.home, diary.write("walnut"), b"pixels")


@pytest.fixture
def copy(photo, diary, folder):
    snapshot(diary.home)
    return folder / "backups/attachments" / photo.name


def test_a_damaged_attachment_is_mended_from_the_backups(photo, copy):
    photo.write_bytes(b"rotten")
    assert copy.read_bytes() == b"pixels"
    assert "Mended 1 damaged attachment" in command("backup") and photo.read_bytes() == b"pixels"


def test_a_damaged_copy_is_made_again(photo, copy):
    copy.write_bytes(b"rotten")
    assert "verified" in command("backup") and copy.read_bytes() == b"pixels"


def test_a_hard_link_becomes_a_copy(photo, copy):
    copy.unlink()
    copy.hardlink_to(photo)
    command("backup")
    photo.write_bytes(b"rotten")
    assert copy.read_bytes() == b"pixels"


def test_a_restore_mends_it_without_tying_the_two_together(photo, copy, diary):
    saved = snapshot(diary.home)
    photo.write_bytes(b"rotten")
    command("restore", saved)
    assert photo.read_bytes() == b"pixels" and not photo.samefile(copy)


def test_one_without_a_sound_copy_is_not_verified_and_is_warned_of_until_it_is_given_up(photo, tmp_path):
    photo.write_bytes(b"rotten")
    for flags in ([], ["--to", tmp_path / "diary.zip"]):
        done = recall("backup", *flags, fails=True)
        assert "verified" not in done.stdout and "photo.jpg of entry #1" in done.stderr
    assert "recall.db" in zipfile.ZipFile(tmp_path / "diary.zip").namelist()
    assert "photo.jpg" in recall("day").stderr
    photo.unlink()
    assert "photo.jpg" in recall("backup", fails=True).stderr and "photo.jpg" not in recall("day").stderr


def test_an_export_does_not_pass_a_damaged_one_off_as_whole(photo, tmp_path):
    photo.write_bytes(b"rotten")
    assert "1 attachment left out" in recall("export", tmp_path / "out", fails=True).stderr
    assert not (tmp_path / "out/attachments").exists()
