"""Every method of every route that the app has, and the gateway, with each lesser credential."""

import re

import pytest

from diary.agenda import feed
from diary.health.sync import exchange, push
from diary.journal import upload_links
from diary.web.pages import PageRoute
from tests.canary import planting, routes, values, world
from tests.canary.routes import Client
from tests.canary.sweep import Depth, sweep
from tests.support import CODING, ORCHARD, OWNER
from tests.support.http import bearer
from tests.support.web import Reader

pytestmark = pytest.mark.slow

VIEWS = {"coding": (CODING, {"level": "coding"}), "orchard": (ORCHARD, {"scope": "orchard"})}
LINK = upload_links.PATH
SYNC_PATHS = exchange.PATH, push.PATH
NOT_PAGES = {"/app/sign-in", "/app/enter", "/app/proof", "/app/static/recall.{suffix}"}
NOT_PAGES |= {"/app/manifest.webmanifest", "/app/static/icon-{icon}.png", "/app/worker.js", "/app/offline", LINK}
ON_PAGES = [*(set(world.FIELDS) - {"conversation"}), "file", "bytes", "rule", "evidence", "draft", "forgotten"]
ON_PAGES += "candidate workspace script topic guess".split() + planting.FACT_FIELDS
ON_PAGES += [*planting.AGENDA_FIELDS, "photo", "caption"]
# A birthday is titled with the name on its card.
ON_BIRTHDAYS = ["subject", "name"]


def is_page(name):
    return name.split()[1].startswith("/app")


def is_feed(name):
    return name.split()[1] == feed.PATH


def the_owner(scene, **options):
    client = Client(scene, scene.site.key("privileged"), OWNER, browser=True)
    return client.visitor("owner", "owner", **options)


def is_protected(opening, _arguments, reply):
    if isinstance(opening.target, PageRoute):
        policy = reply.text.partition("content-security-policy: ")[2].partition("\n")[0]
        assert "cache-control: no-store\n" in reply.text, opening.name
        assert "default-src 'none'" in policy and "unsafe" not in policy, opening.name


def keeps_to_its_level(opening, arguments, reply):
    is_protected(opening, arguments, reply)
    assert reply.status == 403 or not getattr(opening.target, "owner_only", False), opening.name
    assert "meadow" not in reply.text or "meadow" in str(arguments), opening.name


def only_looks(opening, arguments, reply):
    keeps_to_its_level(opening, arguments, reply)
    assert reply.status == 403 or getattr(opening.target, "while_viewing", True), opening.name


def is_asked_to_sign_in(opening, _arguments, reply):
    if isinstance(opening.target, PageRoute):
        assert "location: /app/sign-in" in reply.text or "Open your diary" in reply.text, opening.name


def test_no_page_gives_a_lesser_visitor_a_mark_a_trace_or_a_way_to_change_what_is_hidden(scene):
    def reads(opening):
        return isinstance(opening.target, PageRoute) and opening.name.startswith("GET")

    def has_a_body(opening):
        return not opening.name.startswith("HEAD")

    def posts(opening):
        return opening.writes and opening.name != "POST /app/view-as/stop"

    owner = the_owner(scene, depth=Depth.ALL, check=is_protected)
    with_a_key, with_a_push_key = (Client(scene, scene.site.key(level), OWNER) for level in ("privileged", "push"))
    lesser = [
        with_a_key.visitor("the owner's key without a session", None, visits=has_a_body, check=is_asked_to_sign_in),
        with_a_push_key.visitor("a push key", None, visits=has_a_body, check=is_asked_to_sign_in),
    ]
    for reader, (secret, view) in VIEWS.items():
        own, viewing = Client(scene, secret=secret, browser=secret), Client(scene, browser=True, view_as=view)
        depth, again = (Depth.ALL, Depth.READS) if reader == "coding" else (Depth.READS, None)
        lesser += [
            own.visitor(reader, reader, depth=depth, again=again, visits=has_a_body, check=keeps_to_its_level),
            viewing.visitor(f"view-as {reader}", reader, depth=Depth.IDS, visits=reads, check=only_looks),
            viewing.visitor(f"a form under view-as {reader}", reader, visits=posts, check=only_looks),
        ]
    lesser.append(own.visitor("headers alone", reader, visits=lambda opening: not has_a_body(opening)))
    seen = sweep(scene, routes.openings(scene, owner, lambda name: is_page(name) and LINK not in name), owner, lesser)

    owners = [*ON_PAGES, *"prompt migraine dose period metric cause branch before key app order".split()]
    assert seen.marks["owner"] >= {f"canaryowner{field}" for field in owners} | {"canarymeadowcontent"}
    for reader in VIEWS:
        assert seen.marks[reader] >= {f"canary{reader}{field}" for field in (*ON_PAGES, "agent", "account")}
        theirs = {(page.name, str(sent)): reply for page, sent, reply in seen.replies[reader]}
        for page, sent, view in seen.replies[f"view-as {reader}"]:
            own = theirs[page.name, str(sent)]
            # View-as is read-only, so it shows an entry in place of its editor, and has no outbox.
            if not page.name.endswith(("/edit", "/outbox")):
                assert (own.status, world.marks(own.text)) == (view.status, world.marks(view.text)), (page.name, sent)


def test_only_signing_in_and_the_static_files_are_under_app_without_being_pages(scene):
    found = routes.listed(scene.site.app)
    assert {
        path for _, path, route in found if path.startswith("/app") and not isinstance(route, PageRoute)
    } == NOT_PAGES


