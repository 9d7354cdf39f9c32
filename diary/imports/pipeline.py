"""Finds out what a file, zip or folder holds, and imports it. One bad record stops nothing."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import Timeout

from diary import limits
from diary.agenda import imports as agenda
from diary.errors import BadInput, quoted
from diary.health import imports as health
from diary.health.migraine import forecast
from diary.imports import json_list, jsonl, own_exports, refusals
from diary.journal import imports as entries
from diary.journal.kinds import NOTES, NoteLine
from diary.kinds.import_run import Run
from diary.store.copying import side_files
from diary.words import counted
from integrations.formats import diaries, ical, plain_csv, workbooks
from integrations.formats import health as trackers
from integrations.formats.health import oura
from integrations.formats.records import (
    Appointment,
    Column,
    Format,
    Measured,
    Options,
    Plan,
    Record,
    Remark,
    Skipped,
    Writing,
    left_out,
)
from integrations.formats.source import HEAD_BYTES, FormatError, Member, Question, Source

_BY_ITSELF = "If one holds a diary or daily figures, import it by itself."
_APART = (*refusals.PACKED, *workbooks.SUFFIXES, ".csv", ".jsonl", ".ics")
_TEXT = (".txt", ".md", ".markdown", ".org", ".csv", ".tsv", ".json", ".xml", ".ics")

_Reader = Callable[[], None]

_store_moods = partial(health.store_days, kind="mood days")


def own_files(run: Run) -> list[Path]:
    """List the database's files, which a source must pass over."""
    database = run.home.db.path.resolve()
    return [database, *side_files(database)]


def bring_in(run: Run, source: Source, options: Options) -> None:
    """Import a source, and fill `run.report`. That tells how far it got even if this raises, as with a `Question`."""
    run.caller.require_privilege("import")
    run.home.db.require_local()
    refusals.check(source)
    try:
        held = run.home.db.lock("import").acquire(blocking=False)
    except Timeout:
        raise BadInput("Another import is under way. Try again when it has ended.") from None
    with held:
        options = replace(options, several=len(source.members) > 1)
        source.counting = False
        readings = _recognised(run, source, options)
        source.counting = True
        for title, found, read in readings:
            run.report.formats.append(title)
            try:
                read()
            except FormatError as error:
                run.report.skip(found[0].place() if len(found) == 1 else title, error)
            run.flush()
    _note_other_encodings(source)
    for member, reason in source.unreadable.items():
        if not member.used:
            run.report.skip(member.place(), reason)
    described = {column.name for column in run.report.columns}
    for name in (name for name in options.columns if name not in described):
        run.report.warn(f"No sheet has a column {quoted(name)}, so --column did nothing for it.")
    if not run.report.formats:
        raise BadInput(refusals.why_none(source))
    _name_the_rest(run, source)
    if run.report.id and run.report.kinds.keys() - {"entries", "attachments", "memories", "reminders"}:
        forecast.keep_current(run.home, run.caller)


def _note_other_encodings(source: Source) -> None:
    """Mark as unreadable each text file that no reader took and that does not decode, which may be why."""
    for member in source.members:
        may_be_text = member.suffix in _TEXT or (not member.suffix and len(source.members) == 1)
        if may_be_text and not member.used and not member.attached:
            try:
                with suppress(FormatError), member.open_text() as file:
                    file.read(HEAD_BYTES)
            except Question as question:
                source.unreadable[member] = str(question)


def _name_the_rest(run: Run, source: Source) -> None:
    """Warn of the files that no reader took."""
    told = {
        *source.unreadable,
        *(member for archive, inside in source.archives.items() if archive.used for member in inside),
    }
    rest = [member for member in source.members if not member.used and member not in told]
    apart = [member for member in rest if member.suffix in _APART]
    named = set(apart)
    for remark in left_out("Tables and archives left out", [str(member.path) for member in apart], _BY_ITSELF):
        run.report.warn(remark.text)
    if rest := [member for member in rest if member not in named]:
        kinds = Counter(member.suffix[:10] or "no ending" for member in rest).most_common(8)
        names = ", ".join(str(member.path) for member in rest[:5])
        more = f" and more ({', '.join(f'{number:,} {kind}' for kind, number in kinds)})" if len(rest) > 5 else ""
        run.report.warn(f"{counted(len(rest), 'file')} left out, as nothing that Recall imports: {names}{more}.")


