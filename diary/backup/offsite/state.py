"""What a home remembers of its encrypted copies. It is not in the database, which a restore takes back in time."""

import json
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from diary.config import ConfigFile
from diary.files import replace_text

FILE, NOTIFIED = "offsite.json", "offsite.notified"
OVERDUE = timedelta(days=3)
RECIPIENTS = "offsite_recipients"
"""The setting that lists the public keys of a diary's folders. It travels with the diary, in any backup."""


@dataclass(frozen=True)
class State:
    folder: Path
    recipient: str
    """The public key. It is kept out of the folder, so that nobody there can forge a copy or test a guess at a name."""
    key_sha256: str
    """Of the folder's key file, which tells that the folder is mounted and that its copies can be opened."""
    newest: str = ""
    """The newest copy that this home wrote or accepted. A later one is another machine's."""
    size: int = 0
    entries: int = 0
    """How many that copy has, if known."""
    machine: str = ""
    """A random name for this home."""
    copied_at: datetime | None = None
    """When the last good copy was made."""
    problem: str | None = None
    unused_since: dict[str, int] = field(default_factory=dict)
    """For each attachment that has left the diary, the number of the first copy without it."""

    def is_due(self, now: datetime) -> bool:
        """Whether the last try failed, or this UTC day has no copy."""
        return bool(self.problem) or not self.copied_at or self.copied_at.date() != now.astimezone(UTC).date()

    def is_overdue(self, now: datetime) -> bool:
        return not self.copied_at or now - self.copied_at > OVERDUE


def load(config_file: ConfigFile) -> State | None:
    """Read the state, or return None if no folder is set up. One that cannot be read has only a `problem`."""
    path = config_file.folder / FILE
    try:
        found = State(**json.loads(path.read_bytes()))
        copied_at = found.copied_at and datetime.fromisoformat(str(found.copied_at))
        return replace(found, folder=Path(found.folder), copied_at=copied_at)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError):
        return State(path, "", "", problem=f"{path} cannot be read. Run `recall backup setup FOLDER` again.")


def save(config_file: ConfigFile, state: State) -> State:
    replace_text(config_file.folder / FILE, json.dumps(asdict(state), indent=2, default=str) + "\n")
    return state


def files(config_file: ConfigFile) -> list[Path]:
    return [config_file.folder / name for name in (FILE, NOTIFIED)]
