"""Turns Markdown into the plain data that `book.typ` sets. No text is ever read as Typst's own markup."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from diary.journal import attachments, markdown
from diary.journal.attachments import Attachment

Node = str | dict[str, Any]
"""Text, or an element: its `tag`, its `children`, and what else that tag needs."""
Embed = tuple[Attachment, str]
"""A file that the text shows, and the text's description of it."""

# Typst nests only so deep, and a page is only so wide.
MOST_LEVELS = 12
LONGEST_ADDRESS = 2_000
# The time to break a paragraph into lines grows faster than its length. A text with such a run is set as it was typed,
# and what is set as it was typed is cut into pieces.
LONGEST_RUN = 4_000
_PIECE = re.compile(rf".{{1,{LONGEST_RUN}}}(?:\s|$)|.{{1,{LONGEST_RUN}}}", re.DOTALL)
# In these languages a word of one letter does not end a line.
_TYING = "cs", "sk", "pl"
_ONE_LETTER = re.compile(r"(?<!\S)([aikosuvwz]) ", re.IGNORECASE)

# Thousands of accents on one letter would take gigabytes to set, so a space ends each 30.
_MARKS = re.compile(r"[^\w\s!-~]{30}(?=[^\w\s!-~])")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]")


def blocks(text: str, language: str, files: Sequence[Attachment] = ()) -> Iterator[tuple[Node | None, list[Embed]]]:
    """Yield each of a text's blocks, with the files that it shows. A block of files alone is None."""
    tokens = None if max(map(len, text.split()), default=0) > LONGEST_RUN else markdown.parse(text)
    if tokens is None or any(each.level > MOST_LEVELS for block in tokens for each in [block, *(block.children or ())]):
        for paragraph in re.split(r"\n\s*\n", text):
            for piece in filter(str.strip, _PIECE.findall(paragraph)):
                yield {"tag": "paragraph", "children": [plain(piece.rstrip())]}, []
        return
    if language in _TYING:
        for token in (token for block in tokens for token in block.children or () if token.type == "text"):
            token.content = _ONE_LETTER.sub("\\1\xa0", token.content)
    for block in SyntaxTreeNode(tokens).children:
        embeds: list[Embed] = []
        node = _node(block, files, embeds)
        yield node or None, embeds


def plain(text: str) -> str:
    """Make a text printable."""
    return _MARKS.sub(r"\g<0> ", _CONTROL.sub("", text)).replace("\t", "    ")


def _node(node: SyntaxTreeNode, files: Sequence[Attachment], embeds: list[Embed]) -> Node:
    match node.type:
        case "text":
            return plain(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline" | "code_block" | "fence":
            return {"tag": node.type.replace("fence", "code_block"), "children": [plain(node.content.rstrip("\n"))]}
        case "image":
            target = str(node.attrs["src"]) if node.meta else unquote(str(node.attrs["src"]))
            if not markdown.EXTERNAL.match(target) and (file := attachments.linked_by(target, files)):
                embeds.append((file, node.content))
                return ""
            return {"tag": "absent", "children": [plain(f"[{node.content or target}]")]}
    inner = node.children[0].children if node.children and node.children[0].type == "inline" else node.children
    children = list(filter(None, (_node(child, files, embeds) for child in inner)))
    element = {"tag": node.type, "children": children}
    match node.type:
        case "paragraph":
            # An embedded file leaves its line behind.
            words = [place for place, child in enumerate(children) if not isinstance(child, str) or child.strip()]
            return element | {"children": children[words[0] : words[-1] + 1]} if words else ""
        case "link" if markdown.EXTERNAL.match(address := str(node.attrs["href"])) and len(address) <= LONGEST_ADDRESS:
            shown = plain(unquote(address).removeprefix("mailto:"))
            spelled_out = children in ([shown], [address], [shown.partition("//")[2]])
            return element | {"address": address, "footnote": None if spelled_out else shown}
        case "heading":
            return element | {"level": int(node.tag[1])}
        case "ordered_list":
            return element | {"start": int(node.attrs.get("start", 1))}
        case "list_item":
            return element | {"done": node.meta.get("done")}
        case "th" | "td":
            return element | {"align": str(node.attrs.get("style", "start")).removeprefix("text-align:")}
    return element
