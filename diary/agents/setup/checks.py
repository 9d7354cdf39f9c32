"""What `recall doctor` finds, and how a finding is mended."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from diary.errors import RecallError

State = Literal["ok", "fixed", "warn", "fail", "skip"]


@dataclass(frozen=True)
class Check:
    name: str
    state: State
    words: str
    mend: Callable[[], object] | None = None
    """Only what loses nothing and opens nothing that the owner had not opened."""


def examined(name: str, look: Callable[[], Check], *, fix: bool) -> Check:
    """A mended check is looked at again, so `fixed` is seen and not assumed."""
    try:
        found = look()
        if not (fix and found.mend):
            return found
        found.mend()
        after = look()
    except (RecallError, OSError) as error:
        return Check(name, "fail", f"{str(error).rstrip('.')}.")
    return replace(after, state="fixed") if after.state == "ok" else after
