"""How much the database file grows with small edits of long texts. It runs without a model, so without vectors.

python benchmarks/growth.py [--edits 10] [--appends 300]
"""

import argparse
import json
import os
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import date
from pathlib import Path

from diary.access.caller import OWNER
from diary.home import Home
from diary.journal import calendar, entries, retagging
from diary.startup import open_home

Edit = Callable[[Home, int], object]

_rng = random.Random(1)
WORDS = ["".join(_rng.choices("bdgklmprst", k=3)) + _rng.choice(["an", "er", "ing", "o"]) for _ in range(3000)]
DAY = date(2026, 3, 5)
SIZES = """
SELECT page_count * page_size,
    (SELECT total(octet_length(content)) FROM entry_revisions) + (SELECT total(octet_length(text)) FROM day_notes),
    freelist_count * page_size
FROM pragma_page_count, pragma_page_size, pragma_freelist_count
"""


def line(number: int, words: int) -> str:
    chosen = random.Random(number).choices(WORDS, k=words)
    return f"Item {number}: it was the {' '.join(chosen)}."


LONG = "\n\n".join(line(number, 60) for number in range(3000))[:990_000]
OF_AN_ENTRY: dict[str, Edit] = {
    "tags": lambda home, n: entries.update(home, OWNER, 1, tags=f"tag{n + 1}"),
    "retag": lambda home, n: retagging.retag(home, OWNER, f"tag{n}", f"tag{n + 1}"),
    "date": lambda home, n: entries.update(home, OWNER, 1, date=f"{2000 + n % 20}-01-01"),
    "readers": lambda home, n: entries.update(home, OWNER, 1, restricted=bool(n % 2)),
    "append": lambda home, n: entries.append(home, OWNER, 1, line(-n - 1, 6)),
    "replace": lambda home, n: entries.substitute(home, OWNER, 1, f"Item {1000 + n}:", f"Point {n}:"),
}


def sizes(home: Home) -> tuple[int, int, int]:
    """The bytes of the file, of the versions' stored text, and of the free pages that later writes will fill."""
    with closing(home.db.connect()) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return db.execute(SIZES).fetchone()


def measure(name: str, edit: Edit, times: int, text: str | None = None) -> None:
    with tempfile.TemporaryDirectory(prefix="recall-benchmark-") as folder:
        Path(folder, "config.json").write_text(json.dumps({"modelPath": f"{folder}/none", "timezone": "UTC"}))
        with closing(open_home(Path(folder))) as home:
            if text:
                entries.write(home, OWNER, text, source="cli", tags="tag0")
            before, began = sizes(home), time.process_time()
            for number in range(times):
                edit(home, number)
            each = (time.process_time() - began) / times * 1000
            file, versions, free = ((now - then) / 1e6 for now, then in zip(sizes(home), before, strict=True))
    print(f"| {name} | {times} | {file:.2f} | {versions:.2f} | {free:.2f} | {each:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=10)
    parser.add_argument("--appends", type=int, default=300)
    parser.add_argument("--only", choices=[*OF_AN_ENTRY, "plan"], nargs="+")
    options = parser.parse_args()
    os.environ["HF_HUB_OFFLINE"] = "1"
    print("| Edit | Times | File, MB | Versions, MB | Free, MB | CPU for each, ms |\n|---|---|---|---|---|---|")
    for name in options.only or [*OF_AN_ENTRY, "plan"]:
        if name == "plan":
            measure("append to a plan", add_to_plan, options.appends)
        else:
            measure(f"{name}, 1 MB entry", OF_AN_ENTRY[name], options.edits, LONG)


def add_to_plan(home: Home, number: int) -> None:
    calendar.put(home, OWNER, "plan", DAY, line(number, 6), append=True)


if __name__ == "__main__":
    main()
