"""What the chat's view shows: a day, a month, a trend or the week's risk as HTML, and the document around them."""

import base64
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from importlib.resources import files
from urllib.parse import urlencode

from markupsafe import Markup, escape

from diary.access.caller import Caller
from diary.agenda import wording as agenda_wording
from diary.health import logs, summary
from diary.health.migraine.forecast import Outlook
from diary.home import Home
from diary.journal import attachments, embeds, listing, markdown, photos
from diary.journal.attachments import Attachment
from diary.journal.entry import split
from diary.overview import day as overview
from diary.views import charts
from diary.views.templating import environment
from diary.words import one_line

# Claude cuts a result at about 150,000 characters, so a day has pages and each photo comes in a call of its own.
ENTRIES, TEXT_CHARS, PHOTOS = 20, 40_000, 60
PHOTO_BYTES = 100_000
FILE_CHARS = 300
OPENING_CHARS = 90

# Made at the first view, so that a server starts without Jinja.
_templates = cache(environment)


@cache
def document() -> str:
    """The view itself. It is the same for every diary, since a host may keep it. It has the pages' styles."""
    pages, own = files("diary") / "web" / "static", files("diary.views") / "static"
    sheets = sorted(pages.iterdir(), key=lambda file: (file.name != "base.css", file.name))
    css = "\n".join(file.read_text("utf-8") for file in (*sheets, own / "view.css") if file.name.endswith(".css"))
    return _render("view", css=Markup(css), script=Markup((own / "view.js").read_text("utf-8")))


def day(home: Home, caller: Caller, which: date, offset: int) -> str:
    found = overview.view(home, caller, which, None, ENTRIES, offset)
    its_files = attachments.of_entries(home, caller, [entry.id for entry in found.page.entries])
    room, shown = TEXT_CHARS, list[object]()
    for entry in found.page.entries:
        attached = its_files.get(entry.id, [])
        body = _prose(entry.content, TEXT_CHARS, attached)
        room -= len(body) + FILE_CHARS * len(attached[:PHOTOS])
        if shown and room < 0:
            break
        shown.append((entry, split(entry.tags), body, attached[:PHOTOS], attached[PHOTOS:]))
    written = [note for note in found.notes if note.kind in ("plan", "summary") and not offset]
    return _render(
        "day",
        day=which,
        today=home.now().date(),
        previous=which - timedelta(1) if which > date.min else None,
        next=which + timedelta(1) if which < date.max else None,
        notes=[(note, _prose(note.content, TEXT_CHARS // 8)) for note in written],
        agenda=[(each, agenda_wording.remarks(each)) for each in found.agenda[:ENTRIES]],
        entries=shown,
        more=offset + len(shown) if offset + len(shown) < found.page.total else None,
        health=summary.brief(found.health.day).split(" | ") if found.health else [],
        has_weather=bool(found.health and summary.weather(found.health.day.values, briefly=True)),
    )


def photo(home: Home, caller: Caller, attachment_id: int) -> str:
    """Return a photo as a `data:` address, since the view has no network."""
    file = attachments.get(home, caller, attachment_id)
    if len(jpeg := photos.jpeg(home, file, attachments.MEDIUM)) > PHOTO_BYTES:
        jpeg = photos.jpeg(home, file, attachments.SMALL)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def month(home: Home, caller: Caller, first: date, last: date) -> str:
    firsts = listing.first_of_each_day(home, caller, listing.Selection(None, first, last))

    def opening(brief: overview.Brief) -> str:
        texts = [note.content for note in brief.notes if note.kind == "summary"]
        texts += [entry.content[entry.content.find(entry.first_line) :]] if (entry := firsts.get(brief.day)) else []
        return markdown.opening(texts[0], OPENING_CHARS) if texts else ""

    return _render(
        "month",
        first=first,
        today=home.now().date(),
        previous=first - timedelta(1) if first > date.min else None,
        next=last + timedelta(1) if last < date.max else None,
        cells=[(brief, opening(brief)) for brief in overview.briefs(home, caller, first, last, None)],
        privileged=caller.privileged,
    )


def trend(chart: charts.TrendChart | None, axis: charts.Days, metric: str, names: Sequence[str], today: date) -> str:
    length = len(axis.all)
    earlier = axis.last - timedelta(length)
    return _render(
        "trend",
        chart=chart,
        axis=axis,
        metric=metric,
        names=names,
        spans=charts.SPANS,
        length=length,
        earlier=earlier if earlier >= logs.EARLIEST else None,
        later=min(axis.last + timedelta(length), today) if axis.last < today else None,
    )


def risk(outlook: Outlook, *, migraine_today: bool) -> str:
    return _render("risk", outlook=outlook, migraine_today=migraine_today)


def _render(name: str, **values: object) -> str:
    return _templates().get_template(f"view/{name}.html").render(values, url=_link, demo=False)


def _link(path: str, **query: object) -> str:
    """Turn the address of a page into the arguments of the call that shows the same here."""
    action, _, named = path.removeprefix("/").partition("/")
    if action == "health":
        action, query = ("trend", query) if named == "trends" else ("risk", {})
    else:
        action, query = action or "day", {"date": named} | query
    return "#" + urlencode({"action": action} | {name: value for name, value in query.items() if value})


def _prose(text: str, most: int, attached: Sequence[Attachment] = ()) -> Markup:
    """Render Markdown without its files, which follow it, in about `most` characters."""
    names = [file.name for file in attached]
    for _, embed in reversed([*embeds.of(text, names)]):
        text = text[: embed.start()] + text[embed.end() :]
    length = most
    while len(html := _html(text[:length])) > most:
        length //= 2
    return html + (Markup('<p class="quiet">The rest is too long to show here.</p>') if text[length:] else "")


def _html(text: str) -> Markup:
    """Render Markdown with no pictures, and only its links to the web."""
    if (tokens := markdown.parse(text)) is None:
        return Markup('<p class="verbatim">{}</p>').format(text)
    for block in tokens:
        if block.type in ("heading_open", "heading_close"):
            block.tag = f"h{min(int(block.tag[1]) + 2, 6)}"
        elif block.type == "table_open":
            block.attrSet("tabindex", "0")
        for token in block.children or ():
            if token.type == "link_open" and not markdown.EXTERNAL.match(str(token.attrs["href"])):
                token.attrs = {}
            elif token.type == "image":
                words = escape(token.content or one_line(str(token.attrs["src"]), 80))
                token.type, token.content = "html_inline", f'<span class="absent">Image: {words}</span>'
    return Markup(markdown.render(tokens))
