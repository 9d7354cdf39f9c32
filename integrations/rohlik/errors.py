"""How a request to the shop fails. Each message is meant for the owner."""


class ShopError(Exception):
    pass


class TurnedAway(ShopError):
    """The shop did not act on the request: no login, too many requests, or Cloudflare."""


class Rejected(ShopError):
    """The shop understood the request and said no."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"The shop refused this (status {status}){f': {reason}' if reason else ''}.")
        self.status = status


class NoAnswer(ShopError):
    """Silence, a server error or a reply that makes no sense. The shop may have acted all the same."""
