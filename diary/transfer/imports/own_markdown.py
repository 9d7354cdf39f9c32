"""Reads Recall's own Markdown export. What the diary would export word for word is already present."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import unquote

from sqlalchemy import exists

from diary.kinds.kind import View
from diary.kinds.run import Run
from diary.store.tables import entries
from diary.store.transfer_tables import attachments
from diary.transfer.exports import markdown
from integrations.formats.dates import Dates
from integrations.formats.omissions import each_file
from integrations.formats.records import Format, Media, Options, Record, Remark, Writing
from integrations.formats.source import Member, Source

_NAME = "markdown"
# An entry that came from here without its files is read again, and so gets them.
_WHOLE = entries.c.source.is_distinct_from(_NAME) | exists().where(attachments.c.entry_id == entries.c.id)
_FRONT = re.compile(rf"---\r?\ndate: (\S+)\r?\nsource: {markdown.SOURCE}\r?\n(.*?)^---\r?$", re.DOTALL | re.MULTILINE)
_HEADING = r"## (?:(?:[01]\d|2[0-3]):[0-5]\d|Plan|Summary)(?: \(\S+\))?\n"
_TIMED = re.compile(r"## (\d\d:\d\d)(?: \(\S+\))?\n")
_TAGS = re.compile(r"\n\n(#[^\s#]+(?: #[^\s#]+)*)\Z")
_FILE = re.compile(rf"\]\(\.\./{markdown.FILES}/([^()/\n]+)\)")


def format_for(run: Run) -> Format:
    return Format(_NAME, "a Recall export as Markdown", _find, partial(_read, run))


def folder_of_files(day_file: Member) -> PurePosixPath:
    return day_file.path.parent.parent / markdown.FILES


def _find(members: Sequence[Member]) -> list[Member]:
    return [member for member in members if member.suffix == ".md" and _FRONT.match(member.head)]


def _read(run: Run, found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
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
    """The known ones go first, since their text may have a line that looks like a heading."""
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
