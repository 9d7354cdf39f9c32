"""How a reader tells of what it could not read, or left out."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from integrations.formats.errors import FormatError
from integrations.formats.records import Record, Remark, Skipped
from integrations.formats.source import Member

NAMED = 5


def each_file(members: Iterable[Member], read: Callable[[Member], Iterable[Record]]) -> Iterator[Record]:
    """A file that breaks off costs only the rest of that file."""
    for member in members:
        try:
            yield from read(member)
        except FormatError as error:
            yield Skipped(member.place(), str(error))


def left_out(what: str, names: Collection[str], advice: str = "") -> Iterator[Remark]:
    if names:
        more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
        listed = ", ".join(name[:100] for name in islice(names, NAMED))
        yield Remark(f"{what} ({len(names):,}): {listed}{more}. {advice}".rstrip())


def kinds_left_out(why: str, counts: Counter[str]) -> Iterator[Remark]:
    if counts := +counts:
        named = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
        rest = f" and {len(named) - 100:,} more kinds" if len(named) > 100 else ""
        listed = ", ".join(f"{_printable(name)} ({count:,})" for name, count in named[:100])
        yield Remark(f"Left out, {why}: {listed}{rest}.")


def _printable(name: str) -> str:
    return "".join(filter(str.isprintable, name[:80])) or "unnamed"
