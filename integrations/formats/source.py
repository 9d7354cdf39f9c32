"""A file, a zip or a folder, as one list of files. Nothing is unpacked, so no name in an archive is ever a path."""

import io
import os
import re
import tempfile
import threading
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, TextIO

FILES = 500_000
# Apple's XML shrinks about 30 times in a zip, and a run of one byte about 1,000 times.
EXPANSION = 400
ALWAYS_ALLOWED_BYTES = 100_000_000
WHOLE_BYTES = 100_000_000
PIPE_BYTES = 250_000_000
HEAD_BYTES = 16_384
LINE_CHARS = 8_000_000
DEFAULT_ENCODING = "UTF-8"
# Office's older files begin so, and its newer ones if they have a password.
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, ValueError)
# Only a zip with this last record can have over 65,535 items. The group is their number.
_ZIP64_END = re.compile(rb"PK\x06\x06.{28}(.{8}).{16}PK\x06\x07.{16}PK\x05\x06", re.DOTALL)
_BOM = "\ufeff"
# A document's XML is parsed whole, so less of it is allowed than of a zip's files.
OFFICE_EXPANSION, OFFICE_BYTES = 200, 20_000_000
_OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}
_MEDIA = {f".{ending}" for ending in "jpg jpeg png gif webp heic heif avif mov mp4 m4a mp3 aac wav webm ogg".split()}
_JUNK = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git"}


class FormatError(Exception):
    """A file, or a value in it, cannot be read. The message is for people: it names the cause and the remedy."""


class Question(Exception):
    """Stops the import where only the user can say how to read the file. The message says how to settle it."""


