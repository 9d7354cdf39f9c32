import json

import pyotp
import pytest

from tests.grocery.shopping import KEY, code, fill
from tests.support import in_process, recall

TOOL = "rohlik_checkout"


def test_without_an_authenticator_checkout_is_refused(client, shop, clock):
    fill(client)
    for arguments in ({}, {"confirmationCode": code(clock)}, {"action": "pay", "confirmationCode": code(clock)}):
        assert "recall rohlik totp setup" in client.refusal(TOOL, **arguments)
    assert shop.spending() == (0, 0)


@pytest.mark.parametrize("key", ["not base32!", "====", "MFRGG", "klíčklíčklíčklíč"])
def test_an_unusable_key_is_named_but_not_shown(ready, shop, monkeypatch, key):
    monkeypatch.setenv("ROHLIK_TOTP_SECRET", key)
    reply = ready.refusal(TOOL, confirmationCode="123456")
    assert "$ROHLIK_TOTP_SECRET is not a base32 key" in reply and key not in reply


def test_a_wrong_code_reaches_nothing(ready, shop, clock):
    shop.seen.clear()
    for wrong in ("000000", code(clock, -2), code(clock, 2), "yes", "１２３４５６", code(clock) + "0"):
        assert ready.refusal(TOOL, confirmationCode=wrong).startswith("Nothing was ordered")
    assert shop.seen == []


def test_a_code_is_read_as_people_and_clients_write_it(ready, shop, clock, monkeypatch):
    monkeypatch.setenv("ROHLIK_TOTP_SECRET", f" {KEY[:4].lower()} {KEY[4:]}\n")
    while not code(clock).startswith("0"):
        clock.advance(seconds=30)
    ready.call(TOOL, confirmationCode=int(code(clock)))
    ready.call(TOOL, action="pay", confirmationCode=f"{code(clock, -1)[:3]} {code(clock, -1)[3:]}")
    assert shop.spending() == (1, 1)


def test_a_code_stays_spent_through_the_rest_of_its_life(ready, shop, clock):
    used = code(clock, 1)
    ready.call(TOOL, confirmationCode=used)
    for _ in range(4):
        ready.refusal(TOOL, confirmationCode=used)
        clock.advance(seconds=30)
    assert shop.spending() == (1, 0)


def test_guessing_locks_checkout_for_longer_each_time_and_survives_a_restart(ready, shop, clock, folder):
    for guess in range(5):
        assert "wrong" in ready.refusal(TOOL, confirmationCode=f"00000{guess}")
    with in_process(folder, clock) as restarted:
        assert "locked for 15 minutes" in restarted.refusal(TOOL, confirmationCode=code(clock))
    clock.advance(minutes=15)
    assert "wrong" in ready.refusal(TOOL, confirmationCode="000000")
    assert "locked for 30 minutes" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert shop.spending() == (0, 0)

    clock.advance(minutes=30)
    ready.call(TOOL, confirmationCode=code(clock))
    ready.refusal(TOOL, action="pay", confirmationCode="000000")
    ready.call(TOOL, action="pay", confirmationCode=code(clock, 1))


def test_setup_replaces_an_authenticator_only_when_told_to_and_lifts_a_lockout(ready, shop, clock, folder):
    for _ in range(5):
        ready.refusal(TOOL, confirmationCode="000000")
    assert "--replace" in recall("rohlik", "totp", "setup", fails=True).stderr
    shown = recall("rohlik", "totp", "setup", "--replace").stdout
    key = json.loads((folder / "config.json").read_text())["rohlikTotpSecret"]
    assert key in shown and "█" in shown
    assert (folder / "config.json").stat().st_mode & 0o077 == 0
    assert "wrong" in ready.refusal(TOOL, confirmationCode=code(clock))
    ready.call(TOOL, confirmationCode=pyotp.TOTP(key).at(clock()))
    assert shop.spending() == (1, 0)
