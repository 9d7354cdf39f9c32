"""Arguments that only one door accepts, and what must be in the diary for them. Each is made just before it is used."""

import json
import re

from diary.access import keys, scopes, web_sessions
from diary.access.caller import OWNER
from diary.agent_context import api
from diary.memory import tasks
from diary.transcripts import review
from tests.fuzz import samples

_MERGED = "The nightly job keeps logs for a week."


def _task(bench):
    """Two notes to merge, in a workspace of their own. A command saves them, since `_scope` locks the tools."""
    workspace = f"github.com/acme/task{bench.number()}"
    for note in (_MERGED, "The nightly job keeps its logs for a week."):
        assert bench.command("memory", "save", note, "--workspace", workspace)
    return next(
        task.id for task in tasks.pending(bench.home, OWNER, workspace) if task.originals[0].workspace == workspace
    )


def _tasks(bench):
    return {"task": [_task(bench) for _ in range(3)], "content": [_MERGED], "text": [_MERGED]}


def _answers(bench):
    return {"id": [tasks.answer(bench.home, OWNER, _task(bench), _MERGED)[0].id for _ in range(3)]}


def _memories(bench):
    saved = [bench.command("memory", "save", f"Port {bench.number()} is taken.", "--json") for _ in range(3)]
    first, *others = (json.loads(each)["id"] for each in saved)
    bench.command("memory", "edit", first, f"Port {bench.number()} is free.")
    return {"id": [first], "to": others, "over": others, "revision": [1]}


def _exported(bench):
    exported = bench.client.call("memory_search", action="export", workspace="*")
    return {"content": re.findall(r"^\{.*\}$", exported, re.MULTILINE)[:3]}


def _queue(bench):
    bench.past_work(*(f"cart{bench.number()}" for _ in range(3)))
    return {"item": [item.id for item in review.queue(bench.home, OWNER).items]}


def _session(bench):
    api.answer(bench.home, OWNER, "session/prompt", samples.BODIES["session/prompt"])
    return {}


def _keys(bench):
    return {"id": [keys.create(bench.home.gate, "test")[0].id for _ in range(3)]}


def _logins(bench):
    bench.clock.advance(days=1)
    bench.site.log_in()
    return {}


def _browsers(bench):
    gate = bench.site.home.gate
    return {"id": [web_sessions.use(gate, web_sessions.accept(gate, web_sessions.invite(gate))).id for _ in range(3)]}


def _scope(bench):
    bench.command("secret", "set")
    scopes.add(bench.home.config_file, bench.home.db, "meadow")
    return {"scope": ["meadow"]}


_BY_NAME = {
    "memory batch": lambda _: {"content": [json.dumps(samples.MEMORIES)]},
    "memory import": _exported,
    "memory (answer|skip)": _tasks,
    "memory undo": _answers,
    "memory (link|prefer|revert)": _memories,
    "(queue|transcripts) (promote|reject)": _queue,
    "entry (pin|restrict)": lambda _: {"to": ["on", "off"]},
    "memory sessions": _session,
    "key revoke": _keys,
    "grant revoke": _logins,
    "browser revoke": _browsers,
    "scope remove": _scope,
    "app enter": lambda _: {"token": ["current"]},
}


def fitting(bench, door):
    """Values by argument, for a tool's action, a command or a route, which is known by the last words of its name."""
    words = " ".join(re.findall(r"[\w-]+", re.sub(r"\{.*?\}", "", door)))
    return next((make(bench) for name, make in _BY_NAME.items() if re.search(rf"\b{name}$", words)), {})
