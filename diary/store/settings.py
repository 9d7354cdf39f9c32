"""Single facts that the database remembers."""

from sqlalchemy import Connection, delete, insert

from diary.store.database import Database, driver
from diary.store.tables import settings

_GET = "SELECT value FROM settings WHERE key = :key"


def get(source: Connection | Database, key: str) -> str | None:
    value: str | None
    if isinstance(source, Database):
        value = source.peek(_GET, {"key": key})
    else:
        (value,) = driver(source).execute(_GET, {"key": key}).fetchone() or (None,)
    return value


def put(conn: Connection, key: str, value: str | None) -> None:
    if value is None:
        conn.execute(delete(settings).where(settings.c.key == key))
    else:
        conn.execute(insert(settings).prefix_with("OR REPLACE").values(key=key, value=value))
