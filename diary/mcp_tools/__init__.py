"""The MCP tools: arguments in, text out."""
