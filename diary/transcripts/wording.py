"""Past work as text, which the tools and the commands share."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from diary.store.tables import PERSON
from diary.transcripts.history import Session
from diary.transcripts.messages import Message
from diary.transcripts.review import Item
from diary.transcripts.search import Turn
from diary.words import counted, minute, one_line, tokens

BUDGET = 1_000
_WIDTHS = (600, 400, 260, 160, 100, 60, 30)
_NARROW = 100


def within(turns: Sequence[Turn], budget: int, zone: tzinfo | None, how: str) -> list[str]:
    """Word as many turns as fit in `budget` tokens, with a blank line after each. Only the first is cut short.

    `how` says how to read one whole, with `{}` for its number.
    """
    blocks: list[str] = []
    for turn in turns:
        tried = (_block(turn, width, zone, how) for width in (_WIDTHS[:3] if blocks else _WIDTHS))
        if not (block := next((block for block in tried if tokens(f"{block}\n\n") <= budget), None)):
            break
        blocks.append(block)
        budget -= tokens(f"{block}\n\n")
    return blocks


def whole(turn: Turn, zone: tzinfo | None) -> tuple[str, str]:
    """Word a turn in full, as its heading and the rest."""
    lines = [f"{message.speaker.capitalize()}: {message.text}" for message in (*turn.said, *turn.follow_up)]
    return _heading("Past work", turn.match.id, turn.match, zone), "\n\n".join([*lines, f"({_marks(turn)})"])


def item(one: Item, zone: tzinfo | None) -> str:
    marks = [f"{one.status} {one.kind}", f"from past work #{one.message_id}", *_state(one.tests, one.restricted)]
    return f"{_heading('Item', one.id, one, zone)}\nText: {one_line(one.text, 1000)}\n({'; '.join(marks)})"


def session(one: Session) -> str:
    facts = [one_line(one.workspace, 120), *_branch(one.branch), counted(one.prompts, "prompt")]
    facts += _state(one.tests, False) + ([f"restricted: {one.restricted}"] if one.restricted else [])
    lessons = [f"  Item #{number} ({status}): {one_line(text, 160)}" for number, status, text in one.lessons[:4]]
    return "\n".join([f"{one.day}: {'; '.join(facts)}", *lessons])


def _block(turn: Turn, width: int, zone: tzinfo | None, how: str) -> str:
    lines, cut = [_heading("Past work", turn.match.id, turn.match, zone)], False
    shown = turn.shown()
    # Where room is short, the question and the outcome say the most.
    shown = [shown[0], shown[-1]] if turn.follow_up and width <= _NARROW else shown
    for message in shown:
        matched = message == turn.match
        room = width // 2 if message.speaker == PERSON and not matched else width
        start = turn.passage[0] if matched and turn.passage[1] > room else 0
        text = ("…" if start else "") + one_line(message.text[start:], room)
        cut = cut or bool(start) or text.endswith("…")
        lines.append(f"{message.speaker.capitalize()}: {text}")
    more = f"; {how.format(turn.match.id)} has all" if cut or not {*turn.said} <= {*shown} else ""
    return "\n".join([*lines, f"({_marks(turn)}{more})"])


def _heading(noun: str, number: int, of: Message | Item, zone: tzinfo | None) -> str:
    at: datetime = of.at.astimezone(zone)
    return f"--- {noun} #{number} ({minute(at)}) {', '.join([one_line(of.workspace, 120), *_branch(of.branch)])} ---"


def _marks(turn: Turn) -> str:
    marks = [f"{one.status} item #{one.id}" for one in turn.items[:4]] or ["unreviewed"]
    return "; ".join([*marks, *_state((turn.follow_up or turn.said)[-1].tests, turn.match.restricted)])


def _branch(name: str) -> list[str]:
    return [f"branch {one_line(name, 80)}"] if name else []


def _state(tests: str | None, restricted: bool) -> list[str]:
    return ([f"tests {tests}"] if tests else []) + (["restricted"] if restricted else [])
