import json
import re

import pytest

from tests.support import configure, recall, recall_json
from tests.support.http import PASSPHRASE, serving


@pytest.mark.slow
def test_the_owner_sets_up_lists_and_revokes_under_a_running_server(folder):
    with serving(folder) as site:
        shown = recall("oauth", "setup", "--base-url", f"{site.url}/", stdin=f"{PASSPHRASE}\n").stdout
        assert f"{site.url}/mcp" in shown
        assert json.loads((folder / "config.json").read_text())["oAuthPassphraseHash"].startswith("$argon2id$")
        assert site.ping().status_code == 401
        assert site.register().submit(passphrase=PASSPHRASE.upper()).status_code == 403
        # The command's clock is the real one.
        site.home.clock.advance(days=36_500)
        first, second = site.log_in(), site.log_in(None)
        assert re.search(r"^1 +Claude +https://claude.ai +/mcp .* never$", recall("oauth", "list").stdout, re.MULTILINE)
        recall("oauth", "revoke", 1)
        assert [site.ping(login.access).status_code for login in (first, second)] == [401, 200]
        assert first.refresh().json()["error"] == "invalid_grant"
        assert [grant["id"] for grant in recall_json("oauth", "revoke", "--all")] == [2]
        assert site.ping(second.access).status_code == 401


@pytest.mark.slow
def test_only_a_new_passphrase_logs_clients_out(folder):
    with serving(folder) as site:
        recall("oauth", "setup", "--base-url", site.url, stdin=PASSPHRASE)
        site.home.clock.advance(days=36_500)
        login = site.log_in()
        recall("oauth", "setup", stdin=PASSPHRASE)
        assert site.ping(login.access).status_code == 200
        assert "Ended 1 login" in recall("oauth", "setup", stdin="another long passphrase").stdout
        assert site.ping(login.access).status_code == 401
        assert login.refresh().json()["error"] == "invalid_grant"


def test_a_weak_setup_changes_nothing(folder):
    configure(folder)
    assert "12 to" in recall("oauth", "setup", stdin="short\n", fails=True).stderr
    assert "https://" in recall("oauth", "setup", "--base-url", "http://a.test", stdin=PASSPHRASE, fails=True).stderr
    assert (folder / "config.json").read_text() == "{}"
