"""A probe takes input of a given size to one door. The doors that take an argument are found from the code."""

import inspect
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic.alias_generators import to_camel
from typer.main import get_command

from benchmarks.stress.limits.doors import WORKSPACE, Doors, message
from benchmarks.stress.limits.forks import Reply, Stream
from diary.agent_context.api import REQUESTS
from diary.cli.app import app
from diary.mcp_tools.catalog import TOOLS

ENDLESS = 10**15

Value = Callable[[int], Any]
Make = Callable[[Doors], Mapping[str, Any]]

SHORT_ENTRY, DRUG = "A short entry.", "ibuprofen 400 mg"

# What a door needs beside the argument under trial.
_USUAL = {"content": "Use tabs.", "text": "Use tabs.", "query": "milk", "id": 1, "metric": "mood", "value": 3}
_USUAL |= {
    "prompt": "Hello.",
    "workspace": WORKSPACE,
    "date": "2026-03-05",
    "result": "followed",
    "outcome": "followed",
}
_USUAL |= {"name": "shed", "drugClass": "triptan", "drug_class": "triptan"}
_USUAL |= dict.fromkeys(("medication", "taken", "drug"), DRUG)
_NUMBERS = count(1)
_ASKED = ("diary_search context", "health query", "rohlik_search search")
# These need a repo, a task, past work or a file of records before they look at any other argument.
_UNREACHED = re.compile(r"\b(scan|publish|answer|skip|promote|reject|import|eval|batch|restrict)$")


@dataclass(frozen=True)
class Probe:
    door: str
    send: Callable[[Doors, int], Reply]
    far: int | None = None
    """In place of the limit's own, for a door that cannot carry that or can carry more."""
    prepare: Callable[[Doors], object] = lambda _doors: None
    """Runs first. What it stores does not count as a change."""


def argument(names: str, value: Value, among: str = "") -> list[Probe]:
    """For each tool action, command and JSON route whose name matches `among` and that takes one of `names`."""
    found = []
    for door, takes, probes in _doors():
        if re.search(among, door) and not _UNREACHED.search(door):
            for name in sorted(set(names.split()) & set(takes)):
                usual = {other: _USUAL[other] for other in takes if other in _USUAL and _is_given(door, other, takes)}
                each = probes(f"{door}, {name}", lambda size, name=name, usual=usual: usual | {name: value(size)})
                found += [replace(probe, prepare=partial(_prepare, door, takes, usual)) for probe in each]
    if not found:
        raise LookupError(f"No door takes {names}.")
    return found


def tool(door: str, name: str, arguments: Value) -> list[Probe]:
    def call(size: int) -> bytes:
        return message("tools/call", {"name": name, "arguments": arguments(size)})

    headers = {"Content-Type": "application/json"}
    return [
        Probe(f"stdio: {door}", lambda doors, size: doors.over_stdio(Stream(head=call(size)))),
        Probe(f"HTTP: {door}", lambda doors, size: doors.request("POST", "/mcp", content=call(size), headers=headers)),
    ]


def command(words: str, *more: Value, far: int | None = None) -> Probe:
    def send(doors: Doors, size: int) -> Reply:
        return doors.command(*words.split(), *(value(size) for value in more))

    return Probe(f"command: {words}", send, far)


def piped(words: str, head: bytes = b"", tail: bytes = b"", filler: bytes = b"x") -> Probe:
    def send(doors: Doors, size: int) -> Reply:
        return doors.command(*words.split(), stdin=Stream(size, head, tail, filler))

    return Probe(f"{'hook' if words.startswith('hook') else 'pipe'}: {words}", send, ENDLESS)


def file(words: str, what: str, make: Callable[[Path, int], Path], far: int | None = None) -> Probe:
    """`make` takes an empty folder and the size."""

    def send(doors: Doors, size: int) -> Reply:
        with TemporaryDirectory(dir=doors.folder) as folder:
            return doors.command(*words.split(), make(Path(folder), size))

    return Probe(f"file: {words}, {what}", send, far)


def line(name: str, value: Value, far: int | None = None) -> Probe:
    def make(folder: Path, size: int) -> Path:
        (folder / "a.jsonl").write_text(json.dumps({"date": "2026-03-05", "content": "A line.", name: value(size)}))
        return folder / "a.jsonl"

    return file("import", f"{name} in JSON Lines", make, far)


def form(path: str, name: str, value: Value, /, **usual: str) -> Probe:
    def send(doors: Doors, size: int) -> Reply:
        return doors.request("POST", f"/app{path}", data={"csrf": doors.csrf, **usual, name: value(size)})

    return Probe(f"page: {path}, {name}", send)


def dose_form(path: str, name: str, value: Value) -> Probe:
    """For a `path` with the `{id}` of a dose."""
    dose: dict[str, int] = {}

    def send(doors: Doors, size: int) -> Reply:
        return form(path.format_map(dose), name, value).send(doors, size)

    return Probe(f"page: {path}, {name}", send, prepare=lambda doors: dose.update(_new(doors, "health", "dose", DRUG)))


