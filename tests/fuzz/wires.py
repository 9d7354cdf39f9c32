"""Messages between programs: from a client, a hook, a remote Recall, or a server behind the gateway."""

import io
import json
import re
import socket
from functools import partial
from unittest import mock

import anyio
from hypothesis import strategies as st

from diary import limits
from diary.agents import hook_socket, listener, relay
from diary.agents.setup import probe
from diary.mcp_tools import stdio
from diary.resident.host import Host
from tests.fuzz import samples
from tests.fuzz.feeding import Target
from tests.fuzz.inputs import Json, damaged, damaged_text, saved
from tests.standins.scripted import Scripted
from tests.support import configure
from tests.support.http import PING, bearer

_HELLO = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
_MESSAGES = [
    samples.BODIES["/mcp"],
    PING | {"method": "initialize", "params": _HELLO},
    PING | {"method": "tools/list", "params": {"cursor": "a", "_meta": {"progressToken": 1}}},
    {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1, "reason": "a"}},
    {"jsonrpc": "2.0", "id": 1, "result": {}},
]
MESSAGES = st.one_of(damaged(Json(message)) for message in _MESSAGES)


class _Echo(Scripted):
    """Gives every request the reply that it was last handed."""

    def answer(self, _request):
        return self.reply


def messages(bench):
    other = bench.enter_context(_Echo().running())
    configure(bench.folder, mcpProxies=[{"prefix": "notes", "target": f"{other.url}/mcp"}])
    key = bearer(bench.site.key("privileged"))
    yield Target("/message of a live /sse session", MESSAGES, partial(_post_in_session, bench.site, key), 6, ())
    yield Target("stdio lines past the limit", MESSAGES, _pass_over, 10, ())

    request = {"hook": "prompt", "secret": "", "body": samples.BODIES["session/prompt"]}
    yield Target("a hook's request to a server", damaged(Json(request)), partial(_ask_listener, bench.home), 6, ())

    def replying(act, status, text):
        other.reply = status, saved(text).decode(errors="replace")
        return act()

    remote = probe.remote_of(other.url, "recall_a")
    result = Json({"result": {"tools": [{"name": "diary_search"}], "content": [{"text": "No."}], "isError": True}})
    refusal = Json({"error": "invalid_token", "error_description": "No."})
    hook = partial(relay._post, {"url": other.url, "key": "a"}, "/", "", {})
    for name, act, sample in (
        ("setup", partial(probe.access, remote), result),
        ("a hook", hook, Json({"context": "Use pnpm.", "notice": "Saved.", "scan": False})),
    ):
        replies = st.tuples(st.just(200), damaged(sample)) | st.tuples(st.just(401), damaged(refusal))
        yield Target(
            f"a remote Recall's replies to {name}",
            replies,
            lambda reply, act=act: replying(act, *reply),
            6,
            (probe.RecallError, relay.Failure),
        )

    def pass_on(named):
        """Neither the gateway nor this client follows a redirect or visits an endpoint."""
        is_redirect, address = named
        address = re.sub(r"[^!-~\xa1-\xff]", "", address[:3000]).replace("TARGET", other.url)
        stream = 200, f"event: endpoint\ndata: {address}\n\n", {"Content-Type": "text/event-stream"}
        other.reply = (307, "", {"Location": address}) if is_redirect else stream
        response = bench.site.get("/notes/sse", headers=key)
        assert response.status_code in (200, 307, 502), response.text
        return response.status_code != 502

    addresses = damaged_text("/mcp/message?session=1", "TARGET/mcp/a/../b#c", "//[::1]:1/mcp")
    yield Target("addresses that a gateway's server names", st.tuples(st.booleans(), addresses), pass_on, 8, ())


def _post_in_session(site, key, body):
    """The session must still answer afterwards."""
    with site.stream("GET", "/sse", headers=key) as stream:
        events = (line.removeprefix("data: ") for line in stream.iter_lines() if line.startswith("data: "))
        post = partial(site.post, next(events), headers=key | {"Content-Type": "application/json"})
        post(json=_MESSAGES[1] | {"id": "hello"})
        next(events)
        post(json={"jsonrpc": "2.0", "method": "notifications/initialized"})
        response = post(content=saved(body))
        assert response.status_code in (202, 400), response.text
        post(json=PING | {"id": "still there"})
        assert any(json.loads(event).get("id") == "still there" for event in events), "The session ended."
    return response.status_code == 202


def _pass_over(text):
    """Each line is either handed on or refused, once. The limit is lowered, to keep them short."""
    taken = []

    async def refuse(refusal):
        taken.append(refusal.model_dump_json())

    async def read():
        async for line in stdio.limited_lines(io.BytesIO(saved(text) + b"\nlast\n"), refuse):
            taken.append(line)

    with mock.patch.object(limits, "INPUT_BYTES", 40), mock.patch.object(stdio.log, "disabled", True):
        anyio.run(read)
    assert len(taken) == text.count("\n") + 2 and taken[-1] == "last\n"


def _ask_listener(home, text):
    hook, server = socket.socketpair()
    with hook, mock.patch.object(listener.log, "error") as failed:
        hook.sendall(saved(text) + b"\n")
        Host(home, "window", {})._receive(server)
        assert not failed.called, failed.call_args
        reply = hook.recv(hook_socket.MOST_BYTES).removeprefix(hook_socket.READY)
    return bool(reply) and "error" not in json.loads(reply)
