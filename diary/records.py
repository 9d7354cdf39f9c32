"""The kinds of record. Indexing, export, import, the trash, restore and repair loop over this list.

It loads every feature, so a module that each command loads imports it only where it needs it.
"""

from diary.agenda.kinds import REMINDERS
from diary.facts.kinds import FACTS
from diary.grocery.kinds import Deliveries
from diary.health.kinds import Forecasts, Logs, MeasuredDays
from diary.journal.kinds import ENTRIES, NOTES
from diary.kinds.kind import Kind
from diary.memory.kinds import Memories
from diary.transcripts.kinds import Messages, ReviewItems

# In the order of an export's lines.
KINDS: list[Kind] = [
    ENTRIES,
    NOTES,
    FACTS,
    REMINDERS,
    Memories(),
    MeasuredDays(),
    Logs(),
    Forecasts(),
    Deliveries(),
    Messages(),
    ReviewItems(),
]


def by_line() -> dict[str, Kind]:
    """Map each type of export line to the kind that writes and reads it."""
    return {line: kind for kind in KINDS for line in kind.lines}
