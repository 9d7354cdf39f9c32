"""What a door asks to have remembered, as arguments or JSON, checked and masked before anything is stored."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import TypeVar
from uuid import uuid4

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StrictInt, ValidationError, model_validator

from diary import limits
from diary.access.caller import Audience
from diary.errors import BadInput, did_you_mean, quoted
from diary.journal import entry
from diary.memory import record
from diary.memory.capture import statements
from diary.memory.masking import mask
from diary.memory.record import ACTIVE, CANDIDATE, RULE_TYPES, Memory

Shape = TypeVar("Shape", bound="Payload")

TEXT_CHARS = 10_000
NAME_CHARS = 500
BATCH = 200
GLOBAL, EVERY = "global", "*"

_NOT_BLANK = re.compile(r"[^\s\ufeff]")
_LOGIN = re.compile(r"(?<=://)[^/]*@|^[^/\\:@]+:[^/\\]+@")
_IMPORTANCE = {"rule": 7, "preference": 6, "decision": 7, "gotcha": 6, "command": 6}


class Payload(BaseModel):
    """JSON from outside: a route's body, a line of an export, a case to evaluate."""

    # With a limit on their length, pydantic also refuses strings that are not valid Unicode.
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False, str_max_length=limits.TEXT_BYTES
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, data: object) -> object:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


@dataclass(frozen=True)
class Origin:
    """Through which door and where something was said, and the readers that were asked for."""

    source: str
    workspace: str | None = None
    session: str | None = None
    scope: str | None = None
    restricted: bool | None = None

    def __post_init__(self) -> None:
        checked_workspace(self.workspace)
        check_name(self.session, "session id")


class _Given(Payload):
    content: str = Field("", validation_alias=AliasChoices("content", "text"))
    type: str = ""
    tags: str | list[str] = ""
    importance: StrictInt | None = None
    evidence: str = ""


@dataclass(frozen=True)
class Draft:
    text: str
    type: str = ""
    """Empty for a rule if it reads like one, and else a note."""
    tags: str = ""
    importance: int | None = None
    evidence: str = ""
    confidence: float = 0.8
    inferred: bool = False
    everywhere: bool = False
    """Said of every workspace, in so many words."""
    key: str | None = None

    @classmethod
    def from_json(cls, value: object) -> "Draft":
        """Read a text, or an object with `content` and perhaps `type`, `tags`, `importance` and `evidence`."""
        if isinstance(value, str):
            return cls(value)
        given = checked(_Given, value, "A memory")
        tags = given.tags if isinstance(given.tags, str) else ", ".join(given.tags)
        return cls(given.content, given.type, tags, given.importance, given.evidence)

    def memory(self, audience: Audience, origin: Origin, now: datetime) -> Memory:
        text = checked_text(self.text)
        kind = record.type_named(self.type) if self.type else _type_of(text)
        destructive = is_destructive(text, kind, inferred=self.inferred)
        return Memory(
            id=0,
            uid=uuid4().hex,
            text=text,
            type=kind,
            status=CANDIDATE if self.inferred or destructive else ACTIVE,
            workspace=None if self.everywhere else origin.workspace,
            audience=audience,
            tags=checked_tags(self.tags),
            importance=_IMPORTANCE.get(kind, 5) if self.importance is None else checked_importance(self.importance),
            confidence=self.confidence,
            destructive=destructive,
            source=origin.source,
            key=self.key,
            created_at=now,
            saved_at=now,
            used_at=now,
        )


def checked(shape: type[Shape], value: object, what: str) -> Shape:
    """Validate a JSON value against a model. The error has the field and the cause, and never the value."""
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            raise BadInput(f"{what} has no field {quoted(field)}.{did_you_mean(field, shape.model_fields)}") from None
        cause = "Input should be a JSON object" if problem["type"] == "model_type" else problem["msg"]
        raise BadInput(f"{what}: {field}: {cause}." if field else f"{what}: {cause}.") from None


def items(text: str, what: str) -> Iterator[object]:
    """Yield the items of a JSON array, or of any JSON values one after another, as in JSON Lines."""
    decoder, at = json.JSONDecoder(), 0
    while start := _NOT_BLANK.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise BadInput(f"{what} is not valid JSON at {place}: {error.msg}. Nothing was done.") from None
        except (ValueError, RecursionError):
            raise BadInput(f"{what} is not valid JSON. Nothing was done.") from None
        yield from value if isinstance(value, list) else [value]


def from_items(values: Iterable[object]) -> list[Draft]:
    batch = []
    # One too many is enough for the batch to be refused.
    for number, value in enumerate(islice(values, BATCH + 1), 1):
        try:
            batch.append(Draft.from_json(value))
        except BadInput as error:
            raise in_batch(number, error) from None
    if not batch:
        raise BadInput("The batch is empty. Give a JSON array of texts or objects.")
    return batch


def in_batch(number: int, error: BadInput) -> BadInput:
    return BadInput(f"Item {number}: {error} None of the batch was saved.")


def is_destructive(text: str, kind: str, *, inferred: bool = False) -> bool:
    """Whether it orders something destructive. A note or a gotcha that someone chose to save only tells of it."""
    return (inferred or kind in (*RULE_TYPES, "requirement")) and statements.of(text).destructive


def checked_text(text: str, name: str = "memory") -> str:
    if len(text) > TEXT_CHARS:
        raise BadInput(f"The {name} is over the limit of {TEXT_CHARS:,} characters. Keep the point, or split it.")
    limits.check_text(text, name)
    return mask(text.strip())


def checked_remark(text: str, name: str) -> str:
    """Check and mask a text that may be blank."""
    return checked_text(text, name) if text.strip() else ""


def checked_tags(tags: str) -> str:
    return ", ".join(mask(tag) for tag in entry.split(entry.checked(tags)))


def checked_importance(importance: int) -> int:
    if not 1 <= importance <= 10:
        raise BadInput("importance must be from 1 to 10.")
    return importance


def checked_workspace(name: str | None) -> str | None:
    """Check that the name is one workspace, or None for the global memories."""
    check_name(name, "workspace")
    if name == EVERY:
        raise BadInput("workspace='*' is for reading. Name one workspace, or say 'global'.")
    return name


def without_login(workspace: str) -> str:
    """Remove the password or token from a remote. Masking it could give two workspaces one name."""
    return _LOGIN.sub("", workspace)


def check_name(name: str | None, what: str) -> None:
    if name and (len(name) > NAME_CHARS or not name.replace("\u00a0", " ").isprintable()):
        raise BadInput(f"A {what} must be one line of at most {NAME_CHARS} printable characters.")


def _type_of(text: str) -> str:
    """Guess a text's type: a note, unless most of it is orders."""
    orders = [sentence.text for sentence in statements.sentences(text) if statements.is_order(sentence.own)]
    return statements.of(orders[0]).kind if 2 * sum(map(len, orders)) > len(text) else "note"
