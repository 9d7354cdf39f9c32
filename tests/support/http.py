"""Recall's HTTP server on loopback, and a client that logs in as OAuth clients do."""

import base64
import hashlib
import os
import re
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from diary.access import keys
from diary.server.app import build_app, listen, server_of
from diary.startup import open_home
from diary.web.routes import routes as web_routes
from tests import forking
from tests.support import RECALL, Clock, connect, eventually, sha256

PASSPHRASE = "seven quiet walnut trees"
# The original's form of the hash, which costs a test no time.
OAUTH = {"oAuthPassphraseHash": sha256(PASSPHRASE)}
CALLBACK = "https://claude.ai/api/mcp/auth_callback"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def returned(response):
    """What a login's redirect hands to the client."""
    assert response.status_code == 303, response.text
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


class Site(httpx2.Client):
    """A plain HTTP client of one server. It follows no redirect."""

    def __init__(self, url, home=None, app=None):
        accept = {"Accept": "application/json, text/event-stream"}
        super().__init__(base_url=url, headers=accept, trust_env=False, verify=False, timeout=60)
        self.url, self.home, self.app = url, home, app

    def key(self, level=None, scope=None):
        return keys.create(self.home.gate, "test", level, scope)[1]

    def ping(self, token=None, path="/mcp", **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.post(self.url + path, json=PING, headers=bearer(token) | named)

    def status(self, method, path, token=None, **options):
        """Without waiting for the body, which may be a stream."""
        with self.stream(method, self.url + path, headers=bearer(token), **options) as response:
            return response.status_code

    def register(self, **metadata):
        metadata = {"client_name": "Claude", "redirect_uris": [CALLBACK]} | metadata
        response = self.post("/oauth/register", json=metadata)
        assert response.status_code == 201, response.text
        return Login(self, response.json())

    def log_in(self, path="/mcp", **form):
        login = self.register()
        resource = self.url + path if path is not None else None
        response = login.redeem(returned(login.submit(resource=resource, **form))["code"])
        assert response.status_code == 200, response.text
        login.tokens = response.json()
        return login

    @contextmanager
    def mcp(self, token=None, path="/mcp", mode="legacy"):
        """The SDK's client."""
        if path.endswith("/sse"):
            transport = sse_client(self.url + path, headers=bearer(token))
        else:
            client = httpx2.AsyncClient(headers=bearer(token), trust_env=False, verify=False, timeout=60)
            transport = streamable_http_client(self.url + path, http_client=client)
        with connect(transport, mode=mode) as session:
            yield session


@dataclass
class Login:
    site: Site
    client: dict
    tokens: dict | None = None

    @property
    def access(self):
        return self.tokens["access_token"]

    def parameters(self, **changes):
        fields = {
            "response_type": "code",
            "client_id": self.client["client_id"],
            "redirect_uri": self.client["redirect_uris"][0],
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "state": "a b&c",
        }
        return {name: value for name, value in (fields | changes).items() if value is not None}

    def page(self, **changes):
        return self.site.get("/oauth/authorize", params=self.parameters(**changes))

    def submit(self, headers=None, **changes):
        data = self.parameters(**{"passphrase": PASSPHRASE} | changes)
        return self.site.post("/oauth/authorize", data=data, headers=headers)

    def code(self, **changes):
        return returned(self.submit(**changes))["code"]

    def redeem(self, code, **changes):
        fields = {"code": code, "code_verifier": VERIFIER, "redirect_uri": self.client["redirect_uris"][0]}
        return self._post("token", {"grant_type": "authorization_code"} | fields | changes)

    def refresh(self, **changes):
        fields = {"grant_type": "refresh_token", "refresh_token": self.tokens["refresh_token"]}
        return self._post("token", fields | changes)

    def revoke(self, token):
        return self._post("revoke", {"token": token})

    def _post(self, name, fields):
        return self.site.post(f"/oauth/{name}", data={"client_id": self.client["client_id"]} | fields)


@contextmanager
def running(app):
    """Any ASGI app under Recall's own uvicorn settings, in a thread. Yields its URL."""
    server = server_of(app)
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            eventually(lambda: server.started)
            yield url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving(folder, clock=None, **options):
    """The app in this process, on the test's clock. `site.home` is its open home."""
    home = open_home(folder, clock or Clock())
    app = build_app(home, web_routes(), **options)
    try:
        with running(app) as url, Site(url, home, app) as site:
            yield site
    finally:
        home.close()


@contextmanager
def over_http(log, *arguments, installed=False):
    """A server in a process of its own, `site.process`: the `installed` script, or else a fork.

    Its stderr goes to the file `log`.
    """
    command = [RECALL, *(arguments or ["--http", "--no-auth"]), "--port", "0"]
    with log.open("w") as errors, ExitStack() as stack:
        if installed:
            process = stack.enter_context(subprocess.Popen(command, stderr=errors))
        else:
            nothing = Path(os.devnull)
            process = stack.enter_context(forking.started(command, dict(os.environ), [nothing, nothing, log], 120))
        stack.callback(process.terminate)
        eventually(lambda: "Serving" in log.read_text() or process.poll() is not None)
        found = re.search(r"Serving MCP at (\S+)/mcp", log.read_text())
        assert found, log.read_text()
        with Site(found[1]) as site:
            site.process = process
            yield site
