"""What Obsidian's and Logseq's daily notes share: a file a day, front matter, tags, and links to media."""

import mimetypes
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from urllib.parse import unquote

from integrations.formats.dates import ALL_MONTHS, ANY_WEEKDAY, Dates, folded, is_date
from integrations.formats.diaries.reading import EMPTY, check_text, paragraphs, whole_path
from integrations.formats.records import Media, Options, Record, Writing, each_file, left_out, name_with_folders
from integrations.formats.source import FormatError, Member, Source

# How a daily note's name or folders give its day, where the app has no setting for it.
_MONTH = f"(?:{'|'.join(sorted(ALL_MONTHS, key=len, reverse=True))})"
_YEAR = r"(?P<year>(?:1[89]|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"(?:[-_ ]|[.,] ?)"
_IN_NAME = [
    re.compile(rf"(?<!\d){form}(?!\d)", re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_YEAR}{_GAP}(?P<month>\d\d?|{_MONTH}){_GAP}{_DAY}",
        rf"{_YEAR}年(?P<month>\d\d?)月(?P<day>\d\d?)日",
        rf"{_YEAR}(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)",
        rf"(?P<either>\d\d?{_GAP}\d\d?{_GAP}){_YEAR}",
        r"(?<![\w.])(?P<either>[0-3]?\d\.[01]?\d\.)(?P<year>\d\d)(?![.\w])",
        rf"{_DAY}{_GAP}?(?P<month>{_MONTH}){_GAP}?{_YEAR}",
        rf"(?<![a-z])(?P<month>{_MONTH}){_GAP}{_DAY}{_GAP}{_YEAR}",
    )
]
_IN_FOLDERS = [
    re.compile(rf"(?:^|/){form}(?=(?:[-_ ][^/\d]*)?$)", re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_YEAR}[-/](?:\d{{4}}-)?(?P<month>\d\d?|{_MONTH})(?:[-_ ][^/\d]+)?/{_DAY}",
        rf"{_YEAR}/(?:[^/]+/)?(?P<month>{_MONTH}){_GAP}{_DAY}",
        rf"{_YEAR}/(?:[^/]+/)?{_DAY}{_GAP}?(?P<month>{_MONTH})",
    )
]
_WEEKDAY = re.compile(ANY_WEEKDAY)
_TOKEN = re.compile(r"\[([^\[\]]*)\]|'([^']*)'|[Dd]o|([A-Za-z])\3*|.")
_WORD, _NUMBER = r"[^/\d]{1,20}", r"\d{1,3}"
_COMMON = {"MMMM": ("name", _WORD), "MMM": ("name", _WORD), "MM": ("month", r"\d\d"), "M": ("month", r"\d\d?")}
_FIELDS = {"YYYY": ("year", r"\d{4}"), "YY": ("short", r"\d\d"), "DD": ("day", r"\d\d"), "D": ("day", r"\d\d?")}
# What each token stands for, if it matters, and what it matches.
MOMENT = (
    _COMMON
    | _FIELDS
    | dict.fromkeys(("dddd", "ddd", "dd"), ("", _WORD))
    | dict.fromkeys(("d", "e", "E", "Q", "w", "ww", "W", "WW", "DDD", "DDDD"), ("", _NUMBER))
    | dict.fromkeys(("gggg", "GGGG"), ("", r"\d{4}"))
)
JODA = (
    _COMMON
    | {token.lower(): field for token, field in _FIELDS.items()}
    | {"YYYY": _FIELDS["YYYY"]}
    | dict.fromkeys(("E", "EE", "EEE", "EEEE"), ("", _WORD))
)
_VARIABLE_TOKENS = 8

MARKDOWN = (".md", ".markdown")
TEMPLATES = re.compile(r"[\W\d_]*templates?", re.IGNORECASE)

