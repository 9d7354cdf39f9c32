"""Every tool, route and hook, and the commands that keep to the diary. They are found, not listed."""

import inspect
import io
import json
import re
import sys
import typing
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest
from hypothesis import strategies as st

from diary.access import web_sessions
from diary.access.caller import OWNER
from diary.agenda import feed
from diary.agent_context import api
from diary.agents import hooks
from diary.health.sync import push
from diary.journal import upload_links
from diary.mcp_tools.catalog import TOOLS
from diary.mcp_tools.toolkit import _takes
from tests.fuzz import samples
from tests.fuzz.arguments import arguments, as_text
from tests.fuzz.feeding import Target
from tests.fuzz.inputs import Json, damaged, damaged_value, saved
from tests.fuzz.prepared import fitting
from tests.grocery import shopping
from tests.health.test_push import BODIES as PHONE_BODIES
from tests.standins import rohlik
from tests.standins.rohlik_stock import WINE
from tests.support.http import CALLBACK, PASSPHRASE, VERIFIER, bearer
from tests.support.photos import photo
from tests.support.web import token_in

# The others serve, connect to a service, start a program, change files outside the diary, or lock the diary.
COMMANDS = re.compile(
    r"write|search|day|restrict|activity|(memory|cycle|key) .*|migraine (?!sync).*|oauth (list|revoke)"
    r"|health (show|log|remove|insights|dose|medication|regimen|classify|sources|retire)"
    r"|transcripts (search|show|history|queue|promote|reject)"
    r"|retag|count|review|tags|remind|agenda.*|facts .*"
)
_JSON_TYPES = {int: "integer", float: "number", bool: "boolean"}


def actions():
    """Each tool's actions, with the types of their arguments and the names of the needed ones."""
    for tool in TOOLS:
        schema = replace(tool, unlisted=()).schema()["properties"]
        for action, run in tool.actions.items():
            types = {name: schema[name]["type"] for name in _takes(run)}
            needed = [name for name, is_needed in _takes(run).items() if is_needed]
            yield tool, {"action": action} if "action" in schema else {}, types, needed


def call(bench, tool, given):
    if tool.family == "rohlik":
        bench.clock.advance(minutes=1)
        if given.get("confirmationCode") == "current":
            given = given | {"confirmationCode": shopping.code(bench.clock)}
    accepted, reply = (bench.client if "workspace" in given else bench.local).attempt(tool.name, **given)
    # No transport could send a lone surrogate back.
    reply.encode()
    return accepted


def _fitting(bench, tool, action):
    if tool.name == "rohlik_cart" and action == "remove":
        shopping.fill(bench.client)
        return {"productid": [WINE]}
    if action in ("submit", "pay"):
        shopping.fill(bench.client)
        call(bench, tool, {"action": "submit"})
        if action == "pay":
            call(bench, tool, {"action": "submit", "confirmationCode": "current"})
        return {"confirmationcode": ["current"], "storedpaymentmethodid": [rohlik.CARD["id"]]}
    return fitting(bench, f"{tool.name} {action}")


def tools(bench):
    assert bench.shop
    bench.fill()
    for tool, chosen, types, needed in actions():
        known = _fitting(bench, tool, chosen.get("action"))
        needed += [name for name in types if name.lower() in known and name not in needed]
        given = arguments(types, needed, **known).map(chosen.__or__)
        yield Target(
            " ".join([tool.name, *chosen.values()]), given, partial(call, bench, tool), len(types) // 2 + 1, ()
        )
    for tool in TOOLS:
        whole = dict.fromkeys(tool.params, "1") | {"action": next(iter(tool.actions)), "secret": "a secret"}
        given = damaged_value(*({name: value} for name, value in whole.items())).filter(lambda v: isinstance(v, dict))
        yield Target(f"{tool.name}, any argument", given, partial(call, bench, tool), 1, ())


# Minutes: past the limits on attempts and registrations, which would otherwise answer in place of the route.
_PAUSE = 4


def _send(bench, method, path, **options):
    """No redirect is followed, so no generated address is ever visited."""
    bench.clock.advance(minutes=_PAUSE)
    response = bench.site.request(method, path, **options)
    if response.status_code == 500:
        # The server logs the place after it has answered, and before it answers again.
        bench.site.get("/health")
    assert response.status_code < 500, response.text
    return response.status_code < 400


def _send_fields(bench, method, path, fields, headers=(), **fixed):
    fields = {name: saved(as_text(value)) for name, value in (fixed | fields).items()}
    path = re.sub(r"\{(\w+)[^}]*\}", lambda slot: quote(fields.pop(slot[1], b"")[:6000], safe=""), path)
    encoded = urlencode([(saved(name), value) for name, value in fields.items()])
    if method == "GET":
        return _send(bench, method, f"{path}?{encoded[:30_000]}", headers=dict(headers))
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    return _send(bench, method, path, content=encoded, headers=dict(headers) | form)


