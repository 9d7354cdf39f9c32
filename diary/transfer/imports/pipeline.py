"""Finds out what a file, zip or folder holds, and imports it. One bad record stops nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import Timeout

from diary.errors import BadInput
from diary.health.migraine import forecast
from diary.store.copying import side_files
from diary.transfer.imports import entries, health, jsonl, own_export, own_markdown, own_sheet, unrecognised
from diary.transfer.imports.batches import Batches
from diary.transfer.imports.run import Run
from integrations.formats import diaries, plain_csv
from integrations.formats import health as trackers
from integrations.formats.errors import FormatError, Question
from integrations.formats.records import Format, Measured, Options, Record, Remark, Skipped, Writing
from integrations.formats.source import Member, Source

Reading = Callable[[Batches], None]

_store_moods = partial(health.store_days, kind="mood days")


def own_files(run: Run) -> list[Path]:
    """Those of the database, which a source must pass over."""
    database = run.home.db.path.resolve()
    return [database, *side_files(database)]


def bring_in(run: Run, source: Source, options: Options) -> None:
    """Fills `run.report`, which also tells how far it got if this raises."""
    run.caller.require_privilege("import")
    run.home.db.require_local()
    try:
        held = run.home.db.lock("import").acquire(blocking=False)
    except Timeout:
        raise BadInput("Another import is under way. Try again when it has ended.") from None
    with held:
        batches, options = Batches(run), replace(options, several=len(source.members) > 1)
        for title, found, read in list(_recognised(run, source, options)):
            run.report.formats.append(title)
            try:
                read(batches)
            except FormatError as error:
                run.report.skip(found[0].place() if len(found) == 1 else title, error)
            except Question as question:
                raise BadInput(str(question)) from None
            batches.flush()
    for member, reason in source.unreadable.items():
        if not member.used:
            run.report.skip(member.place(), reason)
    if not run.report.formats:
        raise BadInput(unrecognised.why_none(source))
    unrecognised.name_the_rest(run, source)
    if run.report.id and run.report.kinds.keys() - {"entries", "attachments", "memories"}:
        forecast.keep_current(run.home, run.caller)


def _recognised(run: Run, source: Source, options: Options) -> Iterator[tuple[str, Sequence[Member], Reading]]:
    def take(
        find: Callable[[Sequence[Member]], Iterable[Member]], among: Sequence[Member] = source.members
    ) -> list[Member]:
        found = list(find([member for member in among if not member.used]))
        for member in found:
            member.used = True
        return found

    for member in take(partial(filter, own_export.recognises)):
        yield own_export.TITLE, [member], partial(own_export.read, run, member)
    apps = set[str]()
    for kind in (own_markdown.format_for(run), own_sheet.format_for(run), *trackers.FORMATS, *diaries.FORMATS):
        if found := take(kind.find):
            apps.add(kind.name)
            yield kind.title, found, partial(_read, run, kind, found, source, options)
    loose = _loose(source, apps)
    for member in take(partial(filter, jsonl.recognises), loose):
        yield "JSON Lines", [member], partial(jsonl.read, run, member)
    for member in take(plain_csv.FORMAT.find, loose):
        yield plain_csv.FORMAT.title, [member], partial(_read, run, plain_csv.FORMAT, [member], source, options)


def _loose(source: Source, apps: set[str]) -> Sequence[Member]:
    """The files that may be plain CSV or JSON Lines. Inside an app's export or vault they hold something else."""
    if not any(member.used for member in source.members):
        return source.members
    folders = {part for member in source.members for part in member.path.parts[:-1]}
    if apps & {"fitbit", "logseq"} or ".obsidian" in folders:
        return []
    top = min(len(member.path.parts) for member in source.members)
    return [member for member in source.members if len(member.path.parts) == top]


def _read(run: Run, kind: Format, found: Sequence[Member], source: Source, options: Options, batches: Batches) -> None:
    for record in kind.read(found, source, options):
        if isinstance(record, Remark):
            run.report.warn(record.text)
            continue
        try:
            _take(run, kind, record, batches)
        except BadInput as error:
            run.report.skip(record.place, error)


def _take(run: Run, kind: Format, record: Record, batches: Batches) -> None:
    if isinstance(record, Skipped):
        run.report.skip(record.place, record.reason)
    elif isinstance(record, Writing):
        batches.add(entries.store, entries.from_writing(run, record, kind.name), len(record.text))
    elif isinstance(record, Measured):
        store = _store_moods if kind in diaries.FORMATS else health.store_days
        batches.add(store, health.from_measured(record, kind.name))
    elif not isinstance(record, Remark):
        batches.add(health.store_logs, health.from_event(run, record, kind.name))
