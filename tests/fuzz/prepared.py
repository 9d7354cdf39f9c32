"""Arguments that only one door accepts, and what must be in the diary for them. Each is made just before it is used."""

import io
import json
import re

from diary.access import keys, scopes, web_sessions
from diary.access.caller import OWNER
from diary.agenda import items
from diary.agent_context import api
from diary.facts import editing
from diary.health.sync.sources import SOURCES
from diary.journal import attaching
from diary.journal.uploads import Upload
from diary.memory import tasks
from diary.transcripts import review
from tests.fuzz import samples
from tests.health.support import ago
from tests.support.photos import photo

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


def _close_starts(bench):
    for day in ("3 days ago", "today"):
        bench.command("cycle", "add", day)
    choices = ["earlier", "later", "both"]
    return {"which": choices, "counts": choices, "date": ["today"]}


def _attacks(bench):
    logged = bench.command("migraine", "log", ago(2), "--severity", 4)
    return {"attackid": re.findall(r"#(\d+)", logged)[:1], "until": [str(ago(1)), str(ago(0))]}


def _tags(bench):
    tags = [f"grove{bench.number()}" for _ in range(5)]
    assert bench.command("write", f"Picked walnuts in {tags[0]}.", "--tags", ",".join(tags))
    return {"find": tags, "old": tags, "content": ["trees"], "new": ["trees"]}


def _reminders(bench):
    added = [items.add(bench.home, OWNER, f"Errand {bench.number()}", "today", repeat) for repeat in ("", "daily") * 2]
    ids, days = [item.id for item in added], ["today", "tomorrow"]
    return {"id": ids, "number": ids, "date": days, "on": days, "to": ["on", "off"]}


def _cards(bench):
    names = [f"Guest {bench.number()}" for _ in range(4)]
    saved = [editing.set_fact(bench.home, OWNER, name, "home", "Brno", date="2020") for name in names]
    about = {"fact": ["home"], "value": ["Brno"], "into": ["Eva"], "to": ["on", "off"]}
    return {"subject": names, "id": [each.card.id for each in saved], **about}


def _removed_cards(bench):
    names = _cards(bench)["subject"]
    return {"subject": names, "id": [editing.remove(bench.home, OWNER, name).ids[0] for name in names]}


def _photos(bench):
    files = [Upload("a.jpg", io.BytesIO(photo() + str(bench.number()).encode())) for _ in range(4)]
    return {"id": [file.id for file in attaching.add(bench.home, OWNER, 2, files)], "size": [400]}


_BY_NAME = {
    "attachment (thumbnail|caption|remove)": _photos,
    "attachment restore": lambda bench: {
        "id": [attaching.remove(bench.home, OWNER, number).id for number in _photos(bench)["id"]]
    },
    "(health|sources) retire": lambda _: {key: [source.name for source in SOURCES] for key in ("name", "source")},
    "cycle count": _close_starts,
    "migraine (end|extend)": _attacks,
    "retag": _tags,
    "diary_search review": lambda _: {"query": ["2026", "last month"]},
    "(diary_day|agenda) (done|cancel|edit|move|restrict)": _reminders,
    "diary_day remind": lambda _: {"content": ["Call the vet"]},
    "diary_facts merge": lambda bench: _cards(bench) | {"value": ["Eva"]},
    "((diary_)?facts|people) restore": _removed_cards,
    "((diary_)?facts|people) (set|end|remove|merge|restrict)": _cards,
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
    "app (enter|upload)": lambda _: {"token": ["current"]},
}


def fitting(bench, door):
    """Values by argument, for a tool's action, a command or a route, which is known by the last words of its name."""
    words = " ".join(re.findall(r"[\w-]+", re.sub(r"\{.*?\}", "", door)))
    return next((make(bench) for name, make in _BY_NAME.items() if re.search(rf"\b{name}$", words)), {})
