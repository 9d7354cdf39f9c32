"""The lines of Recall's own export, as both its writer and its reader know them. docs/export.md describes them."""

from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from diary.access.caller import ALL_SCOPES
from diary.health.logs import Kind
from diary.health.migraine.triggers import Level
from diary.health.sync.exchange import Day, Moment, Name, Number, Wire, WireDay, WireLog

FILE = "recall.jsonl"
FILES = "attachments"
HEADER = {"type": "recall-export", "version": 1}


def _local(value: object) -> datetime:
    """With the writer's own offset, even if that is zero, or an old zone's with seconds in it."""
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    if moment.tzinfo is None:
        raise ValueError("it needs an offset, such as +01:00")
    try:
        moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("it is out of range") from None
    return moment


def _in_any_zone(moment: datetime) -> datetime:
    if not 1 < moment.year < 9999:
        raise ValueError("it is out of range")
    return moment


def _scope(name: str) -> str:
    if name in ("", ALL_SCOPES):
        raise ValueError("it cannot name a scope")
    return name


Local = Annotated[datetime, PlainValidator(_local)]
# When something was done. It is shown in the zone of whoever reads it.
Stamp = Annotated[Local, AfterValidator(_in_any_zone)]
# With any constraint, pydantic also refuses half of a surrogate pair, which SQLite cannot store.
Text = Annotated[str, Field(min_length=0)]
Scope = Annotated[Text, AfterValidator(_scope)]


class Version(Wire):
    date: Local
    content: Text
    tags: list[Text]
    scope: Scope | None
    restricted: bool
    saved_at: Stamp
    reopen: bool | None = None
    """It is restricted only because it was deleted or replaced. None in an export that did not restrict those."""


class File(Wire):
    name: Text
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Entry(Version):
    id: int
    pinned: Literal["hot", "warm", "cold"] | None = None
    foundational: bool = False
    trashed_at: Stamp | None = None
    conversation_id: Text | None = None
    source: Text | None = None
    by_owner: bool | None = None
    withdrawn_revisions: Annotated[int, Field(ge=0, le=10**9)] = 0
    attachments: tuple[File, ...] = ()


class Revision(Version):
    entry: int


class Note(Wire):
    day: date
    kind: Name
    text: Text
    scope: Scope | None
    restricted: bool
    saved_at: Stamp
    replaced_at: Stamp | None = None
    by_guest: bool = False
    cleared: bool | None = None
    """None in an export that did not restrict what was replaced."""


class Measured(WireDay):
    pass


class Log(WireLog):
    kind: Kind  # type: ignore[assignment]
    metric: Text | None = None
    medication: Text | None = None
    notes: Text | None = None

    @model_validator(mode="after")
    def _has_figure(self) -> Self:
        if self.kind == "metric" and (not self.metric or self.value is None):
            raise ValueError("a metric's log needs metric and value")
        return self


class Forecast(Wire):
    issued_on: Day
    issued_at: Moment
    day: Day
    level: Level
    probability: Number
    base_rate: Number
    reasons: list[Text]


class Delivery(Wire):
    order_id: Text | None
    day: Day
    starts: Moment
    text: Text
    saved_at: Moment


class Memory(Wire):
    memory: dict[str, Any]
    """As `recall memory export` writes it."""


class Item(Wire):
    kind: Literal["conclusion", "correction"]
    status: Literal["unreviewed", "promoted", "rejected"]
    reviewed_at: Stamp | None = None
    memory_uid: Text | None = None
    text: Text


class Said(Wire):
    uid: Text
    session: Text
    family: Text
    restricted: Text | None
    """Why its agent session is."""
    at: Stamp
    day: date
    workspace: Text
    folder: Text
    branch: Text
    speaker: Literal["person", "agent", "subagent"]
    turn: Text
    tests: Literal["passed", "failed"] | None = None
    text: Text
    harvested: bool = True
    items: tuple[Item, ...] = ()


MODELS: dict[str, type[Wire]] = {
    model.__name__.lower(): model for model in (Entry, Revision, Note, Measured, Log, Forecast, Delivery, Memory, Said)
}
