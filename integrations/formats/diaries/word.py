"""A diary in Word: one document with dates as headings, or one for each day. It is read as the text that it shows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from integrations.formats.dates import Dates
from integrations.formats.diaries import headings, notes
from integrations.formats.diaries.reading import app_folders, paragraphs
from integrations.formats.records import Format, Options, Record, Remark, each_file
from integrations.formats.source import COMPOUND_FILE, DAMAGE, FormatError, Member, Source, shown

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, tracked deletions, and the second copy of a text box that is kept for older programs.
_UNSEEN = {"pPr", "rPr", "sdtPr", "del", "moveFrom", "Fallback"}
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes", "commentReference": "comments"}
_BROKEN = (*DAMAGE, LookupError, SyntaxError, AttributeError, RecursionError)

_Element = Any


@dataclass
class _Document:
    """Turns a document's XML into Markdown. python-docx's own text leaves out insertions, fields and text boxes."""

    member: Member
    part: Any
    styles: dict[str, Any]
    pictures: dict[str, Member] = field(default_factory=dict)
    rows_are_days: bool = False
    _aside: list[str] = field(default_factory=list)
    """The notes and text boxes of the paragraph that is being read."""
    _parsed: dict[str, dict[str, _Element]] = field(default_factory=dict)

    def blocks(self, parent: _Element) -> str:
        found = []
        for child in parent:
            if (tag := _tag(child)) == "p":
                found.append(self._paragraph(child))
            elif tag == "tbl":
                found.append(self._table(child))
            elif tag not in _UNSEEN:
                found.append(self.blocks(child))
        return re.sub(r"(?m)^(- .*)\n(?=\n- )", r"\1", paragraphs(*found))

    def margins(self) -> str:
        """The words of the pages' headers and footers."""
        parts = [each.target_part for each in self.part.rels.values() if each.reltype.endswith(("/header", "/footer"))]
        return " ".join(text.text or "" for part in parts for text in part.element.iter(f"{_W}t"))

    def _paragraph(self, paragraph: _Element) -> str:
        style = self._style_names(paragraph)
        # A table of contents repeats the headings.
        if re.match(r"toc ", style):
            return ""
        outer, self._aside = self._aside, []
        pieces = list(self._pieces(paragraph, bold=False))
        aside, self._aside = self._aside, outer
        text = "".join(words for words, _ in pieces).strip()
        lead = "".join(words for words, _ in takewhile(lambda piece: piece[1] or not piece[0].strip(), pieces)).strip()
        if text and (level := re.search(r"heading ([1-6])|\btitle", style)):
            text = f"{'#' * int(level[1] or 1)} {text}"
        elif "\n" not in lead and _is_day(lead):
            text = f"**{lead}**{text[len(lead) :]}"
        elif text and (paragraph.find(f"{_W}pPr/{_W}numPr") is not None or re.match("list (bullet|number)", style)):
            text = f"- {text}"
        return paragraphs(text, *aside)

    def _style_names(self, paragraph: _Element) -> str:
        """The names of its style and of the one that this is based on. Word's own are English in every language."""
        named = paragraph.find(f"{_W}pPr/{_W}pStyle")
        style = self.styles.get(named.get(f"{_W}val")) if named is not None else None
        return ", ".join(each.name or "" for each in (style, getattr(style, "base_style", None)) if each).lower()

    def _pieces(self, parent: _Element, *, bold: bool) -> Iterator[tuple[str, bool]]:
        """Yield each piece of text, and whether it is bold."""
        for child in parent:
            tag = _tag(child)
            if tag == "t":
                yield (child.text or "").replace("\xad", ""), bold
            elif tag in _CHARACTERS:
                yield _CHARACTERS[tag], bold
            elif tag == "txbxContent":
                self._aside.append(self.blocks(child))
            elif tag in _NOTES:
                self._aside.append(self._note(_NOTES[tag], child.get(f"{_W}id")))
            elif tag in ("blip", "imagedata"):
                self._aside.append(self._picture(child.get(f"{_R}embed") or child.get(f"{_R}id")))
            elif tag == "hyperlink" and (link := self.part.rels.get(child.get(f"{_R}id"))):
                words = "".join(words for words, _ in self._pieces(child, bold=bold))
                yield words if words.strip() in link.target_ref else f"[{words}]({link.target_ref})", bold
            elif tag not in _UNSEEN:
                mark = child.find(f"{_W}rPr/{_W}b")
                yield from self._pieces(child, bold=mark is not None and mark.get(f"{_W}val") not in ("0", "false"))

    def _note(self, kind: str, number: str) -> str:
        from docx.oxml import parse_xml

        if kind not in self._parsed:
            parts = (each.target_part for each in self.part.rels.values() if each.reltype.endswith(f"/{kind}"))
            self._parsed[kind] = {note.get(f"{_W}id"): note for part in parts for note in parse_xml(part.blob)}
        words = self.blocks(self._parsed[kind].pop(number, ()))
        return words and f"{kind[:-1].capitalize()}: {words}"

    def _picture(self, key: str) -> str:
        link = self.part.rels.get(key)
        if not link or link.is_external:
            return ""
        name = PurePosixPath(link.target_part.partname).name
        self.pictures[name] = self.member.part(name, link.target_part.blob)
        return f"![]({name})"

    def _table(self, table: _Element) -> str:
        rows = [[self.blocks(cell) for cell in _children(row, "tc")] for row in _children(table, "tr")]
        if all(len(row) < 2 for row in rows):
            return paragraphs(*(cell for row in rows for cell in row))
        if not (self.rows_are_days and any(_is_day(cell.split("\n")[0]) for row in rows for cell in row[:2])):
            return "\n".join(f"| {' | '.join(' '.join(cell.split()) for cell in row)} |" for row in rows if any(row))
        has_header = not any(re.search(r"\d", cell) for cell in rows[0]) and all(len(cell) < 40 for cell in rows[0])
        labels = rows.pop(0) if has_header else []
        days = []
        for row in rows:
            at = next((n for n, cell in enumerate(row[:2]) if _is_day(cell.split("\n")[0])), None)
            if at is not None:
                days.append("## " + re.sub(r"^#+ |\*\*", "", row[at]))
            for n, cell in enumerate(row):
                if cell and n != at:
                    days.append(f"{labels[n]}: {cell}" if len(labels) == len(row) > 2 and labels[n] else cell)
        return paragraphs(*days)


