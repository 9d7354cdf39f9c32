"""Files of a given size or claim. The large ones are sparse, or are zips that only declare their size."""

import json
import os
import plistlib
import zipfile
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from benchmarks.stress.limits.forks import Stream
from tests.support.photos import claiming

NOTE, ZIP_BYTES = "2026-03-05.md", 1_000_000
# Above this, a file's body is a hole.
_WRITTEN_BYTES = 21_000_000

_CLASSIC_ENTRY = plistlib.dumps(
    {"Creation Date": datetime(2026, 3, 5), "Entry Text": "Classic.", "UUID": "B2"}
).decode()

Make = Callable[[Path, int], Path]


def padded(name: str, head: bytes, filler: bytes = b" ", tail: bytes = b"", *, frame_counts: bool = True) -> Make:
    def make(folder: Path, size: int) -> Path:
        size += 0 if frame_counts else len(head) + len(tail)
        with (folder / name).open("wb") as file:
            file.writelines(Stream(min(size, _WRITTEN_BYTES), head, tail, filler).chunks())
            file.truncate(size)
        return folder / name

    return make


def day_one_text(folder: Path, size: int) -> Path:
    head = b'{"metadata": {}, "entries": [{"creationDate": "2026-03-05T10:00:00Z", "uuid": "A1", "text": "'
    text = Stream(len(head) + size + 4, head, b'"}]}')
    with (
        zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("Journal.json", "w") as file,
    ):
        file.writelines(text.chunks())
    return folder / "a.zip"


def csv_line(folder: Path, size: int) -> Path:
    head = b"date,mood\n2026-03-05,3"
    return padded("a.csv", head)(folder, size + len(b"date,mood\n"))


def attachment(folder: Path, size: int) -> Path:
    (folder / NOTE).write_text("A film. ![[film.mov]]")
    (folder / ".obsidian").mkdir()
    padded("film.mov", b"")(folder, size)
    return folder


def photo(folder: Path, pixels: int) -> Path:
    (path := folder / "a.png").write_bytes(claiming(10_000, -(-pixels // 10_000)))
    return path


def workbook(folder: Path, cells: int) -> Path:
    """Its sheet only declares that it has so many, in rows of 1,000."""
    sheet = f'<worksheet><dimension ref="A1:ALL{-(-cells // 1_000)}"/></worksheet>'
    with zipfile.ZipFile(folder / "a.xlsx", "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("xl/worksheets/sheet1.xml", sheet)
    return folder / "a.xlsx"


def office(name: str) -> Make:
    """A document or workbook whose one part declares the size."""
    return lambda folder, size: _zip(folder, {"[Content_Types].xml": "", "a.xml": ""}, "a.xml", size, 0).rename(
        folder / name
    )


def classic_entry(folder: Path, size: int) -> Path:
    return _zip(folder, {"a.doentry": _CLASSIC_ENTRY}, "a.doentry", size, ZIP_BYTES * 10)


def expanding(zip_bytes: int) -> Make:
    def make(folder: Path, size: int) -> Path:
        note = "A note."
        return _zip(folder, {NOTE: note, "rest.bin": ""}, "rest.bin", size - len(note), zip_bytes)

    return make


def bundle(name: str, *, whole: bool = False) -> Make:
    """`name` declares the size, or with `whole` all of the bundle does."""

    def make(folder: Path, size: int) -> Path:
        manifest = json.dumps({"format": 1, "files": []})
        return _zip(folder, {name: "", "recall-bundle.json": manifest}, name, size - whole * len(manifest), 0)

    return make


def many_declared(folder: Path, count: int) -> Path:
    """The last records of a zip with so many files, after a hole where their list would be."""
    listed = 50 * count
    numbers = b"".join(number.to_bytes(8, "little") for number in (count, count, listed, 4))
    with (folder / "a.zip").open("wb") as file:
        file.write(b"PK\3\4")
        file.seek(4 + listed)
        file.write(b"PK\6\6" + (44).to_bytes(8, "little") + bytes(12) + numbers)
        file.write(b"PK\6\7" + bytes(4) + (4 + listed).to_bytes(8, "little") + b"\1\0\0\0")
        file.write(b"PK\5\6" + bytes(4) + b"\xff" * 12 + bytes(2))
    return folder / "a.zip"


def many_in_a_folder(folder: Path, count: int) -> Path:
    """As links to a few, so that they take no room."""
    (folder / NOTE).write_text("A note.")
    for start in range(1, count, 10_000):
        (first := folder / str(start) / "0").parent.mkdir()
        first.touch()
        for number in range(1, min(10_000, count - start)):
            os.link(first, f"{first}{number}")
    return folder


def _zip(folder: Path, texts: Mapping[str, str], liar: str, declared: int, size: int) -> Path:
    """Of `size` bytes if that is given, through a gap before the list of its files."""

    def write(gap: int) -> int:
        with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in texts.items():
                archive.writestr(name, text)
            archive.getinfo(liar).file_size = declared
            archive.start_dir += gap
        return (folder / "a.zip").stat().st_size

    write(max(size - write(0), 0))
    return folder / "a.zip"
