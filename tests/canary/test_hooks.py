"""Every hook that `recall hook` has, and the packs that agents are given unasked."""

import json
from contextlib import closing
from threading import Timer

import pytest
from typer.main import get_command

from diary.agents import hook_socket, hooks, listener, relay
from diary.cli.serve import hook as hook_commands
from diary.mcp_tools import memory
from diary.resident.host import hosting
from diary.resident.serving import server_of
from diary.startup import open_home
from diary.store import sqlite3
from tests.canary import planting, tools, world
from tests.canary.sweep import Depth, Opening, Reply, Visitor, sweep
from tests.support import CODING, MEADOW, ORCHARD, OWNER, connect, eventually
from tests.support.memory import SHOP, Agent, agent_in, hook, make_repo

IN_A_PACK = "rule", "recap", "account", "clash", "script", "twin", "answer", "branch"


def openings():
    commands = get_command(hook_commands).commands
    assert set(hooks.SESSION_HOOKS) <= set(commands), "A hook is missing from `recall hook --help`, so from the canary."
    return [
        Opening(f"hook {name}", takes=tuple(param.name for param in command.params), writes=name == "end", target=name)
        for name, command in commands.items()
    ]


def agent_with(scene, name, reader, secret, **options):
    def ask(opening, arguments):
        event = {"cwd": str(scene.repo), "session_id": planting.OPEN_SESSION, "prompt": "walnut"}
        event |= {"tool_name": "mcp__recall__diary", "tool_input": {}}
        flags = [f"--{name}={value}" for name, value in arguments.items()]
        done = hook(opening.target, event, *flags, RECALL_SECRET=secret)
        # Handing the caller's own secret on is what one hook is for.
        printed = done.stdout.replace(secret, "") if opening.target == "pre-tool" else done.stdout
        assert reader or opening.target == "pre-tool" or not printed, f"`{opening.name}` answers {name}."
        return Reply(not done.stderr, printed + done.stderr)

    return Visitor(name, reader, ask, **options)


def test_no_hook_goes_above_the_coding_level_even_with_the_guardian_secret(scene, folder, clock):
    scene.enter(hosting(scene.home))
    eventually(lambda: hook_socket.ask(folder, {"hook": "none"}))
    # So that no hook spends its time on a scan, and the session's end has a time to change.
    Agent(tools.local(scene), scene.home, OWNER).do("scan")
    clock.advance(minutes=1)
    lesser = [
        agent_with(scene, "orchard", "orchard", ORCHARD),
        agent_with(scene, "a wrong secret", None, "wrong-secret"),
        agent_with(scene, "no secret", None, ""),
    ]
    seen = sweep(scene, openings(), agent_with(scene, "the guardian", "coding", OWNER, depth=Depth.ALL), lesser).marks
    for name, reader in (("the guardian", "coding"), ("orchard", "orchard")):
        assert {f"canary{reader}rule"} < seen[name] <= {f"canary{reader}{field}" for field in IN_A_PACK}


def test_a_pack_stays_at_the_coding_level_for_the_guardian_too(scene):
    owner = Agent(tools.local(scene), scene.home, OWNER)
    owner.do("publish")
    for pack in (owner.pack(), owner.pack("walnut"), (scene.repo / ".recall/context.md").read_text()):
        assert {"canarycodingrule"} <= world.marks(pack) <= {f"canarycoding{field}" for field in IN_A_PACK}


def test_hooks_stay_at_the_coding_level_with_no_hash_configured(folder, tmp_path, diary):
    with agent_in(make_repo(tmp_path / "shop"), diary.home) as agent:
        agent.add("canaryownercontent walnut", restricted=True)
        agent.add("canarycodingcontent walnut")
    with closing(open_home(folder)) as home:
        for name, body in (("start", {}), ("prompt", {"prompt": "walnut"})):
            answer = listener.answer(home, {"hook": name, "body": {"workspace": SHOP} | body})
            assert world.marks(json.dumps(answer)) == {"canarycodingcontent"}


def test_a_queued_rule_meets_no_hidden_one(tmp_path, diary):
    with agent_in(make_repo(tmp_path / "shop"), diary.home) as agent:
        hidden = agent.correct("don't use pnpm, use npm, because of canaryownercontent", restricted=True)
        answer = agent.say("one", "don't use npm, use pnpm", said_at=1)
        assert "is saved, and applies" in answer["notice"] and not world.marks(json.dumps(answer))
        assert "supersedes" not in answer["notice"] and hidden in agent.find()


@pytest.mark.slow
def test_a_correction_that_a_tool_queued_reaches_only_its_own_readers(folder, guarded, monkeypatch):
    monkeypatch.setattr(memory, "QUEUE_AFTER_SECONDS", 0.05)
    monkeypatch.setenv("RECALL_SECRET", ORCHARD)
    with (
        connect(server_of(guarded.home, {"coding": True, "owner": False, "folder": "/"}, "")) as session,
        closing(sqlite3.connect(guarded.home.db.path, isolation_level=None, check_same_thread=False)) as other,
    ):
        other.execute("BEGIN IMMEDIATE")
        assert "is queued" in session.call("memory", action="correct", content="Prefer canaryorchardrule")
        # With a secret of its own, a call has other readers than the queue, so it waits for the lock instead.
        Timer(1, other.rollback).start()
        assert "is saved" in session.call("memory", action="correct", content="Avoid canarymeadowrule", secret=MEADOW)
    (file,) = folder.glob(f"*{relay.SUFFIX}")
    assert file.stat().st_mode & 0o077 == 0 and ORCHARD not in file.read_text()

    def told(secret):
        return world.marks(hook("start", {"session_id": "one"}, RECALL_SECRET=secret).stdout)

    assert [told(secret) for secret in (CODING, OWNER, "wrong-secret", "")] == [set()] * 4
    assert told(MEADOW) == {"canarymeadowrule"} and file.exists()
    assert told(ORCHARD) == {"canaryorchardrule"} and not file.exists()
    assert told(CODING) == set()
