"""`diary_search`: the context for a conversation, search, lists, counts and reviews."""

from dataclasses import replace

from diary import limits
from diary.dates.arguments import parse_range
from diary.journal import listing, wording
from diary.journal import tags as journal_tags
from diary.journal.entry import Tier
from diary.mcp_tools.toolkit import Call, Param, Tool
from diary.overview import context as overview
from diary.overview import count as counts
from diary.overview import review as reviews
from diary.overview import search
from diary.words import counted, one_line


def context(
    call: Call,
    query: str = "",
    limit: int = 0,
    since: str | None = None,
    until: str | None = None,
    tags: str = "",
    scope: str | None = None,
    also: str = "",
) -> str:
    selection = _selection(call, since, until, tags, scope)
    return overview.as_text(call.home, call.caller, query, selection, limit or None, also.splitlines())


def query(
    call: Call,
    query: str,
    limit: int = 0,
    since: str | None = None,
    until: str | None = None,
    tags: str = "",
    offset: int = 0,
    trashed: bool = False,
    scope: str | None = None,
    also: str = "",
    order: str = "",
) -> str:
    selection = _selection(call, since, until, tags, scope, trashed)
    limit = limit or call.home.config.search_result_limit
    found = search.find(call.home, call.caller, query, selection, limit, offset, also=also.splitlines(), order=order)
    remarks = [*wording.understood(since, until, selection), *wording.remarks(found)]
    if call.caller.privileged and not scope and call.home.config.scopes:
        remarks.append("Collaborators' entries are searched only with scope=*.")
    if not found.total:
        why = "There is nothing from that time." if found.empty_span else "Try other words, or action=list."
        nothing = f"Nothing relevant was found. {why}"
        if found.nearest:
            nothing += f" The nearest, probably unrelated, have the ids {', '.join(map(str, found.nearest))}."
        return wording.paragraphs(*remarks, nothing)
    shown = wording.blocks(found.matches, wording.BUDGET, limits.WHOLE_CHARS)
    return wording.paragraphs(
        "\n".join([found.summary(), *remarks]), *shown, wording.more(offset, len(shown), found.total)
    )


def list_(
    call: Call,
    limit: int = 0,
    since: str | None = None,
    until: str | None = None,
    tags: str = "",
    offset: int = 0,
    trashed: bool = False,
    scope: str | None = None,
) -> str:
    selection = _selection(call, since, until, tags, scope, trashed)
    if trashed or selection.dated:
        which = "in the trash" if trashed else "in that span"
    else:
        selection, which = replace(selection, oldest_tier=Tier.HOT), "in the hot tier (since or until lists older ones)"
    page = listing.page(call.home, call.caller, selection, limit or call.home.config.search_result_limit, offset)
    shown = wording.blocks(page.entries, wording.BUDGET)
    order = ", last deleted first" if trashed else ", newest first"
    return wording.paragraphs(
        f"{counted(page.total, 'entry')} {which}{order if page.total > 1 else ''}.",
        *wording.understood(since, until, selection),
        *shown,
        wording.more(offset, len(shown), page.total),
    )


def count(
    call: Call,
    query: str = "",
    also: str = "",
    since: str | None = None,
    until: str | None = None,
    tags: str = "",
    scope: str | None = None,
    limit: int = 0,
) -> str:
    selection = _selection(call, since, until, tags, scope)
    return counts.as_text(
        counts.of(call.home, call.caller, query, selection, also.splitlines(), limit or counts.LATEST)
    )


def review(
    call: Call,
    query: str = "",
    since: str | None = None,
    until: str | None = None,
    tags: str = "",
    scope: str | None = None,
    limit: int = 0,
) -> str:
    selection = reviews.span_of(call.home, _selection(call, since, until, tags, scope), query)
    return reviews.as_text(reviews.of(call.home, call.caller, selection, limit or reviews.HIGHLIGHTS))


def tags_(
    call: Call,
    query: str = "",
    since: str | None = None,
    until: str | None = None,
    tags: str = "",
    scope: str | None = None,
    limit: int = 0,
    offset: int = 0,
) -> str:
    selection = _selection(call, since, until, tags, scope)
    page = journal_tags.page(call.home, call.caller, selection, limit or limits.RESULTS, offset, query)
    lines = (f"{one_line(tag.name, 100)}: {counted(tag.entries, 'entry')}, last {tag.last}" for tag in page.tags)
    shown = wording.fitting(lines, "\n")
    which = " with the query in the name" if query.strip() else ""
    return wording.paragraphs(
        f"{counted(page.total, 'tag')}{which}{', commonest first' if page.total > 1 else ''}.",
        *wording.understood(since, until, selection),
        "\n".join(shown),
        wording.more(offset, len(shown), page.total),
    )


def _selection(
    call: Call, since: str | None, until: str | None, tags: str, scope: str | None, trashed: bool = False
) -> listing.Selection:
    days = parse_range(since, until, call.home.now()) if since or until else (None, None)
    return listing.Selection(scope or None, *days, tags, trashed)


TOOL = Tool(
    name="diary_search",
    title="Search the diary",
    family="diary",
    description=(
        "Read the user's diary. Look here before you say that you don't know something about their life or past work.\n"
        "context (default): call once at the start of a conversation, with its topic as query. Gives the time, "
        "a conversation id, the diary's languages, core facts, plans, and recent and related entries.\n"
        "query: search all entries, plans and summaries by meaning and keyword, best first. Ask a plain question. "
        'A time in it ("last March") favours that span; a "quoted phrase" or #tag comes first. '
        "Put the question in each of the diary's other languages in also.\n"
        "list: recent entries, newest first, or those from since to until.\n"
        'count: exact entries and days with a word (known forms), name, "phrase" or #tag, by month. '
        "Use it for how often; also adds other words.\n"
        "review: since to until in one reply: counts, people, mood, sleep, changes, summaries and key entries.\n"
        "tags: all tags with counts.\n"
        "Long entries show an excerpt; diary get reads the whole."
    ),
    params={
        "query": Param(str, "The question or topic"),
        "also": Param(str, "Translations or other wordings of the query, one a line"),
        "order": Param(str, 'best, newest ("when did I last") or oldest', default="best"),
        "limit": Param(int, "Most results, up to 200"),
        "since": Param(str, "First day, such as 2026-03-05"),
        "until": Param(str, "Last day"),
        "tags": Param(str, "Only entries with all of these, comma-separated"),
        "offset": Param(int, "Continues a cut reply"),
        "trashed": Param(bool, "Look in the trash"),
        "scope": Param(str, "Owner only: a collaborator's space, or * for all"),
    },
    actions={"context": context, "query": query, "list": list_, "count": count, "review": review, "tags": tags_},
    read_only=True,
    owner_only=("scope", "count", "review"),
    agent_intro="Read the diary entries that are open to coding agents.",
)
