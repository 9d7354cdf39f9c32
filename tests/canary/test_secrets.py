"""No secret, token or mark gets into a server's log, an error or the database's files."""

import json

from tests.canary import world
from tests.support import CODING, MEADOW, ORCHARD, OWNER, configure, on_disk, over_stdio, recall, recall_json
from tests.support.http import PASSPHRASE, VERIFIER, bearer, over_http


def test_no_secret_and_no_mark_reaches_a_log_a_reply_or_a_file(folder, planted, tmp_path):
    secrets, log = [OWNER, CODING, ORCHARD, MEADOW, "wrong-secret"], tmp_path / "server.log"
    replies = []
    with over_stdio(log, RECALL_SECRET=CODING) as server:
        for secret in secrets:
            for arguments in ({"action": secret}, {"action": "get", "id": secret}, {"content": "x", "date": secret}):
                replies.append(server.refusal("diary", secret=secret, **arguments))
            replies.append(server.attempt("diary_search", query="walnut", secret=secret)[1])
        replies.append(server.refusal("diary", Secret=OWNER, content="canaryownerlog"))
        replies.append(server.refusal("diary", secret={"value": OWNER}, content="canaryownerlog"))
        configure(folder, guardianSecretHash=OWNER)
        replies.append(server.refusal("diary", secret=OWNER, content="canaryownerlog"))
    replies.append(recall("day", fails=True).stderr)
    stored = on_disk(folder, "recall.db*").decode("latin-1")
    assert world.marks(log.read_text()) == set()
    assert [secret for secret in secrets if secret in "".join(replies) + log.read_text() + stored] == []


def test_no_credential_reaches_a_log_a_reply_or_a_file(folder, planted, tmp_path):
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
    stored = on_disk(folder, "recall.db*").decode("latin-1")
    assert "A login from '127.0.0.1' failed" in told
    assert world.marks(told) == set()
    assert [credential for credential in credentials if credential in told + stored] == []
