"""One open home folder: what every feature needs, in one value."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from threading import Event
from typing import Self
from zoneinfo import ZoneInfo

from diary.access.caller import Caller
from diary.access.gate import Gate
from diary.clock import Clock, machine_zone, zone_named
from diary.config import Config, ConfigFile
from diary.errors import Unwritable, of_system
from diary.files import make_private, private_folder
from diary.search.service import Search
from diary.store import database, snapshots
from diary.store.database import Database
from diary.store.opening import open_database

_PRESENT_ZONE = """SELECT coalesce(
    (SELECT value FROM settings WHERE key = 'travel_zone'),
    :configured,
    (SELECT value FROM settings WHERE key = 'home_zone'))"""


@dataclass(frozen=True)
class Home:
    config_file: ConfigFile
    db: Database
    clock: Clock
    gate: Gate
    search: Search
    closing: Event = field(default_factory=Event)
    """Tells background work to end."""
    logouts: set[Callable[[], None]] = field(default_factory=set, compare=False)
    """A feature that logs in to an outside service adds the function that ends that login."""
    zone: tzinfo | None = None
    present: "Home | None" = None
    """For a home that is set back by `as_of`: the zone of that moment, and the home with the true time."""

    @classmethod
    def open(cls, folder: Path, clock: Clock, refill: Callable[[Self], object] = lambda _home: None) -> Self:
        """Open a home folder, and upgrade its database and config. `refill` rebuilds a lost keyword index."""
        config_file = ConfigFile(folder)
        config = config_file.current()
        config_file.prompt()  # an unreadable prompt file should stop the start, not a later call
        try:
            db = open_database(
                config_file.resolve(config.database_path),
                folder / snapshots.FOLDER,
                home_zone=lambda: config.timezone or machine_zone(),
                now=clock(),
                remote=lambda: remote.url if (remote := config_file.current().remote) else None,
            )
            private_folder(folder)
            make_private(config_file.path)
        except OSError as error:
            raise Unwritable(f"Cannot use {'' if error.filename else f'{folder}: '}{of_system(error)}") from None
        db.hold_in_place()
        config_file.upgrade()
        return cls.around(config_file, db, clock, refill)

    @classmethod
    def around(
        cls, config_file: ConfigFile, db: Database, clock: Clock, refill: Callable[[Self], object] = lambda _home: None
    ) -> Self:
        """Make a home of a database that is open."""
        gate = Gate(config_file, db, clock)
        gate.config()
        home: Self = cls(config_file, db, clock, gate, Search(config_file, db, lambda: refill(home)))
        return home

    @property
    def config(self) -> Config:
        return self.gate.config()

    def now(self) -> datetime:
        """Return the time where the owner is."""
        if self.zone:
            return self.clock().astimezone(self.zone)
        name = self.db.peek(_PRESENT_ZONE, {"configured": self.config.timezone or None})
        return self.clock().astimezone(zone_named(name or "UTC"))

    def as_of(self, moment: datetime) -> Self:
        """Return this home with its clock stopped at `moment`, for a write that was made then and arrives now."""
        return replace(self, clock=lambda: moment.astimezone(UTC), zone=moment.tzinfo, present=self)

    def home_zone(self) -> ZoneInfo:
        return zone_named(self.config.timezone or database.get(self.db, "home_zone") or "UTC")

    def travel(self, caller: Caller, zone: str) -> None:
        """Set the zone that new entries are dated in. Those already written keep their day and time."""
        caller.require_privilege("set the time zone")
        self.db.require_local()
        away = None if zone in ("home", self.home_zone().key) else zone_named(zone).key
        with self.db.write() as conn:
            database.put(conn, "travel_zone", away)

    def relay_health(self) -> None:
        """Let a process that only syncs write health here, if it pushes that to `syncServerUrl`."""
        if self.config.sync_server_url:
            self.db.allow_local_writes()
        self.db.require_local()

    def log_out(self) -> None:
        """End the logins to outside services."""
        for logout in list(self.logouts):
            logout()

    def close(self) -> None:
        self.closing.set()
        self.log_out()
        self.search.stop()
        self.db.close()
