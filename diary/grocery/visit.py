"""The only way to the shop, and so the place that decides who gets there."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from diary import addresses
from diary.access.caller import Caller
from diary.errors import ConfigError, RecallError, Refused
from diary.home import Home
from integrations.rohlik.errors import ShopError

if TYPE_CHECKING:
    from integrations.rohlik.shop import Shop


class GroceryError(RecallError):
    """The shop failed, or did not do what was asked."""


@contextmanager
def visit(home: Home, identify: Callable[[], Caller], ceiling: Caller | None) -> Iterator[Shop]:
    """`identify` is called only where a secret is needed. `ceiling` is the level of a bound API key."""
    config = home.config
    if ceiling and not ceiling.privileged:
        raise Refused("Only the owner can use the grocery tools, and this connection is held to a lower level.")
    if config.rohlik_access != "open" and home.gate.guarded(home.gate.config()):
        identify().require_privilege("use the grocery tools")
    if not (config.rohlik_username and config.rohlik_password):
        raise ConfigError("Set rohlikUsername and rohlikPassword in config.json to use the grocery tools.")
    addresses.require_tls(config.rohlik_base_url, "rohlikBaseUrl")
    # They load requests and the shapes of all replies, which a server that never shops starts without.
    from integrations.rohlik.login import SHARED
    from integrations.rohlik.wire import Credentials

    home.logouts.add(SHARED.close)
    try:
        yield SHARED.shop(
            Credentials(config.rohlik_base_url.rstrip("/"), config.rohlik_username, config.rohlik_password)
        )
    except ShopError as error:
        raise GroceryError(str(error)) from None
