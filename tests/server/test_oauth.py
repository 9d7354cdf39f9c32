from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from diary.access import oauth as clients
from diary.access import oauth as grants
from diary.access.caller import OWNER
from diary.access.oauth import listed
from diary.server import oauth as oauth_routes
from diary.server.login import FAILURES_EACH
from diary.store import sqlite3
from tests.support import GUARDED, configure, sha256
from tests.support.http import CALLBACK, OAUTH, PASSPHRASE, VERIFIER, Login, returned, serving


def error(response):
    assert response.status_code == (401 if response.json().get("error") == "invalid_client" else 400), response.text
    return response.json()["error"]


def rows(folder, table):
    with closing(sqlite3.connect(folder / "recall.db")) as conn:
        return conn.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def in_parallel(call, times):
    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(lambda _: call(), range(times)))


@pytest.mark.parametrize("start", ["/oauth", ""])
def test_a_login_from_registration_to_revocation(oauth, start):
    login = Login(oauth, oauth.post(f"{start}/register", json={"redirect_uris": [f"{CALLBACK}?kept=1"]}).json())
    parameters = login.parameters(scope="diary offline_access")
    assert "an unnamed app" in oauth.get(f"{start}/authorize", params=parameters).text
    back = returned(oauth.post(f"{start}/authorize", data=parameters | {"passphrase": PASSPHRASE}))
    assert (back["kept"], back["state"], back["iss"]) == ("1", "a b&c", oauth.url)
    client = {"client_id": login.client["client_id"]}
    form = {"grant_type": "authorization_code", "code": back["code"], "code_verifier": VERIFIER}
    response = oauth.post(f"{start}/token", data=client | form)
    tokens = response.json()
    assert (tokens["token_type"], tokens["expires_in"], response.headers["cache-control"]) == (
        "Bearer",
        30 * 86400,
        "no-store",
    )
    assert oauth.ping(tokens["access_token"]).status_code == 200
    assert oauth.post(f"{start}/revoke", data=client | {"token": tokens["refresh_token"]}).status_code == 200
    assert oauth.ping(tokens["access_token"]).status_code == 401


def test_a_code_needs_its_verifier_redirect_client_and_resource(oauth, clock):
    login = oauth.register(redirect_uris=[CALLBACK, "https://claude.com/api/mcp/auth_callback"])
    code, late = login.code(resource=f"{oauth.url}/mcp"), login.code()
    assert error(login.redeem(code, code_verifier="w" * 50)) == "invalid_grant"
    assert error(login.redeem(code, code_verifier="ž")) == "invalid_grant"
    assert error(login.redeem(code, code_verifier="")) == "invalid_request"
    assert error(login.redeem(code, redirect_uri=login.client["redirect_uris"][1])) == "invalid_grant"
    assert error(oauth.register().redeem(code)) == "invalid_grant"
    assert error(login.redeem(code, client_id="unknown")) == "invalid_client"
    assert error(login.redeem(code, grant_type="client_credentials")) == "unsupported_grant_type"
    for resource in (f"{oauth.url}/sse", "https://a.test/mcp"):
        assert error(login.redeem(code, resource=resource)) == "invalid_target"
    assert login.redeem(code, resource=f"{oauth.url}/mcp/").status_code == 200
    clock.advance(minutes=5)
    assert error(login.redeem(late)) == "invalid_grant"


def test_a_code_works_once_and_its_reuse_revokes_what_it_gave(oauth):
    login = oauth.register()
    code = login.code()
    responses = sorted(in_parallel(lambda: login.redeem(code), 6), key=lambda response: response.status_code)
    assert [error(response) for response in responses[1:]] == ["invalid_grant"] * 5
    assert oauth.ping(responses[0].json()["access_token"]).status_code == 401


def test_a_double_tap_on_connect_makes_one_grant_and_either_code_connects(oauth, clock):
    login = oauth.register()
    codes = in_parallel(login.code, 2)
    tokens = [login.redeem(code, resource=f"{oauth.url}/mcp").json() for code in reversed(codes)]
    tokens.append(login.redeem(login.code()).json())
    assert [oauth.ping(each["access_token"]).status_code for each in tokens] == [200] * 3
    assert (login.submit(passphrase="wrong").status_code, len(listed(oauth.home.gate, OWNER))) == (403, 1)
    login.code(code_challenge="c" * 43)
    assert len(listed(oauth.home.gate, OWNER)) == 2


def test_a_client_that_never_refreshes_stays_connected_for_30_days_unless_revoked(oauth, clock):
    kept, revoked = oauth.log_in(), oauth.log_in()
    assert "offline_access" in kept.tokens["scope"].split()
    clock.advance(days=29)
    grants.revoke(oauth.home.gate, OWNER, 2)
    assert [oauth.ping(login.access).status_code for login in (kept, revoked)] == [200, 401]
    clock.advance(days=1)
    assert oauth.ping(kept.access).status_code == 401


