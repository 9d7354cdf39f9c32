"""The demo's cards, for those whom its entries mention."""

from datetime import datetime, timedelta

from diary.access.caller import OWNER
from diary.facts import editing
from diary.home import Home


def add(home: Home, now: datetime) -> None:
    soon, year = now + timedelta(4), now.year
    for subject, fact, value, since in (
        ("me", "home", "A room above the print shop", f"{year - 7}-09"),
        ("me", "home", "The flat by the chestnut tree", f"{year - 1}"),
        ("me", "job", "Proofreader at a map publisher", f"{year - 6}"),
        ("me", "job", "Programmer of tram timetables", f"{year - 3}-04"),
        ("Ida", "relation", "sister", None),
        ("Ida", "birthday", f"{soon:%m-%d}", None),
        ("Ida", "home", "Two streets away", f"{year - 8}"),
        ("Ida", "home", "By the sea, three hours by train", f"{year - 2}-06"),
        ("Ida", "allergy", "walnuts", f"{year - 20}"),
        ("Mum", "birthday", f"{year - 64}-03-29", None),
        ("Dad", "job", "Surveyor", f"{year - 40}"),
        ("Dad", "hobby", "Birds that he may have seen", f"{year - 2}"),
    ):
        editing.set_fact(home, OWNER, subject, fact, value, date=since)
    editing.set_fact(home, OWNER, "Ida", aliases="sister")
    editing.end(home, OWNER, "Dad", "job", date=f"{year - 2}-10")
