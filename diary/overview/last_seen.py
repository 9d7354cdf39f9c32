"""When the coding level and each scope last called, as far back as the activity log goes."""

from datetime import datetime

from sqlalchemy import func, select

from diary.access.activity import flush
from diary.access.caller import Caller, Level
from diary.home import Home
from diary.store.activity_tables import activity


def by_scope(home: Home, caller: Caller) -> dict[str | None, datetime]:
    """The coding level is under None."""
    caller.require_privilege("see the activity log")
    flush()
    lesser = activity.c.level != Level.PRIVILEGED.value
    query = select(activity.c.scope, func.max(activity.c.at)).where(lesser).group_by(activity.c.scope)
    with home.db.read() as conn:
        return {scope: at for scope, at in conn.execute(query)}