def _recognised(run: Run, source: Source, options: Options) -> list[tuple[str, Sequence[Member], _Reader]]:
    """List what to read, in order. The files are checked first, so that one in another encoding stops everything."""
    readings: list[tuple[str, Sequence[Member], _Reader]] = []
    apps = set[str]()

    def take(
        find: Callable[[Sequence[Member]], Iterable[Member]], among: Sequence[Member] = source.members
    ) -> list[Member]:
        found = list(find([member for member in among if not member.used and not member.attached]))
        for member in found:
            member.used = True
        return found

    def add(kind: Format, found: Sequence[Member]) -> None:
        if kind in diaries.FORMATS:
            source.mark_attached(_attachments(kind, found, source, options))
            found = [member for member in found if not member.attached]
        elif kind not in trackers.FORMATS:
            for member in found if kind is not workbooks.FORMAT else ():
                member.check_encoding()
        elif readings:
            # A tracker reads all its files before it gives a record, which is check enough if it is the first to store.
            _attachments(kind, found, source, options)
        if found:
            apps.add(kind.name)
            readings.append((kind.title, found, partial(_read, run, kind, found, source, options)))

    markdown = own_exports.markdown_format(run)
    exports, days = list(filter(own_exports.is_jsonl_export, source.members)), markdown.find(source.members)
    folders = {*map(own_exports.folder_of_files, exports), *map(own_exports.markdown_files_folder, days)}
    source.mark_attached(file for file in source.files if file.path.parent in folders)
    for kind in (markdown, *diaries.NOTES, own_exports.sheet_format(run)):
        if found := take(kind.find):
            add(kind, found)
    # Stored first, since their entries keep their numbers where those are free.
    for position, member in enumerate(take(list, exports)):
        member.check_encoding()
        readings.insert(position, (own_exports.TITLE, [member], partial(own_exports.read_jsonl_export, run, member)))
    for kind in (*trackers.FORMATS, *diaries.OTHERS):
        # Oura's trends are also a plain sheet, whose reader takes these flags.
        if kind is oura.FORMAT and not options.several and (options.columns or options.read_as):
            continue
        if found := take(kind.find):
            add(kind, found)
    loose = _loose(source, apps)
    for member in take(workbooks.FORMAT.find, loose):
        add(workbooks.FORMAT, [member])
    for member in take(partial(filter, json_list.recognises), loose):
        member.check_encoding()
        readings.append((json_list.TITLE, [member], partial(json_list.read, run, member, options)))
    for member in take(partial(filter, jsonl.recognises), loose):
        member.check_encoding()
        readings.append(("JSON Lines", [member], partial(jsonl.read, run, member)))
    if found := take(ical.FORMAT.find, loose):
        add(ical.FORMAT, found)
    for member in take(plain_csv.FORMAT.find, loose):
        add(plain_csv.FORMAT, [member])
    return readings


def _attachments(kind: Format, found: Sequence[Member], source: Source, options: Options) -> set[Member]:
    """Find the attached files by a reading that stores nothing. A fault is reported when they are read again."""
    attached = set[Member]()
    with suppress(FormatError):
        for record in kind.read(found, source, options):
            if isinstance(record, Writing):
                attached.update(media.member for media in record.media)
    return attached


def _loose(source: Source, apps: set[str]) -> Sequence[Member]:
    """List the files that may be plain CSV, JSON Lines or calendars. In an app's export they are something else."""
    if not any(member.used for member in source.members):
        return source.members
    folders = {part for member in source.members for part in member.path.parts[:-1]}
    if apps & {"fitbit", "logseq"} or ".obsidian" in folders:
        return []
    top = min(len(member.path.parts) for member in source.members)
    return [member for member in source.members if len(member.path.parts) == top]


def _read(run: Run, kind: Format, found: Sequence[Member], source: Source, options: Options) -> None:
    for record in kind.read(found, source, options):
        if isinstance(record, Remark):
            run.report.warn(record.text)
        elif isinstance(record, Column):
            run.report.describe(replace(record, metric=health.name_from_sheet(record.metric)))
        else:
            try:
                _take(run, kind, record)
            except BadInput as error:
                run.report.skip(record.place, error)


def _take(run: Run, kind: Format, record: Record) -> None:
    if isinstance(record, Skipped):
        run.report.skip(record.place, record.reason)
    elif isinstance(record, Writing):
        run.queue(entries.store, entries.from_writing(run, record, kind.name), len(record.text))
    elif isinstance(record, Appointment):
        agenda.take(run, record)
    elif isinstance(record, Plan):
        run.queue(NOTES.store, _note(run, record), len(record.text))
    elif isinstance(record, Measured):
        store = _store_moods if kind in diaries.FORMATS else health.store_days
        run.queue(store, health.from_measured(record, kind.name))
    elif not isinstance(record, Remark | Column):
        run.queue(health.store_logs, health.from_event(run, record, kind.name))


def _note(run: Run, plan: Plan) -> NoteLine:
    limits.check_text(plan.text, "plan")
    readers = entries.audience_of(run, None, None)
    return NoteLine(
        day=plan.day, kind="plan", text=plan.text, scope=readers.scope, restricted=readers.restricted, saved_at=run.now
    )
