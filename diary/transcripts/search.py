"""Finds past work by question. A result is a turn: what the person asked, and what the agent made of it."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from diary import limits
from diary.access import activity
from diary.access.caller import Caller, visible
from diary.errors import NotFound
from diary.home import Home
from diary.search import index
from diary.search.request import Among, Request
from diary.store.database import one_of
from diary.store.tables import PERSON, transcript_items
from diary.store.tables import transcript_messages as table
from diary.transcripts import lessons, messages, review
from diary.transcripts.messages import KIND, Message

# Another project's result ranks as if it stood this many times further down.
_ELSEWHERE = 2.5


@dataclass(frozen=True)
class Turn:
    match: Message
    passage: tuple[int, int]
    said: list[Message]
    """In order, the match among them."""
    items: list[review.Item]
    follow_up: list[Message]
    """If the person objected next: that, and the agent's last word on it. Otherwise a dead end would pass for a fix."""

    def shown(self) -> list[Message]:
        """Pick the messages to show: the prompt, the match, the agent's last word, and the follow-up."""
        opening = self.said[:1] if self.said[0].speaker == PERSON else []
        return list(dict.fromkeys([*opening, self.match, self.said[-1], *self.follow_up]))


@dataclass(frozen=True)
class Found:
    turns: list[Turn]
    reduced: str | None = None


def search_turns(
    home: Home,
    caller: Caller,
    question: str,
    limit: int,
    *,
    only: str | None = None,
    near: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> Found:
    """Find turns by question. `only` is the one workspace to search, and `near` one to favour among them all."""
    limits.check_query(question)
    limits.check_page(limit, 0)
    narrowed = [table.c.workspace == only] if only else []
    narrowed += [table.c.at >= since] if since else []
    narrowed += [table.c.at <= until] if until else []
    with home.db.read() as conn:
        ids = select(table.c.id).where(visible(caller, table), *narrowed)
        if conn.scalar(ids.limit(1)) is None:
            return Found([])
        refs = conn.scalars(ids).all() if narrowed else None
    ranking = home.search.find(caller, Request(question, {KIND: Among(None, refs)}))
    hits = ranking.answers
    ranks = {hit.ref: (rank, hit.passage) for rank, hit in enumerate(hits, 1)}
    with home.db.read() as conn:
        found = messages.where(conn, one_of(table.c.id, ranks), visible(caller, table))
        found.sort(key=lambda one: ranks[one.id][0] * (1 if one.workspace == near else _ELSEWHERE))
        best: dict[str, Message] = {}
        for message in found:
            best.setdefault(message.turn, message)
        matches = list(best.values())[:limit]
        return Found([_turn(conn, caller, m, index.extent(conn, ranks[m.id][1])) for m in matches], ranking.reduced)


def get(home: Home, caller: Caller, message_id: int) -> Turn:
    with home.db.read() as conn:
        for message in messages.where(conn, table.c.id == message_id, visible(caller, table)):
            return _turn(conn, caller, message, (0, 0))
    raise NotFound(f"Past work #{message_id} was not found. Search to get a number.")


def _turn(conn: Connection, caller: Caller, match: Message, passage: tuple[int, int]) -> Turn:
    whole = messages.where(conn, table.c.turn == match.turn, visible(caller, table))
    activity.read("transcript", match.id)
    items = review.where(conn, one_of(transcript_items.c.message_id, (message.id for message in whole)))
    return Turn(match, passage, whole, items, _follow_up(conn, caller, whole[-1]))


def _follow_up(conn: Connection, caller: Caller, last: Message) -> list[Message]:
    later = table.c.session_id == last.session_id, table.c.id > last.id, visible(caller, table)
    prompt = select(table.c.turn, table.c.text).where(*later, table.c.speaker == PERSON).order_by(table.c.id).limit(1)
    if (row := conn.execute(prompt).first()) is None or not lessons.is_objection(row.text):
        return []
    turn = messages.where(conn, *later, table.c.turn == row.turn)
    return list(dict.fromkeys([turn[0], turn[-1]]))
