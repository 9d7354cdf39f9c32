"""A restore remembers what was hidden, deleted, erased or rejected after its backup."""

import gzip
import json

import pytest

from tests.backup.support import snapshot, spoil, sql
from tests.support import CODING, FIXTURES, GUARDED, ORCHARD, OWNER, configure, jsonl
from tests.support.importing import command, exported


@pytest.fixture
def owner(guarded, clock):
    """Calls a tool as the owner, a minute after the last call."""

    def call(tool, action, **arguments):
        clock.advance(minutes=1)
        return guarded.call(tool, action=action, secret=OWNER, **arguments)

    return call


@pytest.fixture
def seen(guarded):
    """All that a coding agent can read of the first entry, the first memory, today and the walnuts."""
    asked = [
        *(("diary", {"action": action, "id": 1}) for action in ("get", "history")),
        *(("diary_search", {"action": "query", "query": "walnut", "trashed": flag}) for flag in (False, True)),
        *(("diary_day", {"action": action}) for action in ("view", "history")),
        ("memory_search", {"action": "export"}),
    ]
    return lambda: "\n".join(guarded.attempt(tool, secret=CODING, **more)[1] for tool, more in asked)


def restored(source, *flags):
    return json.loads(command("restore", source, *flags, "--json"))["since"]


KINDS = {
    "entry": ("diary", "write", {"id": 1}, "update", ("delete", {"id": 1})),
    "memory": ("memory", "save", {"id": 1}, "update", ("forget", {"id": 1})),
    "calendar note": ("diary_day", "plan", {}, "plan", ("plan", {"clear": True})),
}


@pytest.mark.parametrize("noun", KINDS)
@pytest.mark.parametrize("what", ["hidden", "replaced", "deleted", "erased"])
def test_what_the_owner_took_back_stays_theirs_and_is_counted(guarded, owner, seen, noun, what):
    tool, write, which, edit, (delete, how) = KINDS[noun]
    owner(tool, write, content="The walnut xylophone", restricted=False)
    saved = snapshot(guarded.home)
    assert "xylophone" in seen()
    if what in ("hidden", "replaced"):
        owner(tool, edit, **which, **{"restricted": True} if what == "hidden" else {"content": "The walnut"})
    else:
        owner(tool, delete, **how)
    if what == "erased":
        command("trash", "empty", "--yes")
    assert restored(saved)["hidden" if what == "replaced" else what] == {noun: 1}
    assert "xylophone" not in seen() and "xylophone" in command("export", "-")
    restored(saved)
    assert "xylophone" not in seen()


@pytest.mark.parametrize("bundled", [False, True])
def test_an_erased_entry_and_a_rejected_rule_reach_no_agent(guarded, owner, seen, tmp_path, bundled):
    owner("diary", "write", content="The walnut xylophone", restricted=False)
    owner("memory", "correct", content="Always use pecan oil", workspace="global", restricted=False)
    saved = json.loads(command("backup", "--json", *(["--to", tmp_path / "a.zip"] if bundled else [])))["path"]

    def pack():
        return guarded.call("memory_search", action="compile", query="oil", secret=CODING)

    assert "pecan" in pack()
    owner("diary", "update", id=1, restricted=True)
    owner("diary", "delete", id=1)
    command("trash", "empty", "--yes")
    owner("memory", "reject", id=1)
    owner("diary", "write", content="Newer")
    owner("health", "log_migraine")
    assert command("restore", saved, "--dry-run").count("1 entry") == 2
    told = command("restore", saved)
    assert "What you erased after the backup is back, for you alone, in the trash: 1 entry." in told
    assert "What you rejected after the backup stays rejected: 1 memory." in told
    assert "Newer than the backup, and set aside: 1 entry, 1 health log." in told
    owner("diary", "restore", id=1)
    assert "xylophone" not in seen() and "pecan" not in pack()


@pytest.mark.parametrize("noun", ["entry", "memory"])
@pytest.mark.parametrize("undelete", [False, True])
def test_what_was_only_deleted_comes_out_of_the_trash_for_its_readers(guarded, owner, seen, noun, undelete):
    tool, write, which, _, (delete, _) = KINDS[noun]
    owner(tool, write, content="The walnut xylophone", restricted=False)
    saved = snapshot(guarded.home)
    owner(tool, delete, **which)
    if undelete:
        restored(saved, "--undelete")
    else:
        restored(saved)
        owner(tool, "restore", **which)
    assert "xylophone" in seen()


@pytest.mark.parametrize("noun", ["entry", "memory"])
def test_what_was_hidden_in_the_trash_does_not_come_out_open(guarded, owner, seen, noun):
    tool, write, which, edit, (delete, _) = KINDS[noun]
    owner(tool, write, content="The walnut xylophone", restricted=False)
    owner(tool, delete, **which)
    saved = snapshot(guarded.home)
    owner(tool, edit, **which, restricted=True)
    restored(saved)
    owner(tool, "restore", **which)
    assert "xylophone" not in seen()


