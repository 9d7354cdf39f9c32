"""Precision and recall of capture on labelled prompts, and what the text analysis costs.

python benchmarks/capture.py [--errors] [FILE...]
"""

import argparse
import json
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from diary.memory.capture.statements import in_prompt  # noqa: E402
from diary.memory.masking import mask  # noqa: E402
from tests.support.prompts import FOLDER, labelled, score  # noqa: E402


def accuracy(files: list[Path], errors: bool) -> None:
    for file in files:
        prompts = labelled(file)
        started = time.process_time()
        result = score(prompts)
        each = (time.process_time() - started) / len(prompts)
        found = len(result.found)
        print(
            f"{file.stem}: {len(prompts)} prompts,"
            f" precision {result.precision:.1%} ({found}/{found + len(result.false)}),"
            f" recall {result.recall:.1%} ({found}/{found + len(result.missed)}), {each * 1000:.2f} ms each"
        )
        for kind, wrong in (("missed", result.missed), ("false", result.false)) if errors else ():
            for prompt in wrong:
                print(f"  {kind}: {prompt!r}")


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
            in_prompt(text)
            costs.append(time.process_time() - started)
        print(f"{unit!r} repeated: {costs[1]:.2f} s for 1 MB, {costs[1] / costs[0]:.1f} times a tenth of it")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="lines of '+ prompt' or '- prompt'")
    parser.add_argument("--errors", action="store_true", help="list the prompts that were judged wrongly")
    options = parser.parse_args()
    accuracy(options.files or sorted(FOLDER.glob("*.txt")), options.errors)
    if not options.files:
        cost()
