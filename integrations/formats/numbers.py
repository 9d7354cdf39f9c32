"""Numbers as spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from integrations.formats.errors import FormatError, Question, shown
from integrations.formats.records import Options

MISSING = {"", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "?"}

# Only units that a column is not likely to mix with others.
_UNIT = re.compile(r"^[$€£] ?|(?<=\d) ?(?:[%$€£]|kč|kg|km|cm|bpm|kcal|mmhg|°c|steps)$")
_WITH = {
    comma: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d?\d?(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d\d?)?"
    )
    for comma, mark, group in ((True, ",", "."), (False, ".", ","))
}


@dataclass(frozen=True)
class Numbers:
    """The numbers of one file, which all have one decimal mark."""

    decimal_comma: bool = False

    @classmethod
    def settled(cls, written: Iterable[tuple[str, str]], options: Options, delimiter: str = ",") -> Self:
        """From every number of the file, each after its place. Between commas, 1.234 has a decimal point."""
        if options.decimal_comma is not None and not options.several:
            return cls(options.decimal_comma)
        proofs: set[bool] = set()
        doubt = None
        for place, text in written:
            plain = _plain(text)
            if "," in plain or "." in plain:
                fits = [comma for comma, form in _WITH.items() if form.fullmatch(plain)]
                if len(fits) == 1:
                    proofs.update(fits)
                elif fits and ("," in plain or delimiter == ";"):
                    doubt = doubt or (place, text)
        if options.decimal_comma is not None:
            return cls(proofs.pop() if len(proofs) == 1 else options.decimal_comma)
        if doubt and len(proofs) != 1:
            raise Question(
                f"{doubt[0]}: the number {shown(doubt[1].strip())} is ambiguous: its mark could set off decimals or "
                "thousands. Add --decimal-comma or --decimal-point."
            )
        return cls(proofs == {True})

    def value(self, text: str) -> float | None:
        """None for a cell that says nothing. A number that fits only the other mark is read with that."""
        plain = _plain(text)
        if plain in MISSING:
            return None
        for comma in (self.decimal_comma, not self.decimal_comma):
            if _WITH[comma].fullmatch(plain):
                return float(re.sub("[. ']" if comma else "[, ']", "", plain).replace(",", "."))
        raise FormatError(f"Cannot read {shown(text)} as a number.")


def is_number(text: str) -> bool:
    return any(form.fullmatch(_plain(text)) for form in _WITH.values())


def _plain(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text[:100]).lower().replace("−", "-").replace("’", "'")
    return _UNIT.sub("", " ".join(plain.split()).lstrip("'"))
