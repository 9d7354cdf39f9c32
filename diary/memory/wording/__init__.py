"""Answers as text, which the tools, the commands and the hooks share."""
