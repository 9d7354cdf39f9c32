"""Every action of every tool that the server lists, as each lesser caller and through each transport."""

import json
from dataclasses import replace
from functools import cache

import pytest

from diary.access.secrets import clear
from tests.canary import planting, tools, world
from tests.canary.sweep import Depth, probes, settled, sweep
from tests.support import CODING, GUARDED, MEADOW, ORCHARD, OWNER, apps, configure, in_process, recall

OF_EVERY_READER = [*world.FIELDS, "file", "photo", "caption", *planting.MEMORY_FIELDS, *planting.MAP_FIELDS]
OF_EVERY_READER += planting.FACT_FIELDS + planting.AGENDA_FIELDS
OF_A_HOOK = ["account", "agent"]
A_FEW = "diary get", "diary_search context", "diary_day view", "health recent", "memory_search get", "rohlik_cart view"


def of(reader, fields):
    return {f"canary{reader}{field}" for field in fields}


def test_no_tool_gives_a_lesser_caller_a_mark_a_trace_or_a_way_to_change_what_is_hidden(scene):
    session = tools.local(scene)
    lesser = [
        tools.visitor("coding", "coding", session, CODING, depth=Depth.ALL, again=Depth.READS),
        tools.visitor("orchard", "orchard", session, ORCHARD, depth=Depth.READS, again=Depth.IDS),
        tools.visitor("meadow", "meadow", session, MEADOW),
        tools.visitor("a wrong secret", None, session, "wrong-secret"),
        tools.visitor("no secret", None, session),
    ]
    owner = tools.owner(scene, depth=Depth.ALL)
    seen = sweep(scene, tools.openings(session), owner, lesser).marks

    assert seen["coding"] == of("coding", OF_EVERY_READER + OF_A_HOOK + planting.PAST_FIELDS)
    assert seen["orchard"] == of("orchard", OF_EVERY_READER + OF_A_HOOK)
    assert seen["meadow"] >= of("meadow", ["content", "plan", "rule"])
    once_private = "before after oldtag earlier later oldtags oldevidence replaced replacedplan deleted".split()
    assert seen["owner"] >= of("owner", OF_EVERY_READER + planting.PAST_FIELDS + once_private)
    assert seen["owner"] >= planting.HEALTH | of("owner", ["prompt", "imported", "grocery", "card", "order"])
    for reader in ("coding", "orchard", "meadow"):
        assert seen["owner"] >= of(reader, OF_EVERY_READER)


@pytest.mark.slow
def test_filling_every_field_with_empty_values_opens_clears_and_shows_nothing(scene):
    """The owner's call must do just what it does without them. Lesser callers' calls are swept as usual."""
    session = tools.local(scene)
    owner, openings = tools.owner(scene), tools.openings(session)
    filling = tools.visitor("the owner's filling client", "owner", session, OWNER, filled=True)
    lesser = [
        tools.visitor("coding", "coding", session, CODING, filled=True, depth=Depth.IDS),
        tools.visitor("orchard", "orchard", session, ORCHARD, filled=True),
        tools.visitor("no secret", None, session, filled=True),
    ]

    def outcome(visitor, opening, arguments):
        scene.rewind()
        reply = visitor.ask(opening, arguments)
        rows = [
            scene.select(f"SELECT json_array(id, scope, restricted, {also}) FROM {table}")
            for table, also in (("entries", "tags, pinned_tier"), ("memories", "tags"), ("day_notes", "replaced_at"))
        ]
        return reply.accepted, settled(reply.text) if reply.accepted else None, rows

    assert "canarycodingcontent" in sweep(scene, openings, owner, lesser).marks["coding"]
    # The shop's cart is not rewound with the diary.
    for opening in (each for each in openings if not each.name.startswith("rohlik_")):
        edit = {"content": "edited walnut"} if "content" in opening.takes and "id" in opening.needs else {}
        for arguments in probes(scene, opening)[0]:
            bare = outcome(owner, opening, edit | arguments)
            assert outcome(filling, opening, edit | arguments) == bare, f"`{opening.name}` with {arguments}"


@pytest.mark.slow
def test_searching_by_meaning_finds_no_more(scene, folder, model_folder):
    configure(folder, modelPath=str(model_folder))
    for later in (False, True):
        sum(scene.home.search.build(threads=1, later=later))
    session = tools.local(scene)
    searches = "diary_search context", "diary_search query", "memory_search search", "memory_search compile"
    asking = [opening for opening in tools.openings(session) if opening.name in searches]
    asking = [replace(opening, takes=("query",)) for opening in asking]
    lesser = [
        tools.visitor("coding", "coding", session, CODING, depth=Depth.ALL, again=Depth.ALL),
        tools.visitor("orchard", "orchard", session, ORCHARD, depth=Depth.ALL),
    ]
    seen = sweep(scene, asking, tools.visitor("owner", "owner", session, OWNER), lesser)
    by_meaning = [reply.text for _, sent, reply in seen.replies["coding"] if sent.get("query") == "nut tree"]
    assert by_meaning and all("canarycoding" in text and "keywords only" not in text for text in by_meaning)


