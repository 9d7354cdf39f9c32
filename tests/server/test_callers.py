from contextlib import closing

import pytest
from starlette.responses import JSONResponse
from starlette.routing import Route

from diary.access import gate, keys, scopes
from diary.access.caller import OWNER as THE_OWNER
from diary.access.oauth import listed, revoke
from diary.server.site import SECRET_HEADER, caller_of
from diary.store import sqlite3
from tests.support import CODING, GUARDED, MEADOW, ORCHARD, OWNER, configure, eventually, sha256
from tests.support.http import OAUTH, PING, bearer, serving

PUBLIC = {"/health", "/oauth/jwks"}
PUBLIC |= {f"{start}/{name}" for start in ("", "/oauth") for name in ("authorize", "token", "register", "revoke")}


@pytest.fixture
def routed(site):
    """Adds two routes, as a feature would."""

    def telling(endpoint):
        async def who(request):
            caller = await caller_of(request, endpoint)
            return JSONResponse(caller.scope or caller.level.value)

        return who

    site.app.routes.extend(Route(f"/api/v1/{name}", telling(name)) for name in (gate.API, gate.SYNC))
    return site


def who(site, token, secret=None, name="api"):
    response = site.get(f"/api/v1/{name}", headers=bearer(token) | ({SECRET_HEADER: secret.encode()} if secret else {}))
    return response.json() if response.status_code == 200 else response.status_code


@pytest.mark.slow
def test_every_route_answers_401_to_a_missing_expired_revoked_or_foreign_token(folder, oauth, routed, clock):
    """The original answered 403 to an expired token, on which no client refreshes."""
    proxies = [{"prefix": prefix, "target": "http://127.0.0.1:9"} for prefix in ("one", "two")]
    configure(folder, mcpProxies=proxies)
    private = [route for route in oauth.app.routes if route.path not in PUBLIC and ".well-known" not in route.path]
    # The pages take no token at all, and have a canary test of their own.
    private = [route for route in private if not route.path.startswith("/app")]
    # A calendar app sends no header, so the feed's token is in its address. It has a canary test too.
    private = [route for route in private if not route.path.startswith("/api/v1/agenda/")]
    paths = {route.path: route.methods for route in private} | dict.fromkeys(["/one", "/one/mcp"])
    assert {"/", "/mcp", "/sse", "/message"} < set(paths)
    expired = [oauth.log_in(path).access for path in (None, "/one/mcp")]
    clock.advance(days=30)
    revoked = [oauth.log_in(path).access for path in (None, "/one/mcp")] + [oauth.key("privileged")]
    for grant in listed(oauth.home.gate, THE_OWNER)[2:]:
        revoke(oauth.home.gate, THE_OWNER, grant.id)
    keys.revoke(oauth.home.gate, THE_OWNER, 1)
    foreign, live = oauth.log_in("/two/mcp").access, oauth.log_in(None)
    wrong_kind = [live.tokens["refresh_token"], live.code()]
    for path, methods in paths.items():
        for token in (None, "nonsense", *expired, *revoked, foreign, *wrong_kind):
            for method in methods or ("GET", "POST"):
                response = oauth.request(method, path, json=PING, headers=bearer(token))
                assert response.status_code == 401, (method, path, token)
                challenge = response.headers["www-authenticate"]
                assert challenge.startswith("Bearer ")
                assert ('error="invalid_token"' in challenge) == bool(token)


def test_a_token_opens_only_the_endpoint_it_was_made_for(folder, oauth, routed):
    configure(folder, mcpProxies=[{"prefix": "other", "target": oauth.url + "/health"}])
    paths = ["/", "/mcp", "/sse", "/message", "/other", "/api/v1/api"]
    for resource, opened in {
        "/mcp": ["/", "/mcp"],
        "": ["/", "/mcp"],
        "/sse": ["/sse", "/message"],
        "/other/mcp": ["/other"],
        None: ["/", "/mcp", "/sse", "/message", "/api/v1/api"],
    }.items():
        token = oauth.log_in(resource).access
        assert [path for path in paths if oauth.status("GET", path, token) != 401] == opened


def test_a_bound_key_is_the_level_without_a_secret_and_a_ceiling_with_one(shared, routed):
    secrets = [None, OWNER, CODING, ORCHARD, MEADOW, "wrong"]
    for token, expected in [
        (shared.key(), [403, "privileged", "coding", "orchard", "meadow", 403]),
        (shared.log_in(None).access, [403, "privileged", "coding", "orchard", "meadow", 403]),
        (shared.key("privileged"), ["privileged", "privileged", "coding", "orchard", "meadow", 403]),
        (shared.key("coding"), ["coding", "coding", "coding", 403, 403, 403]),
        (shared.key(scope="orchard"), ["orchard", "orchard", 403, "orchard", 403, 403]),
        (shared.key("sync"), [403] * 6),
    ]:
        assert [who(shared, token, secret) for secret in secrets] == expected


