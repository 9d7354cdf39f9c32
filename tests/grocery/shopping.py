"""The steps that many grocery tests share."""

import pyotp

from integrations.rohlik import session
from integrations.rohlik import shop as requests
from tests.standins.rohlik_stock import NINE, WINE

KEY = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
TOOLS = [f"rohlik_{name}" for name in ("search", "cart", "orders", "delivery", "account", "checkout")]


def unpaced(monkeypatch):
    monkeypatch.setattr(session, "GAP", 0)
    monkeypatch.setattr(session, "ORDERS_GAP", 0)


def fill(session, **arguments):
    """800 in goods and 99 for delivery."""
    session.call("rohlik_cart", action="add", productId=WINE, quantity=2, **arguments)
    session.call("rohlik_delivery", action="reserve", slotId=NINE, **arguments)


def code(clock, steps=0):
    return pyotp.TOTP(KEY).at(clock(), counter_offset=steps)


def falls_silent(shop, monkeypatch, path):
    """The shop acts on the next request to submit or pay, and never answers it."""
    monkeypatch.setattr(requests, "SPENDING_TIMEOUT", 0.5)

    def silence(usual):
        usual()
        shop.closing.wait()

    shop.next(path, silence)
