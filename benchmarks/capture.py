"""What the prompt hook makes of real prompts, and what the text analysis costs.

python benchmarks/capture.py [--errors] [--taught] [FILE]

FILE is JSON Lines with `project`, `session`, `text` and `rule` (true, false, or null where nobody looked). Each session
is replayed into a new home, through the function that answers hooks. It fails if a target is missed.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from diary.access.caller import CODING  # noqa: E402
from diary.agent_context import api  # noqa: E402
from diary.agents import listener  # noqa: E402
from diary.memory.capture import prompts  # noqa: E402
from diary.memory.masking import mask  # noqa: E402
from diary.memory.notices import HEADING  # noqa: E402
from diary.startup import open_home  # noqa: E402

MOST_FALSE, LEAST_FOUND, MOST_ASKED = 3 / 1000, 0.7, 0.12


@dataclass(frozen=True)
class Turn:
    text: str
    rule: bool | None
    project: str
    applied: bool
    asked: bool
    injected: list[str]


def replay(file: Path, taught: bool) -> list[Turn]:
    prompts = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    turns, started = [], set()
    with tempfile.TemporaryDirectory() as folder, closing(open_home(Path(folder))) as home:

        def hook(name: str, **body: object) -> dict[str, object]:
            return listener.answer(home, {"hook": name, "body": body})

        for prompt in prompts:
            where = {"workspace": f"example.com/{prompt['project']}", "session": prompt["session"]}
            if not taught and prompt["session"] not in started:
                started.add(prompt["session"])
                hook("start", **where)
            answer = hook("prompt", prompt=prompt["text"], **where)
            context = str(answer["context"])
            asked, lines = "memory action=correct" in context, re.findall("(?m)^- .*", context.partition(HEADING)[2])
            turns.append(Turn(prompt["text"], prompt["rule"], prompt["project"], bool(answer["notice"]), asked, lines))
            if taught and prompt["rule"] and not answer["notice"]:
                api.answer(home, CODING, "correct", where | {"content": prompt["text"]})
        for project in dict.fromkeys(prompt["project"] for prompt in prompts):
            where = {"workspace": f"example.com/{project}"}
            pack, score = str(hook("start", **where)["context"]), api.answer(home, CODING, "quality", where)["score"]
            print(f"{project}: the next start pack has {len(re.findall('(?m)^- ', pack))} lines; quality {score}")
    return turns


def report(name: str, turns: list[Turn]) -> bool:
    """A rule taken from a prompt that nobody has labelled counts as false."""
    false = sum(turn.applied and not turn.rule for turn in turns)
    rules = [turn.applied or turn.asked for turn in turns if turn.rule]
    asked, injected = sum(turn.asked for turn in turns), [turn.injected for turn in turns if turn.injected]
    print(
        f"{name}: {len(turns):,} prompts; {false} false rules ({1000 * false / len(turns):.1f} in 1,000);"
        f" {sum(rules)} of {len(rules)} true rules applied or put to the agent; asked on {asked / len(turns):.1%};"
        f" {sum(map(len, injected))} lines injected, on {len(injected) / len(turns):.1%}"
    )
    return (
        false <= MOST_FALSE * len(turns) and sum(rules) >= LEAST_FOUND * len(rules) and asked <= MOST_ASKED * len(turns)
    )


def accuracy(file: Path, errors: bool, taught: bool) -> bool:
    turns = replay(file, taught)
    for project in dict.fromkeys(turn.project for turn in turns):
        report(project, [turn for turn in turns if turn.project == project])
    for turn in turns if errors else ():
        if (turn.applied and not turn.rule) or (turn.rule and not turn.applied and not turn.asked):
            print(f"  {'missed' if turn.rule else 'false'}: {turn.text[:300]!r}")
        for line in turn.injected:
            print(f"  injected: {turn.text[:100]!r} got {line[:100]!r}")
    return report("all", turns)


def cost() -> None:
    """On Recall's own code and docs, which speak of keys, tokens and secrets far more than most text does."""
    files = [*ROOT.glob("diary/**/*.py"), *ROOT.glob("docs/*.md")]
    texts = [file.read_text(encoding="utf-8") for file in files]
    megabytes = sum(map(len, texts)) / 1e6
    seconds = {}
    for name, work in (("mask", mask), ("JSON round trip", lambda text: json.loads(json.dumps(text)))):
        started = time.process_time()
        for text in texts * 5:
            work(text)
        seconds[name] = (time.process_time() - started) / 5
    ratio = seconds["mask"] / seconds["JSON round trip"]
    print(f"mask: {megabytes / seconds['mask']:.0f} MB/s of CPU time, {ratio:.1f} times a JSON round trip")
    for unit in ("never use ", "a, ", "token=", '"', "eyJ", "<a-b>", "no.\n", "password: a1b2c3 ", "://a:"):
        costs = []
        for size in (100_000, 1_000_000):
            started = time.process_time()
            text = unit * (size // len(unit))
            mask(text)
            prompts.read(text)
            costs.append(time.process_time() - started)
        print(f"{unit!r} repeated: {costs[1]:.2f} s for 1 MB, {costs[1] / costs[0]:.1f} times a tenth of it")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, help="the prompts; without it, the cost is measured")
    parser.add_argument("--errors", action="store_true", help="list the prompts judged wrongly, and each injection")
    parser.add_argument(
        "--taught", action="store_true", help="save each true rule, and give no start pack, so that injection has work"
    )
    options = parser.parse_args()
    if not options.file:
        cost()
    elif not accuracy(options.file, options.errors, options.taught):
        sys.exit("A target is missed.")
