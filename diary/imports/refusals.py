"""Says what a file that cannot be imported seems to be, and what to do with it."""

from diary.errors import BadInput
from integrations.formats.source import COMPOUND_FILE, Member, Source

PACKED = (".zip", ".daylio", ".tgz", ".gz", ".tar", ".7z", ".rar")

_AS_WORD = "Open it, save or export it as Word (.docx), and import that."
_AS_EXCEL = "Open it, save or export it as Excel (.xlsx), and import that."
_RESTORE = "`recall restore` brings it back. To add one diary to another, import what `recall export` writes."
_KINDS = {
    ".doc": ("a Word document of the old kind", _AS_WORD),
    ".rtf": ("a rich text (RTF) document", _AS_WORD),
    ".odt": ("an OpenDocument text", _AS_WORD),
    ".pages": ("a Pages document", _AS_WORD),
    ".one": ("a OneNote section", _AS_WORD),
    ".html": ("a web page", "Copy its text into a Word document or a text file, and import that."),
    ".gdoc": ("a link to a Google document", "Download the document as Word (.docx), and import that."),
    ".gsheet": ("a link to a Google sheet", "Download the sheet as Excel (.xlsx), and import that."),
    ".numbers": ("a Numbers workbook", _AS_EXCEL),
    ".xls": ("named as a workbook, but is none", _AS_EXCEL),
    ".pptx": ("a presentation", "Copy its text into a Word document or a text file, and import that."),
    ".enex": ("an Evernote export", "Convert its notes to Markdown files that are named after their days."),
    ".pdf": ("a PDF", "Import the document that it was made from, or copy its text into a .txt or Word file."),
    ".jpg": ("a picture or a recording", "Add it to an entry with `recall write --attach`."),
    ".age": ("an encrypted backup", "If it is Recall's, give its folder to `recall restore`, with the passphrase."),
    ".db": ("an SQLite database", "If it is Recall's, `recall restore` brings it back. If not, use its app's export."),
    ".gz": ("an archive, but not a zip", "Unpack it, and import what is inside."),
}
_ALIASES = {
    ".htm": ".html",
    **dict.fromkeys((".xlsx", ".ods"), ".xls"),
    **dict.fromkeys((".jpeg", ".png", ".heic", ".mp3", ".m4a", ".mp4", ".mov"), ".jpg"),
    **dict.fromkeys((".tgz", ".tar", ".7z", ".rar"), ".gz"),
}
_BY_MAGIC = {
    b"%PDF-": ".pdf",
    b"{\\rtf": ".rtf",
    b"age-encryption.org/": ".age",
    b"-----BEGIN AGE ENCRYPTED": ".age",
    b"SQLite format 3": ".db",
}


def check(source: Source) -> None:
    """Refuse what a reader might take a part of: Recall's bundle, or text that is not plain under a plain name."""
    if any(member.path.name == "recall-bundle.json" and len(member.path.parts) < 3 for member in source.members):
        raise BadInput(f"{source.path} is a backup of a whole Recall diary. {_RESTORE}")
    if len(source.members) == 1 and _by_magic(source.members[0]) in (".pdf", ".rtf"):
        raise BadInput(why_none(source))


def why_none(source: Source) -> str:
    """Say why nothing in the source could be imported."""
    members, path = source.members, source.path
    # A Pages or Numbers file is a zip or a folder.
    if path.suffix.lower() in (".pages", ".numbers"):
        return "{} is {}. {}".format(path, *_KINDS[path.suffix.lower()])
    if any(member.suffix == ".age" for member in members) and len(members) > 1:
        return f"{path} holds encrypted backups. If they are Recall's, `recall restore {path}` brings the diary back."
    if reasons := [why for member, why in source.unreadable.items() if member.attached]:
        return reasons[0]
    kinds = [_KINDS.get(_by_magic(member) or _by_name(member)) for member in members[:1000]]
    if kinds and all(kinds) and (kind := kinds[0]):
        own = len(members) == 1 and members[0].path.name == path.name
        return f"{path if own else f'{members[0].path} in {path}'} is {kind[0]}. {kind[1]}"
    if source.unreadable:
        return next(iter(source.unreadable.values()))
    if not any(member.size for member in members):
        return f"{path} is empty, so nothing was imported."
    heads = [member.head for member in members[:20]]
    if any('"chat_messages"' in head for head in heads):
        return f"{path} holds claude.ai conversations, which Recall does not import."
    if packed := next((member for member in members if member.suffix in PACKED), None):
        return f"{packed.path} is an archive inside another, or not a zip. Unpack it, and import what is inside."
    if len(heads) == 1 and (reason := _why_not_text(members[0], heads[0])):
        return f"{path} is in no format that Recall knows. {reason}"
    return (
        f"{path} is in no format that Recall knows, so nothing was imported. A diary needs dates as headings or "
        "file names, and a sheet a header and a column of dates. `recall import --help` lists the formats."
    )


def _why_not_text(member: Member, head: str) -> str:
    if member.magic.startswith((COMPOUND_FILE, b"PK")):
        return "It seems to be an Office file. Save it as Word (.docx) or Excel (.xlsx), without a password."
    if head.count("\0") > len(head) / 3:
        return "It has NUL bytes, as UTF-16 text does. Try --encoding utf-16-le or --encoding utf-16-be."
    if member.suffix == ".json":
        return 'It is JSON, but no list of entries such as [{"date": "2025-03-10", "text": "Rain."}].'
    if member.suffix in (".csv", ".tsv"):
        return "It seems to be a table, but has no header above a column of dates. Add a first line such as date,text."
    if member.suffix in (".txt", ".md", ".org"):
        return (
            "It is text, but no line in it is a date. Put each day's date on a line of its own, or name the file "
            f"after its day, as in 2025-03-10{member.suffix}."
        )
    return ""


def _by_magic(member: Member) -> str:
    start = member.magic
    return next((kind for magic, kind in _BY_MAGIC.items() if start.startswith(magic)), "")


def _by_name(member: Member) -> str:
    return _ALIASES.get(member.suffix, member.suffix) if member.size else ""
