"""Whether the database file is sound, asked before anything opens it for writing."""

from diary.config import ConfigFile
from diary.errors import Damaged
from diary.store import salvaging, sqlite3

SQLITE_VERSION = sqlite3.sqlite_version


def require_sound(config_file: ConfigFile) -> None:
    """It reads every page, and changes none."""
    path = config_file.resolve(config_file.current().database_path)
    if fault := salvaging.fault(path):
        raise Damaged(path, fault)
