"""A year's days, each as one of five shades, with its figure in it and in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from diary.health import metrics
from diary.health.trends import Span
from diary.overview.year import MOST_COUNTED
from diary.words import counted

SHADES = 5
SLEEP_KEYS = ("under 5h", "5 to 6h", "6 to 7h", "7 to 8h", "8h or more")


@dataclass(frozen=True)
class Pixel:
    shade: int | None
    """0 is a known nothing, and None is not known."""
    mark: str
    text: str


@dataclass(frozen=True)
class Colouring:
    pixels: dict[date, Pixel]
    otherwise: Pixel
    key: list[Pixel]
    summary: str
    """Empty when there is nothing to show."""


def entries(counts: Mapping[date, int]) -> Colouring:
    def pixel(number: int) -> Pixel:
        if number == MOST_COUNTED:
            return Pixel(SHADES, f"{number}+", f"{number} or more entries")
        return Pixel(number + 1, str(number), counted(number, "entry"))

    none = Pixel(0, "", "no entries")
    pixels = {day: pixel(number) for day, number in counts.items()}
    summary = f"Something was written on {counted(len(pixels), 'day')}." if pixels else ""
    return Colouring(pixels, none, [none, *map(pixel, range(1, MOST_COUNTED + 1))], summary)


def mood(span: Span) -> Colouring:
    """From 1 to 5, unless the logs go past that: then their range is cut in five."""
    values, shown = span.column("mood"), metrics.describe("mood").shown
    low, high = min([1, *values.values()]), max([SHADES, *values.values()])
    width = (high - low) / SHADES

    def pixel(value: float) -> Pixel:
        shade = round(value) if (low, high) == (1, SHADES) else min(int((value - low) / width) + 1, SHADES)
        return Pixel(shade, str(round(value)) if abs(value) < 99 else "•", f"mood {shown(value)}")

    if (low, high) == (1, SHADES):
        key = [Pixel(n, str(n), {1: "lowest", SHADES: "best"}.get(n, "")) for n in range(1, SHADES + 1)]
    else:
        key = [Pixel(n + 1, "", f"{shown(low + n * width)} to {shown(low + (n + 1) * width)}") for n in range(SHADES)]
    none = Pixel(None, "", "not logged")
    return Colouring({day: pixel(value) for day, value in values.items()}, none, [*key, none], _mean(values, "mood"))


def sleep(span: Span) -> Colouring:
    values, shown = span.column("sleep"), metrics.describe("sleep").shown

    def pixel(minutes: float) -> Pixel:
        hours = round(minutes) // 60
        return Pixel(min(max(hours - 3, 1), SHADES), str(hours) if 0 <= hours < 99 else "•", f"{shown(minutes)} asleep")

    none = Pixel(None, "", "not measured")
    key = [*(Pixel(shade, "", text) for shade, text in enumerate(SLEEP_KEYS, 1)), none]
    return Colouring({day: pixel(value) for day, value in values.items()}, none, key, _mean(values, "sleep"))


def migraine(span: Span) -> Colouring:
    free, none = Pixel(0, "", "no migraine"), Pixel(None, "", "not tracked")
    unrated = Pixel(3, "•", "migraine")
    pixels = {day: unrated if ill else free for day, ill in span.known.items()}
    rated = [(log.value, attack) for attack in span.attacks if (log := attack.peak) and log.value and log.scale == 10]
    # Where two attacks share a day, the worse one shows.
    for severity, attack in sorted(rated, key=lambda item: item[0]):
        shade = 2 if severity < 4 else 4 if severity < 7 else 5
        pixel = Pixel(shade, f"{severity:.0f}", f"migraine, severity {severity:g} of 10")
        pixels |= {day: pixel for day in attack.days if day in pixels}
    key = [free, Pixel(2, "", "severity 1 to 3"), Pixel(4, "", "4 to 6"), Pixel(5, "", "7 to 10")]
    key += [Pixel(3, "•", "not rated")] * (unrated in pixels.values())
    ill = counted(sum(span.known.values()), "migraine day")
    return Colouring(pixels, none, [*key, none], f"{ill} in {counted(len(pixels), 'day')} tracked." if pixels else "")


def _mean(values: Mapping[date, float], name: str) -> str:
    if not values:
        return ""
    mean = metrics.describe(name).shown(round(sum(values.values()) / len(values), 1))
    return f"{name.capitalize()} averaged {mean} over {counted(len(values), 'night' if name == 'sleep' else 'day')}."
