"""Agenda items as search results. A series is one."""

from collections.abc import Sequence

from diary.access.caller import Caller
from diary.agenda import items, wording
from diary.agenda.item import KIND
from diary.home import Home
from diary.journal.listing import Selection
from diary.journal.search import Record, Source
from diary.search.request import Among
from diary.store.database import one_of
from diary.store.tables import agenda_items


def source(home: Home, caller: Caller, selection: Selection, *, with_done: bool) -> Source:
    def load(ids: Sequence[int]) -> dict[int, Record]:
        if not ids:
            return {}
        with home.db.read() as conn:
            found = items.load(
                conn, caller, one_of(agenda_items.c.id, ids), ~items.LIVE if selection.trashed else items.LIVE
            )
        today = home.now().date()
        return {
            item.id: Record(KIND, item.id, wording.title(item, today), item.content, item.audience, item.day)
            for item in found
            if with_done or not item.done
        }

    return Source(KIND, Among(caller.reach(selection.scope)), load)