def shown(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")


@dataclass(eq=False)
class Member:
    path: PurePosixPath
    """Within the source. A single file has just its name."""
    size: int
    opener: Callable[[], IO[bytes]]
    source: "Source"
    used: bool = False
    """Whether the import took it. The report names the others."""
    attached: bool = False
    """Whether it is an entry's attachment, or inside one, which no reader may take for a diary."""
    reached: int = 0
    converted: str = ""
    """For text that was taken out of a document or workbook, the ending of a file that would hold it."""
    title: str = ""
    """The name of a workbook's sheet."""

    @property
    def suffix(self) -> str:
        return self.converted or self.path.suffix.lower()

    @property
    def encoding(self) -> str:
        return DEFAULT_ENCODING if self.converted else self.source.encoding

    @property
    def magic(self) -> bytes:
        """The file's first bytes, which tell a binary format. Empty if it cannot be read."""
        with suppress(*DAMAGE), self.opener() as file:
            return file.read(32)
        return b""

    def part(self, name: str, data: bytes, converted: str = "", title: str = "") -> "Member":
        """Make a member of something that this file holds. It lies in memory, and the source does not list it."""
        path, size = self.path.with_name(name), len(data)
        return Member(
            path, size, partial(io.BytesIO, data), self.source, reached=size, converted=converted, title=title
        )

    @property
    def head(self) -> str:
        """The file's beginning, to recognise it by. Empty if it cannot be read, in which case the source says why."""
        # Every format asks for it, and decoding a photo as text is slow: thousands of them would take many seconds.
        return "" if self.suffix in _MEDIA and len(self.source.members) > 1 else _head(self).removeprefix(_BOM)

    def open(self) -> io.BufferedReader:
        return io.BufferedReader(_CountingReader(self), HEAD_BYTES)

    @contextmanager
    def open_text(self, newline: str | None = None) -> Iterator[TextIO]:
        """Open the file as text in the source's encoding. A byte that does not fit it stops the import."""
        try:
            with io.TextIOWrapper(self.open(), self.encoding, newline=newline) as file:
                if _head(self).startswith(_BOM):
                    file.read(1)
                yield file
        except UnicodeError as error:
            raise Question(_undecodable(self, error)) from None

    def check_encoding(self) -> None:
        """Decodes the whole file. Any other fault is left for its reader to report."""
        with suppress(FormatError):
            for _ in self.lines():
                pass

    def text(self) -> str:
        self._check_size()
        with self.open_text() as file:
            return file.read()

    def whole(self) -> io.BytesIO:
        """Read a document or workbook into memory. One that is a zip must not expand past the limit either."""
        self._check_size()
        with self.open() as file:
            data = io.BytesIO(file.read())
        with suppress(*DAMAGE), zipfile.ZipFile(data) as archive:
            if sum(item.file_size for item in archive.infolist()) > max(OFFICE_BYTES, OFFICE_EXPANSION * self.size):
                raise FormatError(
                    f"It would expand past the limit of {OFFICE_EXPANSION} times its size. "
                    "If you trust it, save it as text or CSV."
                )
        data.seek(0)
        return data

    def zipped_names(self) -> set[str]:
        """The names of the items in it, if it is a zip."""
        with suppress(*DAMAGE), self.opener() as file, zipfile.ZipFile(file) as archive:
            return set(archive.namelist())
        return set()

    def _check_size(self) -> None:
        if self.size > WHOLE_BYTES:
            raise FormatError(f"{self.path} is over the limit of {WHOLE_BYTES // 10**6} MB for a file of its kind.")

    def lines(self, newline: str | None = None) -> Iterator[str]:
        with self.open_text(newline) as file:
            while line := file.readline(LINE_CHARS + 2):
                if len(line) > LINE_CHARS and len(line.rstrip("\r\n")) > LINE_CHARS:
                    raise FormatError(f"{self.path} has a line over the limit of {LINE_CHARS:,} characters.")
                yield line

    def place(self, where: str = "") -> str:
        return f"{self.path}, {where}" if where else str(self.path)


@dataclass
class Source:
    path: Path
    encoding: str = DEFAULT_ENCODING
    members: list[Member] = field(default_factory=list)
    archives: dict[Member, list[Member]] = field(default_factory=dict)
    """The zips in a folder, each with its files. Only those files are members."""
    unreadable: dict[Member, str] = field(default_factory=dict)
    advance: Callable[[int], object] = int
    """Told how many bytes have been read for the first time."""
    counting: bool = True
    """Whether `advance` is told."""

    @property
    def files(self) -> list[Member]:
        """All that an entry may have attached."""
        return [*self.members, *self.archives]

    def mark_attached(self, files: Iterable[Member]) -> None:
        for file in files:
            for member in (file, *self.archives.get(file, ())):
                member.attached = True


class _CountingReader(io.RawIOBase):
    def __init__(self, member: Member) -> None:
        self._member, self._position = member, 0
        self._file: IO[bytes] | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        member = self._member
        try:
            self._file = self._file or member.opener()
            data = self._file.read(len(buffer))
        except DAMAGE as error:
            raise FormatError(f"Cannot read {member.path}: {getattr(error, 'strerror', None) or error}.") from None
        buffer[: len(data)] = data
        self._position += len(data)
        if self._position > member.reached and member.source.counting:
            member.source.advance(self._position - member.reached)
            member.reached = self._position
        return len(data)

    def close(self) -> None:
        if self._file:
            self._file.close()
        super().close()


class _View(io.RawIOBase):
    """Reads an open file from a position of its own, so that several readers can share it."""

    def __init__(self, file: IO[bytes], lock: threading.Lock) -> None:
        self._file, self._lock, self._position = file, lock, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with self._lock:
            self._file.seek(self._position)
            self._position = self._file.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self._lock:
            self._file.seek(self._position)
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@contextmanager
def opened(path: Path, in_use: Iterable[Path] = (), encoding: str = DEFAULT_ENCODING) -> Iterator[Source]:
    """Open a file, zip or folder. The zips in a folder are opened too, since a large Takeout comes as several.

    The files of a database that is `in_use` are passed over: closing one would drop this process's locks on it.
    """
    _check_encoding(encoding)
    source, in_use_ids = Source(path, encoding), {_identity(file) for file in in_use if file.exists()}
    if _identity(path) in in_use_ids:
        raise FormatError(f"{path} is the diary's own database. Name a file to bring into it.")
    with ExitStack() as stack:
        for file, name in _files(path) if path.is_dir() else [(_rereadable(stack, path), _name(path.name))]:
            if _identity(file) not in in_use_ids:
                member = Member(name, file.stat().st_size, partial(io.FileIO, file), source)
                _add(stack, member, file, alone=not path.is_dir())
        source.members.sort(key=lambda member: member.path.parts)
        yield source


@contextmanager
def uploaded(files: Mapping[str, IO[bytes]], encoding: str = DEFAULT_ENCODING) -> Iterator[Source]:
    """Take open files by their names, as `opened` takes one file or a folder of several."""

    def view(file: IO[bytes]) -> IO[bytes]:
        return io.BufferedReader(_View(file, lock))

    _check_encoding(encoding)
    alone, lock = len(files) == 1, threading.Lock()
    source = Source(Path(_name(next(iter(files))).name if alone else "The upload"), encoding)
    with ExitStack() as stack:
        for name, file in files.items():
            member = Member(_name(name), file.seek(0, os.SEEK_END), partial(view, file), source)
            _add(stack, member, member.path, alone=alone)
        source.members.sort(key=lambda member: member.path.parts)
        yield source


def _check_encoding(encoding: str) -> None:
    try:
        b"text".decode(encoding, "replace")
    except (LookupError, ValueError):
        raise FormatError(f"--encoding {shown(encoding)} is no text encoding. Try cp1250, cp1252 or utf-16.") from None


def _add(stack: ExitStack, member: Member, file: PurePath, *, alone: bool) -> None:
    """Add a file to its source, or what it holds if it is a zip. Errors call it `file`."""
    source = member.source
    if not _is_archive(member, alone=alone):
        source.members.append(member)
    elif alone:
        items = _unzipped(stack, member, file, PurePosixPath())
        source.members += [member] if any(str(item.path) in _OFFICE_PARTS for item in items) else items
    else:
        # One that cannot be opened may still be an attachment.
        try:
            source.archives[member] = _unzipped(stack, member, file, member.path)
        except FormatError as error:
            source.archives[member], source.unreadable[member] = [], str(error)
        source.members += source.archives[member]
    _check_count(source.path, len(source.members))


def _undecodable(member: Member, error: UnicodeError) -> str:
    encoding, where = member.source.encoding, ""
    if isinstance(error, UnicodeDecodeError) and error.start:
        where = f" after {shown(error.object[: error.start].decode(encoding, 'ignore')[-30:])}"
    advice = "Name its encoding with --encoding, such as cp1250, cp1252 or utf-16, or save it as UTF-8."
    if len(member.source.members) > 1:
        advice += " That holds for every file, so import this one by itself if the others differ."
    return f"{member.path} is not {encoding} text{where}. {advice}"


@lru_cache(256)
def _head(member: Member) -> str:
    try:
        with member.open() as file:
            return file.read(HEAD_BYTES).decode(member.encoding, "replace")
    except FormatError as error:
        member.source.unreadable[member] = str(error)
        return ""


def _identity(file: Path) -> tuple[int, int]:
    found = file.stat()
    return found.st_dev, found.st_ino


def _check_count(path: PurePath, files: int) -> None:
    if files > FILES:
        raise FormatError(f"{path} holds more than the limit of {FILES:,} files. Import it in parts.")


def _rereadable(stack: ExitStack, path: Path) -> Path:
    """The path itself, or for a pipe, which can be read only once, a temporary copy."""
    if path.is_file():
        return path
    if not path.is_fifo():
        raise FormatError(f"{path} is not a file or a folder.")
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), path.name)
    with path.open("rb") as pipe, copy.open("wb") as file:
        while chunk := pipe.read(1 << 20):
            if file.tell() + len(chunk) > PIPE_BYTES:
                raise FormatError(
                    f"{path} is over the limit of {PIPE_BYTES // 10**6} MB for a pipe. Save it, and import the file."
                )
            file.write(chunk)
    return copy


