"""Windows and commands of the installed script, on the resident that they share."""

import json
import os
import pty
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import pytest

from diary.agents import hook_socket
from diary.resident import host, link
from diary.resident.window import LOST
from diary.startup import open_home
from diary.store import sqlite3
from tests.support import CODING, GUARDED, ORCHARD, OWNER, RECALL, ROOT, configure, eventually, recall, recall_json
from tests.support.http import over_http
from tests.support.memory import make_repo
from tests.support.residents import end_resident

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="It looks into /proc.")]

MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Window:
    """A client that speaks bare JSON-RPC, and so can hold a call open."""

    def __init__(self, *arguments, program=(RECALL,), cwd=None, **env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*program, "serve", *arguments]
        self.process = subprocess.Popen(command, env=os.environ | env, cwd=cwd, start_new_session=True, **pipes)

    def send(self, method, id=1, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def reply(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, **params):
        self.send(method, **params)
        return self.reply()

    def greeted(self, name="test"):
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": name, "version": "1"}}
        self.instructions = self.ask("initialize", **hello)["result"]["instructions"]
        self.send("notifications/initialized", id=None)
        return self

    def call(self, tool, meta=None, **arguments):
        return text(self.ask("tools/call", name=tool, arguments=arguments, **({"_meta": meta} if meta else {})))

    def begin_write(self, content):
        """Returns once the server has the call, which it shows by answering a later one."""
        self.send("tools/call", id="write", name="diary", arguments={"content": content})
        assert self.ask("ping")["id"] == 1

    def close(self):
        """Returns its stderr. It would hang if the resident held one of the pipes."""
        return self.process.communicate(timeout=120)[1].decode()


def text(reply):
    return reply["result"]["content"][0]["text"]


@pytest.fixture
def window(migrated):
    def open_one(*arguments, **options):
        made = Window(*arguments, **options)
        stack.enter_context(made.process)
        stack.callback(made.process.kill)
        return made

    with ExitStack() as stack:
        yield open_one


def write_lock(folder):
    db = sqlite3.connect(folder / "recall.db", timeout=60)
    db.execute("BEGIN IMMEDIATE")
    return closing(db)


def entries(database):
    with closing(sqlite3.connect(database)) as db:
        return [content for (content,) in db.execute("SELECT content FROM entries ORDER BY id")]


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def has_ended(pid):
    try:
        return state(pid) == "Z"
    except OSError:
        return True


def test_each_window_of_one_resident_has_its_own_level_secret_folder_and_session(window, folder, tmp_path):
    configure(folder, **GUARDED, systemPrompt="For the owner's eyes")
    sessions = [f"0000000{number}-0000-0000-0000-000000000000" for number in range(2)]
    first = {"RECALL_SECRET": OWNER, "CLAUDE_CODE_SESSION_ID": sessions[0], "CLAUDE_PROJECT_DIR": str(tmp_path)}
    owner = window(cwd=tmp_path, ROHLIK_TOTP_SECRET="the-shops-key", **first).greeted()
    assert "Entry #1" in owner.call("diary", content="Canary walnut") and "eyes" in owner.instructions
    coding = window("--coding", cwd=make_repo(tmp_path / "shop"), RECALL_SECRET=OWNER).greeted()
    scoped = window(RECALL_SECRET=ORCHARD, CLAUDE_CODE_SESSION_ID=sessions[1]).greeted()
    borrowing = window("--owner", RECALL_SECRET=CODING).greeted("claude-code")
    lesser = [coding, scoped, borrowing, window().greeted(), window("--coding").greeted()]
    desktop = window("--owner").greeted("claude-ai")
    for each in lesser:
        assert "Canary" not in each.call("diary", action="get", id=1) + each.call("diary_search", query="walnut")
        assert "Canary" in desktop.call("diary", action="get", id=1) and "eyes" not in each.instructions
    assert all("needs a secret" in each.call("diary", action="get", id=1) for each in lesser[-2:])
    assert "shop" in coding.call("memory", content="The shed is red.", type="note")

    found = link.status(folder)
    assert found["windows"] == 7
    shown = b"".join(Path(f"/proc/{found['pid']}/{name}").read_bytes() for name in ("environ", "cmdline")).decode()
    assert not any(private in shown for private in (OWNER, "the-shops-key", sessions[0]))
    assert Path(f"/proc/{found['pid']}/cwd").readlink() == Path("/")
    for each in (owner, desktop, *lesser):
        each.close()
    with closing(sqlite3.connect(folder / "recall.db")) as db:
        logged = set(db.execute("SELECT session, level FROM activity WHERE session IS NOT NULL"))
    assert logged == {(sessions[0], "privileged"), (sessions[1], "scoped")}


def test_ten_windows_start_one_resident_that_outlives_them_and_ends_with_its_home(with_model, window, folder, tmp_path):
    windows = [window() for _ in range(10)]
    for each in windows:
        each.greeted()
    found = link.status(folder)
    assert found["windows"] == 10
    last = windows.pop()
    for each in windows:
        os.killpg(each.process.pid, signal.SIGKILL)
        each.close()
    last.send("tools/call", name="diary", arguments={"content": "Sent before the pipe closed"})
    assert b"stopped" not in last.process.communicate(timeout=120)[0]
    assert link.status(folder) == found | {"windows": 0}
    assert entries(shutil.copy(folder / "recall.db", tmp_path / "copy.db")) == ["Sent before the pipe closed"]
    shutil.rmtree(folder)
    eventually(lambda: has_ended(found["pid"]))
    assert not (folder / "recall.db").exists()


def test_a_kill_fails_only_the_call_in_flight_and_changes_no_level(window, folder):
    configure(folder, **GUARDED)
    busy, modern = window(RECALL_SECRET=OWNER).greeted(), window("--owner", RECALL_SECRET=CODING)
    modern.ask(
        "server/discover", _meta=MODERN | {"io.modelcontextprotocol/clientInfo": {"name": "codex", "version": "1"}}
    )
    busy.call("diary", content="Canary")
    with write_lock(folder):
        busy.begin_write("Cut short")
        assert end_resident(folder)
        failed = busy.reply()
    assert (failed["id"], failed["result"]["isError"], text(failed)) == ("write", True, LOST)
    assert "not found" in modern.call("diary", MODERN, action="get", id=1)
    assert "Entry #2" in busy.call("diary", content="Afterwards")
    assert entries(folder / "recall.db") == ["Canary", "Afterwards"]

    shutil.rmtree(folder)
    eventually(lambda: "cannot start again" in busy.call("diary_time"))
    assert not (folder / "recall.db").exists()


def test_a_slow_call_unread_output_and_a_long_line_hold_up_no_other_window(window, folder):
    slow, deaf, other = (window().greeted() for _ in range(3))
    with write_lock(folder):
        slow.begin_write("Waits")
        for number in range(1, 41):
            deaf.send("tools/list", id=number)
        os.kill(deaf.process.pid, signal.SIGSTOP)
        assert "over the limit" in other.ask("ping", pad="x" * 8_000_000)["error"]["message"]
        assert other.ask("tools/list")["result"]["tools"] and other.call("diary_time")
    assert "Entry #1" in text(slow.reply())
    assert "over the limit" in other.close() and "over the limit" not in slow.close()


def test_an_http_server_takes_the_windows_over_and_hands_them_back(window, folder, tmp_path):
    open_ = window().greeted()
    plain = link.status(folder)["pid"]
    with ExitStack() as stack:
        with write_lock(folder):
            open_.begin_write("In flight")
            site = stack.enter_context(over_http(tmp_path / "log"))
            eventually(lambda: link.living_pid(folder) == site.process.pid)
        assert "Entry #1" in text(open_.reply())
        eventually(lambda: has_ended(plain))
        assert "Entry #2" in open_.call("diary", content="Through the HTTP server")
        assert link.status(folder) == {"pid": site.process.pid, "role": "http", "windows": 1}
    assert "Entry #3" in open_.call("diary", content="After it")
    assert link.status(folder)["role"] == "resident"


def test_an_http_server_that_is_suspended_hands_its_windows_on_until_it_resumes(window, folder):
    # A job of its own, as in a shell. Ctrl-Z stops no process of an orphaned group.
    with subprocess.Popen([RECALL, "--http", "--no-auth", "--port", "0"], process_group=0) as server:
        try:
            eventually(lambda: link.status(folder))
            open_ = window().greeted()
            for number in (1, 2):
                eventually(lambda: link.status(folder) == {"pid": server.pid, "role": "http", "windows": 1})
                server.send_signal(signal.SIGTSTP)
                eventually(lambda: state(server.pid) == "T")
                assert link.living_pid(folder) != server.pid
                assert f"Entry #{number}" in open_.call("diary", content=f"Meanwhile {number}")
                server.send_signal(signal.SIGCONT)
        finally:
            server.kill()


def test_it_gives_way_to_newer_code_of_the_same_version_and_not_to_older(window, folder, tmp_path):
    for package in ("diary", "integrations"):
        shutil.copytree(ROOT / package, tmp_path / "new" / package)
    (tmp_path / "new/diary/__init__.py").touch()
    older = window().greeted()
    first = link.status(folder)["pid"]
    window(program=[sys.executable, "-P", "-m", "diary"], PYTHONPATH=str(tmp_path / "new")).greeted()
    second = link.living_pid(folder)
    eventually(lambda: has_ended(first))
    assert "Entry #1" in older.call("diary", content="Still here")
    window().greeted()
    assert link.status(folder) == {"pid": second, "role": "resident", "windows": 3}


def test_a_start_that_fails_says_why_whether_or_not_a_resident_is_up(window, folder):
    window().greeted()
    for _ in range(2):
        configure(folder, gaurdianSecretHash="x")
        broken = window()
        assert "gaurdianSecretHash" in broken.close() and broken.process.returncode == 1
        end_resident(folder)
    assert "gaurdianSecretHash" in window("--coding").greeted().instructions


def test_a_window_that_cannot_reach_the_resident_serves_itself(window, folder):
    with os.fdopen(link.take_lock(folder), "w") as lock:
        print(os.getpid(), file=lock, flush=True)
        alone = window().greeted()
        assert "Entry #1" in alone.call("diary", content="Alone")
        assert "sqlcipher" in Path(f"/proc/{alone.process.pid}/maps").read_text()
        (check,) = [each for each in recall_json("doctor")["checks"] if each["name"] == "resident"]
        assert check["state"] == "warn"


@pytest.mark.parametrize("switch", ["on", "off"])
def test_a_client_may_give_up_on_discover_and_initialize(window, switch):
    client = window(RECALL_RESIDENT=switch)
    assert "2026-07-28" in client.ask("server/discover", _meta=MODERN)["result"]["supportedVersions"]
    assert "Entry #1" in client.greeted().call("diary", content="Fell back")


def test_commands_answer_the_same_through_it_and_load_nothing_heavy(with_model, window, folder):
    window().greeted().close()
    pid, both = link.status(folder)["pid"], partial(recall, installed=True)
    written = both("write", "-t", "garden", "--date", "2026-03-01", stdin="Žlutý ořech\n", PYTHONPROFILEIMPORTTIME="1")
    assert written.stdout.startswith("Entry #1 saved (2026-03-01") and entries(folder / "recall.db") == ["Žlutý ořech"]
    assert not any(heavy in written.stderr for heavy in ("typer", "sqlalchemy", " typing"))
    assert "typer" not in both("search", "ořech", PYTHONPROFILEIMPORTTIME="1").stderr
    for fails, *arguments in (
        (False, "search", "ořech", "--since", "2026"),
        (False, "search", "ořech", "--json"),
        (True, "search", "ořech", "--limit", "9999"),
        (True, "search", "--limt", "1"),
        (True, "write", "Text", "--date", "nonsense"),
        (True, "write"),
    ):
        there, here = both(*arguments, fails=fails), recall(*arguments, fails=fails, RECALL_RESIDENT="off")
        assert (there.returncode, there.stdout, there.stderr) == (here.returncode, here.stdout, here.stderr)
    assert "Your text is kept in" in both("write", "--date", "nonsense", stdin="Precious", fails=True).stderr
    assert [draft.read_text() for draft in folder.glob("draft-*")] == ["Precious"]
    screen, terminal = pty.openpty()
    with open(screen, "rb", 0) as shown, open(terminal, "wb") as output:  # noqa: PTH123
        subprocess.run([RECALL, "search", "ořech"], stdout=output, check=True)
        assert shown.read(100).startswith(b"\x1b[1m")
    assert link.status(folder)["pid"] == pid


def test_a_write_whose_resident_is_killed_keeps_its_text_and_is_not_sent_again(window, folder):
    window().greeted().close()
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with write_lock(folder), subprocess.Popen([RECALL, "write"], text=True, **pipes) as writing:
        writing.stdin.write("Precious")
        writing.stdin.close()
        eventually(lambda: list(folder.glob("draft-*")))
        end_resident(folder)
        said = writing.stderr.read()
    assert writing.returncode == 1 and "may or may not" in said and entries(folder / "recall.db") == []
    assert Path(said.splitlines()[0].partition("kept in ")[2]).read_text() == "Precious"


def test_doctor_names_it_and_only_an_open_window_stops_a_purge(window, folder):
    open_ = window().greeted()
    open_.call("diary", content="Walnut")
    pid, backup = link.status(folder)["pid"], recall_json("backup")["path"]
    assert f"process {pid}, serves 1 window" in recall("doctor").stdout
    open_.call("diary", action="update", id=1, content="Pear")
    recall("restore", backup)
    assert "has it open" in recall("purge", "--yes", fails=True).stderr
    assert "Walnut" in open_.call("diary", action="get", id=1)
    open_.close()
    recall("purge", "--yes")
    assert not folder.exists()
    eventually(lambda: has_ended(pid))


@pytest.mark.parametrize("megabytes", [0, 3])
def test_a_database_that_is_copied_over_that_of_an_idle_one_is_taken_whole(window, folder, tmp_path, megabytes):
    theirs = shutil.copy(ROOT / "tests/fixtures/original/recall.db", tmp_path / "theirs.db")
    with closing(sqlite3.connect(theirs)) as db, db:
        db.execute("UPDATE entries SET embedding = zeroblob(?) WHERE id = 2", [megabytes * 10**6])
    window().greeted().close()
    pid = link.status(folder)["pid"]
    recall("write", "Only trying it", RECALL_RESIDENT="off")
    eventually(lambda: not (folder / "recall.db-wal").stat().st_size)
    link.status(folder)
    shutil.copyfile(theirs, folder / "recall.db")
    eventually(lambda: has_ended(pid))
    assert "Chose SQLite" in window("--owner").greeted().call("diary", action="get", id=2)
    with closing(sqlite3.connect(folder / "recall.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("SELECT id, restricted FROM entries").fetchall() == [(1, 1), (2, 0), (5, 1), (9, 0)]
        assert db.execute("SELECT count(*) FROM api_keys").fetchone() == (2,)


def test_one_that_is_moved_in_is_merged_and_the_notice_says_how_to_take_it_whole(window, folder, tmp_path):
    window().greeted().close()
    Path(shutil.copy(ROOT / "tests/fixtures/original/recall.db", tmp_path / "theirs.db")).replace(folder / "recall.db")
    told = recall("day").stderr
    recall(*shlex.split(re.search(r"`recall (restore .*?)`", told)[1]))
    assert [key["name"] for key in recall_json("key", "list")] == ["laptop", "old"]


def test_it_leaves_when_it_has_been_idle(folder, migrated, monkeypatch):
    monkeypatch.setattr(host, "IDLE_SECONDS", 0)
    with closing(open_home(folder)) as home:
        host.Host(home, "resident", {}).listen(link.take_lock(folder))
    assert link.pid(folder) is None and link.status(folder) is None


def test_neither_end_trusts_another_user_or_a_guest_that_may_not_write_in_the_home(folder, migrated, monkeypatch):
    with closing(open_home(folder)) as home, host.hosting(home):
        eventually(lambda: link.status(folder))
        with monkeypatch.context() as patch:
            patch.setattr(link, "open_lock", lambda folder: os.open(folder / link.LOCK, os.O_RDONLY))
            assert link.status(folder) is None
        ours, theirs = socket.socketpair()
        monkeypatch.setattr(hook_socket, "is_own_user", lambda _connection: False)
        with theirs:
            host.Host(home, "http", {})._receive(ours)
            assert theirs.recv(1) == b""
        with pytest.raises(link.Unavailable, match="Another user"):
            link.visit(folder, {"secret": OWNER})
