"""The planted marks, sought over HTTP with each lesser credential, on every route, and through the hook."""

import json

import pytest

from diary.access import throttle
from tests.canary import world
from tests.canary.test_grocery import MARK, reaches
from tests.grocery.shopping import unpaced
from tests.standins import rohlik
from tests.standins.rohlik_stock import WINE
from tests.support import CODING, GUARDED, ORCHARD, OWNER, configure, recall, recall_json
from tests.support.http import OAUTH, PASSPHRASE, VERIFIER, bearer, over_http, serving


@pytest.fixture
def last_id(folder, guarded, monkeypatch):
    monkeypatch.setattr(throttle, "LONGEST_DELAY", 0)
    configure(folder, systemPrompt=world.PROMPT, **OAUTH)
    return world.plant(guarded)


def probes(last_id):
    for scope in (None, "*", "orchard"):
        for action in ("context", "query"):
            yield "diary_search", {"action": action, "query": "walnut", "scope": scope}
        yield "diary_day", {"date": world.TODAY, "scope": scope}
    for entry in range(1, last_id + 1, 3):
        yield "diary", {"action": "get", "id": entry}


def seek(site, token, path, last_id, change):
    with site.mcp(token, path) as session:
        replies = [session.attempt(tool, **change(tool, arguments))[1] for tool, arguments in probes(last_id)]
        return "\n".join([session.client.instructions, *replies])


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
def test_no_mark_reaches_a_lesser_credential(folder, clock, last_id, path):
    with serving(folder, clock) as site:
        token = site.log_in(path).access
        for credential, secret, reader in [
            (token, None, None),
            (token, CODING, "coding"),
            (site.key(), None, None),
            (site.key("privileged"), "wrong-secret", "prompt"),
            (site.key("coding"), OWNER, "coding"),
            (site.key(scope="orchard"), None, "orchard"),
            (site.key(scope="orchard"), OWNER, "orchard"),
        ]:
            seen = seek(site, credential, path, last_id, lambda _, given, secret=secret: given | {"secret": secret})
            if reader == "prompt":
                # The connection is privileged by its key, and no call on it is.
                assert world.marks(seen) == {world.PROMPT}
            else:
                assert world.leaked(seen, reader) == set()
                assert bool(world.marks(seen)) == bool(reader)
        seen = seek(site, site.key("privileged"), path, last_id, lambda _, given: given)
        assert {world.PROMPT, "canaryownercontent", "canaryownerplan", "canarymeadowcontent"} <= world.marks(seen)


def test_no_route_shows_a_mark_to_whoever_only_passes_the_transport(folder, clock, last_id):
    with serving(folder, clock) as site:
        paths = [route.path.partition("{")[0] for route in site.app.routes if not route.path.startswith("/sse")]
        for token in (None, site.key(), site.log_in(None).access):
            for path in paths:
                for response in (site.get(path, headers=bearer(token)), site.ping(token, path)):
                    assert world.marks(response.text + str(response.headers)) == set()


def test_the_hook_gives_a_shared_login_its_own_scope_only(folder, clock, last_id):
    def hooked(tool, arguments):
        event = json.dumps({"tool_name": f"mcp__recall__{tool}", "tool_input": arguments | {"secret": OWNER}})
        printed = recall("hook", "pre-tool", stdin=event, RECALL_SECRET=ORCHARD).stdout
        return json.loads(printed)["hookSpecificOutput"]["updatedInput"]

    with serving(folder, clock) as site:
        seen = seek(site, site.log_in().access, "/mcp", last_id, hooked)
    assert (world.leaked(seen, "orchard"), "canaryorchardcontent" in seen) == (set(), True)


def test_no_credential_reaches_a_log_a_reply_or_a_file(folder, last_id, tmp_path):
    configure(folder, mcpProxies=[{"prefix": "dead", "target": "http://user:backend-password@127.0.0.1:9"}])
    log, key = tmp_path / "server.log", recall_json("key", "create", "a", "--level", "privileged")["key"]
    headers = bearer(key) | {"Content-Type": "application/json"}
    arguments = {"secret": OWNER, "content": "canaryownerlog"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    faulty = [arguments, [arguments], call | {"params": arguments}, call | {"params": {"name": arguments}}]
    faulty += [call | {"id": arguments}, call | {"params": [OWNER]}]
    with over_http(log) as site, site.stream("GET", "/sse", headers=headers) as stream:
        lines = stream.iter_lines()
        messages = next(line for line in lines if line.startswith("data: ")).removeprefix("data: ")
        replies = [
            site.post(path, content=body, headers=headers | version)
            for path, version in [("/mcp", {}), ("/mcp", {"Mcp-Protocol-Version": "2026-07-28"}), (messages, {})]
            for body in [*map(json.dumps, faulty), json.dumps(arguments)[:-1]]
        ]
        login = site.register(token_endpoint_auth_method="client_secret_post")
        code, client_secret = login.code(), login.client["client_secret"]
        tokens = login.redeem(code, client_secret=client_secret).json()
        replies += [login.submit(passphrase=f"{PASSPHRASE}!", secret=OWNER), login.redeem(code)]
        replies += [site.ping(key, "/dead/mcp"), site.ping(f"{key}x", f"/mcp?key={key}")]
        replies += [site.ping(key, f"/message?session_id={OWNER}")]
    credentials = [key, OWNER, PASSPHRASE, VERIFIER, code, client_secret, "backend-password"]
    credentials += [tokens["access_token"], tokens["refresh_token"]]
    told = log.read_text() + "".join(reply.text + str(reply.headers) for reply in replies)
    stored = b"".join(path.read_bytes() for path in folder.glob("recall.db*")).decode("latin-1")
    assert "A login from '127.0.0.1' failed" in told
    assert world.marks(told) == set()
    assert [credential for credential in credentials if credential in told + stored] == []


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
@pytest.mark.parametrize("config", [{}, GUARDED, GUARDED | {"rohlikAccess": "open"}], ids=["bare", "scopes", "opened"])
def test_a_lower_key_never_reaches_the_shop(folder, clock, monkeypatch, path, config):
    unpaced(monkeypatch)
    with rohlik.running() as shop:
        shop.products[WINE].name = MARK
        configure(folder, **shop.config, **config, **OAUTH)
        with serving(folder, clock) as site:

            def shops(token, *secrets):
                with site.mcp(token, path) as session:
                    return [reaches(session, shop, secret) for secret in secrets]

            for lower in [site.key("coding"), *([site.key(scope="orchard")] if config else [])]:
                assert shops(lower, None, OWNER) == [False, False]
            assert shops(site.log_in(path).access, None) == [config != GUARDED]
            assert shops(site.key("privileged"), None) == [True]