def test_no_other_route_gives_a_credential_more_than_its_level(scene):
    def guarded(opening):
        """Not what is public, nor another spelling of a route or of its GET. The first three visitors try those."""
        return not (values.is_public(opening.name) or re.match(r"HEAD |ANY /\w+/$", opening.name))

    def beyond_sync(opening):
        return guarded(opening) and opening.name.split()[1] not in SYNC_PATHS

    def beyond_push(opening):
        return guarded(opening) and opening.name != f"POST {push.PATH}"

    site, owner = scene.site, the_owner(scene, depth=Depth.ALL)
    token, unbound = site.log_in(None).access, site.key()
    lesser = [
        Client(scene, unbound, CODING).visitor("coding", "coding", depth=Depth.ALL),
        Client(scene, token).visitor("a bare OAuth token", None),
        Client(scene).visitor("a stranger", None),
        Client(scene, token, ORCHARD).visitor("orchard", "orchard", depth=Depth.READS, visits=guarded),
        Client(scene, site.key("sync"), OWNER).visitor("a sync key", None, visits=beyond_sync),
        Client(scene, site.key("push"), OWNER).visitor("a push key", None, visits=beyond_push),
    ]
    for name, reader, client in [
        ("a coding key and the guardian secret", "coding", Client(scene, site.key("coding"), OWNER)),
        ("a scope's key and the guardian secret", "meadow", Client(scene, site.key(scope="meadow"), OWNER)),
        ("an unbound key", None, Client(scene, unbound)),
        ("a wrong secret", None, Client(scene, unbound, "wrong-secret")),
        ("the owner's browser and secret without a token", None, Client(scene, secret=OWNER, browser=True)),
    ]:
        lesser.append(client.visitor(name, reader, visits=guarded))
    seen = sweep(scene, routes.openings(scene, owner, lambda name: not (is_page(name) or is_feed(name))), owner, lesser)

    assert seen.marks["owner"] >= planting.SHARED_HEALTH | {"canaryownerbackend", "canaryownercause"}
    for visitor in (visitor for visitor in lesser if visitor.reader):
        assert f"canary{visitor.reader}rule" in seen.marks[visitor.name]
        synced = (reply for one, _, reply in seen.replies[visitor.name] if one.name.split()[1] in SYNC_PATHS)
        assert {reply.status for reply in synced} == {403}


def test_a_sync_key_reads_period_migraine_and_medicine_logs_and_nothing_else(scene):
    site = scene.site
    scene.enter(site.mcp(site.key("privileged"))).write("canaryownercontent", tags="migraine", date="yesterday")
    key = site.key("sync")
    assert world.marks(site.get(exchange.PATH, headers=bearer(key)).text) == planting.SHARED_HEALTH
    assert world.marks(site.post(exchange.PATH, json={}, headers=bearer(key)).text) == set()
    for either in (key, site.key("push")):
        pushed = site.post(push.PATH, json=planting.PUSHED, headers=bearer(either))
        assert pushed.json()["records"] == 1 and world.marks(pushed.text) == set()
    assert [site.ping(key, path).status_code for path in ("/mcp", "/", "/message")] == [403] * 3


def test_the_feed_has_only_the_owners_agenda_and_its_key_opens_nothing_else(scene):
    site, path = scene.site, (scene.home.config_file.folder / planting.FEED_FILE).read_text()
    fields = {re.sub(f"canary({'|'.join(world.SECRETS)})", "", mark) for mark in world.marks(site.get(path).text)}
    assert {"series", "overdue", "distant"} <= fields <= {"series", "overdue", "distant", *ON_BIRTHDAYS}
    assert "canarycodingoverdue" not in site.get(path).text

    owners = Client(scene, site.key("privileged"), OWNER, browser=True).headers
    for other in ("guess", *(site.key(level) for level in (None, "privileged", "coding", "sync", "push"))):
        for method in ("GET", "HEAD"):
            refused = site.request(method, feed.PATH.format(token=other), headers=owners)
            assert refused.status_code == 404 and not world.marks(refused.text)

    token, owner = re.search(r"recall_\w+", path)[0], the_owner(scene)
    holder = Client(scene, token, OWNER).visitor("the feed's key", None)
    closed = routes.openings(scene, owner, lambda name: not (is_page(name) or is_feed(name) or values.is_public(name)))
    sweep(scene, closed, owner, [holder])
    with Reader(site) as reader:
        assert reader.sign_in(OWNER, token).status_code >= 400


def test_an_upload_link_shows_no_mark_changes_only_its_entry_and_opens_nothing_else(scene):
    site, sent = scene.site, {"files": ("new.txt", b"taken walnut")}
    (entry,) = scene.select("SELECT min(id) FROM entries WHERE scope = 'orchard' AND NOT restricted")
    reply = scene.enter(site.mcp(site.key())).call("diary", action="attach", id=entry, secret=ORCHARD)
    path, token = re.search(r"/app/upload/(\w+)", reply).group(0, 1)
    owners = Client(scene, site.key("privileged"), OWNER, browser=True).headers
    scene.settle()
    guessed = [site.request(way, LINK.format(token="guess"), headers=owners, files=sent) for way in ("GET", "POST")]
    assert {each.status_code for each in guessed} == {403} and not scene.touched("anyone")
    assert site.ping(token).status_code == 401
    with Reader(site) as reader:
        assert reader.sign_in(ORCHARD, token).status_code >= 400
    replies = [site.get(path), site.post(path, files=sent, data={"id": "1"}, params={"id": 1}), site.get(path)]
    assert [each.status_code for each in replies] == [200, 200, 403]
    assert not any(world.marks(each.text) or "set-cookie" in each.headers for each in [*guessed, *replies])
    assert scene.touched("anyone") and not scene.touched("orchard")
