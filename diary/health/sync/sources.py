"""The list of sources, how each one stands, and retiring one."""

from dataclasses import dataclass

from diary.access.caller import Caller
from diary.errors import NotFound, quoted
from diary.health.sync import fitbit, status, weather
from diary.health.sync.source import Service, Source
from diary.home import Home
from integrations.phones import auto_export, hc_webhook
from integrations.phones.delivery import App

SOURCES: list[Source] = [fitbit.SERVICE, weather.SERVICE, auto_export.APP, hc_webhook.APP]


@dataclass(frozen=True)
class State:
    source: Source
    in_use: bool
    retired: bool
    status: status.Status | None
    words: str


def apps() -> list[App]:
    return [source for source in SOURCES if isinstance(source, App)]


def services() -> list[Service]:
    return [source for source in SOURCES if isinstance(source, Service)]


def states(home: Home, caller: Caller) -> list[State]:
    """Tells how every source stands."""
    caller.require_privilege("see health")
    with home.db.read() as conn:
        known = {each.service: each for each in status.load(conn, pushed=True)}
    found = []
    for source in SOURCES:
        last, retired = known.get(source.name), status.is_retired(home, source.name)
        set_up = isinstance(source, Service) and not retired and source.is_set_up(home, caller)
        unused = "is retired" if retired else "is set up, but has never run" if set_up else "is not set up"
        words = last.described(home.clock()) if last else f"{source.name} {unused}."
        found.append(State(source, bool(last) or set_up, retired, last, words))
    return found


def retire(home: Home, caller: Caller, name: str) -> Source:
    """Stops fetching from a source and warning of it. Its days stay, and its next sync or push brings it back."""
    caller.require_privilege("retire a source")
    for source in SOURCES:
        if source.name.casefold() == name.strip().casefold():
            status.retire(home, source.name)
            return source
    raise NotFound(f"No source is named {quoted(name)}. There are {', '.join(source.name for source in SOURCES)}.")
