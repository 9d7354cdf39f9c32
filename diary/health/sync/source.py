"""What a source of measured days is: a service that Recall asks, or a phone app that posts to it."""

from collections.abc import Callable
from dataclasses import dataclass

from diary.access.caller import Caller
from diary.health.sync.status import Outcome
from diary.home import Home
from integrations.phones.delivery import App


@dataclass(frozen=True)
class Service:
    name: str
    is_set_up: Callable[[Home, Caller], bool]
    sync: Callable[[Home, Caller], Outcome]
    """Stores what is new with `measurements.save`, and how it went with `status.record`."""


Source = Service | App
