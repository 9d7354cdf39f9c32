"""The stated limits, and the checks that refuse input past them."""

from datetime import timedelta
from typing import BinaryIO

from diary.errors import BadInput

TEXT_BYTES = 1_000_000
# A message, or a small file that is read whole. It has room for an entry with every byte escaped in JSON.
INPUT_BYTES = 8_000_000
FILE_BYTES = 100_000_000
# What is added at once. The bytes are those of a form.
FILES, UPLOAD_BYTES = 50, 250_000_000
IMPORT_FILES, IMPORT_BYTES = 200, 4_000_000_000
# Room for a phone's 108 megapixels.
PHOTO_PIXELS = 110_000_000
CAPTION_CHARS = 1_000
QUERY_CHARS = 10_000
TAGS = 100
LABEL_CHARS = 100
RESULTS = 200
REPLY_CHARS = 20_000
# Up to this length, a search result is shown whole.
WHOLE_CHARS = 1_200
# The same write within this time is a client's retry. Clients wait up to five minutes for an answer.
RETRY_WINDOW = timedelta(minutes=10)


def utf8(text: str, name: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise BadInput(f"The {name} is not valid UTF-8 at character {error.start + 1}.") from None


def read(stream: BinaryIO, name: str, most: int = INPUT_BYTES, limit: str = "") -> bytes:
    """Read a file or pipe of at most `most` bytes. `limit` words a smaller limit that `most` leaves room for."""
    data = stream.read(most + 1)
    if len(data) > most:
        raise BadInput(f"{name} is over the limit of {limit or f'{most // 10**6} MB'}, so nothing was done.")
    return data


def check_size(text: str, name: str = "content") -> None:
    """Refuse a text that is too long for an entry, or not valid UTF-8."""
    if len(text) > TEXT_BYTES or len(utf8(text, name)) > TEXT_BYTES:
        raise BadInput(f"The {name} is over the limit of 1 MB ({TEXT_BYTES:,} bytes). Split it into parts.")


def check_text(text: str, name: str = "content") -> None:
    """Refuse an entry, plan or other text that is blank, too long or not valid UTF-8."""
    check_size(text, name)
    if is_blank(text):
        raise BadInput(f"The {name} is blank, so nothing was saved. Give the text to store.")


def is_blank(text: str) -> bool:
    return not text.strip(" \t\r\n\0\u200b\ufeff").strip()


def check_caption(text: str) -> None:
    if len(text) > CAPTION_CHARS:
        raise BadInput(f"A caption is over the limit of {CAPTION_CHARS:,} characters. Shorten it.")
    utf8(text, "caption")


def check_label(text: str, name: str) -> None:
    if len(text) > LABEL_CHARS:
        raise BadInput(f"A {name} is over the limit of {LABEL_CHARS} characters. Shorten it.")
    utf8(text, name)


def check_query(query: str) -> None:
    if len(query) > QUERY_CHARS:
        raise BadInput(f"The query is over the limit of {QUERY_CHARS:,} characters. Shorten it.")
    utf8(query, "query")


def check_limit(limit: int, for_more: str = "") -> None:
    if not 1 <= limit <= RESULTS:
        raise BadInput(f"limit must be from 1 to {RESULTS}. {for_more}".strip())


def check_page(limit: int, offset: int) -> None:
    check_limit(limit, "Use offset to get more.")
    if offset < 0:
        raise BadInput("offset cannot be negative.")
    if offset >= 2**62:
        raise BadInput("offset is too large.")
