import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import urlsplit

import pytest

from diary.errors import BadInput
from diary.server.running import listen
from tests.support import program, recall
from tests.support.http import over_http

# The suite's other scenarios need its own fixture tools, or optional capabilities.
SCENARIOS = ["server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"]


def test_the_command_warns_that_it_is_open_and_passes_the_conformance_scenarios(tmp_path):
    log = tmp_path / "server.log"
    with over_http(log, "serve", "--http") as site:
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
    assert "open the diary to the network" in recall("--http", "--host", "0.0.0.0", "--port", 0, fails=True).stderr


def test_a_malformed_host_is_explained():
    with pytest.raises(BadInput, match="Change --host"):
        listen("a..é", 0)


def test_a_server_option_is_not_ignored():
    assert "Add --http" in recall("--require-auth", fails=True).stderr
    assert "go after" in recall("--require-auth", "serve", "--http", fails=True).stderr
