"""Every tool there is, and which of them a config offers."""

from dataclasses import replace

from mcp import types

from diary.config import Config
from diary.mcp_tools import (
    diary,
    diary_day,
    diary_facts,
    diary_search,
    diary_show,
    health,
    memory,
    memory_search,
    rohlik_orders,
    rohlik_shopping,
)
from diary.mcp_tools.toolkit import Tool

TOOLS = [
    diary.TOOL,
    diary_search.TOOL,
    diary_day.TOOL,
    diary_facts.TOOL,
    diary_show.TOOL,
    diary_day.TIME_TOOL,
    health.TOOL,
    memory.TOOL,
    memory_search.TOOL,
    rohlik_shopping.SEARCH_TOOL,
    rohlik_shopping.CART_TOOL,
    rohlik_orders.ORDERS_TOOL,
    rohlik_shopping.DELIVERY_TOOL,
    rohlik_orders.ACCOUNT_TOOL,
    rohlik_orders.CHECKOUT_TOOL,
]
_FOR_AGENTS = diary.TOOL, diary_search.TOOL, diary_day.TOOL, diary_day.TIME_TOOL, memory.TOOL, memory_search.TOOL


def offered(config: Config) -> dict[str, Tool]:
    return {tool.name: tool for tool in TOOLS if config.offers(tool.family)}


def for_agents(config: Config) -> list[Tool]:
    """The tools that are listed to a coding agent. The others would refuse it, or are of no use for code."""
    tools = [tool.for_agents() for tool in _FOR_AGENTS if config.offers(tool.family)]
    # Without its one argument, it only tells the time.
    return [replace(tool, read_only=True) if tool.name == diary_day.TIME_TOOL.name else tool for tool in tools]


def listing(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=tool.destructive, open_world_hint=tool.open_world
    )
    meta: dict[str, object] = {"anthropic/requiresUserInteraction": True} if tool.ask_each_time else {}
    meta |= {"ui": {"resourceUri": tool.view}} if tool.view else {}
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=tool.schema(),
        annotations=hints,
        _meta=meta or None,
    )
