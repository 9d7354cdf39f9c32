import re
import subprocess
import sys
from contextlib import closing, contextmanager

import pyotp
import pytest

from diary.access import keys, oauth, scopes, secrets, web_sessions
from diary.access.caller import OWNER as THE_OWNER
from diary.errors import BadInput
from diary.server.login import FAILURES_EACH
from diary.store import sqlite3
from diary.web import launch
from tests.standins.mcp_backend import backend
from tests.support import CODING, MEADOW, ORCHARD, OWNER, RECALL, configure, eventually, recall
from tests.support.http import PASSPHRASE, PING, Site, bearer, serving
from tests.support.web import Reader, signed_in, token_in, words

SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"


def level(response):
    found = re.search(r"Signed in as ([^<]+)<", response.text)
    return found and found[1]


def attempt(site, *arguments, **fields):
    with Reader(site) as reader:
        return level(reader.sign_in(*arguments, **fields))


def test_both_layers_are_needed_and_a_keys_level_is_a_ceiling(site):
    for first, secret, expected in [
        (PASSPHRASE, OWNER, "the owner"),
        (PASSPHRASE, CODING, "coding agents"),
        (PASSPHRASE, ORCHARD, "scope orchard"),
        (PASSPHRASE, "", None),
        (PASSPHRASE, "wrong", None),
        ("wrong", OWNER, None),
        (OWNER, OWNER, None),
        (site.key(), "", None),
        (site.key(), OWNER, "the owner"),
        (site.key("privileged"), "", "the owner"),
        (site.key("privileged"), "wrong", None),
        (site.key("privileged"), CODING, "coding agents"),
        (site.key("coding"), OWNER, "coding agents"),
        (site.key(scope="orchard"), "", "scope orchard"),
        (site.key(scope="orchard"), MEADOW, None),
        (site.key("sync"), OWNER, None),
        (site.key("push"), OWNER, None),
        (site.log_in().access, OWNER, None),
    ]:
        assert attempt(site, secret, first) == expected, (first, secret)


def test_a_failure_does_not_say_which_layer_was_wrong(site):
    with Reader(site) as reader:
        assert reader.sign_in("wrong").text == reader.sign_in(OWNER, "wrong").text


def test_a_server_without_auth_opens_only_to_a_link(folder, clock):
    with serving(folder, clock) as site, Reader(site) as reader:
        assert "Run recall web" in words(reader.get("/").text)
        assert [attempt(site, "", typed) for typed in ("", "anything")] == [None, None]
        with signed_in(site) as owner:
            assert level(owner.get("/")) == "the owner"
            secrets.renew(site.home.config_file, site.home.db, ["coding"])
            assert level(owner.get("/")) is None


def test_a_link_works_once_and_briefly_and_is_no_cookie(site, clock):
    def follow(token):
        with Reader(site) as reader:
            reader.head("/enter", params={"token": token})
            return level(reader.get("/enter", params={"token": token}))

    token, late = web_sessions.invite(site.home.gate), web_sessions.invite(site.home.gate)
    assert web_sessions.use(site.home.gate, token) is None
    assert [follow(token), follow(token), follow("")] == ["the owner", None, None]
    clock.advance(minutes=2)
    assert follow(late) is None


@pytest.mark.parametrize(
    ("secret", "change"),
    [
        (OWNER, lambda home: secrets.renew(home.config_file, home.db, ["guardian"])),
        (CODING, lambda home: secrets.renew(home.config_file, home.db, ["coding"])),
        (ORCHARD, lambda home: scopes.renew(home.config_file, home.db, "orchard")),
        (ORCHARD, lambda home: scopes.remove(home.gate, THE_OWNER, "orchard")),
        (OWNER, lambda home: oauth.store(home.gate, "another long passphrase", None)),
        (OWNER, lambda home: web_sessions.turn_on(home.gate, SEED, pyotp.TOTP(SEED).at(home.clock()))),
    ],
)
def test_a_session_ends_with_what_it_was_made_with_and_no_other_does(site, secret, change):
    with Reader(site) as reader, signed_in(site, MEADOW) as other:
        assert level(reader.sign_in(secret))
        change(site.home)
        assert (level(reader.get("/")), level(other.get("/"))) == (None, "scope meadow")


