"""The Dockerfile and compose.yaml are checked, and their commands run without a container, on loopback."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from urllib.parse import urlsplit

import pytest

from tests.support import ROOT, program, recall
from tests.support.http import PASSPHRASE, Site, over_http
from tests.support.proxies import blocks, free_port, listening

DOCKERFILE = (ROOT / "Dockerfile").read_text()


@pytest.fixture
def services():
    command = [program("docker-compose"), "--file", ROOT / "compose.yaml", "config", "--format", "json"]
    done = subprocess.run(command, env=os.environ | {"RECALL_DOMAIN": "diary.example.com"}, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)["services"]


def test_the_dockerfile_lints_and_its_context_has_what_the_package_needs():
    linted = subprocess.run([program("dockerfile-utils"), "lint", ROOT / "Dockerfile"], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout.strip()) == (0, "")
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {*wheel["packages"], *wheel["shared-data"], "README.md", "constraints.txt", "pyproject.toml"}
    assert set(re.findall("(?m)^!(.*)", (ROOT / ".dockerignore").read_text())) == needed


def test_the_diary_is_in_one_volume_of_a_user_and_only_the_proxy_is_published(services):
    assert (re.findall(r"(?m)^USER (.*)", DOCKERFILE), services["caddy"]["user"]) == (["1000:1000"], "65534:65534")
    (volume,) = services["recall"]["volumes"]
    assert f"RECALL_HOME={volume['target']}\n" in DOCKERFILE and "ports" not in services["recall"]
    assert volume["source"] not in [each["source"] for each in services["caddy"]["volumes"]]


@pytest.mark.slow
def test_the_manuals_steps_lead_to_a_healthy_server_behind_caddy(folder, services, tmp_path):
    check, serve = map(json.loads, re.findall(r"CMD (\[.*\])", DOCKERFILE))
    assert "no auth is configured" in recall(*serve, fails=True).stderr
    for arguments in re.findall(r"docker compose run --rm recall (.*)", "".join(blocks("docs/deployment.md", "sh"))):
        recall(*shlex.split(arguments), stdin=PASSPHRASE)
    with over_http(tmp_path / "log", *serve, "--host", "127.0.0.1") as site:
        upstream, port = urlsplit(site.url), free_port()
        health = [sys.executable, check[1], check[2].replace("3000", str(upstream.port))]
        assert subprocess.run(health).returncode == 0
        # Its own command would listen on every interface, and ask for a certificate.
        _, _, _, public, _, private = services["caddy"]["command"]
        assert (public, private) == ("diary.example.com", f"recall:{serve[serve.index('--port') + 1]}")
        site_block = f"http://:{port} {{\nbind 127.0.0.1\nreverse_proxy {upstream.netloc}\n}}\n"
        (tmp_path / "Caddyfile").write_text("{\nadmin off\n}\n" + site_block)
        with (
            listening([program("caddy"), "run", "--config", tmp_path / "Caddyfile"], port),
            Site(f"http://127.0.0.1:{port}") as outside,
            outside.mcp(outside.log_in(None).access) as client,
        ):
            assert "needs a secret" in client.refusal("diary_search")
        (folder / "config.json").write_text("{")
        assert subprocess.run(health).returncode == 1
