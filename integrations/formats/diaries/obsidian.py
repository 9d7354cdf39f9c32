"""Obsidian's daily notes: a vault, or any Markdown files that are named after their days."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from integrations.formats.diaries import notes
from integrations.formats.diaries.notes import MOMENT, Name, name_of, pattern
from integrations.formats.diaries.reading import Item, label, objects, obsidian_vaults
from integrations.formats.records import Format, Options, Record, left_out
from integrations.formats.source import FormatError, Member, Question, Source

_PERIODIC = re.compile(r"[\W\d_]*(?:weekly|monthly|quarterly|yearly)(?:[-_ ](?:notes|reviews?))?", re.IGNORECASE)
_WEEK = re.compile(r"^[\W\d_]*(?:week(?: of)?|weekly(?: review| notes?)?)[\W\d_]*$", re.IGNORECASE)


@dataclass(frozen=True)
class _Vault:
    folder: PurePosixPath
    """Of the daily notes."""
    naming: re.Pattern[str] | None = None
    templates: Sequence[PurePosixPath] = ()


def find(members: Sequence[Member]) -> list[Member]:
    """Every page, if any is a daily note, so that the others can be accounted for."""
    pages = [member for member in members if member.suffix in notes.MARKDOWN]
    return pages if pages and _classify(pages, pages[0].source)[0] else []


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    names, others = _classify(members, source)
    yield from notes.read(names, source, options)
    for what, paths in others.items():
        yield from left_out(f"Left out as {what}", paths)
    for member in source.members:
        member.used |= ".obsidian" in member.path.parts


def _classify(pages: Sequence[Member], source: Source) -> tuple[dict[Member, Name], dict[str, list[str]]]:
    """The daily notes, and the paths of the other pages by what they are."""
    vaults = _vaults(source)
    names, others = {}, defaultdict[str, list[str]](list)
    for page in pages:
        path, folders = page.path, page.path.parts[:-1]
        vault = next((vaults[parent] for parent in path.parents if parent in vaults), _Vault(PurePosixPath()))
        name = name_of(page, vault.naming)
        if notes.is_hidden(page):
            what = "pages in hidden folders"
        elif any(map(notes.TEMPLATES.fullmatch, folders)) or any(
            map(path.with_suffix("").is_relative_to, vault.templates)
        ):
            what = "templates"
        elif name is None:
            what = "pages that are not named after one day"
        elif any(map(_PERIODIC.fullmatch, folders)) or _WEEK.match(name.title):
            what = "weekly and longer notes"
        elif not PurePosixPath(str(path).casefold()).is_relative_to(str(vault.folder).casefold()):
            what = f"dated pages outside the daily notes folder, {vault.folder}; import their own folder to add them"
        else:
            names[page] = name
            continue
        others[what].append(str(path))
    return names, others


def _vaults(source: Source) -> dict[PurePosixPath, _Vault]:
    files = {member.path: member for member in source.members if ".obsidian" in member.path.parts}
    folders = {parent for member in source.members for parent in member.path.parents} if files else set()
    vaults = {}
    for root in obsidian_vaults(source):
        periodic = objects(_settings(files, root, "plugins/periodic-notes/data.json").get("daily"))
        daily = next((each for each in periodic if each.get("enabled")), _settings(files, root, "daily-notes.json"))
        folder = root / label(daily.get("folder")).strip("/")
        templates = label(daily.get("template")), label(_settings(files, root, "templates.json").get("folder"))
        vaults[root] = _Vault(
            folder if folder in folders else root,
            pattern(label(daily.get("format")), MOMENT),
            [root / path.strip("/").removesuffix(".md") for path in templates if path.strip("/")],
        )
    return vaults


def _settings(files: Mapping[PurePosixPath, Member], root: PurePosixPath, name: str) -> Item:
    """Read one of a vault's settings files. It is empty if missing or damaged, and the usual names then apply."""
    with suppress(LookupError, ValueError, RecursionError, FormatError, Question):
        return objects(json.loads(files[root / ".obsidian" / name].text()))[0]
    return {}


FORMAT = Format("obsidian", "Obsidian", find, read)