def test_a_session_ends_with_its_key_or_by_signing_out(site, owner):
    with signed_in(site, CODING) as reader:
        keys.revoke(site.home.gate, THE_OWNER, 1)
        assert level(reader.get("/")) is None
    kept = "; ".join(f"{name}={value}" for name, value in owner.cookies.items())
    owner.submit("/sign-out")
    assert site.get("/app/", headers={"Cookie": kept}).status_code == 303


def test_a_session_expires_when_idle_and_in_any_case(site, clock):
    with signed_in(site) as busy, signed_in(site) as idle:
        for _ in range(4):
            clock.advance(days=6)
            assert level(busy.get("/"))
            eventually(lambda: web_sessions.listed(site.home.gate, web_sessions.OWNER)[-1].last_used == clock())
        assert level(idle.get("/")) is None
        clock.advance(days=6)
        assert level(busy.get("/")) is None


def test_the_cookie_is_guarded_and_stored_only_as_a_hash(folder, site):
    def cookie(**headers):
        return site.get("/app/enter", params={"token": web_sessions.invite(site.home.gate)}, headers=headers).headers[
            "set-cookie"
        ]

    plain = cookie()
    assert {"HttpOnly", "SameSite=lax", "Path=/app"} <= set(plain.split("; ")) and "Secure" not in plain
    with closing(sqlite3.connect(folder / "recall.db")) as db:
        kept = db.execute("SELECT * FROM web_sessions").fetchall()
    assert kept and re.search(r"=(\w+)", plain)[1] not in str(kept)
    assert "Secure" in cookie(**{"X-Forwarded-Proto": "https"})
    configure(folder, oAuthBaseUrl="https://example.com/recall")
    assert {"Secure", "Path=/recall/app"} <= set(cookie(Host="example.com").split("; "))
    assert "Secure" not in cookie()


def test_the_cookie_opens_nothing_else_and_reaches_no_backend(folder, site, owner):
    sent = {"Cookie": "; ".join(f"{name}={value}" for name, value in owner.cookies.items())}
    assert site.get("/app/", headers=sent).status_code == 200
    with backend() as second:
        configure(folder, mcpProxies=[{"prefix": "notes", "target": second.url}])
        for path in ("/mcp", "/api/v1/health/sync", "/notes/echo"):
            assert site.post(path, json=PING, headers=sent).status_code == 401
        assert site.get("/notes/echo", headers=sent | bearer(site.key("privileged"))).status_code == 201
        assert ["cookie" in headers for _, headers in second.requests] == [False]


def test_a_form_needs_its_own_sessions_token_and_origin(site, owner):
    with signed_in(site) as other:
        own, foreign = token_in(owner.get("/")), token_in(other.get("/"))
    for token, origin in (("", "same-origin"), ("é", "same-origin"), (foreign, "same-origin"), (own, "same-site")):
        data = {"csrf": token, "content": "walnut"}
        assert owner.post("/day/today/write", data=data, headers={"Sec-Fetch-Site": origin}).status_code == 403
    assert "walnut" not in owner.read("/")
    assert attempt(site, OWNER, csrf="") is None


def test_guessing_is_limited_and_a_link_still_works(site, clock):
    with Reader(site) as reader:
        assert {reader.sign_in("wrong").status_code for _ in range(FAILURES_EACH)} == {403}
        refused = reader.sign_in(OWNER)
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "900")
        with signed_in(site):
            clock.advance(minutes=15)
        assert level(reader.sign_in(OWNER))


def test_signing_in_leads_to_the_page_asked_for_and_never_away(site):
    with Reader(site) as reader:
        asked = reader.get("/search", params={"q": "žluť & co"})
        then = asked.url.params["next"]
        assert reader.sign_in(OWNER, next=then).url.params["q"] == "žluť & co"
        reader.follow_redirects = False
        for odd in ("https://example.com", "/../mcp", "/%2e%2e/mcp", "\\example.com", "/a\r\nb: c", "//example.com"):
            assert reader.sign_in(OWNER, next=odd).headers["location"] == "/app/"