def test_an_agents_own_edit_hides_nothing_until_the_owner_replaces_it(guarded, owner, seen, clock):
    guarded.write("The walnut xylophone", secret=CODING)
    first = snapshot(guarded.home)
    clock.advance(minutes=1)
    guarded.call("diary", action="update", id=1, content="The walnut zeppelin", secret=CODING)
    second = snapshot(guarded.home)
    assert restored(first) == {"set_aside": {"edit": 1}} and "xylophone" in seen()
    restored(second)
    owner("diary", "update", id=1, content="The walnut")
    restored(second)
    assert "xylophone" not in seen() and "zeppelin" not in seen()


def test_what_left_a_scope_does_not_go_back_to_it(guarded, owner):
    owner("diary", "write", content="The walnut", scope="orchard", restricted=False)
    saved = snapshot(guarded.home)
    assert guarded.find("walnut", secret=ORCHARD) == [1]
    owner("diary", "update", id=1, scope="meadow")
    assert restored(saved)["hidden"] == {"entry": 1} and guarded.find("walnut", secret=ORCHARD) == []


def test_an_open_plan_that_was_hidden_joins_the_restricted_one(guarded, owner, seen):
    owner("diary_day", "plan", content="xylophone", restricted=False)
    owner("diary_day", "plan", content="zeppelin", restricted=True, append=True)
    saved = snapshot(guarded.home)
    owner("diary_day", "plan", content="walnut", restricted=False)
    restored(saved)
    assert "xylophone" not in seen() and "zeppelin\nxylophone" in owner("diary_day", "view")


def test_a_removed_health_log_stays_removed(guarded, owner):
    owner("health", "log_migraine", severity=7)
    saved = snapshot(guarded.home)
    owner("health", "remove", id=1)
    assert restored(saved) == {"deleted": {"health log": 1}}
    assert [bool(log["removed_at"]) for log in exported("log")] == [True]


def test_a_rule_that_came_and_was_rejected_since_is_not_learned_again(guarded, owner):
    saved = snapshot(guarded.home)
    owner("memory", "correct", content="Always use pecan oil", workspace="global")
    owner("memory", "reject", id=1)
    assert restored(saved) == {"rejected": {"memory": 1}}
    assert [line["memory"]["status"] for line in exported("memory")] == ["rejected"]


def test_it_is_remembered_through_a_restore_of_an_older_backup(guarded, owner, seen):
    older = snapshot(guarded.home)
    owner("diary", "write", content="The walnut xylophone", restricted=False)
    newer = snapshot(guarded.home)
    owner("diary", "update", id=1, restricted=True)
    restored(older)
    assert restored(newer) == {"hidden": {"entry": 1}} and "xylophone" not in seen()


def test_what_was_erased_without_a_tombstone_is_hidden(guarded, owner, seen, folder):
    owner("diary", "write", content="The walnut xylophone", restricted=False)
    saved = snapshot(guarded.home)
    owner("diary", "delete", id=1)
    command("trash", "empty", "--yes")
    sql(folder / "recall.db", "DELETE FROM tombstones")
    assert restored(saved) == {"hidden": {"entry": 1}} and "xylophone" not in seen()


def test_an_import_that_was_undone_comes_back_only_to_the_trash(guarded, seen, tmp_path):
    line = {"date": "2026-03-05", "content": "The walnut xylophone", "restricted": False}
    command("import", jsonl(tmp_path / "notes.jsonl", [line]))
    saved = snapshot(guarded.home)
    assert "xylophone" in seen()
    command("import", "--undo", "last")
    assert restored(saved) == {"erased": {"entry": 1}} and "xylophone" not in seen()


def test_a_damaged_database_still_tells_what_was_hidden(guarded, owner, folder):
    owner("diary", "write", content="The walnut", restricted=False)
    saved = snapshot(guarded.home)
    owner("diary", "update", id=1, restricted=True)
    spoil(folder / "recall.db")
    assert restored(saved)["hidden"] == {"entry": 1}
    assert [entry["restricted"] for entry in exported("entry")] == [True]


def test_a_move_to_a_new_machine_hides_nothing(guarded, owner, tmp_path, monkeypatch):
    owner("diary", "write", content="The walnut", restricted=False)
    owner("diary", "update", id=1, content="The pecan")
    owner("diary", "delete", id=1)
    before, saved = command("export", "-"), snapshot(guarded.home)
    assert restored(saved) == {} and command("export", "-") == before
    configure(tmp_path / "new", **GUARDED)
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "new"))
    assert restored(saved) == {} and command("export", "-") == before


def test_a_restore_of_what_is_there_hides_nothing_even_of_versions_saved_in_one_instant(folder, tmp_path):
    folder.mkdir()
    for path in (folder / "recall.db", saved := tmp_path / "saved.db"):
        path.write_bytes(gzip.decompress((FIXTURES / "releases/0010/recall.db.gz").read_bytes()))
    before = command("export", "-")
    assert restored(saved) == {} and command("export", "-") == before
