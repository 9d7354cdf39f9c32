"""JSON from outside: a route's body, a line of an export, a case to evaluate."""

import json
from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from diary import limits
from diary.errors import BadInput, did_you_mean, quoted

Shape = TypeVar("Shape", bound="Payload")


class Payload(BaseModel):
    # With a limit on their length, pydantic also refuses strings that are not valid Unicode.
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False, str_max_length=limits.TEXT_BYTES
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, data: object) -> object:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


def checked(shape: type[Shape], value: object, what: str) -> Shape:
    """The error has the place and the cause, and never the value."""
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            raise BadInput(f"{what} has no field {quoted(field)}.{did_you_mean(field, shape.model_fields)}") from None
        cause = "Input should be a JSON object" if problem["type"] == "model_type" else problem["msg"]
        raise BadInput(f"{what}: {f'{field}: ' * bool(field)}{cause}.") from None


def items(text: str, what: str) -> Iterator[object]:
    """Those of a JSON array, or of any JSON values one after another, as in JSON Lines."""
    decoder, at = json.JSONDecoder(), 0
    while True:
        while at < len(text) and (text[at].isspace() or text[at] == "\ufeff"):
            at += 1
        if at == len(text):
            return
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise BadInput(f"{what} is not valid JSON at {place}: {error.msg}. Nothing was done.") from None
        except (ValueError, RecursionError):
            raise BadInput(f"{what} is not valid JSON. Nothing was done.") from None
        yield from value if isinstance(value, list) else [value]
