"""What was deleted or replaced comes in from an export as the owner's alone, and can still be undone."""

import json

import pytest

from tests.support import CODING, GUARDED, OWNER, configure, in_process, jsonl
from tests.support.importing import command, counts, imported

ADDED_FIELDS = "reopen", "withdrawn_revisions", "by_guest", "cleared"


def as_released(line):
    """The release before these fields left all of it open."""
    line = {name: as_released(value) if name == "memory" else value for name, value in line.items()}
    if "history" in line:
        line["history"] = [as_released(event) for event in line["history"]]
    opened = {"restricted": False} if "restricted" in line else {}
    return {name: value for name, value in line.items() if name not in ADDED_FIELDS} | opened


@pytest.mark.parametrize("form", [dict, as_released])
def test_no_agent_reads_it_until_the_owner_brings_it_back(guarded, clock, tmp_path, monkeypatch, form):
    def owner(session, tool, action, **arguments):
        clock.advance(minutes=1)
        session.call(tool, action=action, secret=OWNER, **arguments)

    for tool, write, delete in (("diary", "write", "delete"), ("memory", "save", "forget")):
        owner(guarded, tool, write, content="The walnut xylophone", restricted=False)
        owner(guarded, tool, "update", id=1, content="The walnut")
        owner(guarded, tool, write, content=f"A deleted {tool} zeppelin", restricted=False)
        owner(guarded, tool, delete, id=2)
    owner(guarded, "diary_day", "plan", content="xylophone", restricted=False)
    owner(guarded, "diary_day", "plan", content="pecan")
    file = jsonl(tmp_path / "all.jsonl", (form(json.loads(line)) for line in command("export", "-").splitlines()))

    configure(new := tmp_path / "new", **GUARDED)
    monkeypatch.setenv("RECALL_HOME", str(new))
    assert counts(imported(file))[1:] == (0, 0)
    with in_process(new, clock) as session:

        def seen():
            asked = [("diary", {"action": action, "id": id}) for action in ("get", "history") for id in (1, 2)]
            asked += [("diary_day", {"action": "history"}), ("memory_search", {"action": "export"})]
            return "\n".join(session.attempt(tool, secret=CODING, **more)[1] for tool, more in asked)

        assert "walnut" in seen() and "pecan" in seen() and "xylophone" not in seen() and "zeppelin" not in seen()
        assert "revision 2" in session.get(1, secret=CODING)
        for tool in ("diary", "memory"):
            owner(session, tool, "restore", id=2)
            assert f"A deleted {tool} zeppelin" in seen()
        owner(session, "diary", "restore", id=1, revision=1)
        assert "xylophone" in session.get(1, secret=CODING)


def test_a_cleared_plan_is_still_in_the_trash(diary, clock, tmp_path, monkeypatch):
    for arguments in ({"content": "xylophone"}, {"clear": True}, {"content": "walnut"}):
        clock.advance(minutes=1)
        diary.call("diary_day", action="plan", **arguments)
    command("export", file := tmp_path / "all.jsonl")
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "new"))
    imported(file)
    assert "holds 1 cleared plan" in command("trash")
