"""Errors meant for people. Each message names the cause and the next step; doors show it as it is."""

from collections.abc import Iterable
from difflib import get_close_matches


class RecallError(Exception):
    pass


class BadInput(RecallError):
    pass


class NotFound(RecallError):
    """Also raised for what the caller may not see, with the same words."""


class Refused(RecallError):
    """The caller's level does not allow this."""


class WrongSecret(Refused):
    """The door holds its answer back for `delay` seconds, without occupying a thread that others need."""

    def __init__(self, message: str, delay: float) -> None:
        super().__init__(message)
        self.delay = delay


class ConfigError(RecallError):
    pass


class StoreError(RecallError):
    pass


class Elsewhere(Refused, StoreError):
    """The diary is on a server, so the local database takes no writing."""


class IndexLost(StoreError):
    def __init__(self) -> None:
        super().__init__(
            "The search index is missing or damaged. No entry depends on it: `recall reindex --rebuild` makes it anew."
        )


class ModelError(RecallError):
    pass


def quoted(value: object) -> str:
    """Someone's input as it appears in a message: on one line, and short."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence naming the nearest known word, with a leading space; empty if none is near."""
    by_lower = {name.lower(): name for name in known}
    nearest = get_close_matches(word[:100].lower(), by_lower, n=1, cutoff=cutoff)
    return f" Did you mean '{by_lower[nearest[0]]}'?" if nearest else ""
