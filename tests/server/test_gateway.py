import http.client
import socket
import threading
from urllib.parse import urlsplit

import httpx2
import pytest
from anyio import to_thread
from starlette.applications import Starlette
from starlette.responses import StreamingResponse
from starlette.routing import Route

from diary.access import keys, secrets
from diary.access.caller import OWNER as THE_OWNER
from diary.config import ConfigFile
from diary.errors import ConfigError
from tests.standins.mcp_backend import backend
from tests.support import CODING, GUARDED, ORCHARD, OWNER, configure, sha256
from tests.support.http import bearer, running


@pytest.fixture(scope="module")
def running_backend():
    with backend() as state:
        yield state


@pytest.fixture
def second(folder, site, running_backend):
    for leftover in (running_backend.requests, running_backend.go_on, running_backend.hung_up):
        leftover.clear()
    proxies = {"second": running_backend.url, "/deep/er/": f"{running_backend.url}/echo/"}
    configure(folder, mcpProxies=[{"prefix": prefix, "target": target} for prefix, target in proxies.items()])
    return running_backend


@pytest.mark.parametrize(("path", "mode"), [("/mcp", "legacy"), ("/mcp", "auto"), ("/sse", "legacy")])
def test_a_client_calls_the_other_servers_tool(folder, oauth, second, path, mode):
    configure(folder, oAuthBaseUrl=f"{oauth.url}/recall")
    with oauth.mcp(oauth.log_in(f"/recall/second{path}").access, f"/recall/second{path}", mode) as session:
        assert session.call("shout", text="ahoj") == "AHOJ"


def test_mcp_headers_cross_and_credentials_do_not(site, second):
    """The original passed the caller's token on."""
    key = site.key()
    mcp = {"mcp-method": "tools/call", "mcp-param-x": "1", "mcp-session-id": "s0", "last-event-id": "7"}
    private = bearer(key) | {"Cookie": f"a={key}", "X-Recall-Secret": key, "Proxy-Authorization": key}
    for method in ("POST", "DELETE"):
        response = site.request(method, "/deep/er/a%20b?q=%26+1", content="žluť", headers=mcp | private)
        assert (response.status_code, response.json()) == (201, {"method": method, "query": "q=%26+1", "body": "žluť"})
        assert (response.headers["mcp-session-id"], response.headers.get("set-cookie")) == ("s1", None)
        assert "sandbox" in response.headers["content-security-policy"]
        path, headers = second.requests.pop()
        assert path == "/echo/a%20b"
        assert mcp.items() <= headers.items()
        assert key not in str(headers)
        assert "cookie" not in headers


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_reply_is_streamed(site, second, method):
    with site.stream(method, "/second/drip") as response:
        lines = filter(None, response.iter_lines())
        assert next(lines) == "data: first"
        second.go_on.set()
        assert list(lines) == ["data: second"]


def test_a_stream_ends_when_its_key_is_revoked(site, second):
    with site.stream("GET", "/second/drip", headers=bearer(site.key())) as response:
        lines = filter(None, response.iter_lines())
        assert next(lines) == "data: first"
        keys.revoke(site.home.gate, THE_OWNER, 1)
        second.go_on.set()
        assert list(lines) == []


def test_a_stream_that_was_silent_until_its_key_was_revoked_delivers_nothing(folder, site):
    revoked = threading.Event()

    async def late():
        await to_thread.run_sync(revoked.wait, 60)
        yield "data: private\n\n"

    stream = Route("/", lambda _: StreamingResponse(late(), media_type="text/event-stream"))
    with running(Starlette(routes=[stream])) as url:
        configure(folder, mcpProxies=[{"prefix": "silent", "target": url}])
        with site.stream("GET", "/silent", headers=bearer(site.key())) as response:
            keys.revoke(site.home.gate, THE_OWNER, 1)
            revoked.set()
            assert (response.status_code, response.read()) == (200, b"")


def test_a_client_that_leaves_frees_the_backend(site, second):
    assert site.status("GET", "/second/drip") == 200
    assert second.hung_up.wait(60)


def test_a_path_cannot_leave_its_target(site, second):
    def status(path):
        """Sent as written, where a library would tidy it."""
        connection = http.client.HTTPConnection(urlsplit(site.url).netloc)
        connection.request("GET", f"/deep/er{path}")
        with connection.getresponse() as response:
            connection.close()
            return response.status

    for (
        path
    ) in "/../mcp /a/../../mcp /.. /%2e%2e/mcp /..%2fmcp /%252e%252e/mcp /..;/mcp /..%5cmcp /./a /a%0d%0ab".split():
        assert status(path) == 400, path
    assert (status("x/mcp"), second.requests) == (404, [])
    assert [status(path) for path in ("//127.0.0.1/a", "/@127.0.0.1", "/a%3Fb%23c", "/a..b", "")] == [201] * 5
    arrived = [path for path, _ in second.requests]
    assert arrived == ["/echo//127.0.0.1/a", "/echo/%40127.0.0.1", "/echo/a%3Fb%23c", "/echo/a..b", "/echo/"]


