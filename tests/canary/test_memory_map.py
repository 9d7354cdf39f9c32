"""Marked memories and past work, sought in the topics, the graph, the tasks and the pages of agent memory."""

import json
import re
from contextlib import contextmanager

import pytest

from diary.access.caller import OWNER as THE_OWNER
from diary.memory.context import sessions
from diary.memory.drafts import Origin
from diary.memory.transcripts import review
from tests.canary import test_memory, test_pages, world
from tests.support import CODING, GUARDED, ORCHARD, OWNER, Clock, configure, in_process
from tests.support.http import OAUTH, serving
from tests.support.memory import SHOP, agent_in, make_repo
from tests.support.transcripts import Transcript, index
from tests.support.web import signed_in, token_in, words

LISTS = "", "/review", "/quality", "/map", "/sessions", "/activity"


@contextmanager
def owner_of(folder, repo):
    configure(folder, **GUARDED, **OAUTH)
    with in_process(folder, Clock()) as session, agent_in(repo, session.home) as agent:
        yield agent.using(OWNER)


def plant(owner, repo, root, audiences):
    """For each audience: names, a topic, a merge to offer, a candidate, a session, and past work."""
    for reader, audience in audiences:
        for more in ("", " too"):
            text = f"pnpm builds canary{reader}file.py and shared.py, says canary{reader}twin{more}"
            owner.add(text, type="note", tags=f"canary{reader}topic", **audience)
        owner.add(f"use canary{reader}guess sparingly", "review", **audience)
        owner.correct("use npm instead of pnpm" if reader == "coding" else "use pnpm instead of npm", **audience)
        if not audience.get("restricted"):
            secret = {"coding": CODING, "orchard": ORCHARD}.get(reader, "meadow-secret")
            caller, origin = owner.home.gate.identify(secret), Origin("hook", SHOP, f"canary{reader}agent")
            sessions.start(owner.home, caller, origin)
            sessions.end(owner.home, caller, origin, f"canary{reader}account")
        if not audience.get("scope"):
            for _ in range(2):
                past = Transcript(root, repo, branch=f"canary{reader}branch").person(f"walnut canary{reader}asked?")
                if audience.get("restricted"):
                    past.tool("mcp__recall__diary_search", query="walnut", secret=OWNER)
                past.agent(f"The root cause was that canary{reader}cause had a walnut in it.")
    index(owner.home, root)


def by_tool(agent, last, scopes=(None,)):
    asked = [{"action": "graph", "id": id} for id in range(1, last + 1)]
    for scope in scopes:
        asked += [{"action": action, "workspace": "*", "scope": scope} for action in ("topics", "graph", "tasks")]
        asked += [{"action": "graph", "query": name, "scope": scope} for name in ("pnpm", "shared.py")]
    return "\n".join(agent.session.attempt("memory_search", secret=agent.secret, **one)[1] for one in asked)


def by_page(reader, last, scopes=("",)):
    paths = [f"/memory{path}?scope={scope}" for path in LISTS for scope in scopes]
    paths += ["/memory?q=walnut", "/memory?status=forgotten", "/memory?status=all", "/memory/map?about=shared.py"]
    paths += [f"/memory/{kind}/{id}" for kind in ("sessions", "past") for id in range(1, min(last, 12) + 1)]
    return [reader.get(path) for path in (*paths, *(f"/memory/{id}" for id in range(1, last + 1)))]


@pytest.fixture
def planted(folder, tmp_path):
    """The owner's client, and the highest id."""
    repo = make_repo(tmp_path / "shop")
    with owner_of(folder, repo) as owner:
        test_memory.plant(owner)
        plant(owner, repo, tmp_path / "projects", world.AUDIENCES)
        yield owner, owner.add("The last one.")


def test_no_mark_reaches_a_lesser_caller_by_tool(planted):
    owner, last = planted
    for secret in (CODING, ORCHARD):
        reader, seen = world.LESSER[secret], by_tool(owner.using(secret), last, test_memory.SCOPES)
        assert world.leaked(seen, reader) == set()
        assert {f"canary{reader}{field}" for field in ("file", "twin", "topic")} <= world.marks(seen)
    seen = by_tool(owner, 0, ["*"])
    assert {"canaryownerfile", "canaryownertwin", "canaryownertopic"} <= world.marks(seen)

    coding, tasks = owner.using(CODING), re.findall(r"^Task (\S+):", seen, re.MULTILINE)
    hidden = [task for task in tasks if task not in coding.ask("tasks", workspace="*")]
    absent = coding.refusal("skip", task="merge-998-999.00000000")
    assert hidden and {coding.refusal("answer", task=task, content="x") for task in hidden} == {absent}


def test_no_mark_reaches_a_lesser_visitor_and_view_as_shows_the_same(planted, folder):
    agent, last = planted
    fields = "content evidence revision forgotten candidate workspace file topic guess agent account".split()
    with serving(folder, Clock()) as site:
        with signed_in(site) as owner:
            seen = world.marks(test_pages.marks_in(by_page(owner, last)))
        assert {"canaryownercause", "canaryownerbranch", "canaryownerfile", "canaryownerbefore"} <= seen
        for secret, view in test_pages.VIEWS.items():
            with signed_in(site, secret) as lesser, signed_in(site) as owner:
                owner.submit("/view-as", **view)
                reader = world.LESSER[secret]
                theirs, viewed = (by_page(one, last, ("", "*", "meadow")) for one in (lesser, owner))
                assert world.leaked(seen := test_pages.marks_in(theirs), reader) == set()
                assert {f"canary{reader}{field}" for field in fields} <= world.marks(seen)
                for own, other in zip(theirs, viewed, strict=True):
                    assert own.status_code == other.status_code < 500, own.url
                    assert world.marks(own.text) == world.marks(other.text), own.url

                # The first memory is the owner's alone.
                item = next(item.id for item in review.queue(agent.home, THE_OWNER).items if item.restricted)
                before, form = test_pages.diary_in(folder), {"csrf": token_in(lesser.get("/")), "over": 2}
                form |= {"content": "probe", "revision": 1}
                for route, path in test_pages.addresses(site, "POST", [1]):
                    if path.startswith("/memory"):
                        response = lesser.post(path.replace("/review/1/", f"/review/{item}/"), data=form)
                        assert response.status_code == (403 if route.owner_only else 404), path
                assert test_pages.diary_in(folder) == before


def test_what_is_hidden_changes_no_name_count_or_order(tmp_path):
    repo = make_repo(tmp_path / "shop")

    def shown(name, hidden):
        with owner_of(tmp_path / name, repo) as owner:
            plant(owner, repo, tmp_path / f"{name}-projects", [("coding", {})])
            plant(owner, repo, tmp_path / f"{name}-projects", hidden)
            if hidden:
                owner.do("batch", content=json.dumps([f"npm and z{n}.py" for n in range(60)]), restricted=True)
                owner.do("link", id=owner.add("shared.py is secret", restricted=True), to=1)
            with serving(tmp_path / name, Clock()) as site, signed_in(site, CODING) as lesser:
                pages = [lesser.get(f"/memory{path}") for path in (*LISTS, "/1", "/4", "/map?about=npm")]
            # A task's fingerprint differs from one diary to the next.
            tools = re.sub(r"\.[0-9a-f]{8}:", "", by_tool(owner.using(CODING), 5))
        return [tools, *(words(page.text) for page in pages)]

    assert shown("with", [("owner", {"restricted": True}), ("orchard", {"scope": "orchard"})]) == shown("without", [])
