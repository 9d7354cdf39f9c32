"""Every action of every diary tool, found by itself, with every telling mix of arguments, from each lesser caller."""

import inspect
import itertools

import pytest

from diary.access import throttle
from diary.mcp_tools.catalog import TOOLS
from tests.canary import world
from tests.support import CODING, GUARDED, MEADOW, ORCHARD, OWNER, configure, in_process, over_stdio, recall

TRIES = {
    "query": ["walnut", "canaryownercontent", "canaryownercontnt", "last year", '"canaryownerplan walnut"', "nut tree"],
    "scope": [None, "*", "orchard", "meadow"],
    "date": [world.TODAY, world.LAST_YEAR],
    "until": [None, "2026-03-06"],
    "tags": [None, "walnut"],
    "trashed": [None, True],
    "revision": [None, 1, 2],
    "restricted": [None, True],
    "append": [None, True],
    "content": ["probe"],
    "limit": [200],
}


def probes(last_id):
    tries = TRIES | {"id": range(1, last_id + 1)}
    # Reading comes first, since the rest changes what there is to read.
    for reading in (True, False):
        for tool in (tool for tool in TOOLS if tool.family == "diary"):
            for action, function in tool.actions.items():
                takes = inspect.signature(function).parameters
                if reading == (action in ("get", "history", "view", "on_this_day") or tool.read_only):
                    names = [name for name in takes if name in tries]
                    if "id" in takes and "content" in takes:
                        names = ["id", "content"]
                    for values in itertools.product(*(tries[name] for name in names)):
                        yield tool.name, {"action": action, **dict(zip(names, values, strict=True))}


def seek(session, last_id, secret):
    replies = [session.attempt(tool, secret=secret, **arguments)[1] for tool, arguments in probes(last_id)]
    return "\n".join(replies)


@pytest.fixture
def planted(folder, with_model, guarded, monkeypatch):
    monkeypatch.setattr(throttle, "LONGEST_DELAY", 0)
    configure(folder, systemPrompt=world.PROMPT)
    return world.plant(guarded)


@pytest.mark.parametrize("secret", world.LESSER)
def test_no_mark_reaches_a_lesser_caller(guarded, planted, secret):
    reader = world.LESSER[secret]
    seen = seek(guarded, planted, secret)
    assert world.leaked(seen, reader) == set()
    if reader:
        assert world.marks(seen) == {f"canary{reader}{field}" for field in world.FIELDS}


def test_the_same_probes_show_the_owner_every_mark(guarded, planted):
    expected = {f"canary{reader}{field}" for reader, _ in world.AUDIENCES for field in world.FIELDS}
    expected |= {world.PROMPT, "canaryownerbefore", "canaryownerafter", "canaryowneroldtag"}
    assert world.marks(seek(guarded, planted, OWNER)) == expected


@pytest.mark.parametrize("secret", [*world.LESSER, OWNER])
def test_the_prompt_is_an_instruction_only_to_a_privileged_connection(folder, secret):
    configure(folder, systemPrompt=world.PROMPT, **GUARDED)
    with in_process(folder, own_secret=secret) as session:
        assert (world.PROMPT in session.client.instructions) == (secret == OWNER)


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
    stored = b"".join(path.read_bytes() for path in folder.glob("recall.db*")).decode("latin-1")
    assert world.marks(log.read_text()) == set()
    assert [secret for secret in secrets if secret in "".join(replies) + log.read_text() + stored] == []
