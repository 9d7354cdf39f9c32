"""The installed hook commands, as agents run them."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing

import pytest
from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client

from diary.agent_context import sessions
from diary.agents import hook_socket, relay
from diary.clock import system_clock
from diary.errors import StoreError
from diary.resident.host import hosting
from diary.startup import open_home
from diary.store import snapshots, sqlite3
from tests.support import (
    CODING,
    GUARDED,
    ORCHARD,
    OWNER,
    RECALL,
    configure,
    connect,
    eventually,
    on_disk,
    over_stdio,
    recall,
)
from tests.support.http import over_http, serving
from tests.support.memory import SHOP, Agent, agent_in, hook, make_repo

pytestmark = pytest.mark.slow

PNPM, NPM = "don't use npm, use pnpm", "don't use pnpm, use npm"


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "shop", go_mod="module shop\n")


@pytest.fixture
def home(folder):
    """With a listener, as a running server has."""
    with closing(open_home(folder)) as home, hosting(home):
        wait_for_listener(folder)
        yield home


def wait_for_listener(folder):
    eventually(lambda: folder.exists() and hook_socket.ask(folder, {}))


def correct_reverse_and_undo(repo, **env):
    def run(name, session, **more):
        done = hook(name, {"session_id": session, "cwd": str(repo), **more}, **env)
        assert done.stderr == ""
        return done

    said = run("prompt", "one", prompt=PNPM)
    assert "To undo: `recall memory reject" in said.output["systemMessage"]
    assert said.output["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert run("end", "one", reason="other").stdout == ""
    started = run("start", "two", source="startup")
    assert PNPM in started.context and "go test" in started.context
    assert started.output["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    notice = run("prompt", "two", prompt=NPM).output["systemMessage"]
    context = run("start", "three").context
    assert NPM in context and PNPM not in context
    undo = re.search("`recall (.*?)`", notice)[1].split()
    done = subprocess.run([RECALL, *undo], env=os.environ | env, capture_output=True, text=True)
    assert f'"{PNPM}" is active again' in done.stdout, done.stderr


def test_correct_once_and_reverse_with_no_server(repo):
    correct_reverse_and_undo(repo)


def test_the_same_against_a_server_over_http_as_a_scoped_collaborator(repo, folder, tmp_path):
    configure(folder, **GUARDED)
    laptop = tmp_path / "laptop"
    with serving(folder) as site:
        key = site.key()
        configure(laptop, Remote={"URL": site.url + "/", "Key": key})
        correct_reverse_and_undo(repo, RECALL_HOME=str(laptop), RECALL_SECRET=ORCHARD)
        refused = hook("start", {"cwd": str(repo)}, RECALL_HOME=str(laptop))
        assert refused.stdout == "" and "needs a secret" in refused.stderr
        with site.mcp(key) as session:
            assert PNPM in Agent(session, site.home, ORCHARD).pack(workspace=SHOP)
            assert Agent(session, site.home, CODING).find(status="all") == []
    gone = hook("prompt", {"cwd": str(repo), "prompt": PNPM}, RECALL_HOME=str(laptop), RECALL_SECRET=ORCHARD)
    assert re.search("is queued.*Cannot reach", gone.output["systemMessage"])
    assert hook("prompt", {"prompt": "what does this do?"}, RECALL_HOME=str(laptop)).stdout == ""
    assert sorted(path.suffix for path in laptop.iterdir()) == [".json", relay.SUFFIX]


def test_rules_said_while_the_server_is_down_arrive_once_in_order_and_for_their_own_readers(repo, folder, tmp_path):
    configure(folder, **GUARDED)
    laptop, token = tmp_path / "laptop", "ghp_" + "a1B2" * 9

    def run(name, secret=ORCHARD, **more):
        return hook(name, {"cwd": str(repo), **more}, RECALL_HOME=str(laptop), RECALL_SECRET=secret)

    with serving(folder) as site:
        key = site.key()
        configure(laptop, remote={"url": site.url, "key": key})
    for prompt in (PNPM, NPM, f"Always deploy with {token} and {ORCHARD}. Now count the walnuts."):
        run("prompt", session_id="one", prompt=prompt)
    files = {file: file.read_text() for file in laptop.glob(f"*{relay.SUFFIX}")}
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3
    assert not re.search(f"{token}|{ORCHARD}|walnuts", "".join(files.values()))

    with serving(folder, system_clock) as site, site.mcp(key) as session:
        configure(laptop, remote={"url": site.url, "key": key})
        assert "npm" not in run("start", CODING).stdout and all(file.exists() for file in files)
        for _ in range(2):
            started = run("start")
            assert NPM in started.context and PNPM not in started.context and "deploy with [masked]" in started.context
            assert not any(file.exists() for file in files)
            # As if each answer had been lost on its way back.
            for file, text in files.items():
                file.write_text(text)
        orchard = Agent(session, site.home, ORCHARD)
        assert len(orchard.find(status="superseded")) == 1 and orchard.ask(status="all").count("use pnpm") == 2


def test_a_rule_said_while_the_database_is_locked_is_saved_by_the_next_hook(home, folder, repo, monkeypatch):
    monkeypatch.setattr(sessions, "WAIT_SECONDS", 0.01)
    monkeypatch.setattr(sessions, "LEARNING_SECONDS", 0.01)
    event = {"session_id": "one", "cwd": str(repo)}
    with closing(sqlite3.connect(home.db.path, isolation_level=None, timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        for prompt in ("never use em dashes", PNPM):
            assert re.search(
                "is queued.*is holding it", hook("prompt", event | {"prompt": prompt}).output["systemMessage"]
            )
    with agent_in(repo, home) as agent:
        agent.correct(NPM)
        started = hook("start", event | {"session_id": "two"})
        assert "em dashes" in started.context and "To undo" in started.output["systemMessage"]
        # What was said later still holds, and the earlier word is not lost.
        assert NPM in started.context and PNPM not in started.context and PNPM in agent.ask(status="candidate")


def test_an_agents_correction_made_while_the_database_is_locked_is_saved_by_the_next_hook(home, folder, repo):
    rule, token = "Bump <api-version> with each release.", "ghp_" + "a1B2" * 9
    server = StdioServerParameters(command=RECALL, args=["serve", "--coding"], env=dict(os.environ), cwd=repo)
    with connect(stdio_client(server, errlog=sys.__stderr__)) as session:
        with closing(sqlite3.connect(home.db.path, isolation_level=None, timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            said = session.call("memory", action="correct", content=rule, tags="walnut", evidence=f"pecan {token}")
        assert "is queued" in said and token.encode() not in on_disk(folder, f"*{relay.SUFFIX}")
        assert rule in hook("start", {"session_id": "two", "cwd": str(repo)}).context
        saved = session.call(
            "memory_search",
            action="get",
            id=int(re.search(r"#(\d+)", session.call("memory_search", query="bump release"))[1]),
        )
        assert all(word in saved for word in (SHOP, "correction", "walnut", "pecan"))
    assert not list(folder.glob(f"*{relay.SUFFIX}"))


def test_purge_removes_queued_rules(folder, repo):
    folder.mkdir()
    (folder / "config.json").write_text("{broken")
    hook("prompt", {"cwd": str(repo), "prompt": PNPM})
    (folder / "config.json").unlink()
    assert relay.SUFFIX in recall("purge", "--yes").stdout and not folder.exists()


def test_the_agent_is_asked_about_what_may_be_a_rule_and_nothing_is_stored(home, folder, repo):
    said = hook("prompt", {"session_id": "one", "cwd": str(repo), "prompt": "make a rule that we squash walnuts"})
    assert "memory action=correct" in said.context and "systemMessage" not in said.output
    assert b"walnuts" not in on_disk(folder, "recall.db*")


def imported(event):
    done = hook("prompt", event, PYTHONPROFILEIMPORTTIME="1")
    assert "To undo" in done.context
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_a_hook_finds_either_server_by_itself_and_loads_no_model_without_one(with_model, folder, repo, tmp_path):
    event = {"session_id": "one", "cwd": str(repo)}
    with over_http(tmp_path / "log") as site:
        wait_for_listener(folder)
        assert "sqlalchemy" not in imported(event | {"prompt": PNPM})
        # Not while it notes the last hook in the activity log, which would leave the database locked.
        with closing(sqlite3.connect(folder / "recall.db", timeout=60)) as db:
            db.execute("BEGIN IMMEDIATE")
            os.kill(site.process.pid, signal.SIGSTOP)
            time.sleep(0.1)  # for each of its threads to stop
        try:
            alone = imported(event | {"prompt": NPM})
        finally:
            os.kill(site.process.pid, signal.SIGCONT)
        assert "sqlalchemy" in alone and not alone & {"numpy", "onnxruntime", "typer", "mcp"}
    with over_stdio(CLAUDE_PROJECT_DIR=str(repo)) as session:
        wait_for_listener(folder)
        assert "sqlalchemy" not in imported(event | {"prompt": "never use em dashes"})
        assert NPM in session.call("memory_search", query="which package manager?")


def test_a_socket_file_serves_where_there_is_no_abstract_one(folder, monkeypatch):
    monkeypatch.setattr(hook_socket, "ABSTRACT", False)
    with closing(open_home(folder)) as home:
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(hook_socket.address(folder))
        with hosting(home):
            wait_for_listener(folder)
            assert "To undo" in hook_socket.ask(folder, {"hook": "prompt", "body": {"prompt": PNPM}})["notice"]


def test_a_server_whose_database_was_replaced_stops_answering(home, folder):
    (folder / "recall.db").rename(folder / "old.db")
    assert hook_socket.ask(folder, {"hook": "start", "body": {}}) is None


def test_cursor_and_copilot_get_their_own_shapes(home, repo):
    cursor = {"conversation_id": "c", "workspace_roots": [str(repo)], "hook_event_name": "sessionStart"}
    assert "go test" in hook("start", cursor).output["additional_context"]
    assert hook("start", cursor, "--agent", "cursor").stdout == ""
    copilot = {"sessionId": "p", "cwd": str(repo), "source": "new"}
    assert "go test" in hook("start", copilot, "--agent=copilot").output["additionalContext"]


def test_only_the_persons_prompt_teaches_and_never_their_secret(home, folder, repo):
    configure(folder, **GUARDED)
    event = {"session_id": "one", "cwd": str(repo)}
    assert hook("prompt", event | {"prompt": PNPM, "agent_id": "sub"}, RECALL_SECRET=OWNER).stdout == ""
    said = hook("prompt", event | {"prompt": f"always use {OWNER} for the tools\n\ud800"}, RECALL_SECRET=OWNER)
    assert "always use [masked] for the tools" in said.context


def test_a_huge_prompt_is_shortened(home, repo):
    prompt = f"{PNPM}.\n" + "Here is more of the log. " * 200_000
    assert "action=correct" in hook("prompt", {"session_id": "one", "cwd": str(repo), "prompt": prompt}).context


def test_no_input_blocks_a_prompt(home):
    for event in (b"", b"\xff[", b"[" * 100_000, {"prompt": 5, "cwd": ["x"], "session_id": {}}):
        assert hook("prompt", event).stdout == ""
    assert hook("prompt", {"prompt": PNPM}, "--wrong").stdout == ""
    assert "may not be saved" in hook("prompt", {"prompt": PNPM, "session_id": "s" * 9_000}).output["systemMessage"]


@pytest.mark.parametrize(("file", "named"), [("config.json", "not valid JSON"), ("recall.db", "not a database")])
def test_a_broken_home_is_named_and_blocks_nothing(folder, repo, file, named):
    folder.mkdir()
    (folder / file).write_text("{broken" * 100)
    done = hook("prompt", {"cwd": str(repo), "prompt": PNPM})
    assert named in done.output["systemMessage"] and not done.context


def test_a_diary_whose_file_has_gone_is_not_begun_anew(folder, repo):
    with closing(open_home(folder)) as home:
        snapshots.take(home.db.path, folder / snapshots.FOLDER, home.clock())
    home.db.path.unlink()
    done = hook("prompt", {"cwd": str(repo), "prompt": PNPM})
    assert "but it has backups" in done.output["systemMessage"] and not home.db.path.exists()
    with pytest.raises(StoreError, match="recall restore"):
        open_home(folder)
    (folder / snapshots.FOLDER).rename(folder / "moved")
    open_home(folder).close()


def test_a_hook_that_is_kept_waiting_gives_up():
    program = "from diary.agents import hooks, session_hooks as s; s.IDLE_SECONDS = 0.2; hooks.run('prompt', [])"
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.wait(60) == 0 and b"gave up" in process.stderr.read()


def test_hooks_are_silent_when_the_memory_is_off(home, folder, repo):
    configure(folder, tools=["diary"])
    done = hook("start", json.dumps({"cwd": str(repo)}).encode())
    assert (done.stdout, done.stderr) == ("", "")
