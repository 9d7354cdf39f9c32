import re

import pytest

from diary.access.caller import OWNER
from diary.journal import entries
from diary.overview import activity, route_words
from diary.web import devices, launch
from tests.support import CODING, ORCHARD, eventually
from tests.support.web import Reader, signed_in, words


def test_revoking_a_key_a_grant_a_browser_and_a_scope_shuts_each_out(site, owner):
    key, login = site.key("coding"), site.log_in()
    with signed_in(site, CODING) as coder, signed_in(site, ORCHARD) as grower:
        assert [site.ping(token).status_code for token in (key, login.access)] == [200, 200]
        page = owner.read("/access")
        assert "Claude Reaches /mcp" in words(page) and "nothing of yours. Last used: just now" in words(page)
        owner.submit("/access/key/1/revoke")
        owner.submit("/access/grant/1/revoke")
        owner.submit(re.findall(r"/access/browser/\d+/revoke", page)[-1])
        assert coder.get("/").url.path == "/app/sign-in" and grower.read("/")
        owner.submit("/access/scope/remove", scope="orchard")
        assert grower.get("/").url.path == "/app/sign-in"
        assert [site.ping(token).status_code for token in (key, login.access)] == [401, 401]


def test_browsers_are_listed_by_device_whichever_way_they_came(site, owner):
    webkit = "AppleWebKit/605.1.15 (KHTML, like Gecko)"
    iphone = f"Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) {webkit} Version/18.1 Mobile/15E148 Safari/604.1"
    windows = f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {webkit} Chrome/140.0.0.0 Safari/537.36 Edg/140.0.0.0"
    android = f"Mozilla/5.0 (Linux; Android 10; K) {webkit} Chrome/140.0.0.0 Mobile Safari/537.36"
    with Reader(site) as phone:
        phone.headers["User-Agent"] = iphone
        phone.sign_in(CODING)
    site.get(launch.link(site.home, site.url), headers={"User-Agent": windows})
    listed = words(owner.read("/access"))
    assert "Safari on iPhone Coding level." in listed and "Edge on Windows You." in listed
    assert (devices.name(android), devices.name("<b>mine</b>")) == ("Chrome on Android", None)


def test_the_log_says_which_client_read_and_changed_what(site, owner):
    entries.write(site.home, OWNER, "walnut", source="test", restricted=False)
    with site.mcp(site.key("coding")) as session:
        session.get(1)
        session.write("pear")
        session.refusal("health")
    log = words(owner.read("/access/log", client="key 1"))
    assert "test (key 1) coding diary get Read entry 1" in log and "diary write Changed entry 2" in log
    assert "diary get" not in owner.read("/access/log", show="changes")
    assert "diary write" not in owner.read("/access/log", item="entry:1")
    assert "health recent refused" in words(owner.read("/access/log", show="refused"))


def test_the_log_has_words_for_every_route(site, owner):
    calls = [(route.path, method) for route in site.app.routes for method in route.methods or ["POST"]]
    assert [call for call in calls if not route_words.known(*call)] == [], "Add them to diary/overview/route_words.py."
    owner.submit("/day/today/write", content="Walnuts.")
    log = eventually(lambda: "write an entry" in (text := words(owner.read("/access/log"))) and text)
    assert "/app" not in log and "POST" not in log
    assert route_words.of_call("/app/day/{day}/old-form", "POST") == "day old-form"


def test_view_as_is_not_logged_as_a_visit_by_the_one_viewed(owner):
    assert "Viewing as scope orchard" in words(owner.submit("/view-as", scope="orchard").text)
    assert words(owner.submit("/view-as/stop").text).count("No use is in the log") == 3
    assert owner.submit("/view-as", scope="nobody").status_code == 404


def test_view_as_shows_the_very_reply_that_the_client_gets(site, owner):
    for audience in ({}, {"restricted": False}, {"scope": "orchard"}):
        entries.write(site.home, OWNER, f"walnut {audience}", source="test", **audience)
    with site.mcp(site.key("coding")) as session:
        reply = session.call("diary_search", query="walnut")
    owner.submit("/view-as", level="coding")
    told, shown = (re.sub(r"ID: \w+", "", text) for text in (reply, words(owner.read("/context", topic="walnut"))))
    assert " ".join(told.split()) in " ".join(shown.split())


@pytest.mark.slow
def test_every_page_under_view_as_is_logged_as_the_owners_read(site, owner):
    entries.write(site.home, OWNER, "walnut", source="test", scope="orchard")
    owner.submit("/view-as", scope="orchard")
    pages = [route.path for route in site.app.routes if hasattr(route, "owner_only") and "GET" in route.methods]
    for path in pages:
        owner.get(re.sub(r"{.*}", "1", path.removeprefix("/app")), params={"topic": "walnut", "q": "walnut"})

    def logged():
        events = activity.timeline(site.home, OWNER, limit=200)
        return events if any(event.name == pages[-1] for event in events) else None

    events = eventually(logged)
    assert {(event.level, event.scope) for event in events} == {("privileged", None)}
    assert [event.read for event in events if event.name == "/app/context"] == [("entry:1",)]
