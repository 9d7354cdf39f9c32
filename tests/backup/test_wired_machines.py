"""Backup, restore and purge on a machine that has a daemon, or whose diary is on a server."""

import json

import pytest

from tests.agents.setup.test_daemon import STAND_IN, UNIT, port  # noqa: F401
from tests.backup.support import restore, snapshot, texts
from tests.support import configure
from tests.support.machine import Machine

pytestmark = pytest.mark.slow

REMOTE = {"url": "https://diary.example", "key": "k"}


@pytest.fixture
def machine(folder, tmp_path, monkeypatch):
    return Machine(tmp_path, monkeypatch)


def test_a_local_copy_does_not_pass_for_the_servers_diary(machine, diary, folder, tmp_path):
    empty = snapshot(diary.home)
    diary.write("walnut")
    configure(folder, remote=REMOTE)
    reading = [["backup", "--to", tmp_path / "a.zip"], ["export", "-"], ["search", "walnut"], ["day"], ["activity"]]
    for arguments in [*reading, ["key", "create", "alena"], ["key", "revoke", 1], ["scope", "list"]]:
        assert "Your diary is on https://diary.example" in machine.run(*arguments)
    assert "Your diary is on" not in machine.run("web", "--no-browser")
    assert "Restore there" in machine.run("restore", empty, fails=True)
    assert texts(folder / "recall.db") == ["walnut"]

    restore(tmp_path / "new", tmp_path / "a.zip")
    assert "remote" not in json.loads((tmp_path / "new/config.json").read_text())


def test_purge_stops_the_daemon_and_removes_its_unit(machine, folder, port):  # noqa: F811
    machine.stand_in("systemctl", STAND_IN)
    machine.run("daemon", "install", "--port", port)
    assert "Nothing was removed" in machine.run("purge", "--yes", "--keep-setup", fails=True)
    machine.run("purge", "--yes")
    assert [path for path in (machine.home / UNIT, machine.bin / "pid", folder) if path.exists()] == []
