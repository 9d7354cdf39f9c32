"""An invented year of diary and health, ending today."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime, timedelta
from io import BytesIO
from pathlib import Path
from random import Random
from typing import Any

from diary.access import scopes, secrets
from diary.access.caller import OWNER
from diary.clock import Clock, system_clock
from diary.errors import BadInput
from diary.health import backfill, measurements
from diary.health.migraine import forecast
from diary.home import Home
from diary.journal import attachments, calendar, entries, listing
from diary.startup import open_home
from diary.web.demo import agents, life, pictures, writing

SEED = 46
# Just enough for the track record to pass judgement.
FORECASTS = forecast.ENOUGH_SCORED + 2


def open_filled(folder: Path, clock: Clock = system_clock) -> Home:
    """Makes a home in `folder`, which must be new or empty. The same day always gives the same year."""
    if folder.exists() and any(folder.iterdir()):
        raise BadInput(f"{folder} is not empty. The demo is never mixed into a diary.")
    home = open_home(folder, clock)
    secrets.renew(home.config_file, home.db, secrets.KEYS)
    scopes.add(home.config_file, home.db, writing.SCOPE)
    now, chance, text = home.now(), Random(SEED), writing.words()
    days = life.days(now.date(), chance)
    lived = [day for day in days if day.ago >= 0]
    backfill.add(home, OWNER, list(life.logged(lived, now, chance)))
    measurements.save(home, OWNER, [life.measured(day, now.tzinfo, chance) for day in days])
    written = [*writing.earlier_years(now, text), *writing.entries(lived, now, text, chance)]
    for draft in sorted(written, key=lambda draft: draft.at):
        _write(home, draft)
    _keepsakes(home, now, text)
    _attach(home, "river", "The heron at the weir.png", pictures.river())
    _attach(home, "pottery", "The bowl.png", pictures.bowl())
    agents.work(home, now, text)
    return home


@contextmanager
def forecasting(home: Home) -> Iterator[list[Future[forecast.Outlook]]]:
    """Issues the past month's forecasts in the background. They cost as much as the rest, and one page needs them."""
    now, pool = home.now(), ThreadPoolExecutor(1)
    try:
        days = (writing.at(home, now - timedelta(ago)) for ago in range(FORECASTS, -1, -1))
        yield [pool.submit(forecast.issue, then, OWNER) for then in days]
    finally:
        pool.shutdown(cancel_futures=True)


def _keepsakes(home: Home, now: datetime, text: dict[str, Any]) -> None:
    """Plans, summaries, and an entry each that is pinned, edited and deleted."""
    for kind in ("plan", "summary"):
        for ago, content in text[kind]:
            calendar.put(home, OWNER, kind, now.date() - timedelta(ago), content)

    def write(ago: int, name: str) -> int:
        at = (now - timedelta(ago)).replace(hour=19, minute=25)
        return _write(home, writing.Draft(at, text[name]["tags"], text[name]["text"]))

    entries.pin(home, OWNER, write(300, "pinned"), pinned=True, foundational=True)
    entries.update(
        writing.at(home, now - timedelta(1)), OWNER, write(3, "edited"), content=text["edited"]["later"].strip()
    )
    entries.trash(home, OWNER, write(6, "deleted"))


def _write(home: Home, draft: writing.Draft) -> int:
    then, readers = writing.at(home, draft.at), asdict(draft.audience)
    return entries.write(then, OWNER, draft.text.strip(), tags=draft.tags, source=life.SOURCE, **readers).id


def _attach(home: Home, tag: str, name: str, picture: bytes) -> None:
    """To the latest entry with this tag."""
    (entry,) = listing.page(home, OWNER, listing.Selection(tags=tag), 1).entries
    with attachments.in_use(home):
        kept = attachments.keep(home, BytesIO(picture))
        with home.db.write() as conn:
            attachments.add(conn, entry.id, name, *kept)
