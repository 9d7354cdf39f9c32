"""Breaks the disk, the database, the model or the index, tries every door, and then takes Recall's own advice.

Writing must then work again.
"""

import json
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import astuple, dataclass, field
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.stress import audit, doors, harms, promises
from benchmarks.stress.doors import Gone, Place, Server
from benchmarks.stress.findings import Finding, Trial
from benchmarks.stress.harms import Harm
from benchmarks.stress.promises import Promise

# Each with whether a server is running.
QUICK = {
    ("full disk", True),
    ("read-only folder (modes)", False),
    ("database: a page in the log", False),
    ("model: model_quantized.onnx truncated", False),
    ("index: all tables dropped", True),
}
NAMESPACES = (["unshare", "--mount"], ["unshare", "--mount", "--map-root-user"])
_INSIDE = re.compile("Traceback|failed inside|Internal Server Error")
# For whoever is not known to be the owner. The server's log has the cause.
_DISCREET = "Its log says why"


@dataclass(frozen=True)
class Diary:
    place: Place
    backed_up: list[Promise]
    since: list[Promise]


@dataclass
class Visitor:
    """Tries the doors, and keeps what they answered and what they acknowledged."""

    chance: random.Random
    promised: list[Promise] = field(default_factory=list)
    answers: list[tuple[str, bool, str]] = field(default_factory=list)
    csrf: str = ""

    def command(self, place: Place, *arguments: object) -> bool:
        done = place.run(*arguments)
        return self._heard(f"`recall {arguments[0]}`", not done.returncode, done.stderr + done.stdout)

    def write(self, place: Place) -> None:
        if self.command(place, "write", text := promises.sentence(self.chance)):
            self.promised.append(Promise("entry", text))

    def bring_in(self, place: Place) -> None:
        entries = [("2021-01-01T00:00:00", promises.sentence(self.chance, 400)) for _ in range(3)]
        (file := place.folder / "more.jsonl").unlink(missing_ok=True)
        if self.command(place, "import", promises.as_jsonl(file, entries)):
            self.promised += [Promise("entry", text) for _, text in entries]

    def hook(self, place: Place) -> None:
        name = promises.token(self.chance)
        event = {"cwd": str(place.folder), "session_id": name, "prompt": f"Remember this rule: never edit {name}.py."}
        done = place.run("hook", "prompt", stdin=json.dumps(event))
        words = json.loads(done.stdout or "{}").get("systemMessage", "")
        if re.search("gave up waiting|is holding it", words):  # on a busy machine, and it has promised nothing
            return
        if self._heard("hook", not done.returncode and "is saved" in words, words + done.stderr):
            self.promised.append(Promise("rule", name))

    def tools(self, server: Server, rounds: int = 1) -> None:
        for kind in promises.KINDS * rounds:
            try:
                promises.write(server.call, kind, self.chance, self.promised)
                self._heard("tool", True, "")
            except promises.Declined as declined:
                self._heard("tool", False, str(declined))
        ok, reply = server.call("diary_search", action="query", query="zeppelin")
        self._heard("search tool", ok and "Zeppelin over" in reply, reply)

    def sign_in(self, place: Place, server: Server) -> None:
        link = urlsplit(place.must("web", "--no-browser", "--port", server.web.base_url.port).strip())
        self.csrf = re.search(r'name="csrf" value="(\w+)"', server.web.get(f"{link.path}?{link.query}").text)[1]

    def page(self, server: Server) -> None:
        text = promises.sentence(self.chance)
        form = {"csrf": self.csrf, "content": text}
        response = server.web.post("/app/day/today/write", data=form, follow_redirects=False)
        words = unescape(response.text)
        if self._heard("page", response.status_code == 303, words):
            self.promised.append(Promise("entry", text))
        elif text not in words:
            self._heard("page", False, "It did not give back what was typed.")

    def starting(self, place: Place) -> None:
        try:
            with doors.stdio(place) as server:
                self.tools(server)
        except Gone:
            self._heard("stdio server", False, place.printed("stderr"))
        else:
            self._heard("stdio server", True, place.printed("stderr"))

    def _heard(self, door: str, accepted: bool, words: str) -> bool:
        self.answers.append((door, accepted, words))
        return accepted


def _lived_in(folder: Path, chance: random.Random) -> Diary:
    entries = [("2019-01-01T00:00:00", "Zeppelin over the hill."), *promises.dated_texts(chance, 200, 15)]
    place, visitor = promises.filled(folder, entries), Visitor(chance)
    place.must("backup")
    with doors.stdio(place) as server:
        visitor.tools(server)
    place.must("day")  # which folds the log into the file
    return Diary(place, [Promise("entry", text) for _, text in entries], visitor.promised)


def _try_doors(visitor: Visitor, harm: Harm, place: Place, server: Server | None, quick: bool) -> None:
    if server:
        visitor.tools(server, rounds=3)
        visitor.page(server)
    visitor.hook(place)
    visitor.write(place)
    if not quick:
        visitor.command(place, "search", "zeppelin")
        visitor.bring_in(place)
    if not (quick or server):
        visitor.starting(place)
    if harm.refuses and not quick:
        visitor.command(place, "backup")


