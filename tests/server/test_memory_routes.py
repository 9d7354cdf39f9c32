import pytest

from tests.support import GUARDED, ORCHARD, configure
from tests.support.http import bearer, serving
from tests.support.memory import SHOP

API = "/api/v1/memory/"


@pytest.fixture
def site(folder):
    with serving(folder) as site:
        yield site


def test_the_routes_save_correct_compile_and_report(site):
    def post(name, **body):
        response = site.post(API + name, json={"workspace": SHOP} | body)
        assert response.status_code == 200 and response.headers["cache-control"] == "no-store", response.text
        return response.json()

    assert post("save", content="Port is 80", tags=["net"])["tags"] == ["net"]
    assert len(post("save", memories=["One fact", {"content": "More", "type": "todo"}])["results"]) == 2
    old = post("correct", content="use pnpm instead of npm")["id"]
    assert post("correct", content="use npm instead of pnpm")["superseded"] == [old]
    assert post("correct", content="prefer small functions", review=True)["status"] == "candidate"
    assert post("compile", query="add a dependency")["ids"] == [old + 1]
    assert site.get(API + "compile", params={"workspace": SHOP, "budget": 50}).json()["tokens"] <= 50
    assert site.get(API + "quality", params={"workspace": SHOP}).json() == post("quality")
    assert post("session/start", session="s", scan=True) == {"scan": True}
    finding = {"key": "test", "type": "command", "text": "Run `make check`"}
    assert "make check" in post("session/start", session="s", scan=[finding])["context"]
    assert post("session/start", session="s", scan=True)["context"] == ""
    assert post("session/end", session="s", summary="Fixed tax")["summary"]["text"] == "Fixed tax"


@pytest.mark.parametrize(
    ("name", "body", "named"),
    [
        ("save", b"{", "not valid JSON"),
        ("save", b"[]", "JSON object"),
        ("save", b"{}", "blank"),
        ("save", b'{"content": "\\ud800"}', "unicode"),
        ("save", b'{"content": "x", "memories": []}', "either"),
        ("save", b'{"content": "x", "scope": "\\ud800"}', "scope"),
        ("correct", b'{"contnet": "x", "content": "y"}', "'content'"),
        ("compile", b'{"budget": 0}', "budget"),
        ("compile", b'{"\\ud800": 0}', "request"),
        ("session/start", b'{"session": 5}', "session"),
        ("session/start", b'{"workspace": "w", "scan": [{"key": "\\ud800", "type": "rule", "text": "x"}]}', "key"),
    ],
)
def test_a_bad_body_is_named(site, name, body, named):
    response = site.post(API + name, content=body)
    assert response.status_code == 400 and named in response.json()["error_description"]


def test_the_routes_need_a_level_and_the_memory_to_be_on(site, folder):
    configure(folder, **GUARDED)
    key = bearer(site.key())
    assert site.post(API + "compile").status_code == 401
    assert site.post(API + "compile", headers=key).status_code == 403
    assert site.post(API + "compile", headers=key | {"X-Recall-Secret": ORCHARD}).status_code == 200
    configure(folder, tools=["diary"])
    assert site.post(API + "compile", headers=key | {"X-Recall-Secret": ORCHARD}).status_code == 404
