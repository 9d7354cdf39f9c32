"""Errors meant for people. Each message names the cause and the next step; doors show it as it is."""

import errno
from collections.abc import Collection, Iterable
from difflib import get_close_matches


class RecallError(Exception):
    pass


class BadInput(RecallError):
    pass


class NotFound(RecallError):
    """There is no such thing, or the caller may not see it. Both have the same words."""


class Refused(RecallError):
    """The caller's level does not allow this."""


class WrongSecret(Refused):
    """A secret was wrong. The door holds its answer back for `delay` seconds, without occupying a thread."""

    def __init__(self, message: str, delay: float) -> None:
        super().__init__(message)
        self.delay = delay


class Cancelled(RecallError):
    pass


class ConfigError(RecallError):
    pass


class StoreError(RecallError):
    pass


class Elsewhere(Refused, StoreError):
    """The diary is on a server, so the local database takes no writing."""


class Unwritable(StoreError):
    """The disk is full, read-only or failing."""


class Damaged(StoreError):
    def __init__(self, database: object, fault: object) -> None:
        super().__init__(
            f"{database} is damaged ({fault}). `recall repair` saves all that can be read, and takes the rest from "
            "the newest backup; `recall restore` goes back to a backup."
        )
        self.fault = str(fault)


class IndexLost(StoreError):
    def __init__(self) -> None:
        super().__init__(
            "The search index is missing or damaged. No entry depends on it: `recall reindex --rebuild` makes it anew."
        )


class ModelError(RecallError):
    pass


FREE_SPACE = "The disk is full. Free some space and try again"
MAKE_WRITABLE = "It or its folder is read-only. Make them writable and try again"
_REMEDIES = {
    errno.ENOSPC: FREE_SPACE,
    errno.EDQUOT: FREE_SPACE,
    errno.EFBIG: "Raise the limit on a file's size, or use another disk",
    errno.EROFS: MAKE_WRITABLE,
    errno.EACCES: "Check that you may read and write it and its folder",
}


def of_system(error: OSError) -> str:
    """Word an error of the operating system, with the next step if there is a usual one."""
    cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    return f"{cause}. {_REMEDIES[error.errno]}." if error.errno in _REMEDIES else f"{cause}."


def quoted(value: object) -> str:
    """Quote someone's input for a message: on one line, and short."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Suggest the nearest known word, in a sentence with a leading space. It is empty if none is near."""
    by_lower = {name.lower(): name for name in known}
    nearest = get_close_matches(word[:100].lower(), by_lower, n=1, cutoff=cutoff)
    return f" Did you mean '{by_lower[nearest[0]]}'?" if nearest else ""


def require_one_of(asked: str, known: Collection[str], noun: str) -> None:
    if asked not in known:
        raise BadInput(f"There is no {noun} {quoted(asked)}.{did_you_mean(asked, known)} Use {', '.join(known)}.")
