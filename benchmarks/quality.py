"""How often search puts the right entry first: `python benchmarks/quality.py FOLDER`.

Each JSON file in the folder is a diary: `entries[{key, date, text}]` and `questions[{question, evidence, kind}]`.
It is imported by the installed command and asked through an MCP client over stdio, with default settings.
"""

import argparse
import asyncio
from pathlib import Path
from typing import Any

from common import call, diaries, entry_ids, scratch


async def ranks(group: list[Any]) -> list[int | None]:
    """For each question of these diaries, held in one database: where the first evidence entry stands."""
    keys = [(number, entry["key"]) for number, diary in enumerate(group) for entry in diary["entries"]]
    found = []
    with scratch() as home:
        home.load({"date": entry["date"], "content": entry["text"]} for diary in group for entry in diary["entries"])
        async with home.client() as client:
            for number, diary in enumerate(group):
                for asked in diary["questions"]:
                    reply = await call(client, "diary_search", action="query", query=asked["question"])
                    evidence = {(number, key) for key in asked["evidence"]}
                    places = (place for place, id in enumerate(entry_ids(reply), 1) if keys[id - 1] in evidence)
                    found.append(next(places, None))
    return found


def report(name: str, found: list[int | None]) -> None:
    places = [place for place in found if place]
    scores = places.count(1), sum(place <= 5 for place in places), sum(1 / place for place in places)
    print(f"| {name} | {len(found)} | " + " | ".join(f"{100 * score / len(found):.1f}" for score in scores) + " |")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    loaded = diaries(parser.parse_args().folder)
    print("| Diaries | Questions | Hit@1 | Hit@5 | MRR |\n|---|---|---|---|---|")
    pooled = []
    for name, diary in loaded.items():
        report(name, found := await ranks([diary]))
        pooled += found
    report("Each in its own database", pooled)
    report("All in one database", await ranks(list(loaded.values())))


if __name__ == "__main__":
    asyncio.run(main())
