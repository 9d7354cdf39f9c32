"""A result's passage, with the question's words marked."""

import re

from markupsafe import Markup, escape

from diary.search import languages, terms
from diary.web import prose

AROUND_CHARS = 120
PASSAGE_CHARS = 700

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
_UNSPACED_FROM = "\u0e00"


def excerpt(text: str, passage: tuple[int, int], question: str) -> Markup:
    """The passage in ink, between a little of what stands around it."""
    start, end = passage[0], min(passage[1], passage[0] + PASSAGE_CHARS)
    before, after = text[max(start - AROUND_CHARS, 0) : start], text[end : end + AROUND_CHARS]
    if start > AROUND_CHARS:
        before = "… " + before.partition(" ")[2]
    if end + AROUND_CHARS < len(text):
        after = after.rpartition(" ")[0] + " …"
    wanted = terms.parse(question).words
    spoken = languages.Guess(terms.unfolded_words(text[start:end])).possible
    return Markup('{}<span class="passage">{}</span>{}').format(
        *(_marked(prose.plain(part), wanted, spoken) for part in (before, text[start:end], after))
    )


def _marked(text: str, wanted: list[terms.Term], spoken: list[str]) -> Markup:
    keys = {key for term in wanted if term.word for key in terms.keys(term.typed, spoken)}
    spans = [found.span() for found in _WORD.finditer(text) if not keys.isdisjoint(terms.keys(found[0], spoken))]
    # Scripts without spaces are asked for in pairs of characters.
    pairs = [term.typed for term in wanted if not term.word and term.typed >= _UNSPACED_FROM]
    spans += [found.span() for pair in pairs for found in re.finditer(re.escape(pair), text)]
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            parts += [escape(text[done:start]), Markup("<mark>{}</mark>").format(text[max(start, done) : end])]
            done = end
    return Markup("").join([*parts, escape(text[done:])])
