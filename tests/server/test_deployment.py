"""What the deployment and onboarding pages tell people to run, run."""

import json
import re
import shlex
import subprocess
from contextlib import ExitStack
from functools import partial

import pytest

from diary.server.middleware import BODY_BYTES
from tests.standins.mcp_backend import backend
from tests.support import CLIENTS, CODING, MEADOW, OWNER, RECALL, ROOT, configure, program, recall
from tests.support.http import PASSPHRASE, Site, bearer
from tests.support.proxies import blocks, caddy, make_certificate, nginx

pytestmark = pytest.mark.slow


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    path = make_certificate(tmp_path)
    for name in ("NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, str(path))


@pytest.mark.parametrize(
    ("version", "proxy", "prefix"),
    [
        pytest.param(1, nginx, "/recall", id="1.x nginx"),
        pytest.param(2, nginx, "/recall", id="2.x nginx"),
        pytest.param(2, partial(caddy, prefixed=False), "", id="2.x Caddy at the root"),
    ],
)
def test_the_typescript_client_logs_in_calls_and_refreshes(
    folder, shared, clock, tmp_path, certificate, version, proxy, prefix
):
    def start(path, tool, arguments, **form):
        fields = [version, origin + prefix + path, tool, json.dumps(arguments), json.dumps(form)]
        command = [program("node"), CLIENTS / "log-in.js", *map(str, fields)]
        return stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))

    with backend() as second, proxy(tmp_path, shared.url) as origin, ExitStack() as stack:
        configure(folder, oAuthBaseUrl=origin + prefix, mcpProxies=[{"prefix": "second", "target": second.url}])
        clients = [
            start("/mcp", "diary", {"content": "Through the proxy.", "secret": CODING}, passphrase=PASSPHRASE),
            start("/second/mcp", "shout", {"text": "ahoj"}, passphrase=PASSPHRASE, secret=OWNER),
        ]
        before = [json.loads(client.stdout.readline()) for client in clients]
        clock.advance(days=31)
        after = [json.loads(client.communicate("\n")[0]) for client in clients]
    assert ("Entry #1" in before[0]["text"], "Entry #2" in after[0]["text"]) == (True, True)
    assert before[1]["text"] == after[1]["text"] == "AHOJ"
    assert len({call["token"] for call in before + after}) == 4
    assert {(call["logins"], call["protocol"]) for call in after} == {
        (1, "2025-11-25" if version == 1 else "2026-07-28")
    }
    assert [headers for _, headers in second.requests if "authorization" in headers] == []


@pytest.mark.parametrize(
    "proxy", [nginx, partial(nginx, strip=True), partial(caddy, prefixed=True)], ids=["nginx", "stripping", "Caddy"]
)
def test_the_proxy_marks_requests_streams_and_passes_discovery(folder, site, tmp_path, certificate, proxy):
    with proxy(tmp_path, site.url) as origin, Site(f"{origin}/recall") as outside:
        configure(folder, oAuthBaseUrl=outside.url)
        assert outside.ping().status_code == 403
        key = site.key()
        assert [outside.ping(key, path).status_code for path in ("", "/", "/mcp", "/mcp/")] == [200] * 4
        with outside.mcp(key, "/sse") as session:
            assert session.write("Streamed.") == 1
        assert "4 MiB" in outside.post("/mcp", content=b" " * (BODY_BYTES + 1), headers=bearer(key)).text
        configure(folder, oAuthPassphraseHash="0" * 64)
        forms = "oauth-protected-resource oauth-protected-resource/recall/mcp openid-configuration/recall"
        for form in [*forms.split(), "oauth-authorization-server", "oauth-authorization-server/recall"]:
            assert outside.url in outside.get(f"{origin}/.well-known/{form}").text


def test_a_collaborator_follows_the_onboarding_page(folder, shared, tmp_path, certificate):
    def run(command):
        filled = command.replace("https://example.com", origin).replace("YOUR_KEY", key)
        return subprocess.run(["sh", "-c", filled], check=True, capture_output=True, text=True).stdout

    program("curl")
    with shared.mcp(shared.key()) as others:
        for secret in (OWNER, CODING, MEADOW):
            others.write("Not for Alena.", secret=secret)
    invitation, write, read, set_up, add = blocks("ONBOARDING.md", "sh")
    with nginx(tmp_path, shared.url) as origin:
        configure(folder, oAuthBaseUrl=f"{origin}/recall")
        shown = "".join(recall(*shlex.split(line)[1:]).stdout for line in invitation.splitlines())
        key = re.search(r"recall_[0-9a-f]{64}", shown)[0]
        assert "Entry #4" in run(write)
        listing = run(read)
        (tmp_path / "alena/.cursor").mkdir(parents=True)
        theirs = f"env -i HOME={tmp_path}/alena CURL_CA_BUNDLE=$SSL_CERT_FILE SSL_CERT_FILE=$SSL_CERT_FILE {RECALL}"
        run(
            set_up.replace("recall setup", f"echo YOUR_KEY | {theirs} setup").replace(
                "recall doctor", f"{theirs} doctor"
            )
        )
    assert f"{origin}/recall/mcp" in (tmp_path / "alena/.cursor/mcp.json").read_text()
    assert ("Hello, diary." in listing, "Not for Alena." in listing) == (True, False)
    assert add.strip().replace("https://example.com", origin).replace("YOUR_KEY", key) in shown


def test_the_unit_verifies_and_is_locked_down():
    unit, analyze = ROOT / "systemd/recall.service", program("systemd-analyze")
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    # A mistyped setting is only a warning.
    assert (verified.returncode, unit.name in verified.stderr) == (0, False), verified.stderr
    subprocess.run([analyze, "security", "--offline=true", "--threshold=20", unit], check=True, capture_output=True)
    arguments = re.search(r"^ExecStart=.* recall (.*)", unit.read_text(), re.MULTILINE)[1].split()
    assert "no auth is configured" in recall(*arguments, fails=True).stderr
