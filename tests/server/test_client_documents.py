"""The rules for addresses are tested as pure functions, and the rest against a stand-in on loopback."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from diary.access.caller import OWNER
from diary.access.oauth import OAuthError, listed
from diary.server import client_documents
from diary.server.client_documents import checked, is_public
from diary.server.oauth import REGISTRATIONS_EACH
from tests.support.http import CALLBACK, Login
from tests.support.proxies import make_certificate
from tests.support.web import words

URL = "https://app.test/client.json"
DOCUMENT = {"client_id": URL, "client_name": "Claude", "redirect_uris": ["https://app.test/back"]}


def test_only_an_address_on_the_internet_is_public():
    public = "8.8.8.8 160.79.104.10 2606:4700::1111"
    others = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 192.0.0.192 198.18.0.1
        192.0.2.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff0e::1 2001:db8::1
        ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::1 2001::a00:1 2130706433 localhost"""
    assert [address for address in f"{public} {others}".split() if is_public(address)] == public.split()


def test_a_client_id_is_https_with_a_host_name_and_a_path():
    for url in (URL, "https://App.test:443/a/client.json?method=none"):
        assert checked(url).hostname == "app.test"
    hosts = (
        "localhost a.localhost nas nas.local a.internal 127.0.0.1 10.0.0.1 [::1] 2130706433 0x7f.0x1 a.test. аpp.test"
    )
    wrong = [f"https://{host}/a" for host in [*hosts.split(), "a.test:8443", "a.test@b.test", "a.test\\b.test"]]
    wrong += [f"https://a.test{path}" for path in ("", "/", "/a#b", "/a/../b", "/%2e/b", "/a b", "/" + "a" * 1000)]
    for url in [*wrong, "http://a.test/a", "file:///etc/hosts"]:
        with pytest.raises(OAuthError, match="public https address"):
            checked(url)


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.headers["Host"], self.path))
        self.send_response(self.server.status)
        self.send_header("Location", "/moved.json")
        self.end_headers()
        if self.server.document is None:
            self.rfile.read()
        else:
            self.wfile.write(json.dumps(self.server.document).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """The host app.test. Every name leads to it, and its address counts as public."""

    async def look_up(host):
        server.looked_up.append(host)
        return ["127.0.0.1"]

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate := make_certificate(tmp_path, "app.test"), tmp_path / "privkey.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.status, server.document, server.asked, server.looked_up = 200, DOCUMENT, [], []
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        monkeypatch.setattr(client_documents, "PORT", server.server_port)
        monkeypatch.setattr(client_documents, "look_up", look_up)
        monkeypatch.setattr(client_documents, "is_public", "127.0.0.1".__eq__)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_client_logs_in_by_its_document_and_refreshes_without_it(oauth, publisher, clock):
    methods = {"token_endpoint_auth_method": "private_key_jwt", "token_endpoint_auth_methods_supported": ["none"]}
    publisher.document = DOCUMENT | methods
    login = Login(oauth, DOCUMENT)
    assert f"describes itself at app.test {URL}" in words(login.page().text)
    assert login.submit(redirect_uri=CALLBACK).status_code == 400
    login.tokens = login.redeem(login.code()).json()
    assert (publisher.looked_up, publisher.asked) == (["app.test"], [("app.test", "/client.json")])
    clock.advance(days=2)
    publisher.document = DOCUMENT | {"redirect_uris": [CALLBACK]}
    assert (login.page().status_code, login.page(redirect_uri=CALLBACK).status_code) == (400, 200)
    clock.advance(days=2)
    assert (oauth.ping(login.refresh().json()["access_token"]).status_code, len(publisher.asked)) == (200, 2)
    assert [grant.client for grant in listed(oauth.home.gate, OWNER)] == ["Claude"]


def test_a_faulty_document_is_explained(oauth, publisher, monkeypatch):
    login = Login(oauth, DOCUMENT)
    for publisher.status, publisher.document, cause in [
        (302, DOCUMENT, "status 302"),
        (200, [], "not a JSON object"),
        (200, DOCUMENT | {"client_id": "https://claude.ai/client.json"}, "another client_id"),
        (200, DOCUMENT | {"redirect_uris": ["javascript:alert(1)"]}, "redirect_uris"),
        (200, DOCUMENT | {"token_endpoint_auth_method": "client_secret_post"}, "token_endpoint_auth_method"),
        (200, DOCUMENT | {"padding": "a" * client_documents.DOCUMENT_BYTES}, "over 16 KiB"),
    ]:
        assert cause in login.submit().text
    assert publisher.asked == [("app.test", "/client.json")] * 6
    publisher.document = None
    monkeypatch.setattr(client_documents, "FETCH_SECONDS", 0.3)
    assert "took over" in login.submit().text and listed(oauth.home.gate, OWNER) == []


def test_nothing_is_asked_of_a_host_with_another_certificate_or_an_address_that_the_check_refuses(
    oauth, publisher, monkeypatch
):
    login = Login(oauth, DOCUMENT)
    assert "could not be fetched" in login.page(client_id="https://other.test/client.json").text
    monkeypatch.setattr(client_documents, "is_public", lambda _address: False)
    assert "could not be fetched" in login.page().text and publisher.asked == []


def test_fetches_are_limited(oauth):
    statuses = [Login(oauth, DOCUMENT).page().status_code for _ in range(REGISTRATIONS_EACH + 1)]
    assert statuses == [400] * REGISTRATIONS_EACH + [429]


def test_claude_connects_when_its_document_cannot_be_had(oauth):
    """No name has an address in a test."""
    for name, back in [("mcp-oauth", CALLBACK), ("claude-code", "http://127.0.0.1:50123/callback")]:
        login = Login(oauth, {"client_id": f"https://claude.ai/oauth/{name}-client-metadata", "redirect_uris": [back]})
        assert login.submit(redirect_uri="https://app.test/back").status_code == 400
        assert oauth.ping(login.redeem(login.code()).json()["access_token"]).status_code == 200
