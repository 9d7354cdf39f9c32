import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import urlsplit

import pytest

from diary.access import admission, keys
from diary.access.caller import OWNER
from diary.errors import BadInput
from diary.server.app import listen
from tests.support import program, recall
from tests.support.http import over_http

pytestmark = pytest.mark.slow

# The suite's other scenarios need its own fixture tools, or optional capabilities.
SCENARIOS = ["server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"]


def test_the_command_warns_that_it_is_open_and_passes_the_conformance_scenarios(tmp_path):
    log = tmp_path / "server.log"
    with over_http(log, "serve", "--http", "--no-auth") as site:
        assert "Warning: no auth" in log.read_text()
        command = [program("conformance"), "server", "--url", f"{site.url}/mcp", "--scenario"]
        with ThreadPoolExecutor(2) as pool:
            run = partial(subprocess.run, cwd=tmp_path, capture_output=True, text=True)
            results = list(pool.map(run, ([*command, scenario] for scenario in SCENARIOS)))
        for done in results:
            assert (done.returncode, " 0 failed" in done.stdout) == (0, True), done.stdout + done.stderr
        assert "already in use" in recall("--http", "--port", urlsplit(site.url).port, fails=True).stderr
    assert ".py" not in log.read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_quietly_under_an_open_stream_and_loses_nothing(tmp_path, number):
    log = tmp_path / "server.log"
    with over_http(log, installed=True) as site, site.stream("GET", "/sse") as stream:
        with site.mcp() as session:
            session.write("The last walnut.")
        assert stream.status_code == 200
        site.process.send_signal(number)
        # A shell starts a background job with SIGINT ignored, and the server then ends with 0.
        assert site.process.wait(60) in (-number, 0)
    assert ".py" not in log.read_text()
    assert "The last walnut." in recall("search", "walnut").stdout


def test_without_auth_it_refuses_a_public_address():
    refusal = recall("--http", "--no-auth", "--host", "0.0.0.0", "--port", 0, fails=True).stderr
    assert "open the diary to the network" in refusal


def keys_in(*logs):
    return re.findall(r"recall_[0-9a-f]{64}", "".join(log.read_text() for log in logs))


def test_the_first_start_makes_a_key_and_only_no_auth_opens_the_server(tmp_path, migrated):
    log = tmp_path / "server.log"
    with listen("127.0.0.1", 0) as taken:
        assert "already in use" in recall("--http", "--port", taken.getsockname()[1], fails=True).stderr
    with over_http(log, "--http") as site:
        (key,) = keys_in(log)
        assert [site.ping(token).status_code for token in (None, key)] == [401, 200]
        assert site.post("/api/v1/memory/compile", json={}).status_code == 401
    with over_http(log, "serve", "--http") as site:
        assert (keys_in(log), site.ping().status_code, site.ping(key).status_code) == ([], 401, 200)
        recall("key", "revoke", 1)
    with over_http(log, "--http") as site:
        assert (keys_in(log), site.ping().status_code, site.ping(key).status_code) == ([], 401, 401)
        assert "No client can connect" in log.read_text()
    with over_http(log, "--http", "--no-auth") as site:
        assert site.ping().status_code == 200
        recall("key", "create", "laptop")
        assert site.ping().status_code == 401


def test_of_two_starts_at_once_one_makes_the_key(diary, monkeypatch):
    both_have_looked, has_auth = threading.Barrier(2, timeout=60), admission.has_auth
    monkeypatch.setattr(admission, "has_auth", lambda gate: (has_auth(gate), both_have_looked.wait())[0])
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(admission.make_first_key, [diary.home.gate] * 2)).count(None) == 1
    assert len(keys.listed(diary.home.gate, OWNER)) == 1


@pytest.mark.parametrize("inherited", [False, True])
def test_no_key_goes_to_the_journal(tmp_path, migrated, monkeypatch, inherited):
    (log := tmp_path / "journal").touch()
    stream = (tmp_path if inherited else log).stat()
    monkeypatch.setenv("JOURNAL_STREAM", f"{stream.st_dev}:{stream.st_ino}")
    with over_http(log, "--http") as site:
        assert site.ping().status_code == 401
        assert (len(keys_in(log)), "recall oauth setup" in log.read_text()) == (inherited, not inherited)


def test_a_malformed_host_is_explained():
    with pytest.raises(BadInput, match="Change --host"):
        listen("a..é", 0)


def test_a_server_option_is_not_ignored():
    assert "Add --http" in recall("--require-auth", fails=True).stderr
    assert "Add --http" in recall("serve", "--no-auth", fails=True).stderr
    assert "contradict" in recall("--http", "--no-auth", "--require-auth", fails=True).stderr
    assert "go after" in recall("--require-auth", "serve", "--http", fails=True).stderr