def _tag(element: _Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _children(parent: _Element, tag: str) -> Iterator[_Element]:
    """Yield the rows of a table or the cells of a row, including those inside a content control."""
    for child in parent:
        yield from [child] if _tag(child) == tag else _children(child, tag)


def _is_day(line: str) -> bool:
    return any(heading.leads for heading in headings.headings([line]))


def _converted(member: Member) -> tuple[Member, _Document]:
    import docx

    if member.magic.startswith(COMPOUND_FILE):
        raise FormatError("It is a Word document with a password, or of the old kind. Save it as .docx without one.")
    try:
        whole = docx.Document(member.whole())
        document = _Document(member, whole.part, {style.style_id: style for style in whole.styles})
        text = document.blocks(whole.element.body)
        # Under a day's heading, a table of dates is part of that day.
        if not notes.name_of(member) and not any(each.leads for each in headings.headings(text.split("\n"))):
            document = _Document(member, whole.part, document.styles, rows_are_days=True)
            text = document.blocks(whole.element.body)
    except _BROKEN:
        raise FormatError("It is named as a Word document, but cannot be read. Save it again as .docx.") from None
    return member.part(member.path.name, text.encode(errors="replace"), ".md"), document


def _find(members: Sequence[Member]) -> list[Member]:
    if len(members) == 1 and len(members[0].source.members) == 1:
        return [m for m in members if m.suffix == ".docx" or "word/document.xml" in m.zipped_names()]
    found = [member for member in members if member.suffix == ".docx" and not notes.is_aside(member)]
    apps = app_folders(found[0].source) if found else set()
    return [member for member in found if apps.isdisjoint(member.path.parents) and _is_diary(member)]


def _is_diary(member: Member) -> bool:
    """Whether one of several documents is a diary. One that cannot be read counts, so that its reader says why."""
    with suppress(FormatError):
        return bool(notes.name_of(member)) or headings.has_days(_converted(member)[0])
    return True


def _read(found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    names = {member: name for member in found if (name := notes.name_of(member))}
    dates = Dates.settled(((member.place(), name.day) for member, name in names.items()), options)

    def one(member: Member) -> Iterator[Record]:
        text, document = _converted(member)
        reader = notes.Notes(source, list(document.pictures.values()))
        if headings.has_days(text):
            yield from headings.diary(reader, options, text)
        elif name := names.get(member):
            yield reader.entry(text, member.place(), dates.day(name.day), text.text(), name.title)
        else:
            raise FormatError(
                "It is a Word document with no dates as headings. Put each day's date on a line of its own, or name "
                "the file after its day, as in 2025-03-10.docx."
            )
        if re.search(r"[^\W\d]", margins := document.margins()):
            yield Remark(f"{member.path}: the header or footer of its pages, {shown(margins)}, is in no entry.")

    return each_file(found, one)


FORMAT = Format("word", "Word", _find, _read)
