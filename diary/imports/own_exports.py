"""Reads Recall's own exports: JSON Lines, Markdown and the health CSV."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import unquote

from pydantic import ValidationError
from sqlalchemy import exists

from diary import records
from diary.errors import BadInput, quoted
from diary.exports import markdown, spreadsheet
from diary.health import values
from diary.imports import jsonl
from diary.kinds import lines
from diary.kinds.import_run import Reading, Run
from diary.kinds.kind import View
from diary.store.tables import attachments, entries
from integrations.formats.dates import Dates
from integrations.formats.health.reading import Cells
from integrations.formats.records import (
    Format,
    Measured,
    Media,
    Migraine,
    Options,
    Period,
    Record,
    Remark,
    Writing,
    each_file,
)
from integrations.formats.source import FormatError, Member, Source
from integrations.formats.table import Row, Table, column_name, find_table

TITLE = "a Recall export"

_HEADER = re.compile(r'\s*\{[^\n]*"type": ?"recall-export"')

_MARKDOWN = "markdown"
# An entry that came from here without its files is read again, and so gets them.
_WHOLE = entries.c.source.is_distinct_from(_MARKDOWN) | exists().where(attachments.c.entry_id == entries.c.id)
_FRONT = re.compile(rf"---\r?\ndate: (\S+)\r?\nsource: {markdown.SOURCE}\r?\n(.*?)^---\r?$", re.DOTALL | re.MULTILINE)
_HEADING = r"## (?:(?:[01]\d|2[0-3]):[0-5]\d|Plan|Summary)(?: \(\S+\))?\n"
_TIMED = re.compile(r"## (\d\d:\d\d)(?: \(\S+\))?\n")
_TAGS = re.compile(r"\n\n(#[^\s#]+(?: #[^\s#]+)*)\Z")
_FILE = re.compile(rf"\]\(\.\./{markdown.FILES}/([^()/\n]+)\)")

_TEXT_COLUMNS = ("medication", "notes")


def is_jsonl_export(member: Member) -> bool:
    return member.suffix not in (".md", ".jpeg", ".jpg") and bool(_HEADER.match(member.head))


def folder_of_files(export: Member) -> PurePosixPath:
    return export.path.parent / lines.FILES


def read_jsonl_export(run: Run, member: Member) -> None:
    """Import Recall's own export. It keeps every field, and never overwrites what the diary has."""
    if run.scope or run.restricted is not None:
        run.report.warn("An export says who may read each item, so --scope and --restricted were not used.")
    files = {file.path.stem: file for file in member.source.files if file.path.parent == folder_of_files(member)}
    reading, kinds = Reading(run, files), records.by_line()
    for place, data in jsonl.objects(run, member):
        reading.place, name = place, str(data.pop("type", None))
        if name == lines.HEADER["type"]:
            if data.get("version") != lines.HEADER["version"]:
                raise FormatError("It was written by a newer Recall. Upgrade Recall, and import it again.")
            continue
        try:
            if name not in kinds:
                raise BadInput(f"Its type, {quoted(name)}, is not one that this Recall knows.")
            if run.unscoped:
                kinds[name].unscope(data)
            line = kinds[name].lines[name].model_validate(data)
        except ValidationError as error:
            problem = error.errors()[0]
            run.report.skip(reading.place, f"{quoted('.'.join(map(str, problem['loc'])) or name)}: {problem['msg']}.")
        except BadInput as error:
            run.report.skip(reading.place, error)
        else:
            kinds[name].read(reading, line)
    reading.place = member.place()
    for kind in records.KINDS:
        kind.finish(reading)


def markdown_format(run: Run) -> Format:
    """Describe Recall's Markdown export. What the diary would export word for word counts as present."""
    return Format(_MARKDOWN, "a Recall export as Markdown", _find_markdown, partial(_read_markdown, run))


def markdown_files_folder(day_file: Member) -> PurePosixPath:
    return day_file.path.parent.parent / markdown.FILES


def sheet_format(run: Run) -> Format:
    """Describe Recall's health CSV. Only what the diary lacks is added, since the sheet does not name its sources."""
    return Format(
        "sheet", "a Recall export as CSV", lambda members: list(filter(_table, members)), partial(_read_sheet, run)
    )


def _find_markdown(members: Sequence[Member]) -> list[Member]:
    return [member for member in members if member.suffix == ".md" and _FRONT.match(member.head)]


