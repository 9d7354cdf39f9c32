"""The planted marks, sought through the connection that `recall setup` gives an agent."""

import pytest

from diary.access.secrets import clear
from diary.mcp_tools.server import server_for
from tests.canary import world
from tests.canary.test_http import probes
from tests.support import OWNER, configure, connect


@pytest.mark.parametrize("cleared", [False, True])
def test_a_coding_connection_shows_no_more_with_the_guardian_secret_or_with_none_set(folder, guarded, cleared):
    configure(folder, systemPrompt=world.PROMPT)
    last_id = world.plant(guarded)
    if cleared:
        configure(folder, scopes=[])
        clear(guarded.home.config_file, guarded.home.db)
    with connect(server_for(guarded.home, OWNER, coding=True), mode="legacy") as session:
        replies = [session.attempt(tool, **arguments)[1] for tool, arguments in probes(last_id)]
        seen = "\n".join([session.client.instructions, *replies])
    assert (world.leaked(seen, "coding"), "canarycodingcontent" in world.marks(seen)) == (set(), True)
