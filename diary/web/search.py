"""Search, and lists by date and tag."""

from dataclasses import dataclass
from datetime import date

from markupsafe import Markup
from starlette.responses import Response
from starlette.routing import Route

from diary.dates.arguments import parse_range
from diary.errors import BadInput, NotFound
from diary.journal import entry, listing, search
from diary.journal.calendar import Note
from diary.journal.entry import Entry
from diary.overview.search import find
from diary.web import prose
from diary.web.day import page_of
from diary.web.pages import page
from diary.web.request import PageRequest

RESULTS = 20
LISTED_CHARS = 240
RECORD_PAGES = {"facts": "/people/{id}", "reminder": "/agenda/{id}"}
SELECTING = ("q", "since", "until", "tags", "scope")


@dataclass(frozen=True)
class Result:
    day: date
    path: str
    item: Entry | Note | search.Record
    kind: str
    tags: list[str]
    excerpt: Markup
    title: str = ""
    """In place of its day."""


@dataclass(frozen=True)
class Answer:
    results: list[Result]
    total: int
    found: search.Found | None = None


def routes() -> list[Route]:
    return [page("/search", view)]


def view(request: PageRequest) -> Response:
    asked = {name: request.text(name).strip() for name in (*SELECTING, "also", "order")}
    offset, answer, problem = request.number("offset", 0), None, ""
    try:
        answer = _answer(request, asked, offset) if any(asked[name] for name in SELECTING) else None
    except (BadInput, NotFound) as error:
        problem = str(error)
    return request.render(
        "search.html",
        400 if problem else 200,
        asked=asked,
        answer=answer,
        problem=problem,
        scopes=prose.scopes_of(request),
        offset=offset,
        size=RESULTS,
    )


def _answer(request: PageRequest, asked: dict[str, str], offset: int) -> Answer:
    home, caller, question = request.home, request.caller, asked["q"]
    days = parse_range(asked["since"], asked["until"], home.now())
    selection = listing.Selection(asked["scope"] or None, *days, asked["tags"])
    if not question:
        listed = listing.page(home, caller, selection, RESULTS, offset)
        return Answer([_result(entry, (0, LISTED_CHARS), "") for entry in listed.entries], listed.total)
    also = asked["also"].splitlines()
    found = find(home, caller, question, selection, RESULTS, offset, also=also, order=asked["order"])
    marked = " ".join([question, *also])
    return Answer([_result(match.item, match.passage, marked) for match in found.matches], found.total, found)


def _result(item: Entry | Note | search.Record, passage: tuple[int, int], question: str) -> Result:
    if isinstance(item, search.Record):
        text = item.content.replace("\n", " · ")
        path = RECORD_PAGES.get(item.kind, "/day/{day}").format(id=item.id, day=item.day)
        return Result(item.day, path, item, item.kind, [], prose.excerpt(text, (0, len(text)), question), item.title)
    excerpt = prose.excerpt(item.content, passage, question)
    if isinstance(item, Note):
        return Result(item.day, page_of(item.kind, item.day), item, item.kind, [], excerpt)
    return Result(item.at.date(), f"/entry/{item.id}", item, "entry", entry.split(item.tags), excerpt)
