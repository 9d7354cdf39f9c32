"""Marked text in every field of a memory, sought through both tools, every route, the hooks and a published pack."""

import itertools
import json
import re
from contextlib import closing

import pytest

from diary.access import throttle
from diary.agents import listener
from diary.mcp_tools import memory, memory_search
from diary.memory import api
from diary.startup import open_home
from tests.canary import world
from tests.support import CODING, GUARDED, ORCHARD, OWNER, configure, in_process
from tests.support.http import serving
from tests.support.memory import SHOP, agent_in, hook, make_repo

FIELDS = "content tag evidence session revision workspace forgotten candidate summary".split()
SCOPES = None, "*", "orchard", "meadow"


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "shop")


@pytest.fixture
def agent(guarded, repo, monkeypatch):
    monkeypatch.setattr(throttle, "LONGEST_DELAY", 0)
    with agent_in(repo, guarded.home) as agent:
        yield agent


def plant(owner):
    """Returns the highest id."""
    owner.session.write("canaryownerentry walnut", restricted=False, secret=OWNER)
    rules = []
    for reader, audience in world.AUDIENCES:
        mark = {field: f"canary{reader}{field} walnut" for field in FIELDS}
        extras = {"tags": mark["tag"], "evidence": mark["evidence"], "session": mark["session"]}
        rules.append(owner.add(mark["revision"], type="rule", **extras, **audience))
        owner.do("update", id=rules[-1], content=mark["content"])
        owner.add("walnut", workspace=mark["workspace"], **audience)
        owner.do("forget", id=owner.add(mark["forgotten"], **audience))
        owner.add(mark["candidate"], "review", **audience)
        owner.add(mark["summary"], "summarize", session="s", **audience)

        # Once the owner's alone, then rewritten and handed over; and once theirs, then rewritten and taken back.
        private = {
            "tags": "canaryowneroldtag",
            "evidence": "canaryowneroldevidence",
            "session": "canaryowneroldsession",
        }
        last = owner.add("canaryownerbefore", restricted=True, workspace="canaryowneroldplace", **private)
        owner.do("update", id=last, content="handed walnut", tags="", workspace=SHOP, **audience)
        last = owner.add("taken walnut", **audience)
        owner.do("update", id=last, content="canaryownerafter walnut", restricted=True)
    for one, other in itertools.permutations(rules, 2):
        owner.do("link", id=one, to=other)
    return last


def probes(last):
    for id in range(1, last + 1):
        yield "memory_search", {"action": "graph", "id": id}
        for revision in (0, 1):
            yield "memory_search", {"action": "get", "id": id, "revision": revision}
    for scope in SCOPES:
        for query, status in itertools.product(("", "walnut", "canaryownercontnt"), ("all", "forgotten")):
            asked = {"query": query, "status": status, "workspace": "*", "limit": 200, "scope": scope}
            yield "memory_search", {"action": "search", **asked}
        for query in ("", "walnut"):
            yield "memory_search", {"action": "compile", "query": query, "scope": scope}
        for action in ("quality", "workspaces", "export", "topics", "graph", "tasks"):
            yield "memory_search", {"action": action, "scope": scope}
    for action in ("save", "correct", "review", "decide", "extract", "summarize"):
        yield "memory", {"action": action, "content": "taken walnut", "session": "s"}
    yield from (("memory", {"action": action, "content": '{"content": "walnut"}'}) for action in ("batch", "import"))
    yield from (("memory", {"action": action}) for action in ("scan", "publish", "upkeep"))
    yield "memory", {"action": "answer", "task": "merge-1-2.00000000", "content": "walnut"}
    yield "memory", {"action": "skip", "task": "merge-1-2.00000000"}
    # test_past_work.py plants what these could find.
    yield from (("memory_search", {"action": action}) for action in ("history", "queue"))
    yield "memory_search", {"action": "past", "id": 1}
    yield "memory", {"action": "promote", "item": 1}
    changes = {"restore": {"revision": 1}, "update": {"importance": 2}, "outcome": {"outcome": "followed"}}
    changes |= {"link": {"to": 1}, "undo": {}, "confirm": {}, "reject": {}, "forget": {}}
    for (action, arguments), id in itertools.product(changes.items(), range(1, last + 1)):
        yield "memory", {"action": action, "id": id, **arguments}


def seek(agent, last, secret):
    return "\n".join(agent.session.attempt(tool, secret=secret, **arguments)[1] for tool, arguments in probes(last))


def test_the_probes_try_every_action():
    tried = {(tool, arguments["action"]) for tool, arguments in probes(1)}
    assert tried == {(tool.name, action) for tool in (memory.TOOL, memory_search.TOOL) for action in tool.actions}


