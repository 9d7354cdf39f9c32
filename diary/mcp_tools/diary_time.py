"""`diary_time`: the time where the owner is."""

from diary.journal import wording
from diary.mcp_tools.toolkit import Call, Param, Tool


def now(call: Call, timezone: str = "") -> str:
    if timezone:
        call.home.travel(call.caller, timezone.strip())
    changed = " New entries are dated in this zone; earlier ones keep their day." if timezone else ""
    return f"It is {wording.clock_line(call.home.now())}.{changed}"


TOOL = Tool(
    name="diary_time",
    title="Current time",
    family="diary",
    description=(
        "The user's current date, weekday, time and zone. Call it rather than guess the date. It needs no arguments."
    ),
    params={"timezone": Param(str, "Owner only, when they travel: sets the zone, such as Asia/Tokyo, or home")},
    actions={"now": now},
    needs_caller=False,
    owner_only=("timezone",),
)