def test_a_ceiling_holds_in_a_diary_without_secrets(site):
    with site.mcp(site.key()) as owner, site.mcp(site.key("coding")) as coder:
        entry = owner.write("Private.")
        assert "Private." not in coder.refusal("diary", action="get", id=entry, secret="anything")


def test_a_sync_key_reaches_the_sync_routes_and_no_mcp(shared, routed):
    key = shared.key("sync")
    assert (who(shared, key, name="sync"), who(shared, shared.key("coding"), name="sync")) == ("privileged", "coding")
    assert [shared.status("GET", path, key) for path in ("/", "/mcp", "/sse", "/message")] == [403] * 4


def test_changed_secrets_and_scopes_take_effect_without_a_restart(folder, shared, routed):
    plain, orchard, meadow = shared.key(), shared.key(scope="orchard"), shared.key(scope="meadow")
    assert (who(shared, plain, OWNER), who(shared, orchard), who(shared, meadow)) == ("privileged", "orchard", "meadow")
    configure(folder, guardianSecretHash=sha256("nové tajemství"), scopes=GUARDED["scopes"][:1])
    scopes.remove(shared.home.gate, THE_OWNER, "orchard")
    assert (who(shared, plain, OWNER), who(shared, orchard), who(shared, meadow)) == (403, 401, 401)
    assert who(shared, plain, "nové tajemství") == "privileged"
    for name in ("orchard", "meadow"):
        scopes.add(shared.home.config_file, shared.home.db, name, reuse=True)
    assert (who(shared, orchard), who(shared, meadow)) == (401, 401)


def test_an_open_server_answers_only_its_own_machine(site):
    for headers in ({}, {"Host": "localhost"}, {"Host": "[::1]:3000"}, {"Origin": "http://localhost:6274"}):
        assert site.ping(**headers).status_code == 200
    for path in ("/", "/mcp", "/sse", "/message"):
        for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com", "example.com@localhost", ""):
            assert site.ping(None, path, Host=host).status_code == 421, host
        for origin in ("https://example.com", "https://claude.ai", "null", "http://localhost.example.com"):
            assert site.ping(None, path, Origin=origin).status_code == 403
        for mark in ("Forwarded", "X_Forwarded_For", "X_Forwarded_Host", "X_Forwarded_Proto", "X_Real_IP", "Via"):
            assert site.ping(None, path, **{mark: "127.0.0.1"}).status_code == 403


def test_a_closed_server_takes_proxied_requests_but_no_foreign_page(folder, site):
    configure(folder, oAuthBaseUrl="https://Diary.Example.com:443/recall")
    key = site.key()
    for origin, status in {"https://claude.ai": 200, "https://diary.example.com": 200, "https://a.test": 403}.items():
        assert (
            site.ping(key, Host="diary.example.com", X_Forwarded_For="192.0.2.1", Origin=origin).status_code == status
        )


def test_revoking_the_last_key_does_not_reopen_the_server(folder, site):
    """In the original it did."""
    assert site.ping().status_code == 200
    key = site.key()
    assert (site.ping().status_code, site.ping(key).status_code) == (401, 200)
    keys.revoke(site.home.gate, THE_OWNER, 1)
    assert (site.ping().status_code, site.ping(key).status_code) == (401, 401)
    with serving(folder) as restarted:
        assert restarted.ping().status_code == 401


def test_removing_the_passphrase_ends_oauth_and_does_not_reopen_the_server(folder, oauth):
    token = oauth.log_in().access
    configure(folder, **dict.fromkeys(OAUTH))
    assert (oauth.ping().status_code, oauth.ping(token).status_code) == (401, 401)
    assert oauth.ping().headers["www-authenticate"] == 'Bearer realm="recall"'


def test_a_server_that_requires_auth_is_never_open(folder):
    with serving(folder, require_auth=True) as site:
        assert site.ping().status_code == 401


def test_last_use_is_recorded_and_a_request_does_not_wait_for_the_write_lock(folder, oauth, clock):
    gate, tokens = oauth.home.gate, [oauth.key(), oauth.log_in().access]
    with closing(sqlite3.connect(folder / "recall.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert [oauth.ping(token).status_code for token in tokens] == [200, 200]
    eventually(lambda: keys.listed(gate, THE_OWNER)[0].last_used == listed(gate, THE_OWNER)[0].last_used == clock())
