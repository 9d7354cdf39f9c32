"""Every action of every grocery tool from each caller, and what an order leaves in the calendar, logs and files."""

import logging

import pytest

from diary.access import throttle
from diary.access.caller import CODING as CODING_LEVEL
from diary.access.caller import OWNER as OWNER_LEVEL
from diary.access.caller import Caller, Level
from diary.mcp_tools import rohlik
from diary.mcp_tools.server import server_for
from tests.canary import world
from tests.grocery.shopping import KEY, code, fill, unpaced
from tests.standins import rohlik as standin
from tests.standins.rohlik_stock import NINE, WINE
from tests.support import GUARDED, OWNER, configure, connect, in_process

MARK = "canaryownergrocery"
NEEDS = {
    "search": {"query": "canary"},
    "add": {"productId": WINE, "quantity": 2},
    "remove": {"productId": WINE},
    "update": {"productId": WINE},
    "detail": {"orderId": 1100000060},
    "reserve": {"slotId": NINE},
}


@pytest.fixture
def shop(folder, monkeypatch):
    unpaced(monkeypatch)
    monkeypatch.setattr(throttle, "LONGEST_DELAY", 0)
    with standin.running() as shop:
        shop.products[WINE].name = MARK
        configure(folder, **shop.config, **GUARDED, rohlikTotpSecret=KEY)
        yield shop


@pytest.fixture
def client(shop, folder, clock):
    with in_process(folder, clock) as session:
        yield session


def probe(session, secret):
    return [
        session.attempt(tool.name, action=action, secret=secret, **NEEDS.get(action, {}))
        for tool in rohlik.TOOLS
        for action in tool.actions
    ]


def reaches(session, shop, secret=None):
    """Either the probes show the mark, or each is refused before the shop hears of it."""
    shop.seen.clear()
    replies = probe(session, secret)
    if world.marks(str(replies)) == {MARK}:
        return True
    assert shop.seen == []
    assert all(not accepted and ("Only the owner" in text or "Access denied" in text) for accepted, text in replies)
    return False


@pytest.mark.parametrize("secret", [*world.LESSER, OWNER])
def test_with_scopes_only_the_owner_shops(client, shop, secret):
    assert reaches(client, shop, secret) == (secret == OWNER)


@pytest.mark.parametrize("keys", [{"scopes": []}, {"rohlikAccess": "open"}])
def test_without_scopes_or_when_opened_no_secret_is_needed_but_a_lower_key_is_out(shop, folder, clock, keys):
    configure(folder, **keys)
    with in_process(folder, clock) as client:
        assert reaches(client, shop)
        for level in (CODING_LEVEL, Caller(Level.SCOPED, "orchard"), OWNER_LEVEL):
            with connect(server_for(client.home, ceiling=level)) as bound:
                assert reaches(bound, shop, OWNER) == level.privileged


def test_removing_the_last_scope_does_not_open_the_shop(client, shop, folder):
    configure(folder, scopes=[])
    assert (reaches(client, shop), reaches(client, shop, OWNER)) == (False, True)


def test_an_order_shows_only_to_the_owner_and_leaves_no_secret_behind(client, shop, folder, clock, caplog):
    caplog.set_level(logging.DEBUG, "urllib3")
    configure(folder, rohlikAccess="open")
    fill(client)
    replies = [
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

    stored = b"".join(path.read_bytes() for path in folder.glob("recall.db*")).decode(errors="replace")
    told_the_shop = str([(seen.query, seen.body) for seen in shop.seen if seen.path != standin.LOGIN])
    everything = "".join([*replies, caplog.text, stored, told_the_shop])
    assert [one for one in (standin.PASSWORD, KEY, code(clock), code(clock, 9)) if one in everything] == []
