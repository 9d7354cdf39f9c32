"""Entries and notes as the templates take them."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from diary.access import scopes
from diary.journal import attachments, tags
from diary.journal.entry import Entry
from diary.web import prose
from diary.web.visit import Visit

# In a list, a longer entry is cut, and its own page has the rest.
LISTED_CHARS = 10_000


@dataclass(frozen=True)
class Shown:
    entry: Entry
    body: Markup
    tags: list[str]
    cut: bool
    editable: bool


def entries(visit: Visit, found: Sequence[Entry], *, whole: bool = False) -> list[Shown]:
    files = attachments.of_entries(visit.home, visit.caller, [entry.id for entry in found]) if found else {}

    def one(entry: Entry) -> Shown:
        text = entry.content if whole else entry.content[:LISTED_CHARS]
        body = prose.html(text, files.get(entry.id, ()), visit.url)
        return Shown(entry, body, tags.split(entry.tags), text != entry.content, editable(visit, entry))

    return [one(entry) for entry in found]


def editable(visit: Visit, entry: Entry) -> bool:
    return visit.can_write and not entry.locked_for(visit.caller)


def scopes_of(visit: Visit) -> dict[str, bool]:
    """The scopes that the visitor may choose among, and whether each is active. Only the owner learns their names."""
    return scopes.listed(visit.home.config_file, visit.home.db) if visit.caller.privileged else {}


def audience_chosen(visit: Visit) -> tuple[str | None, bool | None]:
    """The scope and the restricted flag that the `readers` macro's field names. Without it, the feature's default."""
    choice = visit.text("readers")
    kind, _, scope = choice.partition(":")
    return scope or None, kind != "open" if choice else None