def test_the_owner_needs_a_fresh_code_once_an_authenticator_is_set_up(site, clock):
    app = pyotp.TOTP(SEED)
    with pytest.raises(BadInput):
        web_sessions.turn_on(site.home.gate, SEED, "ěščřžý")
    assert attempt(site, OWNER)
    web_sessions.turn_on(site.home.gate, SEED, first := app.at(clock()))
    assert [attempt(site, OWNER), attempt(site, OWNER, code=first), attempt(site, "", site.key("privileged"))] == [
        None
    ] * 3
    assert attempt(site, CODING) == "coding agents"
    clock.advance(seconds=30)
    code = app.at(clock())
    assert attempt(site, "wrong", code=code) is None
    assert [attempt(site, OWNER, code=f"{code[:3]} {code[3:]}"), attempt(site, OWNER, code=code)] == ["the owner", None]


def test_a_spent_code_gets_the_advice_to_wait_which_says_nothing_of_the_other_fields(site, clock):
    web_sessions.turn_on(site.home.gate, SEED, code := pyotp.TOTP(SEED).at(clock()))
    with Reader(site) as reader:
        tries = [(OWNER, code), ("wrong", code), (OWNER, "000000")]
        told = ["Wait for the next code" in reader.sign_in(secret, code=typed).text for secret, typed in tries]
    assert told == [True, True, False]


@pytest.mark.slow
def test_the_commands_set_up_and_remove_an_authenticator(site):
    with subprocess.Popen([RECALL, "totp", "setup"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as setup:
        seed = setup.stdout.readline().split()[-1]
        setup.communicate(pyotp.TOTP(seed).now() + "\n")
    assert (setup.returncode, attempt(site, OWNER)) == (0, None)
    recall("totp", "remove")
    assert attempt(site, OWNER) == "the owner"


@contextmanager
def recall_web(*arguments):
    with subprocess.Popen([RECALL, "web", *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@pytest.mark.slow
def test_recall_web_starts_a_server_or_finds_it_and_opens_the_browser(tmp_path):
    with recall_web("--port", "0", "--no-browser") as link, Site(link.partition("/app")[0]) as site:
        assert level(site.get(link, follow_redirects=True)) == "the owner"
        assert site.ping().status_code == 401
        opener = tmp_path / "opener.py"
        opener.write_text(f"import sys; open({str(tmp_path / 'opened')!r}, 'w').write(sys.argv[1])")
        again = recall("web", "--port", site.base_url.port, BROWSER=f"{sys.executable} {opener} %s").stdout.strip()
        assert (tmp_path / "opened").read_text() == again != link
        assert site.get(again).status_code == 303


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the link is in no command line.")
def test_a_link_handed_to_the_browser_works_only_from_the_owners_account(site, monkeypatch):
    monkeypatch.setattr(launch, "_has_browser", lambda: True)
    link = launch.link(site.home, site.url, for_browser=True)
    rows = launch._SOCKETS

    class AsAnotherAccount:
        exists = rows.exists

        def read_text():
            return "\n".join(" ".join([*row.split()[:7], "54321"]) for row in rows.read_text().splitlines())

    with monkeypatch.context() as patch:
        patch.setattr(launch, "_SOCKETS", AsAnotherAccount)
        assert site.get(link).status_code == 403
        assert site.get(launch.link(site.home, site.url)).status_code == 303
    assert site.get(link, headers={"X-Forwarded-For": "127.0.0.1"}).status_code == 403
    assert site.get(link).status_code == 303


def test_another_diarys_server_is_not_taken_for_this_ones(site, tmp_path):
    with serving(tmp_path / "other") as other:
        assert [launch.is_served(site.home, each.base_url.port) for each in (site, other)] == [True, False]


def test_recall_web_points_to_the_public_address_or_the_remote_server(folder):
    assert "no public address" in recall("web", "--public", fails=True).stderr
    configure(folder, oAuthBaseUrl="https://example.com/recall")
    link = recall("web", "--public").stdout
    assert link.startswith("https://example.com/recall/app/enter?token=") and link.endswith("&ask=1\n")
    configure(folder, remote={"url": "https://example.com/far", "key": "k"})
    assert recall("web", "--no-browser").stdout == "https://example.com/far/app/\n"
