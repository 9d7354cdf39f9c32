"""The one source of the time, and time zones by name."""

from collections.abc import Callable
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from diary.errors import BadInput, did_you_mean, quoted

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        hint = did_you_mean(name, sorted(available_timezones()), cutoff=0.55)
        raise BadInput(f"Unknown time zone {quoted(name)}. Use an IANA name such as Europe/Prague.{hint}") from None


def machine_zone() -> str:
    import tzlocal

    try:
        return zone_named(tzlocal.get_localzone_name() or "UTC").key
    except (ZoneInfoNotFoundError, ValueError, BadInput):
        raise BadInput('Cannot tell this machine\'s time zone. Set "timezone" in config.json.') from None
