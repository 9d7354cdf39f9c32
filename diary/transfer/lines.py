"""The lines of Recall's own export, as both its writer and its reader know them. docs/export.md describes them."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator

from diary.access import scopes
from diary.errors import BadInput
from diary.health.exchange import Day, Moment, Name, Number, Wire, WireDay, WireLog
from diary.health.logs import Kind

FILE = "recall.jsonl"
FILES = "attachments"
HEADER = {"type": "recall-export", "version": 1}


def _local(value: object) -> datetime:
    """With the writer's own offset, even if that is zero, or an old zone's with seconds in it."""
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    if moment.tzinfo is None:
        raise ValueError("it needs an offset, such as +01:00")
    try:
        moment.astimezone()
    except (OverflowError, OSError):
        raise ValueError("it is out of range") from None
    return moment


def _scope(name: str) -> str:
    if name in ("", scopes.ALL_SCOPES):
        raise BadInput("That cannot name a scope.")
    return name


Local = Annotated[datetime, PlainValidator(_local), PlainSerializer(datetime.isoformat)]
# A line break or a lone half of a surrogate pair fails the pattern.
Scope = Annotated[str, Field(pattern=r"^[^\n]+$"), AfterValidator(_scope)]
Text = Annotated[str, Field(max_length=10**7)]


class Version(Wire):
    date: Local
    content: Text
    tags: list[Text]
    scope: Scope | None
    restricted: bool
    saved_at: Local


class File(Wire):
    name: Text
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Entry(Version):
    id: int
    pinned: Literal["hot", "warm", "cold"] | None = None
    foundational: bool = False
    trashed_at: Local | None = None
    conversation_id: Text | None = None
    source: Text | None = None
    attachments: tuple[File, ...] = ()


class Revision(Version):
    entry: int


class Note(Wire):
    day: date
    kind: Name
    text: Text
    scope: Scope | None
    restricted: bool
    saved_at: Local
    replaced_at: Local | None = None


class Measured(WireDay):
    pass


class Log(WireLog):
    kind: Kind  # type: ignore[assignment]
    metric: Name | None = None


class Forecast(Wire):
    issued_on: Day
    issued_at: Moment
    day: Day
    level: Name
    probability: Number
    base_rate: Number
    reasons: list[Text]


class Delivery(Wire):
    order_id: Text | None
    day: Day
    starts: Moment
    text: Text
    saved_at: Moment


MODELS: dict[str, type[Wire]] = {
    model.__name__.lower(): model for model in (Entry, Revision, Note, Measured, Log, Forecast, Delivery)
}
