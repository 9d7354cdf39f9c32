"""Marked text in every field of past work, sought through both tools, the routes, the hooks and the day view."""

import json

import pytest

from diary.access import throttle
from diary.errors import RecallError
from diary.memory import api
from tests.canary import world
from tests.support import CODING, MEADOW, OWNER
from tests.support.memory import SHOP, make_repo
from tests.support.transcripts import Transcript, index


def plant(home, root, repo):
    for reader, secret in (("coding", CODING), ("owner", OWNER)):
        for folder in (repo, repo.with_name(f"canary{reader}project")):
            log = Transcript(root, folder, f"canary{reader}session{folder.name[0]}", branch=f"canary{reader}branch")
            log.person(f"canary{reader}prompt walnut").agent(f"The root cause was canary{reader}answer walnut.")
            log.person(f"never use canary{reader}rule walnut").subagent().agent(f"canary{reader}subagent walnut")
            log.tool("mcp__recall__diary_search", "canarynobodyreply", query="canarynobodycall", secret=secret)
    index(home, root)


def everything(session, secret):
    asked = [{"query": "walnut", "budget": 6000}, {"action": "compile", "workspace": SHOP}]
    asked += [{"action": action, "workspace": "*"} for action in ("search", "history", "queue")]
    asked += [{"action": "past", "id": id} for id in range(1, 17, 2)]
    replies = [session.attempt("memory_search", secret=secret, **arguments)[1] for arguments in asked]
    replies.append(session.attempt("diary_day", secret=secret)[1])
    replies.append(session.attempt("diary_search", action="query", query="walnut", secret=secret)[1])
    requests = [("history", {}), ("queue", {}), ("session/start", {"workspace": SHOP})]
    requests += [(name, {"item": item}) for name in ("queue/reject", "queue/promote") for item in range(1, 9)]
    for name, body in requests:
        try:
            replies.append(json.dumps(api.answer(session.home, session.home.gate.identify(secret), name, body)))
        except RecallError as error:
            replies.append(str(error))
    return "\n".join(replies)


@pytest.mark.parametrize("secret", [CODING, MEADOW, None])
def test_past_work_reaches_no_lesser_caller(guarded, tmp_path, monkeypatch, secret):
    monkeypatch.setattr(throttle, "LONGEST_DELAY", 0)
    plant(guarded.home, tmp_path / "projects", make_repo(tmp_path / "shop"))
    reader, before = world.LESSER[secret], everything(guarded, secret)
    owners = world.marks(everything(guarded, OWNER))
    assert {f"canaryowner{field}" for field in "prompt answer rule subagent branch project".split()} <= owners
    assert not any(mark.startswith("canarynobody") for mark in owners)
    # By now the owner has promoted every item.
    assert not world.leaked(before + everything(guarded, secret), reader)
    assert ("canarycodinganswer" in before) == (secret == CODING)
