"""Runs `book.typ`. Text and photos reach it in memory, and never through a file."""

import base64
import json
import unicodedata
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import typst

from diary.errors import RecallError
from diary.exports.book.content import Item

# Typst keeps what it has laid out for ten more runs, and has no other way to let go of it.
_RUNS_REMEMBERED = 11
_LAST_LATIN = "\u017f"
_FLAG_LETTER = "REGIONAL INDICATOR SYMBOL LETTER "


class Typesetter:
    def __init__(self, language: str) -> None:
        self.missing: set[str] = set()
        """The characters so far that no font has."""
        self._language, self._fonts = language, typst.Fonts()
        self._template = (files("diary.exports.book") / "book.typ").read_bytes()

    def body(self, items: Sequence[Item], page: int, month: str) -> bytes:
        """Set a part that begins on `page`, within `month`."""
        images: dict[str, str] = {}
        for photo in (photo for item in items for photo in item.get("row", ())):
            photo["input"] = f"photo{len(images)}"
            images[photo["input"]] = _as_svg(photo.pop("jpeg"), photo["ratio"])
        missing = self._without_a_font(json.dumps(items, ensure_ascii=False))
        self.missing |= missing
        names = {character: name for character in missing if (name := _name_of_symbol(character)) is not None}
        return self._pdf({"items": items, "page": page, "month": month, "names": names, "boxes": bool(missing)}, images)

    def front(self, title: str, span: str, contents: Sequence[Item]) -> bytes:
        """Set the title page and the table of contents."""
        return self._pdf({"title": title, "span": span, "contents": contents, "remark": self.remark()}, {})

    def remark(self) -> str:
        """Say which scripts no font has, if any."""
        if not self.missing:
            return ""
        scripts = {
            "emoji" if _name_of_symbol(character) is not None else unicodedata.name(character, "other").split()[0]
            for character in self.missing
        }
        listed = ", ".join(name if name == "CJK" else name.title() for name in sorted(scripts)[:8])
        return (
            f"No font was installed for some characters ({listed}), so symbols are set as their names and letters as "
            "boxes. Install the Noto fonts where Recall runs, and make the book again."
        )

    def _without_a_font(self, text: str) -> set[str]:
        if not (probe := sorted(each for each in set(text) if each > _LAST_LATIN and not each.isspace())):
            return set()
        found = self._compiler({"probe": probe}, {}).query("<missing>", field="value", one=True)
        return set(json.loads(found))

    def _pdf(self, part: dict[str, Any], images: dict[str, str]) -> bytes:
        try:
            pdf = self._compiler(part, images).compile(format="pdf", pdf_tags=False)
        except typst.TypstError as error:
            raise RecallError(f"The book could not be set: {error.message}") from None
        finally:
            for _ in range(_RUNS_REMEMBERED):
                typst.compile(b"", font_paths=self._fonts, format="svg")
        assert isinstance(pdf, bytes)
        return pdf

    def _compiler(self, part: dict[str, Any], images: dict[str, str]) -> typst.Compiler:
        inputs = {"part": json.dumps({"language": self._language, "names": {}} | part), **images}
        return typst.Compiler(self._template, font_paths=self._fonts, sys_inputs=inputs)


def _as_svg(jpeg: bytes, ratio: float) -> str:
    """Wrap a photo as SVG, since Typst's inputs are text. The PDF gets the JPEG's own bytes."""
    size, data = f'width="{1000 * ratio:f}" height="1000"', base64.b64encode(jpeg).decode()
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}><image {size} href="data:image/jpeg;base64,{data}"/></svg>'


def _name_of_symbol(character: str) -> str | None:
    """Return what stands in for an emoji or another symbol. None for a letter."""
    name = unicodedata.name(character, "")
    if name.startswith(_FLAG_LETTER):
        return name[-1]
    if name.startswith("EMOJI MODIFIER"):
        return ""
    is_symbol = unicodedata.category(character) == "So" or "\U0001f000" <= character <= "\U0001faff"
    return f"[{name.lower() or 'emoji'}]" if is_symbol else None
