import json
import os
import pty
import re
import subprocess

import pytest

from diary.clock import system_clock
from tests.support import RECALL, configure, in_process, recall

BACKUP = {"RECALL_BACKUP_PASSPHRASE": "seven quiet walnut trees"}
NO_AGENTS_ON_PATH = {"PATH": "/usr/bin:/bin"}


def settled(tmp_path):
    """Every file but the database, its snapshots and locks, which any command may touch."""
    passing = re.compile(r"recall\.db|\.lock$|/recall/backups/")
    files = [path for path in tmp_path.rglob("*") if path.is_file() and not passing.search(str(path))]
    return {path: path.read_bytes() for path in files}


@pytest.mark.slow
def test_flags_make_a_private_diary_and_a_second_run_changes_nothing(folder, tmp_path):
    (tmp_path / ".claude").mkdir()
    flags = "--zone", "Asia/Tokyo", "--place", "35.68,139.69", "--backup", tmp_path / "synced"
    shown = recall("init", *flags, **BACKUP, **NO_AGENTS_ON_PATH).stdout
    guardian, coding = re.findall(r"(?m)^\w+ secret: (\S+)", shown)
    config = json.loads((folder / "config.json").read_text())
    assert (config["timezone"], config["location"]["latitude"]) == ("Asia/Tokyo", 35.68)
    assert (tmp_path / ".recall-secret").read_text().strip() == coding
    assert "recall" in json.loads((tmp_path / ".claude.json").read_text())["mcpServers"]
    assert list((tmp_path / "synced").rglob("*.age")) and folder.stat().st_mode & 0o077 == 0

    before = settled(tmp_path)
    for again in (flags, [], ["--agents"]):
        assert "secret:" not in recall("init", *again, **NO_AGENTS_ON_PATH).stdout
    assert settled(tmp_path) == before

    recall("write", "Planted a pear.")
    with in_process(folder, system_clock) as client:
        assert "needs a secret" in client.refusal("diary_search")
        assert (client.find("pear", secret=guardian), client.find("pear", secret=coding)) == ([1], [])


@pytest.mark.slow
def test_a_terminal_is_asked_and_asked_again_after_a_wrong_answer(folder, tmp_path):
    (tmp_path / ".claude").mkdir()
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Europe/Prag\nEurope/Vienna\n148,16\n48.2,16.37\nn\n\n")
    done = subprocess.run([RECALL, "init"], stdin=terminal, capture_output=True, text=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, "Europe/Prague" in done.stderr, "latitude" in done.stderr) == (0, True, True)
    assert "Europe/Vienna" in done.stdout and "48.2, 16.37" in done.stdout and "only on this disk" in done.stdout
    assert not (tmp_path / ".claude.json").exists()


def test_a_wrong_flag_makes_nothing_and_a_failed_step_leaves_the_diary_private(folder, tmp_path):
    for flags in (
        ["--zone", "Mars/Base"],
        ["--place", "a" * 101],
        ["--agent", "nobody"],
        ["--agent", "codex", "--no-agents"],
    ):
        recall("init", *flags, fails=True)
    assert not folder.exists()
    failed = recall("init", "--no-agents", "--place", "148,16", "--backup", tmp_path / "synced", fails=True)
    assert "latitude" in failed.stderr and "passphrase" in failed.stderr and "Guardian secret: " in failed.stdout


def test_agents_that_were_connected_before_get_the_new_secret(folder, tmp_path):
    recall("init", "--no-secrets", "--agent", "codex")
    assert not (tmp_path / ".recall-secret").exists()
    shown = recall("init").stdout
    assert f"Coding secret: {(tmp_path / '.recall-secret').read_text()}" in shown


def test_a_diary_on_a_server_is_left_alone(folder):
    configure(folder, remote={"url": "https://diary.example.com", "key": "k"})
    assert "run this there" in recall("init", fails=True).stderr
