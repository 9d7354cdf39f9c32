import json
from contextlib import closing

from typer.testing import CliRunner

from diary.access.caller import CODING, OWNER
from diary.cli.app import app
from diary.memory.transcripts import consent, finding, history, projects, review
from diary.startup import open_home
from diary.transfer.backup import carry_over, safeguards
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
        assert [len(finding.search(home, who, "gearbox", 5).turns) for who in (OWNER, CODING)] == [2, 1]
        counts = index(home, root)
        assert (counts["messages"], counts["items"]) == (0, 0)
        run("import", "--undo", "last")
        assert history.sessions(home, OWNER) == [] and review.queue(home, OWNER).total == 0


def test_a_restore_takes_back_no_restriction_exclusion_or_opt_out(diary, new, scan, root, tmp_path, clock):
    log = new().agent("walnut")
    with closing(open_home(tmp_path / "backup", clock)) as backup:
        index(backup, root)
        log.tool("mcp__recall__health")
        scan()
        projects.leave_out(diary.home, OWNER, consent.Project(SHOP))
        consent.opt_out(diary.home, OWNER)
        with diary.home.db.read() as now, backup.db.write() as restored:
            carry_over.apply(restored, safeguards.read(now, current=True), trusting=False)
        assert history.sessions(backup, CODING) == [] and len(history.sessions(backup, OWNER)) == 1
        assert (consent.folders(backup.db), consent.left_out(backup.db)) == ([], [consent.Project(SHOP)])