_FRONT_MATTER = re.compile(r"\n*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"([^\s:#-][^:\n]*):(?:\s|\Z)")
_CODE = re.compile(r"```.*?```|~~~.*?~~~|`[^`\n]+`", re.DOTALL)
_TAG = re.compile(r"(?<!\S)#(?:\[\[([^\[\]\n]+)\]\]|([^\s!-,.:-@\[-^`{-~\u2010-\u2027\u3001\u3002\uff01-\uff1f]+))")
_TAG_FIELD = re.compile(r"^[ \t]*(?:- )?(?:tags::|#\+(?:file)?tags:)(.*)", re.MULTILINE | re.IGNORECASE)
_LINK = re.compile(
    r"\[\[(?:file:)?(?P<wiki>[^\[\]|#\n]+)[\]|#]"
    r"|\]\((?:<(?P<angled>[^<>\n]+)>|(?P<plain>(?:[^()\[\]\n\"]|\([^()\n]*\))+)(?:\"[^\"\n]*\")?\))"
)
# With room for an app's bookkeeping, which does not count.
LARGEST_BYTES = 4_000_000


@dataclass(frozen=True)
class Name:
    day: str
    """For `Dates`, which settles the order of day and month where the name leaves it open."""
    title: str = ""
    """The name, if it says more than the day."""


def pattern(setting: str, tokens: dict[str, tuple[str, str]]) -> re.Pattern[str] | None:
    """Compile an app's date format to match the end of a path, less its extension. A field's last use counts."""
    parts, seen, variable = list[str](), set[str](), 0
    for token in reversed(list(_TOKEN.finditer(setting[:200]))):
        ordinal = token[0] in ("Do", "do")
        field, shape = ("day", r"\d\d?") if ordinal else tokens.get(token[0], ("", ""))
        if not shape:
            parts.append(re.escape(token[1] or token[2] or token[0]))
            continue
        variable += shape in (_WORD, _NUMBER) or shape.endswith("?")
        suffix = r"[a-z.]{0,2}" if ordinal else ""
        parts.append((f"(?P<{field}>{shape})" if field and field not in seen else shape) + suffix)
        seen.add(field)
    whole = "day" in seen and seen & {"month", "name"} and seen & {"year", "short"}
    # Each token of varying length multiplies the ways in which a match can fail.
    return re.compile(f"(?:^|/){''.join(reversed(parts))}$") if whole and variable <= _VARIABLE_TOKENS else None


def name_of(member: Member, setting: re.Pattern[str] | None = None) -> Name | None:
    stem = member.path.stem[:300]
    if setting and (match := setting.search(str(member.path.with_suffix("")))) and (day := _day(match)):
        return Name(day)
    for form in _IN_NAME:
        if (match := form.search(folded(stem))) and (day := _day(match)):
            rest = stem[: match.start()] + " " + stem[match.end() :]
            # Two dates name a span.
            return None if form.search(folded(rest)) else Name(day, _title(stem, rest))
    path = "/".join((*whole_path(member)[-3:-1], stem))
    for form in _IN_FOLDERS:
        if (match := form.search(folded(path))) and (day := _day(match)):
            return Name(day, _title(stem, path[match.end() :]))
    return None


class Notes:
    """Makes entries of Markdown texts, with their tags and the files that they link to."""

    def __init__(self, source: Source, files: Sequence[Member] | None = None) -> None:
        """Links may lead to these `files`, or else to any of the source."""
        self._files, self._missing = _by_path(source.files if files is None else files), dict[str, None]()

    def entry(self, note: Member, place: str, at: datetime | date, text: str, title: str = "") -> Writing:
        check_text(text)
        body, fields, tags = _split(text)
        if not (body + fields).strip():
            raise FormatError(EMPTY)
        prose = _CODE.sub(" ", body)
        links: dict[Member, str] = {}
        for target in _targets(f"{prose}\n{fields}"):
            if file := _linked(self._files, note, target):
                links.setdefault(file, target)
            elif _is_media(name := posixpath.basename(target)):
                self._missing[name] = None
        tags = list(dict.fromkeys([*tags, *_tags(prose)]))
        return Writing(place, at, paragraphs(title, body, fields), tags, _named(links))

    def remarks(self) -> Iterator[Record]:
        return left_out(
            "Files that the notes link to but the import lacks", self._missing, "Import the folder that has both."
        )


def read(
    names: Mapping[Member, Name], source: Source, options: Options, tidy: Callable[[str], str] = str
) -> Iterator[Record]:
    """Read each named file as its day's entry. `tidy` takes the app's bookkeeping out of a note."""
    dates = Dates.settled(((member.place(), name.day) for member, name in names.items()), options)
    notes = Notes(source)

    def note(member: Member) -> Iterator[Record]:
        if member.size > LARGEST_BYTES:
            raise FormatError("It is far over an entry's limit of 1 MB. Split it into parts.")
        name = names[member]
        yield notes.entry(member, member.place(), dates.day(name.day), tidy(member.text()), name.title)

    yield from each_file(names, note)
    yield from notes.remarks()


def is_hidden(member: Member) -> bool:
    return any(part.startswith(".") or part == "node_modules" for part in member.path.parts[:-1])


def is_aside(member: Member) -> bool:
    """Whether it is in a hidden folder, or among templates."""
    return is_hidden(member) or any(map(TEMPLATES.fullmatch, member.path.parts[:-1]))


def front_matter(text: str) -> str:
    """The text's front matter with its fences, or an empty string."""
    return text[: len(text) - len(_split(text)[0])]


def only_tags(front: str) -> str:
    """The front matter without its other fields."""
    return f"---\ntags: [{', '.join(_split(front)[2])}]\n---\n"


def _day(match: re.Match[str]) -> str | None:
    parts = match.groupdict()
    if "either" in parts:
        first, second = re.findall(r"\d+", parts["either"])
        return ("." if "." in parts["either"] else "-").join((first, second, parts["year"]))
    month, year = parts.get("month") or parts["name"], parts.get("year") or parts["short"]
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    return day if is_date(day := f"{year}-{month}-{parts['day']}") else None


def _title(stem: str, rest: str) -> str:
    rest = rest.strip(" -_,.()")
    return stem if rest and not _WEEKDAY.fullmatch(folded(rest)) else ""


def _split(text: str) -> tuple[str, str, list[str]]:
    """The body, the fields of the front matter, and its tags.

    The fields stay as they were typed. A YAML parser would make 649 of `10:49`, and refuse a template's `{{date}}`."""
    match = _FRONT_MATTER.match(text)
    lines = [line for line in match[1].split("\n") if line.strip()] if match else []
    if not match or (lines and not any(map(_FIELD.match, lines))):
        return text, "", []
    fields, tags = [], list[str]()
    for field in re.split(r"\n(?=[^\s-])", "\n".join(lines)):
        key = _FIELD.match(field)
        value = field[key.end() :].strip() if key else field
        if value in ("", "[]", '""', "null", "~", "-"):
            continue
        if key and key[1].strip().lower() in ("tags", "tag"):
            tags += _listed(value) if re.search(r"[,\n\[\"']|^- ", value) else _listed(value.replace(" ", ","))
        else:
            fields.append(field)
    return text[match.end() :], "\n".join(fields), tags


def _listed(value: str) -> list[str]:
    return [tag for item in re.split(r"[,\n]", value) if (tag := item.strip().removeprefix("- ").strip(" []\"'#-"))]


def _tags(prose: str) -> Iterator[str]:
    for value in _TAG_FIELD.findall(prose):
        yield from _listed(re.sub(r" #|:", ",", value))
    for spaced, plain in _TAG.findall(prose):
        if not plain.isdigit() and (tag := (spaced or plain).strip("-/")):
            yield tag


def _targets(text: str) -> Iterator[str]:
    for link in _LINK.finditer(text):
        # In a table, the bar before a size is escaped.
        target = (link["wiki"] or unquote(link["angled"] or link["plain"]).partition("#")[0]).strip().rstrip("\\")
        if not re.match(r"[a-zA-Z][\w+.-]*:", target):
            yield target


def _by_path(members: Sequence[Member]) -> dict[str, list[Member]]:
    """The files that are not notes, by their whole path after a slash and by each ending. The shallowest come first."""
    files = defaultdict[str, list[Member]](list)
    for member in sorted(members, key=lambda member: len(member.path.parts)):
        if member.suffix not in (*MARKDOWN, ".org", "") and not is_hidden(member):
            parts = _key(str(member.path)).split("/")
            for ending in ("/" + "/".join(parts), *_endings(parts)):
                files[ending].append(member)
    return files


def _linked(files: Mapping[str, Sequence[Member]], note: Member, target: str) -> Member | None:
    """The file that a link means. Of several, the nearest to the note, and then the one spelt as the link is."""

    def nearness(file: Member) -> tuple[bool, bool, int, bool]:
        shared = len(posixpath.commonprefix([file.path.parts[:-1], note.path.parts[:-1]]))
        from_top = "/" in target and str(file.path) == target.lstrip("/")
        return f"/{file.path}" == beside, from_top, shared, f"/{file.path}".endswith(f"/{target}")

    beside = posixpath.normpath(posixpath.join("/", note.path.parent, target))
    candidates = (_key(beside), *_endings(_key(target).split("/")))
    return next((max(files[candidate], key=nearness) for candidate in candidates if candidate in files), None)


def _named(links: Mapping[Member, str]) -> list[Media]:
    """Name the linked files. Each has its file name, unless a link with no folder or an earlier link has taken it."""
    taken = {link for link in links.values() if "/" not in link}
    media = []
    for file, link in links.items():
        name = posixpath.basename(link)
        media.append(Media(name_with_folders(link) if name in taken else name, file))
        taken.add(name)
    return media


def _endings(parts: Sequence[str]) -> Iterable[str]:
    return ("/".join(parts[-length:]) for length in range(min(len(parts), 8), 0, -1))


def _key(path: str) -> str:
    return unicodedata.normalize("NFC", path.casefold())


def _is_media(name: str) -> bool:
    kind, kinds = mimetypes.guess_type(name)[0] or "", ("image/", "audio/", "video/", "application/pdf")
    return kind.startswith(kinds) or name.lower().endswith((".webp", ".m4a"))