def _send_file(bench, path, fields, csrf):
    """One field of the rest is the file's name, and another its caption."""
    name, caption, *_ = (
        saved(as_text(value)).decode(errors="replace") for value in (*[*fields.values()][::-1], "", "")
    )
    path = "/app/entry/1/attach" if path.endswith("/attach") else upload_links.make(bench.site.home, OWNER, 1)
    file = name[:1000], photo() + str(bench.number()).encode()
    return _send(bench, "POST", path, data={"csrf": csrf, "captions": caption}, files={"files": file})


def _fields_of(route):
    """What its handler's module and the modules that it shares with other pages read, by the look of their source."""
    reads = re.compile(r"""(?:\.text|\.number|form\.get|params\.get|asked\.get)\("(\w+)"|asked\["(\w+)"\]""")
    handler = getattr(route, "handler", route.endpoint)
    handler = inspect.unwrap(getattr(handler, "func", handler))
    own, near = (
        ["".join(found) for found in reads.findall(inspect.getsource(part))]
        for part in (handler, inspect.getmodule(handler))
    )
    everywhere = {"back", "q", "since", "until", "tags", "scope", "workspace", "type", "status", "offset"}
    slots = list(route.param_convertors)
    return dict.fromkeys([*slots, *own, *near, *sorted(everywhere)], "string"), list(
        dict.fromkeys(slots + own * ("POST" in route.methods))
    )


def pages(bench):
    bench.fill()
    site, token = bench.site, {}
    usual = {"mood": [3], "severity": [5], "importance": [5], "back": ["/year"], "suffix": ["css"], "to": ["on", "off"]}

    def visit(method, path, fields):
        if not token or not site.cookies or bench.clock() > token["until"]:
            site.cookies.clear()
            site.get("/app/enter", params={"token": web_sessions.invite(site.home.gate)})
            token.update(csrf=token_in(site.get("/app/nothing")), until=bench.clock() + samples.HOUR)
        csrf = token["csrf"]
        if method == "POST" and path.endswith(("/attach", "/upload/{token}")):
            return _send_file(bench, path, fields, csrf)
        if fields.get("token") == "current" and "/upload/" in path:
            fields = fields | {"token": upload_links.make(site.home, OWNER, 1).rpartition("/")[2]}
        if fields.get("token") == "current":
            bench.clock.advance(minutes=_PAUSE)  # as of the request, since a link expires sooner
            fields = fields | {"token": web_sessions.invite(site.home.gate)}
            bench.clock.advance(minutes=-_PAUSE)
        if path.endswith("sign-in"):
            site.cookies.clear()
            csrf = token_in(site.get(path))
        accepted = _send_fields(bench, method, path, fields, csrf=csrf, passphrase=PASSPHRASE)
        if re.search("sign-|enter|view-as|browser|scope", path):
            token.clear()
        return accepted

    for route in site.app.routes:
        for method in sorted({"GET", "POST"} & set(route.methods or ()) if route.path.startswith("/app") else ()):
            (types, needed), known = _fields_of(route), fitting(bench, route.path)
            needed += [name for name in known if name in types and name not in needed]
            given = arguments(types, needed, **usual | known)
            take = partial(visit, method, route.path)
            yield Target(f"{method} {route.path}", given, take, 1, (), only_refuses="{rest" in route.path)


def _json_type(annotation):
    return next(
        (_JSON_TYPES[kind] for kind in (annotation, *typing.get_args(annotation)) if kind in _JSON_TYPES), "string"
    )


def routes(bench):
    """Those outside /app. A route that is new to this function is fed like a form, with each field that OAuth has."""
    bench.fill()
    site = bench.site
    key = bearer(site.key("privileged")) | {"Content-Type": "application/json"}

    def post(path, body):
        return _send(bench, "POST", path, content=saved(body), headers=key)

    def submit(method, path, fields):
        return _send_fields(bench, method, path, fields if isinstance(fields, dict) else {"path": fields}, key)

    for route in site.app.routes:
        path, name = route.path, route.path.removeprefix("/api/v1/memory/")
        methods = sorted({"GET", "POST"} & set(route.methods or ()))
        if name in api.REQUESTS:
            fields = api.REQUESTS[name].model_fields
            types = {name: _json_type(field.annotation) for name, field in fields.items()}
            needed = [name for name, field in fields.items() if field.is_required() or name == "session"]
            given = arguments(types, needed, **fitting(bench, path))
            bodies = given.map(json.dumps)
            if name in samples.BODIES:
                bodies |= damaged(Json(samples.BODIES[name]))
            yield Target(f"POST {path}", bodies, partial(post, path), 3, ())
            if "GET" in methods:
                yield Target(f"GET {path}", given, partial(submit, "GET", path), 1, ())
        elif path in samples.BODIES:
            yield Target(f"POST {path}", damaged(Json(samples.BODIES[path])), partial(post, path), 5, ())
        elif path == push.PATH:
            bodies = st.one_of(damaged(Json(body)) for body in PHONE_BODIES)
            yield Target(f"POST {path}", bodies, partial(post, path), 3 * len(PHONE_BODIES), ())
        elif path == feed.PATH:
            token = Path(feed.make(bench.home, OWNER)).stem
            given = arguments({"token": "string"}, ["token"], token=[token])
            yield Target(f"GET {path}", given, partial(submit, "GET", path), 1, ())
            reminders = arguments(dict.fromkeys(("content", "date", "repeat"), "string"), ["content", "repeat"])
            yield Target("a reminder in the feed", reminders, partial(_subscribe, bench, token), 3, ())
        elif not path.startswith("/app"):
            for method in methods:
                yield Target(f"{method} {path}", _oauth_forms(bench), partial(submit, method, path), 1, ())

    headers = st.tuples(st.sampled_from(samples.HEADED), damaged_value(samples.HEADERS))
    yield Target("request headers", headers, partial(_send_headers, bench), 8, ())


