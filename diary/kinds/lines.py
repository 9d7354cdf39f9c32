"""The lines of Recall's own export, and the types of their fields. docs/export.md describes them."""

from datetime import UTC, date, datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PlainValidator,
    create_model,
)
from sqlalchemy import JSON, Column, Table

from diary import limits
from diary.access.caller import ALL_SCOPES
from diary.store.tables import Instant

FILE = "recall.jsonl"
FILES = "attachments"
HEADER = {"type": "recall-export", "version": 1}


def _local(value: object) -> datetime:
    """Parse a moment, keeping the writer's offset even if that is zero, or an old zone's with seconds in it."""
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
Name = Annotated[str, Field(min_length=1, max_length=limits.LABEL_CHARS, pattern=r"^[^\p{C}\p{Zl}\p{Zp}]+$")]
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2999, 12, 31))]
Moment = Annotated[AwareDatetime, Field(ge=datetime(1900, 1, 1, tzinfo=UTC), le=datetime(2999, 12, 31, tzinfo=UTC))]

Line = dict[str, Any]
"""As JSON, with its `type`."""

_FIELDS = {str: Text, date: Day, int: Annotated[int, Field(ge=-(2**63), lt=2**63)], bool: bool, float: float}


class Wire(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def model_of(table: Table) -> type[Wire]:
    """Build the model of a line that has a field for each of the table's columns but `id`."""
    fields: dict[str, Any] = {each.name: _field(each) | None if each.nullable else _field(each) for each in table.c}
    del fields["id"]
    return create_model(table.name, __base__=Wire, **fields)


def _field(column: Column[Any]) -> Any:
    if isinstance(column.type, Instant | JSON):
        return Moment if isinstance(column.type, Instant) else JsonValue
    return Scope if column.name == "scope" else _FIELDS[column.type.python_type]
