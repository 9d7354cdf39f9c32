import http.client
import json
import socket
from functools import partial
from itertools import islice

import pytest
from sse_starlette import EventSourceResponse

from diary.access import keys, oauth
from diary.access.caller import OWNER as THE_OWNER
from diary.server import middleware
from diary.server.middleware import BODY_BYTES
from tests.support import CODING, OWNER, configure
from tests.support.http import OAUTH, PING, bearer

WAYS = [("/mcp", "legacy"), ("/mcp", "auto"), ("", "legacy"), ("/", "auto"), ("/mcp/", "legacy"), ("/sse", "legacy")]


@pytest.mark.parametrize(
    ("base", "arriving"),
    [(None, ""), ("https://example.com/recall/", "/recall"), ("https://example.com/recall", "")],
    ids=["root", "prefix kept", "prefix stripped"],
)
def test_every_transport_writes_and_reads_without_a_redirect(folder, site, base, arriving):
    configure(folder, oAuthBaseUrl=base)
    key = site.key()
    for path, mode in WAYS:
        with site.mcp(key, arriving + path, mode) as session:
            assert f"over {path}." in session.get(session.write(f"Written over {path}."))
    for path in ("", "/", "/mcp", "/mcp/"):
        assert site.ping(key, arriving + path).json()["result"] == {}
        assert site.status("GET", arriving + path, key) == 405
    assert [site.status("GET", arriving + path, key) for path in ("/sse", "/sse/", "/health")] == [200] * 3
    assert [site.ping(key, arriving + path).status_code for path in ("/message", "/message/")] == [400] * 2
    assert site.get("/recallx/mcp").status_code == 404


def events(stream):
    return (line.removeprefix("data: ") for line in stream.iter_lines() if line.startswith("data: "))


def test_a_stream_takes_messages_only_from_the_live_credential_that_opened_it(folder, shared):
    configure(folder, oAuthBaseUrl=f"{shared.url}/recall")
    login, other = shared.log_in(None), shared.key("coding")
    with shared.stream("GET", "/sse", headers=bearer(login.access)) as stream:
        replies = events(stream)
        path = next(replies)
        assert path.startswith("/recall/message?")
        assert shared.ping(other, path).status_code == 404
        refreshed = login.refresh().json()
        assert shared.ping(refreshed["access_token"], path).status_code == 202
        assert json.loads(next(replies))["result"] == {}
        login.revoke(refreshed["refresh_token"])
        assert shared.ping(refreshed["access_token"], path).status_code == 401


@pytest.mark.parametrize("change", ["auth set up", "key revoked", "grant revoked", "grant expired", "OAuth off"])
def test_an_idle_stream_ends_with_its_credential(folder, site, clock, monkeypatch, caplog, change):
    monkeypatch.setattr(EventSourceResponse, "DEFAULT_PING_INTERVAL", 0.02)

    def log_in():
        configure(folder, **OAUTH)
        return site.log_in("/sse").access

    credential, end = {
        "auth set up": (lambda: None, site.key),
        "key revoked": (site.key, lambda: keys.revoke(site.home.gate, THE_OWNER, 1)),
        "grant revoked": (log_in, lambda: oauth.revoke(site.home.gate, THE_OWNER, 1)),
        "grant expired": (log_in, lambda: clock.advance(days=90)),
        "OAuth off": (log_in, lambda: configure(folder, oAuthPassphraseHash=None)),
    }[change]
    with site.stream("GET", "/sse", headers=bearer(credential())) as stream:
        pings = (line for line in stream.iter_lines() if line.startswith(":"))
        next(pings)
        end()
        assert len(list(islice(pings, 500))) < 500
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []


def test_a_stream_outlasts_an_access_token_but_takes_no_message_with_it(oauth, clock):
    login = oauth.log_in("/sse")
    with oauth.stream("GET", "/sse", headers=bearer(login.access)) as stream:
        replies = events(stream)
        path = next(replies)
        clock.advance(days=31)
        assert oauth.ping(login.access, path).status_code == 401
        assert oauth.ping(login.refresh().json()["access_token"], path).status_code == 202
        assert json.loads(next(replies))["result"] == {}


def test_a_reply_does_not_reach_a_key_that_was_revoked_during_the_call(site, monkeypatch):
    def run(*_):
        keys.revoke(site.home.gate, THE_OWNER, 1)
        return "Private."

    monkeypatch.setattr("diary.mcp_tools.server._run", run)
    headers = bearer(site.key())
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with site.stream("GET", "/sse", headers=headers) as stream:
        replies = events(stream)
        post = partial(site.post, next(replies), headers=headers)
        post(json=PING | {"method": "initialize", "params": hello})
        next(replies)
        post(json={"jsonrpc": "2.0", "method": "notifications/initialized"})
        post(json=PING | {"method": "tools/call", "params": {"name": "diary_time"}})
        assert next(replies, None) is None


def test_a_token_confers_no_level_and_the_servers_own_secret_is_not_lent(shared, monkeypatch):
    monkeypatch.setenv("RECALL_SECRET", OWNER)
    with shared.mcp(shared.log_in().access) as session:
        assert "needs a secret" in session.refusal("diary_search", action="list")
        entry = session.write("Private.", secret=OWNER)
        assert "Private." not in session.refusal("diary", action="get", id=entry, secret=CODING)


def test_a_body_past_the_limit_is_refused_by_name_even_if_its_length_is_not_declared(oauth):
    headers = bearer(oauth.key()) | {"Content-Type": "application/json"}
    exact = json.dumps(PING).encode().ljust(BODY_BYTES)
    assert oauth.post("/mcp", content=exact, headers=headers).status_code == 200
    for path in ("/mcp", "/message", "/oauth/register"):
        for content in (exact + b" ", iter([exact, b" "])):
            response = oauth.post(path, content=content, headers=headers)
            assert (response.status_code, "4 MiB" in response.text) == (413, True)


@pytest.mark.parametrize(("size", "status"), [(BODY_BYTES, 401), (BODY_BYTES + 1, 413)])
def test_a_refusal_comes_at_once_and_does_not_cut_off_a_proxy_that_is_still_sending(oauth, monkeypatch, size, status):
    monkeypatch.setattr(middleware, "LINGER_SECONDS", 600)
    with socket.create_connection((oauth.base_url.host, oauth.base_url.port), timeout=60) as proxy:
        proxy.sendall(b"POST /mcp HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: %d\r\n\r\n" % size)
        with http.client.HTTPResponse(proxy) as response:
            response.begin()
            assert (response.status, "error" in json.load(response)) == (status, True)
        proxy.sendall(b" " * size)
        assert proxy.recv(1) == b""


def test_a_broken_config_shuts_every_route_and_names_no_file(folder, site, caplog):
    assert site.get("/health").json() == {"status": "ok"}
    (folder / "config.json").write_text("{")
    for response in (site.ping(), site.get("/health"), site.get("/oauth/authorize")):
        assert (response.status_code, "config.json" in response.text) == (503, False)
    assert "config.json is not valid JSON" in caplog.text
    (folder / "config.json").write_text("{}")
    assert site.ping().status_code == 200