def test_a_dead_backend_is_a_502_that_does_not_give_its_address(folder, site):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        configure(folder, mcpProxies=[{"prefix": "dead", "target": f"http://127.0.0.1:{unheard.getsockname()[1]}"}])
        response = site.ping(None, "/dead/mcp")
    assert (response.status_code, "/dead" in response.text, "127.0.0.1" in response.text) == (502, True, False)


def test_half_a_reply_does_not_pass_for_a_whole_one(site, second, caplog):
    with pytest.raises(httpx2.RemoteProtocolError):
        site.get("/second/break-off")
    assert "behind /second broke off" in caplog.text


def test_a_backends_redirect_stays_inside_and_its_401_starts_no_login(site, second):
    def reply(status, to=""):
        return site.get("/second/reply", params={"status": status, "to": to})

    for to in ("/mcp?a=1", f"{second.url}/mcp?a=1"):
        assert reply(307, to).headers["location"] == "/second/mcp?a=1"
    assert [reply(*case).status_code for case in [(307, site.url), (401,), (404,), (202,)]] == [502, 502, 404, 202]


def test_only_keys_that_could_be_the_owners_pass(folder, site, second):
    def passes(*tokens):
        return [site.status("GET", "/deep/er", token) for token in tokens]

    made = [site.key(level) for level in (None, "privileged", "coding", "sync")]
    assert passes(*made) == [201, 201, 403, 403]
    configure(folder, guardianSecretHash=sha256(OWNER))
    assert passes(*made) == [403, 201, 403, 403]
    configure(folder, **GUARDED)
    assert passes(*made, site.key(scope="orchard")) == [403, 201, 403, 403, 403]


def test_once_a_secret_is_set_a_server_without_auth_lets_nobody_through(folder, site, second):
    configure(folder, guardianSecretHash=sha256(OWNER))
    response = site.get("/deep/er")
    assert (response.status_code, "--level privileged" in response.text, second.requests) == (403, True, [])
    assert site.ping().status_code == 200


def test_once_scopes_exist_a_login_needs_the_current_guardian_secret(folder, oauth, second):
    def works(login):
        return oauth.status("GET", "/deep/er", login.access), login.refresh().status_code

    early, resource = oauth.log_in("/deep/er"), f"{oauth.url}/deep/er"
    assert "Guardian secret" not in early.page(resource=resource).text
    assert works(early) == (201, 200)
    configure(folder, **GUARDED)
    assert works(early) == (401, 400)
    assert "Guardian secret" in early.page(resource=resource).text
    assert "Guardian secret" not in early.page(resource=f"{oauth.url}/mcp").text
    for wrong in ({}, {"secret": CODING}, {"secret": ORCHARD}, {"secret": OWNER, "passphrase": "wrong"}):
        assert early.submit(resource=resource, **wrong).status_code == 403
    proven = oauth.log_in("/deep/er", secret=OWNER)
    assert works(proven) == (201, 200)
    configure(folder, guardianSecretHash=sha256("another"))
    assert works(proven) == (401, 400)


def test_removing_the_last_scope_does_not_reopen_the_gateway(folder, oauth, second):
    login, key = oauth.log_in("/deep/er"), oauth.key()
    configure(folder, **GUARDED)
    assert oauth.status("GET", "/deep/er", key) == 403
    configure(folder, scopes=[])
    assert [oauth.status("GET", "/deep/er", token) for token in (login.access, key)] == [401, 403]
    assert login.submit(resource=f"{oauth.url}/deep/er").status_code == 403
    secrets.clear(oauth.home.config_file, oauth.home.db)
    assert oauth.status("GET", "/deep/er", key) == 201


def test_a_prefix_cannot_shadow_a_route_or_another_prefix(folder, site):
    def refusal(*prefixes, target="http://127.0.0.1:9"):
        configure(folder, mcpProxies=[{"prefix": prefix, "target": target} for prefix in prefixes])
        with pytest.raises(ConfigError, match="mcpProxies") as error:
            ConfigFile(folder).current()
        return str(error.value)

    configure(folder, oAuthBaseUrl="https://example.com/recall")
    for prefix in [route.path.split("/")[1] for route in site.app.routes] + ["app", "/API/v2", "a/../mcp", "a b"]:
        assert "mcpProxies[0].prefix" in refusal(prefix)
    for prefixes in (["a", "/a/"], ["a/b", "a"], ["recall"]):
        assert "overlap" in refusal(*prefixes)
    for target in ("127.0.0.1:9", "file:///tmp", "http://127.0.0.1:9?a", "http://127.0.0.1:x"):
        assert "mcpProxies[0].target" in refusal("a", target=target)
