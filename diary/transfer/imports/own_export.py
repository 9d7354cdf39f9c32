"""Reads Recall's own export. It keeps every field, and never overwrites what the diary has."""

import re
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from diary.access.caller import Audience
from diary.errors import BadInput, quoted
from diary.health.logs import Log
from diary.health.sync.exchange import Wire
from diary.health.values import DayValues
from diary.journal.aging import Tier
from diary.journal.entry import Entry
from diary.memory import portable
from diary.transfer import export_lines
from diary.transfer.imports import entries, health, jsonl, memories, own_rows, past_work
from diary.transfer.imports.batches import Batches
from diary.transfer.imports.run import Run
from integrations.formats.errors import FormatError
from integrations.formats.records import Media
from integrations.formats.source import Member

TITLE = "a Recall export"

_HEADER = re.compile(r'\s*\{[^\n]*"type": ?"recall-export"')
_fill_days = partial(health.store_days, overwrite=False)


def recognises(member: Member) -> bool:
    return member.suffix not in (".md", ".jpeg", ".jpg") and bool(_HEADER.match(member.head))


def folder_of_files(export: Member) -> PurePosixPath:
    return export.path.parent / export_lines.FILES


def read(run: Run, member: Member, batches: Batches) -> None:
    if run.scope or run.restricted is not None:
        run.report.warn("An export says who may read each item, so --scope and --restricted were not used.")
    files = {file.path.stem: file for file in member.source.files if file.path.parent == folder_of_files(member)}
    earlier: list[export_lines.Revision] = []
    remembered = []
    for place, data in jsonl.objects(run, member):
        if run.unscoped:
            _unscope(data)
        try:
            line = _line(data)
            if isinstance(line, export_lines.Memory):
                remembered.append(portable.check(run.home, run.caller, line.memory))
        except BadInput as error:
            run.report.skip(place, error)
            continue
        if isinstance(line, export_lines.Revision):
            earlier.append(line)
        elif isinstance(line, export_lines.Entry):
            arrival = _arrival(run, place, line, [old for old in earlier if old.entry == line.id], files)
            batches.add(entries.store, arrival, sum(len(version.content) for version in (line, *earlier)))
            earlier = []
        elif isinstance(line, export_lines.Note):
            batches.add(own_rows.store_notes, line, len(line.text))
        elif isinstance(line, export_lines.Measured):
            batches.add(_fill_days, DayValues(**dict(line)))
        elif isinstance(line, export_lines.Log):
            batches.add(health.store_logs, Log(**dict(line)))
        elif isinstance(line, export_lines.Forecast):
            batches.add(own_rows.store_forecasts, line)
        elif isinstance(line, export_lines.Delivery):
            batches.add(own_rows.store_deliveries, line)
        elif isinstance(line, export_lines.Said):
            batches.add(past_work.store, line, len(line.text))
    memories.store(run, remembered)
    if earlier:
        run.report.skip(member.place(), "It ends with revisions whose entry is missing. Was it cut short?")


def _unscope(data: dict[str, Any]) -> None:
    """Writing becomes private, and memories are still there for agents."""
    if data.get("scope"):
        data |= {"scope": None, "restricted": True} | ({"reopen": False} if "reopen" in data else {})
    if isinstance(memory := data.get("memory"), dict):
        for each in (memory, *(events if isinstance(events := memory.get("history"), list) else ())):
            if isinstance(each, dict):
                each["scope"] = None


def _line(data: dict[str, Any]) -> Wire | None:
    kind = str(data.pop("type", None))
    if kind == export_lines.HEADER["type"]:
        if data.get("version") != export_lines.HEADER["version"]:
            raise FormatError("It was written by a newer Recall. Upgrade Recall, and import it again.")
        return None
    if kind not in export_lines.MODELS:
        raise BadInput(f"Its type, {quoted(kind)}, is not one that this Recall knows.")
    try:
        return export_lines.MODELS[kind].model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{quoted('.'.join(map(str, problem['loc'])) or kind)}: {problem['msg']}.") from None


def _arrival(
    run: Run, place: str, line: export_lines.Entry, earlier: list[export_lines.Revision], files: dict[str, Member]
) -> entries.Arrival:
    entry, reopen = _version(line, taken_back=line.trashed_at is not None)
    entry = replace(
        entry,
        id=line.id,
        pinned_tier=Tier[line.pinned.upper()] if line.pinned else None,
        foundational=line.foundational,
        trashed_at=line.trashed_at,
        conversation_id=line.conversation_id,
        # Where an export does not say, a restricted entry is taken for the owner's, since nobody else can write one.
        by_owner=line.by_owner if "by_owner" in line.model_fields_set else line.restricted or None,
    )
    media = [Media(file.name, files[file.sha256]) for file in line.attachments if file.sha256 in files]
    if len(media) < len(line.attachments):
        run.report.warn("Some attachments are not there. Import the export's whole folder or zip to add them.")
    past = [_version(old, taken_back=True) for old in earlier]
    withdrawn = line.withdrawn_revisions
    withdrawn += sum(old.reopen is None and not old.restricted and old.scope == line.scope for old in earlier)
    return entries.Arrival(place, entry, line.source, None, media, past, reopen, withdrawn)


def _version(line: export_lines.Version, *, taken_back: bool) -> tuple[Entry, bool]:
    """The entry, and whether undoing its deletion or replacement opens it again.

    A line without `reopen` does not say who took it back, so that counts as the owner's doing.
    """
    reopen = taken_back and (not line.restricted if line.reopen is None else line.reopen and line.restricted)
    audience = Audience(line.scope, line.restricted or reopen)
    return Entry(0, line.date, line.content, ", ".join(line.tags), audience, line.saved_at), reopen
