"""Recall: a self-hosted diary. These modules are internal; the tools, commands and config are the interface."""
