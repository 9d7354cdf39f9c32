"""What an import says of the files that no reader took."""

from collections import Counter
from contextlib import suppress

from diary.kinds.run import Run
from diary.words import counted
from integrations.formats.errors import FormatError, Question
from integrations.formats.omissions import left_out
from integrations.formats.source import HEAD_BYTES, Member, Source

_BY_ITSELF = "If one holds a diary or daily figures, import it by itself."
_PACKED = (".zip", ".daylio", ".tgz", ".gz", ".tar", ".7z", ".rar")
_TEXT = (".txt", ".md", ".markdown", ".org", ".csv", ".tsv", ".json", ".xml", ".ics")
_OFFICE = "Save a document as plain text or a sheet as CSV, in UTF-8, and import that."
_NOT_READ = {
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf", ".pages"), ("a word processor's document", _OFFICE)),
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), ("a workbook", _OFFICE)),
    ".pdf": ("a PDF", ""),
}


def note_other_encodings(source: Source) -> None:
    """Counts as unreadable each text file that no reader took and that does not decode, which may be why."""
    for member in source.members:
        if not member.used and not member.attached and _may_be_text(member):
            try:
                with suppress(FormatError), member.open_text() as file:
                    file.read(HEAD_BYTES)
            except Question as question:
                source.unreadable[member] = str(question)


def _may_be_text(member: Member) -> bool:
    return member.suffix in _TEXT or (not member.suffix and len(member.source.members) == 1)


def why_none(source: Source) -> str:
    if (ending := source.path.suffix.lower()) in _NOT_READ and not source.path.is_dir():
        what, advice = _NOT_READ[ending]
        return f"{source.path} is {what}, which Recall does not import. {advice}".rstrip()
    if source.unreadable:
        return next(iter(source.unreadable.values()))
    if not any(member.size for member in source.members):
        return f"{source.path} is empty, so nothing was imported."
    heads = [member.head for member in source.members[:20]]
    if any('"chat_messages"' in head for head in heads):
        return f"{source.path} holds claude.ai conversations, which Recall does not import."
    if any(member.path.name == "[Content_Types].xml" for member in source.members):
        return f"{source.path} is an Office file, which Recall does not import. {_OFFICE}"
    if all(member.suffix in _NOT_READ for member in source.members):
        kinds = " and ".join(dict.fromkeys(_NOT_READ[member.suffix][0] for member in source.members))
        return f"{source.path} holds {kinds}, which Recall does not import."
    if packed := next((member for member in source.members if member.suffix in _PACKED), None):
        return f"{packed.path} is an archive inside another, or not a zip. Unpack it, and import what is inside."
    if len(heads) == 1 and heads[0].count("\0") > len(heads[0]) / 3:
        return f"{source.path} has NUL bytes, as UTF-16 text does. Try --encoding utf-16-le or --encoding utf-16-be."
    if len(heads) == 1 and heads[0].lstrip().startswith(("[", "{")) and '"content"' in heads[0]:
        return f"{source.path} is not JSON Lines. Put each entry on a line of its own, with no list around them."
    return (
        f"{source.path} is in no format that Recall knows, so nothing was imported. A diary needs dates as headings or "
        "file names, and a CSV file a header and a column of dates. `recall import --help` lists the formats."
    )


def name_the_rest(run: Run, source: Source) -> None:
    told = {
        *source.unreadable,
        *(member for archive, inside in source.archives.items() if archive.used for member in inside),
    }
    rest = [member for member in source.members if not member.used and member not in told]
    apart = [member for member in rest if member.suffix in _PACKED or member.suffix in (".csv", ".jsonl", ".ics")]
    named = set(apart)
    for remark in left_out("Tables and archives left out", [str(member.path) for member in apart], _BY_ITSELF):
        run.report.warn(remark.text)
    if rest := [member for member in rest if member not in named]:
        kinds = Counter(member.suffix[:10] or "no ending" for member in rest).most_common(8)
        names = ", ".join(str(member.path) for member in rest[:5])
        more = f" and more ({', '.join(f'{number:,} {kind}' for kind, number in kinds)})" if len(rest) > 5 else ""
        run.report.warn(f"{counted(len(rest), 'file')} left out, as nothing that Recall imports: {names}{more}.")
