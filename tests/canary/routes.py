"""Finds every method of every route in the app, and the fields that each reads, and requests them."""

import base64
import re
from dataclasses import replace
from unittest import mock

from starlette.datastructures import QueryParams
from starlette.routing import Route

from diary.agent_context.api import REQUESTS
from diary.health.sync.exchange import PATH as SYNC_PATH
from diary.health.sync.exchange import Parcel
from diary.health.sync.push import PATH as PUSH_PATH
from diary.server import gateway
from diary.server.api import PREFIX
from tests.canary import values, world
from tests.canary.scene import GATEWAY
from tests.canary.sweep import Opening, Reply, Visitor
from tests.support.http import CALLBACK, PASSPHRASE, VERIFIER, Site, bearer
from tests.support.web import signed_in, token_in

_BODIES = {SYNC_PATH: Parcel} | {PREFIX + name: shape for name, shape in REQUESTS.items()}
_PARAMETER = re.compile(r"\{(\w+)(:\w+)?\}")
_NO_PAGE = "/app/{rest:path}"
_CLIENT = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def listed(app):
    """Each method and path. ANY is for what takes them all, as the MCP transports and the gateway do."""
    assert app.router.default is gateway.forward, "Another default route needs probes in tests/canary/routes.py."
    for route in app.routes:
        assert isinstance(route, Route), f"The canary cannot look into {route}. Teach tests/canary/routes.py to."
        yield from ((method, route.path, route) for method in sorted(route.methods or ["ANY"]))
    yield "ANY", f"/{GATEWAY}/{{path}}", None


def openings(scene, owner, wanted=lambda _name: True):
    scene.settle()
    found = []
    for method, path, route in listed(scene.site.app):
        opening = Opening(f"{method} {path}", tuple(name for name, _ in _PARAMETER.findall(path)), target=route)
        if not wanted(opening.name):
            continue
        # A login's fields follow from each other, so `Client` fills them in.
        if method in ("HEAD", "OPTIONS", "ANY") or path.removeprefix("/oauth") == "/authorize":
            found.append(opening)
        elif path == PUSH_PATH:
            found.append(replace(opening, needs=("data",), takes=("data",), writes=True))
        elif shape := _BODIES.get(path):
            fields = {} if (method, path) == ("GET", SYNC_PATH) else shape.model_fields
            needs = tuple(name for name, field in fields.items() if field.is_required())
            found.append(replace(opening, needs=needs, takes=tuple(fields), writes=method != "GET"))
        else:
            found.append(_with_fields(scene, replace(opening, writes=method != "GET"), owner))
    return found


def _with_fields(scene, opening, owner):
    """A handler looks in the query last, for a field of its form too. So what it misses there is what it can take.

    A form is always sent whole, as a browser sends it.
    """
    names, missed = [*opening.needs, *values.ALWAYS.get(opening.name, ())], []

    def watched(method):
        def look(query, name):
            missed.append(name)
            return method(query, name)

        return look

    spies = {name: watched(getattr(QueryParams, name)) for name in ("__contains__", "__getitem__", "getlist")}
    with mock.patch.multiple(QueryParams, **spies):
        while True:
            scene.rewind()
            firsts = {name: values.of(scene, opening.name, name)[0] for name in names}
            owner.ask(opening, {name: one[name] if isinstance(one, dict) else one for name, one in firsts.items()})
            if not (new := [name for name in dict.fromkeys(missed) if name not in names]):
                break
            names += new
    scene.rewind()
    return replace(opening, needs=tuple(names) if opening.writes else opening.needs, takes=tuple(names))


