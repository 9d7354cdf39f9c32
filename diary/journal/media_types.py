"""What kind of file an attachment is, by its first bytes or else by its name."""

import re
from pathlib import PurePath

HEAD_BYTES = 4096

# Types in which no browser runs anything. SVG and PDF are not among them.
_ENDINGS = {
    **{kind: f"image/{kind}" for kind in ("avif", "bmp", "gif", "heic", "heif", "jpeg", "png", "tiff", "webp")},
    **{kind: f"audio/{kind}" for kind in ("aac", "flac", "ogg", "wav")},
    **{kind: f"video/{kind}" for kind in ("mp4", "webm")},
    "jpg": "image/jpeg",
    "tif": "image/tiff",
    "m4a": "audio/mp4",
    "mp3": "audio/mpeg",
    "opus": "audio/ogg",
    "weba": "audio/webm",
    "mov": "video/quicktime",
}
PICTURE_ENDINGS = [ending for ending, kind in _ENDINGS.items() if kind.startswith("image/")]
_SIGNATURES = {
    rb"\xff\xd8\xff": "image/jpeg",
    rb"\x89PNG\r\n": "image/png",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
    rb"....ftypavi[fs]": "image/avif",
    rb"....ftyp(?:hei[cxms]|hev[cx]|mif1)": "image/heic",
    # A recording has the same ending as a film, and only its tracks tell them apart.
    rb"\x1a\x45\xdf\xa3(?!.*\x86.V_).*\x86.A_(?:OPUS|VORBIS)": "audio/webm",
}


def sniff(head: bytes) -> str | None:
    """The media type that a file's first bytes prove. Pasted and shared files often have no telling name."""
    return next((kind for pattern, kind in _SIGNATURES.items() if re.match(pattern, head, re.DOTALL)), None)


def by_name(name: str) -> str | None:
    return _ENDINGS.get(PurePath(name).suffix.lower().removeprefix("."))
