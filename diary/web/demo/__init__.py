"""An invented year of diary and health, ending today. Its two pictures are drawn, so that no photograph ships."""

import struct
import zlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime, timedelta
from io import BytesIO
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diary.access import scopes, secrets
from diary.access.caller import OWNER
from diary.clock import Clock, system_clock
from diary.errors import BadInput
from diary.health import measurements
from diary.health.migraine import forecast
from diary.home import Home
from diary.journal import attachments, calendar, entries, listing
from diary.startup import open_home
from diary.web.demo import agenda, agents, life, people

WIDTH, HEIGHT = 960, 600

Field = NDArray[np.float32]

SEED = 46
# Just enough for the track record to pass judgement.
FORECASTS = forecast.ENOUGH_SCORED + 2


class Canvas:
    """A picture to draw on. `x` and `y` are in pixels from the top left."""

    def __init__(self, top: str, bottom: str) -> None:
        self.y, self.x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
        down = self.y[..., None] / HEIGHT
        self.colours = _rgb(top) * (1 - down) + _rgb(bottom) * down

    def fill(self, colour: str, *insides: Field, opacity: float = 1) -> None:
        """Paint where all `insides` are positive. Each is about a distance in pixels, which smooths the edge."""
        cover = np.clip(np.minimum.reduce(insides) + 0.5, 0, 1) * opacity
        rows = cover.any(axis=1)
        self.colours[rows] += (_rgb(colour) - self.colours[rows]) * cover[rows, :, None]

    def oval(self, x: float, y: float, across: float, down: float, lean: float = 0) -> Field:
        reach = np.hypot((self.x - x) / across, (self.y - y - lean * (self.x - x)) / down)
        return np.asarray((1 - reach) * min(across, down))

    def below(self, y: float, height: float = 0, length: float = 1, shift: float = 0) -> Field:
        wave = np.sin(self.x / length + shift) + 0.35 * np.sin(2.3 * self.x / length + 2 * shift)
        return np.asarray(self.y - y - height * wave)

    def png(self) -> bytes:
        def chunk(kind: bytes, body: bytes) -> bytes:
            return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

        rows = b"".join(b"\0" + row.tobytes() for row in self.colours.round().astype(np.uint8))
        header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 2, 0, 0, 0)
        return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def river() -> bytes:
    page = Canvas("e9d9bd", "f6c79a")
    page.fill("fdf3dc", page.oval(650, 215, 62, 62))
    page.fill("b9b9a3", page.below(265, 26, 170, 1))
    page.fill("8b9f8a", page.below(330, 30, 210, 3.6))
    page.fill("5f7d6c", page.below(392, 16, 140, 0.4))
    page.fill("b7cbc8", page.below(430))
    for y, across in ((452, 70), (474, 48), (496, 58), (518, 26)):
        page.fill("fdf3dc", page.oval(650, y, across, 3), opacity=0.8)
    page.fill("38513f", page.below(585, 22, 260, 3.9))
    heron = ((300, 452, 36, 15, -0.45), (326, 416, 5, 30, 0), (333, 388, 12, 6, 0), (352, 391, 16, 2, 0.12))
    for part in (*heron, (298, 490, 1.6, 36, 0), (308, 488, 1.6, 36, 0)):
        page.fill("3c4650", page.oval(*part))
    return page.png()


def bowl() -> bytes:
    page = Canvas("ece4d4", "ddd0b8")
    page.fill("b98f66", page.below(400))
    page.fill("6b4a2f", page.oval(520, 492, 215, 24), opacity=0.3)
    page.fill("c9a983", page.oval(478, 478, 84, 18))
    body, under_rim = page.oval(480, 262, 232, 218), page.y - 262 - 0.05 * (page.x - 480)
    page.fill("dcc3a0", body, under_rim)
    page.fill("5d8580", body, under_rim, -page.below(410, 11, 30, 1))
    page.fill("e8dfc9", page.oval(480, 262, 232, 50, 0.05))
    page.fill("456965", page.oval(480, 263, 221, 42, 0.05))
    page.fill("ffffff", page.oval(335, 345, 9, 26, 1.2), opacity=0.25)
    return page.png()


def open_filled(folder: Path, clock: Clock = system_clock) -> Home:
    """Makes a home in `folder`, which must be new or empty. The same day always gives the same year."""
    if folder.exists() and any(folder.iterdir()):
        raise BadInput(f"{folder} is not empty. The demo is never mixed into a diary.")
    home = open_home(folder, clock)
    secrets.renew(home.config_file, home.db, secrets.KEYS)
    scopes.add(home.config_file, home.db, life.SCOPE)
    now, rng, text = home.now(), Random(SEED), life.words()
    days = life.days(now.date(), rng)
    lived = [day for day in days if day.ago >= 0]
    measurements.add(home, OWNER, life.logged(lived, now, rng))
    measurements.save(home, OWNER, [life.measured(day, now.tzinfo, rng) for day in days])
    written = [*life.earlier_years(now, text), *life.entries(lived, now, text, rng)]
    for draft in sorted(written, key=lambda draft: draft.at):
        _write(home, draft)
    _special_entries(home, now, text)
    _attach(home, "river", "The heron at the weir.png", river())
    _attach(home, "pottery", "The bowl.png", bowl())
    people.add(home, now)
    agenda.fill(home, now)
    agents.work(home, now, text)
    return home


@contextmanager
def forecasting(home: Home) -> Iterator[list[Future[forecast.Outlook]]]:
    """Issues the past month's forecasts in the background. They cost as much as the rest, and one page needs them."""
    now, pool = home.now(), ThreadPoolExecutor(1)
    try:
        days = (life.at(home, now - timedelta(ago)) for ago in range(FORECASTS, -1, -1))
        yield [pool.submit(forecast.issue, then, OWNER) for then in days]
    finally:
        pool.shutdown(cancel_futures=True)


def _rgb(colour: str) -> Field:
    return np.array(list(bytes.fromhex(colour)), np.float32)


def _special_entries(home: Home, now: datetime, text: dict[str, Any]) -> None:
    """Add plans, summaries, and an entry each that is pinned, edited and deleted."""
    for kind in ("plan", "summary"):
        for ago, content in text[kind]:
            calendar.put(home, OWNER, kind, now.date() - timedelta(ago), content)

    def write(ago: int, name: str) -> int:
        at = (now - timedelta(ago)).replace(hour=19, minute=25)
        return _write(home, life.Draft(at, text[name]["tags"], text[name]["text"]))

    entries.pin(home, OWNER, write(300, "pinned"), pinned=True, foundational=True)
    entries.update(
        life.at(home, now - timedelta(1)), OWNER, write(3, "edited"), content=text["edited"]["later"].strip()
    )
    entries.trash(home, OWNER, write(6, "deleted"))


def _write(home: Home, draft: life.Draft) -> int:
    then, readers = life.at(home, draft.at), asdict(draft.audience)
    return entries.write(then, OWNER, draft.text.strip(), tags=draft.tags, source=life.SOURCE, **readers).id


def _attach(home: Home, tag: str, name: str, picture: bytes) -> None:
    """Attach a picture to the latest entry with this tag."""
    (entry,) = listing.page(home, OWNER, listing.Selection(tags=tag), 1).entries
    with attachments.in_use(home):
        kept = attachments.keep(home, BytesIO(picture))
        with home.db.write() as conn:
            attachments.add(conn, entry.id, name, *kept)
