import json

import pytest
from typer.testing import CliRunner

from diary.cli.app import app
from diary.errors import RecallError
from tests.support import recall, recall_json


@pytest.fixture
def run(repo, monkeypatch):
    """`recall memory` in this process, inside the repo."""
    monkeypatch.chdir(repo)

    def run(*arguments, stdin=None, code=0):
        result = CliRunner().invoke(app, ["memory", *map(str, arguments)], stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


def test_the_installed_command_teaches_and_undoes(run):
    assert "To undo: `recall memory reject 1`." in recall("memory", "correct", "use", "pnpm,", "not", "npm").stdout
    assert recall_json("memory", "compile", "add", "a", "package")["ids"] == [1]
    assert "not found" in recall("memory", "reject", 2, fails=True).stderr


def test_every_command_does_its_part(run, repo):
    (repo / "go.mod").write_text("module shop\n")
    assert run("save", "-", "--global", "--tags", "net", "--json", stdin="Port is 80\n")["workspace"] is None
    assert run("review", "prefer small functions", "--json")["status"] == "candidate"
    assert run("confirm", 2, "--json")["status"] == "active"
    assert run("outcome", 2, "followed", "--json")["confidence"] == 0.95
    assert run("decide", "Keep SQLite", "--reasons", "one file", "--json")["text"] == "Keep SQLite\nReasons: one file"
    assert run("summarize", "Fixed tax", "--session", "s", "--json")["type"] == "summary"
    assert len(run("batch", "-", "--json", stdin='["a fact", "more facts"]')) == 2
    assert (
        run("extract", "--json", stdin="Assistant: Done.\rUser: never use em dashes")[0]["text"]
        == "never use em dashes"
    )
    assert run("edit", 1, "Port is 8080", "--json")["text"] == "Port is 8080"
    assert run("move", 1, ".", "--json")["workspace"] == "github.com/acme/shop"
    run("link", 1, 3)
    assert run("show", 1, "--json")["links"] == [{"relation": "relates_to", "to": 3}]
    run("forget", 1)
    assert run("search", "port", "--json") == []
    run("restore", 1)
    assert "Port is 8080" in run("search", "port")
    assert len(run("list", "--since", "1h", "--json")) == run("workspaces", "--json")[0]["memories"] == 7
    assert "go test" in run("scan")
    assert run("quality", "--json")["stage"] == "cold"
    run("publish")
    assert run("compile") in (repo / ".recall/context.md").read_text()
    assert run("compile", "plum", "dumplings") == ""


def test_scan_names_a_manifest_that_it_cannot_parse(run, repo):
    (repo / "package.json").write_text("{")
    assert "Skipped package.json, which cannot be parsed" in run("scan")
    assert len(run("scan", "--json")["skipped"]) == 1


def test_an_export_moves_to_another_home(run, tmp_path, monkeypatch):
    run("save", "Žluťoučký kůň", "--restricted")
    run("export", tmp_path / "all.jsonl")
    with pytest.raises(RecallError, match="exists"):
        run("export", tmp_path / "all.jsonl")
    exported = (tmp_path / "all.jsonl").read_text()
    (tmp_path / "all.jsonl").write_bytes(b"\xef\xbb\xbf" + exported.replace("\n", "\r\n\r\n").encode())
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "second"))
    assert run("import", tmp_path / "all.jsonl", "--json") == {"added": 1, "present": 0}
    assert run("export") == exported


def test_eval_says_which_cases_fail(run):
    run("correct", "use pnpm instead of npm")
    cases = [
        {"query": "add a dependency", "all_of": ["PNPM"]},
        {"query": "plum dumplings", "empty": True, "budget": None},
        {"name": "wrong", "any_of": ["yarn"], "none_of": ["pnpm"]},
    ]
    report = run("eval", "-", "--json", stdin=json.dumps(cases), code=1)
    assert (report["passed"], report["mrr"]) == (2, 0.5)
    assert report["cases"][2]["faults"] == ["has 'pnpm'", "lacks each of 'yarn'"]
    assert "2 of 2 passed" in run("eval", "-", stdin=json.dumps(cases[:2]))
    with pytest.raises(RecallError, match="cannot fail"):
        run("eval", "-", stdin='{"query": "x"}')
