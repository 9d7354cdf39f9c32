"""What an import says of the files that no reader took."""

from collections import Counter

from diary.transfer.imports.run import Run
from diary.words import counted
from integrations.formats.omissions import left_out
from integrations.formats.source import Source

_BY_ITSELF = "If one holds a diary or daily figures, import it by itself."
_PACKED = (".zip", ".daylio", ".tgz", ".gz", ".tar", ".7z", ".rar")


def why_none(source: Source) -> str:
    if source.unreadable:
        return next(iter(source.unreadable.values()))
    if not any(member.size for member in source.members):
        return f"{source.path} is empty, so nothing was imported."
    heads = [member.head for member in source.members[:20]]
    if any('"chat_messages"' in head for head in heads):
        return f"{source.path} holds claude.ai conversations, which Recall does not import."
    if any(member.path.name == "[Content_Types].xml" for member in source.members):
        return f"{source.path} is an Office file. Save its sheet as CSV UTF-8, and import that."
    if packed := next((member for member in source.members if member.suffix in _PACKED), None):
        return f"{packed.path} is an archive inside another, or not a zip. Unpack it, and import what is inside."
    if len(heads) == 1 and heads[0].count("\0") > len(heads[0]) / 3:
        return f"{source.path} has NUL bytes, as UTF-16 text does. Save the file as UTF-8."
    if len(heads) == 1 and heads[0].lstrip().startswith(("[", "{")) and '"content"' in heads[0]:
        return f"{source.path} is not JSON Lines. Put each entry on a line of its own, with no list around them."
    return (
        f"{source.path} is in no format that Recall knows, so nothing was imported. A CSV file needs a header with a "
        "column named date. `recall import --help` lists the formats."
    )


def name_the_rest(run: Run, source: Source) -> None:
    rest = [member for member in source.members if not member.used and member not in source.unreadable]
    apart = [member for member in rest if member.suffix in _PACKED or member.suffix in (".csv", ".jsonl")]
    named = set(apart)
    for remark in left_out("Tables and archives left out", [str(member.path) for member in apart], _BY_ITSELF):
        run.report.warn(remark.text)
    if rest := [member for member in rest if member not in named]:
        kinds = Counter(member.suffix[:10] or "no ending" for member in rest).most_common(8)
        names = ", ".join(str(member.path) for member in rest[:5])
        more = f" and more ({', '.join(f'{number:,} {kind}' for kind, number in kinds)})" if len(rest) > 5 else ""
        run.report.warn(f"{counted(len(rest), 'file')} left out, as nothing that Recall imports: {names}{more}.")
