"""`diary_facts`: cards for the writer and the people, pets and places in their life."""

from diary import limits
from diary.errors import BadInput
from diary.facts import cards, editing, profiles, replies, suggestions, wording
from diary.journal.wording import BUDGET, more, paragraphs, text_page
from diary.mcp_tools.toolkit import Call, Param, Tool
from diary.words import counted


def get(
    call: Call, subject: str, fact: str = "", date: str | None = None, scope: str | None = None, offset: int = 0
) -> str:
    limits.check_label(fact, "fact's name")
    span = editing.asked(date, call.home.now()) if date else None
    return text_page(replies.card(profiles.get(call.home, call.caller, subject, span, scope), fact), offset)


def set_(
    call: Call,
    subject: str,
    fact: str = "",
    value: str = "",
    aliases: str = "",
    date: str | None = None,
    add: bool = False,
    entry: int | None = None,
    restricted: bool | None = None,
    scope: str | None = None,
) -> str:
    home, caller = call.home, call.caller
    only_readers = not (value or aliases or date or entry)
    if restricted is not None and only_readers and (fact or cards.called(cards.everyone(home, caller, scope), subject)):
        return replies.readers(editing.set_readers(home, caller, subject, fact, restricted, scope))
    done = editing.set_fact(
        home,
        caller,
        subject,
        fact,
        value,
        aliases=aliases,
        date=date,
        add=add,
        entry_id=entry,
        scope=scope,
        restricted=restricted,
    )
    return replies.saved(done, "add=true")


def end(call: Call, subject: str, fact: str, value: str = "", date: str | None = None, scope: str | None = None) -> str:
    return replies.ended(editing.end(call.home, call.caller, subject, fact, value, date, scope))


def remove(
    call: Call,
    subject: str,
    fact: str = "",
    value: str = "",
    aliases: str = "",
    date: str | None = None,
    scope: str | None = None,
) -> str:
    done = editing.remove(call.home, call.caller, subject, fact, value, aliases=aliases, date=date, scope=scope)
    return f"{replies.removed(done)} action=restore brings it back."


def restore(call: Call, subject: str, scope: str | None = None) -> str:
    return replies.restored(editing.restore(call.home, call.caller, subject, scope))


def merge(call: Call, subject: str, value: str = "", scope: str | None = None) -> str:
    if not value:
        raise BadInput("Nothing was merged: give the card to keep as value, and its duplicate as subject.")
    return replies.merged(editing.merge(call.home, call.caller, subject, value, scope))


def list_(call: Call, scope: str | None = None, offset: int = 0) -> str:
    limits.check_page(1, offset)
    everyone = cards.everyone(call.home, call.caller, scope)
    lines = wording.fitting((wording.short(card, 250) for card in everyone[offset:]), BUDGET - 2_000)
    cards.shown(everyone[offset : offset + len(lines)])
    names = suggestions.Suggestions() if offset else suggestions.lately(call.home, call.caller, everyone, scope)
    return paragraphs(
        "\n".join([f"{counted(len(everyone), 'card')}.", *lines]),
        more(offset, len(lines), len(everyone)),
        replies.suggestions(names),
    )


TOOL = Tool(
    name="diary_facts",
    title="Facts",
    family="diary",
    description=(
        "What is true of the user (subject=me) and their people, pets and places. "
        "Whenever you learn a lasting fact or one changes (a move, job, allergy, birthday), set it.\n"
        "get (default): the card and its mentions; with date, as it was then.\n"
        "set: value holds from date, and ends the old one, which is kept. Makes a new subject.\n"
        "end: no longer true. remove: a mistake. restore undoes that.\n"
        "list: all cards, and frequent names without one.\n"
        "merge: subject into the card named in value."
    ),
    params={
        "subject": Param(str, "Name or alias"),
        "fact": Param(str, "home, job, relation, birthday..."),
        "value": Param(str),
        "aliases": Param(str, "Such as: Kate, sister"),
        "date": Param(str, "Day, month or year"),
        "add": Param(bool, "Keep other values too"),
        "entry": Param(int, "Source entry id"),
        "restricted": Param(bool),
        "scope": Param(str),
        "offset": Param(int),
    },
    actions={"get": get, "set": set_, "end": end, "remove": remove, "list": list_, "merge": merge, "restore": restore},
    destructive=True,
    reading=("get", "list"),
)
