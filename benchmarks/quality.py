"""How often search puts the right entry first: `python benchmarks/quality.py FOLDER`.

Each JSON file in the folder is a diary: `entries[{key, date, text}]` and `questions[{question, evidence, kind}]`.
A question without evidence has no answer in it. The folder `diaries` here is model-written and model-labelled.
A diary is imported by the installed command and asked through an MCP client over stdio, with default settings.
"""

import argparse
import asyncio
from pathlib import Path
from typing import Any

from common import call, diaries, entry_ids, scratch

from diary.config import DEFAULT_MODEL

NOTHING, LOOSE = "Nothing relevant was found", "match only loosely"


async def ask(group: list[Any], strangers: list[str], model: str) -> tuple[list[int | None], list[str], list[str]]:
    """Holds these diaries in one database.

    Returns where each question's first evidence entry stands, the replies, and the replies to the strangers.
    """
    keys = [(number, entry["key"]) for number, diary in enumerate(group) for entry in diary["entries"]]
    found, replies = [], []
    with scratch(model=model) as home:
        home.load({"date": entry["date"], "content": entry["text"]} for diary in group for entry in diary["entries"])
        async with home.client() as client:
            for number, diary in enumerate(group):
                for asked in diary["questions"]:
                    replies.append(reply := await call(client, "diary_search", action="query", query=asked["question"]))
                    evidence = {(number, key) for key in asked["evidence"]}
                    places = (place for place, id in enumerate(entry_ids(reply), 1) if keys[id - 1] in evidence)
                    found.append(next(places, None))
            return found, replies, [await call(client, "diary_search", action="query", query=q) for q in strangers]


def row(name: str, among: int, *scores: float) -> None:
    print(f"| {name} | {among} | " + " | ".join(f"{100 * score / among:.1f}" for score in scores) + " |", flush=True)


def report(name: str, found: list[int | None]) -> None:
    places = [place for place in found if place]
    row(name, len(found), places.count(1), sum(place <= 5 for place in places), sum(1 / place for place in places))


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--unanswerable", type=Path, help="A file of questions that no diary answers, one a line.")
    parser.add_argument("--together", action="store_true", help="Also hold all the diaries in one database.")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="Another model's name on the hub.")
    parser.add_argument("--list", default="questions", help="Another list of questions in each file, such as short.")
    arguments = parser.parse_args()
    loaded = diaries(arguments.folder)
    strangers = arguments.unanswerable.read_text("utf-8").splitlines() if arguments.unanswerable else []
    print("| Diaries | Questions | Hit@1 | Hit@5 | MRR |\n|---|---|---|---|---|")
    pooled, answerable, unanswerable = [], [], []
    for name, diary in loaded.items():
        asked = diary[arguments.list]
        diary["questions"] = [each for each in asked if each["evidence"]]
        own = [each["question"] for each in asked if not each["evidence"]]
        found, replies, others = await ask([diary], strangers + own, arguments.model)
        report(name, found)
        pooled, answerable, unanswerable = pooled + found, answerable + replies, unanswerable + others
    report("Each in its own database", pooled)
    if arguments.together:
        report("All in one database", (await ask(list(loaded.values()), [], arguments.model))[0])

    print("\n| Questions | Asked | Told nothing is relevant | Told the match is loose |\n|---|---|---|---|")
    for name, replies in (("With an answer", answerable), ("Without one", unanswerable)):
        if replies:
            row(name, len(replies), *(sum(words in reply for reply in replies) for words in (NOTHING, LOOSE)))


if __name__ == "__main__":
    asyncio.run(main())
