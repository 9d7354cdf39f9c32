"""Records with times in them, as columns or for JSON."""

from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo

from diary.cli.terminal import say
from diary.words import minute


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]], zone: tzinfo | None) -> None:
    """None is a time that has not come: `never`."""

    def cell(value: object) -> str:
        return (
            minute(value.astimezone(zone)) if isinstance(value, datetime) else "never" if value is None else str(value)
        )

    lines = [[cell(value) for value in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for index, line in enumerate(lines):
        say("  ".join(map(str.ljust, line, widths)).rstrip(), dim=index == 0)


def stamped(record: dict[str, object]) -> dict[str, object]:
    return {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
        for name, value in record.items()
    }
