import json
from contextlib import closing

from typer.testing import CliRunner

from diary.access.caller import CODING, OWNER
from diary.cli.app import app
from diary.startup import open_home
from diary.transcripts import consent, history, review, search
from tests.backup.support import snapshot
from tests.support.memory import SHOP
from tests.support.transcripts import index


def run(*arguments):
    done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_an_export_carries_past_work_once_and_the_import_can_be_undone(diary, new, scan, root, tmp_path, monkeypatch):
    new().person("Look").agent("The root cause was a walnut in the gearbox.").fork().agent("hazel")
    new().tool("mcp__recall__health").agent("The root cause was a pecan in the gearbox.")
    scan()
    review.reject(diary.home, OWNER, 1)
    run("export", first := tmp_path / "first.jsonl")

    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "second"))
    assert [json.loads(run("import", first, "--json"))["added"] for _ in range(2)] == [4, 0]
    run("export", second := tmp_path / "second.jsonl")
    assert first.read_text() == second.read_text()
    with closing(open_home()) as home:
        assert [len(search.search_turns(home, who, "gearbox", 5).turns) for who in (OWNER, CODING)] == [2, 1]
        counts = index(home, root)
        assert (counts["messages"], counts["items"]) == (0, 0)
        run("import", "--undo", "last")
        assert history.sessions(home, OWNER) == [] and review.queue(home, OWNER).total == 0


def test_a_restore_takes_back_no_restriction_exclusion_or_opt_out(diary, new, scan):
    log = new().agent("walnut")
    scan()
    home, saved = diary.home, snapshot(diary.home)
    log.tool("mcp__recall__health")
    scan()
    consent.leave_out(home, OWNER, consent.Project(SHOP))
    consent.opt_out(home, OWNER)
    run("restore", saved)
    assert history.sessions(home, CODING) == [] and len(history.sessions(home, OWNER)) == 1
    assert (consent.folders(home.db), consent.left_out(home.db)) == ([], [consent.Project(SHOP)])


def test_a_restore_keeps_an_item_rejected_and_erased_work_from_agents(diary, new, scan, repo):
    new().person("Look").agent("The root cause was a walnut in the gearbox.")
    scan()
    home, saved = diary.home, snapshot(diary.home)
    review.reject(home, OWNER, 1)
    assert "stays rejected: 1 review item" in run("restore", saved)
    assert review.queue(home, OWNER).total == 0 and search.search_turns(home, CODING, "gearbox", 5).turns
    run("transcripts", "erase", repo, "--yes")
    assert "for you alone, in the trash: 2 past-work messages" in run("restore", saved)
    assert not search.search_turns(home, CODING, "gearbox", 5).turns
