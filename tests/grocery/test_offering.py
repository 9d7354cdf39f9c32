import json

import pytest

from tests.grocery.shopping import TOOLS
from tests.support import configure


def offered(client):
    return [tool for tool in client.tools() if tool.name.startswith("rohlik")]


@pytest.mark.parametrize("keys", [{"rohlikUsername": None}, {"rohlikPassword": ""}, {"tools": ["diary"]}])
def test_the_tools_exist_only_with_credentials(client, folder, keys):
    assert [tool.name for tool in offered(client)] == TOOLS
    configure(folder, **keys)
    assert offered(client) == []
    assert "There is no tool" in client.refusal("rohlik_cart")


def test_the_listing_is_small_and_checkout_asks_each_time(client):
    listed = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in offered(client)]
    assert len(json.dumps(listed)) < 5_000
    *others, checkout = listed
    assert checkout["_meta"] == {"anthropic/requiresUserInteraction": True}
    assert checkout["annotations"] == {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": True}
    assert not any("_meta" in tool for tool in others)


def test_a_tool_that_can_remove_or_replace_something_says_so(client):
    hints = {tool.name: tool.annotations for tool in offered(client)}
    changing = {name: hint.destructive_hint for name, hint in hints.items() if not hint.read_only_hint}
    assert changing == dict.fromkeys(["rohlik_cart", "rohlik_delivery", "rohlik_orders", "rohlik_checkout"], True)