def _read_markdown(run: Run, found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    files = {file.path.name: file for file in source.files if file.path.parent.name == markdown.FILES}

    def day_file(member: Member) -> Iterator[Record]:
        text = member.text()
        front = _FRONT.match(text)
        assert front
        day = Dates().day(front[1])
        for name in _FILE.findall(text):
            if file := files.get(unquote(name)):
                file.used = True
        if re.search(r"^(?!tags:)\w", front[2], re.MULTILINE):
            yield Remark("Properties that were added to the exported Markdown files are left out.")
        for section in _new_sections(run, day, text[front.end() :]):
            yield _writing(member, day, section, files)
            yield Remark(
                "Markdown does not say who may read an entry, and its plans and summaries become entries. "
                "The export that `recall export FOLDER` writes keeps everything."
            )

    return each_file(found, day_file)


def _new_sections(run: Run, day: date, body: str) -> list[str]:
    """Split off the sections that the diary lacks. Known ones are cut first: their text may pass for a heading."""
    with run.home.db.read() as conn:
        known = markdown.sections_of(View(run.home, run.caller, conn), day, _WHOLE)
    for section in sorted(known, key=len, reverse=True):
        before, same, after = body.partition("\n" + re.sub(r"\r\n?", "\n", section))
        if same and re.match(rf"\s*(?:\Z|\n{_HEADING})", after):
            body = before + after
            run.report.count("entries", "present")
    return [part.strip("\n").rstrip() for part in re.split(rf"\n(?={_HEADING})", body) if part.strip()]


def _writing(member: Member, day: date, section: str, files: dict[str, Member]) -> Writing:
    timed, tags = _TIMED.match(section), _TAGS.search(section)
    text = section[timed.end() if timed else 0 : tags.start() if tags else None].strip("\n")
    at = datetime.combine(day, time.fromisoformat(timed[1])) if timed else day
    media = [Media(name, files[name]) for name in dict.fromkeys(map(unquote, _FILE.findall(text))) if name in files]
    if not text:
        return Writing(member.place(), at, section)
    return Writing(member.place(), at, text, tags[1].replace("#", "").split() if tags else (), media)


def _table(member: Member) -> Table | None:
    return find_table(member, lambda names: {"date", *spreadsheet.LOGGED} <= set(names))


def _read_sheet(run: Run, found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    with run.home.db.read() as conn:
        series = values.between(conn, date.min, date.max)
        logged = spreadsheet.logged_days(View(run.home, run.caller, conn))
    records: list[Record] = []
    attacks: list[Migraine] = []

    def take(cells: Cells, row: Row) -> None:
        day = cells.day(row["date"])
        has = series.get(day, {}) | logged.get(day, {})
        new = {name: n for name in cells.number_columns if (n := cells.number(row[name])) is not None}
        new = {_text(name): number for name, number in new.items() if _text(name) not in map(column_name, has)}
        said = {name: text for name in _TEXT_COLUMNS if (text := _text(row[name])) and not _says(has, name, text)}
        if not new and not said:
            run.report.count("health days", "present")
        if figures := {name: number for name, number in new.items() if name not in spreadsheet.LOGGED}:
            records.append(Measured(row.place, day, figures))
        if new.get("period_start"):
            records.append(Period(row.place, day))
        severity, scale = new.get("migraine_severity"), int(new.get("migraine_scale") or 10)
        goes_on = attacks and (attacks[-1].last or attacks[-1].first) + timedelta(1) == day and severity is None
        if new.get("migraine") and goes_on:
            attacks[-1] = replace(attacks[-1], last=day)
        elif new.get("migraine"):
            attack = Migraine(row.place, day, medication=said.get("medication"), notes=said.get("notes"))
            attacks.append(attack if severity is None else replace(attack, severity=severity, scale=scale))
            return
        if said:
            text = "\n\n".join(f"{name.capitalize()}: {words}" for name, words in said.items())
            records.append(Writing(row.place, day, text, private=True))

    for table in filter(None, map(_table, found)):
        cells = Cells(
            table, options, ["date"], [name for name in table.columns if name not in ("date", *_TEXT_COLUMNS)]
        )
        yield from cells.each_row(partial(take, cells))
    yield from records
    yield from attacks


def _says(has: Mapping[str, object], name: str, text: str) -> bool:
    return " ".join(text.split()) in " ".join(str(has.get(name, "")).split())


def _text(cell: str) -> str:
    """Return a cell's text without the apostrophe that kept it from being a formula."""
    return cell[1:].strip() if cell.startswith("'") and spreadsheet.looks_like_formula(cell[1:]) else cell
