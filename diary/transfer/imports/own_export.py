"""Reads Recall's own export. It keeps every field, and never overwrites what the diary has."""

import re
from pathlib import PurePosixPath

from pydantic import ValidationError

from diary import records
from diary.errors import BadInput, quoted
from diary.kinds import lines
from diary.kinds.run import Batches, Reading, Run
from diary.transfer.imports import jsonl
from integrations.formats.errors import FormatError
from integrations.formats.source import Member

TITLE = "a Recall export"

_HEADER = re.compile(r'\s*\{[^\n]*"type": ?"recall-export"')


def recognises(member: Member) -> bool:
    return member.suffix not in (".md", ".jpeg", ".jpg") and bool(_HEADER.match(member.head))


def folder_of_files(export: Member) -> PurePosixPath:
    return export.path.parent / lines.FILES


def read(run: Run, member: Member, batches: Batches) -> None:
    if run.scope or run.restricted is not None:
        run.report.warn("An export says who may read each item, so --scope and --restricted were not used.")
    files = {file.path.stem: file for file in member.source.files if file.path.parent == folder_of_files(member)}
    reading, kinds = Reading(run, batches, files), records.by_line()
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
