"""The planted marks, sought on every page that the app has: signed out, at each lesser level, and through view-as."""

import re
import sqlite3
from contextlib import closing

import pytest

from diary.web.pages import PageRoute
from tests.canary import test_health, world
from tests.support import CODING, ORCHARD, configure
from tests.support.http import OAUTH, bearer, serving
from tests.support.web import Reader, attach, signed_in, token_in

PUBLIC = {"/app/sign-in", "/app/enter", "/app/proof", "/app/static/recall.{suffix}"}
QUERIES = [
    {},
    *({"q": "walnut", "topic": "walnut", "scope": scope} for scope in ("", "*", "meadow")),
    {"tags": "walnut"},
]
FORM = {
    "content": "probe",
    "kind": "plan",
    "readers": "private",
    "to": "off",
    "revision": 1,
    "mood": 1,
    "scope": "meadow",
}
VIEWS = {CODING: {"level": "coding"}, ORCHARD: {"scope": "orchard"}}


@pytest.fixture
def site(folder, guarded, clock):
    configure(folder, systemPrompt=world.PROMPT, **OAUTH)
    last_id = world.plant(guarded)
    test_health.plant(guarded)
    # The first entry of each audience.
    for number, (reader, _) in enumerate(world.AUDIENCES):
        entry = 1 + number * last_id // len(world.AUDIENCES)
        attach(guarded.home, entry, f"canary{reader}file.txt", f"canary{reader}bytes".encode())
    with serving(folder, clock) as site:
        site.last_id = last_id
        yield site


def addresses(site, method, ids=None):
    """Each route, with each likely value for its parameter."""
    values = {"id": ids or range(1, site.last_id + 1), "day": [world.TODAY], "year": [2026], "month": ["2026-03"]}
    for route in site.app.routes:
        if isinstance(route, PageRoute) and method in route.methods:
            names = list(route.param_convertors)
            for value in values.get(names[0], [1]) if names else [None]:
                yield route, re.sub(r"\{.*?\}", str(value), route.path).removeprefix("/app") or "/"


def seek(site, reader):
    for route, path in addresses(site, "GET"):
        for query in [{}] if "{id" in route.path or route.owner_only else QUERIES:
            response = reader.get(path, params=query)
            assert response.status_code < 500, path
            assert response.headers["cache-control"] == "no-store", path
            policy = response.headers["content-security-policy"]
            assert "default-src 'none'" in policy and "unsafe" not in policy, path
            yield route, response


def marks_in(responses):
    return "\n".join(response.text + str(response.headers) for response in responses)


def diary_in(folder):
    with closing(sqlite3.connect(folder / "recall.db")) as db:
        return [line for line in db.iterdump() if not re.match(r'INSERT INTO "(activity|web_s|api_k|sqlite_s)', line)]


def test_every_route_under_app_needs_a_session_whatever_token_is_sent(site):
    assert {r.path for r in site.app.routes if r.path.startswith("/app") and not isinstance(r, PageRoute)} == PUBLIC
    with Reader(site) as reader:
        reader.headers.update(bearer(site.key("privileged")))
        for method in ("GET", "POST"):
            for _, path in addresses(site, method, [1]):
                response = reader.request(method, path)
                assert "Open your diary" in response.text and not world.marks(response.text), path


def test_the_owner_finds_the_marks_that_the_others_must_not(site):
    with signed_in(site) as owner:
        seen = world.marks(marks_in(response for _, response in seek(site, owner)))
    fields = {*world.FIELDS, "file", "bytes", "migraine", "dose", "period", "prompt"} - {"conversation"}
    assert {f"canaryowner{field}" for field in fields} | {"canarymeadowcontent"} <= seen


@pytest.mark.parametrize("secret", VIEWS)
def test_no_mark_reaches_a_lesser_level_and_view_as_shows_the_same(folder, site, secret):
    reader = world.LESSER[secret]
    with signed_in(site, secret) as lesser, signed_in(site) as owner:
        owner.submit("/view-as", **VIEWS[secret])
        theirs, viewed = list(seek(site, lesser)), list(seek(site, owner))
        seen = marks_in(response for _, response in theirs)
        assert world.leaked(seen, reader) == set()
        assert {f"canary{reader}{field}" for field in ("content", "plan", "trash", "bytes")} <= world.marks(seen)
        for (route, own), (_, view) in zip(theirs, viewed, strict=True):
            assert own.status_code == 403 or not route.owner_only
            # View-as is read-only, so it shows an entry in place of its editor.
            if not route.path.endswith("/edit"):
                assert (own.status_code, world.marks(own.text)) == (view.status_code, world.marks(view.text)), own.url
            assert "meadow" not in own.text or "meadow" in str(own.url)

        before, form = diary_in(folder), FORM | {"csrf": token_in(owner.get("/"))}
        for route, path in addresses(site, "POST", [1, 13, 19]):
            assert route.while_viewing or owner.post(path, data=form).status_code == 403, path
        # Entries 1 to 12 are the owner's alone.
        form = FORM | {"csrf": token_in(lesser.get("/"))}
        for route, path in addresses(site, "POST", [1, 3, 7]):
            if route.owner_only or "{id" in route.path:
                response = lesser.post(path, data=form)
                assert response.status_code in (400, 403, 404) and not world.marks(response.text), path
        assert diary_in(folder) == before


def test_a_hidden_entry_answers_as_one_that_does_not_exist(site):
    def answer(number):
        for _, path in addresses(site, "GET", [number]):
            if path.startswith(("/entry/", "/attachment/")):
                response = lesser.get(path)
                yield response.status_code, re.sub(rf"(?<=[#/]){number}\b", "N", response.text)

    with signed_in(site, CODING) as lesser:
        assert list(answer(1)) == list(answer(999))
