"""The demo's agenda, and its summaries of last month and last year."""

from datetime import datetime, timedelta

from diary.access.caller import OWNER
from diary.agenda import items
from diary.dates.rules import period
from diary.home import Home
from diary.journal import calendar
from diary.web.demo import life

# Days from today, a time, a repeat, and the words.
ITEMS = [
    (-60, "19:00", "FREQ=WEEKLY;BYDAY=TU", "Choir rehearsal"),
    (-55, "", "monthly", "Read the gas meter"),
    (-3, "", "", "Send the insurance form"),
    (0, "", "", "Water the neighbours' ferns"),
    (2, "16:30", "", "Collect the bowl from the kiln"),
    (11, "", "", "Renew the migraine prescription"),
    (48, "", "yearly", "Pay the allotment rent"),
    (130, "", "", "The passport runs out in six months"),
]
MONTH = (
    "A steady month. I swam more than I meant to, the pottery began to look like pottery, and I rang Dad most weeks."
)
YEAR = "The year I stopped treating a migraine as a verdict. Fewer plans, more walks, and one very good soup."


def fill(home: Home, now: datetime) -> None:
    today = now.date()
    for ahead, clock, repeat, words in ITEMS:
        items.add(home, OWNER, words, f"{today + timedelta(ahead)} {clock}".strip(), repeat)
    items.mark(home, OWNER, items.add(home, OWNER, "Buy stamps").id, "done")
    items.add(home, OWNER, "Work party: clear the paths", f"{today + timedelta(9)} 10:00", scope=life.SCOPE)
    calendar.put(home, OWNER, "month summary", period("month", -1, today).first, MONTH)
    calendar.put(home, OWNER, "year summary", period("year", -1, today).first, YEAR)
