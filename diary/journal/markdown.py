"""The Markdown of entries and notes, as the pages, the book and the chat's view all read it. It has no raw HTML."""

import re
from collections import Counter

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from diary.journal import embeds
from diary.words import counted

# Parsing takes seconds beyond either, so such text is shown as it was typed.
MOST_CHARS, MOST_BRACKETS = 100_000, 5_000
EMBED_CHARS = 1_000

EXTERNAL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_EMBED = re.compile(r"!\[\[([^\[\]|\n]{1,500})(?:\|[^\[\]\n]{0,500})?\]\]")
_EMBEDS = re.compile(rf"(?:(?:{embeds.EMBED.pattern})\s*)+")
_BREAKS = re.compile(r"(?<=[^\s:])\n+[-*+] ")
_TIMES = re.compile(r"(?<=\d)\*(?=\d)")
_BOX = re.compile(r"\[([ xX])\](?: +|$)")
_LISTED_BOX = re.compile(rf"^( *(?:[-*+]|\d+[.)]) +){_BOX.pattern}", re.MULTILINE)
_ADDRESS_START = re.compile(r"(?<![\w./@-])(?:https?(?=://)|www(?=\.))", re.IGNORECASE)
# Brackets count only in pairs, and punctuation at the end belongs to the sentence.
_ADDRESS_REST = re.compile(
    r"""(?:://|\.)(?=\w)(?:[^\s<>()\[\]"`“”„«»\u3000-\u303f\uff00-\uffef]|\([^\s<>()]*\))+(?<![.,:;!?'’…*_~])"""
)
_MARKS = re.compile(
    rf"\\(?P<escaped>[!-/:-@\[-`{{-~])|(?P<times>{_TIMES.pattern}|(?<=\S )\*(?= ))"
    r"|(?<=[^\\]\])\([^()]*\)|^ *(?:#+|>|[-*+]) |[*`\[\]]|~~",
    re.MULTILINE,
)

# Without references, since a line such as "[later]: call" would be taken for one and vanish.
_MARKDOWN = MarkdownIt("js-default", {"html": False, "breaks": True}).disable("reference")


def parse(text: str) -> list[Token] | None:
    """Parse a text. None for one that is to be shown as it was typed. A checklist's item has `done` in its `meta`."""
    if len(text) > MOST_CHARS or text.count("[") > MOST_BRACKETS:
        return None
    tokens = _MARKDOWN.parse(text)
    for item, inline in zip(tokens, tokens[2:], strict=False):
        words = inline.children if item.type == "list_item_open" else None
        if words and _BOX.match(inline.content) and (box := _BOX.match(words[0].content)):
            item.meta["done"], words[0].content = box[1] != " ", words[0].content[box.end() :]
    return tokens


def render(tokens: list[Token]) -> str:
    """Render parsed text as HTML."""
    for item, inline in zip(tokens, tokens[2:], strict=False):
        if "done" in item.meta and inline.children:
            state = 'aria-label="Done" checked' if item.meta["done"] else 'aria-label="To do"'
            inline.children.insert(0, Token("html_inline", "", 0, content=f'<input type="checkbox" disabled {state}>'))
            item.attrSet("class", "task")
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def opening(text: str, width: int) -> str:
    """The first words, without Markdown's marks."""
    words = " ".join(plain(text[: past_embed(text, width * 4)]).split())
    if len(words) <= width:
        return words
    return (words[:width].rpartition(" ")[0] or words[:width]).rstrip(".,;:") + "…"


def plain(text: str) -> str:
    """Strip Markdown's marks from an excerpt, which may begin or end inside any of its forms."""
    text = _EMBEDS.sub(_files_in_words, text)
    text = _LISTED_BOX.sub(lambda box: f"{box[1]}{'☐' if box[2] == ' ' else '☑'} ", text)
    return _MARKS.sub(lambda mark: mark["escaped"] or mark["times"] or "", _BREAKS.sub(" · ", text))


def _files_in_words(run: re.Match[str]) -> str:
    """Word a run of embeds as `[3 photos]` or `[Photo: the lake]`, escaped so that the brackets stay."""
    named = Counter(embeds.in_words(embed[0])[1:-1] for embed in embeds.EMBED.finditer(run[0]))
    words = (name if times == 1 or ":" in name else counted(times, name.lower()) for name, times in named.items())
    return f"\\[{', '.join(words)}\\]{run[0][len(run[0].rstrip()) :]}"


def past_embed(text: str, place: int) -> int:
    """Move a place where a text is to be cut to the end of any embed that it falls in."""
    near = embeds.EMBED.finditer(text, max(place - EMBED_CHARS, 0), place + EMBED_CHARS)
    return next((embed.end() for embed in near if embed.start() < place < embed.end()), place)


def _embed(state: StateInline, silent: bool) -> bool:
    """Parse Obsidian's `![[name]]` as an image."""
    found = _EMBED.match(state.src, state.pos, state.posMax)
    if found and not silent:
        token = state.push("image", "img", 0)
        token.attrs, token.markup, token.meta = {"src": found[1].strip()}, found[0], {"embed": True}
    state.pos = found.end() if found else state.pos
    return bool(found)


def _times(state: StateInline, silent: bool) -> bool:
    """Parse the stars of `2*3*4` as text, not as emphasis."""
    if not _TIMES.match(state.src, state.pos, state.posMax):
        return False
    if not silent:
        state.pending += "*"
    state.pos += 1
    return True


def _address(state: StateInline, silent: bool) -> bool:
    """Parse a bare address as a link. The parser stops at its `:` or first `.`, with what comes before as text."""
    start = _ADDRESS_START.search(state.src, max(state.pos - len("https"), 0), state.pos + len("://"))
    if silent or state.linkLevel or not (start and start.end() == state.pos and state.pending.endswith(start[0])):
        return False
    if not (rest := _ADDRESS_REST.match(state.src, state.pos, state.posMax)):
        return False
    address, state.pending = start[0] + rest[0], state.pending.removesuffix(start[0])
    target = address if EXTERNAL.match(address) else f"https://{address}"
    state.push("link_open", "a", 1).attrs = {"href": state.md.normalizeLink(target)}
    state.push("text", "", 0).content = address
    state.push("link_close", "a", -1)
    state.pos = rest.end()
    return True


_MARKDOWN.inline.add_terminator_char(".")
_MARKDOWN.inline.ruler.after("text", "address", _address)
_MARKDOWN.inline.ruler.before("image", "embed", _embed)
_MARKDOWN.inline.ruler.before("emphasis", "times", _times)