def test_parallel_and_late_refreshes_log_nobody_out(oauth, clock):
    login = oauth.log_in()
    fresh = [response.json() for response in in_parallel(login.refresh, 8)]
    clock.advance(hours=23)
    fresh.append(login.refresh().json())
    assert {oauth.ping(tokens["access_token"]).status_code for tokens in [login.tokens, *fresh]} == {200}
    clock.advance(hours=1)
    assert error(login.refresh()) == "invalid_grant"
    assert {login.refresh(refresh_token=tokens["refresh_token"]).status_code for tokens in fresh} == {200}


def test_a_refresh_token_is_bound_to_its_client_and_resource_and_expires(oauth, clock):
    login, idle = oauth.log_in(), oauth.log_in()
    assert error(login.refresh(client_id=idle.client["client_id"])) == "invalid_grant"
    assert error(login.refresh(refresh_token=login.access)) == "invalid_grant"
    assert error(login.refresh(resource=f"{oauth.url}/sse")) == "invalid_target"
    clock.advance(days=89)
    login.tokens = login.refresh().json()
    assert oauth.status("GET", "/sse", login.access) == 401
    clock.advance(days=1)
    assert (error(idle.refresh()), login.refresh().status_code) == ("invalid_grant", 200)
    assert [grant.id for grant in listed(oauth.home.gate, OWNER)] == [1]


def test_a_client_revokes_only_its_own_tokens(oauth):
    login, other = oauth.log_in(), oauth.register()
    assert [other.revoke(token).status_code for token in (login.access, "unknown")] == [200, 200]
    assert oauth.ping(login.access).status_code == 200
    login.revoke(login.access)
    assert (oauth.ping(login.access).status_code, login.refresh().status_code) == (401, 200)


def test_a_client_that_asks_for_a_secret_must_show_it(oauth):
    login = oauth.register(token_endpoint_auth_method="client_secret_basic")
    code, secret = login.code(), login.client["client_secret"]
    assert {error(login.redeem(code, client_secret=wrong)) for wrong in ("", "wrong")} == {"invalid_client"}
    form = {
        "grant_type": "refresh_token",
        "refresh_token": login.redeem(code, client_secret=secret).json()["refresh_token"],
    }
    assert oauth.post("/token", data=form, auth=(login.client["client_id"], secret)).status_code == 200
    assert error(oauth.post("/token", data=form, headers={"Authorization": "Basic ?"})) == "invalid_client"


def test_logins_survive_a_restart(folder):
    configure(folder, **OAUTH)
    with serving(folder) as site:
        login = site.log_in()
    with serving(folder) as login.site:
        assert (login.site.ping(login.access).status_code, login.refresh().status_code) == (200, 200)


def test_a_faulty_login_request_is_explained_and_redirects_nowhere(oauth):
    login = oauth.register()
    for change in [
        {"client_id": "unknown"},
        {"redirect_uri": "https://a.test/api/mcp/auth_callback"},
        {"redirect_uri": f"{CALLBACK}/more"},
        {"redirect_uri": CALLBACK.replace(".ai", ".ai:8443")},
        {"response_type": "token"},
        {"code_challenge": None},
        {"code_challenge_method": "plain"},
        {"code_challenge_method": None},
        {"resource": "https://a.test/mcp"},
        {"resource": f"{oauth.url}/nothing"},
        {"resource": "http://["},
    ]:
        for response in (login.page(**change), login.submit(**change)):
            assert (response.status_code, "cannot go on" in response.text) == (400, True), change
    assert listed(oauth.home.gate, OWNER) == []


def test_a_refusal_names_what_is_missing(folder, oauth):
    login = oauth.log_in()
    assert "client_id is missing" in login.refresh(client_id="").text
    assert "--base-url" in login.page(resource="https://example.com/recall/mcp").text
    configure(folder, scopes=GUARDED["scopes"], mcpProxies=[{"prefix": "other", "target": oauth.url}])
    refused = login.submit(resource=f"{oauth.url}/other", secret="any")
    assert (refused.status_code, "recall secret set" in refused.text) == (403, True)


def test_a_loopback_client_may_come_back_on_any_port_but_not_another_path(oauth):
    login = oauth.register(redirect_uris=["http://localhost/callback"])
    for uri in ("http://localhost:50123/callback", "http://127.0.0.1:7/callback"):
        assert login.submit(redirect_uri=uri).headers["location"].startswith(f"{uri}?code=")
    for uri in ("http://localhost:7/other", "http://a.test@localhost/callback", "http://a.test\\@localhost/callback"):
        assert login.submit(redirect_uri=uri).status_code == 400


def test_registration_refuses_addresses_that_are_not_safe_to_send_the_owner_to(oauth):
    unsafe = ["JavaScript:alert(1)", "data:text/html,a", "http://a.test/", "https://claude.ai@a.test/", "/relative"]
    unsafe += ["https://a.test/#b", "https://clаude.ai/", "https://a.test/\n", "https:a.test", CALLBACK + "a" * 1000]
    for uris in [*([uri] for uri in unsafe), [], [CALLBACK] * 11]:
        assert error(oauth.post("/register", json={"redirect_uris": uris})) == "invalid_redirect_uri", uris
    for body in (
        "{",
        "[]",
        '{"redirect_uris": "a"}',
        f'{{"redirect_uris": ["{CALLBACK}"], "client_name": "{"a" * 101}"}}',
    ):
        assert error(oauth.post("/register", content=body)) == "invalid_client_metadata"
    app = oauth.register(redirect_uris=["cursor://anysphere.cursor-mcp/oauth/callback"], client_name="a\u202e\nb")
    assert (app.client["client_name"], "An app on this device" in app.page().text) == ("a b", True)


