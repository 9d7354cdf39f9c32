"""The actions of the two memory tools that concern past work and its review queue."""

from diary.dates.arguments import parse_window
from diary.journal import wording
from diary.mcp_tools.toolkit import Call
from diary.memory import notices, places
from diary.transcripts import history as work_history
from diary.transcripts import review, search
from diary.transcripts import wording as transcripts_wording


def found(
    call: Call, query: str, only: str | None, near: str | None, since: str, until: str, limit: int, budget: int
) -> tuple[list[str], int, str | None]:
    """The blocks that fit in `budget` tokens, how many more there are, and why search was less than whole."""
    now = call.home.now()
    first, last = parse_window(since, until, now)
    past = search.search_turns(call.home, call.caller, query, limit, only=only, near=near, since=first, until=last)
    blocks = transcripts_wording.within(past.turns, budget, now.tzinfo, "action=past id={}")
    return blocks, len(past.turns) - len(blocks), past.reduced


def past(call: Call, id: int, offset: int = 0) -> str:
    heading, text = transcripts_wording.whole(search.get(call.home, call.caller, id), call.home.now().tzinfo)
    return wording.text_page(f"{heading}\n{wording.inert(text)}", offset)


def history(call: Call, workspace: str = "", limit: int = 0, offset: int = 0) -> str:
    sessions = work_history.sessions(call.home, call.caller, _workspace(call, workspace), limit or 10, offset)
    shown = wording.fitting([transcripts_wording.session(session) for session in sessions])
    more = (
        f"For more, pass offset={offset + len(shown)}."
        if len(sessions) == (limit or 10) or sessions[len(shown) :]
        else ""
    )
    return wording.paragraphs("\n".join(shown), more) or "There is no past work here. workspace=* covers all projects."


def queue(call: Call, workspace: str = "", status: str = "", limit: int = 0, offset: int = 0) -> str:
    page = review.queue(call.home, call.caller, _workspace(call, workspace), status, limit or 10, offset)
    zone = call.home.now().tzinfo
    shown = wording.fitting([transcripts_wording.item(item, zone) for item in page.items])
    nothing = f"No item is {status or 'unreviewed'} here. workspace=* covers all projects."
    return wording.paragraphs(*shown, wording.more(offset, len(shown), page.total)) or nothing


def promote(call: Call, item: int, content: str = "", type: str = "") -> str:
    return notices.promoted(review.promote(call.home, call.caller, item, content, type))


def reject(call: Call, item: int) -> str:
    return f"Item #{review.reject(call.home, call.caller, item).id} is rejected."


def _workspace(call: Call, asked: str) -> str | None:
    return places.find(call.home, call.caller, asked, call.folder).name


READING = past, history, queue
