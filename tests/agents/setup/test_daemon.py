"""Against stand-ins for the service managers, which really run what the unit or plist says."""

import os
import plistlib
import re
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from diary.agents.setup import daemon, run
from tests.support import RECALL, configure, program
from tests.support.http import Site

pytestmark = pytest.mark.slow

UNIT, PLIST = ".config/systemd/user/recall.service", "Library/LaunchAgents/local.recall.plist"
STAND_IN = f"""
import os, plistlib, re, shlex, signal, subprocess, sys
from pathlib import Path
here, words = Path(sys.argv[0]).parent, set(sys.argv)
pid = here / "pid"
with (here / "calls").open("a") as calls:
    print(*sys.argv[1:], file=calls)
if (here / "no-bus").exists():
    sys.exit("Failed to connect to bus")
if words & {{"restart", "disable", "bootout"}} and pid.exists():
    os.kill(int(pid.read_text()), signal.SIGKILL)
    pid.unlink()
if words & {{"restart", "bootstrap"}} and not (here / "crash").exists():
    if "bootstrap" in words:
        job = plistlib.loads(Path(sys.argv[-1]).read_bytes())
        command, env = job["ProgramArguments"], job["EnvironmentVariables"]
    else:
        unit = dict(re.findall(r"(?m)^(\\w+)=(.*)", (Path.home() / "{UNIT}").read_text().replace("%%", "%")))
        command, env = shlex.split(unit["ExecStart"]), dict([shlex.split(unit["Environment"])[0].split("=", 1)])
    env |= {{"HOME": os.environ["HOME"], "HF_HUB_OFFLINE": "1"}}
    pid.write_text(str(subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid))
if words & {{"is-active", "print"}}:
    print("state = running") if pid.exists() else sys.exit(3)
"""


@pytest.fixture
def port(machine):
    with socket.create_server(("127.0.0.1", 0)) as free:
        number = free.getsockname()[1]
    yield number
    with suppress(FileNotFoundError, ProcessLookupError):
        os.kill(int((machine.bin / "pid").read_text()), signal.SIGKILL)


@pytest.mark.parametrize(("manager", "file"), [("systemctl", UNIT), ("launchctl", PLIST)])
def test_it_comes_up_behind_a_key_and_goes_again(machine, monkeypatch, tmp_path, port, manager, file):
    folder = tmp_path / 'my "diary" & 100%h'
    monkeypatch.setenv("RECALL_HOME", str(folder))
    machine.stand_in(manager, STAND_IN)
    assert machine.report("daemon", "status") == {"installed": False, "running": False, "answers": False}
    key = re.search("recall_[0-9a-f]{64}", machine.run("daemon", "install", "--port", port))[0]
    with Site(f"http://127.0.0.1:{port}") as site:
        assert (site.ping().status_code, site.ping(key).status_code) == (401, 200)
    assert key not in (machine.home / file).read_text()
    assert [(each["name"], each["level"]) for each in machine.report("key", "list")] == [("daemon", "coding")]
    assert f"answers at http://127.0.0.1:{port}" in machine.run("daemon", "status")
    assert run.listed(folder)[0].endswith(file)
    assert run.listed(tmp_path / "another") == []
    if manager == "launchctl":
        assert plistlib.loads((machine.home / file).read_bytes())["RunAtLoad"]
        assert run.remove(folder) == []
    else:
        assert "--user enable recall.service" in (machine.bin / "calls").read_text()
        machine.run("daemon", "uninstall")
    assert ((machine.home / file).exists(), (machine.bin / "pid").exists()) == (False, False)
    assert "not installed" in machine.run("daemon", "uninstall")


def test_the_unit_verifies(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", os.defpath)
    link, unit = tmp_path / "my tools 100%" / "recall", tmp_path / "recall.service"
    link.parent.mkdir()
    link.symlink_to(RECALL)
    unit.write_text(daemon.Systemd().text([str(link), "serve", "--http"], tmp_path / 'a "b" \\ 5%z $c'))
    done = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert (done.returncode, unit.name in done.stderr) == (0, False), done.stderr


def test_a_server_that_does_not_come_up_is_a_failure_that_the_doctor_mends(machine, monkeypatch, port):
    machine.stand_in("systemctl", STAND_IN)
    (machine.bin / "crash").touch()
    with monkeypatch.context() as patch:
        patch.setattr(daemon, "START_SECONDS", 0)
        said = machine.run("daemon", "install", "--port", port, fails=True)
        assert ("recall_" in said, "nothing answered" in said, "journalctl" in said) == (True, True, True)
        again = machine.run("daemon", "install", fails=True)
        assert ("recall_" in again, f":{port}" in again) == (False, True)
    assert "not running" in machine.run("daemon", "status", fails=True)
    (machine.bin / "crash").unlink()
    checks = machine.report("doctor", "--fix", fails=True)["checks"]
    assert {check["name"]: check["state"] for check in checks}["daemon"] == "fixed"


def test_what_cannot_work_is_refused_before_a_key_is_made(machine, folder, port):
    assert "neither systemctl nor launchctl" in machine.run("daemon", "install", fails=True)
    machine.stand_in("systemctl", STAND_IN)
    with socket.create_server(("127.0.0.1", port)):
        assert "--port" in machine.run("daemon", "install", "--port", port, fails=True)
    theirs = machine.put(UNIT, "[Service]\n")
    assert "left untouched" in machine.run("daemon", "install", "--port", port, fails=True)
    machine.run("daemon", "uninstall")
    configure(folder, remote={"url": f"http://127.0.0.1:{port}", "key": "k"})
    assert "recall setup --local" in machine.run("daemon", "install", "--port", port, fails=True)
    assert (machine.report("key", "list"), theirs.read_text()) == ([], "[Service]\n")


def test_a_manager_that_fails_is_quoted_and_the_unit_can_still_be_removed(machine, port):
    machine.stand_in("systemctl", STAND_IN)
    (machine.bin / "no-bus").touch()
    assert "Failed to connect to bus" in machine.run("daemon", "install", "--port", port, fails=True)
    machine.run("daemon", "uninstall")
    assert not (machine.home / UNIT).exists()
