"""Reads photos: checks their size, finds when they were taken, and makes upright JPEGs without metadata."""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING

from diary import limits
from diary.errors import BadInput, NotFound
from diary.files import private_folder, sole_draft
from diary.home import Home
from diary.journal import attachments
from diary.journal.attachments import Attachment
from diary.journal.entry import Entry

if TYPE_CHECKING:
    from PIL.Image import Image

# Pillow knows others, and would run Ghostscript for one.
_FORMATS = "JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "TIFF", "BMP"
_EXIF, _TAKEN = 0x8769, 0x9003
_QUALITY = 82
_SLOW = "image/heic", "image/heif"

# A gallery asks for many photos at once, and the largest takes a gigabyte to decode.
_decoders, _large_decoder = threading.Semaphore(2), threading.Lock()
_LARGE_PIXELS = 25_000_000


def check(source: IO[bytes]) -> None:
    """Refuse what is no picture, or has too many pixels. It reads only the header."""
    with _opened(source):
        pass


def taken(home: Home, file: Attachment) -> datetime | None:
    """When a photo was taken, by its camera's clock."""
    if file.kind != "image":
        return None
    with suppress(BadInput), _opened(attachments.path(home, file.sha256)) as image:
        # To look for a PNG's EXIF, Pillow would decode all of it.
        if image.format != "PNG" or "exif" in image.info:
            stamp = str(image.getexif().get_ifd(_EXIF).get(_TAKEN, ""))
            return datetime.strptime(stamp[:19], "%Y:%m:%d %H:%M:%S")
    return None


def is_other_day(entry: Entry, moment: datetime | None) -> bool:
    """Whether a photo's date is worth offering. A camera whose clock was never set says 1970 or 1980."""
    return moment is not None and moment.date() != entry.at.date() and 1980 < moment.year <= entry.saved_at.year


def other_day(home: Home, entry: Entry, files: Iterable[Attachment]) -> datetime | None:
    """When the first photo that is not from the entry's day was taken."""
    return next((moment for file in files if is_other_day(entry, moment := taken(home, file))), None)


def jpeg(home: Home, file: Attachment, size: int) -> bytes:
    """An upright JPEG of at most `size` pixels a side, with nothing of the original but its pixels.

    The sizes in `attachments.THUMBNAIL_SIZES` are made once, and kept.
    """
    original, kept = attachments.path(home, file.sha256), attachments.thumbnail_path(home, file.sha256, size)
    with suppress(FileNotFoundError):
        return kept.read_bytes()
    if not original.is_file():
        raise NotFound(f"The file of attachment #{file.id} is missing. A backup may have it.")
    # All sizes of a HEIC come from one decoding, since that is far slower than a JPEG's.
    from_copy = size < attachments.LARGE and file.media_type in _SLOW and not home.db.read_only
    source = BytesIO(jpeg(home, file, attachments.LARGE)) if from_copy else original
    with _decoders, _opened(source) as image:
        is_large = image.width * image.height > _LARGE_PIXELS
        with _large_decoder if is_large else nullcontext():
            made = _encoded(image, size)
    if size in attachments.THUMBNAIL_SIZES and not home.db.read_only:
        # A full disk costs only the time to make it again.
        with suppress(OSError), sole_draft(private_folder(kept.parent) / f"{os.urandom(8).hex()}.partial") as draft:
            with draft.open("wb") as new:
                new.write(made)
                new.flush()
                os.fsync(new.fileno())
            draft.replace(kept)
            if not original.exists():  # it was erased meanwhile
                kept.unlink()
    return made


@contextmanager
def _opened(source: Path | IO[bytes]) -> Iterator["Image"]:
    from PIL import Image

    _set_up_pillow()
    too_large = BadInput(f"It is over the limit of {limits.PHOTO_PIXELS // 10**6} megapixels for a photo.")
    try:
        with Image.open(source, formats=_FORMATS) as image:
            if image.width * image.height > limits.PHOTO_PIXELS:
                raise too_large
            yield image
    except (BadInput, Image.DecompressionBombError):
        raise too_large from None
    except Exception as error:  # each decoder has errors of its own
        raise BadInput("It cannot be read as a picture, and may be damaged.") from error


@cache
def _set_up_pillow() -> None:
    from pi_heif import register_heif_opener
    from PIL import Image, ImageFile

    register_heif_opener()
    Image.MAX_IMAGE_PIXELS = limits.PHOTO_PIXELS
    # A photo that lacks its last bytes still shows, as it does in a browser.
    ImageFile.LOAD_TRUNCATED_IMAGES = True
    warnings.filterwarnings("ignore", module=r"PIL\.")


def _encoded(image: "Image", size: int) -> bytes:
    from PIL import Image, ImageCms, ImageOps

    profile, scale = image.info.get("icc_profile"), min(size / max(image.size), 1)
    # JPEG and HEIC can be decoded at a fraction of their size, which is several times faster.
    image.draft(None, (max(int(image.width * scale), 1), max(int(image.height * scale), 1)))
    if image.mode.startswith("I;16"):
        image = image.point(lambda value: value / 256)
    if image.mode != (mode := "RGBA" if image.has_transparency_data else "RGB"):
        image = image.convert(mode)
    image.thumbnail((size, size), Image.Resampling.LANCZOS)
    with suppress(Exception):  # broken EXIF must not hide the picture
        ImageOps.exif_transpose(image, in_place=True)
    # A new image has no metadata to pass on.
    plain = Image.new("RGB", image.size, "white")
    plain.paste(image, mask=image if image.mode == "RGBA" else None)
    if profile:
        with suppress(ImageCms.PyCMSError):
            ImageCms.profileToProfile(plain, BytesIO(profile), ImageCms.createProfile("sRGB"), inPlace=True)
    plain.info.clear()
    plain.save(made := BytesIO(), "JPEG", quality=_QUALITY)
    return made.getvalue()