def _files(path: Path) -> Iterator[tuple[Path, PurePosixPath]]:
    root, listed, count = path.resolve(), {}, 0
    # Counted by name first, which is many times quicker than looking at each.
    for folder, folders, names in os.walk(path):
        folders[:] = set(folders) - _JUNK
        listed[folder] = [name for name in names if not _is_junk(name)]
        _check_count(path, count := count + len(listed[folder]))
    for folder, names in listed.items():
        for file in (Path(folder, name) for name in names):
            # A link in someone's export must not make an attachment of a file from elsewhere.
            if file.is_file() and (not file.is_symlink() or file.resolve().is_relative_to(root)):
                yield file, _name(file.relative_to(path).as_posix())


def _is_archive(member: Member, *, alone: bool) -> bool:
    if alone:
        return member.magic[:4] in (b"PK\3\4", b"PK\5\6")
    if member.suffix not in (".zip", ".daylio"):
        return False
    with suppress(OSError), member.opener() as file:
        return zipfile.is_zipfile(file)
    return False


def _unzipped(stack: ExitStack, member: Member, file: PurePath, inside: PurePosixPath) -> list[Member]:
    _check_count(file, _declared_items(member))
    try:
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(member.opener())))
    except DAMAGE:
        raise FormatError(f"{file} is a damaged zip, perhaps cut short. Download or export it again.") from None
    items = [item for item in archive.infolist() if not item.filename.endswith(("/", "\\"))]
    _check_expansion(file, items, member.size)
    if any(item.flag_bits & 1 for item in items):
        raise FormatError(f"{file} is protected by a password. Unpack it, and import what is inside.")
    if any(item.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for item in items):
        raise FormatError(f"{file} is compressed in an unusual way. Unpack it, and import what is inside.")
    return [
        Member(inside / name, item.file_size, partial(archive.open, item), member.source)
        for item in items
        if (name := _name(_item_name(item).replace("\\", "/"))).parts and not any(map(_is_junk, name.parts))
    ]


def _check_expansion(file: PurePath, items: Iterable[zipfile.ZipInfo], size: int) -> None:
    # zipfile never gives more than an item's declared size.
    if sum(item.file_size for item in items) > max(ALWAYS_ALLOWED_BYTES, EXPANSION * size):
        raise FormatError(
            f"{file} would expand past the limit of {EXPANSION} times its size. If you trust it, unpack it yourself."
        )


def _declared_items(member: Member) -> int:
    """How many items a zip declares, or 0 if it cannot have many. zipfile tells only once it holds them all."""
    with member.opener() as end:
        end.seek(max(member.size - 2**17, 0))
        found = _ZIP64_END.findall(end.read())
    return int.from_bytes(found[-1], "little") if found else 0


def _item_name(item: zipfile.ZipInfo) -> str:
    """A zip item's name. macOS writes names in UTF-8 without setting the flag that says so."""
    is_flagged = item.flag_bits & 0x800
    return item.filename if is_flagged else item.filename.encode("cp437", "replace").decode(errors="replace")


def _name(text: str) -> PurePosixPath:
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    return PurePosixPath(*(part for part in text.split("/") if part != ".."))


def _is_junk(name: str) -> bool:
    # Office keeps a lock file beside each open document.
    return name in _JUNK or name.startswith(("._", "~$", ".~lock."))
