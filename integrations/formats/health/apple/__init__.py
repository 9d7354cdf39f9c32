"""Apple Health's export: one XML file of every sample, under a name that is translated."""

from collections import Counter
from collections.abc import Iterator, Sequence

from integrations.formats.errors import FormatError
from integrations.formats.health.apple.markup import elements, is_export
from integrations.formats.health.apple.samples import Samples
from integrations.formats.omissions import each_file, kinds_left_out
from integrations.formats.records import Format, Options, Record, Skipped
from integrations.formats.source import Member, Source

_BESIDE = {"export_cda.xml", "electrocardiograms", "workout-routes", "clinical-records"}


def find(members: Sequence[Member]) -> list[Member]:
    """With the files beside it, since an electrocardiogram would pass for a plain CSV."""
    exports = {member for member in members if is_export(member.head)}
    folders = {member.path.parent.parts for member in exports}
    return [
        member
        for member in members
        if member in exports or any(_beside(member, folder) in _BESIDE for folder in folders)
    ]


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    samples, exports = Samples(options), [member for member in members if is_export(member.head)]
    yield from each_file(exports, lambda member: _take(member, samples))
    yield from samples.records(exports[0].place())
    others = (part for member in members if member not in exports for part in _BESIDE.intersection(member.path.parts))
    yield from kinds_left_out("of the export's files", Counter(others))


def _beside(member: Member, folder: tuple[str, ...]) -> str:
    parts = member.path.parts
    return parts[len(folder)] if parts[: len(folder)] == folder and len(parts) > len(folder) else ""


def _take(member: Member, samples: Samples) -> Iterator[Skipped]:
    for element in elements(member):
        if isinstance(element, Skipped):
            yield element
            continue
        try:
            samples.take(element)
        except FormatError as error:
            yield Skipped(member.place(f"line {element.line}"), str(error))


FORMAT = Format("apple_health", "Apple Health", find, read)
