"""The six grocery tools."""

from diary.mcp_tools.rohlik import account, cart, checkout, delivery, orders, search

TOOLS = [search.TOOL, cart.TOOL, orders.TOOL, delivery.TOOL, account.TOOL, checkout.TOOL]
