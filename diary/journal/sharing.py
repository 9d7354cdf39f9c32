"""What a reader gets of a file. The owner gets the original, and anyone else a copy that cannot hold a location.

A copy is made of what is known to be picture or sound, so a kind of metadata that is new to us is left out too.
Where no such copy can be made, as of a film or a PDF, only the owner gets the file.
"""

import struct
import wave
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path, PurePosixPath

from diary import limits
from diary.errors import BadInput, NotFound, Refused
from diary.home import Home
from diary.journal import attachments, photos
from diary.journal.attachments import Attachment

_MP4_PARENTS = set(b"moov trak mdia minf stbl edts dinf mvex moof traf".split())
_MP4_SOUND = set(b"ftyp mdat mvhd tkhd mdhd hdlr smhd elst dref stsd stts stsc stsz stz2 stco co64 sgpd sbgp".split())
_MP4_SOUND |= set(b"mehd trex mfhd tfhd tfdt trun".split())

# Matroska's ids. The parents are the header, segment, info, tracks, track, audio, cluster and block group.
_WEBM_PARENTS = {*map(bytes.fromhex, "1a45dfa3 18538067 1549a966 1654ae6b ae e1 1f43b675 a0".split())}
_WEBM_SOUND = {*map(bytes.fromhex, "4286 42f7 42f2 42f3 4282 4287 4285 2ad7b1 4489 d7 73c5 83 9c 86 63a2".split())}
_WEBM_SOUND |= {*map(bytes.fromhex, "56aa 56bb 23e383 b5 9f 6264 e7 a3 a1 9b 75a2".split())}
_CODEC, _VOID = b"\x86", b"\xec"

_MALFORMED = ValueError, IndexError, OverflowError, EOFError, RuntimeError, struct.error, wave.Error


def source(home: Home, file: Attachment) -> Path | bytes:
    """The original's path, or the copy's bytes, for the caller who loaded `file`."""
    original = attachments.path(home, file.sha256)
    if not original.is_file():
        raise NotFound(f"The file of attachment #{file.id} is missing. A backup may have it.")
    if file.as_original:
        return original
    with suppress(BadInput, *_MALFORMED):
        if file.kind == "image":
            return photos.jpeg(home, file, attachments.FULL)
        if not is_withheld(file):
            return _cleaner(file)(original.read_bytes())
    raise Refused("Only the owner can open this file, since it may tell where it was made.")


def for_export(home: Home, file: Attachment) -> Path | bytes | None:
    """Like `source`, but None if the file is withheld. The path of a missing file is for the export to report."""
    try:
        return source(home, file)
    except NotFound:
        return attachments.path(home, file.sha256) if file.as_original else None
    except Refused:
        return None


def is_withheld(file: Attachment) -> bool:
    """Whether its type and size alone show that its reader can have no copy."""
    can_copy = file.kind == "image" or (_cleaner(file) is not _refuse and file.size <= limits.FILE_BYTES)
    return not (file.as_original or can_copy)


def name(file: Attachment) -> str:
    """The name of what its reader gets."""
    converted = not file.as_original and file.kind == "image" and not file.name.lower().endswith((".jpg", ".jpeg"))
    return f"{file.name}.jpg" if converted else file.name


def _cleaner(file: Attachment) -> Callable[[bytes], bytes]:
    if not file.media_type and PurePosixPath(file.name).suffix.lower() in (".txt", ".md"):
        return lambda data: data.decode().encode()
    return {"audio/webm": _webm, "audio/mp4": _mp4, "audio/wav": _wav}.get(file.media_type or "", _refuse)


def _refuse(_data: bytes) -> bytes:
    raise ValueError


def _wav(data: bytes) -> bytes:
    copy = BytesIO()
    with wave.open(BytesIO(data)) as old, wave.open(copy, "wb") as new:
        new.setparams(old.getparams())
        new.writeframes(old.readframes(old.getnframes()))
    return copy.getvalue()


def _mp4(data: bytes) -> bytes:
    """Blank every box that sound does not need. Each keeps its size, since tables point into the file."""
    copy, at, handlers = bytearray(data), 0, set()
    while at < len(data):
        size, kind, head = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8], 8
        if size == 1:
            size, head = int.from_bytes(data[at + 8 : at + 16]), 16
        if not head <= (size := size or len(data) - at) <= len(data) - at:
            raise ValueError
        if kind == b"hdlr":
            handlers.add(data[at + head + 8 : at + head + 12])
        if kind not in _MP4_SOUND and kind not in _MP4_PARENTS:
            copy[at + 4 : at + 8], copy[at + head : at + size] = b"free", bytes(size - head)
        at += head if kind in _MP4_PARENTS else size
    # Any other track has samples among the sound's, and they may be a GPS log.
    if handlers != {b"soun"}:
        raise ValueError
    return bytes(copy)


def _webm(data: bytes) -> bytes:
    """Turn every element that sound does not need into padding of the same size."""
    copy, at, codecs = bytearray(data), 0, set()
    while at < len(data):
        sized = at + 9 - data[at].bit_length()
        width = 9 - data[sized].bit_length()
        kind, body = data[at:sized], sized + width
        if kind in _WEBM_PARENTS:
            at = body
            continue
        if (end := body + int.from_bytes(data[sized:body]) - (1 << 7 * width)) > len(data) or width > 8:
            raise ValueError
        if kind == _CODEC:
            codecs.add(data[body:end])
        if kind not in _WEBM_SOUND:
            width = 1 if end - at < 9 else 8
            left = end - at - 1 - width
            copy[at:end] = _VOID + (left + (1 << 7 * width)).to_bytes(width) + bytes(left)
        at = end
    # Vorbis keeps its comments in the codec's own header.
    if codecs != {b"A_OPUS"}:
        raise ValueError
    return bytes(copy)
