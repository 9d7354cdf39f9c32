"""The diary as a book, to download."""

from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from diary.exports.export import write_book
from diary.web.pages import action, page
from diary.web.request import PageRequest


def routes() -> list[Route]:
    # It changes nothing, but is too much work for a link that a browser might follow by itself.
    return [page("/book", ask), action("/book/pdf", download, while_viewing=True)]


def ask(request: PageRequest) -> Response:
    """Offer a year's span. In January that is the year that has just ended."""
    year = request.today.year - (request.today.month == 1)
    return request.render("book.html", since=f"{year}-01-01", until=f"{year}-12-31")


def download(request: PageRequest) -> Response:
    with ExitStack() as on_failure:
        file = on_failure.enter_context(TemporaryFile(dir=request.home.config_file.folder))
        write_book(request.home, request.caller, file, request.text("since"), request.text("until"))
        on_failure.pop_all()
    headers = {"Content-Disposition": 'attachment; filename="diary.pdf"', "Content-Length": str(file.tell())}
    return StreamingResponse(_chunks(file), headers=headers, media_type="application/pdf")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 20):
            yield chunk
