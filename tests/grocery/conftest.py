import pytest

from tests.grocery.shopping import KEY, fill, unpaced
from tests.standins import rohlik
from tests.support import configure, in_process


@pytest.fixture
def shop(folder, monkeypatch, migrated):
    """The stand-in shop, which the config points at."""
    unpaced(monkeypatch)
    with rohlik.running() as shop:
        configure(folder, **shop.config)
        yield shop


@pytest.fixture
def client(shop, folder, clock):
    with in_process(folder, clock) as session:
        yield session


@pytest.fixture
def ready(client, monkeypatch):
    """A client with an authenticator, a full cart and a slot, to which the order has been shown."""
    monkeypatch.setenv("ROHLIK_TOTP_SECRET", KEY)
    fill(client)
    client.call("rohlik_checkout")
    return client
