"""No credential goes to a plain http address other than loopback."""

import pytest

from diary import addresses
from diary.access.caller import OWNER
from diary.agents import relay
from diary.errors import ConfigError
from diary.health.sync import fitbit, remote
from tests.standins import rohlik
from tests.support import configure, recall
from tests.support.http import serving


@pytest.mark.parametrize(
    "url", ["https://shop.test", "HTTPS://shop.test/a", "http://127.0.0.1:9", "http://localhost", "http://[::1]:9/a"]
)
def test_https_and_loopback_may_have_a_credential(url):
    assert addresses.require_tls(url, "theUrl") is None


@pytest.mark.parametrize(
    "url",
    [
        "http://shop.test",
        "HTTP://shop.test",
        "http://192.0.2.1",
        "http://127.0.0.1.shop.test",
        "http://localhost@shop.test",
        "http://shop.test\\@localhost",
        "shop.test",
    ],
)
def test_no_other_address_may(url):
    with pytest.raises(ConfigError, match="theUrl must start with https://"):
        addresses.require_tls(url, "theUrl")


@pytest.fixture
def far(folder, monkeypatch):
    """A stand-in on loopback that the check takes for another machine. It must hear nothing."""
    monkeypatch.setattr(addresses, "is_loopback", lambda host: False)
    with rohlik.running() as shop:
        configure(folder, **shop.config)
        yield shop.config["rohlikBaseUrl"]
        assert shop.seen == []


def test_the_shop_is_refused_and_the_diary_still_opens(far, diary):
    assert "rohlikBaseUrl must start with https://" in diary.refusal("rohlik_cart")
    assert diary.write("A pear.") == 1


def test_health_is_not_synced(far, folder, diary):
    configure(folder, syncServerUrl=far, syncKey="recall_key", googleHealthBaseUrl=far)
    with pytest.raises(ConfigError, match="syncServerUrl must"):
        remote.push(diary.home, OWNER)
    with pytest.raises(ConfigError, match="googleHealthBaseUrl must"):
        fitbit.base_url(diary.home)


def test_the_gateway_keeps_a_backends_password(far, folder, migrated, caplog):
    configure(folder, mcpProxies=[{"prefix": "notes", "target": far.replace("//", "//me:hazelnut@")}])
    with serving(folder) as site:
        assert site.ping(site.key("privileged"), "/notes/mcp").status_code == 503
    assert "must start with https://" in caplog.text and "hazelnut" not in caplog.text


def test_setup_keeps_its_key(far):
    # The command runs in a process of its own. This short form of the stand-in's address is not taken for loopback.
    refusal = recall("setup", "--url", far.replace("127.0.0.1", "127.1"), "--key", "recall_key", fails=True).stderr
    assert "must start with https://" in refusal


def test_a_hook_keeps_its_key(far, folder):
    configure(folder, remote={"url": far, "key": "recall_key"})
    with pytest.raises(relay.Failure, match="must start with https://"):
        relay.Relay("").ask("start", {})
