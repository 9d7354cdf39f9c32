"""The activity log as the owner reads it: in order of time, by client, and by agent session."""

from dataclasses import dataclass, fields
from datetime import date, datetime, time
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, case, func, or_, select

from diary import limits
from diary.access.activity import RANGE, flush, in_range, session_key
from diary.access.caller import Caller, Level
from diary.home import Home
from diary.overview import route_words
from diary.store import activity_writer
from diary.store.tables import activity

_LOG = activity.c


@dataclass(frozen=True)
class Filter:
    client: str | None = None
    """`key 3`, `stdio` and the like, or the name of a key or an OAuth client."""
    session: str | None = None
    """An agent session's id, or its start."""
    door: str | None = None
    outcome: str | None = None
    item: str | None = None
    """What was read or changed, such as `entry:42` or `day:2026-03-05`."""
    since: date | None = None
    until: date | None = None
    changes_only: bool = False
    of_agents: bool = False
    """Only hooks, calls to the coding memory, and whatever an agent session did."""


@dataclass(frozen=True)
class Event:
    id: int
    at: datetime
    door: str
    client: str
    client_name: str | None
    level: str | None
    scope: str | None
    session: str | None
    name: str
    action: str | None
    outcome: str
    times: int
    read: tuple[str, ...]
    changed: tuple[str, ...]
    more: bool

    @property
    def who(self) -> str:
        return _who(self.client, self.client_name)

    @property
    def what(self) -> str:
        return route_words.of_call(self.name, self.action)


@dataclass(frozen=True)
class Group:
    key: str
    """The `Filter.client` or `Filter.session` that lists it."""
    who: str
    first: datetime
    last: datetime
    calls: int
    changes: int
    refusals: int


EVERYTHING = Filter()


def timeline(
    home: Home, caller: Caller, wanted: Filter = EVERYTHING, limit: int = 50, before: int | None = None
) -> list[Event]:
    """The matching events, newest first. `before` is the id of the last event of the previous page."""
    chosen = _chosen(home, caller, wanted, limit)
    if before is not None:
        at = select(_LOG.at).where(_LOG.id == before).correlate(None).scalar_subquery()
        chosen &= (_LOG.at <= at) & ((_LOG.at < at) | (_LOG.id < before))
    with home.db.read() as conn:
        rows = conn.execute(select(activity).where(chosen).order_by(_LOG.at.desc(), _LOG.id.desc()).limit(limit))
        return [_event(row) for row in rows]


def clients(home: Home, caller: Caller, wanted: Filter = EVERYTHING, limit: int = limits.RESULTS) -> list[Group]:
    return _groups(home, _LOG.client, _chosen(home, caller, wanted, limit), limit)


def sessions(home: Home, caller: Caller, wanted: Filter = EVERYTHING, limit: int = 50) -> list[Group]:
    return _groups(home, _LOG.session, _chosen(home, caller, wanted, limit), limit)


def last_by_scope(home: Home, caller: Caller) -> dict[str | None, datetime]:
    """When each scope last called, as far back as the log goes. The coding level is under None."""
    caller.require_privilege("see the activity log")
    flush()
    lesser = _LOG.level != Level.PRIVILEGED.value
    query = select(_LOG.scope, func.max(_LOG.at)).where(lesser).group_by(_LOG.scope)
    with home.db.read() as conn:
        return {scope: at for scope, at in conn.execute(query)}


def _chosen(home: Home, caller: Caller, wanted: Filter, limit: int) -> ColumnElement[bool]:
    caller.require_privilege("see the activity log")
    limits.check_page(limit, 0)
    for label in ("client", "session", "door", "outcome", "item"):
        limits.check_label(getattr(wanted, label) or "", label)
    flush()
    now = home.now()
    conditions = [_LOG.at >= now - activity_writer.KEPT]
    if wanted.client:
        conditions.append(or_(_LOG.client == wanted.client, _LOG.client_name == wanted.client))
    if wanted.session:
        begun = _LOG.session.startswith(wanted.session, autoescape=True)
        conditions.append(or_(_LOG.session == session_key(wanted.session), begun))
    conditions += [_LOG[name] == value for name in ("door", "outcome") if (value := getattr(wanted, name))]
    if wanted.item:
        items = _LOG.changed if wanted.changes_only else _LOG.changed + " " + _LOG.read
        with home.db.read() as conn:
            bulk = conn.execute(select(_LOG.id, items).where(func.instr(items, RANGE) > 0)).all()
        ranged = [row_id for row_id, listed in bulk if any(in_range(wanted.item, each) for each in listed.split())]
        conditions.append(or_(func.instr(" " + items + " ", f" {wanted.item} ") > 0, _LOG.id.in_(ranged)))
    if wanted.changes_only:
        conditions.append(_LOG.changed != "")
    if wanted.of_agents:
        to_memory = and_(_LOG.door != "web", _LOG.name.contains("memory"))
        conditions.append(or_(_LOG.session.is_not(None), _LOG.door == "hook", to_memory))
    for day, edge, compare in ((wanted.since, time.min, _LOG.at.__ge__), (wanted.until, time.max, _LOG.at.__le__)):
        if day:
            # The calendar's first and last days have no time in UTC.
            usable = min(max(day, date(2, 1, 1)), date(9998, 1, 1))
            conditions.append(compare(datetime.combine(usable, edge, now.tzinfo)))
    return and_(*conditions)


def _groups(home: Home, key: ColumnElement[str], chosen: ColumnElement[bool], limit: int) -> list[Group]:
    query = select(
        key,
        func.max(_LOG.client),
        func.max(_LOG.client_name),
        func.min(_LOG.at),
        func.max(_LOG.at),
        func.sum(_LOG.times),
        func.sum(case((_LOG.changed != "", 1), else_=0)),
        func.sum(case((_LOG.outcome == "refused", _LOG.times), else_=0)),
    )
    query = query.where(chosen, key.is_not(None)).group_by(key).order_by(func.max(_LOG.at).desc(), key).limit(limit)
    with home.db.read() as conn:
        return [Group(found, _who(client, name), *rest) for found, client, name, *rest in conn.execute(query)]


def _event(row: Row[*tuple[Any, ...]]) -> Event:
    values: dict[str, Any] = {column.name: getattr(row, column.name) for column in fields(Event)}
    values.update(read=tuple(row.read.split()), changed=tuple(row.changed.split()))
    return Event(**values)


def _who(client: str, name: str | None) -> str:
    return f"{name} ({client})" if name else client