def test_guessing_is_limited_for_each_address_and_for_all(oauth, clock):
    login = oauth.log_in()

    def attempt(address, passphrase="wrong"):
        return login.submit({"X-Forwarded-For": address}, passphrase=passphrase)

    assert {attempt("2001:db8::1", PASSPHRASE).status_code for _ in range(FAILURES_EACH + 1)} == {303}
    statuses = sorted(response.status_code for response in in_parallel(lambda: attempt("2001:db8::1"), 14))
    assert statuses == [403] * 10 + [429] * 4
    blocked = attempt("2001:db8::2", PASSPHRASE)
    assert (blocked.status_code, blocked.headers["retry-after"], "15 minutes" in blocked.text) == (429, "900", True)
    assert attempt("192.0.2.1", PASSPHRASE).status_code == 303
    assert [attempt(f"192.0.2.{number}").status_code for number in range(91)] == [403] * 90 + [429]
    assert login.refresh().status_code == 200
    clock.advance(minutes=15)
    assert attempt("2001:db8::1", PASSPHRASE).status_code == 303


def test_a_flood_of_registrations_is_limited_and_pushes_out_no_login(folder, oauth, clock, monkeypatch):
    monkeypatch.setattr(clients, "IDLE_CLIENTS", 5)
    live, lapsed = oauth.log_in(), oauth.log_in()
    lapsed.revoke(lapsed.tokens["refresh_token"])
    for _ in range(oauth_routes.REGISTRATIONS_EACH - 2):
        clock.advance(seconds=1)
        newest = oauth.register()
    assert oauth.post("/register", json={"redirect_uris": [CALLBACK]}).status_code == 429
    assert rows(folder, "oauth_clients") == 6
    assert [live.refresh().status_code, lapsed.page().status_code, newest.page().status_code] == [200] * 3


def test_grants_and_tokens_are_bounded(folder, oauth, clock, monkeypatch):
    monkeypatch.setattr(grants, "GRANTS", 3)
    monkeypatch.setattr(grants, "TOKENS_PER_GRANT", 6)
    login = oauth.log_in()
    for _ in range(8):
        login.tokens = login.refresh().json()
    assert rows(folder, "oauth_tokens") == 6
    for letter in "abcde":
        login.code(code_challenge=letter * 43)
    assert rows(folder, "oauth_grants") == 3
    clock.advance(days=91)
    login.code()
    assert (rows(folder, "oauth_grants"), rows(folder, "oauth_tokens")) == (1, 1)


def alter(folder, script):
    with closing(sqlite3.connect(folder / "recall.db")) as conn:
        conn.executescript(script)


def test_the_originals_connector_and_keys_stay_logged_in(original):
    configure(original, **OAUTH)
    made, later = "2026-03-01T10:00:00.1234567+00:00", "2026-03-20T10:00:00.1234567+00:00"
    tokens = {
        "live": ("access", later, 0),
        "renew": ("refresh", later, 0),
        "expired": ("access", made, 0),
        "revoked": ("access", later, 1),
        "garbled": ("access", "soon", 0),
    }
    script = f"""INSERT INTO oauth_clients VALUES ('old', 'Claude', '["{CALLBACK}"]', '{made}');"""
    for token, (kind, ends, revoked) in tokens.items():
        script += f"INSERT INTO oauth_tokens VALUES ('{sha256(token)}', 'old', '{kind}', '', '{ends}', {revoked}, '');"
    alter(original, script)
    with serving(original) as site:
        offered = [*tokens, "recall_" + "a" * 64, "recall_" + "b" * 64]
        assert [site.ping(token, "/").status_code for token in offered] == [200, 401, 401, 401, 401, 200, 401]
        login = Login(site, {"client_id": "old", "redirect_uris": [CALLBACK]}, {"refresh_token": "renew"})
        with site.mcp(login.refresh(resource=site.url).json()["access_token"], "/sse") as session:
            assert "beekeeper" in session.get(1, secret="sample-owner")
        assert login.redeem(login.code()).status_code == 200


@pytest.mark.parametrize(
    ("trace", "status"),
    [
        ("", 200),
        ("INSERT INTO oauth_clients VALUES ('old', NULL, '[]', '')", 401),
        ("INSERT INTO sqlite_sequence VALUES ('api_keys', 2)", 401),
    ],
)
def test_an_original_that_ever_had_auth_does_not_open(original, trace, status):
    alter(original, f"DELETE FROM api_keys; DELETE FROM sqlite_sequence WHERE name = 'api_keys'; {trace}")
    with serving(original) as site:
        assert site.ping().status_code == status
