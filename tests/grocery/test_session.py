"""The shared login, and each way in which the shop fails."""

import itertools
import json
import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from diary.resident import link
from integrations.rohlik import session
from tests.standins.rohlik import LOGIN, PASSWORD, Reply, refusal, wrapped
from tests.standins.rohlik_stock import MILK
from tests.support import RECALL, configure, eventually

CHALLENGE = b"<!DOCTYPE html><title>Just a moment...</title>"
PENDING = {"status": 202, "messages": [], "data": None}


def test_calls_share_one_login_that_names_recall(client, shop):
    with ThreadPoolExecutor(3) as pool:
        list(
            pool.map(lambda count: client.call("rohlik_cart", action="add", productId=MILK, quantity=count), [1, 2, 3])
        )
    assert len(shop.requests(LOGIN)) == 1
    assert shop.lines[MILK]["quantity"] == 6
    assert {seen.headers["User-Agent"].split("/")[0] for seen in shop.seen} == {"Recall"}


def test_requests_are_paced(client, shop, monkeypatch):
    monkeypatch.setattr(session, "GAP", 0.05)
    monkeypatch.setattr(session, "ORDERS_GAP", 0.2)
    client.call("rohlik_orders", limit=100)
    gaps = [later.at - earlier.at for earlier, later in itertools.pairwise(shop.seen)]
    # Lower bounds only, which a slow machine cannot break.
    assert gaps[0] >= 0.05 and gaps[1] >= 0.2


def test_new_credentials_end_the_old_login(client, shop, folder):
    client.call("rohlik_cart")
    configure(folder, rohlikPassword="another")
    assert "Wrong e-mail or password" in client.refusal("rohlik_cart")
    assert shop.sessions == set()


@contextmanager
def shopping(**env):
    """A window of the installed script that has looked at the cart."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([RECALL], env=os.environ | env, text=True, **pipes) as window:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "rohlik_cart"}},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=window.stdin, flush=True)
            if "id" in message:
                reply = window.stdout.readline()
        assert "The cart is empty." in reply
        yield window


def test_a_terminated_server_logs_out(shop):
    with shopping(RECALL_RESIDENT="off") as server:
        assert len(shop.sessions) == 1
        server.terminate()
        assert server.wait(60) == -signal.SIGTERM
    assert shop.sessions == set()


def test_windows_share_a_login_that_ends_with_the_last_of_them_or_with_their_resident(shop, folder):
    with shopping() as last:
        resident = link.living_pid(folder)
        with shopping():
            pass
        assert len(shop.requests(LOGIN)) == len(shop.sessions) == 1
        last.terminate()
        assert last.wait(60) == -signal.SIGTERM
    eventually(lambda: not shop.sessions)

    with shopping():
        assert len(shop.sessions) == 1 and link.living_pid(folder) == resident
        os.kill(resident, signal.SIGTERM)
        eventually(lambda: not shop.sessions)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (refusal(401, "Špatné heslo", http=200), "Wrong e-mail or password"),
        (refusal(401), "Wrong e-mail or password"),
        (refusal(401, f"{PASSWORD} is wrong"), "*** is wrong"),
        (Reply(PENDING), "link in the e-mail"),
        (Reply(PENDING, 202), "link in the e-mail"),
        (Reply(b"", 429), "limiting requests"),
        (Reply(CHALLENGE, 403), "Cloudflare"),
        (Reply(b"", 503, {"cf-mitigated": "challenge"}), "Cloudflare"),
        (Reply(wrapped({"user": None})), "names no user"),
        (Reply(b"", 307, {"Location": "/elsewhere"}), "redirect"),
    ],
)
def test_each_failed_login_has_its_own_message_and_is_tried_once(client, shop, reply, message):
    shop.next(LOGIN, reply)
    said = client.refusal("rohlik_cart")
    assert message in said and PASSWORD not in said
    assert len(shop.seen) == 1
    assert client.call("rohlik_cart") == "The cart is empty."


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (refusal(400, "Chybný <b>dotaz</b>", http=200), "(status 400): Chybný dotaz."),
        (refusal(404, "Not found"), "(status 404): Not found."),
        (Reply({"status": 400, "messages": None}, 400), "(status 400)."),
        (refusal(429, http=200), "Wait 30 seconds"),
        (Reply(CHALLENGE, 429), "Wait 30 seconds"),
        (Reply(CHALLENGE, 403), "Cloudflare"),
        (Reply(b"<html>Bad gateway", 502), "server error (status 502)"),
        (Reply(b"<html>Maintenance"), "not JSON"),
        (Reply(b'{"data": {"produ'), "cannot be read"),
        (Reply(PENDING), "status 202"),
        (Reply(wrapped({"productList": "many"})), "cannot be read (hits.productList)"),
        (None, "connection"),
    ],
)
def test_each_failed_request_has_its_own_message_and_is_sent_once(client, shop, reply, message):
    shop.next("/search-metadata", reply)
    said = client.refusal("rohlik_search", query="mléko")
    assert message in said and "<" not in said
    assert len(shop.seen) == 2


def test_retry_after_is_honoured(client, shop, monkeypatch):
    shop.next("/v2/cart", Reply(b"", 429, {"Retry-After": "600"}))
    assert "Wait 600 seconds" in client.refusal("rohlik_cart")
    assert "limiting requests" in client.refusal("rohlik_orders")
    assert len(shop.seen) == 2
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 601)
    assert client.call("rohlik_cart") == "The cart is empty."


@pytest.mark.parametrize("lapsed", [401, 403, None])
def test_a_lapsed_login_is_renewed_even_if_it_looks_like_an_empty_cart(client, shop, lapsed):
    client.call("rohlik_cart", action="add", productId=MILK)
    shop.lapsed, shop.sessions = lapsed, set()
    assert "1 × Mléko" in client.call("rohlik_cart")
    assert len(shop.requests(LOGIN)) == 2


def test_a_member_without_a_minimum_is_not_logged_in_again(client, shop):
    shop.minimum = 0
    assert client.call("rohlik_cart") == "The cart is empty."
    assert len(shop.requests(LOGIN)) == 1


def test_a_login_is_renewed_only_once(client, shop):
    shop.next("/v2/cart", refusal(401), times=5)
    assert "A new login did not help" in client.refusal("rohlik_cart")
    assert len(shop.requests(LOGIN)) == len(shop.requests("/v2/cart")) == 2


def test_a_silent_shop_times_out(client, shop, monkeypatch):
    client.call("rohlik_cart")
    monkeypatch.setattr(session, "TIMEOUT", 0.1)
    shop.next("/v2/cart", lambda _: shop.closing.wait() and None)
    assert "timed out" in client.refusal("rohlik_cart")


def test_a_shop_that_is_down(client, folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        configure(folder, rohlikBaseUrl=f"http://127.0.0.1:{closed.getsockname()[1]}/")
        assert "Check the network and rohlikBaseUrl" in client.refusal("rohlik_cart")


def test_a_cart_without_a_minimum_is_read_from_a_shop_that_does_not_name_the_user(client, shop):
    shop.minimum = 0
    shop.next("/user", refusal(404))
    assert client.call("rohlik_cart") == "The cart is empty."