def _unclear(harm: Harm, answers: list[tuple[str, bool, str]], log: str) -> Iterator[str]:
    for door, accepted, words in [*answers, ("server's log", True, log)]:
        told = log if _DISCREET in words else words
        if _INSIDE.search(words) or not (accepted or (harm.refuses and re.search(harm.says, told))):
            yield f"{door}: {' '.join(words.split())[-300:]}"


def _case(trial: Trial, diary: Diary, harm: Harm, running: bool) -> Finding:
    name = f"{harm.name}, {'under a server' if running else 'before the start'}"
    visitor = Visitor(chance := random.Random(f"{trial.seed} {name}"))
    place, server = diary.place.copy_to(trial.folder / re.sub(r"\W+", "-", name)), None
    with ExitStack() as stack:
        place = stack.enter_context(harm.housed(place)) if harm.housed else place
        if harm.logged:
            with doors.stdio(place) as killed:
                visitor.tools(killed)
        if running:
            server = stack.enter_context(doors.http(place))
            visitor.sign_in(place, server)
            visitor.tools(server)
        earlier, visitor.promised, visitor.answers = diary.since + visitor.promised, [], []

        with harm.lasting(place, server, chance) as harmed:
            _try_doors(visitor, harm, harmed, server, trial.quick)
            problems = list(_unclear(harm, visitor.answers, place.printed("stderr") if server else ""))
            refused = sorted({door for door, accepted, _ in visitor.answers if not accepted})
            if not harm.refuses and harm.says:
                visitor.command(harmed, "reindex")
        lines = [line for *_, words in visitor.answers for line in words.splitlines()]
        told = next((line for line in lines if harm.says and re.search(harm.says, line)), "")
        if harm.says and not told:
            problems.append("no door named the cause and the next step")
        advice = harms.advised_command(told) if harm.refuses else []
        report = place.must(*advice) if advice else ""
        if harm.says:
            place.must("reindex")

        visitor.answers = []
        if server:
            visitor.tools(server)
        elif harm.says:
            visitor.write(place)
        problems += [f"afterwards, {door}: {words[-300:]}" for door, accepted, words in visitor.answers if not accepted]
        problems += audit.problems(place.database)
        lost = promises.broken(place.database, diary.backed_up + earlier + visitor.promised)
    admitted = harm.destroys and re.search("Unreadable|may be missing", report or told)
    wiped = [each for each in lost if admitted and each in earlier]
    problems += [f"lost: {each.kind} {each.text[:20]}" for each in lost if each not in wiped]
    outcome = f"refused by {', '.join(refused)}" if refused else "every door works"
    outcome += f"; `recall {advice[0]}` recovers" if advice else "; recovers" if harm.says else ""
    outcome += (
        f"; {len(wiped)} of {len(earlier)} writes since the backup wiped out, and reported"
        if wiped
        else "; nothing lost"
    )
    return Finding(name, "; ".join(list(dict.fromkeys(problems))[:4]) or outcome, not problems)


def _findings(trial: Trial, mounts: bool) -> Iterator[Finding]:
    def tried(case: tuple[Harm, bool]) -> Finding:
        try:
            return _case(trial, diary, *case)
        except (RuntimeError, Gone) as error:
            return Finding(case[0].name, repr(error), False)

    diary = _lived_in(trial.folder / "template", random.Random(trial.seed))
    cases = [
        (harm, running)
        for harm in (*harms.of_disks(mounts), *harms.of_files())
        for running in (False, True)[: 1 + harm.under_server]
        if not trial.quick or any(harm.name.startswith(name) and running == when for name, when in QUICK)
    ]
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(tried, cases)


def _namespace(folder: Path) -> list[str] | None:
    """The first way that this machine allows to mount a tmpfs which no other process sees."""
    for way in NAMESPACES:
        with suppress(FileNotFoundError):
            if not subprocess.run([*way, "mount", "-t", "tmpfs", "tmpfs", folder], capture_output=True).returncode:
                return way
    return None


def run(trial: Trial) -> Iterator[Finding]:
    doors.fetch_model(trial.folder)
    if not (way := _namespace(trial.folder)):
        yield from _findings(trial, mounts=False)
        return
    command = [
        *way,
        sys.executable,
        "-c",
        f"import {__name__} as part; part.inside()",
        trial.folder,
        str(trial.seed),
        str(trial.quick),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as inside:
        yield from (Finding(*json.loads(line)) for line in inside.stdout)
    yield Finding("mounts", f"private, by `{' '.join(way)}`", not inside.returncode)


def inside() -> None:
    """The same in a mount namespace, for `run` to read."""
    for finding in _findings(Trial(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "True"), mounts=True):
        print(json.dumps(astuple(finding)), flush=True)
