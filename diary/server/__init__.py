"""The HTTP door: MCP, OAuth and the gateway on one Starlette app."""
