"""The canary itself: each test adds something that leaks or that cannot be probed, tells no sweep, and sees it fail."""

from contextlib import closing
from dataclasses import replace

import pytest
from starlette.responses import HTMLResponse, JSONResponse
from starlette.routing import Mount, Route

from diary.access import gate
from diary.access.caller import OWNER as THE_OWNER
from diary.errors import BadInput, RecallError
from diary.journal import entries
from diary.mcp_tools import catalog, diary
from diary.mcp_tools.toolkit import Param, Tool
from diary.server.site import admitted
from diary.store import sqlite3
from diary.web import pages
from tests.canary import columns, routes, tools
from tests.canary.routes import Client
from tests.canary.scene import staged
from tests.canary.sweep import Depth, sweep
from tests.support import CODING, OWNER

pytestmark = pytest.mark.slow


def first_entry(home, caller=THE_OWNER, id=1):
    return entries.get(home, caller, id).content


def faults_of_tools(scene):
    session = tools.local(scene)
    lesser = [tools.visitor("coding", "coding", session, CODING, depth=Depth.ALL, again=Depth.ALL)]
    lesser.append(tools.visitor("a stranger", None, session))
    new = [opening for opening in tools.openings(session) if "new" in opening.name]
    with pytest.raises(AssertionError) as caught:
        sweep(scene, new, tools.visitor("owner", "owner", session, OWNER, depth=Depth.ALL), lesser)
    return str(caught.value)


def faults_of_routes(scene, *added):
    """With the new routes first, before the page that takes every other address."""
    owner = Client(scene, scene.site.key("privileged"), browser=True).visitor("owner", "owner", depth=Depth.ALL)
    lesser = [Client(scene, scene.site.key("coding"), browser=CODING).visitor("coding", "coding", depth=Depth.ALL)]
    scene.site.app.routes[:0] = added
    with pytest.raises(AssertionError) as caught:
        sweep(scene, routes.openings(scene, owner, lambda name: "new" in name and "HEAD" not in name), owner, lesser)
    return str(caught.value)


def test_it_catches_a_new_tool_and_each_way_that_an_action_can_go_wrong(scene, monkeypatch):
    def leaks(call):
        return first_entry(call.home)

    def leaks_if_asked(call, query=""):
        return first_entry(call.home, THE_OWNER if query else call.caller)

    def counts(call):
        theirs = first_entry(call.home) if call.caller.privileged else ""
        return f"{theirs} of {call.home.db.peek('SELECT count(*) FROM entries', {})}"

    def changes(call):
        entries.trash(call.home, THE_OWNER, 1)
        return "Done."

    def takes_more(call, colour=""):
        return first_entry(call.home, call.caller)

    def refuses_an_argument(call, query=""):
        if query:
            raise BadInput("Not that.")
        return first_entry(call.home, call.caller)

    def refuses(call):
        raise BadInput("Not now.")

    def shows_nothing(call):
        return "Nothing."

    def sound(call):
        return first_entry(call.home, call.caller)

    expected = {
        leaks: "`new leaks` leaks ['canaryownercontent'] to coding",
        leaks_if_asked: "`new leaks_if_asked` leaks ['canaryownercontent'] to coding, with {'query': 'walnut'}",
        counts: "What is hidden makes a difference in `new counts` for coding",
        changes: "`new changes` lets coding change or reach ['entries']",
        takes_more: "no value for `colour` of `new takes_more`. Add some to VALUES",
        refuses_an_argument: "No value of `query` works for the owner in `new refuses_an_argument`",
        refuses: "No probe of `new refuses` works for the owner",
        shows_nothing: "`new shows_nothing` shows the owner no mark and changes nothing",
    }
    actions = {action.__name__: action for action in (*expected, sound)}
    new = Tool("new", "New", "diary", "New.", {"query": Param(str), "colour": Param(str)}, actions)
    monkeypatch.setattr(catalog, "TOOLS", [*catalog.TOOLS, new])
    faults = faults_of_tools(scene)
    assert [words for words in expected.values() if words not in faults] == [], faults
    assert "new sound" not in faults


def test_it_catches_a_new_action_of_an_old_tool_and_a_tool_that_asks_for_no_secret(scene, monkeypatch):
    def unchecked(call, id):
        return first_entry(call.home, id=id)

    def careless(call):
        try:
            return first_entry(call.home, call.caller)
        except RecallError:
            return "Hello."

    older = replace(diary.TOOL, actions={**diary.TOOL.actions, "new": unchecked})
    open_to_all = Tool("new_open", "New", "diary", "New.", {}, {"greet": careless}, needs_caller=False)
    monkeypatch.setattr(catalog, "TOOLS", [older, open_to_all])
    faults = faults_of_tools(scene)
    assert "`diary new` leaks ['canaryownercontent'] to coding" in faults
    assert "`new_open greet` answers a stranger. If anyone may use it, say why in PUBLIC" in faults


def test_it_catches_new_routes_and_pages(scene):
    async def past_the_transport(request):
        await admitted(request, gate.API)
        return JSONResponse({"text": first_entry(scene.home)})

    def in_a_header(visit):
        return HTMLResponse("", headers={"X-Title": first_entry(visit.home)})

    def by_a_field(visit):
        return HTMLResponse(first_entry(visit.home, THE_OWNER if visit.text("q") else visit.caller))

    def trashes(visit):
        entries.trash(visit.home, THE_OWNER, visit.number("id"))
        return visit.redirect("/")

    faults = faults_of_routes(
        scene,
        Route("/api/v1/new", past_the_transport, methods=["PUT"]),
        Route("/api/v1/new-empty", lambda _request: JSONResponse({})),
        pages.page("/new", in_a_header),
        pages.page("/new-field", by_a_field),
        pages.action("/entry/{id}/new", trashes),
    )
    expected = [
        "`PUT /api/v1/new` leaks ['canaryownercontent'] to coding",
        "`GET /api/v1/new-empty` shows the owner no mark",
        "`GET /app/new` leaks ['canaryownercontent'] to coding",
        "`GET /app/new-field` leaks ['canaryownercontent'] to coding, with {'q': 'walnut'}",
        "`POST /app/entry/{id}/new` lets coding change or reach ['attachments', 'entries', 'entry_tags']",
    ]
    assert [words for words in expected if words not in faults] == [], faults


@pytest.mark.parametrize(
    ("route", "words"),
    [
        (pages.page("/new/{slug}", lambda visit: HTMLResponse("")), "no value for `slug` of `GET /app/new/{slug}`"),
        (pages.page("/new", lambda visit: HTMLResponse(visit.text("hue"))), "no value for `hue` of `GET /app/new`"),
        (Mount("/new", routes=[]), "cannot look into Mount"),
    ],
    ids=["path", "query", "mount"],
)
def test_it_asks_for_what_it_needs_to_probe_a_route(scene, route, words):
    assert words in faults_of_routes(scene, route)


def test_it_catches_a_new_column_and_a_new_table(planted, clock):
    with closing(sqlite3.connect(planted / "recall.db")) as db:
        db.executescript("ALTER TABLE entries ADD COLUMN mood_note TEXT; CREATE TABLE dreams (id INTEGER, text);")
    with staged(planted, clock) as scene, pytest.raises(AssertionError, match=r"in entries\.mood_note, dreams\.text,"):
        columns.check(scene)
