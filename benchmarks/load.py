"""The load trial of this checkout beside that of an earlier commit: `python benchmarks/load.py COMMIT`.

Each runs `scripts/stress load` with the same seed, one after the other. The earlier one is installed in `.cache/`.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from common import MODEL

ROOT = Path(__file__).parent.parent
SEED = 1
_FIGURES = re.compile(r"([\d,]+) calls, .*median call ([\d.]+) s, 99th centile ([\d.]+) s")


def checked_out(commit: str) -> Path:
    folder = MODEL.with_name(f"recall-{commit}")
    if not folder.exists():
        files = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        folder.mkdir(parents=True)
        subprocess.run(["tar", "--extract", "--directory", folder], input=files, check=True)
    return folder


def figures(checkout: Path) -> list[float]:
    """Returns the number of calls, and the seconds of the median one and of the 99th centile."""
    trial = [checkout / "scripts/stress", "load", "--seed", str(SEED)]
    report = subprocess.run(trial, stdout=subprocess.PIPE, text=True, check=False).stdout
    print(report, flush=True)
    if not (found := _FIGURES.search(report)):
        sys.exit(f"The trial in {checkout} gave no figures.")
    return [float(figure.replace(",", "")) for figure in found.groups()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    commit = parser.parse_args().commit
    earlier, present = figures(checked_out(commit)), figures(ROOT)
    print(f"| | {commit} | This checkout | Ratio |\n|---|---|---|---|")
    for name, before, now in zip(("Calls", "Median, s", "99th centile, s"), earlier, present, strict=True):
        print(f"| {name} | {before:g} | {now:g} | {now / before:.2f} |")


if __name__ == "__main__":
    main()
