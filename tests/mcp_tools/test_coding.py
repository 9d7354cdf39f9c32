"""What `recall serve --coding` tells an agent."""

import json

from diary.agents.setup.sections import BLOCK
from diary.mcp_tools.server import server_for
from tests.support import configure, connect


def test_an_agent_is_told_only_of_what_it_can_use(diary, folder):
    configure(folder, rohlikUsername="a@example.com", rohlikPassword="a password")
    with connect(server_for(diary.home, coding=True)) as agent:
        tools = {tool.name: tool for tool in agent.tools()}
        listed = json.dumps([tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools.values()])
        assert set(tools) == {"diary", "diary_search", "diary_day", "diary_time", "memory", "memory_search"}
        # The list is part of every request that a coding agent sends.
        assert len(listed) < 9_000
        assert [word for word in ("owner", "restricted", "scope", "unpin") if word in listed.lower()] == []
        assert tools["diary_time"].annotations.read_only_hint
        assert "only the owner can restrict" in agent.refusal("diary", content="Private", restricted=True)


def test_its_instructions_are_the_rules_block_unless_memory_is_off(diary, folder):
    with connect(server_for(diary.home, coding=True), mode="legacy") as agent:
        assert "`memory` action=correct" in agent.client.instructions
        assert agent.client.instructions in BLOCK
    configure(folder, tools=["diary"])
    with connect(server_for(diary.home, coding=True), mode="legacy") as agent:
        assert "memory_search" not in agent.client.instructions
