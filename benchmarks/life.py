"""What a context, a card and a count cost as a diary grows: `python benchmarks/life.py FOLDER`.

The folder holds the diaries of `quality.py`, which lend their words. Both diaries are served at once over stdio and are
asked in turns, so that other load on the machine falls on both. They have no vectors, so search is by keyword.
"""

import argparse
import asyncio
import json
import random
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import lifetime
from common import RECALL, Scratch, call, diaries, scratch
from mcp import Client, StdioServerParameters

SIZES = 10_000, 100_000
SERVERS, REPEATS = 7, 5
RARE, USUAL, WORD = "Ottilie", "Bronislava", "good"
RARE_ENTRIES, USUAL_SHARE = 20, 0.03
PEOPLE, REMINDERS, YEAR_ENTRIES = 30, 20, 1_500
SUBJECTS = {f"A name in {RARE_ENTRIES} entries": RARE, f"A name in {USUAL_SHARE:.0%}": USUAL, "A common word": WORD}
OFFLINE = {"HF_HUB_OFFLINE": "1"}


def entries(loaded: list[Any], count: int) -> Iterator[dict[str, Any]]:
    """The entries of `lifetime`, with two names that they otherwise lack."""
    chance = random.Random(count)
    rare = set(chance.sample(range(count), RARE_ENTRIES))
    for number, line in zip(range(count), lifetime.entries(loaded, count), strict=False):
        met = [name for name, there in ((RARE, number in rare), (USUAL, chance.random() < USUAL_SHARE)) if there]
        yield line | {"content": line["content"] + "".join(f"\nLater I met {name}." for name in met)}


def build(home: Scratch, lines: Iterator[dict[str, Any]]) -> None:
    """Import the lines, unless this home was built before."""
    (home.folder / "config.json").write_text("{}")
    if not (built := home.folder / "built").exists():
        file = home.folder / "entries.jsonl"
        file.write_text("".join(json.dumps(line) + "\n" for line in lines))
        home.run("import", str(file), **OFFLINE)
        built.touch()


def served(home: Scratch, *options: str) -> Client:
    return Client(StdioServerParameters(command=RECALL, args=["serve", *options], env=home.env | OFFLINE))


async def add_people_and_reminders(client: Client) -> None:
    """Give the diary cards, one of them for each subject that is timed, and an agenda."""
    for number, name in enumerate(["me", *SUBJECTS.values(), *(f"Guest {number}" for number in range(PEOPLE))]):
        for fact, value in (("home", "Brno"), ("job", "teacher"), ("birthday", f"1990-{number % 12 + 1:02}-05")):
            await call(client, "diary_facts", action="set", subject=name, fact=fact, value=value)
    for number in range(REMINDERS):
        when = {"date": str(date.today() + timedelta(number - 3)), "repeat": "" if number % 4 else "weekly"}
        await call(client, "diary_day", action="remind", content=f"Errand {number}", **when)


@asynccontextmanager
async def started(homes: list[Scratch]) -> AsyncIterator[list[Client]]:
    """Start a server for each home, and have it load its index by a question on something else."""
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(served(home)) for home in homes]
        for client in clients:
            for action in ("context", "count"):
                await call(client, "diary_search", action=action, query="xylophone")
        yield clients


async def ratios(homes: list[Scratch]) -> None:
    """Time the first call for each subject, and its repeats, in new servers for each kind of call."""
    print("| Call | For | First call, ms | Ratio | Repeated, ms | Ratio |")
    print("|---" * 6 + "|")
    for name, tool, action, argument in (
        ("`count`", "diary_search", "count", "query"),
        ("A card", "diary_facts", "get", "subject"),
        ("`context`", "diary_search", "context", "query"),
    ):
        times: dict[tuple[str, bool, int], list[float]] = defaultdict(list)
        for _ in range(SERVERS):
            async with started(homes) as clients:
                for (label, subject), turn, (which, client) in product(
                    SUBJECTS.items(), range(1 + REPEATS), enumerate(clients)
                ):
                    start = time.perf_counter()
                    await call(client, tool, action=action, **{argument: subject})
                    times[label, turn > 0, which].append(1000 * (time.perf_counter() - start))
        for label in SUBJECTS:
            medians = ([median(times[label, repeated, which]) for which in (0, 1)] for repeated in (False, True))
            cells = (f"{small:.1f} and {large:.1f} | {large / small:.2f}" for small, large in medians)
            print(f"| {name} | {label} | {' | '.join(cells)} |")


async def first_calls(clients: list[Client]) -> None:
    """Time the calls that look for frequent names, once each."""
    year = str(date.today().year - 1)
    for name, tool, arguments in (
        ("A year's review", "diary_search", {"action": "review", "since": year, "until": year}),
        ("The list of cards", "diary_facts", {"action": "list"}),
    ):
        taken = []
        for client in clients:
            start = time.perf_counter()
            await call(client, tool, **arguments)
            taken.append(f"{time.perf_counter() - start:.1f}")
        print(f"{name}, first call: {' and '.join(taken)} s")


async def sizes(loaded: list[Any]) -> None:
    year = date.today().year - 1
    lines = (
        line | {"date": str(date(year, 1, 1) + timedelta(number * 365 // YEAR_ENTRIES))}
        for number, line in enumerate(entries(loaded, YEAR_ENTRIES))
    )
    with scratch() as home:
        build(home, lines)
        # An account makes the grocery tools appear. Listing them asks nothing of the shop.
        shop = {"rohlikUsername": "shopper", "rohlikPassword": "unused", "rohlikBaseUrl": "http://127.0.0.1:1"}
        (home.folder / "config.json").write_text(json.dumps(shop))
        async with served(home) as client, served(home, "--coding") as agent:
            await add_people_and_reminders(client)
            review = await call(client, "diary_search", action="review", since=str(year), until=str(year))
            print(f"A review of a year with {YEAR_ENTRIES:,} entries: {len(review):,} characters")
            for name, each in (("every family", client), ("--coding", agent)):
                tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await each.list_tools()).tools]
                print(f"tools/list, {name}: {len(json.dumps(tools)):,} characters")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keep", type=Path, help="build the diaries in this folder, and use them again next time")
    arguments = parser.parse_args()
    loaded = list(diaries(arguments.folder).values())
    async with AsyncExitStack() as stack:
        homes = [stack.enter_context(scratch(arguments.keep and arguments.keep / str(size))) for size in SIZES]
        for home, size in zip(homes, SIZES, strict=True):
            build(home, entries(loaded, size))
            if not (filled := home.folder / "filled").exists():
                async with served(home) as client:
                    await add_people_and_reminders(client)
                filled.touch()
        await ratios(homes)
        clients = await stack.enter_async_context(started(homes))
        await first_calls(clients)
        replies = [await call(client, "diary_search", query=name) for client in clients for name in SUBJECTS.values()]
        print(f"The longest of these contexts: {max(map(len, replies)):,} characters")
    await sizes(loaded)


if __name__ == "__main__":
    asyncio.run(main())
