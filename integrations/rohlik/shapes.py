"""What all replies share: nulls anywhere, money in three shapes, and HTML in text."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from html.parser import HTMLParser
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
)
from pydantic.alias_generators import to_camel

from integrations.rohlik.errors import NoAnswer

LONGEST_TEXT = 600
# The parser reads to the end again from each tag that is never closed.
LONGEST_HTML = 20_000


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def read(cls, data: object) -> Self:
        try:
            return cls.model_validate({} if data is None else data)
        except ValidationError as error:
            place = ".".join(map(str, (cls.__name__.lower(), *error.errors()[0]["loc"])))
            raise unreadable(place) from None

    @classmethod
    def read_all(cls, data: object) -> list[Self]:
        if not isinstance(data, list | None):
            raise unreadable(f"the list of {cls.__name__.lower()}s")
        return [cls.read(item) for item in data or []]


def unreadable(place: str) -> NoAnswer:
    return NoAnswer(f"The shop's reply cannot be read ({plain(place)}). Its API may have changed: use its website.")


def at(path: str, default: object = None) -> Any:
    """A field that is found under another name or further down, such as `prices.salePrice`."""
    first, *rest = path.split(".")
    return Field(default, validation_alias=AliasPath(first, *rest))


def without_nulls(value: Any) -> Any:
    """Drop every null. Any member may be null, which means the same as a missing one."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value if item is not None]
    return value


class _TextParser(HTMLParser):
    _INLINE = frozenset("a b em i small span strong sub sup u".split())

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._in_script = False

    def handle_endtag(self, tag: str) -> None:
        self._in_script = False
        if tag not in self._INLINE:
            self.parts.append(" ")

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._in_script = tag in ("script", "style")

    def handle_data(self, data: str) -> None:
        if not self._in_script:
            self.parts.append(data)


def plain(html: str) -> str:
    """Turn HTML into one short line of text."""
    words = _TextParser()
    # The space lets the parser finish a text that ends like an entity, such as "M&M".
    words.feed(f"{html[:LONGEST_HTML]} ")
    words.close()
    line = " ".join("".join(words.parts).split()).encode(errors="replace").decode()
    return line if len(line) <= LONGEST_TEXT else f"{line[:LONGEST_TEXT]}…"


Text = Annotated[str, AfterValidator(plain)]


class Money(Shape):
    amount: Decimal
    currency: Text = ""
    """An ISO code or a symbol. A plain number comes without one."""


def _money(value: object) -> object:
    if not isinstance(value, dict):
        return {"amount": value}
    amount = value.get("amount", value.get("full"))
    if isinstance(amount, dict):
        return _money(amount)
    return None if amount is None else {**value, "amount": amount}


def _or_none(value: object, validate: Callable[[object], object]) -> object:
    with suppress(ValidationError):
        return validate(value)
    return None


def _whole_minute(moment: datetime | None) -> datetime | None:
    """Drop the seconds: the slot from 18:00 is, in an order, the one from 18:00:01."""
    return moment.replace(second=0, microsecond=0) if moment else None


Price = Annotated[Money | None, BeforeValidator(_money)]
Moment = Annotated[datetime | None, WrapValidator(_or_none), AfterValidator(_whole_minute)]
KEYED = BeforeValidator(lambda value: list(value.values()) if isinstance(value, dict) else value)
"""For a list that arrives as an object, keyed by something that its members repeat."""


def amount_in(text: str) -> Decimal | None:
    """The number in a price written for people: '1 011 Kč', '1.011,50 €'. None unless there is exactly one."""
    numbers = re.findall(r"\d+(?:[\s.,']\d{3}(?!\d))*(?:[.,]\d{1,2})?", text)
    if len(numbers) != 1:
        return None
    whole, cents = numbers[0], "0"
    if split := re.fullmatch(r"(.+)[.,](\d{1,2})", whole):
        whole, cents = split.groups()
    return Decimal(f"{re.sub('[^0-9]', '', whole)}.{cents}")
