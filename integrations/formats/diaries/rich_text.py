"""What the apps that write HTML share: its conversion to Markdown, and entries with their media beside them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TYPE_CHECKING
from urllib.parse import quote

from integrations.formats import documents
from integrations.formats.diaries.reading import EMPTY, Item, paragraphs, read_object
from integrations.formats.records import Media, Record, Writing, kinds_left_out, left_out
from integrations.formats.source import FormatError, Member

if TYPE_CHECKING:
    from bs4 import Tag

_TAGS = {*"p div span br hr a b i u s em strong ul ol li h1 h2 h3 h4 blockquote html body html-blob wbr".split()}
_INVISIBLE = str.maketrans({"\0": None, "\u200b": None, "\ufffc": None, "\u2028": "\n", "\u2029": "\n\n", "\xa0": " "})


def parsed(html: str) -> "Tag":
    from bs4 import BeautifulSoup, ParserRejectedMarkup

    try:
        # The wrapper keeps a short text from being taken for a file's name.
        return BeautifulSoup(f"<html>{html}", "html.parser")
    except ParserRejectedMarkup:
        raise FormatError("Its HTML is damaged. Export it again.") from None


@dataclass
class Entries:
    """Makes an app's entries, and counts what they come without."""

    not_kept: Counter[str] = field(default_factory=Counter)
    missing: set[str] = field(default_factory=set)

    def markdown(self, page: "Tag") -> str:
        """Convert HTML. Nothing is escaped, so that the words stay as they were typed."""
        from markdownify import MarkdownConverter

        for image in page.select('img[src^="data:"]'):
            self.not_kept["pictures inside the text"] += 1
            image.decompose()
        converter = MarkdownConverter(
            heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False, table_infer_header=True
        )
        try:
            text = converter.convert_soup(page).translate(_INVISIBLE)
        except (RecursionError, ValueError):
            raise FormatError("Its HTML is damaged or nested too deeply.") from None
        return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.split("\n"))).strip()

    def writing(
        self,
        place: str,
        at: datetime | date,
        text: str,
        facts: Iterable[str],
        tags: Sequence[str],
        files: Mapping[str, Member | None],
    ) -> Writing:
        """Make an entry with `facts` as its last lines. `files` has None for one that the export lacks."""
        self.missing.update(name for name, file in files.items() if file is None)
        links = [] if text.strip() else [f"![]({quote(name, errors='replace')})" for name in files]
        if not (text := paragraphs(text, *links, "\n".join(facts)).replace("\0", "")):
            raise FormatError(EMPTY)
        media = [Media(name, file) for name, file in files.items() if file]
        return Writing(place, at, text.encode(errors="replace").decode(), tags, media)

    def remarks(self, app: str) -> Iterator[Record]:
        advice = "Import the whole export to add them to the same entries."
        yield from left_out(f"Media that {app} lists but the export lacks", sorted(self.missing), advice)
        yield from kinds_left_out(f"of {app}'s entries", self.not_kept)


def without_html(text: str) -> str:
    """The text as Markdown if it is HTML, and else as it is. One with a tag that HTML lacks was typed by hand."""
    tags = {name.lower() for name in re.findall(r"</?([^\s<>/]+)", text)}
    is_html = tags <= _TAGS and re.search(r"</\w+>|<br ?/?>", text) and (text[0] == "<" or "\n" not in text)
    return Entries().markdown(parsed(text)) if is_html else text


def each_object(member: Member, read: Callable[[Member, str, Item], Iterable[Record]]) -> Iterator[Record]:
    """Give `read` the file's one entry, or each of its list."""
    found = documents.load(member)
    for number, item in enumerate(found if isinstance(found, list) else [found], 1):
        place = member.place(f"entry {number}" if item is not found else "")
        yield from read_object(place, item, lambda place, item: read(member, place, item))
