"""Sets a book part by part, so that memory does not grow with its length, and joins the parts into one PDF."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import date
from itertools import groupby
from tempfile import TemporaryFile
from typing import BinaryIO

from pikepdf import Array, Job, Name, OutlineItem, Pdf

from diary.exports.book.content import Book, Item
from diary.exports.book.typesetter import Typesetter
from diary.exports.destination import Destination
from diary.kinds.kind import View

# A part ends with the first month that ends past the first size, or else anywhere past the second. A photo's byte
# counts as one, and text by what its layout takes.
PART_BYTES, LARGEST_PART_BYTES = 5_000_000, 30_000_000
BYTES_A_CHARACTER, BYTES_A_LINE = 25, 1_000
MOST_OPEN_PARTS = 100
MOST_DAYS_LISTED = 62

Pages = dict[str, int]
"""The number of each heading's page."""


def write(view: View, to: Destination, first: date, last: date) -> None:
    book = Book(view, to, first, last)
    typesetter, title = Typesetter(book.language.code), book.language.word("diary")
    edges = book.days or book.months
    span = book.language.span(edges[0], edges[-1])
    pages: Pages = {}
    with ExitStack() as files:

        def unnamed_file() -> BinaryIO:
            # It has no name, so nothing is left of it however the process ends.
            return files.enter_context(
                TemporaryFile(dir=None if view.home.db.read_only else view.home.config_file.folder)
            )

        def spooled(pdf: bytes) -> BinaryIO:
            (file := unnamed_file()).write(pdf)
            return file

        def front() -> BinaryIO:
            return spooled(typesetter.front(title, span, list(_contents(book, pages))))

        # The front is set twice: first for its length, and last with the page numbers.
        parts, month, done = list[BinaryIO](), "", _read_pages(front(), 0, {})
        for items in _parts(book.items()):
            parts.append(spooled(typesetter.body(items, done + 1, month)))
            done += _read_pages(parts[-1], done, pages)
            month = next((item["title"] for item in reversed(items) if item["kind"] == "month"), month)
            if len(parts) == MOST_OPEN_PARTS:
                with ExitStack() as opened:
                    _joined(parts, opened).save(so_far := unnamed_file())
                parts = [so_far]
        whole = _joined([front(), *parts], files)
        _link_contents(whole)
        _add_bookmarks(whole, book, pages)
        whole.Root.Lang, whole.docinfo[Name.Title] = book.language.code, f"{title}, {span}"
        # Saving needs a file that can seek, which standard output cannot.
        whole.save(saved := unnamed_file(), min_version="1.7")
        saved.seek(0)
        with to.create("diary.pdf") as file:
            shutil.copyfileobj(saved, file)
    to.counts["page"], to.remark = done, typesetter.remark()


def _parts(items: Iterable[Item]) -> Iterator[list[Item]]:
    part, size = list[Item](), 0
    for item in items:
        full = size > (PART_BYTES if item["kind"] == "month" else LARGEST_PART_BYTES)
        # A heading stays with what follows it.
        if full and part[-1]["kind"] in ("text", "photos"):
            yield part
            part, size = [], 0
        part.append(item)
        size += sum(len(photo["jpeg"]) for photo in item.get("row", ()))
        text = json.dumps(item, ensure_ascii=False, default=len)
        size += BYTES_A_CHARACTER * len(text) + BYTES_A_LINE * text.count(r"\n")
    yield part


def _read_pages(part: BinaryIO, before: int, pages: Pages) -> int:
    """Note the page of each of a part's headings, and return the number of its pages."""
    with Pdf.open(part) as pdf:
        places = {page.obj.objgen: place for place, page in enumerate(pdf.pages, before + 1)}
        for top in pdf.open_outline().root:
            for mark in (top, *top.children):
                assert isinstance(mark.destination, Array)
                pages[mark.title] = places[mark.destination[0].objgen]
        return len(places)


def _contents(book: Book, pages: Pages) -> Iterator[Item]:
    """List the months with their days, or in a longer book the years with their months."""

    def line(title: str, level: int, heading: str = "") -> Item:
        return {"title": title, "level": level, "page": pages.get(heading or title, 1)}

    if len(book.days) <= MOST_DAYS_LISTED:
        for month in book.months:
            yield line(book.language.month(month), 0)
            yield from (line(book.language.day(day), 1) for day in book.days if day.replace(day=1) == month)
        return
    for year, months in groupby(book.months, lambda month: month.year):
        titles = list(map(book.language.month, months))
        yield line(str(year), 0, titles[0])
        yield from (line(title, 1) for title in titles)


def _joined(parts: Iterable[BinaryIO], opened: ExitStack) -> Pdf:
    """Join the parts. Their text and photos stay on disk until the whole is saved, and `opened` then closes them."""
    pages = []
    for part in parts:
        opened.enter_context(part).seek(0)
        pages.append({"file": f"/dev/fd/{part.fileno()}"})
    # As a job of qpdf's own, since pikepdf reads every page that it copies into memory.
    job = Job({"empty": "", "pages": pages, "outputFile": "-"})
    return opened.enter_context(job.create_pdf())


def _link_contents(whole: Pdf) -> None:
    """Turn the contents' `page:` addresses into links, since Typst could not link to another part."""
    for link in (link for page in whole.pages for link in page.obj.get("/Annots", Array()).as_list()):
        scheme, _, number = str(link.A.get("/URI", "") if "/A" in link else "").partition(":")
        if scheme == "page":
            del link.A
            link.Dest = Array([whole.pages[int(number) - 1].obj, Name.Fit])


def _add_bookmarks(whole: Pdf, book: Book, pages: Pages) -> None:
    def mark(title: str) -> OutlineItem:
        made = OutlineItem(title, pages[title] - 1)
        made.is_closed = True
        return made

    months = {month: mark(book.language.month(month)) for month in book.months}
    for day in book.days:
        months[day.replace(day=1)].children.append(mark(book.language.day(day)))
    with whole.open_outline() as outline:
        outline.root.extend(months.values())
