"""Entries and excerpts as safe HTML: Markdown with no raw HTML, few link schemes, and only the entry's own files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate
from urllib.parse import unquote

from markdown_it.token import Token
from markupsafe import Markup, escape

from diary import limits
from diary.access import scopes
from diary.journal import attachments, embeds, markdown, photos
from diary.journal.attachments import Attachment, linked_by
from diary.journal.entry import Entry, evening_before, split
from diary.journal.markdown import opening as opening
from diary.journal.markdown import plain as plain
from diary.search import languages, terms
from diary.web import figures
from diary.web.request import PageRequest
from diary.words import one_line

# In a list, a longer entry is cut, and its own page has the rest.
LISTED_CHARS = 10_000
# A page of whole entries ends once it has this much.
PAGE_CHARS = 200_000

AROUND_CHARS = 120
PASSAGE_CHARS = 700

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
_UNSPACED_FROM = "\u0e00"


@dataclass
class _Files:
    attachments: Sequence[Attachment]
    url: Callable[[str], str]
    shown: set[int] = field(default_factory=set)

    def named(self, target: str) -> Attachment | None:
        found = linked_by(target, self.attachments)
        if found:
            self.shown.add(found.id)
        return found

    def address(self, file: Attachment) -> str:
        return self.url(f"/attachment/{file.id}")

    def tag(self, file: Attachment, *, linked: bool = False) -> Markup:
        return figures.html(file, self.url, linked=linked)


def html(text: str, attachments: Sequence[Attachment] = (), url: Callable[[str], str] = str) -> Markup:
    """Render Markdown. Attachments that the text does not name follow it."""
    files = _Files(attachments, url)
    text = embeds.without_last(text, [file.name for file in attachments])
    if (tokens := markdown.parse(text)) is None:
        body = Markup('<p class="verbatim">{}</p>').format(text)
    else:
        for token in tokens:
            _sanitize(token, files)
        body = Markup(markdown.render(tokens))
    if others := [files.tag(file) for file in attachments if file.id not in files.shown]:
        body += Markup('<div class="attachments">{}</div>').format(Markup("").join(others))
    return body


def undated(entry: Entry) -> str:
    """The entry's text without the date line that the original Recall put first."""
    return entry.content[entry.content.find(entry.first_line) :]


@dataclass(frozen=True)
class Shown:
    entry: Entry
    body: Markup
    tags: list[str]
    cut: bool
    editable: bool
    evening: datetime | None = None
    """Where it can be moved with one click, if it is from today's small hours."""
    taken: datetime | None = None
    """When its photo was taken, if that was on another day and the entry has only just been saved."""


def entries(request: PageRequest, found: Sequence[Entry], *, whole: bool = False) -> list[Shown]:
    files = attachments.of_entries(request.home, request.caller, [entry.id for entry in found]) if found else {}
    shown = []
    for entry in found:
        text = entry.content if whole else entry.content[:LISTED_CHARS]
        body = html(text, files.get(entry.id, ()), request.url)
        may_edit = editable(request, entry)
        movable = may_edit and not entry.trashed_at and entry.at.date() == request.today
        evening = evening_before(entry.at) if movable else None
        fresh = may_edit and not entry.trashed_at and request.home.clock() - entry.saved_at < limits.RETRY_WINDOW
        taken = photos.other_day(request.home, entry, files.get(entry.id, ())) if fresh else None
        shown.append(Shown(entry, body, split(entry.tags), text != entry.content, may_edit, evening, taken))
    return shown


def pageful(found: Sequence[Entry]) -> Sequence[Entry]:
    """Take the first entries, up to the one that fills a page."""
    lengths = accumulate(len(entry.content) for entry in found)
    return found[: 1 + sum(length < PAGE_CHARS for length in lengths)]


def editable(request: PageRequest, entry: Entry) -> bool:
    return request.can_write and not entry.locked_for(request.caller)


