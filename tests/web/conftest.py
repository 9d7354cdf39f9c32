import pytest

from tests.support import GUARDED, configure
from tests.support.http import OAUTH, serving
from tests.support.web import browser, signed_in  # noqa: F401


@pytest.fixture
def site(folder, clock, migrated):
    """A server with a passphrase, secrets and scopes."""
    configure(folder, **GUARDED, **OAUTH)
    with serving(folder, clock) as site:
        yield site


@pytest.fixture
def owner(site):
    with signed_in(site) as reader:
        yield reader
