import re

from tests.support import GUARDED, configure, on_disk, recall, recall_json
from tests.support.http import serving


def test_a_key_is_made_listed_and_revoked_under_a_running_server(folder):
    configure(folder, oAuthBaseUrl="https://example.com/recall/", **GUARDED)
    with serving(folder) as site:
        shown = recall("key", "create", "Alena's laptop", "--scope", "orchard").stdout
        (key,) = set(re.findall(r"recall_[0-9a-f]{64}", shown))
        assert f'recall https://example.com/recall/mcp --header "Authorization: Bearer {key}"' in shown
        other = recall_json("key", "create", "ci", "--level", "coding")
        assert (site.ping(key).status_code, site.ping().status_code) == (200, 401)
        recall("key", "revoke", 1)
        assert (site.ping(key).status_code, site.ping(other["key"]).status_code) == (401, 200)
    listing = recall("key", "list").stdout
    assert re.search(r"^1 +Alena's laptop +scope orchard .* 2026-03-05 14:07 +revoked$", listing, re.MULTILINE)
    assert key not in listing
    assert key.encode() not in on_disk(folder, "recall.db*")
