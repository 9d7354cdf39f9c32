"""Hooks for coding agents. They run on every tool call, so they import only a little of the standard library."""