def card_form(path: str, name: str, value: Value, /, **usual: str) -> Probe:
    """For a `path` with the `{id}` of a card."""
    card: dict[str, str] = {}

    def send(doors: Doors, size: int) -> Reply:
        return form(path.format_map(card), name, value, **usual).send(doors, size)

    def prepare(doors: Doors) -> None:
        # No command shows a card's id, but adding a known name leads to its page.
        added = doors.site.post("/app/people/add", data={"csrf": doors.csrf, "name": _card(doors)["subject"]})
        card["id"] = re.findall(r"/people/(\d+)", added.headers["location"])[0]

    return Probe(f"page: {path}, {name}", send, prepare=prepare)


def page(path: str, name: str, value: Value, far: int) -> Probe:
    def send(doors: Doors, size: int) -> Reply:
        return doors.request("GET", f"/app{path}", params={name: value(size)})

    return Probe(f"page: {path}, {name}", send, far)


def route(door: str, path: str, body: Value) -> Probe:
    return Probe(f"route: {door}", lambda doors, size: doors.request("POST", path, json=body(size)))


def _done(doors: Doors, *words: str) -> str:
    if not (reply := doors.command(*words)).accepted:
        raise RuntimeError(reply.words)
    return reply.words


def _card(doors: Doors) -> dict[str, str]:
    subject = f"Guest {next(_NUMBERS)}"
    _done(doors, "facts", "set", subject, "home", "Brno", "--date", "2020")
    return {"subject": subject, "fact": "home", "value": "Brno", "into": "me"}


def _tag(doors: Doors) -> dict[str, str]:
    tag = f"shed{next(_NUMBERS)}"
    _done(doors, "write", f"An entry about {tag}.", "--tags", tag)
    return {"find": tag, "old": tag, "content": "barn", "new": "barn"}


def _new(doors: Doors, *words: str) -> dict[str, int]:
    """Runs a command that stores a record, and returns its id under each name that a door has for it."""
    if not (number := re.search(r"#(\d+)", reply := _done(doors, *words))):
        raise RuntimeError(reply)
    return dict.fromkeys(("id", "log_id", "number"), int(number[1]))


# These change a record, so each try gets a new one.
_WORKS_ON: dict[str, Make] = {
    "diary (append|replace)": lambda doors: _new(doors, "write", SHORT_ENTRY) | {"find": SHORT_ENTRY},
    "retag": _tag,
    "facts (get|set|end|remove|restore|merge)": _card,
    "agenda edit": lambda doors: _new(doors, "remind", f"Errand {next(_NUMBERS)}"),
    "health remove": lambda doors: _new(doors, "health", "dose", DRUG),
    "(health|migraine) correct": lambda doors: _new(doors, "migraine", "log", "2026-03-05", "--severity", "5"),
}


def _prepare(door: str, takes: Mapping[str, bool], usual: dict[str, Any], doors: Doors) -> None:
    for pattern, make in _WORKS_ON.items():
        if re.search(f"{pattern}$", door):
            usual |= {name: value for name, value in make(doors).items() if name in takes}


def _is_given(door: str, name: str, takes: Mapping[str, bool]) -> bool:
    if name == "id":
        return takes[name]
    if name in ("medication", "drug"):
        return takes[name] or door.endswith("regimen")
    if name == "value":
        return takes[name] or door == "health log"
    return takes[name] or name in ("content", "workspace") or (name == "query" and door in _ASKED)


@cache
def _doors() -> list[tuple[str, Mapping[str, bool], Callable[[str, Value], list[Probe]]]]:
    """Each one's name, its arguments with whether they are needed, and the way to its probes."""
    found: list[Any] = []
    for each in TOOLS:
        for action, run in each.actions.items():
            _, *params = inspect.signature(run).parameters.values()
            takes = {to_camel(param.name): param.default is param.empty for param in params}
            found.append((f"{each.name} {action}", takes, partial(_action, each.name, action)))
    for name, shape in REQUESTS.items():
        takes = {field: about.is_required() for field, about in shape.model_fields.items()}
        found.append((f"api memory {name}", takes, partial(_json_route, name)))
    for words, params in _commands(get_command(app), ()):
        takes = {param.name: param.required or param.name == "text" for param in params}
        found.append((f"recall {' '.join(words)}", takes, partial(_command, words, params)))
    return found


def _action(name: str, action: str, door: str, arguments: Value) -> list[Probe]:
    return tool(door, name, lambda size: {"action": action} | arguments(size))


def _json_route(name: str, door: str, body: Value) -> list[Probe]:
    return [route(door, f"/api/v1/memory/{name}", body)]


def _command(words: Sequence[str], params: Sequence[Any], door: str, arguments: Value) -> list[Probe]:
    def send(doors: Doors, size: int) -> Reply:
        given, typed = arguments(size), []
        for param in params:
            if param.name in given:
                if param.opts[0].startswith("-"):
                    typed.append(param.opts[0])
                typed.append(given[param.name])
        return doors.command(*words, *typed, stdin=Stream(head=b"Use tabs."))

    return [Probe(f"command: {door}", send)]


def _commands(group: Any, words: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Sequence[Any]]]:
    yield words, group.params
    for name, each in getattr(group, "commands", {}).items():
        yield from _commands(each, (*words, name))