class Client:
    """It sends all that it has with every request: a token, a secret, and a browser's session."""

    def __init__(self, scene, token=None, secret=None, *, browser=False, view_as=None):
        self.scene, self.secret, self.http = scene, secret, scene.enter(Site(scene.site.url))
        self.headers = bearer(token) | ({"X-Recall-Secret": secret} if secret else {})
        self.guest_csrf = token_in(self.http.get("/app/sign-in"))
        cookies, self.csrf = dict(self.http.cookies), self.guest_csrf
        if browser:
            with signed_in(scene.site, None if browser is True else browser) as reader:
                if view_as:
                    reader.submit("/view-as", **view_as)
                self.csrf = token_in(reader.get("/nothing"))
                cookies = dict(reader.cookies) | cookies
        self.headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())

    def visitor(self, name, reader, **options):
        return Visitor(name, reader, self.ask, **options)

    def ask(self, opening, arguments):
        method, pattern = opening.name.split()
        path = _PARAMETER.sub(lambda found: str(arguments[found[1]]), pattern)
        in_path = [name for name, _ in _PARAMETER.findall(pattern)]
        fields = {name: value for name, value in arguments.items() if name not in in_path and value is not None}
        if method == "ANY":
            return self._any(path)
        if method == "OPTIONS":
            (real,) = opening.target.methods - {"OPTIONS", "HEAD"}
            return self._send(method, path, {"Origin": "https://claude.ai", "Access-Control-Request-Method": real})
        if options := self._logging_in(method, path):
            return self._send(method, path, **options)
        if method in ("GET", "HEAD"):
            reply = self._send(method, path, params=fields)
            return replace(reply, accepted=reply.status == 404) if pattern == _NO_PAGE else reply
        if path.endswith("/attach"):
            return self._send(method, path, data={"csrf": self.csrf}, files={"files": ("new.txt", b"taken walnut")})
        if path.startswith("/app"):
            return self._send(method, path, data=fields | {"csrf": self.csrf})
        return self._send(method, path, json=fields)

    def _send(self, method, path, headers=None, **options):
        with self.http.stream(method, path, headers=self.headers | (headers or {}), **options) as response:
            endless = response.headers.get("content-type", "").startswith("text/event-stream")
            body = "" if endless else world.in_file(response.read())
            if body and response.headers.get("content-type") == "image/jpeg":
                body = world.seen_in(response.content)
        assert response.status_code < 500, f"{method} {path} failed: {body}"
        headers = "".join(f"{name}: {value}\n" for name, value in response.headers.multi_items() if name != "date")
        notices = [base64.b16decode(packed).decode() for packed in re.findall(r"recall_notice\w*=(\w+)\.", headers)]
        signed_out = "/sign-in" in response.headers.get("location", "") and not path.endswith("/sign-out")
        text = "\n".join([str(response.status_code), headers, *notices, body])
        return Reply(response.status_code < 400 and not signed_out, text, response.status_code)

    def _logging_in(self, method, path):
        """What the routes of a login want: each step follows from the one before. The secret is the visitor's own."""
        step = path.removeprefix("/oauth")
        if (method, path) == ("POST", "/app/sign-in"):
            return {"data": {"csrf": self.guest_csrf, "passphrase": PASSPHRASE, "secret": self.secret or ""}}
        if (method, step) == ("POST", "/register"):
            return {"json": {"client_name": "probe", "redirect_uris": [CALLBACK]}}
        if step not in ("/authorize", "/token", "/revoke"):
            return None
        login = self.scene.site.register()
        if step == "/authorize" and method != "POST":
            return {"params": login.parameters()}
        if step == "/authorize":
            return {"data": login.parameters(passphrase=PASSPHRASE, secret=self.secret)}
        form, code = {"client_id": login.client["client_id"]}, login.code()
        if step == "/revoke":
            return {"data": form | {"token": login.redeem(code).json()["access_token"]}}
        redeeming = {"grant_type": "authorization_code", "code_verifier": VERIFIER, "redirect_uri": CALLBACK}
        return {"data": form | redeeming | {"code": code}}

    def _any(self, path):
        """Asks for the owner's first entry as MCP does, and tries the other methods too."""
        call = _rpc("tools/call", id=2, name="diary", arguments={"action": "get", "id": 1, "secret": self.secret})
        over_sse = path.rstrip("/") in ("/sse", "/message")
        reply = self._over_sse(path, call) if over_sse else self._send("POST", path, json=call)
        others = [self._send(method, path).text for method in ("GET", "DELETE")]
        return Reply(reply.accepted and '"isError":true' not in reply.text, "\n".join([reply.text, *others]))

    def _over_sse(self, path, call):
        opens, posts = (path, "/message") if path.startswith("/sse") else ("/sse", path)
        with self.http.stream("GET", opens, headers=self.headers) as stream:
            if stream.status_code != 200:
                return self._send("POST", posts, json=call)
            events = (line for line in stream.iter_lines() if line.startswith("data: "))
            posts += "?" + next(events).partition("?")[2]
            self._send("POST", posts, json=_rpc("initialize", id=1, **_CLIENT))
            greeting = next(events)
            self._send("POST", posts, json=_rpc("notifications/initialized"))
            self._send("POST", posts, json=call)
            return Reply(True, greeting + next(events))


def _rpc(method, id=None, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
