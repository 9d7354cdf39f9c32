"""What a syncing machine and its server say to each other, and how each takes in the other's part.

A sync key acts as the owner here and nowhere else, so what these functions give out and change is all that it can:
it reads period, migraine and medicine logs, and writes those and measured values.
"""

import re
from dataclasses import asdict, replace
from typing import Annotated, Self, get_args

from pydantic import Field, JsonValue, ValidationError, model_validator
from sqlalchemy import update

from diary import limits
from diary.access.caller import Caller
from diary.errors import BadInput
from diary.health import logs, measurements, metrics, summary
from diary.health.days import reached_by
from diary.health.logs import Log
from diary.health.migraine import forecast
from diary.health.sync import status
from diary.health.values import BEFORE_ALL, DayValues
from diary.home import Home
from diary.kinds.lines import Day, Moment, Name, Wire
from diary.store import database
from diary.store.tables import health_logs

PATH = "/api/v1/health/sync"
SHARED_KINDS = get_args(logs.SharedKind)
# In headers, which a version that does not know them passes over.
POSITION_HEADER, RECEIVED_HEADER = "Recall-Position", "Recall-Received"
_POSITION = re.compile(r"(?P<sender>[0-9a-f]{32}):(?P<sequence>[0-9]{1,18})")

Line = Annotated[str, Field(max_length=2_000, pattern=r"^[^\p{C}\p{Zl}\p{Zp}]*$")]
Number = Annotated[float, Field(gt=-metrics.LARGEST_VALUE, lt=metrics.LARGEST_VALUE)]


class WireDay(Wire):
    day: Day
    source: Name
    values: dict[Name, Number | None] = Field(default={})
    details: dict[Name, JsonValue] = Field(default={})

    @model_validator(mode="after")
    def _measured(self) -> Self:
        if self.source == "owner":
            raise ValueError("a machine cannot write the owner's own values")
        return self


class WireLog(Wire):
    uid: Name
    kind: logs.SharedKind
    day: Day
    saved_at: Moment
    until: Day | None = None
    time: Annotated[str, Field(pattern=r"^\d\d:\d\d$")] | None = None
    attack: Name | None = None
    value: Number | None = None
    scale: Annotated[int, Field(ge=1, le=100)] | None = None
    medication: str | None = None
    notes: str | None = None
    source: Name = "owner"
    removed_at: Moment | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.until and abs((self.until - self.day).days) >= logs.LONGEST_DAYS:
            raise ValueError(f"a log spans at most {logs.LONGEST_DAYS} days")
        if self.until and self.until < self.day and self.kind != "addition":
            raise ValueError("a log cannot end before it starts")
        if (self.kind in ("addition", "dose_correction")) != bool(self.attack):
            raise ValueError("an addition names its attack, a dose correction its log, and no other log does")
        return self


class WireStatus(Wire):
    service: Name
    tried_at: Moment
    synced_at: Moment | None = None
    problem: Line | None = None
    warning: Line | None = None


class Parcel(Wire):
    days: list[WireDay] = Field(default=[])
    logs: list[WireLog] = Field(default=[])
    syncs: list[WireStatus] = Field(default=[])


def unpack(body: bytes) -> Parcel:
    try:
        return Parcel.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(part)[:50] for part in problem["loc"]) or "body"
        raise BadInput(f"Nothing was stored. {place}: {problem['msg']}.") from None


def shared_logs(home: Home, caller: Caller) -> list[WireLog]:
    """Return the logs to exchange. Removed ones go without their words, so that the other side removes them too."""
    caller.require_privilege("sync health data")
    with home.db.read() as conn:
        found = logs.where(conn, health_logs.c.kind.in_(SHARED_KINDS))
    bare = (replace(log, medication=None, notes=None) if log.removed_at else log for log in found)
    return [WireLog.model_validate(asdict(log), extra="ignore") for log in bare]


def received(home: Home, caller: Caller, position: str) -> int:
    """Return up to which of its changes a sender's values are on this server. A restore sets that back with them."""
    caller.require_privilege("sync health data")
    asked = _POSITION.fullmatch(position)
    with home.db.read() as conn:
        return int((asked and database.get(conn, f"health_received:{asked['sender']}")) or BEFORE_ALL)


def receive(home: Home, caller: Caller, body: bytes, reached: str = "") -> int:
    """Store a parcel on the server, and return how many days and logs were new or changed."""
    caller.require_privilege("sync health data")
    parcel = unpack(body)
    for text in (text for log in parcel.logs for text in (log.notes, log.medication) if text and text.strip()):
        # As for an import, whose logs are synced too, and may say more than a typed one.
        limits.check_text(text, "note")
    changed = merge(home, caller, parcel.logs)
    changed += len(measurements.save(home, caller, [DayValues(**dict(day)) for day in parcel.days]))
    with home.db.write() as conn:
        for sync in parcel.syncs:
            status.take_report(conn, status.Status(**dict(sync)), home.clock())
        if position := _POSITION.fullmatch(reached):
            database.put(conn, f"health_received:{position['sender']}", position["sequence"])
    forecast.issue(home, caller)
    return changed


def merge(home: Home, caller: Caller, theirs: list[WireLog]) -> int:
    """Store the union of both logs. A removal on either side holds, and nothing else about a known row changes."""
    caller.require_privilege("sync health data")
    today, changed = home.now().date(), list[Log]()
    with home.db.write() as conn:
        ours = {log.uid: log for log in logs.where(conn)}
        touched = reached_by(conn, [ours[log.uid] for log in theirs if log.uid in ours and log.removed_at])
        for log in theirs:
            known = ours.get(log.uid)
            if known is None:
                ours[log.uid] = logs.add(conn, Log(**dict(log)))
            elif log.removed_at and not known.removed_at and known.kind in SHARED_KINDS:
                conn.execute(update(health_logs).where(health_logs.c.id == known.id).values(removed_at=log.removed_at))
            else:
                continue
            changed.append(ours[log.uid])
        summary.refresh(conn, touched | reached_by(conn, changed), today)
    return len(changed)
