"""Which of an export's files is which. The content decides, and the name where the content cannot."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from integrations.formats.source import Member
from integrations.formats.table import Table, column_name, find_table


@dataclass(frozen=True)
class Layout:
    """A kind of CSV file. Its first column here is the one with the time."""

    kind: Literal["day", "total", "mean", "sleeps", "stages", "scores", "cycles", "profile"]
    columns: Sequence[str]
    metrics: Mapping[str, str]
    """By column."""
    name: str = ""
    """How the file's name must begin, if other files have these columns too."""


def _layout(kind: Literal["day", "total", "mean"], *needed: str, name: str = "", **metrics: str) -> Layout:
    return Layout(kind, (*needed, next(iter(metrics))), metrics, name)


_SOURCED = ("timestamp", "data_source")
_PULSES = _layout("mean", *_SOURCED, beats_per_minute="heart_rate")
_RESTING = _layout("day", "timestamp", name="daily_resting_heart_rate", beats_per_minute="resting_hr")
_LAYOUTS = [
    _RESTING,
    _PULSES,
    _layout("total", *_SOURCED, steps="steps"),
    _layout("total", *_SOURCED, name="distance", distance="distance"),
    _layout("total", *_SOURCED, floors="floors"),
    _layout("mean", *_SOURCED, weight_grams="body_mass"),
    _layout("mean", "timestamp", name="minute_spo2", value="spo2"),
    _layout("day", "timestamp", "lower_bound", average_value="spo2", lower_bound="spo2_min", upper_bound="spo2_max"),
    _layout(
        "day",
        *_SOURCED,
        name="daily_oxygen_saturation",
        average_percentage="spo2",
        lower_bound_percentage="spo2_min",
        upper_bound_percentage="spo2_max",
    ),
    _layout("day", "timestamp", "nremhr", rmssd="hrv"),
    _layout(
        "day",
        *_SOURCED,
        average_heart_rate_variability_milliseconds="hrv",
        deep_sleep_root_mean_square_of_successive_differences_milliseconds="hrv_deep",
    ),
    _layout("day", "timestamp", daily_respiratory_rate="breathing_rate"),
    _layout("day", *_SOURCED, name="daily_respiratory_rate", breaths_per_minute="breathing_rate"),
    Layout("sleeps", ("sleep_start", "sleep_end", "sleep_id", "minutes_asleep"), {}),
    Layout("stages", ("sleep_stage_start", "sleep_stage_end", "sleep_id", "sleep_stage_type"), {}),
    Layout("scores", ("timestamp", "sleep_log_entry_id", "overall_score"), {"overall_score": "sleep_score"}),
    Layout("scores", ("score_time", "sleep_id", "overall_score"), {"overall_score": "sleep_score"}),
    Layout("cycles", ("period_start_date", "period_end_date", "period_source"), {}),
    Layout("cycles", ("period_start_date", "period_end_date"), {}, "menstrual_health_cycles"),
    Layout("profile", ("timezone",), {}, "profile"),
]
_JSON_KEYS = {
    "sleep": ("dateOfSleep", "startTime"),
    "resting_heart_rate": ("dateTime", "date", "error"),
    "heart_rate": ("dateTime", "bpm"),
}
_JSON_NAMES = (*_JSON_KEYS, "steps", "distance", "very_active_minutes", "moderately_active_minutes")
_ROOT = re.compile(r"(?:^|/)(?:Takeout[^/]*/(?:Fitbit|Google Health)|MyFitbitData)/")
_INSIDE_ROOT = re.compile(r"(?:Global Export Data|Your Profile|(?<![^/])[^/]+_GoogleData)/")


def of_export(members: Sequence[Member]) -> set[Member]:
    """All that lies under an export's root, most of which would pass for plain CSV."""
    found = {member for member in members if _ROOT.search(str(member.path))}
    paths = {member: str(member.path) for member in members if member not in found}
    roots = {path[: match.start()] for path in paths.values() if (match := _INSIDE_ROOT.search(path))}
    for member, path in paths.items():
        inside = any(path.startswith(root) and "/" in path[len(root) :] for root in roots)
        # Someone's own folder may hold a part of an export beside other things.
        if _INSIDE_ROOT.search(path) or (inside and _is_root(member)):
            found.add(member)
    return found


def json_kind(member: Member) -> str | None:
    """The name that Fitbit gives such a file, or `unnamed` for a series whose name no longer says of what."""
    head = member.head.strip()
    named = next((name for name in _JSON_NAMES if re.match(rf"{name}(?:_\d|\W|$)", _name(member))), None)
    if head.startswith("["):
        for kind, keys in _JSON_KEYS.items():
            if all(f'"{key}"' in head for key in keys):
                return kind
        if re.search(r'"dateTime"\s*:\s*"\d\d/\d\d/\d\d \d', head) and '"value"' in head:
            return named or ("steps" if "steps" in _name(member) else "unnamed")
    return named if re.fullmatch(r"[a-z_]+-\d{4}-\d\d-\d\d\.json", member.path.name) else None


def csv_kind(member: Member) -> tuple[Layout, Table] | None:
    if member.head.lstrip()[:2] in ("[{", "[\n", "[\r", "{\n", '{"'):
        return None
    name = _name(member)
    layouts = [layout for layout in _LAYOUTS if name.startswith(layout.name)]

    def fitting(columns: Sequence[str]) -> Layout | None:
        return next((layout for layout in layouts if all(column in columns for column in layout.columns)), None)

    table = find_table(member, lambda columns: fitting(columns) is not None)
    if not table or not (layout := fitting(table.columns)):
        return None
    if layout is _PULSES and not name.startswith("heart_rate"):
        # The daily resting rate has the same columns, and only midnights.
        times = re.findall(r"(?<!\d)\d\d?:\d\d(?::\d\d)?", member.head)
        layout = _PULSES if any(time.strip("0:") for time in times) else _RESTING
    return layout, table


def family(member: Member) -> str:
    """A file's name without its dates."""
    return re.sub(r"(?<![\s_-])(?:[\s_-]*+\d{4}-\d\d.*|[\s_-]++\d++$)", "", member.path.stem) or member.path.name


def _name(member: Member) -> str:
    return column_name(member.path.stem)


def _is_root(member: Member) -> bool:
    return not {"Fitbit", "Google Health"}.isdisjoint((member.source.path.resolve().name, *member.path.parts))
