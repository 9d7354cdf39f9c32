"""Searches the whole diary: entries, plans and summaries, with the records of other features among them."""

from collections.abc import Sequence

from diary import limits
from diary.access.caller import Caller
from diary.agenda import search as agenda
from diary.dates.questions import read_question
from diary.facts import cards
from diary.facts.search import Question
from diary.home import Home
from diary.journal import mentions, search
from diary.journal.calendar import Note
from diary.journal.entry import Entry
from diary.journal.listing import Selection
from diary.overview import older
from diary.search.request import MOST_WORDINGS, parse_order


def find(
    home: Home,
    caller: Caller,
    question: str,
    selection: Selection,
    limit: int,
    offset: int = 0,
    *,
    leave_out: Sequence[Entry | Note] = (),
    choosy: bool = False,
    also: Sequence[str] = (),
    order: str = "",
) -> search.Found:
    """Search as the journal does, with names widened to their aliases, and the facts that answer put first."""
    limits.check_query(question)
    today = home.now().date()
    read = older.read_topic(home, question, selection) if choosy else read_question(question, today)
    by_day = not choosy and parse_order(order or read.order or "best") != "best"
    # By day, the words that ask for the order are cut out first.
    begun = None if by_day else home.search.embed_early(question)
    asked = Question(question, cards.everyone(home, caller, selection.scope, today=today), selection, read.span, choosy)
    if by_day:
        among = Selection(selection.scope)
        named = asked.wordings_by_day(lambda name: mentions.of_names(home, caller, [name], among).entries > 0)
        question, *widened = named or [question]
    else:
        widened = asked.wordings()
    also = [*also, *widened[: max(MOST_WORDINGS - len(also), 0)]]
    # A card is no occasion, so it has no place among results by day.
    sources = [] if by_day else [asked.source()]
    if selection.tags.strip() or selection.trashed:
        sources = []  # a card has no tags, and is not looked for in the trash
    if not selection.tags.strip():
        sources.append(agenda.source(home, caller, selection, with_done=not choosy))
    return search.find(
        home,
        caller,
        question,
        selection,
        limit,
        offset,
        leave_out=leave_out,
        choosy=choosy,
        also=also,
        order=order,
        sources=sources,
        read=None if by_day else read,
        begun=begun,
    )
