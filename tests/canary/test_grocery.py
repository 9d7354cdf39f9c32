"""Who reaches the shop under each config, and what an order leaves in the calendar, logs and files."""

import logging

import pytest

from diary.access.caller import CODING as CODING_LEVEL
from diary.access.caller import OWNER as OWNER_LEVEL
from diary.access.caller import Caller, Level
from diary.mcp_tools.catalog import TOOLS
from diary.mcp_tools.server import server_for
from diary.mcp_tools.toolkit import _takes
from tests.canary import values, world
from tests.grocery.shopping import KEY, code, fill
from tests.standins import rohlik as standin
from tests.standins.rohlik_stock import WINE
from tests.support import GUARDED, OWNER, configure, connect, in_process, on_disk
from tests.support.http import OAUTH, serving

MARK = "canaryownergrocery"


@pytest.fixture
def shop(folder):
    with standin.running() as shop:
        shop.products[WINE].name = MARK
        configure(folder, **shop.config, **GUARDED, rohlikTotpSecret=KEY)
        yield shop


@pytest.fixture
def client(shop, diary):
    return diary


def probe(session, secret, only):
    """From the catalog, since a lower key can also call what its listing leaves out."""
    for tool in (tool for tool in TOOLS if tool.name.startswith(only)):
        for action, function in tool.actions.items():
            needs = [name for name, needed in _takes(function).items() if needed]
            sent = {name: values.of(None, f"{tool.name} {action}", name)[0] for name in needs}
            yield session.attempt(tool.name, action=action, secret=secret, **sent)


def reaches(session, shop, secret=None, only="rohlik_"):
    """Either a probe shows the mark, or each is refused before the shop hears of it."""
    shop.seen.clear()
    for accepted, text in probe(session, secret, only):
        if world.marks(text) == {MARK}:
            return True
        assert not accepted and ("Only the owner" in text or "Access denied" in text)
    assert shop.seen == []
    return False


@pytest.mark.parametrize("keys", [{}, {"scopes": []}], ids=["scopes", "secrets"])
def test_once_a_secret_is_set_only_the_owner_shops(shop, folder, keys, request):
    configure(folder, **keys)
    client = request.getfixturevalue("client")
    assert [secret for secret in (*world.LESSER, OWNER) if reaches(client, shop, secret)] == [OWNER]


@pytest.mark.parametrize("keys", [dict.fromkeys(GUARDED), {"rohlikAccess": "open"}])
def test_without_secrets_or_when_opened_no_secret_is_needed_but_a_lower_key_is_out(shop, folder, clock, keys):
    configure(folder, **keys)
    with in_process(folder, clock) as client:
        assert reaches(client, shop)
        for level in (CODING_LEVEL, Caller(Level.SCOPED, "orchard"), OWNER_LEVEL):
            with connect(server_for(client.home, ceiling=level)) as bound:
                assert reaches(bound, shop, OWNER) == level.privileged


def test_losing_the_secrets_does_not_open_the_shop(client, shop, folder):
    assert reaches(client, shop, OWNER)
    configure(folder, **dict.fromkeys(GUARDED))
    assert not reaches(client, shop)


@pytest.mark.parametrize("keys", [{}, GUARDED, GUARDED | {"rohlikAccess": "open"}], ids=["bare", "scopes", "opened"])
def test_a_lower_key_never_reaches_the_shop_over_http(folder, clock, diary, keys):
    with standin.running() as shop:
        shop.products[WINE].name = MARK
        configure(folder, **shop.config, **keys, **OAUTH)
        with serving(folder, clock) as site:

            def shops(path, token, *secrets):
                with site.mcp(token, path) as session:
                    return [reaches(session, shop, secret, ("rohlik_search", "rohlik_checkout")) for secret in secrets]

            for path in ("/mcp", "/sse"):
                # With scopes and no more, the sweep of every tool has the lower keys.
                if keys != GUARDED:
                    for lower in [site.key("coding"), *([site.key(scope="orchard")] if keys else [])]:
                        assert shops(path, lower, None, OWNER) == [False, False]
                assert shops(path, site.log_in(path).access, None) == [keys != GUARDED]
                assert shops(path, site.key("privileged"), None) == [True]


def test_an_order_shows_only_to_the_owner_and_leaves_no_secret_behind(client, shop, folder, clock, caplog):
    caplog.set_level(logging.DEBUG, "urllib3")
    configure(folder, rohlikAccess="open")
    fill(client)
    replies = [
        client.call("rohlik_checkout"),
        client.refusal("rohlik_checkout", confirmationCode=code(clock, 9)),
        client.call("rohlik_checkout", confirmationCode=code(clock)),
        client.refusal("rohlik_checkout", action="pay", confirmationCode=code(clock)),
        client.call("rohlik_checkout", action="pay"),
    ]
    looks = [
        ("diary_day", {"date": "2026-03-06"}),
        ("diary_day", {"date": "2026-03-05", "until": "2026-03-07"}),
        ("diary_day", {"date": "2026-03-06", "action": "history"}),
        ("diary_search", {"query": "groceries"}),
    ]
    for secret in (*world.LESSER, OWNER):
        shown = ["1100000100" in client.attempt(tool, secret=secret, **arguments)[1] for tool, arguments in looks]
        assert shown[:3] == [True] * 3 if secret == OWNER else not any(shown)

    stored = on_disk(folder, "recall.db*").decode(errors="replace")
    told_the_shop = str([(seen.query, seen.body) for seen in shop.seen if seen.path != standin.LOGIN])
    everything = "".join([*replies, caplog.text, stored, told_the_shop])
    assert [one for one in (standin.PASSWORD, KEY, code(clock), code(clock, 9)) if one in everything] == []
