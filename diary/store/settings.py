"""Single facts that the database remembers."""

from sqlalchemy import Connection, bindparam, delete, select
from sqlalchemy.dialects.sqlite import insert

from diary.store.tables import settings

_GET = select(settings.c.value).where(settings.c.key == bindparam("key"))


def get(conn: Connection, key: str) -> str | None:
    value: str | None = conn.scalar(_GET, {"key": key})
    return value


def put(conn: Connection, key: str, value: str | None) -> None:
    if value is None:
        conn.execute(delete(settings).where(settings.c.key == key))
    else:
        conn.execute(insert(settings).prefix_with("OR REPLACE").values(key=key, value=value))
