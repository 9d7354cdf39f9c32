"""Logseq's journals, in Markdown or Org: a graph, its journals folder, or one file.

A block reference becomes that block's first line.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from integrations.formats.dates import is_date
from integrations.formats.diaries import notes
from integrations.formats.diaries.notes import JODA, Name, name_of, pattern
from integrations.formats.diaries.reading import obsidian_vaults
from integrations.formats.records import Format, Options, Record, left_out
from integrations.formats.source import FormatError, Member, Question, Source

QUOTED_CHARS = 1_000

_USUAL_NAME = re.compile(r"\d{4}_\d\d_\d\d")
_BULLET = re.compile(r"[ \t]*(?:-|\*+)(?:[ \t]+|$)")
_ID = re.compile(r"(?:id::|:id:) +([\da-f-]{36})", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    rf"{_ID.pattern}|(?:collapsed::|:collapsed:|heading::) +(?:true|false|\d)|logseq\.order-list-type:: \w+"
    r"|(?:now|later|todo|doing|done|created-at|updated-at):: \d{13}|:(?:LOGBOOK|PROPERTIES|END):"
    r"|CLOCK: \[.*|\*? ?State \"\w+\" from .*",
    re.IGNORECASE,
)
_TITLE = re.compile(r"(?:title::?|#\+title:) (.*)", re.IGNORECASE)
_REFERENCE = re.compile(r"\{\{embed \(\(([\da-f-]{36})\)\) ?\}\}|\(\(([\da-f-]{36})\)\)")


def find(members: Sequence[Member]) -> list[Member]:
    """The journals, with their graph's pages and backup copies, which could pass for another app's notes."""
    pages = [member for member in members if member.suffix in (*notes.MARKDOWN, ".org")]
    names, others = _classify(pages, pages[0].source) if pages else ({}, [])
    return [*names, *others] if names else []


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    names, others = _classify(members, source)
    blocks = dict(_blocks([*(page for page in others if not _is_copy(page)), *names]))
    yield from notes.read(names, source, options, lambda text: _tidied(text, blocks))
    yield from left_out("Left out as Logseq's pages and backup copies", [str(page.path) for page in others])
    for member in source.members:
        member.used |= member.path.parent.name == "logseq" and member.suffix in (".edn", ".css", ".js")


def _classify(pages: Sequence[Member], source: Source) -> tuple[dict[Member, Name], list[Member]]:
    """The journals, and the other pages of their graphs. With no settings, the usual name marks a journal."""
    graphs = {
        page.path.parent.parent: (page.path.parent, pattern("", JODA))
        for page in pages
        if page.path.parent.name == "journals" and _USUAL_NAME.fullmatch(page.path.stem) and not _is_copy(page)
    }
    for member in source.members:
        if member.path.parts[-2:] == ("logseq", "config.edn"):
            top = member.path.parent.parent
            journals = top / (_setting(member, "journals-directory").strip("/") or "journals")
            graphs[top] = journals, pattern(_setting(member, "journal/file-name-format"), JODA)
    vaults = obsidian_vaults(source)
    names, others = {}, []
    for page in pages:
        root = next((parent for parent in page.path.parents if parent in graphs), None)
        if root is not None and page.path.is_relative_to(graphs[root][0]):
            name = name_of(page, graphs[root][1])
        elif root is not None and page.path.relative_to(root).parts[0] in ("pages", "logseq", "whiteboards"):
            name = None
        elif vaults.isdisjoint(page.path.parents) and (_USUAL_NAME.fullmatch(page.path.stem) or page.suffix == ".org"):
            name = name_of(page)
        else:
            continue
        if name and not _is_copy(page):
            names[page] = name
        else:
            others.append(page)
    return names, others


def _is_copy(page: Member) -> bool:
    return notes.is_hidden(page) or bool(re.search(r"(?:^|/)logseq/(?:bak|version-files)/", str(page.path)))


def _setting(config: Member, key: str) -> str:
    with suppress(FormatError, Question):
        for line in config.lines():
            if match := re.search(rf':{key}\s+"([^"]*)"', line.partition(";")[0]):
                return match[1]
    return ""


def _blocks(pages: Iterable[Member]) -> Iterator[tuple[str, str]]:
    """The first line of each block that has an id, after that id."""
    for page in pages:
        first = ""
        with suppress(FormatError, Question):
            for line in page.lines():
                bullet = _BULLET.match(line)
                content = line[bullet.end() if bullet else 0 :].strip()
                if match := _ID.fullmatch(content):
                    if first and not bullet:
                        yield match[1], first if len(first) <= QUOTED_CHARS else first[:QUOTED_CHARS] + "…"
                elif bullet or line.startswith("#"):
                    first = content


def _tidied(text: str, blocks: Mapping[str, str]) -> str:
    kept, in_code = list[str](), False
    for line in text.split("\n"):
        bullet = _BULLET.match(line)
        content = line[bullet.end() if bullet else 0 :].strip()
        if not in_code:
            repeats_day = (title := _TITLE.fullmatch(line)) and is_date(title[1].strip('"'))
            if repeats_day or _BOOKKEEPING.fullmatch(content) or (bullet and not content):
                continue
            line = _REFERENCE.sub(lambda match: blocks.get(match[1] or match[2], match[0]), line)
        in_code ^= content.count("```") % 2 == 1
        kept.append(line)
    return "" if all(line.strip() in ("", "---") or _TITLE.fullmatch(line) for line in kept) else "\n".join(kept)


FORMAT = Format("logseq", "Logseq", find, read)
