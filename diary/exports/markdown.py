"""A folder with one Markdown file a day, which opens in Obsidian as daily notes."""

import heapq
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import chain, count, groupby
from operator import itemgetter
from urllib.parse import quote, unquote

import yaml
from sqlalchemy import ColumnElement

from diary.exports.destination import Destination
from diary.facts import cards, wording
from diary.journal import attachments, calendar, embeds, sharing
from diary.journal.attachments import Attachment
from diary.journal.entry import Entry, split
from diary.journal.kinds import ENTRIES, NOTES
from diary.kinds.kind import View
from diary.store.tables import day_notes, entries
from diary.words import fold

FILES, CARDS = "attachments", "people"
SOURCE = "recall"
"""The property by which an import knows these files."""

Section = tuple[date, str, Sequence[str]]
"""A day, a part of its file, and that part's tags."""


def write(view: View, to: Destination) -> None:
    copied: set[str] = set()

    def copy(file: Attachment) -> None:
        if _file_name(file) not in copied:
            copied.add(_file_name(file))
            to.copy(f"{FILES}/{_file_name(file)}", sharing.for_export(view.home, file), file.name)

    sections = heapq.merge(
        _notes(view, calendar.SEARCHABLE), _entries(view, entries.c.trashed_at.is_(None), copy), key=itemgetter(0)
    )
    for day, group in groupby(sections, itemgetter(0)):
        parts = list(group)
        found = dict.fromkeys(_as_tag(tag) for _, _, its_tags in parts for tag in its_tags)
        properties = {"date": day, "source": SOURCE} | ({"tags": list(filter(None, found))} if any(found) else {})
        front = yaml.safe_dump(properties, allow_unicode=True)
        to.write(f"{day.year:04}/{day}.md", [f"---\n{front}---\n", *(f"\n{text}\n" for _, text, _ in parts)])
        to.counts["day"] += 1
    _write_cards(view, to)


def sections_of(view: View, day: date, which: ColumnElement[bool]) -> list[str]:
    """List the sections of a day's file, including replaced and trashed ones. `which` chooses the entries."""
    found = *_notes(view, day_notes.c.day == day), *_entries(view, (entries.c.day == day) & which, lambda file: None)
    return [text for _, text, _ in found]


def _write_cards(view: View, to: Destination) -> None:
    """Write a page for each card, with the aliases by which Obsidian finds its mentions."""
    today, used = view.home.now().date(), set[str]()
    for card in cards.shown(cards.load(view.conn, view.caller, view.caller.reach(), today)):
        plain = " ".join(re.sub(r"[^\w()'-]+", " ", f"{card.name} {card.scope or ''}").split())[:50] or "card"
        name = next(each for each in chain([plain], (f"{plain} {n}" for n in count(2))) if fold(each) not in used)
        used.add(fold(name))
        front = yaml.safe_dump({"aliases": card.aliases, "source": SOURCE}, allow_unicode=True)
        now, past = (
            "".join(f"- {wording.line(fact, today)}\n" for fact in card.facts if fact.held(today) == held)
            for held in (True, False)
        )
        parts = f"---\n{front}---\n", f"# {card.name}\n", now, past and f"## Not current\n\n{past}"
        to.write(f"{CARDS}/{name}.md", ["\n".join(filter(None, parts))])
        to.counts["card"] += 1


def _notes(view: View, which: ColumnElement[bool]) -> Iterator[Section]:
    for note in NOTES.by_day(view, which):
        # An import knows a section by a heading of one word, with at most one more in brackets.
        period = note.period if note.kind in calendar.LONG_SUMMARIES.values() else None
        about = "/".join(filter(None, [period, note.audience.scope]))
        heading = note.kind.split()[-1].capitalize() + (f" ({about})" if about else "")
        yield note.day, f"## {heading}\n\n{note.content.rstrip()}", ()


def _entries(view: View, which: ColumnElement[bool], copy: Callable[[Attachment], None]) -> Iterator[Section]:
    for row, files in ENTRIES.with_files(view, entries.c.day, which):
        entry = Entry.from_row(row)
        for file in files:
            copy(file)
        scope = f" ({entry.audience.scope})" if entry.audience.scope else ""
        its_tags = split(entry.tags)
        marks = " ".join(f"#{tag}" for tag in map(_as_tag, its_tags) if tag)
        parts = f"## {entry.at:%H:%M}{scope}", _linked(entry.content.rstrip(), files), marks
        yield row.day, "\n\n".join(filter(None, parts)), its_tags


def _linked(text: str, files: Sequence[Attachment]) -> str:
    """Point a text's embeds to the exported files, and append those that it does not mention."""
    shown = set()

    def embed(file: Attachment, label: str | None) -> str:
        shown.add(file.name)
        return f"![{label or ''}](../{FILES}/{quote(_file_name(file))})"

    def relinked(match: re.Match[str]) -> str:
        file = attachments.linked_by(match["wiki"] or unquote(match["path"]), files)
        return embed(file, match["alt"]) if file else match[0]

    text = embeds.EMBED.sub(relinked, text) if files else text
    return "\n\n".join([text, *(embed(file, None) for file in files if file.name not in shown)])


def _file_name(file: Attachment) -> str:
    """Name an attachment's file so that it is unique, and allowed on every system."""
    return f"{file.sha256[:12]}-{re.sub(r'[^A-Za-z0-9.-]+', '_', sharing.name(file))[-80:].rstrip('.')}"


def _as_tag(tag: str) -> str:
    """Turn a tag into one of Obsidian's, which have no spaces or punctuation, and are not all digits."""
    plain = re.sub(r"[\s!-,.:-@\[-^`{-~]+", "-", tag).strip("-")
    return f"_{plain}" if plain.isdigit() else plain
