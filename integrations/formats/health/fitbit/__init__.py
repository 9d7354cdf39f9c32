"""Fitbit's own export and Google Takeout: thousands of JSON and CSV files, or any one of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from zoneinfo import ZoneInfo

from integrations.formats.errors import FormatError
from integrations.formats.health.fitbit import files
from integrations.formats.health.fitbit.export import Export
from integrations.formats.omissions import each_file, kinds_left_out
from integrations.formats.records import Format, Options, Record, Remark
from integrations.formats.source import Member, Source

_UNNAMED = (
    "Only its name can tell what this Fitbit series counts. If it is steps or distance, begin the name with that word."
)


def find(members: Sequence[Member]) -> list[Member]:
    found = files.of_export(members)
    found.update(member for member in members if member not in found and _is_data(member))
    return [member for member in members if member in found or (found and _profile_zone(member))]


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    zone = next(filter(None, map(_profile_zone, members)), None)
    export, others = Export(zone or options.zone, options), Counter[str]()

    def file(member: Member) -> Iterator[Record]:
        kind = files.json_kind(member)
        if kind == "unnamed" and len(members) == 1:
            raise FormatError(_UNNAMED)
        if kind and kind != "unnamed":
            yield from export.take_json(member, kind)
        elif not kind and (found := files.csv_kind(member)):
            if found[0].kind != "profile":
                yield from export.take_csv(*found)
        else:
            others[files.family(member)] += 1

    yield from each_file(members, file)
    yield from export.records(members[0].place() if len(members) == 1 else source.path.name or "Fitbit")
    yield from kinds_left_out("of the export's files", others)
    if zone:
        yield Remark(f"Of your Fitbit profile, only the time zone was used: {zone}.")
    elif export.used_zone:
        yield Remark(f"No Fitbit profile names a time zone, so days were counted in yours: {options.zone}.")


def _is_data(member: Member) -> bool:
    if files.json_kind(member):
        return True
    found = files.csv_kind(member)
    return found is not None and found[0].kind != "profile"


def _profile_zone(member: Member) -> ZoneInfo | None:
    if member.path.name.lower().startswith("profile") and (found := files.csv_kind(member)):
        with suppress(FormatError, KeyError, ValueError, OSError):
            return next((ZoneInfo(row["timezone"][:60]) for row in found[1].rows()), None)
    return None


FORMAT = Format("fitbit", "Fitbit", find, read)
