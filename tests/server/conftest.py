import pytest

from diary.access import rate_limit
from tests.support import GUARDED, configure
from tests.support.http import OAUTH, serving
from tests.support.web import browser  # noqa: F401


@pytest.fixture
def site(folder, clock, migrated, monkeypatch):
    """A server with no auth and no secrets. It follows its config, so a test can add them."""
    monkeypatch.setattr(rate_limit, "LONGEST_DELAY", 0)
    with serving(folder, clock) as site:
        yield site


@pytest.fixture
def oauth(folder, site):
    """The same with a passphrase."""
    configure(folder, **OAUTH)
    return site


@pytest.fixture
def shared(folder, oauth):
    """The same with secrets and scopes."""
    configure(folder, **GUARDED)
    return oauth
