import re

from tests.support import ROOT


def test_no_group_is_repeated_possessively():
    """Before 3.11.5, as in Debian 12, Python keeps what the last, failed repeat has read. `(?>(?:x)*)` is right."""
    sources = [path for package in ("diary", "integrations") for path in (ROOT / package).rglob("*.py")]
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert sources and [path.name for path in sources if possessive.search(path.read_text())] == []