def _subscribe(bench, token, reminder):
    added, _ = bench.client.attempt("diary_day", action="remind", **reminder)
    assert _send(bench, "GET", feed.PATH.format(token=token))
    return added


def _oauth_forms(bench):
    bench.clock.advance(days=1)
    login = bench.site.log_in()
    asked = login.parameters(passphrase=PASSPHRASE, resource=f"{bench.site.url}/mcp", scope="recall", path="/mcp")
    asked |= {"code": login.code(), "code_verifier": VERIFIER, "redirect_uri": CALLBACK, "token": "spent"}
    renewal = {"grant_type": "refresh_token", "refresh_token": login.tokens["refresh_token"]}
    return damaged_value(asked | {"grant_type": "authorization_code"}, asked | renewal)


def _send_headers(bench, request):
    (method, path), headers = request
    values = {name: saved(as_text(value)) for name, value in headers.items()} if isinstance(headers, dict) else {}
    # Only what HTTP allows in a header. The connection goes to the site whatever Host says.
    allowed = {name: re.sub(rb"[\0-\x1f\x7f]", b"", value)[:3000].strip() for name, value in values.items()}
    return _send(bench, method, path, headers={n: v for n, v in allowed.items() if n in samples.HEADERS}, content="a=b")


def hook_events(bench):
    assert bench.home
    # Its thread would end this whole process.
    bench.patch.setattr("diary.agents.session_hooks._give_up", lambda *_: None)
    bench.patch.setenv("RECALL_SECRET", "")
    (Path.home() / ".recall-secret").write_text("a secret of some length")

    def inside_the_repo(event):
        """A generated folder is only ever one below the repo."""
        if isinstance(event, dict):
            below = {name: f"{bench.repo}/x{event[name]}" for name in ("cwd",) if isinstance(event.get(name), str)}
            roots = event.get("workspace_roots")
            return (
                event | below | ({"workspace_roots": [f"x{root}" for root in roots]} if isinstance(roots, list) else {})
            )
        return event

    def run(name, event):
        with (
            pytest.MonkeyPatch.context() as patch,
            redirect_stdout(io.StringIO()) as out,
            redirect_stderr(io.StringIO()) as err,
        ):
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(inside_the_repo(event)).encode())))
            assert hooks.run(name, []) == 0
        assert "failed inside" not in err.getvalue(), err.getvalue()
        assert isinstance(json.loads(out.getvalue() or "{}"), dict)
        return not err.getvalue()

    for name in ("pre-tool", *hooks.SESSION_HOOKS):
        yield Target(f"hook {name}", damaged_value(*samples.EVENTS), partial(run, name), 4, ())


def _leaves(command, words=()):
    for name, below in getattr(command, "commands", {}).items():
        yield from _leaves(below, (*words, name))
    if not hasattr(command, "commands") or command.invoke_without_command:
        yield words, command


def commands(bench):
    bench.fill()

    def run(words, params, given):
        options, places = [], []
        for name, param in params.items():
            if name not in given:
                continue
            # An argument holds no NUL, and a byte that is not UTF-8 arrives as a low surrogate.
            text = saved(as_text(given[name])).decode(errors="surrogateescape").replace("\0", "")
            # A workspace may name a folder, which must not be one outside the repo.
            text = text.lstrip().lstrip("/~.") if name == "workspace" else text
            if not param.opts[0].startswith("-"):
                places.append(text)
            else:
                options.append(param.opts[0] if param.is_flag else f"{param.opts[0]}={text}")
        return bench.command(*words, *options, "--", *places, stdin=json.dumps(samples.MEMORIES))

    for words, command in _leaves(bench.commands):
        kinds = {param: param.type_descriptor.annotation for param in command.params}
        params = {
            param.name: param
            for param, kind in kinds.items()
            if kind is not Path and param.name not in ("edit", "file", "attach", "paths")
        }
        needed = [param.name for param in kinds if param.required or param.name == "text"]
        if COMMANDS.fullmatch(" ".join(words)) and set(needed) <= set(params):
            types = {name: _json_type(kinds[param]) for name, param in params.items()}
            name = " ".join(["recall", *words])
            yield Target(name, arguments(types, needed, **fitting(bench, name)), partial(run, words, params), 1)
