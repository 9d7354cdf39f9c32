"""Small photos and recordings that say where they were made."""

import io
import struct
import wave
import zlib

from PIL import Image, PngImagePlugin

from tests.support import FIXTURES

PLACE = b"canaryownerplace"
TAKEN = "2024-07-14 18:30"
HEIC = FIXTURES / "photos" / "sideways.heic"
"""`photo("HEIF")`, as pillow-heif wrote it. The library that Recall reads it with cannot write one."""


def photo(kind="JPEG", blue=255, **options):
    """Stored on its side. Upright, it is 40 wide and 80 high, red above blue."""
    image, exif = Image.new("RGB", (80, 40), (0, 0, blue)), Image.Exif()
    image.paste("red", (0, 0, 40, 40))
    exif[0x0112] = 6
    exif.get_ifd(0x8769)[0x9003] = "2024:07:14 18:30:05"
    exif.get_ifd(0x8825).update({1: "N", 2: (48.0, 58.0, 28.0), 18: PLACE.decode()})
    text = PngImagePlugin.PngInfo()
    text.add_text("Location", PLACE.decode())
    xmp = b"<x:xmpmeta><exif:GPSLatitude>%s</exif:GPSLatitude></x:xmpmeta>" % PLACE
    image.save(made := io.BytesIO(), kind, exif=exif.tobytes(), xmp=xmp, comment=PLACE, pnginfo=text, **options)
    return made.getvalue()


def upright_and_bare(data):
    image = Image.open(io.BytesIO(data))
    assert (image.format, image.size) == ("JPEG", (40, 80))
    assert image.getpixel((20, 10))[0] > 200 > 50 > image.getpixel((20, 70))[0]
    assert [name for name, _ in image.applist] == ["APP0"] and PLACE not in data
    return True


def claiming(width, height):
    """A PNG of a few bytes whose header claims this size."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(b"\0")) + chunk(b"IEND")


def mp4(*handlers):
    def box(kind, *parts):
        return struct.pack(">I", 8 + sum(map(len, parts))) + kind + b"".join(parts)

    tracks = (box(b"trak", box(b"mdia", box(b"hdlr", bytes(8), each)), box(b"meta", PLACE)) for each in handlers)
    movie = box(b"moov", *tracks, box(b"udta", box(b"\xa9xyz", PLACE)))
    return box(b"ftyp", b"M4A ") + box(b"uuid", PLACE) + box(b"mdat", b"the sound") + movie


def webm(*codecs):
    def element(kind, *parts):
        return bytes.fromhex(kind) + bytes([128 + sum(map(len, parts))]) + b"".join(parts)

    tracks = element("1654ae6b", *(element("ae", element("86", each)) for each in codecs))
    parts = element("1549a966", element("7ba9", PLACE)), tracks, element("1f43b675", element("a3", b"the sound"))
    return element("1a45dfa3", element("4282", b"webm")) + element("18538067", *parts, element("1254c367", PLACE))


def wav():
    with wave.open(made := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"the sound.")
    body = made.getvalue()[8:] + b"guan" + struct.pack("<I", len(PLACE)) + PLACE
    return b"RIFF" + struct.pack("<I", len(body)) + body
