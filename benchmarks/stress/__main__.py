"""Kills, breaks, crowds and overfeeds Recall in a scratch home, and fails if a promise does not hold."""

import argparse
import importlib
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.stress.findings import Trial

PARTS = ("kills", "faults", "load", "limits", "fuzz")


def _holds(part: str, seed: int, quick: bool) -> bool:
    folder = Path(tempfile.mkdtemp(prefix=f"recall-{part}-"))
    print(f"\n{part}, with seed {seed}", flush=True)
    verdicts = []
    for finding in importlib.import_module(f"benchmarks.stress.{part}").run(Trial(folder, seed, quick)):
        print(f"  {'ok    ' if finding.holds else 'FAILED'} {finding.what}: {finding.measured}", flush=True)
        verdicts.append(finding.holds)
    if verdicts and all(verdicts):
        shutil.rmtree(folder)
        return True
    print(f"  Its files are kept in {folder}.")
    return False


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/stress", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="the short version that CI runs, with seed 1")
    parser.add_argument("--seed", type=int, help="repeat the choices of an earlier run")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(sorted(unknown))}. Choose from {', '.join(PARTS)}")
    seed = options.seed if options.seed is not None else 1 if options.quick else secrets.randbelow(10**6)
    if failed := [part for part in options.parts or PARTS if not _holds(part, seed, options.quick)]:
        sys.exit(f"\nFailed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
