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
from diary.health import measurements
from diary.health.migraine import forecast
from diary.home import Home
from diary.journal import attaching, calendar, entries, listing
from diary.journal.uploads import Upload
from diary.startup import open_home
from diary.web.demo import agenda, agents, life, people, pictures

SEED = 46
# Just enough for the track record to pass judgement.
FORECASTS = forecast.ENOUGH_SCORED + 2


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
    _attach(home, "river", {"The heron at the weir": pictures.river()})
    _attach(home, "pottery", {"It leans a little": pictures.bowl()})
    dawn, dusk = pictures.sea("c9d6df", "f6d9b8", "7d9fa8", 250), pictures.sea("5b5478", "f0a070", "45506b", 350)
    _attach(home, "travel", {"The way there": dawn, "The north light": pictures.lighthouse(), "Last evening": dusk})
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


def _attach(home: Home, tag: str, by_caption: dict[str, bytes]) -> None:
    """Attach pictures to the latest entry with this tag, a minute after it was written."""
    (entry,) = listing.page(home, OWNER, listing.Selection(tags=tag), 1).entries
    files = [Upload(f"{tag}.jpg", BytesIO(picture), caption) for caption, picture in by_caption.items()]
    attaching.add(life.at(home, entry.saved_at + timedelta(minutes=1)), OWNER, entry.id, files)
