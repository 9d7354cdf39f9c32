import re

from tests.support import configure

RESOURCE = "/.well-known/oauth-protected-resource"
SERVER = "/.well-known/oauth-authorization-server"
OPENID = "/.well-known/openid-configuration"


def test_under_a_prefix_every_form_of_every_document_is_served(folder, oauth):
    base = "https://example.com/recall"
    configure(folder, oAuthBaseUrl=base + "/", mcpProxies=[{"prefix": "other", "target": "http://127.0.0.1:9"}])
    for name in (SERVER, OPENID):
        for path in (name, f"{name}/recall", f"/recall{name}", f"{name}/recall/mcp"):
            document = oauth.get(path).json()
            assert (document["issuer"], document["code_challenge_methods_supported"]) == (base, ["S256"])
            assert document["token_endpoint"] == f"{base}/oauth/token"
            assert "offline_access" in document["scopes_supported"]
            assert document["client_id_metadata_document_supported"] is True
    assert oauth.get(oauth.get(OPENID).json()["jwks_uri"].removeprefix(base)).json() == {"keys": []}
    for endpoint in ("", "/mcp", "/sse", "/other/mcp"):
        challenge = oauth.ping(None, f"/recall{endpoint}").headers["www-authenticate"]
        named = re.fullmatch(r'Bearer resource_metadata="https://example.com(/recall/\S+)", scope="diary"', challenge)
        for path in (named[1], f"{RESOURCE}/recall{endpoint}", f"{RESOURCE}{endpoint}"):
            document = oauth.get(path).json()
            assert (document["resource"], document["authorization_servers"]) == (base + endpoint, [base])
    for path in (f"{RESOURCE}/recall/nothing", f"{SERVER}/elsewhere", f"{SERVER}x", "/.well-known/other"):
        assert oauth.get(path).status_code == 404


def test_a_prefix_named_like_an_endpoint_describes_each_as_the_owner_typed_it(folder, oauth):
    configure(folder, oAuthBaseUrl=f"{oauth.url}/mcp")
    for typed in ("/mcp", "/mcp/mcp", "/mcp/sse"):
        named = re.search(r'resource_metadata="(\S+)"', oauth.ping(None, typed).headers["www-authenticate"])[1]
        assert {oauth.get(url).json()["resource"] for url in (named, RESOURCE + typed)} == {oauth.url + typed}


def test_without_a_base_url_the_request_gives_the_address(oauth):
    proxied = {"Host": "diary.example.com", "X-Forwarded-Proto": "https"}
    assert oauth.get(SERVER).json()["issuer"] == oauth.url
    assert oauth.get(SERVER, headers=proxied).json()["issuer"] == "https://diary.example.com"
    assert oauth.ping(Host='a"b').status_code == 400


def test_a_client_in_a_web_page_can_read_them(oauth):
    asking = {"Origin": "https://a.test", "Access-Control-Request-Method": "GET"}
    for response in (oauth.options(SERVER, headers=asking), oauth.get(SERVER, headers=asking)):
        assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, "*")
    assert oauth.post("/token", headers=asking).headers["access-control-allow-origin"] == "*"


def test_without_a_passphrase_there_is_no_oauth(site):
    site.key()
    assert {site.get(path).status_code for path in (RESOURCE, SERVER, OPENID, "/oauth/authorize")} == {404}
    assert {site.post(f"/oauth/{name}").status_code for name in ("register", "token", "revoke")} == {404}
