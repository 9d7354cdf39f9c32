import shutil

import pytest

from diary.startup import open_home
from tests.grocery.shopping import KEY, fill, unpaced
from tests.standins import rohlik
from tests.support import configure, in_process


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Migrating takes longer than most of these tests, so they start from a copy."""
    template = tmp_path_factory.mktemp("template")
    configure(template, timezone="Europe/Prague")
    open_home(template).close()
    return template / "recall.db"


@pytest.fixture
def shop(folder, monkeypatch, empty_database):
    """The stand-in shop, which the config points at."""
    unpaced(monkeypatch)
    with rohlik.running() as shop:
        configure(folder, **shop.config)
        shutil.copy(empty_database, folder)
        yield shop


@pytest.fixture
def client(shop, folder, clock):
    with in_process(folder, clock) as session:
        yield session


@pytest.fixture
def ready(client, monkeypatch):
    """A client with an authenticator, a full cart and a slot."""
    monkeypatch.setenv("ROHLIK_TOTP_SECRET", KEY)
    fill(client)
    return client
