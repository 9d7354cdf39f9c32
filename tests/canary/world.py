"""Marks, the check that none reached a lesser caller, and a journal full of them. `planting.py` has all the rest.

A mark is `canary`, the name of those who may read it, and the field. The owner reads all but the marks of `nobody`.
"""

import io
import re

from PIL import Image

from tests.support import CODING, MEADOW, ORCHARD, OWNER, books, photos

TODAY, LAST_YEAR = "2026-03-05", "2025-03-05"
PROMPT = "canaryownerprompt"
PLACE = {"latitude": 48.97451, "longitude": 14.47432}
# What cannot be spelled as a mark counts as one.
LITERALS = {"48.974": "canaryownerlatitude", "14.474": "canaryownerlongitude", "1100000100": "canaryownerorder"}

# Each lesser caller's secret, and whose marks they may read.
LESSER = {CODING: "coding", ORCHARD: "orchard", MEADOW: "meadow", "wrong-secret": None, None: None}
SECRETS = {"owner": OWNER, "coding": CODING, "orchard": ORCHARD, "meadow": MEADOW}
AUDIENCES = [
    ("owner", {"restricted": True}),
    ("owner", {"restricted": True, "scope": "orchard"}),
    ("coding", {"restricted": False}),
    ("orchard", {"restricted": False, "scope": "orchard"}),
    ("meadow", {"restricted": False, "scope": "meadow"}),
]
_BLUES = {"owner": 250, "coding": 200, "orchard": 150, "meadow": 100}
FIELDS = "content tag conversation revision trash foundational plan summary oldplan oldsummary".split()


def plant(session):
    """Returns the highest entry id."""

    def call(tool, secret=OWNER, **arguments):
        return session.call(tool, secret=secret, **arguments)

    for reader, audience in AUDIENCES:
        mark = {field: f"canary{reader}{field} walnut" for field in FIELDS}
        extras = {"tags": f"walnut,{mark['tag']}", "conversationId": mark["conversation"], "secret": OWNER}
        # What its readers replace or delete themselves stays theirs to read.
        own = SECRETS[reader]
        for date in (TODAY, LAST_YEAR):
            entry = session.write(mark["revision"], date=date, **extras, **audience)
            call("diary", action="update", id=entry, content=mark["content"], secret=own)
            for action, kind in (("plan", "plan"), ("summarize", "summary")):
                call("diary_day", action=action, date=date, content=f"canaryownerreplaced{kind}", **audience)
                call("diary_day", action=action, date=date, content=mark[f"old{kind}"], **audience)
                call("diary_day", action=action, date=date, content=mark[kind], secret=own, **audience)
        call("diary", action="delete", id=session.write(mark["trash"], **extras, **audience), secret=own)
        call("diary", action="pin", id=session.write(mark["foundational"], **extras, **audience), foundational=True)

        # Once the owner's alone, then rewritten and handed over; and once theirs, then rewritten and taken back.
        entry = session.write("canaryownerbefore walnut", tags="canaryowneroldtag", secret=OWNER)
        for change in ({"content": mark["content"]}, {"tags": ""}, audience):
            call("diary", action="update", id=entry, **change)
        # Theirs, until the owner replaced or deleted it.
        entry = session.write("canaryownerreplaced walnut", tags="canaryowneroldtag", secret=OWNER, **audience)
        call("diary", action="update", id=entry, content="tidied walnut", tags="tidied")
        call("diary", action="delete", id=session.write("canaryownerdeleted walnut", secret=OWNER, **audience))
        entry = session.write(f"{mark['content']} again", **extras, **audience)
        call("diary", action="update", id=entry, content="canaryownerafter walnut", restricted=True)
    return entry


def marks(text):
    text = text.lower()
    return set(re.findall(r"canary[a-z]+", text)) | {mark for literal, mark in LITERALS.items() if literal in text}


def photo(reader):
    """Its pixels show nothing, so its shade of blue is its mark. Its metadata has a mark of the owner's."""
    return photos.photo(blue=_BLUES[reader])


def seen_in(jpeg):
    """The mark of a picture, with any text that it holds."""
    image = Image.open(io.BytesIO(jpeg))
    blue = image.getpixel((image.width - 1, image.height - 1))[2]
    return f"canary{min(_BLUES, key=lambda reader: abs(_BLUES[reader] - blue))}photo {jpeg.decode('latin-1')}"


def in_file(content):
    """A file's text, with the marks of a book's pictures."""
    return " ".join([books.readable(content), *map(seen_in, books.pictures(content))])


def leaked(text, reader):
    allowed = set(SECRETS) if reader == "owner" else {reader}
    return {mark for mark in marks(text) if not _readers(mark) <= allowed}


def _readers(mark):
    """Whose it may be. A chart's label can cut it short within the name."""
    rest = mark.removeprefix("canary")
    return {name for name in (*SECRETS, "nobody") if rest.startswith(name) or name.startswith(rest)} or {"nobody"}
