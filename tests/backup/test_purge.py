import pytest

from diary.access.caller import OWNER
from diary.backup.purge import carry_out, plan
from diary.config import ConfigFile
from tests.backup.support import attach, restore, snapshot
from tests.support import configure, in_process, over_stdio, recall, recall_json
from tests.support.machine import Machine


def tree(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir())


def put(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return sorted(names)


def purge(folder):
    carry_out(ConfigFile(folder), OWNER, plan(ConfigFile(folder), OWNER, []))


@pytest.fixture(autouse=True)
def machine(folder, tmp_path, monkeypatch):
    return Machine(tmp_path, monkeypatch)


@pytest.fixture
def used(folder):
    configure(folder, tierHotDays=3)
    with in_process(folder) as session:
        attach(session.home, session.write("walnut"), b"pixels")
        restore(folder, snapshot(session.home))
    put(folder, "google-health.token", "google-health.key")
    put(folder / "models/all-MiniLM-L6-v2", "download.lock", "tokenizer.json", "onnx/model_quantized.onnx")
    return folder


def test_it_needs_yes_and_then_removes_what_the_dry_run_named(used):
    before = tree(used)
    assert "--yes" in recall("purge", fails=True).stderr
    planned = recall_json("purge", "--dry-run", "--yes")
    assert tree(used) == before and sorted(planned["files"]) == [str(used / name) for name in before]
    assert "Removed" in recall("purge", "--yes").stdout
    assert not used.exists()
    assert "nothing" in recall("purge", "--yes").stdout and not used.exists()


def test_the_owners_files_stay_even_among_ours(used):
    mine = put(
        used,
        *("notes.txt", "prompt.md", "fitbit.json", "recall.db.bak", "my.lock", "backups/recall-mine.db"),
        *("attachments/cat.jpg", "models/mine/tokenizer.json", "models/all-MiniLM-L6-v2/model.onnx"),
        *("models/chosen/download.lock", "models/chosen/tokenizer.json"),
    )
    configure(used, promptFile="prompt.md", modelPath="models/chosen")
    assert plan(ConfigFile(used), OWNER, []).left == sorted(used / name for name in mine)
    purge(used)
    assert tree(used) == mine


def test_a_database_elsewhere_goes_and_its_neighbours_stay(folder, tmp_path):
    mine = put(tmp_path / "disk", "taxes.db", "key", "dotfiles.json")
    (tmp_path / "disk/dotfiles.json").write_text("{}")
    folder.mkdir()
    (folder / "config.json").symlink_to(tmp_path / "disk/dotfiles.json")
    configure(folder, databasePath=str(tmp_path / "disk/diary[1].db"), tokenKeyPath=str(tmp_path / "disk/key"))
    with in_process(folder) as session:
        snapshot(session.home)
    purge(folder)
    assert tree(tmp_path / "disk") == mine and not folder.exists()


def test_a_database_that_this_recall_never_wrote_stays(original):
    before = (original / "recall.db").read_bytes()
    purge(original)
    assert (original / "recall.db").read_bytes() == before


@pytest.mark.parametrize("keep", [False, True])
def test_what_setup_wrote_goes_unless_it_is_kept(machine, folder, keep):
    machine.put(".claude/settings.json", {"theme": "dark"})
    before = machine.state()
    machine.run("setup", "--agent", "claude-code")
    wired = machine.state()
    assert machine.report("purge", "--dry-run")["setup"] and machine.state() == wired != before
    machine.run("purge", "--yes", *["--keep-setup"] * keep)
    assert machine.state() == (wired if keep else before)
    assert (folder.exists(), (folder / "recall.db").exists()) == (keep, False)


@pytest.mark.slow
def test_it_waits_for_running_servers(used):
    with over_stdio() as server:
        assert "has it open" in recall("purge", "--yes", fails=True).stderr
        assert "walnut" in server.get(1)
