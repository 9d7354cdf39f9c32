"""How long each page takes as the diary grows: `python benchmarks/pages.py FOLDER`.

The diaries are those of `speed.py`, and `--keep` shares them. Each size has its own `recall web`, and requests go to
them in turn, so that a busy moment slows all alike. It fails if a page other than search takes over twice as long.
"""

import argparse
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import httpx2
import lifetime
from common import RECALL, Scratch, diaries, scratch

from diary.web.pages import PageRoute
from diary.web.routes import routes

MOST = 2.0
# Both pages run a search when they are given words.
SEARCHES = ["/search?q=a+walk+in+the+rain", "/context?topic=a+walk+in+the+rain"]
VIEWS = {"owner": None, "coding": {"level": "coding"}}


def paths() -> list[str]:
    """Every page that the app has, and a full month and year beside the present ones."""
    day = date.today() - timedelta(400)
    found = [route.path.removeprefix("/app") for route in routes() if _is_page(route)]
    filled = [re.sub(r"\{\w+\}", "1", path.replace("{day}", str(day))) for path in found]
    return [*filled, f"/calendar?month={day:%Y-%m}", f"/year?year={day.year}", *SEARCHES]


def _is_page(route: object) -> bool:
    return isinstance(route, PageRoute) and "GET" in route.methods and route.path != "/app" and ":" not in route.path


@contextmanager
def signed_in(home: Scratch) -> Iterator[httpx2.Client]:
    command = [RECALL, "web", "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command, env=home.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            link = server.stdout.readline().strip()
            with httpx2.Client(base_url=link.partition("/enter")[0], trust_env=False, timeout=300) as client:
                client.get(link)
                yield client
        finally:
            server.terminate()


def view_as(client: httpx2.Client, fields: dict[str, str]) -> None:
    token = re.search(r'name="csrf" value="(\w+)"', client.get("/").text)[1]
    client.post("/view-as", data=fields | {"csrf": token}, follow_redirects=True).raise_for_status()


def measure(clients: list[httpx2.Client], path: str, rounds: int) -> list[float] | None:
    """The median milliseconds for each client. None for a page that this view, or this diary, does not have."""
    statuses = {client.get(path).status_code for client in clients}
    if statuses != {200}:
        if max(statuses) >= 500 or len(statuses) > 1:
            sys.exit(f"{path} answered {statuses}.")
        return None
    times: list[list[float]] = [[] for _ in clients]
    for _ in range(rounds):
        for client, taken in zip(clients, times, strict=True):
            start = time.perf_counter()
            client.get(path).raise_for_status()
            taken.append((time.perf_counter() - start) * 1000)
    return [median(taken) for taken in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="build the diaries in this folder, and use them again next time")
    arguments = parser.parse_args()
    loaded, slow, absent = list(diaries(arguments.folder).values()), [], []
    with ExitStack() as stack:
        clients = []
        for size in arguments.sizes:
            home = stack.enter_context(scratch(arguments.keep and arguments.keep / str(size)))
            lifetime.build(home, loaded, size)
            clients.append(stack.enter_context(signed_in(home)))
            # The model and the index load in the background, and must be done before anything is timed.
            clients[-1].get(SEARCHES[0]).raise_for_status()
        print("| Page | As | {:,} entries | {:,} entries | Ratio |\n|---|---|---|---|---|".format(*arguments.sizes))
        for view, fields in VIEWS.items():
            for client in clients if fields else ():
                view_as(client, fields)
            for path in paths():
                if not (times := measure(clients, path, arguments.rounds)):
                    absent += [] if fields else [path]
                    continue
                small, large = times
                print(f"| `{path}` | {view} | {small:.1f} ms | {large:.1f} ms | {large / small:.2f} |", flush=True)
                if large > MOST * small and path not in SEARCHES:
                    slow.append(f"{path} as {view}")
    if absent:
        print(f"\nNot timed, since these diaries have nothing there: {', '.join(absent)}.")
    if slow:
        sys.exit(f"Over {MOST:g} times as slow: {', '.join(slow)}.")


if __name__ == "__main__":
    main()
