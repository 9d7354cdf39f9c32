import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from diary.store import sqlite3
from tests.support import GUARDED, ORCHARD, OWNER, configure, on_disk, recall, recall_json


def test_secret_set_shows_secrets_once_and_says_what_to_do(folder, diary):
    configure(folder, TierHotDays=3)
    private, shared = diary.write("private"), diary.write("shared", restricted=False)
    printed = recall("secret", "set").stdout
    guardian, coding = re.findall(r"^\w+ secret: (\S+)", printed, re.MULTILINE)
    assert re.search(f'claude.ai: paste this .*\n +Pass secret="{guardian}"', printed)
    assert re.search(f"{coding}\n.*\n +Coding agents: run `recall setup`", printed)
    assert "Coding agents cannot see 1 entry of 2." in printed

    assert "private" in diary.get(private, secret=guardian)
    assert [diary.attempt("diary", action="get", id=id, secret=coding)[0] for id in (private, shared)] == [False, True]
    assert json.loads((folder / "config.json").read_text())["TierHotDays"] == 3
    stored = on_disk(folder)
    assert guardian.encode() not in stored and coding.encode() not in stored
    assert "Both secrets are set" in recall("secret", "set", fails=True).stderr


def test_a_new_secret_replaces_the_old_under_the_owners_spelling_and_through_a_link(folder, tmp_path, diary):
    real = tmp_path / "dotfiles.json"
    real.write_text(json.dumps({"GUARDIANSECRETHASH": GUARDED["guardianSecretHash"]}))
    (folder / "config.json").symlink_to(real)
    new = recall_json("secret", "set", "guardian")["secrets"]["guardian"]
    assert [diary.attempt("diary_search", secret=secret)[0] for secret in (OWNER, new)] == [False, True]
    assert ((folder / "config.json").is_symlink(), list(json.loads(real.read_text()))) == (True, ["GUARDIANSECRETHASH"])


def test_only_an_explicit_command_reopens_the_diary(guarded, folder):
    assert "--yes" in recall("secret", "clear", fails=True).stderr
    assert "scope remove" in recall("secret", "clear", "--yes", fails=True).stderr
    configure(folder, scopes=[])
    recall("secret", "clear", "--yes")
    assert "the owner only" in guarded.call("diary", content="x")


def test_a_scope_needs_a_guardian_and_a_sound_name():
    assert "guardian secret" in recall("scope", "add", "orchard", fails=True).stderr
    assert "cannot name a scope" in recall("scope", "add", "*", fails=True).stderr


def test_scopes_added_at_the_same_time_all_work(guarded):
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(lambda name: recall_json("scope", "add", name), ["a", "b", "c"]))
    for each in made:
        assert f"scope {each['scope']}." in guarded.call("diary", content="x", secret=each["secrets"]["scope"])
    assert "exists" in recall("scope", "add", "A", fails=True).stderr
    assert "cannot see" not in recall("scope", "add", "d").stdout
    renewed = recall_json("secret", "set", "--scope", "orchard")["secrets"]["scope"]
    assert [guarded.attempt("diary_search", secret=secret)[0] for secret in (ORCHARD, renewed)] == [False, True]


def test_removing_a_scope_keeps_its_entries_revokes_its_keys_and_reserves_its_name(folder, guarded):
    id = guarded.write("the valve leaks", secret=ORCHARD)
    with closing(sqlite3.connect(folder / "recall.db", isolation_level=None)) as db:
        for scope in ("orchard", "meadow"):
            columns = "name, key_hash, scope, created_at, revoked"
            db.execute(f"INSERT INTO api_keys ({columns}) VALUES ('k', ?, ?, '2026-01-01', 0)", (scope, scope))
        assert recall_json("scope", "remove", "orchard") == {"name": "orchard", "entries_kept": 1, "keys_revoked": 1}
        assert db.execute("SELECT scope FROM api_keys WHERE revoked").fetchall() == [("orchard",)]
    assert "wrong" in guarded.refusal("diary_search", secret=ORCHARD)
    assert guarded.find("valve", scope="orchard", secret=OWNER) == [id]
    assert recall("scope", "list").stdout == "meadow   active     0 entries\norchard  removed    1 entry\n"
    assert "reserved" in recall("scope", "add", "Orchard", fails=True).stderr

    configure(folder, **GUARDED)  # an old copy of the config comes back
    assert "wrong" in guarded.refusal("diary_search", secret=ORCHARD)
    again = recall_json("scope", "add", "orchard", "--reuse")["secrets"]["scope"]
    assert guarded.find("valve", secret=again) == [id]


def test_a_scope_taken_out_of_the_config_by_hand_is_reserved_too(folder, guarded):
    guarded.write("x", secret=ORCHARD)
    configure(folder, scopes=[])
    assert "reserved" in recall("scope", "add", "orchard", fails=True).stderr