def scopes_of(request: PageRequest) -> dict[str, bool]:
    """The scopes to choose among, and whether each is active. Only the owner learns their names."""
    return scopes.listed(request.home.config_file, request.home.db) if request.caller.privileged else {}


def audience_chosen(request: PageRequest) -> tuple[str | None, bool | None]:
    """The scope and the restricted flag that the `readers` macro's field names. Without it, the feature's default."""
    choice = request.text("readers")
    kind, _, scope = choice.partition(":")
    return scope or None, kind != "open" if choice else None


def excerpt(text: str, passage: tuple[int, int], question: str) -> Markup:
    """A search result's passage with a little text around it, and the question's words marked."""
    start, end = passage[0], markdown.past_embed(text, min(passage[1], passage[0] + PASSAGE_CHARS))
    first, last = (markdown.past_embed(text, place) for place in (max(start - AROUND_CHARS, 0), end + AROUND_CHARS))
    start = markdown.past_embed(text, start)
    before, after = plain(text[first:start]), plain(text[end:last])
    if first:
        before = "… " + before.partition(" ")[2]
    if last < len(text):
        after = after.rpartition(" ")[0] + " …"
    wanted = terms.parse(question).words
    codes = languages.Guess(terms.unfolded_words(text[start:end])).possible
    return Markup('{}<span class="passage">{}</span>{}').format(
        *(_marked(part, wanted, codes) for part in (before, plain(text[start:end]), after))
    )


def _sanitize(block: Token, files: _Files) -> None:
    if block.type in ("heading_open", "heading_close"):
        # The page has the first two levels.
        block.tag = f"h{min(int(block.tag[1]) + 2, 6)}"
    elif block.type == "table_open":
        block.attrSet("tabindex", "0")
    elif alignment := block.attrs.pop("style", None):
        block.attrSet("class", str(alignment).removeprefix("text-align:"))
    link = None
    for token in block.children or ():
        if token.type == "link_open":
            _resolve_link(link := token, files)
        elif token.type == "link_close" and link:
            token.tag, link = link.tag, None
        elif token.type == "image":
            token.content, token.type = str(_image_html(token, files, linked=link is not None)), "html_inline"


def _resolve_link(link: Token, files: _Files) -> None:
    target = str(link.attrs["href"])
    if markdown.EXTERNAL.match(target):
        link.attrSet("rel", "noreferrer noopener")
    elif file := files.named(unquote(target)):
        link.attrSet("href", files.address(file))
    else:
        link.tag, link.attrs = "span", {"title": unquote(target)}


def _image_html(image: Token, files: _Files, *, linked: bool) -> str:
    target = str(image.attrs["src"])
    if not markdown.EXTERNAL.match(target) and (file := files.named(target if image.meta else unquote(target))):
        return files.tag(file, linked=linked)
    words = f"Image: {image.content or one_line(unquote(target), 80)}"
    if markdown.EXTERNAL.match(target) and not linked:
        return Markup('<a class="absent" href="{}" rel="noreferrer noopener">{}</a>').format(target, words)
    return f'<span class="absent">{escape(image.markup or words)}</span>'


def _marked(text: str, wanted: list[terms.Term], codes: list[str]) -> Markup:
    keys = {key for term in wanted if term.word for key in terms.keys(term.typed, codes)}
    spans = [found.span() for found in _WORD.finditer(text) if not keys.isdisjoint(terms.keys(found[0], codes))]
    # Scripts without spaces are asked for in pairs of characters.
    pairs = [term.typed for term in wanted if not term.word and term.typed >= _UNSPACED_FROM]
    spans += [found.span() for pair in pairs for found in re.finditer(re.escape(pair), text)]
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            parts += [escape(text[done:start]), Markup("<mark>{}</mark>").format(text[max(start, done) : end])]
            done = end
    return Markup("").join([*parts, escape(text[done:])])