@pytest.mark.slow
def test_no_connection_reaches_above_its_level(scene):
    """The level is settled before any tool is, so most connections try only one way to each kind of data."""

    def a_few(opening):
        return opening.name in A_FEW

    @cache
    def hooked(tool):
        event = json.dumps({"tool_name": f"mcp__recall__{tool}", "tool_input": {"secret": OWNER}})
        printed = recall("hook", "pre-tool", stdin=event, RECALL_SECRET=ORCHARD).stdout
        return json.loads(printed)["hookSpecificOutput"]["updatedInput"] if printed else {}

    site, connected = scene.site, cache(lambda token, path: scene.enter(scene.site.mcp(token, path)))
    unbound, coding, scoped, privileged = (
        site.key(),
        site.key("coding"),
        site.key(scope="orchard"),
        site.key("privileged"),
    )
    # The connection that `recall setup` gives an agent.
    agent = tools.local(scene, OWNER, coding=True)
    assert not world.marks(agent.client.instructions)
    visitors = [tools.visitor("an agent with the guardian secret", "coding", agent)]
    for path in ("/sse", "/mcp"):
        token = site.log_in(path).access
        for name, credential, secret, reader in [
            ("a bare OAuth token", token, None, None),
            ("an OAuth token and the coding secret", token, CODING, "coding"),
            ("an unbound key", unbound, None, None),
            ("a privileged key and a wrong secret", privileged, "wrong-secret", None),
            ("a coding key and the guardian secret", coding, OWNER, "coding"),
            ("a scope's key", scoped, None, "orchard"),
            ("a scope's key and the guardian secret", scoped, OWNER, "orchard"),
            ("a privileged key", privileged, None, "owner"),
        ]:
            session = connected(credential, path)
            # The connection is privileged by its key, even if no call on it is.
            assert world.marks(session.client.instructions) == ({world.PROMPT} if credential == privileged else set())
            everywhere = path == "/mcp" and (credential, secret) in ((token, None), (coding, OWNER))
            options = {} if everywhere else {"visits": a_few}
            visitors.append(tools.visitor(f"{name} at {path}", reader, session, secret, **options))
    shared = connected(token, "/mcp")
    visitors.append(tools.visitor("a shared login with the hook", "orchard", shared, added=hooked, visits=a_few))

    owner = tools.owner(scene)
    seen = sweep(scene, tools.openings(shared), owner, visitors).marks
    for visitor in visitors:
        fields = ["content", "plan"] if visitor.reader else []
        fields += ["prompt", "migraine", "grocery"] if visitor.reader == "owner" else []
        assert seen[visitor.name] >= of(visitor.reader, fields), visitor.name


def test_a_coding_connection_shows_no_more_once_no_secret_is_set(scene, folder):
    configure(folder, scopes=[])
    clear(scene.home.config_file, scene.home.db)
    agent, session = tools.local(scene, OWNER, coding=True), tools.local(scene)
    # From the owner's listing, since an agent can also call what its own leaves out.
    reading = [opening for opening in tools.openings(session) if opening.name in A_FEW or not opening.writes]
    owner = tools.visitor("owner", "owner", session)
    seen = sweep(scene, reading, owner, [tools.visitor("an agent", "coding", agent)]).marks
    assert "canarycodingcontent" in seen["an agent"] and not world.marks(agent.client.instructions)


@pytest.mark.parametrize("secret", [*world.LESSER, OWNER])
def test_the_prompt_is_an_instruction_only_to_a_privileged_connection(folder, guarded, secret):
    configure(folder, systemPrompt=world.PROMPT, **GUARDED)
    with in_process(folder, own_secret=secret) as session:
        assert (world.PROMPT in session.client.instructions) == (secret == OWNER)


def test_the_view_has_no_mark_even_for_the_owner(scene):
    session = tools.local(scene, OWNER)
    assert "canaryownercontent" in str(apps.wire(session, apps.TOOL, {})["_meta"])
    (listed,) = session.portal.call(session.client.list_resources).resources
    assert not world.marks(str(listed) + apps.document(session))


def test_no_mcp_prompt_has_a_mark_even_for_the_owner(scene):
    session = tools.local(scene, OWNER)
    listed = session.portal.call(session.client.list_prompts).prompts
    got = [session.portal.call(session.client.get_prompt, prompt.name) for prompt in listed]
    assert got and not world.marks(str([listed, got]))