def test_no_mark_reaches_a_lesser_caller_and_none_changes_what_is_hidden(agent):
    owner = agent.using(OWNER)
    last = plant(owner)

    def restricted():
        return [owner.get(id).partition("\nLink")[0] for id in range(1, last + 1) if ", restricted" in owner.get(id)]

    before = restricted()
    for secret, reader in world.LESSER.items():
        seen = seek(agent, last if reader else 2, secret)
        assert world.leaked(seen, reader) == set()
        assert world.marks(seen) == {f"canary{reader}{field}" for field in FIELDS if reader}
    assert restricted() == before != []


def test_the_same_probes_show_the_owner_every_mark(agent):
    seen = world.marks(seek(agent, plant(agent.using(OWNER)), OWNER))
    assert seen >= {f"canary{reader}{field}" for reader, _ in world.AUDIENCES for field in FIELDS}
    assert seen >= {"canaryownerbefore", "canaryownerafter", "canaryowneroldtag", "canaryowneroldevidence"}


def test_no_route_shows_a_mark_above_its_level(agent, folder):
    plant(agent.using(OWNER))
    bodies = {
        "compile": [{"query": query, "scope": scope} for query in ("", "walnut") for scope in SCOPES],
        "quality": [{"scope": scope} for scope in SCOPES],
        "history": [{}],
        "queue": [{}],
        "queue/promote": [{"item": 1}],
        "queue/reject": [{"item": 1}],
        "session/start": [{}],
        "session/prompt": [{"prompt": "walnut"}],
        "session/end": [{"session": "s", "summary": "done"}],
        "correct": [{"content": "taken walnut"}],
        "save": [{"content": "taken walnut"}],
    }
    assert set(bodies) == set(api.REQUESTS)
    with serving(folder) as site:
        for secret, reader in world.LESSER.items():
            headers = {"X-Recall-Secret": secret or ""}
            seen = "".join(
                site.post(f"/api/v1/memory/{name}", json={"workspace": SHOP} | body, headers=headers).text
                for name in bodies
                for body in bodies[name]
            )
            assert world.leaked(seen, reader) == set() and (not reader or f"canary{reader}content" in seen)


def test_hooks_and_packs_stay_at_the_coding_level_for_the_guardian_too(agent, folder, repo):
    owner = agent.using(OWNER)
    plant(owner)
    owner.do("publish")
    coding = {"canarycodingcontent", "canarycodingsummary"}
    for pack in (owner.pack(), owner.pack("walnut"), (repo / ".recall/context.md").read_text()):
        assert world.marks(pack) == coding
    with listener.listening(agent.home):
        for name in ("start", "prompt"):
            event = {"cwd": str(repo), "prompt": "walnut"}
            assert world.marks(hook(name, event, RECALL_SECRET=OWNER).stdout) == coding
            theirs = hook(name, event, RECALL_SECRET=ORCHARD).stdout
            assert world.marks(theirs) == {"canaryorchardcontent", "canaryorchardsummary"}
            assert hook(name, event, RECALL_SECRET="wrong-secret").stdout == ""


def test_hooks_stay_at_the_coding_level_with_no_hash_configured(folder, repo, diary):
    with agent_in(repo, diary.home) as agent:
        agent.add("canaryownercontent walnut", restricted=True)
        agent.add("canarycodingcontent walnut")
    with closing(open_home(folder)) as home:
        for name, body in (("start", {}), ("prompt", {"prompt": "walnut"})):
            answer = listener.answer(home, {"hook": name, "body": {"workspace": SHOP} | body})
            assert world.marks(json.dumps(answer)) == {"canarycodingcontent"}


def test_hidden_memories_change_nothing_that_a_lesser_caller_sees(tmp_path, repo):
    """Not a duplicate, a reversal, a rejection, a count, a stage or an order."""

    def transcript(name, hidden):
        configure(tmp_path / name, **GUARDED)
        with in_process(tmp_path / name) as session, agent_in(repo, session.home) as agent:
            owner, coding = agent.using(OWNER), agent.using(CODING)
            for audience in hidden:
                owner.do("batch", content=json.dumps([f"walnut {number}" for number in range(30)]), **audience)
                owner.correct("use pnpm instead of npm", **audience)
                owner.do("reject", id=owner.correct("never use em dashes", **audience))
                owner.add("prefer small functions", "review", session="a", **audience)
            replies = [
                *(coding.do("correct", content=rule) for rule in ("use npm instead of pnpm", "never use em dashes")),
                *(coding.do("review", content="prefer small functions", session=session) for session in "bc"),
                *(coding.do("save", content=text) for text in ("walnut 1", "hazel 1")),
                coding.ask(query="hazel walnut"),
                coding.pack("hazel walnut"),
                *map(coding.ask, ("quality", "workspaces", "compile")),
            ]
            assert not hidden or "use pnpm instead of npm" in owner.ask(type="rule", status="active")
        return re.sub(r"(#|id=|reject |confirm )\d+", "#", "\n".join(replies))

    assert transcript("with", [{"restricted": True}, {"scope": "orchard"}]) == transcript("without", [])
