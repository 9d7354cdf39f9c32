import shutil

import pytest

from diary.agents.setup import doctor
from diary.agents.setup.launch import Launch
from tests.support import GUARDED, OWNER, RECALL, configure, recall_json
from tests.support.http import serving


def states(report, name):
    return [check["state"] for check in report["checks"] if check["name"] == name]


def detail(report, name):
    return " ".join(check["detail"] for check in report["checks"] if check["name"] == name)


@pytest.mark.slow
def test_a_sound_installation_passes_and_fix_completes_it(machine, with_model, diary):
    diary.write("Walnuts.")
    machine.install(".claude")
    machine.run("setup")
    machine.install(".codex")
    report = recall_json("doctor", "--fix")
    for name in ("config", "database", "model", "index", "access", "server", "hook"):
        assert states(report, name) == ["ok"], detail(report, name)
    assert (report["ok"], states(report, "claude-code"), states(report, "backups")) == (True, ["ok"] * 3, ["fixed"])
    assert "diary_search" in detail(report, "server")
    assert (states(report, "codex"), list((machine.home / ".codex").iterdir())) == (["warn"], [])


def test_a_program_that_does_not_start_fails_both_trials(machine, folder):
    machine.stand_in("recall", "raise SystemExit('No module named diary')")
    launch = Launch(str(machine.bin / "recall"), folder)
    for check in (doctor.server(launch), doctor.hook(launch)):
        assert (check.state, "No module named diary" in check.detail) == ("fail", True)


def test_stale_and_missing_wiring_fails_until_it_is_fixed(machine, with_model, untried):
    machine.install()
    machine.run("setup")
    machine.run("setup", "--scope", "project", "--agent", "cursor")
    wired = machine.state()
    for path in (
        machine.home / ".codex/config.toml",
        machine.home / ".codex/hooks.json",
        machine.project / ".cursor/mcp.json",
    ):
        path.write_text(path.read_text().replace(RECALL, "/old/venv/bin/recall"))
    machine.put(".claude/CLAUDE.md", "")
    broken = machine.state()
    report = machine.report("doctor", fails=True)
    assert (states(report, "codex"), states(report, "claude-code")) == (["fail", "fail", "ok"], ["ok", "ok", "fail"])
    assert "/old/venv/bin/recall is no longer there" in detail(report, "cursor")
    assert machine.state() == broken
    assert states(machine.report("doctor", "--fix"), "codex") == ["fixed", "fixed", "ok"]
    assert machine.state() == wired
    machine.put(".cursor/mcp.json", "{")
    shutil.rmtree(machine.home / ".codex")
    assert "mcp.json is not valid JSON" in machine.run("doctor", "--fix", fails=True)
    assert not (machine.home / ".codex").exists()


def test_fix_does_not_take_agents_from_another_diary(machine, monkeypatch, tmp_path, untried):
    machine.install(".claude")
    machine.run("setup")
    wired = machine.state()
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "trial"))
    report = machine.report("doctor", "--fix", fails=True)
    assert (states(report, "claude-code"), machine.state()) == (["warn", "warn", "ok"], wired)
    assert "could not be downloaded" in detail(report, "model")


def test_a_broken_config_is_named_and_left(machine, folder):
    configure(folder, gaurdianSecretHash="x")
    report = machine.report("doctor", "--fix", fails=True)
    assert (report["ok"], "guardianSecretHash" in detail(report, "config")) == (False, True)
    assert (states(report, "server"), states(report, "backups")) == (["skip"], ["warn"])
    assert [path.name for path in folder.iterdir()] == ["config.json"]


@pytest.mark.parametrize("harm", ["a page", "the header", "gone"])
def test_a_broken_database_is_named_and_left_while_agents_are_still_checked(machine, folder, harm):
    machine.install(".claude")
    machine.run("setup")
    machine.run("backup")
    path = folder / "recall.db"
    start, data = 4096 * 3 if harm == "a page" else 0, bytearray(path.read_bytes())
    data[start : start + 4096] = b"\xff" * 4096
    path.unlink() if harm == "gone" else path.write_bytes(data)
    report = machine.report("doctor", "--fix", fails=True)
    assert (states(report, "database"), "recall restore" in detail(report, "database")) == (["fail"], True)
    assert (states(report, "backups"), states(report, "claude-code")) == (["ok"], ["ok"] * 3)
    assert not path.exists() if harm == "gone" else path.read_bytes() == data


def test_the_index_a_sync_and_a_missing_secret_are_reported(machine, folder, diary, model_folder, untried):
    diary.write("Written before there was a model.")
    machine.run("setup", "--agent", "cursor")
    configure(folder, modelPath=str(model_folder), location={"latitude": 50.0, "longitude": 14.0}, **GUARDED)
    report = machine.report("doctor", fails=True)
    assert [states(report, name) for name in ("index", "sync", "access")] == [["warn"], ["warn"], ["fail"]]
    machine.put(".recall-secret", "coding-secret").chmod(0o644)
    report = machine.report("doctor", "--fix")
    assert (states(report, "index"), states(report, "access")) == (["fixed"], ["fixed"])


def test_a_missing_secret_is_no_warning_until_there_is_an_agent(machine, folder, request):
    configure(folder, **GUARDED)
    report = machine.report("doctor")
    assert [states(report, name) for name in ("access", "server", "hook")] == [["skip"], ["ok"], ["skip"]]
    assert "got:" not in detail(report, "server")
    request.getfixturevalue("untried")
    secret = machine.put(".recall-secret", OWNER)
    assert states(machine.report("doctor"), "access") == ["warn"]
    secret.unlink()
    machine.install(".claude")
    assert states(machine.report("doctor"), "access") == ["warn"]


def test_a_remote_diary_is_asked_and_no_local_one_is_made(machine, folder, tmp_path):
    machine.install(".claude")
    with serving(tmp_path / "server") as site:
        machine.run("setup", "--url", site.url, "--key", site.key("coding"))
        report = machine.report("doctor")
    assert [states(report, name) for name in ("remote", "hook", "database")] == [["ok"], ["ok"], ["skip"]]
    report = machine.report("doctor", fails=True)
    assert ("Cannot reach" in detail(report, "remote"), states(report, "claude-code")) == (True, ["ok"] * 3)
    assert not (folder / "recall.db").exists()
