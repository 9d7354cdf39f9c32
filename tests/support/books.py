"""Reads a PDF with Poppler, as somebody else's viewer would."""

import re
import subprocess

from tests.support import program


def pages(pdf):
    """The text of each page."""
    done = subprocess.run([program("pdftotext"), "-layout", "-", "-"], input=pdf, capture_output=True, check=True)
    return done.stdout.decode().split("\f")[:-1]


def readable(content):
    """A file's text. A PDF's comes on one line, with its hyphenated words whole."""
    if not content.startswith(b"%PDF-"):
        return content.decode(errors="replace")
    return " ".join(re.sub(r"[-\xad]\n\s*", "", "".join(pages(content))).split())
