"""Reads a PDF with Poppler, as somebody else's viewer would."""

import io
import re
import subprocess

import pikepdf

from tests.support import program


def pages(pdf):
    """The text of each page."""
    done = subprocess.run([program("pdftotext"), "-layout", "-", "-"], input=pdf, capture_output=True, check=True)
    return done.stdout.decode().split("\f")[:-1]


def pictures(content):
    """The JPEGs in a file, if it is a PDF."""
    if not content.startswith(b"%PDF-"):
        return []
    with pikepdf.open(io.BytesIO(content)) as pdf:
        streams = (each for each in pdf.objects if isinstance(each, pikepdf.Stream))
        return [each.read_raw_bytes() for each in streams if each.get("/Filter") == "/DCTDecode"]


def readable(content):
    """A file's text. A PDF's comes on one line, with its hyphenated words whole."""
    if not content.startswith(b"%PDF-"):
        return content.decode(errors="replace")
    return " ".join(re.sub(r"[-\xad]\n\s*", "", "".join(pages(content))).split())
